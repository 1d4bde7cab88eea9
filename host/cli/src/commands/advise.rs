//! `advise`, and the files that go out and come back.

mod show;

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use pricetrail_bigquery::Loader;
use pricetrail_history::Services;
use pricetrail_marts::{Dbt, Silence, Transform};
use pricetrail_model::UsageError;
use pricetrail_pricing::advice::{
    Build, Country, Imported, Rules, SalesOptions, Selection, advise, applied_sheet, export,
    import_applied, import_sales, sales_sheet,
};
use pricetrail_sheet::Format;
use pricetrail_tables::advice_tables::{ADVICE_RULES, RECOMMENDATIONS};

use super::catalogue::SheetArgs;
use super::transform::{Spinner, cache, dbt};
use crate::output::{self, count, printable};
use crate::{App, Exit, logging};

#[derive(clap::Args)]
#[command(
    args_conflicts_with_subcommands = true,
    after_help = "Alone, it builds the marts, applies advice.toml to the matched products, records what is new and publishes it. It changes no price.\n\nExamples:\n  pricetrail advise init\n  pricetrail advise\n  pricetrail advise export prices.xlsx --country DE"
)]
pub(crate) struct Args {
    #[command(subcommand)]
    command: Option<Command>,
    /// Take competitors' prices and matches as the last `transform` left them
    #[arg(long)]
    no_transform: bool,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Write an advice.toml to start from
    Init,
    /// Check advice.toml, and do nothing else
    Check,
    /// Print the open recommendations
    List {
        #[command(flatten)]
        which: Which,
        /// Also those that are applied, or have lapsed lately
        #[arg(long)]
        all: bool,
    },
    /// Print the products on which a guardrail stops advice, and which guardrail
    Stopped {
        /// Only those of this country
        #[arg(long)]
        country: Option<Country>,
        /// Print those that no rule fits instead
        #[arg(long)]
        no_rule: bool,
    },
    /// Write the open markdowns as CSV or xlsx, a row for each SKU and country
    Export {
        /// The file to write
        file: PathBuf,
        #[command(flatten)]
        which: Which,
    },
    /// Import which recommendations were applied: an export, with applied_on filled in
    Applied {
        /// A file, or an object in a bucket
        file: String,
        #[command(flatten)]
        sheet: SheetArgs,
    },
    /// Import sales, with the columns SKU, date, units and country
    Sales {
        /// A file, or an object in a bucket
        file: String,
        /// The country of rows that name none
        #[arg(long)]
        country: Option<Country>,
        /// The sales channel that the file is from, whose units add to the others'
        #[arg(long, value_name = "NAME")]
        channel: Option<String>,
        /// Correct the totals that an earlier file gave for the same channel
        #[arg(long)]
        replace: bool,
        #[command(flatten)]
        sheet: SheetArgs,
    },
    /// Print each rule's confidence and each category's price elasticity
    Outcomes,
}

#[derive(clap::Args)]
struct Which {
    /// Only those of this country
    #[arg(long)]
    country: Option<Country>,
    /// Holds too
    #[arg(long)]
    holds: bool,
}

impl From<Which> for Selection {
    fn from(Which { country, holds }: Which) -> Self {
        Self { country, holds }
    }
}

pub(crate) async fn run(app: &App, args: Args) -> Result<Exit> {
    let services = &app.services().await?;
    match args.command {
        None => apply_rules(app, services, &args).await,
        Some(Command::Init) => init(app, services.workspace.root()),
        Some(Command::Check) => check(app, &rules(services)?),
        Some(Command::List { which, all }) => show::list(app, services, which.into(), all).await,
        Some(Command::Stopped { country, no_rule }) => {
            let verdict = if no_rule { Silence::NoRule } else { Silence::Stopped };
            show::stopped(app, services, country, verdict).await
        }
        Some(Command::Export { file, which }) => write(app, services, &file, which.into()).await,
        Some(Command::Applied { file, sheet }) => {
            let sheet = sheet.read(&file, applied_sheet).await?;
            imported(app, import_applied(services, &sheet).await?)
        }
        Some(Command::Sales { file, country, channel, replace, sheet }) => {
            let sheet = sheet.read(&file, sales_sheet).await?;
            let options = SalesOptions { country, channel, replace };
            let (sales, unknown) = import_sales(services, &sheet, &options).await?;
            if let Some(first) = unknown.first() {
                logging::note(&format!(
                    "The catalogue lacks {}, such as {}. Such sales count only if an earlier one had the SKU.",
                    count(unknown.len(), "SKU"),
                    printable(first)
                ));
            }
            imported(app, sales)
        }
        Some(Command::Outcomes) => show::outcomes(app, services).await,
    }?;
    Ok(Exit::Done)
}

