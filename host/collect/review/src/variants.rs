//! A parser that has slipped from one variant's price to another's.
//!
//! Where a page has a fare for adults and one for children, automatic extraction agrees with either.
//! So if the parser's price has moved, the earlier page is read too, to see which fare it was.

use itertools::Itertools;
use pricetrail_model::Amount;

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
    before: &Row,
    then: &'a Page,
    now: &'a Page,
) -> Option<Amount> {
    let earlier =
        |later: &'a Row| then.rows.resembling(later).find(|it| it.variant == later.variant);
    let variants = Vec::from_iter(now.rows.resembling(row).map(|later| (earlier(later), later)));
    let has_turned = |(earlier, later): &(Option<&Row>, &Row)| {
        earlier.is_some_and(|it| it.is_sold_out() != later.is_sold_out())
    };
    let own =
        variants.iter().filter(|(earlier, _)| earlier.is_some_and(|it| it.price == before.price));
    let mut taken = variants.iter().filter(|(_, later)| later.price == row.price).peekable();
    let price = own.clone().map(|(_, later)| later.price).all_equal_value().ok()??;

    // The lowest price of a page rightly passes to another variant when one of the two sells out or
    // comes back, or when they change places by price.
    let has_overtaken = |earlier: &Row| (earlier.price < before.price) != (row.price < Some(price));
    let has_slipped = Some(price) != row.price
        && taken.peek().is_some()
        && !own.clone().any(has_turned)
        && !taken.any(|it| has_turned(it) || it.0.is_some_and(has_overtaken));
    has_slipped.then_some(price)
}
