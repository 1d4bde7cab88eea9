//! The table in a file, whatever the file's format.

use std::fmt::Display;

use pricetrail_model::UsageError;
use unicode_normalization::UnicodeNormalization;

use crate::{DateOrder, DecimalMark, delimited, workbook};
use pricetrail_model::text::squash;

/// The largest file, and the most text that a workbook may unpack to.
pub const MAX_BYTES: usize = 1 << 30;
/// The longest cell. A spreadsheet holds far less, but a shop's export may have whole pages of HTML.
const MAX_CELL_BYTES: usize = 1 << 20;
/// How much of a cell is compared with the names of columns.
const MAX_TITLE_CHARACTERS: usize = 1_000;
/// The most cells, empty ones before a row's last included.
const MAX_CELLS: usize = 100_000_000;
/// How many rows that are not empty may stand above the header.
const MAX_TITLE_ROWS: usize = 50;

/// What a file cannot always say about itself.
#[derive(Clone, Debug, Default)]
pub struct ReadOptions {
    /// The encoding of a CSV file with no byte order mark, such as `windows-1252`. Default: UTF-8.
    pub encoding: Option<String>,
    /// Settles `1.234` where no other number does.
    pub decimal: Option<DecimalMark>,
    /// Settles `03/04/2027` where no other date does.
    pub dates: Option<DateOrder>,
    /// The worksheet, where several have the header.
    pub worksheet: Option<String>,
}

/// A column to look for. Case, accents, spaces and punctuation do not count.
#[derive(Clone, Copy, Debug)]
pub struct Wanted<'a> {
    /// Its proper name.
    pub name: &'a str,
    /// Its other names, the likeliest first.
    pub spellings: &'a [&'a str],
}

impl Wanted<'_> {
    /// Its proper name, then the others.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        std::iter::once(self.name).chain(self.spellings.iter().copied())
    }

    fn find(&self, header: &[String]) -> Option<usize> {
        let header: Vec<String> = header.iter().map(|title| squash(title)).collect();
        self.names().map(squash).find_map(|name| header.iter().position(|title| *title == name))
    }
}

/// A header and the rows below it.
#[derive(Debug)]
pub struct Sheet {
    name: String,
    header: Vec<String>,
    pub(crate) decimal: Option<DecimalMark>,
    pub(crate) dates: Option<DateOrder>,
    /// Every cell's text, back to back: millions of small strings would take several times as much.
    text: String,
    /// Where each cell ends in `text`, and whether a workbook stored it as a number.
    cells: Vec<(u32, bool)>,
    /// Each row's line in the file, and its range of `cells`.
    rows: Vec<(u64, std::ops::Range<u32>)>,
}

impl Sheet {
    /// Reads a CSV or xlsx file, which errors call `name`. Its header is the first row that has
    /// all `required` columns.
    pub fn read(
        name: &str,
        bytes: &[u8],
        options: &ReadOptions,
        required: &[Wanted<'_>],
    ) -> Result<Self, UsageError> {
        let mut finder = Finder { name, required, options, nearest: None, titles: 0 };
        Self::check_size(name, bytes.len() as u64)?;
        let found = match bytes {
            [0xD0, 0xCF, 0x11, 0xE0, ..] => {
                return Err(UsageError::new(format!(
                    "{name} is an old .xls or has a password: save it as plain .xlsx or CSV"
                )));
            }
            [b'P', b'K', 3, 4, ..] => workbook::read(bytes, options, &mut finder)?,
            _ => delimited::read(bytes, options, &mut finder)?,
        };
        found.ok_or_else(|| finder.failure())
    }

    /// Refuses a file of this size if it is too large, so that it need not be read first.
    pub fn check_size(name: &str, bytes: u64) -> Result<(), UsageError> {
        match bytes > MAX_BYTES as u64 {
            true => Err(UsageError::new(format!("{name} is over the limit of 1 GiB"))),
            false => Ok(()),
        }
    }

    /// What errors call the file.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The columns' titles.
    pub fn header(&self) -> &[String] {
        &self.header
    }

    /// The index of a column, if the header has it.
    pub fn column(&self, wanted: Wanted<'_>) -> Option<usize> {
        wanted.find(&self.header)
    }

    /// The rows below the header, without the empty ones and repeats of the header.
    pub fn rows(&self) -> impl Iterator<Item = Row<'_>> {
        self.rows.iter().map(|(line, cells)| Row {
            sheet: self,
            line: *line,
            first: cells.start as usize,
            count: cells.len(),
        })
    }

