use std::fmt;
use std::str::FromStr;

use rust_decimal::Decimal;
use rust_decimal::prelude::ToPrimitive;

use crate::UsageError;

/// An amount of money: exact, not negative, and with one spelling.
///
/// It prints with at least two decimals and no further trailing zero: `49.90`, `0.125`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Amount(Decimal);

impl Amount {
    /// The most decimals that an amount has, which is also the scale of BigQuery's `NUMERIC`.
    pub const SCALE: u32 = 9;
    const WHOLE_DIGITS: usize = 18;

    /// The amount in billionths, as Parquet stores it.
    pub fn to_billionths(self) -> i128 {
        self.0.mantissa() * 10_i128.pow(Self::SCALE - self.0.scale())
    }

    /// The reverse of [`to_billionths`](Self::to_billionths).
    pub fn from_billionths(billionths: i128) -> Option<Self> {
        let value = Decimal::try_from_i128_with_scale(billionths, Self::SCALE).ok()?;
        (billionths >= 0).then(|| Self(value.normalize()))
    }

    /// For ratios and statistics, never for storing.
    pub fn approximate(self) -> f64 {
        self.0.to_f64().unwrap_or(f64::NAN)
    }
}

impl FromStr for Amount {
    type Err = UsageError;

    fn from_str(text: &str) -> Result<Self, UsageError> {
        let (whole, fraction) = text.split_once('.').unwrap_or((text, "0"));
        let digits = |part: &str, most| {
            (1..=most).contains(&part.len()) && part.bytes().all(|b| b.is_ascii_digit())
        };
        Decimal::from_str_exact(text)
            .ok()
            .filter(|_| digits(whole, Self::WHOLE_DIGITS) && digits(fraction, Self::SCALE as usize))
            .map(|value| Self(value.normalize()))
            .ok_or_else(|| UsageError::expected("an amount such as 1299.50", text))
    }
}

impl fmt::Display for Amount {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:.*}", self.0.scale().max(2) as usize, self.0)
    }
}

serde_as_text!(Amount);

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn has_one_spelling() {
        let largest = "999999999999999999.999999999";
        for (text, spelled) in
            [("49.9", "49.90"), ("1299", "1299.00"), ("0.1250", "0.125"), (largest, largest)]
        {
            let amount: Amount = text.parse().unwrap();
            assert_eq!(amount.to_string(), spelled);
            assert_eq!(Amount::from_billionths(amount.to_billionths()), Some(amount));
        }
    }

    #[test]
    fn refuses_anything_but_digits_and_a_point() {
        for text in ["", "-1", "+1", "1e3", "1,5", "1_000", ".5", "5.", "NaN", "0.1234567891"] {
            assert!(text.parse::<Amount>().is_err(), "{text}");
        }
    }
}
