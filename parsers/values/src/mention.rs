//! Finds every amount in a text, with its currency and what its label calls it.

use std::ops::Range;

use crate::currency::{LocalCurrencies, Sign};
use crate::numeral::{Numeral, digit, is_blank, is_cents, is_dash, leading_digits};
use crate::role::{is_for_party, is_quantity, says_from};
use crate::{Amount, Currency, Doubt, Locale, Phrases, Price, Role, Unit, Words, magnitude};

/// How far from an amount, in bytes, a label can stand.
const LABEL_REACH: usize = 96;

/// What joins the ends of a range, of amounts or of dates.
pub(crate) static UNTIL: Phrases = Phrases::new(
    "to, until, till, through, thru, bis, bis zum, a, au, jusqu a, jusqu au, al, hasta, ate
    fino a, tot, t / m, tot en met, til, do, az, pana la, iki, lidz, kuni, ile, до, по, εωσ",
);

/// An amount, or a range of amounts, in a text.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Mention {
    /// The amount as it would be read if it stood alone.
    pub price: Price,
    /// What the words around it say that it is.
    pub role: Role,
    /// Whether it has decimals, as prices tend to.
    pub has_cents: bool,
}

impl Mention {
    /// Whether a currency code or sign stands beside it.
    pub fn has_sign(&self) -> bool {
        !matches!(self.price.currency, Err(Doubt::Absent(_)))
    }
}

/// A number with the currency sign that belongs to it.
struct Figure<'t> {
    numeral: Numeral,
    /// The power of ten that a word after the numeral stands for, and what is added after that.
    magnitude: Option<(u32, Amount)>,
    sign: Option<Sign<'t>>,
    digits: Range<usize>,
    /// The digits and the sign.
    whole: Range<usize>,
}

impl Figure<'_> {
    fn amount(&self, decimals: &str) -> Result<Amount, Doubt> {
        let amount = self.numeral.amount(decimals)?;
        self.magnitude.map_or(Ok(amount), |(power, rest)| amount.magnified(power, rest))
    }
}

/// A figure with its value.
struct Sum<'t> {
    figure: Figure<'t>,
    amount: Amount,
    max: Option<Amount>,
}

/// Every amount in `text`, as people write them. Where some have a currency sign, the other
/// numbers are left out. `site` is the site's currency.
pub fn mentions(text: &str, locale: Locale, site: Option<Currency>) -> Vec<Mention> {
    let local = LocalCurrencies::new(locale, site);
    let mut sums: Vec<Sum<'_>> = Vec::new();
    let mut at = 0;
    while let Some(figure) = next_figure(text, at, local) {
        at = figure.whole.end;
        let currency = figure.sign.and_then(|sign| local.currency(sign).ok()).or(site);
        let Ok(amount) = figure.amount(decimal_separators(locale, currency)) else { continue };
        match sums.last_mut() {
            Some(low) if is_range(text, low, &figure, amount) => {
                // Both ends of "1.2 – 1.5 million" are millions.
                if let (None, Some((power, _))) = (low.figure.magnitude, figure.magnitude) {
                    let magnified = low.amount.magnified(power, Amount::default()).ok();
                    low.amount = magnified.filter(|&low| low <= amount).unwrap_or(low.amount);
                }
                low.max = Some(amount).filter(|&max| max > low.amount);
                low.figure.sign = low.figure.sign.or(figure.sign);
                low.figure.digits.end = figure.digits.end;
                low.figure.whole.end = figure.whole.end;
            }
            _ => sums.push(Sum { figure, amount, max: None }),
        }
    }
    if sums.iter().any(|sum| sum.figure.sign.is_some()) {
        sums.retain(|sum| sum.figure.sign.is_some());
    }
    label(text, &sums, local)
}

/// Whether some number in `text` has a currency sign. It costs a fraction of [`mentions`].
pub fn has_money(text: &str, locale: Locale, site: Option<Currency>) -> bool {
    let local = LocalCurrencies::new(locale, site);
    let next = |last: &Figure<'_>| next_figure(text, last.whole.end, local);
    std::iter::successors(next_figure(text, 0, local), next).any(|figure| figure.sign.is_some())
}

/// The separators that mark decimals even when exactly three digits follow them.
fn decimal_separators(locale: Locale, currency: Option<Currency>) -> &'static str {
    match (currency.map(|each| (each.code(), each.minor_digits())), locale.decimal_separator()) {
        // Prices in thousandths are written with all three digits, and often not as the locale is.
        (Some(("TND" | "LYD", _)), _) | (Some((_, 3)), Some(',')) => ".,",
        (Some((_, 3)), _) => ".",
        // The first three have cents on paper only.
        (Some(("COP" | "HUF" | "IDR", _) | (_, 0)), _) | (_, None) => "",
        (_, Some(',')) => ",",
        (_, Some(_)) => ".",
    }
}

