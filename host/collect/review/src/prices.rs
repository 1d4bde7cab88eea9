//! What an offer's history, and the site's other prices, say of a price.

use std::collections::HashMap;
use std::ops::RangeInclusive;

use pricetrail_model::Amount;

use crate::page::{Page, Row};
use crate::past::Past;

/// A "sale" deeper than this is a misread price beside a well-read regular one.
const DEEPEST_SALE: f64 = 0.05;
/// A "sale" deeper than this may be a deposit or an instalment beside the regular price.
const STEEP_SALE: f64 = 0.25;
/// No two neighbours in a site's range of prices are this far apart, unless one is misread.
const GAP: f64 = 8.0;
/// Fewer prices than this make no range.
const PEERS: usize = 5;

/// How many times the larger of two prices is the smaller.
pub(crate) fn factor(a: Amount, b: Amount) -> f64 {
    let (a, b) = (a.approximate(), b.approximate());
    if a == b { 1.0 } else { (a / b).max(b / a) }
}

/// The row's struck-out price, if it is one that the price can have come down from.
fn struck_out(row: &Row) -> Option<Amount> {
    let (price, regular) = row.price.zip(row.regular_price)?;
    (DEEPEST_SALE..=1.0).contains(&(price.approximate() / regular.approximate())).then_some(regular)
}

/// The row's struck-out price, if the price lies so far below it that it needs a second voice.
pub(crate) fn steeply_below(row: &Row) -> Option<Amount> {
    let price = row.price?.approximate();
    struck_out(row).filter(|regular| price < STEEP_SALE * regular.approximate())
}

/// Whether a sale that began, deepened or ended explains the move from `before`.
pub(crate) fn is_sale(row: &Row, before: &Row) -> bool {
    let near =
        |a: Option<Amount>, b: Option<Amount>| a.zip(b).is_some_and(|(a, b)| factor(a, b) <= 1.1);
    let full = struck_out(row).or(row.price.filter(|_| row.regular_price.is_none()));
    near(full, before.price) || near(full, before.regular_price)
}

/// Why a row's own two prices cannot both be right.
pub(crate) fn mismatch(row: &Row) -> Option<String> {
    let (price, regular) = row.price.zip(row.regular_price)?;
    (price < regular && struck_out(row).is_none())
        .then(|| format!("{price} is too far below its struck-out price of {regular}"))
}

/// The prices that a site asks, in each currency.
pub(crate) struct Range {
    by_currency: HashMap<Option<String>, RangeInclusive<f64>>,
    /// The currency of most of the rows that count.
    pub(crate) usual_currency: Option<String>,
}

impl Range {
    /// The rows that count already say what is usual. Where they are too few, the new ones must.
    pub(crate) fn of(pages: &[Page], past: &Past) -> Self {
        let mut earlier = by_currency(past.rows());
        let total: usize = earlier.values().map(Vec::len).sum();
        let usual = earlier.iter().find(|(_, prices)| 2 * prices.len() > total);
        let usual_currency = usual.and_then(|(currency, _)| currency.clone());
        earlier.retain(|_, prices| prices.len() >= PEERS);

        let ends = |prices: &[f64]| prices[0]..=prices[prices.len() - 1];
        let mut ranges: HashMap<_, _> =
            earlier.into_iter().map(|(currency, prices)| (currency, ends(&prices))).collect();
        for (currency, prices) in by_currency(pages.iter().flat_map(Page::priced)) {
            let bodies = prices.chunk_by(|lower, higher| higher / lower < GAP);
            // Of two equal bodies the dearer is taken, since digits are lost more often than gained.
            if let Some(body) =
                bodies.max_by_key(|body| body.len()).filter(|_| prices.len() >= PEERS)
            {
                ranges.entry(currency).or_insert_with(|| ends(body));
            }
        }
        Self { by_currency: ranges, usual_currency }
    }

    /// Why a price with no history of its own is not believed. `good` is its page as it was.
    pub(crate) fn outlier(&self, row: &Row, good: Option<&Page>, most: f64) -> Option<String> {
        let price = row.price?;
        let full = struck_out(row).unwrap_or(price).approximate();
        let lies_outside = |range: &RangeInclusive<f64>, by: f64| {
            !(range.start() / by..=range.end() * by).contains(&full)
        };
        let siblings = good
            .filter(|_| row.own_page)
            .map(|good| by_currency(good.priced()))
            .unwrap_or_default();
        let (whose, range) = match siblings.get(&row.currency) {
            // Rooms and ages differ in price, so a page gets twice the room of one offer.
            Some(prices) => Some(("page", prices[0]..=prices[prices.len() - 1]))
                .filter(|(_, range)| lies_outside(range, 2.0 * most)),
            None => Some(("site", self.by_currency.get(&row.currency)?.clone()))
                .filter(|(_, range)| lies_outside(range, GAP)),
        }?;
        Some(format!(
            "{price} is far from the {whose}'s other prices, {:.2} to {:.2}",
            range.start(),
            range.end()
        ))
    }
}

/// The rows' prices before any sale, in order.
fn by_currency<'a>(rows: impl Iterator<Item = &'a Row>) -> HashMap<Option<String>, Vec<f64>> {
    let mut all: HashMap<&Option<String>, Vec<f64>> = HashMap::new();
    for row in rows {
        let full =
            struck_out(row).or(row.price).map(Amount::approximate).filter(|full| *full > 0.0);
        all.entry(&row.currency).or_default().extend(full);
    }
    let sorted = |(currency, mut prices): (&Option<String>, Vec<f64>)| {
        prices.sort_by(f64::total_cmp);
        (!prices.is_empty()).then(|| (currency.clone(), prices))
    };
    all.into_iter().filter_map(sorted).collect()
}
