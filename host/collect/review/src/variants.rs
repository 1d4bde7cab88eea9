//! A parser that has slipped from one variant's price to another's.
//!
//! Where a page has a fare for adults and one for children, automatic extraction agrees with either.
//! So if the parser's price has moved, the earlier page is read too, to see which fare it was.

use std::cmp::Ordering;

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
    let before = past.other_price(row).filter(|before| before.page.release == page.release)?;
    (!second.rows.resembling(row).filter_map(|it| it.price).all_equal()).then_some(before)
}

/// What the offer's variant costs now, if `row` has another variant's price. `then` and `now` are the
/// pages of `before` and `row`, as automatic extraction reads them.
pub(crate) fn own_price(row: &Row, before: &Row, then: &Page, now: &Page) -> Option<Amount> {
    // A page's lowest or highest price rightly passes from one variant to another.
    let keeps_its_rank =
        |beyond| is_outermost(before, then, beyond) && is_outermost(row, now, beyond);
    if keeps_its_rank(Ordering::Less) || keeps_its_rank(Ordering::Greater) {
        return None;
    }
    // So does any price, when a variant sells out or comes back.
    let lasting = now.rows.resembling(row).filter_map(|later| {
        let earlier = then.rows.with_id(later).exactly_one().ok()?;
        (earlier.availability == later.availability).then_some((earlier.price, later.price))
    });
    let (own, others): (Vec<_>, Vec<_>) =
        lasting.partition(|(earlier, _)| *earlier == before.price);
    let own = own.into_iter().map(|(_, later)| later).all_equal_value().ok()?;
    own.filter(|_| own != row.price && others.iter().any(|(_, later)| *later == row.price))
}

/// Whether no variant that is on sale on `page` has a price `beyond` that of `row`.
fn is_outermost(row: &Row, page: &Page, beyond: Ordering) -> bool {
    let mut on_sale =
        page.rows.resembling(row).filter(|it| it.price.is_some() && !it.is_sold_out());
    on_sale.all(|it| it.price.cmp(&row.price) != beyond)
}
