//! What a run's report says of the pages and rows that its review doubted.

use std::collections::BTreeMap;

use pricetrail_archive::{Belief, Cause, Hold, HoldState, PeriodView, Problem, Remedy, Suspicion};
use pricetrail_registry::Site;
use url::Url;

use crate::{SiteReport, SiteStatus};

/// The doubts and holds of a period's newest readings.
#[derive(Default)]
pub(crate) struct Remarks<'a> {
    pages: usize,
    unanswered: Vec<(&'a Url, &'a str)>,
    /// How many of those will be asked for again.
    to_repeat: usize,
    /// Whether that can be at once.
    is_due: bool,
    unread: Vec<(&'a Url, &'a str)>,
    held: Vec<(&'a Url, &'a Hold)>,
}

impl<'a> Remarks<'a> {
    pub(crate) fn on(view: &'a PeriodView, site: &Site) -> Self {
        let mut remarks = Self::default();
        for reading in view.readings(Belief::Newest).filter(|reading| !reading.capture.imported) {
            let url = &reading.capture.url;
            // A former origin is not asked again.
            if view.is_not_the_page(reading) && !site.reaches(url) {
                continue;
            }
            remarks.pages += 1;
            match view.doubt(reading).map(|doubt| (doubt.suspicion, doubt.reason.as_str())) {
                Some((suspicion @ Suspicion::NotThePage, reason)) => {
                    remarks.unanswered.push((url, reason));
                    let made = view.attempts(reading.capture.slot()).count();
                    remarks.to_repeat += usize::from(made < suspicion.attempts());
                    remarks.is_due |= suspicion.pause(made).is_zero();
                }
                Some((Suspicion::Unread, reason)) => remarks.unread.push((url, reason)),
                Some((Suspicion::Unfamiliar, _)) | None => {}
            }
            // The rows of what is not the page wait for the page, and not for a person.
            let waits =
                |hold: &&Hold| hold.state == HoldState::Held && hold.cause != Cause::NotThePage;
            remarks.held.extend(view.holds_of(reading).filter(waits).map(|hold| (url, hold)));
        }
        remarks.held.sort_by_key(|(url, hold)| (*url, &hold.observation_id));
        remarks
    }

    pub(crate) fn note_in(&self, report: &mut SiteReport) {
        (report.unanswered, report.held) = (self.unanswered.len() as u64, self.held.len() as u64);
        let is_much = 5 * (self.unanswered.len() + self.unread.len()) > self.pages;
        let mut note = |remedy, cause| match is_much {
            true => report.extend([Problem::gap(remedy, cause)]),
            false => report.note(SiteStatus::Ok, cause),
        };
        if let Some((url, reason)) = self.unanswered.first() {
            let (remedy, next) = match self.to_repeat {
                0 => (Remedy::Repair, "They have been asked for as often as a period allows"),
                _ if self.is_due => (Remedy::RunAgain, "The period's next run asks again"),
                _ => (Remedy::RunAgain, "A run asks again after a pause of 12 to 48 hours"),
            };
            let share = format!("{} of {} answers", self.unanswered.len(), self.pages);
            note(remedy, format!("{share} are not the page, for example {url}: {reason}. {next}"));
        }
        if let Some((url, reason)) = self.unread.first() {
            let share = format!("{} of {} pages", self.unread.len(), self.pages);
            note(
                Remedy::Repair,
                format!("offers are missed on {share}, for example {url}: {reason}"),
            );
        }
        if let Some((url, hold)) = self.held.first() {
            let mut causes: BTreeMap<Cause, usize> = BTreeMap::new();
            self.held.iter().for_each(|(_, hold)| *causes.entry(hold.cause).or_default() += 1);
            let causes =
                Vec::from_iter(causes.iter().map(|(cause, rows)| format!("{rows} for {cause}")));
            let cause = format!(
                "rows are held, {}, for example {url}: {}",
                causes.join(" and "),
                hold.reason
            );
            report.note(SiteStatus::Held, cause);
        }
    }
}
