//! Lists what each source had for each field, and why it was not used.

use std::collections::BTreeSet;

use pricetrail_page::{Attempt, Field, Offer, Page, Source};

use crate::fields::amount;
use crate::model::{Evidence, Sign};
use crate::pricing::RULE;
use crate::ranking::{Candidate, Ranking, Verdict};
use crate::shown::{Shown, View};

/// Records an attempt for every value that was used, and for those that lost to them.
pub(crate) fn record(
    page: &Page<'_>,
    tried: &[Vec<Offer>],
    view: &View<'_>,
    shown: &Shown<'_>,
    offers: &[Offer],
    ranking: &Ranking<'_>,
) {
    let identity = |source: &Source| (source.field.clone(), source.span.map(|s| (s.start, s.end)));
    let mut seen = BTreeSet::new();
    let used = offers.iter().zip(0..).map(|(offer, index)| (offer, Some(index)));
    for (offer, index) in used.chain(tried.iter().flatten().map(|offer| (offer, None))) {
        for &field in Field::ALL {
            let Some(source) = offer.source(field) else { continue };
            if !seen.insert(identity(source)) && index.is_none() {
                continue;
            }
            page.attempt(|| Attempt {
                offer: index,
                field: source.field.clone(),
                rule: source.rule.clone(),
                text: offer.get(field).map(|value| value.to_string()),
                span: source.span,
                rejected: index.is_none().then(|| why_unused(field, offer, ranking)),
            });
        }
    }
    let reject = |text: String, span, why: &str| {
        page.attempt(|| Attempt {
            offer: None,
            field: Field::Price.name().to_owned(),
            rule: RULE.to_owned(),
            text: Some(text),
            span: Some(span),
            rejected: Some(why.to_owned()),
        });
    };
    for candidate in &ranking.candidates {
        let Some(tag) = candidate.tag else { continue };
        let place = Some((tag.span.start, tag.span.end));
        if !["price", "regular_price"].iter().any(|&f| seen.contains(&(f.to_owned(), place))) {
            reject(tag.price.amount.to_string(), tag.span, &objection(candidate, ranking));
        }
    }
    for line in shown.prices.foreign.iter().map(|&index| &view.lines[index]) {
        reject(line.text.to_string(), line.span(), "it belongs to another product");
    }
}

/// Records why the page is not taken for one product's.
pub(crate) fn record_refusal(page: &Page<'_>, evidence: &Evidence) {
    page.attempt(|| {
        let mut against: Vec<_> = evidence.points().filter(|point| point.1 < 0).collect();
        against.retain(|point| point.0 != Sign::AnyPage);
        against.sort_by_key(|point| point.1);
        let reasons = against.iter().take(3).map(|point| format!("; it {}", point.0.says()));
        Attempt {
            offer: None,
            field: "outcome".to_owned(),
            rule: "page".to_owned(),
            text: None,
            span: None,
            rejected: Some(format!(
                "too little speaks for one product{}",
                reasons.collect::<String>()
            )),
        }
    });
}

fn why_unused(field: Field, offer: &Offer, ranking: &Ranking<'_>) -> String {
    let price = amount(&offer.price).filter(|_| field == Field::Price);
    let mut stated = ranking.candidates.iter().filter(|each| Some(each.amount) == price);
    stated.next().map_or("another source came first".to_owned(), |each| objection(each, ranking))
}

/// The one sign that does most to put a candidate behind the best.
fn objection(candidate: &Candidate<'_>, ranking: &Ranking<'_>) -> String {
    let best = match ranking.verdict() {
        Verdict::Clear(best) if best.amount == candidate.amount => {
            return "another source or place gives the same amount".to_owned();
        }
        Verdict::Close(best, rival) if [best.amount, rival.amount].contains(&candidate.amount) => {
            return format!("{} and {} are about as likely", best.amount, rival.amount);
        }
        Verdict::Clear(best) | Verdict::Close(best, _) => Some(best),
        Verdict::Nothing => None,
    };
    // A label says more to a reader than a place or a proportion does.
    if let Some((label, _)) = candidate.evidence.points().find(|point| point.0.is_label()) {
        return format!("it {}", label.says());
    }
    let own = candidate.evidence.points().filter(|point| point.0 != Sign::Shown);
    let flaw = own.min_by_key(|point| point.1).filter(|point| point.1 < 0);
    let merit = best.and_then(|best| Some((best, best.evidence.advantage(&candidate.evidence)?)));
    match (flaw, merit) {
        (Some((sign, points)), _) if merit.is_none_or(|(_, lead)| -2 * points >= lead.1) => {
            format!("it {}", sign.says())
        }
        (_, Some((best, (sign, _)))) => format!("{} {}", best.amount, sign.says()),
        _ => "too little speaks for it".to_owned(),
    }
}
