//! What each run did, gathered from its manifests.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use jiff::Timestamp;
use pricetrail_archive::{
    Belief, Ending, Event, Finding, PeriodView, RunKind, RunStatus, Signature,
};
use pricetrail_model::{Period, RunId, UsageError, Version};
use serde::Serialize;
use url::Url;

use crate::Services;

/// One run, as `runs list` and `runs show` present it.
#[derive(Clone, Debug, Serialize)]
pub struct RunSummary {
    /// Its id.
    pub run: RunId,
    /// What it was for.
    pub kind: RunKind,
    /// Its period.
    pub period: Period,
    /// When it began.
    pub started_at: Timestamp,
    /// Whether its readings count.
    pub status: RunStatus,
    /// Why it fetched no more. An open run has no ending yet.
    pub ending: Option<Ending>,
    /// The releases that it read with.
    pub releases: BTreeSet<Version>,
    /// The pages that it archived.
    pub captures: u64,
    /// The pages that it read.
    pub readings: u64,
    /// Their observations.
    pub offers: u64,
    /// The number of its readings with each outcome.
    pub outcomes: BTreeMap<&'static str, u64>,
    /// How many of its readings a later one that counts has replaced.
    pub replaced: u64,
    /// Why it was quarantined.
    pub findings: Vec<Finding>,
    /// Who accepted it or made the correction, and why.
    pub signature: Option<Signature>,
    /// Why its discovery was incomplete.
    pub discovery_problems: Vec<String>,
    /// The pages that the parser failed on, with the reasons.
    pub unread: Vec<(Url, String)>,
    /// The requests that failed or were refused, with the reasons.
    pub not_collected: Vec<(Url, String)>,
}

impl RunSummary {
    /// The runs of one period, oldest first.
    pub fn all(view: &PeriodView) -> Vec<Self> {
        let mut runs: BTreeMap<&RunId, Self> = BTreeMap::new();
        for manifest in view.manifests() {
            for event in &manifest.events {
                if let Event::Accepted { run, signature } = event {
                    runs.entry(run)
                        .and_modify(|summary| summary.signature = Some(signature.clone()));
                }
            }
            let Some(id) = &manifest.run else { continue };
            let summary =
                runs.entry(id).or_insert_with(|| Self::new(view, id, manifest.committed_at));
            summary.captures += manifest.captures.len() as u64;
            summary
                .discovery_problems
                .extend(manifest.urls.iter().flat_map(|urls| urls.problems.clone()));
            for entry in &manifest.readings {
                summary.readings += 1;
                summary.offers += entry.offers;
                summary.releases.insert(entry.release);
                *summary.outcomes.entry(entry.outcome.into()).or_default() += 1;
                let best = view.reading(&entry.capture, Belief::Best);
                summary.replaced +=
                    u64::from(best.is_some_and(|best| best.manifest.sequence > manifest.sequence));
                summary.unread.extend(
                    view.capture(&entry.capture)
                        .map(|(capture, _)| capture.url.clone())
                        .zip(entry.reason.clone()),
                );
            }
            for event in &manifest.events {
                if let Event::FetchFailed { url, reason } | Event::Refused { url, reason } = event {
                    summary.not_collected.push((url.clone(), reason.clone()));
                }
            }
        }
        runs.into_values().collect()
    }

    fn new(view: &PeriodView, id: &RunId, started_at: Timestamp) -> Self {
        let report = view.report(id).map(|(report, _)| report);
        Self {
            run: id.clone(),
            kind: report.map_or(RunKind::Collection, |report| report.kind),
            period: view.period,
            started_at,
            status: view.status(Some(id)),
            ending: report.map(|report| report.ending.clone()),
            releases: BTreeSet::new(),
            captures: 0,
            readings: 0,
            offers: 0,
            outcomes: BTreeMap::new(),
            replaced: 0,
            findings: report.map(|report| report.findings.clone()).unwrap_or_default(),
            signature: report.and_then(|report| report.signature.clone()),
            discovery_problems: Vec::new(),
            unread: Vec::new(),
            not_collected: Vec::new(),
        }
    }

    /// Whether it is quarantined, and no repair has replaced its readings.
    pub fn awaits_decision(&self) -> bool {
        self.status == RunStatus::Quarantined && self.replaced < self.readings
    }
}

impl Services {
    /// One run by its id.
    pub async fn run(&self, id: &RunId) -> Result<RunSummary> {
        let unknown = || {
            UsageError::new(format!(
                "there is no run {id}: `pricetrail runs list --site {}` shows them",
                id.site
            ))
        };
        let first = self.archive.manifest(&id.site, id.sequence).await?.ok_or_else(unknown)?;
        let view = self.archive.period(&id.site, first.period).await?;
        Ok(RunSummary::all(&view)
            .into_iter()
            .find(|summary| summary.run == *id)
            .ok_or_else(unknown)?)
    }
}
