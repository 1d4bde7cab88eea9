//! The ways in which a shop's answers stray from the truth.
//!
//! Three are left out, since nothing that a collector sees can tell them from the truth:
//!
//! - A wrong price of a believable size, which every part of the page agrees on.
//! - Wrong prices on most of a site from the first run that reads any, again with nothing to contradict them.
//! - A 404 for one page on several days, while the rest of the site is well.

use std::collections::BTreeSet;
use std::ops::Range;

use fastrand::Rng;

use crate::calendar::{Day, WEEKS};
use crate::world::{Kind, PRODUCTS, chance};

/// What is wrong with an answer.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Fault {
    /// Its prices are a hundred times too low.
    Hundredth,
    /// A deposit or an instalment stands where the price stood, and the price after it.
    Deposit,
    /// Its prices are converted for a visitor from abroad.
    Dollars,
    /// It is the shop's first product, whichever was asked for.
    SameProduct,
    Oops,
    WaitingRoom,
    ConsentGate,
    Empty,
    /// The API answers 200 with GraphQL's `errors`.
    ApiErrors,
    /// It ends within its first price.
    CutShort,
    NotFound,
    Unavailable,
    /// Every address answers 404, the sitemap's too.
    Outage,
}

/// A fault on some pages for some days.
#[derive(Clone, Debug)]
pub(crate) struct Incident {
    pub(crate) fault: Fault,
    pub(crate) pages: BTreeSet<usize>,
    pub(crate) days: Range<Day>,
}

impl Incident {
    /// A shop's incidents. Where two meet, the earlier one shows.
    pub(crate) fn draw(kind: Kind, rng: &mut Rng) -> Vec<Self> {
        let mut incidents = Vec::new();
        for week in 0..WEEKS {
            if chance(rng, 0.35) {
                let is_spoiled = |day| {
                    incidents
                        .iter()
                        .any(|it: &Self| it.pages.len() == PRODUCTS && it.days.contains(&day))
                };
                let is_first = Day::all().take_while(|day| day.week() < week).all(is_spoiled);
                incidents.push(Self::one(kind, week, is_first, rng));
            }
        }
        if chance(rng, 0.08) {
            incidents.extend(Self::creeping(kind, Rng::bool, rng));
        }
        incidents
    }

    /// `is_first` says that no page has shown its true price on any earlier day.
    fn one(kind: Kind, week: usize, is_first: bool, rng: &mut Rng) -> Self {
        use Fault::*;
        let own = match kind {
            Kind::TourApi => ApiErrors,
            Kind::AutomaticApparel => Hundredth,
            Kind::SelectedApparel | Kind::TourTable => Deposit,
        };
        let faults = [
            own,
            own,
            Hundredth,
            Hundredth,
            Dollars,
            SameProduct,
            Oops,
            WaitingRoom,
            ConsentGate,
            Empty,
            CutShort,
            NotFound,
            Unavailable,
            Outage,
        ];
        let fault = faults[rng.usize(..faults.len())];
        let is_total = match fault {
            Outage => true,
            Hundredth | Deposit if is_first => false,
            _ => chance(rng, 0.35),
        };
        let count = if is_total { PRODUCTS } else { rng.usize(1..=PRODUCTS / 4) };
        let length = match fault {
            NotFound if !is_total => 1,
            Hundredth | Deposit | Dollars => rng.usize(1..=7),
            _ => rng.usize(1..=4),
        };
        let (pages, start) = (shuffled(rng)[..count].iter().copied().collect(), Day::monday(week));
        Self { fault, pages, days: start..start.after(length) }
    }

    /// Another quarter of the pages goes wrong each week, until all are.
    pub(crate) fn creeping(
        kind: Kind,
        by_deposits: impl Fn(&mut Rng) -> bool,
        rng: &mut Rng,
    ) -> Vec<Self> {
        let has_deposits =
            matches!(kind, Kind::SelectedApparel | Kind::TourTable) && by_deposits(rng);
        let fault = if has_deposits { Fault::Deposit } else { Fault::Hundredth };
        let quarter = |(pages, week): (&[usize], usize)| Self {
            fault,
            pages: pages.iter().copied().collect(),
            days: Day::monday(week)..Day::monday(WEEKS),
        };
        shuffled(rng).chunks(PRODUCTS / 4).zip(1..).map(quarter).collect()
    }
}

fn shuffled(rng: &mut Rng) -> Vec<usize> {
    let mut pages = Vec::from_iter(0..PRODUCTS);
    rng.shuffle(&mut pages);
    pages
}
