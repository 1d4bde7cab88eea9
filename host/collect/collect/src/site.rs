//! One site's turn, from its lease to its verdict.

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use jiff::Timestamp;
use pricetrail_archive::{
    Attachment, AttachmentKind, Block, Damaged, Ending, Event, Problem, Remedy, StoredManifest,
};
use pricetrail_author::publish_first;
use pricetrail_history::problems::failures_problem;
use pricetrail_history::{Role, SiteWriter};
use pricetrail_http::{FetchError, SiteClient, SlowDown};
use pricetrail_model::{Period, Release, ReleaseChoice, Request, RunId, SiteId, UsageError};
use pricetrail_registry::{ApprovedSite, Refusal, Site};
use pricetrail_sandbox::Origin;
use pricetrail_store::Lease;
use tokio_util::sync::CancellationToken;

use crate::blocks::{archived, excluded};
use crate::kept::Kept;
use crate::pending::Pending;
use crate::{Shared, SiteReport, SiteStatus, Stage};

const STARTING_FOR: Duration = Duration::from_secs(4);
const LEASE_POLL: Duration = Duration::from_millis(500);

/// A site's turn in progress.
pub(crate) struct Turn {
    pub(crate) shared: Arc<Shared>,
    pub(crate) id: SiteId,
    pub(crate) row: Arc<Site>,
    pub(crate) writer: SiteWriter,
    /// The period being worked on: first the one that a crash left, then the current one.
    pub(crate) period: Period,
    pub(crate) pending: Pending,
    pub(crate) kept: Kept,
    pub(crate) report: SiteReport,
    /// That of the run that a crash left, if it has problems. They are not the current run's.
    earlier: Option<SiteReport>,
    /// The site's client, until its answers have been compared with the clock.
    pub(crate) unchecked: Option<SiteClient>,
    /// Keeps the sites that doubt the clock waiting for this one's server.
    pub(crate) unheard: Option<Arc<()>>,
}

pub(crate) async fn turn(
    shared: Arc<Shared>,
    id: SiteId,
    row: Arc<Site>,
    unheard: Arc<()>,
) -> Vec<SiteReport> {
    let done = CancellationToken::new();
    let _done = done.drop_guard_ref();
    let mut report =
        SiteReport::new(id.clone(), Period::containing(shared.services.clock.now(), row.cadence));
    let mut earlier = None;
    let result = async {
        admit(&shared, &done).await;
        let Some(lease) = lease_site(&shared, &id).await? else {
            report.note_ending(&Ending::Interrupted);
            return Ok(());
        };
        let result = async {
            let writer = SiteWriter::open(&shared.services, &id).await?;
            let mut turn = Turn {
                shared: shared.clone(),
                id,
                row,
                writer,
                period: report.period,
                pending: Pending::default(),
                kept: Kept::default(),
                report: report.clone(),
                earlier: None,
                unchecked: None,
                unheard: Some(unheard),
            };
            let result = turn.take().await;
            (report, earlier) = (turn.report, turn.earlier);
            result
        }
        .await;
        lease.release().await;
        result
    }
    .await;
    if let Err(error) = result {
        let status =
            if error.is::<UsageError>() { SiteStatus::Misconfigured } else { SiteStatus::Failed };
        report.note(status, format!("{error:#}"));
    }
    [report].into_iter().chain(earlier).map(|report| announce(&shared, report)).collect()
}

fn announce(shared: &Shared, mut report: SiteReport) -> SiteReport {
    report.explain(&shared.services.workspace);
    shared.notices.site(&report);
    let head = report.head.as_ref().map(ToString::to_string);
    tracing::info!(
        status = report.status.label(),
        captured = report.captured,
        offers = report.offers,
        head,
        "finished"
    );
    report
}

/// Waits for a place among the sites that have just started. With delays off, 1,500 sites at once
/// would only hold their connections' buffers while they queue for the CPU. A place is kept until
/// the site is `done`, or for a few seconds, so slow sites hold up no others for longer.
async fn admit(shared: &Shared, done: &CancellationToken) {
    let place = shared.stop.run_until_cancelled(shared.starting.clone().acquire_owned()).await;
    let done = done.clone();
    tokio::spawn(async move {
        done.run_until_cancelled(tokio::time::sleep(STARTING_FOR)).await;
        drop(place);
    });
}

