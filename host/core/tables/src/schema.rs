//! What a table is made of.

use self::Kind::{Date, Integer, Text, Timestamp};

/// One row, by column name. Amounts, dates and times are strings, as `--json` prints them.
pub type Row = serde_json::Map<String, serde_json::Value>;

/// A column's type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// UTF-8 text.
    Text,
    /// A JSON value stored as text, which every engine reads alike.
    Json,
    /// A 64-bit integer.
    Integer,
    /// True or false.
    Boolean,
    /// A decimal of 38 digits, 9 of them after the point: BigQuery's `NUMERIC`.
    Amount,
    /// A calendar date.
    Date,
    /// An instant, in microseconds of UTC.
    Timestamp,
}

/// A column. Later releases may add columns that are not required, and change none.
#[derive(Clone, Copy, Debug)]
pub struct Column {
    /// Its name.
    pub name: &'static str,
    /// Its type.
    pub kind: Kind,
    /// Whether every row has a value.
    pub required: bool,
    /// What it means.
    pub description: &'static str,
}

/// Whose history a table holds, which decides where its batches are and what commits them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope {
    /// Each site's. A manifest commits its batches.
    Site,
    /// The workspace's. Its batches are numbered from 1, and creating the next one is the commit.
    Workspace,
}

/// An append-only table.
#[derive(Debug)]
pub struct Table {
    /// Its name.
    pub name: &'static str,
    /// What one row is.
    pub description: &'static str,
    /// Whose history it holds.
    pub scope: Scope,
    pub(crate) own_columns: &'static [Column],
}

impl Table {
    /// Its columns: those that every table of its scope has, then its own.
    pub fn columns(&self) -> impl Iterator<Item = &'static Column> + use<> {
        let common: &[Column] = match self.scope {
            Scope::Site => &OF_EVERY_SITE_TABLE,
            Scope::Workspace => &OF_EVERY_LEDGER,
        };
        common.iter().chain(self.own_columns)
    }
}

pub(crate) const fn required(name: &'static str, kind: Kind, description: &'static str) -> Column {
    Column { name, kind, required: true, description }
}

pub(crate) const fn optional(name: &'static str, kind: Kind, description: &'static str) -> Column {
    Column { name, kind, required: false, description }
}

#[rustfmt::skip]
const OF_EVERY_SITE_TABLE: [Column; 5] = [
    required("site", Text, "The site's id: its first name in the registry."),
    required("period", Text, "The UTC day (2027-01-04) or ISO week (2027-W01) that the row is about."),
    required("period_start", Date, "The period's first day."),
    required("manifest", Integer, "The sequence number of the site's manifest that commits the row. Higher is later."),
    required("batch_id", Text, "The file that the row came in, as <table>/<site>/<manifest>."),
];

#[rustfmt::skip]
const OF_EVERY_LEDGER: [Column; 3] = [
    required("sequence", Integer, "The number of the batch that the row came in. Higher is later."),
    required("batch_id", Text, "The file that the row came in, as <table>/<sequence>."),
    required("recorded_at", Timestamp, "When the batch was written."),
];
