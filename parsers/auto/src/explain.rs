//! Lists what each source had for each field, and why it was not used.

use std::collections::BTreeSet;

use pricetrail_page::{Attempt, Field, Offer, Page, Source};

use crate::shown::{Shown, View};

/// Records an attempt for every value that was used, and for those that lost to them.
pub(crate) fn record(
    page: &Page<'_>,
    tried: &[Vec<Offer>],
    view: &View<'_>,
    shown: &Shown<'_>,
    offers: &[Offer],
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
                rejected: index.is_none().then(|| "another source came first".to_owned()),
            });
        }
    }
    let reject = |text: String, span, why: &str| {
        page.attempt(|| Attempt {
            offer: None,
            field: Field::Price.name().to_owned(),
            rule: "page price".to_owned(),
            text: Some(text),
            span: Some(span),
            rejected: Some(why.to_owned()),
        });
    };
    for tag in shown.prices.all() {
        let place = Some((tag.span.start, tag.span.end));
        if !["price", "regular_price"].iter().any(|&f| seen.contains(&(f.to_owned(), place))) {
            reject(tag.price.amount.to_string(), tag.span, tag.objection());
        }
    }
    for line in shown.prices.foreign.iter().map(|&index| &view.lines[index]) {
        reject(line.text.to_string(), line.span(), "it belongs to another product");
    }
}
