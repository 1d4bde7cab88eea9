//! Which rows are held, and what a person's word on them does.

mod answers;
mod parsers;
mod returns;
mod variants;

use pricetrail_testkit::{Project, Reply, Server, product};
use serde_json::Value;

use crate::serve::{Served, has_dbt};
use crate::shop;

const SELECTORS: &str = "auto = false\n[page]\nname = { css = 'h1' }\nprice = { css = '.price' }\nregular_price = { css = 's' }\n";
const DEPARTURES: &str = "each = { css = 'tr' }\npage.name = { css = 'h1' }\n[offer]\nprice = { css = '.preis' }\ndeparture_date = { css = '.termin' }\n";

fn page(n: usize, price: &str) -> String {
    format!("<h1>Product {n}</h1><p class=price>{price}</p>")
}

fn serve(server: &Server, pages: std::ops::Range<usize>, page: impl Fn(usize) -> String) {
    pages.for_each(|n| server.page(&format!("/p/{n:02}"), page(n)));
}

fn usual(n: usize) -> String {
    page(n, &format!("€{}.00", 100 + n))
}

fn misread(n: usize) -> String {
    page(n, &format!("€1.{n:02}"))
}

fn twenty_pages() -> (Server, Project) {
    let server = Server::start();
    serve(&server, 0..20, usual);
    let project = shop(&server);
    project.publish("shop", SELECTORS);
    (server, project)
}

fn after_a_good_week() -> (Server, Project) {
    let (server, project) = twenty_pages();
    assert_eq!(status(&project, "2026-03-02"), "ok");
    (server, project)
}

fn status(project: &Project, day: &str) -> &'static str {
    project.collect_on(day)[0].status.label()
}

/// The price and cause of each row that waits.
fn held(project: &Project) -> Vec<String> {
    let said = |row: &Value| {
        format!("{} {}", row["price"].as_str().unwrap(), row["cause"].as_str().unwrap())
    };
    project.ok("held list --json").json().iter().map(said).collect()
}

fn first_held(project: &Project) -> String {
    project.ok("held list --json").json()[0]["observation_id"].as_str().unwrap().into()
}

#[test]
fn two_misread_pages_are_held_for_as_long_as_they_are_misread_and_the_rest_count() {
    let (server, project) = after_a_good_week();
    serve(&server, 3..5, misread);
    assert_eq!([status(&project, "2026-03-09"), status(&project, "2026-03-10")], ["held"; 2]);
    assert_eq!(held(&project), ["1.03 price_level", "1.04 price_level"]);
    assert_eq!(project.prices("--from 2026-W11").len(), 18);
    assert_eq!(project.ok("reparse --json").stdout, project.ok("rows --json").stdout);

    let listed = project.ok("held list").says("103.00 became 1.03");
    let prove = listed.stdout.lines().find_map(|line| line.split_once("pricetrail ")).unwrap().1;
    project.ok(prove);
    project.ok("verify held.zip").says("held, since 103.00 became 1.03");

    serve(&server, 5..15, misread);
    assert_eq!(status(&project, "2026-03-16"), "held");
    assert_eq!((held(&project).len(), project.prices("--from 2026-W12").len()), (14, 8));
    project.ok("audit");
}

#[test]
fn a_first_run_is_held_to_the_sites_other_prices_and_to_its_currency() {
    let (server, project) = twenty_pages();
    serve(&server, 3..4, misread);
    serve(&server, 4..5, |n| page(n, "104.00 USD"));
    assert_eq!(status(&project, "2026-03-02"), "held");
    assert_eq!(held(&project), ["1.03 outlier", "104.00 currency"]);

    // One offer in dollars is a person's word on that offer alone.
    project.ok("held release --cause currency").says("Released 1 row");
    serve(&server, 5..6, |n| page(n, "105.00 USD"));
    project.collect_on("2026-03-09");
    assert_eq!(held(&project), ["1.03 outlier", "1.03 outlier", "105.00 currency"]);
}

#[test]
fn a_decision_lasts_and_settles_the_offers_later_rows() {
    let (server, project) = after_a_good_week();
    serve(&server, 3..5, misread);
    project.collect_on("2026-03-09");
    project.collect_on("2026-03-16");
    project
        .ok(&format!("held release {} --by ann", first_held(&project)))
        .says("also settles 1 later row");
    project.ok(&format!("held reject {} --by ann", first_held(&project)));
    assert_eq!(status(&project, "2026-03-23"), "ok");

    let low = |options| {
        project
            .prices(options)
            .into_iter()
            .filter(|price| price.starts_with("1."))
            .collect::<Vec<_>>()
    };
    assert_eq!(
        (held(&project).len(), low(""), low("--as-of 2026-03-20")),
        (0, vec!["1.03".to_owned(); 3], vec![])
    );
    project.ok("held list --all").says("rejected by ann");
    project
        .run("held release shop.2026-W11.000000000000000000000000000000000000000000000000")
        .exits(2)
        .says("no current row");
    project.ok("audit");
}

