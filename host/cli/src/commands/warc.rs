//! `import` and `export`.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::PathBuf;

use anyhow::{Context, Result};
use pricetrail_model::SiteId;

use crate::args::SelectionArgs;
use crate::bars::Bar;
use crate::logging;
use crate::output::{self, count};
use crate::{App, Exit};

#[derive(clap::Args)]
#[command(
    after_help = "It takes the HTML and JSON within the site's origins and rules, and makes no request.\n\nExample:\n  pricetrail import crawl-2025.warc.gz saved.wacz --site alpine"
)]
pub(crate) struct ImportArgs {
    /// WARC files, gzipped or not, and WACZ files
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// The site whose pages they hold
    #[arg(long)]
    site: SiteId,
}

#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  pricetrail export --site alpine --from 2027-W01 --to 2027-W04 --out alpine.warc.gz"
)]
pub(crate) struct ExportArgs {
    #[command(flatten)]
    selection: SelectionArgs,
    /// The WARC file to write, gzipped if its name ends in .gz
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
}

pub(crate) async fn import(app: &App, args: ImportArgs) -> Result<Exit> {
    let services = app.services().await?;
    let bar = Bar::show("importing", &services.progress);
    let done = pricetrail_warc::import(&services, &args.site, &args.files).await?;
    drop(bar);
    done.problems.iter().for_each(|problem| logging::error(problem));
    if app.json {
        output::json([&done])?;
    } else {
        output::line(format!(
            "Imported {} with {}; {} were there already.",
            count(done.captures, "page"),
            count(done.offers, "row"),
            done.already_imported
        ))?;
        if done.held > 0 {
            output::line(format!(
                "Held {}: see `pricetrail held list`, with `--from` for old pages.",
                count(done.held, "row")
            ))?;
        }
        done.skipped.iter().try_for_each(|(reason, records)| {
            output::line(format!("Skipped {}: {reason}.", count(*records, "record")))
        })?;
    }
    Ok(if done.problems.is_empty() { Exit::Done } else { Exit::Failed })
}

pub(crate) async fn export(app: &App, args: ExportArgs) -> Result<Exit> {
    let (services, selection) = (app.services().await?, args.selection.selection()?);
    services.sites(&selection.scope).await?;
    // An earlier export stays until this one is whole.
    let (partial, cannot_write) = (args.out.with_added_extension("partial"), || {
        format!("cannot write {}", args.out.display())
    });
    let mut out = BufWriter::new(File::create(&partial).with_context(cannot_write)?);
    let bar = Bar::show("exporting", &services.progress);
    let done = pricetrail_warc::export(
        &services,
        &selection,
        args.out.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("gz")),
        &mut out,
    )
    .await?;
    out.flush().and_then(|()| std::fs::rename(partial, &args.out)).with_context(cannot_write)?;
    drop(bar);
    if app.json {
        output::json([done])?;
    } else {
        output::line(format!(
            "Wrote {} to {}. Left out: {} withheld, {} expired or lost.",
            count(done.captures, "page"),
            args.out.display(),
            done.withheld,
            done.expired
        ))?;
    }
    Ok(Exit::after_damage(&services.progress))
}
