//! The fields that rules are found for, and their values as rows spell them.

use std::collections::BTreeMap;

use pricetrail_model::Offer;
use pricetrail_page::Field as Column;
use pricetrail_rules::probe::Kind;

/// An offer's fields by name.
pub(crate) type Values = BTreeMap<String, String>;

pub(crate) fn values_of(offer: &Offer) -> Values {
    offer.fields().map(|(field, value)| (field.into_owned(), value.into_owned())).collect()
}

/// The fields that rules are found for, each before those that its text may also fill, with the
/// words that markup tends to use for it.
const FIELDS: [(Column, &[&str]); 23] = [
    (Column::Price, &["price", "preis", "prix", "prezzo", "preco", "amount", "cost", "now"]),
    (Column::DepartureDate, &["date", "depart", "start", "time"]),
    (Column::Size, &["size"]),
    (Column::Colour, &["colo"]),
    (Column::Variant, &["variant", "option"]),
    (Column::Key, &["id"]),
    (Column::Url, &["href", "url"]),
    (Column::Name, &["h1", "name", "title"]),
    (Column::RegularPrice, &["was", "old", "regular", "before", "del"]),
    (Column::Availability, &["stock", "avail", "stat"]),
    (Column::ReturnDate, &["return", "end"]),
    (Column::SeatsLeft, &["seat", "left"]),
    (Column::DurationDays, &["duration", "days"]),
    (Column::Sku, &["sku"]),
    (Column::Gtin, &["gtin", "ean", "barcode"]),
    (Column::Mpn, &["mpn"]),
    (Column::Brand, &["brand", "maker"]),
    (Column::Category, &["categ", "crumb"]),
    (Column::Image, &["image", "img"]),
    (Column::Style, &["style"]),
    (Column::Gender, &["gender"]),
    (Column::Operator, &["operator"]),
    (Column::Destination, &["destination"]),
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
        match FIELDS.iter().find(|field| field.0.name() == name) {
            Some(&(column, hints)) => Some(Self { name, kind: Kind::of(column), hints }),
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
            (FIELDS.iter().position(|field| field.0.name() == *name).unwrap_or(FIELDS.len()), *name)
        });
        names.dedup();
        names.into_iter().filter_map(Self::named).collect()
    }

    pub(crate) fn known() -> String {
        FIELDS.map(|field| field.0.name()).join(", ")
    }

    /// Whether its value may differ from one period to the next.
    pub(crate) fn moves(self) -> bool {
        matches!(self.kind, Kind::Amount | Kind::Availability | Kind::Seats)
    }

    /// Whether it tells the offers of one page apart.
    pub(crate) fn identifies(self) -> bool {
        ["departure_date", "size", "colour", "variant", "key", "url", "sku", "gtin"]
            .contains(&self.name)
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
