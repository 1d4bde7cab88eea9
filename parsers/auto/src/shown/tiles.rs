//! Finds the tiles of other products by their shape, where no class or heading gives them away.

use std::cell::RefCell;

use pricetrail_html::Node;
use rustc_hash::FxHashMap;

use super::View;
use super::hints::{Hints, is_link};

/// A tile has a price and opens with a link to another page. It has a sibling like itself, or a
/// picture and the name of an entry in a list.
#[derive(Default)]
pub(super) struct Tiles<'a> {
    /// A text node of each line with an amount, in document order.
    prices: Vec<Node<'a>>,
    /// For each element that was asked about, whether it has a price and opens with such a link.
    entries: RefCell<FxHashMap<usize, bool>>,
}

impl<'a> Tiles<'a> {
    pub(super) fn around(prices: Vec<Node<'a>>) -> Self {
        Self { prices, entries: RefCell::default() }
    }

    pub(super) fn is_tile(&self, view: &View<'_>, node: Node<'_>) -> bool {
        fn first_class(node: Node<'_>) -> Option<&str> {
            node.attribute("class")?.raw_value().split(' ').next()
        }
        let is_entry = |node: Node<'_>| {
            let mut entries = self.entries.borrow_mut();
            *entries.entry(node.id().index()).or_insert_with(|| opens_with_link(view, node))
        };
        let is_twin = |other: Node<'_>| {
            other.name_index() == node.name_index()
                && self.has_price(other)
                && !view.holds_title(other)
                && first_class(other) == first_class(node)
                && is_entry(other)
        };
        let siblings = || [node.prev_element(), node.next_element()].into_iter().flatten();
        let is_listed = || node.name() == "li" || view.own_hints(node).has(Hints::TILE);
        self.has_price(node)
            && !view.begins_product(node)
            && (is_listed() && shows_picture(node) || siblings().any(is_twin))
            && is_entry(node)
    }

    fn has_price(&self, node: Node<'_>) -> bool {
        let first = self.prices.partition_point(|price| price.id() < node.id());
        self.prices.get(first).is_some_and(|&price| node.contains(price))
    }
}

fn opening(node: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    std::iter::once(node).chain(node.descendant_elements().take(24))
}

fn shows_picture(node: Node<'_>) -> bool {
    opening(node).any(|node| node.name() == "img")
}

/// Whether a picture, a heading or the first words link to another page. "Book" at the end of a
/// row of dates does not count.
fn opens_with_link(view: &View<'_>, node: Node<'_>) -> bool {
    let is_heading = |node: Node<'_>| matches!(node.name(), "h2" | "h3" | "h4" | "h5");
    let has_words =
        |text: &Node<'_>| !text.is_element() && text.run().text.contains(char::is_alphanumeric);
    let is_face = |link: Node<'_>| {
        shows_picture(link)
            || opening(link).chain(link.parent()).any(is_heading)
            || node.name() != "tr"
                && node
                    .descendants()
                    .take(48)
                    .find(has_words)
                    .is_some_and(|first| link.contains(first))
    };
    let links = opening(node)
        .filter(|&link| link.name() == "a" && link.attribute("href").is_some_and(is_link));
    links.take(3).any(|link| is_face(link) && view.is_other_page(link))
}
