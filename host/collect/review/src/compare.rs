//! Telling the site's changes from the parser's, where two releases read an offer's two pages.
//!
//! Both pages are read by one parser: the new release, the old one, or automatic extraction. What
//! that finds changed, the site changed.

use anyhow::Result;
use itertools::{Either, Itertools};
use pricetrail_archive::{Change, Comparison, Damaged, ReleaseLog};
use pricetrail_history::Services;
use pricetrail_model::{Amount, Availability, ObservationId, ReleaseChoice};

use crate::answers::lost_offers;
use crate::ids::LastingIds;
use crate::opinion::Opinion;
use crate::page::Page;
use crate::past::Past;
use crate::rows::Row;

/// The places of the earlier and the later page in whatever there is one of for each.
const THEN: usize = 0;
const NOW: usize = 1;

/// An offer's earlier price, in the terms of the release that read its new one.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Before {
    /// Two parsers read it so.
    Sure(Amount),
    /// The new release reads it so, and nothing else does.
    Claimed(Amount),
    /// No parser reads both pages as the rows have them.
    Unknown,
    /// The new release says that it is unchanged, but the old one read the earlier page otherwise
    /// and nothing says which of them is right.
    Disputed,
}

/// What was found for one page.
#[derive(Default)]
pub(crate) struct Compared {
    pub(crate) changes: Vec<Comparison>,
    pub(crate) befores: Vec<(ObservationId, Before)>,
}

/// Compares a page with each earlier one that another release read and that had its offers.
pub(crate) async fn compare(
    services: &Services,
    log: &ReleaseLog,
    past: &Past,
    page: &Page,
    lasting: &LastingIds,
) -> Result<Compared> {
    // The marts take no offer for new or gone on a page that was read in part, and look past it.
    let (good, whole) = (past.last_good(page), past.last_whole(page));
    let priced = page.priced().filter_map(|row| Some(past.trusted(row)?.page));
    let seen = page.rows.iter().filter_map(|row| past.last_page(row));
    let mut earlier: Vec<&Page> = priced.chain(seen).chain(good).chain(whole).collect();
    earlier.retain(|then| then.release != page.release);
    earlier.sort_by_key(|then| then.id());
    earlier.dedup_by_key(|then| then.id());

    let mut compared = Compared::default();
    for then in earlier {
        let is_own_past = good.is_some_and(|good| good.id() == then.id());
        let pair = Pair::read(services, log, then, page, lasting).await?;
        for row in page.priced() {
            let stored = past.trusted(row);
            if stored.map_or(is_own_past, |stored| stored.page.id() == then.id()) {
                let before = pair.before(row, stored.map(|stored| stored.row));
                let previous = match before {
                    Before::Sure(price) | Before::Claimed(price) => Some(price),
                    // The row is held, so this counts only if a person releases it.
                    Before::Unknown | Before::Disputed => stored.and_then(|it| it.row.price),
                };
                // Reading an old page again does not bring back a price that was held there.
                let was_held =
                    stored.is_none() && past.standing_holds(row).any(|hold| hold.price == previous);
                if previous.is_some() && previous != row.price && !was_held {
                    compared.changes.push(Comparison {
                        previous_price: previous,
                        ..pair.change(Change::Price, row)
                    });
                }
                compared.befores.push((row.observation_id.clone(), before));
            }
        }
        let is_same_page = is_own_past || whole.is_some_and(|whole| whole.id() == then.id());
        if is_same_page {
            compared.changes.extend(pair.changes_of_range());
        }
        let was_there = |row: &&Row| {
            is_same_page || past.last_page(row).is_some_and(|last| last.id() == then.id())
        };
        compared
            .changes
            .extend(page.rows.iter().filter(was_there).filter_map(|row| pair.change_of_stock(row)));
    }
    Ok(compared)
}

/// One parser's readings of the earlier and the later page.
struct Both {
    then: Page,
    now: Page,
    /// Whether its ids are those of the earlier rows, and of the later.
    has_ids_of: [bool; 2],
}

impl Both {
    /// The rows about the same offer as `row`, of the page on `side`, on both pages.
    fn twins<'a>(
        &'a self,
        row: &'a Row,
        side: usize,
    ) -> [impl Iterator<Item = &'a Row> + Clone; 2] {
        [&self.then, &self.now].map(|page| match self.has_ids_of[side] {
            true => Either::Left(page.rows.with_id(row)),
            false => Either::Right(page.rows.resembling(row)),
        })
    }

    /// Whether the departure or garment of `row` is sold out on each page, if both have it.
    fn is_sold_out(&self, row: &Row) -> Option<[bool; 2]> {
        let of = |page: &Page| page.rows.of_item(row).map(Row::is_sold_out).min();
        Some([of(&self.then)?, of(&self.now)?])
    }

    /// Its price of the offer that was `earlier`, if it reads the later one as `row` has it.
    fn price_before(&self, row: &Row, earlier: Option<&Row>) -> Option<Amount> {
        let twin = self.twins(row, NOW)[NOW].find(|twin| twin.price == row.price)?;
        if let Some(same) = self.then.rows.with_id(twin).next() {
            return same.price;
        }
        // The site has given the offer another address or number.
        let [twins, _] = self.twins(earlier.filter(|it| it.offer_id != row.offer_id)?, THEN);
        twins.map(|it| it.price).all_equal_value().ok()?
    }
}

/// Two pages, and each parser that finds offers on both.
struct Pair<'a> {
    then: &'a Page,
    now: &'a Page,
    new: Option<Both>,
    old: Option<Both>,
    automatic: Option<Both>,
    /// The two releases as one parser, if they give the same ids and both read stock or neither does.
    stored: Option<Both>,
}

