//! Whether an answer is the page that was asked for.
//!
//! An error notice, a waiting room and a consent gate have no words in common, so none is looked
//! for. What gives them away is that they lack what the page had, or what the site's other pages have.

use std::collections::HashMap;

use pricetrail_archive::{Belief, Doubt, PeriodView, Shape, Suspicion};
use pricetrail_model::{Availability, Digest, Outcome, RequestKind, utc_day};

use crate::page::Page;
use crate::past::Past;
use crate::rows::Row;

/// Fewer pages than this may well go at once.
const MANY: usize = 3;

/// Why a page is no evidence of what it lacks.
pub(crate) struct Flaw {
    pub(crate) suspicion: Suspicion,
    pub(crate) reason: String,
    /// Whether the rows that it does have are in doubt too.
    pub(crate) spoils_rows: bool,
}

impl Flaw {
    /// What is recorded of it.
    pub(crate) fn of(self, page: &Page) -> Doubt {
        let Self { suspicion, reason, .. } = self;
        Doubt { capture_id: page.id().clone(), release: page.release, suspicion, reason }
    }

    fn new(suspicion: Suspicion, reason: impl Into<String>) -> Self {
        Self { suspicion, reason: reason.into(), spoils_rows: false }
    }

    pub(crate) fn not_the_page(reason: impl Into<String>) -> Self {
        Self { spoils_rows: true, ..Self::new(Suspicion::NotThePage, reason) }
    }
}

/// How a site answered as a whole.
pub(crate) struct Answers<'a> {
    view: &'a PeriodView,
    past: &'a Past,
    /// How whole most of its HTML is.
    usual_shape: Option<Shape>,
    /// Whether pages with offers are a few among many, as where a sitemap lists articles too.
    is_mixed: bool,
    /// Whether most pages that had offers now have none.
    has_fallen: bool,
    /// Whether that is so, or no page has any.
    is_down: bool,
    /// Whether most pages were doubted when they were last asked for.
    was_down: bool,
    /// The body that most pages with nothing on them share.
    stock_answer: Option<Digest>,
}

impl<'a> Answers<'a> {
    pub(crate) fn new(view: &'a PeriodView, past: &'a Past, pages: &[Page]) -> Self {
        let full = pages.iter().filter(|page| page.has_substance());
        let mut shapes: Vec<Shape> = full.filter_map(html_shape).collect();
        shapes.sort();

        let known = pages.iter().filter(|page| past.last_good(page).is_some());
        let lost =
            known.clone().filter(|page| !page.has_substance() && !page.is_known_empty()).count();

        let mut bodies: HashMap<Digest, usize> = HashMap::new();
        for page in pages.iter().filter(|page| !page.has_substance()) {
            *bodies.entry(page.answer.body_sha256).or_default() += 1;
        }
        let empty: usize = bodies.values().sum();
        let has_fallen = lost >= MANY && 2 * lost > known.count();
        Self {
            view,
            past,
            usual_shape: shapes.get(shapes.len() / 2).copied(),
            is_mixed: (1..pages.len().div_ceil(2)).contains(&(pages.len() - empty)),
            has_fallen,
            is_down: has_fallen
                || empty >= MANY && empty == pages.len() && !pages.iter().any(Page::is_known_empty),
            was_down: 2 * pages.iter().filter(|page| past.was_doubted(page)).count()
                > pages.len().max(MANY),
            stock_answer: bodies
                .into_iter()
                .find(|(_, n)| *n > 1 && 2 * n > empty)
                .map(|(body, _)| body),
        }
    }

    /// `second` is the page as automatic extraction reads it, if it has been asked.
    pub(crate) fn flaw(&self, page: &Page, second: Option<&Page>) -> Option<Flaw> {
        let good = self.past.last_good(page);
        let only_leads_on =
            page.answer.outcome == Outcome::Listing && good.is_some_and(Page::has_offers);
        if page.answer.outcome == Outcome::Gone {
            let status = page.answer.status;
            let reason = match status {
                400.. => format!("the site answered {status} for a page that it still lists"),
                _ => "the page says that it is gone, and the site still lists it".into(),
            };
            (status != 410 && !self.is_confirmed(page)).then(|| Flaw::not_the_page(reason))
        } else if page.has_offers() || page.has_follow_ups() && !only_leads_on {
            self.flaw_of_full(page, good, second).or_else(|| self.flaw_of_unpriced(page, second))
        } else if let Some(reason) = failure(page) {
            Some(Flaw::not_the_page(reason))
        } else if page.is_known_empty() {
            None
        } else {
            match good {
                Some(good) => self.flaw_of_emptied(page, good, second),
                None => self.flaw_of_unknown(page, second),
            }
        }
    }

