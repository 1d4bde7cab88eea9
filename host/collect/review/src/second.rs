//! A second reading of a page, by automatic extraction.
//!
//! It costs more than the first, so it is made of the pages that look odd and of a sample. If one of
//! them is contradicted, it is made of all.

use std::collections::{HashMap, HashSet};

use anyhow::Result;
use itertools::Itertools;
use pricetrail_history::{LoadedParser, Services};
use pricetrail_model::{Amount, CaptureId, Digest, ObservationId};

use crate::opinion::Opinion;
use crate::page::Page;
use crate::past::{Past, Trusted};
use crate::prices::{factor, has_moved, steeply_below};
use crate::rows::Row;
use crate::variants::Move;

/// The sample has one page in this many, and at least [`LEAST`].
const ONE_IN: usize = 16;
/// So many pages miss a fault on a quarter of a site once in a thousand runs.
const LEAST: usize = 24;
/// From this factor on, two amounts are different things, such as a deposit and a fare.
const GROSS: f64 = 1.5;
/// So many different prices may well share a deposit or a rate.
const FEW: usize = 5;

/// As many of `pages` as a sample of a site of this `size` has.
fn drawn(mut pages: Vec<&Page>, size: usize) -> Vec<&Page> {
    pages.sort_by_cached_key(|page| Digest::of(page.id().to_string()).prefix::<8>());
    pages.truncate(LEAST.max(size / ONE_IN));
    pages
}

/// The second readings of one review.
#[derive(Default)]
pub(crate) struct SecondReadings {
    pages: HashMap<CaptureId, Page>,
    presumed: HashSet<CaptureId>,
    /// For each row that has another variant's price, that of its own.
    slipped: HashMap<ObservationId, Amount>,
    /// The rows whose offer's last price another release read, and their own release reads alike.
    read_alike: HashSet<ObservationId>,
    /// Its price and the parser's, for each page that has both.
    pairs: Vec<(Amount, Amount)>,
    /// On how many pages it has the parser's prices or their earlier ones, and on how many others.
    agreed: usize,
    disagreed: usize,
    /// On how many pages with a price it has none.
    silent: usize,
    /// An amount that it has for most pages, whose own prices differ. It is then the site's, such as
    /// a delivery threshold.
    constant: Option<Amount>,
}

impl SecondReadings {
    pub(crate) fn new(read_alike: HashSet<ObservationId>) -> Self {
        Self { read_alike, ..Self::default() }
    }

