//! From a working copy to a release, and from a release to corrected history.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use pricetrail_testkit::{Output, Project, Server, product, skip, zcat};

use crate::{BINARY, SELECTORS, project, shop};

const FILE: &str = "parsers/shop/selectors.toml";

fn collected() -> (Server, Project) {
    let server = Server::with_products(12);
    let project = shop(&server);
    project.publish("shop", SELECTORS);
    project.collect_on("2026-03-02");
    (server, project)
}

/// A good week, then one in quarantine, in which a price has moved and a product has left.
fn redesigned() -> (Server, Project) {
    let (server, project) = collected();
    for n in 0..11 {
        let price = if n == 0 { 9 } else { 10 + n };
        server
            .page(&format!("/p/{n}"), format!("<h1>Product {n}</h1><b class=cost>€{price}.00</b>"));
    }
    server.remove("/p/11");
    assert!(!project.collect_on("2026-03-09")[0].findings.is_empty());
    (server, project)
}

fn releases(project: &Project) -> Vec<String> {
    let log = project.ok("parser list shop --json").json();
    log.iter().map(|entry| entry["release"]["version"].as_str().unwrap().into()).collect()
}

#[test]
fn the_guide_is_true() {
    assert!(Project::empty(BINARY).follow(include_str!("../../../../docs/guides/parsers.md")) > 10);
}

#[test]
fn an_improvement_is_published_and_a_regression_is_not() {
    let (_server, project) = collected();
    project.write(FILE, format!("\u{feff}{}", SELECTORS.replace('\n', "\r\n")));
    project.ok("parser publish shop").says("unchanged");
    project.write(FILE, format!("{SELECTORS}sku = {{ css = 'title' }}"));
    project.ok("parser publish shop").says("sku gained: 12").says("Published shop v2");
    for (selectors, says) in [
        (SELECTORS.replace(".price", ".cost"), "price lost: 12"),
        (format!("{SELECTORS}variant = {{ css = 'h1' }}"), "offer id changed: 12"),
        (format!("required = ['gtin']\n{SELECTORS}"), "page now fails: 12"),
    ] {
        project.write(FILE, selectors);
        project.run("parser publish shop").exits(3).says(says);
    }
    project.ok("parser publish shop --accept --by ada --reason meant").says("v3");
    project.ok("parser list shop").says("ada").says("meant [regressions accepted: ");
    project.write(FILE, "[page]\nprize = {}");
    project.run("parser publish shop").exits(2).says("line 2");
}

#[test]
fn rollbacks_go_ever_further_back() {
    let project = shop(&Server::start());
    (1..=3).for_each(|n| project.publish("shop", &format!("# {n}")));
    project.ok("parser rollback shop");
    project.publish("shop", "# 4");
    project.ok("parser rollback shop");
    project.ok("parser rollback shop");
    project.run("parser rollback shop").exits(2).says("no earlier release");
    project.ok("parser rollback shop v3");
    assert_eq!(releases(&project), ["v1", "v2", "v3", "v2", "v4", "v2", "v1", "v3"]);
}

#[test]
fn publishes_at_once_take_different_versions() {
    let archive = project();
    let storage = format!("[storage]\narchive = {:?}", archive.path("data/archive"));
    let authors = [0, 1, 2, 3].map(|n| {
        let author = shop(&Server::start());
        author.settings(&storage);
        author.write(FILE, format!("# {n}"));
        author
    });
    std::thread::scope(|scope| {
        for author in &authors {
            scope.spawn(|| author.ok("parser publish shop"));
        }
    });
    assert_eq!(releases(&authors[0]), ["v1", "v2", "v3", "v4"]);
}

#[test]
fn fixtures_show_differences_by_field_and_hold_back_a_publish() {
    let (server, project) = collected();
    project.ok(&format!("parser test shop --add {}", server.url("/p/3"))).says("p-3 (1 offer)");
    project.write(FILE, SELECTORS.replace("'h1'", "'h1', regex = '\\d+'"));
    project.run("parser test shop").exits(1).says("name changed: Product 3: Product 3 -> 3");
    project.run("parser publish shop").exits(3);
    project.ok("parser test shop --update");
    project.ok("parser publish shop").says("Published");
    project.write(
        "parsers/shop/fixtures/p-3/expected.json",
        r#"{"outcome": "offers", "offers": [{"prize": "1"}]}"#,
    );
    project.run("parser test shop").exits(2).says("no field `prize`");
}

