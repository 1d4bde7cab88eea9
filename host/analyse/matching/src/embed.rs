//! Sentence embeddings from a pretrained model, and finding the nearest ones.
//!
//! A [`Model`] turns texts into [`Vectors`], and a [`Cache`] keeps them, so that each text is
//! embedded once. [`Vectors::nearest`] is the embedded index, and [`Postgres`] the same search
//! through pgvector.

mod bert;
mod bytes;
mod cache;
mod hub;
mod model;
mod postgres;
mod tls;
mod vectors;

pub use crate::embed::cache::{Cache, Embedded};
pub use crate::embed::hub::Hub;
pub use crate::embed::model::Model;
pub use crate::embed::postgres::Postgres;
pub use crate::embed::vectors::Vectors;
pub use crate::nearest::Neighbour;