    /// The flaw of a page that leads to another product's, which would make its own offers vanish.
    pub(crate) fn flaw_of_forwarded(&self, page: &Page) -> Option<Flaw> {
        let is_another = self.past.last_good(page).is_some_and(|good| good.name() != page.name());
        let reason = format!("it redirects to another product, at {}", page.answer.final_url);
        (is_another && !self.is_confirmed(page)).then(|| Flaw::new(Suspicion::NotThePage, reason))
    }

    fn flaw_of_full(
        &self,
        page: &Page,
        good: Option<&Page>,
        second: Option<&Page>,
    ) -> Option<Flaw> {
        if self.is_cut_short(page, good) {
            return Some(Flaw::not_the_page("the page is cut short"));
        }
        let good = good?;
        let stops_short = good.has_follow_ups()
            && !page.has_follow_ups()
            && good.answer.outcome == Outcome::Offers
            && page.answer.request_kind == RequestKind::Page;
        if stops_short && !self.is_confirmed(page) {
            return Some(Flaw::new(
                Suspicion::NotThePage,
                "the page no longer leads to its offers",
            ));
        }
        let lost: Vec<&Row> = lost_offers(page, good).collect();
        if page.capture.shape == Some(Shape::Error) {
            let reason = "the answer reports an error, and lacks offers that it had";
            return lost.first().map(|_| Flaw::new(Suspicion::NotThePage, reason));
        }
        let is_still_there = |row: &Row| {
            let is_told_apart =
                |other: &Row| row.departure_date.is_some() || other.size.is_some() || !row.own_page;
            let mut found = second.into_iter().flat_map(|second| second.rows.resembling(row));
            found.any(|other| other.price.is_some() && is_told_apart(other))
                && page.rows.resembling(row).next().is_none()
        };
        if lost.iter().copied().any(is_still_there) {
            let reason = "automatic extraction still finds an offer that the parser has lost";
            return Some(Flaw::new(Suspicion::Unread, reason));
        }
        // A list that has loaded in part looks like one that has shrunk.
        let own = lost.iter().filter(|row| row.own_page).count();
        let has_halved =
            own > 1 && own >= page.rows.len() && 2 * page.rows.len() <= good.rows.len();
        let ends_early = own > 0 && html_shape(page) < html_shape(good);
        let reason = || format!("the page lacks {own} of its {} offers at once", good.rows.len());
        ((has_halved || ends_early) && good.release == page.release && !self.is_confirmed(page))
            .then(|| Flaw::new(Suspicion::NotThePage, reason()))
    }

    /// A shop may drop the price of what is sold out, and a parser may miss any.
    fn flaw_of_unpriced(&self, page: &Page, second: Option<&Page>) -> Option<Flaw> {
        let is_missed = |row: &Row| {
            let is_on_sale =
                matches!(row.availability, Availability::InStock | Availability::Limited);
            second.into_iter().flat_map(|it| it.rows.resembling(row)).any(|it| it.price.is_some())
                || is_on_sale && !self.is_confirmed(page)
        };
        if self.past.has_never_been_priced(page) && second.is_some_and(Page::has_prices) {
            let reason = "automatic extraction finds prices, and the parser none";
            return Some(Flaw::new(Suspicion::Unread, reason));
        }
        let mut unpriced = page.rows.iter().filter(|row| self.past.has_lost_its_price(row));
        let reason = "the parser finds no price for an offer that had one";
        unpriced.any(is_missed).then(|| Flaw::new(Suspicion::Unread, reason))
    }

    fn flaw_of_emptied(&self, page: &Page, good: &Page, second: Option<&Page>) -> Option<Flaw> {
        let still_lists =
            |second: &Page| [second, good].iter().all(|it| it.answer.outcome == Outcome::Listing);
        if second.is_some_and(|second| second.has_prices() || still_lists(second)) {
            let reason = "automatic extraction finds prices, and the parser no longer does";
            return Some(Flaw::new(Suspicion::Unread, reason));
        }
        let is_named = |now: &Page| now.name().is_some() && now.name() == good.name();
        let is_the_page = is_named(page)
            || second.is_some_and(is_named)
            || page.capture.shape == Some(Shape::EmptyList) && !page.answer.outcome.is_failure();
        (!(is_the_page && self.is_confirmed(page)))
            .then(|| Flaw::not_the_page("the page had offers, and this answer has none"))
    }

