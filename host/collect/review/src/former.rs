//! What the release before a new one reads.
//!
//! A release that takes the struck-out price for the price reads every page right until a sale begins,
//! and then reads the price that the offer has always had. Its history has nothing against that.
//! Automatic extraction does not read an API's answers, so there this is the only second reading.

use std::collections::{BTreeMap, HashMap};

use anyhow::Result;
use itertools::Itertools;
use pricetrail_archive::{Damaged, ReleaseLog};
use pricetrail_history::Services;
use pricetrail_model::{Amount, ObservationId, Release, RequestKind, Version};

use crate::opinion::Opinion;
use crate::page::Page;
use crate::past::{PROBATION, Past};
use crate::rows::Row;
use crate::second::SecondReadings;

/// Why the rows of `pages` on which an earlier release finds a sale are doubted. It reads a sample,
/// and then all if that has any.
pub(crate) async fn missed_sales(
    services: &Services,
    log: &ReleaseLog,
    past: &Past,
    pages: &[&Page],
) -> Result<HashMap<ObservationId, String>> {
    let mut by_witness: BTreeMap<Version, (Release, Vec<&Page>)> = BTreeMap::new();
    for page in pages.iter().filter(|page| page.priced().any(|row| row.regular_price.is_none())) {
        for former in formers(log, page) {
            by_witness.entry(former.version).or_insert((former, Vec::new())).1.push(page);
        }
    }
    let mut missed = HashMap::new();
    for (former, pages) in by_witness.into_values() {
        let Ok(parser) = Damaged::tolerate(services.reader.load(&former).await)? else { continue };
        let sample = SecondReadings::sample(&pages);
        let rest = Some(pages).filter(|pages| pages.len() > sample.len());
        for pages in [sample].into_iter().chain(rest) {
            let known = missed.len();
            let read = Page::all_read_by(services, &parser, pages).await?;
            let agreed = read.iter().filter(|(page, then)| {
                page.priced().all(|row| Opinion::of(row, page, then) == Some(Opinion::Agrees))
            });
            let witness = Witness { past, former, mostly_agrees: 2 * agreed.count() > read.len() };
            for (page, then) in &read {
                missed.extend(page.priced().filter_map(|row| witness.missed_sale(row, page, then)));
            }
            if missed.len() == known {
                break;
            }
        }
    }
    Ok(missed)
}

/// The releases that were replaced shortly before a page was captured. The last of them may never
/// have read a page, and have the same fault as the page's own.
fn formers(log: &ReleaseLog, page: &Page) -> impl Iterator<Item = Release> {
    let own = log.entries().iter().position(|entry| entry.release.version == page.release);
    let changes = log.entries()[..own.map_or(0, |at| at + 1)].windows(2).rev();
    changes
        .take_while(|change| page.capture.captured_at.duration_since(change[1].at) < PROBATION)
        .map(|change| change[0].release)
        .unique_by(|release| release.version)
}

/// A release that a new one replaced.
struct Witness<'a> {
    past: &'a Past,
    former: Release,
    /// Whether it reads most pages as the new one does.
    mostly_agrees: bool,
}

impl Witness<'_> {
    /// `row` is of `page`, which it reads as `then`.
    fn missed_sale(&self, row: &Row, page: &Page, then: &Page) -> Option<(ObservationId, String)> {
        let (price, version) =
            (row.price.filter(|_| row.regular_price.is_none())?, self.former.version);
        let mut struck_out = then.rows.resembling(row).filter(|it| it.regular_price == row.price);
        let reason = match struck_out.find_map(|twin| twin.price) {
            Some(reduced) => {
                format!(
                    "the parser reads {price}, which {version} reads as struck out for {reduced}"
                )
            }
            None => {
                format!("the parser reads {price}, and {version} {}", self.lower(row, page, then)?)
            }
        };
        Some((row.observation_id.clone(), reason))
    }

    /// Its lower price in an API's answer, unless the new release may be the repair of just that.
    fn lower(&self, row: &Row, page: &Page, then: &Page) -> Option<Amount> {
        let Opinion::Differs(other) = Opinion::of(row, page, then)? else { return None };
        let was_held = self.past.standing_holds(row).any(|it| it.release == self.former.version);
        let is_credible = self.mostly_agrees && !was_held;
        (page.answer.request_kind == RequestKind::Api && is_credible && Some(other) < row.price)
            .then_some(other)
    }
}
