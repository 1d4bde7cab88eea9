//! A parser that slips from one variant's price to another's.

use pricetrail_testkit::Server;
use serde_json::json;

use super::{SELECTORS, held, page, serve, twenty_pages};
use crate::shop;
use crate::warc::{record, response};

#[test]
fn another_variants_fare_is_held_and_a_true_cut_of_either_is_not() {
    let trip = |n: usize, [(first, a), (second, b)]: [(&str, u32); 2]| {
        let row = |day| format!("<tr><td>{day} June 2026</td><td>€{a}</td><td>€{b}</td></tr>");
        format!(
            "<h1>Trip {n}</h1><table><thead><tr><th>Departure</th><th>{first}</th><th>{second}</th>\
             </tr></thead><tbody>{}{}</tbody></table>",
            row(6),
            row(13)
        )
    };
    let server = Server::start();
    serve(&server, 0..8, |n| trip(n, [("Twin room", 1500), ("Single room", 1800)]));
    let project = shop(&server);
    project.publish(
        "shop",
        "auto = false\neach = { css = 'tbody tr' }\npage.name = { css = 'h1' }\n[offer]\n\
         departure_date = { css = 'td' }\nprice = { css = 'td:nth-child(2)' }\n",
    );
    project.collect_on("2026-03-02");
    serve(&server, 0..1, |n| trip(n, [("Single room", 1800), ("Twin room", 1450)]));
    serve(&server, 1..2, |n| trip(n, [("Twin room", 1200), ("Single room", 1500)]));
    serve(&server, 2..3, |n| trip(n, [("Twin room", 1800), ("Single room", 1800)]));
    project.collect_on("2026-03-09");
    assert_eq!(held(&project), ["1800.00 other_variant"; 2]);
    project.ok("held list").says("its own is 1450.00");

    // The other fare moves too. And a page's lowest price may pass to another variant.
    serve(&server, 0..1, |n| trip(n, [("Single room", 1850), ("Twin room", 1450)]));
    serve(&server, 3..4, |n| trip(n, [("Single room", 1800), ("Twin room", 1900)]));
    project.collect_on("2026-03-16");
    assert_eq!(held(&project)[2..], ["1850.00 other_variant"; 2]);
}

/// A page whose text shows the first of its fares, and whose markup has them all.
pub(super) fn with_fares(n: usize, currency: &str, fares: &[(&str, u32, &str)]) -> String {
    let offer = |(name, price, stock): &(&str, u32, &str)| {
        json!({"@type": "Offer", "name": name, "sku": format!("{n}-{name}"), "price": price,
               "priceCurrency": currency, "availability": stock})
    };
    let offers = Vec::from_iter(fares.iter().map(offer));
    let markup = json!({"@type": "Product", "name": format!("Product {n}"), "offers": offers});
    page(n, &fares[0].1.to_string())
        + &format!("<script type=application/ld+json>{markup}</script>")
}

#[test]
fn only_trade_may_pass_a_pages_price_to_another_fare_even_in_the_week_of_a_release() {
    let (adult, child) = (("Adult", 1000, "InStock"), ("Child", 700, "InStock"));
    let comfort = |price| ("Comfort", price, "InStock");
    let (server, project) = twenty_pages();
    serve(&server, 0..20, |n| with_fares(n, "EUR", &[adult, comfort(1300), child]));
    serve(&server, 5..6, |n| with_fares(n, "EUR", &[adult, comfort(1300)]));
    project.collect_on("2026-03-02");
    project.publish("shop", &format!("{SELECTORS}brand = {{ css = 'h1' }}\n"));
    let fares = [
        [("Youth", 800, "InStock"), adult, comfort(1300)],
        [("Child", 700, "LimitedAvailability"), adult, comfort(1300)],
        [comfort(900), adult, child],
        [comfort(1300), ("Adult", 1000, "OutOfStock"), child],
        [comfort(1300), ("Adult", 1000, "BackOrder"), child],
        [("Saver", 900, "InStock"), adult, comfort(1300)],
    ];
    serve(&server, 0..6, |n| with_fares(n, "EUR", &fares[n]));
    project.collect_on("2026-03-09");
    assert_eq!(held(&project), ["800.00 other_variant", "700.00 other_variant"]);
}

#[test]
fn a_turn_of_stock_excuses_only_the_move_that_it_explains() {
    let adult = |stock| ("Adult", 1000, stock);
    let (child, comfort) = (|stock| ("Child", 700, stock), |stock| ("Comfort", 1300, stock));
    let (sold, there) = ("OutOfStock", "InStock");
    let cases = [
        ([adult(there), child(there)], [child(sold), adult(there)], true),
        ([adult(there), child(there)], [child(there), adult(sold)], true),
        ([adult(there), comfort(there)], [comfort(sold), adult(there)], true),
        ([adult(there), comfort(sold)], [comfort(there), adult(there)], true),
        ([adult("PreOrder"), comfort("PreOrder")], [comfort("PreOrder"), adult(sold)], false),
        ([comfort(there), adult(sold)], [adult("BackOrder"), comfort(there)], false),
    ];
    let (server, project) = twenty_pages();
    serve(&server, 0..6, |n| with_fares(n, "EUR", &cases[n].0));
    project.collect_on("2026-03-02");
    serve(&server, 0..6, |n| with_fares(n, "EUR", &cases[n].1));
    project.collect_on("2026-03-09");
    let slips = cases.iter().filter(|it| it.2).map(|it| format!("{}.00 other_variant", it.1[0].1));
    assert_eq!(held(&project), Vec::from_iter(slips));
}

