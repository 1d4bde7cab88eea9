//! Nothing derived goes out, or is shown as current, once its inputs have changed.

use std::fs;
use std::time::Duration;

use pricetrail_testkit::{Project, Server, skip};

use crate::project;
use crate::serve::Served;

const SELECTORS: &str = "auto = false\n[page]\nname = { css = 'h1' }\ngtin = { css = 'i' }\nregular_price = { css = 's' }\nprice = { css = '.member' }\n";

/// A shop whose jacket is marked down for members only.
fn shop(project: &Project, name: &str) -> Server {
    let server = Server::start();
    let prices = "<s>€100.00</s><p class=price>€100.00</p><p class=member>€80.00</p>";
    server.page("/jacket", format!("<h1>Rain jacket</h1><i>4006381333931</i>{prices}"));
    project.site(name, &server, "");
    project.publish(name, SELECTORS);
    server
}

#[track_caller]
fn all_refuse(project: &Project, cause: &str) {
    for command in ["advise export a.csv", "advise list", "advise stopped", "advise outcomes"] {
        project.run(command).exits(2).says(cause).says("`pricetrail advise`");
    }
    project.run("alerts").exits(2).says(cause).says("`pricetrail transform`");
}

/// One story, since each run of dbt takes seconds.
#[test]
fn advice_waits_for_what_has_changed_and_then_loses_its_false_witnesses() {
    if std::env::var_os("PRICETRAIL_DBT").is_none() {
        return skip("PRICETRAIL_DBT names no dbt");
    }
    let project = project();
    let _shops = ["a", "b", "c"].map(|name| shop(&project, name));
    project.ok("run");
    let catalogue = "sku,name,gtin,price,cost,currency\n1,Rain jacket,4006381333931,100,20,EUR";
    project.write("catalogue.csv", catalogue);
    for command in ["catalogue import catalogue.csv", "match", "advise init", "advise"] {
        project.ok(command);
    }
    project.ok("advise export a.csv").says("Wrote 1 price");

    // A new name, and a run that finds nothing to do, change no input.
    fs::rename(project.path("sites/a.toml"), project.path("sites/renamed.toml")).unwrap();
    project.ok("run");
    project.ok("advise export a.csv").says("Wrote 1 price");
    let served = Served::start(&project, "serve");
    assert!(!served.get("/api/v1/recommendations").headers.contains_key("pricetrail-outdated"));

    project.write("rates.csv", "date,from,to,rate\n2026-03-02,EUR,CHF,0.94");
    project.ok("rates import rates.csv");
    project.run("advise export a.csv").exits(2).says("a rate of exchange has changed");
    project.ok("alerts");

    project.publish("b", &SELECTORS.replace(".member", ".price"));
    project.ok("reparse --site b --with v2 --append --reason members");
    all_refuse(&project, "b has had a correction");
    let is_noticed = |_| {
        std::thread::sleep(Duration::from_millis(100));
        served.get("/api/v1/outdated").json()["prices"].is_string()
    };
    assert!((0..100).any(is_noticed));
    assert!(served.get("/api/v1/offers").headers.contains_key("pricetrail-outdated"));
    served.get("/recommendations").says("Out of date: b has had a correction");
    served.get("/recommendations/export.csv").is(409);

    project.ok("site retire c");
    all_refuse(&project, "c was retired");
    // Either alone would leave two shops that have marked down.
    project.ok("advise");
    project.ok("advise export a.csv").says("Wrote 0 prices");
    assert_eq!(project.ok("advise list --all --json").json()[0]["advice_status"], "withdrawn");
    project.ok("alerts");
}
