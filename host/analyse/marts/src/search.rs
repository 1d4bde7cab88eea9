//! Finding offers among millions.
//!
//! A search is one pass over a short entry and the folded text of each offer. Each order is sorted
//! once, when the index is built.

use anyhow::Result;
use jiff::civil::Date;
use memchr::memmem::Finder;
use pricetrail_model::Amount;
use pricetrail_model::text::words;
use pricetrail_tables::choices;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use strum::VariantArray;
use utoipa::{IntoParams, ToSchema};

use crate::table::Table;
use crate::{Availability, SiteSummary, Status};

/// The largest number of words in a search.
const MAX_WORDS: usize = 16;
/// How much of one field is searched, in bytes.
const MAX_FIELD: usize = 400;

choices! {
    /// Whether an offer has a departure date.
    Kind { Departure, Product }
    /// An order of offers. Prices are ordered within each currency, and `site` has current offers first.
    Sort { Site, Name, LowestPrice, HighestPrice, DeepestMarkdown, Departure }
}

/// What offers to find. All that is given must hold.
#[derive(Clone, Debug, Default, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct OfferSearch {
    /// Words that all occur in the name, variant, brand, category, colour, size, operator,
    /// destination, SKU, GTIN or MPN. Letter case and accents do not matter. At most 16.
    #[serde(default, deserialize_with = "few_words")]
    #[param(max_length = 200)]
    pub q: Option<String>,
    /// The site's name.
    pub site: Option<String>,
    /// The site's country, such as `DE`.
    pub country: Option<String>,
    /// Departures of trips, or products.
    #[param(inline)]
    pub kind: Option<Kind>,
    /// What became of the offer.
    #[param(inline)]
    pub status: Option<Status>,
    /// Whether it could be bought when last seen.
    #[param(inline)]
    pub availability: Option<Availability>,
    /// Whether its price is below a struck-out one.
    pub marked_down: Option<bool>,
    /// The lowest price, in the offer's own currency.
    #[param(value_type = Option<String>, pattern = r"^[0-9]{1,18}(\.[0-9]{1,9})?$")]
    pub min_price: Option<Amount>,
    /// The highest price, likewise.
    #[param(value_type = Option<String>, pattern = r"^[0-9]{1,18}(\.[0-9]{1,9})?$")]
    pub max_price: Option<Amount>,
    /// The earliest departure date.
    pub departs_from: Option<Date>,
    /// The latest departure date.
    pub departs_to: Option<Date>,
    /// The order.
    #[param(inline)]
    pub sort: Option<Sort>,
}

fn few_words<'de, D: serde::Deserializer<'de>>(text: D) -> Result<Option<String>, D::Error> {
    let text = String::deserialize(text)?;
    if text.chars().count() > 200 || words(&text).count() > MAX_WORDS {
        return Err(serde::de::Error::custom("a search has at most 16 words and 200 characters"));
    }
    Ok(Some(text))
}

/// Text as it is typed on any keyboard. Unicode takes a stroke for part of its letter, not for an accent.
pub(crate) fn fold(text: &str) -> String {
    const PLAIN: [(char, &str); 6] =
        [('ø', "o"), ('ł', "l"), ('đ', "d"), ('ı', "i"), ('æ', "ae"), ('œ', "oe")];
    let text = pricetrail_model::text::fold(text);
    if text.is_ascii() {
        return text;
    }
    PLAIN.iter().fold(text, |text, (letter, plain)| text.replace(*letter, plain))
}

/// A GTIN is the same with any number of zeros in front.
fn unpadded(word: &str) -> &str {
    let is_gtin = (12..=14).contains(&word.len()) && word.bytes().all(|byte| byte.is_ascii_digit());
    if is_gtin { &word[word.find(|digit| digit != '0').unwrap_or(6).min(6)..] } else { word }
}

/// What the index is made from.
#[derive(Deserialize)]
struct Source {
    site: String,
    offer_status: Status,
    availability: Availability,
    price: Option<Amount>,
    regular_price: Option<Amount>,
    currency: Option<String>,
    departure_date: Option<Date>,
    name: Option<String>,
    variant: Option<String>,
    brand: Option<String>,
    category: Option<String>,
    colour: Option<String>,
    size: Option<String>,
    operator: Option<String>,
    destination: Option<String>,
    sku: Option<String>,
    gtin: Option<String>,
    mpn: Option<String>,
}

