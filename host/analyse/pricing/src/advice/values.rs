//! Values in the rules file, checked as they are read so that a mistake is shown with its line.

use std::fmt;
use std::str::FromStr;

use pricetrail_model::UsageError;
use rust_decimal::Decimal;
use rust_decimal::prelude::ToPrimitive;
use serde::de::Error as _;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// `text` times ten to the `places`, if that is whole. A comma may be the decimal mark.
fn scaled(text: &str, places: u32) -> Option<i64> {
    let number = Decimal::from_str_exact(&text.trim().replace(',', ".")).ok()?;
    let scaled = number.checked_mul(10_i64.pow(places).into())?;
    scaled.is_integer().then(|| scaled.to_i64())?
}

/// A share from `LEAST` to `MOST` percent. It needs its sign, since a bare 0.2 could mean either.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Percent<const LEAST: i64, const MOST: i64> {
    pub(crate) basis_points: i64,
}

impl<'de, const LEAST: i64, const MOST: i64> Deserialize<'de> for Percent<LEAST, MOST> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let value = toml::Value::deserialize(deserializer)?;
        let read = || scaled(value.as_str()?.trim().strip_suffix('%')?, 2);
        let basis_points = read().filter(|points| (LEAST * 100..=MOST * 100).contains(points));
        basis_points.map(|basis_points| Self { basis_points }).ok_or_else(|| {
            D::Error::custom(format!(
                "{value} is not a percentage in quotes from \"{LEAST}%\" to \"{MOST}%\", with at most two decimals"
            ))
        })
    }
}

impl<const LEAST: i64, const MOST: i64> Serialize for Percent<LEAST, MOST> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(&format_args!("{}%", Decimal::new(self.basis_points, 2).normalize()))
    }
}

/// A whole number from `LEAST` to `MOST`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub(crate) struct Count<const LEAST: i64, const MOST: i64>(pub(crate) i64);

impl<'de, const LEAST: i64, const MOST: i64> Deserialize<'de> for Count<LEAST, MOST> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let value = toml::Value::deserialize(deserializer)?;
        value.as_integer().filter(|count| (LEAST..=MOST).contains(count)).map(Self).ok_or_else(
            || D::Error::custom(format!("{value} is not a whole number from {LEAST} to {MOST}")),
        )
    }
}

/// The last digits of a price: `0.90` fits 12.90, `4.90` fits 14.90, and `99` fits 1299.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(transparent)]
pub(crate) struct Ending {
    text: String,
    #[serde(skip)]
    pub(crate) mills: i64,
    #[serde(skip)]
    pub(crate) every_mills: i64,
}

impl Ending {
    /// Any whole number of cents.
    pub(crate) const ANY: Self = Self { text: String::new(), mills: 0, every_mills: 10 };

    fn parse(text: &str) -> Option<Self> {
        let text = text.trim().replace(',', ".");
        let whole = match text.split_once('.') {
            Some(("0", _)) => "",
            Some((whole, _)) => whole,
            None => &text,
        };
        if whole.len() > 5 || !whole.bytes().all(|b| b.is_ascii_digit()) || text.is_empty() {
            return None;
        }
        let every_mills = 1000 * 10_i64.pow(whole.len() as u32);
        Some(Self { mills: scaled(&format!("0{text}"), 3)?, every_mills, text })
    }
}

impl<'de> Deserialize<'de> for Ending {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let value = toml::Value::deserialize(deserializer)?;
        value.as_str().and_then(Self::parse).ok_or_else(|| {
            D::Error::custom(format!(
                "{value} is not a price's last digits in quotes, such as \"0.90\", \"4.90\" or \"99\""
            ))
        })
    }
}

/// A country, by its code or its name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Country(&'static str);

impl Country {
    /// Its ISO 3166 code.
    pub fn code(self) -> &'static str {
        self.0
    }
}

impl FromStr for Country {
    type Err = UsageError;

    fn from_str(text: &str) -> Result<Self, UsageError> {
        pricetrail_catalogue::country(text.trim())
            .map(Self)
            .ok_or_else(|| UsageError::new(format!("{text:?} is not a country code such as DE")))
    }
}

impl fmt::Display for Country {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.0)
    }
}

impl<'de> Deserialize<'de> for Country {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer)?.parse().map_err(D::Error::custom)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_ending_comes_round_as_often_as_its_digits_say() {
        let read = |text| Ending::parse(text).map(|ending| (ending.mills, ending.every_mills));
        for text in ["0.90", ".9", ",90"] {
            assert_eq!(read(text), Some((900, 1000)), "{text}");
        }
        assert_eq!(read("4,90"), Some((4900, 10_000)));
        assert_eq!(read("99"), Some((99_000, 100_000)));
        assert_eq!(read("00"), Some((0, 100_000)));
        for text in ["", "-1", "x9", "0.9999", "1.2.3", "1234567"] {
            assert_eq!(read(text), None, "{text}");
        }
    }
}
