//! Splits a text into the numbers, month names and marks that dates are made of.

use crate::cldr::calendar::{LANGUAGES, MONTHS, WEEKDAYS};
use crate::mention::UNTIL;
use crate::numeral::{digit, is_dash};
use crate::{Locale, Phrases, Words};

/// Words that stand inside dates and add nothing: "3rd of April", "2027 m. balandžio 3 d."
static FILLERS: Phrases = Phrases::new(
    "st, nd, rd, th, of, the, de, del, d, er, º, ª, o, e, m, g, r, gada, г, года, р, року, 日, 일",
);
static RETURN: Phrases = Phrases::new("return*, ends, end, ruck*, retour, regreso, ritorno, donus");

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Token {
    /// A value, and how many digits it was written with.
    Number(u32, usize),
    Month(i8),
    /// A `.`, `/` or `-` that touches a number on its left. A `-` touches one on its right too.
    Mark(char),
    /// A dash or a word that joins the ends of a range.
    Until,
    /// Any other word, with the day of the week that it names, where Monday is 0.
    Word(Option<i8>),
}

/// A folded name, its number, and a bit for each language that has it.
type Row = (&'static str, i8, u64);

/// The month that a folded word names: in the locale's language, else in English, else in every
/// language that has the word.
pub(crate) fn month(word: &str, locale: Locale) -> Option<i8> {
    own_month(word, locale).or_else(|| {
        let mut months = rows(MONTHS, word).map(|row| row.1);
        months.next().filter(|&first| months.all(|other| other == first))
    })
}

/// The one month, from 1 to 12, whose name in any of `languages` begins with `name`. The languages
/// are ISO 639-1 codes, and a name has at least three letters.
pub fn month_named(name: &str, languages: &[&str]) -> Option<i8> {
    let bits = languages.iter().filter_map(|language| bit_of(language));
    abbreviated(MONTHS, Words::of(name).as_str(), bits.fold(0, |all, bit| all | bit))
}

fn bit_of(language: &str) -> Option<u64> {
    LANGUAGES.binary_search(&language).ok().map(|index| 1 << index)
}

fn own_month(word: &str, locale: Locale) -> Option<i8> {
    in_own_language(MONTHS, word, locale)
}

/// The number of a name in the locale's language, or else in English.
fn in_own_language(names: &[Row], word: &str, locale: Locale) -> Option<i8> {
    [locale.language(), Some("en")].into_iter().flatten().find_map(|language| {
        let bit = bit_of(language)?;
        let exact = rows(names, word).find(|row| row.2 & bit != 0);
        exact.map(|row| row.1).or_else(|| abbreviated(names, word, bit))
    })
}

fn from_word<'n>(names: &'n [Row], word: &str) -> impl Iterator<Item = &'n Row> {
    names[names.partition_point(|row| row.0 < word)..].iter()
}

fn rows<'n>(names: &'n [Row], word: &str) -> impl Iterator<Item = &'n Row> {
    from_word(names, word).take_while(move |row| row.0 == word)
}

/// Sites shorten names in their own ways: "Sept", "Mär", "janv", "Thurs".
fn abbreviated(names: &[Row], word: &str, languages: u64) -> Option<i8> {
    // Windows writes March so in German, and CLDR does not have it.
    let word = if word == "mrz" { "marz" } else { word };
    let longer = from_word(names, word).take_while(|row| row.0.starts_with(word));
    let mut numbers = longer.filter(|row| row.2 & languages != 0).map(|row| row.1);
    let first = numbers.next().filter(|_| word.chars().count() >= 3)?;
    numbers.all(|other| other == first).then_some(first)
}

/// The tokens of `text`, without times of day.
pub(crate) fn tokens(text: &str, locale: Locale) -> Vec<Token> {
    let mut found = Vec::new();
    let mut rest = text;
    let mut after_digit = false;
    while let Some(c) = rest.chars().next() {
        let mut after = &rest[c.len_utf8()..];
        if digit(c).is_some() {
            after = rest.trim_start_matches(|c| digit(c).is_some());
            if after.strip_prefix(':').is_some_and(|minutes| minutes.starts_with(char::is_numeric))
            {
                after = after_time(after);
            } else {
                let digits = &rest[..rest.len() - after.len()];
                let value = Words::of(digits).numbers().first().copied().unwrap_or_default();
                found.push(Token::Number(value, digits.chars().count()));
            }
        } else if matches!(c, '年' | '月' | '년' | '월') {
            if let (Some(&Token::Number(value @ 1..=12, _)), '月' | '월') = (found.last(), c) {
                found.pop();
                found.push(Token::Month(value as i8));
            }
        } else if c.is_alphabetic() {
            after = rest.trim_start_matches(char::is_alphabetic);
            found.extend(word(&rest[..rest.len() - after.len()], after, locale));
        } else if after_digit && (matches!(c, '.' | '/') || c == '-' && joins_date(&found, after)) {
            found.push(Token::Mark(c));
        } else if is_dash(c) || matches!(c, '→' | '>') {
            // The hyphens of "03-Apr-2027" join no range.
            let inside = c == '-' && matches!(found.last(), Some(Token::Month(_))) && {
                after.starts_with(char::is_numeric)
                    && found.len().checked_sub(2).is_some_and(|at| found[at] == Token::Mark('-'))
            };
            found.push(if inside { Token::Mark('-') } else { Token::Until });
        }
        after_digit = digit(c).is_some();
        rest = after;
    }
    found
}

/// Whether a hyphen after a number could be inside one date.
fn joins_date(found: &[Token], after: &str) -> bool {
    let in_interval = matches!(found, [.., Token::Mark('-'), _, Token::Mark('/'), _]);
    let in_other_date = matches!(found, [.., Token::Mark('.' | '/'), _]) && !in_interval;
    after.starts_with(char::is_alphanumeric) && !in_other_date
}

/// Skips the rest of a time of day: minutes, seconds and zone.
fn after_time(text: &str) -> &str {
    let clock = |c: char| c.is_ascii_digit() || c == ':';
    let rest = text.trim_start_matches(|c| clock(c) || c == '.');
    let zone = rest.strip_prefix(['+', '-']).map(|zone| zone.trim_start_matches(clock));
    zone.filter(|after| rest.len() - after.len() > 4 && !after.starts_with(['-', '.', '/']))
        .unwrap_or(rest)
}

fn word(text: &str, after: &str, locale: Locale) -> Option<Token> {
    let words = Words::of(text);
    // Short names in other languages are everyday words in this one: "2 out of 10".
    let before_word = after
        .strip_prefix(' ')
        .is_some_and(|next| next.starts_with(char::is_alphabetic) && !next.starts_with("de "));
    let named = if before_word && text.len() <= 3 { own_month } else { month };
    if let Some(month) = named(words.as_str(), locale) {
        Some(Token::Month(month))
    } else if UNTIL.contain(&words) || RETURN.contain(&words) {
        Some(Token::Until)
    } else {
        let weekday = || in_own_language(WEEKDAYS, words.as_str(), locale);
        (!FILLERS.contain(&words)).then(|| Token::Word(weekday()))
    }
}
