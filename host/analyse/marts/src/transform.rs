//! From the archive's rows to marts that the dashboard can read.
//!
//! A [`Dbt`] is a Python environment with dbt in it, found or installed. A [`Transform`] runs the
//! project that this crate carries in it, on DuckDB or BigQuery, and ends with a [`Publication`]:
//! the `dash_*` views as sorted Parquet files in the work store. Readers need only the last.
//! A [`Session`] builds several times before it publishes, as `advise` must.

mod environment;
mod mirror;
mod project;
mod publication;
#[cfg(test)]
mod sources;
mod transform;

pub use environment::{Dbt, Engine};
pub use publication::{Part, Publication, View};
pub use transform::{Session, Transform};

/// Is told of each step as it begins, in a few words.
pub type Progress<'a> = &'a (dyn Fn(&str) + Sync);
