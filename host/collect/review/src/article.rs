//! Knowing an offer again when its id has changed.

use jiff::civil::Date;

use crate::page::last_segment;
use crate::rows::Row;

/// What tells an offer again under another id. `int_offer_links.sql` joins histories likewise,
/// and also holds a namesake to its brand and GTIN.
#[derive(Debug, PartialEq, Eq, Hash)]
pub(crate) enum Article {
    /// At another URL: its SKU, or else its name and the end of its path, with its variant and departure.
    Moved(String, Option<String>, Option<Date>),
    /// As another variant of its page: its colour and size, or else its SKU, and its departure.
    Renumbered(String, [Option<String>; 3], Option<Date>),
}

pub(crate) fn articles(row: &Row) -> impl Iterator<Item = Article> {
    let Row { sku, name, colour, size, departure_date: date, .. } = row;
    let moved = sku
        .clone()
        .or_else(|| Some(format!("{}|{}", name.as_ref()?, last_segment(&row.page_path))))
        .map(|it| Article::Moved(it, row.variant.clone(), *date));
    let marks = [colour.clone(), size.clone(), sku.clone().filter(|_| size.is_none())];
    let is_marked = size.is_some() || sku.is_some();
    moved
        .into_iter()
        .chain(is_marked.then(|| Article::Renumbered(row.page_path.clone(), marks, *date)))
}
