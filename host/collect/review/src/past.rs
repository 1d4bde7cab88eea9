//! What a site's earlier periods say of the pages under review.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use anyhow::Result;
use jiff::{SignedDuration, Timestamp};
use pricetrail_archive::{Belief, Damaged, Hold, HoldState, PeriodView, ReadingRef};
use pricetrail_history::{Services, precedence};
use pricetrail_model::{Amount, CaptureId, DateRange, OfferId, Outcome, Period};
use url::{Position, Url};

use crate::article::{Article, articles, shared_articles};
use crate::page::Page;
use crate::rows::{Row, Rows};
use crate::whereabouts::{Mark, Whereabouts};

/// How many periods back a page's earlier answers are looked for.
pub(crate) const PERIODS: usize = 13;
/// For how long a new page or a new release has yet to prove itself: four weekly runs.
pub(crate) const PROBATION: SignedDuration = SignedDuration::from_hours(25 * 24);

/// An earlier answer to a request, with only the rows that count.
pub(crate) struct Earlier {
    pub(crate) page: Page,
    manifest: u64,
    pub(crate) is_doubted: bool,
    has_held_rows: bool,
    /// Whether it, its page or one of that page's follow-ups was doubted or had a held row.
    is_partial: bool,
}

impl Earlier {
    fn target(&self) -> &str {
        target(&self.page.capture.url)
    }
}

/// An offer's last priced row that counts, and its page.
#[derive(Clone, Copy)]
pub(crate) struct Trusted<'a> {
    pub(crate) row: &'a Row,
    pub(crate) page: &'a Page,
    /// The number of the manifest that committed it.
    pub(crate) manifest: u64,
}

/// Each list has the newest first.
#[derive(Default)]
pub(crate) struct Past {
    /// The earlier answers to each page under review.
    answers: HashMap<CaptureId, Vec<Arc<Earlier>>>,
    /// The last period's pages that are still listed and have not answered, if another has their name.
    unanswered: Vec<Arc<Earlier>>,
    offers: HashMap<OfferId, (Arc<Earlier>, usize)>,
    /// The pages on which offers were last seen, if that was without a price.
    unpriced: HashMap<OfferId, Arc<Earlier>>,
    /// `None` where several offers share an article.
    articles: HashMap<Article, Option<OfferId>>,
    /// The prices that offers had before their last.
    former: HashSet<(OfferId, Amount)>,
    holds: HashMap<OfferId, Vec<Hold>>,
    /// Why a period could not be read.
    pub(crate) damage: Vec<String>,
}

/// A walk back through a site's periods.
struct Search<'a> {
    services: &'a Services,
    /// The period under review, and when its last page was captured.
    view: &'a PeriodView,
    newest: Timestamp,
    /// Its pages whose history is not complete yet.
    open: Vec<&'a Page>,
}

impl Past {
    /// Goes back from `view` until each of `pages` has its history, and reads no other page's rows.
    /// A price may move by `max_factor` with nothing to explain it.
    pub(crate) async fn of(
        services: &Services,
        view: &PeriodView,
        pages: &[Page],
        max_factor: f64,
    ) -> Result<Self> {
        let mut past = Self::default();
        past.add_holds(view);
        let Some(newest) = pages.iter().map(|page| page.capture.captured_at).max() else {
            return Ok(past);
        };
        let range = DateRange { from: None, to: Some(view.period.last_day()) };
        let mut periods = services.archive.periods(&view.site, range).await?;
        periods.retain(|period| *period != view.period);
        let Some((&last, older)) = periods.split_last() else { return Ok(past) };
        let mut search = Search { services, view, newest, open: Vec::from_iter(pages) };

        // A page that has just left may have handed its offers to a new one.
        let present: HashSet<_> = view.captures().map(|entry| target(&entry.url)).collect();
        let answers = past.visit(&search, last, |url| !present.contains(url)).await?;
        let absent = answers.iter().filter(|it| !present.contains(it.target()));
        match Damaged::tolerate(still_listed(services, view, absent, pages).await)? {
            Ok(unanswered) => past.unanswered = unanswered,
            Err(damage) => past.note_damage(last, &damage),
        }

        let mut sought = past.seek(services, view, pages, older).await?;
        for (visited, &period) in (1..).zip(older.iter().rev()) {
            search.open.retain(|page| visited < PERIODS && past.needs_more(page, max_factor));
            let others = sought.remove(&period).unwrap_or_default();
            if !search.open.is_empty() || !others.is_empty() {
                let is_sought = |url: &str| !others.is_empty() && others.contains(&Mark::of(url));
                past.visit(&search, period, is_sought).await?;
            }
        }
        if pages.iter().flat_map(Page::priced).any(|row| !past.offers.contains_key(&row.offer_id)) {
            past.articles.extend(shared_articles(pages).map(|article| (article, None)));
        }
        Ok(past)
    }

