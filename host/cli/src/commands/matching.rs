mod categories;
mod files;
mod pictures;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use jiff::ToSpan;
use pricetrail_catalogue::Notes;
use pricetrail_history::Services;
use pricetrail_matching::{
    AnswerSheet, Entry, Item, Items, Measurement, Newer, Outcome, Purpose, Queue, Report, SAMPLE,
    export, match_workspace,
};
use pricetrail_model::{DateRange, UsageError};
use pricetrail_sheet::Format;

use self::files::FileArgs;
use super::catalogue::{SheetArgs, show_notes};
use crate::args::SignatureArgs;
use crate::output::{self, count, or_blank};
use crate::{App, Exit, logging};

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
    #[command(flatten)]
    files: FileArgs,
    /// Labels: product_id, offer_id and optionally match (yes or no)
    #[arg(long, value_name = "FILE", requires = "catalogue")]
    golden: Option<String>,
    /// Write a sample to label and give as --golden (.csv or .xlsx)
    #[arg(long, value_name = "FILE", requires = "catalogue")]
    sample: Option<PathBuf>,
}

#[derive(clap::Subcommand)]
enum Command {
    #[command(flatten)]
    Queue(QueueCommand),
    /// Print which of our categories each offer is in
    #[command(
        after_help = "Examples:\n  pricetrail match categories\n  pricetrail match categories --catalogue ours.csv --offers theirs.csv --json"
    )]
    Categories(FileArgs),
    /// Correct the category of an offer, or of all that a site files under one of its own
    SetCategory(categories::Correction),
}

#[derive(clap::Subcommand)]
enum QueueCommand {
    /// Print the review queue, or write it to a spreadsheet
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
    /// Fetch the pictures that the dashboard shows with the first pairs of the queue
    Pictures {
        /// For this many pairs
        #[arg(long, value_name = "N", default_value_t = SAMPLE)]
        limit: usize,
    },
    /// Record the decisions in a filled-in queue or sample, or in a list of pairs
    Import {
        /// A file, or an object in a bucket
        file: String,
        /// The list was made without regard to our matches, so it may measure their precision
        #[arg(long)]
        golden: bool,
        /// Replace answers that were given after the file was exported
        #[arg(long)]
        overwrite: bool,
        #[command(flatten)]
        signature: SignatureArgs,
        #[command(flatten)]
        sheet: SheetArgs,
    },
}

pub(crate) async fn run(app: &App, args: Args) -> Result<Exit> {
    args.sample.as_deref().map(Format::of).transpose()?;
    if let Some((files, matcher)) = args.files.open(args.golden.as_deref()).await? {
        return files::run(app, &files, &matcher, args.sample.as_deref()).await;
    }
    let command = match args.command {
        Some(Command::Categories(files)) => return categories::show(app, &files).await,
        Some(Command::SetCategory(correction)) => {
            return categories::correct(app, correction).await;
        }
        Some(Command::Queue(command)) => Some(command),
        None => None,
    };
    let services = app.services().await?;
    let Some(command) = command else {
        let report = match_sites(&services).await?;
        if app.json { output::json([&report]) } else { output::line(summary(&report)) }?;
        show_precision(
            &report.countries,
            "`pricetrail match sample golden.xlsx` writes a sample to label.",
        );
        let fell = |found: &Measurement| match found.outcome {
            Outcome::Kept => report.withdrawn > 0 && found.with_language_model.is_some(),
            Outcome::TooFewLabels => report.withdrawn > 0 && found.precision.is_some(),
            Outcome::Raised | Outcome::Unreachable => true,
        };
        return Ok(Exit::attention_if(report.countries.iter().any(fell)));
    };
    let mut queue = Queue::open(services.archive.store(), &services.work).await?;
    if !queue.has_run() && !matches!(command, QueueCommand::Import { .. }) {
        return Err(UsageError::new("nothing is matched yet: run `pricetrail match` first").into());
    }
    match command {
        QueueCommand::Review { file, limit } => {
            let entries: Vec<&Entry> = queue.review().take(limit.unwrap_or(usize::MAX)).collect();
            match file {
                Some(file) => write(&file, &entries, queue.head())?,
                None if app.json => output::json(entries)?,
                None => output::table(
                    ["SCORE>", "KIND", "OURS", "THEIRS", "SITE", "EVIDENCE"],
                    entries.into_iter().map(cells),
                )?,
            }
        }
        QueueCommand::Pictures { limit } => {
            return pictures::fetch(app, &services, &queue, limit).await;
        }
        QueueCommand::Sample { file, size } => {
            write(&file, &queue.sample(size).collect::<Vec<_>>(), queue.head())?
        }
        QueueCommand::Import { file, golden, overwrite, signature, sheet } => {
            let sheet = sheet.read(&file, AnswerSheet::read).await?;
            let (store, mut notes) = (services.archive.store(), Notes::default());
            let mut answers = if sheet.is_export() {
                sheet.recorded_answers(store, &services.work, &mut notes).await?
            } else {
                let products = Item::latest_products(store).await?;
                sheet.answers(&products, &current_offers(&services).await?, &mut notes)?
            };
            // Pairs that somebody picked are no fair sample.
            for answer in answers.iter_mut().filter(|it| it.purpose == Purpose::Known && !golden) {
                answer.purpose = Purpose::Review;
            }
            let by = signature.signature()?.by;
            let standing = match overwrite {
                true => Vec::new(),
                false => queue.drop_outdated(&mut answers, &by).await?,
            };
            for Newer { answer, actor, .. } in &standing {
                let note = format!(
                    "{file}: after its export, {actor} answered {} for the product {} and the \
                     offer {}. That stands, unless you add --overwrite",
                    answer.verdict, answer.product_key, answer.offer_key,
                );
                notes.add("newer answers kept", note);
            }
            show_notes(&notes.lines());
            let recorded = queue.decide(&answers, &by, services.clock.now()).await?;
            match app.json {
                true => output::json([serde_json::json!({ "decisions": recorded })])?,
                false => output::line(format!("Recorded {}.", count(recorded, "decision")))?,
            }
            return Ok(Exit::attention_if(!standing.is_empty()));
        }
    }
    Ok(Exit::Done)
}

