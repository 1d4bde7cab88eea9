//! Parses history again: to print it, and to audit it. Nothing here fetches.
//!
//! A [`Selection`] picks captures. [`reparse`] reads them with their own release or another, and
//! [`audit`] checks that the archive is whole and that its stored rows still follow from it.

mod audit;
mod expiry;
mod repair;
mod reparse;
mod selection;

pub use audit::{AuditReport, Damage, Problem, audit};
pub use repair::{accept_damage, repair};
pub use reparse::reparse;
pub use selection::{Picked, Sample, Selection};
