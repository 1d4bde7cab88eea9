use std::net::{IpAddr, Ipv4Addr};

use anyhow::Result;
use pricetrail_history::Services;
use pricetrail_serve::{Access, Dashboard};

use crate::args::signer;
use crate::{App, Exit, logging, output};

pub(super) const DEFAULT_PORT: u16 = 8080;

#[derive(clap::Args)]
#[command(
    after_help = "It shows what `transform` last published, and notices the next one by itself.\n\nExamples:\n  pricetrail serve\n  pricetrail serve --review --by ann@example.com\n  PRICETRAIL_TOKEN=... pricetrail serve --bind 0.0.0.0 --allow-host prices.example.com"
)]
pub(crate) struct Args {
    /// The port; 0 takes any free one
    #[arg(long, default_value_t = DEFAULT_PORT)]
    port: u16,
    /// The address to listen on. Any but loopback needs a token or --proxy-header
    #[arg(long, value_name = "IP", default_value_t = Ipv4Addr::LOCALHOST.into())]
    bind: IpAddr,
    /// A name that it is reached by, besides localhost (repeatable). This too needs one of them
    #[arg(long = "allow-host", value_name = "NAME", value_delimiter = ',')]
    hosts: Vec<String>,
    /// What clients must present. Prefer the variable, which other users cannot see
    #[arg(long, env = "PRICETRAIL_TOKEN", hide_env_values = true)]
    token: Option<String>,
    /// State that only an identity-aware proxy reaches the port, and names the user in this header
    #[arg(long, value_name = "HEADER")]
    proxy_header: Option<String>,
    /// Add the match review, which appends decisions to the archive
    #[arg(long)]
    review: bool,
    /// Who signs those decisions, unless the proxy names the user [default: your login name]
    #[arg(long, value_name = "NAME", env = "PRICETRAIL_USER")]
    by: Option<String>,
}

pub(crate) async fn run(app: &App, args: Args) -> Result<Exit> {
    let Args { port, bind, hosts, token, proxy_header, review, by } = args;
    // A file or a secret that holds the token often ends in a line break.
    let token = token.map(|token| token.trim().to_owned());
    let access = Access { address: (bind, port).into(), hosts, token, proxy_header };
    let reviewer = review.then(|| signer(by.filter(|name| !name.trim().is_empty()))).transpose()?;
    serve(app, app.services().await?, access, reviewer).await
}

/// Serves until it is asked to stop.
pub(super) async fn serve(
    app: &App,
    services: Services,
    access: Access,
    reviewer: Option<String>,
) -> Result<Exit> {
    let dashboard = Dashboard::open(services, access, reviewer).await?;
    let url = format!("http://{}/", dashboard.address()?);
    match app.json {
        true => output::json([serde_json::json!({ "url": url })])?,
        false => output::line(format!("The dashboard is at {url}"))?,
    }
    logging::note("Ctrl-C stops it.");
    tokio::select! {
        result = dashboard.run() => result?,
        result = super::collect::signalled() => result?,
    }
    Ok(Exit::Done)
}
