//! Which rows are held, and what a person's word on them does.

use pricetrail_testkit::{Project, Reply, Server, product};
use serde_json::Value;

use crate::serve::{Served, has_dbt};
use crate::shop;

const SELECTORS: &str = "auto = false\n[page]\nname = { css = 'h1' }\nprice = { css = '.price' }\nregular_price = { css = 's' }\n";
const DEPOSITS: &str = include_str!("deposit.html");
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
fn pages_that_show_another_product_are_held_and_asked_for_again() {
    let (server, project) = after_a_good_week();
    serve(&server, 0..20, |_| usual(7));
    assert_eq!(status(&project, "2026-03-09"), "held");
    assert_eq!(
        (held(&project), project.prices("--from 2026-W11")),
        (vec!["107.00 other_product".to_owned(); 19], vec!["107.00".to_owned()])
    );
    serve(&server, 0..20, usual);
    assert_eq!(status(&project, "2026-03-10"), "ok");
    assert_eq!((held(&project).len(), project.prices("--from 2026-W11").len()), (0, 20));
}

#[test]
fn what_is_not_the_page_leaves_its_slot_free_a_few_times() {
    let (server, project) = after_a_good_week();
    let oops = || Reply::page("<h1>Oops, something went wrong</h1>");
    let faults = [
        oops(),
        oops(),
        Reply::page(""),
        Reply::status(404),
        Reply::page("<h1>Product 4</h1><p class=price>€ 10"),
    ];
    faults
        .into_iter()
        .enumerate()
        .for_each(|(n, reply)| server.listed(&format!("/p/{n:02}"), reply));
    let monday = project.collect_on("2026-03-09").remove(0);
    assert_eq!(
        (monday.status.label(), monday.unanswered, project.prices("--from 2026-W11").len()),
        ("incomplete", 5, 15)
    );

    serve(&server, 1..5, usual);
    for day in 10..=14 {
        project.collect_on(&format!("2026-03-{day}"));
    }
    let asked = ["/p/00", "/p/01", "/p/05"].map(|path| server.hits(path).len() - 1);
    assert_eq!((asked, project.prices("--from 2026-W11").len()), ([4, 2, 1], 19));
    assert_eq!(project.ok("reparse --json").stdout, project.ok("rows --json").stdout);
    project.ok("audit");
}

#[test]
fn a_page_is_gone_once_it_says_so_twice_unless_the_whole_site_does() {
    let (server, project) = after_a_good_week();
    (0..20).for_each(|n| server.listed(&format!("/p/{n:02}"), Reply::status(404)));
    let unanswered = |day| project.collect_on(day)[0].unanswered;
    assert_eq!([unanswered("2026-03-09"), unanswered("2026-03-10")], [20, 20]);
    serve(&server, 1..20, usual);
    assert_eq!([unanswered("2026-03-11"), unanswered("2026-03-16")], [0, 0]);
    assert_eq!(
        (project.prices("--from 2026-W11 --to 2026-W11").len(), server.hits("/p/00").len()),
        (19, 5)
    );
}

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
fn a_notice_with_a_price_and_a_passing_redirect_are_asked_for_again_and_spoil_no_history() {
    let (server, project) = after_a_good_week();
    server.page("/p/00", "<h1>Oops, something went wrong</h1><p class=price>€75.00</p>");
    server.listed("/p/01", Reply::status(302).header("location", "/p/07"));
    assert_eq!(project.collect_on("2026-03-09")[0].unanswered, 2);
    assert_eq!(held(&project), ["75.00 other_product"]);
    serve(&server, 0..1, usual);
    assert_eq!(project.collect_on("2026-03-10")[0].unanswered, 0);
    serve(&server, 1..2, usual);
    assert_eq!(
        (status(&project, "2026-03-16"), project.prices("--from 2026-W12").len()),
        ("ok", 20)
    );
}

