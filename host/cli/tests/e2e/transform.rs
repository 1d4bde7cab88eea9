//! `transform`, with real dbt.

use pricetrail_testkit::{Output, Project, Server, product, skip};
use serde_json::Value;

use crate::{BINARY, SELECTORS, project};

/// Runs a command where neither Python nor dbt can be found.
fn without_python(project: &Project, line: &str) -> Output {
    let mut command = project.command(line);
    command.env("PATH", "").env_remove("PRICETRAIL_DBT");
    Output::of(command.env("PRICETRAIL_CACHE", project.path("cache")))
}

fn rows(publication: &Value, view: &str) -> u64 {
    publication["views"][view]["files"][0]["rows"].as_u64().unwrap()
}

#[test]
fn a_new_period_and_its_price_change_are_published() {
    if std::env::var_os("PRICETRAIL_DBT").is_none() {
        return skip("PRICETRAIL_DBT names no dbt");
    }
    let (project, server) = (project(), Server::start());
    // Characters that mean something in SQL and in a glob.
    project.settings("[storage]\narchive = \"Ann's [archive]\"");
    project.site("shop", &server, "cadence = \"daily\"");
    project.publish("shop", SELECTORS);
    for (day, price, changes) in [("2026-03-02", "20.00", 0), ("2026-03-03", "18.00", 1)] {
        server.page("/a", product("Shirt", price));
        project.collect_on(day);
        let publication = &project.ok("transform --json").json()[0];
        assert_eq!(rows(publication, "dash_history"), changes + 1);
        assert_eq!(rows(publication, "dash_changes"), changes);
    }

    let pointer = || std::fs::read(project.path("data/work/marts/current.json")).unwrap();
    let before = pointer();
    project.write("Ann's [archive]/rows/runs/site=shop/period=2026-03-03/9.parquet", "damaged");
    project.run("transform").exits(1).says("nothing was published").says("9.parquet");
    assert_eq!(pointer(), before);
}

#[cfg(target_os = "linux")]
#[test]
fn dbt_ends_with_a_transform_that_is_killed() {
    if std::env::var_os("PRICETRAIL_DBT").is_none() {
        return skip("PRICETRAIL_DBT names no dbt");
    }
    let project = project();
    let folder = project.path("data/work/transform");
    let dbt_runs = || {
        let mut processes = std::fs::read_dir("/proc").unwrap().flatten();
        processes.any(|process| process.path().join("cwd").read_link().is_ok_and(|at| at == folder))
    };
    let soon = |done: &dyn Fn() -> bool| {
        (0..1200).any(|_| {
            std::thread::sleep(std::time::Duration::from_millis(100));
            done()
        })
    };
    let mut transform = project.command("transform").spawn().unwrap();
    assert!(soon(&|| folder.join("project/logs").exists()) && dbt_runs());
    transform.kill().unwrap();
    transform.wait().unwrap();
    assert!(soon(&|| !dbt_runs()));
    assert!(!folder.join("pricetrail.duckdb").exists(), "it went on to build");
}

#[test]
fn a_missing_python_is_named() {
    without_python(&project(), "transform").exits(1).says("needs Python 3.11");
}

#[test]
fn the_demo_goes_without_marts_where_there_is_no_python() {
    without_python(&Project::empty(BINARY), "demo shops").exits(0).says("No marts yet");
}
