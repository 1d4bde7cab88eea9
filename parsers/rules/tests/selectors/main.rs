//! Selectors files applied to pages.

#![allow(clippy::unwrap_used, reason = "the helpers of tests")]

mod automatic;
mod follow_ups;
mod mistakes;
mod reference;
mod values;

use pricetrail_page::{Field, FollowUp, Input, Method, Mode, Offer, Outcome, Page, Reading};
use pricetrail_page::{RequestKind, SelectorsError};

/// The capture that `docs/reference/selectors.md` describes.
fn input(body: &str) -> Input {
    let (locale, currency) = (Some("en-GB".to_owned()), Some("EUR".to_owned()));
    Input { locale, currency, ..Input::sample("https://shop.example/tours/alps", body) }
}

fn parse(selectors: &str, input: &Input, mode: Mode) -> Result<Reading, SelectorsError> {
    pricetrail_rules::parse(selectors, &mut Page::new(input, mode))
}

/// Reads a page, and checks what must hold for every reading.
fn read(selectors: &str, input: &Input) -> Reading {
    parse(selectors, input, Mode::Check).unwrap();
    let reading = parse(selectors, input, Mode::Read).unwrap();
    let explained = parse(selectors, input, Mode::Explain).unwrap();
    assert_eq!(Reading { attempts: Vec::new(), ..explained }, reading);
    let page = Page::new(input, Mode::Read);
    let mut spans = reading.offers.iter().flat_map(|offer| &offer.sources).filter_map(|s| s.span);
    assert!(spans.all(|span| page.text().get(span.range()).is_some()));
    reading
}

/// The reading of `body` by the selectors alone, without its first line if that is `offers`.
fn shown(selectors: &str, body: &str) -> String {
    let text = show(&read(&format!("auto = false\n{selectors}"), &input(body)));
    text.strip_prefix("offers\n").unwrap_or(&text).to_owned()
}

fn show(reading: &Reading) -> String {
    let mut lines = vec![match &reading.outcome {
        Outcome::Offers => "offers".to_owned(),
        Outcome::Listing => "listing".to_owned(),
        Outcome::Gone => "gone".to_owned(),
        Outcome::NotAProduct => "not_a_product".to_owned(),
        Outcome::Failed(why) => format!("failed: {why}"),
    }];
    lines.extend(reading.offers.iter().map(show_offer));
    lines.extend(reading.follow_ups.iter().map(show_request));
    lines.extend(reading.warnings.iter().map(|warning| format!("warning: {warning}")));
    lines.join("\n")
}

fn show_offer(offer: &Offer) -> String {
    let fields = Field::ALL.iter().filter_map(|&f| Some(format!("{}={}", f.name(), offer.get(f)?)));
    let extras = offer.extras.iter().map(|extra| format!("extra.{}={}", extra.name, extra.value));
    fields.chain(extras).collect::<Vec<_>>().join("; ")
}

fn show_request(request: &FollowUp) -> String {
    let kind = match request.kind {
        RequestKind::Page => "page",
        RequestKind::Continuation => "continuation",
        RequestKind::Api => "api",
    };
    let method = if request.method == Method::Get { "GET" } else { "POST" };
    let body = request.body.as_ref().map(|body| format!(" {body}")).unwrap_or_default();
    let context = request.context.as_ref().map(|c| format!(" carrying {c}")).unwrap_or_default();
    format!("{kind}: {method} {}{body}{context}", request.url)
}

fn show_mistake(selectors: &str) -> String {
    let error = parse(selectors, &input(""), Mode::Check).unwrap_err();
    format!("error at `{}`: {}", &selectors[error.span.unwrap().range()], error.message)
}