#[rustfmt::skip]
const COLUMNS: [&str; 18] = [
    "site", "offer_status", "availability", "price", "regular_price", "currency", "departure_date",
    "name", "variant", "brand", "category", "colour", "size", "operator", "destination", "sku", "gtin", "mpn",
];

struct Entry {
    /// Its place in [`OfferIndex::sites`].
    site: u32,
    status: Status,
    availability: Availability,
    currency: [u8; 3],
    departure: Option<Date>,
    price: Option<Amount>,
    /// The price as a share of the struck-out one, or 1.
    share: f32,
    /// Where its text ends in [`OfferIndex::text`].
    text_end: usize,
}

#[derive(Default)]
pub(crate) struct OfferIndex {
    sites: Vec<String>,
    entries: Vec<Entry>,
    text: Vec<u8>,
    /// The positions in each [`Sort`].
    orders: Vec<Vec<u32>>,
}

impl OfferIndex {
    pub(crate) fn build(table: &Table) -> Result<Self> {
        let mut index = Self::default();
        index.entries.reserve_exact(table.len());
        for group in table.scan(&COLUMNS) {
            group?.into_iter().try_for_each(|offer| index.push(offer))?;
        }
        Ok(index.finish())
    }

    fn push(&mut self, offer: Source) -> Result<()> {
        if self.sites.last() != Some(&offer.site) {
            self.sites.push(offer.site);
        }
        let Source { name, variant, brand, category, colour, operator, destination, .. } = offer;
        let described = [name, variant, brand, category, colour, operator, destination];
        for field in
            described.iter().chain(&[offer.size, offer.sku, offer.gtin, offer.mpn]).flatten()
        {
            self.text.extend(fold(&field[..field.floor_char_boundary(MAX_FIELD)]).bytes());
            self.text.push(b'\n');
        }
        let cut = offer.price.zip(offer.regular_price).filter(|(price, regular)| price < regular);
        let currency = offer.currency.and_then(|code| code.as_bytes().try_into().ok());
        self.entries.push(Entry {
            site: (self.sites.len() - 1).try_into()?,
            status: offer.offer_status,
            availability: offer.availability,
            currency: currency.unwrap_or([u8::MAX; 3]),
            departure: offer.departure_date,
            price: offer.price,
            share: cut.map_or(1.0, |(price, regular)| {
                ((price.approximate() / regular.approximate()) as f32).min(1_f32.next_down())
            }),
            text_end: self.text.len(),
        });
        Ok(())
    }

    fn finish(mut self) -> Self {
        self.text.shrink_to_fit();
        self.orders = Sort::VARIANTS.iter().map(|&sort| self.order(sort)).collect();
        self
    }

    fn order(&self, sort: Sort) -> Vec<u32> {
        let mut order: Vec<u32> = (0..).take(self.entries.len()).collect();
        let entry = |at: &u32| &self.entries[*at as usize];
        let by_price = |entry: &Entry, sign: i128| {
            let price = entry.price.map(Amount::to_billionths);
            (price.is_none(), entry.currency, sign * price.unwrap_or_default())
        };
        match sort {
            Sort::Site => order.sort_by_key(|at| entry(at).status),
            Sort::Name => order.sort_by_key(|&at| self.text(at as usize)),
            Sort::LowestPrice => order.sort_by_cached_key(|at| by_price(entry(at), 1)),
            Sort::HighestPrice => order.sort_by_cached_key(|at| by_price(entry(at), -1)),
            Sort::DeepestMarkdown => {
                order.sort_by(|a, b| entry(a).share.total_cmp(&entry(b).share))
            }
            Sort::Departure => order.sort_by_key(|at| entry(at).departure.unwrap_or(Date::MAX)),
        }
        order
    }

    fn text(&self, at: usize) -> &[u8] {
        let start = at.checked_sub(1).map_or(0, |before| self.entries[before].text_end);
        &self.text[start..self.entries[at].text_end]
    }

