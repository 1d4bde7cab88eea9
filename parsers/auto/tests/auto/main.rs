//! Automatic extraction, from whole pages to readings.

#![allow(clippy::unwrap_used, clippy::print_stderr)]

mod amounts;
mod apparel;
mod corpus;
mod departures;
mod markup;
mod outcomes;
mod platforms;
mod soup;
mod storefronts;
mod themes;
mod trips;
mod visible;

use pricetrail_page::{Field, Input, Mode, Offer, Page, Reading};

const URL: &str = "https://shop.example/products/wool-cap";

/// Reads a page in both modes, and checks what must hold of every reading.
#[track_caller]
fn read_input(input: &Input) -> Reading {
    let page = Page::new(input, Mode::Read);
    let reading = pricetrail_auto::extract(&page);
    let explained = pricetrail_auto::extract(&Page::new(input, Mode::Explain));
    assert_eq!(Reading { attempts: Vec::new(), ..explained }, reading);
    let mut ids = std::collections::BTreeSet::new();
    for offer in &reading.offers {
        assert!(ids.insert((&offer.url, &offer.departure_date, &offer.variant)), "{offer:?}");
        for &field in Field::ALL.iter().filter(|&&field| offer.get(field).is_some()) {
            let span = offer.source(field).unwrap().span;
            assert!(span.is_none_or(|span| page.text().get(span.range()).is_some()));
            assert!(span.is_some() || field == Field::Currency, "{field:?} has no span");
        }
    }
    reading
}

#[track_caller]
fn read(html: &str) -> Reading {
    read_input(&Input::sample(URL, html))
}

/// Reads a page of a site with this locale and its currency.
#[track_caller]
fn read_in(locale: &str, html: &str) -> Reading {
    let currency = locale.parse::<pricetrail_values::Locale>().unwrap().currency().unwrap();
    let (locale, currency) = (Some(locale.into()), Some(currency.to_string()));
    read_input(&Input { locale, currency, ..Input::sample(URL, html) })
}

/// The named fields or extras of each offer, as `a b; c d`, with `-` for an empty one.
fn table(reading: &Reading, names: &str) -> String {
    let cell = |offer: &Offer, name: &str| match name.strip_prefix("extra.") {
        Some(extra) => offer.extra(extra).map(String::from),
        None => {
            let field = Field::ALL.iter().find(|field| field.name() == name).unwrap();
            offer.get(*field).map(|value| value.to_string())
        }
    };
    let rows = reading.offers.iter().map(|offer| {
        let cells = names.split(' ').map(|name| cell(offer, name).unwrap_or("-".into()));
        cells.collect::<Vec<_>>().join(" ")
    });
    rows.collect::<Vec<_>>().join("; ")
}

#[track_caller]
fn expect_in(locale: &str, html: &str, names: &str, expected: &str) {
    let reading = read_in(locale, html);
    assert_eq!(table(&reading, names), expected, "{:?} in {html}", reading.warnings);
}

#[track_caller]
fn expect(html: &str, names: &str, expected: &str) {
    let reading = read(html);
    assert_eq!(table(&reading, names), expected, "{:?} in {html}", reading.warnings);
}

fn json_ld(json: &str) -> String {
    format!(r#"<script type="application/ld+json">{json}</script>"#)
}

/// The JSON-LD of a wool cap with these offers.
fn cap(offers: &str) -> String {
    json_ld(&format!(r#"{{"@type":"Product","name":"Wool cap","sku":"CAP","offers":{offers}}}"#))
}
