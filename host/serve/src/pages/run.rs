//! A run's report, from the archive.

use axum::extract::{Path, State};
use axum::response::Response;
use maud::html;
use pricetrail_archive::Remedy;
use pricetrail_history::RunSummary;
use pricetrail_history::problems::{Explained, Step};
use pricetrail_registry::Workspace;
use serde::Serialize;
use utoipa::ToSchema;

use crate::app::Shared;
use crate::frame::Page;
use crate::params::Listing;
use crate::problem::Result;
use crate::{csv, ui};

#[derive(Clone, Serialize, ToSchema)]
struct Trouble {
    stage: &'static str,
    url: Option<String>,
    reason: String,
}

/// How a run went, as `pricetrail runs show` says.
#[derive(Serialize, ToSchema)]
pub(crate) struct RunOutcome {
    run_id: String,
    period: String,
    /// ok, accepted, open, incomplete, capped, held, quarantined or blocked.
    status: &'static str,
    /// Each has a `status`, a `cause`, and as `next` the steps to take, with `when` and `command`.
    #[schema(value_type = Vec<Object>)]
    problems: Vec<Explained>,
}

impl From<RunSummary> for RunOutcome {
    fn from(RunSummary { run, period, status, problems, .. }: RunSummary) -> Self {
        Self {
            run_id: run.to_string(),
            period: period.to_string(),
            status: status.into(),
            problems,
        }
    }
}

/// What carries out a remedy, as sentences.
pub(super) fn steps(
    remedy: Remedy,
    workspace: &Workspace,
    site: &str,
    run: Option<&str>,
) -> String {
    let run = run.and_then(|run| run.parse().ok());
    let steps = site.parse().map(|site| Step::all(remedy, workspace, &site, run.as_ref()));
    Vec::from_iter(steps.iter().flatten().map(|step| format!("{step}."))).join(" ")
}

fn troubles(run: &RunSummary) -> Vec<Trouble> {
    let listing = run.discovery_problems.iter().map(|reason| ("Discovery", None, reason));
    let pages = [("Fetching", &run.not_collected), ("Parsing", &run.unread)].into_iter();
    let pages = pages.flat_map(|(stage, pages)| {
        pages.iter().map(move |(url, reason)| (stage, Some(url.to_string()), reason))
    });
    listing
        .chain(pages)
        .map(|(stage, url, reason)| Trouble { stage, url, reason: reason.clone() })
        .collect()
}

pub(super) async fn page(
    State(app): Shared,
    Path(id): Path<String>,
    listing: Listing,
) -> Result<Page> {
    let run = app.services_now().await?.run(&id.parse()?).await?;
    let (title, troubles) = (format!("Run {}", run.run), listing.paging.of(&troubles(&run)));
    let lead = html! { (ui::label(&run.kind.to_string())) " of " (ui::site(run.run.site.as_str())) " for " (run.period) ", started " (ui::time(run.started_at)) };
    let outcomes = run.outcomes.iter().map(|(outcome, pages)| {
        format!("{}: {}", ui::label(outcome), ui::count(*pages as usize, "page"))
    });
    let rows = html! {
        @for trouble in &troubles.items { tr { td { (trouble.stage) } td.wide { (trouble.reason) small { (ui::or_blank(trouble.url.as_ref())) } } } }
    };
    let body = html! {
        (ui::heading(&title, lead, ""))
        @for problem in &run.problems {
            p class={ "notice " (ui::tone(problem.status.label())) } {
                strong { (ui::label(problem.status.label())) ": " } (ui::prose(&problem.cause))
                @for step in &problem.next { br; (ui::prose(&step.to_string())) }
            }
        }
        @if run.replaced > 0 {
            p.notice.plain { "A later release has read " (ui::count(run.replaced as usize, "page")) " of this run again." }
        }
        div.figures {
            @for (label, count) in [("Pages archived", run.captures), ("Pages read", run.readings), ("Observations", run.offers), ("Problems", troubles.total as u64)] {
                div.figure { span { (label) } strong { (ui::number(count)) } }
            }
        }
        section.card {
            (ui::facts([
                ("Status", ui::badge(run.status.label())),
                ("Parser", html! { (Vec::from_iter(run.releases.iter().map(ToString::to_string)).join(", ")) }),
                ("Read as", html! { (ui::joined(outcomes)) }),
                ("Signed", ui::or_blank(run.signature.as_ref().map(|it| format!("{}: {}", it.by, it.reason)))),
            ]))
        }
        @if !run.findings.is_empty() {
            (ui::card("Why it was quarantined", "", html! {
                ul.list { @for finding in &run.findings { li { (ui::label(&finding.check)) ": " (finding.message) @for url in &finding.examples { small { (url) } } } } }
            }))
        }
        @if troubles.total > 0 {
            (ui::card("Problems", ui::csv(format!("/runs/{}/problems.csv", run.run)), html! { (ui::table(&["Stage", "Reason"], rows)) (ui::pager(&troubles)) }))
        }
    };
    Ok(Page::new(title, body))
}

pub(super) async fn csv(State(app): Shared, Path(id): Path<String>) -> Result<Response> {
    csv::of("problems", &troubles(&app.services.run(&id.parse()?).await?))
}
