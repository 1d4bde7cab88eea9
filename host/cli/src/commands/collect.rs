//! `run`, and its stages `discover`, `capture` and `parse`.

use std::time::{Duration, Instant};

use anyhow::{Result, bail};
use pricetrail_collect::{SiteReport, SiteStatus, Stage, Stamper, collect, notice_mistakes};
use pricetrail_model::SiteId;
use pricetrail_registry::{Country, Shard, Workspace};
use tokio_util::sync::CancellationToken;

use crate::args::ShardArgs;
use crate::bars::Bar;
use crate::logging;
use crate::output::{self, count, or_blank, printable};
use crate::{App, Exit};

/// Cloud Run kills a task ten seconds after SIGTERM. Whatever is not committed by then is sealed
/// by the next run.
const GRACE: Duration = Duration::from_secs(8);

#[derive(clap::Args)]
#[command(
    after_help = "Running it again in the same period only catches up on what is missing.\n\nExamples:\n  pricetrail run\n  pricetrail run --site alpine --site fjordwear\n  pricetrail run --shard 0/4 --log json"
)]
pub(crate) struct Args {
    /// Only this site (repeatable)
    #[arg(long = "site", value_name = "SITE", value_delimiter = ',')]
    sites: Vec<SiteId>,
    /// Only the sites of this country (repeatable)
    #[arg(long, value_name = "CODE", value_delimiter = ',')]
    country: Vec<Country>,
    /// Not the sites of this country (repeatable)
    #[arg(long, value_name = "CODE", value_delimiter = ',', conflicts_with = "country")]
    except_country: Vec<Country>,
    #[command(flatten)]
    shard: ShardArgs,
}

pub(crate) async fn run(app: &App, args: Args, stage: Stage) -> Result<Exit> {
    let (started, services) = (Instant::now(), app.services().await?);
    let shard = args.shard.shard()?;
    let mut selection = services.workspace.select(&args.sites, shard)?;
    selection.sites.retain(|_, site| {
        (args.country.is_empty() || args.country.contains(&site.country))
            && !args.except_country.contains(&site.country)
    });
    // One bad file must not cost every other site its period.
    selection.mistakes.extend(notice_mistakes(&services.workspace.settings().notices));
    let mistakes = selection.mistakes.into_iter().map(Into::into);
    let mistakes = mistakes.chain(Stamper::of(&services.workspace).err());
    let mistakes: Vec<Exit> = mistakes.map(|mistake| Exit::report(&mistake)).collect();
    if selection.sites.is_empty() && mistakes.is_empty() {
        logging::note(match services.workspace.registry().sites.is_empty() {
            true => {
                "There is no site to collect: `pricetrail site add --help` shows how to add one."
            }
            false => {
                "No site that is collected fits the options: `pricetrail site list` shows them all."
            }
        });
    }

    let stop = CancellationToken::new();
    let bar = Bar::show("collecting", &services.progress);
    let mut signal = std::pin::pin!(stop_on_signal(&stop));
    let reports = tokio::select! {
        biased;
        result = &mut signal => return result.map(|()| Exit::Failed),
        reports = collect(&services, &selection.sites, stage, stop.clone()) => reports?,
    };
    drop(bar);
    if app.json {
        output::json(&reports)?;
    } else if !reports.is_empty() {
        summary(&services.workspace, &reports, started.elapsed())?;
    }
    // After several shards, one `load` takes all their batches in a few jobs.
    if stage == Stage::All && shard == Shard::ALL && !stop.is_cancelled() {
        tokio::select! {
            result = signal => result?,
            result = super::load::after_collecting(&services) => result?,
        }
    }
    Ok(reports.iter().map(|report| exit(report.status)).chain(mistakes).max().unwrap_or(Exit::Done))
}

/// Waits for Ctrl-C, or for the system's request to end.
pub(super) async fn signalled() -> Result<()> {
    #[cfg(unix)]
    let mut terminate = tokio::signal::unix::signal(tokio::signal::unix::SignalKind::terminate())?;
    #[cfg(windows)]
    let mut terminate = tokio::signal::windows::ctrl_close()?;
    tokio::select! {
        _ = terminate.recv() => {}
        result = tokio::signal::ctrl_c() => result?,
    }
    Ok(())
}

/// Asks the run to stop at the first signal. It ends only if the run has not by the end of its grace.
async fn stop_on_signal(stop: &CancellationToken) -> Result<()> {
    signalled().await?;
    tracing::warn!("stopping: committing what has been fetched");
    stop.cancel();
    drop(tokio::time::timeout(GRACE, tokio::signal::ctrl_c()).await);
    bail!(
        "stopped before every site had committed. Nothing is lost: the next run finishes the period"
    )
}

fn exit(status: SiteStatus) -> Exit {
    match status {
        SiteStatus::Ok | SiteStatus::Accepted | SiteStatus::Open | SiteStatus::NotApproved => {
            Exit::Done
        }
        SiteStatus::Incomplete
        | SiteStatus::Lapsed
        | SiteStatus::Capped
        | SiteStatus::Held
        | SiteStatus::Quarantined
        | SiteStatus::Blocked => Exit::Attention,
        SiteStatus::Misconfigured => Exit::Usage,
        SiteStatus::Stopped | SiteStatus::Failed => Exit::Failed,
    }
}

fn summary(workspace: &Workspace, reports: &[SiteReport], took: Duration) -> Result<()> {
    let cells = |report: &SiteReport| {
        let [listed, had, captured, missed, read, failed, offers] = [
            report.listed,
            report.already_captured,
            report.captured,
            report.fetch_failed + report.refused + report.unanswered,
            report.read,
            report.parse_failed,
            report.offers,
        ]
        .map(|number| number.to_string());
        [
            workspace.name_of(&report.site).to_string(),
            report.period.to_string(),
            report.status.label().into(),
            listed,
            had,
            captured,
            missed,
            read,
            failed,
            offers,
            or_blank(report.release),
            or_blank(report.run.as_ref()),
        ]
    };
    output::table(
        [
            "SITE", "PERIOD", "STATUS", "LISTED>", "HAD>", "FETCHED>", "MISSED>", "READ>",
            "FAILED>", "ROWS>", "RELEASE", "RUN",
        ],
        reports.iter().map(cells),
    )?;
    output::line("")?;
    for report in reports {
        let name = console::style(workspace.name_of(&report.site)).bold();
        for line in report.lines() {
            output::line(format!("{name}: {}", printable(&line)))?;
        }
    }
    let total = |of: fn(&SiteReport) -> u64| reports.iter().map(of).sum::<u64>();
    let troubled = reports.iter().filter(|report| exit(report.status) != Exit::Done).count();
    let verdict = match troubled {
        0 => String::new(),
        _ => console::style(format!(" Look at {}.", count(troubled, "site")))
            .yellow()
            .bold()
            .to_string(),
    };
    output::line(format!(
        "Archived {} and stored {} in {:.1} s.{verdict}",
        count(total(|r| r.captured), "new page"),
        count(total(|r| r.offers), "row"),
        took.as_secs_f64()
    ))
}