#[test]
fn watching_runs_again_after_an_edit() {
    let project = shop(&Server::start());
    project.write(FILE, SELECTORS);
    project.write("cap.html", product("Cap", "9.00"));
    project.ok("parser test shop --add cap.html");
    let mut watcher = project
        .command("parser test shop --watch")
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    let mut lines = BufReader::new(watcher.stdout.take().unwrap()).lines().map(Result::unwrap);
    let first = lines.next();
    project.write(FILE, SELECTORS.replace(".price", ".cost"));
    let second = lines.next();
    watcher.kill().unwrap();
    watcher.wait().unwrap();
    assert!(first.unwrap().starts_with("ok") && second.unwrap().starts_with("differs"));
}

#[test]
fn a_diff_is_also_a_page_in_which_a_sites_text_stays_text() {
    let (server, project) = collected();
    server.page("/p/0", "<h1>&lt;script&gt;</h1><p class=price>€10.00</p>");
    project.collect_on("2026-03-09");
    project.write(FILE, SELECTORS.replace(".price", ".cost"));
    let diff =
        project.ok("parser diff shop --from 2026-W11 --html diff.html --json").json().remove(0);
    assert_eq!((diff["pages"].as_u64(), diff["pages_changed"].as_u64()), (Some(12), Some(12)));
    let html = std::fs::read_to_string(project.path("diff.html")).unwrap();
    assert!(
        html.contains("price lost") && html.contains("&lt;script&gt;") && !html.contains("<script")
    );
    project.ok("parser diff shop v1 v1 --sample 5").says("0 of 5 pages");
    project.run("parser diff shop v7").exits(2).says("no release v7");
}

#[test]
fn a_repair_recovers_its_week_and_spares_the_old_design() {
    let (_server, project) = redesigned();
    let good_week = project.prices("");
    project.ok("reparse --with v1 --append --reason again").says("Appended 0");
    project.publish("shop", &SELECTORS.replace(".price", ".still-wrong"));
    project.ok("reparse --with v2 --append --reason again").says("Appended 0");
    project.ok("parser rollback shop");

    project.write(FILE, SELECTORS.replace(".price", ".cost"));
    project.ok("parser publish shop").says("Published shop v3");
    project.run("reparse --with v3 --append").exits(2).says("--reason");
    project.ok("reparse --with v3 --append --dry-run").says("Would append 11");
    assert_eq!(project.prices(""), good_week);
    project
        .ok("reparse --with v3 --append --reason redesign")
        .says("price gained: 11")
        .says("Left 12 pages alone");
    assert_eq!(project.prices("--to 2026-W10"), good_week);
    assert_eq!(project.prices("--from 2026-W11").len(), 11);
    project.ok("reparse --with v3 --append --reason redesign").says("Appended 0");
    project.ok("audit");
}

#[test]
fn a_correction_keeps_the_original_rows_and_withdraws_only_on_request() {
    let (_server, project) = collected();
    let original = project.prices("");
    project.publish("shop", &SELECTORS.replace("css = '.price'", "value = '5'"));
    project.ok("reparse --with latest --from 2026-W10 --append --reason wrong").says("Appended 12");
    project.ok("held release --cause second_reading").says("Released 12 rows");
    assert_eq!(project.prices(""), ["5.00"; 12]);
    assert_eq!(project.prices("--original"), original);

    project
        .publish("shop", &format!("not_a_product = {{ css = 'h1', regex = ' 3' }}\n{SELECTORS}"));
    project.ok("reparse --with latest --append --reason voucher").says("Appended 11");
    project
        .ok("reparse --with latest --append --withdraw --reason voucher")
        .says("Appended 1 reading");
    assert_eq!(project.prices("").len(), 11);
}

#[test]
fn losing_some_of_a_pages_prices_is_a_withdrawal_too() {
    let server = Server::start();
    server.page(
        "/p/0",
        "<h1>Cap</h1><p class=a><i>S</i><b class=c>€10.00</b><p><i>M</i><b>€12.00</b>",
    );
    let project = shop(&server);
    let selectors = |each: &str, price: &str| {
        format!(
            "auto = false\neach.css = '{each}'\npage.name.css = 'h1'\n[offer]\nvariant.css = 'i'\nprice.css = '{price}'"
        )
    };
    project.publish("shop", &selectors("p", "b"));
    project.collect_on("2026-03-02");
    for (each, price) in [("p", ".c"), (".a", "b")] {
        project.publish("shop", &selectors(each, price));
        project
            .ok("reparse --with latest --append --reason r")
            .says("Appended 0")
            .says("--withdraw");
    }
    assert_eq!(project.prices("").len(), 2);
    project.ok("reparse --with latest --append --withdraw --reason r").says("Appended 1");
    assert_eq!(project.prices(""), ["10.00"]);
}

