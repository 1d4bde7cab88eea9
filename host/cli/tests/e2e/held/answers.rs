//! Answers that are not the page, or not their own page.

use pricetrail_collect::Stage;
use pricetrail_testkit::{Reply, Server};

use super::{
    DEPARTURES, SELECTORS, after_a_good_week, held, misread, page, serve, status, twenty_pages,
    usual,
};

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
    for day in 10..=15 {
        project.collect_on(&format!("2026-03-{day}"));
    }
    let asked = ["/p/00", "/p/01", "/p/05"].map(|path| server.hits(path).len() - 1);
    assert_eq!((asked, project.prices("--from 2026-W11").len()), ([6, 2, 1], 19));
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
fn a_notice_on_a_page_that_was_gone_is_asked_for_again() {
    let (server, project) = after_a_good_week();
    server.listed("/p/00", Reply::status(410));
    project.collect_on("2026-03-09");
    server.page("/p/00", "<h1>Oops, something went wrong</h1>");
    project.collect_on("2026-03-16");
    serve(&server, 0..1, usual);
    project.collect_on("2026-03-17");
    assert_eq!(project.prices("--from 2026-W12").len(), 20);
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

#[test]
fn a_new_page_that_is_another_pages_very_answer_is_held_unless_its_address_names_it() {
    let (server, project) = twenty_pages();
    serve(&server, 3..4, |_| usual(7));
    ["/p/product-40", "/p/41"].into_iter().for_each(|path| server.page(path, usual(40)));
    ["/p/men/50", "/p/sale/50"].into_iter().for_each(|path| server.page(path, usual(50)));
    project.collect_on("2026-03-02");
    assert_eq!(
        held(&project),
        ["107.00", "107.00", "140.00"].map(|it| format!("{it} other_product"))
    );
}

#[test]
fn a_page_that_asks_for_another_pages_offers_gives_no_price() {
    let (server, project) = (Server::start(), crate::project());
    let shell = |n, day| format!("<html><main data-api=/api/{n}>{day}</main></html>");
    for n in 0..6 {
        let answer = format!(r#"{{"name":"Trip {n}","price":"€90{n}"}}"#);
        server.unlisted(&format!("/api/{n}"), Reply::page(answer));
    }
    serve(&server, 0..6, |n| shell(n, n));
    project.site("shop", &server, "");
    project.publish(
        "shop",
        "auto = false\n[[follow]]\nlinks = { css = 'main', attr = 'data-api' }\nkind = 'api'\n\
         [[layout]]\nurl = '^/api/'\npage.name = { json = '$.name' }\npage.price = { json = '$.price' }\n",
    );
    let trips = |day| {
        project.collect_on(day);
        let rows = project.ok("rows --json --from 2026-W11").json();
        let mut trips =
            Vec::from_iter(rows.iter().map(|row| format!("{}{}", row["page_path"], row["price"])));
        trips.retain(|trip| trip.contains("905") || trip.contains("/p/00"));
        trips.sort();
        trips.concat().replace('"', " ")
    };
    trips("2026-03-02");
    serve(&server, 0..1, |n| shell(5, n));
    // The two pages ask for one answer, which is stored under the page that came first.
    assert!(["", " /p/05  905.00 "].contains(&&*trips("2026-03-09")));
    serve(&server, 0..1, |n| shell(n, n));
    assert_eq!(trips("2026-03-10"), " /p/00  900.00  /p/05  905.00 ");
}

#[test]
fn a_first_run_in_a_waiting_room_is_repeated_on_another_day() {
    let (server, project) = twenty_pages();
    serve(&server, 0..20, |n| format!("<h1>You are number {n} in the queue</h1>"));
    for day in ["2026-03-02", "2026-03-02", "2026-03-09"] {
        project.collect_on(day);
    }
    serve(&server, 0..20, usual);
    project.collect_on("2026-03-10");
    assert_eq!((server.hits("/p/00").len(), project.prices("--from 2026-W11").len()), (3, 20));
}

#[test]
fn a_page_that_is_cut_after_an_unchanged_price_keeps_that_row() {
    let (server, project) = twenty_pages();
    serve(&server, 0..20, |n| format!("<html>{}</html>", usual(n)));
    project.collect_on("2026-03-02");
    serve(&server, 0..1, |n| format!("<html>{}<p>Made in", usual(n)));
    assert_eq!(project.collect_on("2026-03-09")[0].unanswered, 1);
    assert_eq!((held(&project).len(), project.prices("--from 2026-W11").len()), (0, 20));
}

#[test]
fn eager_runs_do_not_use_up_a_periods_tries() {
    let (server, project) = after_a_good_week();
    serve(&server, 0..20, |_| "<h1>Waiting room</h1>".into());
    let fetched = [(); 5].map(|()| project.collect_on("2026-03-09")[0].captured);
    assert_eq!(fetched, [20, 20, 20, 0, 0]);
    serve(&server, 0..20, usual);
    assert_eq!(status(&project, "2026-03-10"), "ok");
    assert_eq!(project.prices("--from 2026-W11").len(), 20);
}

#[test]
fn a_listed_page_that_was_gone_for_two_days_is_still_asked_for() {
    let (server, project) = after_a_good_week();
    server.listed("/p/03", Reply::status(404));
    for day in ["2026-03-09", "2026-03-10"] {
        project.collect_on(day);
    }
    serve(&server, 3..4, usual);
    project.collect_on("2026-03-11");
    assert_eq!(project.prices("--from 2026-W11").len(), 20);
}

#[test]
fn a_parser_that_reads_no_price_gets_no_page_fetched_again() {
    let server = Server::with_products(40);
    let project = crate::shop(&server);
    project.publish("shop", "auto = false\npage.name = { css = 'h1' }");
    assert_eq!(
        ["2026-03-02", "2026-03-03"].map(|day| project.collect_on(day)[0].captured),
        [40, 0]
    );
}

#[test]
fn a_new_page_does_not_take_the_product_of_one_that_is_listed_and_down() {
    for status in [500, 404] {
        let (server, project) = after_a_good_week();
        server.listed("/p/00", Reply::status(status));
        server.page("/p/20", usual(0));
        // Its address says that this one is another colour.
        server.listed("/p/01", Reply::status(status));
        server.page("/p/01-red", usual(1));
        project.collect_on("2026-03-09");
        assert_eq!(held(&project), ["100.00 other_product"], "{status}");
    }
}

#[test]
fn each_attempt_at_a_page_that_one_run_reads_is_judged() {
    let (server, project) = after_a_good_week();
    serve(&server, 0..1, |_| usual(7));
    project.collect_on("2026-03-09");
    // The second attempt is left unread, and the new release reads the first one again too.
    project.stage_on("2026-03-10", Stage::Capture);
    project.publish("shop", &format!("{SELECTORS}sku = {{ css = '.sku' }}"));
    project.stage_on("2026-03-10", Stage::Parse);
    assert_eq!(project.prices("--from 2026-W11").len(), 19);
    assert_eq!(held(&project), ["107.00 other_product"]);
}
