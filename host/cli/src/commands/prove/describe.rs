//! What a bundle proves, in lines for a terminal.

use anyhow::Result;
use pricetrail_evidence::{AdviceProof, Proof, SpanProof, Subject};

use crate::output::{self, count, printable};

pub(super) fn describe(subject: &Subject) -> Result<()> {
    match subject {
        Subject::Price(proof) => describe_price(proof),
        Subject::Span(proof) => describe_span(proof),
        Subject::Advice(proof) => describe_advice(proof),
    }
}

fn describe_span(proof: &SpanProof) -> Result<()> {
    let (question, captures) = (&proof.question, count(proof.captures.len(), "capture"));
    let mut lines = vec![
        ("span", format!("{} to {}", question.from, question.to)),
        ("seen", format!("on {} of {}, in {captures}", proof.days_seen, count(proof.days, "day"))),
    ];
    lines.extend(proof.gaps.iter().map(|gap| match gap.from == gap.to {
        true => ("gap", format!("{}: {}", gap.from, gap.cause)),
        false => ("gap", format!("{} to {}: {}", gap.from, gap.to, gap.cause)),
    }));
    let flaws = proof.captures.iter().filter_map(|it| Some((it.captured_at, it.flaw?)));
    lines.extend(flaws.map(|(time, flaw)| ("uncounted", format!("{time}: {flaw}"))));
    lines.extend(proof.cheapest_others.iter().map(|other| {
        let price = output::or_blank(other.offer.price_text());
        ("left out", format!("the page's other offers, such as {} at {price}", other.offer.which()))
    }));
    labelled(&lines)?;
    proof.lowest().try_for_each(|price| {
        output::line(format!("\n{}:", proof.lowest_of(price).trim_end_matches(',')))
            .and_then(|()| describe_price(price))
    })?;
    proof.caution().into_iter().try_for_each(|caution| output::line(format!("\n{caution}")))
}

fn describe_advice(proof: &AdviceProof) -> Result<()> {
    let advice = &proof.recommendation.advice;
    labelled(&[
        ("id", proof.recommendation.id.to_string()),
        ("product", format!("{} {}", advice.name, output::or_blank(advice.colour.as_ref()))),
        ("advice", format!("{} in {}, on {}", advice.summary(), advice.country, advice.advised_on)),
        ("our low", format!("{} (previous 30 days)", advice.low(advice.lowest_price_30d))),
        ("rule", format!("{}, version {}", advice.rule, advice.rule_version)),
    ])?;
    proof.prices.iter().try_for_each(|price| output::line("").and_then(|()| describe_price(price)))
}

fn describe_price(proof: &Proof) -> Result<()> {
    let row = &proof.observation;
    let price =
        |offer: &pricetrail_model::Offer| offer.price_text().unwrap_or_else(|| "no price".into());
    let mut lines = vec![
        (
            "offer",
            format!(
                "{} {}",
                row.offer.name.as_deref().unwrap_or(&row.page_path),
                row.offer.which()
            ),
        ),
        ("price", price(&row.offer)),
        ("page", proof.capture.record.page.request.url.to_string()),
        (
            "captured",
            format!(
                "{}{}",
                row.captured_at,
                if proof.simulated {
                    " (simulated)"
                } else if row.imported {
                    " (by another tool)"
                } else {
                    ""
                }
            ),
        ),
        ("read by", format!("{} {}", row.site, row.release)),
    ];
    if proof.capture.record.is_rendered() {
        let answers = match proof.answers.len() {
            0 => "answers that were not kept".to_owned(),
            kept => format!("{} in the bundle", count(kept, "answer")),
        };
        lines.push(("rendered", format!("by a browser, from {answers}")));
    }
    let tokens = proof.timestamp.iter().map(|stamp| &stamp.token);
    lines
        .extend(tokens.map(|it| ("timestamp", format!("{}, signed as {}", it.time, it.authority))));
    lines.extend(proof.hold.iter().map(|hold| ("review", hold.to_string())));
    if let Some(correction) = proof.correction() {
        let now =
            correction.observation.as_ref().map_or("no such offer".into(), |row| price(&row.offer));
        lines.push(("corrected", format!("{} reads {now}", correction.release.version)));
    }
    lines.extend(proof.heads.iter().map(|head| ("head", head.to_string())));
    labelled(&lines)
}

fn labelled(lines: &[(&str, String)]) -> Result<()> {
    lines.iter().try_for_each(|(label, value)| {
        output::line(format!("{label:10}{}", printable(value.trim_end())))
    })
}
