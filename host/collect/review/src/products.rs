//! Whether a page shows its own product.

use std::collections::{HashMap, HashSet};

use pricetrail_model::text::{fold, words};
use pricetrail_model::{CaptureId, RequestKind};

use crate::page::{Page, Row};
use crate::past::Past;

/// Without a history, this many pages must show one product, and a quarter of the site's.
const CROWD: usize = 4;

/// The pages that do not show their own product.
#[derive(Default)]
pub(crate) struct Strangers {
    /// Those that should show another, with the reason.
    pub(crate) wrong: HashMap<CaptureId, String>,
    /// Those that lead to the product's own page, as a shop does with a product that it has dropped.
    /// The marts take them for gone.
    pub(crate) forwarded: HashSet<CaptureId>,
}

impl Strangers {
    pub(crate) fn among(pages: &[Page], past: &Past) -> Self {
        let own = pages.iter().filter(|page| page.answer.request_kind == RequestKind::Page);
        let shown = own.filter_map(|page| {
            let row = page.product().filter(|row| row.has_substance() && row.name.is_some())?;
            let is_as_before = past.last_good(page).map(|good| good.name() == page.name());
            Some((page, (&row.name, &row.sku, &row.image, &row.colour, row.price), is_as_before))
        });
        let kept = shown.clone().filter(|(.., is_as_before)| *is_as_before == Some(true));
        let owners: HashMap<_, _> = kept.map(|(_, looks, _)| (looks.0, looks)).collect();
        let mut groups: HashMap<_, Vec<&Page>> = HashMap::new();
        for (page, looks, is_as_before) in shown {
            // A page that took another's name may have been fetched later, or read by another release.
            let owners = owners.get(looks.0).filter(|_| is_as_before == Some(false));
            groups.entry(*owners.unwrap_or(&looks)).or_default().push(page);
        }
        let products: usize = groups.values().map(Vec::len).sum();
        let mut strangers = Self::default();
        for group in groups.values().filter(|group| group.len() > 1) {
            strangers.add(group, products, past);
        }
        for page in pages.iter().filter(|page| !strangers.forwarded.contains(page.id())) {
            if let Some(reason) = past.last_good(page).and_then(|good| replaced(page, good)) {
                strangers.wrong.entry(page.id().clone()).or_insert(reason);
            }
        }
        strangers
    }

    fn add(&mut self, group: &[&Page], products: usize, past: &Past) {
        let paths: HashSet<&str> =
            group.iter().map(|page| page.answer.page_path.as_str()).collect();
        let former_name = |page: &Page| past.last_good(page).and_then(Page::name);
        // The colours of one garment may look alike, but then they always have.
        let were_distinct =
            group.iter().filter_map(|page| former_name(page)).collect::<HashSet<_>>().len() > 1;
        let is_crowd = paths.len() >= CROWD.max(products.div_ceil(4));
        for page in group {
            let target = page.answer.moved_to();
            if paths.len() < CROWD && target.is_some_and(|target| paths.contains(target)) {
                self.forwarded.insert(page.id().clone());
                continue;
            }
            let (name, others) = (page.name().unwrap_or_default(), paths.len() - 1);
            let shared = format!("it shows “{name}”, as {others} other pages do");
            let reason = match former_name(page) {
                _ if others == 0 => continue,
                Some(former) if former != name && were_distinct => {
                    format!("{shared}, and was “{former}”")
                }
                None if were_distinct || is_crowd => shared,
                _ => continue,
            };
            self.wrong.insert(page.id().clone(), reason);
        }
    }
}

/// Why a page is not the product that it was: it has another name, and none of its SKUs and prices.
fn replaced(page: &Page, good: &Page) -> Option<String> {
    let (now, then) = page.name().zip(good.name()).filter(|(now, then)| now != then)?;
    // A name may gain or lose a word, and a trip is sold again under the next year's.
    let is_year = |word: &str| word.len() == 4 && word.starts_with("20");
    let words_of =
        |name| words(&fold(name)).filter(|word| !is_year(word)).map(String::from).collect();
    let [new, old]: [HashSet<String>; 2] = [now, then].map(words_of);
    let continues = |row: &Row| {
        good.rows.iter().any(|before| {
            row.sku.is_some() && row.sku == before.sku
                || (&row.offer_id, row.price) == (&before.offer_id, before.price)
        })
    };
    let is_another =
        !new.is_subset(&old) && !old.is_subset(&new) && !page.rows.iter().any(continues);
    (is_another && page.has_prices() && page.release == good.release)
        .then(|| format!("it shows “{now}” at another price, and was “{then}”"))
}
