//! The published views. Their columns are described in `dbt/models/market`.
#![allow(missing_docs)]

use anyhow::Result;
use jiff::civil::Date;
use pricetrail_marts::views::published_rows;
use pricetrail_model::{Amount, SiteId, UsageError};
use pricetrail_registry::AlertKind;
use pricetrail_store::Store;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

/// One thing that a competitor did to one style and colour, or one departure.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Alert {
    pub alert_id: String,
    pub origin_id: String,
    #[serde(rename = "alert_kind")]
    pub kind: AlertKind,
    pub site: SiteId,
    pub site_name: String,
    pub period_start: Date,
    pub is_latest_period: bool,
    pub is_matched: bool,
    pub name: Option<String>,
    pub colour: Option<String>,
    pub departure_date: Option<Date>,
    pub price: Option<Amount>,
    pub previous_price: Option<Amount>,
    pub currency: Option<String>,
    pub change_ratio: Option<f64>,
    pub observation_id: String,
}

impl Alert {
    /// By how many percent the price fell.
    pub(crate) fn drop_percent(&self) -> f64 {
        // The ratio has six places, and 0.29 times 100 must not come out under 29.
        (self.change_ratio.unwrap_or(0.0) * -1e6).round() / 1e4
    }
}

/// How one vendor's prices of one competitor compare with those observed, in one week.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Agreement {
    pub vendor: String,
    pub country: String,
    pub competitor: String,
    pub week_start: Date,
    pub quoted_count: u64,
    pub observed_count: u64,
    pub shared_count: u64,
    pub unknown_count: u64,
    pub vendor_coverage: Option<f64>,
    pub own_coverage: Option<f64>,
    pub price_agreement: Option<f64>,
    pub stock_agreement: Option<f64>,
}

impl Agreement {
    /// All that `transform` last published.
    pub async fn published(work: &Store) -> Result<Vec<Self>> {
        read(work, "dash_vendors").await
    }
}

pub(crate) async fn read<T: DeserializeOwned + 'static>(
    work: &Store,
    view: &str,
) -> Result<Vec<T>> {
    let none = || UsageError::new("no marts are published yet: run `pricetrail transform`");
    Ok(published_rows(work, view, |_| true).await?.ok_or_else(none)?)
}
