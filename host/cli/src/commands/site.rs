mod trial;

use anyhow::Result;
use pricetrail_collect::{SiteStanding, standings, unblock};
use pricetrail_model::{Cadence, Clock, SiteId, utc_day};
use pricetrail_registry::{Country, Currency, HttpUrl, LegalStatus, Locale, NewSite};
use url::Url;

use crate::args::SignatureArgs;
use crate::output::{self, or_blank, printable};
use crate::{App, Exit, logging};

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    /// Add a site. It gets no request until it is approved
    Add(Add),
    /// Look at a site with a few dozen requests, and work out how to collect it
    Try(trial::Args),
    /// Show each site's approval, block, release and size
    List,
    /// Give a site another name. It keeps its id, history, parser, matches and any block
    #[command(after_help = "Example:\n  pricetrail site rename alpine alpine-de")]
    Rename {
        /// The site
        site: SiteId,
        /// Its new name
        name: SiteId,
    },
    /// Stop collecting a site. Its history stays, and advice no longer rests on it
    Retire {
        /// The site
        site: SiteId,
    },
    /// Lift the block on a site, and on every site that shares its host
    Unblock(Unblock),
}

#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  pricetrail site add alpine https://www.example.com/sitemap.xml --include '^/tours/' \\\n    --country DE --locale de-DE --currency EUR --approved-by legal@example.com"
)]
pub(crate) struct Add {
    /// Its name: lower-case letters, digits, - and _
    site: SiteId,
    /// The shop's address, or sitemaps or pages to start from
    #[arg(required = true, value_name = "URL")]
    start: Vec<HttpUrl>,
    /// Where it sells, such as DE
    #[arg(long)]
    country: Country,
    /// How it writes numbers and dates, such as de-DE
    #[arg(long)]
    locale: Locale,
    /// Its currency, such as EUR
    #[arg(long)]
    currency: Currency,
    /// weekly or daily
    #[arg(long, default_value = "weekly")]
    cadence: Cadence,
    /// Collect only paths that match this regular expression (repeatable)
    #[arg(long, value_name = "REGEX")]
    include: Vec<String>,
    /// Never request paths that match this regular expression (repeatable)
    #[arg(long, value_name = "REGEX")]
    exclude: Vec<String>,
    /// Approve a further origin, such as an API's (repeatable)
    #[arg(long, value_name = "URL")]
    origin: Vec<HttpUrl>,
    /// Who approved collecting it, as of today
    #[arg(long, value_name = "NAME")]
    approved_by: Option<String>,
}

#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  pricetrail site unblock alpine --by legal@example.com --reason 'only /members is closed' --exclude-blocked"
)]
pub(crate) struct Unblock {
    site: SiteId,
    #[command(flatten)]
    signature: SignatureArgs,
    /// Never request this URL again (repeatable)
    #[arg(long, value_name = "URL")]
    exclude: Vec<Url>,
    /// Never request the URL that met the block again
    #[arg(long)]
    exclude_blocked: bool,
}

impl Command {
    pub(crate) async fn run(self, app: &App) -> Result<Exit> {
        match self {
            Self::Add(args) => add(app, args),
            Self::Try(args) => trial::run(app, args).await,
            Self::List => list(app).await,
            Self::Rename { site, name } => rename(app, &site, &name).await,
            Self::Retire { site } => retire(app, &site).await,
            Self::Unblock(args) => lift(app, args).await,
        }
    }
}

fn add(
    app: &App,
    Add { site, start, country, locale, currency, cadence, include, exclude, origin, approved_by }: Add,
) -> Result<Exit> {
    let today = utc_day(Clock::system().now());
    let new = NewSite {
        start,
        origins: origin,
        include,
        exclude,
        country,
        locale,
        currency,
        cadence,
        approval: approved_by.map(|by| (by, today)),
    };
    let file = app.workspace()?.add_site(&site, &new)?;
    if app.json {
        output::json([serde_json::json!({ "site": site, "file": file })])?;
    } else if new.approval.is_some() {
        output::line(format!("Added sites/{site}.toml. Next: pricetrail site try {site}"))?;
    } else {
        output::line(format!(
            "Added sites/{site}.toml. It gets no request until its [legal] table says who approved it and when."
        ))?;
    }
    Ok(Exit::Done)
}

async fn rename(app: &App, site: &SiteId, name: &SiteId) -> Result<Exit> {
    let services = app.services().await?;
    let id = services.workspace.id_of(site);
    services.rename(site, name).await?;
    match app.json {
        true => output::json([serde_json::json!({ "site": id, "name": name })])?,
        false => output::line(format!("Renamed {site} to {name}. Its id stays {id}."))?,
    }
    Ok(Exit::Done)
}

async fn retire(app: &App, site: &SiteId) -> Result<Exit> {
    let workspace = app.services().await?.workspace;
    match (workspace.retire_site(site)?, app.json) {
        (_, true) => {
            output::json([serde_json::json!({ "site": workspace.id_of(site), "retired": true })])?
        }
        (true, _) => output::line(format!("Retired {site}. It gets no more requests."))?,
        (false, _) => output::line(format!("{site} was retired before."))?,
    }
    Ok(Exit::Done)
}

async fn list(app: &App) -> Result<Exit> {
    let services = app.services().await?;
    let registry = services.workspace.registry();
    let sites = standings(&services, &registry.sites).await?;
    if app.json {
        output::json(&sites)?;
    } else if sites.is_empty() && registry.mistakes.is_empty() {
        logging::note("There is no site yet: `pricetrail site add --help` shows how to add one.");
    } else {
        let cells = |site: &SiteStanding| {
            let status = match (&site.block, &site.refusal, site.legal) {
                _ if site.retired => "retired".into(),
                (Some(_), ..) => "blocked".into(),
                (_, Some(_), LegalStatus::Approved) => "not approved".into(),
                (.., legal) => legal.to_string(),
            };
            [
                site.name.to_string(),
                status,
                site.host.clone(),
                site.country.clone(),
                site.cadence.to_string(),
                or_blank(site.release),
                or_blank(site.pages),
                or_blank(site.last_period),
            ]
        };
        output::table(
            ["SITE", "STATUS", "HOST", "COUNTRY", "CADENCE", "RELEASE", "PAGES>", "LAST PERIOD"],
            sites.iter().map(cells),
        )?;
        for site in sites.iter().filter(|site| !site.retired) {
            let block = site.block.as_ref().map(ToString::to_string);
            for note in [&site.refusal, &block, &site.overrun].into_iter().flatten() {
                output::line(format!("{}: {}", site.name, printable(note)))?;
            }
        }
    }
    Ok(registry
        .mistakes
        .iter()
        .map(|mistake| Exit::report(&mistake.clone().into()))
        .max()
        .unwrap_or(Exit::Done))
}

async fn lift(app: &App, args: Unblock) -> Result<Exit> {
    let lifted = unblock(
        &app.services().await?,
        &args.site,
        args.signature.with_reason()?,
        &args.exclude,
        args.exclude_blocked,
    )
    .await?;
    for (site, block) in lifted {
        if app.json {
            output::json([serde_json::json!({ "site": site, "lifted": block })])?;
        } else {
            output::line(format!(
                "Unblocked {site} ({}). The next run resumes its period.",
                printable(&block.to_string())
            ))?;
        }
    }
    Ok(Exit::Done)
}
