//! What a recommendation's bundle proves.

use pricetrail_model::ObservationId;
use pricetrail_tables::recommendation::StoredRecommendation;
use serde::Serialize;

use crate::Proof;

/// What a recommendation's bundle shows to be so.
#[derive(Clone, Debug, Serialize)]
pub struct AdviceProof {
    /// The row, which is what its id says.
    pub recommendation: StoredRecommendation,
    /// The proof of each piece of its evidence, in order.
    pub prices: Vec<Proof>,
}

/// Where the bundle of one price stands in that of a recommendation.
pub(crate) fn place(id: &ObservationId) -> String {
    format!("prices/{id}.zip")
}
