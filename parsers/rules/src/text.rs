//! The text of what a rule has found.

use std::iter::{empty, once};

use pricetrail_html::{self as html, Item, Node, NodeKind, collapse_whitespace};

use crate::matched::{Found, Match, Matches};
use crate::rule::Rule;
use crate::typed::{Kind, Spelling};

/// Moves a Unix time to the start of its day at `utc_offset`, written as if that were in UTC.
pub(crate) fn at_midnight(found: Found, utc_offset: Option<i64>) -> Found {
    const DAY: i64 = 86_400;
    let per_second = match found.text.len() {
        10 => 1,
        13 => 1000,
        _ => return found,
    };
    let Some((hours, time)) = utc_offset.zip(found.text.parse::<i64>().ok()) else { return found };
    Found { text: ((time / per_second + 3600 * hours) / DAY * DAY).to_string(), ..found }
}

/// Text that does not stand in the page.
pub(crate) fn loose<'a>(text: impl Into<String>, spelling: Spelling) -> Match<'a> {
    Match::Text(Found { text: text.into(), span: None, spelling })
}

pub(crate) fn attribute(node: Node<'_>, name: &str) -> Option<Found> {
    node.attrs().find(|attr| attr.name().eq_ignore_ascii_case(name)).map(attribute_text)
}

fn attribute_text(attr: html::Attribute<'_>) -> Found {
    let spelling = if attr.name() == "content" { Spelling::Machine } else { Spelling::Either };
    Found { text: attr.value().into_owned(), span: Some(attr.span().into()), spelling }
}

pub(crate) fn node_text(node: Node<'_>, rule: &Rule, kind: Kind) -> Found {
    let usual = match (node.name(), kind) {
        ("meta", _) => attribute(node, "content"),
        (_, Kind::Link | Kind::Image) => attribute(node, "href").or_else(|| attribute(node, "src")),
        _ => None,
    };
    usual.unwrap_or_else(|| {
        let code = node.name() == "script";
        let text = match kind {
            _ if code => node.raw_text().into_owned(),
            _ if !node.is_element() && node.parent().is_some() => {
                collapse_whitespace(&node.raw_text())
            }
            _ if rule.own_text => node.own_text(),
            Kind::Amount => node.text_with_superscripts(),
            _ => node.text(),
        };
        let spelling = if code { Spelling::Either } else { Spelling::Visible };
        Found { text, span: Some(node.inner_span().into()), spelling }
    })
}

pub(crate) fn xpath_matches<'a>(value: html::Value<'a>) -> Matches<'a, Match<'a>> {
    // The indentation between tags is never what `text()` was meant to find.
    let blank = |node: Node<'_>| node.kind() == NodeKind::Text && node.raw_text().trim().is_empty();
    let spelling = match value {
        html::Value::Nodes(items) => {
            return Box::new(items.into_iter().filter_map(move |item| match item {
                Item::Node(node) => (!blank(node)).then_some(Match::Node(node)),
                Item::Attribute(attr) => Some(Match::Text(attribute_text(attr))),
            }));
        }
        html::Value::Number(number) if number.is_finite() => Spelling::Machine,
        _ if value.is_true() => Spelling::Either,
        _ => return Box::new(empty()),
    };
    Box::new(once(loose(value.into_string(), spelling)))
}
