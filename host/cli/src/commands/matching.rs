use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use jiff::{Timestamp, ToSpan};
use pricetrail_catalogue::{Catalogue, Notes};
use pricetrail_history::Services;
use pricetrail_matching::{
    AnswerSheet, Entry, Files, Item, Items, Matcher, Measurement, Outcome, Queue, Report, Status,
    export, match_workspace,
};
use pricetrail_model::{DateRange, UsageError};
use pricetrail_registry::MatchingSettings;
use pricetrail_sheet::Format;
use pricetrail_store::WorkStore;

use super::catalogue::{SheetArgs, show_notes};
use crate::args::SignatureArgs;
use crate::output::{self, count, or_blank};
use crate::{App, Exit, logging};

/// Enough labels for an interval of about three points either way.
const SAMPLE: usize = 200;
/// How far before a site's last commit its current offers may have been seen.
const LOOK_BACK_DAYS: i64 = 28;

#[derive(clap::Args)]
#[command(
    args_conflicts_with_subcommands = true,
    after_help = "With no options it matches the sites' current offers to the latest catalogue, and records its decisions.\n\nExamples:\n  pricetrail match\n  pricetrail match sample golden.xlsx\n  pricetrail match --catalogue ours.csv --offers theirs.csv --golden golden.csv --json"
)]
pub(crate) struct Args {
    #[command(subcommand)]
    command: Option<Command>,
    /// Match plain files, with no workspace: our products
    #[arg(long, value_name = "FILE", requires = "offers")]
    catalogue: Option<String>,
    /// The competitors' offers, with the same columns and optionally site
    #[arg(long, value_name = "FILE", requires = "catalogue")]
    offers: Option<String>,
    /// Labels: product_id, offer_id and optionally match (yes or no)
    #[arg(long, value_name = "FILE", requires = "catalogue")]
    golden: Option<String>,
    /// Write a sample to label and give as --golden (.csv or .xlsx)
    #[arg(long, value_name = "FILE", requires = "catalogue")]
    sample: Option<PathBuf>,
    /// The embedding model: a name on Hugging Face, a folder, or none [default: $PRICETRAIL_MODEL, else multilingual MiniLM]
    #[arg(long, requires = "catalogue")]
    model: Option<String>,
    /// Keep vectors and candidates here, so that the next run does only what changed
    #[arg(long, value_name = "DIR", requires = "catalogue")]
    cache: Option<String>,
    #[command(flatten)]
    sheet: SheetArgs,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Print the review queue, the most valuable first, or write it to a spreadsheet
    Review {
        /// A .csv or .xlsx file to fill in
        file: Option<PathBuf>,
        /// At most this many pairs
        #[arg(long, value_name = "N")]
        limit: Option<usize>,
    },
    /// Write a random sample of matches to label, by which precision is measured
    Sample {
        /// A .csv or .xlsx file to fill in
        file: PathBuf,
        /// Pairs for each country
        #[arg(long, value_name = "N", default_value_t = SAMPLE, value_parser = clap::builder::RangedU64ValueParser::<usize>::new().range(1..=500))]
        size: usize,
    },
    /// Record the decisions in a filled-in queue or sample, or a golden file
    Import {
        /// A file, or an object in a bucket
        file: String,
        #[command(flatten)]
        signature: SignatureArgs,
        #[command(flatten)]
        sheet: SheetArgs,
    },
}

