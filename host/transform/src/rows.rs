//! A whole view's rows, as a type of the caller's.

use anyhow::{Context, Result};
use parquet::arrow::arrow_reader::ParquetRecordBatchReaderBuilder;
use parquet::file::reader::ChunkReader;
use pricetrail_store::Store;
use serde::de::DeserializeOwned;

use crate::Publication;

/// The rows of a view that `wanted` accepts, or `None` if it was never published.
pub async fn published_rows<T: DeserializeOwned + 'static>(
    work: &Store,
    view: &str,
    mut wanted: impl FnMut(&T) -> bool,
) -> Result<Option<Vec<T>>> {
    let Some(publication) = Publication::current(work).await? else { return Ok(None) };
    let Some(view) = publication.views.get(view) else { return Ok(None) };
    let mut rows = Vec::new();
    for file in &view.files {
        let key = publication.key(file);
        let damaged = || format!("cannot read {}; run `pricetrail transform`", work.locate(&key));
        for row in decode(work.get(&key).await?.with_context(damaged)?).with_context(damaged)? {
            rows.extend(Some(row.with_context(damaged)?).filter(&mut wanted));
        }
    }
    Ok(Some(rows))
}

/// The rows of a file that dbt's script wrote.
pub fn decode<T: DeserializeOwned, R: ChunkReader + 'static>(
    file: R,
) -> Result<impl Iterator<Item = Result<T>> + use<T, R>> {
    let batches = ParquetRecordBatchReaderBuilder::try_new(file)?.build()?;
    let batches = batches.map(|batch| Ok(serde_arrow::from_record_batch::<Vec<T>>(&batch?)?));
    Ok(batches.flat_map(|rows: Result<Vec<T>>| match rows {
        Ok(rows) => rows.into_iter().map(Ok).collect(),
        Err(error) => vec![Err(error)],
    }))
}
