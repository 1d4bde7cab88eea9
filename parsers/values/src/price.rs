//! Reads the one price that a text or a machine value gives.

use std::ops::Range;

use crate::role::FREE;
use crate::{
    Amount, Currency, Doubt, Locale, Mention, Role, Unit, Words, date_tokens, mentions, read_stock,
};

/// How an amount is written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Notation {
    /// For people, as the locale has it: `1.299,00 €`.
    Visible,
    /// For programs, with a decimal point: JSON, or a `content` attribute. A value that is not a
    /// plain number is read as visible text.
    Machine,
    /// A whole number of minor units, with this many digits after the point: `129900` with 2.
    Minor(u32),
}

/// A price, or a range of prices.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Price {
    /// The price, or the low end of a range. Only visible text can give zero: in markup, zero is
    /// a placeholder.
    pub amount: Amount,
    /// The high end of a range.
    pub max: Option<Amount>,
    /// Whether the text calls it the lowest of several: "from", "ab".
    pub from: bool,
    /// What the text says it buys.
    pub unit: Option<Unit>,
    /// The currency beside the amount. `Doubt::Absent` where the text shows none.
    pub currency: Result<Currency, Doubt>,
    /// Where the amount stands in the text, in bytes.
    pub at: Range<usize>,
}

impl Price {
    /// The amount that is all of `text`.
    fn bare(amount: Amount, text: &str) -> Self {
        let at = text.len() - text.trim_start().len()..text.trim_end().len();
        let currency = Err(Doubt::Absent("currency"));
        Self { amount, max: None, from: false, unit: None, currency, at }
    }
}

/// Reads the one price in `text`. `site` is the site's currency, which settles `$` and `kr`.
///
/// Of several amounts it takes the one that anyone pays, by their labels. An amount followed by a
/// lower one, with no label to tell them apart, is ambiguous: that is how sales look once the
/// striking-out is lost.
pub fn read_price(
    text: &str,
    notation: Notation,
    locale: Locale,
    site: Option<Currency>,
) -> Result<Price, Doubt> {
    let value = text.trim();
    if notation != Notation::Visible && value.starts_with('-') {
        return Err(Doubt::Invalid("a price cannot be negative".into()));
    }
    let price = match notation {
        Notation::Visible => return read_visible(text, locale, site),
        Notation::Minor(digits) => Price::bare(from_minor_units(value, digits)?, text),
        Notation::Machine => match from_number(value) {
            Err(Doubt::Absent(_)) => read_visible(text, locale, site)?,
            amount => Price::bare(amount?.without_float_noise(), text),
        },
    };
    if price.amount.is_zero() {
        return Err(Doubt::Invalid("a price of zero is a placeholder".into()));
    }
    Ok(price)
}

/// Reads a JSON number, which can have an exponent.
fn from_number(value: &str) -> Result<Amount, Doubt> {
    let Some((mantissa, exponent)) = value.split_once(['e', 'E']) else { return value.parse() };
    let exponent: i8 = exponent.parse().map_err(|_| Doubt::Absent("price"))?;
    shift_point(mantissa, exponent.into())
}

fn from_minor_units(value: &str, digits: u32) -> Result<Amount, Doubt> {
    if value.split_once('.').is_some_and(|(_, fraction)| !fraction.trim_matches('0').is_empty()) {
        return Err(Doubt::Invalid("minor units must be a whole number".into()));
    }
    shift_point(value, -(digits.min(32) as isize))
}

/// Multiplies the plain decimal `number` by ten to the power of `places`.
fn shift_point(number: &str, places: isize) -> Result<Amount, Doubt> {
    number.parse::<Amount>().map_err(|doubt| match doubt {
        Doubt::Absent(_) => Doubt::Absent("price"),
        other => other,
    })?;
    let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
    let zeros = "0".repeat(places.unsigned_abs());
    let (digits, point) = if places < 0 {
        (format!("{zeros}{whole}{fraction}"), whole.len())
    } else {
        (format!("{whole}{fraction}{zeros}"), whole.len() + zeros.len())
    };
    Amount::from_digits(&digits[..point], &digits[point..])
}

fn read_visible(text: &str, locale: Locale, site: Option<Currency>) -> Result<Price, Doubt> {
    let mut found = mentions(text, locale, site);
    if found.is_empty() && FREE.contain(&Words::of(text)) {
        return Ok(Price::bare(Amount::default(), text));
    }
    found.retain(|mention| mention.role != Role::Delivery);
    prefer(&mut found, |mention| !mention.price.amount.is_zero());
    prefer(&mut found, |mention| mention.role.can_be_price());
    prefer(&mut found, |mention| mention.role == Role::Selling);
    prefer(&mut found, |mention| matches!(mention.role, Role::Regular | Role::BeforeTax));
    prefer(&mut found, |mention| mention.price.currency.as_ref().ok() == site.as_ref());
    prefer(&mut found, |mention| mention.has_cents || mention.has_sign());
    let first = found.first().ok_or(Doubt::Absent("price"))?;
    if !first.has_sign() && !first.has_cents && is_about_something_else(text, &found, locale) {
        return Err(Doubt::Absent("price"));
    }
    let undercuts = |other: &&Mention| {
        other.price.currency == first.price.currency && other.price.amount < first.price.amount
    };
    if let Some(lower) = found.iter().find(undercuts) {
        return Err(Doubt::Ambiguous(format!(
            "the text has two prices, {} and {}; select the element that holds only one",
            first.price.amount, lower.price.amount
        )));
    }
    Ok(found.swap_remove(0).price)
}

/// Keeps only the mentions that pass the test, if any does.
fn prefer(found: &mut Vec<Mention>, test: impl Fn(&Mention) -> bool) {
    if found.iter().any(&test) {
        found.retain(test);
    }
}

/// Whether the bare whole numbers in `text` are a date, a count of seats or the like.
fn is_about_something_else(text: &str, found: &[Mention], locale: Locale) -> bool {
    let before = Words::of(&text[..found[0].price.at.start]);
    let last_word = before.as_str().rsplit(' ').next().unwrap_or_default();
    let after_month = last_word.len() > 3 && date_tokens::month(last_word, locale).is_some();
    // A shorter word is more likely a currency sign that is not in the tables.
    let has_words = text.chars().filter(|c| c.is_alphabetic()).count() > 3;
    found.iter().any(|other| other.price.amount != found[0].price.amount)
        || after_month
        || has_words && read_stock(text).is_ok()
}
