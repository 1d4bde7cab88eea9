//! `catalogue` and `match`, also with the real model and a real PostgreSQL.

use std::collections::{BTreeSet, HashSet};

use pricetrail_tables::decode;
use pricetrail_tables::workspace_tables::MATCH_DECISIONS;
use pricetrail_testkit::{Output, Project, Reply, Server, corpus, skip};
use serde_json::Value;

use crate::{BINARY, project};

/// What `cargo xtask test` sets up and names in this variable.
fn provided(variable: &str) -> Option<String> {
    let value = std::env::var(variable).ok();
    if value.is_none() {
        skip(&format!(
            "{variable} is not set; `cargo xtask test model postgres host-tests` sets it"
        ));
    }
    value
}

fn demo() -> Project {
    let project = Project::empty(BINARY);
    project.ok("demo . --no-marts").says("24 accepted, 8 for review");
    project
}

fn pair(line: &Value) -> String {
    format!("{},{}", line["product_id"].as_str().unwrap(), line["offer_id"].as_str().unwrap())
}

#[test]
fn a_catalogue_is_imported_once_and_its_damage_reported() {
    let project = project();
    project.run("match").exits(2).says("pricetrail catalogue import");
    project.write("ours.csv", b"SKU;Name;EAN;Preis DE\n007;Gr\xfcner Tee;4,00638E+12;4,90\n");
    project.run("catalogue import ours.csv").exits(2).says("--encoding");
    let import = "catalogue import ours.csv --encoding windows-1252";
    project.ok(import).says("line 2: the GTIN 4,00638E+12 is not used").says("Snapshot 1");
    project.ok(import).says("already holds");
    let rows = project.ok("catalogue show --json").json();
    let shown = ["product_id", "name", "gtin", "price"].map(|column| rows[0][column].as_str());
    assert_eq!(shown, [Some("007"), Some("Grüner Tee"), None, Some("4.90")]);
}

#[test]
fn the_queue_goes_to_a_spreadsheet_and_comes_back() {
    let project = demo();
    project.ok("match review queue.csv");
    project.run("match review queue.csv").exits(1).says("as a new file");
    let queue = std::fs::read_to_string(project.path("queue.csv")).unwrap();
    project.write("queue.csv", queue.replace("\r\n,", "\r\nYes,"));
    project.ok("match import queue.csv --by buyer@example.com").says("Recorded 8 decisions");
    assert!(project.ok("match review --json").json().is_empty());
    project.ok("match").says("32 accepted, 0 for review");
    project.ok("audit");
}

#[test]
fn an_older_spreadsheet_leaves_a_newer_answer_standing() {
    let project = demo();
    project.ok("match review queue.csv");
    let queue = std::fs::read_to_string(project.path("queue.csv")).unwrap();
    for word in ["yes", "no"] {
        project.write(&format!("{word}.csv"), queue.replacen("\r\n,", &format!("\r\n{word},"), 1));
    }
    project.ok("match import no.csv --by ann@example.com");
    project.ok("match import yes.csv --by ann@example.com").says("Recorded 1 decision");
    let older = "match import no.csv --by bob@example.com";
    project.run(older).exits(3).says("ann@example.com answered").says("Recorded 0");
    project.ok(&format!("{older} --overwrite")).says("Recorded 1 decision");
}

#[test]
fn only_a_queued_pairs_pictures_are_fetched_and_only_from_approved_origins() {
    let (server, elsewhere) = (Server::start(), Server::start());
    for (n, name) in ["Aurora desk lamp", "Garden hose"].into_iter().enumerate() {
        let markup = serde_json::json!({
            "@type": "Product", "name": name, "image": format!("{}/img/{n}.gif", server.origin),
            "offers": { "price": 20, "priceCurrency": "EUR" },
        });
        server.page(
            &format!("/p/{n}"),
            format!("<h1>{name}</h1><script type=application/ld+json>{markup}</script>"),
        );
    }
    server.handle("/img/", |_| Reply::page("GIF89a"));
    let project = crate::shop(&server);
    project.settings("[matching]\nmodel = 'none'");
    project
        .write("ours.csv", format!("id,name,image\n1,Desk lamp Aurora,{}/1.gif", elsewhere.origin));
    for command in ["run", "catalogue import ours.csv", "match"] {
        project.ok(command);
    }
    project.ok("match pictures").says("Fetched 1 picture").says(&elsewhere.origin);
    project.ok("match pictures").says("Fetched 0 pictures");
    assert_eq!((server.hits("/img/").len(), elsewhere.hits("/").len()), (1, 0));
}

