//! The days on which anything happens.

use std::fmt;
use std::ops::RangeInclusive;

use jiff::civil::{Date, date};
use jiff::tz::Offset;
use jiff::{SignedDuration, Timestamp, ToSpan};

const FIRST_MONDAY: Date = date(2026, 3, 2);
/// Monday, Tuesday and Thursday.
const WEEKDAYS: [i64; 3] = [0, 1, 3];
pub(crate) const WEEKS: usize = 6;

/// A simulated day, counted from 0. The world stands still between two.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Day(pub(crate) usize);

impl Day {
    pub(crate) const LAST: Self = Self(WEEKS * WEEKDAYS.len() - 1);

    pub(crate) fn all() -> impl Iterator<Item = Self> {
        (0..=Self::LAST.0).map(Self)
    }

    pub(crate) fn within(dates: RangeInclusive<Date>) -> impl Iterator<Item = Self> {
        Self::all().filter(move |day| dates.contains(&day.date()))
    }

    pub(crate) const fn monday(week: usize) -> Self {
        Self(week * WEEKDAYS.len())
    }

    pub(crate) fn at(time: Timestamp) -> Self {
        Self::all().take_while(|day| day.morning() <= time).last().unwrap_or(Self(0))
    }

    pub(crate) fn week(self) -> usize {
        self.0 / WEEKDAYS.len()
    }

    pub(crate) fn is_monday(self) -> bool {
        self == Self::monday(self.week())
    }

    pub(crate) fn after(self, days: usize) -> Self {
        Self(self.0 + days)
    }

    pub(crate) fn date(self) -> Date {
        FIRST_MONDAY + (7 * self.week() as i64 + WEEKDAYS[self.0 % WEEKDAYS.len()]).days()
    }

    pub(crate) fn morning(self) -> Timestamp {
        let midnight = Offset::UTC.to_timestamp(self.date().into());
        midnight.expect("the calendar lies in 2026") + SignedDuration::from_hours(6)
    }
}

impl fmt::Display for Day {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.date().strftime("%a %F").fmt(f)
    }
}