#[test]
fn a_listing_that_goes_blank_leaves_discovery_incomplete_for_a_period() {
    let (server, project) = (Server::with_products(4), crate::project());
    server.unlisted(
        "/list/1",
        Reply::page("<a href=/p/0>a</a><a href=/p/1>b</a><a rel=next href=/list/2>next</a>"),
    );
    server.unlisted("/list/2", Reply::page("<a href=/p/2>c</a><a href=/p/3>d</a>"));
    project.site_from("shop", &server.url("/list/1"), "include = ['^/p/']");
    project.collect_on("2026-03-02");
    server.unlisted("/list/2", Reply::page("<h1>Oops</h1>"));
    assert_eq!([status(&project, "2026-03-09"), status(&project, "2026-03-10")], ["incomplete"; 2]);
    assert_eq!(project.prices("--from 2026-W11").len(), 4);
    project.collect_on("2026-03-16");
    assert_eq!(server.hits("/p/3").len(), 2);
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
fn a_first_run_that_is_cut_short_throughout_does_not_count() {
    let (server, project) = twenty_pages();
    serve(&server, 0..20, |n| format!("<html><h1>Product {n}</h1><p class=price>€1"));
    assert_eq!(project.collect_on("2026-03-02")[0].unanswered, 20);
    serve(&server, 0..20, usual);
    project.collect_on("2026-03-03");
    assert_eq!(
        (project.prices("").len(), project.prices("").contains(&"1.00".into())),
        (20, false)
    );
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
fn another_pages_product_is_known_after_its_price_has_moved() {
    let (server, project) = after_a_good_week();
    serve(&server, 3..4, |_| usual(7));
    project.collect_on("2026-03-09");
    serve(&server, 3..4, |_| page(7, "€99.00"));
    project.collect_on("2026-03-10");
    assert_eq!(held(&project), ["99.00 other_product"]);
}

#[test]
fn a_page_keeps_its_history_at_another_origin() {
    let (_server, project) = after_a_good_week();
    let moved = Server::start();
    (0..20).for_each(|n| moved.listed(&format!("/p/{n:02}"), Reply::status(404)));
    project.site("shop", &moved, "");
    project.collect_on("2026-03-09");
    serve(&moved, 0..20, misread);
    assert_eq!(status(&project, "2026-03-16"), "quarantined");
}

#[test]
fn a_sitemap_that_goes_empty_leaves_discovery_incomplete() {
    let (server, project) = (Server::with_products(4), crate::project());
    let list = |outer: &str, inner: &str, paths: &[&str]| {
        let entry = |path: &&str| format!("<{inner}><loc>{}</loc></{inner}>", server.url(path));
        Reply::page(format!("<{outer}>{}</{outer}>", paths.iter().map(entry).collect::<String>()))
    };
    server.unlisted("/all.xml", list("sitemapindex", "sitemap", &["/a.xml", "/b.xml"]));
    server.unlisted("/a.xml", list("urlset", "url", &["/p/0", "/p/1"]));
    server.unlisted("/b.xml", list("urlset", "url", &["/p/2", "/p/3"]));
    project.site_from("shop", &server.url("/all.xml"), "include = ['^/p/']");
    assert_eq!(status(&project, "2026-03-02"), "ok");
    server.unlisted("/b.xml", list("urlset", "url", &[]));
    assert_eq!(status(&project, "2026-03-09"), "incomplete");
    assert_eq!(project.prices("--from 2026-W11").len(), 4);
}

#[test]
fn pages_that_all_end_before_their_last_departure_are_asked_for_again() {
    let (server, project) = twenty_pages();
    project.publish("shop", DEPARTURES);
    let trip = |n: usize, days: &[u8], end: &str| {
        let row = |day| format!("<tr><td class=termin>2026-09-{day}<td class=preis>€9{n:02}</tr>");
        format!("<html><h1>Trip {n}</h1><table>{}{end}", days.iter().map(row).collect::<String>())
    };
    serve(&server, 0..20, |n| trip(n, &[10, 17, 24], "</table></html>"));
    assert_eq!(status(&project, "2026-03-02"), "ok");
    serve(&server, 0..20, |n| trip(n, &[10, 17], ""));
    assert_eq!(project.collect_on("2026-03-09")[0].unanswered, 20);
    serve(&server, 0..20, |n| trip(n, &[10, 17, 24], "</table></html>"));
    project.collect_on("2026-03-10");
    assert_eq!(project.prices("--from 2026-W11").len(), 60);
}
