//! The checks of a run as a whole, which keep a broken parser's rows out of the results. They are pure functions.

use std::collections::{BTreeMap, BTreeSet};

use pricetrail_archive::{Cause, Finding, Hold, HoldState, PeriodStats};
use pricetrail_model::{Observation, Outcome, Period};
use pricetrail_registry::Guard;
use url::Url;

const EXAMPLES: usize = 3;
/// Fewer cases than this prove nothing, unless they are all that there is.
const ENOUGH: u64 = 3;
/// The share of a period's prices that must be held for the parser to be believed on none.
const HELD_SHARE: f64 = 0.9;
/// Fields that come and go with sales and stock, or that every offer has.
const UNWATCHED: [&str; 6] =
    ["regular_price", "price_max", "seats_left", "url", "price_basis", "price_unit"];

/// A count, with the first few pages that it counted.
#[derive(Default)]
struct Cases {
    count: u64,
    examples: Vec<Url>,
    first: Option<String>,
}

impl Cases {
    fn add(&mut self, url: Option<&Url>, describe: impl FnOnce() -> String) {
        self.count += 1;
        self.first.get_or_insert_with(describe);
        if self.examples.len() < EXAMPLES {
            self.examples.extend(url.filter(|url| !self.examples.contains(url)).cloned());
        }
    }

    /// Whether they are more than `share` of `total`, and too many to be chance.
    fn exceed(&self, share: f64, total: u64) -> bool {
        self.count as f64 > share * total as f64 && self.count >= ENOUGH.min(total)
    }

    fn finding(&self, check: &str, message: String) -> Finding {
        Finding { check: check.into(), message, examples: self.examples.clone() }
    }
}

/// What a set of readings looks like.
pub(crate) struct Tally {
    pub(crate) stats: PeriodStats,
    failed: Cases,
    empty: Cases,
    /// For each set of filled fields, a page whose offer has just those.
    shapes: BTreeMap<Vec<String>, Url>,
    /// Its rows that are held or rejected, by cause.
    held: BTreeMap<Cause, Cases>,
}

impl Tally {
    pub(crate) fn new(period: Period) -> Self {
        Self {
            stats: PeriodStats {
                period,
                complete: false,
                pages: 0,
                failed: 0,
                offers: 0,
                filled: BTreeMap::new(),
            },
            failed: Cases::default(),
            empty: Cases::default(),
            shapes: BTreeMap::new(),
            held: BTreeMap::new(),
        }
    }

    pub(crate) fn add_page(&mut self, url: &Url, outcome: Outcome, offers: u64) {
        self.stats.pages += 1;
        if outcome.is_failure() {
            self.stats.failed += 1;
            self.failed.add(Some(url), String::new);
        }
        if offers == 0 {
            self.empty.add(Some(url), String::new);
        }
    }

    pub(crate) fn add_offer(&mut self, row: &Observation) {
        const MOST_FIELDS: usize = 100;

        self.stats.offers += 1;
        let fields: Vec<String> = row.offer.fields().map(|(name, _)| name.into_owned()).collect();
        for name in &fields {
            // A parser may name extras after what it finds, and manifests must stay small.
            let room = self.stats.filled.len() < MOST_FIELDS || !name.starts_with("extra.");
            match self.stats.filled.get_mut(name) {
                Some(count) => *count += 1,
                None if room => drop(self.stats.filled.insert(name.clone(), 1)),
                None => {}
            }
        }
        if let Some(url) = row.offer.url.as_ref().filter(|_| self.shapes.len() < MOST_FIELDS) {
            self.shapes.entry(fields).or_insert_with(|| url.clone());
        }
    }

    pub(crate) fn add_hold(&mut self, url: &Url, hold: &Hold) {
        if hold.state != HoldState::Released {
            self.held.entry(hold.cause).or_default().add(Some(url), || hold.reason.clone());
        }
    }
}

/// How `unsettled` readings, and the `whole` period with them, differ from the `baseline`.
pub(crate) fn findings(
    baseline: &[PeriodStats],
    whole: &Tally,
    unsettled: &Tally,
    guard: &Guard,
) -> Vec<Finding> {
    // A handful of catch-up pages may all be of one odd kind, so their period speaks for them.
    let judged = if unsettled.stats.pages >= 10 { unsettled } else { whole };
    let mut found = Vec::from_iter(row_count(baseline, whole, guard));
    found.extend(failure_rate(baseline, judged, guard));
    found.extend(fill_rates(baseline, judged, guard));
    found.extend(held_rows(whole, unsettled));
    found
}