#[test]
fn pgvector_gives_what_the_embedded_index_gives() {
    let Some((model, url)) =
        provided("PRICETRAIL_TEST_MODEL").zip(provided("PRICETRAIL_TEST_POSTGRES"))
    else {
        return;
    };
    let project = demo();
    let queue_with = |more: &str| {
        project.settings(&format!("[matching]\nmodel = {model:?}\n{more}"));
        std::fs::remove_file(project.path("data/work/matching/candidates")).unwrap();
        let report = project.ok("match --json").json().remove(0);
        (report["embedded"].as_u64().unwrap(), project.ok("match review --json").json())
    };
    let (embedded, queue) = queue_with("");
    assert!(embedded > 0 && queue[0]["evidence"][1].as_str().unwrap().starts_with("meaning"));
    assert_eq!(queue_with(&format!("postgres = {url:?}")), (0, queue));
}

#[test]
fn abt_buy_is_matched_with_precision_095_and_recall_092() {
    let Some((model, folder)) =
        provided("PRICETRAIL_TEST_MODEL").zip(corpus("matching/abt-buy/tables"))
    else {
        return;
    };
    let gold = std::fs::read_to_string(folder.join("gold.csv")).unwrap().replace('|', ",");
    let golden: Vec<&str> = gold.lines().skip(1).step_by(5).collect();
    let others: HashSet<&str> =
        gold.lines().skip(1).filter(|pair| !golden.contains(pair)).collect();
    let project = Project::empty(BINARY);
    project.write("golden.csv", format!("product_id,offer_id\n{}", golden.join("\n")));

    let mut command = project.command("match --golden golden.csv --json");
    command
        .arg("--catalogue")
        .arg(folder.join("tableA.csv"))
        .arg("--offers")
        .arg(folder.join("tableB.csv"));
    let lines = Output::of(command.args(["--model", &model])).exits(0).json();
    let accepted =
        lines.iter().filter(|line| line["status"] == "accepted" && line["tier"] != "person");
    let right = accepted.clone().filter(|line| others.contains(pair(line).as_str())).count() as f64;
    let (precision, recall) = (right / accepted.count() as f64, right / others.len() as f64);
    assert!(precision >= 0.95 && recall >= 0.92, "precision {precision}, recall {recall}");
}

#[test]
fn refresh_does_each_step_that_is_set_up_and_goes_on_past_a_failed_site() {
    let Some(_) = provided("PRICETRAIL_DBT") else { return };
    let server = Server::with_products(3);
    let project = crate::shop(&server);
    project.settings("[matching]\nmodel = 'none'\n[catalogue]\nfile = 'ours.csv'");
    project.write("ours.csv", "id,name,price\n1,Product 1,12\n");
    project.write("sites/broken.toml", "start = 7");
    // The file says the same as three days ago, but was written since.
    let earlier = jiff::Timestamp::now() - jiff::SignedDuration::from_hours(72);
    project.ok(&format!("catalogue import ours.csv --date {}", earlier.strftime("%F")));
    let results = |exit| {
        let steps = project.run("refresh --json").exits(exit).json();
        Vec::from_iter(
            steps.iter().map(|it| format!("{} {}", it["step"], it["result"]).replace('"', "")),
        )
    };
    assert_eq!(results(2), ["catalogue done", "run failed", "match done", "transform done"]);
    std::fs::remove_file(project.path("sites/broken.toml")).unwrap();
    assert_eq!(
        results(0),
        ["catalogue nothing new", "run done", "match done", "transform nothing new"]
    );
    assert_eq!(project.ok("rows --json --name uct").json().len(), 3);
    assert!(project.ok("rows --json --departs 2027-W24").json().is_empty());
}

