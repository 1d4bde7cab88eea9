//! What automatic extraction's reading of a page says of one row.

use itertools::Itertools;
use pricetrail_model::Amount;

use crate::page::Page;
use crate::prices::factor;
use crate::rows::Row;

/// Up to this factor, two amounts differ by rounding.
const ROUNDING: f64 = 1.01;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Opinion {
    Agrees,
    Differs(Amount),
}

impl Opinion {
    /// `row` is of `page`, which automatic extraction reads as `second`.
    pub(crate) fn of(row: &Row, page: &Page, second: &Page) -> Option<Self> {
        let prices = |rows: &mut dyn Iterator<Item = &Row>| {
            Vec::from_iter(rows.filter(|it| it.currency == row.currency).filter_map(|it| it.price))
        };
        let of_offer = prices(&mut second.rows.resembling(row));
        if !of_offer.is_empty() {
            // Where it has one price for all sizes, that may be any size's.
            let is_flat = prices(&mut second.rows.of_item(row)).iter().all_equal();
            let siblings = page.rows.siblings(row).filter(|own| is_flat || own.has_size_of(row));
            return Self::among(row, &of_offer, siblings);
        }
        if !row.own_page {
            return None;
        }
        // It may miss the departures, and still tell what the trip costs.
        let of_product = prices(&mut second.rows.of_product());
        Self::among(row, &of_product, page.rows.iter().filter(|own| own.own_page))
    }

    /// `None` if there is no price that the parser has not got too: automatic extraction may know of
    /// one room where the parser reads three.
    fn among<'a>(
        row: &Row,
        prices: &[Amount],
        mut siblings: impl Iterator<Item = &'a Row>,
    ) -> Option<Self> {
        let price = row.price?;
        let nearest =
            *prices.iter().min_by(|a, b| factor(**a, price).total_cmp(&factor(**b, price)))?;
        let has_it = |own: &Row| own.price.is_some_and(|own| factor(own, nearest) <= ROUNDING);
        match has_it(row) {
            true => Some(Self::Agrees),
            false => (!siblings.any(has_it)).then_some(Self::Differs(nearest)),
        }
    }
}
