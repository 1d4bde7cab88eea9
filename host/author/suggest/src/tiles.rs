//! Seeing that an offer is one tile of a listing.

use pricetrail_html::Node;
use pricetrail_rules::probe::{Kind, Place, Spelling};

use crate::sheet::Sheet;
use crate::spot::{places, spots};
use crate::value::{Field, Values};

/// How far above its price a tile may be.
const DEPTH: usize = 6;

/// The link of the tile that shows `offer`. There is none if its price also stands outside any
/// tile, as a product's own does beside a recommendation that costs the same.
pub(crate) fn link_of_tile<'a>(sheet: &'a Sheet<'a>, offer: &Values) -> Option<String> {
    let shown =
        places(sheet, &spots(sheet, Place::Page), Field::named("price")?, offer.get("price")?);
    let tiles = shown.iter().filter_map(|place| place.node).map(|node| {
        [node].into_iter().chain(node.ancestors()).take(DEPTH).find(|node| is_tile(*node))
    });
    let name = offer.get("name");
    let has_name = |node: &Node<'_>| name.is_none_or(|name| node.text().contains(name));
    let tile = tiles.collect::<Option<Vec<_>>>()?.into_iter().find(has_name)?;
    let link = links(tile).min_by_key(|link| (!has_name(link), !shows_product(*link)))?;
    sheet.read(Kind::Link, &link.attr("href")?, Spelling::Machine)
}

/// Whether it is one of at least three like elements that each show a product and lead somewhere.
fn is_tile(node: Node<'_>) -> bool {
    let fits = |other: &Node<'_>| {
        other.name() == node.name()
            && links(*other).next().is_some()
            && shows_product(*other)
            && other.descendant_elements().all(|inner| inner.name() != "h1")
    };
    fits(&node) && node.parent().is_some_and(|up| up.child_elements().filter(fits).nth(2).is_some())
}

fn links(tile: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    [tile].into_iter().chain(tile.descendant_elements()).filter(|node| {
        node.name() == "a" && node.attr("href").is_some_and(|href| !href.starts_with('#'))
    })
}

fn shows_product(node: Node<'_>) -> bool {
    node.descendant_elements().any(|inner| matches!(inner.name(), "img" | "h2" | "h3" | "h4"))
}
