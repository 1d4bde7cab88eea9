//! A parser that has slipped from one variant's price to another's.
//!
//! Where a page has a fare for adults and one for children, automatic extraction agrees with either.
//! So if the parser's price has moved, the earlier page is read too, to see which fare it was.

use itertools::Itertools;
use pricetrail_model::{Amount, Availability};

use crate::page::Page;
use crate::rows::Row;

/// Whether `second` has several prices that the offer of `row` may have.
pub(crate) fn is_ambiguous(row: &Row, second: &Page) -> bool {
    !second.rows.resembling(row).filter_map(|it| it.price).all_equal()
}

/// What the offer's variant costs now, if `row` has another variant's price for no good reason. `then`
/// and `now` are the pages of `before` and `row`, as automatic extraction reads them.
pub(crate) fn own_price<'a>(
    row: &'a Row,
    before: &'a Row,
    then: &'a Page,
    now: &'a Page,
) -> Option<Amount> {
    let variant = |later: &'a Row| Variant {
        earlier: then.rows.resembling(later).find(|it| it.variant == later.variant),
        later,
    };
    let variants = Vec::from_iter(now.rows.resembling(row).map(variant));
    let (own, others): (Vec<_>, Vec<_>) =
        variants.iter().partition(|it| it.earlier.is_some_and(|it| it.price == before.price));
    let price = own.iter().map(|it| it.later.price).all_equal_value().ok()??;
    let taken = Vec::from_iter(others.into_iter().filter(|it| it.later.price == row.price));

    // The lowest price of a page rightly passes to another variant when the stock of one of the two
    // turns, when they change places by price, and when a cheaper one is added.
    let is_cheaper = row.price < Some(price);
    let was_lowest =
        then.rows.resembling(before).all(|it| !is_at_hand(it) || it.price >= before.price);
    let has_overtaken = |other: &Variant<'_>| match other.earlier {
        Some(earlier) => (earlier.price < before.price) != is_cheaper,
        None => is_cheaper && was_lowest,
    };
    let is_trade = own.iter().chain(&taken).any(|it| it.has_turned())
        || taken.iter().any(|it| has_overtaken(it));
    Some(price).filter(|_| Some(price) != row.price && !taken.is_empty() && !is_trade)
}

/// One variant on the later page, and on the earlier if it was there.
struct Variant<'a> {
    earlier: Option<&'a Row>,
    later: &'a Row,
}

impl Variant<'_> {
    fn has_turned(&self) -> bool {
        self.earlier.is_some_and(|earlier| is_at_hand(earlier) != is_at_hand(self.later))
    }
}

fn is_at_hand(row: &Row) -> bool {
    use Availability::{InStock, Limited, Unknown};
    row.price.is_some() && matches!(row.availability, InStock | Limited | Unknown)
}