#[test]
fn a_scheduled_import_of_an_export_that_has_stopped_adds_no_snapshot() {
    let project = crate::project();
    project.write("ours.csv", "id,name,price\n1,Product 1,12\n");
    let earlier = jiff::Timestamp::now() - jiff::SignedDuration::from_hours(72);
    let file = std::fs::File::options().write(true).open(project.path("ours.csv")).unwrap();
    file.set_modified(std::time::SystemTime::now() - std::time::Duration::from_hours(72)).unwrap();
    project.ok(&format!("catalogue import ours.csv --date {}", earlier.strftime("%F")));
    project.ok("catalogue import ours.csv --if-changed").says("already holds");
    project.ok("catalogue import ours.csv").says("Snapshot 2");
}

#[test]
fn decisions_follow_a_page_whose_sizes_are_read_at_last() {
    let server = Server::start();
    let products = [("Parka Fjell", "4006381333931"), ("Shirt Aurora", "4012345678901")];
    let sizes = "<ul><li><u>S</u><li><u>M</u></ul>";
    for (n, (name, gtin)) in products.iter().enumerate() {
        server.page(&format!("/p/{n}"), format!("<h1>{name}</h1><b>€90</b><i>{gtin}</i>{sizes}"));
    }
    let project = crate::shop(&server);
    project.settings("[matching]\nmodel = 'none'");
    project.write("ours.csv", "id,name,gtin\nA,Parka Fjell,4006381333931\nB,Hemd Nordlicht,\n");
    project.ok("catalogue import ours.csv");
    let page = "auto = false\npage.name.css = 'h1'\npage.price.css = 'b'\npage.gtin.css = 'i'\n";
    project.publish("shop", page);
    project.collect_on("2026-03-02");
    project.ok("match").says("1 accepted");
    let rows = project.ok("rows --json").json();
    let [parka, shirt] = [0, 1].map(|at| rows[at]["offer_id"].as_str().unwrap());
    project.write("said.csv", format!("product_id,offer_id,match\nA,{parka},no\nB,{shirt},yes\n"));
    project.write("slip.csv", format!("product_id,offer_id,match\nA,{parka},yes\nA,{shirt},yes\n"));
    project.ok("match import slip.csv");
    project.ok("match import said.csv");
    project.ok("match").says("1 accepted, 0 for review");

    project.publish(
        "shop",
        &format!("{page}each.css = 'li'\noffer.size.css = 'u'\noffer.variant.css = 'u'\n"),
    );
    project.collect_on("2026-03-09");
    assert_eq!(project.prices("--from 2026-W11").len(), 4);
    for _ in 0..2 {
        project.ok("match").says("1 accepted, 0 for review");
        let batches = project.archived("ledgers/match_decisions");
        let last = batches.iter().filter(|it| it.extension().is_some_and(|end| end == "parquet"));
        let last = std::fs::read(last.max().unwrap()).unwrap();
        let rows = decode(&MATCH_DECISIONS, last.into()).unwrap().map(Result::unwrap);
        let rows = Vec::from_iter(rows);
        assert_eq!(rows.len(), 2);
        let said =
            rows.iter().map(|row| format!("{} {}", row["tier"], row["status"]).replace('"', ""));
        assert_eq!(
            Vec::from_iter(BTreeSet::from_iter(said)),
            ["person accepted", "person rejected"]
        );
    }

    // The page's next colour has no claim to them.
    server.page("/p/1", format!("<h1>Shirt Aurora, red</h1><b>€90</b>{sizes}"));
    project.collect_on("2026-03-16");
    project.ok("match").says("0 accepted");
}
