//! The main job: collect, archive, parse and reparse.

use std::collections::BTreeSet;
use std::fs;
use std::time::Duration;

use pricetrail_testkit::{Output, Project, Reply, Server, corpus, product, zcat};
use serde_json::json;

use crate::{BINARY, SELECTORS, project, shop};

#[test]
fn the_demo_runs_and_its_next_steps_work() {
    let folder = Project::empty(BINARY);
    let demo = folder
        .ok("demo --no-marts")
        .says("SIMULATED")
        .says("Clean:")
        .says("quarantined")
        .says("403");
    let steps = demo.stdout.lines().filter_map(|line| line.strip_prefix("  pricetrail "));
    // The tests of advice run the step that needs dbt.
    for step in steps.filter(|step| *step != "advise") {
        Output::of(folder.command(step).current_dir(folder.path("pricetrail-demo"))).exits(0);
    }
    folder.ok("-C pricetrail-demo audit").says("stadtmode was not collected in");
    folder.run("-C pricetrail-demo run").exits(3).says("approval expired");
    folder.run("demo pricetrail-demo").exits(2).says("not empty");
}

#[test]
fn a_new_user_goes_from_init_to_rows() {
    let (server, folder) = (Server::with_products(1), Project::empty(BINARY));
    folder.run("run").exits(2).says("pricetrail init");
    folder.ok("init");
    folder.run("init").exits(2).says("exists already");
    folder.ok(&format!(
        "site add shop {} --country ie --locale en-IE --currency eur",
        server.url("/sitemap.xml")
    ));
    folder.ok("run").says("its legal status is pending, so it got no request");
    assert_eq!(server.hits("/").len(), 0);

    let row = fs::read_to_string(folder.path("sites/shop.toml")).unwrap();
    folder.write(
        "sites/shop.toml",
        format!(
            "page_delay = '0s'\n{}",
            row.replace("\"pending\"", "\"approved\"").replace("# by", "by").replace("# on", "on")
        ),
    );
    folder.ok("run");
    assert_eq!(folder.prices(""), ["10.00"]);
    folder.ok("site list").says("approved").says("v1");
    folder.run("rows --site shpo").exits(2).says("the nearest is `shop`");
}

#[test]
fn one_bad_row_stops_no_other_site() {
    let server = Server::with_products(1);
    let project = shop(&server);
    project.site("typo", &server, "cadance = 'daily'");
    project.run("run").exits(2).says("sites/typo.toml, line 5").says("the nearest is `cadence`");
    assert_eq!(project.prices(""), ["10.00"]);
}

#[test]
fn real_pages_are_archived_untouched_once_and_reproduced() {
    let Some(folder) = corpus("product-pages/pages") else { return };
    let (server, mut served) = (Server::start(), BTreeSet::new());
    for (number, file) in
        fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).enumerate()
    {
        served.insert(zcat(&file));
        // Half arrive gzipped, which the archive keeps without compressing again.
        let reply = if number % 2 == 0 {
            Reply::page(zcat(&file))
        } else {
            Reply::page(fs::read(&file).unwrap()).header("content-encoding", "gzip")
        };
        server.listed(&format!("/p/{number}"), reply);
    }
    let project = shop(&server);
    // The pages are from shops of many countries, and nothing else about them is odd.
    project.run("run").exits(3);
    project.ok("held release --cause currency");
    assert!(
        project.archived("raw").iter().map(|file| zcat(file)).collect::<BTreeSet<_>>() == served
    );

    let before = project.archived("");
    project.ok("run");
    assert_eq!((project.archived(""), server.hits("/p/").len()), (before, 70));
    project.ok("audit").says("reproduced 70 of 70");
    assert_eq!(project.ok("reparse --json").stdout, project.ok("rows --json").stdout);
}

#[test]
fn a_capture_keeps_the_parser_of_its_day() {
    let server = Server::with_products(2);
    let project = shop(&server);
    project.publish("shop", SELECTORS);
    project.ok("run");
    let first = project.ok("rows --json").stdout;

    project.publish("shop", &format!("{SELECTORS}brand = {{ css = 'title' }}\n"));
    fs::remove_dir_all(project.path("parsers")).unwrap();
    project.write(
        "sites/shop.toml",
        fs::read_to_string(project.path("sites/shop.toml")).unwrap().replace("en-IE", "de-DE"),
    );
    assert_eq!(project.ok("reparse --json").stdout, first);
    let latest = project.ok("reparse --with latest --json").json();
    assert_eq!(
        (&latest[0]["release"], &latest[0]["brand"], &latest[0]["price"]),
        (&json!("v2"), &json!("Product 0"), &json!("10.00"))
    );
    project.run("reparse --with v3").exits(2).says("its releases end at v2");
    assert_eq!(project.ok("rows --json").stdout, first);
}

