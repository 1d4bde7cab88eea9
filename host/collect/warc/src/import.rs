//! Archives and reads another tool's pages, each in the period of its own capture time.

use std::collections::hash_map::Entry;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result};
use futures::{StreamExt, TryStreamExt, stream};
use jiff::Timestamp;
use pricetrail_archive::{
    CaptureEntry, Event, HoldState, Packer, RunKind, RunReport, decode_capture, keys,
};
use pricetrail_history::{Draft, Fill, Role, Services, SiteWriter};
use pricetrail_model::{
    Capture, CaptureId, CaptureRecord, DateRange, Digest, Page, Period, SiteId,
};
use pricetrail_registry::Site;
use pricetrail_review::{reconsider, review_draft};
use pricetrail_tables::Parsed;
use serde::Serialize;
use tokio::sync::mpsc;

use crate::records;
use crate::visits::{Found, Visit, Visits};

/// Pages that are stored and read at once.
const AT_ONCE: usize = 16;

/// What an import did.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Imported {
    /// The pages that it archived.
    pub captures: u64,
    /// Their observations.
    pub offers: u64,
    /// How many of those are held.
    pub held: u64,
    /// The pages that the archive had already.
    pub already_imported: u64,
    /// The answers that are none of the site's pages, by reason.
    pub skipped: BTreeMap<&'static str, u64>,
    /// The files and pages that could not be read. Everything else was imported.
    pub problems: Vec<String>,
}

struct Importer<'a> {
    services: &'a Services,
    id: &'a SiteId,
    row: Arc<Site>,
    writer: SiteWriter,
    started_at: Timestamp,
    /// The captures of each period that has come up.
    known: HashMap<Period, HashSet<CaptureId>>,
    /// Where the body with each payload digest is, for revisits.
    bodies: HashMap<String, CaptureId>,
    waiting: Vec<Capture>,
    packer: Arc<Packer>,
    drafts: BTreeMap<Period, Draft>,
    /// Of all the drafts together.
    fill: Fill,
    report: Imported,
}

/// Imports the site's pages from WARC and WACZ files. Doing it again adds nothing.
pub async fn import(services: &Services, site: &SiteId, files: &[PathBuf]) -> Result<Imported> {
    let site = &services.workspace.id_of(site);
    let mut importer = Importer {
        row: services.workspace.site(site)?,
        writer: SiteWriter::open(services, site).await?,
        started_at: services.clock.now(),
        services,
        id: site,
        known: HashMap::new(),
        bodies: HashMap::new(),
        waiting: Vec::new(),
        packer: services.packer().into(),
        drafts: BTreeMap::new(),
        fill: Fill::default(),
        report: Imported::default(),
    };
    // The page that a revisit repeats may come in a later file.
    let mut revisits = Vec::new();
    for file in files {
        importer.file(file, &mut revisits).await?;
    }
    importer.store_waiting().await?;
    for (name, visit) in revisits {
        importer.revisit(&name, visit).await?;
    }
    importer.store_waiting().await?;
    importer.commit().await?;
    // The periods that follow may now be compared with an imported one.
    let days = || importer.known.keys().map(|period| period.first_day());
    if let (from @ Some(_), to) = (days().min(), days().max()) {
        importer.report.held +=
            reconsider(services, site, DateRange { from, to }).await?.held as u64;
    }
    Ok(importer.report)
}

