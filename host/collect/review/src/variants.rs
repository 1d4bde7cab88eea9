//! A parser that has slipped from one variant's price to another's.
//!
//! Where a page has a fare for adults and one for children, automatic extraction agrees with either.
//! So if the parser's price has moved, the earlier page is read too, to see which fare it was.

use itertools::Itertools;
use pricetrail_model::Amount;

use crate::page::Page;
use crate::past::{Past, Trusted};
use crate::rows::Row;

/// The offer's earlier row, if its price has moved and `second` has several that it may be.
pub(crate) fn ambiguous_move<'a>(
    row: &Row,
    page: &Page,
    second: &Page,
    past: &'a Past,
) -> Option<Trusted<'a>> {
    let before = past.trusted(row)?;
    let has_moved = before.row.price != row.price && before.page.release == page.release;
    (has_moved && !second.rows.resembling(row).filter_map(|it| it.price).all_equal())
        .then_some(before)
}

/// What the offer's variant costs now, if `row` has the price that another variant had already.
/// `then` and `now` are the pages of `before` and `row`, as automatic extraction reads them.
pub(crate) fn own_price(row: &Row, before: &Row, then: &Page, now: &Page) -> Option<Amount> {
    // The lowest price of a page rightly moves when a variant sells out or comes back.
    let lasting = now.rows.resembling(row).filter_map(|later| {
        let earlier = then.rows.with_id(later).exactly_one().ok()?;
        (earlier.availability == later.availability).then_some((earlier.price, later.price))
    });
    let is_anothers = lasting.clone().any(|prices| prices == (row.price, row.price));
    let mut own = lasting.filter(|(earlier, _)| *earlier == before.price).map(|(_, later)| later);
    own.all_equal_value().ok()?.filter(|own| is_anothers && Some(*own) != row.price)
}
