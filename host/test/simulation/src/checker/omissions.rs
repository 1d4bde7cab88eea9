//! Each true change must be reported, held, or shown as a gap.

use std::collections::BTreeSet;

use jiff::ToSpan;

use super::Record;
use super::claims::is_same_item;
use super::views::{Coverage, Sighting, SiteViews};
use crate::calendar::Day;
use crate::incidents::Fault;
use crate::world::Key;

/// How far back alerts go.
const ALERT_DAYS: i64 = 21;

/// One offer in one period in which the operator wanted it collected.
struct Look<'a> {
    key: Key,
    period: &'a Coverage,
    row: Option<&'a Sighting>,
    /// When it was seen, or else when it was due to be.
    day: Day,
    is_held: bool,
}

impl Look<'_> {
    fn is_gap(&self) -> bool {
        self.row.is_none() && self.period.coverage != "complete"
    }
}

impl Record {
    pub(super) fn check_omissions(&mut self, site: &SiteViews, today: Day) {
        let days = || (0..=today.0).map(Day);
        let keys: BTreeSet<Key> =
            days().flat_map(|day| self.shop.shelf(day).keys().copied()).collect();
        let is_retired = self.edits.is_retired(today);
        for day in days().filter(|day| day.week() < today.week() && !is_retired) {
            // A weekly site is looked at once a week, even in a week that began with days.
            // Nothing records the day of an edit, so the next period's cadence stands for the days before.
            let mut looks = site.periods.iter().filter(|period| period.coverage != "missing");
            let next = looks.find_map(|period| period.days().next().filter(|own| *own >= day));
            let is_daily =
                self.edits.is_daily(day) && next.is_none_or(|it| self.edits.is_daily(it));
            let covers = |own: Day| own == day || !is_daily && own.week() == day.week();
            if !site.periods.iter().any(|period| period.days().any(covers)) {
                self.fail(format!("hidden gap: no period covers {day}"));
            }
        }
        let periods =
            Vec::from_iter(site.periods.iter().filter(|period| period.days().next().is_some()));
        let looks =
            |key| Vec::from_iter(periods.iter().map(|period| self.look(site, key, period, today)));
        let offers = Vec::from_iter(keys.into_iter().map(looks));
        for (at, period) in periods.iter().enumerate() {
            self.check_coverage(period, offers.iter().filter_map(|looks| looks[at].as_ref()));
        }
        for looks in offers.iter().flat_map(|looks| looks.split(Option::is_none)) {
            let looks = Vec::from_iter(looks.iter().flatten());
            for pair in looks.windows(2) {
                self.account(site, pair[0], pair[1], today);
            }
            self.check_across_gaps(site, &looks);
        }
    }

