//! The rows that wait for a person, and what follows from a decision.

use std::collections::{BTreeMap, HashMap, HashSet};

use anyhow::Result;
use futures::TryStreamExt;
use pricetrail_archive::{Belief, Cause, Hold, HoldState, PeriodView, ReadingRef, Signature};
use pricetrail_history::{Role, Scope, Services, SiteWriter};
use pricetrail_model::{DateRange, Observation, ObservationId, Period, SiteId, UsageError};
use serde::Serialize;
use url::Url;

use crate::case::{Case, Site, record_decisions};
use crate::page::Page;
use crate::past::{PERIODS, Past};
use crate::verdict::held;

/// A row that something contradicts, and how it stands.
#[derive(Clone, Debug, Serialize)]
#[allow(missing_docs, reason = "`Hold` documents these")]
pub struct HeldRow {
    #[serde(flatten)]
    pub row: Observation,
    pub state: HoldState,
    pub cause: Cause,
    pub reason: String,
    pub against: Option<ObservationId>,
    pub decision: Option<Signature>,
}

/// The contradicted rows of the readings that count, for which `is_wanted` holds.
pub async fn held_rows(
    services: &Services,
    scope: &Scope,
    is_wanted: impl Fn(&Hold) -> bool,
) -> Result<Vec<HeldRow>> {
    let (mut found, mut periods) = (Vec::new(), services.periods(scope));
    while let Some(view) = periods.try_next().await? {
        let has_any = |reading: &ReadingRef<'_>| {
            scope.range.contains(reading.capture.captured_at)
                && view.holds_of(*reading).any(&is_wanted)
        };
        let mut batches = services.observations_of(view.readings(Belief::Best).filter(has_any));
        while let Some(rows) = batches.try_next().await? {
            for row in rows {
                if let Some(hold) = view.hold(&row.observation_id).filter(|hold| is_wanted(hold)) {
                    let Hold { state, cause, reason, against, decision, .. } = hold.clone();
                    found.push(HeldRow { row, state, cause, reason, against, decision });
                }
            }
        }
    }
    Ok(found)
}

/// What a change of history did to the rows that came after it.
#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Reconsidered {
    /// The rows that were released or rejected with it.
    pub rows: usize,
    /// The imported rows that were held, since later ones contradict them.
    #[serde(skip)]
    pub held: usize,
    /// The changes that were found across a change of parser.
    pub changes: usize,
}

/// Releases or rejects rows, and gives the number that did not stand so already. A row that nothing
/// contradicts can be rejected too. The offers' later rows follow the decision.
pub async fn decide(
    services: &Services,
    rows: &[ObservationId],
    state: HoldState,
    signature: &Signature,
) -> Result<(usize, Reconsidered)> {
    let mut sites: BTreeMap<&SiteId, BTreeMap<Period, Vec<&ObservationId>>> = BTreeMap::new();
    for id in rows {
        sites.entry(&id.capture.site).or_default().entry(id.capture.period).or_default().push(id);
    }
    // Every id is checked before anything is written.
    let mut plans = Vec::new();
    for (site, periods) in sites {
        let (mut holds, mut pages) = (Vec::new(), HashSet::new());
        for (period, ids) in &periods {
            let view = services.archive.period(site, *period).await?;
            holds.extend(decisions(services, &view, ids, state, signature).await?);
            pages
                .extend(ids.iter().filter_map(|id| Some(view.capture(&id.capture)?.0.url.clone())));
        }
        let from = periods.keys().next().map(|period| period.first_day());
        let to = periods.keys().next_back().map(|period| period.last_day());
        plans.push((site, holds, pages, DateRange { from, to }));
    }
    let (mut decided, mut later) = (0, Reconsidered::default());
    for (site, holds, pages, range) in plans {
        decided += holds.len();
        let mut writer = SiteWriter::open(services, site).await?;
        record_decisions(&mut writer, holds).await?;
        reconsider_pages(services, &mut writer, range, Some(&pages), &mut later).await?;
    }
    Ok((decided, later))
}

/// The entries that give `ids` the `state`, for those that do not have it.
async fn decisions(
    services: &Services,
    view: &PeriodView,
    ids: &[&ObservationId],
    state: HoldState,
    signature: &Signature,
) -> Result<Vec<Hold>> {
    let unheld: HashSet<_> =
        ids.iter().filter(|id| view.hold(id).is_none()).map(|id| &id.capture).collect();
    let readings: Vec<_> =
        view.readings(Belief::Best).filter(|it| unheld.contains(&it.capture.id)).collect();
    let pages = Page::stored(services, &readings).await?;
    let rows = pages
        .iter()
        .flat_map(|page| page.rows.iter().map(move |row| (&row.observation_id, (row, page))));
    let rows: HashMap<_, _> = rows.collect();
    let mut holds = Vec::new();
    for id in ids {
        match (view.hold(id), rows.get(id)) {
            (Some(hold), _) if hold.state != state => {
                holds.push(hold.decided(state, signature.clone()))
            }
            (None, Some((row, page))) if state == HoldState::Rejected => {
                let hold = held(row, page, &(Cause::Person, signature.reason.clone()));
                holds.push(hold.decided(state, signature.clone()))
            }
            (None, None) => {
                let advice =
                    "`pricetrail held list` and `pricetrail rows` show those that there are";
                return Err(
                    UsageError::new(format!("there is no current row {id}: {advice}")).into()
                );
            }
            _ => {}
        }
    }
    Ok(holds)
}

/// Judges a site's rows of `range`, and those that are compared with them, by their history as it now
/// stands. It follows a correction, an import or an acceptance, and adds nothing the second time.
pub async fn reconsider(
    services: &Services,
    site: &SiteId,
    range: DateRange,
) -> Result<Reconsidered> {
    let (mut writer, mut done) = (SiteWriter::open(services, site).await?, Reconsidered::default());
    reconsider_pages(services, &mut writer, range, None, &mut done).await?;
    Ok(done)
}

async fn reconsider_pages(
    services: &Services,
    writer: &mut SiteWriter,
    range: DateRange,
    only: Option<&HashSet<Url>>,
    done: &mut Reconsidered,
) -> Result<()> {
    let site = Site::of(services, writer);
    let periods = services.archive.periods(writer.site(), DateRange { to: None, ..range }).await?;
    let mut last_changed =
        periods.iter().rposition(|period| range.overlaps(*period)).unwrap_or_default();
    for (at, &period) in periods.iter().enumerate() {
        if at > last_changed + PERIODS
            && periods[last_changed].first_day() < period.remembered_from()
        {
            break;
        }
        let view = writer.period(period).await?;
        let is_wanted =
            |reading: &ReadingRef<'_>| only.is_none_or(|urls| urls.contains(&reading.capture.url));
        let readings: Vec<_> = view.readings(Belief::Best).filter(is_wanted).collect();
        let pages = Page::stored(services, &readings).await?;
        // Each imported row that is held may uncover an earlier one.
        let review = loop {
            let view = writer.period(period).await?;
            let past = Past::of(services, view, &pages, site.max_factor).await?;
            let case = Case { services, site: &site, view, past: &past };
            let imported = case.contradicted_imports(&pages).await?;
            if imported.is_empty() {
                break case.judge_again(&pages).await?;
            }
            done.held += imported.len();
            record_decisions(writer, imported).await?;
        };
        if !review.holds.is_empty() {
            last_changed = last_changed.max(at);
        }
        done.rows += review.holds.len();
        done.changes += review.comparisons.len();
        writer.record(period, Role::Decision, review).await?;
    }
    Ok(())
}
