//! The marts: building them with dbt, and reading the views that it publishes.
//!
//! A [`Transform`] runs the dbt project that this crate carries, on DuckDB or BigQuery, with a
//! [`Dbt`] that is found or installed. It ends with a [`Publication`]: the `dash_*` views as sorted
//! Parquet files in the work store. A [`Session`] builds several times before it publishes.
//!
//! Readers need no SQL engine. Each view's row is a [`Record`], and all are declared here. A
//! command reads one view whole with [`Publication::rows`]. A server follows the [`Latest`] publication,
//! whose [`Views`] read only the row groups that a look-up or an [`OfferSearch`] needs.

mod environment;
mod inputs;
mod keys;
mod latest;
mod mirror;
mod project;
mod publication;
mod records;
mod rows;
mod search;
#[cfg(test)]
mod sources;
mod table;
mod transform;
mod views;

pub use crate::environment::{Dbt, Engine, Progress};
pub use crate::inputs::Inputs;
pub use crate::keys::OfferKey;
pub use crate::latest::Latest;
pub use crate::publication::{Part, Publication, View};
pub use crate::records::*;
pub use crate::search::{Kind, OfferSearch, Sort};
pub use crate::table::rows_in;
pub use crate::transform::{Models, Session, Transform};
pub use crate::views::Views;
