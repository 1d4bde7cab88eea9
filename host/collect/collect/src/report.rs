use pricetrail_archive::{Ending, Finding, Problem, Remedy, SiteStatus};
use pricetrail_history::problems::{Explained, ending_problem};
use pricetrail_model::{Head, Period, RunId, SiteId, Version};
use pricetrail_registry::Workspace;
use serde::Serialize;

/// What one site's turn did.
#[derive(Clone, Debug, Serialize)]
pub struct SiteReport {
    /// The site's id.
    pub site: SiteId,
    /// The period that was open.
    pub period: Period,
    /// The worst thing that happened.
    pub status: SiteStatus,
    /// What happened, for people: the causes of its problems, and remarks.
    pub notes: Vec<String>,
    /// Why the status is not `ok`, and what to do.
    pub problems: Vec<Explained>,
    /// The same as it is stored with the verdict.
    #[serde(skip)]
    pub(crate) noted: Vec<Problem>,
    /// The run that it wrote to, or else the one whose problem still stands.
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
    /// The period's requests whose answer was not the page.
    pub unanswered: u64,
    /// The pages that it read.
    pub read: u64,
    /// How many of those the parser failed on.
    pub parse_failed: u64,
    /// The observations that it stored.
    pub offers: u64,
    /// The period's rows that are held.
    pub held: u64,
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
            problems: Vec::new(),
            noted: Vec::new(),
            run: None,
            release: None,
            listed: 0,
            already_captured: 0,
            captured: 0,
            fetch_failed: 0,
            refused: 0,
            unanswered: 0,
            read: 0,
            parse_failed: 0,
            offers: 0,
            held: 0,
            findings: Vec::new(),
            head: None,
        }
    }

    /// Notes a problem with its usual remedy, or with `Ok` a remark.
    pub(crate) fn note(&mut self, status: SiteStatus, note: impl Into<String>) {
        match status {
            SiteStatus::Ok => self.notes.push(note.into()),
            _ => self.extend([Problem::new(status, note)]),
        }
    }

    pub(crate) fn extend(&mut self, problems: impl IntoIterator<Item = Problem>) {
        for problem in problems {
            if !self.noted.contains(&problem) {
                self.status = self.status.max(problem.status);
                self.notes.push(problem.cause.clone());
                self.noted.push(problem);
            }
        }
    }

    pub(crate) fn note_damage(&mut self, damage: impl Into<String>) {
        self.extend([Problem::gap(Remedy::Audit, damage)]);
    }

    pub(crate) fn note_ending(&mut self, ending: &Ending) {
        match ending {
            Ending::Interrupted => self
                .note(SiteStatus::Stopped, "stopped on request; the next run finishes the period"),
            other => self.extend(ending_problem(other)),
        }
    }

    /// Gives each problem its commands, once the turn is over.
    pub(crate) fn explain(&mut self, workspace: &Workspace) {
        let explain = |problem| Explained::new(problem, workspace, &self.site, self.run.as_ref());
        self.problems = self.noted.iter().cloned().map(explain).collect();
    }

    /// Its notes, each followed by the commands that mend it, which are indented.
    pub fn lines(&self) -> Vec<String> {
        let mut lines = Vec::new();
        for note in &self.notes {
            let problems = self.problems.iter().filter(|problem| problem.cause == *note);
            lines.push(note.clone());
            lines
                .extend(problems.flat_map(|problem| &problem.next).map(|step| format!("  {step}")));
        }
        lines
    }
}
