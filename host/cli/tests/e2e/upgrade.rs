//! Moving sites to today's engine. The frozen archive has one on an earlier engine, `hats`, and one
//! with a module of its own, `shop`.

use pricetrail_archive::{Parser, Signature};
use pricetrail_testkit::{Project, Server, product};
use serde_json::Value;

use crate::frozen::{copy, frozen};
use crate::{SELECTORS, project};

const ENGINE_OF_0_1_0: &str = "954ef2b42a6f066109f735d2b1fdb9ac3b282e0cb883f699d39cc570f3317014";

fn thawed(server: &Server) -> Project {
    let project = project();
    copy(&frozen().join("format-1/archive"), &project.path("data/archive"));
    ["hats", "new", "shop"].iter().for_each(|site| project.site(site, server, ""));
    project
}

/// A site `shop` with two weeks that the engine of 0.1.0 read by `selectors`. In the first, its
/// page was `earlier`.
fn on_the_old_engine(selectors: &str, earlier: &str) -> (Server, Project) {
    let server = Server::with_products(1);
    let project = crate::shop(&server);
    let module = frozen().join(format!("format-1/archive/modules/{ENGINE_OF_0_1_0}.wasm"));
    let parser =
        Parser { module: std::fs::read(module).unwrap().into(), selectors: selectors.into() };
    project.at("2026-03-01T06:00:00Z", async |services| {
        let mut log = services.archive.release_log(&"shop".parse().unwrap()).await.unwrap();
        let signature = Signature { by: "tests".into(), reason: String::new() };
        services.archive.publish(&mut log, &parser, signature, services.clock.now()).await.unwrap();
    });
    server.page("/p/0", earlier.to_owned());
    project.collect_on("2026-03-02");
    server.page("/p/0", product("Cap", "10.00"));
    project.collect_on("2026-03-09");
    (server, project)
}

fn releases(project: &Project, site: &str) -> Vec<Value> {
    let log = project.ok(&format!("parser list {site} --json")).json();
    log.iter().map(|entry| entry["release"].clone()).collect()
}

#[test]
fn every_site_on_an_earlier_engine_gets_todays_with_its_published_selectors() {
    let project = thawed(&Server::start());
    let (rows, unfinished) = (project.ok("rows --json").stdout, "[page]\nprize = {}");
    project.write("parsers/hats/selectors.toml", unfinished);
    project
        .ok("parser upgrade --dry-run")
        .says("hats v2, with today's engine: 0 of ")
        .says("is due");
    project.run("parser upgrade hats typo").exits(2).says("typo");
    assert_eq!(releases(&project, "hats").len(), 2);

    let said = project.ok("parser upgrade").says("Published hats v3.").says("new has no release");
    said.says("shop v1 has a module of its own").says("parser new shop --rust");
    let [_, old, new] = &releases(&project, "hats")[..] else { panic!("one release is new") };
    assert_eq!(new["selectors"], old["selectors"]);
    assert_ne!(new["module"], old["module"]);
    assert_eq!(releases(&project, "shop").len(), 1);

    let again = project.ok("parser upgrade --json").json();
    let statuses: Vec<_> = again.iter().map(|site| &site["status"]).collect();
    assert_eq!(statuses, ["current", "no_release", "own_module"]);
    let working = std::fs::read_to_string(project.path("parsers/hats/selectors.toml")).unwrap();
    assert_eq!((working.as_str(), project.ok("rows --json").stdout), (unfinished, rows));
    project.ok("audit");
}

#[test]
fn a_run_says_when_an_upgrade_is_due() {
    let (server, project) = on_the_old_engine(SELECTORS, &product("Cap", "10.00"));
    let is_due = |day| {
        let notes = project.collect_on(day).remove(0).notes;
        notes.iter().any(|note| note.contains("`pricetrail parser upgrade shop`"))
    };
    assert!(is_due("2026-03-16"));
    project.ok("parser upgrade shop");
    assert!(!is_due("2026-03-23"));
    project.site("shop", &server, "parser = 'v1'");
    assert!(!is_due("2026-03-30"), "a pin is a decision");
}

#[test]
fn what_reads_differently_in_the_past_is_shown_and_must_be_accepted() {
    // The engine of 0.1.0 did not know this name of March.
    let selectors = format!("{SELECTORS}departure_date = {{ css = 'time' }}");
    let page = "<h1>Cap</h1><p class=price>€10.00</p><time>3. Mrz 2027</time>";
    let (_server, project) = on_the_old_engine(&format!("locale = 'de-DE'\n{selectors}"), page);
    let refused = project.run("parser upgrade shop").exits(3).says("1 of 2 pages read differently");
    refused.says("departure_date gained").says("2027-03-03").says("--accept");
    assert_eq!(releases(&project, "shop").len(), 1);
    project.ok("parser upgrade shop --accept --by ada").says("--with v2 --append");
    project.ok("parser list shop").says("ada").says("[regressions accepted: 1 in captures");
}

#[test]
fn a_site_that_cannot_be_upgraded_does_not_stop_the_others() {
    let server = Server::start();
    let project = thawed(&server);
    project.site("caps", &server, "");
    project.write("data/archive/releases/caps/0000000001.json", "torn");
    let output = project.run("parser upgrade").exits(1);
    output.says("caps is not upgraded").says("Published hats v3.");
}