    /// A page with no good past may be no product's, so it is doubted only while on probation, or
    /// while it gives the answer that the site's products have fallen to.
    fn flaw_of_unknown(&self, page: &Page, second: Option<&Page>) -> Option<Flaw> {
        let is_stock = self.stock_answer == Some(page.answer.body_sha256);
        let is_open = self.past.is_unsettled(page) || is_stock && self.has_fallen;
        if !is_open || page.answer.outcome == Outcome::Listing {
            return None;
        }
        // Much that is empty may be the site's nature, or a bad day that proves nothing.
        let is_usual = self.is_mixed && !self.is_down && !self.past.was_doubted(page);
        let is_odd = is_stock || !is_usual || page.answer.outcome.is_failure();
        if !is_odd {
            return None;
        }
        if second.is_some_and(Page::has_prices) {
            let reason = "automatic extraction finds prices, and the parser none";
            return (page.answer.outcome == Outcome::Offers)
                .then(|| Flaw::new(Suspicion::Unread, reason));
        }
        Some(match is_stock {
            true => Flaw::not_the_page("other pages gave the very same answer, with no offer"),
            false => Flaw::new(Suspicion::Unfamiliar, "the page is new, and gave no offer"),
        })
    }

    /// HTML need not close its tags, so a page is held to its own past and to the site's habit.
    fn is_cut_short(&self, page: &Page, good: Option<&Page>) -> bool {
        let Some(shape) = html_shape(page) else { return false };
        // A doubted answer whose rows count was released by a person.
        let released =
            || self.past.answers(page).iter().map(|it| &it.page).find(|it| it.has_prices());
        let own = good.or_else(released).and_then(html_shape);
        let is_unusual = self.usual_shape.is_some_and(|usual| shape < usual);
        let is_telling = shape == Shape::Cut || shape == Shape::Broken && own.is_some();
        own.is_none_or(|own| shape < own) && (is_unusual || is_telling)
    }

    /// Whether the site said the same on another day, and is otherwise well.
    fn is_confirmed(&self, page: &Page) -> bool {
        fn said(page: &Page) -> (Outcome, Result<&str, (bool, bool)>) {
            (
                page.answer.outcome,
                page.answer.moved_to().ok_or((page.has_offers(), page.has_follow_ups())),
            )
        }
        let good = self.past.last_good(page).map(Page::id);
        let last = self.past.answers(page).first().map(|last| &last.page);
        let in_the_last_period =
            last.is_some_and(|last| Some(last.id()) != good && said(last) == said(page));
        let mut earlier = self.view.attempts(page.capture.slot()).filter(|entry| {
            page.capture.captured_at.duration_since(entry.captured_at) >= Suspicion::OUTAGE
        });
        let in_this_period = earlier.any(|entry| {
            let reading = self.view.reading(&entry.id, Belief::Newest);
            reading.is_some_and(|reading| {
                (reading.entry.outcome, reading.entry.offers)
                    == (page.answer.outcome, page.rows.len() as u64)
            })
        });
        (in_the_last_period && !self.was_down || in_this_period) && !self.is_down
    }
}

/// The offers that a page had and now lacks, but for departures whose day has come.
pub(crate) fn lost_offers<'a>(page: &'a Page, good: &'a Page) -> impl Iterator<Item = &'a Row> {
    let today = utc_day(page.capture.captured_at);
    good.rows.iter().filter(move |row| {
        !page.rows.has_id(row) && row.departure_date.is_none_or(|day| day > today)
    })
}

/// What is wrong with a body that no parser could get anything from.
fn failure(page: &Page) -> Option<&'static str> {
    match page.capture.shape? {
        Shape::Empty if page.answer.status != 204 => Some("the answer is empty"),
        Shape::Error => Some("the answer reports an error"),
        _ => None,
    }
}

fn html_shape(page: &Page) -> Option<Shape> {
    page.capture
        .shape
        .filter(|shape| *shape >= Shape::Cut && page.answer.request_kind != RequestKind::Api)
}
