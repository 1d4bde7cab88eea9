use std::borrow::Cow;
use std::collections::BTreeMap;

use jiff::civil::Date;
use serde::{Deserialize, Serialize};
use url::Url;

use crate::{Amount, FieldHasher};

macro_rules! named_values {
    ($(#[$doc:meta] $name:ident { $default:ident, $($other:ident),+ })+) => {$(
        #[$doc]
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, strum::Display, strum::IntoStaticStr)]
        #[serde(rename_all = "snake_case")]
        #[strum(serialize_all = "snake_case")]
        #[allow(missing_docs)]
        pub enum $name {
            #[default]
            $default,
            $($other),+
        }
    )+};
}

named_values! {
    /// Whether a price can be booked as it stands, or is the lowest of several.
    PriceBasis { Exact, From }
    /// What one price buys.
    PriceUnit { Item, Person, Room }
    /// Whether an offer can be bought.
    Availability { Unknown, InStock, Limited, OutOfStock, Preorder, OnRequest, Cancelled }
}

/// Byte offsets into a page's text: its body decoded to UTF-8, without a byte order mark.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Span {
    /// The first byte.
    pub start: u32,
    /// One past the last byte.
    pub end: u32,
}

impl Span {
    /// For slicing the text. Nothing says that a parser's span lies within it.
    pub fn range(self) -> std::ops::Range<usize> {
        self.start as usize..self.end as usize
    }
}

/// Where a field's value came from.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Source {
    /// The rule that produced it.
    pub rule: String,
    /// Where it stands in the page.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub span: Option<Span>,
}

/// One thing that can be bought: a product variant or a departure.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
#[allow(missing_docs, reason = "wit/1.0.0/parser.wit documents each field")]
pub struct Offer {
    pub url: Option<Url>,
    pub key: Option<String>,
    pub variant: Option<String>,
    pub name: Option<String>,
    pub brand: Option<String>,
    pub category: Option<String>,
    pub image: Option<String>,
    pub sku: Option<String>,
    pub gtin: Option<String>,
    pub mpn: Option<String>,
    pub price: Option<Amount>,
    pub price_max: Option<Amount>,
    pub regular_price: Option<Amount>,
    pub currency: Option<String>,
    pub price_basis: PriceBasis,
    pub price_unit: PriceUnit,
    pub availability: Availability,
    pub style: Option<String>,
    pub colour: Option<String>,
    pub size: Option<String>,
    pub gender: Option<String>,
    pub departure_date: Option<Date>,
    pub return_date: Option<Date>,
    pub duration_days: Option<u32>,
    pub seats_left: Option<u32>,
    pub operator: Option<String>,
    pub destination: Option<String>,
    pub extras: BTreeMap<String, String>,
    pub sources: BTreeMap<String, Source>,
}

impl Offer {
    /// Every field that has a value, as text, in a fixed order. Extras come last, as `extra.NAME`.
    ///
    /// Fingerprints and digests hash this, so names, order and spelling must never change.
    pub fn fields(&self) -> impl Iterator<Item = (Cow<'static, str>, Cow<'_, str>)> {
        fn text(value: &Option<String>) -> Option<Cow<'_, str>> {
            value.as_deref().map(Cow::from)
        }
        fn shown(value: Option<impl ToString>) -> Option<Cow<'static, str>> {
            value.map(|value| value.to_string().into())
        }
        let word = |value: &'static str| Some(Cow::from(value));
        let named = [
            ("url", self.url.as_ref().map(|url| url.as_str().into())),
            ("key", text(&self.key)),
            ("variant", text(&self.variant)),
            ("name", text(&self.name)),
            ("brand", text(&self.brand)),
            ("category", text(&self.category)),
            ("image", text(&self.image)),
            ("sku", text(&self.sku)),
            ("gtin", text(&self.gtin)),
            ("mpn", text(&self.mpn)),
            ("price", shown(self.price)),
            ("price_max", shown(self.price_max)),
            ("regular_price", shown(self.regular_price)),
            ("currency", text(&self.currency)),
            ("price_basis", word(self.price_basis.into())),
            ("price_unit", word(self.price_unit.into())),
            (
                "availability",
                word(self.availability.into())
                    .filter(|_| self.availability != Availability::Unknown),
            ),
            ("style", text(&self.style)),
            ("colour", text(&self.colour)),
            ("size", text(&self.size)),
            ("gender", text(&self.gender)),
            ("departure_date", shown(self.departure_date)),
            ("return_date", shown(self.return_date)),
            ("duration_days", shown(self.duration_days)),
            ("seats_left", shown(self.seats_left)),
            ("operator", text(&self.operator)),
            ("destination", text(&self.destination)),
        ];
        let extras =
            self.extras.iter().map(|(name, value)| (format!("extra.{name}").into(), value.into()));
        named.into_iter().filter_map(|(name, value)| Some((name.into(), value?))).chain(extras)
    }

    /// Its price for people: `from 49.90 EUR (was 59.90)`.
    pub fn price_text(&self) -> Option<String> {
        let parts = [
            (self.price_basis == PriceBasis::From).then(|| "from".to_owned()),
            Some(self.price?.to_string()),
            self.price_max.map(|highest| format!("to {highest}")),
            self.currency.clone(),
            self.regular_price.map(|regular| format!("(was {regular})")),
        ];
        Some(parts.into_iter().flatten().collect::<Vec<_>>().join(" "))
    }

    /// What tells it from the page's other offers, for people: its departure and its variant.
    pub fn which(&self) -> String {
        self.departure_date
            .map(|date| date.to_string())
            .into_iter()
            .chain(self.variant.clone())
            .collect::<Vec<_>>()
            .join(" ")
    }

    /// Equal for equal content. URLs are left out, since they carry tokens that change by the hour.
    pub fn fingerprint(&self) -> String {
        let mut hasher = FieldHasher::default();
        for (name, value) in self.fields().filter(|(name, _)| name != "url" && name != "image") {
            hasher.field(&name, &value);
        }
        hex::encode(hasher.finish().prefix::<16>())
    }
}
