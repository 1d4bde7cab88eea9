//! `transform`, with real dbt.

use jiff::{Timestamp, ToSpan};
use pricetrail_marts::{Dbt, Engine, Transform};
use pricetrail_model::Clock;
use pricetrail_testkit::{Output, Project, Server, product, script, skip};
use serde_json::Value;

use crate::restore::litter;
use crate::{BINARY, SELECTORS, project};

/// Runs a command where neither Python nor dbt can be found.
fn without_python(project: &Project, line: &str) -> Output {
    let mut command = project.command(line);
    command.env("PATH", "").env_remove("PRICETRAIL_DBT");
    Output::of(command.env("PRICETRAIL_CACHE", project.path("cache")))
}

fn rows(publication: &Value, view: &str) -> u64 {
    let files = publication["views"][view]["files"].as_array().unwrap();
    files.iter().map(|file| file["rows"].as_u64().unwrap()).sum()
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
    let archive = |key: &str| project.path("Ann's [archive]").join(key);
    let copied = project.path("data/work/transform/archive");
    let publishes = |history, changes| {
        let publication = &project.ok("transform --json").json()[0];
        let counts =
            ["dash_history", "dash_changes", "dash_alerts"].map(|it| rows(publication, it));
        assert_eq!(counts, [history, changes, changes]);
    };
    let sell = |day, price| {
        server.page("/a", product("Shirt", price));
        project.collect_on(day);
    };
    let day = |ago: i64| (Timestamp::now() - (24 * ago).hours()).strftime("%F").to_string();
    let [first, second, third, future] = [3, 2, 1, -1500].map(day);
    sell(&first, "20.00");
    publishes(1, 0);
    project.ok("transform").says("Nothing is new");
    project.at(&format!("{}T12:00:00Z", day(-1)), async |services| {
        let cache = &project.path("cache");
        let dbt = Dbt::find(Engine::DuckDb, cache).await.unwrap().unwrap();
        let transform = Transform { services, cache, full_refresh: false, test: false };
        transform.run(&dbt, &|step| panic!("the next day, it is {step}")).await.unwrap();
    });
    let history = || {
        let published = &project.ok("transform --json").json()[0];
        let file = &published["views"]["dash_history"]["files"][0];
        let [version, path] = [&published["version"], &file["path"]].map(|it| it.as_str().unwrap());
        format!("data/work/marts/{version}/{path}")
    };
    let (file, read) = (history(), |file: &str| std::fs::read(project.path(file)).unwrap());
    let whole = read(&file);
    project.write(&file, "torn");
    project.ok("transform").says("Published");
    assert_eq!(read(&history()), whole);

    // Neither a wrong clock, nor strays, nor a batch that is torn changes what is published.
    sell(&second, "18.00");
    sell(&future, "17.00");
    project.by(Clock::simulated(Timestamp::now()).checked(), async |services| {
        let cache = &project.path("cache");
        let dbt = Dbt::find(Engine::DuckDb, cache).await.unwrap().unwrap();
        let transform = Transform { services, cache, full_refresh: false, test: false };
        assert!(transform.run(&dbt, &|_| ()).await.unwrap_err().to_string().contains("runs annul"));
    });
    project.ok(&format!("runs annul --today {}", day(0)));
    let batch = |table, day| {
        let folder = archive(&format!("rows/{table}/site=shop/period={day}"));
        folder.read_dir().unwrap().next().unwrap().unwrap().path()
    };
    std::fs::write(batch("observations", &second), "torn").unwrap();
    [&archive(""), &copied].into_iter().for_each(|folder| litter(folder));
    publishes(2, 1);

    let pointer = || std::fs::read(project.path("data/work/marts/current.json")).unwrap();
    let before = pointer();
    project.write("ours.csv", "sku,name\n1,Shirt\n");
    project.ok("catalogue import ours.csv");
    std::fs::remove_dir_all(archive("ledgers/catalogue")).unwrap();
    project.run("transform").exits(1).says("catalogue/0000000001.parquet is missing");
    project.ok("audit --repair --accept --reason lost");
    sell(&third, "16.00");
    std::fs::remove_file(batch("observations", &third)).unwrap();
    std::fs::remove_dir_all(archive(&format!("raw/site=shop/period={third}"))).unwrap();
    project.run("transform").exits(1).says("nothing was published").says("--accept");
    project.ok("audit --repair --accept --reason lost");
    assert_eq!(pointer(), before);
    project.run("alerts --dry-run").exits(2).says("a loss was accepted");
    publishes(2, 1);

    // What is built is checked too: here the copy has one manifest twice.
    let before = pointer();
    sell(&third, "16.00");
    let manifests = copied.join(format!("rows/manifests/site=shop/period={third}"));
    let files = Vec::from_iter(manifests.read_dir().unwrap().map(|entry| entry.unwrap().path()));
    std::fs::copy(&files[0], &files[1]).unwrap();
    project.run("transform").exits(1).says("nothing was published").says("are not those that");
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
fn a_full_refresh_is_repeated_until_its_windows_begin_and_then_continued() {
    let project = project();
    // The script's folder is the fifth argument. Its second run gets as far as a window.
    let stand_in = r#"[ "$4" = -c ] && exit
        if [ -e tried ]; then touch "$5/begun"; echo a window; fi
        touch tried; echo "stopped: $*" >&2; exit 1"#;
    for name in ["dbt", "python3"] {
        script(&project.path(name), stand_in);
    }
    let is_full = || {
        let mut transform = project.command("transform");
        let output = Output::of(transform.env("PRICETRAIL_DBT", project.path("dbt")));
        output.exits(1).says("stopped: ").stderr.contains("--full-refresh")
    };
    assert_eq!([is_full(), is_full(), is_full()], [true, true, false]);
}

#[test]
fn a_missing_python_is_named() {
    without_python(&project(), "transform").exits(1).says("needs Python 3.11");
}

#[test]
fn the_demo_goes_without_marts_where_there_is_no_python() {
    without_python(&Project::empty(BINARY), "demo shops").exits(0).says("No marts yet");
}
