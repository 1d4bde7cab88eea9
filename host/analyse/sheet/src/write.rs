//! Writing CSV and xlsx.

use std::path::Path;

use anyhow::{Result, ensure};
use pricetrail_model::UsageError;
use rust_decimal::Decimal;
use rust_decimal::prelude::ToPrimitive;

use crate::formula;

const MAX_WORKSHEET_ROWS: usize = 1_048_575;
const MAX_CELL_CHARACTERS: usize = 32_767;

/// A kind of file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// UTF-8 with a byte order mark, which Excel needs, and commas.
    Csv,
    /// A workbook with one worksheet.
    Xlsx,
}

impl Format {
    /// The format that a file's name asks for.
    pub fn of(path: &Path) -> Result<Self, UsageError> {
        match path.extension().map(|end| end.to_string_lossy().to_lowercase()).as_deref() {
            Some("csv") => Ok(Self::Csv),
            Some("xlsx") => Ok(Self::Xlsx),
            _ => Err(UsageError::new(format!("{} must end in .csv or .xlsx", path.display()))),
        }
    }
}

/// A value to write. There is no way to write a formula.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Cell {
    /// Nothing.
    Empty,
    /// Text, whatever it looks like.
    Text(String),
    /// A number.
    Number(Decimal),
}

impl From<&str> for Cell {
    fn from(text: &str) -> Self {
        Self::Text(text.to_owned())
    }
}

impl From<String> for Cell {
    fn from(text: String) -> Self {
        Self::Text(text)
    }
}

impl<T: Into<Cell>> From<Option<T>> for Cell {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Empty, Into::into)
    }
}

impl Cell {
    /// A measure such as a score, rounded to `decimals`.
    pub fn rounded(value: f64, decimals: u32) -> Self {
        Decimal::from_f64_retain(value)
            .map_or(Self::Empty, |value| Self::Number(value.round_dp(decimals)))
    }
}

/// A whole file.
pub fn write(
    format: Format,
    header: &[&str],
    rows: impl Iterator<Item = Vec<Cell>>,
) -> Result<Vec<u8>> {
    match format {
        Format::Csv => csv(header, rows),
        Format::Xlsx => xlsx(header, rows),
    }
}

fn csv(header: &[&str], rows: impl Iterator<Item = Vec<Cell>>) -> Result<Vec<u8>> {
    let mut writer = csv::WriterBuilder::new()
        .terminator(csv::Terminator::CRLF)
        .from_writer(Vec::from("\u{feff}"));
    let header = header.iter().map(|title| Cell::from(*title)).collect();
    for row in std::iter::once(header).chain(rows) {
        writer.write_record(row.iter().map(|cell| match cell {
            Cell::Empty => String::new(),
            Cell::Text(text) => formula::escape(text).into_owned(),
            Cell::Number(number) => number.to_string(),
        }))?;
    }
    Ok(writer.into_inner()?)
}

fn xlsx(header: &[&str], rows: impl Iterator<Item = Vec<Cell>>) -> Result<Vec<u8>> {
    let mut workbook = rust_xlsxwriter::Workbook::new();
    let worksheet = workbook.add_worksheet();
    let bold = rust_xlsxwriter::Format::new().set_bold();
    // Without the text format, editing a cell would turn `007` into 7 and `=a` into a formula.
    let as_text = rust_xlsxwriter::Format::new().set_num_format("@");
    for (column, title) in (0..).zip(header) {
        worksheet.write_string_with_format(0, column, *title, &bold)?;
    }
    for (line, row) in (1..).zip(rows) {
        ensure!(
            line as usize <= MAX_WORKSHEET_ROWS,
            "xlsx holds {MAX_WORKSHEET_ROWS} rows: write CSV"
        );
        for (column, cell) in (0..).zip(row) {
            match cell {
                Cell::Empty => continue,
                Cell::Text(text) => {
                    let text: String = text.chars().take(MAX_CELL_CHARACTERS).collect();
                    worksheet.write_string_with_format(line, column, text, &as_text)?
                }
                Cell::Number(number) => worksheet.write(line, column, number.to_f64())?,
            };
        }
    }
    worksheet.set_freeze_panes(1, 0)?.set_autofit_max_width(400).autofit();
    Ok(workbook.save_to_buffer()?)
}
