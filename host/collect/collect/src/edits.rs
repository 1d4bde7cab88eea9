//! Telling the operator's edits of a site's row from the site's own changes.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::num::NonZeroU16;

use anyhow::Result;
use pricetrail_archive::{Belief, Event, ListedUrl, PeriodView, StoredManifest, UrlSet};
use pricetrail_discover::Snapshot;
use pricetrail_model::{
    Cadence, CaptureId, DateRange, Outcome, Period, Request, SiteId, UsageError, page_path,
    utc_day, without_session,
};
use pricetrail_registry::DiscoveryRules;
use url::Url;

use crate::site::Turn;

/// A manifest must stay small. Pages past this many are put down to the edit.
const MOST_NAMED: usize = 10_000;

/// A set of URLs that was committed before, with the rules that listed it.
struct Listing {
    manifest: StoredManifest,
    rules: DiscoveryRules,
    /// Whether its period had no later one.
    is_final: bool,
    /// Whether the marts take it for all that the site had: it is complete, and its rows count.
    is_believed: bool,
}

impl Listing {
    fn all(view: &PeriodView) -> Result<Vec<Self>> {
        let newest_first = view.manifests().iter().rev().filter(|manifest| manifest.urls.is_some());
        let counts = view
            .readings(Belief::Newest)
            .last()
            .is_some_and(|reading| view.status(reading.manifest.run.as_ref()).counts());
        let is_believed = counts && view.urls().is_some_and(|urls| urls.complete);
        let listing = |(age, manifest): (usize, &StoredManifest)| {
            let rules = DiscoveryRules::recorded(&manifest.row)?;
            Ok(Self { manifest: manifest.clone(), rules, is_final: age == 0, is_believed })
        };
        newest_first.enumerate().map(listing).collect()
    }
}

/// Whether `rules` would list a page that `other` listed, by way of one entry of its `start`.
fn would_list(
    rules: &DiscoveryRules,
    other: &DiscoveryRules,
    snapshot: &Snapshot,
) -> impl Fn(&Url, Option<NonZeroU16>) -> bool {
    let goes_as_far = rules.go_as_far_as(other, &snapshot.lists)
        && (rules.take_links() || !other.take_links() || !snapshot.requests.has_starts());
    let shared = rules.shared_starts(other);
    let has_all = !shared.contains(&false);
    move |url, source| {
        let has_its_start = source.and_then(|place| shared.get(usize::from(place.get()) - 1));
        goes_as_far && *has_its_start.unwrap_or(&has_all) && rules.admits(url)
    }
}

impl Turn {
    /// Says when a new name takes a history over, and refuses a file that has taken an old name.
    pub(crate) fn check_name(&mut self) -> Result<(), UsageError> {
        let (id, workspace) = (&self.id, &self.shared.services.workspace);
        let Some(head) = self.writer.head() else { return Ok(()) };
        let last = head.row["name"].as_str().and_then(|name| name.parse::<SiteId>().ok());
        match (&self.row.name, last) {
            (Some(_), None) => {
                self.report.notes.push(format!("it continues {id}, and keeps that id"))
            }
            (None, Some(last)) if workspace.site(&last).is_ok_and(|row| row.id.is_none()) => {
                return Err(UsageError::new(format!(
                    "{id} is the id of {last}: write id = \"{id}\" in sites/{last}.toml, and give sites/{id}.toml another name"
                )));
            }
            _ => {}
        }
        Ok(())
    }

    /// The period to collect now. A new cadence takes effect once its pages are the newest.
    pub(crate) async fn current_period(&mut self) -> Result<Period> {
        let (now, last) = (self.shared.services.clock.now(), self.writer.state().period);
        let mut last_seen = None;
        if let Some(last) = last.filter(|last| last.cadence() != self.row.cadence) {
            let live = self.writer.period(last).await?.captures().filter(|entry| !entry.imported);
            let newest = live.map(|entry| entry.captured_at).max();
            last_seen = newest.map(utc_day);
        }
        let period = self.row.period(now, last, last_seen);
        if period.cadence() != self.row.cadence {
            let note = match self.row.cadence {
                Cadence::Weekly => "it is weekly from Monday, since this week began with days",
                Cadence::Daily => "it is daily from tomorrow, since today belongs to its week",
            };
            self.report.notes.push(note.into());
        }
        Ok(period)
    }

