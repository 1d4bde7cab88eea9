//! `parser diff`.

use std::path::PathBuf;
use std::str::FromStr;

use anyhow::{Context, Result};
use pricetrail_author::{Diff, WorkingCopy};
use pricetrail_history::{LoadedParser, Scope, Services};
use pricetrail_model::{ReleaseChoice, SiteId, UsageError};
use pricetrail_replay::Selection;
use serde::Serialize;

use super::changes::print_diff;
use crate::args::{DateArgs, SampleArgs};
use crate::bars::Bar;
use crate::logging;
use crate::{App, Exit, output};

#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  pricetrail parser diff alpine --sample 500\n  pricetrail parser diff alpine v2 v3 --from 2027-W01 --html diff.html"
)]
pub(crate) struct Args {
    /// The site
    site: SiteId,
    /// A release (v2, or latest), or `working` for the working copy
    #[arg(default_value = "latest")]
    a: Side,
    /// What to compare it with
    #[arg(default_value = "working")]
    b: Side,
    #[command(flatten)]
    dates: DateArgs,
    #[command(flatten)]
    sample: SampleArgs,
    /// Also write the result as one web page
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    /// How many examples of each kind of change to print, up to 20
    #[arg(long, value_name = "N", default_value_t = 3)]
    examples: usize,
}

#[derive(Clone, Copy)]
enum Side {
    Release(ReleaseChoice),
    Working,
}

impl FromStr for Side {
    type Err = UsageError;

    fn from_str(text: &str) -> Result<Self, UsageError> {
        if text.eq_ignore_ascii_case("working") {
            return Ok(Self::Working);
        }
        let unknown = |_| UsageError::new("give a release such as v3, `latest` or `working`");
        text.parse().map(Self::Release).map_err(unknown)
    }
}

impl Side {
    async fn load(self, services: &Services, site: &SiteId) -> Result<(String, LoadedParser)> {
        Ok(match self {
            Self::Release(choice) => {
                let release = services.archive.release_log(site).await?.resolve(choice)?;
                (release.version.to_string(), services.reader.load(&release).await?)
            }
            Self::Working => {
                let copy = WorkingCopy::new(&services.workspace, site)?;
                ("the working copy".into(), copy.load(services, None).await?.loaded)
            }
        })
    }
}

#[derive(Serialize)]
struct Report {
    site: SiteId,
    before: String,
    after: String,
    #[serde(flatten)]
    diff: Diff,
}

pub(super) async fn run(app: &App, args: Args) -> Result<Exit> {
    let services = app.services().await?;
    let site = services.workspace.id_of(&args.site);
    let selection = Selection {
        scope: Scope { sites: vec![site.clone()], range: args.dates.range()? },
        sample: args.sample.sample,
        seed: args.sample.seed,
        ..Selection::default()
    };
    services.sites(&selection.scope).await?;
    let (before, a) = args.a.load(&services, &site).await?;
    let (after, b) = args.b.load(&services, &site).await?;

    let (bar, mut diff) = (Bar::show("comparing", &services.progress), Diff::default());
    diff.extend(&services, selection.captures(&services), &a, &b).await?;
    drop(bar);

    let title = format!("{site}, from {before} to {after}");
    if let Some(path) = &args.html {
        std::fs::write(path, diff.to_html(&title))
            .with_context(|| format!("cannot write {}", path.display()))?;
        logging::note(&format!("Wrote {}.", path.display()));
    }
    if app.json {
        output::json([Report { site, before, after, diff }])?;
    } else {
        print_diff(&title, &diff, args.examples)?;
    }
    Ok(Exit::after_damage(&services.progress))
}
