//! Markdown advice that carries its evidence, and what came of it.
//!
//! [`Rules`] are a workspace's `advice.toml`. [`advise`] stores them as rows, has dbt apply them,
//! and appends each new [`Recommendation`] to the archive. [`export`] makes the file that a person
//! uploads, and [`import_applied`] and [`import_sales`] bring back what dbt measures outcomes from.
//! [`views`] reads the published results. All calculation is in `dbt/models/advice`.

mod applied;
mod export;
mod recommendation;
mod rules;
mod run;
mod sales;
mod values;
pub mod views;

use anyhow::Result;
use jiff::civil::Date;
use pricetrail_history::Services;
use pricetrail_model::{Cadence, Period, UsageError};
use pricetrail_sheet::{NumberError, Numbers};
use pricetrail_tables::{Ledger, Row, Table};
use rust_decimal::Decimal;
use serde::Serialize;

pub use crate::advice::applied::{applied_sheet, import_applied};
pub use crate::advice::export::{Export, Selection, export};
pub use crate::advice::recommendation::{Advice, Evidence, Item, Recommendation, RecommendationId};
pub use crate::advice::rules::Rules;
pub use crate::advice::run::{Build, advise};
pub use crate::advice::sales::{import_sales, sales_sheet};
pub use crate::advice::values::Country;

/// What an import found.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct Imported {
    /// The rows that the file gave.
    pub rows: usize,
    /// Whether they were stored. They are not if the last import gave the same.
    pub is_new: bool,
}

fn ledger(services: &Services, table: &'static Table) -> Ledger {
    Ledger::new(services.archive.store(), table)
}

/// The UTC day by which advice is fresh or stale.
pub fn today(services: &Services) -> Date {
    Period::containing(services.clock.now(), Cadence::Daily).first_day()
}

/// The last day that a file may name. East of Greenwich, today may be tomorrow in UTC.
fn latest_day(services: &Services) -> Date {
    today(services).saturating_add(jiff::Span::new().days(1))
}

/// A cell's number. Neither import can go on without one that it cannot read.
fn number(
    numbers: &Numbers<'_>,
    row: pricetrail_sheet::Row<'_>,
    column: Option<usize>,
) -> Result<Option<Decimal>, UsageError> {
    let read = column.map_or(Ok(None), |column| numbers.read(row, column));
    read.map_err(|(NumberError::NotANumber(error) | NumberError::Ambiguous(error))| error)
}

/// Whether a table's last batch holds just these rows.
async fn ends_with(ledger: &Ledger, mut rows: impl Iterator<Item = Row>) -> Result<bool> {
    let head = ledger.head(0).await?;
    if head > 0 {
        for stored in ledger.read(head).await? {
            let (stored, Some(row)) = (stored?, rows.next()) else { return Ok(false) };
            if row.iter().any(|(column, value)| stored.get(column) != Some(value)) {
                return Ok(false);
            }
        }
    }
    Ok(rows.next().is_none())
}

/// Appends the rows unless the last batch holds just these, and says whether it did.
async fn append_changed<I: Iterator<Item = Row>>(
    services: &Services,
    table: &'static Table,
    rows: impl Fn() -> I,
) -> Result<bool> {
    let ledger = ledger(services, table);
    Ok(!ends_with(&ledger, rows()).await?
        && ledger.append(services.clock.now(), rows).await?.is_some())
}
