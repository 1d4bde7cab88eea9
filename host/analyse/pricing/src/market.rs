//! What surrounds the price index: rates of exchange, vendors' feeds and price alerts.
//!
//! dbt does the calculating. [`Rates`] and a vendor's [`Feed`] take spreadsheets into the archive
//! for it, and [`Agreement`] is what it found of a vendor. A [`Bulletin`] holds the published
//! [`Alert`]s that no run has dealt with, and posts them at most once.
//!
//! ```
//! use pricetrail_pricing::market::Rates;
//!
//! let file = "Date;USD;CHF\n04.01.2027;1,0850;0,9400\n";
//! let sheet = Rates::sheet("rates.csv", file.as_bytes(), &Default::default())?;
//! let (rates, _notes) = Rates::read(&sheet, Some("EUR"))?;
//! assert_eq!(rates.count(), 2);
//! # anyhow::Ok(())
//! ```

mod alerts;
mod cells;
mod feed;
mod mapping;
mod message;
mod rates;
mod views;

pub use crate::market::alerts::Bulletin;
pub use crate::market::feed::{Feed, Quotes};
pub use crate::market::rates::Rates;
pub use crate::market::views::{Agreement, Alert};
