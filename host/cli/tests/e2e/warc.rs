//! Other tools' archives, in and out.

use std::process::Command;

use pricetrail_model::Digest;
use pricetrail_testkit::{Output, Reply, Server, corpus, product, skip, zcat};
use serde_json::json;

use crate::{SELECTORS, project, shop};

pub(crate) fn record(kind: &str, url: &str, date: &str, fields: &str, block: &str) -> String {
    format!(
        "WARC/1.0\r\nWARC-Type: {kind}\r\nWARC-Target-URI: <{url}>\r\nWARC-Date: {date}\r\n{fields}Content-Length: {}\r\n\r\n{block}\r\n\r\n",
        block.len()
    )
}

pub(crate) fn response(headers: &str, body: &str) -> String {
    format!("HTTP/1.1 200 OK\r\nContent-Type: text/html\r\n{headers}\r\n{body}")
}

#[test]
fn the_public_files_give_the_pages_that_warcio_reads() {
    let Some(folder) = corpus("warc") else { return };
    let expected: serde_json::Map<_, _> =
        serde_json::from_slice(&std::fs::read(folder.join("expected.json")).unwrap()).unwrap();
    for (file, reading) in expected {
        let project = project();
        project.site_from(
            "shop",
            "https://example.com/",
            "origins = ['https://www.example.com', 'https://www.iana.org']",
        );
        let import = project.run(&format!("import {} --site shop", folder.join(&file).display()));
        if file.contains("wrong-chunks") {
            // Its record spans two gzip members, which warcio refuses and a stream does not notice.
            import.exits(0);
            assert!(zcat(&project.archived("raw")[0]).trim_ascii_end().ends_with(b"</html>"));
        } else if file.contains("trunc") {
            import.exits(1).says(&file);
            assert_eq!(project.archived("raw").len(), 0, "{file}");
        } else if let Some(page) = reading["responses"].get(0) {
            import.exits(0);
            let bodies: Vec<_> = project
                .archived("raw")
                .iter()
                .map(|object| Digest::of(zcat(object)).to_string())
                .collect();
            assert_eq!(
                bodies,
                vec![
                    page["payload_sha256"].as_str().unwrap();
                    1 + reading["revisits"].as_array().unwrap().len()
                ],
                "{file}"
            );
        } else {
            import.exits(0);
        }
        // An audit of an empty archive exits with 3.
        if !project.archived("").is_empty() {
            project.ok("audit");
        }
    }
}

#[test]
fn an_import_keeps_its_times_pins_the_release_of_the_day_and_repeats_to_nothing() {
    let project = project();
    project.site_from("shop", "https://example.com/sitemap.xml", "include = ['^/p/']");
    project.publish("shop", SELECTORS);
    project.publish("shop", &format!("{SELECTORS}brand = {{ css = 'title' }}"));
    let (page, other) = (product("Hat", "5.00"), product("Cap", "7.00"));
    let chunked =
        format!("{:x}\r\n{}\r\n{:x}\r\n{}\r\n0\r\n\r\n", 9, &page[..9], page.len() - 9, &page[9..]);
    let records = [
        record(
            "revisit",
            "https://example.com/p/1",
            "2021-05-10T08:00:00Z",
            "WARC-Payload-Digest: sha1:A\r\n",
            "",
        ),
        record(
            "response",
            "http://example.com/p/1",
            "2021-05-03T08:00:00.5Z",
            "WARC-Payload-Digest: sha1:A\r\n",
            &response("Transfer-Encoding: chunked\r\n", &chunked),
        ),
        record(
            "response",
            "https://example.com/p/2",
            "2021-05-17T08:00:00Z",
            "",
            "HTTP/2 301\r\nlocation: /moved\r\n\r\n",
        ),
        record(
            "response",
            "https://example.com/moved",
            "2021-05-17T08:00:01Z",
            "",
            &response("Transfer-Encoding: chunked\r\nContent-Encoding: gzip\r\n", &other),
        ),
        record(
            "response",
            "https://example.com/about",
            "2021-05-17T08:00:02Z",
            "",
            &response("", &other),
        ),
    ];
    project.write("old.warc", records.concat());
    project.ok("import old.warc --site shop").says("Imported 3 pages");

    let rows = project.ok("rows --json").json();
    let column = |name: &str| {
        rows.iter().map(|row| row[name].to_string().replace('"', "")).collect::<Vec<_>>()
    };
    assert_eq!(
        column("captured_at"),
        ["2021-05-03T08:00:00Z", "2021-05-10T08:00:00Z", "2021-05-17T08:00:01Z"]
    );
    assert_eq!(
        (column("page_path"), column("price")),
        (
            ["/p/1", "/p/1", "/p/2"].map(String::from).into(),
            ["5.00", "5.00", "7.00"].map(String::from).into()
        )
    );
    assert_eq!(
        (column("release"), column("imported")),
        (vec!["v1".to_owned(); 3], vec!["true".to_owned(); 3])
    );
    let before = project.archived("");
    project.ok("import old.warc --site shop").says("3 were there already");
    assert_eq!(project.archived(""), before);
    project.ok("audit").says("reproduced 3 of 3");
}

