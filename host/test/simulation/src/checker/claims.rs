//! Each price, change and alert that is shown must be true.

use std::collections::BTreeSet;

use pricetrail_model::Amount;

use super::views::{Alert, Change, SiteViews};
use super::{Record, is_cents, is_price_of, shown};
use crate::calendar::Day;
use crate::world::{Key, Variant};

impl Record {
    pub(super) fn check_claims(&mut self, site: &SiteViews) {
        let mut seen = BTreeSet::new();
        for row in site.history.iter().filter(|row| row.price.is_some()) {
            let (key, day) = (site.key(&row.offer_id), row.day());
            let truth = key.and_then(|key| self.shop.offer(key, day));
            if !is_price_of(truth, row.price, row.currency.as_deref()) {
                self.fail(format!(
                    "wrong price: {key:?} of {day} is shown at {}, and the truth is {truth:?}",
                    shown(row.price)
                ));
            } else if !seen.insert((key, &row.period)) {
                self.fail(format!("double row: {key:?} counts twice in {}", row.period));
            }
        }
        for change in &site.changes {
            if self.is_true_change(site, change) != Some(true) {
                let Change { change, offer_id, period, price, previous_price, .. } = change;
                let key = site.key(offer_id).map_or(offer_id.clone(), |key| key.to_string());
                self.tally.false_changes += 1;
                self.fail(format!(
                    "false change: {change} of {key} in {period}, from {} to {}",
                    shown(*previous_price),
                    shown(*price)
                ));
            }
        }
        for alert in &site.alerts {
            if self.is_true_alert(site, alert) != Some(true) {
                let subject = site
                    .sighting(&alert.observation_id)
                    .map(|(key, row)| format!("{key} in {}", row.period));
                self.tally.false_changes += 1;
                self.fail(format!("false alert: {} of {subject:?}", alert.alert_kind));
            }
        }
    }

    fn is_true_change(&self, site: &SiteViews, change: &Change) -> Option<bool> {
        let (key, row) = site.sighting(&change.observation_id)?;
        Some(match change.change.as_str() {
            "new" => self.is_new(site, key, row.day()),
            "vanished" => {
                let mut days = site.periods.iter().find(|it| it.period == change.period)?.days();
                days.any(|day| self.shop.offer(key, day).is_none())
            }
            "sell_out" => self.has_turned(key, row.day(), false),
            "restock" => self.has_turned(key, row.day(), true),
            kind => {
                self.has_moved(site, key, row.day(), change.previous_price, change.price)
                    && (kind == "price_drop") == (change.price < change.previous_price)
            }
        })
    }

    fn is_true_alert(&self, site: &SiteViews, alert: &Alert) -> Option<bool> {
        let (key, row) = site.sighting(&alert.observation_id)?;
        let day = row.day();
        Some(match alert.alert_kind.as_str() {
            "new_departure" => self.is_new(site, key, day),
            "sell_out" => self.has_turned(key, day, false),
            _ => {
                alert.price < alert.previous_price
                    && self.has_moved(site, key, day, alert.previous_price, alert.price)
            }
        })
    }

    /// Whether its stock is as said, and was otherwise before.
    fn has_turned(&self, key: Key, day: Day, in_stock: bool) -> bool {
        self.is_in_stock(key, day) == Some(in_stock)
            && (0..day.0).any(|then| self.is_in_stock(key, Day(then)) == Some(!in_stock))
    }

    /// An offer that was held or missed at first may be called new late, but only once.
    fn is_new(&self, site: &SiteViews, key: Key, day: Day) -> bool {
        self.shop.offer(key, day).is_some()
            && (0..day.0).any(|then| self.shop.offer(key, Day(then)).is_none())
            && site.prices(key).iter().all(|row| row.day() >= day)
    }

    /// Whether the price is `to`, and was `from` at some time since it was last shown.
    fn has_moved(
        &self,
        site: &SiteViews,
        key: Key,
        day: Day,
        from: Option<Amount>,
        to: Option<Amount>,
    ) -> bool {
        let costs =
            |day, amount| is_cents(amount, self.shop.offer(key, day).map(|offer| offer.price));
        let last = site
            .prices(key)
            .iter()
            .map(|row| row.day())
            .rfind(|then| *then < day)
            .unwrap_or(Day(0));
        from.is_some()
            && from != to
            && costs(day, to)
            && (last.0..day.0).any(|then| costs(Day(then), from))
    }

    /// Whether a departure, or any size of a garment, can be had. `None` if it is not listed.
    pub(super) fn is_in_stock(&self, key: Key, day: Day) -> Option<bool> {
        let offers = self.shop.page(key.page, day).into_iter();
        let own = offers.filter(|(variant, _)| is_same_item(key, Key { variant: *variant, ..key }));
        own.map(|(_, offer)| offer.in_stock).max()
    }
}

/// An alert is about a departure, or about a garment in all its sizes.
pub(super) fn is_same_item(a: Key, b: Key) -> bool {
    a == b || a.page == b.page && matches!(a.variant, Variant::Size(_))
}
