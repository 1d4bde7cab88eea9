//! Checks that the archive is whole, and that the stored rows follow from it.
//!
//! It trusts nothing that it can check, and goes on past damage, so that it names all of it.
//! `chain` walks a site's manifests and releases, `inventory` looks for what they do not list, and
//! `contents` hashes and parses what they do.

mod chain;
mod contents;
mod inventory;

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use anyhow::Result;
use futures::{StreamExt, TryStreamExt, stream};
use jiff::Timestamp;
use pricetrail_history::Services;
use pricetrail_model::{DateRange, Head, Period, SiteId};
use serde::Serialize;

use crate::Selection;
use crate::selection::Filter;

/// Sites, periods and manifests that are under way at once, to hide a bucket's latency.
const AHEAD: usize = 4;

/// What is wrong with an object.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Damage {
    /// It is not as it was committed.
    Changed,
    /// It was committed, and is gone before its time.
    Missing,
    /// Nothing commits it.
    Inserted,
    /// It is as committed, and yet parsing gives something else than what is stored.
    Mismatch,
}

/// One damaged object.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Problem {
    /// Its key in the archive.
    pub object: String,
    /// What is wrong.
    pub damage: Damage,
    /// How that shows.
    pub detail: String,
}

/// What an audit found.
#[derive(Clone, Debug, Serialize)]
pub struct AuditReport {
    /// When it ran.
    pub audited_at: Timestamp,
    /// The days that it covers.
    pub range: DateRange,
    /// The manifests checked.
    pub manifests: u64,
    /// The batches checked.
    pub batches: u64,
    /// The captures selected.
    pub captures: u64,
    /// Those of them that are gone after their retention ran out, which is no loss.
    pub expired: u64,
    /// The readings to reproduce: those of selected captures that have not expired, unless aborted.
    pub readings: u64,
    /// Those that gave the same digest again.
    pub reproduced: u64,
    /// The readings that a limit had stopped, which have no digest to reproduce.
    pub aborted: u64,
    /// The stored observations that were compared with a new parse.
    pub observations: u64,
    /// Captures of a run that is under way or was killed. The next run commits them.
    pub unsealed: u64,
    /// For each site, the periods without a capture since its first. They stay missing.
    pub missing_periods: BTreeMap<SiteId, Vec<Period>>,
    /// The last manifest that was checked, for each site.
    pub heads: Vec<Head>,
    /// Everything that is wrong.
    pub problems: BTreeSet<Problem>,
}

struct Audit<'a> {
    services: &'a Services,
    selection: &'a Selection,
    filter: Filter,
    report: Mutex<AuditReport>,
    /// Whether each module and selectors file that was looked at is sound, by key.
    ///
    /// Never locked across an `await`: the stages are streams, and one that waits for the next is
    /// not polled, so it could never give the lock back.
    parts: Mutex<HashMap<String, bool>>,
}

/// Audits the selected part of the archive. Each of `heads` must be in its site's chain.
pub async fn audit(
    services: &Services,
    selection: &Selection,
    heads: &[Head],
) -> Result<AuditReport> {
    let report = AuditReport {
        audited_at: services.clock.now(),
        range: selection.scope.range,
        manifests: 0,
        batches: 0,
        captures: 0,
        expired: 0,
        readings: 0,
        reproduced: 0,
        aborted: 0,
        observations: 0,
        unsealed: 0,
        missing_periods: BTreeMap::new(),
        heads: Vec::new(),
        problems: BTreeSet::new(),
    };
    let audit = &Audit {
        services,
        selection,
        filter: selection.filter(services).await?,
        report: Mutex::new(report),
        parts: Default::default(),
    };
    let whole_archive = selection.scope.sites.is_empty();
    // Listed before the logs are read, so that a publish in between is not taken for damage.
    let parts = if whole_archive { audit.stored_parts().await? } else { Vec::new() };
    let mut sites: BTreeSet<SiteId> = if whole_archive {
        audit.stored_sites().await?
    } else {
        services.sites(&selection.scope).await?.into_iter().collect()
    };
    sites.extend(heads.iter().map(|head| head.site.clone()).filter(|_| whole_archive));

    stream::iter(sites)
        .map(|site| async move { audit.chain(site, heads).await.map(Arc::new) })
        .buffered(AHEAD)
        .map_ok(|chain| {
            stream::iter(chain.periods()).map(move |period| anyhow::Ok((chain.clone(), period)))
        })
        .try_flatten()
        .map_ok(|(chain, period)| async move {
            anyhow::Ok((Arc::new(audit.inventory(&chain, period).await?), chain))
        })
        .try_buffered(AHEAD)
        .map_ok(|(view, chain)| {
            stream::iter(0..view.manifests().len())
                .map(move |index| anyhow::Ok((chain.clone(), view.clone(), index)))
        })
        .try_flatten()
        .try_for_each_concurrent(AHEAD, |(chain, view, index)| async move {
            audit.contents(&chain, &view, &view.manifests()[index]).await
        })
        .await?;
    if whole_archive {
        audit.unlisted_parts(parts);
        audit.ledgers().await?;
    }
    let mut report = audit.report().clone();
    report.heads.sort_by(|a, b| a.site.cmp(&b.site));
    Ok(report)
}

impl Audit<'_> {
    fn report(&self) -> MutexGuard<'_, AuditReport> {
        self.report.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn parts(&self) -> MutexGuard<'_, HashMap<String, bool>> {
        self.parts.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn problem(&self, object: impl Into<String>, damage: Damage, detail: impl Into<String>) {
        self.report().problems.insert(Problem {
            object: object.into(),
            damage,
            detail: detail.into(),
        });
    }

    /// An object that must have this digest, if it does.
    async fn verified(
        &self,
        key: &str,
        sha256: pricetrail_model::Digest,
    ) -> Result<Option<bytes::Bytes>> {
        match self.services.archive.store().get(key).await? {
            Some(bytes) if pricetrail_model::Digest::of(&bytes) == sha256 => {
                return Ok(Some(bytes));
            }
            Some(_) => self.problem(key, Damage::Changed, format!("its SHA-256 is not {sha256}")),
            None => self.problem(key, Damage::Missing, "it was committed, and is gone"),
        }
        Ok(None)
    }
}
