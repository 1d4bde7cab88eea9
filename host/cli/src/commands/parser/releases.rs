//! `parser publish`, `list` and `rollback`.

use std::path::PathBuf;

use anyhow::Result;
use pricetrail_archive::LogEntry;
use pricetrail_author::{Assessment, Publication, Verdict, WorkingCopy, roll_back};
use pricetrail_history::{Scope, Services};
use pricetrail_model::{ReleaseChoice, SiteId, Version};
use serde_json::json;

use super::changes::{print_diff, print_fixture};
use crate::args::SignatureArgs;
use crate::bars::Bar;
use crate::logging;
use crate::{App, Exit, output};

#[derive(clap::Args)]
#[command(
    after_help = "It runs the fixtures, and compares with the latest release on recent captures. A regression is a broken fixture, a page that now fails, a lost offer or follow-up, a changed offer id, or a lost or changed price. It exits with 3."
)]
pub(crate) struct PublishArgs {
    /// The site
    site: SiteId,
    /// Publish in spite of a regression
    #[arg(long)]
    accept: bool,
    /// A Wasm component [default: the working copy's own, or else the stock engine]
    #[arg(long, value_name = "FILE")]
    module: Option<PathBuf>,
    #[command(flatten)]
    signature: SignatureArgs,
}

#[derive(clap::Args)]
pub(crate) struct RollbackArgs {
    /// The site
    site: SiteId,
    /// The release to return to [default: the one before the latest]
    release: Option<Version>,
    #[command(flatten)]
    signature: SignatureArgs,
}

pub(super) async fn publish(app: &App, args: PublishArgs) -> Result<Exit> {
    let services = app.services().await?;
    let copy = WorkingCopy::new(&services.workspace, &args.site)?;
    let candidate = copy.load(&services, args.module.as_deref()).await?;
    let (bar, signature) =
        (Bar::show("comparing", &services.progress), args.signature.signature()?);
    let publication =
        pricetrail_author::publish(&services, &copy, &candidate, signature, args.accept).await?;
    drop(bar);
    if app.json {
        output::json([&publication])?;
    } else {
        print(&publication)?;
    }
    if let Verdict::Published(version) = publication.verdict {
        let site = &args.site;
        note_pin(&services, site, version)?;
        note_stored_rows(app, site, version, &publication.review);
    }
    Ok(Exit::attention_if(publication.verdict == Verdict::Refused))
}

fn print(Publication { site, verdict, review }: &Publication) -> Result<()> {
    review.fixtures.iter().try_for_each(print_fixture)?;
    if let Some(against) = review.against.filter(|_| review.diff.pages > 0) {
        print_diff(&format!("From {against} to the working copy"), &review.diff, 3)?;
    }
    output::line(match verdict {
        Verdict::Published(version) if review.has_regression() => {
            format!("Published {site} {version}, with its regressions accepted.")
        }
        Verdict::Published(version) => format!("Published {site} {version}."),
        Verdict::Unchanged(version) => {
            format!("Nothing to publish: the working copy is unchanged from {site} {version}.")
        }
        Verdict::Refused => format!(
            "Not published: this is a regression. If it is meant, run `pricetrail parser publish {site} --accept --reason TEXT`."
        ),
    })
}

pub(super) async fn list(app: &App, site: SiteId) -> Result<Exit> {
    let services = app.services().await?;
    let site = services.workspace.id_of(&site);
    services.sites(&Scope { sites: vec![site.clone()], ..Scope::default() }).await?;
    let log = services.archive.release_log(&site).await?;
    let cells = |entry: &LogEntry| {
        let is_last = entry.sequence == log.entries().len() as u64;
        [
            format!("{}{}", entry.release.version, if is_last { " (latest)" } else { "" }),
            entry.action.to_string(),
            entry.at.strftime("%Y-%m-%d %H:%M").to_string(),
            entry.release.module.short(),
            entry.release.selectors.short(),
            entry.signature.by.clone(),
            entry.signature.reason.clone(),
        ]
    };
    match log.resolve(ReleaseChoice::Latest) {
        _ if app.json => output::json(log.entries())?,
        Err(none_yet) => logging::note(&none_yet.to_string()),
        Ok(latest) => {
            output::table(
                ["RELEASE", "ACTION", "AT (UTC)", "MODULE", "SELECTORS", "BY", "REASON"],
                log.entries().iter().map(cells),
            )?;
            note_pin(&services, &site, latest.version)?;
        }
    }
    Ok(Exit::Done)
}

pub(super) async fn rollback(app: &App, args: RollbackArgs) -> Result<Exit> {
    let services = app.services().await?;
    let site = services.workspace.id_of(&args.site);
    services.workspace.site(&site)?;
    let (version, changed) =
        roll_back(&services, &site, args.release, args.signature.signature()?).await?;
    if app.json {
        output::json([json!({ "site": site, "release": version, "changed": changed })])?;
    } else if changed {
        output::line(format!("Rolled {site} back to {version}. The working copy is as it was."))?;
    } else {
        output::line(format!("{site} is at {version} already."))?;
    }
    note_pin(&services, &site, version)?;
    Ok(Exit::Done)
}

/// Says what becomes of the rows that the new release `version` reads differently.
pub(super) fn note_stored_rows(app: &App, site: &SiteId, version: Version, review: &Assessment) {
    if !app.json && review.diff.pages_changed > 0 {
        logging::note(&format!(
            "The next run reads the open period's failed, empty, held and quarantined pages anew. Other rows stay until `pricetrail reparse --site {site} --with {version} --append`."
        ));
    }
}

pub(super) fn note_pin(services: &Services, site: &SiteId, latest: Version) -> Result<()> {
    if services.workspace.has_site(site)
        && let ReleaseChoice::Pinned(pin) = services.workspace.site(site)?.parser
        && pin != latest
    {
        logging::note(&format!("sites/{site}.toml pins {pin}, so runs do not use {latest}."));
    }
    Ok(())
}
