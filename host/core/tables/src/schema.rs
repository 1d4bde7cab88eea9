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
            Scope::Site => &crate::tables::COMMON,
            Scope::Workspace => &crate::workspace_tables::COMMON,
        };
        common.iter().chain(self.own_columns)
    }
}