    pub(crate) fn search(&self, search: &OfferSearch, sites: &[SiteSummary]) -> Vec<usize> {
        let allowed: Vec<bool> = self.sites.iter().map(|site| search.allows(site, sites)).collect();
        let query = fold(search.q.as_deref().unwrap_or_default());
        let mut finders: Vec<Finder<'_>> = words(&query).map(unpadded).map(Finder::new).collect();
        // A long word is likelier to rule an offer out.
        finders.sort_by_key(|finder| std::cmp::Reverse(finder.needle().len()));
        let fits = |(at, entry): (usize, &Entry)| {
            allowed[entry.site as usize]
                && search.fits(entry)
                && finders.iter().all(|finder| finder.find(self.text(at)).is_some())
        };
        let fitting: Vec<bool> = self.entries.par_iter().enumerate().map(fits).collect();
        let order = &self.orders[search.sort.unwrap_or(Sort::Site) as usize];
        order.iter().map(|&at| at as usize).filter(|&at| fitting[at]).collect()
    }
}

impl OfferSearch {
    fn allows(&self, site: &str, sites: &[SiteSummary]) -> bool {
        let sells_in = |country: &String| {
            let own = sites.iter().find(|summary| summary.site == site);
            own.and_then(|own| own.country.as_ref())
                .is_some_and(|own| own.eq_ignore_ascii_case(country))
        };
        self.site.as_ref().is_none_or(|wanted| wanted.eq_ignore_ascii_case(site))
            && self.country.as_ref().is_none_or(sells_in)
    }

    fn fits(&self, entry: &Entry) -> bool {
        fn within<T: Ord + Copy>(value: Option<T>, least: Option<T>, most: Option<T>) -> bool {
            least.is_none_or(|least| value.is_some_and(|value| least <= value))
                && most.is_none_or(|most| value.is_some_and(|value| value <= most))
        }
        // What has vanished is in no stock, whatever it last said.
        let status = self.status.or(self.availability.map(|_| Status::OnOffer));
        status.is_none_or(|status| status == entry.status)
            && self.availability.is_none_or(|wanted| wanted == entry.availability)
            && self.kind.is_none_or(|kind| (kind == Kind::Departure) == entry.departure.is_some())
            && self.marked_down.is_none_or(|wanted| wanted == (entry.share < 1.0))
            && within(entry.departure, self.departs_from, self.departs_to)
            && within(entry.price, self.min_price, self.max_price)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn found(search: Value) -> Vec<usize> {
        let offers = [
            json!({ "name": "Höhenweg", "price": "900", "currency": "EUR", "departure_date": "2027-04-03", "offer_status": "vanished" }),
            json!({ "name": "Große Jacke", "sku": "AB-12", "price": "49.90", "regular_price": "59.90", "currency": "EUR" }),
            json!({ "name": "Jacke", "brand": "Voss" }),
            json!({ "name": "Mütze Tromsø", "gtin": "4006381333931", "price": "1000", "currency": "CHF" }),
        ];
        let mut index = OfferIndex::default();
        for mut offer in offers {
            let rest = [("site", "a"), ("offer_status", "on_offer"), ("availability", "unknown")];
            for (column, value) in rest {
                offer.as_object_mut().unwrap().entry(column).or_insert(value.into());
            }
            index.push(serde_json::from_value(offer).unwrap()).unwrap();
        }
        index.finish().search(&serde_json::from_value(search).unwrap(), &[])
    }

    #[test]
    fn words_are_found_in_any_field_order_case_and_spelling() {
        assert_eq!(found(json!({ "q": "JACKE" })), [1, 2]);
        assert_eq!(found(json!({ "q": " voss  jack" })), [2]);
        assert_eq!(found(json!({ "q": "grosse ab-12" })), [1]);
        assert_eq!(found(json!({ "q": "ho\u{308}hen" })), [0]);
        assert_eq!(found(json!({ "q": "tromso" })), [3]);
        assert_eq!(found(json!({ "q": "TROMSØ 04006381333931" })), [3]);
        assert!(found(json!({ "q": "jackevoss" })).is_empty());
    }

    #[test]
    fn a_bound_leaves_out_offers_that_lack_the_value() {
        assert_eq!(found(json!({ "max_price": "900" })), [1, 0]);
        assert_eq!(found(json!({ "departs_to": "2027-04-03" })), [0]);
        assert_eq!(found(json!({ "marked_down": true })), [1]);
        assert!(found(json!({ "site": "b" })).is_empty());
    }

    #[test]
    fn prices_are_ordered_within_a_currency_and_missing_ones_last() {
        assert_eq!(found(json!({ "sort": "lowest_price" })), [3, 1, 0, 2]);
        assert_eq!(found(json!({ "sort": "highest_price" })), [3, 0, 1, 2]);
    }
}