/// Keeps a `parse` from sealing a run that another process is still fetching for.
async fn lease_site(shared: &Shared, site: &SiteId) -> Result<Option<Lease>> {
    for attempt in 0.. {
        if let Some(lease) = shared.services.work.try_lease(&format!("leases/sites/{site}")).await?
        {
            return Ok(Some(lease));
        }
        if attempt == 0 {
            tracing::warn!("another run is collecting this site; waiting for it");
        }
        if shared.stop.run_until_cancelled(tokio::time::sleep(LEASE_POLL)).await.is_none() {
            break;
        }
    }
    Ok(None)
}

impl Turn {
    async fn take(&mut self) -> Result<()> {
        let shared = self.shared.clone();
        self.check_name()?;
        if shared.stage != Stage::Parse {
            self.leave_future().await?;
        }
        let by_row = Period::containing(shared.services.clock.now(), self.row.cadence);
        let current = Damaged::tolerate(self.current_period().await)?.unwrap_or(by_row);
        if let Some(open) = self.unfinished().await? {
            self.period = open;
            if open == current {
                self.seal().await?;
            } else {
                let finished = async {
                    self.seal().await?;
                    self.read_only().await
                };
                if let Err(damage) = Damaged::tolerate(finished.await)? {
                    self.abandon(damage).await?;
                }
                if self.report.status != SiteStatus::Ok {
                    let fresh = SiteReport::new(self.id.clone(), current);
                    let report = std::mem::replace(&mut self.report, fresh);
                    self.earlier = Some(SiteReport { period: open, ..report });
                }
            }
        }
        (self.period, self.report.period) = (current, current);
        if shared.stop.is_cancelled() {
            self.report.note_ending(&Ending::Interrupted);
            return Ok(());
        }

        let client = if shared.stage == Stage::Parse { None } else { self.connect().await? };
        let Some(client) = client else {
            // Pages that are already archived are read even if no more may be fetched.
            return if shared.stage.reads() && self.writer.state().period == Some(current) {
                self.read_only().await
            } else {
                Ok(())
            };
        };
        self.unchecked = Some(client.clone());
        let result = self.fetch(&client).await;
        client.close().await;
        match result? {
            Some(ending) if shared.stage.reads() => self.finish(ending).await,
            _ => Ok(()),
        }
    }

    /// The last period that collection opened, if its run has no verdict or left pages unread.
    async fn unfinished(&mut self) -> Result<Option<Period>> {
        let (period, is_open) = (self.writer.state().period, self.writer.state().run.is_some());
        let Some(last) = period.filter(|_| !is_open) else { return Ok(period) };
        let view = Damaged::tolerate(self.writer.period(last).await)?;
        Ok(period.filter(|_| view.is_ok_and(|view| view.unread().next().is_some())))
    }

    /// Whether a turn that has opened no run met problems that the period's last run did not.
    async fn has_news(&mut self) -> Result<bool> {
        if self.report.noted.is_empty() || self.report.status >= SiteStatus::Stopped {
            return Ok(false);
        }
        let view = self.writer.period(self.period).await?;
        let last = view.manifests().iter().rev().find_map(|manifest| manifest.run.as_ref());
        let is_same = |run: &&RunId| {
            view.report(run).is_some_and(|(report, _)| report.problems == self.report.noted)
        };
        let same = last.filter(is_same).cloned();
        let is_news = same.is_none();
        self.report.run = same.or(self.report.run.take());
        Ok(is_news)
    }

    /// The site's client, unless the registry or a block says no.
    pub(crate) async fn connect(&mut self) -> Result<Option<SiteClient>> {
        let Shared { services, network, .. } = &*self.shared;
        let site = match services.workspace.approve(&self.id, &self.row, services.clock.now()) {
            Ok(site) => site,
            Err(refusal) => {
                let status = match refusal {
                    Refusal::Status(_) => SiteStatus::NotApproved,
                    Refusal::Unsigned | Refusal::Expired(_) => SiteStatus::Lapsed,
                    Refusal::NoContact => SiteStatus::Misconfigured,
                };
                self.report.note(status, format!("{refusal}, so it got no request"));
                return Ok(None);
            }
        };
        let mut excluded = excluded(services, &site).await?;
        excluded.extend(self.writer.state().excluded.iter().cloned());
        let client = match network.open(&site, excluded).await {
            Ok(client) => client,
            Err(FetchError::Misconfigured(reason)) => {
                self.report.note(SiteStatus::Misconfigured, reason);
                return Ok(None);
            }
            Err(error) => {
                let ending = self.ending(error).await?;
                self.report.note_ending(&ending);
                return Ok(None);
            }
        };
        // Looked up under the hosts' leases, so that a block that another run just met is seen.
        let block = match self.writer.state().block.clone() {
            Some(block) => Some(block),
            None => self.shared.blocks.on(&self.shared.services, &site).await?,
        };
        if let Some(block) = block {
            self.shared.notices.standing_block(&self.id, &block).await;
            self.report.note_ending(&Ending::Blocked(block.to_string()));
            client.close().await;
            return Ok(None);
        }
        Ok(Some(client))
    }

