//! One review, from its pages to what it records.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::iter::once;

use anyhow::{Context, Result};
use futures::{StreamExt, TryStreamExt, stream};
use itertools::Itertools;
use pricetrail_archive::{
    Belief, Cause, Comparison, Hold, HoldState, PeriodView, ReadingRef, ReleaseLog, Review,
    Suspicion,
};
use pricetrail_history::{Draft, Reader, Role, Services, SiteWriter};
use pricetrail_model::{Period, ReleaseChoice, RequestKind, Version};

use crate::answers::{Answers, Flaw, lost_offers};
use crate::compare::{Before, compare};
use crate::former::missed_sales;
use crate::ids::LastingIds;
use crate::page::Page;
use crate::past::{Past, Trusted};
use crate::prices::{Range, factor, is_sale, mismatch, steeply_below};
use crate::products::Strangers;
use crate::rows::Row;
use crate::second::SecondReadings;
use crate::verdict::{Objection, Witnesses, by_itself, held};

/// A price that moves by more than this factor, with no sale, gets a second reading.
const NOTABLE_FACTOR: f64 = 1.25;
/// So does one that a sale moves by more than this, since it may be the amount saved.
const NOTABLE_SALE: f64 = 2.0;

/// Reviews the readings of a period that do not count yet, as part of the site's open run. It gives
/// what kept earlier periods from being read.
pub async fn review_run(
    services: &Services,
    writer: &mut SiteWriter,
    period: Period,
) -> Result<Vec<String>> {
    let (site, mut reviewed, mut damage) = (Site::of(services, writer), HashSet::new(), Vec::new());
    loop {
        let view = writer.period(period).await?;
        let is_due = |reading: &ReadingRef<'_>| {
            !view.status(reading.manifest.run.as_ref()).counts()
                && !reviewed.contains(&reading.capture.id)
        };
        let readings = next_attempts(view, is_due);
        let due = Vec::from_iter(readings.iter().map(is_due));
        if !due.contains(&true) {
            return Ok(damage.into_iter().unique().collect());
        }
        let pages = Page::stored(services, &readings).await?;
        let judged = Vec::from_iter(pages.iter().zip(due).filter(|it| it.1).map(|it| it.0));
        reviewed.extend(judged.iter().map(|page| page.id().clone()));
        let past = Past::of(services, view, &pages, site.max_factor).await?;
        let (mut review, earlier) =
            Case { services, site: &site, view, past: &past }.judge(&pages, &judged).await?;

        // A quarantined run's rows are judged again with each later run, and a killed run's too.
        review.holds.retain(|hold| view.hold(&hold.observation_id).is_none());
        review.doubts.retain(|doubt| {
            view.reading(&doubt.capture_id, Belief::Newest)
                .and_then(|reading| view.doubt(reading))
                .is_none()
        });
        keep_new(&mut review.comparisons, view);
        writer.record(period, Role::Collection { fetching: false }, review).await?;
        record_decisions(writer, earlier).await?;
        damage.extend(past.damage);
    }
}

/// A reading for each slot that was collected, in the order committed. One run may have read several
/// attempts at a slot, and any of them stands once the others are doubted, so each gets its turn.
fn next_attempts<'v>(
    view: &'v PeriodView,
    is_due: impl Fn(&ReadingRef<'_>) -> bool,
) -> Vec<ReadingRef<'v>> {
    let next = |standing: ReadingRef<'v>| {
        let attempts = view.attempts(standing.capture.slot());
        let others = attempts.filter_map(|entry| view.reading(&entry.id, Belief::Newest));
        let mut turns = once(standing).chain(others.filter(|it| view.doubt(*it).is_none()));
        turns.find(&is_due).unwrap_or(standing)
    };
    let collected = view.readings(Belief::Newest).filter(|reading| !reading.capture.imported);
    collected.map(next).sorted_by_key(|reading| reading.manifest.sequence).collect()
}