#[test]
fn neither_a_part_of_a_page_nor_a_password_is_imported() {
    let project = project();
    project.site_from("shop", "https://example.com/sitemap.xml", "");
    let at = |kind, path, fields, block: &str| {
        record(kind, &format!("https://example.com{path}"), "2021-05-03T08:00:00Z", fields, block)
    };
    let page = product("Hat", "5.00");
    let records = [
        at("response", "/cut", "", &response("Content-Length: 9000\r\n", &page)),
        at("response", "/split", "WARC-Segment-Number: 1\r\n", &response("", &page)),
        at("request", "/login", "", "POST /login HTTP/1.1\r\n\r\nuser=a&Password=b"),
        at("response", "/login", "", &response("", &page)),
    ];
    project.write("old.warc", records.concat());
    let import = project.run("import old.warc --site shop").exits(1);
    import.says("cut it short").says("split over").says("a password").says("Imported 0 pages");
}

#[test]
fn follow_ups_come_through_an_export_and_a_killed_import() {
    let (server, first) = crate::collect::tour_operator();
    crate::collect::departures(&server, 2);
    first.ok("run");
    first.ok("export --out all.warc");
    let second = crate::collect::tour_operator().1;
    second.site("shop", &server, "include = ['^/tours/']");
    let import = format!("import {} --site shop", first.path("all.warc").display());
    second.write("data/archive/index/shop", "");
    assert_eq!(second.run(&import).code, 1);
    std::fs::remove_file(second.path("data/archive/index/shop")).unwrap();
    second.ok("audit");
    second.ok(&import);
    let offer = |project: &pricetrail_testkit::Project| {
        project.ok("rows --json").json()[1]["offer_id"].clone()
    };
    assert_eq!((second.prices(""), offer(&second)), (first.prices(""), offer(&first)));
}

#[test]
fn an_export_passes_warcio_and_imports_to_the_same_offers() {
    let server = Server::with_products(2);
    server.listed("/p/old", Reply::status(301).header("location", "/new"));
    server.unlisted("/new", Reply::page(product("Moved", "3.00")));
    let (first, second) = (shop(&server), shop(&server));
    first.ok("run");
    first.ok("export --out all.warc.gz").says("Wrote 3 pages");
    second.site("shop", &server, "");
    second.ok(&format!("import {} --site shop", first.path("all.warc.gz").display()));
    let offers = |project: &pricetrail_testkit::Project| {
        project
            .ok("rows --json")
            .json()
            .iter()
            .map(|row| {
                (row["offer_id"].clone(), row["fingerprint"].clone(), row["captured_at"].clone())
            })
            .collect::<Vec<_>>()
    };
    assert_eq!(offers(&first), offers(&second));

    let Some(warcio) = std::env::var_os("PRICETRAIL_TEST_WARCIO") else {
        return skip("PRICETRAIL_TEST_WARCIO does not name warcio");
    };
    let checked =
        Output::of(Command::new(warcio).args(["check", "-v"]).arg(first.path("all.warc.gz")))
            .exits(0);
    assert_eq!(checked.stdout.matches("digest pass").count(), 7);
}