fn row_count(baseline: &[PeriodStats], whole: &Tally, guard: &Guard) -> Option<Finding> {
    let now = &whole.stats;
    let per_page =
        median(baseline.iter().map(|good| share(good.offers, good.pages)))? * now.pages as f64;
    // Only a period that was collected in full can be held to the usual total.
    let total = median(
        baseline.iter().filter(|good| good.complete && now.complete).map(|good| good.offers as f64),
    );
    let (offers, usual) = (now.offers as f64, total.unwrap_or(per_page));
    let too_few = offers < (1.0 - guard.max_row_drop) * usual
        && (usual - offers >= ENOUGH as f64 || now.offers == 0);
    let too_many = offers > guard.max_row_growth * per_page.max(ENOUGH as f64);
    let fair = now.complete || now.pages >= 10 || (now.offers == 0 && now.pages >= ENOUGH);
    (fair && (too_few || too_many)).then(|| {
        whole.empty.finding(
            "row_count",
            format!("{} offers on {} pages, where {usual:.0} are usual", now.offers, now.pages),
        )
    })
}

fn failure_rate(baseline: &[PeriodStats], judged: &Tally, guard: &Guard) -> Option<Finding> {
    let usual = median(baseline.iter().map(|good| share(good.failed, good.pages)))?;
    let PeriodStats { failed, pages, .. } = judged.stats;
    let message = || {
        format!(
            "the parser failed on {failed} of {pages} pages, where {:.0}% is usual",
            100.0 * usual
        )
    };
    judged
        .failed
        .exceed(usual + guard.max_failure_rise, pages)
        .then(|| judged.failed.finding("failure_rate", message()))
}

fn fill_rates(baseline: &[PeriodStats], judged: &Tally, guard: &Guard) -> Vec<Finding> {
    let rate = |stats: &PeriodStats, field: &str| {
        share(stats.filled.get(field).copied().unwrap_or_default(), stats.offers)
    };
    let fields: BTreeSet<&String> = baseline.iter().flat_map(|good| good.filled.keys()).collect();
    let check = |field: &String| {
        let (usual, now) =
            (median(baseline.iter().map(|good| rate(good, field)))?, rate(&judged.stats, field));
        let lacking = Cases {
            count: judged.stats.offers
                - judged.stats.filled.get(field).copied().unwrap_or_default(),
            examples: judged
                .shapes
                .iter()
                .filter(|(fields, _)| !fields.contains(field))
                .map(|(_, url)| url.clone())
                .take(EXAMPLES)
                .collect(),
            first: None,
        };
        let message = || {
            format!(
                "{:.0}% of offers have `{field}`, where {:.0}% is usual",
                100.0 * now,
                100.0 * usual
            )
        };
        lacking
            .exceed(1.0 - usual + guard.max_fill_drop, judged.stats.offers)
            .then(|| lacking.finding("fill_rate", message()))
    };
    fields
        .into_iter()
        .filter(|field| !UNWATCHED.contains(&field.as_str()))
        .filter_map(check)
        .collect()
}

/// Single rows are held by themselves. Where nearly all are, it is one question for a person.
fn held_rows(whole: &Tally, unsettled: &Tally) -> Vec<Finding> {
    let prices = whole.stats.filled.get("price").copied().unwrap_or_default();
    let held: u64 = unsettled.held.values().map(|cases| cases.count).sum();
    if held < ENOUGH || share(held, prices) < HELD_SHARE {
        return Vec::new();
    }
    let finding = |(cause, cases): (&Cause, &Cases)| {
        let example = cases.first.as_deref().unwrap_or_default();
        let message = format!("{} of {prices} prices are in doubt ({example})", cases.count);
        cases.finding(&cause.to_string(), message)
    };
    // A cause that only a few rows have is not the run's, so accepting the run leaves them held.
    let is_common = |(_, cases): &(&Cause, &Cases)| share(cases.count, held) > 1.0 - HELD_SHARE;
    unsettled.held.iter().filter(is_common).map(finding).collect()
}

fn share(part: u64, whole: u64) -> f64 {
    part as f64 / whole.max(1) as f64
}

/// The upper of the two middle values, for an even number.
fn median(values: impl Iterator<Item = f64>) -> Option<f64> {
    let mut values: Vec<f64> = values.collect();
    values.sort_by(f64::total_cmp);
    values.get(values.len() / 2).copied()
}
