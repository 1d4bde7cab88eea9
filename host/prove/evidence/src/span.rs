//! From a bundle's archived objects to what they prove of one offer over a span of days.
//!
//! Nothing here is taken from the bundle's maker. Its manifests run unbroken across the span, and
//! list every capture of the page, so a day with a low price cannot be passed off as a gap.

use std::collections::{BTreeMap, HashSet};

use anyhow::{Context, Result, ensure};
use itertools::Itertools;
use jiff::Timestamp;
use jiff::civil::Date;
use pricetrail_archive::{
    Belief, CaptureEntry, Event, Manifest, PeriodView, StoredManifest, decode_record,
};
use pricetrail_model::{
    Availability, Cadence, CaptureId, DateRange, Head, Observation, ObservationId, OfferId, Period,
    SiteId, UsageError, utc_day, without_session, without_tracking,
};
use serde::{Deserialize, Serialize};
use url::Url;

use crate::Proof;
use crate::files::Files;
use crate::records::Records;

/// Ten years.
const MOST_DAYS: i32 = 3660;

/// Which offer, and which days.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Question {
    /// The site.
    pub site: SiteId,
    /// The page, every capture of which is accounted for.
    pub url: Url,
    /// The offer.
    pub offer_id: OfferId,
    /// Its departure, if it has one.
    pub departure_date: Option<Date>,
    /// The first day, in UTC.
    pub from: Date,
    /// The last.
    pub to: Date,
}

/// What the bundle of a span shows to be so.
#[derive(Clone, Debug, Serialize)]
pub struct SpanProof {
    /// What it is about.
    #[serde(flatten)]
    pub question: Question,
    /// The number of days in the span.
    pub days: usize,
    /// Those that have a price which counts.
    pub days_seen: usize,
    /// For each currency, the first row with the lowest price that counts. If that was out of
    /// stock, the lowest that was not is there too.
    pub lowest: Vec<ObservationId>,
    /// For each currency, the cheapest of the page's other offers of the same size and colour, as
    /// under another SKU, and the cheapest of all its other offers.
    pub cheapest_others: Vec<Observation>,
    /// Each capture, oldest first.
    pub captures: Vec<SpanCapture>,
    /// The other days.
    pub gaps: Vec<Gap>,
    /// When the manifests end, if the span's last period was still open then.
    pub recorded_until: Option<Timestamp>,
    /// The manifests that vouch for the rest.
    pub heads: Vec<Head>,
    /// Those from which the chain leads back through all of the span.
    #[serde(skip)]
    pub(crate) vouching: Vec<Head>,
    /// The proof of each capture's row, oldest first.
    pub prices: Vec<Proof>,
}

/// One capture within a span.
#[derive(Clone, Debug, Serialize)]
pub struct SpanCapture {
    /// Its id.
    pub capture_id: CaptureId,
    /// When it was fetched.
    pub captured_at: Timestamp,
    /// Its row for the offer, if it has one.
    pub observation_id: Option<ObservationId>,
    /// Why it gives no price that counts.
    pub flaw: Option<Flaw>,
}

/// Why a capture gives no price that counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Flaw {
    /// A manifest lists it, and the bundle lacks it, as when it has expired.
    LeftOut,
    /// It is unread, or its run is open or quarantined.
    Unconfirmed,
    /// It lacks the offer.
    NoOffer,
    /// The offer has no price.
    NoPrice,
    /// The row is held or rejected.
    Held,
    /// It has different offers with this id.
    Conflict,
    /// Another attempt at its request stands.
    Repeated,
}

/// Days in a row that lack a price for one reason.
#[derive(Clone, Debug, Serialize)]
pub struct Gap {
    /// The first.
    pub from: Date,
    /// The last.
    pub to: Date,
    /// Why.
    #[serde(flatten)]
    pub cause: Cause,
}

/// Why a day has no price.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(tag = "cause", content = "reason", rename_all = "snake_case")]
pub enum Cause {
    /// The bundle lacks one of its captures.
    LeftOut,
    /// Each of its captures has another [`Flaw`].
    NoPrice,
    /// The request failed, or was not allowed.
    FetchFailed(String),
    /// A block was in force.
    Blocked,
    /// The bundle's manifests end before it.
    AfterRecords,
    /// The page was captured on another day of a weekly period.
    Weekly,
    /// None of these.
    NotFetched,
}