#[test]
fn ids_last_across_periods_and_fingerprints_show_real_changes() {
    let server = Server::with_products(2);
    let project = shop(&server);
    project.collect_on("2026-03-02");
    server.page("/p/0", product("Product 0", "10.00") + "<!-- token 8f2c -->");
    server.page("/p/1", product("Product 1", "12.00"));
    project.collect_on("2026-03-08");
    assert_eq!(server.hits("/p/").len(), 2);
    project.collect_on("2026-03-09");

    let rows = project.ok("rows --json").json();
    let same = |field: &str| [0, 1].map(|index| rows[index][field] == rows[index + 2][field]);
    assert_eq!(
        (same("offer_id"), same("fingerprint"), same("observation_id")),
        ([true, true], [true, false], [false, false])
    );
    assert_eq!(project.prices("--from 2026-W11"), ["10.00", "12.00"]);
    assert_eq!(project.prices("--to 2026-03-08"), ["10.00", "11.00"]);
    assert!(project.collect_on("2026-02-23")[0].notes[0].contains("is the clock right?"));
}

#[test]
fn the_stages_run_apart_and_parse_never_fetches() {
    let server = Server::with_products(3);
    let project = shop(&server);
    project.run("capture").exits(3).says("run `pricetrail discover` first");
    project.ok("discover");
    assert_eq!(server.hits("/p/").len(), 0);
    project.ok("capture");
    assert_eq!((project.archived("raw").len(), project.prices("").len()), (3, 0));
    let requests = server.hits("/").len();
    project.ok("parse");
    project.ok("parse");
    assert_eq!((project.prices("").len(), server.hits("/").len()), (3, requests));
    project.ok("audit").says("reproduced 3 of 3");
}

/// A tour whose two departures are on two pages of an API, read by the example Rust module.
pub(crate) fn tour_operator() -> (Server, Project) {
    let server = Server::start();
    server.page(
        "/tours/alps",
        "<main data-tour-id=17><h1>Alps</h1><p class=teaser-price>ab 999 €</p></main>",
    );
    let project = shop(&server);
    project.ok(&format!(
        "parser publish shop --module {}/../../parsers/built/alpine.wasm",
        env!("CARGO_MANIFEST_DIR")
    ));
    departures(&server, 1);
    (server, project)
}

pub(crate) fn departures(server: &Server, page: u32) {
    let departure = json!({ "start": format!("2030-04-0{page}"), "end": "2030-04-10", "price_cents": page * 100_000, "currency": "EUR", "status": "open" });
    server.unlisted(
        &format!("/api/tours/17/departures?page={page}"),
        Reply::json(&json!({ "page": page, "pages": 2, "departures": [departure] })),
    );
}

#[test]
fn a_follow_up_that_failed_is_found_again_by_the_next_run() {
    let (server, project) = tour_operator();
    server.unlisted("/api/tours/17/departures?page=2", Reply::status(503));
    project.run("run").exits(3).says("503");
    assert_eq!(project.prices(""), ["1000.00"]);

    departures(&server, 2);
    project.ok("run");
    let rows = project.ok("rows --json").json();
    assert_eq!(
        rows.iter().map(|row| (row["page_path"].clone(), row["name"].clone())).collect::<Vec<_>>(),
        vec![(json!("/tours/alps"), json!("Alps")); 2]
    );
    assert_eq!(
        (server.hits("/tours/").len(), server.hits("/api/tours/17/departures?page=1").len()),
        (1, 1)
    );
    project.ok("audit");
}

#[test]
fn parse_does_not_take_a_capture_that_was_cut_short_for_a_whole_one() {
    let (server, project) = tour_operator();
    departures(&server, 2);
    server.page("/tours/baltic", "<h1>Baltic</h1>");
    project.ok("discover");
    // With robots.txt, that is more captures than there are tours, and one too few.
    project.settings("[site_caps]\nrequests = 4\n");
    project.run("capture").exits(3);
    project.run("parse").exits(3).says("before it had tried every page");
    assert_eq!(project.ok("runs list --json").json()[0]["ending"]["kind"], "interrupted");
}

#[test]
fn a_start_page_is_asked_for_once_in_a_period() {
    let server = Server::with_products(1);
    server.unlisted("/hat", Reply::page(product("Hat", "5.00")));
    let project = project();
    project.site_from(
        "shop",
        &format!("{}\", \"{}", server.url("/hat"), server.url("/sitemap.xml")),
        "",
    );
    for day in ["2026-03-02", "2026-03-03", "2026-03-09"] {
        project.collect_on(day);
    }
    assert_eq!((server.hits("/hat").len(), server.hits("/sitemap.xml").len()), (2, 3));
    assert_eq!(project.prices(""), ["5.00", "10.00", "5.00", "10.00"]);
}

#[test]
fn a_maintenance_notice_leaves_its_slot_free() {
    let server = Server::start();
    server.page("/p/0", "<title>Shop</title><h1>We are down for maintenance</h1>");
    server.page("/p/1", "<h1>Oil for maintenance</h1><p class=price>€3.00</p>");
    let project = shop(&server);
    project.publish("shop", SELECTORS);
    project.run("run").exits(3).says("down for maintenance");
    server.page("/p/0", product("Hat", "5.00"));
    project.ok("run");
    assert_eq!(project.prices(""), ["3.00", "5.00"]);
}