#[test]
fn a_slip_between_sizes_is_held_though_the_row_takes_the_other_size() {
    let coat = |n: usize, shown: &str| {
        let size = |(size, price)| {
            let stock = if size == "S" && shown == "90.00" { "OutOfStock" } else { "InStock" };
            json!({"@type": "Product", "size": size, "sku": format!("{n}-{size}"),
                   "offers": {"@type": "Offer", "price": price, "priceCurrency": "EUR",
                              "availability": stock}})
        };
        let sizes = [("S", 60), ("M", 60), ("XXL", 90)].map(size);
        let markup = json!({"@type": "ProductGroup", "name": "Coat", "hasVariant": sizes});
        page(n, shown) + &format!("<script type=application/ld+json>{markup}</script>")
    };
    let (server, project) = twenty_pages();
    project.publish("shop", "[page]\nname = { css = 'h1' }\nprice = { css = '.price' }\n");
    serve(&server, 0..1, |n| coat(n, "60.00"));
    project.collect_on("2026-03-02");
    serve(&server, 0..1, |n| coat(n, "90.00"));
    project.collect_on("2026-03-09");
    assert_eq!(held(&project), ["90.00 other_variant"]);
}

#[test]
fn a_decision_on_a_slip_answers_for_that_price_alone() {
    let (adult, child) = (("Adult", 1000, "InStock"), ("Child", 700, "InStock"));
    let (server, project) = twenty_pages();
    serve(&server, 0..2, |n| with_fares(n, "EUR", &[child, adult]));
    project.collect_on("2026-03-02");
    serve(&server, 0..2, |n| with_fares(n, "EUR", &[adult, child]));
    project.collect_on("2026-03-09");
    project.ok("held release --cause other_variant");
    serve(&server, 0..1, |n| with_fares(n, "EUR", &[("Senior", 850, "InStock"), adult, child]));
    project.collect_on("2026-03-16");
    assert_eq!(held(&project), ["850.00 other_variant"]);
}

#[test]
fn a_slip_stands_until_the_earlier_row_is_rejected() {
    let (adult, child) = (("Adult", 1000, "InStock"), ("Child", 700, "InStock"));
    let (server, project) = twenty_pages();
    for (day, fares) in [("2026-03-02", [adult, child]), ("2026-03-09", [child, adult])] {
        serve(&server, 0..1, |n| with_fares(n, "EUR", &fares));
        project.collect_on(day);
    }
    project.ok("held release --cause other_variant");
    serve(&server, 0..1, |n| with_fares(n, "EUR", &[adult, child]));
    project.collect_on("2026-03-16");
    let rows = project.ok("rows --from 2026-W11 --to 2026-W11 --json").json();
    let wrong = rows.iter().find(|row| row["price"] == "700.00").unwrap();
    let id = wrong["observation_id"].as_str().unwrap();
    project.ok(&format!("held release {id}"));
    assert_eq!(held(&project), ["1000.00 other_variant"]);
    project.ok(&format!("held reject {id}"));
    assert_eq!(held(&project), [""; 0]);
}

#[test]
fn a_slip_stays_held_when_its_page_loses_its_markup() {
    let (adult, child) = (("Adult", 1000, "InStock"), ("Child", 700, "InStock"));
    let (server, project) = twenty_pages();
    let weeks = [
        ("2026-03-02", with_fares(0, "EUR", &[adult, child])),
        ("2026-03-16", with_fares(0, "EUR", &[child, adult])),
        ("2026-03-23", page(0, "700")),
    ];
    for (day, page) in weeks {
        server.page("/p/00", page);
        project.collect_on(day);
    }
    let (url, between) = (server.url("/p/00"), response("", &page(0, "1000")));
    project.write("old.warc", record("response", &url, "2026-03-09T08:00:00Z", "", &between));
    project.run("import old.warc --site shop");
    assert_eq!(project.prices("--from 2026-W11 --to 2026-W11"), ["1000.00"]);
    assert_eq!(held(&project), ["700.00 other_variant"; 2]);
}

#[test]
fn a_sale_and_the_removal_of_the_cheapest_fare_are_no_slips() {
    let (small, large) = (("S", 60, "InStock"), ("L", 70, "InStock"));
    let sold = ("M", 60, "OutOfStock");
    let (server, project) = twenty_pages();
    serve(&server, 0..1, |n| with_fares(n, "EUR", &[small, sold, large]));
    serve(&server, 1..2, |n| with_fares(n, "EUR", &[large, small]));
    project.collect_on("2026-03-02");
    serve(&server, 0..1, |n| with_fares(n, "EUR", &[large, sold]));
    serve(&server, 1..2, |n| with_fares(n, "EUR", &[small, large]) + "<s>70</s>");
    project.collect_on("2026-03-09");
    assert_eq!(held(&project), [""; 0]);
}
