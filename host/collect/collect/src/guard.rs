//! The checks that keep a broken parser's rows out of the results. They are pure functions.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use pricetrail_archive::{Finding, PeriodStats};
use pricetrail_model::{Observation, OfferId, Outcome, Period};
use pricetrail_registry::Guard;
use url::Url;

const EXAMPLES: usize = 3;
/// Fewer cases than this prove nothing, unless they are all that there is.
const ENOUGH: u64 = 3;
/// The share of offers whose price or currency must change for the whole level to have shifted.
const SHIFTED_SHARE: f64 = 0.3;
/// A "sale" deeper than this is a misread price beside a well-read regular one.
const DEEPEST_SALE: f64 = 0.05;
/// Fields that come and go with sales and stock, or that every offer has.
const UNWATCHED: [&str; 6] =
    ["regular_price", "price_max", "seats_left", "url", "price_basis", "price_unit"];

#[derive(Clone, Copy)]
struct Price {
    price: f64,
    regular: Option<f64>,
}

impl Price {
    fn of(row: &Observation) -> Option<Self> {
        let price = row.offer.price?.approximate();
        (price > 0.0).then(|| Self {
            price,
            regular: row.offer.regular_price.map(|regular| regular.approximate()),
        })
    }

    /// Whether a sale that began, deepened or ended explains the move from `before`.
    fn follows_from(self, before: Self) -> bool {
        let full_before = before.regular.unwrap_or(before.price);
        let near = |a: f64, b: f64| (a / b - 1.0).abs() <= 0.1;
        match self.regular {
            Some(regular) => {
                (near(regular, before.price) || near(regular, full_before))
                    && (DEEPEST_SALE..=1.0).contains(&(self.price / regular))
            }
            None => near(self.price, full_before),
        }
    }
}

/// The prices of the last good period.
#[derive(Default)]
pub(crate) struct EarlierPrices {
    by_offer: HashMap<OfferId, Price>,
    currencies: BTreeSet<String>,
}

impl EarlierPrices {
    pub(crate) fn extend(&mut self, rows: &[Observation]) {
        for row in rows {
            self.by_offer.extend(Price::of(row).map(|price| (row.offer_id.clone(), price)));
            self.currencies.extend(row.offer.currency.clone());
        }
    }
}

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
    /// Each priced offer's regular price, else its price.
    full_prices: Vec<f64>,
    compared: u64,
    shifted: Cases,
    foreign: Cases,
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
            full_prices: Vec::new(),
            compared: 0,
            shifted: Cases::default(),
            foreign: Cases::default(),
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

    pub(crate) fn compare_price(
        &mut self,
        row: &Observation,
        earlier: &EarlierPrices,
        guard: &Guard,
    ) {
        let Some(now) = Price::of(row) else { return };
        let url = row.offer.url.as_ref();
        self.full_prices.push(now.regular.unwrap_or(now.price));
        if let Some(currency) = row
            .offer
            .currency
            .as_ref()
            .filter(|now| !earlier.currencies.is_empty() && !earlier.currencies.contains(*now))
        {
            self.foreign.add(url, || currency.clone());
        }
        if let Some(&before) = earlier.by_offer.get(&row.offer_id) {
            self.compared += 1;
            if factor(now.price, before.price) > guard.max_price_factor && !now.follows_from(before)
            {
                self.shifted.add(url, || format!("{:.2} became {:.2}", before.price, now.price));
            }
        }
    }
}

/// How `unsettled` readings, and the `whole` period with them, differ from the `baseline`.
pub(crate) fn findings(
    baseline: &[PeriodStats],
    earlier: &EarlierPrices,
    whole: &Tally,
    unsettled: &Tally,
    guard: &Guard,
) -> Vec<Finding> {
    // A handful of catch-up pages may all be of one odd kind, so their period speaks for them.
    let judged = if unsettled.stats.pages >= 10 { unsettled } else { whole };
    let mut found = Vec::from_iter(row_count(baseline, whole, guard));
    found.extend(failure_rate(baseline, judged, guard));
    found.extend(fill_rates(baseline, judged, guard));
    found.extend(price_level(earlier, unsettled));
    if unsettled.foreign.exceed(SHIFTED_SHARE, unsettled.full_prices.len() as u64) {
        let (count, code) =
            (unsettled.foreign.count, unsettled.foreign.first.clone().unwrap_or_default());
        let usual = earlier.currencies.iter().cloned().collect::<Vec<_>>().join(", ");
        found.push(unsettled.foreign.finding(
            "currency",
            format!("{count} prices are in another currency: {code}, not {usual}"),
        ));
    }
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

fn price_level(earlier: &EarlierPrices, unsettled: &Tally) -> Option<Finding> {
    /// Different products can differ by much, so only a gross shift counts between unmatched offers.
    const UNMATCHED_FACTOR: f64 = 10.0;

    let Tally { shifted, compared, full_prices, .. } = unsettled;
    if shifted.exceed(SHIFTED_SHARE, *compared) {
        let example = shifted.first.clone().unwrap_or_default();
        return Some(shifted.finding(
            "price_level",
            format!(
                "{} of {compared} prices jumped with no sale to explain it ({example})",
                shifted.count
            ),
        ));
    }
    let (now, before) = (
        median(full_prices.iter().copied())?,
        median(earlier.by_offer.values().map(|price| price.regular.unwrap_or(price.price)))?,
    );
    let unmatched = full_prices.len() as u64 >= ENOUGH.max(2 * compared);
    (unmatched && factor(now, before) > UNMATCHED_FACTOR).then(|| Finding {
        check: "price_level".into(),
        message: format!("the median price went from {before:.2} to {now:.2}"),
        examples: unsettled.shapes.values().take(EXAMPLES).cloned().collect(),
    })
}

fn factor(a: f64, b: f64) -> f64 {
    (a / b).max(b / a)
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
