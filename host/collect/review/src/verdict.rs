//! What contradicts one row, and what people have already said to that.

use std::collections::HashMap;

use pricetrail_archive::{Cause, Hold, HoldState, Signature};
use pricetrail_model::ObservationId;

use crate::compare::Before;
use crate::opinion::Opinion;
use crate::page::Page;
use crate::past::Past;
use crate::prices::{
    Range, SECONDED_FACTOR, can_come_down, factor, has_moved, held_near, is_sale, mismatch,
};
use crate::rows::Row;
use crate::second::SecondReadings;

/// Something that speaks against a row.
pub(crate) type Objection = (Cause, String);

/// All that rows are judged by.
pub(crate) struct Witnesses<'a> {
    pub(crate) past: &'a Past,
    pub(crate) range: Range,
    pub(crate) second: SecondReadings,
    /// The earlier prices of rows whose offer another release read last.
    pub(crate) befores: HashMap<ObservationId, Before>,
    /// The rows on which the release before theirs finds a sale, with the reason.
    pub(crate) missed_sales: HashMap<ObservationId, String>,
    /// The site's currency.
    pub(crate) currency: Option<&'a str>,
    /// The factor by which a price may move with nothing to explain it.
    pub(crate) max_factor: f64,
}

impl Witnesses<'_> {
    /// What speaks against a row of a sound page, the likeliest cause first.
    pub(crate) fn objections(
        &self,
        row: &Row,
        page: &Page,
        is_vouched_for: bool,
    ) -> Vec<Objection> {
        let missed_sale = || self.missed_sales.get(&row.observation_id).cloned();
        let second = self.second.objection(row, page, self.past).or_else(missed_sale);
        let found = [
            (Cause::Currency, self.foreign(row)),
            (Cause::SecondReading, second.filter(|_| !is_vouched_for)),
        ];
        let found = found.into_iter().filter_map(|(cause, reason)| Some((cause, reason?)));
        let own = mismatch(row).map(|reason| (Cause::Outlier, reason));
        found.chain(self.unlikely(row, page)).chain(own).collect()
    }

    fn foreign(&self, row: &Row) -> Option<String> {
        let site = self.currency.filter(|_| row.price.is_some())?;
        let (before, usual) = (self.past.trusted(row), self.range.usual_currency.as_deref());
        let own = before.and_then(|before| before.row.currency.as_deref());
        let Some(currency) = row.currency.as_deref() else {
            // A sign that several countries share, such as `$`, names no currency abroad.
            let is_odd = if before.is_some() { own.is_some() } else { self.range.names_currencies };
            return is_odd.then(|| format!("its currency is unknown, and the site's is {site}"));
        };
        (currency != site && Some(currency) != own.or(usual))
            .then(|| format!("its currency is {currency}, and the site's is {site}"))
    }

    /// What the offer's history says against its price, or else the site's other prices.
    pub(crate) fn unlikely(&self, row: &Row, page: &Page) -> Option<Objection> {
        let price = row.price?;
        let Some(before) = self.past.trusted(row) else {
            return self.unprecedented(row, page);
        };
        if let Some(reason) = self.slip(row, before.row) {
            return Some((Cause::OtherVariant, reason));
        }
        let read_again = self.befores.get(&row.observation_id);
        let earlier = match read_again {
            Some(Before::Sure(earlier)) => *earlier,
            _ => before.row.price?,
        };
        let is_seconded = self.second.opinion(row, page) == Some(Opinion::Agrees)
            || self.range.moves_likewise(earlier, price);
        let most = if is_seconded { self.max_factor.max(SECONDED_FACTOR) } else { self.max_factor };
        let is_back = self.past.had_price(row) && can_come_down(price, earlier);
        if factor(price, earlier) > most && !is_sale(row, before.row) && !is_back {
            return Some((
                Cause::PriceLevel,
                format!("{earlier} became {price}, and no sale explains it"),
            ));
        }
        if let Some((_, pages)) =
            self.range.placeholder.filter(|it| it.0 == price && has_moved(row, self.past))
        {
            let reason =
                format!("{earlier} became {price}, as did the different prices of {pages} pages");
            return Some((Cause::PriceLevel, reason));
        }
        // A price that was struck out before is no such sign, since a new release may take just that.
        let is_announced = row.regular_price == Some(earlier);
        let is_open = match read_again {
            Some(Before::Unknown) => !is_announced,
            other => other == Some(&Before::Disputed),
        };
        (is_open && price != earlier).then(|| {
            let (old, new) = (before.page.release, page.release);
            (
                Cause::ParserChange,
                format!(
                    "{old} read {earlier} and {new} reads {price}, and no parser reads both pages"
                ),
            )
        })
    }

    /// Why a price is another variant's. A later page need not show that again.
    fn slip(&self, row: &Row, before: &Row) -> Option<String> {
        let (price, earlier) = row.price.zip(before.price).filter(|_| has_moved(row, self.past))?;
        let is_repeated =
            |hold: &&Hold| hold.cause == Cause::OtherVariant && hold.price == row.price;
        match self.second.own_price(row) {
            Some(own) => Some(format!(
                "{earlier} became {price}, which is another variant's price: its own is {own}"
            )),
            None => {
                let last = self.past.holds(row).find(is_repeated)?;
                (last.state != HoldState::Released).then(|| last.reason.clone())
            }
        }
    }

    fn unprecedented(&self, row: &Row, page: &Page) -> Option<Objection> {
        let price = row.price?;
        // An offer may stay held for longer than its last sound price is remembered. An outlier that
        // has moved is judged afresh, if there is a sure range to judge it by.
        let repeated = held_near(row, self.past, 1.0).or_else(|| {
            held_near(row, self.past, self.max_factor)
                .filter(|hold| hold.cause == Cause::PriceLevel || !self.range.is_settled(row))
        });
        let outlier = || self.range.outlier(row, page, self.max_factor);
        match repeated {
            Some(hold) if hold.price == row.price => Some((hold.cause, hold.reason.clone())),
            Some(hold) => {
                Some((hold.cause, format!("{price} is near {}, which was held too", hold.price?)))
            }
            None if price.approximate() == 0.0 => {
                Some((Cause::Outlier, "its price is zero".into()))
            }
            None => match self.range.placeholder.filter(|it| it.0 == price) {
                Some((_, pages)) => Some((
                    Cause::Outlier,
                    format!("{pages} pages that had different prices now have {price}"),
                )),
                None => Some((Cause::Outlier, outlier()?)),
            },
        }
    }

    /// How a row stands. A decision on an earlier row of the offer answers the same objection again.
    pub(crate) fn verdict(
        &self,
        row: &Row,
        page: &Page,
        objections: Vec<Objection>,
    ) -> Option<Hold> {
        let hold = |objection: &Objection| Hold {
            against: self.past.trusted(row).map(|before| before.row.observation_id.clone()),
            second_price: match objection.0 {
                Cause::SecondReading => self.second.other_price(row, page),
                Cause::OtherVariant => self.second.own_price(row),
                _ => None,
            },
            ..held(row, page, objection)
        };
        let as_decided = |objection: &Objection, earlier: &Hold| {
            Some(hold(objection).decided(earlier.state, earlier.decision.clone()?))
        };
        if let Some(rejected) = self.rejection(row, page, !objections.is_empty()) {
            return as_decided(
                objections.first().unwrap_or(&(rejected.cause, rejected.reason.clone())),
                rejected,
            );
        }
        match objections.iter().find(|(cause, reason)| self.release(row, *cause, reason).is_none())
        {
            Some(open) => Some(hold(open)),
            None => objections
                .first()
                .and_then(|first| as_decided(first, self.release(row, first.0, &first.1)?)),
        }
    }

    /// The decision that the same price of this offer is wrong.
    fn rejection<'r>(
        &'r self,
        row: &'r Row,
        page: &Page,
        is_contradicted: bool,
    ) -> Option<&'r Hold> {
        let last =
            self.past.holds(row).find(|hold| hold.decision.is_some() && hold.price == row.price)?;
        let still_applies =
            is_contradicted || last.cause == Cause::Person && last.release == page.release;
        Some(last).filter(|last| last.state == HoldState::Rejected && still_applies)
    }

    /// The decision that this objection to this offer is mistaken. A second reading that looks in the
    /// wrong place is mistaken at any price, and so is the same doubt about which product it is.
    pub(crate) fn release<'r>(
        &'r self,
        row: &'r Row,
        cause: Cause,
        reason: &str,
    ) -> Option<&'r Hold> {
        let applies = |hold: &&Hold| {
            hold.decision.is_some()
                && hold.cause == cause
                && (hold.price == row.price
                    || cause == Cause::SecondReading
                    || cause == Cause::OtherProduct && hold.reason == reason)
        };
        self.past.holds(row).find(applies).filter(|hold| hold.state == HoldState::Released)
    }

    /// The offer's held rows that a sound `row` bears out, by showing the sale behind their price.
    pub(crate) fn borne_out(&self, row: &Row) -> Vec<Hold> {
        let shows_sale = row.regular_price.is_some()
            && self.past.trusted(row).is_some_and(|before| is_sale(row, before.row));
        let is_answered = |hold: &&Hold| {
            shows_sale
                && (hold.state, hold.cause, hold.price)
                    == (HoldState::Held, Cause::PriceLevel, row.price)
        };
        let reason = || {
            format!("{} shows the same price with the earlier one struck out", row.observation_id)
        };
        self.past
            .holds(row)
            .filter(is_answered)
            .map(|hold| hold.decided(HoldState::Released, by_itself(reason())))
            .collect()
    }
}

/// A hold that names no evidence yet.
pub(crate) fn held(row: &Row, page: &Page, (cause, reason): &Objection) -> Hold {
    Hold {
        observation_id: row.observation_id.clone(),
        offer_id: row.offer_id.clone(),
        release: page.release,
        price: row.price,
        state: HoldState::Held,
        cause: *cause,
        reason: reason.clone(),
        against: None,
        second_price: None,
        decision: None,
    }
}

/// The signature of a decision that no person made.
pub(crate) fn by_itself(reason: String) -> Signature {
    Signature { by: "pricetrail".into(), reason }
}