pub(super) async fn match_sites(services: &Services) -> Result<Report> {
    let Services { workspace, archive, work, clock, .. } = services;
    let offers = current_offers(services).await?;
    match_workspace(workspace, archive.store(), work, &offers, clock.now()).await
}

/// The offers of each competitor's latest period that has any that count.
async fn current_offers(services: &Services) -> Result<Vec<Item>> {
    let (archive, mut items) = (&services.archive, Items::default());
    let sites = archive.sites().await?;
    let own = services.own_among(sites.clone()).await?;
    for site in sites.iter().filter(|it| services.workspace.is_active(it) && !own.contains(it)) {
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
    for measurement in measurements {
        let Measurement { country, outcome, threshold, precision, labels_wanted, .. } = measurement;
        let threshold = or_blank(*threshold);
        let what = match outcome {
            Outcome::Kept => format!("The threshold is {threshold}."),
            Outcome::Raised => format!("Precision was not surely enough, so the threshold rose to {threshold}."),
            Outcome::TooFewLabels if labels_wanted.is_none() => "No match by similarity waits for the precision check.".into(),
            Outcome::TooFewLabels => "There are too few golden labels to be sure of precision, so only rule matches are accepted.".into(),
            Outcome::Unreachable => "No threshold gives enough precision, so only rule matches are accepted.".into(),
        };
        let measured = precision.map(|found| {
            format!(
                " Precision {} {:.3} (95% interval {:.3} to {:.3}) on {}.",
                match outcome {
                    Outcome::Unreachable | Outcome::TooFewLabels => "would be",
                    Outcome::Kept | Outcome::Raised => "is",
                },
                found.precision,
                found.precision_low,
                found.precision_high,
                count(found.labels, "label"),
            )
        });
        let country = country.as_ref().map(|country| format!("{country}: "));
        let wanted = labels_wanted.map(|more| format!(" Label about {more} more."));
        let model = measurement.with_language_model.map(|found| {
            let low = found.precision_low;
            format!(" The language model's matches are not accepted: with them, it may be as low as {low:.3}.")
        });
        let [country, measured, model, wanted] = [country, measured, model, wanted].map(or_blank);
        logging::note(&format!("{country}{what}{measured}{model}{wanted}"));
    }
    if measurements.iter().any(|found| found.labels_wanted.is_some()) {
        logging::note(how_to_label);
    }
}

/// It never replaces a file, which may hold a day of someone's answers.
fn write(file: &Path, entries: &[&Entry], head: u64) -> Result<()> {
    let bytes = export(Format::of(file)?, entries.iter().copied(), head)?;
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
