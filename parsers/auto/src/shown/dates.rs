//! The dates on show that could be a trip's: not deadlines, and in the year of their heading.

use pricetrail_values::{Date, Dates, Doubt, Phrases, Words, read_dates};

use super::View;
use super::hints::Hints;
use super::lines::Line;
use super::table::column_heading;
use crate::fields::Reader;

/// What stands before or above a date on which nobody travels.
static DEADLINE: Phrases = Phrases::new(
    "book by, book before, book until, booking deadline, booking closes, bookings close, deadline
    pay by, balance due, payment due, final payment, due by, offer ends, sale ends, deal ends
    offer valid, valid until, valid till, valid to, valid through, expires, expiry, cancel by
    cancel until, free cancellation, register by, early bird until, buchbar bis, buchen bis
    buchung bis, anmeldeschluss, buchungsschluss, gultig bis, stornierbar bis, fruhbucher*
    date limite, reservez avant, reserver avant, valable jusqu, fecha limite, reserva antes
    valido hasta, valida hasta, prenota entro, scadenza, boek voor, geldig tot",
);
static DEPARTS: Phrases = Phrases::new(
    "departs, departing, departure, starts, abreise, depart, salida, partenza, vertrek",
);

/// A line's date or range, or the doubt about it.
pub(super) struct Dated {
    pub(super) line: usize,
    pub(super) dates: Result<Dates, Doubt>,
}

/// The dates to come, from the line `first` on.
pub(super) fn coming(reader: &Reader<'_, '_>, view: &View<'_>, first: usize) -> Vec<Dated> {
    let page = reader.page;
    let (mut found, mut year) = (Vec::new(), None);
    let year_at = |index: Option<usize>| year_of_heading(view.lines.get(index?)?, reader);
    for (index, line) in view.lines.iter().enumerate().skip(first) {
        if line.text.len() > 160 || !line.has_digit() {
            continue;
        }
        let text = without_deadline(line);
        let stated = line.node().parent().and_then(|parent| parent.attr("datetime"));
        let dates = match read_in_year(text, year, reader) {
            Ok(dates) if dates.end.is_some() => Ok(dates),
            dates => {
                stated.filter(|_| !text.is_empty()).map_or(dates, |stated| page.read_dates(&stated))
            }
        };
        if let (Err(Doubt::Absent(_)), Some(heading)) = (&dates, year_at(Some(index))) {
            // Years side by side are tabs, which say nothing of the rows that follow.
            let is_tab = year_at(index.checked_sub(1)).is_some_and(|other| other != heading);
            year = Some(heading).filter(|_| !is_tab);
        }
        let is_due = dates.as_ref().map_or_else(
            |doubt| matches!(doubt, Doubt::Ambiguous(_)),
            |dates| Some(dates.start) >= page.captured_on(),
        );
        if is_due
            && !is_under_deadline(view, index)
            && !view.is_foreign(line.node())
            && !view.zone(line.node()).has(Hints::FRAME)
        {
            found.push(Dated { line: index, dates });
        }
    }
    found
}

/// The one year that a short line names: "2028", "May 2028", "2028 departures".
fn year_of_heading(line: &Line<'_>, reader: &Reader<'_, '_>) -> Option<i16> {
    let words = Some(line).filter(|line| line.text.len() < 48 && line.has_digit())?.words();
    let year = i16::try_from(words.number_in(0..words.as_str().len())?).ok()?;
    let is_near = (0..=5).contains(&(year - reader.page.captured_on()?.year()));
    (is_near && words.as_str().matches('#').count() == 1 && !reader.has_money(&line.text))
        .then_some(year)
}

/// Reads a date that takes the year of its heading if it has none.
fn read_in_year(text: &str, year: Option<i16>, reader: &Reader<'_, '_>) -> Result<Dates, Doubt> {
    let locale = reader.page.locale();
    // A date without a year is the next from the day before this one.
    let Some(start) = year.and_then(|year| Date::new(year, 1, 2).ok()) else {
        return reader.page.read_dates(text);
    };
    read_dates(text, locale, None).or_else(|_| match read_dates(text, locale, Some(start))? {
        dates if dates.start.year() == start.year() => Ok(dates),
        _ => Err(Doubt::Ambiguous(format!(
            "the weekday of \"{text}\" does not fit {}",
            start.year()
        ))),
    })
}

/// Whether a line speaks of a deadline.
pub(super) fn is_deadline(line: &Line<'_>) -> bool {
    DEADLINE.occur_in(line.words())
}

/// The part of a line that is not about a deadline.
fn without_deadline<'l>(line: &'l Line<'_>) -> &'l str {
    let text = &*line.text;
    let find = |phrases: &Phrases, from: usize| {
        let starts = text[from..].char_indices().map(|(at, _)| from + at);
        let mut starts = starts.filter(|&at| !text[..at].ends_with(char::is_alphabetic));
        starts.find(|&at| {
            text[at..].starts_with(char::is_alphabetic) && phrases.begin(&Words::of(&text[at..]))
        })
    };
    let Some(start) = is_deadline(line).then(|| find(&DEADLINE, 0)).flatten() else {
        return text;
    };
    if text[..start].contains(char::is_numeric) {
        return &text[..start];
    }
    let date = text[start..].find(char::is_numeric).map_or(start, |at| start + at);
    &text[find(&DEPARTS, date).unwrap_or(line.part_range(date).end)..]
}

/// Whether a line's column, or a label on the line before, calls it a deadline.
fn is_under_deadline(view: &View<'_>, index: usize) -> bool {
    match column_heading(view.lines[index].node()) {
        Some(heading) => DEADLINE.occur_in(&Words::of(&heading)),
        None => index.checked_sub(1).is_some_and(|before| DEADLINE.end(view.lines[before].words())),
    }
}
