//! Reading stored observations.

use std::collections::HashSet;
use std::sync::Arc;

use anyhow::{Context, Result};
use futures::stream::BoxStream;
use futures::{StreamExt, TryStreamExt, stream};
use pricetrail_archive::{Belief, PeriodView, ReadingRef, StoredManifest};
use pricetrail_model::{CaptureId, DateRange, Observation, SiteId};
use pricetrail_tables::tables::OBSERVATIONS;
use pricetrail_tables::{Table, decode, decode_columns, observation};
use serde::de::DeserializeOwned;

use crate::Services;

/// How many periods are read ahead of the one in use.
const PERIODS_AHEAD: usize = 4;

/// A part of history.
#[derive(Clone, Debug, Default)]
pub struct Scope {
    /// These sites, or every site that has a history if there are none.
    pub sites: Vec<SiteId>,
    /// The days on which the pages were captured.
    pub range: DateRange,
}

/// A few columns of a table whose rows belong to readings. They decode far faster than whole rows.
pub trait Excerpt: DeserializeOwned + Send + 'static {
    /// The table.
    const TABLE: &'static Table;
    /// The columns, which are named as the fields are.
    const COLUMNS: &'static [&'static str];

    /// The capture that the row was read from.
    fn capture(&self) -> &CaptureId;
}

impl Services {
    /// The ids of a scope's sites, in order. A name that neither the archive nor the registry knows is an error.
    pub async fn sites(&self, scope: &Scope) -> Result<Vec<SiteId>> {
        let mut sites = Vec::from_iter(scope.sites.iter().map(|site| self.workspace.id_of(site)));
        for site in sites.iter().filter(|site| !self.workspace.has_site(site)) {
            if self.archive.head_sequence(site).await? == 0 {
                self.workspace.site(site)?;
            }
        }
        sites.sort();
        sites.dedup();
        if sites.is_empty() { self.archive.sites().await } else { Ok(sites) }
    }

    /// Each period of a scope that has manifests, by site and then by time.
    pub fn periods<'a>(&'a self, scope: &'a Scope) -> BoxStream<'a, Result<Arc<PeriodView>>> {
        stream::once(self.sites(scope))
            .map_ok(|sites| stream::iter(sites).map(Ok))
            .try_flatten()
            .map_ok(move |site| async move {
                let periods = self.archive.periods(&site, scope.range).await?;
                anyhow::Ok(
                    stream::iter(periods).map(move |period| anyhow::Ok((site.clone(), period))),
                )
            })
            .try_buffered(PERIODS_AHEAD)
            .try_flatten()
            .map_ok(move |(site, period)| async move {
                self.archive.period(&site, period).await.map(Arc::new)
            })
            .try_buffered(PERIODS_AHEAD)
            .try_filter(|view| std::future::ready(!view.manifests().is_empty()))
            .boxed()
    }

    /// The observations of a scope that `belief` takes for true, a batch at a time, in the order committed.
    pub fn observations<'a>(
        &'a self,
        scope: &'a Scope,
        belief: Belief,
    ) -> BoxStream<'a, Result<Vec<Observation>>> {
        let of_period = move |view: Arc<PeriodView>| {
            let is_wanted =
                |reading: &ReadingRef<'_>| scope.range.contains(reading.capture.captured_at);
            let batches = self.observations_of(view.readings(belief).filter(is_wanted));
            batches.map_ok(move |mut rows| {
                rows.retain(|row| view.believes(&row.observation_id, belief));
                rows
            })
        };
        self.periods(scope).map_ok(of_period).try_flatten().boxed()
    }

    /// The stored observations of some readings, held ones too. The readings must be in the order committed.
    pub fn observations_of<'a, 'b>(
        &'a self,
        readings: impl IntoIterator<Item = ReadingRef<'b>>,
    ) -> BoxStream<'a, Result<Vec<Observation>>> {
        let read = move |(manifest, captures)| self.observations_in(manifest, captures);
        stream::iter(by_manifest(readings)).map(read).buffered(2).boxed()
    }

    /// A few columns of the stored rows of some readings, which must be in the order committed.
    pub async fn excerpts<T: Excerpt>(&self, readings: &[ReadingRef<'_>]) -> Result<Vec<T>> {
        let mut all = Vec::new();
        for (manifest, captures) in by_manifest(readings.iter().copied()) {
            let Some(batch) = self.batch(&manifest, T::TABLE).await? else { continue };
            let rows = tokio::task::spawn_blocking(|| decode_columns(T::TABLE, batch, T::COLUMNS));
            let rows: Vec<T> = rows
                .await?
                .with_context(|| format!("{} is unreadable", manifest.batch_key(T::TABLE.name)))?;
            all.extend(rows.into_iter().filter(|row| captures.contains(row.capture())));
        }
        Ok(all)
    }

    async fn observations_in(
        &self,
        manifest: StoredManifest,
        captures: HashSet<CaptureId>,
    ) -> Result<Vec<Observation>> {
        let Some(batch) = self.batch(&manifest, &OBSERVATIONS).await? else {
            return Ok(Vec::new());
        };
        let decode = move || {
            let mut observations = decode(&OBSERVATIONS, batch)?
                .map(|row| observation(row?))
                .collect::<Result<Vec<_>>>()?;
            observations.retain(|observation| captures.contains(&observation.capture_id));
            anyhow::Ok(observations)
        };
        tokio::task::spawn_blocking(decode)
            .await?
            .with_context(|| format!("{} is unreadable", manifest.batch_key(OBSERVATIONS.name)))
    }
}

/// A manifest, and the captures whose rows are wanted from its batch.
type Wanted = (StoredManifest, HashSet<CaptureId>);

fn by_manifest<'a>(readings: impl IntoIterator<Item = ReadingRef<'a>>) -> Vec<Wanted> {
    let mut wanted: Vec<Wanted> = Vec::new();
    for reading in readings {
        let capture = reading.entry.capture.clone();
        match wanted.last_mut() {
            Some((manifest, captures)) if manifest.sequence == reading.manifest.sequence => {
                captures.insert(capture);
            }
            _ => wanted.push((reading.manifest.clone(), HashSet::from([capture]))),
        }
    }
    wanted
}
