//! How a run went. These types are the stored format.

use serde::{Deserialize, Serialize};

/// How a site's run went, from best to worst. Every command and page shows this one word for it.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, strum::IntoStaticStr,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum SiteStatus {
    /// All went well.
    Ok,
    /// It was quarantined, and a person has released its rows.
    Accepted,
    /// It has no verdict yet.
    Open,
    /// The legal team has not approved the site, so it got no request.
    NotApproved,
    /// Some of the period is missing or unreadable.
    Incomplete,
    /// The site's approval has run out, or is not signed.
    Lapsed,
    /// It reached a cap.
    Capped,
    /// Some of its rows wait for a person. The others count.
    Held,
    /// All its rows wait for a person.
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
            Self::NotApproved | Self::Lapsed => "not approved",
            other => other.into(),
        }
    }

    /// The status of a run with these problems: that of the worst.
    pub fn of(problems: &[Problem]) -> Self {
        problems.iter().map(|problem| problem.status).max().unwrap_or(Self::Ok)
    }
}

/// One reason why a run is not `ok`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Problem {
    /// What it makes of the run.
    pub status: SiteStatus,
    /// What happened, for people.
    pub cause: String,
    /// What helps. The commands are not stored, since they depend on what has happened since.
    pub remedy: Remedy,
}

impl Problem {
    /// A problem with the remedy that is usual for `status`.
    pub fn new(status: SiteStatus, cause: impl Into<String>) -> Self {
        let remedy = match status {
            SiteStatus::Blocked => Remedy::Unblock,
            SiteStatus::Held => Remedy::Review,
            SiteStatus::Quarantined => Remedy::Decide,
            SiteStatus::NotApproved | SiteStatus::Lapsed | SiteStatus::Misconfigured => {
                Remedy::Settings
            }
            _ => Remedy::RunAgain,
        };
        Self { status, cause: cause.into(), remedy }
    }

    /// What leaves a run `incomplete`.
    pub fn gap(remedy: Remedy, cause: impl Into<String>) -> Self {
        Self { status: SiteStatus::Incomplete, cause: cause.into(), remedy }
    }
}

/// What mends a [`Problem`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Remedy {
    /// Another run.
    RunAgain,
    /// An edit of the site's file or the workspace's settings.
    Settings,
    /// A better parser.
    Parser,
    /// A repair of a parser that used to work.
    Repair,
    /// A look at the rows that are held.
    Review,
    /// A look at the archive.
    Audit,
    /// Lifting the block.
    Unblock,
    /// Accepting the run, or repairing its parser.
    Decide,
}
