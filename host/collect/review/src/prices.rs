//! What an offer's history, and the site's other prices, say of a price.

use std::cmp::Ordering;
use std::collections::{HashMap, HashSet};

use itertools::Itertools;
use pricetrail_archive::{Cause, Hold, HoldState};
use pricetrail_model::{Amount, CaptureId};

use crate::page::Page;
use crate::past::Past;
use crate::rows::Row;

/// A "sale" deeper than this is a misread price beside a well-read regular one.
const DEEPEST_SALE: f64 = 0.05;
/// A "sale" deeper than this may be a deposit or an instalment beside the regular price.
const STEEP_SALE: f64 = 0.25;
/// No two neighbours in a site's range of prices are this far apart, unless one is misread.
const GAP: f64 = 8.0;
/// Nor is an accessory this many times cheaper than the middle of the range.
const FROM_THE_MIDDLE: f64 = 25.0;
/// A price that moves by more than this factor takes part in a sale, or in its end.
const SALE_FACTOR: f64 = 1.5;
/// A move of up to this factor is believed without a sale if a second reading has the same price,
/// or most of the site has moved so.
pub(crate) const SECONDED_FACTOR: f64 = 4.0;
/// Fewer prices than this make no range.
const PEERS: usize = 5;

/// How many times the larger of two prices is the smaller.
pub(crate) fn factor(a: Amount, b: Amount) -> f64 {
    let (a, b) = (a.approximate(), b.approximate());
    if a == b { 1.0 } else { (a / b).max(b / a) }
}

/// Whether a sale can take a price from `full` to `reduced`.
pub(crate) fn can_come_down(full: Amount, reduced: Amount) -> bool {
    (DEEPEST_SALE..=1.0).contains(&(reduced.approximate() / full.approximate()))
}

/// The row's struck-out price, if it is one that the price can have come down from.
fn struck_out(row: &Row) -> Option<Amount> {
    let (price, regular) = row.price.zip(row.regular_price)?;
    can_come_down(regular, price).then_some(regular)
}

/// The row's struck-out price, if the price lies so far below it that it needs a second voice.
pub(crate) fn steeply_below(row: &Row) -> Option<Amount> {
    let price = row.price?.approximate();
    struck_out(row).filter(|regular| price < STEEP_SALE * regular.approximate())
}

/// Whether a sale that began, deepened or ended explains the move from `before`.
pub(crate) fn is_sale(row: &Row, before: &Row) -> bool {
    let full = struck_out(row).or(row.price.filter(|_| row.regular_price.is_none()));
    let is_near = |other: Option<Amount>, most: f64| {
        full.zip(other).is_some_and(|(full, other)| factor(full, other) <= most)
    };
    // A sale often ends with a new season's price.
    is_near(before.price, 1.1) || is_near(before.regular_price, 1.25)
}

/// Whether the offer's last sound price was another, and no sale explains that.
pub(crate) fn has_moved(row: &Row, past: &Past) -> bool {
    let has_struck_out = |before: &Row| row.regular_price.or(before.regular_price).is_some();
    past.other_price(row)
        .is_some_and(|before| !(has_struck_out(before.row) && is_sale(row, before.row)))
}

/// Why a row's own two prices cannot both be right.
pub(crate) fn mismatch(row: &Row) -> Option<String> {
    let (price, regular) = row.price.zip(row.regular_price)?;
    (price < regular && struck_out(row).is_none())
        .then(|| format!("{price} is too far below its struck-out price of {regular}"))
}

/// The offer's last hold of a price within `most` times the row's, for being far from others, unless
/// it was released.
pub(crate) fn held_near<'a>(row: &'a Row, past: &'a Past, most: f64) -> Option<&'a Hold> {
    let last = past.holds(row).find(|hold| {
        matches!(hold.cause, Cause::PriceLevel | Cause::Outlier | Cause::OtherVariant)
            && hold.price.zip(row.price).is_some_and(|(held, price)| factor(held, price) <= most)
    });
    last.filter(|hold| hold.state != HoldState::Released)
}

/// The lowest, middle and highest of some prices.
#[derive(Clone, Copy)]
struct Spread([f64; 3]);

impl Spread {
    /// `prices` are in order, and there is one at least.
    fn of(prices: &[f64]) -> Self {
        Self([0, prices.len() / 2, prices.len() - 1].map(|at| prices[at]))
    }

    /// How many times `price` lies beyond its nearer end, and how many times from its middle.
    fn distances(self, price: f64) -> (f64, f64) {
        let [low, middle, high] = self.0;
        ((low / price).max(price / high), (middle / price).max(price / middle))
    }
}

/// The prices that a site asks, in each currency.
pub(crate) struct Range {
    by_currency: HashMap<Option<String>, Spread>,
    /// What each page that has a new offer of its own asked when it was last good.
    by_page: HashMap<(CaptureId, Option<String>), Spread>,
    /// The currencies in which enough rows count to make a range by themselves.
    settled: HashSet<Option<String>>,
    /// Which way most prices have just moved by much, if they have.
    tide: Option<Ordering>,
    /// The one price that much of the site has just taken on, and on how many pages.
    pub(crate) placeholder: Option<(Amount, usize)>,
    /// The currency of most of the rows that count.
    pub(crate) usual_currency: Option<String>,
    /// Whether most of the site's prices have a known currency.
    pub(crate) names_currencies: bool,
}

