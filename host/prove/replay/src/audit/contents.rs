//! What one manifest lists: its captures, readings, attachments and batches.

use std::collections::HashSet;
use std::sync::Arc;

use anyhow::Result;
use bytes::Bytes;
use futures::{StreamExt, TryStreamExt, future, stream};
use pricetrail_archive::{CaptureEntry, Manifest, PeriodView, ReadingEntry, StoredManifest, keys};
use pricetrail_history::Rebuilt;
use pricetrail_model::{Digest, Outcome, ReleaseChoice};
use pricetrail_sandbox::HostFailure;
use pricetrail_tables::tables::{OBSERVATIONS, URLS};
use pricetrail_tables::{Origin, Parsed, Row, StoredBatch, TABLES, Table, decode_cells, rows};
use serde_json::Value;

use super::chain::Walk;
use super::{Audit, Damage};
use crate::expiry::{has_expired, what_is_left};

impl Audit<'_> {
    pub(super) async fn contents(
        &self,
        chain: &Walk,
        view: &PeriodView,
        manifest: &StoredManifest,
    ) -> Result<()> {
        let window = self.services.replayer.window() / 2;
        let picked: Vec<&CaptureEntry> =
            manifest.captures.iter().filter(|entry| self.filter.picks(entry)).collect();
        self.report().captures += picked.len() as u64;
        // A capture that has a reading is checked when that is.
        let unread: Vec<_> = picked
            .into_iter()
            .filter(|entry| view.readings_of(&entry.id).next().is_none())
            .map(|entry| self.unread(view, entry))
            .collect();
        stream::iter(unread).buffer_unordered(window).try_collect::<()>().await?;

        let readings = stream::iter(0..manifest.readings.len())
            .map(|index| self.reading(chain, view, manifest, &manifest.readings[index]));
        let (entries, readings): (Vec<ReadingEntry>, Vec<Parsed>) =
            readings.buffered(window).try_filter_map(future::ok).try_collect().await?;
        let mut rebuilt = Rebuilt { readings, urls: None };

        // Whatever is not divided by capture falls to one shard.
        let owner = self.selection.shard.owns(&manifest.key());
        if owner {
            let mut sound = true;
            for (key, sha256) in manifest.attached().collect::<Vec<_>>() {
                sound &= self.verified(&key, sha256).await?.is_some();
            }
            if let Some(urls) = manifest.urls.as_ref().filter(|_| sound) {
                rebuilt.urls = Some(
                    self.services.archive.url_set(&manifest.site, manifest.period, urls).await?,
                );
            }
        }
        let expected = Arc::new(Expected {
            whole: manifest.clone(),
            reproduced: Manifest { readings: entries, ..(**manifest).clone() },
            rebuilt,
        });
        let due = |table: &&Table| {
            owner || (Rebuilt::needs_pages(table) && !expected.rebuilt.readings.is_empty())
        };
        future::try_join_all(
            TABLES.into_iter().filter(due).map(|table| self.batch(table, expected.clone(), owner)),
        )
        .await?;
        Ok(())
    }

    async fn unread(&self, view: &PeriodView, entry: &CaptureEntry) -> Result<()> {
        if self
            .page(view, entry, true)
            .await?
            .is_some_and(|object| Digest::of(&object) != entry.sha256)
        {
            self.changed_page(entry);
        }
        Ok(())
    }

    fn changed_page(&self, entry: &CaptureEntry) {
        self.problem(
            entry.key(),
            Damage::Changed,
            format!("its SHA-256 is not {} (the page is {})", entry.sha256, entry.url),
        );
    }

    /// A capture's object, unless it is gone. It is counted on the `first` look only.
    async fn page(
        &self,
        view: &PeriodView,
        entry: &CaptureEntry,
        first: bool,
    ) -> Result<Option<Bytes>> {
        let has_expired = has_expired(self.services, view, entry);
        let object = match has_expired {
            true => what_is_left(&self.services.archive, entry).await?,
            false => self.services.archive.store().get(&entry.key()).await?,
        };
        self.services.progress.advance(first.into());
        match &object {
            None if has_expired => self.report().expired += u64::from(first),
            Some(stored) if !has_expired && !self.has_dictionary(entry, stored).await? => {
                let detail = format!("its dictionary is lost (the page is {})", entry.url);
                self.problem(entry.key(), Damage::Missing, detail);
                return Ok(None);
            }
            None => self.problem(
                entry.key(),
                Damage::Missing,
                format!("it is gone before its retention ran out (the page is {})", entry.url),
            ),
            Some(_) => {}
        }
        Ok(object)
    }

    /// A reading made again, if it is selected and comes out as it was committed.
    async fn reading(
        &self,
        chain: &Walk,
        view: &PeriodView,
        manifest: &StoredManifest,
        entry: &ReadingEntry,
    ) -> Result<Option<(ReadingEntry, Parsed)>> {
        let Some((capture, _)) =
            view.capture(&entry.capture).filter(|(capture, _)| self.filter.picks(capture))
        else {
            return Ok(None);
        };
        let first = view
            .readings_of(&entry.capture)
            .next()
            .is_some_and(|first| first.manifest.sequence == manifest.sequence);
        let object = self.page(view, capture, first).await?;
        let aborted = entry.outcome == Outcome::Aborted;
        if object.is_some() || !has_expired(self.services, view, capture) {
            let mut report = self.report();
            *(if aborted { &mut report.aborted } else { &mut report.readings }) += 1;
        }
        let Some(object) = object else { return Ok(None) };

        let replayed = match &chain.log {
            Some(log) if self.can_run(log, entry) => {
                let replayed = self.services.replay(view, log, entry, object.clone()).await;
                // What this machine cannot do is no damage to the archive.
                match replayed {
                    Err(error) if error.is::<HostFailure>() => return Err(error),
                    other => Some(other),
                }
            }
            _ => None,
        };
        let detail = match replayed {
            Some(Ok(parsed)) if parsed.reading.digest == entry.digest => {
                self.report().reproduced += u64::from(!aborted);
                return Ok(Some((entry.clone(), parsed)));
            }
            _ if Digest::of(&object) != capture.sha256 => {
                self.changed_page(capture);
                return Ok(None);
            }
            // The damage to its release has been named.
            None => return Ok(None),
            Some(Ok(parsed)) => {
                parsed.reading.reason.unwrap_or_else(|| "the digest differs".into())
            }
            Some(Err(error)) => format!("{error:#}"),
        };
        self.problem(
            capture.key(),
            Damage::Mismatch,
            format!("{} does not read it as {} says: {detail}", entry.release, manifest.key()),
        );
        Ok(None)
    }

    fn can_run(&self, log: &pricetrail_archive::ReleaseLog, entry: &ReadingEntry) -> bool {
        let Ok(release) = log.resolve(ReleaseChoice::Pinned(entry.release)) else {
            self.problem(
                keys::release_log(&entry.capture.site),
                Damage::Missing,
                format!("it has no {}, which readings name", entry.release),
            );
            return false;
        };
        let parts = self.parts();
        [keys::module(release.module), keys::selectors(release.selectors)]
            .iter()
            .all(|key| parts.get(key) == Some(&true))
    }

    async fn batch(
        &self,
        table: &'static Table,
        expected: Arc<Expected>,
        owner: bool,
    ) -> Result<()> {
        let Some(entry) = expected.whole.batch(table.name).cloned() else { return Ok(()) };
        let key = expected.whole.batch_key(table.name);
        self.report().batches += u64::from(owner);
        let store = self.services.archive.store();
        let Some(found) = StoredBatch::find(store, &expected.whole, &entry).await? else {
            let damage = store.get(&key).await?.map_or(Damage::Missing, |_| Damage::Changed);
            self.problem(key, damage, "`pricetrail audit --repair` makes it again from the pages");
            return Ok(());
        };
        self.report().spares += u64::from(owner && found.key != key);
        let (key, batch, as_committed) =
            (found.key, found.bytes, found.origin == Origin::Committed);
        if table.name == URLS.name && expected.rebuilt.urls.is_none() {
            return Ok(());
        }
        match self
            .services
            .replayer
            .sandbox()
            .await?
            .spawn(move || expected.compare(table, batch, entry.rows))
            .await
        {
            Ok(compared) => {
                self.report().observations +=
                    if table.name == OBSERVATIONS.name { compared } else { 0 }
            }
            Err(error) => self.problem(
                key,
                if as_committed { Damage::Mismatch } else { Damage::Changed },
                format!("{error:#}"),
            ),
        }
        Ok(())
    }
}

