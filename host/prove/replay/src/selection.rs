use std::collections::{BTreeMap, BinaryHeap};
use std::str::FromStr;
use std::sync::Arc;

use anyhow::Result;
use futures::stream::BoxStream;
use futures::{StreamExt, TryStreamExt, stream};
use pricetrail_archive::{Belief, CaptureEntry, Damaged, PeriodView, ReleaseLog, RunStatus};
use pricetrail_history::{Scope, Services};
use pricetrail_model::{CaptureId, DateRange, Digest, Release, ReleaseChoice, SiteId, UsageError};
use pricetrail_registry::Shard;

use crate::expiry::{has_expired, what_is_left};

/// How many captures to draw.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Sample {
    /// This many: `500`.
    Count(usize),
    /// This share of them: `1%`.
    Share(f64),
}

impl FromStr for Sample {
    type Err = UsageError;

    fn from_str(text: &str) -> Result<Self, UsageError> {
        let sample = match text.strip_suffix('%') {
            Some(percent) => percent
                .trim()
                .parse()
                .ok()
                .filter(|percent| *percent > 0.0 && *percent <= 100.0)
                .map(|percent: f64| Self::Share(percent / 100.0)),
            None => text.parse().ok().filter(|count| *count > 0).map(Self::Count),
        };
        sample.ok_or_else(|| {
            UsageError::new(format!(
                "{text:?} is not a number of captures (500) or a share of them (1%)"
            ))
        })
    }
}

/// Which captures to work on.
#[derive(Clone, Debug, Default)]
pub struct Selection {
    /// The sites and days.
    pub scope: Scope,
    /// A part of them, drawn by `seed`.
    pub sample: Option<Sample>,
    /// The same seed draws the same captures.
    pub seed: u64,
    /// This task's share of those.
    pub shard: Shard,
}

/// Its sites, sample and shard.
impl std::fmt::Display for Selection {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let sites: Vec<&str> = self.scope.sites.iter().map(|site| site.as_str()).collect();
        f.write_str(&if sites.is_empty() { "every site".into() } else { sites.join(", ") })?;
        match self.sample {
            Some(Sample::Count(count)) => {
                write!(f, "; a sample of {count} with seed {}", self.seed)?
            }
            Some(Sample::Share(share)) => {
                write!(f, "; a sample of {:.2}% with seed {}", 100.0 * share, self.seed)?
            }
            None => {}
        }
        if self.shard == Shard::ALL { Ok(()) } else { write!(f, "; shard {}", self.shard) }
    }
}

/// A selected capture.
#[derive(Clone, Debug)]
pub struct Picked {
    /// Its period.
    pub view: Arc<PeriodView>,
    /// The capture.
    pub entry: CaptureEntry,
}

impl Picked {
    /// Whether its only readings are held in quarantine.
    pub fn is_quarantined(&self) -> bool {
        let first = self.view.readings_of(&self.entry.id).next();
        first.is_some_and(|reading| {
            self.view.status(reading.manifest.run.as_ref()) == RunStatus::Quarantined
        })
    }

    /// Whether it is in quarantine, and no repair has replaced its reading.
    pub fn awaits_repair(&self) -> bool {
        self.is_quarantined() && self.view.reading(&self.entry.id, Belief::Best).is_none()
    }

    /// Passes on the result of reading it, but gives `None` if its page has expired or is damaged.
    /// One such page must not hide all that follow it, so damage is only noted in the progress,
    /// unless a person has accepted it.
    pub async fn unless_lost<T>(
        &self,
        services: &Services,
        result: Result<T>,
    ) -> Result<Option<T>> {
        let damage = match Damaged::tolerate(result)? {
            Ok(value) => return Ok(Some(value)),
            Err(damage) => damage,
        };
        let (archive, key) = (&services.archive, self.entry.key());
        let has_gone = has_expired(services, &self.view, &self.entry)
            && what_is_left(archive, &self.entry).await?.is_none();
        if !has_gone && !archive.store().is_given_up(&key).await? {
            services.progress.leave_out(&damage);
        }
        Ok(None)
    }
}

/// A selection as a test of one capture.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Filter {
    range: DateRange,
    shard: Shard,
    seed: u64,
    /// The highest rank that is drawn.
    threshold: u64,
}

impl Filter {
    pub(crate) fn picks(&self, entry: &CaptureEntry) -> bool {
        let drawn = self.threshold == u64::MAX || rank(self.seed, &entry.id) <= self.threshold;
        drawn
            && self.range.contains(entry.captured_at)
            && (self.shard == Shard::ALL || self.shard.owns(&entry.id.to_string()))
    }
}

fn rank(seed: u64, id: &CaptureId) -> u64 {
    u64::from_be_bytes(Digest::of(format!("{seed}:{id}")).prefix())
}

impl Selection {
    /// Whether it leaves out no site, day or shard.
    pub fn is_everything(&self) -> bool {
        self.scope.sites.is_empty()
            && self.scope.range == DateRange::default()
            && self.shard == Shard::ALL
    }

    /// The selected captures, by site and period, and within a period in the order of `rows`.
    pub fn captures<'a>(&'a self, services: &'a Services) -> BoxStream<'a, Result<Picked>> {
        let of_period = move |filter: Filter, view: Arc<PeriodView>| {
            let counted = view.readings(Belief::Original).map(|reading| reading.capture);
            let others = view.captures().filter(|entry| {
                let first = view.reading(&entry.id, Belief::Original);
                !first.is_some_and(|first| view.stands(first, Belief::Original))
            });
            let entries: Vec<CaptureEntry> =
                counted.chain(others).filter(|entry| filter.picks(entry)).cloned().collect();
            services.progress.expect(entries.len());
            stream::iter(entries).map(move |entry| Ok(Picked { view: view.clone(), entry }))
        };
        let periods = move |filter| {
            services.periods(&self.scope).map_ok(move |view| of_period(filter, view)).try_flatten()
        };
        stream::once(self.filter(services)).map_ok(periods).try_flatten().boxed()
    }

    /// The release that `choice` names for each selected site, with the site's log.
    pub async fn releases(
        &self,
        services: &Services,
        choice: ReleaseChoice,
    ) -> Result<BTreeMap<SiteId, (Release, ReleaseLog)>> {
        let mut releases = BTreeMap::new();
        for site in services.sites(&self.scope).await? {
            let log = services.archive.release_log(&site).await?;
            // A site that was blocked before its first page has a history, and no release.
            if log.latest().is_some() || !self.scope.sites.is_empty() {
                releases.insert(site, (log.resolve(choice)?, log));
            }
        }
        Ok(releases)
    }

    pub(crate) async fn filter(&self, services: &Services) -> Result<Filter> {
        let threshold = match self.sample {
            None => u64::MAX,
            Some(Sample::Share(share)) => (share * u64::MAX as f64) as u64,
            Some(Sample::Count(count)) => {
                let (mut lowest, mut periods) = (BinaryHeap::new(), services.periods(&self.scope));
                // A period that cannot be read is reported by whoever comes to read its captures.
                while let Some(view) = periods.next().await {
                    for entry in view
                        .iter()
                        .flat_map(|view| view.captures())
                        .filter(|entry| self.scope.range.contains(entry.captured_at))
                    {
                        lowest.push(rank(self.seed, &entry.id));
                        if lowest.len() > count {
                            lowest.pop();
                        }
                    }
                }
                lowest.pop().unwrap_or(u64::MAX)
            }
        };
        Ok(Filter { range: self.scope.range, shard: self.shard, seed: self.seed, threshold })
    }
}
