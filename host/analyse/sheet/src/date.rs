//! Dates as spreadsheets save them.

use std::sync::LazyLock;

use jiff::Span;
use jiff::civil::{Date, date};
use pricetrail_model::UsageError;
use pricetrail_model::text::fold;
use pricetrail_values::month_named;
use regex::Regex;

use crate::{DateOrder, Row, Sheet};

/// Three parts, perhaps after a weekday and before a time of day.
static DATE: LazyLock<Regex> = LazyLock::new(|| {
    let part = r"([0-9]{1,4})(?:st|nd|rd|th|er)?|(\p{L}{3,})";
    let time =
        r"(?:(?:t|,? +)[0-9]{1,2}:[0-9]{2}[0-9:.]* ?(?:am|pm)? ?(?:z|utc|gmt|[-+][0-9:]{2,5})?)?";
    Regex::new(&format!(
        r"^(?:\p{{L}}{{2,}}\.?,? +)??(?:{part})([-./, ]+)(?:{part})[-./, ]+([0-9]{{1,4}})\.?{time}$"
    ))
    .expect("the pattern is fixed")
});

/// The languages in which a month may be named.
const LANGUAGES: [&str; 6] = ["en", "de", "fr", "es", "it", "nl"];

/// The numbers that a spreadsheet shows for 1982 to 2091 in a cell not formatted as a date.
const SERIALS: std::ops::Range<i32> = 30_000..70_000;

/// Reads the dates of some columns. `03/04/2027` is read as their other dates are written.
#[derive(Debug)]
pub struct Dates<'a> {
    sheet: &'a Sheet,
    order: Option<DateOrder>,
}

impl<'a> Dates<'a> {
    /// Learns whether `columns` put the day or the month first.
    pub fn of(sheet: &'a Sheet, columns: &[usize]) -> Self {
        let seen = || {
            let cells =
                sheet.rows().flat_map(|row| columns.iter().filter_map(move |at| row.text(*at)));
            cells.fold((false, false), |(day, month), text| match readings(text) {
                [Some(_), None] => (true, month),
                [None, Some(_)] => (day, true),
                _ => (day, month),
            })
        };
        let order = sheet.dates.or_else(|| match seen() {
            (true, false) => Some(DateOrder::DayFirst),
            (false, true) => Some(DateOrder::MonthFirst),
            _ => None,
        });
        Self { sheet, order }
    }

    /// A cell's day, or `None` if it is empty. A time of day is dropped.
    pub fn read(&self, row: Row<'_>, column: usize) -> Result<Option<Date>, UsageError> {
        let Some(text) = row.text(column) else { return Ok(None) };
        let mistake = |what: &str| {
            row.mistake(format!("{text:?} in {:?} {what}", self.sheet.header()[column]))
        };
        let day = match (readings(text), self.order) {
            ([None, None], _) => return Err(mistake("is not a date such as 2027-04-03")),
            ([Some(day), Some(month)], None) if day != month => {
                return Err(mistake(&format!(
                    "is ambiguous: it is {day} with --dates day-first and {month} with --dates \
                     month-first. Give one"
                )));
            }
            ([day, _], Some(DateOrder::DayFirst)) => day,
            ([_, month], Some(DateOrder::MonthFirst)) => month,
            ([day, month], None) => day.or(month),
        };
        day.map(Some)
            .ok_or_else(|| mistake("has day and month the other way round than --dates says"))
    }
}

/// What `text` is with the day first, and with the month first.
fn readings(text: &str) -> [Option<Date>; 2] {
    // Nearly every cell is like this, and the pattern is the slow part.
    if let Some(day) = (text.len() == 10).then(|| text.parse::<Date>().ok()).flatten() {
        return [Some(day); 2];
    }
    let whole = text.split_once(['.', ',']).filter(|(_, time)| time.parse::<u64>().is_ok());
    if let Ok(number) = whole.map_or(text, |(whole, _)| whole).parse::<i32>() {
        let day = match SERIALS.contains(&number) {
            true => date(1899, 12, 30).checked_add(Span::new().days(number)).ok(),
            false => text.parse().ok().filter(|_| text.len() == 8),
        };
        return [day; 2];
    }
    let text = fold(text);
    let Some(parts) = DATE.captures(&text) else { return [None; 2] };
    let part = |at| parts.get(at).map(|part| part.as_str());
    let last = &parts[6];
    let month = |name| month_named(name, &LANGUAGES);
    match (part(1), part(2), part(4), part(5)) {
        (Some(year), _, number, name) if year.len() == 4 => {
            [civil(year, number.map_or_else(|| month(name?), |n| n.parse().ok()), last); 2]
        }
        (Some(day), _, _, Some(name)) | (_, Some(name), Some(day), _) => {
            [civil(last, month(name), day); 2]
        }
        (Some(first), _, Some(second), _) => {
            let day_first = civil(last, second.parse().ok(), first);
            // Nobody who writes full stops puts the month first.
            match parts[3].starts_with('.') {
                true => [day_first; 2],
                false => [day_first, civil(last, first.parse().ok(), second)],
            }
        }
        _ => [None; 2],
    }
}

fn civil(year: &str, month: Option<i8>, day: &str) -> Option<Date> {
    let year = match year.len() {
        2 => 2000 + year.parse::<i16>().ok()?,
        4 => year.parse().ok()?,
        _ => return None,
    };
    Date::new(year, month?, day.parse().ok()?).ok()
}
