//! WARC and WACZ files into the archive, and captures out as WARC.
//!
//! `records` splits a file into records, and `visits` makes of them the pages that a browser saw.
//! [`import`] archives and reads those that are a site's. [`export`] writes captures back out.

mod export;
mod import;
mod records;
mod visits;

pub use export::{Exported, export};
pub use import::{Imported, import};

/// The field in which an export keeps, as JSON, what WARC has no place for: the request before any
/// redirect, with its context, and the page that a follow-up belongs to.
const REQUEST_FIELD: &str = "pricetrail-request";