    /// Puts back each request that has this period's page already, from before a change of origin.
    pub(crate) async fn keep_collected(&mut self, requests: &mut [Request]) -> Result<()> {
        let rules = DiscoveryRules::of(&self.row);
        let mut listings = Listing::all(self.writer.period(self.period).await?)?;
        listings.retain(|listing| listing.rules != rules);
        if listings.is_empty() {
            return Ok(());
        }
        let listed: HashSet<_> = requests.iter().map(|request| self.slot_of(request)).collect();
        let mut collected = HashMap::new();
        for listing in &listings {
            for earlier in self.set_of(listing).await?.0 {
                let slot = self.slot_of(&earlier.request);
                let view = self.writer.period(self.period).await?;
                // The old origin may have answered with nothing, which is why it was changed.
                let is_good = view.answer(&slot, Belief::Newest).is_some_and(|reading| {
                    matches!(reading.entry.outcome, Outcome::Offers | Outcome::Listing)
                        && !view.is_not_the_page(reading)
                });
                if is_good && !listed.contains(&slot) {
                    collected.insert(self.slot_on_any_origin(&earlier.request), earlier.request);
                }
            }
        }
        for request in requests {
            if let Some(earlier) = collected.remove(&self.slot_on_any_origin(request)) {
                *request = earlier;
            }
        }
        Ok(())
    }

    fn slot_on_any_origin(&self, request: &Request) -> CaptureId {
        let mut url = self.row.first_origin();
        url.set_path(request.url.path());
        url.set_query(request.url.query());
        self.slot_of(&Request { url: without_session(url), ..request.clone() })
    }

    /// If the rules were edited since the last period: that, and the pages that left or came all
    /// the same. A page is named only if both rules would have listed it.
    pub(crate) async fn edit_events(&self, snapshot: &Snapshot) -> Result<Vec<Event>> {
        let (rules, listings) = (DiscoveryRules::of(&self.row), self.earlier_listings().await?);
        if listings.iter().all(|listing| listing.rules == rules) {
            return Ok(Vec::new());
        }
        let by_path = |request: Request| {
            (rules.page_path(&request.url), (snapshot.requests.source(&request), request.url))
        };
        let now: BTreeMap<String, _> = snapshot.requests.iter().map(by_path).collect();
        let (mut left, mut came) = (BTreeMap::new(), now.clone());
        for listing in &listings {
            let (then, set) = (&listing.rules, self.set_of(listing).await?);
            if listing.is_final {
                let would_list = would_list(then, &rules, snapshot);
                came.retain(|_, (source, url)| would_list(url, *source));
            }
            let would_list = would_list(&rules, then, snapshot);
            for ListedUrl { request: Request { url, .. }, source, .. } in set.0 {
                let path = then.page_path(&url);
                // With a new first origin, the same page may have gained or lost its host.
                let spellings = [path.clone(), page_path(&url, &url), rules.page_path(&url)];
                let stays = spellings.iter().any(|path| now.contains_key(path));
                if listing.is_believed {
                    spellings.iter().for_each(|path| drop(came.remove(path)));
                }
                if snapshot.complete && !stays && would_list(&url, source) {
                    left.insert(path, url);
                }
            }
        }
        let left = left.into_iter().map(|(page_path, url)| Event::PageLeft { url, page_path });
        let came = came.into_iter().map(|(page_path, (_, url))| Event::PageCame { url, page_path });
        let named = left.take(MOST_NAMED).chain(came.take(MOST_NAMED));
        Ok([Event::RulesEdited].into_iter().chain(named).collect())
    }

    /// The newest period that has a set of URLs. A run that reached nothing leaves none.
    pub(crate) async fn last_listed(&mut self) -> Result<Option<Period>> {
        let Some(last) = self.writer.state().period else { return Ok(None) };
        if self.writer.period(last).await?.urls().is_some() {
            return Ok(Some(last));
        }
        Ok(self.earlier_listings().await?.first().map(|listing| listing.manifest.period))
    }

    /// Those of the periods before this one, back to the last that is believed.
    async fn earlier_listings(&self) -> Result<Vec<Listing>> {
        let (archive, first_day) = (&self.shared.services.archive, self.period.first_day());
        let from = Some(self.period.remembered_from());
        let periods = archive.periods(&self.id, DateRange { from, to: Some(first_day) }).await?;
        let mut listings = Vec::new();
        for period in periods.into_iter().rev().filter(|period| *period != self.period) {
            let view = archive.period(&self.id, period).await?;
            listings.extend(Listing::all(&view)?);
            if listings.last().is_some_and(|listing| listing.is_believed) {
                break;
            }
        }
        Ok(listings)
    }

    async fn set_of(&self, Listing { manifest, .. }: &Listing) -> Result<UrlSet> {
        let Some(entry) = &manifest.urls else { return Ok(UrlSet::default()) };
        self.shared.services.archive.url_set(&self.id, manifest.period, entry).await
    }
}
