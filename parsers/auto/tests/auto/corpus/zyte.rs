//! Zyte's benchmark, by its own rules of scoring. All its pages here are among the training pages.

use pricetrail_page::{Availability, Offer};
use pricetrail_values::Amount;
use serde_json::{Map, Value};

use super::{Tally, folder, offers, unzipped, without_markup};

const FIELDS: [&str; 3] = ["price", "sku", "availability"];

fn value(offer: &Offer, field: &str) -> Option<String> {
    match (field, offer.availability) {
        ("price", _) => offer.price.clone(),
        ("sku", _) => offer.sku.clone(),
        (_, Availability::OutOfStock) => Some("OutOfStock".into()),
        _ => Some("InStock".into()),
    }
}

#[test]
fn product_pages() {
    let Some([price, sku, availability]) = score("as sent", |body| body) else { return };
    // Three labels in pesos take a thousands separator for a decimal point.
    assert!(price.given - price.right <= 3);
    assert!(price.f1() >= 0.93 && sku.f1() >= 0.85 && availability.f1() >= 0.96);
}

#[test]
fn product_pages_by_what_is_on_show() {
    let Some([price, ..]) = score("without markup", without_markup) else { return };
    assert!(price.f1() >= 0.93);
}

fn score(title: &str, prepare: fn(Vec<u8>) -> Vec<u8>) -> Option<[Tally; 3]> {
    let folder = folder("product-pages")?;
    let labels: Map<String, Value> =
        serde_json::from_slice(&std::fs::read(folder.join("labels.json")).unwrap()).unwrap();
    let mut tallies = [Tally::default(); 3];
    let mut report = vec![format!("Zyte's pages {title}:")];
    for (id, label) in &labels {
        let body = prepare(unzipped(folder.join(format!("pages/{id}.html.gz"))));
        let offers = offers(label["url"].as_str().unwrap(), body);
        for (tally, field) in tallies.iter_mut().zip(FIELDS) {
            let found = offers.first().and_then(|offer| value(offer, field));
            let accepted = label[field].as_array().into_iter().flatten().filter_map(Value::as_str);
            let accepted: Vec<_> = accepted.map(str::trim).collect();
            let is_right = found.as_ref().is_some_and(|found| match field {
                "price" => accepted.iter().any(|each| each.parse::<Amount>() == found.parse()),
                _ => accepted.contains(&found.as_str()),
            });
            tally.add(is_right, found.is_some(), !accepted.is_empty());
            if !is_right && (found.is_some() || !accepted.is_empty()) {
                report.push(format!("{id} {field}: {found:?}, not {accepted:?}"));
            }
        }
    }
    report.extend(FIELDS.iter().zip(tallies).map(|(field, tally)| format!("{field}: {tally}")));
    eprintln!("{}", report.join("\n"));
    Some(tallies)
}
