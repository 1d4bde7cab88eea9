use pricetrail_suggest::{Repair, Status, heal};

use crate::{ENGINE, example, prices, specimen};

const SELECTORS: &str =
    "auto = false\n[page]\nname = { xpath = '//h1' }\nprice = { css = '.price' }\n";

fn old(n: u32) -> String {
    format!("<h1>Coat {n}</h1><p class=price>€{}.90</p>", 100 + 10 * n)
}

fn repair(selectors: &str, old: impl Fn(u32) -> String, new: impl Fn(u32) -> String) -> Repair {
    let pair = |n: u32| example(selectors, specimen("en-IE", old(n)), specimen("en-IE", new(n)));
    heal(&ENGINE, selectors, &(0..8).map(pair).collect::<Vec<_>>()).unwrap()
}

#[test]
fn leaves_working_selectors_alone() {
    let repair = repair(SELECTORS, old, |n| old(n).replace("110", "115"));
    assert_eq!((repair.status, repair.selectors.as_str()), (Status::Healthy, SELECTORS));
}

#[test]
fn changes_only_the_broken_rule_and_still_reads_the_old_design() {
    let new = |n: u32| old(n).replace("price", "cost").replace("110", "115");
    let repair = repair(SELECTORS, old, new);
    assert_eq!(repair.status, Status::Confident, "{repair:#?}");
    assert_eq!(repair.rules.keys().collect::<Vec<_>>(), ["price"]);
    assert_eq!(prices(&repair.selectors, &specimen("en-IE", new(1))), ["115.90"]);
    assert_eq!(prices(&repair.selectors, &specimen("en-IE", old(1))), ["110.90"]);
}

#[test]
fn a_sale_that_starts_with_the_redesign_is_not_mistaken_for_the_price() {
    for former in ["del", "span"] {
        let new = |n: u32| {
            let (was, now) = (100 + 10 * n, 70 + 10 * n);
            format!(
                "<h1>Coat {n}</h1><div><{former} class=a1>€{was}.90</{former}> <b class=a2>€{now}.50</b></div>"
            )
        };
        assert_eq!(repair(SELECTORS, old, new).status, Status::Doubtful, "{former}");
    }
}

#[test]
fn a_sale_that_has_ended_leaves_the_rule_of_the_struck_out_price_alone() {
    let selectors = format!("{SELECTORS}regular_price = {{ css = 's' }}\n");
    let on_sale = |n: u32| match n {
        0..3 => {
            format!("<h1>Coat {n}</h1><p class=price>€{}.50</p><s>€{}.90</s>", 70 + n, 100 + 10 * n)
        }
        _ => old(n),
    };
    let repair = repair(&selectors, on_sale, old);
    assert_eq!((repair.status, repair.selectors), (Status::Healthy, selectors));
}

#[test]
fn a_sale_that_ends_with_the_redesign_is_not_kept_up_by_stale_markup() {
    let selectors = format!("{SELECTORS}regular_price = {{ css = 'del' }}\n");
    let on_sale =
        |n: u32| format!("<h1>Coat {n}</h1><del>€4{n}.00</del> <b class=price>€3{n}.00</b>");
    for stale in [
        r#"<p data-promo="OLD">Warm and light.</p>"#,
        r#"<script type=application/ld+json>{"@type": "Product", "offers":
           {"@type": "Offer", "price": "OLD", "priceValidUntil": "2020-01-31"}}</script>"#,
    ] {
        let new = |n: u32| {
            let stale = stale.replace("OLD", &format!("3{n}.00"));
            format!("<h1>Coat {n}</h1><span class=amount>€4{n}.00</span>{stale}")
        };
        assert_eq!(repair(&selectors, on_sale, new).status, Status::Doubtful, "{stale}");
    }
}

