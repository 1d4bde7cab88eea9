//! One view read whole, for a command that has no use for the others.

use std::path::PathBuf;

use anyhow::Result;
use pricetrail_model::UsageError;
use pricetrail_store::Store;
use serde::de::DeserializeOwned;

use crate::table::Table;
use crate::views::{copies_of, on_disk};
use crate::{Publication, Record};

/// All the rows of a view, as they were last published.
pub async fn published<T: Record>(work: &Store) -> Result<Vec<T>> {
    let none = || UsageError::new("no marts are published yet: run `pricetrail transform`");
    Ok(read(work, |_| true).await?.ok_or_else(none)?)
}

/// The rows that `wanted` accepts, of a view that `advise` fills.
pub async fn published_advice<T: Record>(
    work: &Store,
    wanted: impl FnMut(&T) -> bool,
) -> Result<Vec<T>> {
    let none = || UsageError::new("no advice is published yet: run `pricetrail advise`");
    Ok(read(work, wanted).await?.ok_or_else(none)?)
}

async fn read<T: Record>(
    work: &Store,
    mut wanted: impl FnMut(&T) -> bool,
) -> Result<Option<Vec<T>>> {
    let Some(publication) = Publication::current(work).await? else { return Ok(None) };
    let Some(view) = publication.views.get(T::VIEW) else { return Ok(None) };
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
