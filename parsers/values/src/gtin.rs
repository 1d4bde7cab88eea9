//! Reads barcode numbers.

use crate::Doubt;

/// Reads a GTIN-8, -12, -13 or -14, as digits only. It may follow a label (`EAN-13: …`), and have
/// spaces or hyphens inside. Its check digit must be right.
pub fn read_gtin(text: &str) -> Result<String, Doubt> {
    let is_gtin_length = |digits: &String| matches!(digits.len(), 8 | 12..=14);
    let digits_of = |run: &str| run.chars().filter(char::is_ascii_digit).collect::<String>();
    let spaced = text.split(|c: char| !c.is_ascii_digit() && !matches!(c, ' ' | '-' | '\u{a0}'));
    let digits = (text.split(|c: char| !c.is_ascii_digit()).chain(spaced))
        .map(digits_of)
        .find(is_gtin_length)
        .ok_or(Doubt::Absent("GTIN"))?;
    if digits.bytes().all(|digit| digit == b'0') {
        Err(Doubt::Invalid("a GTIN of zeros is a placeholder".into()))
    } else if has_check_digit(&digits) {
        Ok(digits)
    } else {
        Err(Doubt::Invalid(format!("the check digit of {digits} is wrong")))
    }
}

/// Whether `digits` are digits only, and end in the check digit that a GTIN must have.
pub fn has_check_digit(digits: &str) -> bool {
    let weighted = digits.chars().rev().zip([1, 3].into_iter().cycle());
    let sum: Option<u32> = weighted.map(|(digit, weight)| Some(digit.to_digit(10)? * weight)).sum();
    !digits.is_empty() && sum.is_some_and(|sum| sum.is_multiple_of(10))
}
