//! `prove` and `verify`.

mod describe;

use std::collections::HashSet;
use std::path::PathBuf;

use anyhow::{Context, Result};
use futures::TryStreamExt;
use jiff::civil::Date;
use pricetrail_archive::Belief;
use pricetrail_evidence::{
    ADVICE_CANNOT_PROVE, ADVICE_PROVES, CANNOT_PROVE, LaterFormat, MAX_BUNDLE_BYTES, PROVES,
    Question, Subject, Verified, observations_at, prove, prove_advice, prove_span, verify,
};
use pricetrail_history::{Scope, Services};
use pricetrail_model::{DateRange, Head, Observation, ObservationId, Period, SiteId, UsageError};
use pricetrail_sandbox::{HostFailure, Sandbox};
use pricetrail_tables::recommendation::RecommendationId;
use pricetrail_timestamp::Roots;
use url::Url;

use self::describe::describe;
use crate::output::{self, count, printable};
use crate::{App, Exit, logging};

const SPAN_PROVES: &str = "The modules in this bundle, run on the pages in it, give exactly these prices. \
    Its manifests list no other capture of the page in those days.";
const SPAN_CANNOT_PROVE: &str = "That the price was never lower between the captures.";

#[derive(Clone)]
enum Id {
    Price(ObservationId),
    Advice(RecommendationId),
}

impl std::str::FromStr for Id {
    type Err = UsageError;

    fn from_str(text: &str) -> Result<Self, UsageError> {
        // A site's name may begin as a recommendation's id does, but a point follows it.
        match text.to_lowercase().starts_with(RecommendationId::PREFIX) && !text.contains('.') {
            true => text.parse().map(Self::Advice),
            false => text.parse().map(Self::Price),
        }
    }
}

#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  pricetrail prove alpine.2027-W01.6f1c... --out evidence.zip\n  pricetrail prove rec-3-9b2e... --out advice.zip\n  pricetrail prove --url https://www.example.com/tours/alps --on 2027-01-06 --departure 2027-04-03 --out evidence.zip\n  pricetrail prove --url https://www.example.com/p/cap --from 2027-01-01 --to 2027-01-30 --out span.zip",
    group = clap::ArgGroup::new("days").args(["on", "from"])
)]
pub(crate) struct ProveArgs {
    /// An observation, as `rows` shows it, or a recommendation, as `advise list` does
    #[arg(value_name = "ID", required_unless_present = "url", conflicts_with = "url")]
    id: Option<Id>,
    /// Find it by its page instead
    #[arg(long, requires = "days")]
    url: Option<Url>,
    /// A day of the period in question, or a weekly site's week
    #[arg(long, value_name = "DATE", requires = "url")]
    on: Option<Period>,
    /// The first day of a span, to prove each capture, the gaps and the lowest price
    #[arg(long, value_name = "DATE", requires_all = ["url", "to"])]
    from: Option<Period>,
    /// The last day of the span
    #[arg(long, value_name = "DATE", requires = "from", conflicts_with = "on")]
    to: Option<Period>,
    /// Which departure, if the page has several
    #[arg(long, value_name = "DATE", requires = "url")]
    departure: Option<Date>,
    /// Which variant, size, colour or SKU, if the page has several
    #[arg(long, requires = "url")]
    variant: Option<String>,
    /// Which site, if several share the URL
    #[arg(long, requires = "url")]
    site: Option<SiteId>,
    /// The zip to write
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
}

#[derive(clap::Args)]
#[command(
    after_help = "It needs no workspace or network, and exits with 3 if any part of the proof was altered, or if the bundle's report was and --report is not given.\n\nExample:\n  pricetrail verify evidence.zip"
)]
pub(crate) struct VerifyArgs {
    /// A zip that `prove` wrote
    file: PathBuf,
    /// A head kept elsewhere, which must vouch for the bundle (repeatable)
    #[arg(long = "head", value_name = "SITE:SEQUENCE:SHA256")]
    heads: Vec<Head>,
    /// Require a timestamp for each page, whose signer a root in this PEM file vouches for
    #[arg(long, value_name = "FILE")]
    timestamp_root: Option<PathBuf>,
    /// Write the report anew, from what was verified
    #[arg(long, value_name = "FILE")]
    report: Option<PathBuf>,
}

pub(crate) async fn make(app: &App, args: ProveArgs) -> Result<Exit> {
    let services = app.services().await?;
    let (proof, zip) = bundle(&services, &args).await?;
    std::fs::write(&args.out, zip)
        .with_context(|| format!("cannot write {}", args.out.display()))?;
    if app.json {
        output::json([&proof])?;
    } else {
        describe(&proof)?;
        output::line(format!(
            "\nWrote {0}. Its report.html is for reading; `pricetrail verify {0}` checks it anywhere.",
            args.out.display()
        ))?;
    }
    Ok(Exit::attention_if(matches!(&proof, Subject::Span(span) if span.caution().is_some())))
}

