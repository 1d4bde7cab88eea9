//! As much of a reading's rows as a review needs.

use std::cmp::Ordering;
use std::ops::Deref;
use std::sync::OnceLock;

use itertools::Itertools;
use jiff::civil::Date;
use pricetrail_history::Excerpt;
use pricetrail_model::{Amount, Availability, CaptureId, Observation, ObservationId, OfferId};
use pricetrail_tables::Table;
use pricetrail_tables::tables::OBSERVATIONS;
use serde::Deserialize;

/// No garment or departure has more variants. More rows than this are a catalogue without links.
const MOST_VARIANTS: usize = 2048;

/// One observation. The table `observations` documents its fields.
#[derive(Clone, Debug, Deserialize)]
pub(crate) struct Row {
    pub(crate) observation_id: ObservationId,
    pub(crate) offer_id: OfferId,
    key: Option<String>,
    pub(crate) page_path: String,
    pub(crate) own_page: bool,
    pub(crate) conflict: bool,
    pub(crate) name: Option<String>,
    pub(crate) sku: Option<String>,
    pub(crate) image: Option<String>,
    pub(crate) variant: Option<String>,
    pub(crate) size: Option<String>,
    pub(crate) colour: Option<String>,
    pub(crate) departure_date: Option<Date>,
    pub(crate) price: Option<Amount>,
    pub(crate) regular_price: Option<Amount>,
    pub(crate) currency: Option<String>,
    pub(crate) availability: Availability,
}

impl Excerpt for Row {
    const TABLE: &'static Table = &OBSERVATIONS;
    const COLUMNS: &'static [&'static str] = &[
        "observation_id",
        "offer_id",
        "key",
        "page_path",
        "own_page",
        "conflict",
        "name",
        "sku",
        "image",
        "variant",
        "size",
        "colour",
        "departure_date",
        "price",
        "regular_price",
        "currency",
        "availability",
    ];

    fn capture(&self) -> &CaptureId {
        &self.observation_id.capture
    }
}

impl From<Observation> for Row {
    fn from(row: Observation) -> Self {
        let offer = row.offer;
        Self {
            observation_id: row.observation_id,
            offer_id: row.offer_id,
            key: offer.key,
            page_path: row.page_path,
            own_page: row.own_page,
            conflict: row.conflict,
            name: offer.name,
            sku: offer.sku,
            image: offer.image,
            variant: offer.variant,
            size: offer.size,
            colour: offer.colour,
            departure_date: offer.departure_date,
            price: offer.price,
            regular_price: offer.regular_price,
            currency: offer.currency,
            availability: offer.availability,
        }
    }
}

impl Row {
    /// Whether it says anything of what is on sale. An error notice has a heading too.
    pub(crate) fn has_substance(&self) -> bool {
        self.price.is_some() || self.availability != Availability::Unknown
    }

    pub(crate) fn is_sold_out(&self) -> bool {
        self.availability == Availability::OutOfStock
    }

    /// Whether the two have one size, or either has none.
    pub(crate) fn has_size_of(&self, other: &Self) -> bool {
        agree(&self.size, &other.size)
    }
}

/// The rows of one page, in its order. A page may have 50,000, so they are looked up by index.
#[derive(Clone, Debug, Default)]
pub(crate) struct Rows {
    all: Vec<Row>,
    /// For each [`Key`], the places of the rows in its order.
    sorted: [OnceLock<Vec<usize>>; 3],
}

#[derive(Clone, Copy)]
enum Key {
    Id,
    DateAndPath,
    DateAndOwnPage,
}

impl Key {
    fn compare(self, a: &Row, b: &Row) -> Ordering {
        let by_date = || a.departure_date.cmp(&b.departure_date);
        match self {
            Self::Id => a.offer_id.cmp(&b.offer_id),
            Self::DateAndPath => by_date().then_with(|| a.page_path.cmp(&b.page_path)),
            Self::DateAndOwnPage => by_date().then(a.own_page.cmp(&b.own_page)),
        }
    }
}

