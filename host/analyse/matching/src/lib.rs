//! Matches competitors' offers to our catalogue, at a measured precision.
//!
//! A [`Matcher`] takes products and offers as [`Item`]s, with what people said of some pairs as
//! [`Answer`]s. It tries rules, then similarity, then a language model, measures its precision in
//! each country, and gives a [`Matching`]. [`match_workspace`] records that in the archive and
//! leaves a [`Queue`], through which people decide the rest. [`Files`] needs no workspace.
//! Its [`Weights`] learn from those decisions, and [`Categories`] places what has no match.
//! Similarity is of spelling and of meaning, for which [`embed`] runs a pretrained model.
//!
//! ```
//! # tokio::runtime::Runtime::new()?.block_on(async {
//! use pricetrail_catalogue::Catalogue;
//! use pricetrail_matching::{Files, Matcher, Status};
//! use pricetrail_registry::MatchingSettings;
//!
//! let sheet = |text: &str| Catalogue::sheet("a.csv", text.as_bytes(), &Default::default());
//! let ours = sheet("id,name,gtin\n1,Fineliner,4006381333931")?;
//! let theirs = sheet("id,name,ean\na,Feinschreiber,4006381333931")?;
//! let files = Files::read(&ours, &theirs, None)?;
//!
//! let settings = MatchingSettings { model: "none".into(), ..Default::default() };
//! let matcher = Matcher::new(&settings, ".".as_ref(), None).await?;
//! let now = jiff::Timestamp::now();
//! let matching = matcher.run(&files.products, &files.offers, &files.answers, now).await?;
//! assert_eq!(matching.matches[0].status, Status::Accepted);
//! # anyhow::Ok(()) })?; anyhow::Ok(())
//! ```

mod assign;
mod attributes;
mod brands;
mod candidates;
mod carry;
mod category;
mod decision;
pub mod embed;
mod entry;
mod files;
mod fingerprint;
mod found;
mod golden;
mod history;
mod item;
mod label;
mod language_model;
mod lexical;
mod matcher;
mod names;
mod nearest;
mod pictures;
mod precision;
mod profile;
mod propose;
mod queue;
mod rules;
mod score;
mod signs;
mod spreadsheet;
mod weights;
mod words;
mod workspace;

pub use crate::category::{Categories, Filed, Placing, Subject};
pub use crate::decision::{Answer, Kind, Purpose, Status, Tier, Verdict};
pub use crate::entry::{Entry, SAMPLE, Side};
pub use crate::files::{Files, Line};
pub use crate::found::{Match, Work};
pub use crate::item::{Item, Items, Member};
pub use crate::matcher::{Matcher, Matching};
pub use crate::pictures::Pictures;
pub use crate::precision::{Measurement, Outcome, Precision};
pub use crate::queue::{Newer, Queue};
pub use crate::spreadsheet::{AnswerSheet, export};
pub use crate::weights::{Lesson, Weights};
pub use crate::workspace::{Report, match_workspace};