#[test]
fn follow_ups_stop_at_their_depth() {
    let (server, project) = tour_operator();
    departures(&server, 2);
    let origin = &server.origin;
    server.page("/tours/alps", format!("<h1>Alps</h1><a href='{origin}/more/1'>more</a>"));
    for page in 1..9 {
        server.unlisted(
            &format!("/more/{page}"),
            Reply::page(format!("<h1>More</h1><a href='/more/{}'>more</a>", page + 1)),
        );
    }
    project.publish("shop", "auto = false\n[[follow]]\nlinks = { css = 'a' }\n");
    project.settings("max_follow_up_depth = 3");
    project.run("run").exits(3).says("max_follow_up_depth");
    assert_eq!(server.hits("/more/").len(), 3);
}

#[test]
fn a_deployments_caps_hold_unless_the_settings_have_their_own() {
    let (project, server) = (project(), Server::with_products(3));
    project.site("shop", &server, "");
    let run = || {
        let caps = "time = '150m'\nrequests = 3";
        pricetrail_testkit::Output::of(project.command("run").env("PRICETRAIL_RUN_CAPS", caps))
    };
    run().exits(3).says("cap of requests = 3");
    project.settings("[run_caps]\nrequests = 100");
    run().exits(0);
}

#[test]
fn a_capped_site_takes_its_longest_uncollected_pages_first() {
    let server = Server::with_products(6);
    let project = project();
    // robots.txt, the sitemap and two pages.
    project.site("shop", &server, "[caps]\nrequests = 4");
    for day in ["2026-03-02", "2026-03-09", "2026-03-16"] {
        assert_eq!(project.collect_on(day)[0].status.label(), "capped");
    }
    assert_eq!(
        server.hits("/p/").iter().map(|hit| hit.target.clone()).collect::<BTreeSet<_>>().len(),
        6
    );
}

#[test]
fn a_site_that_cannot_fit_its_period_is_said_to() {
    let server = Server::with_products(3);
    let project = shop(&server);
    project.ok("discover");
    project.site("shop", &server, "cadence = 'daily'\npage_delay = '10h'");
    project.ok("site list").says("cannot fit its period");
}

#[test]
fn two_runs_at_once_keep_one_rate_and_fetch_each_page_once() {
    let server = Server::with_products(5);
    let project = project();
    project.site("a", &server, "page_delay = '100ms'");
    project.site("b", &server, "page_delay = '100ms'");
    std::thread::scope(|scope| {
        for line in ["run", "run --site b"] {
            let project = &project;
            scope.spawn(move || project.ok(line));
        }
    });
    let hits = server.hits("/");
    assert!(
        hits[hits.len() - 1].at - hits[0].at >= Duration::from_millis(90) * (hits.len() as u32 - 1)
    );
    assert_eq!((server.hits("/p/").len(), project.prices("").len()), (10, 10));
    project.ok("audit");
}

#[test]
fn no_secret_or_session_reaches_the_archive_or_the_log() {
    let server = Server::start();
    server.listed(
        "/p/0",
        Reply::page(product("Hat", "5.00")).header("set-cookie", "session=c00k1e-value"),
    );
    let project = project();
    project.site("shop", &server, "[headers]\nx-api-key = { env = 'SHOP_KEY' }");
    project.run("run").exits(2).says("misconfigured").says("SHOP_KEY");
    Output::of(project.command("run").env("SHOP_KEY", "k3y")).exits(2).says("fewer than 6");
    let run = Output::of(project.command("run -vv --log json").env("SHOP_KEY", "s3cr3t-value"))
        .exits(0)
        .says("\"severity\":\"INFO\"");
    assert_eq!(server.hits("/p/0")[0].headers["x-api-key"], "s3cr3t-value");
    let stored = project
        .archived("")
        .into_iter()
        .map(|file| String::from_utf8_lossy(&fs::read(file).unwrap()).into_owned());
    assert!(
        stored
            .chain([run.stderr, run.stdout])
            .all(|text| !text.contains("s3cr3t") && !text.contains("c00k1e"))
    );
}

#[test]
fn extract_reads_local_files_and_shows_a_mistake_with_its_line() {
    let folder = Project::empty(BINARY);
    folder.write("a.html", product("Hat", "5.5"));
    let extracted =
        folder.run("extract a.html missing.html --json").exits(1).says("missing.html").json();
    assert_eq!(
        (&extracted[0]["file"], &extracted[0]["outcome"], &extracted[0]["offers"][0]["price"]),
        (&json!("a.html"), &json!("offers"), &json!("5.50"))
    );
    folder.write("s.toml", "[page]\nprize = { css = 'p' }");
    folder.run("extract a.html --selectors s.toml").exits(2).says("s.toml, line 2").says("`price`");
}
