//! The marts: building them with dbt, and reading what that publishes.
//!
//! [`transform`] runs the dbt project and publishes its `dash_*` views as Parquet. [`views`] reads
//! those files, with no SQL engine.

pub mod transform;
pub mod views;