async fn bundle(services: &Services, args: &ProveArgs) -> Result<(Subject, Vec<u8>)> {
    let id = match (&args.url, args.on, args.from.zip(args.to)) {
        (Some(url), _, Some((from, to))) => {
            return span(services, url, (from.first_day(), to.last_day()), args).await;
        }
        (Some(url), Some(on), None) => {
            let day = Some(on.first_day());
            let range = DateRange { from: day, to: day };
            let rows = observations_at(services, url, range, args.site.as_slice()).await?;
            let when = format!("in the period of {}", on.first_day());
            Id::Price(choose(rows, url, &when, args)?.observation_id)
        }
        _ => args.id.clone().context("name an observation, or --url and its days")?,
    };
    Ok(match id {
        Id::Price(id) => {
            let (proof, zip) = prove(services, &id).await?;
            (Subject::Price(proof.into()), zip)
        }
        Id::Advice(id) => {
            let (proof, zip) = prove_advice(services, &id).await?;
            (Subject::Advice(proof.into()), zip)
        }
    })
}

async fn span(
    services: &Services,
    url: &Url,
    (from, to): (Date, Date),
    args: &ProveArgs,
) -> Result<(Subject, Vec<u8>)> {
    Question::check_days(from, to)?;
    let range = DateRange { from: Some(from), to: Some(to) };
    let mut rows = observations_at(services, url, range, args.site.as_slice()).await?;
    rows.retain(|row| range.contains(row.captured_at));
    let Observation { site, offer_id, offer, .. } =
        choose(rows.clone(), url, &format!("from {from} to {to}"), args)?;
    rows.retain(|row| row.offer_id == offer_id);
    let question = Question {
        site,
        url: url.clone(),
        offer_id,
        departure_date: offer.departure_date,
        from,
        to,
    };
    let (proof, zip) = prove_span(services, question, &rows).await?;
    Ok((Subject::Span(proof.into()), zip))
}

/// Proves the demo's first markdown, which the release from before the redesign read.
pub(super) async fn in_demo(services: &Services) -> Result<()> {
    let scope = Scope { sites: vec!["fjordwear".parse()?], ..Scope::default() };
    let rows = services.observations(&scope, Belief::Best).try_concat().await?;
    let markdown = rows
        .iter()
        .find(|row| row.offer.regular_price.is_some())
        .context("the demo has no markdown")?;
    let (proof, zip) = prove(services, &markdown.observation_id).await?;
    std::fs::write(services.workspace.root().join("evidence.zip"), zip)?;
    let row = &proof.observation;
    output::line(format!(
        "Proved in evidence.zip: {} cost {} in {}, as {} read it then.",
        row.offer.name.as_deref().unwrap_or_default(),
        row.offer.price_text().unwrap_or_default(),
        row.period,
        row.release
    ))
}

/// The first row of the offer that the arguments pick. `when` says which days the rows are from.
fn choose(
    mut rows: Vec<Observation>,
    url: &Url,
    when: &str,
    args: &ProveArgs,
) -> Result<Observation> {
    let mut offers = HashSet::new();
    rows.retain(|row| offers.insert(row.offer_id.clone()));
    let on_page = choices(&rows);
    rows.retain(|row| args.departure.is_none_or(|date| row.offer.departure_date == Some(date)));
    if let Some(wanted) = &args.variant {
        let is_exact = |row: &Observation| row.offer.variant.as_ref() == Some(wanted);
        let is_like = |Observation { offer, .. }: &Observation| {
            let mut names =
                [&offer.variant, &offer.size, &offer.colour, &offer.sku].into_iter().flatten();
            names.any(|name| name.to_lowercase() == wanted.to_lowercase())
        };
        match rows.iter().any(is_exact) {
            true => rows.retain(is_exact),
            false => rows.retain(is_like),
        }
    }
    let Some(first) = rows.first() else {
        return Err(UsageError::new(match on_page {
            None => format!("there is no observation of {url} {when}: `pricetrail runs list` shows what was collected"),
            Some(choices) => format!("{url} has no such departure or variant {when}. It has {choices}, apart from any in `pricetrail held list`"),
        })
        .into());
    };
    if rows.iter().any(|row| row.site != first.site) {
        let sites: std::collections::BTreeSet<&str> =
            rows.iter().map(|row| row.site.as_str()).collect();
        return Err(UsageError::new(format!(
            "several sites collect {url}: choose with --site among {}",
            Vec::from_iter(sites).join(", ")
        ))
        .into());
    }
    if let Some(choices) = choices(&rows).filter(|_| rows.len() > 1) {
        logging::note(&format!(
            "The page had {choices}. This is the first; --departure or --variant picks another."
        ));
    }
    Ok(first.clone())
}

