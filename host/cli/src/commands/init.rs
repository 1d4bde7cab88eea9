use std::path::PathBuf;

use anyhow::Result;
use pricetrail_registry::Workspace;

use crate::{App, Exit, output};

#[derive(clap::Args)]
#[command(after_help = "Example:\n  pricetrail init prices --contact pricing@example.com")]
pub(crate) struct Args {
    /// Where to make it [default: the current folder]
    dir: Option<PathBuf>,
    /// An e-mail address or URL for the User-Agent, at which a site's owner can reach you
    #[arg(long)]
    contact: Option<String>,
}

pub(crate) fn run(app: &App, args: Args) -> Result<Exit> {
    let workspace =
        Workspace::init(args.dir.as_ref().unwrap_or(&app.workspace), args.contact.as_deref())?;
    if app.json {
        output::json([serde_json::json!({ "workspace": workspace.root() })])?;
        return Ok(Exit::Done);
    }
    output::line(format!("Made a workspace in {}.", workspace.root().display()))?;
    if args.contact.is_none() {
        output::line("Set `contact` in pricetrail.toml: it tells sites who is asking.")?;
    }
    output::line(
        "Next, in that folder: pricetrail site add NAME SHOP_URL --country DE --locale de-DE --currency EUR",
    )?;
    Ok(Exit::Done)
}
