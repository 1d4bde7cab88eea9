//! Reads a date, or a range of dates.

use jiff::civil::Date;

use crate::date_tokens::Token::{self, Mark, Month, Number, Until, Word};
use crate::date_tokens::tokens;
use crate::locale::DateOrder;
use crate::{Doubt, Locale};

/// A date, or the two ends of a range.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Dates {
    /// The only or first date.
    pub start: Date,
    /// The last day of a range.
    pub end: Option<Date>,
}

/// A date as written. One end of a range can leave its month and year to the other.
#[derive(Clone, Copy, Debug)]
struct Written {
    year: Option<u32>,
    month: Option<u32>,
    day: u32,
    /// The day of the week that is named before it, where Monday is 0.
    weekday: Option<i8>,
}

impl Written {
    /// With the weekday that the tokens before it end in. The last of "Mon–Fri" is not its own.
    fn after(self, before: &[Token]) -> Self {
        match *before {
            [.., Word(Some(_)), Until, Word(_)] => self,
            [.., Word(weekday)] => Self { weekday, ..self },
            _ => self,
        }
    }
}

/// A date at the start of some tokens, and the tokens after it.
type Taken<'t> = (Result<Written, Doubt>, &'t [Token]);

/// Reads a date or a range, in numbers or with month names in any of 32 languages.
///
/// A missing year comes from the other end of the range, or else is the year in which the date
/// next falls, counting from the day before `today`, the capture's date. A weekday before
/// the date must fit it, and can move a missing year by one.
pub fn read_dates(text: &str, locale: Locale, today: Option<Date>) -> Result<Dates, Doubt> {
    if let Some(start) = from_digits(text.trim()) {
        return Ok(Dates { start: start?, end: None });
    }
    let tokens = tokens(text, locale);
    let (at, (first, rest)) = find(&tokens, locale).ok_or(Doubt::Absent("date"))?;
    let first = first?.after(&tokens[..at]);
    if let [before @ .., Number(day, 1 | 2), Until | Mark('-')]
    | [before @ .., Number(day, 1 | 2), Mark('.'), Until] = without_last_words(&tokens[..at])
    {
        let start = Written { year: None, month: None, day: *day, weekday: None };
        return range(start.after(before), first, today);
    }
    match (find(rest, locale), rest) {
        (Some((at, (second, _))), _) if joins(&rest[..at]) => range(first, second?, today),
        (Some((_, (second, _))), _) => {
            let start = complete(first, today)?;
            if complete(second?, today)? != start {
                return Err(Doubt::Ambiguous("the text has several dates but no range".into()));
            }
            Ok(Dates { start, end: None })
        }
        // "Apr 3–10, 2027"
        (None, [Until | Mark('-'), Number(day, 1 | 2), after @ ..])
            if !matches!(tokens[at], Number(_, 1 | 2)) && !matches!(after, [Word(_), ..]) =>
        {
            range(first, Written { year: year(after).0, day: *day, weekday: None, ..first }, today)
        }
        (None, _) => Ok(Dates { start: complete(first, today)?, end: None }),
    }
}

/// Drops a weekday before the second end of a range.
fn without_last_words(tokens: &[Token]) -> &[Token] {
    if let [rest @ .., Word(_)] = tokens { rest } else { tokens }
}

fn joins(between: &[Token]) -> bool {
    between.iter().any(|token| matches!(token, Until | Mark('-' | '/')))
}

/// Reads `20270403`, or a Unix time in seconds or milliseconds.
fn from_digits(text: &str) -> Option<Result<Date, Doubt>> {
    const DAY: u64 = 86_400;
    let number: u64 = text.parse().ok()?;
    let seconds = match text.len() {
        8 => {
            let number = number as u32;
            return Some(date(number / 10_000, number / 100 % 100, number % 100));
        }
        10 => number,
        13 => number / 1000,
        _ => return None,
    };
    if !seconds.is_multiple_of(DAY) {
        return Some(Err(Doubt::Ambiguous("the day of a Unix time depends on the zone".into())));
    }
    let epoch = Date::constant(1970, 1, 1);
    Some(Ok(epoch.saturating_add(jiff::SignedDuration::from_secs(seconds as i64))))
}

/// The first date in `tokens`, and its index.
fn find(tokens: &[Token], locale: Locale) -> Option<(usize, Taken<'_>)> {
    (0..tokens.len()).find_map(|at| {
        let rest = &tokens[at..];
        Some((at, in_numbers(rest, locale).or_else(|| with_name(rest, locale))?))
    })
}

fn written(year: Option<u32>, month: u32, day: u32) -> Result<Written, Doubt> {
    Ok(Written { year, month: Some(month), day, weekday: None })
}

fn in_numbers(tokens: &[Token], locale: Locale) -> Option<Taken<'_>> {
    match *tokens {
        [Number(year, 4), Mark(a), Number(month, 1 | 2), Mark(b), Number(day, 1 | 2), ..]
            if a == b =>
        {
            Some((written(Some(year), month, day), &tokens[5..]))
        }
        [Number(x, 1 | 2), Mark(a), Number(y, 1 | 2), Mark(b), Number(z, len @ (2 | 4)), ..]
            if a == b =>
        {
            let date = match (len, locale.date_order()) {
                (2, Some(DateOrder::Ymd)) => written(Some(2000 + x), y, z),
                (2, _) => ordered(x, y, Some(2000 + z), a, locale),
                _ => ordered(x, y, Some(z), a, locale),
            };
            Some((date, &tokens[5..]))
        }
        // Without its last point, "3.04" could be an amount, unless a range goes on.
        [Number(x, 1 | 2), Mark('.'), Number(y, 1 | 2), Mark('.'), ..] => {
            Some((ordered(x, y, None, '.', locale), &tokens[4..]))
        }
        [Number(x, 1 | 2), Mark(mark @ '.'), Number(y, 2), Until, ..]
        | [Number(x, 1 | 2), Mark(mark @ '/'), Number(y, 1 | 2), ..] => {
            Some((ordered(x, y, None, mark, locale), &tokens[3..]))
        }
        _ => None,
    }
}

