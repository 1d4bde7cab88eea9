use std::fmt;
use std::str::FromStr;

use jiff::civil::{Date, ISOWeekDate, Weekday};
use jiff::tz::Offset;
use jiff::{SignedDuration, Timestamp, ToSpan};

use crate::UsageError;

/// How often a site is collected.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum Cadence {
    /// Once per UTC day.
    Daily,
    /// Once per ISO week, which starts on Monday.
    Weekly,
}

impl Cadence {
    /// The length of one period.
    pub fn length(self) -> SignedDuration {
        SignedDuration::from_hours(if self == Self::Daily { 24 } else { 7 * 24 })
    }
}

impl FromStr for Cadence {
    type Err = UsageError;

    fn from_str(text: &str) -> Result<Self, UsageError> {
        match text.trim().to_lowercase().as_str() {
            "daily" => Ok(Self::Daily),
            "weekly" => Ok(Self::Weekly),
            _ => Err(UsageError::expected("a cadence: use \"weekly\" or \"daily\"", text)),
        }
    }
}

/// The time in which a request counts once: a UTC day (`2027-01-04`) or ISO week (`2027-W01`).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Period {
    first_day: Date,
    cadence: Cadence,
}

/// The UTC day that `time` falls on.
pub fn utc_day(time: Timestamp) -> Date {
    Offset::UTC.to_datetime(time).date()
}

impl Period {
    /// The period that `time` falls in.
    pub fn containing(time: Timestamp, cadence: Cadence) -> Self {
        Self::of_day(utc_day(time), cadence)
    }

    /// The period that `day` falls in.
    pub fn of_day(day: Date, cadence: Cadence) -> Self {
        let elapsed =
            if cadence == Cadence::Daily { 0 } else { day.weekday().to_monday_zero_offset() };
        Self { first_day: day.saturating_sub(elapsed.days()), cadence }
    }

    /// Whether this is a day or a week.
    pub fn cadence(self) -> Cadence {
        self.cadence
    }

    /// The day itself, or the week's Monday.
    pub fn first_day(self) -> Date {
        self.first_day
    }

    /// The day itself, or the week's Sunday.
    pub fn last_day(self) -> Date {
        self.next().first_day.saturating_sub(1.day())
    }

    /// Its first instant.
    pub fn start(self) -> Timestamp {
        Offset::UTC.to_timestamp(self.first_day.into()).unwrap_or(Timestamp::MAX)
    }

    /// The first instant after it.
    pub fn end(self) -> Timestamp {
        self.next().start()
    }

    /// The earliest day that its prices are compared with. The marts call this span `memory_days`.
    pub fn remembered_from(self) -> Date {
        self.first_day.saturating_sub(92.days())
    }

    /// The period after this one.
    pub fn next(self) -> Self {
        Self { first_day: self.first_day.saturating_add(self.cadence.length()), ..self }
    }

    /// Whether `time` falls in this period.
    pub fn contains(self, time: Timestamp) -> bool {
        Self::containing(time, self.cadence) == self
    }
}

impl fmt::Display for Period {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let week = self.first_day.iso_week_date();
        match self.cadence {
            Cadence::Daily => write!(f, "{}", self.first_day),
            Cadence::Weekly => write!(f, "{:04}-W{:02}", week.year(), week.week()),
        }
    }
}

impl FromStr for Period {
    type Err = UsageError;

    fn from_str(text: &str) -> Result<Self, UsageError> {
        let parse = || match text.split_once(['W', 'w']) {
            Some((year, week)) => {
                let year = year.strip_suffix('-')?.parse().ok()?;
                let monday = ISOWeekDate::new(year, week.parse().ok()?, Weekday::Monday).ok()?;
                Some(Self { first_day: monday.date(), cadence: Cadence::Weekly })
            }
            None => Some(Self { first_day: text.parse().ok()?, cadence: Cadence::Daily }),
        };
        parse().ok_or_else(|| UsageError::expected("a day (2027-01-04) or a week (2027-W01)", text))
    }
}

serde_as_text!(Cadence, Period);

/// UTC days from one to another, both included. The default is all time.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize)]
pub struct DateRange {
    /// The first day.
    pub from: Option<Date>,
    /// The last day.
    pub to: Option<Date>,
}

impl DateRange {
    /// The days of one period.
    pub fn of(period: Period) -> Self {
        Self { from: Some(period.first_day()), to: Some(period.last_day()) }
    }

    /// Whether any day of `period` is in the range.
    pub fn overlaps(self, period: Period) -> bool {
        self.from.is_none_or(|from| from <= period.last_day())
            && self.to.is_none_or(|to| period.first_day() <= to)
    }

    /// Whether `time` falls on a day of the range.
    pub fn contains(self, time: Timestamp) -> bool {
        self.overlaps(Period::containing(time, Cadence::Daily))
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn a_week_belongs_to_its_iso_year() {
        let week =
            |time: &str| Period::containing(time.parse().unwrap(), Cadence::Weekly).to_string();
        assert_eq!(week("2027-01-03T23:59:59Z"), "2026-W53");
        assert_eq!(week("2027-01-04T00:00:00Z"), "2027-W01");
        assert_eq!(week("2024-12-30T00:00:00Z"), "2025-W01");
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn periods_tile_time_and_survive_text(second in 0..4_000_000_000_i64, daily: bool) {
            let time = Timestamp::from_second(second).unwrap();
            let period = Period::containing(time, if daily { Cadence::Daily } else { Cadence::Weekly });
            prop_assert_eq!(period.to_string().parse::<Period>().unwrap(), period);
            prop_assert!(DateRange::of(period).contains(time));
            prop_assert!(!period.next().contains(time));
            prop_assert!(period.next().contains(time + period.cadence().length()));
        }
    }
}
