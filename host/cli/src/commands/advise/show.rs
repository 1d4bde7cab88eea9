//! The published advice, as tables.

use std::collections::BTreeMap;

use anyhow::Result;
use pricetrail_history::Services;
use pricetrail_marts::{
    Action, AdviceStatus, AdviceTotal, Confidence, Elasticity, Recommendation, Silence, Stopped,
    Verdicts,
};
use pricetrail_pricing::advice::{Country, Rules, Selection, outlook, reason, today, totals};
use pricetrail_pricing::freshness::{Subject, current, latest};
use serde_json::{Value, json};

use crate::output::{self, count, or_blank, short};
use crate::{App, logging};

const TOO_FEW: &str = "too few outcomes";
/// The keys that `advise list --json` prints, in order.
const LISTED: &str = "recommendation_id advice_status country action advised_on valid_until \
    product_key name colour currency price new_price limited_by lowest_price_30d market_price \
    rule rule_version confidence outcome_status sales_ratio ended_by stock margin_given_up \
    weekly_units cover_weeks sell_through exit_date clearance usual_left least_left most_left \
    elasticity_source";

pub(super) async fn verdicts(
    app: &App,
    services: &Services,
    rules: &Rules,
    added: usize,
) -> Result<()> {
    let publication = latest(services, Subject::Advice).await?;
    let verdicts: Vec<Verdicts> = publication.rows(&services.work, |_| true).await?;
    if app.json {
        return output::json([json!({ "added": added, "verdicts": verdicts })]);
    }
    if verdicts.is_empty() {
        return output::line("No advice, since no product has a match: see `pricetrail match`.");
    }
    // A rule that fits nothing is shown too, since a misspelt category would pass unnoticed.
    let unused = |name: &&str| verdicts.iter().all(|row| row.rule.as_deref() != Some(*name));
    let mut counts: BTreeMap<_, u64> =
        rules.names().into_iter().filter(unused).map(|name| (("unused", name), 0)).collect();
    for row in &verdicts {
        let why = row.stopped_by.as_deref().map(reason).or(row.rule.as_deref());
        *counts.entry((&row.verdict, why.unwrap_or(reason("no_rule")))).or_default() +=
            row.product_count;
    }
    let cells = |((verdict, why), products): ((&str, &str), u64)| {
        [verdict.replace("no_rule", "none"), products.to_string(), why.to_owned()]
    };
    output::table(["ADVICE", "PRODUCTS>", "WHY"], counts.into_iter().map(cells))?;
    output::line(format!("Recorded {}.", count(added, "new recommendation")))
}

pub(super) async fn list(
    app: &App,
    services: &Services,
    which: Selection,
    all: bool,
) -> Result<()> {
    let today = today(services);
    let wanted = |row: &Recommendation| {
        which.has(&row.country, row.action.as_ref())
            && (all || row.status_on(today) == AdviceStatus::Open)
    };
    let subject = if all { Subject::Outcomes } else { Subject::Advice };
    let publication = current(services, subject).await?;
    let mut rows = publication.rows(&services.work, wanted).await?;
    rows.iter_mut().for_each(|row| row.age(today));
    if app.json {
        return output::json(rows.iter().map(listed));
    }
    let cells = |row: Recommendation| {
        let (status, outlook) = (row.advice_status.as_ref(), outlook(&row));
        let detail = row.outcome_status.as_deref().or(row.ended_by.as_deref().map(reason));
        let status = detail.map_or(status.into(), |detail| format!("{status}, {detail}"));
        let hold = if row.action == Action::Hold { row.action.as_ref() } else { "" };
        [
            row.country,
            format!("{} {}", short(&row.name), or_blank(row.colour)),
            row.price.to_string(),
            row.new_price.map_or(hold.into(), |price| price.to_string()),
            or_blank(row.market_price),
            row.lowest_price_30d
                .map_or(Recommendation::HISTORY_TOO_SHORT.into(), |low| low.to_string()),
            row.rule,
            or_blank(row.limited_by),
            or_blank(row.stock),
            or_blank(row.margin_given_up),
            or_blank(outlook),
            status,
            row.recommendation_id,
        ]
    };
    output::table(
        [
            "",
            "PRODUCT",
            "PRICE>",
            "ADVISED>",
            "MARKET>",
            "30-DAY LOW>",
            "RULE",
            "LIMITED BY",
            "UNITS>",
            "GIVES UP>",
            "BY THE EXIT DATE",
            "STATUS",
            "ID",
        ],
        rows.into_iter().map(cells),
    )?;
    let wanted = |part: &AdviceTotal| which.has(&part.country, part.action.as_ref());
    for total in totals(&publication.rows(&services.work, wanted).await?, Action::Markdown, today) {
        let AdviceTotal { country, currency, margin_given_up, unknown_stock_count, .. } = total;
        let unknown = (unknown_stock_count > 0)
            .then(|| format!(" The stock of {unknown_stock_count} is not known."));
        logging::note(&format!(
            "{country}: {} of {} give up {margin_given_up} {currency} of margin.{}",
            count(total.product_count, "open markdown"),
            count(total.stock, "unit"),
            or_blank(unknown),
        ));
    }
    Ok(())
}

