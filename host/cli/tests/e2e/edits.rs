//! The operator's edits of a site's file are not the competitor's doing.

use std::fs;

use pricetrail_testkit::{Project, Reply, Server, product, skip};
use serde_json::Value;

use crate::serve::Served;
use crate::{SELECTORS, project, shop};

/// A shop with the pages `/a/0` to `/a/2` and `/b/0` to `/b/5`.
fn departments() -> Server {
    let server = Server::start();
    for (department, pages) in [("a", 3), ("b", 6)] {
        (0..pages).for_each(|n| sell(&server, &format!("/{department}/{n}"), "20.00"));
    }
    server
}

fn sell(server: &Server, path: &str, price: &str) {
    server.page(path, product(path.split(';').next().unwrap(), price));
}

fn rename_file(project: &Project, from: &str, to: &str) {
    let path = |name| project.path(&format!("sites/{name}.toml"));
    fs::rename(path(from), path(to)).unwrap();
}

fn periods(project: &Project, days: &[&str]) -> Vec<String> {
    days.iter().map(|day| project.collect_on(day)[0].period.to_string()).collect()
}

#[test]
fn a_renamed_file_keeps_its_history_and_parser_through_later_edits() {
    let (server, moved) = (Server::with_products(2), Server::with_products(2));
    let project = shop(&server);
    project.publish("shop", SELECTORS);
    project.publish("shop", &SELECTORS.replace("'h1'", "'title'"));
    project.collect_on("2026-03-02");
    rename_file(&project, "shop", "store");
    assert_eq!(project.collect_on("2026-03-03")[0].captured, 0);
    project.collect_on("2026-03-09");
    project.site("store", &moved, "");
    project.ok("run").says("store");

    let rows = project.ok("rows --site store --json").json();
    assert!(rows.len() == 6 && rows.iter().all(|row| row["release"] == "v2"));
    assert_eq!(rows[0]["offer_id"], rows[4]["offer_id"]);
    project.ok("parser publish store").says("unchanged");
    project.ok("audit --site store").says("reproduced 6 of 6");

    project.site("shop", &server, "");
    project.run("run --site shop").exits(2).says("shop is the id of store");
}

#[test]
fn a_site_is_renamed_and_retired_by_command() {
    let (server, other) = (Server::with_products(1), Server::with_products(1));
    let project = shop(&server);
    project.site("other", &other, "");
    project.publish("shop", SELECTORS);
    project.collect_on("2026-03-02");
    project.run("site rename shop other").exits(2).says("another site");
    project.ok("site rename shop store");
    project.ok("site rename store outlet").says("Its id stays shop");
    assert!(project.path("parsers/outlet/selectors.toml").is_file());
    assert_eq!(project.prices("--site outlet"), ["10.00"]);
    let add = "site add shop http://127.0.0.1:9/ --country IE --locale en-IE --currency EUR";
    project.run(add).exits(2).says("the id of outlet");

    project.ok("site retire outlet");
    project.ok("site list").says("retired");
    project.run("run --site outlet").exits(2).says("is retired");
    project.ok("run");
    assert_eq!((server.hits("/p/").len(), other.hits("/p/").len()), (1, 2));
}

#[test]
fn another_countrys_shop_at_the_same_address_is_a_new_site() {
    let server = Server::with_products(1);
    let project = shop(&server);
    project.collect_on("2026-03-02");
    let row = fs::read_to_string(project.path("sites/shop.toml")).unwrap();
    fs::remove_file(project.path("sites/shop.toml")).unwrap();
    project.write("sites/french.toml", row.replace("\"IE\"", "\"FR\""));
    assert_eq!(project.collect_on("2026-03-03")[0].site.as_str(), "french");
}

#[test]
fn a_new_origin_is_asked_only_for_what_the_period_lacks() {
    let (old, new) = (Server::with_products(3), Server::with_products(4));
    old.listed("/p/2", Reply::status(404));
    let project = shop(&old);
    project.collect_on("2026-03-02");
    project.site("shop", &new, "");
    for day in ["2026-03-03", "2026-03-04"] {
        assert_eq!(project.collect_on(day)[0].status.label(), "ok");
    }
    assert_eq!(project.prices(""), ["10.00", "11.00", "12.00", "13.00"]);
    assert_eq!(new.hits("/p/").len(), 2);
}

#[test]
fn a_new_origin_is_asked_for_what_the_old_one_cut_short_and_the_old_answers_are_forgotten() {
    let (old, new) = (Server::with_products(6), Server::with_products(6));
    let project = shop(&old);
    project.collect_on("2026-02-23");
    old.page("/p/0", "<h1>Product 0</h1><p class=price>€1</p><div cla");
    old.page("/p/1", "<p>Oops, something went wrong</p>");
    assert_eq!(project.collect_on("2026-03-02")[0].unanswered, 2);
    project.site("shop", &new, "");
    let report = project.collect_on("2026-03-03").remove(0);
    assert_eq!((report.status.label(), report.unanswered, new.hits("/p/").len()), ("ok", 0, 2));
    assert_eq!(
        project.prices("--from 2026-W10"),
        ["12.00", "13.00", "14.00", "15.00", "10.00", "11.00"]
    );
}

