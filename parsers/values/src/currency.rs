//! Currencies, and the signs that stand for them.

use std::fmt;
use std::str::FromStr;

use crate::cldr::currencies::{CODES, SIGNS};
use crate::numeral::is_blank;
use crate::{Doubt, Locale, is_letter, look_up};

/// An ISO 4217 currency, made by `"EUR".parse()` in any letter case. It displays as its code.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Currency {
    code: &'static str,
    minor_digits: u8,
}

impl Currency {
    fn with_code(code: &str) -> Option<Self> {
        if code.len() != 3 || !code.bytes().all(|byte| byte.is_ascii_uppercase()) {
            return None;
        }

        let letters = |code: &str| code.bytes().fold(0, |all, byte| all << 8 | u32::from(byte));
        let found = CODES.binary_search_by_key(&letters(code), |row| letters(&row.0[..3]));
        let (code, minor_digits) = CODES[found.ok()?];
        Some(Self { code, minor_digits })
    }

    /// The three capital letters.
    pub fn code(self) -> &'static str {
        self.code
    }

    /// The digits after the point: 2 for EUR, 0 for JPY.
    pub fn minor_digits(self) -> u32 {
        self.minor_digits.into()
    }
}

impl FromStr for Currency {
    type Err = Doubt;

    fn from_str(code: &str) -> Result<Self, Doubt> {
        Self::with_code(&code.trim().to_ascii_uppercase())
            .ok_or_else(|| Doubt::Invalid(format!("\"{code}\" is not a currency code such as EUR")))
    }
}

impl fmt::Display for Currency {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.code)
    }
}

/// What shops write and CLDR does not have, in lower case and sorted. These come before CLDR's.
#[rustfmt::skip]
static SHOP_SIGNS: &[(&str, &str)] = &[
    ("aed", "AED"), ("ar$", "ARS"), ("au $", "AUD"), ("au$", "AUD"), ("aud", "AUD"), ("bd", "BHD"),
    ("c$", "CAD NIO"), ("ca $", "CAD"), ("cad", "CAD"), ("can$", "CAD"), ("cdn$", "CAD"),
    ("chf", "CHF"), ("czk", "CZK"), ("dh", "AED MAD"), ("dhs", "AED MAD"), ("din", "RSD"),
    ("dinara", "RSD"), ("dkk", "DKK"), ("dkr", "DKK"), ("dt", "TND"),
    ("egp", "EGP"), ("eur", "EUR"),
    ("euro", "EUR"), ("euros", "EUR"), ("fr", "CHF XAF XOF"), ("ft", "HUF"), ("gbp", "GBP"),
    ("hk $", "HKD"), ("huf", "HUF"), ("inr", "INR"), ("jd", "JOD"),
    ("kc", "CZK"), ("kd", "KWD"), ("kn", "HRK"),
    ("kr", "DKK ISK NOK SEK"), ("kč", "CZK"), ("lei", "RON MDL"), ("nkr", "NOK"), ("nok", "NOK"),
    ("nz $", "NZD"), ("pln", "PLN"), ("rmb", "CNY"), ("ron", "RON"), ("rs", "INR LKR MUR NPR PKR"),
    ("rub", "RUB"), ("rur", "RUB"), ("s$", "SGD"), ("sar", "SAR"), ("sek", "SEK"), ("sfr", "CHF"),
    ("sg$", "SGD"), ("skr", "SEK"), ("tl", "TRY"), ("u$s", "USD"), ("uah", "UAH"), ("us $", "USD"),
    ("us$", "USD"), ("usd", "USD"), ("vnđ", "VND"), ("yen", "JPY"), ("zl", "PLN"), ("zł", "PLN"),
    ("¥", "JPY CNY"), ("đ", "VND"), ("б.р", "BYN"), ("бел.руб", "BYN"), ("грн", "UAH"),
    ("дин", "RSD"), ("евро", "EUR"), ("лв", "BGN"), ("р", "RUB BYN"), ("руб", "RUB BYN"),
    ("рублей", "RUB BYN"), ("рубль", "RUB BYN"), ("рубля", "RUB BYN"), ("сум", "UZS"),
    ("тг", "KZT"), ("тенге", "KZT"), ("ש״ח", "ILS"), ("تومان", "IRR"),
    ("درهم", "AED MAD"),
    ("ريال", "SAR QAR OMR YER"), ("ریال", "IRR"), ("บาท", "THB"), ("₤", "GBP"),
    ("₨", "INR LKR MUR NPR PKR"), ("元", "CNY TWD"), ("円", "JPY"), ("원", "KRW"), ("￡", "GBP"),
    ("￥", "JPY CNY"),
];

