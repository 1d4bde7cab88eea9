//! Whole product boxes in many shops' styles, from the files in `themes/`.
//!
//! Each case opens with `<!-- case: NAME = PRICE REGULAR_PRICE SKU AVAILABILITY -->`.

use crate::{read, table};

fn framed(html: &str) -> String {
    include_str!("themes/frame.html").replace("<!-- page -->", html)
}

#[track_caller]
fn check(file: &str) {
    let mistake = |case: &str| {
        let (heading, html) = case.split_once(" -->").unwrap();
        let (name, expected) = heading.split_once(" = ").unwrap();
        let found = table(&read(&framed(html)), "price regular_price sku availability");
        (found != expected).then(|| format!("{name}: {found}, not {expected}"))
    };
    let cases: Vec<_> = file.split("<!-- case: ").skip(1).collect();
    let mistakes: Vec<_> = cases.iter().copied().filter_map(mistake).collect();
    assert!(!cases.is_empty() && mistakes.is_empty(), "{mistakes:#?}");
}

#[test]
fn default_themes_of_shop_software() {
    check(include_str!("themes/platforms.html"));
}

#[test]
fn large_retailers() {
    check(include_str!("themes/retailers.html"));
}

#[test]
fn small_shops_in_many_countries() {
    check(include_str!("themes/countries.html"));
}

#[test]
fn hand_made_shops() {
    check(include_str!("themes/custom.html"));
}
