//! The operator's edits of a site's file, which are none of the shop's doing.

use std::ops::Range;

use fastrand::Rng;

use crate::calendar::Day;
use crate::world::{chance, path};

/// When each edit is in force.
#[derive(Clone, Debug)]
pub(crate) struct Edits {
    /// `include` leaves out the second department.
    narrowed: Range<Day>,
    daily: Range<Day>,
    /// From this day on, the shop is reached at another origin.
    pub(crate) moved: Option<Day>,
    pub(crate) renamed: Option<Day>,
    retired: Option<Day>,
}

impl Edits {
    pub(crate) fn draw(rng: &mut Rng) -> Self {
        let mut span = |probability| {
            let start = Day(rng.usize(..Day::LAST.0).saturating_sub(3));
            start..start.after(if chance(rng, probability) { rng.usize(2..=8) } else { 0 })
        };
        let (narrowed, daily) = (span(0.2), span(0.15));
        let [moved, renamed, retired] = [0.15, 0.15, 0.06]
            .map(|probability| chance(rng, probability).then(|| Day(rng.usize(2..=Day::LAST.0))));
        Self { narrowed, daily, moved, renamed, retired }
    }

    pub(crate) fn is_daily(&self, day: Day) -> bool {
        self.daily.contains(&day)
    }

    pub(crate) fn is_retired(&self, day: Day) -> bool {
        self.retired.is_some_and(|retired| retired <= day)
    }

    /// Whether the operator wants the page collected.
    pub(crate) fn watches(&self, page: usize, day: Day) -> bool {
        !self.is_retired(day) && (path(page).starts_with("/a/") || !self.narrowed.contains(&day))
    }

    /// The keys of the site's file that the edits set.
    pub(crate) fn keys(&self, day: Day) -> String {
        let keys = [
            (self.narrowed.contains(&day), "include = ['^/a/']\n"),
            (self.is_daily(day), "cadence = 'daily'\n"),
            (self.is_retired(day), "retired = true\n"),
        ];
        keys.into_iter().filter(|(is_set, _)| *is_set).map(|(_, key)| key).collect()
    }
}
