//! Whether two releases give an offer the same id.
//!
//! A page has few offers, so the site's speak for it. They are taken from the period of the page's
//! earlier answer, which is not the last one if the page has been in doubt since.

use std::collections::{HashMap, HashSet};

use anyhow::Result;
use itertools::Itertools;
use pricetrail_archive::{Belief, Damaged, ReadingRef};
use pricetrail_history::Services;
use pricetrail_model::{Period, Version};

use crate::answers::lost_offers;
use crate::page::Page;
use crate::past::{Past, target};

/// The earlier periods and their releases, most of whose offers have kept their ids.
pub(crate) struct LastingIds(HashSet<(Period, Version)>);

impl LastingIds {
    /// Looks at the periods in which another release last read one of `pages`.
    pub(crate) async fn among(services: &Services, past: &Past, pages: &[Page]) -> Result<Self> {
        let earlier = pages.iter().flat_map(|now| {
            let earlier = past.last_good(now).into_iter().chain(past.last_whole(now));
            earlier.filter(|then| then.release != now.release)
        });
        let mut lasting = HashSet::new();
        for one in Vec::from_iter(earlier.unique_by(|then| source(then))) {
            let Ok(all) = Damaged::tolerate(read_with(services, one).await)? else { continue };
            let pairs = pages.iter().filter(|now| now.release != one.release && now.has_offers());
            let by_slot: HashMap<_, _> =
                all.iter().map(|then| (then.capture.slot(), then)).collect();
            let by_place: HashMap<_, _> = all.iter().map(|then| (place(then), then)).collect();
            let earlier = |now: &Page| {
                let slot = now.capture.slot().in_period(one.id().period);
                by_slot.get(&slot).or(by_place.get(&place(now))).copied()
            };
            if mostly_kept(pairs.filter_map(|now| Some((earlier(now)?, now)))) {
                lasting.insert(source(one));
            }
        }
        Ok(Self(lasting))
    }

    /// Whether the ids of two answers compare. The site does not speak for a page that has kept none.
    pub(crate) fn between(&self, then: &Page, now: &Page) -> bool {
        let has_kept_any = kept_offers(then, now) > 0 || lost_offers(now, then).next().is_none();
        mostly_kept([(then, now)]) || has_kept_any && self.0.contains(&source(then))
    }
}

fn source(page: &Page) -> (Period, Version) {
    (page.id().period, page.release)
}

/// What tells a request again at another origin.
fn place(page: &Page) -> (&str, &str) {
    (&page.answer.page_path, target(&page.capture.url))
}

/// The pages with offers that have the period and the release of `page`.
async fn read_with(services: &Services, page: &Page) -> Result<Vec<Page>> {
    let view = services.archive.period(&page.id().site, page.id().period).await?;
    let is_alike = |it: &ReadingRef<'_>| it.entry.release == page.release && it.entry.offers > 0;
    Page::stored(services, &Vec::from_iter(view.readings(Belief::Best).filter(is_alike))).await
}

fn mostly_kept<'a>(pairs: impl IntoIterator<Item = (&'a Page, &'a Page)>) -> bool {
    let (mut kept, mut all) = (0, 0);
    for (then, now) in pairs {
        let same = kept_offers(then, now);
        kept += same;
        all += now.rows.len().max(same + lost_offers(now, then).count());
    }
    2 * kept > all
}

fn kept_offers(then: &Page, now: &Page) -> usize {
    then.rows.iter().filter(|row| now.rows.has_id(row)).count()
}
