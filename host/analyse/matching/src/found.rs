//! What a run finds, and what that took.

use serde::Serialize;

use crate::{Item, Kind, Status, Tier};

/// An offer and a product, by their places among those given.
#[derive(Clone, Debug)]
pub struct Match {
    /// The offer.
    pub offer: usize,
    /// The product.
    pub product: usize,
    /// Never [`Status::Withdrawn`], which only history can tell.
    pub status: Status,
    /// How alike they are.
    pub kind: Kind,
    /// What decided.
    pub tier: Tier,
    /// From 0 to 1.
    pub score: f64,
    pub(crate) meaning: Option<f32>,
    /// The evidence that weighing the pair again would not give.
    pub(crate) remarks: Vec<String>,
}

impl Match {
    /// The score by which a threshold judges it, unless it is under `floor` or can never be
    /// accepted unseen. What the language model confirms is just at the floor.
    pub(crate) fn standing(&self, floor: f64) -> Option<f64> {
        let score = if self.tier == Tier::LanguageModel { floor } else { self.score };
        (self.kind == Kind::Identical && self.status != Status::Rejected && score >= floor)
            .then_some(score)
    }

    /// What deciding it is worth: our stock, times the chance that it is a match.
    pub(crate) fn value(&self, products: &[Item]) -> f64 {
        (products[self.product].value + 1.0) * self.score
    }
}

/// What a run had to compute.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Work {
    /// Products that are new or changed.
    pub changed_products: usize,
    /// Distinct offers that no rule matches, and that were searched for anew.
    pub changed_offers: usize,
    /// Texts that the embedding model read.
    pub embedded: usize,
    /// Calls to the language model.
    pub calls: usize,
}
