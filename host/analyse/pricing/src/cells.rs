//! The kinds of cell that several imports read.

use pricetrail_catalogue::amount;
use pricetrail_model::{Amount, UsageError};
use pricetrail_registry::Currency;
use pricetrail_sheet::{NumberError, Numbers, Row, Sheet};
use rust_decimal::Decimal;

/// A cell's number, if it has one above zero.
pub(crate) fn positive(
    numbers: &Numbers<'_>,
    row: Row<'_>,
    column: usize,
) -> Result<Option<Amount>, UsageError> {
    match numbers.read(row, column) {
        Ok(number) => Ok(number.and_then(amount)),
        Err(NumberError::NotANumber(_)) => Ok(None),
        Err(NumberError::Ambiguous(error)) => Err(error),
    }
}

/// A cell's number. One that cannot be read is a mistake.
pub(crate) fn number(
    numbers: &Numbers<'_>,
    row: Row<'_>,
    column: Option<usize>,
) -> Result<Option<Decimal>, UsageError> {
    let read = column.map_or(Ok(None), |column| numbers.read(row, column));
    read.map_err(|(NumberError::NotANumber(error) | NumberError::Ambiguous(error))| error)
}

/// The ISO 4217 code that `text` is, or is the sign of.
pub(crate) fn currency(text: &str) -> Result<String, UsageError> {
    Ok(pricetrail_catalogue::currency(text).unwrap_or(text).parse::<Currency>()?.to_string())
}

/// The name of a sheet's file, without its folders.
pub(crate) fn source(sheet: &Sheet) -> &str {
    sheet.name().rsplit(['/', '\\']).next().unwrap_or_default()
}
