use pricetrail_archive::{Ending, Finding};
use pricetrail_model::{Head, Period, RunId, SiteId, Version};
use serde::Serialize;

/// How a site's turn ended, from best to worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum SiteStatus {
    /// All went well.
    Ok,
    /// The legal team has not approved it, so it got no request.
    NotApproved,
    /// Some of the period is missing or unreadable.
    Incomplete,
    /// Its approval has run out, or is not signed.
    Lapsed,
    /// It reached a cap.
    Capped,
    /// Its rows wait for a person.
    Quarantined,
    /// Its host said no, now or earlier.
    Blocked,
    /// The run was stopped. The next one finishes it.
    Stopped,
    /// Its settings are wrong.
    Misconfigured,
    /// Something broke, such as the store.
    Failed,
}

impl SiteStatus {
    /// The word for it.
    pub fn label(self) -> &'static str {
        match self {
            Self::Ok => "ok",
            Self::NotApproved | Self::Lapsed => "not approved",
            Self::Incomplete => "incomplete",
            Self::Capped => "capped",
            Self::Quarantined => "quarantined",
            Self::Blocked => "blocked",
            Self::Stopped => "stopped",
            Self::Misconfigured => "misconfigured",
            Self::Failed => "failed",
        }
    }
}

/// What one site's turn did.
#[derive(Clone, Debug, Serialize)]
pub struct SiteReport {
    /// The site.
    pub site: SiteId,
    /// The period that was open.
    pub period: Period,
    /// The worst thing that happened.
    pub status: SiteStatus,
    /// What happened and what to do, for people.
    pub notes: Vec<String>,
    /// The run that it wrote to, if it had anything to write.
    pub run: Option<RunId>,
    /// The release that new captures name.
    pub release: Option<Version>,
    /// The URLs that discovery listed.
    pub listed: u64,
    /// The pages that the period held before.
    pub already_captured: u64,
    /// The pages that it archived.
    pub captured: u64,
    /// The requests that failed.
    pub fetch_failed: u64,
    /// The requests that robots.txt, the registry or a limit ruled out.
    pub refused: u64,
    /// The pages that it read.
    pub read: u64,
    /// How many of those the parser failed on.
    pub parse_failed: u64,
    /// The observations that it stored.
    pub offers: u64,
    /// Why the guard quarantined it.
    pub findings: Vec<Finding>,
    /// The site's newest manifest, if this turn wrote it.
    pub head: Option<Head>,
}

impl SiteReport {
    pub(crate) fn new(site: SiteId, period: Period) -> Self {
        Self {
            site,
            period,
            status: SiteStatus::Ok,
            notes: Vec::new(),
            run: None,
            release: None,
            listed: 0,
            already_captured: 0,
            captured: 0,
            fetch_failed: 0,
            refused: 0,
            read: 0,
            parse_failed: 0,
            offers: 0,
            findings: Vec::new(),
            head: None,
        }
    }

    pub(crate) fn note(&mut self, status: SiteStatus, note: impl Into<String>) {
        self.status = self.status.max(status);
        self.notes.push(note.into());
    }

    pub(crate) fn note_ending(&mut self, ending: &Ending) {
        let site = self.site.clone();
        match ending {
            Ending::Done => {}
            Ending::Blocked(reason) => {
                self.note(SiteStatus::Blocked, format!("{reason}. It gets no request until `pricetrail site unblock {site} --by NAME --reason TEXT`"));
            }
            Ending::Capped(reason) => self.note(SiteStatus::Capped, reason),
            Ending::Unavailable(reason) | Ending::OutOfTime(reason) => {
                self.note(SiteStatus::Incomplete, reason)
            }
            Ending::Interrupted => self
                .note(SiteStatus::Stopped, "stopped on request; the next run finishes the period"),
        }
    }
}
