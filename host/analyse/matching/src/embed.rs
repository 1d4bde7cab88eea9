//! Sentence embeddings from a pretrained model, and finding the nearest ones.
//!
//! A [`Model`] turns texts into [`Vectors`], and a [`Cache`] keeps them, so that each text is
//! embedded once. [`Vectors::nearest`] is the embedded index, and [`Postgres`] the same search
//! through pgvector.

mod bert;
mod cache;
mod hub;
mod model;
mod postgres;
mod vectors;

pub use crate::embed::cache::{Cache, Embedded};
pub use crate::embed::hub::Hub;
pub use crate::embed::model::Model;
pub use crate::embed::postgres::Postgres;
pub use crate::embed::vectors::{Best, Neighbour, Vectors};

/// A stable id for a text, too long to collide among millions.
pub fn fingerprint(text: &str) -> u64 {
    u64::from_le_bytes(pricetrail_model::Digest::of(text).prefix())
}
