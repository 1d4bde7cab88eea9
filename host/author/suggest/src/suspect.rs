//! Signs that an amount is not what the offer costs now.
//!
//! A sale that starts with a redesign leaves the last good price on the page, struck out. A rule
//! for that would agree with history better than the right one does.

use pricetrail_html::Node;
use pricetrail_values::{Role, mentions};
use serde_json::Value;

use crate::rule::{Hit, Rule, Step, json_text};
use crate::sheet::{Scope, Sheet};
use crate::value::size;

const FORMER: [&str; 14] = [
    "before",
    "compare",
    "crossed",
    "former",
    "msrp",
    "old",
    "original",
    "previous",
    "rrp",
    "strike",
    "strikethrough",
    "through",
    "uvp",
    "was",
];
/// Words for a price that not everyone pays today.
const CONDITIONAL: [&str; 5] = ["excl", "excluding", "lowest", "member", "members"];
const CURRENT: [&str; 7] = ["current", "discounted", "final", "now", "promo", "sale", "special"];
/// How much text around an amount is its neighbourhood.
const NEAR: usize = 200;
/// A neighbour below this share of the price is a fee or a saving, and no sale price.
const DEEPEST_CUT: f64 = 0.25;

/// Whether two amounts are near enough in size to be prices of one offer.
pub(crate) fn is_comparable(one: f64, other: f64) -> bool {
    one.min(other) > one.max(other) * DEEPEST_CUT
}

/// Whether `hit`, which `rule` found and which reads as `amount`, looks like another price than the
/// selling one: a former or a list price, the lowest of late, one for members, or one before tax.
/// `unmoved` says that it is the amount that the page had before.
pub(crate) fn is_suspect(
    sheet: &Sheet,
    scope: Scope<'_>,
    rule: &Rule,
    hit: &Hit<'_>,
    amount: f64,
    unmoved: bool,
) -> bool {
    let undercuts = |other: f64| other < amount && is_comparable(other, amount);
    match (hit.within, rule.json.as_deref()) {
        (Scope::Json(Value::Object(members)), Some([.., Step::Name(name)])) => {
            let is_sale = |(name, json): (&String, &Value)| {
                has_word(name, &CURRENT)
                    && json_text(json)
                        .is_some_and(|text| undercuts(size(&text) / size(&hit.text) * amount))
            };
            names_another_price(name) || has_word(name, &["list"]) || members.iter().any(is_sale)
        }
        (Scope::Node(node), _) => {
            let inside = |up: &Node<'_>| {
                sheet.node(scope).is_some_and(|root| root.contains(*up) || root == *up)
            };
            let is_near = |up: &Node<'_>| {
                up.inner_span().of(sheet.document.source()).len() < 20 * NEAR
                    && up.text().len() <= NEAR
            };
            let around: Vec<_> = [node]
                .into_iter()
                .chain(node.ancestors())
                .take(5)
                .take_while(|up| inside(up) && is_near(up))
                .collect();
            // A large parent is no neighbourhood, but the elements on either side are.
            let widest = around.last().copied().unwrap_or(node);
            let beside = [widest.prev_element(), Some(widest), widest.next_element()];
            let near = beside
                .into_iter()
                .flatten()
                .filter(|part| *part == node || inside(part) && is_near(part));
            let text = near.map(Node::text_with_superscripts).collect::<Vec<_>>().join(" ");
            let amounts = mentions(&text, sheet.reader.locale, sheet.reader.currency);
            let size_of =
                |mention: &pricetrail_values::Mention| size(&mention.price.amount.to_string());
            let mut same = amounts.iter().filter(|mention| size_of(mention) == amount).peekable();
            let is_other = |role| {
                matches!(role, Role::Regular | Role::LowestRecent | Role::Member | Role::BeforeTax)
            };
            let labelled = same.peek().is_some() && same.all(|mention| is_other(mention.role));
            // What stood there before the redesign was not the price then.
            let is_new = |numeral: &str| {
                sheet.earlier.as_ref().is_some_and(|page| {
                    memchr::memmem::find(&page.body, numeral.as_bytes()).is_none()
                })
            };
            // Each numeral is also read alone, since two side by side may share one currency sign.
            let is_lower = |part: &str| {
                let found = mentions(part, sheet.reader.locale, sheet.reader.currency);
                found.iter().any(|mention| {
                    matches!(mention.role, Role::Unlabelled | Role::Selling)
                        && (mention.has_sign() || mention.has_cents)
                        && undercuts(size_of(mention))
                        && part.get(mention.price.at.clone()).is_some_and(is_new)
                })
            };
            let mut numerals = text.split(|c: char| !c.is_ascii_digit() && c != '.' && c != ',');
            let undercut = unmoved && (is_lower(&text) || numerals.any(is_lower));
            let own = node.text();
            labelled
                || undercut
                || around.iter().take_while(|up| up.text() == own).any(|up| is_marked(*up))
        }
        _ => false,
    }
}

/// Whether an element is struck out, or has the class of another price than the selling one.
pub(crate) fn is_marked(node: Node<'_>) -> bool {
    matches!(node.name(), "del" | "s" | "strike")
        || node.attr("class").is_some_and(|class| class.split_whitespace().any(names_another_price))
        || node.attr("style").is_some_and(|style| style.contains("line-through"))
}

fn names_another_price(name: &str) -> bool {
    // In markup, a list is mostly just a list.
    let is_list_price = name.to_lowercase().replace(['-', '_'], "").contains("listprice");
    is_list_price || has_word(name, &FORMER) || has_word(name, &CONDITIONAL)
}

/// Whether a name such as `price--was` or `wasPrice` has one of `words` in it.
fn has_word(name: &str, words: &[&str]) -> bool {
    let spaced: String =
        name.chars().flat_map(|c| c.is_uppercase().then_some(' ').into_iter().chain([c])).collect();
    spaced.to_lowercase().split(|c: char| !c.is_alphabetic()).any(|word| words.contains(&word))
}
