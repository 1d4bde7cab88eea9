//! Reading a text as the value of a field, spelled as rows spell it.

use std::collections::BTreeMap;

use pricetrail_model::{Amount, Availability, Offer, Page};
use pricetrail_values::{self as values, Currency, Date, Locale, Notation};
use url::Url;

/// An offer's fields by name.
pub(crate) type Values = BTreeMap<String, String>;

pub(crate) fn values_of(offer: &Offer) -> Values {
    offer.fields().map(|(field, value)| (field.into_owned(), value.into_owned())).collect()
}

/// What a field holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Text,
    Link,
    Amount,
    Departure,
    Return,
    Stock,
    Gtin,
    Days,
    Seats,
}

/// The fields that rules are found for, each before those that its text may also fill, with the
/// words that markup tends to use for it.
const FIELDS: [(&str, Kind, &[&str]); 23] = [
    (
        "price",
        Kind::Amount,
        &["price", "preis", "prix", "prezzo", "preco", "amount", "cost", "now"],
    ),
    ("departure_date", Kind::Departure, &["date", "depart", "start", "time"]),
    ("size", Kind::Text, &["size"]),
    ("colour", Kind::Text, &["colo"]),
    ("variant", Kind::Text, &["variant", "option"]),
    ("key", Kind::Text, &["id"]),
    ("url", Kind::Link, &["href", "url"]),
    ("name", Kind::Text, &["h1", "name", "title"]),
    ("regular_price", Kind::Amount, &["was", "old", "regular", "before", "del"]),
    ("availability", Kind::Stock, &["stock", "avail", "stat"]),
    ("return_date", Kind::Return, &["return", "end"]),
    ("seats_left", Kind::Seats, &["seat", "left"]),
    ("duration_days", Kind::Days, &["duration", "days"]),
    ("sku", Kind::Text, &["sku"]),
    ("gtin", Kind::Gtin, &["gtin", "ean", "barcode"]),
    ("mpn", Kind::Text, &["mpn"]),
    ("brand", Kind::Text, &["brand", "maker"]),
    ("category", Kind::Text, &["categ", "crumb"]),
    ("image", Kind::Link, &["image", "img"]),
    ("style", Kind::Text, &["style"]),
    ("gender", Kind::Text, &["gender"]),
    ("operator", Kind::Text, &["operator"]),
    ("destination", Kind::Text, &["destination"]),
];

/// A field that a rule can be found for.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Field<'n> {
    pub(crate) name: &'n str,
    pub(crate) kind: Kind,
    pub(crate) hints: &'static [&'static str],
}

impl<'n> Field<'n> {
    pub(crate) fn named(name: &'n str) -> Option<Self> {
        match FIELDS.iter().find(|field| field.0 == name) {
            Some(&(_, kind, hints)) => Some(Self { name, kind, hints }),
            None => {
                name.starts_with("extra.").then_some(Self { name, kind: Kind::Text, hints: &[] })
            }
        }
    }

    /// The fields that any of `offers` has, in the order in which to find them.
    pub(crate) fn among(offers: impl IntoIterator<Item = &'n Values>) -> Vec<Self> {
        let mut names: Vec<&str> =
            offers.into_iter().flat_map(Values::keys).map(|name| &**name).collect();
        names.sort_by_key(|name| {
            (FIELDS.iter().position(|field| field.0 == *name).unwrap_or(FIELDS.len()), *name)
        });
        names.dedup();
        names.into_iter().filter_map(Self::named).collect()
    }

    pub(crate) fn known() -> String {
        FIELDS.map(|field| field.0).join(", ")
    }

    /// Whether its value may differ from one period to the next.
    pub(crate) fn moves(self) -> bool {
        matches!(self.kind, Kind::Amount | Kind::Stock | Kind::Seats)
    }

    /// Whether it tells the offers of one page apart.
    pub(crate) fn identifies(self) -> bool {
        ["departure_date", "size", "colour", "variant", "key", "url", "sku", "gtin"]
            .contains(&self.name)
    }
}

/// What a page's texts are read by.
pub(crate) struct Reader {
    pub(crate) locale: Locale,
    pub(crate) currency: Option<Currency>,
    today: Date,
    base: Url,
}

impl Reader {
    /// `settings` gives what the selectors put in place of the site's locale and currency.
    pub(crate) fn new<'s>(page: &'s Page, settings: impl Fn(&str) -> Option<&'s str>) -> Self {
        let locale = settings("locale").or(page.market.locale.as_deref());
        let currency = settings("currency").or(page.market.currency.as_deref());
        Self {
            locale: locale.and_then(|tag| tag.parse().ok()).unwrap_or_default(),
            currency: currency.and_then(|code| code.parse().ok()),
            today: jiff::tz::Offset::UTC.to_datetime(page.captured_at).date(),
            base: page.final_url.clone(),
        }
    }

    pub(crate) fn read(&self, kind: Kind, text: &str, notation: Notation) -> Option<String> {
        let dates = || values::read_dates(text, self.locale, Some(self.today)).ok();
        match kind {
            _ if text.is_empty() => None,
            Kind::Text => Some(text.to_owned()),
            Kind::Link => self.base.join(text).ok().map(String::from),
            Kind::Stock => {
                values::read_stock(text).ok().map(|stock| availability(stock).to_string())
            }
            _ if !text.contains(char::is_numeric) => None,
            Kind::Amount => {
                let price = values::read_price(text, notation, self.locale, self.currency).ok()?;
                price.amount.to_string().parse::<Amount>().ok().map(|amount| amount.to_string())
            }
            Kind::Departure => dates().map(|dates| dates.start.to_string()),
            Kind::Return => dates().map(|dates| dates.end.unwrap_or(dates.start).to_string()),
            Kind::Gtin => values::read_gtin(text).ok(),
            Kind::Days => values::read_duration(text).ok().map(|days| days.to_string()),
            Kind::Seats => {
                let counted = || values::read_stock(text).ok()?.left;
                text.parse().ok().or_else(counted).map(|seats: u32| seats.to_string())
            }
        }
    }
}

fn availability(stock: values::Stock) -> Availability {
    match stock.availability {
        values::Availability::InStock => Availability::InStock,
        values::Availability::Limited => Availability::Limited,
        values::Availability::OutOfStock => Availability::OutOfStock,
        values::Availability::Preorder => Availability::Preorder,
        values::Availability::OnRequest => Availability::OnRequest,
        values::Availability::Cancelled => Availability::Cancelled,
    }
}

/// An amount as a number, to compare sizes.
pub(crate) fn size(amount: &str) -> f64 {
    amount.parse().unwrap_or(f64::NAN)
}

/// `part` of `whole`, or 0 of nothing.
pub(crate) fn share(part: usize, whole: usize) -> f64 {
    part as f64 / whole.max(1) as f64
}