#[test]
fn a_revisit_that_is_written_twice_is_one_capture() {
    let (project, url) = (project(), "https://example.com/p/1");
    project.site_from("shop", "https://example.com/sitemap.xml", "");
    let digest = "WARC-Payload-Digest: sha1:A\r\n";
    let page = record(
        "response",
        url,
        "2021-05-03T08:00:00Z",
        digest,
        &response("", &product("Hat", "5.00")),
    );
    let revisit = record("revisit", url, "2021-06-01T08:00:00Z", digest, "");
    project.write("a.warc", [page.as_str(), &revisit, &revisit].concat());
    project.ok("import a.warc --site shop");
    assert_eq!(project.prices(""), ["5.00"; 2]);
}

#[test]
fn two_imports_at_once_commit_each_page_once() {
    let project = project();
    project.site_from("shop", "https://example.com/sitemap.xml", "");
    project.publish("shop", SELECTORS);
    let page = |day: u32| {
        let (time, body) = (format!("2021-{:02}-01T08:00:00Z", day + 1), product("Hat", "5.00"));
        record("response", "https://example.com/p/1", &time, "", &response("", &body))
    };
    project.write("a.warc", (0..12).map(page).collect::<String>());
    std::thread::scope(|scope| {
        for _ in 0..2 {
            scope.spawn(|| project.ok("import a.warc --site shop"));
        }
    });
    let runs = project.ok("runs list --from 2021-01-01 --json").json();
    assert_eq!(runs.iter().map(|run| run["captures"].as_u64().unwrap()).sum::<u64>(), 12);
    project.ok("audit");
}

#[test]
fn an_import_from_before_the_first_run_is_held_to_that_run() {
    let server = Server::with_products(2);
    let project = shop(&server);
    project.collect_on("2026-03-16");
    let at = |path, day, name, price| {
        let (url, time) = (server.url(path), format!("2026-03-{day}T08:00:00Z"));
        record("response", &url, &time, "", &response("", &product(name, price)))
    };
    let records = [
        at("/p/0", "02", "Product 0", "2.00"),
        at("/p/0", "09", "Product 0", "2.00"),
        at("/p/1", "09", "Product 1", "12.00"),
    ];
    project.write("old.warc", records.concat());
    let imported = project.run("import old.warc --site shop --json").json();
    assert_eq!(imported[0]["held"], 2);
    assert_eq!(project.prices(""), ["12.00", "10.00", "11.00"]);
    project.ok("held release --cause price_level");
    project.run("import old.warc --site shop");
    assert_eq!(project.prices("").len(), 5);
    project.ok("audit");
}

#[test]
fn an_import_is_held_to_a_released_price_and_to_the_fare_that_was_read() {
    let fares = |shown: &str| {
        let offer = |(name, price)| json!({"@type": "Offer", "name": name, "sku": name, "price": price, "priceCurrency": "EUR"});
        let offers = [("Adult", 11), ("Child", 7)].map(offer);
        let markup = json!({"@type": "Product", "name": "Product 1", "offers": offers});
        product("Product 1", shown) + &format!("<script type=application/ld+json>{markup}</script>")
    };
    let server = Server::with_products(8);
    server.page("/p/0", product("Product 0", "9000.00"));
    server.page("/p/1", fares("11.00"));
    let project = shop(&server);
    project.publish("shop", SELECTORS);
    project.collect_on("2026-03-16");
    project.ok("held release --cause outlier").says("Released 1 row");
    let at = |path, page: &str| {
        record("response", &server.url(path), "2026-03-09T08:00:00Z", "", &response("", page))
    };
    let records = [at("/p/0", &product("Product 0", "90.00")), at("/p/1", &fares("7.00"))];
    project.write("old.warc", records.concat());
    assert_eq!(project.run("import old.warc --site shop --json").json()[0]["held"], 2);
    assert_eq!(project.prices("--to 2026-W11"), [""; 0]);
}
