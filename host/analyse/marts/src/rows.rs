//! One view read whole, for a command that has no use for the others.

use std::path::PathBuf;

use anyhow::{Context, Result};
use pricetrail_store::Store;
use serde::de::DeserializeOwned;

use crate::table::Table;
use crate::views::{copies_of, on_disk};
use crate::{Publication, Record};

impl Publication {
    /// The rows of a view that `wanted` accepts.
    pub async fn rows<T: Record>(
        &self,
        work: &Store,
        mut wanted: impl FnMut(&T) -> bool,
    ) -> Result<Vec<T>> {
        let (copies, mut paths) = (copies_of(work)?, Vec::new());
        let lack = || format!("the published views lack {}; run `pricetrail transform`", T::VIEW);
        for file in &self.views.get(T::VIEW).with_context(lack)?.files {
            paths.push(on_disk(work, self.key(file), copies.as_ref()).await?);
        }
        rows_in(paths)?.filter(|row| row.as_ref().map_or(true, &mut wanted)).collect()
    }
}

/// The rows in the files that dbt's script wrote of one model, in order.
pub fn rows_in<T: DeserializeOwned>(
    paths: Vec<PathBuf>,
) -> Result<impl Iterator<Item = Result<T>> + use<T>> {
    Ok(Table::open(paths)?.into_groups().flat_map(|rows| match rows {
        Ok(rows) => rows.into_iter().map(Ok).collect(),
        Err(error) => vec![Err(error)],
    }))
}