impl Importer<'_> {
    async fn file(&mut self, path: &Path, revisits: &mut Vec<(String, Visit)>) -> Result<()> {
        let name = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
        let (sender, mut receiver) = mpsc::channel(4);
        let (mut visits, file) = (
            Visits::new(self.row.clone(), self.services.workspace.settings().fetch.max_body.0),
            path.to_owned(),
        );
        let reading = tokio::task::spawn_blocking(move || {
            let send = |found| sender.blocking_send(found).ok().context("the import has ended");
            records::read(&file, &mut |record| {
                visits.push(record)?.into_iter().try_for_each(send)
            })?;
            // Not after an error: a wrong length shows only at the next record, and may have cut this page short.
            visits.finish().into_iter().try_for_each(send)
        });
        while let Some(found) = receiver.recv().await {
            match found {
                Found::Page(visit) if visit.repeats.is_some() => {
                    revisits.push((name.clone(), *visit))
                }
                Found::Page(visit) => self.page(&name, *visit).await?,
                Found::Other(reason) => *self.report.skipped.entry(reason).or_default() += 1,
                Found::Broken(problem) => {
                    self.report.problems.push(format!("{}: {problem}", path.display()))
                }
            }
        }
        if let Err(error) = reading.await? {
            self.report.problems.push(format!("{}: {error:#}", path.display()));
        }
        Ok(())
    }

    async fn revisit(&mut self, file: &str, mut visit: Visit) -> Result<()> {
        let mut id =
            visit.payload_digest.as_ref().and_then(|digest| self.bodies.get(digest)).cloned();
        if let (None, Some((url, Some(at)))) = (&id, &visit.repeats) {
            self.commit().await?;
            let view = self.writer.period(Period::containing(*at, self.row.cadence)).await?;
            id = view
                .captures()
                .find(|entry| entry.imported && entry.url == *url && entry.captured_at == *at)
                .map(|entry| entry.id.clone());
        }
        let Some(id) = id else {
            self.report.problems.push(format!(
                "{file}: {} at {} repeats a page that was not imported: name its file too",
                visit.request.url, visit.at
            ));
            return Ok(());
        };
        let archive = &self.services.archive;
        let object = archive.get_required(&keys::capture(&id, true)).await?;
        let Capture { record, body } =
            decode_capture(&object, &archive.dictionary(&id, &object).await?)?;
        // Only the page itself says where its body is. A revisit may not be stored yet.
        visit.payload_digest = None;
        visit.response.body = body;
        if !visit.response.headers.iter().any(|(name, _)| name == "content-type") {
            visit.response.headers = record.page.headers;
        }
        self.page(file, visit).await
    }

    async fn page(
        &mut self,
        file: &str,
        Visit { request, lineage, at, response, payload_digest, .. }: Visit,
    ) -> Result<()> {
        if at > self.started_at || at < Timestamp::UNIX_EPOCH {
            self.report
                .problems
                .push(format!("{file}: {} has the impossible capture time {at}", request.url));
            return Ok(());
        }
        let (period, body_sha256) =
            (Period::containing(at, self.row.cadence), Digest::of(&response.body));
        let id = CaptureId::imported(self.id.clone(), period, &request, at, body_sha256);
        self.bodies.extend(payload_digest.map(|digest| (digest, id.clone())));
        let known = match self.known.entry(period) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(unknown) => unknown.insert(
                self.writer
                    .period(period)
                    .await?
                    .captures()
                    .map(|entry| entry.id.clone())
                    .collect(),
            ),
        };
        if !known.insert(id.clone()) {
            self.report.already_imported += 1;
            return Ok(());
        }

        if let Some(note) =
            pricetrail_author::publish_first(self.services, &mut self.writer).await?
        {
            tracing::warn!("{note}");
        }
        let latest = self.writer.latest_release().await?;

        let headers = response.kept_headers();
        let page = Page {
            request,
            lineage,
            final_url: response.final_url,
            captured_at: at,
            status: response.status,
            headers,
            market: self.row.market(),
        };
        let record = CaptureRecord {
            format: CaptureRecord::FORMAT,
            id,
            page,
            site_origin: self.row.first_origin(),
            body_sha256,
            release: self.writer.releases().in_force_at(at).unwrap_or(latest),
            imported_from: Some(file.to_owned()),
            repeats: None,
            in_session: false,
            answers_at: None,
            simulated: false,
        };
        self.services.progress.expect(1);
        self.waiting.push(Capture { record, body: response.body });
        if self.waiting.len() == AT_ONCE { self.store_waiting().await } else { Ok(()) }
    }

    async fn store_waiting(&mut self) -> Result<()> {
        let services = self.services;
        services
            .archive
            .announce_import(self.waiting.iter().map(|capture| &capture.record.id))
            .await?;
        let stored: Vec<_> = stream::iter(std::mem::take(&mut self.waiting))
            .map(|capture| store(services, self.packer.clone(), capture))
            .buffered(AT_ONCE)
            .try_collect()
            .await?;
        for result in stored {
            match result {
                Ok((entry, parsed)) => {
                    let draft = self
                        .drafts
                        .entry(entry.id.period)
                        .or_insert_with_key(|period| Draft::new(*period, Role::Alone));
                    self.fill.add(&parsed.reading);
                    draft.captures.push(entry);
                    draft.readings.push(parsed);
                }
                Err(problem) => self.report.problems.push(problem),
            }
        }
        if self.fill.is_full() { self.commit().await } else { Ok(()) }
    }

    async fn commit(&mut self) -> Result<()> {
        self.fill = Fill::default();
        for mut draft in std::mem::take(&mut self.drafts).into_values() {
            // Another import of the same file may have committed them since they were looked for.
            let view = self.writer.period(draft.period).await?;
            draft.captures.retain(|entry| view.capture(&entry.id).is_none());
            draft.readings.retain(|parsed| view.capture(&parsed.record.id).is_none());
            if draft.captures.is_empty() {
                continue;
            }
            draft.events.push(Event::Finished(RunReport::unguarded(
                RunKind::Import,
                self.started_at,
                None,
            )));
            review_draft(self.services, &mut self.writer, &mut draft).await?;
            let manifest = self.writer.commit(draft).await?;
            self.report.held +=
                manifest.review.holds.iter().filter(|hold| hold.state == HoldState::Held).count()
                    as u64;
            self.report.captures += manifest.captures.len() as u64;
            self.report.offers +=
                manifest.readings.iter().map(|reading| reading.offers).sum::<u64>();
        }
        Ok(())
    }
}

/// Makes a page durable and reads it. The inner error is this page's alone.
async fn store(
    services: &Services,
    packer: Arc<Packer>,
    capture: Capture,
) -> Result<Result<(CaptureEntry, Parsed), String>> {
    let record = capture.record.clone();
    let packed =
        match services.reader.sandbox().await?.spawn(move || packer.pack(&capture, None)).await {
            Ok(packed) => packed,
            Err(error) => return Ok(Err(format!("{}: {error:#}", record.page.request.url))),
        };
    // An import that was killed may have stored it already.
    let object = packed.object.clone();
    let object = services.archive.put_capture(&record.id, true, packed).await?.unwrap_or(object);
    let entry = CaptureEntry::new(&record, &object);
    let parsed = services.reader.read_object(&entry, object, None).await?;
    services.progress.advance(1);
    Ok(Ok((entry, parsed)))
}
