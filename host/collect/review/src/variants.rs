//! A parser that has slipped from one variant's price to another's.
//!
//! Where a page has a fare for adults and one for children, automatic extraction agrees with either.
//! So if the parser's price has moved, the earlier page is read too, to see which fare it was.

use itertools::Itertools;
use pricetrail_model::Amount;
use pricetrail_model::Availability::{InStock, Limited, Unknown};

use crate::page::Page;
use crate::rows::Row;

/// Which variants a shop may count when it shows a page's lowest price.
const COUNTED: [fn(&Row) -> bool; 3] = [
    |_| true,
    |row| !row.is_sold_out(),
    |row| matches!(row.availability, InStock | Limited | Unknown),
];

/// An offer's price that has changed.
#[derive(Clone, Copy)]
pub(crate) struct Move<'a> {
    pub(crate) before: &'a Row,
    pub(crate) row: &'a Row,
}

impl<'a> Move<'a> {
    /// Whether `second` has several prices that the offer may have.
    pub(crate) fn is_ambiguous(self, second: &'a Page) -> bool {
        !self.candidates(second).filter_map(|it| it.price).all_equal()
    }

    /// What the offer's variant costs now, if the row has another variant's price for no good reason.
    /// `then` and `now` are the two pages, as automatic extraction reads them.
    pub(crate) fn own_price(self, then: &'a Page, now: &'a Page) -> Option<Amount> {
        let variant = |later: &'a Row| Variant {
            earlier: then.rows.resembling(later).find(|it| it.variant == later.variant),
            later,
        };
        let (own, mut taken): (Vec<_>, Vec<_>) = (self.candidates(now).map(variant))
            .partition(|it| it.earlier.is_some_and(|it| it.price == self.before.price));
        taken.retain(|it| it.later.price == self.row.price);

        // A page's lowest price rightly passes to a variant that was behind, and is now ahead.
        let has_overtaken = |other: &Variant<'_>, counts: fn(&Row) -> bool| {
            let rank = |row: &Row| (row.price.is_none(), !counts(row), row.price);
            let was_own = self.candidates(then).filter(|it| it.price == self.before.price);
            let own_rank = was_own.map(rank).min();
            // A variant that is new was behind only if the lowest price was read.
            let rival = (other.earlier.map(rank)).or_else(|| self.candidates(then).map(rank).min());
            own_rank <= rival && own.iter().all(|it| rank(other.later) < rank(it.later))
        };
        let has_slipped = !taken.is_empty()
            && own.iter().all(|it| it.later.price != self.row.price)
            && !taken.iter().any(|it| COUNTED.into_iter().any(|counts| has_overtaken(it, counts)));
        own.iter().find_map(|it| it.later.price).filter(|_| has_slipped)
    }

    /// The rows of `second` that may be the offer's. A row takes the size and colour that go with the
    /// price that was read, so those change with a slip.
    fn candidates(self, second: &'a Page) -> impl Iterator<Item = &'a Row> {
        let of_item = second.rows.of_item(self.row).chain(second.rows.of_item(self.before));
        of_item.filter(move |it| self.row.size != self.before.size || it.has_size_of(self.row))
    }
}

/// One variant on the later page, and on the earlier if it was there.
struct Variant<'a> {
    earlier: Option<&'a Row>,
    later: &'a Row,
}
