//! One view read whole, for a command that has no use for the others.

use std::path::PathBuf;

use crate::transform::Publication;
use anyhow::Result;
use pricetrail_store::Store;
use serde::de::DeserializeOwned;

use crate::views::table::Table;
use crate::views::views::{copies_of, on_disk};

/// The rows of a view that `wanted` accepts, or `None` if it was never published.
pub async fn published_rows<T: DeserializeOwned>(
    work: &Store,
    view: &str,
    mut wanted: impl FnMut(&T) -> bool,
) -> Result<Option<Vec<T>>> {
    let Some(publication) = Publication::current(work).await? else { return Ok(None) };
    let Some(view) = publication.views.get(view) else { return Ok(None) };
    let (copies, mut paths) = (copies_of(work)?, Vec::new());
    for file in &view.files {
        paths.push(on_disk(work, publication.key(file), copies.as_ref()).await?);
    }
    let rows = rows_in(paths)?.filter(|row| row.as_ref().map_or(true, &mut wanted));
    rows.collect::<Result<_>>().map(Some)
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
