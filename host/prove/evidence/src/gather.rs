//! Finding an observation, and copying what it rests on out of the archive.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Result, bail, ensure};
use futures::TryStreamExt;
use pricetrail_archive::{
    Chain, Damaged, Event, PeriodView, ReleaseLog, Signature, Stamp, StoredManifest, decode_record,
    keys,
};
use pricetrail_history::{Scope, Services, WithheldPages};
use pricetrail_model::{
    CaptureId, CaptureRecord, DateRange, Digest, Observation, ObservationId, ReleaseChoice, SiteId,
    UsageError,
};
use pricetrail_tables::tables::OBSERVATIONS;
use pricetrail_tables::{find, observation};
use pricetrail_timestamp::Token;
use url::Url;

use crate::Proof;
use crate::bundle::pack_price;
use crate::files::Files;
use crate::records::Records;
use crate::span::plain;

/// The most manifests that a bundle takes in to reach a timestamp after the end of a run.
const MOST_TO_A_STAMP: u64 = 200;

/// The rows that stand for the offers at `url` in the periods that `range` touches, priced ones first.
///
/// Without `sites`, it looks in those whose origins hold the URL.
pub async fn observations_at(
    services: &Services,
    url: &Url,
    range: DateRange,
    sites: &[SiteId],
) -> Result<Vec<Observation>> {
    let url = plain(url);
    let reaching = || {
        services
            .workspace
            .registry()
            .sites
            .iter()
            .filter(|(_, row)| row.reaches(&url))
            .map(|(id, _)| id.clone())
            .collect()
    };
    let scope = Scope { sites: if sites.is_empty() { reaching() } else { sites.to_vec() }, range };
    let (mut found, mut periods) = (Vec::new(), services.periods(&scope));
    while let Some(view) = periods.try_next().await? {
        let is_at_url = |row: &Observation| {
            let asked_for = view.capture(&row.capture_id).map(|(capture, _)| &capture.url);
            row.offer.url.as_ref().map(plain).as_ref() == Some(&url)
                || (row.own_page && asked_for == Some(&url))
        };
        found.extend(services.sightings(&view).await?.into_iter().filter(is_at_url));
    }
    // Where a site has changed its cadence, the day lies in two periods.
    found.sort_by_key(|row| (!scope.range.contains(row.captured_at), row.offer.price.is_none()));
    Ok(found)
}

/// The evidence bundle for one observation, as a zip, and what it proves.
pub async fn prove(services: &Services, id: &ObservationId) -> Result<(Proof, Vec<u8>)> {
    let view = services.archive.period(&id.capture.site, id.capture.period).await?;
    let stored = stored_row(services, &view, id).await?;
    let mut gathering = Gathering::new(services, &view.site).await?;
    if !gathering.add_page(&view, &id.capture, |_| true).await? {
        let key = keys::capture(&id.capture, stored.imported);
        let advice = "`pricetrail audit` says whether it is lost or has expired";
        bail!(Damaged(format!("{key} or its dictionary is missing from the archive; {advice}")));
    }
    let judges_it = |manifest: &&StoredManifest| {
        manifest.review.holds.iter().any(|hold| hold.observation_id == *id)
    };
    gathering.manifests.extend(view.manifests().iter().filter(judges_it).map(|it| it.sequence));
    let files = gathering.finish().await?;
    let (sandbox, id) = (services.replayer.sandbox().await?.clone(), id.clone());
    tokio::task::spawn_blocking(move || {
        let mut proof = Proof::establish(&Records::open(&files, &id.capture.site, &sandbox)?, &id)?;
        proof.find_quote()?;
        let rendered = stored.rendered.or(proof.observation.rendered);
        ensure!(
            proof.observation == Observation { rendered, ..stored },
            "the stored row is not what the page gives; `pricetrail audit` shows the damage"
        );
        let zip = pack_price(files, &proof)?;
        Ok((proof, zip))
    })
    .await?
}

/// The row that the archive holds under `id`, from a run that counts.
pub async fn stored_row(
    services: &Services,
    view: &PeriodView,
    id: &ObservationId,
) -> Result<Observation> {
    let mut held_back = None;
    for reading in view.readings_of(&id.capture).collect::<Vec<_>>() {
        let Some(batch) = services.batch(reading.manifest, &OBSERVATIONS).await? else { continue };
        if let Some(row) = find(&OBSERVATIONS, batch, "observation_id", &id.to_string())? {
            match &reading.manifest.run {
                Some(run) if !view.status(Some(run)).counts() => held_back = Some(run),
                _ => return observation(row),
            }
        }
    }
    Err(UsageError::new(match held_back {
        Some(run) => format!(
            "{id} is no result yet, since its run is {}: see `pricetrail runs show {run}`",
            view.status(Some(run))
        ),
        None => format!(
            "there is no stored observation {id}: `pricetrail rows` shows those that there are"
        ),
    })
    .into())
}

/// The objects of one site that a bundle needs, as they are copied out of the archive.
pub(crate) struct Gathering<'a> {
    services: &'a Services,
    site: SiteId,
    withheld: WithheldPages,
    log: ReleaseLog,
    pub(crate) files: Files,
    /// The manifests to copy.
    pub(crate) manifests: BTreeSet<u64>,
    /// Those that commit a page and have no timestamp yet, each with the last of its run.
    committing: BTreeMap<u64, u64>,
    /// The keys of the modules and selectors to copy.
    parts: BTreeSet<String>,
}

