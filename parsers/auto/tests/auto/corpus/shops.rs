//! Product pages, other pages and whole shops. Each has figures for the shops that the weights were
//! fitted to, and then for those that are held out.

use std::collections::BTreeMap;
use std::io::Read;
use std::path::Path;

use pricetrail_page::Availability;
use pricetrail_values::Amount;
use serde_json::Value;

use super::{Tally, folder, offers, unzipped, without_markup};

/// A third of the shops, by the same FNV-1a hash of their names as in `fit/corpus.py`.
fn is_held_out(url: &str) -> bool {
    let mut parts = url.split('/').nth(2).unwrap().rsplit('.').skip(1);
    let shop = parts.find(|part| !["co", "com", "org"].contains(part)).unwrap();
    let step = |hash: u64, byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
    (shop.bytes().fold(0xcbf2_9ce4_8422_2325, step) >> 32).is_multiple_of(3)
}

/// Each page's label, URL and body.
fn pages(folder: &Path) -> Vec<(Value, String, Vec<u8>)> {
    let page = |line: &str| {
        let label: Value = serde_json::from_str(line).unwrap();
        let body = unzipped(folder.join("pages").join(label["file"].as_str().unwrap()));
        let url = label["url"].as_str().unwrap().to_owned();
        (label, url, body)
    };
    std::fs::read_to_string(folder.join("labels.jsonl")).unwrap().lines().map(page).collect()
}

/// Counts an amount against the one or several that are `accepted`. Gives whether it is a mistake.
fn count(tally: &mut Tally, found: Option<&String>, accepted: &Value) -> bool {
    let accepted = accepted.as_array().map_or(std::slice::from_ref(accepted), Vec::as_slice);
    let accepted: Vec<Amount> =
        accepted.iter().map(|each| each.as_str().unwrap().parse().unwrap()).collect();
    let is_right = found.is_some_and(|found| accepted.contains(&found.parse().unwrap()));
    tally.add(is_right, found.is_some(), !accepted.is_empty());
    !is_right && (found.is_some() || !accepted.is_empty())
}

#[derive(Clone, Copy, Default)]
struct Scores {
    price: Tally,
    regular: Tally,
    apparel: u32,
    with_sizes: u32,
    with_stock_by_size: u32,
}

fn score(title: &str, prepare: fn(Vec<u8>) -> Vec<u8>) -> Option<[Scores; 2]> {
    let mut groups = [Scores::default(); 2];
    for (label, url, body) in pages(&folder("shop-pages")?) {
        let offers = offers(&url, prepare(body));
        let scores = &mut groups[usize::from(is_held_out(&url))];
        let price = offers.first().and_then(|offer| offer.price.as_ref());
        if count(&mut scores.price, price, &label["price"]) && !is_held_out(&url) {
            eprintln!("{} {title}: {price:?}, not {}", label["file"], label["price"]);
        }
        if !label["regular_price"].is_null() {
            let regular = offers.first().and_then(|offer| offer.regular_price.as_ref());
            count(&mut scores.regular, regular, &label["regular_price"]);
        }
        if label["kind"] == "apparel" {
            let sizes = || offers.iter().filter(|offer| offer.size.is_some());
            let stocked = sizes().filter(|size| size.availability != Availability::Unknown);
            scores.apparel += 1;
            scores.with_sizes += u32::from(sizes().count() > 0);
            scores.with_stock_by_size += u32::from(stocked.count() > 1);
        }
    }
    for (group, scores) in ["fitted", "held out"].iter().zip(groups) {
        let Scores { price, regular, apparel, with_sizes, with_stock_by_size } = scores;
        eprintln!(
            "Shops {group}, {title}:\n  price: {price}\n  regular price: {regular}\n  \
             of {apparel} apparel pages, {with_sizes} have sizes and {with_stock_by_size} stock by size"
        );
    }
    Some(groups)
}

#[test]
fn shop_pages() {
    let Some(groups) = score("as sent", |body| body) else { return };
    for (scores, floor) in groups.into_iter().zip([0.98, 0.95]) {
        assert!(scores.price.precision() >= floor && scores.price.recall() >= floor);
        assert!(scores.regular.recall() >= 0.85);
        assert!(2 * scores.with_sizes >= scores.apparel);
    }
}

#[test]
fn shop_pages_by_what_is_on_show() {
    for scores in score("without markup", without_markup).into_iter().flatten() {
        assert!(scores.price.precision() >= 0.93 && scores.price.recall() >= 0.85);
    }
}

#[test]
fn other_pages_are_not_priced() {
    let Some(folder) = folder("not-products") else { return };
    let mut groups = [(0, 0); 2];
    for (label, url, body) in pages(&folder) {
        let is_priced = offers(&url, body).iter().any(|offer| offer.price.is_some());
        let (priced, all) = &mut groups[usize::from(is_held_out(&url))];
        (*priced, *all) = (*priced + u32::from(is_priced), *all + 1);
        if is_priced && !is_held_out(&url) {
            eprintln!("{} is taken for a priced product", label["file"]);
        }
    }
    eprintln!("Other pages taken for a priced product, and all: {groups:?}");
    assert!(groups[0].0 <= 1 && groups[1].0 <= 3);
}

#[test]
fn whole_shops() {
    let Some(folder) = folder("whole-shops") else { return };
    // The first is held out.
    for (shop, precision, recall) in [("amazon", 0.97, 0.93), ("buy", 0.99, 0.99)] {
        let packed = std::fs::File::open(folder.join(format!("{shop}.tar.zst"))).unwrap();
        let mut archive =
            tar::Archive::new(ruzstd::decoding::StreamingDecoder::new(packed).unwrap());
        let mut files = BTreeMap::new();
        for mut entry in archive.entries().unwrap().map(Result::unwrap) {
            let name = entry.path().unwrap().file_name().unwrap().to_str().unwrap().to_owned();
            entry.read_to_end(files.entry(name).or_default()).unwrap();
        }
        let labels: BTreeMap<String, Value> =
            serde_json::from_slice(&files["prices.json"]).unwrap();
        let mut tally = Tally::default();
        for (name, accepted) in &labels {
            let offers =
                offers(&format!("https://www.{shop}.com/{name}"), files.remove(name).unwrap());
            count(&mut tally, offers.first().and_then(|offer| offer.price.as_ref()), accepted);
        }
        eprintln!("The whole shop {shop}: {tally}");
        assert!(tally.precision() >= precision && tally.recall() >= recall);
    }
}