/// What a manifest's batches should hold.
struct Expected {
    whole: StoredManifest,
    /// The manifest with only the readings that were made again.
    reproduced: Manifest,
    rebuilt: Rebuilt,
}

impl Expected {
    /// Compares a stored batch with the rows that follow from the archive, and gives their number.
    fn compare(&self, table: &'static Table, batch: Bytes, committed_rows: u64) -> Result<u64> {
        let by_capture = Rebuilt::needs_pages(table);
        let reproduced: HashSet<String> =
            self.reproduced.readings.iter().map(|entry| entry.capture.to_string()).collect();
        let mut expected = rows(
            table,
            if by_capture { &self.reproduced } else { &self.whole },
            self.rebuilt.contents(),
        );
        let (mut total, mut compared) = (0, 0);
        for stored in decode_cells(table, batch)? {
            let stored = stored?;
            total += 1;
            let capture = stored.iter().find(|(column, _)| *column == "capture_id");
            let capture = capture.and_then(|(_, id)| id.as_str());
            if !by_capture || capture.is_some_and(|id| reproduced.contains(id)) {
                compared += 1;
                same_row(&stored, expected.next().as_ref())
                    .map_err(|error| error.context(format!("row {total}")))?;
            }
        }
        anyhow::ensure!(
            total == committed_rows && expected.next().is_none(),
            "its {total} rows are not all that the pages give"
        );
        Ok(compared)
    }
}

/// Only the columns that the batch has are compared, since it may be older than some.
fn same_row(stored: &[(&str, Value)], expected: Option<&Row>) -> Result<()> {
    let Some(expected) = expected else { anyhow::bail!("the pages give no such row") };
    for (column, value) in stored {
        let given = expected.get(*column).unwrap_or(&Value::Null);
        anyhow::ensure!(value == given, "{column} is {value}, where the archive gives {given}");
    }
    Ok(())
}
