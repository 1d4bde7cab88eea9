//! The published views and the export, as any reader of their files would see them.

use std::collections::HashMap;
use std::path::PathBuf;

use anyhow::{Context, Result};
use jiff::Timestamp;
use jiff::civil::Date;
use pricetrail_history::Services;
use pricetrail_marts::{Publication, rows_in};
use pricetrail_model::Amount;
use serde::Deserialize;
use serde::de::DeserializeOwned;

use crate::calendar::Day;
use crate::world::Key;

#[derive(Deserialize)]
struct Described {
    offer_id: String,
    page_path: String,
    size: Option<String>,
    departure_date: Option<Date>,
}

/// A row of `dash_history`.
#[derive(Deserialize)]
pub(super) struct Sighting {
    pub(super) observation_id: String,
    pub(super) offer_id: String,
    pub(super) period: String,
    captured_at: Timestamp,
    pub(super) price: Option<Amount>,
    pub(super) currency: Option<String>,
}

impl Sighting {
    pub(super) fn day(&self) -> Day {
        Day::at(self.captured_at)
    }
}

#[derive(Deserialize)]
pub(super) struct Change {
    pub(super) change: String,
    pub(super) offer_id: String,
    pub(super) period: String,
    pub(super) observation_id: String,
    pub(super) price: Option<Amount>,
    pub(super) previous_price: Option<Amount>,
}

#[derive(Deserialize)]
pub(super) struct Alert {
    pub(super) alert_kind: String,
    pub(super) observation_id: String,
    pub(super) price: Option<Amount>,
    pub(super) previous_price: Option<Amount>,
}

#[derive(Deserialize)]
pub(super) struct Held {
    pub(super) period: String,
    pub(super) offer_id: String,
}

#[derive(Deserialize)]
pub(super) struct Coverage {
    pub(super) period: String,
    pub(super) period_start: Date,
    period_end: Date,
    pub(super) coverage: String,
    pub(super) is_discovery_complete: Option<bool>,
    pub(super) page_count: Option<u64>,
    pub(super) read_page_count: Option<u64>,
}

impl Coverage {
    pub(super) fn days(&self) -> impl Iterator<Item = Day> + use<> {
        Day::within(self.period_start..=self.period_end)
    }
}

/// A competitor's price behind a recommendation.
#[derive(Deserialize)]
pub(super) struct Evidence {
    pub(super) recommendation_id: String,
    pub(super) observation_id: String,
    pub(super) price: Option<Amount>,
    pub(super) regular_price: Option<Amount>,
    pub(super) currency: Option<String>,
}

#[derive(Deserialize)]
pub(super) struct Recommendation {
    pub(super) recommendation_id: String,
    advice_status: String,
    pub(super) action: String,
    pub(super) name: String,
    pub(super) brand: Option<String>,
    pub(super) market_price: Option<Amount>,
}

/// A line of the export.
#[derive(Deserialize)]
pub(super) struct Exported {
    pub(super) recommendation_id: String,
    pub(super) new_price: f64,
}

/// One site's rows.
#[derive(Default)]
pub(super) struct SiteViews {
    keys: HashMap<String, Key>,
    pub(super) history: Vec<Sighting>,
    pub(super) changes: Vec<Change>,
    pub(super) alerts: Vec<Alert>,
    pub(super) held: Vec<Held>,
    /// In order of time.
    pub(super) periods: Vec<Coverage>,
    pub(super) evidence: Vec<Evidence>,
}

impl SiteViews {
    pub(super) fn key(&self, offer_id: &str) -> Option<Key> {
        self.keys.get(offer_id).copied()
    }

    pub(super) fn sighting(&self, observation_id: &str) -> Option<(Key, &Sighting)> {
        let row = self.history.iter().find(|row| row.observation_id == observation_id)?;
        Some((self.key(&row.offer_id)?, row))
    }

    /// An offer's priced rows, in order of time.
    pub(super) fn prices(&self, key: Key) -> Vec<&Sighting> {
        let is_own = |row: &&Sighting| row.price.is_some() && self.key(&row.offer_id) == Some(key);
        let mut rows = Vec::from_iter(self.history.iter().filter(is_own));
        rows.sort_by_key(|row| row.captured_at);
        rows
    }
}

/// All that was published.
pub(crate) struct Published {
    pub(super) sites: HashMap<String, SiteViews>,
    /// The open recommendations, by id.
    pub(super) open: HashMap<String, Recommendation>,
    pub(super) export: Vec<Exported>,
}

impl Published {
    pub(crate) async fn read(services: &Services, export: &[u8]) -> Result<Self> {
        let publication =
            Publication::current(&services.work).await?.context("nothing is published")?;
        let mut files = Files { services, publication, sites: HashMap::new() };
        files.share("dash_offers", |site, row: Described| {
            let key = Key::of(&row.page_path, row.size.as_deref(), row.departure_date);
            site.keys.extend(key.map(|key| (row.offer_id, key)));
        })?;
        files.share("dash_history", |site, row| site.history.push(row))?;
        files.share("dash_changes", |site, row| site.changes.push(row))?;
        files.share("dash_alerts", |site, row| site.alerts.push(row))?;
        files.share("dash_held", |site, row| site.held.push(row))?;
        files.share("dash_coverage", |site, row| site.periods.push(row))?;
        files.share("dash_recommendation_evidence", |site, row| site.evidence.push(row))?;
        for site in files.sites.values_mut() {
            site.periods.sort_by_key(|period| period.period_start);
        }
        let advice = files.rows::<Recommendation>("dash_recommendations")?.into_iter();
        let open = advice.filter(|it| it.advice_status == "open");
        Ok(Self {
            open: open.map(|it| (it.recommendation_id.clone(), it)).collect(),
            sites: files.sites,
            export: csv::Reader::from_reader(export).deserialize().collect::<Result<_, _>>()?,
        })
    }
}

struct Files<'a> {
    services: &'a Services,
    publication: Publication,
    sites: HashMap<String, SiteViews>,
}

impl Files<'_> {
    fn rows<T: DeserializeOwned>(&self, view: &str) -> Result<Vec<T>> {
        let files =
            &self.publication.views.get(view).with_context(|| format!("there is no {view}"))?.files;
        let path = |file| PathBuf::from(self.services.work.locate(&self.publication.key(file)));
        rows_in(files.iter().map(path).collect())?.collect()
    }

    /// Gives each row of a view to its site.
    fn share<T: DeserializeOwned>(
        &mut self,
        view: &str,
        add: impl Fn(&mut SiteViews, T),
    ) -> Result<()> {
        #[derive(Deserialize)]
        struct Owner {
            site: String,
        }
        for (Owner { site }, row) in self.rows(view)?.into_iter().zip(self.rows(view)?) {
            add(self.sites.entry(site).or_default(), row);
        }
        Ok(())
    }
}
