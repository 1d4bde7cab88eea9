//! `parser suggest`, `heal` and `learn`, which write selectors and never publish them.

use anyhow::Result;
use pricetrail_author::{Diff, Fixture, WorkingCopy};
use pricetrail_history::{LoadedParser, Services};
use pricetrail_model::{SiteId, UsageError};
use pricetrail_registry::HttpUrl;
use pricetrail_suggest::{
    Found, Repair, Specimen, Status, heal_site, learn_site, suggest_for_site,
};
use serde::Serialize;

use super::changes::print_diff;
use super::page::named_page;
use crate::output::{self, count, offer_cells, printable};
use crate::{App, Exit};

/// How many of the example page's offers are shown.
const OFFERS_SHOWN: usize = 10;

#[derive(clap::Args)]
#[command(
    after_help = "Give the values of one offer. With a date, variant or size, its row stands for all rows like it, and so does a tile of a listing.\n\nExamples:\n  pricetrail parser suggest shop page.html --price 49.90 --name \"Rain jacket\"\n  pricetrail parser suggest alpine https://www.example.com/tours/alps --price 1299 --date 2027-04-03"
)]
pub(crate) struct SuggestArgs {
    /// The site
    site: SiteId,
    /// A saved file, an archived URL or a capture id
    page: String,
    #[command(flatten)]
    values: ValueArgs,
    /// The URL that a file came from [default: the site's first origin]
    #[arg(long)]
    url: Option<HttpUrl>,
    /// Print the selectors instead of writing them
    #[arg(long)]
    dry_run: bool,
}

#[derive(clap::Args)]
#[group(required = true, multiple = true)]
struct ValueArgs {
    /// The offer's price
    #[arg(long)]
    price: Option<String>,
    /// Its name
    #[arg(long)]
    name: Option<String>,
    /// Its departure date
    #[arg(long, alias = "departure-date")]
    date: Option<String>,
    /// Its variant
    #[arg(long)]
    variant: Option<String>,
    /// Any other field, such as sku=A-17 or size=XL (repeatable)
    #[arg(long, value_name = "FIELD=VALUE", value_parser = pair)]
    field: Vec<(String, String)>,
}

fn pair(text: &str) -> Result<(String, String), UsageError> {
    let (field, value) =
        text.split_once('=').ok_or_else(|| UsageError::new("write FIELD=VALUE"))?;
    Ok((field.trim().into(), value.into()))
}

#[derive(clap::Args)]
#[command(
    after_help = "It compares the newest archived pages with the last good readings of the same URLs. A confident repair is written to the working copy. Without one, nothing is written and the exit status is 3."
)]
pub(crate) struct HealArgs {
    /// The site
    site: SiteId,
    /// Print the selectors instead of writing them
    #[arg(long)]
    dry_run: bool,
}

#[derive(clap::Args)]
#[command(
    after_help = "A site's first run does this by itself. Use it for an older site, or after a redesign."
)]
pub(crate) struct LearnArgs {
    /// The site
    site: SiteId,
    /// Print the selectors instead of writing them
    #[arg(long)]
    dry_run: bool,
}

/// A proposal as `--json` prints it.
#[derive(Serialize)]
struct Report<T> {
    site: SiteId,
    #[serde(flatten)]
    proposal: T,
    diff: Option<Diff>,
    written: bool,
}

pub(super) async fn suggest(app: &App, args: SuggestArgs) -> Result<Exit> {
    let services = app.services().await?;
    let site = services.workspace.id_of(&args.site);
    let copy = WorkingCopy::new(&services.workspace, &site)?;
    let Fixture { page, body, .. } =
        named_page(&services, &site, &args.page, args.url.as_ref()).await?;
    let ValueArgs { price, name, date, variant, field } = args.values;
    let named = [("price", price), ("name", name), ("departure_date", date), ("variant", variant)];
    let wanted =
        named.into_iter().filter_map(|(field, value)| Some((field.into(), value?))).chain(field);
    let (suggestion, parser) =
        suggest_for_site(&services, &copy, Specimen { page, body }, wanted.collect()).await?;

    if !app.json {
        let checked = |pages: usize| match suggestion.other_pages {
            0 => "none archived".to_owned(),
            all => format!("{pages} of {all}"),
        };
        let each = suggestion.each.iter().map(|rule| ["each".into(), rule.clone(), String::new()]);
        let cells =
            |found: &Found| [found.field.clone(), found.rule.clone(), checked(found.other_pages)];
        output::table(
            ["FIELD", "RULE", "OTHER PAGES"],
            each.chain(suggestion.fields.iter().map(cells)),
        )?;
        output::line(format!("\nThe page gives {}:", count(suggestion.offers.len(), "offer")))?;
        let offers = suggestion.offers.iter().take(OFFERS_SHOWN).map(offer_cells);
        output::table(["NAME", "VARIANT", "PRICE", "AVAILABILITY"], offers)?;
    }
    conclude(app, &services, &copy, suggestion, &parser, !args.dry_run).await?;
    Ok(Exit::Done)
}

