//! Where each of a site's offers last had a price that counts.
//!
//! An offer that is missing from the last period may be new, or back after weeks. Most sites have a
//! new one in every run, and to look for it in all that the marts remember would take 92 daily periods.
//! So the work store keeps an index, which gains a period at a time.

use std::collections::{BTreeMap, HashMap, HashSet};

use anyhow::Result;
use pricetrail_archive::{Belief, Damaged, PeriodView};
use pricetrail_history::Services;
use pricetrail_model::{Digest, Period, SiteId};
use serde::{Deserialize, Serialize};

use crate::article::articles;
use crate::page::Page;
use crate::past::target;
use crate::rows::Row;

/// Another release may make its marks in another way.
const VERSION: &str = env!("CARGO_PKG_VERSION");

/// Stands for an offer's id, an article, or a page's [`target`].
#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Mark([u8; 8]);

impl Mark {
    pub(crate) fn of(text: &str) -> Self {
        Self(Digest::of(text).prefix())
    }

    fn all_of(row: &Row) -> impl Iterator<Item = Self> {
        let articles = articles(row).map(|article| format!("{article:?}"));
        articles.chain([row.offer_id.to_string()]).map(|text| Self::of(&text))
    }
}

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Whereabouts {
    /// The number and digest of the site's newest manifest when this was last brought up to date.
    head: Option<(u64, Digest)>,
    /// For each period, the offers that were last priced in it, each with a page that did.
    periods: BTreeMap<Period, Vec<(Mark, Mark)>>,
}

impl Whereabouts {
    /// The index of `periods`, which are in order, and what kept any of them from being read.
    pub(crate) async fn of(
        services: &Services,
        site: &SiteId,
        periods: &[Period],
    ) -> Result<(Self, Vec<(Period, String)>)> {
        let Some(first) = periods.first() else { return Ok(Default::default()) };
        let key = format!("whereabouts/{site}");
        let mut known: Self = services.work.recall(&key, VERSION).await?;
        known.periods.retain(|period, _| period >= first);
        // Taken first, so that whatever is committed from here on is looked at next time.
        let head = services.archive.head(site).await?.map(|head| (head.sequence, head.sha256));
        let is_reusable = periods.starts_with(&Vec::from_iter(known.periods.keys().copied()))
            && Damaged::tolerate(known.is_current(services, site).await)?.unwrap_or(false);
        if !is_reusable {
            known.periods.clear();
        }
        let (lacking, mut damage) = (&periods[known.periods.len()..], Vec::new());
        for &period in lacking {
            let add =
                async { known.add(services, &services.archive.period(site, period).await?).await };
            damage.extend(Damaged::tolerate(add.await)?.err().map(|cause| (period, cause)));
        }
        if !lacking.is_empty() && damage.is_empty() {
            known.head = head;
            services.work.memorise(&key, VERSION, &known).await?;
        }
        Ok((known, damage))
    }

    /// The pages on which the offers of `rows` were last priced, by period.
    pub(crate) fn pages_of(&self, rows: &[&Row]) -> HashMap<Period, HashSet<Mark>> {
        let sought: HashSet<Mark> = rows.iter().flat_map(|row| Mark::all_of(row)).collect();
        let pages = |offers: &[(Mark, Mark)]| {
            let found = offers.iter().filter(|(offer, _)| sought.contains(offer));
            HashSet::from_iter(found.map(|(_, page)| *page))
        };
        let found = self.periods.iter().map(|(period, offers)| (*period, pages(offers)));
        found.filter(|(_, pages)| !pages.is_empty()).collect()
    }

    /// Whether the archive is the one that it was made from, and none of its periods has changed.
    async fn is_current(&self, services: &Services, site: &SiteId) -> Result<bool> {
        let Some((mut sequence, sha256)) = self.head.filter(|_| !self.periods.is_empty()) else {
            return Ok(false);
        };
        let manifest = |sequence| services.archive.manifest(site, sequence);
        if manifest(sequence).await?.is_none_or(|head| head.sha256 != sha256) {
            return Ok(false);
        }
        while let Some(later) = manifest(sequence + 1).await? {
            if self.periods.contains_key(&later.period) {
                return Ok(false);
            }
            sequence += 1;
        }
        Ok(true)
    }

    async fn add(&mut self, services: &Services, view: &PeriodView) -> Result<()> {
        let mut offers = HashSet::new();
        for page in Page::stored(services, &Vec::from_iter(view.readings(Belief::Best))).await? {
            let place = Mark::of(target(&page.capture.url));
            let counts =
                |row: &&Row| !row.conflict && view.believes(&row.observation_id, Belief::Best);
            offers
                .extend(page.priced().filter(counts).flat_map(Mark::all_of).map(|it| (it, place)));
        }
        let seen: HashSet<Mark> = offers.iter().map(|(offer, _)| *offer).collect();
        for earlier in self.periods.values_mut() {
            earlier.retain(|(offer, _)| !seen.contains(offer));
        }
        self.periods.insert(view.period, Vec::from_iter(offers));
        Ok(())
    }
}