impl Rows {
    /// Those with the offer's id of `row`.
    pub(crate) fn with_id(&self, row: &Row) -> impl Iterator<Item = &Row> + Clone + use<'_> {
        self.places(Key::Id, row).iter().map(|&at| &self.all[at])
    }

    pub(crate) fn has_id(&self, row: &Row) -> bool {
        self.with_id(row).next().is_some()
    }

    /// Those that can be about the same offer as a row of another parser, whose ids may differ.
    pub(crate) fn resembling<'a>(&'a self, row: &'a Row) -> impl Iterator<Item = &'a Row> + Clone {
        self.of_item(row).filter(|other| other.has_size_of(row))
    }

    /// Likewise for the same departure, or the same garment in any size.
    pub(crate) fn of_item<'a>(&'a self, row: &'a Row) -> impl Iterator<Item = &'a Row> + Clone {
        // Keys tell the products of one answer apart, if both parsers read them.
        let is_keyed = row.key.is_some() && !self.places(Key::DateAndPath, row).is_empty();
        self.near(row, !is_keyed)
    }

    /// Likewise, where its sizes may each have a key.
    pub(crate) fn siblings<'a>(&'a self, row: &'a Row) -> impl Iterator<Item = &'a Row> + Clone {
        self.near(row, true)
    }

    fn near<'a>(
        &'a self,
        row: &'a Row,
        under_any_key: bool,
    ) -> impl Iterator<Item = &'a Row> + Clone {
        let few = |key| Some(self.places(key, row)).filter(|it| it.len() <= MOST_VARIANTS);
        let own = few(Key::DateAndOwnPage).filter(|_| under_any_key && row.own_page);
        let places =
            few(Key::DateAndPath).unwrap_or_default().iter().merge(own.unwrap_or_default());
        places.dedup().map(|&at| &self.all[at]).filter(|other| agree(&other.colour, &row.colour))
    }

    /// Those of the page's own product that are no departures.
    pub(crate) fn of_product(&self) -> impl Iterator<Item = &Row> {
        let undated = self.sorted(Key::DateAndOwnPage).iter().map(|&at| &self.all[at]);
        let own = undated.take_while(|row| row.departure_date.is_none()).filter(|row| row.own_page);
        own.take(MOST_VARIANTS)
    }

    pub(crate) fn retain(&mut self, keeps: impl Fn(&Row) -> bool) {
        *self = std::mem::take(&mut self.all).into_iter().filter(keeps).collect();
    }

    /// Where the rows are that share a `key` with `row`.
    fn places(&self, key: Key, row: &Row) -> &[usize] {
        let sorted = self.sorted(key);
        let end_of = |test: fn(Ordering) -> bool| {
            sorted.partition_point(|&at| test(key.compare(&self.all[at], row)))
        };
        &sorted[end_of(Ordering::is_lt)..end_of(Ordering::is_le)]
    }

    fn sorted(&self, key: Key) -> &[usize] {
        let order = |a: &usize, b: &usize| key.compare(&self.all[*a], &self.all[*b]);
        self.sorted[key as usize].get_or_init(|| (0..self.all.len()).sorted_by(order).collect())
    }
}

impl Deref for Rows {
    type Target = [Row];

    fn deref(&self) -> &[Row] {
        &self.all
    }
}

impl FromIterator<Row> for Rows {
    fn from_iter<I: IntoIterator<Item = Row>>(rows: I) -> Self {
        Self { all: rows.into_iter().collect(), ..Self::default() }
    }
}

fn agree(a: &Option<String>, b: &Option<String>) -> bool {
    a.as_ref().zip(b.as_ref()).is_none_or(|(a, b)| a.eq_ignore_ascii_case(b))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn row(random: &mut fastrand::Rng, number: usize) -> Row {
        let mut any = |of: [Option<&'static str>; 3]| of[random.usize(..3)];
        let row = json!({
            "observation_id": format!("shop.2026-W10.{number:048x}"),
            "offer_id": any(["a", "b", "c"].map(Some)),
            "page_path": any(["/a", "/b", "/c"].map(Some)),
            "size": any([None, Some("S"), Some("M")]),
            "colour": any([None, Some("red"), Some("blue")]),
            "departure_date": any([None, Some("2026-06-01"), Some("2026-07-01")]),
            "own_page": random.bool(),
            "conflict": false,
            "availability": "unknown",
        });
        serde_json::from_value(row).unwrap()
    }

    fn ids<'a>(rows: impl Iterator<Item = &'a Row>) -> Vec<&'a ObservationId> {
        rows.map(|row| &row.observation_id).collect()
    }

    #[test]
    fn a_lookup_finds_what_a_scan_does_in_the_same_order() {
        for seed in 0..50 {
            let mut random = fastrand::Rng::with_seed(seed);
            let mut rows = Rows::from_iter((0..40).map(|number| row(&mut random, number)));
            let sought = row(&mut random, 40);
            let is_of_item = |it: &&Row| {
                it.departure_date == sought.departure_date
                    && (it.own_page && sought.own_page || it.page_path == sought.page_path)
                    && agree(&it.colour, &sought.colour)
            };
            for _ in 0..2 {
                let with_id = rows.iter().filter(|it| it.offer_id == sought.offer_id);
                let of_product =
                    rows.iter().filter(|it| it.own_page && it.departure_date.is_none());
                assert_eq!(ids(rows.with_id(&sought)), ids(with_id), "seed {seed}");
                assert_eq!(ids(rows.of_product()), ids(of_product), "seed {seed}");
                assert_eq!(ids(rows.of_item(&sought)), ids(rows.iter().filter(is_of_item)));
                rows.retain(|it| it.size.is_some());
            }
        }
    }
}