#[test]
fn the_old_price_in_a_lesser_place_is_no_repair() {
    let filler = "<p>Warm and light.</p>".repeat(20);
    for design in [
        "<b class=amt>€MORE</b><p>Lowest price in the last 30 days: <span class=low>€OLD</span>",
        "<b class=amt>€MORE</b> <span class=club>Members pay €OLD</span>",
        "<b class=gross>€MORE incl. VAT</b> <span class=net>€OLD excl. VAT</span>",
        "<p class=net>€OLD excl. VAT</p>",
        "<span class=ref>€OLD</span> <b class=amt>€MORE</b>",
        "<b class=amt>€LESS</b>FILLER<div><span class=ref>€OLD</span></div>",
        "<b class=amt>€MORE</b>FILLER<div><span class=ref>€OLD</span></div>",
        r#"<b class=amt>€LESS</b><script type=application/json id=d>{"listPrice": OLD}</script>"#,
        r#"<b class=amt>€MORE</b><script type=application/json id=d>{"amount": OLD}</script>"#,
        r#"<p class=ref>€OLD</p>FILLER<p>€MORE</p><script type=application/ld+json>
           {"@type": "Product", "offers": {"@type": "Offer", "price": "MORE"}}</script>"#,
    ] {
        let new = |n: u32| {
            let amounts = [("OLD", 100), ("LESS", 77), ("MORE", 105)];
            amounts
                .iter()
                .fold(format!("<h1>Coat {n}</h1>{design}"), |page, (name, base)| {
                    page.replace(name, &format!("{}.90", base + 10 * n))
                })
                .replace("FILLER", &filler)
        };
        assert_eq!(repair(SELECTORS, old, new).status, Status::Doubtful, "{design}");
    }
}

#[test]
fn a_sold_out_product_does_not_get_the_price_of_a_recommendation() {
    let page = |n: u32, sold_out: bool| {
        let amount = |n: u32| format!("<b class=amt>€{}.90</b>", 100 + 10 * n);
        let (own, other) = (if sold_out { String::new() } else { amount(n) }, amount(n + 1));
        let filler = "Warm and light. ".repeat(20);
        format!(
            "<h1>Coat {n}</h1><div class=main>{own}</div><p>{filler}</p><div class=also>{other}</div>"
        )
    };
    for sold_out in [Some(0), None] {
        let repair = repair(SELECTORS, old, |n| page(n, Some(n) == sold_out));
        let read = |sold_out| prices(&repair.selectors, &specimen("en-IE", page(0, sold_out)));
        assert_eq!((read(false), read(true)), (vec!["100.90".into()], vec![]), "{repair:#?}");
    }
}

#[test]
fn two_places_that_disagree_are_a_doubt() {
    let new = |n: u32| {
        let (stale, shown) = (100 + 10 * n, 100 + 10 * n + if n < 2 { 7 } else { 0 });
        format!(
            "<meta itemprop=price content={stale}.90><h1>Coat {n}</h1><p class=cost>€{shown}.90</p>"
        )
    };
    let repair = repair(SELECTORS, old, new);
    assert!(repair.doubts.iter().any(|doubt| doubt.contains("both hold the price")), "{repair:#?}");
}

#[test]
fn a_page_without_prices_has_no_repair() {
    let repair = repair(SELECTORS, old, |n| format!("<h1>Coat {n}</h1><p>Sign in. Delivery €4.90"));
    assert_eq!(repair.status, Status::Doubtful);
}

#[test]
fn follows_departures_into_json_while_dates_come_and_go() {
    let selectors = "auto = false\neach = { css = 'tr' }\npage.name = { css = 'h1' }\n[offer]\ndeparture_date = { css = '.day' }\nprice = { css = '.price' }";
    let old = |n: u32| {
        let row = |day: u32| {
            format!("<tr><td class=day>{day} January 2027<td class=price>€{}", 900 + 50 * n + day)
        };
        format!("<h1>Tour {n}</h1><table>{}</table>", [2, 9, 16, 23].map(row).concat())
    };
    let new = |n: u32| {
        let row = |day: u32| {
            format!(
                r#"{{"starts": "2027-01-{day:02}", "deposit": 100, "fare": {}}}"#,
                900 + 50 * n + day
            )
        };
        let rows = [9, 16, 23, 30].map(row).join(",");
        format!(
            r#"<h1>Tour {n}</h1><script id=trip type=application/json>{{"dates": [{rows}]}}</script>"#
        )
    };
    let repair = repair(selectors, old, new);
    assert_eq!(repair.status, Status::Confident, "{repair:#?}");
    let expected = ["909.00", "916.00", "923.00", "930.00"];
    assert_eq!(prices(&repair.selectors, &specimen("en-IE", new(0))), expected);
}
