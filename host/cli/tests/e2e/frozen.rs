//! What users stored must open in every later release.
//!
//! `tests/frozen` holds a small archive or two for each released format. None is ever edited.
//! `PRICETRAIL_FREEZE=NAME` makes this test write a new one.

use std::fs;
use std::path::{Path, PathBuf};

use pricetrail_tables::{LEDGERS, Table, decode};
use pricetrail_testkit::{Project, Reply, Server, product};
use serde_json::Value;

use crate::collect::{departures, tour_operator};
use crate::timestamps::{Authority, P256};
use crate::{BINARY, SELECTORS, dictionaries, project};

pub(crate) fn frozen() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/frozen")
}

pub(crate) fn copy(from: &Path, to: &Path) {
    for entry in
        walkdir::WalkDir::new(from).into_iter().flatten().filter(|entry| entry.path().is_file())
    {
        let target = to.join(entry.path().strip_prefix(from).unwrap());
        fs::create_dir_all(target.parent().unwrap()).unwrap();
        fs::copy(entry.path(), target).unwrap();
    }
}

/// One of everything: follow-ups, a block, a quarantine, a held row, a repeated request, a
/// correction, an import, a withheld page, an accepted loss, a dictionary and timestamps.
fn history() -> Project {
    let (tours, project) = tour_operator();
    departures(&tours, 2);
    let hats = Server::with_products(3);
    project.site("hats", &hats, "");
    project.collect_on("2026-03-02");

    tours.listed("/tours/alps", Reply::status(403));
    let sell = |n, price| hats.page(&format!("/p/{n}"), product(&format!("Product {n}"), price));
    (0..3).for_each(|n| sell(n, "999.00"));
    let quarantined = project.collect_on("2026-03-09")[0].run.clone().unwrap();
    project.ok(&format!("runs accept {quarantined} --by tests --reason real"));
    project.ok("site unblock shop --by tests --reason agreed --exclude-blocked");
    sell(0, "9.99");
    hats.page("/p/1", "<h1>Oops</h1>");
    project.collect_on("2026-03-16");
    sell(1, "999.00");
    project.collect_on("2026-03-17");
    project.ok("held reject --site hats --cause price_level --by tests --reason misread");
    project.publish("hats", &format!("{SELECTORS}[page.extra]\ntitle = {{ css = 'title' }}"));
    project.ok("reparse --site hats --with v2 --append --from 2026-W10 --to 2026-W10 --by tests --reason extras");
    project.ok("export --site hats --sample 1 --out one.warc");
    project.ok("import one.warc --site hats");
    let row = project.ok("rows --site hats --json").json().remove(0);
    project.ok(&format!(
        "withhold {} --by tests --reason example",
        row["capture_id"].as_str().unwrap()
    ));
    let shirts = Server::start();
    (0..20).for_each(|n| shirts.page(&format!("/p/{n}"), dictionaries::page(n)));
    project.site("shirts", &shirts, "");
    project.settings(dictionaries::SETTING);
    project.ok("run --site shirts");
    let authority = Authority::new(P256).unwrap();
    authority.serve(&project);
    shirts.page("/p/20", dictionaries::page(20));
    project.ok("run --site shirts");
    project.write("data/archive/manifests/hats/notes.txt", "stray");
    project.ok("audit --repair --accept --by tests --reason stray");
    project
}

/// The demo, with a batch in every ledger and a recommendation's bundle. It needs dbt.
fn advised() -> Project {
    let (project, chat) = (Project::empty(BINARY), Server::start());
    project.ok("demo .");
    let id = project.ok("advise list --json").json()[0]["recommendation_id"].clone();
    let (id, today) = (id.as_str().unwrap(), jiff::Timestamp::now().strftime("%F"));
    project.ok(&format!("prove {id} --out advice.zip"));
    chat.unlisted("/hook", Reply::status(200));
    project.settings(&format!("[alerts]\nwebhook = \"{}\"", chat.url("/hook")));
    project.ok("alerts");
    for (command, file) in [
        ("rates import", format!("date,from,to,rate\n{today},EUR,CHF,0.94")),
        ("advise applied", format!("recommendation_id,applied_on\n{id},{today}")),
        ("advise sales", format!("sku,country,date,units\n01000,DE,{today},3")),
    ] {
        project.write("file.csv", file);
        project.ok(&format!("{command} file.csv"));
    }
    project
}