    fn look<'a>(
        &self,
        site: &'a SiteViews,
        key: Key,
        period: &'a Coverage,
        today: Day,
    ) -> Option<Look<'a>> {
        let mut days = period.days().filter(|day| *day <= today);
        let row = site.prices(key).into_iter().find(|row| row.period == period.period);
        let is_held = site
            .held
            .iter()
            .any(|held| held.period == period.period && site.key(&held.offer_id) == Some(key));
        let day = row.map(Sighting::day).or(period.days().next())?;
        days.all(|day| self.edits.watches(key.page, day)).then_some(Look {
            key,
            period,
            row,
            day,
            is_held,
        })
    }

    /// A period must own up to each page of which it lacks a price.
    fn check_coverage<'a>(&mut self, period: &Coverage, looks: impl Iterator<Item = &'a Look<'a>>) {
        let lacking = looks
            .filter(|look| look.row.is_none() && self.shop.offer(look.key, look.day).is_some());
        let pages: BTreeSet<_> = lacking.map(|look| look.key.page).collect();
        let admitted = match (period.coverage.as_str(), period.is_discovery_complete) {
            ("complete", _) => 0,
            ("partial", Some(true)) => {
                period.page_count.unwrap_or(0) - period.read_page_count.unwrap_or(0)
            }
            _ => return,
        };
        if pages.len() as u64 > admitted {
            self.fail(format!(
                "hidden gap: {} lacks prices of pages {pages:?}, and admits to {admitted}",
                period.period
            ));
        }
    }

    /// Finds what became of the changes from one period to the next.
    fn account<'a>(&mut self, site: &SiteViews, then: &Look<'a>, now: &Look<'a>, today: Day) {
        let key = now.key;
        let has_alerts = now.period.period_start >= today.date() - ALERT_DAYS.days();
        let kind = match (self.shop.offer(key, then.day), self.shop.offer(key, now.day)) {
            // An offer that is back is not new, and `check_across_gaps` looks at its price.
            (None, Some(_))
                if (0..then.day.0).all(|it| self.shop.offer(key, Day(it)).is_none()) =>
            {
                Some("new")
            }
            (Some(_), None) if !key.has_departed(now.day) => Some("vanished"),
            (Some(old), Some(new)) if new.price < old.price => Some("price_drop"),
            (Some(old), Some(new)) if new.price > old.price => Some("price_rise"),
            _ => None,
        };
        if let Some(kind) = kind {
            let is_reported = is_reported(site, kind, now);
            self.count(kind, is_reported, then, now);
            if is_reported && has_alerts && kind == "price_drop" && !is_alerted(site, kind, now) {
                self.fail(format!(
                    "hidden change: no alert of the drop of {key} in {}",
                    now.period.period
                ));
            }
        }
        let is_first_of_item =
            self.shop.shelf(now.day).keys().find(|other| is_same_item(key, **other)) == Some(&key);
        let stock = [then, now].map(|look| self.is_in_stock(key, look.day));
        if let [Some(was_in_stock), Some(is_in_stock)] = stock
            && was_in_stock != is_in_stock
            && is_first_of_item
        {
            // A garment is sold out only once every size is known to be.
            let is_held = |look: &Look<'_>| {
                let mut held = site.held.iter().filter(|it| it.period == look.period.period);
                held.any(|it| site.key(&it.offer_id).is_some_and(|own| is_same_item(key, own)))
            };
            // Nor can a page that was cut short say that it has no other size.
            let row = |look: &Look<'a>| look.row.filter(|_| !self.is_cut_short(look));
            let [then, now] =
                [then, now].map(|look| Look { is_held: is_held(look), row: row(look), ..*look });
            let kind = if is_in_stock { "restock" } else { "sell_out" };
            let is_told = is_reported_of_item(site, kind, &now)
                && (is_in_stock || !has_alerts || is_alerted(site, kind, &now));
            self.count(kind, is_told, &then, &now);
        }
    }

    fn is_cut_short(&self, look: &Look<'_>) -> bool {
        let mut cuts = self.shop.incidents.iter().filter(|it| it.fault == Fault::CutShort);
        cuts.any(|it| it.pages.contains(&look.key.page) && it.days.contains(&look.day))
    }

    fn count(&mut self, kind: &str, is_reported: bool, then: &Look<'_>, now: &Look<'_>) {
        self.tally.true_changes += 1;
        if is_reported {
            self.tally.reported += 1;
        } else if then.is_held || now.is_held {
            self.tally.held += 1;
        } else if then.is_gap() || now.is_gap() {
            self.tally.gaps += 1;
        } else {
            self.fail(format!("hidden change: {kind} of {} in {}", now.key, now.period.period));
        }
    }

    /// What happened during a gap must be reported once the gap is over.
    fn check_across_gaps(&mut self, site: &SiteViews, looks: &[&Look<'_>]) {
        let seen = Vec::from_iter(looks.iter().filter_map(|look| Some((look, look.row?))));
        for pair in seen.windows(2) {
            let ((_, then), (look, now)) = (pair[0], pair[1]);
            let kind = if now.price < then.price { "price_drop" } else { "price_rise" };
            if now.price != then.price && !is_reported(site, kind, look) {
                self.fail(format!("hidden change: {kind} of {} in {}", look.key, now.period));
            }
        }
        let Some((last, _)) = seen.last() else { return };
        let later =
            || looks.iter().filter(|look| look.day > last.day && !look.key.has_departed(look.day));
        let is_plainly_gone =
            later().any(|look| !look.is_gap() && self.shop.offer(look.key, look.day).is_none());
        if is_plainly_gone && !later().any(|look| is_reported(site, "vanished", look)) {
            self.fail(format!("hidden change: {} vanished after {}", last.key, last.period.period));
        }
    }
}

fn is_reported(site: &SiteViews, kind: &str, look: &Look<'_>) -> bool {
    let mut changes =
        site.changes.iter().filter(|it| it.change == kind && it.period == look.period.period);
    changes.any(|change| site.key(&change.offer_id) == Some(look.key))
}

fn is_reported_of_item(site: &SiteViews, kind: &str, look: &Look<'_>) -> bool {
    let changes =
        site.changes.iter().filter(|it| it.change == kind && it.period == look.period.period);
    changes.filter_map(|it| site.key(&it.offer_id)).any(|key| is_same_item(key, look.key))
}

fn is_alerted(site: &SiteViews, kind: &str, look: &Look<'_>) -> bool {
    let alerts = site.alerts.iter().filter(|alert| alert.alert_kind == kind);
    let mut rows = alerts.filter_map(|alert| site.sighting(&alert.observation_id));
    rows.any(|(key, row)| row.period == look.period.period && is_same_item(key, look.key))
}