#[test]
fn periods_follow_each_other_in_time_whenever_the_cadence_changes() {
    let server = Server::with_products(1);
    let project = project();
    let cadence = |cadence| project.site("shop", &server, &format!("cadence = '{cadence}'"));
    cadence("daily");
    periods(&project, &["2026-03-02", "2026-03-03"]);
    cadence("weekly");
    assert_eq!(periods(&project, &["2026-03-05", "2026-03-10"]), ["2026-03-05", "2026-W11"]);
    cadence("daily");
    assert_eq!(periods(&project, &["2026-03-10", "2026-03-11"]), ["2026-W11", "2026-03-11"]);
    cadence("weekly");
    assert_eq!(periods(&project, &["2026-03-12", "2026-03-16"]), ["2026-03-12", "2026-W12"]);
}

/// Each site is edited in its own way, and all share one run of dbt.
#[test]
fn only_what_the_sites_did_is_reported() {
    if std::env::var_os("PRICETRAIL_DBT").is_none() {
        return skip("PRICETRAIL_DBT names no dbt");
    }
    let (project, only_a) = (project(), "include = ['^/a/']");
    let [narrowed, widened, midweek, fewer, more, old, new, renamed, deleted, slowed] =
        std::array::from_fn(|_| departments());
    let (sessions, front) = (Server::start(), Server::start());
    let list = |server: &Server, paths: &[&str]| {
        Reply::page(Vec::from_iter(paths.iter().map(|path| server.url(path))).join("\n"))
    };
    let start_from = |name: &str, server: &Server, lists: &[&str]| {
        let urls = Vec::from_iter(lists.iter().map(|list| server.url(list)));
        project.site_from(name, &urls.join("\", \""), "");
    };
    for server in [&fewer, &more] {
        server.unlisted("/a.txt", list(server, &["/a/0", "/a/1", "/a/2"]));
        server.unlisted("/b.txt", list(server, &["/b/0", "/b/1"]));
    }
    start_from("fewer", &fewer, &["/b.txt", "/a.txt"]);
    start_from("more", &more, &["/a.txt"]);
    front.unlisted("/sitemap.xml", list(&old, &["/a/0"]));
    sell(&sessions, "/a/0", "20.00");
    sessions.unlisted("/sitemap.xml", list(&sessions, &["/a/0;jsessionid=A1"]));
    for (name, server, keys) in [
        ("narrowed", &narrowed, ""),
        ("widened", &widened, only_a),
        ("midweek", &midweek, ""),
        ("moved", &old, ""),
        ("fronted", &front, &format!("origins = ['{}']", old.origin)),
        ("renamed", &renamed, ""),
        ("deleted", &deleted, ""),
        ("slowed", &slowed, "cadence = 'daily'"),
        ("sessions", &sessions, ""),
    ] {
        project.site(name, server, keys);
    }
    project.collect_on("2026-02-23");
    fs::remove_file(project.path("sites/deleted.toml")).unwrap();
    project.site("slowed", &slowed, "");
    project.collect_on("2026-03-09");
    project.site("midweek", &midweek, "exclude = ['^/b/']");
    project.collect_on("2026-03-11");

    project.site("narrowed", &narrowed, only_a);
    project.site("widened", &widened, "");
    start_from("fewer", &fewer, &["/a.txt"]);
    start_from("more", &more, &["/b.txt", "/a.txt"]);
    project.site("moved", &new, "");
    project.site("fronted", &old, "include = ['^/a/0']");
    rename_file(&project, "renamed", "other-name");
    for server in [&narrowed, &widened, &midweek, &fewer, &more] {
        server.unlisted("/a.txt", list(server, &["/a/0", "/a/2", "/a/9"]));
        server.remove("/a/1");
        sell(server, "/a/9", "20.00");
    }
    sessions.unlisted("/sitemap.xml", list(&sessions, &["/a/0;jsessionid=B2"]));
    [&old, &new, &renamed, &sessions].iter().for_each(|server| sell(server, "/a/0", "18.00"));
    for report in project.collect_on("2026-03-16") {
        assert_eq!(report.status.label(), "ok", "{report:?}");
    }

    project.ok("transform");
    let served = Served::start(&project, "serve");
    let words = |row: &Value, keys: &[&str]| {
        Vec::from_iter(keys.iter().map(|key| row[key].as_str().unwrap())).join(" ")
    };
    let all = |target: &str, keys: &[&str]| {
        let mut rows = Vec::from_iter(served.items(target).iter().map(|row| words(row, keys)));
        rows.sort();
        rows
    };
    assert_eq!(
        all("changes", &["site", "change", "name"]),
        [
            "fewer new /a/9",
            "fewer vanished /a/1",
            "fronted price_drop /a/0",
            "midweek new /a/9",
            "midweek vanished /a/1",
            "more new /a/9",
            "more vanished /a/1",
            "moved price_drop /a/0",
            "narrowed new /a/9",
            "narrowed vanished /a/1",
            "renamed price_drop /a/0",
            "sessions price_drop /a/0",
            "widened new /a/9",
            "widened vanished /a/1",
        ]
    );
    assert_eq!(all("sites/deleted/coverage", &["coverage"]), ["complete"]);
    assert_eq!(
        all("sites/slowed/coverage", &["period", "coverage"]),
        ["2026-02-23 complete", "2026-W10 missing", "2026-W11 complete", "2026-W12 complete"]
    );
    assert_eq!(all("sites/other-name/runs", &["status"]), ["ok"; 3]);
    assert_eq!(served.get("/api/v1/sites/deleted").json()["is_retired"], true);
}
