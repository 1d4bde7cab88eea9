//! What a size's button or option says of it: whether it is chosen, in stock or priced apart.

use pricetrail_html::Node;
use pricetrail_page::Availability;
use pricetrail_values::{Phrases, Words, read_stock};

use super::controls::Control;

static OUT: Phrases = Phrases::new(
    "disabled, unavailable, unselectable, not available, notavailable, sold out, soldout
    out of stock, outofstock, out stock, no stock, nostock, oos, crossed, line through, strike*",
);
static IN: Phrases = Phrases::new("selectable, available, in stock, instock");
static CHOSEN: Phrases = Phrases::new("selected, active, checked, current");

/// The stock of each size. A size that bears no mark is in stock only if another is marked as out
/// of it, since many shops mark none until a script runs.
pub(super) fn stock(controls: &[Control<'_>]) -> Vec<Availability> {
    let by_attributes: Vec<_> =
        controls.iter().map(|control| stock_by_attributes(control.node)).collect();
    let by_words: Vec<_> = controls.iter().map(stock_by_words).collect();
    // Themes put the same hidden words on every size, and let a class show them.
    let are_words_telling = by_words.iter().any(|own| *own != by_words[0]);
    let marks = by_attributes.into_iter().zip(by_words);
    let marks: Vec<_> =
        marks.map(|(set, said)| said.filter(|_| are_words_telling).or(set)).collect();
    let is_marking = marks.contains(&Some(Availability::OutOfStock));
    let unmarked = if is_marking { Availability::InStock } else { Availability::Unknown };
    marks.into_iter().map(|mark| mark.unwrap_or(unmarked)).collect()
}

/// The size that the page has chosen. In a list with no prompt, that is otherwise the first.
pub(super) fn chosen(controls: &[Control<'_>]) -> Option<usize> {
    let is_default = |node: Node<'_>| {
        node.name() == "option" && node.prev_element().is_none() && !node.has_attr("disabled")
    };
    controls.iter().position(is_chosen).or_else(|| is_default(controls.first()?.node).then_some(0))
}

fn is_chosen(control: &Control<'_>) -> bool {
    parts(control.node).any(|node| {
        ["selected", "checked"].iter().any(|name| node.has_attr(name))
            || ["aria-checked", "aria-selected", "aria-pressed"]
                .iter()
                .any(|name| is(node, name, "true"))
            || CHOSEN.occur_in(&classes(node))
    })
}

/// What the control says besides the size.
pub(super) fn remark(control: &Control<'_>) -> String {
    control.node.text().replacen(&control.size, "", 1)
}

fn stock_by_words(control: &Control<'_>) -> Option<Availability> {
    let labels = parts(control.node).flat_map(|node| [node.attr("aria-label"), node.attr("title")]);
    let mut texts = std::iter::once(remark(control))
        .chain(labels.flatten().map(|label| label.replacen(&control.size, "", 1)));
    let stock = texts.find_map(|text| {
        read_stock(&text).ok().filter(|_| text.chars().filter(|c| c.is_alphabetic()).count() > 3)
    })?;
    Some(stock.availability.into())
}

fn stock_by_attributes(node: Node<'_>) -> Option<Availability> {
    fn flagged(node: Node<'_>, value: &str) -> bool {
        ["data-available", "data-in-stock", "data-instock"].iter().any(|name| is(node, name, value))
    }
    let is_out = |node: Node<'_>| {
        node.has_attr("disabled")
            || matches!(node.name(), "del" | "s")
            || is(node, "aria-disabled", "true")
            || flagged(node, "false")
            || OUT.occur_in(&classes(node))
    };
    let is_in = |node: Node<'_>| flagged(node, "true") || IN.occur_in(&classes(node));
    let out = parts(node).any(is_out).then_some(Availability::OutOfStock);
    out.or_else(|| parts(node).any(is_in).then_some(Availability::InStock))
}

/// The control's elements, with the radio button that a label is for.
fn parts(node: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    let is_own = |input: &Node<'_>| {
        node.name() == "label" && input.name() == "input" && input.attr("id") == node.attr("for")
    };
    let input = [node.prev_element(), node.next_element()].into_iter().flatten().find(is_own);
    std::iter::once(node).chain(node.descendant_elements().take(8)).chain(input)
}

fn is(node: Node<'_>, name: &str, value: &str) -> bool {
    node.attr(name).is_some_and(|own| own == value)
}

/// An element's classes, without those that apply only in some state: `disabled:opacity-50`.
fn classes(node: Node<'_>) -> Words {
    let classes = node.attr("class").unwrap_or_default();
    let plain: Vec<_> =
        classes.split_ascii_whitespace().filter(|class| !class.contains(':')).collect();
    Words::of_identifier(&plain.join(" "))
}
