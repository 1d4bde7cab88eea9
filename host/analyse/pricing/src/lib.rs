//! What a pricing team gets from the marts, and what it gives them.
//!
//! [`market`] has rates of exchange, vendors' feeds and price alerts. [`advice`] has the rules, the
//! recommendations and their export. The calculation is in `dbt/`.

pub mod advice;
pub mod market;