pub(super) async fn heal(app: &App, HealArgs { site, dry_run }: HealArgs) -> Result<Exit> {
    let services = app.services().await?;
    let copy = WorkingCopy::new(&services.workspace, &site)?;
    let (repair, parser) = heal_site(&services, &copy).await?;
    let status = repair.status;
    if !app.json {
        print_repair(&repair)?;
    }
    if app.json || !repair.rules.is_empty() {
        conclude(app, &services, &copy, repair, &parser, status == Status::Confident && !dry_run)
            .await?;
    }
    Ok(Exit::attention_if(status == Status::Doubtful))
}

pub(super) async fn learn(app: &App, LearnArgs { site, dry_run }: LearnArgs) -> Result<Exit> {
    let services = app.services().await?;
    let copy = WorkingCopy::new(&services.workspace, &site)?;
    match learn_site(&services, &copy).await? {
        Some((lesson, parser)) => conclude(app, &services, &copy, lesson, &parser, !dry_run).await,
        None if app.json => {
            output::json([Report { site, proposal: (), diff: None, written: false }])
        }
        None => output::line(
            "Nothing to learn: no landmark would change what automatic extraction reads.",
        ),
    }?;
    Ok(Exit::Done)
}

/// Prints the verdict, and the new rules with their agreement.
pub(crate) fn print_repair(repair: &Repair) -> Result<()> {
    let Repair { status, pages, offers, fields, rules, doubts, .. } = repair;
    let pages = count(*pages, "page");
    output::line(match status {
        Status::Healthy => {
            format!("Nothing to repair: the selectors still read {pages} as before.")
        }
        Status::Confident => format!("A confident repair, from the last good values of {pages}:"),
        Status::Doubtful => "No confident repair:".to_owned(),
    })?;
    doubts.iter().try_for_each(|doubt| output::line(format!("  {}", printable(doubt))))?;
    let all =
        [("each", offers)].into_iter().chain(fields.iter().map(|(name, of)| (name.as_str(), of)));
    let is_news = |(field, of): &(&str, &pricetrail_suggest::Agreement)| {
        rules.contains_key(*field) || of.same < of.total()
    };
    let cells = all.filter(is_news).map(|(field, of)| {
        let rule = rules.get(field).map_or("(as before)", String::as_str);
        [
            field.into(),
            rule.into(),
            of.same.to_string(),
            of.different.to_string(),
            of.missing.to_string(),
        ]
    });
    if rules.is_empty() {
        return Ok(());
    }
    output::table(["FIELD", "RULE", "SAME>", "DIFFERENT>", "MISSING>"], cells)
}

/// Compares a proposal with the latest release, and writes it or prints it.
async fn conclude(
    app: &App,
    services: &Services,
    copy: &WorkingCopy,
    proposal: impl Serialize,
    parser: &LoadedParser,
    write: bool,
) -> Result<()> {
    let (site, mut diff) = (copy.site().clone(), None);
    if let Some(latest) = services.archive.release_log(&site).await?.latest() {
        let before = services.reader.load(&latest).await?;
        let diff = diff.insert(Diff::recent(services, &site, &before, parser).await?);
        if !app.json && diff.pages > 0 {
            print_diff(&format!("\nFrom {} to these selectors", latest.version), diff, 2)?;
        }
    }
    if write && let Some(backup) = copy.save_selectors(services, &parser.selectors).await? {
        crate::logging::note(&format!(
            "The earlier selectors are in no release, so they are kept as {backup}."
        ));
    }
    if app.json {
        output::json([Report { site, proposal, diff, written: write }])
    } else if write {
        let file = copy.shown("selectors.toml");
        output::line(format!(
            "\nWrote {file}. Nothing is published until you run `pricetrail parser publish {site}`."
        ))
    } else {
        let file = copy.shown("selectors.toml");
        output::line(format!(
            "\nNothing was written. To use these selectors, save them as {file}:\n"
        ))?;
        parser.selectors.lines().map(printable).try_for_each(output::line)
    }
}