/// Reviews the readings of an import or a correction, so that they are committed with their holds.
pub async fn review_draft(
    services: &Services,
    writer: &mut SiteWriter,
    draft: &mut Draft,
) -> Result<()> {
    let site = Site::of(services, writer);
    let view = writer.period(draft.period).await?;
    let new: HashMap<_, _> = draft.captures.iter().map(|entry| (&entry.id, entry)).collect();
    let mut pages = Vec::new();
    for parsed in &draft.readings {
        let id = &parsed.record.id;
        let entry = new.get(id).copied().or(view.capture(id).map(|(entry, _)| entry));
        pages.push(Page::new(
            entry.with_context(|| format!("no manifest commits {id}"))?.clone(),
            parsed,
        ));
    }
    let past = Past::of(services, view, &pages, site.max_factor).await?;
    let case = Case { services, site: &site, view, past: &past };
    let (mut review, earlier) = case.judge(&pages, &pages.iter().collect::<Vec<_>>()).await?;
    review.holds.retain(|hold| view.hold(&hold.observation_id).is_none());
    draft.review = review;
    record_decisions(writer, earlier).await
}

/// Commits decisions, each in the period of its row.
pub(crate) async fn record_decisions(writer: &mut SiteWriter, holds: Vec<Hold>) -> Result<()> {
    let mut reviews: BTreeMap<Period, BTreeMap<_, Hold>> = BTreeMap::new();
    for hold in holds {
        let id = hold.observation_id.clone();
        reviews.entry(id.capture.period).or_default().insert(id, hold);
    }
    for (period, holds) in reviews {
        let review = Review { holds: holds.into_values().collect(), ..Review::default() };
        writer.record(period, Role::Decision, review).await?;
    }
    Ok(())
}

/// Drops the comparisons that the period has already.
fn keep_new(comparisons: &mut Vec<Comparison>, view: &PeriodView) {
    let stored = view.manifests().iter().flat_map(|manifest| &manifest.review.comparisons);
    let known: HashSet<_> = stored.collect();
    comparisons.retain(|comparison| !known.contains(comparison));
}

/// What a review needs to know of a site.
pub(crate) struct Site {
    log: ReleaseLog,
    currency: Option<String>,
    pub(crate) max_factor: f64,
    vouched_for: Option<Version>,
}

impl Site {
    pub(crate) fn of(services: &Services, writer: &SiteWriter) -> Self {
        let own = writer.row().and_then(|row| row.guard.as_ref());
        Self {
            log: writer.releases().clone(),
            currency: writer.row().map(|row| row.currency.to_string()),
            max_factor: own.unwrap_or(&services.workspace.settings().guard).max_price_factor,
            vouched_for: writer.state().vouched_for,
        }
    }

    /// The pages of which automatic extraction can say anything that their release has not said.
    async fn with_second_reading<'p>(
        &self,
        reader: &Reader,
        pages: &[&'p Page],
    ) -> Result<Vec<&'p Page>> {
        let mut with_rules = HashSet::new();
        for version in pages.iter().map(|page| page.release).collect::<HashSet<_>>() {
            let Ok(release) = self.log.resolve(ReleaseChoice::Pinned(version)) else { continue };
            if !reader.is_automatic(&release).await? {
                with_rules.insert(version);
            }
        }
        let has_more = |page: &&Page| {
            page.answer.request_kind != RequestKind::Api && with_rules.contains(&page.release)
        };
        Ok(pages.iter().copied().filter(has_more).collect())
    }
}

/// One period of one site under review.
pub(crate) struct Case<'a> {
    pub(crate) services: &'a Services,
    pub(crate) site: &'a Site,
    pub(crate) view: &'a PeriodView,
    pub(crate) past: &'a Past,
}