/// Signs that mean this currency unless the site or its region says otherwise.
static USUAL: &[(&str, &str)] =
    &[("c$", "CAD"), ("lei", "RON"), ("£", "GBP"), ("р", "RUB"), ("руб", "RUB")];

/// Codes that are also everyday words. Like a lone letter, they count only where they fit.
const WORDS: [&str; 8] = ["ALL", "AMD", "CUP", "GEL", "MOP", "PEN", "SOS", "TOP"];

/// A bit for each sign and code. Most words beside a number are neither, and need no search.
static KNOWN: [u32; 256] = {
    const fn note<T>(mut bits: [u32; 256], mut rows: &[(&str, T)]) -> [u32; 256] {
        while let [(sign, _), rest @ ..] = rows {
            let hash = sign_hash(sign);
            bits[hash / 32] |= 1 << (hash % 32);
            rows = rest;
        }
        bits
    }
    note(note(note([0; 256], CODES), SIGNS), SHOP_SIGNS)
};

/// Thirteen bits that ignore `$`, points, and the case of ASCII letters.
const fn sign_hash(sign: &str) -> usize {
    let (mut hash, mut bytes) = (0_u32, sign.as_bytes());
    while let [byte, rest @ ..] = bytes {
        if !matches!(byte, b'$' | b'.') {
            hash = (hash ^ (*byte | 0x20) as u32).wrapping_mul(0x9e37_79b1);
        }
        bytes = rest;
    }
    (hash >> 19) as usize
}

/// False only for a text that is no sign in any letter case.
fn may_be_sign(text: &str) -> bool {
    let hash = sign_hash(text);
    KNOWN[hash / 32] >> (hash % 32) & 1 != 0
        || text.chars().any(|c| matches!(c, 'А'..='Я' | 'Ā'..='ſ'))
}

/// The longest sign, in characters.
const LONGEST_SIGN: usize = 7;

/// What a reader knows of the site: it settles which of a sign's currencies is meant.
#[derive(Clone, Copy)]
pub(crate) struct LocalCurrencies {
    site: Option<Currency>,
    regional: Option<Currency>,
}

/// A currency code or sign in a text.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Sign<'t> {
    pub(crate) text: &'t str,
    /// The codes that it can stand for, with spaces between.
    codes: &'static str,
}

impl Sign<'_> {
    /// Whether it stands for one currency only.
    pub(crate) fn is_explicit(self) -> bool {
        self.codes.len() == 3
    }

    /// Whether this says which of `other`'s currencies is meant, as `AUD` does for `$`.
    pub(crate) fn narrows(self, other: Sign<'_>) -> bool {
        self.is_explicit() && other.codes.contains(self.codes) && self.text != other.text
    }
}

impl LocalCurrencies {
    pub(crate) fn new(locale: Locale, site: Option<Currency>) -> Self {
        Self { site, regional: locale.currency() }
    }

    fn fitting(self, codes: &str) -> Option<Currency> {
        [self.site, self.regional].into_iter().flatten().find(|own| codes.contains(own.code))
    }