/// Settles which of two numbers is the day.
fn ordered(
    x: u32,
    y: u32,
    year: Option<u32>,
    mark: char,
    locale: Locale,
) -> Result<Written, Doubt> {
    match locale.date_order() {
        Some(DateOrder::Dmy) => written(year, y, x),
        Some(DateOrder::Mdy) => written(year, x, y),
        // Nobody who writes points puts the month first.
        _ if x > 12 || x == y || mark == '.' && year.is_some() => written(year, y, x),
        _ if y > 12 => written(year, x, y),
        None if mark == '.' => written(year, y, x),
        _ => Err(Doubt::Ambiguous(format!(
            "{x}{mark}{y} could be day and month or month and day; set a locale that says which"
        ))),
    }
}

fn with_name(tokens: &[Token], locale: Locale) -> Option<Taken<'_>> {
    fn unmarked(tokens: &[Token]) -> &[Token] {
        if let [Mark(_), rest @ ..] = tokens { rest } else { tokens }
    }
    let (first, rest) = tokens.split_first()?;
    match (*first, unmarked(rest)) {
        (Number(year, 4), &[Month(month), Number(day, 1 | 2), ref rest @ ..]) => {
            let rest = rest.strip_prefix(&[Mark('.')]).unwrap_or(rest);
            Some((written(Some(year), month as u32, day), rest))
        }
        // Latvian: "2027. gada 3. aprīlis".
        (Number(year, 4), &[Number(day, 1 | 2), Mark('.'), Month(month), ref rest @ ..]) => {
            Some((written(Some(year), month as u32, day), rest))
        }
        (Number(day, 1 | 2), &[Month(month), ref rest @ ..]) => {
            let (year, rest) = year(rest);
            Some((written(year, month as u32, day), rest))
        }
        (Month(month), after @ &[Number(day, 1 | 2), ref rest @ ..]) => {
            // "mar." is also Tuesday, in several languages.
            let is_weekday =
                in_numbers(after, locale).is_some() || matches!(unmarked(rest), [Month(_), ..]);
            let (year, rest) = year(rest);
            (!is_weekday).then(|| (written(year, month as u32, day), rest))
        }
        _ => None,
    }
}

/// The year that `tokens` begin with, and the tokens after it.
fn year(tokens: &[Token]) -> (Option<u32>, &[Token]) {
    match *tokens {
        [Number(year @ 1900..2200, 4), ref rest @ ..]
        | [Mark(_), Number(year @ 1900..2200, 4), ref rest @ ..] => (Some(year), rest),
        // Two digits before a word count something: "3 Apr 14 days".
        [Number(year @ 20.., 2)] | [Mark('-'), Number(year, 2)] => (Some(2000 + year), &[]),
        [Number(year @ 20.., 2), Until, ..] => (Some(2000 + year), &tokens[1..]),
        _ => (None, tokens),
    }
}

fn date(year: u32, month: u32, day: u32) -> Result<Date, Doubt> {
    // Outside these years are the placeholders of databases: 0001-01-01, 9999-12-31.
    let fits = (1900..2200).contains(&year) && month <= 12 && day <= 31;
    fits.then(|| Date::new(year as i16, month as i8, day as i8).ok()).flatten().ok_or_else(|| {
        Doubt::Invalid(format!("day {day} of month {month} in {year} is not a date"))
    })
}

fn complete(written: Written, today: Option<Date>) -> Result<Date, Doubt> {
    let month = written.month.unwrap_or_default();
    let year = match (written.year, today) {
        (Some(year), _) => year,
        (None, Some(today)) => {
            // West of Greenwich it can still be yesterday.
            let since = today.yesterday().unwrap_or(today);
            let has_passed = (month, written.day) < (since.month() as u32, since.day() as u32);
            since.year() as u32 + u32::from(has_passed)
        }
        (None, None) => return Err(Doubt::Ambiguous("the date has no year".into())),
    };
    let Some(weekday) = written.weekday else { return date(year, month, written.day) };
    let years = if written.year.is_some() {
        &[year][..]
    } else {
        &[year, year + 1, year.saturating_sub(1)]
    };
    let mut dates = years.iter().filter_map(|&year| date(year, month, written.day).ok());
    dates.find(|date| date.weekday().to_monday_zero_offset() == weekday).map_or_else(
        || {
            let date = date(year, month, written.day)?;
            Err(Doubt::Ambiguous(format!("{date} is not on the day of the week that is named")))
        },
        Ok,
    )
}

fn range(mut first: Written, mut last: Written, today: Option<Date>) -> Result<Dates, Doubt> {
    // "28.–4.1.2028" begins in the month before.
    let month_before = |month: u32| if month <= 1 { 12 } else { month - 1 };
    let shared =
        last.month.map(|month| if first.day > last.day { month_before(month) } else { month });
    first.month = first.month.or(shared);
    let crosses_new_year = u32::from(first.month > last.month);
    first.year = first.year.or(last.year.map(|year| year.saturating_sub(crosses_new_year)));
    let start = complete(first, today)?;
    last.year = last.year.or(Some(start.year() as u32 + crosses_new_year));
    let end = complete(last, today)?;
    if end < start {
        return Err(Doubt::Invalid(format!(
            "the range ends on {end}, before its start on {start}"
        )));
    }
    Ok(Dates { start, end: Some(end) })
}
