//! Stdout: results, as text or JSON Lines.

use std::borrow::Cow;
use std::fmt::Display;
use std::io::Write;
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::Result;
use comfy_table::presets::NOTHING;
use pricetrail_model::{Availability, Observation, Offer};
use serde::Serialize;

use crate::bars::without_bars;

/// Stdout would take no more.
#[derive(Debug, thiserror::Error)]
#[error("cannot write the result: {0}")]
pub(crate) struct StdoutError(pub(crate) std::io::Error);

static IS_DIVERTED: AtomicBool = AtomicBool::new(false);

/// Sends results to stderr for a while, as those of one step of a larger command.
pub(crate) fn divert(is_diverted: bool) {
    IS_DIVERTED.store(is_diverted, Ordering::Relaxed);
}

pub(crate) fn write(bytes: &[u8]) -> Result<()> {
    let write = || match IS_DIVERTED.load(Ordering::Relaxed) {
        true => std::io::stderr().write_all(bytes),
        false => std::io::stdout().write_all(bytes),
    };
    Ok(without_bars(write).map_err(StdoutError)?)
}

/// Prints one line. Pass any text from a site through [`printable`] first.
pub(crate) fn line(text: impl Display) -> Result<()> {
    write(format!("{text}\n").as_bytes())
}

/// Prints each value as a line of JSON.
pub(crate) fn json<T: Serialize>(values: impl IntoIterator<Item = T>) -> Result<()> {
    let mut lines = Vec::new();
    for value in values {
        serde_json::to_writer(&mut lines, &value)?;
        lines.push(b'\n');
    }
    write(&lines)
}

/// Text from a site, with nothing left in it that a terminal would obey.
pub(crate) fn printable(text: &str) -> Cow<'_, str> {
    if text.contains(char::is_control) {
        text.replace(char::is_control, " ").into()
    } else {
        text.into()
    }
}

/// `1 page`, `2 pages`.
pub(crate) fn count(number: impl TryInto<u64>, noun: &str) -> String {
    let number = number.try_into().unwrap_or(u64::MAX);
    format!("{} {noun}{}", indicatif::HumanCount(number), if number == 1 { "" } else { "s" })
}

/// The value, or nothing.
pub(crate) fn or_blank(value: Option<impl ToString>) -> String {
    value.map(|value| value.to_string()).unwrap_or_default()
}

/// Prints aligned columns. A heading that ends in `>` is for numbers, and aligns them right.
pub(crate) fn table<const N: usize>(
    headings: [&str; N],
    rows: impl IntoIterator<Item = [String; N]>,
) -> Result<()> {
    let mut table = comfy_table::Table::new();
    table.load_style(NOTHING).set_header(headings.map(|heading| heading.trim_end_matches('>')));
    table.add_rows(rows.into_iter().map(|row| row.map(|cell| printable(&cell).into_owned())));
    for (column, heading) in table.column_iter_mut().zip(headings) {
        column.set_padding((0, 2));
        if heading.ends_with('>') {
            column.set_cell_alignment(comfy_table::CellAlignment::Right);
        }
    }
    let text = table.trim_fmt();
    let (heading, rest) = text.split_once('\n').unwrap_or((&text, ""));
    line(format!("{}\n{rest}", console::style(heading).bold()).trim_end())
}

/// A name, cut to fit a table.
pub(crate) fn short(text: &str) -> String {
    console::truncate_str(&printable(text), 40, "…").into_owned()
}

/// An offer's name, its variant or date, its price and its availability.
pub(crate) fn offer_cells(offer: &Offer) -> [String; 4] {
    let availability = Some(offer.availability).filter(|known| *known != Availability::Unknown);
    [
        short(offer.name.as_deref().unwrap_or_default()),
        short(&offer.which()),
        or_blank(offer.price_text()),
        or_blank(availability),
    ]
}

/// Prints observations as they come: JSON Lines, or a table for every few hundred.
pub(crate) struct Rows {
    json: bool,
    waiting: Vec<Observation>,
    printed: usize,
}

impl Rows {
    const AT_ONCE: usize = 500;

    pub(crate) fn new(json: bool) -> Self {
        Self { json, waiting: Vec::new(), printed: 0 }
    }

    pub(crate) fn push(&mut self, rows: Vec<Observation>) -> Result<()> {
        for row in rows {
            self.waiting.push(row);
            if self.waiting.len() == Self::AT_ONCE {
                self.flush()?;
            }
        }
        Ok(())
    }

    /// Prints the rest, and gives the number of all.
    pub(crate) fn finish(mut self) -> Result<usize> {
        if !self.waiting.is_empty() {
            self.flush()?;
        }
        Ok(self.printed)
    }

    fn flush(&mut self) -> Result<()> {
        self.printed += self.waiting.len();
        if self.json {
            return json(self.waiting.drain(..));
        }
        let cells = |row: Observation| {
            let [name, which, price, availability] = offer_cells(&row.offer);
            [
                name,
                which,
                price,
                availability,
                row.release.to_string(),
                row.observation_id.to_string(),
                or_blank(row.offer.url),
            ]
        };
        table(
            ["NAME", "VARIANT", "PRICE", "AVAILABILITY", "RELEASE", "OBSERVATION", "URL"],
            self.waiting.drain(..).map(cells),
        )
    }
}
