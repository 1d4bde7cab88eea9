//! Signs that an amount is not what the offer costs now.
//!
//! History favours whatever place still has the last good price, though a sale that starts with a
//! redesign leaves it there struck out. Automatic extraction says what kind of amount each is. What
//! is added here is which of them are new since the redesign.

use pricetrail_auto::ShownAmount;
use pricetrail_html::Node;
use pricetrail_page::Json;
use pricetrail_rules::probe::{Hit, Kind, Place, Spelling};
use pricetrail_values::{PRICE, Role, Words};

use crate::sheet::Sheet;
use crate::value::size;

/// Amounts that are this many lines apart, or fewer, stand out alike.
const BESIDE: usize = 2;
/// A neighbour below this share of the price is a fee or a saving, and no sale price.
const DEEPEST_CUT: f64 = 0.25;

/// Whether two amounts are near enough in size to be prices of one offer.
pub(crate) fn is_comparable(one: f64, other: f64) -> bool {
    one.min(other) > one.max(other) * DEEPEST_CUT
}

/// Whether `hit`, which reads as `amount`, looks like another price than the selling one. `known`
/// is the price that the offer had before, or is said to have.
pub(crate) fn is_suspect<'a>(
    sheet: &Sheet<'a>,
    scope: Place<'a>,
    hit: &Hit<'a>,
    amount: f64,
    known: Option<f64>,
) -> bool {
    let node = match (hit.place, sheet.probe.above(hit.place)) {
        (Place::Node(node), _) => node,
        (Place::Json { json, .. }, Some(Place::Json { json: object, .. })) => {
            return is_other_member(json, object);
        }
        _ => return false,
    };
    let own: Vec<_> = sheet.amounts_in(node).filter(|shown| size_of(shown) == amount).collect();
    // A shop that sells by the metre, or before tax, did so before its redesign too.
    let was_always_so = sheet.earlier.zip(known).is_some_and(|(earlier, known)| {
        none_sells(earlier.amounts().iter().filter(|shown| size_of(shown) == known))
    });
    let undercuts = |rival: &ShownAmount| {
        size_of(rival) < amount
            && own.iter().any(|own| own.distance.abs_diff(rival.distance) <= BESIDE)
    };
    none_sells(own.iter().copied()) && !was_always_so
        || known == Some(amount)
            && (new_rivals(sheet, scope, amount).any(undercuts)
                || has_lower_twin(sheet, node, amount))
}

/// Whether an element in or next to `node` holds a lower number that is new since the redesign. Two
/// prices side by side may share one currency sign, and the second is then not seen as money.
fn has_lower_twin<'a>(sheet: &Sheet<'a>, node: Node<'a>, amount: f64) -> bool {
    let Some(earlier) = sheet.earlier else { return false };
    let twins = node.descendant_elements().chain(node.prev_element()).chain(node.next_element());
    twins.map(Node::own_text).any(|text| {
        let other = sheet.read(Kind::Amount, &text, Spelling::Visible).map_or(amount, |n| size(&n));
        other < amount
            && is_comparable(other, amount)
            && text.contains(['.', ','])
            && !earlier.page.text().contains(&text)
    })
}

/// An amount that is new since the redesign, could be the price, and stands out as much as `price`.
pub(crate) fn outshining<'a>(sheet: &Sheet<'a>, scope: Place<'a>, price: f64) -> Option<f64> {
    let own = selling(sheet, scope).filter(|shown| size_of(shown) == price);
    let own = own.map(|shown| shown.distance).min();
    let outshines = |rival: &&ShownAmount| own.is_none_or(|own| rival.distance <= own + BESIDE);
    new_rivals(sheet, scope, price).find(outshines).map(size_of)
}

/// Whether the page showed `amount` before its redesign. If so, it was not the price then.
pub(crate) fn was_shown(sheet: &Sheet<'_>, amount: f64) -> bool {
    sheet.earlier.is_none_or(|earlier| earlier.amounts().iter().any(|old| size_of(old) == amount))
}

fn new_rivals<'s, 'a>(
    sheet: &'s Sheet<'a>,
    scope: Place<'a>,
    price: f64,
) -> impl Iterator<Item = &'s ShownAmount> {
    selling(sheet, scope).filter(move |shown| {
        let amount = size_of(shown);
        amount != price && is_comparable(amount, price) && !was_shown(sheet, amount)
    })
}

/// The selling prices of a page's own product, or of the one in a row.
fn selling<'s, 'a>(
    sheet: &'s Sheet<'a>,
    scope: Place<'a>,
) -> impl Iterator<Item = &'s ShownAmount> {
    let is_row = !matches!(scope, Place::Page);
    let shown = sheet.node(scope).into_iter().flat_map(|node| sheet.amounts_in(node));
    shown.filter(move |shown| shown.is_selling && (is_row || !shown.is_foreign))
}

/// Whether there are some, and none is a selling price.
fn none_sells<'s>(amounts: impl Iterator<Item = &'s ShownAmount>) -> bool {
    amounts.map(|shown| shown.is_selling).max() == Some(false)
}

fn size_of(shown: &ShownAmount) -> f64 {
    shown.amount.ratio(pricetrail_values::Amount::ONE)
}

/// Whether its name calls `value` another kind of amount, or `object` has a lower selling price.
fn is_other_member(value: &Json, object: &Json) -> bool {
    let number = |json: &Json| json.text().map_or(f64::NAN, size);
    object.members().iter().any(|(name, member)| {
        // Among prices, `list` is short for `listPrice`.
        let role = Role::of_label(&Words::of_identifier(&format!("{} price", &**name)));
        if std::ptr::eq(member, value) {
            return !role.can_be_price();
        }
        (role == Role::Selling || PRICE.contain(&Words::of_identifier(name)))
            && number(member) < number(value)
            && is_comparable(number(member), number(value))
    })
}