    /// Discovers and fetches. Gives the ending if the run can now be judged.
    async fn fetch(&mut self, client: &SiteClient) -> Result<Option<Ending>> {
        let ending = match self.list_urls(client).await? {
            Ok(_) if self.shared.stage == Stage::Discover => Ending::Done,
            Ok(requests) => self.fetch_listed(client, requests).await?,
            Err(ending) => ending,
        };
        self.note_slow_downs(client);
        self.check_clock().await?;
        self.report.note_ending(&ending);
        let SiteReport { captured, already_captured, fetch_failed, refused, .. } = self.report;
        self.report.extend(failures_problem(fetch_failed, captured + already_captured));
        let pages = captured + already_captured;
        if refused > pages && (pages == 0 || !self.writer.state().baseline.is_empty()) {
            let cause = "most of its pages are ruled out by robots.txt or its row";
            self.report.extend([Problem::gap(Remedy::Settings, cause)]);
        }
        // A run that got nothing is recorded too, so that its cause can be looked up.
        if self.writer.state().run.is_some()
            || !self.pending.is_empty()
            || (self.shared.stage.reads() && self.has_news().await?)
        {
            self.attach_robots(client).await?;
            self.commit(false).await?;
        }
        Ok(Some(ending).filter(|ending| *ending != Ending::Interrupted))
    }

    pub(crate) fn note_slow_downs(&mut self, client: &SiteClient) {
        for SlowDown { url, reason } in client.take_slow_downs() {
            self.report.note(SiteStatus::Ok, format!("{url} answered {reason}"));
            self.pending.events.push(Event::SlowedDown { url, reason });
        }
    }

    async fn fetch_listed(
        &mut self,
        client: &SiteClient,
        requests: Vec<Request>,
    ) -> Result<Ending> {
        // A new set of URLs is committed before any page is asked for. The crawl meets other faults again.
        if self.pending.urls.is_some() {
            if let Err(block @ FetchError::Blocked(_)) = client.ask_time().await {
                return self.ending(block).await;
            }
            self.check_clock().await?;
        }
        let release = self.release(client.site()).await?;
        self.crawl(Some((client, requests)), Some(release)).await
    }

    /// Reads what is archived and unread, fetching nothing, and gives the verdict.
    async fn read_only(&mut self) -> Result<()> {
        let release = self.writer.releases().resolve(self.row.parser).ok();
        let ending = self.crawl(None, release).await?;
        if !self.pending.is_empty() {
            self.commit(false).await?;
        }
        self.report.note_ending(&ending);
        if ending == Ending::Interrupted { Ok(()) } else { self.finish_unfetched().await }
    }

    /// The release for new captures.
    async fn release(&mut self, site: &ApprovedSite) -> Result<Release> {
        if site.parser == ReleaseChoice::Latest
            && let Some(note) = publish_first(&self.shared.services, &mut self.writer).await?
        {
            self.report.note(SiteStatus::Ok, note);
        }
        let release = self.writer.releases().resolve(site.parser)?;
        if site.parser == ReleaseChoice::Latest
            && let Origin::EarlierEngine(version) = Origin::of(release.module)
        {
            let note = format!(
                "it is read by an earlier engine, from Pricetrail {version}: `pricetrail parser upgrade {}` moves it to today's",
                self.id
            );
            self.report.note(SiteStatus::Ok, note);
        }
        self.report.release = Some(release.version);
        Ok(release)
    }