pub(crate) async fn run(app: &App, args: Args) -> Result<Exit> {
    if let Some((catalogue, offers)) = args.catalogue.as_ref().zip(args.offers.as_ref()) {
        return match_files(app, catalogue, offers, &args).await;
    }
    let services = app.services().await?;
    let Some(command) = args.command else {
        let report = match_sites(&services).await?;
        if app.json { output::json([&report]) } else { output::line(summary(&report)) }?;
        show_precision(
            &report.countries,
            "`pricetrail match sample golden.xlsx` writes a sample to label.",
        );
        let fell =
            |found: &Measurement| !matches!(found.outcome, Outcome::Kept | Outcome::TooFewLabels);
        return Ok(Exit::attention_if(report.countries.iter().any(fell)));
    };
    let mut queue = Queue::open(services.archive.store(), &services.work).await?;
    if !queue.has_run() && !matches!(command, Command::Import { .. }) {
        return Err(UsageError::new("nothing is matched yet: run `pricetrail match` first").into());
    }
    match command {
        Command::Review { file, limit } => {
            let entries: Vec<&Entry> = queue.review().take(limit.unwrap_or(usize::MAX)).collect();
            match file {
                Some(file) => write(&file, &entries)?,
                None if app.json => output::json(entries)?,
                None => output::table(
                    ["SCORE>", "KIND", "OURS", "THEIRS", "SITE", "EVIDENCE"],
                    entries.into_iter().map(cells),
                )?,
            }
        }
        Command::Sample { file, size } => write(&file, &queue.sample(size).collect::<Vec<_>>())?,
        Command::Import { file, signature, sheet } => {
            let sheet = sheet.read(&file, AnswerSheet::read).await?;
            let (store, mut notes) = (services.archive.store(), Notes::default());
            let answers = if sheet.is_export() {
                sheet.recorded_answers(store, &services.work, &mut notes).await?
            } else {
                let products = Item::latest_products(store).await?;
                sheet.answers(&products, &current_offers(&services).await?, &mut notes)?
            };
            show_notes(&notes.lines());
            let recorded =
                queue.decide(&answers, &signature.signature()?.by, services.clock.now()).await?;
            match app.json {
                true => output::json([serde_json::json!({ "decisions": recorded })])?,
                false => output::line(format!("Recorded {}.", count(recorded, "decision")))?,
            }
        }
    }
    Ok(Exit::Done)
}

pub(super) async fn match_sites(services: &Services) -> Result<Report> {
    let Services { workspace, archive, work, clock, .. } = services;
    let offers = current_offers(services).await?;
    match_workspace(workspace, archive.store(), work, &offers, clock.now()).await
}

/// The offers of each site's latest period that has any that count.
async fn current_offers(services: &Services) -> Result<Vec<Item>> {
    let (archive, mut items) = (&services.archive, Items::default());
    for site in archive.sites().await?.iter().filter(|site| services.workspace.is_active(site)) {
        let Some(head) = archive.head(site).await? else { continue };
        let last = pricetrail_model::Period::containing(head.committed_at, head.period.cadence())
            .last_day();
        let range = DateRange { from: Some(last - LOOK_BACK_DAYS.days()), to: Some(last) };
        for period in archive.periods(site, range).await?.into_iter().rev() {
            let rows = services.sightings(&archive.period(site, period).await?).await?;
            rows.iter().for_each(|row| items.observe(row));
            if !rows.is_empty() {
                break;
            }
        }
    }
    Ok(items.finish())
}

