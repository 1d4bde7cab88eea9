//! Judges each row before it counts.
//!
//! A parser can be exact and still wrong. So before a run, an import or a correction gets its
//! verdict, [`review_run`] or [`review_draft`] asks five witnesses about each of its rows:
//!
//! | Witness | File |
//! | --- | --- |
//! | The offer's own history, and the site's other prices and currency | `prices.rs` |
//! | A second reading of the page, by automatic extraction | `second.rs` |
//! | The release that a new one replaced | `former.rs` |
//! | The site's other pages, which must not show the same product | `products.rs` |
//! | The answer itself, which must be the page | `answers.rs` |
//!
//! A row that one of them contradicts is held (`verdict.rs`) until a person [`decide`]s. Where the
//! parser has changed, `compare.rs` finds which differences the site made. Nothing here changes a
//! reading: a parse stays a pure function.

mod answers;
mod article;
mod case;
mod compare;
mod decisions;
mod former;
mod ids;
mod opinion;
mod page;
mod past;
mod prices;
mod products;
mod rows;
mod second;
mod shape;
mod variants;
mod verdict;
mod whereabouts;

pub use crate::case::{review_draft, review_run};
pub use crate::decisions::{HeldRow, Reconsidered, decide, held_rows, reconsider};
pub use crate::shape::shape_of;