impl<'a> Gathering<'a> {
    pub(crate) async fn new(services: &'a Services, site: &SiteId) -> Result<Self> {
        Ok(Self {
            services,
            site: site.clone(),
            withheld: services.withheld_pages(std::slice::from_ref(site)).await?,
            log: services.archive.release_log(site).await?,
            files: Files::default(),
            manifests: BTreeSet::new(),
            committing: BTreeMap::new(),
            parts: BTreeSet::new(),
        })
    }

    /// Adds a page with what has read it, and the pages that led to it. It gives false if the page
    /// is gone or withheld, and fails if it is withheld and `is_needed`.
    pub(crate) async fn add_page(
        &mut self,
        view: &PeriodView,
        id: &CaptureId,
        is_needed: impl Fn(&CaptureRecord) -> bool,
    ) -> Result<bool> {
        let has = |files: &Files, key: &str| files.objects(key).next().is_some();
        let mut next = view.capture(id);
        while let Some((entry, manifest)) = next.take().filter(|it| !has(&self.files, &it.0.key()))
        {
            let Some(object) = self.services.archive.store().get(&entry.key()).await? else {
                break;
            };
            let record = decode_record(&object)?;
            if let Some(Signature { by, reason }) = self.withheld.covering(&record) {
                ensure!(
                    entry.id != *id || !is_needed(&record),
                    UsageError::new(format!("the page of {id} is withheld by {by}: {reason}"))
                );
                break;
            }
            next = record.page.lineage.parent.and_then(|parent| view.capture(&parent));
            let dictionary = self.services.archive.dictionary(&entry.id, &object).await;
            let Ok(dictionary) = Damaged::tolerate(dictionary)? else { break };
            self.files.add_capture(entry, object, &dictionary)?;
            self.manifests.extend(through_verdict(view, manifest));
        }
        let Some((_, manifest)) = view.capture(id).filter(|it| has(&self.files, &it.0.key()))
        else {
            return Ok(false);
        };
        self.committing.insert(manifest.sequence, verdict(view, manifest));
        for reading in view.readings_of(id) {
            let release = self.log.resolve(ReleaseChoice::Pinned(reading.entry.release))?;
            self.parts.extend([keys::module(release.module), keys::selectors(release.selectors)]);
            self.manifests.extend(through_verdict(view, reading.manifest));
        }
        Ok(true)
    }

    pub(crate) async fn finish(mut self) -> Result<Files> {
        self.add_stamps().await?;
        let site = &self.site;
        let mut keys = self.parts;
        keys.extend(
            self.log.entries().iter().map(|entry| keys::release_entry(site, entry.sequence)),
        );
        keys.extend(self.manifests.into_iter().map(|sequence| keys::manifest(site, sequence)));
        for key in keys {
            self.files.add_object(&key, self.services.archive.get_required(&key).await?);
        }
        Ok(self.files)
    }

    /// Adds the first timestamp after each page, and the manifests that lead to it.
    async fn add_stamps(&mut self) -> Result<()> {
        let Some(&first) = self.committing.keys().next() else { return Ok(()) };
        let chain = Chain::Manifests(self.site.clone());
        for marker in self.services.archive.stamps_from(&chain, first).await? {
            let mut earlier = self.committing.range(..=marker.sequence);
            let Some((&from, _)) =
                earlier.find(|(_, end)| marker.sequence <= **end + MOST_TO_A_STAMP)
            else {
                continue;
            };
            match Damaged::tolerate(self.sound_stamp(marker.sequence, marker.sha256).await)? {
                Ok(stamp) => {
                    stamp.objects().for_each(|(key, bytes)| self.files.add_object(&key, bytes));
                    self.manifests.extend(from..=marker.sequence);
                    self.committing.retain(|sequence, _| *sequence > marker.sequence);
                }
                Err(damage) => tracing::warn!("a timestamp is left out: {damage}"),
            }
        }
        Ok(())
    }

    async fn sound_stamp(&self, sequence: u64, list: Digest) -> Result<Stamp> {
        let (archive, [_, key]) = (&self.services.archive, keys::stamp(list));
        let stamp = archive.stamp(list).await?;
        Token::check(&stamp.reply, &stamp.list)
            .map_err(|why| Damaged(format!("{key}: {why:#}")))?;
        let manifest = archive.manifest(&self.site, sequence).await?;
        ensure!(
            manifest.is_some_and(|manifest| stamp.lists(manifest.sha256)),
            Damaged(format!("{key} is not about {}", keys::manifest(&self.site, sequence)))
        );
        Ok(stamp)
    }
}

/// The number of the manifest that ends this one's run, or its own if none does.
fn verdict(view: &PeriodView, manifest: &StoredManifest) -> u64 {
    let report = manifest.run.as_ref().and_then(|run| view.report(run));
    report.map_or(manifest.sequence, |(_, verdict)| verdict.sequence)
}

/// A manifest, the chain from it to its run's verdict (the head that the run logged), and any acceptance.
fn through_verdict(view: &PeriodView, manifest: &StoredManifest) -> Vec<u64> {
    let accepts = |later: &&StoredManifest| {
        later.events.iter().any(|event| matches!(event, Event::Accepted { run, .. } if Some(run) == manifest.run.as_ref()))
    };
    (manifest.sequence..=verdict(view, manifest))
        .chain(view.manifests().iter().filter(accepts).map(|later| later.sequence))
        .collect()
}