    pub(crate) fn push<'a>(
        &mut self,
        line: u64,
        cells: impl Iterator<Item = (&'a str, bool)> + Clone,
    ) -> Result<(), UsageError> {
        let texts = cells.clone().map(|(text, _)| trim(text));
        if texts.clone().all(str::is_empty) || texts.eq(self.header.iter().map(String::as_str)) {
            return Ok(());
        }
        let first = self.cells.len() as u32;
        for (text, numeric) in cells {
            if text.len() > MAX_CELL_BYTES {
                return Err(self.mistake(line, "a cell is over the limit of 1 MiB"));
            }
            match trim(text) {
                text if text.is_ascii() => self.text.push_str(text),
                text => self.text.extend(text.nfc().map(|c| if c == '\u{a0}' { ' ' } else { c })),
            }
            if self.text.len() > MAX_BYTES || self.cells.len() >= MAX_CELLS {
                return Err(self.mistake(line, "over the limit of 100 million cells or 1 GiB"));
            }
            self.cells.push((self.text.len() as u32, numeric));
        }
        self.rows.push((line, first..self.cells.len() as u32));
        Ok(())
    }

    pub(crate) fn mistake(&self, line: u64, message: impl Display) -> UsageError {
        UsageError::new(format!("{}, line {line}: {message}", self.name))
    }
}

fn trim(text: &str) -> &str {
    text.trim_matches(|c: char| c.is_whitespace() || matches!(c, '\0' | '\u{200b}' | '\u{feff}'))
}

/// One row of a [`Sheet`].
#[derive(Clone, Copy, Debug)]
pub struct Row<'a> {
    sheet: &'a Sheet,
    line: u64,
    first: usize,
    count: usize,
}

impl<'a> Row<'a> {
    /// A cell's trimmed text, unless it is empty or there is no such column.
    pub fn text(self, column: impl Into<Option<usize>>) -> Option<&'a str> {
        self.cell(column.into()?).map(|(text, _)| text)
    }

    /// An error that names the file and this row's line.
    pub fn mistake(self, message: impl Display) -> UsageError {
        self.sheet.mistake(self.line, message)
    }

    /// Its line in the file, or its row in the worksheet, from 1.
    pub fn line(self) -> u64 {
        self.line
    }

    pub(crate) fn cell(self, column: usize) -> Option<(&'a str, bool)> {
        let at = (column < self.count).then_some(self.first + column)?;
        let start = at.checked_sub(1).map_or(0, |before| self.sheet.cells[before].0);
        let (end, numeric) = self.sheet.cells[at];
        (start < end).then(|| (&self.sheet.text[start as usize..end as usize], numeric))
    }
}

/// Looks for the header, and remembers the row that came nearest for the error message.
pub(crate) struct Finder<'a> {
    pub(crate) name: &'a str,
    required: &'a [Wanted<'a>],
    options: &'a ReadOptions,
    nearest: Option<((usize, usize), Vec<String>)>,
    titles: usize,
}

impl Finder<'_> {
    /// Starts on another worksheet, or with another separator.
    pub(crate) fn restart(&mut self) {
        self.titles = 0;
    }

    /// Whether the header would have come by now.
    pub(crate) fn gave_up(&self) -> bool {
        self.titles > MAX_TITLE_ROWS
    }

    /// An empty sheet with this row as its header, if it is one.
    pub(crate) fn offer<'a>(&mut self, row: impl Iterator<Item = &'a str>) -> Option<Sheet> {
        let header: Vec<String> =
            row.map(|title| trim(title).chars().take(MAX_TITLE_CHARACTERS).collect()).collect();
        let found = self.required.iter().filter(|wanted| wanted.find(&header).is_some()).count();
        let filled = header.iter().filter(|title| !title.is_empty()).count();
        if found == self.required.len() && filled > 0 {
            let (name, &ReadOptions { decimal, dates, .. }) = (self.name.to_owned(), self.options);
            let (text, cells, rows) = Default::default();
            return Some(Sheet { name, header, decimal, dates, text, cells, rows });
        }
        if filled > 0 {
            self.titles += 1;
            if self.nearest.as_ref().is_none_or(|(best, _)| (found, filled) > *best) {
                self.nearest = Some(((found, filled), header));
            }
        }
        None
    }

    fn failure(&self) -> UsageError {
        let Some((_, row)) = &self.nearest else {
            return UsageError::new(format!("{} is empty", self.name));
        };
        let missing = self.required.iter().filter(|wanted| wanted.find(row).is_none());
        let missing: Vec<String> = missing.map(|wanted| format!("`{}`", wanted.name)).collect();
        let shown: String = row.join(", ").chars().take(200).collect();
        UsageError::new(format!(
            "{} has no column {}. The row most like a header is {shown:?}: add or rename the \
             column. At most {MAX_TITLE_ROWS} rows may stand above the header",
            self.name,
            missing.join(" or "),
        ))
    }
}
