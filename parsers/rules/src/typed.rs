//! Reading a rule's text as the type of its field.

use pricetrail_page::{Availability, Field, FieldValue, Page, PriceBasis, PriceUnit};
use pricetrail_values::{self as values, Currency, Doubt, Locale, Notation, Price};

use crate::entry::choose;

/// What a field holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "each is named after its fields")]
pub enum Kind {
    Text,
    Link,
    Image,
    Gtin,
    Amount,
    Currency,
    Basis,
    Unit,
    Availability,
    Departure,
    Return,
    Duration,
    Seats,
}

/// How an amount is written, as far as its source or its rule tells.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Spelling {
    /// For people, in the page's locale.
    Visible,
    /// For programs, with a decimal point.
    Machine,
    /// In an attribute or a JSON string, which sites fill either way.
    Either,
    /// In minor units, with this many digits, or as many as the currency has.
    Minor(Option<u32>),
}

/// A field's value, and what its text says about other fields.
pub(crate) struct Typed {
    pub(crate) value: FieldValue,
    pub(crate) implied: Vec<(Field, FieldValue)>,
    /// For an amount, the currency beside it.
    pub(crate) currency: Option<Result<Currency, Doubt>>,
}

impl Kind {
    /// What `field` holds.
    pub fn of(field: Field) -> Self {
        match field {
            Field::Url => Self::Link,
            Field::Image => Self::Image,
            Field::Gtin => Self::Gtin,
            Field::Price | Field::PriceMax | Field::RegularPrice => Self::Amount,
            Field::Currency => Self::Currency,
            Field::PriceBasis => Self::Basis,
            Field::PriceUnit => Self::Unit,
            Field::Availability => Self::Availability,
            Field::DepartureDate => Self::Departure,
            Field::ReturnDate => Self::Return,
            Field::DurationDays => Self::Duration,
            Field::SeatsLeft => Self::Seats,
            _ => Self::Text,
        }
    }

    /// Checks a constant of the selectors file. An empty one stands for no value.
    pub(crate) fn check(self, text: &str) -> Result<(), String> {
        let why = |doubt: Doubt| format!("`{text}` cannot be read: {doubt}");
        match self {
            _ if text.is_empty() => Ok(()),
            Self::Basis => choose(text, PriceBasis::NAMED).map(drop),
            Self::Unit => choose(text, PriceUnit::NAMED).map(drop),
            Self::Availability => choose(text, Availability::NAMED).map(drop),
            Self::Currency => text.parse::<Currency>().map(drop).map_err(why),
            Self::Duration => values::read_duration(text).map(drop).map_err(why),
            Self::Seats => seats(text).map(drop).map_err(why),
            Self::Amount => {
                let price = values::read_price(text, Notation::Machine, Locale::default(), None);
                price.map(drop).map_err(why)
            }
            _ => Ok(()),
        }
    }

    /// Reads `text`. `currency` is the offer's so far, which settles `$` and minor units.
    pub(crate) fn read(
        self,
        text: &str,
        spelling: Spelling,
        currency: Option<Currency>,
        page: &Page<'_>,
    ) -> Result<Typed, Doubt> {
        let (mut implied, mut shown) = (Vec::new(), None);
        let value = match self {
            Self::Text => text.into(),
            Self::Link | Self::Image => {
                page.resolve(text).ok_or(Doubt::Absent("web address"))?.into()
            }
            Self::Gtin => values::read_gtin(text)?.into(),
            Self::Currency => values::read_currency(text, page.locale(), page.currency())?.into(),
            Self::Basis => choose(text, PriceBasis::NAMED).map_err(Doubt::Invalid)?.into(),
            Self::Unit => choose(text, PriceUnit::NAMED).map_err(Doubt::Invalid)?.into(),
            Self::Duration => values::read_duration(text)?.into(),
            Self::Seats => seats(text)?.into(),
            Self::Amount => {
                let price = price(text, spelling, page.locale(), currency)?;
                implied.extend(price.max.map(|max| (Field::PriceMax, max.into())));
                implied.extend(price.from.then(|| (Field::PriceBasis, PriceBasis::From.into())));
                implied.extend(price.unit.map(|u| (Field::PriceUnit, PriceUnit::from(u).into())));
                shown = Some(price.currency);
                price.amount.into()
            }
            Self::Availability => match choose(text, Availability::NAMED) {
                Ok(named) => named.into(),
                Err(_) => {
                    let stock = values::read_stock(text)?;
                    implied.extend(stock.left.map(|left| (Field::SeatsLeft, left.into())));
                    Availability::from(stock.availability).into()
                }
            },
            Self::Departure => {
                let dates = page.read_dates(text)?;
                implied.extend(dates.end.map(|end| (Field::ReturnDate, end.into())));
                dates.start.into()
            }
            Self::Return => {
                page.read_dates(text).map(|dates| dates.end.unwrap_or(dates.start))?.into()
            }
        };
        Ok(Typed { value, implied, currency: shown })
    }
}

fn seats(text: &str) -> Result<u32, Doubt> {
    let counted = || values::read_stock(text).ok()?.left;
    text.parse().ok().or_else(counted).ok_or(Doubt::Absent("number of seats"))
}

fn price(
    text: &str,
    spelling: Spelling,
    locale: Locale,
    currency: Option<Currency>,
) -> Result<Price, Doubt> {
    let read = |notation| values::read_price(text, notation, locale, currency);
    match spelling {
        Spelling::Visible => read(Notation::Visible),
        Spelling::Machine => read(Notation::Machine),
        Spelling::Minor(digits) => match digits.or(currency.map(Currency::minor_digits)) {
            Some(digits) => read(Notation::Minor(digits)),
            None => Err(Doubt::Ambiguous(
                "minor units need a currency, or their digits: `minor_units = 2`".to_owned(),
            )),
        },
        Spelling::Either if !text.bytes().all(|byte| byte.is_ascii_digit() || byte == b'.') => {
            read(Notation::Visible)
        }
        Spelling::Either => match (read(Notation::Machine), read(Notation::Visible)) {
            (Ok(machine), Ok(visible)) if machine.amount != visible.amount => {
                Err(Doubt::Ambiguous(format!(
                    "it may be {} or {}; give the rule a `notation`",
                    machine.amount, visible.amount
                )))
            }
            (machine, visible) => machine.or(visible),
        },
    }
}