async fn match_files(app: &App, catalogue: &str, offers: &str, args: &Args) -> Result<Exit> {
    args.sample.as_deref().map(Format::of).transpose()?;
    let golden = match &args.golden {
        Some(file) => Some(args.sheet.read(file, AnswerSheet::read).await?),
        None => None,
    };
    let files = Files::read(
        &args.sheet.read(catalogue, Catalogue::sheet).await?,
        &args.sheet.read(offers, Catalogue::sheet).await?,
        golden.as_ref(),
    )?;
    show_notes(&files.notes);
    let (mut settings, here) = (MatchingSettings::default(), Path::new("."));
    settings.model = args
        .model
        .clone()
        .or_else(|| std::env::var("PRICETRAIL_MODEL").ok())
        .unwrap_or(settings.model);
    let cache = match &args.cache {
        Some(folder) => Some(WorkStore::open(folder, here).await?),
        None => None,
    };
    let matcher = Matcher::new(&settings, here, cache).await?;
    let matching =
        matcher.run(&files.products, &files.offers, &files.answers, Timestamp::now()).await?;
    let mut lines = matching.lines().peekable();
    while app.json && lines.peek().is_some() {
        output::json(lines.by_ref().take(1000))?;
    }
    if !app.json {
        let cells = lines.map(|line| {
            [
                line.product_id.into(),
                line.offer_id.into(),
                line.status.to_string(),
                line.tier.to_string(),
                format!("{:.3}", line.score),
            ]
        });
        output::table(["PRODUCT_ID", "OFFER_ID", "STATUS", "TIER", "SCORE>"], cells)?;
    }
    logging::note(&format!(
        "{} accepted and {} for review. {} embedded.",
        matching.count(Status::Accepted),
        matching.count(Status::Review),
        count(matching.work.embedded, "text"),
    ));
    show_precision(
        &matching.measurements,
        "--sample FILE writes a sample to label and give as --golden.",
    );
    if let Some(file) = &args.sample {
        write(file, &matching.sample(SAMPLE).iter().collect::<Vec<_>>())?;
    }
    Ok(Exit::Done)
}

pub(super) fn summary(report: &Report) -> String {
    format!(
        "Matched {} to {}: {} accepted, {} for review, {} withdrawn.",
        count(report.offers, "offer"),
        count(report.products, "product"),
        report.accepted,
        report.review,
        report.withdrawn,
    )
}

fn show_precision(measurements: &[Measurement], how_to_label: &str) {
    for Measurement { country, outcome, threshold, precision } in measurements {
        let threshold = or_blank(*threshold);
        let what = match outcome {
            Outcome::Kept => format!("The threshold is {threshold}."),
            Outcome::Raised => format!("Precision fell short, so the threshold rose to {threshold}."),
            Outcome::RaisedUnmeasured => format!("Precision fell short, so the threshold rose to {threshold}. That took every label, and none is left to measure it."),
            Outcome::TooFewLabels => "There are too few golden labels to measure precision, so only rule matches are accepted.".into(),
            Outcome::Unreachable => "No threshold gives enough precision, so only rule matches are accepted.".into(),
        };
        let measured = precision.map(|found| {
            format!(
                " Precision {} {:.3} (95% interval {:.3} to {:.3}) on {}.",
                match outcome {
                    Outcome::Unreachable => "would be",
                    Outcome::RaisedUnmeasured => "at the first threshold tried was only",
                    _ => "is",
                },
                found.precision,
                found.precision_low,
                found.precision_high,
                count(found.labels, "label"),
            )
        });
        let country = country.as_ref().map(|country| format!("{country}: "));
        logging::note(&format!("{}{what}{}", or_blank(country), or_blank(measured)));
    }
    if measurements.iter().any(|found| found.precision.is_none() || found.threshold.is_none()) {
        logging::note(how_to_label);
    }
}

/// It never replaces a file, which may hold a day of someone's answers.
fn write(file: &Path, entries: &[&Entry]) -> Result<()> {
    let bytes = export(Format::of(file)?, entries.iter().copied())?;
    let written = std::fs::File::create_new(file)
        .and_then(|mut new| std::io::Write::write_all(&mut new, &bytes));
    written.with_context(|| format!("cannot write {} as a new file", file.display()))?;
    let pairs = count(entries.len(), "pair");
    logging::note(&format!(
        "Wrote {pairs} to {}. Put yes or no in its column `match`.",
        file.display()
    ));
    Ok(())
}

fn cells(entry: &Entry) -> [String; 6] {
    let [ours, theirs] = [&entry.product.description, &entry.offer.description].map(|side| {
        let parts = [side.brand.as_deref(), Some(side.name.as_str()), side.colour.as_deref()];
        parts.into_iter().flatten().collect::<Vec<_>>().join(", ")
    });
    [
        format!("{:.3}", entry.score),
        entry.kind.to_string(),
        ours,
        theirs,
        entry.site.clone(),
        entry.evidence.join(", "),
    ]
}