    /// The sign that is the whole of `text`.
    fn sign(self, text: &str) -> Option<Sign<'_>> {
        // In lower case "ft" is a length. Only signs such as "US $" have a space.
        if !may_be_sign(text) || text == "ft" || text.contains(' ') && !text.ends_with('$') {
            return None;
        }
        if let Some(codes) = commonest(text) {
            return Some(Sign { text, codes });
        }
        let bare = text.strip_suffix('.').unwrap_or(text);
        let code = bare.trim_matches('$');
        let codes = Currency::with_code(code)
            .map(Currency::code)
            .or_else(|| look_up(SHOP_SIGNS, &bare.to_lowercase()))
            .or_else(|| {
                let codes = look_up(SIGNS, bare)?;
                // CLDR has many signs of a letter or two, which elsewhere are units and words.
                let is_word = bare.bytes().all(|byte| byte.is_ascii_alphabetic());
                let well_known = matches!(bare, "Rp" | "RM" | "KSh" | "Ksh");
                (!is_word || well_known || self.fitting(codes).is_some()).then_some(codes)
            })?;
        (!WORDS.contains(&code) || self.fitting(codes).is_some()).then_some(Sign { text, codes })
    }

    /// The sign that `text` begins with.
    pub(crate) fn leading_sign(self, text: &str) -> Option<Sign<'_>> {
        let (mut longest, mut in_word) = (None, false);
        for (count, (at, c)) in text.char_indices().chain([(text.len(), ',')]).enumerate() {
            let is_inside = std::mem::replace(&mut in_word, is_cased(c)) && in_word;
            if count > 0 && !is_inside {
                longest = self.sign(&text[..at]).or(longest);
            }
            if count == LONGEST_SIGN || !is_sign_char(c) {
                break;
            }
        }
        longest
    }

    /// The sign that `text` ends with.
    pub(crate) fn trailing_sign(self, text: &str) -> Option<Sign<'_>> {
        let (mut longest, mut in_word, mut start) = (None, false, text.len());
        for (count, c) in text.chars().rev().chain([',']).enumerate() {
            let is_inside = std::mem::replace(&mut in_word, is_cased(c)) && in_word;
            if count > 0 && !is_inside {
                longest = self.sign(&text[start..]).or(longest);
            }
            if count == LONGEST_SIGN || !is_sign_char(c) {
                break;
            }
            start -= c.len_utf8();
        }
        longest
    }

    /// The currency that `sign` means here.
    pub(crate) fn currency(self, sign: Sign<'_>) -> Result<Currency, Doubt> {
        let usual = || {
            let name = sign.text.trim_end_matches('.').to_lowercase();
            USUAL.iter().find(|row| name == row.0 || row.0 == "руб" && name.starts_with(row.0))
        };
        Currency::with_code(sign.codes)
            .or_else(|| self.fitting(sign.codes))
            .or_else(|| Currency::with_code(usual()?.1))
            .ok_or_else(|| {
                let text = sign.text;
                Doubt::Ambiguous(match self.site {
                    Some(site) => format!("\"{text}\" is not a sign of the site's {site}"),
                    None => format!("\"{text}\" stands for several currencies; set the currency"),
                })
            })
    }
}

/// The codes of the signs that most pages use, which are not worth three searches each time.
fn commonest(sign: &str) -> Option<&'static str> {
    const DOLLARS: &str = {
        let mut rows = SIGNS;
        while !matches!(rows[0].0.as_bytes(), b"$") {
            rows = rows.split_at(1).1;
        }
        rows[0].1
    };
    match sign {
        "€" => Some("EUR"),
        "$" => Some(DOLLARS),
        _ => None,
    }
}

#[inline(always)]
fn is_sign_char(c: char) -> bool {
    match c {
        'a'..='z' | 'A'..='Z' | ' ' | '€' | 'а'..='я' => true,
        '0'..='9' | '(' | ')' | ',' | ':' | '*' | '-' => false,
        _ => !is_blank(c) && !c.is_numeric(),
    }
}

/// Whether it is a letter of a script that puts spaces between words.
#[inline(always)]
fn is_cased(c: char) -> bool {
    c < '\u{e00}' && is_letter(c)
}

/// Whether `at` is not inside a word.
fn is_edge(text: &str, at: usize) -> bool {
    !(text[..at].ends_with(is_cased) && text[at..].starts_with(is_cased))
}

/// Reads a currency code or sign anywhere in `text`. A code wins over a sign, and the site's
/// currency, or else the locale's, settles a sign such as `$`, `kr` or `¥`.
pub fn read_currency(
    text: &str,
    locale: Locale,
    site: Option<Currency>,
) -> Result<Currency, Doubt> {
    if let Some(currency) = Currency::with_code(&text.trim().to_ascii_uppercase()) {
        return Ok(currency);
    }
    let local = LocalCurrencies::new(locale, site);
    let (mut signs, mut next) = (Vec::new(), 0);
    for (at, _) in text.char_indices() {
        if at >= next
            && is_edge(text, at)
            && let Some(sign) = local.leading_sign(&text[at..])
        {
            next = at + sign.text.len();
            signs.push(sign);
        }
    }
    let sign = signs.iter().find(|sign| sign.is_explicit()).or(signs.first());
    local.currency(*sign.ok_or(Doubt::Absent("currency"))?)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shop_signs_are_sorted_and_name_real_currencies() {
        assert!(SHOP_SIGNS.is_sorted_by_key(|row| row.0));
        for code in SHOP_SIGNS.iter().chain(USUAL).flat_map(|row| row.1.split(' ')) {
            assert!(Currency::with_code(code).is_some(), "{code}");
        }
    }
}