/// A URL as pages are compared.
pub(crate) fn plain(url: &Url) -> Url {
    without_session(without_tracking(url.clone()))
}

impl Question {
    /// Holds if the days are in order, and not too many.
    pub fn check_days(from: Date, to: Date) -> Result<(), UsageError> {
        match (to - from).get_days() {
            ..0 => Err(UsageError::new(format!("the first day, {from}, is after the last, {to}"))),
            MOST_DAYS.. => {
                Err(UsageError::new(format!("the span is over the limit of {MOST_DAYS} days")))
            }
            _ => Ok(()),
        }
    }

    pub(crate) fn range(&self) -> DateRange {
        DateRange { from: Some(self.from), to: Some(self.to) }
    }

    /// Whether collection had not reached the span when `manifest` was written.
    pub(crate) fn is_before(&self, manifest: &Manifest) -> bool {
        manifest.state.period.is_none_or(|open| open.last_day() < self.from)
    }

    /// Whether collection had left it behind.
    pub(crate) fn is_after(&self, manifest: &Manifest) -> bool {
        manifest.state.period.is_some_and(|open| open.first_day() > self.to)
    }

    /// The captures of the page in a period, and their follow-ups. A follow-up's own follow-ups are
    /// among them once `files` has it, and it belongs to the page.
    pub(crate) fn captures<'v>(
        &self,
        view: &'v PeriodView,
        files: &Files,
    ) -> Result<Vec<&'v CaptureEntry>> {
        let mut found =
            Vec::from_iter(view.captures().filter(|entry| plain(&entry.url) == self.url));
        let (direct, mut next) = (found.len(), 0);
        let mut seen: HashSet<&CaptureId> = found.iter().map(|entry| &entry.id).collect();
        while let Some(&entry) = found.get(next) {
            next += 1;
            let record = files
                .object(&entry.key(), entry.sha256)?
                .map(|it| decode_record(it))
                .transpose()?;
            if next <= direct || record.is_some_and(|it| plain(it.page.url()) == self.url) {
                let slots = view.readings_of(&entry.id).flat_map(|it| &it.entry.follow_ups);
                found.extend(
                    slots.flat_map(|slot| view.attempts(slot)).filter(|it| seen.insert(&it.id)),
                );
            }
        }
        Ok(found)
    }
}

impl SpanProof {
    /// The proof of each of [`Self::lowest`](field@Self::lowest).
    pub fn lowest(&self) -> impl Iterator<Item = &Proof> {
        self.prices.iter().filter(|it| self.lowest.contains(&it.observation.observation_id))
    }

    /// What one of [`Self::lowest`](field@Self::lowest) is the lowest of, in words.
    pub fn lowest_of(&self, lowest: &Proof) -> String {
        let offer = &lowest.observation.offer;
        let alike =
            self.lowest().filter(|it| it.observation.offer.currency == offer.currency).count();
        let currency = offer.currency.as_ref().filter(|_| alike < self.lowest.len());
        let currency = currency.map(|it| format!(" in {it}")).unwrap_or_default();
        match offer.availability {
            Availability::OutOfStock => {
                format!("The lowest price{currency}, shown while it was out of stock,")
            }
            _ if alike > 1 => format!("The lowest price{currency} while it was not out of stock"),
            _ => format!("The lowest price{currency}"),
        }
    }

