//! Appending to the archive's ledgers, without storing the same rows twice.

use anyhow::Result;
use pricetrail_history::Services;
use pricetrail_tables::{Ledger, Row, Table};
use serde::Serialize;

/// What an import found.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct Imported {
    /// The rows that the file gave.
    pub rows: usize,
    /// Whether they were stored. They are not if the last import gave the same.
    pub is_new: bool,
}

pub(crate) fn ledger(services: &Services, table: &'static Table) -> Ledger {
    Ledger::new(services.archive.store(), table)
}

/// Whether a table's last batch holds just these rows.
pub(crate) async fn ends_with(
    ledger: &Ledger,
    mut rows: impl Iterator<Item = Row>,
) -> Result<bool> {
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
pub(crate) async fn append_changed<I: Iterator<Item = Row>>(
    services: &Services,
    table: &'static Table,
    rows: impl Fn() -> I,
) -> Result<bool> {
    let ledger = ledger(services, table);
    Ok(!ends_with(&ledger, rows()).await?
        && ledger.append(services.clock.now(), rows).await?.is_some())
}
