//! Recommendations, and what came of them.

use jiff::Timestamp;
use jiff::civil::Date;
use pricetrail_model::Amount;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::choices::choices;

choices! {
    /// Where a recommendation stands.
    AdviceStatus { Open, Applied, Expired, Replaced, Withdrawn }
    /// What is advised.
    Action { Markdown, Hold }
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
    #[serde(skip_serializing)]
    pub product_key: String,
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
    /// The guardrail that kept the price above the rule's target.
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
    /// Where it stands on a day.
    pub fn status_on(&self, today: Date) -> AdviceStatus {
        self.advice_status.on(today, self.valid_until)
    }

    /// Brings its status up to `today`.
    pub fn age(&mut self, today: Date) {
        self.advice_status = self.status_on(today);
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

/// A product on which a guardrail stopped advice.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Stopped {
    pub country: String,
    pub stopped_by: String,
    pub product_key: String,
    pub name: String,
    pub colour: Option<String>,
    #[schema(value_type = Option<String>)]
    pub price: Option<Amount>,
    #[schema(value_type = Option<String>)]
    pub market_price: Option<Amount>,
    pub rule: Option<String>,
}

/// How often one version of a rule was right.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Confidence {
    pub rule: String,
    pub rule_version: String,
    pub is_in_force: bool,
    pub applied_count: u64,
    pub outcome_count: u64,
    pub estimate_status: String,
    pub confidence: Option<f64>,
    pub confidence_low: Option<f64>,
    pub confidence_high: Option<f64>,
}

/// How one category's sales answer to its prices.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Elasticity {
    pub category: Option<String>,
    pub outcome_count: u64,
    pub estimate_status: String,
    pub elasticity: Option<f64>,
    pub elasticity_low: Option<f64>,
    pub elasticity_high: Option<f64>,
}

/// An [`AdvisedSku`] with all that an export needs.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct AdvisedPrice {
    pub country: String,
    pub action: String,
    pub recommendation_id: String,
    pub name: String,
    pub colour: Option<String>,
    pub currency: String,
    pub rule: String,
    pub valid_until: Date,
    pub product_id: String,
    pub size: Option<String>,
    #[schema(value_type = String)]
    pub price: Amount,
    #[schema(value_type = Option<String>)]
    pub new_price: Option<Amount>,
    #[schema(value_type = Option<String>)]
    pub lowest_price_30d: Option<Amount>,
}
