//! Giving the open run its verdict.

use std::collections::{HashMap, HashSet};

use anyhow::Result;
use futures::TryStreamExt;
use pricetrail_archive::{
    Belief, Damaged, Ending, Event, Finding, ListedUrl, PeriodStats, Problem, ReadingEntry, Remedy,
    RunKind, RunReport, StoredManifest, Verdict,
};
use pricetrail_history::problems::{fetching_problems, no_price_problem, quarantine_problem};
use pricetrail_model::{CaptureId, RunId};
use pricetrail_review::review_run;

use crate::SiteStatus;
use crate::crawl::miss;
use crate::guard::{Tally, findings};
use crate::remarks::Remarks;
use crate::site::Turn;

impl Turn {
    /// Judges a run whose fetching, if any, was another process's.
    pub(crate) async fn finish_unfetched(&mut self) -> Result<()> {
        let (block, run) = (self.writer.state().block.clone(), self.writer.state().run.clone());
        let view = self.writer.period(self.period).await?;
        let events = view.manifests().iter().flat_map(|manifest| &manifest.events);
        let given_up: HashSet<_> = events.filter_map(miss).map(|(url, _)| url).collect();
        let was_tried = |ListedUrl { request, .. }: &ListedUrl| {
            view.is_filled(&CaptureId::live(view.site.clone(), view.period, request))
                || given_up.contains(&request.url)
        };
        // A reading names its follow-ups by id and an event by URL, so only their numbers compare.
        let asked = view.readings(Belief::Newest).flat_map(|reading| &reading.entry.follow_ups);
        let unanswered: HashSet<_> = asked.filter(|id| !view.is_filled(id)).collect();
        let tried_all = match view.urls().filter(|_| unanswered.len() <= given_up.len()) {
            Some(urls) => {
                let set = self.shared.services.archive.url_set(&view.site, view.period, urls).await;
                Damaged::tolerate(set)?.is_ok_and(|set| set.0.iter().all(was_tried))
            }
            None => false,
        };
        let ending = match block {
            _ if tried_all => Ending::Done,
            Some(block) => Ending::Blocked(block.to_string()),
            None => Ending::Interrupted,
        };
        self.report.extend(run.iter().flat_map(|run| fetching_problems(view, &run.id, &ending)));
        self.finish(ending).await
    }

    /// Closes an open run that `damage` keeps from being finished, so that later periods can open.
    pub(crate) async fn abandon(&mut self, damage: String) -> Result<()> {
        self.report.note_damage(&damage);
        let finding = Finding { check: "archive".into(), message: damage, examples: Vec::new() };
        self.close(Ending::Interrupted, vec![finding], None).await
    }

    /// Commits the open run's verdict, with all the problems that have been noted.
    async fn close(
        &mut self,
        ending: Ending,
        findings: Vec<Finding>,
        stats: Option<PeriodStats>,
    ) -> Result<()> {
        let Some(run) = &self.writer.state().run else { return Ok(()) };
        self.report.extend(quarantine_problem(&findings));
        self.report.findings.extend(findings.iter().cloned());
        self.pending.events.push(Event::Finished(RunReport {
            kind: RunKind::Collection,
            started_at: run.started_at,
            ending,
            status: Some(self.report.status),
            problems: self.report.noted.clone(),
            verdict: if findings.is_empty() { Verdict::Passed } else { Verdict::Quarantined },
            findings,
            stats,
            signature: None,
        }));
        self.commit(false).await
    }

    /// Judges the open run, if there is one, and closes it.
    pub(crate) async fn finish(&mut self, ending: Ending) -> Result<()> {
        let Some(run) = self.writer.state().run.clone() else {
            return self.remind().await;
        };
        if self.learn().await? == Ending::Interrupted {
            self.report.note_ending(&Ending::Interrupted);
            return Ok(());
        }
        let (stats, findings) = self.judge(&run.id, ending == Ending::Done).await?;
        if findings.is_empty() {
            Remarks::on(self.writer.period(self.period).await?, &self.row)
                .note_in(&mut self.report);
            self.note_unread(stats.as_ref()).await?;
        }
        self.close(ending, findings, stats).await
    }

    /// Notes the pages that the parser failed on, or that none gave a price.
    async fn note_unread(&mut self, stats: Option<&PeriodStats>) -> Result<()> {
        if self.report.parse_failed == 0 {
            let is_empty =
                stats.is_some_and(|stats| stats.pages > 0 && !stats.filled.contains_key("price"));
            self.report.extend(is_empty.then(no_price_problem));
            return Ok(());
        }
        let view = self.writer.period(self.period).await?;
        let example = view
            .readings(Belief::Newest)
            .find_map(|reading| Some((&reading.capture.url, reading.entry.reason.as_ref()?)));
        if let Some((url, reason)) = example {
            let cause = format!("not read, for example {url}: {reason}");
            match self.report.parse_failed == self.report.read {
                true => self.report.extend([Problem::gap(Remedy::Parser, cause)]),
                false => self.report.note(SiteStatus::Ok, cause),
            }
        }
        Ok(())
    }

