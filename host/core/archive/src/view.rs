//! What the manifests of one period add up to.

use std::collections::HashMap;

use jiff::Timestamp;
use pricetrail_model::{CaptureId, Period, RunId, SiteId};

use crate::{
    CaptureEntry, Event, ReadingEntry, RunReport, Signature, StoredManifest, UrlSetEntry, Verdict,
};

/// Whether a run's readings count.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum RunStatus {
    /// It has no verdict yet, so they do not.
    Open,
    /// They do.
    Passed,
    /// They do not.
    Quarantined,
    /// They do, since a person released it from quarantine.
    Accepted,
}

impl RunStatus {
    /// Whether its readings are part of results.
    pub fn counts(self) -> bool {
        matches!(self, Self::Passed | Self::Accepted)
    }
}

/// Which of a capture's readings to believe.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Belief {
    /// The latest one that counts: corrections win.
    #[default]
    Best,
    /// What [`Best`](Self::Best) gave at this time.
    AsOf(Timestamp),
    /// The first one that counts.
    Original,
    /// The latest one, even from an open or quarantined run.
    Newest,
}

/// A reading, with the capture that it read and the manifest that commits it.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs)]
pub struct ReadingRef<'a> {
    pub entry: &'a ReadingEntry,
    pub capture: &'a CaptureEntry,
    pub manifest: &'a StoredManifest,
}

/// A manifest's index in the view, and an entry's index in the manifest.
type Place = (usize, usize);

/// The manifests of one site and period, indexed by capture.
#[derive(Clone, Debug)]
pub struct PeriodView {
    /// The site.
    pub site: SiteId,
    /// The period.
    pub period: Period,
    manifests: Vec<StoredManifest>,
    captures: HashMap<CaptureId, (Place, Vec<Place>)>,
    /// Each run's changes of status, with their times.
    statuses: HashMap<RunId, Vec<(Timestamp, RunStatus)>>,
    withheld: HashMap<CaptureId, Signature>,
}

impl PeriodView {
    /// A period with no manifest.
    pub fn new(site: SiteId, period: Period) -> Self {
        Self {
            site,
            period,
            manifests: Vec::new(),
            captures: HashMap::new(),
            statuses: HashMap::new(),
            withheld: HashMap::new(),
        }
    }

    /// Adds the period's next manifest.
    pub fn push(&mut self, manifest: StoredManifest) {
        let at = self.manifests.len();
        for (index, capture) in manifest.captures.iter().enumerate() {
            self.captures.entry(capture.id.clone()).or_insert(((at, index), Vec::new()));
        }
        for (index, reading) in manifest.readings.iter().enumerate() {
            if let Some((_, readings)) = self.captures.get_mut(&reading.capture) {
                readings.push((at, index));
            }
        }
        for event in &manifest.events {
            let (run, status) = match (event, &manifest.run) {
                (Event::Finished(report), Some(run)) if report.verdict == Verdict::Passed => {
                    (run, RunStatus::Passed)
                }
                (Event::Finished(_), Some(run)) => (run, RunStatus::Quarantined),
                (Event::Accepted { run, .. }, _) => (run, RunStatus::Accepted),
                (Event::Withheld { capture, signature }, _) => {
                    self.withheld.insert(capture.clone(), signature.clone());
                    continue;
                }
                _ => continue,
            };
            self.statuses.entry(run.clone()).or_default().push((manifest.committed_at, status));
        }
        self.manifests.push(manifest);
    }

    /// Its manifests, in order.
    pub fn manifests(&self) -> &[StoredManifest] {
        &self.manifests
    }

    /// Its captures, in the order committed.
    pub fn captures(&self) -> impl Iterator<Item = &CaptureEntry> {
        self.manifests.iter().flat_map(|manifest| &manifest.captures)
    }

    /// One capture, and the manifest that commits it.
    pub fn capture(&self, id: &CaptureId) -> Option<(&CaptureEntry, &StoredManifest)> {
        let &((at, index), _) = self.captures.get(id)?;
        Some((&self.manifests[at].captures[index], &self.manifests[at]))
    }

    /// Every reading of one capture, oldest first.
    pub fn readings_of(
        &self,
        id: &CaptureId,
    ) -> impl DoubleEndedIterator<Item = ReadingRef<'_>> + use<'_> {
        self.captures.get(id).into_iter().flat_map(move |((at, index), readings)| {
            let capture = &self.manifests[*at].captures[*index];
            readings.iter().map(move |&(at, index)| {
                let manifest = &self.manifests[at];
                ReadingRef { entry: &manifest.readings[index], capture, manifest }
            })
        })
    }

    /// The reading of one capture that `belief` picks.
    pub fn reading(&self, id: &CaptureId, belief: Belief) -> Option<ReadingRef<'_>> {
        let counted_at = |reading: &ReadingRef<'_>, time| {
            self.status_at(reading.manifest.run.as_ref(), time).counts()
        };
        let mut readings = self.readings_of(id);
        match belief {
            Belief::Best => readings.rfind(|reading| counted_at(reading, Timestamp::MAX)),
            Belief::AsOf(time) => readings.rfind(|reading| counted_at(reading, time)),
            Belief::Original => readings.find(|reading| counted_at(reading, Timestamp::MAX)),
            Belief::Newest => readings.next_back(),
        }
    }

    /// The reading of each capture that `belief` picks, in the order committed.
    pub fn readings(&self, belief: Belief) -> impl Iterator<Item = ReadingRef<'_>> {
        self.manifests.iter().flat_map(move |manifest| {
            let picked = manifest
                .readings
                .iter()
                .filter_map(move |entry| self.reading(&entry.capture, belief));
            picked.filter(move |reading| reading.manifest.sequence == manifest.sequence)
        })
    }

    /// Whether the readings of a manifest's run count.
    pub fn status(&self, run: Option<&RunId>) -> RunStatus {
        self.status_at(run, Timestamp::MAX)
    }

    fn status_at(&self, run: Option<&RunId>, time: Timestamp) -> RunStatus {
        let changes = run.and_then(|run| self.statuses.get(run)).into_iter().flatten();
        changes.rev().find(|(at, _)| *at <= time).map_or(RunStatus::Open, |(_, status)| *status)
    }

    /// How a run ended, and the manifest that says so.
    pub fn report(&self, run: &RunId) -> Option<(&RunReport, &StoredManifest)> {
        self.manifests.iter().rev().filter(|manifest| manifest.run.as_ref() == Some(run)).find_map(
            |manifest| {
                manifest.events.iter().find_map(|event| match event {
                    Event::Finished(report) => Some((report, manifest)),
                    _ => None,
                })
            },
        )
    }

    /// The period's set of URLs as it last stood.
    pub fn urls(&self) -> Option<&UrlSetEntry> {
        self.manifests.iter().rev().find_map(|manifest| manifest.urls.as_ref())
    }

    /// Who withheld a capture and why, if someone did. Its page must then not be given out.
    pub fn withheld(&self, id: &CaptureId) -> Option<&Signature> {
        self.withheld.get(id)
    }
}
