//! The price index, and advice.

use jiff::Timestamp;
use jiff::civil::Date;
use pricetrail_model::Amount;
use serde::{Deserialize, Serialize};
use utoipa::openapi::{RefOr, Schema};
use utoipa::{PartialSchema, ToSchema};

use super::choices;

choices! {
    /// How the index is sliced. `country` is the whole of one.
    Dimension { Country, Category, Brand, Competitor }
    /// Where a recommendation stands.
    AdviceStatus { Open, Applied, Expired, Replaced, Withdrawn }
    /// What is advised.
    Action { Markdown, Hold }
}

/// Our prices against the matched offers on sale, in one slice of one country on one day.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct IndexDay {
    pub country: String,
    pub dimension: Dimension,
    /// The country, category, brand or site.
    pub member: String,
    pub price_date: Date,
    /// Our prices as a percentage of theirs. It moves only when a price or a rate does.
    pub price_index: Option<f64>,
    /// The same for just the pairs of this day, so it also moves when they change.
    pub price_level: Option<f64>,
    /// Our prices, with `base_date` as 100.
    pub own_index: Option<f64>,
    /// The competitors', likewise.
    pub market_index: Option<f64>,
    pub base_date: Option<Date>,
    /// The share of the pairs that could be compared.
    pub pair_coverage: Option<f64>,
    /// Each is one of our products and one competitor.
    pub pair_count: u64,
    pub compared_count: u64,
    pub competitor_count: u64,
    pub in_stock_share: Option<f64>,
}

/// A slice on the last day that has an index.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Slice(pub IndexDay);

impl ToSchema for Slice {}

impl PartialSchema for Slice {
    fn schema() -> RefOr<Schema> {
        IndexDay::schema()
    }
}

/// Advice on one style and colour in one country.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Recommendation {
    pub recommendation_id: String,
    pub advice_status: AdviceStatus,
    pub country: String,
    pub action: Action,
    pub advised_on: Date,
    /// The last day on which all that it rests on is fresh.
    pub valid_until: Date,
    pub name: String,
    pub brand: Option<String>,
    pub category: Option<String>,
    pub colour: Option<String>,
    pub currency: String,
    /// Our price, of the cheapest size.
    #[schema(value_type = String)]
    pub price: Amount,
    /// Null for a hold.
    #[schema(value_type = Option<String>)]
    pub new_price: Option<Amount>,
    /// The change as a share of `price`: -0.25 is a quarter less.
    pub change_ratio: Option<f64>,
    /// The guard that kept the price above the rule's target.
    pub limited_by: Option<String>,
    /// Null if our history is too short.
    #[schema(value_type = Option<String>)]
    pub lowest_price_30d: Option<Amount>,
    /// The median of the competitors with stock.
    #[schema(value_type = Option<String>)]
    pub market_price: Option<Amount>,
    pub competitor_count: u64,
    pub marked_down_count: u64,
    pub sold_out_count: u64,
    pub rule: String,
    pub rule_version: String,
    /// The share of the rule's measured outcomes that succeeded, once there are ten.
    pub confidence: Option<f64>,
    pub applied_on: Option<Date>,
    pub outcome_status: Option<String>,
    /// The units sold over those expected.
    pub sales_ratio: Option<f64>,
}

impl AdviceStatus {
    /// What a published status has become by `today`.
    pub(crate) fn on(self, today: Date, valid_until: Date) -> Self {
        if self == Self::Open && valid_until < today { Self::Expired } else { self }
    }
}

impl Recommendation {
    /// Brings its status up to `today`.
    pub fn age(&mut self, today: Date) {
        self.advice_status = self.advice_status.on(today, self.valid_until);
    }
}

/// One competitor's price behind a recommendation.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Ground {
    pub site: String,
    pub period: String,
    #[schema(value_type = Option<String>)]
    pub price: Option<Amount>,
    #[schema(value_type = Option<String>)]
    pub regular_price: Option<Amount>,
    pub currency: Option<String>,
    pub size_count: u64,
    pub sizes_in_stock: Option<u64>,
    /// identical or comparable.
    pub match_kind: String,
    /// What accepted the match.
    pub match_tier: String,
    /// What proves the price.
    pub observation_id: String,
    pub release: String,
    pub captured_at: Timestamp,
}

/// One of our SKUs under an open recommendation.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct AdvisedSku {
    pub product_id: String,
    pub size: Option<String>,
    #[schema(value_type = String)]
    pub price: Amount,
    #[schema(value_type = Option<String>)]
    pub new_price: Option<Amount>,
    #[schema(value_type = Option<String>)]
    pub lowest_price_30d: Option<Amount>,
}

/// How many products of one country got one verdict.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Verdicts {
    pub country: String,
    /// markdown, hold, stopped or no_rule.
    pub verdict: String,
    pub rule: Option<String>,
    pub stopped_by: Option<String>,
    pub product_count: u64,
}
