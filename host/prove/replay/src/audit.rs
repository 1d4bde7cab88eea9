//! Checks that the archive is whole, and that the stored rows follow from it.
//!
//! It trusts nothing that it can check, and goes on past damage, so that it names all of it.
//! `chain` walks a site's manifests and releases, `inventory` looks for what they do not list, and
//! `contents` hashes and parses what they do. `ledgers` walks the other chains, and `witnesses`
//! compares each chain with its seals and with the heads that were kept. `stamps` checks timestamps.

mod chain;
mod contents;
mod dictionaries;
mod inventory;
mod ledgers;
mod stamps;
mod witnesses;

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use anyhow::Result;
use futures::{StreamExt, TryStreamExt, stream};
use jiff::Timestamp;
use pricetrail_archive::Link;
use pricetrail_history::Services;
use pricetrail_model::{DateRange, Period, SiteId};
use pricetrail_timestamp::Roots;
use serde::Serialize;

use crate::Selection;
use crate::selection::Filter;

/// Sites, periods and manifests that are under way at once, to hide a bucket's latency.
pub(crate) const AHEAD: usize = 4;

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
    /// The batches that are read from a spare, since other bytes stand in their place.
    pub spares: u64,
    /// The timestamps that hold.
    pub timestamps: u64,
    /// Whether they were checked against a root. If not, anyone may have signed them.
    pub timestamps_rooted: bool,
    /// The last link that was checked of each chain: sites first, then release logs and ledgers.
    pub heads: Vec<Link>,
    /// Everything that is wrong.
    pub problems: BTreeSet<Problem>,
    /// What is wrong too, and a person has accepted.
    pub accepted: BTreeSet<Problem>,
    /// What the lost end of a chain has left. It would be damage once others take those places.
    #[serde(skip)]
    pub(crate) remains: BTreeSet<String>,
}

impl AuditReport {
    pub(crate) async fn set_apart_accepted(&mut self, services: &Services) -> Result<()> {
        for problem in std::mem::take(&mut self.problems) {
            match services.archive.store().is_given_up(&problem.object).await? {
                true => self.accepted.insert(problem),
                false => self.problems.insert(problem),
            };
        }
        Ok(())
    }
}

struct Audit<'a> {
    services: &'a Services,
    selection: &'a Selection,
    /// The heads that were kept elsewhere.
    kept: &'a [Link],
    /// What timestamps must lead to.
    roots: Option<&'a Roots>,
    filter: Filter,
    report: Mutex<AuditReport>,
    /// Whether each module, selectors file, dictionary and token that was looked at is sound, by key.
    ///
    /// Never locked across an `await`: the stages are streams, and one that waits for the next is
    /// not polled, so it could never give the lock back.
    parts: Mutex<HashMap<String, bool>>,
}

/// Audits the selected part of the archive. Each of `heads` must be in its chain, and each
/// timestamp must lead to one of any `roots`.
pub async fn audit(
    services: &Services,
    selection: &Selection,
    heads: &[Link],
    roots: Option<&Roots>,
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
        spares: 0,
        timestamps: 0,
        timestamps_rooted: roots.is_some(),
        heads: Vec::new(),
        problems: BTreeSet::new(),
        accepted: BTreeSet::new(),
        remains: BTreeSet::new(),
    };
    let audit = &Audit {
        services,
        selection,
        kept: heads,
        roots,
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
    sites.extend(
        heads.iter().filter_map(|head| head.chain.site().cloned()).filter(|_| whole_archive),
    );

    let registered = services.workspace.registry().sites.keys().filter(|_| whole_archive);
    let known = BTreeSet::from_iter(sites.iter().chain(registered).cloned());
    stream::iter(known)
        .map(Ok)
        .try_for_each_concurrent(AHEAD * AHEAD, async |site| audit.check_restrictions(&site).await)
        .await?;

    stream::iter(sites)
        .map(|site| async move { audit.chain(site).await.map(Arc::new) })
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
        audit.other_stamps().await?;
    }
    let mut report = audit.report().clone();
    report.heads.sort();
    report.set_apart_accepted(services).await?;
    Ok(report)
}

impl Audit<'_> {
    fn report(&self) -> MutexGuard<'_, AuditReport> {
        self.report.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn parts(&self) -> MutexGuard<'_, HashMap<String, bool>> {
        self.parts.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Several checks can meet the same damage, and the first to do so describes it.
    fn problem(&self, object: impl Into<String>, damage: Damage, detail: impl Into<String>) {
        let least = Problem { object: object.into(), damage, detail: String::new() };
        let problems = &mut self.report().problems;
        let next = problems.range(&least..).next();
        if next.is_none_or(|known| (&known.object, known.damage) != (&least.object, damage)) {
            problems.insert(Problem { detail: detail.into(), ..least });
        }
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
