//! Commits readings to a site's history, and reads that history back.
//!
//! [`Services`] is an open workspace, which every stage is handed. Its [`Reader`] parses archived
//! captures. A [`SiteWriter`] commits a [`Draft`] as the site's next manifest and then writes its
//! batches. [`Services::observations`] gives the stored rows of a [`Scope`], and
//! [`Services::sightings`] the one row that stands for each offer of a period.

mod batches;
mod commit;
mod decisions;
mod future;
mod history;
mod identity;
mod losses;
mod misdated;
mod open;
pub mod problems;
mod progress;
mod reader;
mod runs;
mod services;
mod sightings;
mod tie;
mod withheld;
mod withholding;

pub use batches::Rebuilt;
pub use commit::{Draft, Fill, Role, SiteWriter};
pub use future::ensure_not_ahead;
pub use history::{Excerpt, Scope};
pub use identity::recognise_renamed;
pub use progress::Progress;
pub use reader::{LoadedParser, Reader};
pub use runs::RunSummary;
pub use services::Services;
pub use sightings::{Answer, precedence};
pub use withheld::WithheldPages;