    /// What an error that ends the site's fetching means for its run. A block is recorded.
    pub(crate) async fn ending(&mut self, error: FetchError) -> Result<Ending> {
        Ok(match error {
            FetchError::Blocked(met) => {
                let client = self.unchecked.clone();
                if let Err(doubt) = self.check_clock().await {
                    self.record_block_aside(&met, client.as_ref()).await?;
                    return Err(doubt);
                }
                let block = self.announce_block(&met, self.shared.services.clock.now());
                self.attach(AttachmentKind::Block, &met.url, Some(met.status), met.body.clone())
                    .await?;
                self.pending.events.push(Event::Blocked(block.clone()));
                // At once: a crash must not let the next run ask again.
                self.commit(self.writer.state().run.as_ref().is_some_and(|run| run.fetching))
                    .await?;
                Ending::Blocked(block.to_string())
            }
            FetchError::Capped(reason) => Ending::Capped(reason),
            FetchError::Stopped => Ending::Interrupted,
            FetchError::Unavailable(reason)
            | FetchError::Misconfigured(reason)
            | FetchError::Failed(reason)
            | FetchError::Refused(reason) => Ending::Unavailable(reason),
        })
    }

    fn announce_block(&self, met: &pricetrail_http::Block, at: Timestamp) -> Block {
        let block = archived(met, at);
        self.shared.notices.block(&self.id, &block);
        block
    }

    /// Records a block that was met while the clock is in doubt, and opens no period by that clock.
    pub(crate) async fn record_block_aside(
        &mut self,
        met: &pricetrail_http::Block,
        client: Option<&SiteClient>,
    ) -> Result<()> {
        let block = self.announce_block(met, self.likely_time(client));
        let last = self.writer.state().period;
        let period = last.unwrap_or(Period::containing(block.at, self.row.cadence));
        self.pending = Pending::default();
        self.attach(AttachmentKind::Block, &met.url, Some(met.status), met.body.clone()).await?;
        self.pending.events.push(Event::Blocked(block));
        let draft = std::mem::take(&mut self.pending).into_draft(period, Role::Decision)?;
        self.writer.commit(draft).await.map(drop)
    }

    pub(crate) async fn attach_robots(&mut self, client: &SiteClient) -> Result<()> {
        for file in client.robots_files() {
            self.attach(AttachmentKind::Robots, &file.url, file.status, file.body).await?;
        }
        Ok(())
    }

    /// Adds evidence to the next commit, unless the open run already has the same.
    async fn attach(
        &mut self,
        kind: AttachmentKind,
        url: &url::Url,
        status: Option<u16>,
        body: bytes::Bytes,
    ) -> Result<()> {
        let attachment = Attachment {
            kind,
            url: url.clone(),
            status,
            sha256: pricetrail_model::Digest::of(&body),
        };
        let run = self.writer.state().run.as_ref().map(|run| run.id.clone());
        let manifests = self
            .writer
            .period(self.period)
            .await?
            .manifests()
            .iter()
            .filter(|manifest| run.is_some() && manifest.run == run);
        if !manifests
            .flat_map(|manifest| &manifest.attachments)
            .chain(&self.pending.attachments)
            .any(|known| *known == attachment)
        {
            self.pending.attached.push((kind, body));
            self.pending.attachments.push(attachment);
        }
        Ok(())
    }

    /// Commits all that is pending to the open run, unless that would change nothing.
    pub(crate) async fn commit(&mut self, fetching: bool) -> Result<()> {
        if self.pending.is_empty()
            && self.writer.state().run.as_ref().is_some_and(|run| run.fetching == fetching)
        {
            return Ok(());
        }
        self.check_clock().await?;
        let (pending, period) = (std::mem::take(&mut self.pending), self.period);
        let manifest = self
            .writer
            .commit_with(|| pending.into_draft(period, Role::Collection { fetching }))
            .await
            .context("cannot commit")?;
        self.count(&manifest);
        Ok(())
    }

    fn count(&mut self, manifest: &StoredManifest) {
        let report = &mut self.report;
        report.run = manifest.run.clone();
        report.head = Some(manifest.head());
        report.read += manifest.readings.len() as u64;
        report.parse_failed +=
            manifest.readings.iter().filter(|reading| reading.outcome.is_failure()).count() as u64;
        report.offers += manifest.readings.iter().map(|reading| reading.offers).sum::<u64>();
    }
}
