//! Reads the views that `transform` publishes, with no SQL engine.
//!
//! [`Latest`] follows the work store's pointer, and hands out the newest [`Views`]. Their files
//! stay on disk: a look-up finds the positions of some [`Record`]s, and reads only the row groups
//! that hold them. What an [`OfferSearch`] needs of each offer is kept in memory.
//! [`published_rows`] reads one view whole.

mod latest;
mod records;
mod rows;
mod search;
mod table;
mod views;

pub use crate::views::latest::Latest;
pub use crate::views::records::{
    Action, AdviceStatus, AdvisedSku, Attention, Change, ChangeKind, Coverage, Dimension, Ground,
    IndexDay, Offer, Recommendation, Record, Release, Run, Sighting, SiteSummary, Slice, Verdicts,
    columns,
};
pub use crate::views::rows::{published_rows, rows_in};
pub use crate::views::search::{Availability, Kind, OfferKey, OfferSearch, Sort, Status};
pub use crate::views::views::Views;