    /// Reads one period's answers to the open pages, and to those others whose [`target`] `is_sought`.
    async fn visit(
        &mut self,
        Search { services, view, newest, open }: &Search<'_>,
        period: Period,
        is_sought: impl Fn(&str) -> bool,
    ) -> Result<Vec<Arc<Earlier>>> {
        let wanted: HashSet<_> = open.iter().map(|page| target(&page.capture.url)).collect();
        let is_wanted = |ReadingRef { capture, .. }: &ReadingRef<'_>| {
            let url = target(&capture.url);
            (wanted.contains(url) || is_sought(url)) && capture.captured_at < *newest
        };
        let read = async {
            let earlier = services.archive.period(&view.site, period).await?;
            self.add(services, &earlier, is_wanted).await
        };
        let answers = Damaged::tolerate(read.await)?.unwrap_or_else(|damage| {
            self.note_damage(period, &damage);
            Vec::new()
        });
        self.assign(&answers, open, view.period);
        Ok(answers)
    }

    /// The pages of `periods` that last priced the offers for which no price has been found.
    async fn seek(
        &mut self,
        services: &Services,
        view: &PeriodView,
        pages: &[Page],
        periods: &[Period],
    ) -> Result<HashMap<Period, HashSet<Mark>>> {
        let rows = pages.iter().flat_map(Page::priced);
        let unknown = Vec::from_iter(rows.filter(|row| self.trusted(row).is_none()));
        if unknown.is_empty() {
            return Ok(HashMap::new());
        }
        let forgotten =
            periods.partition_point(|it| it.first_day() < view.period.remembered_from());
        let (known, damage) = Whereabouts::of(services, &view.site, &periods[forgotten..]).await?;
        damage.iter().for_each(|(period, cause)| self.note_damage(*period, cause));
        Ok(known.pages_of(&unknown))
    }

    fn note_damage(&mut self, period: Period, cause: &str) {
        self.damage.push(format!("prices were not all compared with {period}: {cause}"));
    }

    /// Takes in the rows and holds of one period, and gives its answers.
    async fn add(
        &mut self,
        services: &Services,
        view: &PeriodView,
        is_wanted: impl Fn(&ReadingRef<'_>) -> bool,
    ) -> Result<Vec<Arc<Earlier>>> {
        self.add_holds(view);
        let readings: Vec<_> = view.readings(Belief::Best).filter(is_wanted).collect();
        let mut pages: Vec<_> =
            Page::stored(services, &readings).await?.into_iter().zip(readings).collect();
        // The first row of an offer is kept, so the page whose rows win comes first.
        pages.sort_by_key(|(page, _)| {
            precedence(page.product().is_some(), page.capture.imported, page.capture.captured_at)
        });
        let collected: HashSet<&Url> = view.captures().map(|entry| &entry.url).collect();
        let suspect = pages.iter().filter(|(_, reading)| view.is_suspect(*reading));
        let partial: HashSet<_> = suspect.map(|(page, _)| page.answer.page_path.clone()).collect();
        let mut answers = Vec::new();
        for (mut page, reading) in pages {
            // What a redirect showed is the past of the page that it led to.
            if page.answer.moved_to().is_some() && collected.contains(&page.answer.final_url) {
                page.rows = Rows::default();
                page.follow_ups.clear();
            }
            let all = page.rows.len();
            page.rows.retain(|row| view.believes(&row.observation_id, Belief::Best));
            let (is_doubted, has_held_rows) =
                (view.doubt(reading).is_some(), page.rows.len() < all);
            let is_partial = has_held_rows || partial.contains(&page.answer.page_path);
            let manifest = reading.manifest.sequence;
            let earlier =
                Arc::new(Earlier { page, manifest, is_doubted, has_held_rows, is_partial });
            self.add_rows(&earlier);
            answers.push(earlier);
        }
        Ok(answers)
    }

    /// Gives each of `pages` one period's answer to its request. An import has no slot and another
    /// origin has other slots, so those are found by their path and query.
    fn assign(&mut self, answers: &[Arc<Earlier>], pages: &[&Page], present: Period) {
        let (mut by_slot, mut by_target) = (HashMap::new(), HashMap::new());
        for earlier in answers {
            let capture = &earlier.page.capture;
            by_slot.entry(capture.slot().in_period(present)).or_insert(earlier);
            by_target.entry(target(&capture.url)).or_insert(earlier);
        }
        for Page { capture: now, .. } in pages {
            let elsewhere = || {
                by_target.get(target(&now.url)).filter(|earlier| {
                    let then = &earlier.page.capture;
                    now.imported || then.imported || now.url.origin() != then.url.origin()
                })
            };
            if let Some(earlier) = by_slot.get(now.slot()).or_else(elsewhere) {
                self.answers.entry(now.id.clone()).or_default().push(Arc::clone(earlier));
            }
        }
    }

    fn add_rows(&mut self, earlier: &Arc<Earlier>) {
        for (index, row) in earlier.page.rows.iter().enumerate() {
            if row.conflict {
                continue;
            } else if self.offers.contains_key(&row.offer_id) {
                self.former.extend(row.price.map(|price| (row.offer_id.clone(), price)));
                continue;
            } else if row.price.is_none() {
                self.unpriced.entry(row.offer_id.clone()).or_insert_with(|| earlier.clone());
                continue;
            }
            self.offers.insert(row.offer_id.clone(), (earlier.clone(), index));
            for article in articles(row) {
                let only = self.articles.entry(article).and_modify(|only| *only = None);
                only.or_insert_with(|| Some(row.offer_id.clone()));
            }
        }
    }

    fn add_holds(&mut self, view: &PeriodView) {
        let mut seen = HashSet::new();
        for hold in view.manifests().iter().rev().flat_map(|manifest| &manifest.review.holds) {
            if seen.insert(&hold.observation_id) {
                self.holds.entry(hold.offer_id.clone()).or_default().push(hold.clone());
            }
        }
    }

    fn needs_more(&self, page: &Page, max_factor: f64) -> bool {
        let Some(last) = self.answers(page).last() else { return true };
        // A price that has risen by much may be going back to where it was before a sale.
        let has_risen = |row: &Row| {
            let prices = row.price.zip(self.trusted(row).and_then(|before| before.row.price));
            prices.is_some_and(|(now, then)| now.approximate() > max_factor * then.approximate())
        };
        if page.priced().any(|row| has_risen(row) && !self.had_price(row)) {
            return true;
        }
        match self.last_whole(page) {
            // An offer that had no price there may have had one before, or been held.
            Some(whole) => page
                .priced()
                .any(|row| !self.offers.contains_key(&row.offer_id) && whole.rows.has_id(row)),
            // An answer that was doubted, or whose rows were held, does not show that there was nothing.
            None => last.is_partial || page.has_substance(),
        }
    }

    /// The earlier answers to a page's request.
    pub(crate) fn answers(&self, page: &Page) -> &[Arc<Earlier>] {
        self.answers.get(page.id()).map_or(&[], Vec::as_slice)
    }

    /// Whether a page is on probation: it is new or was gone, and no other answer has been believed.
    pub(crate) fn is_unsettled(&self, page: &Page) -> bool {
        self.answers(page).iter().all(|earlier| {
            let age = page.capture.captured_at.duration_since(earlier.page.capture.captured_at);
            earlier.has_held_rows
                || earlier.page.answer.outcome == Outcome::Gone
                || earlier.is_doubted && age < PROBATION
        })
    }

    /// Whether the page's last answer was doubted.
    pub(crate) fn was_doubted(&self, page: &Page) -> bool {
        self.answers(page).first().is_some_and(|earlier| earlier.is_doubted)
    }

    /// Whether a page on probation has offers, and neither a price nor a way to one.
    pub(crate) fn has_never_been_priced(&self, page: &Page) -> bool {
        page.has_offers() && !page.has_prices() && !page.has_follow_ups() && self.is_unsettled(page)
    }

    /// The offer's holds that still stand.
    pub(crate) fn standing_holds<'a>(&'a self, row: &'a Row) -> impl Iterator<Item = &'a Hold> {
        self.holds(row).filter(|hold| hold.state != HoldState::Released)
    }

    /// The page as it was when it last had offers or led to some.
    pub(crate) fn last_good(&self, page: &Page) -> Option<&Page> {
        let sound = self.answers(page).iter().filter(|earlier| !earlier.is_doubted);
        sound.map(|earlier| &earlier.page).find(|earlier| earlier.has_substance())
    }

    /// Likewise, and with no part of it in doubt.
    pub(crate) fn last_whole(&self, page: &Page) -> Option<&Page> {
        let whole = self.answers(page).iter().filter(|earlier| !earlier.is_partial);
        whole.map(|earlier| &earlier.page).find(|earlier| earlier.has_substance())
    }

    /// How the pages that are listed and have not answered were in the last period.
    pub(crate) fn unanswered(&self) -> impl Iterator<Item = &Page> {
        self.unanswered.iter().map(|earlier| &earlier.page)
    }

    pub(crate) fn trusted(&self, row: &Row) -> Option<Trusted<'_>> {
        let moved =
            || articles(row).find_map(|it| self.offers.get(self.articles.get(&it)?.as_ref()?));
        let (earlier, index) = self.offers.get(&row.offer_id).or_else(moved)?;
        Some(Trusted {
            row: &earlier.page.rows[*index],
            page: &earlier.page,
            manifest: earlier.manifest,
        })
    }

    /// The offer's last priced row that counts, if that has another price.
    pub(crate) fn other_price(&self, row: &Row) -> Option<Trusted<'_>> {
        self.trusted(row).filter(|before| before.row.price != row.price)
    }

    /// The page that last had an offer, with or without a price.
    pub(crate) fn last_page(&self, row: &Row) -> Option<&Page> {
        let unpriced = self.unpriced.get(&row.offer_id).map(|earlier| &earlier.page);
        unpriced.or_else(|| Some(self.trusted(row)?.page))
    }

    /// Whether a row says just what its offer's last one said.
    pub(crate) fn repeats(&self, row: &Row) -> bool {
        let terms = |row: &Row| (row.price, row.regular_price, row.availability);
        self.trusted(row).is_some_and(|before| {
            terms(before.row) == terms(row) && before.row.currency == row.currency
        })
    }

    /// Whether a row has no price, and its offer had one.
    pub(crate) fn has_lost_its_price(&self, row: &Row) -> bool {
        row.price.is_none()
            && (self.trusted(row).is_some() || self.holds(row).any(|hold| hold.price.is_some()))
    }

    /// Whether the offer had this very price before its last one.
    pub(crate) fn had_price(&self, row: &Row) -> bool {
        row.price.is_some_and(|price| self.former.contains(&(row.offer_id.clone(), price)))
    }

    /// The last priced row that counts of every offer.
    pub(crate) fn rows(&self) -> impl Iterator<Item = &Row> {
        self.offers.values().map(|(earlier, index)| &earlier.page.rows[*index])
    }

    /// Whether this very row was ever held.
    pub(crate) fn was_held(&self, row: &Row) -> bool {
        let mut all = self.holds.get(&row.offer_id).into_iter().flatten();
        all.any(|hold| hold.observation_id == row.observation_id)
    }

    /// How the offer's other contradicted rows stand, those of the period under review included.
    pub(crate) fn holds<'a>(&'a self, row: &'a Row) -> impl Iterator<Item = &'a Hold> + Clone {
        let all = self.holds.get(&row.offer_id).into_iter().flatten();
        all.filter(|hold| hold.observation_id != row.observation_id)
    }
}

/// Those of the `absent` answers that `view` lists, and that have the name of one of `pages`.
async fn still_listed(
    services: &Services,
    view: &PeriodView,
    absent: impl Iterator<Item = &Arc<Earlier>>,
    pages: &[Page],
) -> Result<Vec<Arc<Earlier>>> {
    let names: HashSet<_> = pages.iter().filter_map(Page::name).collect();
    let is_namesake = |it: &&Arc<Earlier>| it.page.name().is_some_and(|name| names.contains(name));
    let mut absent = Vec::from_iter(absent.filter(is_namesake).cloned());
    let Some(entry) = view.urls().filter(|_| !absent.is_empty()) else { return Ok(Vec::new()) };
    let urls = services.archive.url_set(&view.site, view.period, entry).await?;
    let listed: HashSet<_> = urls.0.iter().map(|it| target(&it.request.url)).collect();
    absent.retain(|earlier| listed.contains(earlier.target()));
    Ok(absent)
}

/// A URL without its origin, which the operator may change.
pub(crate) fn target(url: &Url) -> &str {
    &url[Position::BeforePath..]
}