fn init(app: &App, root: &Path) -> Result<()> {
    let path = root.join(Rules::FILE);
    std::fs::File::create_new(&path)
        .and_then(|mut file| file.write_all(Rules::STARTER.as_bytes()))
        .map_err(|error| UsageError::new(format!("cannot create {}: {error}", path.display())))?;
    if app.json {
        return output::json([serde_json::json!({ "rules": path })]);
    }
    output::line(format!(
        "Wrote {}. Set your margin floor and VAT there, then run `pricetrail advise`.",
        Rules::FILE
    ))
}

fn rules(services: &Services) -> Result<Rules, UsageError> {
    Rules::of(services.workspace.root())?.ok_or_else(|| {
        UsageError::new(format!("there is no {}: `pricetrail advise init` writes one", Rules::FILE))
    })
}

fn check(app: &App, rules: &Rules) -> Result<()> {
    if app.json {
        return output::json([serde_json::json!({ "rules": rules.names() })]);
    }
    output::line(format!(
        "{} has {}, and no mistake.",
        Rules::FILE,
        count(rules.names().len(), "rule")
    ))
}

async fn apply_rules(app: &App, services: &Services, args: &Args) -> Result<()> {
    let rules = rules(services)?;
    let cache = &cache()?;
    let transform = Transform { services, cache, full_refresh: false, test: false };
    let build = if args.no_transform { Build::Advice } else { Build::All };
    let added = record(services, &rules, &transform, &dbt(&transform).await?, build).await?;
    show::verdicts(app, services, &rules, added).await
}

/// The demo's advice, which builds its marts on the way.
pub(super) async fn in_demo(
    app: &App,
    services: &Services,
    transform: &Transform<'_>,
    dbt: &Dbt,
) -> Result<()> {
    let rules = rules(services)?;
    let added = record(services, &rules, transform, dbt, Build::All).await?;
    if app.json { Ok(()) } else { show::verdicts(app, services, &rules, added).await }
}

async fn record(
    services: &Services,
    rules: &Rules,
    transform: &Transform<'_>,
    dbt: &Dbt,
    build: Build,
) -> Result<usize> {
    let loader = match &services.workspace.settings().bigquery {
        Some(settings) => Some(Loader::new(services.archive.clone(), settings).await?),
        None => None,
    };
    if build == Build::All {
        super::load::after_collecting(services).await?;
    }
    let load = async || match &loader {
        Some(loader) => loader.load_only(&[&ADVICE_RULES, &RECOMMENDATIONS]).await.map(drop),
        None => Ok(()),
    };
    let spinner = Spinner::new();
    let progress = |step: &str| spinner.show(step);
    let marts = transform.open(dbt, &progress).await?;
    advise(services, rules, marts, build, load).await
}

async fn write(app: &App, services: &Services, file: &Path, which: Selection) -> Result<()> {
    let made = export(services, which, Format::of(file)?).await?;
    std::fs::write(file, &made.bytes)
        .with_context(|| format!("cannot write {}", file.display()))?;
    if made.expired > 0 {
        logging::note(&format!(
            "Left out {} whose evidence has gone stale. `pricetrail advise` renews what still holds.",
            count(made.expired, "price")
        ));
    }
    if app.json {
        return output::json([
            serde_json::json!({ "file": file, "rows": made.rows, "expired": made.expired }),
        ]);
    }
    output::line(format!("Wrote {} to {}.", count(made.rows, "price"), file.display()))
}

fn imported(app: &App, imported: Imported) -> Result<()> {
    match imported {
        _ if app.json => output::json([imported]),
        Imported { rows, is_new: true } => output::line(format!(
            "Imported {}. The next `pricetrail advise` takes the import in.",
            count(rows, "row")
        )),
        Imported { is_new: false, .. } => output::line("The last import held just this."),
    }
}
