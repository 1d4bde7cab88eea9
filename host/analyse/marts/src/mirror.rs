//! A local copy of a bucket's batches, for DuckDB.
//!
//! DuckDB could read a bucket itself, but only with an extension to download and credentials of
//! another kind. Batches never change, so each is fetched once.

use std::collections::HashSet;

use anyhow::Result;
use futures::{StreamExt, TryStreamExt, stream};
use pricetrail_archive::keys::{LEDGERS, ROWS};
use pricetrail_store::{Store, WorkStore};
use pricetrail_tables::TABLES;
use pricetrail_tables::tables::MANIFESTS;

const AT_ONCE: usize = 16;

/// Copies what `local` lacks. A manifest's own row comes last, as in the archive, so that a copy
/// that was cut short is taken up again.
pub(crate) async fn update(archive: &Store, local: &WorkStore) -> Result<()> {
    let folder = format!("{ROWS}{}/", MANIFESTS.name);
    let commits = lacking(archive, local, &folder).await?.into_iter().map(|key| {
        let place = &key[folder.len()..];
        TABLES.iter().map(|table| format!("{ROWS}{}/{place}", table.name)).collect()
    });
    let ledgers = lacking(archive, local, LEDGERS).await?.into_iter().map(|key| vec![key]);
    let groups: Vec<Vec<String>> = commits.chain(ledgers).collect();
    let copy = |keys: Vec<String>| async move {
        for key in keys {
            // A manifest has no batch for a table to which it adds no rows.
            if let Some(batch) = archive.get(&key).await? {
                local.put(&key, batch).await?;
            }
        }
        Ok(())
    };
    stream::iter(groups).map(Ok).try_for_each_concurrent(AT_ONCE, copy).await
}

async fn lacking(archive: &Store, local: &Store, folder: &str) -> Result<Vec<String>> {
    let held: HashSet<String> = local.list(folder).await?.into_iter().collect();
    Ok(archive.list(folder).await?.into_iter().filter(|key| !held.contains(key)).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn a_batch_is_copied_once_its_manifest_is_there() {
        let folder = tempfile::tempdir().unwrap();
        let archive = WorkStore::open("archive", folder.path()).await.unwrap();
        let local = WorkStore::open("local", folder.path()).await.unwrap();
        let [manifest, rows] = ["manifests", "observations"]
            .map(|table| format!("rows/{table}/site=a/period=2027-W01/0000000001.parquet"));

        archive.put(&rows, "rows".into()).await.unwrap();
        update(&archive, &local).await.unwrap();
        assert!(local.list(ROWS).await.unwrap().is_empty());

        archive.put(&manifest, "manifest".into()).await.unwrap();
        update(&archive, &local).await.unwrap();
        assert_eq!(local.list(ROWS).await.unwrap(), [manifest, rows]);
    }
}
