//! Automatic extraction, from whole pages to readings.

#![allow(clippy::unwrap_used, clippy::print_stderr)]

mod amounts;
mod corpus;
mod markup;
mod outcomes;
mod platforms;
mod soup;
mod themes;
mod trips;
mod visible;

use pricetrail_page::{Field, Input, Mode, Page, Reading};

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

/// The named fields of each offer, as `a b; c d`, with `-` for an empty field.
fn table(reading: &Reading, names: &str) -> String {
    let field = |name| *Field::ALL.iter().find(|field| field.name() == name).unwrap();
    let rows = reading.offers.iter().map(|offer| {
        let cell = |name| offer.get(field(name)).map_or("-".into(), |value| value.to_string());
        names.split(' ').map(cell).collect::<Vec<_>>().join(" ")
    });
    rows.collect::<Vec<_>>().join("; ")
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
