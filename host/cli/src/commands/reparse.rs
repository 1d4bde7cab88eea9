use anyhow::Result;
use futures::TryStreamExt;
use pricetrail_author::{Appended, Correction, Tally};
use pricetrail_history::Services;
use pricetrail_model::{Outcome, ReleaseChoice};
use pricetrail_replay::{Selection, reparse};

use super::parser::changes::print_diff;
use crate::args::{SelectionArgs, SignatureArgs};
use crate::bars::Bar;
use crate::logging;
use crate::output::{self, Rows, count, printable};
use crate::{App, Exit};

#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  pricetrail reparse --site alpine --from 2027-W01 --json\n  pricetrail reparse --site alpine --with latest\n  pricetrail reparse --site alpine --from 2027-W01 --to 2027-W04 --with v3 --append --reason \"v2 read the member price\""
)]
pub(crate) struct Args {
    #[command(flatten)]
    selection: SelectionArgs,
    /// Use this release (v3, or latest) instead of each capture's own
    #[arg(long, value_name = "RELEASE")]
    with: Option<ReleaseChoice>,
    /// Show what would change, then store the new readings as corrections. The old rows stay
    #[arg(long, requires = "with", conflicts_with = "sample")]
    append: bool,
    /// With --append: only show what would change
    #[arg(long, requires = "append")]
    dry_run: bool,
    /// With --append: also correct pages that would lose an offer or a price
    #[arg(long, requires = "append")]
    withdraw: bool,
    #[command(flatten)]
    signature: SignatureArgs,
}

pub(crate) async fn run(app: &App, args: Args) -> Result<Exit> {
    let (services, selection) = (app.services().await?, args.selection.selection()?);
    if let Some(with) = args.with.filter(|_| args.append) {
        return append(app, &services, &selection, with, &args).await;
    }
    let bar = Bar::show("parsing", &services.progress);
    let (mut readings, mut rows) =
        (reparse(&services, &selection, args.with).await?, Rows::new(app.json));
    let (mut pages, mut failed, mut first_failure) = (0, 0, None);
    while let Some((parsed, observations)) = readings.try_next().await? {
        pages += 1;
        if let (Outcome::Failed | Outcome::Aborted, Some(reason)) =
            (parsed.reading.outcome, &parsed.reading.reason)
        {
            failed += 1;
            first_failure.get_or_insert_with(|| {
                format!("{}: {}", parsed.record.page.request.url, printable(reason))
            });
        }
        rows.push(observations)?;
    }
    drop(bar);
    let mut summary =
        format!("Parsed {} into {}.", count(pages, "page"), count(rows.finish()?, "row"));
    let passed_over = services.progress.get().0.saturating_sub(pages + services.progress.damaged());
    if passed_over > 0 {
        summary += &format!(
            " Passed over {} in quarantine, replaced, lost or past retention.",
            count(passed_over, "page")
        );
    }
    if let Some(example) = first_failure {
        summary += &format!(" The parser failed on {failed}, for example {example}");
    }
    logging::note(&summary);
    Ok(Exit::after_damage(&services.progress))
}

async fn append(
    app: &App,
    services: &Services,
    selection: &Selection,
    with: ReleaseChoice,
    args: &Args,
) -> Result<Exit> {
    let signature = (!args.dry_run).then(|| args.signature.with_reason()).transpose()?;
    let _bar = Bar::show("parsing", &services.progress);
    let correction = Correction::plan(services, selection, with, args.withdraw).await?;
    if !app.json && correction.diff.pages > 0 {
        print_diff(&format!("From the stored readings to {with}"), &correction.diff, 3)?;
    }
    let appended = match signature {
        Some(signature) => correction.append(signature).await?,
        None => Appended::default(),
    };
    if app.json {
        let mut report = serde_json::to_value(&correction)?;
        report["appended"] = appended.readings.into();
        report["held"] = appended.held.into();
        report["changes_found"] = appended.changes.into();
        return output::json([report]).map(|()| Exit::after_damage(&services.progress));
    }
    let Tally { corrected, unchanged, kept } = correction.tally;
    let (verb, number) =
        if args.dry_run { ("Would append", corrected) } else { ("Appended", appended.readings) };
    let mut summary = format!("{verb} {}.", count(number, "reading"));
    if appended.held > 0 {
        summary += &format!(" Held {}: see `pricetrail held list`.", count(appended.held, "row"));
    }
    if appended.changes > 0 {
        summary +=
            &format!(" Found {} that a new parser had hidden.", count(appended.changes, "change"));
    }
    if unchanged > 0 {
        summary += &format!(" Nothing is new on {}.", count(unchanged, "page"));
    }
    if kept > 0 {
        summary += &format!(
            " Left {} alone, where {with} fails, repairs nothing, or loses offers or prices (which takes --withdraw).",
            count(kept, "page")
        );
    }
    output::line(summary)?;
    Ok(Exit::after_damage(&services.progress))
}