impl<'a> Pair<'a> {
    async fn read(
        services: &Services,
        log: &ReleaseLog,
        then: &'a Page,
        now: &'a Page,
        lasting: &LastingIds,
    ) -> Result<Self> {
        let read_as = async |page: &Page, other: &Page| {
            let release = log.resolve(ReleaseChoice::Pinned(other.release))?;
            match Damaged::tolerate(services.reader.load(&release).await)? {
                Ok(parser) => page.read_by(services, &parser).await,
                Err(_) => Ok(None),
            }
        };
        let both = |then: Option<Page>, now: Option<Page>, has_ids_of| {
            let (then, now) = then.zip(now)?;
            let reads = |page: &Page| page.has_offers() || page.is_known_empty();
            (reads(&then) && reads(&now)).then_some(Both { then, now, has_ids_of })
        };
        let again = read_as(then, now).await?;
        let priced = |page: &Page| {
            page.rows.iter().map(|row| (row.offer_id.clone(), row.price)).collect::<Vec<_>>()
        };
        let is_alike = again.as_ref().is_some_and(|again| priced(again) == priced(then));
        let new = both(again, Some(now.clone()), [is_alike, true]);
        let reads_stock =
            |page: &Page| page.rows.iter().any(|row| row.availability != Availability::Unknown);
        let stored = (lasting.between(then, now) && reads_stock(then) == reads_stock(now))
            .then(|| Both { then: then.clone(), now: now.clone(), has_ids_of: [true; 2] });
        let mut pair = Self { then, now, new, old: None, automatic: None, stored };
        if !is_alike {
            let old = read_as(now, then).await?;
            pair.old = both(Some(then.clone()), old, [true, false]);
            let automatic = services.reader.automatic().await?;
            let (then, now) = (
                then.read_by(services, &automatic).await?,
                now.read_by(services, &automatic).await?,
            );
            pair.automatic = both(then, now, [false, false]);
        }
        Ok(pair)
    }

    /// `earlier` is the offer's row as the old release read it.
    fn before(&self, row: &Row, earlier: Option<&Row>) -> Before {
        let stored = earlier.and_then(|earlier| earlier.price);
        let [new, old, automatic] = [&self.new, &self.old, &self.automatic]
            .map(|both| both.as_ref()?.price_before(row, earlier));
        let bears_out_both = |Both { then, now, .. }: &Both| {
            let agrees =
                |row, page, second| Opinion::of(row, page, second) == Some(Opinion::Agrees);
            earlier.is_some_and(|it| agrees(it, self.then, then)) && agrees(row, self.now, now)
        };
        // The new release may misread the old page, as after a redesign. So it needs a second voice
        // to say that the price has changed, and none to say that it has not.
        let seconded = [
            new.filter(|_| new == stored || new == automatic),
            automatic.filter(|_| automatic == stored),
            stored.filter(|_| self.automatic.as_ref().is_some_and(bears_out_both)),
            // A release that takes the struck-out price for the price sees no sale end.
            old.filter(|_| earlier.is_some_and(|earlier| earlier.regular_price == row.price)),
        ];
        match seconded.into_iter().flatten().next() {
            Some(price) => Before::Sure(price),
            None => match ([new, automatic].contains(&row.price), row.price, old) {
                (true, _, old)
                    if (self.is_redesign() || old.is_some())
                        && automatic.is_none()
                        && stored.is_some() =>
                {
                    Before::Disputed
                }
                (true, Some(unchanged), _) => Before::Claimed(unchanged),
                (_, _, Some(old)) => Before::Sure(old),
                _ => Before::Unknown,
            },
        }
    }

    /// Whether the old release finds nothing on the new page.
    fn is_redesign(&self) -> bool {
        self.old.is_none()
    }

    /// Those that can speak of a row of the page on `side`. The stored rows speak only
    /// of an offer that no one parser knows.
    fn witnesses(&self, row: &Row, side: usize) -> impl Iterator<Item = &Both> {
        let all = [&self.new, &self.old, &self.automatic].into_iter().flatten();
        let is_known = all.clone().any(|both| {
            both.twins(row, side)[side].any(|twin| twin.size.is_some() == row.size.is_some())
        });
        all.chain(self.stored.as_ref().filter(|_| !is_known))
    }

    /// The offers that came or went.
    fn changes_of_range(&self) -> impl Iterator<Item = Comparison> {
        let is_only_on = |side: usize, row: &Row| {
            self.witnesses(row, side).any(|both| {
                both.twins(row, side).map(|mut twins| twins.next().is_some())
                    == [side == THEN, side == NOW]
            })
        };
        let new = self.now.rows.iter().filter(|row| !self.then.rows.has_id(row));
        let new = new.filter(move |row| is_only_on(NOW, row));
        let lost = lost_offers(self.now, self.then).filter(move |row| is_only_on(THEN, row));
        let new = new.map(|row| self.change(Change::New, row));
        new.chain(lost.map(|row| self.change(Change::Vanished, row)))
    }

    /// Whether the item of `row` has sold out or come back.
    fn change_of_stock(&self, row: &Row) -> Option<Comparison> {
        let is_out = row.is_sold_out();
        let change = if is_out { Change::SoldOut } else { Change::Restocked };
        let has_turned = |both: &Both| both.is_sold_out(row) == Some([!is_out, is_out]);
        self.witnesses(row, NOW).any(has_turned).then(|| self.change(change, row))
    }

    fn change(&self, change: Change, row: &Row) -> Comparison {
        Comparison {
            change,
            offer_id: row.offer_id.clone(),
            capture_id: self.now.id().clone(),
            release: self.now.release,
            previous_capture_id: self.then.id().clone(),
            previous_release: self.then.release,
            previous_price: None,
        }
    }
}
