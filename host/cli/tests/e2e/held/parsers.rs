//! Rows that a parser misreads, and what another reading says to them.

use pricetrail_testkit::{Project, Reply, Server, product};
use serde_json::{Value, json};

use super::variants::with_fares;
use super::{
    DEPARTURES, SELECTORS, after_a_good_week, held, page, serve, status, twenty_pages, usual,
};
use crate::shop;

const DEPOSITS: &str = include_str!("../deposit.html");

#[test]
fn a_selector_that_reads_the_deposit_is_contradicted_and_healed() {
    let (server, project) = (Server::start(), crate::project());
    let trip = |n: usize| DEPOSITS.replace("Peru Panorama", &format!("Reise {n}"));
    let deposit = regex::Regex::new(
        r#"Anzahlung <span class="preis">\d+ €</span> <span class="gesamt">Gesamtpreis "#,
    )
    .unwrap();
    serve(&server, 0..8, |n| deposit.replace_all(&trip(n), r#"<span class="preis">"#).into_owned());
    project.site("shop", &server, "");
    let row = std::fs::read_to_string(project.path("sites/shop.toml")).unwrap();
    project.write("sites/shop.toml", row.replace("en-IE", "de-DE"));
    project.publish("shop", DEPARTURES);
    serve(&server, 0..1, trip);
    assert_eq!((status(&project, "2026-03-02"), held(&project).len()), ("held", 5));

    serve(&server, 0..2, trip);
    assert_eq!(status(&project, "2026-03-09"), "held");
    assert_eq!((held(&project).len(), &held(&project)[2]), (15, &"480.00 second_reading".into()));
    project.ok("parser heal shop");
    project.ok("parser publish shop");
    assert_eq!(status(&project, "2026-03-10"), "ok");
    project.ok("reparse --with latest --append --reason deposits");
    let sorted = |options| {
        let mut prices = project.prices(options);
        prices.sort();
        prices
    };
    assert_eq!((held(&project).len(), sorted("--from 2026-W11")), (0, sorted("--to 2026-W10")));
}

#[test]
fn a_small_misreading_of_most_pages_is_held_where_their_history_sides_with_the_second_reading() {
    let (server, project) = after_a_good_week();
    let members = |n: usize| {
        product(&format!("Product {n}"), &format!("{}.00", 100 + n))
            .replace("<p", "<aside>Members pay <i class=price>€80.00</i></aside><p")
    };
    serve(&server, 0..14, members);
    assert_eq!(status(&project, "2026-03-09"), "held");
    assert_eq!(held(&project), ["80.00 second_reading"; 14]);
}

#[test]
fn a_person_can_vouch_for_a_parser_against_automatic_extraction() {
    let server = Server::start();
    let pages = |n| {
        product(&format!("Product {n}"), "900.00") + &format!("<b class=own>€{}.00</b>", 100 + n)
    };
    serve(&server, 0..5, pages);
    let project = shop(&server);
    project.publish("shop", &SELECTORS.replace(".price", ".own"));
    let report = project.collect_on("2026-03-02").remove(0);
    assert_eq!(report.findings[0].check, "second_reading");
    project.ok(&format!("runs accept {} --reason right", report.run.unwrap()));
    serve(&server, 5..6, pages);
    assert_eq!((status(&project, "2026-03-09"), project.prices("").len()), ("ok", 11));
}

#[test]
fn a_correction_is_judged_too() {
    let (server, project) = after_a_good_week();
    serve(&server, 0..20, |n| usual(n) + if n < 2 { "<i>€4.90</i>" } else { "" });
    project.collect_on("2026-03-09");
    project.publish(
        "shop",
        &SELECTORS
            .replace("price = { css = '.price' }", "price = [{ css = 'i' }, { css = '.price' }]"),
    );
    project.ok("reparse --site shop --with v2 --append --reason test").says("Held 2 rows");
    assert_eq!(project.prices("").len(), 38);
}

#[test]
fn the_follow_ups_of_a_replaced_release_are_not_sent() {
    let server = Server::start();
    server.page("/p/0", usual(0) + "<a href=/cart>Cart</a>");
    server.unlisted("/cart", Reply::status(403));
    let project = shop(&server);
    project.publish("shop", &format!("{SELECTORS}[[follow]]\nlinks = {{ css = 'a' }}\n"));
    project.run("run").exits(3).says("blocked");
    project.publish("shop", SELECTORS);
    project.ok("site unblock shop --reason mended");
    project.ok("run");
    assert_eq!((server.hits("/cart").len(), project.prices("")), (1, vec!["100.00".to_owned()]));
}

#[test]
fn a_struck_out_price_alone_does_not_vouch_for_a_deposit() {
    let (server, project) = after_a_good_week();
    let row = |price| {
        format!("<tr><td>Deposit <b class=price>€18.00</b> Total €{price} <s>€100.00</s></td></tr>")
    };
    serve(&server, 0..1, |_| {
        format!("<h1>Product 0</h1><table>{}{}</table>", row("90.00"), row("92.00"))
    });
    project.collect_on("2026-03-09");
    assert_eq!(held(&project), ["18.00 second_reading"]);
}

#[test]
fn a_new_release_that_takes_the_struck_out_price_hides_no_sale() {
    let (server, project) = after_a_good_week();
    let struck_out_first = "price = [{ css = 'del' }, { css = '.price' }]";
    project.publish("shop", &SELECTORS.replace("'s'", "'del'"));
    project.publish("shop", &SELECTORS.replace("price = { css = '.price' }", struck_out_first));
    project.collect_on("2026-03-09");
    // Automatic extraction gives no weight to what is hidden.
    serve(&server, 0..1, |n| {
        format!("<h1>Product {n}</h1><p hidden><del>€100.00</del><b class=price>€70.00</b></p>")
    });
    project.collect_on("2026-03-16");
    assert_eq!(held(&project), ["100.00 second_reading"]);
    project.ok("held list").says("which v2 reads as struck out for 70.00");
}

#[test]
fn a_deposit_is_held_in_a_first_run_though_the_page_hardly_looks_like_a_products() {
    let (server, project) = twenty_pages();
    project.publish("shop", DEPARTURES);
    let trip = |n: usize, cell: &str| {
        let row = |day| format!("<tr><td class=termin>2026-09-{day}<td>{cell}</tr>");
        page(n, "")
            .replace("<p class=price></p>", &format!("<table>{}{}</table>", row(10), row(17)))
    };
    serve(&server, 0..20, |n| trip(n, &format!("<b class=preis>€9{n:02}</b>")));
    serve(&server, 0..1, |n| trip(n, "Deposit <b class=preis>€180</b> Total price <b>€900</b>"));
    project.collect_on("2026-03-02");
    assert_eq!(held(&project), ["180.00 second_reading"; 2]);
}

/// Eight pages whose prices are in an API, after a week in which `$.now` was read.
fn with_an_api(answer: impl Fn(usize) -> Value) -> (Server, Project) {
    let server = Server::start();
    serve(&server, 0..8, |n| format!("<h1>Product {n}</h1><a href=/api/{n}>Prices</a>"));
    answer_with(&server, 0..8, answer);
    let project = shop(&server);
    project.publish("shop", &of_the_api("price = { json = '$.now' }"));
    project.collect_on("2026-03-02");
    (server, project)
}

fn answer_with(server: &Server, pages: std::ops::Range<usize>, answer: impl Fn(usize) -> Value) {
    pages.for_each(|n| server.unlisted(&format!("/api/{n}"), Reply::json(&answer(n))));
}

fn of_the_api(rules: &str) -> String {
    let follow = "auto = false\nfollow = [{ links = { css = 'a' }, kind = 'api' }]";
    format!("{follow}\n[[layout]]\nurl = '^/api/'\n[layout.page]\n{rules}\n")
}

#[test]
fn a_sale_that_two_new_releases_miss_in_an_apis_answer_is_found_by_the_one_before() {
    let (server, project) = with_an_api(|n| json!({ "now": 100 + n }));
    let bad = "price = [{ json = '$.was' }, { json = '$.now' }]";
    project.publish("shop", &of_the_api(bad));
    project.publish("shop", &of_the_api(&format!("{bad}\nsku = {{ json = '$.sku' }}")));
    answer_with(&server, 0..1, |_| json!({ "now": 70, "was": 100 }));
    project.collect_on("2026-03-09");
    assert_eq!(held(&project), ["100.00 second_reading"]);
}

#[test]
fn the_repair_of_an_apis_parser_is_not_contradicted_by_the_one_that_was_wrong() {
    let (_server, project) = with_an_api(|n| json!({ "now": 100 + n, "gross": 119 + n }));
    project.publish("shop", &of_the_api("price = { json = '$.gross' }"));
    assert_eq!([status(&project, "2026-03-09"), status(&project, "2026-03-16")], ["ok"; 2]);
}

#[test]
fn the_struck_out_price_is_no_end_of_a_sale_where_no_parser_reads_both_answers() {
    let sale = |n: usize| if n == 0 { (70, Some(100)) } else { (100 + n, None) };
    let (server, project) = with_an_api(|n| json!({ "now": sale(n).0, "was": sale(n).1 }));
    let rules = "price = { json = '$.now' }\nregular_price = { json = '$.was' }";
    project.publish("shop", &of_the_api(rules));
    project.collect_on("2026-03-09");
    answer_with(&server, 0..8, |n| json!({ "amount": sale(n).0, "list": 100 + n }));
    project.publish("shop", &of_the_api("price = { json = '$.list' }"));
    project.collect_on("2026-03-16");
    assert_eq!(held(&project), ["100.00 parser_change"]);
}

#[test]
fn the_amount_saved_is_not_taken_for_a_sale_price() {
    let server = Server::start();
    let jacket = |n: usize, price: &str| {
        format!("<h1>Jacket {n}</h1><p class=price>{price}</p><button>Add to cart</button>")
    };
    serve(&server, 0..100, |n| jacket(n, "<span>€100.00</span>"));
    let project = shop(&server);
    project.publish("shop", &SELECTORS.replace(".price", ".price span"));
    project.collect_on("2026-03-02");
    let sale = "<span>Save €30.00</span> <s>€100.00</s> <span>€70.00</span>";
    serve(&server, 7..8, |n| jacket(n, sale));
    project.collect_on("2026-03-09");
    assert_eq!(held(&project), ["30.00 second_reading"]);
}

#[test]
fn an_amount_in_another_currency_is_held_though_the_rule_cannot_tell() {
    let (server, project) = twenty_pages();
    serve(&server, 0..20, |n| with_fares(n, "EUR", &[("Adult", 100, "InStock")]));
    project.collect_on("2026-03-02");
    serve(&server, 0..1, |n| with_fares(n, "GBP", &[("Adult", 86, "InStock")]));
    serve(&server, 1..2, |n| page(n, "$110.00"));
    project.collect_on("2026-03-09");
    assert_eq!(held(&project), ["86.00 second_reading", "110.00 currency"]);
}

#[test]
fn an_unknown_currency_among_known_ones_is_held_in_a_first_run() {
    let (server, project) = twenty_pages();
    serve(&server, 0..1, |n| page(n, "$110.00"));
    project.collect_on("2026-03-02");
    assert_eq!(held(&project), ["110.00 currency"]);
}
