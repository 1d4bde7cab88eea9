//! Where a page may hold JSON.

use std::collections::HashSet;
use std::sync::LazyLock;

use pricetrail_html::Node;
use pricetrail_page::{FLIGHT, Page};
use regex::Regex;

use crate::css;
use crate::rule::Rule;

/// `name = {` in a script.
static ASSIGNMENT: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"([A-Za-z_$][0-9A-Za-z_$]*) ?= ?\[?\{\s*""#).expect("this is a pattern")
});

/// Rules for the body, the scripts and the attributes that look as if they held JSON.
pub(crate) fn json_holders(page: &Page<'_>) -> Vec<Rule> {
    if page.is_json() {
        return vec![Rule::default()];
    }
    let mut seen = HashSet::new();
    let holders = page.document().elements().flat_map(|node| match node.name() {
        "script" => in_script(node),
        _ => in_attributes(node),
    });
    let flight = Rule { script: Some(FLIGHT.into()), ..Rule::default() };
    let holders = holders.chain((!page.flight().is_empty()).then_some(flight));
    // By its type, a node is found however another page wraps or orders its JSON-LD.
    let typed = ["Offer", "AggregateOffer", "Product"]
        .map(|name| Rule { json_ld: Some(name), ..Rule::default() });
    typed.into_iter().chain(holders).filter(|rule| seen.insert(rule.clone())).collect()
}

fn in_attributes(node: Node<'_>) -> Vec<Rule> {
    let holders = node.attrs().filter(|attr| attr.raw_value().starts_with(['{', '[']));
    let names = holders.map(|attr| attr.name()).filter(|name| css::is_plain(name));
    names.map(|name| Rule { attr: Some(name.into()), ..Rule::css(format!("[{name}]")) }).collect()
}

fn in_script(node: Node<'_>) -> Vec<Rule> {
    let script = |name: &str| Rule { script: Some(name.into()), ..Rule::default() };
    let text = node.raw_text();
    if !text.trim_start().starts_with(['{', '[']) {
        return ASSIGNMENT.captures_iter(&text).map(|found| script(&found[1])).collect();
    }
    let by_id = node.attr("id").filter(|id| !css::is_generated(id)).map(|id| script(&id));
    let by_type = node.attr("type").map(|kind| Rule::css(format!("script[type={kind:?}]")));
    by_id.or(by_type).into_iter().collect()
}
