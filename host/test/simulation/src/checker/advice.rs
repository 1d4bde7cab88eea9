//! Open advice and its export must rest on true and current prices of the same product.

use super::views::{Evidence, Published, Recommendation, SiteViews};
use super::{Record, is_cents, is_price_of, shown};
use crate::calendar::Day;
use crate::world::Kind;

impl Record {
    pub(super) fn check_advice(&mut self, site: &SiteViews, published: &Published, today: Day) {
        for evidence in &site.evidence {
            let Some(advice) = published.open.get(&evidence.recommendation_id) else { continue };
            if let Some(flaw) = self.flaw_of(site, evidence, advice, today) {
                self.fail(format!(
                    "unsound advice: on {}, {} {flaw}",
                    advice.name,
                    shown(evidence.price)
                ));
            }
        }
        // A seed's advice is checked as a whole with the first of its shops.
        if self.shop.kind == Kind::AutomaticApparel {
            let brand = Some(self.shop.brand());
            for advice in published.open.values().filter(|advice| advice.brand == brand) {
                self.check_export(advice, published);
            }
        }
    }

    fn flaw_of(
        &self,
        site: &SiteViews,
        evidence: &Evidence,
        advice: &Recommendation,
        today: Day,
    ) -> Option<&'static str> {
        let Some((key, row)) = site.sighting(&evidence.observation_id) else {
            return Some("is no price that counts");
        };
        let truth = self.shop.offer(key, row.day());
        let is_true = is_price_of(truth, evidence.price, evidence.currency.as_deref())
            && is_cents(evidence.regular_price, truth.and_then(|truth| truth.struck_out));
        let is_same_product = advice.name == self.shop.products[key.page].name
            && advice.brand == Some(self.shop.brand());
        let is_outdated = site.prices(key).last().is_some_and(|last| last.price != row.price);
        let flaws = [
            (!is_true, "was not the shop's price"),
            (!is_same_product, "is the price of another product"),
            (is_outdated, "is known to have changed since"),
            (self.edits.is_retired(today), "is the price of a retired site"),
        ];
        flaws.into_iter().find_map(|(applies, flaw)| applies.then_some(flaw))
    }

    /// The market must lie among its witnesses, each a site of its own, and a markdown must aim for it.
    fn check_export(&mut self, advice: &Recommendation, published: &Published) {
        let id = &advice.recommendation_id;
        let witnesses = published
            .sites
            .values()
            .flat_map(|site| &site.evidence)
            .filter(|it| it.recommendation_id == *id);
        let prices = Vec::from_iter(witnesses.map(|it| it.price));
        let market = advice.market_price;
        let is_among = prices.iter().any(|price| *price <= market)
            && prices.iter().any(|price| *price >= market);
        if prices.len() > 2 || market.is_some() && !is_among {
            self.fail(format!(
                "unsound advice: on {}, the market is {} by {prices:?}",
                advice.name,
                shown(market)
            ));
        }
        let lines =
            Vec::from_iter(published.export.iter().filter(|line| line.recommendation_id == *id));
        let is_on_target =
            |price: f64| market.is_some_and(|market| (price - market.approximate()).abs() < 0.02);
        if lines.is_empty() == (advice.action == "markdown")
            || !lines.iter().all(|line| is_on_target(line.new_price))
        {
            let prices = Vec::from_iter(lines.iter().map(|line| line.new_price));
            self.fail(format!(
                "unsound export: {} at {prices:?}, where the market is {}",
                advice.name,
                shown(market)
            ));
        }
        self.tally.recommendations += 1;
        self.tally.exported += lines.len();
    }
}

impl Published {
    /// Whether the export has a line for which no recommendation is open.
    pub(crate) fn exports_lapsed_advice(&self) -> bool {
        self.export.iter().any(|line| !self.open.contains_key(&line.recommendation_id))
    }
}
