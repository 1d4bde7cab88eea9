//! The amounts that a visitor sees, and which of them stand out.
//!
//! History favours whatever place still has the old price. When the price moved with the redesign,
//! the sign of it is a new amount in a better place.

use pricetrail_html::{Node, NodeKind};
use pricetrail_values::{Mention, Role, mentions};

use crate::sheet::{Scope, Sheet};
use crate::suspect::{is_comparable, is_marked};
use crate::value::size;

/// The most markup, and text, of an element that is read as one price.
const MAX_MARKUP: usize = 4_000;
const MAX_TEXT: usize = 80;
/// Amounts with no more text than this between them stand out alike.
const BESIDE: usize = 40;

struct Shown {
    amount: f64,
    /// How much text lies between it and the main heading, or else the start of its scope.
    distance: usize,
    /// Whether nothing calls it anything but the selling price.
    is_plain: bool,
}

/// Every amount that a page shows.
pub(crate) fn amounts(sheet: &Sheet) -> Vec<f64> {
    shown(sheet, sheet.document.root()).iter().map(|shown| shown.amount).collect()
}

/// An amount that is new since the redesign, could be the price, and stands out as much as `price`.
pub(crate) fn outshining(sheet: &Sheet, scope: Scope<'_>, price: f64) -> Option<f64> {
    let earlier = sheet.earlier.as_ref()?;
    let mut plain = shown(sheet, sheet.node(scope)?);
    plain.retain(|shown| shown.is_plain && is_comparable(shown.amount, price));
    let own = plain.iter().filter(|shown| shown.amount == price).map(|shown| shown.distance).min();
    let outshines = |other: &&Shown| {
        other.amount != price
            && !earlier.amounts.contains(&other.amount)
            && own.is_none_or(|own| other.distance <= own + BESIDE)
    };
    plain.iter().find(outshines).map(|other| other.amount)
}

fn shown(sheet: &Sheet, root: Node<'_>) -> Vec<Shown> {
    let is_seen = |parent: &Node<'_>| {
        !matches!(parent.name(), "script" | "style" | "noscript" | "title" | "template")
    };
    let (mut found, mut at, mut heading) = (Vec::new(), 0_usize, None);
    for node in root.descendants().filter(|node| node.kind() == NodeKind::Text) {
        let Some(parent) = node.parent().filter(is_seen) else { continue };
        let text = node.raw_text();
        at += text.trim().len();
        if heading.is_none() && node.ancestors().take(3).any(|up| up.name() == "h1") {
            heading = Some(at);
        }
        if text.contains(char::is_numeric) {
            found.extend(read(sheet, node, &text).into_iter().map(|one| (one, parent, at)));
        }
    }
    let place = |(mention, parent, at): (Mention, Node<'_>, usize)| Shown {
        amount: size(&mention.price.amount.to_string()),
        distance: at.abs_diff(heading.unwrap_or_default()),
        is_plain: matches!(mention.role, Role::Unlabelled | Role::Selling) && !is_marked(parent),
    };
    found.into_iter().map(place).collect()
}

/// The amounts in a text node. Its currency sign or its cents may have elements of their own.
fn read(sheet: &Sheet, node: Node<'_>, text: &str) -> Vec<Mention> {
    let is_small = |up: &Node<'_>| up.inner_span().of(sheet.document.source()).len() <= MAX_MARKUP;
    let around = node.ancestors().take(2).take_while(is_small).map(Node::text_with_superscripts);
    let money = |text: String| {
        let mut found = mentions(&text, sheet.reader.locale, sheet.reader.currency);
        found.retain(|mention| mention.has_sign() || mention.has_cents);
        found
    };
    let texts = around.filter(|text| text.len() <= MAX_TEXT).chain([text.to_owned()]);
    texts.map(money).find(|found| !found.is_empty()).unwrap_or_default()
}