#[test]
fn a_gzipped_page_is_read_as_the_page() {
    let (_server, project) = collected();
    let is_page = |file: &std::path::PathBuf| {
        file.extension().is_some_and(|end| end == "gz")
            && String::from_utf8_lossy(&zcat(file)).contains("Product 3<")
    };
    let capture =
        std::fs::read(project.archived("raw").into_iter().find(is_page).unwrap()).unwrap();
    project.write("page.gz", &capture);
    project.write(FILE, SELECTORS);
    project.ok(&format!("extract page.gz --selectors {FILE}")).says("13.00");
    project.ok("parser test shop --add page.gz").says("1 offer");
    project.ok("parser suggest shop page.gz --price 13 --dry-run").says(".price");
    project.write("cut.gz", &capture[..capture.len() - 20]);
    project.run("extract cut.gz").exits(1).says("cannot inflate");
}

#[test]
fn explaining_prints_the_rules_of_empty_rows_once() {
    let project = project();
    project.write("rows.toml", "auto = false\neach.css = 'p'\noffer.price.css = 'b'");
    project.write("page.html", format!("<p><b>€10.00</b>{}", "<p>Note".repeat(50)));
    let output = project.ok("extract page.html --selectors rows.toml --explain").says("50 rows");
    assert_eq!(output.stdout.matches("nothing matched").count(), 1);
}

#[test]
fn heal_writes_a_repair_and_publishes_nothing() {
    let (_server, project) = redesigned();
    project
        .ok("parser heal shop")
        .says("A confident repair")
        .says(".cost")
        .says("price gained: 11");
    assert_eq!(releases(&project), ["v1"]);
    project.ok("parser heal shop").says("Nothing to repair");
    project.ok("parser publish shop").says("Published shop v2");
}

#[test]
fn heal_says_when_it_has_no_repair() {
    let (server, project) = collected();
    project.run("parser heal shop").exits(3).says("earlier reading");
    (0..12).for_each(|n| server.page(&format!("/p/{n}"), format!("<h1>Product {n}</h1>Sign in")));
    project.collect_on("2026-03-09");
    project.run("parser heal shop").exits(3).says("No confident repair");
    assert_eq!(std::fs::read_to_string(project.path(FILE)).unwrap(), SELECTORS);
}

#[test]
fn a_new_crate_builds_from_its_lock_file_and_shows_its_panics() {
    if std::env::var_os("PRICETRAIL_WASM_TOOLCHAIN").is_none() {
        return skip("PRICETRAIL_WASM_TOOLCHAIN names no Wasm toolchain");
    }
    let project = shop(&Server::start());
    project.write("cap.html", product("Cap", "9.00"));
    project.ok("parser new shop --rust");
    let read = |file| std::fs::read_to_string(project.path("parsers/shop").join(file)).unwrap();
    let lock = read("Cargo.lock");
    let run = |line| Output::of(project.command(line).env_remove("CARGO_TARGET_DIR"));
    run("parser test shop --add cap.html").exits(0).says("1 offer");
    run("parser publish shop").exits(0).says("Published shop v1");
    assert_eq!(read("Cargo.lock"), lock);

    project.write(
        "parsers/shop/src/lib.rs",
        read("src/lib.rs").replace("\"h1\")?", "\"\").expect(\"no selector\")"),
    );
    run("parser test shop").exits(1).says("panicked: no selector").says("src/lib.rs:13");
}

#[test]
fn building_names_the_missing_toolchain() {
    let project = shop(&Server::start());
    project.ok("parser new shop --rust");
    project.run("parser new shop --rust").exits(2).says("exists already");
    let mut build = project.command("parser build shop");
    Output::of(build.env("PRICETRAIL_WASM_TOOLCHAIN", project.path("")))
        .exits(1)
        .says("wasm32-unknown-unknown");
}