/// The first row of each batch of every ledger. All are decoded.
fn first_ledger_rows(project: &Project) -> Vec<Value> {
    let rows = |table: &&'static Table| {
        let files = project.archived(&format!("ledgers/{}", table.name)).into_iter();
        let batches = files.filter(|file| file.extension().is_some_and(|end| end == "parquet"));
        let table = *table;
        batches.map(move |file| {
            let rows = decode(table, fs::read(file).unwrap().into()).unwrap();
            rows.map(Result::unwrap).collect::<Vec<_>>().remove(0).into()
        })
    };
    LEDGERS.iter().flat_map(rows).collect()
}

fn freeze(folder: &Path) {
    assert!(!folder.exists());
    let (project, advised) = (history(), advised());
    let ledgers = "data/archive/ledgers";
    assert_eq!(fs::read_dir(advised.path(ledgers)).unwrap().count(), LEDGERS.len());
    for folder in [ledgers, "data/archive/seals/ledgers"] {
        copy(&advised.path(folder), &project.path(folder));
    }
    copy(&project.path("data/archive"), &folder.join("archive"));
    fs::copy(advised.path("advice.zip"), folder.join("advice.zip")).unwrap();

    let lines: String = first_ledger_rows(&project).iter().map(|row| format!("{row}\n")).collect();
    fs::write(folder.join("ledgers.jsonl"), lines).unwrap();

    let rows = project.ok("rows --json");
    fs::write(folder.join("rows.jsonl"), &rows.stdout).unwrap();
    let last = rows.json().pop().unwrap();
    let (id, out) = (last["observation_id"].as_str().unwrap(), folder.join("evidence.zip"));
    project.ok(&format!("prove {id} --out {}", out.display()));
    let shirt = project.ok("rows --site shirts --json").json().remove(19);
    let (url, day) =
        (shirt["url"].as_str().unwrap(), &shirt["captured_at"].as_str().unwrap()[..10]);
    let out = folder.join("span.zip");
    project.ok(&format!("prove --url {url} --from {day} --to {day} --out {}", out.display()));
}

/// A later release may add fields to a row, and changes none.
#[track_caller]
fn assert_as_frozen(rows: &[Value], file: &Path) {
    let expected = fs::read_to_string(file).unwrap();
    assert_eq!(rows.len(), expected.lines().count());
    for (row, line) in rows.iter().zip(expected.lines()) {
        let fields: serde_json::Map<_, _> = serde_json::from_str(line).unwrap();
        fields.iter().for_each(|(name, value)| assert_eq!(&row[name], value, "{name}"));
    }
}

#[test]
fn every_frozen_archive_audits_clean_and_gives_its_rows() {
    if let Some(name) = std::env::var_os("PRICETRAIL_FREEZE") {
        freeze(&frozen().join(name));
    }
    let folders: Vec<_> = fs::read_dir(frozen())
        .unwrap()
        .flatten()
        .map(|entry| entry.path())
        .filter(|path| path.is_dir())
        .collect();
    assert!(!folders.is_empty());
    for folder in folders {
        let project = project();
        copy(&folder.join("archive"), &project.path("data/archive"));
        let report = project.ok("audit --json").json().remove(0);
        assert!(
            report["reproduced"].as_u64().unwrap() >= 10
                && report["reproduced"] == report["readings"]
        );

        let rows = project.ok("rows --json").json();
        assert_as_frozen(&rows, &folder.join("rows.jsonl"));
        assert_as_frozen(&first_ledger_rows(&project), &folder.join("ledgers.jsonl"));

        // The last row is a departure from the second page of an API, so its bundle has two parents.
        let id = rows[rows.len() - 1]["observation_id"].as_str().unwrap();
        project.ok(&format!("prove {id} --out b.zip"));
        let files = fs::read_dir(&folder).unwrap().map(|entry| entry.unwrap().path());
        let bundles =
            Vec::from_iter(files.filter(|it| it.extension().is_some_and(|end| end == "zip")));
        assert!(bundles.len() >= 2);
        for bundle in bundles {
            project.ok(&format!("verify {}", bundle.display())).says("Verified.");
        }
        assert_eq!(
            project.ok("verify b.zip --json").json()[0]["proof"]["parents"]
                .as_array()
                .unwrap()
                .len(),
            2
        );
    }
}
