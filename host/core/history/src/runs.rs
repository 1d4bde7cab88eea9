//! What each run did, gathered from its manifests.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use jiff::Timestamp;
use pricetrail_archive::{
    Belief, Cause, Ending, Event, Finding, HoldState, PeriodView, Problem, ReadingRef, Remedy,
    RunKind, RunStatus, Signature, SiteStatus, Suspicion,
};
use pricetrail_model::{Period, RunId, UsageError, Version};
use pricetrail_registry::Workspace;
use serde::Serialize;
use url::Url;

use crate::Services;
use crate::problems::{Explained, fetching_problems, no_price_problem, quarantine_problem};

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
    /// How it went.
    pub status: SiteStatus,
    /// Why that is not `ok`, and what to do.
    pub problems: Vec<Explained>,
    /// Whether its readings count.
    pub verdict: RunStatus,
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
    /// How many of its rows wait for a person, for each cause.
    pub held: BTreeMap<Cause, u64>,
    /// Why it was quarantined.
    pub findings: Vec<Finding>,
    /// Who accepted it or made the correction, and why.
    pub signature: Option<Signature>,
    /// Why its discovery was incomplete.
    pub discovery_problems: Vec<String>,
    /// The pages that the parser failed on or missed offers on, with the reasons.
    pub unread: Vec<(Url, String)>,
    /// The requests that failed, were refused or got something else than the page, with the reasons.
    pub not_collected: Vec<(Url, String)>,
}

impl RunSummary {
    /// The runs of one period, oldest first.
    pub fn all(view: &PeriodView, workspace: &Workspace) -> Vec<Self> {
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
                let Some((capture, _)) = view.capture(&entry.capture) else { continue };
                let best = view.answer(capture.slot(), Belief::Best);
                summary.replaced +=
                    u64::from(best.is_some_and(|best| best.manifest.sequence > manifest.sequence));
                summary.add_review(view, ReadingRef { entry, capture, manifest });
            }
            for event in &manifest.events {
                if let Event::FetchFailed { url, reason } | Event::Refused { url, reason } = event {
                    summary.not_collected.push((url.clone(), reason.clone()));
                }
            }
        }
        runs.into_values().map(|summary| summary.explained(view, workspace)).collect()
    }

    /// Adds its status and problems, as the decisions since have left them.
    fn explained(mut self, view: &PeriodView, workspace: &Workspace) -> Self {
        let is_blocked = view.manifests().last().is_some_and(|last| last.state.block.is_some());
        let problems = self.recorded_problems(view);
        self.status = match (SiteStatus::of(&problems), self.verdict) {
            (SiteStatus::Quarantined, RunStatus::Accepted) => SiteStatus::Accepted,
            (status, _) => status,
        };
        for mut problem in problems {
            if problem.remedy == Remedy::Unblock && !is_blocked {
                problem.remedy = Remedy::RunAgain;
            }
            let is_settled = match problem.remedy {
                Remedy::Decide => !self.awaits_decision(),
                Remedy::Review => !view.readings(Belief::Best).any(|reading| {
                    view.holds_of(reading).any(|hold| hold.state == HoldState::Held)
                }),
                _ => false,
            };
            let mut shown = Explained::new(problem, workspace, &view.site, Some(&self.run));
            shown.next.retain(|_| !is_settled);
            self.problems.push(shown);
        }
        self
    }

    /// Format 1 recorded none, so they are derived. `dash_runs` derives the same status.
    fn recorded_problems(&self, view: &PeriodView) -> Vec<Problem> {
        let Some((report, _)) = view.report(&self.run) else {
            return vec![Problem::new(SiteStatus::Open, "it is under way, or was stopped")];
        };
        if report.status.is_some() || report.kind != RunKind::Collection {
            return report.problems.clone();
        }
        let is_empty = self.readings > 0
            && report.findings.is_empty()
            && view.readings(Belief::Best).all(|reading| reading.entry.offers == 0);
        let mut problems = fetching_problems(view, &self.run, &report.ending);
        problems.extend(quarantine_problem(&report.findings));
        problems.extend(is_empty.then(no_price_problem));
        problems
    }

    fn add_review(&mut self, view: &PeriodView, reading: ReadingRef<'_>) {
        let url = || reading.capture.url.clone();
        match (view.doubt(reading), &reading.entry.reason) {
            (Some(doubt), _) if doubt.suspicion == Suspicion::NotThePage => {
                self.not_collected.push((url(), doubt.reason.clone()));
            }
            (_, Some(reason)) => self.unread.push((url(), reason.clone())),
            (Some(doubt), _) if doubt.suspicion == Suspicion::Unread => {
                self.unread.push((url(), doubt.reason.clone()));
            }
            _ => {}
        }
        let newest = view.answer(reading.capture.slot(), Belief::Newest);
        if newest.is_some_and(|newest| newest.manifest.sequence == reading.manifest.sequence) {
            for hold in view.holds_of(reading).filter(|hold| hold.state == HoldState::Held) {
                *self.held.entry(hold.cause).or_default() += 1;
            }
        }
    }

    fn new(view: &PeriodView, id: &RunId, started_at: Timestamp) -> Self {
        let report = view.report(id).map(|(report, _)| report);
        Self {
            run: id.clone(),
            kind: report.map_or(RunKind::Collection, |report| report.kind),
            period: view.period,
            started_at,
            status: SiteStatus::Ok,
            problems: Vec::new(),
            verdict: view.status(Some(id)),
            ending: report.map(|report| report.ending.clone()),
            releases: BTreeSet::new(),
            captures: 0,
            readings: 0,
            offers: 0,
            outcomes: BTreeMap::new(),
            replaced: 0,
            held: BTreeMap::new(),
            findings: report.map(|report| report.findings.clone()).unwrap_or_default(),
            signature: report.and_then(|report| report.signature.clone()),
            discovery_problems: Vec::new(),
            unread: Vec::new(),
            not_collected: Vec::new(),
        }
    }

    /// Whether it is quarantined, and no repair has replaced its readings.
    pub fn awaits_decision(&self) -> bool {
        self.verdict == RunStatus::Quarantined && self.replaced < self.readings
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
        Ok(RunSummary::all(&view, &self.workspace)
            .into_iter()
            .find(|summary| summary.run == *id)
            .ok_or_else(unknown)?)
    }
}