impl<'a> Case<'a> {
    /// What is wrong with the `judged` among `pages`, and the earlier holds that they release.
    async fn judge(&self, pages: &[Page], judged: &[&Page]) -> Result<(Review, Vec<Hold>)> {
        let (answers, strangers) =
            (Answers::new(self.view, self.past, pages), Strangers::among(pages, self.past));
        let (forwarded, judged): (Vec<&Page>, Vec<&Page>) =
            judged.iter().partition(|page| strangers.forwarded.contains(page.id()));
        let (mut witnesses, comparisons) = self.witnesses(pages, &judged).await?;
        self.read_again(&mut witnesses, &answers, &judged).await?;
        witnesses.missed_sales =
            missed_sales(self.services, &self.site.log, self.past, &judged).await?;

        let (mut review, mut earlier) = (Review { comparisons, ..Review::default() }, Vec::new());
        for page in judged {
            let (cause, flaw) = match strangers.wrong.get(page.id()) {
                Some(reason) => (Cause::OtherProduct, Some(Flaw::not_the_page(reason))),
                None if witnesses.second.takes_for_a_product(page) => (Cause::NotThePage, None),
                None => (Cause::NotThePage, answers.flaw(page, witnesses.second.of(page))),
            };
            let spoiled = flaw
                .as_ref()
                .filter(|flaw| flaw.spoils_rows)
                .map(|flaw| (cause, flaw.reason.clone()));
            let mut is_overruled = spoiled.is_some() && !page.rows.is_empty();
            for (at, row) in page.rows.iter().enumerate() {
                let own =
                    witnesses.objections(row, page, self.site.vouched_for == Some(page.release));
                // A page that is cut short is whole up to the cut, and so before another price.
                let is_another = |next: &Row| next.price.is_some() && next.price != row.price;
                let is_whole = || {
                    cause == Cause::NotThePage
                        && (self.past.repeats(row) || page.rows[at..].iter().any(is_another))
                };
                let of_page = spoiled.iter().filter(|_| !is_whole()).cloned();
                let hold = witnesses.verdict(row, page, of_page.chain(own).collect());
                is_overruled &= spoiled
                    .iter()
                    .all(|(_, reason)| witnesses.release(row, cause, reason).is_some());
                match hold {
                    Some(hold) => review.holds.push(hold),
                    None => earlier.extend(witnesses.borne_out(row)),
                }
            }
            review.doubts.extend(flaw.filter(|_| !is_overruled).map(|flaw| flaw.of(page)));
        }
        for page in forwarded {
            review.doubts.extend(answers.flaw_of_forwarded(page).map(|flaw| flaw.of(page)));
        }
        Ok((review, earlier))
    }

    /// What follows for rows that were judged before, now that their history is another. It holds no
    /// row that counts, unless a person has rejected the same price.
    pub(crate) async fn judge_again(&self, pages: &[Page]) -> Result<Review> {
        let (mut witnesses, mut comparisons) =
            self.witnesses(pages, &pages.iter().collect::<Vec<_>>()).await?;
        let has_slipped = |page: &&Page| {
            let mut holds = page.rows.iter().filter_map(|row| self.view.hold(&row.observation_id));
            holds.any(|hold| (hold.state, hold.cause) == (HoldState::Held, Cause::OtherVariant))
        };
        let slipped = pages.iter().filter(has_slipped).collect();
        witnesses.second.read(self.services, self.past, slipped).await?;
        let mut holds = Vec::new();
        for (page, row) in
            pages.iter().flat_map(|page| page.rows.iter().map(move |row| (page, row)))
        {
            let stored = self.view.hold(&row.observation_id);
            let objections = match stored {
                Some(hold) if hold.state != HoldState::Held => continue,
                Some(hold) if !self.rests_on_history(hold, row) => {
                    vec![(hold.cause, hold.reason.clone())]
                }
                _ => Vec::from_iter(witnesses.unlikely(row, page)),
            };
            holds.extend(match (stored, witnesses.verdict(row, page, objections)) {
                (_, Some(hold)) if hold.state == HoldState::Rejected => Some(hold),
                (Some(_), Some(hold)) if hold.state == HoldState::Released => Some(hold),
                (Some(hold), None) => {
                    let signature = by_itself("its history no longer contradicts it".into());
                    Some(hold.decided(HoldState::Released, signature))
                }
                _ => None,
            });
        }
        // No person will be asked about a row that counts, so what no parser confirms is left out.
        let unconfirmed: HashSet<_> = pages
            .iter()
            .flat_map(|page| page.rows.iter().map(move |row| (page, row)))
            .filter(|(page, row)| {
                self.view.hold(&row.observation_id).is_none()
                    && witnesses
                        .unlikely(row, page)
                        .is_some_and(|(cause, _)| cause == Cause::ParserChange)
            })
            .map(|(page, row)| (page.id(), &row.offer_id))
            .collect();
        comparisons.retain(|it| !unconfirmed.contains(&(&it.capture_id, &it.offer_id)));
        keep_new(&mut comparisons, self.view);
        Ok(Review { holds, comparisons, doubts: Vec::new() })
    }

