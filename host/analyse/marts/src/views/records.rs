//! The rows of each view. A record's fields are the columns that are read, and its schema in the API.
#![allow(missing_docs, reason = "the YAML beside the dbt models describes each column")]

mod market;

use jiff::Timestamp;
use jiff::civil::Date;
use pricetrail_model::{Amount, Period};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
use utoipa::openapi::{RefOr, Schema};

pub use self::market::*;
use crate::views::{Availability, Status};

/// A row of a published view.
pub trait Record: DeserializeOwned + Serialize + ToSchema + Send + 'static {
    /// The view's name.
    const VIEW: &'static str;
}

/// The names of a struct's fields, in order.
pub fn columns<T: ToSchema>() -> Vec<String> {
    match T::schema() {
        RefOr::T(Schema::Object(object)) => object.properties.into_keys().collect(),
        _ => Vec::new(),
    }
}

macro_rules! choices {
    ($(#[$doc:meta] $name:ident { $($word:ident),+ })+) => {$(
        #[$doc]
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, ToSchema, strum::AsRefStr, strum::VariantArray)]
        #[serde(rename_all = "snake_case")]
        #[strum(serialize_all = "snake_case")]
        #[allow(missing_docs)]
        pub enum $name { $($word),+ }
    )+};
}
pub(crate) use choices;

macro_rules! views {
    ($($record:ty: $view:literal,)+) => {
        $(impl Record for $record { const VIEW: &'static str = $view; })+

        /// The views that are opened.
        pub(crate) const VIEWS: [&str; [$($view),+].len()] = [$($view),+];
    };
}

views! {
    SiteSummary: "dash_sites",
    Attention: "dash_attention",
    Coverage: "dash_coverage",
    Run: "dash_runs",
    Release: "dash_releases",
    Offer: "dash_offers",
    Sighting: "dash_history",
    Change: "dash_latest_changes",
    IndexDay: "dash_price_index",
    Slice: "dash_index_slices",
    Recommendation: "dash_recommendations",
    Ground: "dash_recommendation_evidence",
    AdvisedSku: "dash_advised_prices",
    Verdicts: "dash_advice_counts",
}

choices! {
    /// What happened to an offer. A markdown is a price below a struck-out one.
    ChangeKind { PriceDrop, PriceRise, New, Vanished, Markdown }
}

/// A site that has a history, and what changed in its latest period.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct SiteSummary {
    pub site: String,
    pub country: Option<String>,
    pub currency: Option<String>,
    pub cadence: String,
    pub is_blocked: bool,
    pub is_simulated: bool,
    pub first_period_start: Date,
    #[schema(value_type = String)]
    pub last_period: Period,
    /// Of its newest period: complete, partial, open, quarantined, blocked or missing.
    pub coverage: String,
    pub offer_count: Option<u64>,
    pub price_drop_count: u64,
    pub price_rise_count: u64,
    pub new_count: u64,
    pub vanished_count: u64,
    pub markdown_count: u64,
}

impl SiteSummary {
    /// Its number of changes of one kind.
    pub fn changes(&self, kind: ChangeKind) -> u64 {
        match kind {
            ChangeKind::PriceDrop => self.price_drop_count,
            ChangeKind::PriceRise => self.price_rise_count,
            ChangeKind::New => self.new_count,
            ChangeKind::Vanished => self.vanished_count,
            ChangeKind::Markdown => self.markdown_count,
        }
    }
}

/// One kind of trouble on one site.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Attention {
    pub site: String,
    /// blocked, quarantined or missing. The dashboard adds lapsed and overdue.
    pub concern: String,
    /// The latest period that has it.
    pub period: String,
    /// How many periods have it.
    pub period_count: u64,
    pub run_id: Option<String>,
    pub ending_reason: Option<String>,
}

