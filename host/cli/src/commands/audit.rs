use anyhow::{Context, Result};

use pricetrail_archive::Link;
use pricetrail_evidence::audit_page;
use pricetrail_model::UsageError;
use pricetrail_replay::{AuditReport, accept_damage, audit, repair};
use pricetrail_timestamp::Roots;

use crate::args::{SelectionArgs, SignatureArgs};
use crate::bars::Bar;
use crate::logging;
use crate::output::{self, count, printable};
use crate::{App, Exit};

#[derive(clap::Args)]
#[command(
    after_help = "It exits with 3 if anything was changed, removed or slipped in, or if the archive is empty.\n\nExamples:\n  pricetrail audit\n  pricetrail audit --site alpine --from 2027-W01 --to 2027-W13 --html audit.html\n  pricetrail audit --sample 1% --seed 7 --json"
)]
pub(crate) struct Args {
    #[command(flatten)]
    selection: SelectionArgs,
    /// Check a chain against a head kept elsewhere, as a run logs it (repeatable)
    #[arg(long = "head", value_name = "NAME:SEQUENCE:SHA256")]
    heads: Vec<Link>,
    /// Check timestamps against the roots in this PEM file, instead of those of the settings
    #[arg(long, value_name = "FILE")]
    timestamp_root: Option<std::path::PathBuf>,
    /// First make again what follows from the rest: Parquet batches, the index and release entries
    #[arg(long)]
    repair: bool,
    /// Record that the damage left after a repair is accepted, so that later audits only count it
    #[arg(long, requires_all = ["repair", "reason"])]
    accept: bool,
    #[command(flatten)]
    signature: SignatureArgs,
    /// Also write the report as one HTML page
    #[arg(long, value_name = "FILE")]
    html: Option<std::path::PathBuf>,
}

pub(crate) async fn run(app: &App, args: Args) -> Result<Exit> {
    let (services, selection) = (app.services().await?, args.selection.selection()?);
    let sites = Vec::from_iter(selection.scope.sites.iter().map(|it| services.workspace.id_of(it)));
    let is_picked = |head: &Link| head.chain.site().is_some_and(|site| sites.contains(site));
    if let Some(head) = args.heads.iter().find(|head| !sites.is_empty() && !is_picked(head)) {
        return Err(UsageError::new(format!(
            "--head names {}, which --site leaves out",
            head.chain
        ))
        .into());
    }
    let root = args.timestamp_root.or_else(|| services.workspace.timestamp_root());
    let roots = root.map(|file| Roots::read(&file)).transpose()?;
    let signature = args.accept.then(|| args.signature.with_reason()).transpose()?;
    if args.repair {
        let note = |key: &str| logging::note(&format!("Rebuilt {key}"));
        repair(&services, &selection.scope, &args.heads, note).await?;
    }
    let bar = Bar::show("auditing", &services.progress);
    let mut report = audit(&services, &selection, &args.heads, roots.as_ref()).await?;
    drop(bar);
    if let Some(signature) = &signature {
        accept_damage(&services, &mut report, signature).await?;
    }
    if let Some(file) = &args.html {
        std::fs::write(file, audit_page(&report, &selection.to_string()))
            .with_context(|| format!("cannot write {}", file.display()))?;
    }
    if app.json {
        output::json([&report])?
    } else {
        print(&report)?
    }
    // An archive with nothing in it is more likely the wrong folder than a sound one.
    let is_empty = report.heads.is_empty() && selection.is_everything();
    Ok(Exit::attention_if(is_empty || !report.problems.is_empty()))
}

/// The one line that says whether all is well.
pub(super) fn verdict(report: &AuditReport) -> String {
    let reproduced = format!("reproduced {} of {} readings", report.reproduced, report.readings);
    match report.problems.len() {
        0 if report.manifests == 0 => {
            "Nothing was checked: the archive has no such history.".into()
        }
        0 => format!(
            "{} {reproduced}, and no difference in {}.",
            console::style("Clean:").green().bold(),
            count(report.observations, "stored row")
        ),
        problems => format!(
            "{} {}; {reproduced}.",
            console::style("Damaged:").red().bold(),
            count(problems, "problem")
        ),
    }
}

fn print(report: &AuditReport) -> Result<()> {
    for problem in &report.problems {
        output::line(printable(&format!(
            "{:9}{}: {}",
            problem.damage.to_string(),
            problem.object,
            problem.detail
        )))?;
    }
    for (site, periods) in &report.missing_periods {
        let spans = periods.chunk_by(|one, next| one.next() == *next).map(|span| match span {
            [first, .., last] => format!("{first} to {last}"),
            _ => span[0].to_string(),
        });
        output::line(format!("{site} was not collected in {}", Vec::from_iter(spans).join(", ")))?;
    }
    let stamped = match report.timestamps_rooted {
        true => "checked against the root",
        false => "that anyone may have signed, since no --timestamp-root is given",
    };
    let asides = [
        (report.timestamps, "timestamp", stamped),
        (report.expired, "page", "gone after the retention period"),
        (report.aborted, "reading", "stopped by a limit, with nothing to reproduce"),
        (report.unsealed, "page", "of an unfinished run, which the next run commits"),
        (report.spares, "Parquet file", "read from a spare, since other bytes stand in the place"),
        (report.accepted.len() as u64, "problem", "that a person has accepted, which --json lists"),
    ];
    for (number, noun, remark) in asides.into_iter().filter(|(number, ..)| *number > 0) {
        output::line(format!("{} {remark}", count(number, noun)))?;
    }
    output::line(format!(
        "Checked {}, {} and {}.",
        count(report.captures, "page"),
        count(report.manifests, "manifest"),
        count(report.batches, "Parquet file")
    ))?;
    output::line(verdict(report))
}