fn listed(row: &Recommendation) -> Value {
    let mut whole = json!(row);
    whole["product_key"] = json!(row.product_key);
    LISTED.split_whitespace().map(|key| (key, whole[key].take())).collect()
}

pub(super) async fn stopped(
    app: &App,
    services: &Services,
    country: Option<Country>,
    verdict: Silence,
) -> Result<()> {
    let wanted = |row: &Stopped| {
        row.verdict == verdict && country.is_none_or(|country| country.code() == row.country)
    };
    let rows = current(services, Subject::Advice).await?.rows(&services.work, wanted).await?;
    if app.json {
        return output::json(rows);
    }
    let cells = |row: Stopped| {
        [
            row.country,
            format!("{} {}", short(&row.name), or_blank(row.colour)),
            or_blank(row.price),
            or_blank(row.market_price),
            or_blank(row.rule),
            reason(&row.stopped_by).to_owned(),
        ]
    };
    output::table(["", "PRODUCT", "PRICE>", "MARKET>", "RULE", "WHY"], rows.into_iter().map(cells))
}

pub(super) async fn outcomes(app: &App, services: &Services) -> Result<()> {
    let publication = current(services, Subject::Outcomes).await?;
    let rules: Vec<Confidence> = publication.rows(&services.work, |_| true).await?;
    let categories: Vec<Elasticity> = publication.rows(&services.work, |_| true).await?;
    if app.json {
        return output::json([json!({ "rules": rules, "categories": categories })]);
    }
    let estimate = |figures: [Option<f64>; 3]| match figures {
        [Some(value), Some(low), Some(high)] => format!("{value:.2} ({low:.2} to {high:.2})"),
        _ => TOO_FEW.to_owned(),
    };
    let cells = |row: Confidence| {
        [
            row.rule,
            format!("{}{}", row.rule_version, if row.is_in_force { "" } else { " (earlier)" }),
            row.applied_count.to_string(),
            row.outcome_count.to_string(),
            estimate([row.confidence, row.confidence_low, row.confidence_high]),
        ]
    };
    output::table(
        ["RULE", "VERSION", "APPLIED>", "MEASURED>", "CONFIDENCE"],
        rules.into_iter().map(cells),
    )?;
    output::line("")?;
    let cells = |row: Elasticity| {
        let is_borrowed = row.estimate_status == "vendor_history";
        [
            row.category.unwrap_or_else(|| "(none)".into()),
            row.outcome_count.to_string(),
            estimate([row.elasticity, row.elasticity_low, row.elasticity_high])
                + if is_borrowed { ", from a vendor's history" } else { "" },
        ]
    };
    output::table(["CATEGORY", "MEASURED>", "ELASTICITY"], categories.into_iter().map(cells))?;
    logging::note(
        "Intervals are at 95%. `pricetrail advise list --all` shows each outcome's state.",
    );
    Ok(())
}
