//! What a pricing team gives the marts, and what it gets back. dbt does all the calculating.
//!
//! [`Rates`] of exchange and a vendor's [`Feed`] take spreadsheets into the archive. A [`Bulletin`]
//! posts the published alerts, and marks any that may be a repeat. [`advice`] applies the team's
//! rules, records the recommendations and exports them. Neither goes out unless [`freshness`] finds
//! it current.
//!
//! ```
//! use pricetrail_pricing::Rates;
//!
//! let file = "Date;USD;CHF\n04.01.2027;1,0850;0,9400\n";
//! let sheet = Rates::sheet("rates.csv", file.as_bytes(), &Default::default())?;
//! let (rates, _notes) = Rates::read(&sheet, Some("EUR"))?;
//! assert_eq!(rates.count(), 2);
//! # anyhow::Ok(())
//! ```

pub mod advice;
mod bulletin;
mod cells;
mod feed;
pub mod freshness;
mod ledgers;
mod rates;

pub use crate::bulletin::Bulletin;
pub use crate::feed::{Feed, Quotes};
pub use crate::rates::Rates;
