//! Knowing an offer again when its id has changed.

use itertools::Itertools;
use jiff::civil::Date;

use crate::page::{Page, last_segment};
use crate::rows::Row;

/// What tells an offer again under another id. `int_offer_links.sql` joins histories likewise,
/// and also holds a namesake to its brand and GTIN.
#[derive(Debug, PartialEq, Eq, Hash)]
pub(crate) enum Article {
    /// At another URL: its SKU, with its colour, variant and departure.
    Moved(String, [Option<String>; 2], Option<Date>),
    /// Likewise by its name and the end of its path, for an offer whose SKU is absent or shared.
    Namesake([String; 2], [Option<String>; 3], Option<Date>),
    /// As another variant of its page: its colour and size, or else its SKU, and its departure.
    Renumbered(String, [Option<String>; 3], Option<Date>),
}

pub(crate) fn articles(row: &Row) -> impl Iterator<Item = Article> {
    let Row { sku, name, colour, size, departure_date: date, .. } = row;
    let moved =
        sku.clone().map(|it| Article::Moved(it, [colour.clone(), row.variant.clone()], *date));
    let namesake = name.clone().map(|name| {
        let marks = [colour.clone(), row.variant.clone(), sku.clone()];
        let query = row.page_path.find('?').map_or("", |at| &row.page_path[at..]);
        Article::Namesake([name, format!("{}{query}", last_segment(&row.page_path))], marks, *date)
    });
    let marks = [colour.clone(), size.clone(), sku.clone().filter(|_| size.is_none())];
    let is_marked = size.is_some() || sku.is_some();
    moved
        .into_iter()
        .chain(namesake)
        .chain(is_marked.then(|| Article::Renumbered(row.page_path.clone(), marks, *date)))
}

/// The articles that several offers of `pages` have, and which so tell none of them.
pub(crate) fn shared_articles(pages: &[Page]) -> impl Iterator<Item = Article> {
    // An old address that redirects shows the very offer that has moved.
    let rows = pages.iter().filter(|page| page.answer.moved_to().is_none()).flat_map(Page::priced);
    let holders = rows.flat_map(|row| articles(row).map(|article| (article, &row.offer_id)));
    let holders = holders.into_group_map().into_iter();
    holders.filter(|(_, offers)| !offers.iter().all_equal()).map(|(article, _)| article)
}
