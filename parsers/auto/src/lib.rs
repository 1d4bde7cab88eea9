//! Finds the offers on a page without selectors.
//!
//! [`amounts`] lists the money on show, for those who write selectors. [`extract`] reads the page:
//!
//! - `survey` collects the page's metadata, and `shown::View` lays out what a reader sees.
//! - Each source gives a list of offers: `markup` (JSON-LD, microdata, RDFa, Open Graph) and
//!   `platform` (the JSON of shop software and front ends).
//! - `variants` gives each offer a stable key and puts the selected one first.
//! - `reconcile` joins the sources and checks them against the visible page.
//! - `outcome` tells a product from a listing, a vanished product or some other page.
//!
//! ```
//! use pricetrail_page::{Input, Mode, Page};
//!
//! let html = "<h1>Wool cap</h1><p class=price><del>€59.90</del> <ins>€39.90</ins></p>";
//! let input = Input::sample("https://shop.example/cap", html);
//! let reading = pricetrail_auto::extract(&Page::new(&input, Mode::Read));
//! assert_eq!(reading.offers[0].price.as_deref(), Some("39.90"));
//! assert_eq!(reading.offers[0].regular_price.as_deref(), Some("59.90"));
//! ```

mod address;
mod explain;
mod fields;
mod markup;
mod name;
mod outcome;
mod platform;
mod price_check;
mod reconcile;
mod shown;
mod survey;
mod variants;

use pricetrail_page::{Offer, Outcome, Page, Reading};

use crate::fields::Reader;
use crate::markup::Markup;
pub use crate::shown::amounts::{ShownAmount, amounts};
use crate::shown::{Shown, View};
use crate::survey::Survey;

/// Reads the page's offers, the selected one first. Every field has a source, and a doubtful field
/// is left empty with a warning.
pub fn extract(page: &Page) -> Reading {
    let (outcome, offers) = match page.input().status {
        404 | 410 => (Outcome::Gone, Vec::new()),
        status @ 300.. => (Outcome::Failed(format!("the site answered {status}")), Vec::new()),
        _ => read(page),
    };
    page.reading(outcome, offers)
}

fn read(page: &Page) -> (Outcome, Vec<Offer>) {
    let survey = Survey::of(page);
    let reader = Reader::new(page, &survey);
    let markup = Markup::of(page, &survey);
    let view = View::of(&reader, &survey, &markup.names());

    let mut sources = platform::products(&reader, &survey, &view);
    sources.extend(markup.products(&reader, &survey, &view));
    let reader = reader.with_currency_of(&sources);
    let shown = Shown::of(&reader, &survey, &view);
    // Front-end state is large and has no fixed shape, so it is read only for what is missing.
    let offers = || sources.iter().flatten();
    if !offers().any(|offer| offer.price.is_some()) || !offers().any(|offer| offer.sku.is_some()) {
        sources.extend(platform::state::product(&reader, &survey, &view, &shown));
    }

    let tried = page.explaining().then(|| sources.clone());
    let marked_up = sources.iter().flatten().any(outcome::is_of_product);
    let offers = reconcile::join(sources, &reader, &survey, &view, &shown);
    let listed = || markup.listed(&reader, &survey);
    let (outcome, offers) =
        outcome::decide(offers, marked_up, listed, page, &survey, &view, &shown);
    if let Some(tried) = tried {
        explain::record(page, &tried, &view, &shown, &offers);
    }
    (outcome, offers)
}
