//! Reads prices, currencies, dates, durations, availability and GTINs from text.
//!
//! Every `read_*` function gives a value, or a [`Doubt`] whose text is fit for a warning. A
//! [`Locale`] and the site's [`Currency`] settle what the text alone leaves open. [`mentions`]
//! lists every amount in a text with its [`Role`], and [`Words`] and [`Phrases`] are the matcher
//! that all the readers share. Tables are constants, so nothing is set up on a fresh instance.
//!
//! ```
//! use pricetrail_values::{Notation, read_price};
//!
//! let price = read_price("ab 1.299,– € p. P.", Notation::Visible, "de-DE".parse()?, None)?;
//! assert_eq!(price.amount.to_string(), "1299");
//! assert_eq!(price.currency?.code(), "EUR");
//! assert!(price.from);
//! # Ok::<(), pricetrail_values::Doubt>(())
//! ```

mod amount;
mod cldr {
    pub(crate) mod calendar;
    pub(crate) mod currencies;
    pub(crate) mod letters;
    pub(crate) mod locales;
}
mod currency;
mod date;
mod date_tokens;
mod duration;
mod gtin;
mod locale;
mod magnitude;
mod mention;
mod numeral;
mod price;
mod role;
mod stock;
mod words;

use std::fmt;

pub use amount::Amount;
pub use currency::{Currency, read_currency};
pub use date::{Dates, read_dates};
pub use date_tokens::month_named;
pub use duration::read_duration;
pub use gtin::{has_check_digit, read_gtin};
pub use jiff::civil::Date;
pub use locale::Locale;
pub use mention::{Mention, has_money, mentions};
pub use price::{Notation, Price, read_price};
pub use role::{PRICE, Role, Unit};
pub use stock::{Availability, Stock, is_guaranteed, read_stock};
pub use words::{Phrases, Words, is_letter};

/// Why a text gave no value.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Doubt {
    /// The text holds nothing of the kind asked for, named here: `"price"`.
    Absent(&'static str),
    /// The text can be read in more than one way.
    Ambiguous(String),
    /// The text has the right look but cannot be right.
    Invalid(String),
}

impl fmt::Display for Doubt {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Absent(kind) => write!(f, "no {kind} in the text"),
            Self::Ambiguous(why) | Self::Invalid(why) => f.write_str(why),
        }
    }
}

impl std::error::Error for Doubt {}

/// The value beside `key` in a table that is sorted by its keys.
fn look_up<K: Ord + Copy, V: Copy>(table: &[(K, V)], key: K) -> Option<V> {
    table.binary_search_by_key(&key, |row| row.0).ok().map(|index| table[index].1)
}
