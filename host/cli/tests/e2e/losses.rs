//! An archive that has lost something refuses to go on until a person accepts that, and then goes on.

use std::fs;

use pricetrail_testkit::{Project, Reply, Server};

use crate::frozen::copy;
use crate::shop;

const ACCEPT: &str = "audit --repair --accept --reason lost";

fn two_weeks() -> (Server, Project) {
    let server = Server::with_products(2);
    let project = shop(&server);
    project.collect_on("2026-03-02");
    project.collect_on("2026-03-09");
    (server, project)
}

/// Every command works, and the next week has its rows.
#[track_caller]
fn assert_goes_on(project: &Project) {
    for command in ["runs list", "rows", "export --out all.warc", "audit"] {
        project.ok(command);
    }
    let report = project.collect_on("2026-03-16").remove(0);
    assert_eq!(report.status.label(), "ok", "{:?}", report.notes);
    assert_eq!(project.prices("--from 2026-W12"), ["10.00", "11.00"]);
    project.ok("audit");
}

#[test]
fn any_manifest_may_be_lost_or_spoiled() {
    let (_server, whole) = two_weeks();
    for manifest in whole.archived("manifests") {
        for spoiled in
            [None, Some(String::new()), Some(fs::read_to_string(&manifest).unwrap() + " ")]
        {
            let project = Project::empty(crate::BINARY);
            copy(&whole.path(""), &project.path(""));
            let file = project.path("data/archive").join(whole.key(&manifest));
            spoiled.map_or_else(|| fs::remove_file(&file), |text| fs::write(&file, text)).unwrap();
            project.run("audit").exits(3);
            project.ok(ACCEPT);
            assert_goes_on(&project);
        }
    }
}

#[test]
fn a_lost_manifest_or_an_older_copy_lifts_no_block_and_gives_out_no_withheld_page() {
    let (server, project) = two_weeks();
    copy(&project.path("data/archive"), &project.path("older"));
    let row = project.ok("rows --json").json().remove(0);
    project.ok(&format!("withhold {} --reason asked", row["capture_id"].as_str().unwrap()));
    let prove = format!("prove {} --out b.zip", row["observation_id"].as_str().unwrap());
    let newest = project.archived("manifests").pop().unwrap();
    let decision = fs::read(&newest).unwrap();
    fs::remove_file(&newest).unwrap();
    project.run(&prove).exits(1).says(&project.key(&newest));
    fs::write(&newest, "").unwrap();
    project.run(ACCEPT).exits(1).says("withheld a page");
    project.run(&prove).exits(1);
    fs::write(&newest, decision).unwrap();

    server.listed("/p/1", Reply::status(403));
    assert_eq!(project.collect_on("2026-03-16")[0].status.label(), "blocked");
    let asked = server.hits("/").len();
    fs::remove_dir_all(project.path("data/archive/manifests")).unwrap();
    project.run("run").exits(1).says("recorded a block");
    project.settings("[storage]\narchive = 'older'");
    project.run("audit").exits(3).says("withheld a page (/p/");
    project.run(ACCEPT).exits(3).says("recorded a block");
    project.run("run").exits(1).says("recorded a block");
    assert_eq!(server.hits("/").len(), asked);

    fs::remove_file(project.path("data/work/heads/shop.restricted")).unwrap();
    project.ok(&prove);
}

#[test]
fn a_ledger_goes_on_past_an_accepted_loss() {
    for (batch, shown) in [(2, "Coat"), (3, "Cap")] {
        for is_emptied in [false, true] {
            let project = crate::project();
            let import = |name| {
                project.write("ours.csv", format!("sku,name,price,currency\nA,{name},5,EUR\n"));
                project.ok("catalogue import ours.csv");
            };
            ["Hat", "Cap", "Coat"].into_iter().for_each(import);
            let file = project.path(&format!("data/archive/ledgers/catalogue/{batch:010}.parquet"));
            if is_emptied {
                fs::write(file, "").unwrap();
            } else {
                fs::remove_file(file).unwrap();
                project.run("catalogue show").exits(1).says("--accept");
            }
            project.ok(ACCEPT);
            project.ok("catalogue show --json").says(shown);
            import("Boot");
            project.ok("catalogue show --json").says("Boot");
            project.ok("audit");
        }
    }
}

#[test]
fn the_stock_parser_is_made_again() {
    let (_server, project) = two_weeks();
    for folder in ["modules", "selectors"] {
        fs::remove_dir_all(project.path("data/archive").join(folder)).unwrap();
    }
    project.ok("audit --repair").says("reproduced 4 of 4");
}

#[test]
fn a_lost_page_of_the_present_period_is_fetched_again() {
    let server = Server::with_products(2);
    let project = shop(&server);
    project.ok("run");
    fs::remove_file(&project.archived("raw")[0]).unwrap();
    project.ok(ACCEPT);
    assert_eq!(project.ok("run --json").json()[0]["captured"], 1);
    let rows = project.ok("rows --json").json();
    assert_eq!(rows.len(), 2);
    for row in rows {
        project.ok(&format!("prove {} --out b.zip", row["observation_id"].as_str().unwrap()));
    }
}