/// One period of one site. A fill rate is the share of offers that have the field.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Coverage {
    pub site: String,
    #[schema(value_type = String)]
    pub period: Period,
    /// complete, partial, open, quarantined, blocked or missing.
    pub coverage: String,
    pub run_id: Option<String>,
    pub page_count: Option<u64>,
    pub read_page_count: Option<u64>,
    pub offer_count: Option<u64>,
    pub price_fill: Option<f64>,
    pub regular_price_fill: Option<f64>,
    pub name_fill: Option<f64>,
    pub brand_fill: Option<f64>,
    pub sku_fill: Option<f64>,
    pub gtin_fill: Option<f64>,
    pub departure_date_fill: Option<f64>,
}

/// A finished run.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Run {
    pub site: String,
    pub run_id: String,
    pub period: String,
    /// collection, import or correction.
    pub kind: String,
    /// passed, quarantined or accepted.
    pub run_status: String,
    pub started_at: Timestamp,
    pub ending: String,
    pub ending_reason: Option<String>,
    pub actor: Option<String>,
    pub reason: Option<String>,
}

/// A release of a site's parser.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Release {
    pub site: String,
    pub release: String,
    pub published_at: Timestamp,
    pub is_latest: bool,
    pub actor: Option<String>,
    pub reason: Option<String>,
    pub module_sha256: Option<String>,
    pub selectors_sha256: Option<String>,
}

/// A product variant or a departure, as it was last seen.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Offer {
    pub site: String,
    pub name: Option<String>,
    pub variant: Option<String>,
    pub departure_date: Option<Date>,
    #[schema(value_type = Option<String>)]
    pub price: Option<Amount>,
    /// The struck-out price.
    #[schema(value_type = Option<String>)]
    pub regular_price: Option<Amount>,
    pub currency: Option<String>,
    /// exact, or from.
    pub price_basis: String,
    /// item, person or room.
    pub price_unit: String,
    pub availability: Availability,
    pub offer_status: Status,
    pub brand: Option<String>,
    pub category: Option<String>,
    pub colour: Option<String>,
    pub size: Option<String>,
    pub sku: Option<String>,
    pub gtin: Option<String>,
    pub mpn: Option<String>,
    pub duration_days: Option<u64>,
    pub operator: Option<String>,
    pub destination: Option<String>,
    pub country: Option<String>,
    pub url: Option<String>,
    /// Shared by a trip's departures, or a product's variants.
    pub page_path: String,
    pub first_period_start: Date,
    pub last_period: String,
    pub offer_id: String,
    /// What proves the price.
    pub observation_id: String,
    pub release: String,
    pub captured_at: Timestamp,
}

/// An offer in one period.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Sighting {
    #[schema(value_type = String)]
    pub period: Period,
    pub departure_date: Option<Date>,
    #[schema(value_type = Option<String>)]
    pub price: Option<Amount>,
    /// The upper end, where the site gave a range.
    #[schema(value_type = Option<String>)]
    pub price_max: Option<Amount>,
    #[schema(value_type = Option<String>)]
    pub regular_price: Option<Amount>,
    pub currency: Option<String>,
    pub price_basis: String,
    pub price_unit: String,
    pub availability: Availability,
    pub seats_left: Option<u64>,
    /// Whether a later release read the page again.
    pub is_corrected: bool,
    /// It changes where the offer's URL did.
    pub offer_id: String,
    /// What proves the price.
    pub observation_id: String,
    pub release: String,
    pub captured_at: Timestamp,
}

/// What happened to an offer in its site's latest period.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Change {
    pub change: ChangeKind,
    pub site: String,
    pub period: String,
    pub name: Option<String>,
    pub colour: Option<String>,
    pub variant: Option<String>,
    pub departure_date: Option<Date>,
    /// For a vanished offer, its last price.
    #[schema(value_type = Option<String>)]
    pub price: Option<Amount>,
    /// For a markdown, the struck-out price.
    #[schema(value_type = Option<String>)]
    pub previous_price: Option<Amount>,
    /// The change as a share of `previous_price`: -0.25 is a quarter less.
    pub change_ratio: Option<f64>,
    pub currency: Option<String>,
    pub price_basis: String,
    pub price_unit: String,
    /// Why it counts as vanished, such as page_gone or not_on_page.
    pub cause: Option<String>,
    pub offer_id: String,
    pub observation_id: String,
    pub previous_observation_id: Option<String>,
}