/// How many offers there are, and what tells the first few apart.
fn choices(rows: &[Observation]) -> Option<String> {
    const SHOWN: usize = 12;

    let names = rows.iter().map(|row| row.offer.which()).filter(|name| !name.is_empty());
    let names = printable(&names.take(SHOWN).collect::<Vec<_>>().join(", ")).to_string();
    let offers = count(rows.len(), "offer");
    match rows.len() {
        0 => None,
        _ if names.is_empty() => Some(offers),
        1..=SHOWN => Some(format!("{offers}: {names}")),
        _ => Some(format!("{offers}, such as {names}")),
    }
}

pub(crate) async fn check(app: &App, args: VerifyArgs) -> Result<Exit> {
    let unreadable =
        |error| UsageError::new(format!("cannot read {}: {error}", args.file.display()));
    if args.file.metadata().map_err(unreadable)?.len() > MAX_BUNDLE_BYTES {
        return Err(
            UsageError::new(format!("{} is over the limit of 1 GiB", args.file.display())).into()
        );
    }
    let roots = args.timestamp_root.as_deref().map(Roots::read).transpose()?;
    let (zip, sandbox) =
        (std::fs::read(&args.file).map_err(unreadable)?, Sandbox::new(&app.sandbox())?);
    // What this machine or this release cannot do says nothing against the bundle.
    let verified = match verify(&zip, &sandbox) {
        Err(error) if error.is::<HostFailure>() => return Err(error),
        Err(error) if error.is::<LaterFormat>() => {
            return Err(UsageError::new(format!("{error:#}")).into());
        }
        checked => checked,
    };
    let verified = verified.and_then(|verified| {
        args.heads.iter().try_for_each(|kept| verified.subject.check_head(kept))?;
        roots.iter().try_for_each(|roots| verified.subject.check_timestamps(roots))?;
        Ok(verified)
    });
    if let (Ok(verified), Some(path)) = (&verified, &args.report) {
        std::fs::write(path, &verified.report)
            .with_context(|| format!("cannot write {}", path.display()))?;
    }
    match (&verified, app.json) {
        (Ok(Verified { subject, report_vouched_for, .. }), true) => output::json([
            serde_json::json!({ "verified": true, "report_vouched_for": report_vouched_for, "timestamps_rooted": roots.is_some(), "proof": subject }),
        ])?,
        (Err(error), true) => output::json([
            serde_json::json!({ "verified": false, "problem": format!("{error:#}") }),
        ])?,
        (Ok(verified), false) => vouch(verified, roots.is_some())?,
        (Err(error), false) => output::line(format!(
            "{} {}",
            console::style("Not verified:").red().bold(),
            printable(&format!("{error:#}"))
        ))?,
    }
    // Nobody should go on to read a report that was edited.
    let has_sound_report =
        |verified: Verified| verified.report_vouched_for || args.report.is_some();
    Ok(Exit::attention_if(!verified.is_ok_and(has_sound_report)))
}

fn vouch(verified: &Verified, is_rooted: bool) -> Result<()> {
    describe(&verified.subject)?;
    let (proves, cannot) = match verified.subject {
        Subject::Price(_) => (PROVES, CANNOT_PROVE.to_owned()),
        Subject::Span(_) => (SPAN_PROVES, format!("{SPAN_CANNOT_PROVE} {CANNOT_PROVE}")),
        Subject::Advice(_) => (ADVICE_PROVES, format!("{ADVICE_CANNOT_PROVE} {CANNOT_PROVE}")),
    };
    let verdict =
        if verified.report_vouched_for { "Verified." } else { "Verified, apart from report.html." };
    let verdict = console::style(verdict).green().bold();
    output::line(format!("\n{verdict} {proves}\nIt cannot prove: {cannot}"))?;
    if is_rooted {
        output::line(
            "The root vouches for each timestamp, so each page existed by the time that its timestamp states.",
        )?;
    } else if verified.subject.prices().iter().any(|proof| proof.timestamp.is_some()) {
        output::line(
            "Anyone may have signed its timestamps: check them with --timestamp-root FILE.",
        )?;
    }
    if verified.report_vouched_for {
        return Ok(());
    }
    output::line(format!(
        "\n{} someone edited it. Rely on the lines above, or on the report that --report FILE writes.",
        console::style("Its report.html is not vouched for:").yellow().bold()
    ))
}