    /// A run with nothing to do must not say that all is well while the period's rows are held
    /// back, or it has none.
    async fn remind(&mut self) -> Result<()> {
        let view = self.writer.period(self.period).await?;
        let runs =
            || view.readings(Belief::Newest).filter_map(|reading| reading.manifest.run.clone());
        if let Some(run) = runs().find(|run| !view.status(Some(run)).counts()) {
            self.report.note(SiteStatus::Quarantined, format!("{run} is still in quarantine"));
            self.report.run = Some(run);
            return Ok(());
        }
        Remarks::on(view, &self.row).note_in(&mut self.report);
        if view.readings(Belief::Newest).all(|reading| reading.entry.offers == 0)
            && let Some(run) = runs().last()
        {
            self.report.extend([no_price_problem()]);
            self.report.run = Some(run);
        }
        Ok(())
    }

    /// The period as it would stand with the run's readings, and what is wrong with those that do
    /// not count yet. An earlier quarantined run is judged again, so that a small follow-on run by
    /// the same broken parser cannot slip through.
    async fn judge(
        &mut self,
        run: &RunId,
        tried_all: bool,
    ) -> Result<(Option<PeriodStats>, Vec<Finding>)> {
        let shared = self.shared.clone();
        let services = &shared.services;
        let _permit = shared.judging.acquire().await?;
        let baseline = self.writer.state().baseline.clone();
        let view = self.writer.period(self.period).await?;
        let is_own = |manifest: &&StoredManifest| manifest.run.as_ref() == Some(run);
        if view.manifests().iter().filter(is_own).all(|manifest| manifest.readings.is_empty()) {
            return Ok((None, Vec::new()));
        }
        for damage in review_run(services, &mut self.writer, self.period).await? {
            self.report.note_damage(damage);
        }

        // What is not the page is as good as not fetched, and says nothing of the parser.
        let view = self.writer.period(self.period).await?;
        let live = view.readings(Belief::Newest).filter(|reading| !reading.capture.imported);
        let is_answered = |slot: &CaptureId| {
            view.answer(slot, Belief::Newest).is_some_and(|it| !view.is_not_the_page(it))
        };
        let (unanswered, readings): (Vec<_>, Vec<_>) = live.partition(|reading| {
            let ReadingEntry { offers, follow_ups, .. } = reading.entry;
            let leads_nowhere = !follow_ups.is_empty() && !follow_ups.iter().any(is_answered);
            view.is_not_the_page(*reading) || *offers == 0 && leads_nowhere
        });
        let guard = self.row.guard.as_ref().unwrap_or(&services.workspace.settings().guard);
        let (mut whole, mut unsettled) = (Tally::new(view.period), Tally::new(view.period));
        let mut is_unsettled: HashMap<&CaptureId, bool> = HashMap::new();
        for reading in &readings {
            let open = !view.status(reading.manifest.run.as_ref()).counts();
            is_unsettled.insert(&reading.capture.id, open);
            for tally in std::iter::once(&mut whole).chain(open.then_some(&mut unsettled)) {
                tally.add_page(&reading.capture.url, reading.entry.outcome, reading.entry.offers);
                view.holds_of(*reading).for_each(|hold| tally.add_hold(&reading.capture.url, hold));
            }
        }
        let mut batches = services.observations_of(readings.iter().copied());
        while let Some(batch) = batches.try_next().await? {
            for row in &batch {
                whole.add_offer(row);
                if is_unsettled[&row.capture_id] {
                    unsettled.add_offer(row);
                }
            }
        }
        let events = view.manifests().iter().flat_map(|manifest| &manifest.events);
        let captured: HashSet<_> = readings.iter().map(|reading| &reading.capture.url).collect();
        let missing = events
            .filter(
                |event| matches!(event, Event::FetchFailed { url, .. } if !captured.contains(url)),
            )
            .count()
            + view.unread().count();
        whole.stats.complete = tried_all
            && view.urls().is_some_and(|urls| urls.complete)
            && (missing + unanswered.len()) * 10 <= readings.len();
        let found = findings(&baseline, &whole, &unsettled, guard);
        Ok((Some(whole.stats), found))
    }
}
