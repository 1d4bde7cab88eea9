//! `parser test`.

use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result};
use notify::{RecursiveMode, Watcher};
use pricetrail_author::WorkingCopy;
use pricetrail_history::Services;
use pricetrail_model::SiteId;
use pricetrail_registry::HttpUrl;

use super::changes::print_fixture;
use super::page::named_page;
use crate::output::{self, count};
use crate::{App, Exit, logging};

/// How long the files must be left alone before a run, since editors save in several steps.
const SETTLE: Duration = Duration::from_millis(150);

#[derive(clap::Args)]
#[command(
    after_help = "A fixture is a folder in parsers/SITE/fixtures with a page, its capture record and the expected offers. If one differs, the exit status is 1.\n\nExamples:\n  pricetrail parser test alpine --add https://www.example.com/tours/alps\n  pricetrail parser test alpine --watch"
)]
pub(crate) struct Args {
    /// The site
    site: SiteId,
    /// First add a fixture from an archived URL, a capture id or a file, expecting what is read now
    #[arg(long, value_name = "PAGE")]
    add: Vec<String>,
    /// The name of the added fixture [default: from its URL or file]
    #[arg(long, requires = "add")]
    name: Option<String>,
    /// The URL that an added file came from [default: the site's first origin]
    #[arg(long, requires = "add")]
    url: Option<HttpUrl>,
    /// Make each fixture expect what is read now
    #[arg(long)]
    update: bool,
    /// Run again whenever a file of the working copy changes
    #[arg(long, conflicts_with_all = ["add", "update"])]
    watch: bool,
}

pub(super) async fn run(app: &App, args: Args) -> Result<Exit> {
    let services = app.services().await?;
    let copy = WorkingCopy::new(&services.workspace, &args.site)?;
    if !args.watch || !copy.folder().is_dir() {
        return once(app, &services, &copy, &args).await;
    }

    let (sender, mut changed) = tokio::sync::mpsc::channel(1);
    let folder = copy.folder().canonicalize()?;
    let root = folder.clone();
    let mut watcher = notify::recommended_watcher(move |event: notify::Result<notify::Event>| {
        let edits = |event: notify::Event| {
            !event.kind.is_access() && event.paths.iter().any(|path| is_source(&root, path))
        };
        if event.is_ok_and(edits) {
            // A full channel has a run waiting already.
            sender.try_send(()).ok();
        }
    })?;
    let unwatched = || format!("cannot watch {}", folder.display());
    watcher.watch(&folder, RecursiveMode::Recursive).with_context(unwatched)?;
    loop {
        if let Err(error) = once(app, &services, &copy, &args).await
            && Exit::report(&error) == Exit::Done
        {
            return Ok(Exit::Done);
        }
        logging::note(&format!("Watching {} until Ctrl-C.", copy.shown("")));
        changed.recv().await.with_context(unwatched)?;
        while let Ok(Some(())) = tokio::time::timeout(SETTLE, changed.recv()).await {}
    }
}

/// Whether a path is the author's, and not something that a build writes.
fn is_source(root: &Path, path: &Path) -> bool {
    let first = path.strip_prefix(root).ok().and_then(|inside| inside.iter().next()?.to_str());
    first.is_some_and(|name| match name {
        "module.wasm" => !root.join("Cargo.toml").exists(),
        _ => !name.starts_with("target") && !name.starts_with('.'),
    })
}

async fn once(app: &App, services: &Services, copy: &WorkingCopy, args: &Args) -> Result<Exit> {
    let parser = copy.load(services, None).await?.loaded;
    for page in &args.add {
        let mut fixture = named_page(services, copy.site(), page, args.url.as_ref()).await?;
        fixture.name = args.name.clone().unwrap_or(fixture.name);
        let reading = fixture.read(services, &parser).await?;
        let name = copy.add_fixture(&fixture, &reading)?;
        let file = copy.shown(&format!("fixtures/{name}/expected.json"));
        logging::note(&format!("Wrote {file} from what is read now: check it."));
    }

    let results = copy.test(services, &parser).await?;
    if results.is_empty() {
        let site = copy.site();
        logging::note(&format!(
            "{site} has no fixtures: `pricetrail parser test {site} --add PAGE` makes one."
        ));
        return Ok(Exit::Done);
    }
    if app.json {
        output::json(&results)?;
    } else {
        results.iter().try_for_each(print_fixture)?;
    }
    let differing: Vec<_> = results.iter().filter(|result| !result.changes.is_empty()).collect();
    if args.update {
        for result in &differing {
            let reading = copy.fixture(&result.fixture)?.read(services, &parser).await?;
            copy.expect(&result.fixture, &reading)?;
        }
        logging::note(&format!("Updated {}.", count(differing.len(), "fixture")));
    } else if !differing.is_empty() {
        let (number, all) = (differing.len(), count(results.len(), "fixture"));
        logging::note(&format!(
            "{number} of {all} failed. If the new readings are right, add --update."
        ));
        return Ok(Exit::Failed);
    }
    Ok(Exit::Done)
}