    /// The holds on imported rows that came after `pages` were judged, and that those contradict. An
    /// import from before a site's first run has no other history.
    pub(crate) async fn contradicted_imports(&self, pages: &[Page]) -> Result<Vec<Hold>> {
        let is_late = |page: &Page, before: &Trusted<'_>| {
            let own = self.view.reading(page.id(), Belief::Best).map(|it| it.manifest.sequence);
            before.page.capture.imported
                && Some(before.manifest) > own
                && before.page.id().period.first_day() >= self.view.period.remembered_from()
        };
        let rows = pages.iter().flat_map(|page| page.priced().map(move |row| (page, row)));
        let moves = rows.filter_map(|(page, row)| Some((page, row, self.past.other_price(row)?)));
        let moves = Vec::from_iter(moves.filter(|(page, row, before)| {
            is_late(page, before)
                && self.view.hold(&row.observation_id).is_none_or(|hold| {
                    hold.state == HoldState::Released
                        && hold.against.as_ref() != Some(&before.row.observation_id)
                })
                && !self.past.was_held(before.row)
        }));
        if moves.is_empty() {
            return Ok(Vec::new());
        }
        let moved = Vec::from_iter(moves.iter().map(|it| it.0).unique_by(|page| page.id()));
        let (mut witnesses, _) = self.witnesses(pages, &moved).await?;
        let readable = self.site.with_second_reading(&self.services.reader, &moved).await?;
        witnesses.second.read(self.services, self.past, readable).await?;
        let hold = |(page, row, before): (&Page, &Row, Trusted<'_>)| {
            let is_of_the_two =
                |it: &Objection| matches!(it.0, Cause::PriceLevel | Cause::OtherVariant);
            let objection = witnesses.unlikely(row, page).filter(is_of_the_two)?;
            let against = Some(row.observation_id.clone());
            Some(Hold { against, ..held(before.row, before.page, &objection) })
        };
        Ok(moves.into_iter().filter_map(hold).collect())
    }

    /// Whether an offer's history alone can say that the hold on its row is over.
    fn rests_on_history(&self, hold: &Hold, row: &Row) -> bool {
        let is_historical = match hold.cause {
            Cause::PriceLevel | Cause::Outlier | Cause::ParserChange => true,
            // An earlier page on which no variant can be told apart does not clear a slip.
            Cause::OtherVariant => {
                let mut discredited = self.past.standing_holds(row);
                self.past.other_price(row).is_none()
                    || discredited.any(|it| Some(&it.observation_id) == hold.against.as_ref())
            }
            _ => false,
        };
        is_historical && self.past.trusted(row).is_some() && mismatch(row).is_none()
    }

    /// The witnesses without any second reading, and what the site changed across a change of parser.
    async fn witnesses(
        &self,
        pages: &[Page],
        judged: &[&Page],
    ) -> Result<(Witnesses<'a>, Vec<Comparison>)> {
        let Self { services, site, past, .. } = *self;
        let lasting = LastingIds::among(services, past, pages).await?;
        let comparing = stream::iter(0..judged.len())
            .map(|at| compare(services, &site.log, past, judged[at], &lasting));
        let mut comparing = std::pin::pin!(comparing.buffered(services.reader.window()));
        let (mut befores, mut comparisons) = (HashMap::new(), Vec::new());
        while let Some(compared) = comparing.try_next().await? {
            befores.extend(compared.befores);
            comparisons.extend(compared.changes);
        }
        let is_read_alike = |row: &&Row| {
            let stored = past.trusted(row).and_then(|before| before.row.price).map(Before::Sure);
            stored.is_some() && befores.get(&row.observation_id) == stored.as_ref()
        };
        let rows = judged.iter().flat_map(|page| page.priced());
        let read_alike = rows.filter(is_read_alike).map(|row| row.observation_id.clone()).collect();
        let witnesses = Witnesses {
            past,
            range: Range::of(pages, past),
            second: SecondReadings::new(read_alike),
            befores,
            missed_sales: HashMap::new(),
            currency: site.currency.as_deref(),
            max_factor: site.max_factor,
        };
        Ok((witnesses, comparisons))
    }

    /// Has automatic extraction read a sample, the odd pages and the changed ones, and then all
    /// if it objects to any.
    async fn read_again(
        &self,
        witnesses: &mut Witnesses<'_>,
        answers: &Answers<'_>,
        judged: &[&Page],
    ) -> Result<()> {
        let readable = self.site.with_second_reading(&self.services.reader, judged).await?;
        let is_checked =
            |page: &&Page| page.has_prices() && self.site.vouched_for != Some(page.release);
        let priced: Vec<&Page> = readable.iter().copied().filter(is_checked).collect();
        let (mut unfamiliar, mut odd) = (Vec::new(), Vec::new());
        for page in readable {
            match answers.flaw(page, None) {
                Some(flaw) if flaw.suspicion == Suspicion::Unfamiliar => unfamiliar.push(page),
                flaw if flaw.is_some() || self.is_notable(page) => odd.push(page),
                _ => {}
            }
        }
        witnesses.second.read(self.services, self.past, SecondReadings::sample(&priced)).await?;
        witnesses.second.read_unfamiliar(self.services, self.past, unfamiliar).await?;
        witnesses.second.read(self.services, self.past, odd).await?;
        witnesses
            .second
            .read(self.services, self.past, SecondReadings::moved(&priced, self.past))
            .await?;

        let is_disputed = |page: &&Page| {
            page.rows.iter().any(|row| {
                witnesses.second.own_price(row).is_some()
                    || witnesses.second.objection(row, page, self.past).is_some()
                        && witnesses.release(row, Cause::SecondReading, "").is_none()
            })
        };
        if witnesses.second.is_divided() || priced.iter().any(is_disputed) {
            witnesses.second.read(self.services, self.past, priced).await?;
        }
        Ok(())
    }

    /// Whether a page has lost an offer or a price, or has one that moved by much or was
    /// contradicted before.
    fn is_notable(&self, page: &Page) -> bool {
        let has_moved_far = |row: &Row| {
            self.past.trusted(row).is_some_and(|before| {
                let most = if is_sale(row, before.row) { NOTABLE_SALE } else { NOTABLE_FACTOR };
                row.price.zip(before.row.price).is_some_and(|(now, then)| factor(now, then) > most)
            })
        };
        let was_held = |row: &Row| self.past.holds(row).next().is_some();
        page.priced().any(|row| has_moved_far(row) || steeply_below(row).is_some() || was_held(row))
            || page.rows.iter().any(|row| self.past.has_lost_its_price(row))
            || self.past.has_never_been_priced(page)
            || self
                .past
                .last_good(page)
                .is_some_and(|good| lost_offers(page, good).next().is_some())
    }
}
