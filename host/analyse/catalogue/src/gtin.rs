//! Barcode numbers.

use std::str::FromStr;
use std::sync::LazyLock;

use pricetrail_values::has_check_digit;
use regex::Regex;

/// A GTIN with a right check digit. An EAN-13 equals the UPC-A that it extends.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Gtin(u64);

/// Why a text is no GTIN.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum GtinError {
    /// Such as `4.00638E+12`, or `4006380000000` made from that.
    #[error("was rounded by a spreadsheet (export the column again, formatted as text)")]
    Rounded,
    /// It has other characters, or another length.
    #[error("is not 8, 12, 13 or 14 digits")]
    Malformed,
    /// A digit was mistyped.
    #[error("has a wrong check digit")]
    CheckDigit,
}

impl Gtin {
    /// Whether it names the same product in every shop. Each may use the in-store ranges freely.
    pub fn is_global(self) -> bool {
        match self.0 {
            short @ ..100_000_000 => !matches!(short / 10_000_000, 0 | 2),
            long => !matches!(long / 10_000_000_000 % 1000, 20..=29 | 40..=49 | 200..=299),
        }
    }
}

/// Whether a code has become a number such as `4.00638E+12`.
pub(crate) fn is_scientific(text: &str) -> bool {
    static PATTERN: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"^[0-9]([.,][0-9]+[eE]\+?|[eE]\+)[0-9]+$").expect("the pattern is fixed")
    });
    PATTERN.is_match(text)
}

/// The digits of a GTIN, without what people and spreadsheets put around and between them.
pub(crate) fn bare(text: &str) -> String {
    let whole = [".0", ".00", ",0", ",00"].iter().find_map(|end| text.strip_suffix(end));
    let marks = |c: &char| c.is_whitespace() || matches!(c, '-' | '\'' | '.' | ',');
    whole.unwrap_or(text).chars().filter(|c| !marks(c)).collect()
}

impl FromStr for Gtin {
    type Err = GtinError;

    fn from_str(text: &str) -> Result<Self, GtinError> {
        if is_scientific(text) {
            return Err(GtinError::Rounded);
        }
        let digits = bare(text);
        // Eleven digits are a UPC-A whose leading zero a spreadsheet dropped.
        if !matches!(digits.len(), 8 | 11..=14) || !digits.bytes().all(|b| b.is_ascii_digit()) {
            return Err(GtinError::Malformed);
        }
        // A spreadsheet shows six digits, and one such number in ten would pass the check.
        if digits.len() > 8 && digits[6..].bytes().all(|b| b == b'0') {
            return Err(GtinError::Rounded);
        }
        if !has_check_digit(&digits) {
            return Err(GtinError::CheckDigit);
        }
        digits.parse().map(Self).map_err(|_| GtinError::Malformed)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_number_has_many_spellings() {
        let upc: Gtin = "036000291452".parse().unwrap();
        for text in ["0036000291452", "36000291452", "0 36000-29145 2", "36000291452.0"] {
            assert_eq!(text.parse(), Ok(upc), "{text}");
        }
        assert!(upc.is_global());
        assert!(!"2001234567893".parse::<Gtin>().unwrap().is_global());
    }

    #[test]
    fn damage_is_named() {
        for text in ["4.00638E+12", "4,00638E+12", "4006380000000", "0000000000000"] {
            assert_eq!(text.parse::<Gtin>(), Err(GtinError::Rounded), "{text}");
        }
        assert_eq!("4006381333932".parse::<Gtin>(), Err(GtinError::CheckDigit));
        assert_eq!("n/a".parse::<Gtin>(), Err(GtinError::Malformed));
    }
}
