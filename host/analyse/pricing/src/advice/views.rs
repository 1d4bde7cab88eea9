//! The published views of advice. Their columns are described in `dbt/models/advice`.
#![allow(missing_docs)]

use anyhow::Result;
use jiff::civil::Date;
pub use pricetrail_marts::views::Verdicts;
use pricetrail_marts::views::{Record, published_rows};
use pricetrail_model::{Amount, UsageError};
use pricetrail_store::Store;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

/// A row of a published view.
pub trait ViewRow: DeserializeOwned + 'static {
    /// The view's name.
    const VIEW: &str;
}

impl ViewRow for Verdicts {
    const VIEW: &str = <Self as Record>::VIEW;
}

macro_rules! views {
    ($($(#[$doc:meta])* $name:ident in $view:literal { $($field:ident: $type:ty,)+ })+) => {$(
        $(#[$doc])*
        #[derive(Clone, Debug, Serialize, Deserialize)]
        pub struct $name { $(pub $field: $type,)+ }

        impl ViewRow for $name {
            const VIEW: &str = $view;
        }
    )+};
}

views! {
    /// A recommendation, and where it stands.
    Listed in "dash_recommendations" {
        recommendation_id: String,
        advice_status: String,
        country: String,
        action: String,
        advised_on: Date,
        valid_until: Date,
        product_key: String,
        name: String,
        colour: Option<String>,
        currency: String,
        price: Amount,
        new_price: Option<Amount>,
        limited_by: Option<String>,
        lowest_price_30d: Option<Amount>,
        market_price: Option<Amount>,
        rule: String,
        rule_version: String,
        confidence: Option<f64>,
        outcome_status: Option<String>,
        sales_ratio: Option<f64>,
    }

    /// A product on which a guard stopped advice.
    Stopped in "dash_stopped_advice" {
        country: String,
        stopped_by: String,
        product_key: String,
        name: String,
        colour: Option<String>,
        price: Option<Amount>,
        market_price: Option<Amount>,
        rule: Option<String>,
    }

    /// How often one version of a rule was right.
    Confidence in "dash_rule_confidence" {
        rule: String,
        rule_version: String,
        is_in_force: bool,
        applied_count: u64,
        outcome_count: u64,
        estimate_status: String,
        confidence: Option<f64>,
        confidence_low: Option<f64>,
        confidence_high: Option<f64>,
    }

    /// How one category's sales answer to its prices.
    Elasticity in "dash_elasticity" {
        category: Option<String>,
        outcome_count: u64,
        estimate_status: String,
        elasticity: Option<f64>,
        elasticity_low: Option<f64>,
        elasticity_high: Option<f64>,
    }

    /// One of our SKUs under an open recommendation.
    AdvisedPrice in "dash_advised_prices" {
        country: String,
        action: String,
        recommendation_id: String,
        name: String,
        colour: Option<String>,
        currency: String,
        rule: String,
        valid_until: Date,
        product_id: String,
        size: Option<String>,
        price: Amount,
        new_price: Option<Amount>,
        lowest_price_30d: Option<Amount>,
        catalogue_sequence: u64,
        rules_sequence: u64,
        matches_sequence: Option<u64>,
        applied_sequence: Option<u64>,
    }
}

/// The rows of a view that `wanted` accepts, as they were last published.
pub async fn read<T: ViewRow>(work: &Store, wanted: impl FnMut(&T) -> bool) -> Result<Vec<T>> {
    let none = || UsageError::new("no advice is published yet: run `pricetrail advise`");
    Ok(published_rows(work, T::VIEW, wanted).await?.ok_or_else(none)?)
}