impl Range {
    /// The rows that count already say what is usual. Where they are too few, new ones help.
    pub(crate) fn of(pages: &[Page], past: &Past) -> Self {
        let earlier = by_currency(past.rows());
        let total: usize = earlier.values().map(Vec::len).sum();
        let usual = earlier.iter().find(|(_, prices)| 2 * prices.len() > total);
        let usual_currency = usual.and_then(|(currency, _)| currency.clone());

        let enough = earlier.iter().filter(|(_, prices)| prices.len() >= PEERS);
        let mut ranges: HashMap<_, _> =
            enough.map(|(currency, prices)| (currency.clone(), Spread::of(prices))).collect();
        let settled = ranges.keys().cloned().collect();
        // An offer's history speaks for it, and a price that has been held has no say.
        let new = pages.iter().flat_map(Page::priced).filter(|row| past.trusted(row).is_none());
        let all = by_currency(past.rows().chain(new.clone()));
        let unnamed = all.get(&None).map_or(0, Vec::len);
        let names_currencies = 2 * unnamed < all.values().map(Vec::len).sum();
        let unheld = new.filter(|row| held_near(row, past, GAP).is_none());
        for (currency, prices) in by_currency(past.rows().chain(unheld)) {
            // Digits are lost more often than gained. So one price that counts outweighs any cheaper
            // ones, it takes two to outweigh dearer ones, and of two equal bodies the dearer is taken.
            let counted = earlier.get(&currency).map_or(&[][..], Vec::as_slice);
            let weight = |body: &&[f64]| {
                (counted.iter().filter(|it| body.contains(it)).count().max(1), body.len())
            };
            let bodies = prices.chunk_by(|lower, higher| higher / lower < GAP);
            if all[&currency].len() >= PEERS
                && !ranges.contains_key(&currency)
                && let Some(body) =
                    bodies.filter(|it| it.last() >= counted.last()).max_by_key(weight)
            {
                ranges.insert(currency, Spread::of(body));
            }
        }
        Self {
            by_currency: ranges,
            by_page: pages.iter().flat_map(|page| former_spreads(page, past)).collect(),
            settled,
            tide: tide(pages, past),
            placeholder: placeholder(pages, past),
            usual_currency,
            names_currencies,
        }
    }

    /// Whether the range that a row is held to rests on rows that count, and on no new one.
    pub(crate) fn is_settled(&self, row: &Row) -> bool {
        self.settled.contains(&row.currency)
    }

    /// Whether most of the site has moved as this price has. A third or a quarter to the cent is an
    /// instalment.
    pub(crate) fn moves_likewise(&self, from: Amount, to: Amount) -> bool {
        let is_instalment = [3.0, 4.0]
            .iter()
            .any(|parts| (to.approximate() - from.approximate() / parts).abs() < 0.01);
        self.tide == Some(to.cmp(&from)) && !is_instalment
    }

    /// Why a price with no history of its own is not believed.
    pub(crate) fn outlier(&self, row: &Row, page: &Page, most: f64) -> Option<String> {
        let price = row.price?;
        let full = struck_out(row).unwrap_or(price).approximate();
        let siblings = self.by_page.get(&(page.id().clone(), row.currency.clone()));
        let (whose, spread) = match siblings.filter(|_| row.own_page) {
            // Rooms and ages differ in price, so a page gets twice the room of one offer.
            Some(spread) => {
                Some(("page", *spread)).filter(|(_, spread)| spread.distances(full).0 > 2.0 * most)
            }
            None => Some(("site", *self.by_currency.get(&row.currency)?)).filter(|(_, spread)| {
                let (beyond, from_the_middle) = spread.distances(full);
                beyond > GAP && from_the_middle > FROM_THE_MIDDLE
            }),
        }?;
        let Spread([low, _, high]) = spread;
        Some(format!("{price} is far from the {whose}'s other prices, {low:.2} to {high:.2}"))
    }
}

fn former_spreads(
    page: &Page,
    past: &Past,
) -> impl Iterator<Item = ((CaptureId, Option<String>), Spread)> {
    let has_new = page.priced().any(|row| row.own_page && past.trusted(row).is_none());
    let good = past.last_good(page).filter(|_| has_new);
    let prices = by_currency(good.into_iter().flat_map(Page::priced)).into_iter();
    prices.map(|(currency, prices)| ((page.id().clone(), currency), Spread::of(&prices)))
}

fn tide(pages: &[Page], past: &Past) -> Option<Ordering> {
    let moves = pages.iter().flat_map(Page::priced).filter_map(|row| {
        let (now, then) = row.price.zip(past.trusted(row)?.row.price)?;
        let is_sale = (SALE_FACTOR..=SECONDED_FACTOR).contains(&factor(now, then));
        Some(if is_sale { now.cmp(&then) } else { Ordering::Equal })
    });
    let moves: Vec<Ordering> = moves.collect();
    let is_most = |way: &Ordering| 2 * moves.iter().filter(|it| *it == way).count() > moves.len();
    [Ordering::Less, Ordering::Greater].into_iter().find(is_most).filter(|_| moves.len() >= PEERS)
}

/// A price to which a quarter of the site's pages have moved at once, from many different ones.
fn placeholder(pages: &[Page], past: &Past) -> Option<(Amount, usize)> {
    let moves = pages.iter().filter_map(|page| {
        page.priced().find_map(|row| match past.trusted(row) {
            Some(before) => row.price.zip(before.row.price).filter(|_| has_moved(row, past)),
            None => row.price.zip(past.standing_holds(row).next()?.price).filter(|it| it.0 != it.1),
        })
    });
    let (price, former) =
        moves.into_group_map().into_iter().max_by_key(|(price, all)| (all.len(), *price))?;
    let priced = pages.iter().filter(|page| page.has_prices()).count();
    (4 * former.len() >= priced && former.iter().unique().count() > 3)
        .then_some((price, former.len()))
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