    /// What must be said if the bundle lacks a capture.
    pub fn caution(&self) -> Option<&'static str> {
        self.captures.iter().any(|it| it.flaw == Some(Flaw::LeftOut)).then_some(
            "Some copies were made and are not in this bundle. They may have had a lower price.",
        )
    }

    /// The proof of a capture's row.
    pub fn price_of(&self, capture: &SpanCapture) -> Option<&Proof> {
        self.prices.iter().find(|it| it.observation.capture_id == capture.capture_id)
    }

    pub(crate) fn establish(records: &Records<'_>, question: Question) -> Result<Self> {
        Question::check_days(question.from, question.to)?;
        let chain = records.stretches.first().context("it has no manifest")?;
        let (first, last) = (&chain[0], &chain[chain.len() - 1]);
        ensure!(
            first.sequence == 1 || question.is_before(first),
            "the manifests before {} are missing, which may list captures of the span",
            first.key()
        );
        let (mut captures, mut prices, mut others) = (Vec::new(), Vec::new(), Vec::new());
        for view in records.periods.values().filter(|view| question.range().overlaps(view.period)) {
            let own = question.captures(view, records.files)?;
            for entry in view.captures().filter(|it| question.range().contains(it.captured_at)) {
                let is_own = own.iter().any(|it| it.id == entry.id);
                let (proof, flaw) = match records.files.object(&entry.key(), entry.sha256)? {
                    Some(_) => judge(records, &question, entry, is_own.then_some(&mut others))?,
                    None => (None, Some(Flaw::LeftOut)),
                };
                let is_listed = proof.is_some()
                    || (is_own
                        && (flaw == Some(Flaw::LeftOut) || plain(&entry.url) == question.url));
                if is_listed {
                    let observation_id =
                        proof.as_ref().map(|it| it.observation.observation_id.clone());
                    captures.push(SpanCapture {
                        capture_id: entry.id.clone(),
                        captured_at: entry.captured_at,
                        observation_id,
                        flaw,
                    });
                    prices.extend(proof);
                }
            }
        }
        captures.sort_by_key(|capture| capture.captured_at);
        prices.sort_by_key(|price| price.observation.captured_at);
        // A page whose prices come from its API only leads to the offer.
        let parents: HashSet<&CaptureId> =
            prices.iter().flat_map(|it| &it.parents).map(|it| &it.id).collect();
        captures.retain(|it| it.flaw != Some(Flaw::NoOffer) || !parents.contains(&it.capture_id));
        ensure!(
            !prices.is_empty(),
            "no capture of those days has the offer, unless it is one that is lost or has expired"
        );
        ensure!(
            prices.iter().all(|it| it.observation.offer.departure_date == question.departure_date),
            "the offer has another departure"
        );
        let mut pages = prices.iter().filter(|it| it.observation.own_page).peekable();
        ensure!(
            pages.peek().is_none()
                || pages.any(|it| plain(it.capture.record.page.url()) == question.url),
            "{} is not the offer's page",
            question.url
        );

        let last_within = chain.iter().rfind(|manifest| !question.is_after(manifest));
        let recorded_until = (!question.is_after(last)).then_some(last.committed_at);
        let days =
            question.from.series(jiff::Span::new().days(1)).take_while(|day| *day <= question.to);
        let causes = Vec::from_iter(days.map(|day| (day, cause(&question, chain, &captures, day))));
        let gaps = causes.chunk_by(|a, b| a.1 == b.1).filter_map(|days| {
            Some(Gap { from: days[0].0, to: days[days.len() - 1].0, cause: days[0].1.clone()? })
        });
        Ok(Self {
            days: causes.len(),
            days_seen: causes.iter().filter(|(_, cause)| cause.is_none()).count(),
            gaps: gaps.collect(),
            lowest: lowest(&captures, &prices),
            cheapest_others: cheapest_others(&others, &prices),
            heads: records.heads(),
            vouching: records.heads_from(last_within.unwrap_or(last).sequence),
            question,
            captures,
            recorded_until,
            prices,
        })
    }
}

