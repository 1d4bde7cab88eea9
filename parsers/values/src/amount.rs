//! A sum of money without its currency.

use std::fmt;
use std::str::FromStr;

use rust_decimal::Decimal;

use crate::Doubt;

const MAX_WHOLE_DIGITS: usize = 18;
const MAX_FRACTION_DIGITS: u32 = 9;

/// A non-negative decimal with at most 18 digits before the point and 9 after it. It compares as
/// a number, so `2879.2` equals `2879.20`, and displays with a point and no grouping.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Amount(Decimal);

impl Amount {
    /// One unit of a currency.
    pub const ONE: Self = Self(Decimal::ONE);

    /// From the ASCII digits on either side of the point.
    pub(crate) fn from_digits(whole: &str, fraction: &str) -> Result<Self, Doubt> {
        let whole = whole.trim_start_matches('0');
        // One digit past the limit is enough to round off the noise of a binary float.
        let fraction = &fraction[..fraction.len().min(MAX_FRACTION_DIGITS as usize + 1)];
        let too_long = || Doubt::Invalid(format!("an amount has over {MAX_WHOLE_DIGITS} digits"));
        if whole.len() > MAX_WHOLE_DIGITS {
            return Err(too_long());
        }
        let digits = whole.bytes().chain(fraction.bytes());
        let units = digits.fold(0, |units, digit| units * 10 + i128::from(digit - b'0'));
        let mut value = Decimal::from_i128_with_scale(units, fraction.len() as u32);
        if value.scale() > 2 {
            value = value.round_dp(MAX_FRACTION_DIGITS).normalize();
        }
        if value >= Decimal::from(10u64.pow(MAX_WHOLE_DIGITS as u32)) {
            return Err(too_long());
        }
        Ok(Self(value))
    }

    /// The amount in cents that a single-precision float was meant to be: 39 for 38.999999.
    pub(crate) fn without_float_noise(self) -> Self {
        let cents = Self(self.0.round_dp(2));
        if self.0.scale() > 4 && (cents.ratio(self) - 1.0).abs() < 1e-6 { cents } else { self }
    }

    /// It times ten to the `power`, plus `rest`.
    pub(crate) fn magnified(self, power: u32, rest: Self) -> Result<Self, Doubt> {
        let value = self.0.checked_mul(Decimal::from(10u64.pow(power)));
        let value = value.and_then(|value| value.checked_add(rest.0));
        value.ok_or(Doubt::Absent("amount"))?.normalize().to_string().parse()
    }

    /// Whether it is zero, which markup uses as a placeholder.
    pub fn is_zero(self) -> bool {
        self.0.is_zero()
    }

    /// How many times `other` goes into it, for judging how alike two amounts are.
    pub fn ratio(self, other: Self) -> f64 {
        let float = |value: Decimal| value.mantissa() as f64 / 10u64.pow(value.scale()) as f64;
        float(self.0) / float(other.0)
    }
}

impl FromStr for Amount {
    type Err = Doubt;

    /// Reads digits with an optional decimal point, and nothing else.
    fn from_str(text: &str) -> Result<Self, Doubt> {
        let (whole, fraction) = text.split_once('.').unwrap_or((text, ""));
        let mut digits = whole.bytes().chain(fraction.bytes()).peekable();
        if digits.peek().is_none() || !digits.all(|byte| byte.is_ascii_digit()) {
            return Err(Doubt::Absent("amount"));
        }
        Self::from_digits(whole, fraction)
    }
}

impl fmt::Display for Amount {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}