#[test]
fn a_wrong_row_that_nothing_contradicts_can_be_rejected() {
    let (_server, project) = after_a_good_week();
    project.collect_on("2026-03-09");
    let id = project.ok("rows --json").json()[0]["observation_id"].as_str().unwrap().to_owned();
    project.ok(&format!("held reject {id} --reason members"));
    project.collect_on("2026-03-16");
    let prices = project.prices("");
    assert_eq!((prices.len(), prices.contains(&"100.00".into())), (57, false));
}

#[test]
fn a_struck_out_price_releases_the_row_that_came_before_it() {
    let (server, project) = after_a_good_week();
    serve(&server, 0..1, |n| page(n, "€15.00"));
    assert_eq!(status(&project, "2026-03-09"), "held");
    serve(&server, 0..1, |n| page(n, "€15.00") + "<s>€100.00</s>");
    assert_eq!(status(&project, "2026-03-16"), "ok");
    assert_eq!((held(&project).len(), project.prices("").len()), (0, 60));
}

#[test]
fn a_misread_struck_out_price_is_no_markdown() {
    let (server, project) = after_a_good_week();
    serve(&server, 0..1, |n| usual(n) + "<s>€12000</s>");
    project.collect_on("2026-03-09");
    assert_eq!(held(&project), ["100.00 outlier"]);
}

#[test]
fn a_sale_of_the_whole_site_needs_no_struck_out_price_and_neither_does_its_end() {
    let server = Server::start();
    let sell_at = |share: usize| {
        serve(&server, 0..8, |n| {
            product(&format!("Product {n}"), &format!("{}.00", (10 + n) * share))
        });
    };
    let project = shop(&server);
    for (day, share, expected) in
        [("02", 12, "ok"), ("09", 5, "ok"), ("16", 12, "ok"), ("23", 4, "quarantined")]
    {
        sell_at(share);
        assert_eq!(status(&project, &format!("2026-03-{day}")), expected, "{day}");
    }
}

#[test]
fn a_price_may_go_back_to_where_it_was() {
    let (server, project) = after_a_good_week();
    serve(&server, 0..1, |n| page(n, "€15.00"));
    project.collect_on("2026-03-09");
    project.ok("held release --cause price_level");
    project.collect_on("2026-03-16");
    serve(&server, 0..1, usual);
    assert_eq!(status(&project, "2026-03-23"), "ok");
}

#[test]
fn the_marts_have_the_sites_changes_and_no_others() {
    if !has_dbt() {
        return;
    }
    let (server, project) = after_a_good_week();
    // The new release reads the members' price where there is one, as it would have a week ago.
    serve(&server, 10..12, |n| usual(n) + "<i>€90.00</i>");
    project.collect_on("2026-03-09");
    project.publish(
        "shop",
        &SELECTORS.replacen("{ css = '.price' }", "[{ css = 'i' }, { css = '.price' }]", 1),
    );
    serve(&server, 0..1, |n| page(n, "€80.00"));
    serve(&server, 1..2, misread);
    serve(&server, 2..3, |_| "<h1>Oops, something went wrong</h1>".into());
    server.listed("/p/03", Reply::status(404));
    server.remove("/p/04");
    project.collect_on("2026-03-16");

    let served = Served::start(&project, "serve");
    let changes = || {
        served.shows(&project.ok("transform --json").json()[0]);
        let said =
            |change: &Value| format!("{} {}", change["name"], change["change"]).replace('"', "");
        served.items("changes").iter().map(said).collect::<Vec<_>>()
    };
    assert_eq!(changes(), ["Product 0 price_drop", "Product 4 vanished"]);
    let waiting = served.items("held?cause=price_level");
    let id = waiting[0]["observation_id"].as_str().unwrap();
    served
        .get("/held")
        .is(200)
        .says("101.00 became 1.01")
        .says(id)
        .says("--site shop --cause price_level");
    served.get(&format!("/evidence/{id}")).is(200).says("This row was held, since");
    served.get("/").says("/held?site=shop");

    project.ok(&format!("held release {id}"));
    assert_eq!(changes(), ["Product 1 price_drop", "Product 0 price_drop", "Product 4 vanished"]);
    assert_eq!(served.items("held?cause=price_level").len(), 0);
}