/// A capture's row for the offer under the latest reading that counts, and what is wrong with it.
/// Its other rows that count, for the same departure, are added to `others`.
fn judge(
    records: &Records<'_>,
    question: &Question,
    entry: &CaptureEntry,
    others: Option<&mut Vec<Observation>>,
) -> Result<(Option<Proof>, Option<Flaw>)> {
    let page = records.replay(&entry.id)?;
    let view = page.view;
    let Some(best) = view.reading(&entry.id, Belief::Best) else {
        return Ok((None, Some(Flaw::Unconfirmed)));
    };
    let readings =
        page.readings.iter().filter(|it| it.stored.manifest.sequence == best.manifest.sequence);
    let rows = readings.flat_map(|it| &it.rows);
    let is_other = |row: &&Observation| {
        row.offer_id != question.offer_id
            && row.offer.departure_date == question.departure_date
            && row.own_page
            && !row.conflict
            && view.believes(&row.observation_id, Belief::Best)
    };
    if let Some(others) = others.filter(|_| view.stands(best, Belief::Best)) {
        others.extend(rows.clone().filter(is_other).cloned());
    }
    let Some(row) = rows.clone().find(|row| row.offer_id == question.offer_id) else {
        return Ok((None, Some(Flaw::NoOffer)));
    };
    let id = row.observation_id.clone();
    let flaws = [
        (!view.stands(best, Belief::Best), Flaw::Repeated),
        (row.conflict, Flaw::Conflict),
        (!view.believes(&id, Belief::Best), Flaw::Held),
        (row.offer.price.is_none(), Flaw::NoPrice),
    ];
    let flaw = flaws.into_iter().find_map(|(applies, flaw)| applies.then_some(flaw));
    Ok((Some(Proof::of(records, page, &id)?), flaw))
}

fn lowest(captures: &[SpanCapture], prices: &[Proof]) -> Vec<ObservationId> {
    let counting: HashSet<_> =
        captures.iter().filter(|it| it.flaw.is_none()).map(|it| &it.capture_id).collect();
    let rows =
        prices.iter().map(|it| &it.observation).filter(|it| counting.contains(&it.capture_id));
    let on_sale = rows.clone().filter(|row| row.offer.availability != Availability::OutOfStock);
    let lowest = cheapest(rows).chain(cheapest(on_sale));
    lowest.map(|row| row.observation_id.clone()).unique().collect()
}

fn cheapest_others(others: &[Observation], prices: &[Proof]) -> Vec<Observation> {
    let is_alike = |Observation { offer: other, .. }: &&Observation| {
        let mut own = prices.iter().map(|it| &it.observation.offer);
        own.any(|own| {
            (&own.name, &own.size, &own.colour) == (&other.name, &other.size, &other.colour)
        })
    };
    let rows = cheapest(others.iter().filter(is_alike)).chain(cheapest(others.iter()));
    rows.unique_by(|row| &row.observation_id).cloned().collect()
}

/// For each currency, the first of the rows with the lowest price.
fn cheapest<'a>(
    rows: impl Iterator<Item = &'a Observation>,
) -> impl Iterator<Item = &'a Observation> {
    let mut lowest = BTreeMap::new();
    for row in rows.filter(|row| row.offer.price.is_some()) {
        let least = lowest.entry(&row.offer.currency).or_insert(row);
        if row.offer.price < least.offer.price {
            *least = row;
        }
    }
    lowest.into_values()
}

/// Nothing if the day has a price.
fn cause(
    question: &Question,
    chain: &[StoredManifest],
    captures: &[SpanCapture],
    day: Date,
) -> Option<Cause> {
    let of_day = || captures.iter().filter(|it| utc_day(it.captured_at) == day);
    if of_day().any(|it| it.flaw.is_none()) {
        return None;
    }
    let written = || chain.iter().filter(|it| utc_day(it.committed_at) <= day);
    let events = written().filter(|it| utc_day(it.committed_at) == day).flat_map(|it| &it.events);
    let failure = events.rev().find_map(|event| match event {
        Event::FetchFailed { url, reason } | Event::Refused { url, reason } => {
            (plain(url) == question.url).then_some(reason)
        }
        _ => None,
    });
    let week = Period::of_day(day, Cadence::Weekly);
    Some(match failure {
        _ if of_day().any(|it| it.flaw == Some(Flaw::LeftOut)) => Cause::LeftOut,
        _ if of_day().next().is_some() => Cause::NoPrice,
        Some(reason) => Cause::FetchFailed(reason.clone()),
        None if captures.iter().any(|it| it.capture_id.period == week) => Cause::Weekly,
        None if chain.last().is_some_and(|last| utc_day(last.committed_at) < day) => {
            Cause::AfterRecords
        }
        None if written().next_back().is_some_and(|it| it.state.block.is_some()) => Cause::Blocked,
        None => Cause::NotFetched,
    })
}
