//! Reading and appending to a table that belongs to no site.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use anyhow::{Context, Result, ensure};
use jiff::Timestamp;
use pricetrail_archive::keys;
use pricetrail_model::Digest;
use pricetrail_store::{ArchiveStore, Created};

use crate::{Origin, Row, Table, decode, encode};

/// One of the [`LEDGERS`](crate::LEDGERS): batches numbered from 1, with no gap.
#[derive(Clone)]
pub struct Ledger {
    store: ArchiveStore,
    table: &'static Table,
    /// A batch that is known to exist, so that those before it need not be listed again.
    known: Arc<AtomicU64>,
}

impl Ledger {
    /// The batches of `table` in `store`.
    pub fn new(store: &ArchiveStore, table: &'static Table) -> Self {
        Self { store: store.clone(), table, known: Arc::default() }
    }

    /// Where one batch stands in the archive.
    pub fn key(&self, sequence: u64) -> String {
        format!("{}{sequence:010}.parquet", self.folder())
    }

    /// The empty object that announces a batch, and lets an audit notice that it was changed.
    pub fn marker(&self, sequence: u64, sha256: Digest) -> String {
        format!("{}{sequence:010}.{sha256}", self.folder())
    }

    /// The number of the last batch, or 0. It lists only what follows the batch `known`.
    pub async fn head(&self, known: u64) -> Result<u64> {
        let mut head = known.max(self.known.load(Ordering::Relaxed));
        let keys = self.store.list_after(&self.folder(), &self.key(head)).await?;
        for key in keys.iter().filter(|key| key.ends_with(".parquet")) {
            head += 1;
            let expected = self.key(head);
            ensure!(*key == expected, "{expected} is missing from the archive, which has {key}");
        }
        self.known.fetch_max(head, Ordering::Relaxed);
        Ok(head)
    }

    /// The rows of one batch.
    pub async fn read(
        &self,
        sequence: u64,
    ) -> Result<impl Iterator<Item = Result<Row>> + Send + use<>> {
        let key = self.key(sequence);
        let bytes = self.store.get(&key).await?;
        let bytes = bytes.with_context(|| format!("{key} is missing from the archive"))?;
        decode(self.table, bytes).with_context(|| format!("cannot read {key}"))
    }

    /// Commits `rows` as the next batch, and gives its number. No rows make no batch.
    ///
    /// Rows carry their batch's number, so a writer that loses the race asks for them again.
    pub async fn append<I: Iterator<Item = Row>>(
        &self,
        now: Timestamp,
        rows: impl Fn() -> I,
    ) -> Result<Option<u64>> {
        loop {
            let sequence = self.head(0).await? + 1;
            let mut rows = rows().peekable();
            if rows.peek().is_none() {
                return Ok(None);
            }
            if self.append_as(sequence, now, rows).await? {
                return Ok(Some(sequence));
            }
        }
    }

    /// Commits `rows` as the batch after the head that the caller saw. It gives false if another
    /// writer came first.
    pub async fn append_as(
        &self,
        sequence: u64,
        now: Timestamp,
        rows: impl Iterator<Item = Row>,
    ) -> Result<bool> {
        let (batch_id, now) = (format!("{}/{sequence}", self.table.name), now.to_string());
        let stamped = rows.map(|mut row| {
            row.insert("sequence".into(), sequence.into());
            row.insert("batch_id".into(), batch_id.as_str().into());
            row.insert("recorded_at".into(), now.as_str().into());
            row
        });
        let (bytes, _) = encode(self.table, stamped, Origin::Committed)?.context("no rows")?;
        let key = self.key(sequence);
        self.store.create(&self.marker(sequence, Digest::of(&bytes)), Default::default()).await?;
        Ok(self.store.create(&key, bytes.clone()).await? == Created::New
            || self.store.get(&key).await? == Some(bytes))
    }

    /// Where its batches and their markers stand in the archive.
    pub fn folder(&self) -> String {
        format!("{}{}/", keys::LEDGERS, self.table.name)
    }
}