fn next_figure(text: &str, from: usize, local: LocalCurrencies) -> Option<Figure<'_>> {
    let start = from + text[from..].find(|c| digit(c).is_some())?;
    let mut numeral = Numeral::scan(&text[start..]);
    let mut digits = start..start + numeral.len;
    let mut before = &text[from..start];
    // A point before the digits is a decimal point, unless it ends a word, as in "Rs.75".
    if let Some(rest) = before.strip_suffix('.')
        && !rest.ends_with(char::is_alphanumeric)
        && numeral.is_plain()
        && numeral.len <= 2
    {
        numeral.make_fraction();
        digits.start -= 1;
        before = rest;
    }
    let mut whole = digits.clone();
    let mut sign = None;
    // Up to two signs, as in "AUD $5".
    for _ in 0..2 {
        before = before.trim_end_matches(|c| is_blank(c) || c == ':');
        let Some(found) = local.trailing_sign(before) else { break };
        if sign.is_some_and(|near| !found.narrows(near)) {
            break;
        }
        before = &before[..before.len() - found.text.len()];
        (sign, whole.start) = (Some(found), from + before.len());
    }
    let mut figure = Figure { numeral, magnitude: None, sign, digits, whole };
    take_magnitude(text, &mut figure);
    take_sign_after(text, &mut figure, local);
    Some(figure)
}

fn take_magnitude(text: &str, figure: &mut Figure<'_>) {
    let tail = &text[figure.digits.end..];
    let Some((power, length)) = magnitude::leading(tail, figure.sign.is_some()) else { return };
    // Chinese, Japanese and Korean go on with the lower digits: "1万2800".
    let mut end = figure.digits.end + length;
    let mut rest = Amount::default();
    if power % 4 == 0 && leading_digits(&text[end..]) > 0 {
        let lower = Numeral::scan(&text[end..]);
        let Ok(amount) = lower.amount("") else { return };
        let (places, length) =
            magnitude::leading(&text[end + lower.len..], false).unwrap_or((0, 0));
        rest = amount.magnified(places, rest).unwrap_or(amount);
        end += lower.len + length;
    }
    figure.magnitude = Some((power, rest));
    figure.digits.end = end;
    // "2 millions d'euros", "2 millones de euros".
    let joint = [" de ", " d'", " d’", " di "].into_iter().find(|j| text[end..].starts_with(j));
    figure.whole.end = end + joint.map_or(0, str::len);
}

fn take_sign_after<'t>(text: &'t str, figure: &mut Figure<'t>, local: LocalCurrencies) {
    let tail = &text[figure.whole.end..];
    let spaced = tail.trim_start_matches(is_blank);
    let Some(sign) = local.leading_sign(spaced) else { return };
    let rest = &spaced[sign.text.len()..];
    let glued_to_next = leading_digits(rest) > 0;
    let next = rest.trim_start_matches(is_blank);
    let is_ours = match figure.sign {
        Some(before) => sign.narrows(before) && leading_digits(next) == 0,
        // In "2 $1,450" the sign is the next number's, and in "5 €6 €" it is this one's.
        None if glued_to_next && spaced.len() < tail.len() => {
            let after_next = rest[Numeral::scan(rest).len..].trim_start_matches(is_blank);
            local.leading_sign(after_next).is_some() && figure.numeral.has_cents()
        }
        None => true,
    };
    if !is_ours {
        return;
    }
    figure.sign = Some(sign);
    figure.whole.end = text.len() - rest.len();
    if !figure.numeral.has_cents() && rest.starts_with(char::is_numeric) && !glued_to_next {
        // Raised cents after the sign: "35€⁹⁹".
        figure.whole.end = text.len() - figure.numeral.take_raised_cents(rest).len();
        figure.digits.end = figure.whole.end;
    }
    // The French write the euro sign in place of the comma.
    if sign.text == "€" && !figure.numeral.has_cents() && leading_digits(next) > 0 {
        let after = next[Numeral::scan(next).len..].trim_start_matches(is_blank);
        let stands_alone = glued_to_next || !after.starts_with(char::is_alphanumeric);
        let fits = is_cents(next) || glued_to_next && Numeral::scan(next).is_plain();
        if fits && stands_alone && local.leading_sign(after).is_none() {
            figure.whole.end = text.len() - next.len() + figure.numeral.add_cents(next);
            figure.digits.end = figure.whole.end;
        }
    }
}