#[test]
fn a_related_products_price_on_a_sold_out_page_is_held() {
    let related = "<section class=related><h2>You may also like</h2>\
        <div><a href=/p/18>Product 18</a> <span class=price>€118.00</span></div>\
        <div><a href=/p/19>Product 19</a> <span class=price>€119.00</span></div></section>";
    let (server, project) = twenty_pages();
    serve(&server, 0..60, |n| usual(n) + "<button>Add to cart</button>" + related);
    assert_eq!(status(&project, "2026-03-02"), "ok");
    serve(&server, 3..5, |n| format!("<h1>Product {n}</h1><p>Sold out</p>{related}"));
    assert_eq!(status(&project, "2026-03-09"), "held");
    assert_eq!(held(&project), ["118.00 second_reading"; 2]);
}

#[test]
fn one_price_in_the_place_of_many_is_held_unless_a_sale_explains_it() {
    let (server, project) = after_a_good_week();
    serve(&server, 0..8, |n| page(n, "€99.99"));
    assert_eq!(status(&project, "2026-03-09"), "held");
    assert_eq!(held(&project), ["99.99 price_level"; 8]);

    serve(&server, 0..8, |n| page(n, "€89.99") + &format!("<s>€{}.00</s>", 100 + n));
    assert_eq!(status(&project, "2026-03-16"), "ok");
}

#[test]
fn a_word_on_pages_that_look_alike_outlasts_a_change_of_price() {
    let (server, project) = twenty_pages();
    serve(&server, 0..6, |_| page(0, "€100.00"));
    assert_eq!(status(&project, "2026-03-02"), "held");
    project.ok("held release --cause other_product");
    serve(&server, 0..6, |_| page(0, "€80.00"));
    assert_eq!(status(&project, "2026-03-09"), "ok");
    assert_eq!(project.prices("--from 2026-W11").len(), 20);
}

#[test]
fn a_first_week_that_gave_few_prices_or_none_leaves_the_second_its_range() {
    let oops = |_| "<p>Oops, something went wrong</p>".to_owned();
    let first_weeks: [&dyn Fn(usize) -> String; 4] = [
        &|_| usual(7),
        &|n| page(n, &format!("{}.00 USD", 100 + n)),
        &|n| if n == 19 { page(n, "€1.19") } else { oops(n) },
        &|n| if n == 19 { usual(n) } else { oops(n) },
    ];
    for (case, first_week) in first_weeks.into_iter().enumerate() {
        let (server, project) = twenty_pages();
        serve(&server, 0..20, first_week);
        project.collect_on("2026-03-02");
        serve(&server, 0..19, usual);
        serve(&server, 3..5, misread);
        project.collect_on("2026-03-09");
        let counted = project.prices("--from 2026-W11");
        let has = |price: &str| counted.iter().any(|it| it == price);
        assert!(has("105.00") && !has("1.03") && !has("1.04"), "{case}: {counted:?}");
    }
}

#[test]
fn one_price_that_counts_outweighs_many_that_lack_digits_and_two_outweigh_many_that_gain_some() {
    let too_high = |n| page(n, &format!("€{}00.00", 100 + n));
    for (right, wrong) in [(1, misread as fn(usize) -> String), (2, too_high)] {
        let (server, project) = twenty_pages();
        serve(&server, right..20, |_| "<p>Oops, something went wrong</p>".into());
        project.collect_on("2026-03-02");
        serve(&server, right..20, wrong);
        project.collect_on("2026-03-09");
        let counted = project.prices("--from 2026-W11");
        assert!(counted.iter().all(|it| ["100.00", "101.00"].contains(&&**it)), "{counted:?}");
    }
}

#[test]
fn a_new_offer_that_began_at_a_placeholder_counts_at_its_true_price() {
    let (server, project) = after_a_good_week();
    serve(&server, 13..21, |n| page(n, "€59.00"));
    project.collect_on("2026-03-09");
    assert!(held(&project).contains(&"59.00 outlier".into()));
    serve(&server, 13..21, usual);
    project.collect_on("2026-03-16");
    assert_eq!(project.prices("--from 2026-W12").len(), 21);
}

#[test]
fn a_placeholder_stays_held_when_it_comes_back_after_another() {
    let (server, project) = after_a_good_week();
    for (day, price) in [("2026-03-09", "€59.00"), ("2026-03-16", "€69.00")] {
        serve(&server, 13..21, |n| page(n, price));
        project.collect_on(day);
    }
    serve(&server, 13..20, usual);
    serve(&server, 20..21, |n| page(n, "€59.00"));
    project.collect_on("2026-03-23");
    assert_eq!(project.prices("--from 2026-W13").len(), 20);
}
