use anyhow::Result;
use pricetrail_bigquery::{Compare, Loader, Report};
use pricetrail_history::Services;

use crate::logging;
use crate::output::{self, count};
use crate::{App, Exit};

#[derive(clap::Args)]
#[command(
    after_help = "It can be repeated or stopped at any point, and loads nothing twice. An empty dataset gets the whole archive.\n\nExamples:\n  pricetrail load\n  pricetrail load --all"
)]
pub(crate) struct Args {
    /// Compare all history with the dataset, and load again what was deleted from it
    #[arg(long)]
    all: bool,
}

pub(crate) async fn run(app: &App, args: Args) -> Result<Exit> {
    let services = app.services().await?;
    match load(&services, if args.all { Compare::All } else { Compare::New }).await? {
        Some(report) if app.json => output::json([&report])?,
        Some(report) => {
            if !report.rows.is_empty() {
                let cells = |(table, rows): (&&str, &u64)| [table.to_string(), rows.to_string()];
                output::table(["TABLE", "ROWS>"], report.rows.iter().map(cells))?;
            }
            output::line(summary(&report))?;
        }
        None => logging::note(&format!(
            "There is nothing to load: pricetrail.toml has no [bigquery], so dbt reads the Parquet \
             batches in {}.",
            services.archive.store().locate(pricetrail_archive::keys::ROWS)
        )),
    }
    Ok(Exit::Done)
}

/// The last stage of `run`, whose stdout is the sites' reports.
pub(super) async fn after_collecting(services: &Services) -> Result<()> {
    if let Some(report) = load(services, Compare::New).await? {
        logging::note(&summary(&report));
    }
    Ok(())
}

async fn load(services: &Services, compare: Compare) -> Result<Option<Report>> {
    let Some(settings) = &services.workspace.settings().bigquery else { return Ok(None) };
    let report = Loader::new(services.archive.clone(), settings).await?.load(compare).await?;
    for site in &report.waiting {
        tracing::warn!(%site, "its newest manifest waits for its batches, which its run or the next one writes");
    }
    Ok(Some(report))
}

fn summary(report: &Report) -> String {
    match report.batches {
        0 => "BigQuery had nothing new to load.".into(),
        files => {
            let rows = count(report.rows.values().sum::<u64>(), "row");
            format!("Loaded {rows} from {} into BigQuery.", count(files, "file"))
        }
    }
}