    /// A fair sample of `pages`, which is another in each period.
    pub(crate) fn sample<'a>(pages: &[&'a Page]) -> Vec<&'a Page> {
        drawn(pages.to_vec(), pages.len())
    }

    /// The `pages` that have a new price, or samples of those if they are many.
    pub(crate) fn moved<'a>(pages: &[&'a Page], past: &Past) -> Vec<&'a Page> {
        let is_new = |row: &Row| past.other_price(row).is_some();
        let moved = pages.iter().copied().filter(|page| page.priced().any(is_new));
        // A sale on much of the site must not crowd out the few other moves.
        let (unexplained, sales): (Vec<_>, Vec<_>) =
            moved.partition(|page| page.priced().any(|row| has_moved(row, past)));
        [unexplained, sales].into_iter().flat_map(|moved| drawn(moved, pages.len())).collect()
    }

    /// Reads those of `pages` that it has not read yet.
    pub(crate) async fn read(
        &mut self,
        services: &Services,
        past: &Past,
        mut pages: Vec<&Page>,
    ) -> Result<()> {
        pages.retain(|page| !self.pages.contains_key(page.id()));
        if pages.is_empty() {
            return Ok(());
        }
        let automatic = services.reader.automatic().await?;
        for (page, second) in Page::all_read_by(services, &automatic, pages).await? {
            self.find_slips(services, &automatic, past, page, &second).await?;
            let is_borne_out = |row: &Row| match Opinion::of(row, page, &second)? {
                Opinion::Agrees => Some(true),
                Opinion::Differs(other) => {
                    Some(past.trusted(row).is_some_and(|before| before.row.price == Some(other)))
                }
            };
            match page.rows.iter().filter_map(is_borne_out).min() {
                Some(true) => self.agreed += 1,
                Some(false) => self.disagreed += 1,
                None => self.silent += usize::from(page.has_prices() && !second.has_prices()),
            }
            let price = |page: &Page| page.product()?.price;
            self.pairs.extend(price(&second).zip(price(page)));
            self.pages.insert(page.id().clone(), second);
        }
        let theirs = self.pairs.iter().copied().into_group_map();
        let is_constant = |own: &Vec<Amount>| {
            2 * own.len() > self.pairs.len() && own.iter().unique().count() > FEW
        };
        self.constant =
            theirs.into_iter().find(|(_, own)| is_constant(own)).map(|(amount, _)| amount);
        Ok(())
    }

    async fn find_slips(
        &mut self,
        services: &Services,
        automatic: &LoadedParser,
        past: &Past,
        page: &Page,
        second: &Page,
    ) -> Result<()> {
        let is_comparable = |(row, before): &(&Row, Trusted<'_>)| {
            before.page.release == page.release || self.read_alike.contains(&row.observation_id)
        };
        let moves = page.priced().filter_map(|row| Some((row, past.other_price(row)?)));
        let moves = moves
            .filter(is_comparable)
            .map(|(row, before)| (before.page, Move { before: before.row, row }))
            .filter(|(_, moved)| moved.is_ambiguous(second));
        for moves in moves.into_group_map_by(|(earlier, _)| earlier.id()).into_values() {
            let Some(then) = moves[0].0.read_by(services, automatic).await? else { continue };
            for (_, moved) in moves {
                let own = moved.own_price(&then, second);
                self.slipped.extend(own.map(|own| (moved.row.observation_id.clone(), own)));
            }
        }
        Ok(())
    }

    /// Reads new pages on which the parser found nothing. If most of a sample have prices, the fault
    /// is the parser's, and the rest need not be read.
    pub(crate) async fn read_unfamiliar(
        &mut self,
        services: &Services,
        past: &Past,
        pages: Vec<&Page>,
    ) -> Result<()> {
        let sample = Self::sample(&pages);
        self.read(services, past, sample.clone()).await?;
        let priced = sample.iter().filter(|page| self.of(page).is_some_and(Page::has_prices));
        if 2 * priced.count() <= sample.len() {
            return self.read(services, past, pages).await;
        }
        let unread = pages.iter().map(|page| page.id()).filter(|id| !self.pages.contains_key(*id));
        self.presumed = unread.cloned().collect();
        Ok(())
    }

    /// Whether a page was left unread, since those like it are products'.
    pub(crate) fn takes_for_a_product(&self, page: &Page) -> bool {
        self.presumed.contains(page.id())
    }

    pub(crate) fn of(&self, page: &Page) -> Option<&Page> {
        self.pages.get(page.id())
    }

    pub(crate) fn opinion(&self, row: &Row, page: &Page) -> Option<Opinion> {
        Opinion::of(row, page, self.of(page)?)
    }

    /// The price of a row's own variant, if the row has that of another.
    pub(crate) fn own_price(&self, row: &Row) -> Option<Amount> {
        self.slipped.get(&row.observation_id).copied()
    }

    /// The price that it has for a row's offer, if that is another. `heal` learns from this, so one
    /// price for a whole page of different prices will not do.
    pub(crate) fn other_price(&self, row: &Row, page: &Page) -> Option<Amount> {
        let varies = |page: &Page| !page.priced().map(|row| row.price).all_equal();
        match self.opinion(row, page)? {
            Opinion::Differs(other) if varies(self.of(page)?) || !varies(page) => Some(other),
            _ => None,
        }
    }

    /// Whether the pages read so far leave open if it mostly agrees.
    pub(crate) fn is_divided(&self) -> bool {
        (self.agreed..=3 * self.agreed).contains(&self.disagreed) && self.disagreed > 0
    }

    /// Whether it has the parser's price on most of the pages read.
    fn is_reliable(&self) -> bool {
        self.agreed > self.disagreed + self.silent
    }

    /// Why it contradicts a row. Automatic extraction errs by site, so a small difference counts only
    /// on a site where it mostly agrees, or where it has the row's price as the struck-out one.
    pub(crate) fn objection(&self, row: &Row, page: &Page, past: &Past) -> Option<String> {
        let (second, price) = (self.of(page)?, row.price?);
        let is_new_and_unsold = || {
            past.trusted(row).is_none()
                && row.own_page
                && !row.is_sold_out()
                && second.product().is_some_and(Row::is_sold_out)
        };
        let other = match self.opinion(row, page) {
            Some(Opinion::Agrees) => return None,
            Some(Opinion::Differs(other)) if Some(other) == self.constant => return None,
            Some(Opinion::Differs(other)) => other,
            // Where a product has lost its price, a selector's first match is another product's.
            None if !second.has_prices()
                && self.is_reliable()
                && (has_moved(row, past) || is_new_and_unsold()) =>
            {
                return Some(format!(
                    "the parser reads {price}, and automatic extraction finds no price for this product"
                ));
            }
            None if let Some((other, currency)) = self.in_other_currency(row, second, past) => {
                return Some(format!(
                    "the parser reads {price}, and automatic extraction {other} {currency}"
                ));
            }
            None => {
                let regular = steeply_below(row)?;
                return Some(format!(
                    "{price} is a small part of the struck-out {regular}, and automatic extraction does not confirm it"
                ));
            }
        };
        let missed_a_sale = second.rows.iter().any(|twin| twin.regular_price == Some(price));
        (factor(price, other) >= GROSS || self.agreed > self.disagreed || missed_a_sale)
            .then(|| format!("the parser reads {price}, and automatic extraction {other}"))
    }

    /// Its price of a row's offer in another currency, if that speaks against the row. A shop may
    /// convert its prices for show, so another amount is not enough.
    fn in_other_currency<'a>(
        &self,
        row: &'a Row,
        second: &'a Page,
        past: &Past,
    ) -> Option<(Amount, &'a str)> {
        let (price, own) = row.price.zip(row.currency.as_deref()).filter(|_| !past.repeats(row))?;
        let is_suspect = self.is_reliable() || past.standing_holds(row).next().is_some();
        let twins =
            second.rows.resembling(row).filter_map(|it| it.price.zip(it.currency.as_deref()));
        let (other, currency) =
            twins.min_by(|a, b| factor(a.0, price).total_cmp(&factor(b.0, price)))?;
        // A rule that reads a bare number takes the site's currency for granted.
        let objects = other == price || is_suspect && factor(other, price) >= GROSS;
        (currency != own && objects).then_some((other, currency))
    }
}
