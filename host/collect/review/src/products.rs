//! Whether a page shows its own product.

use std::cell::LazyCell;
use std::collections::{HashMap, HashSet};

use itertools::Itertools;
use pricetrail_archive::Cause;
use pricetrail_model::text::{fold, words};
use pricetrail_model::{CaptureId, Outcome, RequestKind};

use crate::page::{Page, last_segment};
use crate::past::Past;
use crate::rows::Row;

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
        let own = Vec::from_iter(own.filter(|page| page.has_substance()));
        let shown = own.iter().copied().filter_map(|page| {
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
        strangers.add_copies(&own, past);
        strangers.add_twins(&own, past);
        strangers.add_stand_ins(pages, past);
        strangers.add_repeaters(&own, past);
        strangers.add_borrowers(&own, past);
        strangers.add_follow_ups(pages);
        let names_last = names_last(pages, past);
        for page in pages.iter().filter(|page| !strangers.forwarded.contains(page.id())) {
            let good = past.last_good(page).filter(|it| names_last || it.release == page.release);
            if let Some(reason) = good.and_then(|good| replaced(page, good)) {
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

    /// New pages that are another's very answer, on a site whose pages mostly have one address.
    fn add_copies(&mut self, pages: &[&Page], past: &Past) {
        let direct = pages.iter().copied().filter(|page| page.answer.moved_to().is_none());
        // An app sends every page the same shell, which asks for the offers of its address.
        let groups = direct.into_group_map_by(|page| (page.answer.body_sha256, &page.follow_ups));
        let mut groups = Vec::from_iter(groups.into_values());
        let products = groups.len();
        // A shop may list one product in several departments.
        groups.retain(|group| {
            !group.iter().map(|page| last_segment(page.capture.url.path())).all_equal()
        });
        if groups.len() > 1 && 2 * groups.len() > products {
            return;
        }
        for group in groups {
            let reason = format!("{} other pages gave the very same answer", group.len() - 1);
            for page in group.iter().filter(|it| past.last_good(it).is_none() && !is_named(it)) {
                self.wrong.entry(page.id().clone()).or_insert_with(|| reason.clone());
            }
        }
    }

    /// New pages with the name and the departures of a known one, unless their address says so too.
    fn add_twins(&mut self, pages: &[&Page], past: &Past) {
        let known = pages.iter().filter_map(|page| Some((past.last_good(page)?.name()?, *page)));
        let known = known.into_group_map();
        let dates =
            |page: &Page| Vec::from_iter(page.rows.iter().filter_map(|it| it.departure_date));
        let is_new =
            |page: &&&Page| past.last_good(page).is_none() && page.answer.moved_to().is_none();
        for page in pages.iter().filter(is_new).filter(|it| dates(it).len() > 1 && !is_named(it)) {
            let end = last_segment(page.capture.url.path());
            let mut namesakes = page.name().and_then(|name| known.get(name)).into_iter().flatten();
            let is_twin = |it: &&&Page| {
                dates(it) == dates(page) && last_segment(it.capture.url.path()) != end
            };
            if let Some(twin) = namesakes.find(is_twin) {
                let reason = format!("it has the name and the departures of {}", twin.capture.url);
                self.wrong.entry(page.id().clone()).or_insert(reason);
            }
        }
    }

    /// Pages that have taken on the product of a page which is still listed, and has not answered.
    fn add_stand_ins(&mut self, pages: &[Page], past: &Past) {
        fn looks(page: &Page) -> Option<[&Option<String>; 4]> {
            page.product().map(|row| [&row.name, &row.sku, &row.image, &row.colour])
        }
        let silent = pages.iter().filter(|it| !it.has_substance() && it.answer.status != 410);
        let (gone, silent): (Vec<_>, Vec<_>) =
            silent.partition(|page| page.answer.outcome == Outcome::Gone);
        let by_name: HashMap<_, _> = (silent.into_iter())
            .filter_map(|page| past.last_good(page).map(|good| (good.name(), good)))
            .collect();
        // These may have moved, or be other colours that a capped run left out, so a name is not enough.
        let absent = gone.into_iter().filter_map(|page| past.last_good(page));
        let by_looks: HashMap<_, _> =
            absent.chain(past.unanswered()).map(|good| (looks(good), good)).collect();
        for page in pages.iter().filter(|page| {
            page.has_offers() && past.last_good(page).is_none_or(|it| it.name() != page.name())
        }) {
            let is_direct = page.answer.moved_to().is_none();
            let alike = || by_looks.get(&looks(page)).filter(|_| is_direct && !is_named(page));
            if let Some(name) = page.name()
                && let Some(owner) = by_name.get(&Some(name)).or_else(alike)
                && !continues_address(page, owner)
            {
                let reason =
                    format!("it shows “{name}”, which is the product of {}", owner.capture.url);
                self.wrong.entry(page.id().clone()).or_insert(reason);
            }
        }
    }

    /// New pages that still show what was held as another's, though its answer is no longer a copy.
    fn add_repeaters(&mut self, pages: &[&Page], past: &Past) {
        let paths = LazyCell::new(|| {
            let rows = past.rows().chain(pages.iter().flat_map(|it| it.rows.iter()));
            rows.map(|row| (&row.name, &row.page_path)).into_grouping_map().collect::<HashSet<_>>()
        });
        for page in pages.iter().filter(|page| past.last_good(page).is_none() && !is_named(page)) {
            let held = page.priced().find_map(|row| {
                let hold = past.standing_holds(row).next();
                hold.filter(|it| it.cause == Cause::OtherProduct && paths[&row.name].len() > 1)
            });
            if let Some(hold) = held {
                self.wrong.entry(page.id().clone()).or_insert_with(|| hold.reason.clone());
            }
        }
    }

    /// Pages that had offers of their own to ask for, and now ask for another page's.
    fn add_borrowers(&mut self, pages: &[&Page], past: &Past) {
        let shells = (pages.iter().copied())
            .filter(|page| !page.has_offers() && page.answer.outcome != Outcome::Listing);
        for group in shells.into_group_map_by(|page| &page.follow_ups).into_values() {
            let asked_before = |page: &Page| {
                let slots = past.last_good(page)?.follow_ups.iter();
                Some(Vec::from_iter(slots.map(|slot| slot.in_period(page.id().period))))
            };
            let is_owner = |page: &Page| asked_before(page).as_ref() == Some(&page.follow_ups);
            // A new release may well send all pages to one list.
            let is_sites_doing = group.iter().any(|page| {
                is_owner(page) || past.last_good(page).is_some_and(|it| it.release == page.release)
            });
            if !is_sites_doing || group.iter().filter_map(|page| asked_before(page)).all_equal() {
                continue;
            }
            for page in group.iter().filter(|page| !is_owner(page)) {
                let reason = format!("it asks for the offers of {} other pages", group.len() - 1);
                self.wrong.entry(page.id().clone()).or_insert(reason);
            }
        }
    }

    /// What a wrong page asked for is stored as that page's, and so is wrong too.
    fn add_follow_ups(&mut self, pages: &[Page]) {
        let reasons = |page: &'_ Page| {
            Some((page.answer.page_path.clone(), self.wrong.get(page.id())?.clone()))
        };
        let wrong: HashMap<_, _> = pages.iter().filter_map(reasons).collect();
        for page in pages.iter().filter(|page| page.answer.request_kind != RequestKind::Page) {
            if let Some(reason) = wrong.get(&page.answer.page_path) {
                self.wrong.insert(page.id().clone(), format!("its page is another's: {reason}"));
            }
        }
    }
}

/// Whether a page's address has its product's SKU, or most words of its name.
fn is_named(page: &Page) -> bool {
    let address = fold(&page.answer.page_path);
    let has = |text: &str| {
        let text = fold(text);
        let found = words(&text).filter(|word| words(&address).contains(word)).count();
        2 * found > words(&text).count()
    };
    page.product().is_some_and(|row| [&row.name, &row.sku].into_iter().flatten().any(|it| has(it)))
}

/// Whether a page's address has the end of another's, as that of a new colour or a moved page does.
fn continues_address(page: &Page, other: &Page) -> bool {
    let [own, end] = [page, other].map(|page| fold(page.answer.page_path.trim_end_matches('/')));
    let end = Vec::from_iter(words(end.rsplit('/').next().unwrap_or_default()));
    !end.is_empty() && end.iter().all(|word| words(&own).contains(word))
}

/// Whether most of the pages that another release read last have kept their names.
fn names_last(pages: &[Page], past: &Past) -> bool {
    let names = pages.iter().filter_map(|page| {
        page.name().zip(past.last_good(page).filter(|good| good.release != page.release)?.name())
    });
    2 * names.clone().filter(|(now, then)| now == then).count() > names.count()
}

/// Why a page is not the product that it was: it has another name, and none of its SKUs and prices.
fn replaced(page: &Page, good: &Page) -> Option<String> {
    let (now, then) = page.name().zip(good.name()).filter(|(now, then)| now != then)?;
    // A name may gain or lose a word, and a trip is sold again under the next year's.
    let is_year = |word: &str| word.len() == 4 && word.starts_with("20");
    let words_of =
        |name| words(&fold(name)).filter(|word| !is_year(word)).map(String::from).collect();
    let [new, old]: [HashSet<String>; 2] = [now, then].map(words_of);
    let skus: HashSet<_> = good.rows.iter().filter_map(|before| before.sku.as_ref()).collect();
    let continues = |row: &Row| {
        row.sku.as_ref().is_some_and(|sku| skus.contains(sku))
            || good.rows.with_id(row).any(|before| before.price == row.price)
    };
    let is_another =
        !new.is_subset(&old) && !old.is_subset(&new) && !page.rows.iter().any(continues);
    (is_another && page.has_prices())
        .then(|| format!("it shows “{now}” at another price, and was “{then}”"))
}