fn is_range(text: &str, low: &Sum<'_>, high: &Figure<'_>, amount: Amount) -> bool {
    let gap = text[low.figure.whole.end..high.whole.start].trim_matches(is_blank);
    let joined = gap.len() < 16
        && (!gap.is_empty() && gap.chars().all(is_dash) || UNTIL.contain(&Words::of(gap)));
    // A sign before the second number alone makes the first a count: "Size 2 - $30".
    let is_count = low.figure.sign.is_none() && high.whole.start < high.digits.start;
    // In "$30 - 50% off" the second number is no amount.
    let is_share = text[high.whole.end..].trim_start().starts_with('%');
    let signs_agree = low
        .figure
        .sign
        .zip(high.sign)
        .is_none_or(|(a, b)| a.text == b.text || a.narrows(b) || b.narrows(a));
    joined && low.max.is_none() && amount >= low.amount && signs_agree && !is_count && !is_share
}

/// Gives each sum the role, unit and basis that the words on either side call for.
fn label(text: &str, sums: &[Sum<'_>], local: LocalCurrencies) -> Vec<Mention> {
    let mut found = Vec::with_capacity(sums.len());
    // How many bytes of the words between two sums were a suffix of the first.
    let mut taken = 0;
    for (index, sum) in sums.iter().enumerate() {
        let Range { start, end } = sum.figure.whole;
        let previous = index.checked_sub(1).map_or(0, |before| sums[before].figure.whole.end);
        let next = sums.get(index + 1).map(|next| next.figure.whole.start);
        let reach = text.ceil_char_boundary(start.saturating_sub(LABEL_REACH));
        let lead = &text[previous.max(reach)..start];
        let tail =
            &text[end..next.unwrap_or(usize::MAX).min(text.floor_char_boundary(end + LABEL_REACH))];
        let (before, after) = (Words::of(lead), Words::of(tail));

        let mut role = Role::before(&before, if reach > previous { 0 } else { taken });
        let suffix = Role::after(&after).filter(|&(role, end)| {
            is_suffix(role, tail, end == after.as_str().len(), next.is_some())
        });
        taken = suffix.map_or(0, |suffix| suffix.1);
        if let Some(suffix) = suffix
            && (role.can_be_price() || suffix.0 == Role::PerMeasure)
        {
            role = suffix.0;
        }
        let unit = Unit::named_in(&after).or_else(|| Unit::named_in(&before));
        // The total for a party is not what one traveller pays.
        let leads_on = next.is_some() && !tail.contains([',', '(', ')']);
        if role.can_be_price() && unit.is_none() && is_for_party(&before, &after, leads_on) {
            role = Role::Member;
        }
        let is_signed = lead.ends_with(['-', '−', '+']) && (index == 0 || lead.len() > 1);
        if is_signed && !lead.trim_end_matches(['-', '−', '+']).ends_with(char::is_alphanumeric) {
            role = Role::Difference;
        }
        // A bare number that is part of a word or counts something is no amount.
        let counts = is_quantity(&after) && !tail.trim_start().starts_with(char::is_uppercase);
        if sum.figure.sign.is_none() && counts {
            continue;
        }
        let price = Price {
            amount: sum.amount,
            max: sum.max,
            from: sum.max.is_none() && says_from(&before, &after),
            unit,
            currency: sum.figure.sign.map_or(Err(Doubt::Absent("currency")), |s| local.currency(s)),
            at: sum.figure.digits.clone(),
        };
        found.push(Mention { price, role, has_cents: sum.figure.numeral.has_cents() });
    }
    found
}

/// Whether the label that `tail` begins with is about the amount before it. It may be about the
/// next amount instead, or be small print such as "+ shipping".
fn is_suffix(role: Role, tail: &str, fills_tail: bool, has_next: bool) -> bool {
    let tail = tail.trim();
    match role {
        Role::PerMeasure => true,
        Role::Instalment if tail.starts_with(['/', 'p']) => true,
        Role::Instalment if tail.starts_with([',', '–', '-', '&']) && !has_next => true,
        Role::Member if fills_tail && !has_next && tail.starts_with('(') => true,
        Role::BeforeTax => !(has_next && fills_tail && tail.ends_with(':')),
        _ if fills_tail => !has_next && tail.starts_with(char::is_alphanumeric),
        _ => role != Role::Delivery && tail.starts_with(char::is_lowercase),
    }
}
