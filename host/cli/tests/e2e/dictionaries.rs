//! Captures that are compressed against a dictionary.

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;
use std::process::Command;

use pricetrail_archive::{Packer, decode_record};
use pricetrail_model::{Capture, Digest};
use pricetrail_testkit::{Output, Project, Server, corpus, product, skip, untar, zcat};
use serde_json::Value;

use crate::evidence::{unzip, verify, with_new_sums};
use crate::{SELECTORS, shop};

pub(crate) const SETTING: &str = "[storage]\ncompression = 'dictionary'";
const PAGES: usize = 40;

pub(crate) fn page(number: usize) -> String {
    let menu = String::from_iter((0..200).map(|item: u8| format!("<li>{}", Digest::of([item]))));
    let shirt = product(&format!("Shirt {number}"), &format!("{}.00", 20 + number));
    format!("{shirt}<ul>{menu}</ul><p>Review by buyer {number}.")
}

fn collected() -> (Server, Project) {
    let server = Server::start();
    (0..PAGES).for_each(|number| server.page(&format!("/p/{number}"), page(number)));
    let project = shop(&server);
    project.settings(SETTING);
    project.publish("shop", SELECTORS);
    project.ok("run");
    (server, project)
}

fn dictionaries(project: &Project) -> Vec<PathBuf> {
    let mut files = project.archived("raw");
    files.retain(|file| project.key(file).contains("/dictionaries/"));
    files
}

/// The row of a page that needs a dictionary, and its capture's file.
fn compressed_row(project: &Project) -> (Value, PathBuf) {
    let files = project.archived("raw");
    let with_file = |row: Value| {
        let hash = row["capture_id"].as_str()?.rsplit('.').next()?;
        let file = files.iter().find(|file| project.key(file).contains(hash))?.clone();
        pricetrail_archive::dictionary_of(&fs::read(&file).ok()?).map(|_| (row.clone(), file))
    };
    project.ok("rows --json").json().into_iter().find_map(with_file).unwrap()
}

fn size(project: &Project) -> u64 {
    project.archived("raw").iter().map(|file| fs::metadata(file).unwrap().len()).sum()
}

#[test]
fn an_archive_mixes_both_kinds_and_pages_come_back_whole() {
    let (server, project) = collected();
    let exported = project.path("all.warc");
    project.ok("export --out all.warc").says("Wrote 40 pages");
    let warc = fs::read_to_string(&exported).unwrap();
    assert!((0..PAGES).all(|number| warc.contains(&page(number))));
    project.ok("reparse --with latest");

    project.settings("");
    server.page("/p/new", page(PAGES));
    project.write("new.warc", warc.replace("/p/", "/q/"));
    project.ok("import new.warc --site shop");
    project.ok("audit").says("reproduced 80 of 80");

    let other = shop(&server);
    other.settings(SETTING);
    other.write("parsers/shop/selectors.toml", SELECTORS);
    other.ok(&format!("import {} --site shop", exported.display())).says("published as v1");
    assert!(!dictionaries(&other).is_empty());
    other.ok("audit").says("reproduced 40 of 40");
}

#[test]
fn the_commands_of_the_format_give_the_body_and_the_record() {
    let Ok(zstd) = std::env::var("PRICETRAIL_TEST_ZSTD") else {
        return skip("PRICETRAIL_TEST_ZSTD names no zstd");
    };
    let (_server, project) = collected();
    let (row, file) = compressed_row(&project);
    let format = include_str!("../../../../docs/reference/archive-format.md");
    let script = format.split("```sh\n").find(|block| block.contains("zstd -dc")).unwrap();
    let script = script
        .split("```")
        .next()
        .unwrap()
        .replace("| jq", "")
        .replace("zstd ", &format!("'{zstd}' "));
    let script = script.replace("HASH.gz", file.file_name().unwrap().to_str().unwrap());
    let script = script.replace("/tmp/", &format!("{}/", project.path("").display()));
    let mut shell = Command::new("bash");
    let number = row["page_path"].as_str().unwrap()[3..].parse().unwrap();
    let body_sha256 = Digest::of(page(number));
    Output::of(shell.args(["-ec", &script]).current_dir(file.parent().unwrap()))
        .exits(0)
        .says(&format!("{body_sha256}  -"))
        .says(&format!("\"body_sha256\":\"{body_sha256}\""));
}

#[test]
fn one_copy_of_a_dictionary_is_enough_and_mends_the_other() {
    let (server, project) = collected();
    let copies = &dictionaries(&project)[..2];
    let original = fs::read(&copies[0]).unwrap();
    for copy in copies {
        fs::remove_file(copy).and_then(|()| fs::write(copy, &original[1..])).unwrap();
        project.run("audit").exits(3).says(&project.key(copy)).says("reproduced 40 of 40");
        fs::remove_file(copy).unwrap();
        project.run("audit").exits(3).says(&project.key(copy)).says("reproduced 40 of 40");
        project.ok("audit --repair");
        assert_eq!(fs::read(copy).unwrap(), original);
    }

    dictionaries(&project).iter().for_each(|copy| fs::remove_file(copy).unwrap());
    project.run("audit --repair").exits(3).says("its dictionary is lost");
    let report = project.at("2099-01-01T00:00:00Z", async |services| {
        pricetrail_replay::audit(services, &Default::default(), &[], None).await.unwrap()
    });
    assert!(report.problems.is_empty() && report.expired > 0, "{:?}", report.problems);
    project.ok("audit --repair --accept --reason lost");
    project.ok("audit");
    project.ok("export --out rest.warc");
    project.ok("run");
    assert_eq!(server.hits("/p/").len() as u64, PAGES as u64 + report.expired);
}

#[test]
fn a_bundle_holds_no_other_page() {
    let (_server, project) = collected();
    let (row, _) = compressed_row(&project);
    project.ok(&format!("prove {} --out a.zip", row["observation_id"].as_str().unwrap()));
    let files = unzip(&project, "a.zip");
    verify(&files, "").exits(0);
    assert!(!files.keys().any(|name| name.contains("dictionaries")), "{:?}", files.keys());
    let (url, day) = (row["url"].as_str().unwrap(), &row["captured_at"].as_str().unwrap()[..10]);
    project.ok(&format!("prove --url {url} --from {day} --to {day} --out span.zip"));
    project.ok("verify span.zip");

    let body = files.keys().find(|name| name.starts_with("bodies/")).unwrap();
    let other = page(PAGES).into_bytes();
    for (name, says) in
        [(body.clone(), "was altered"), (format!("bodies/{}", Digest::of(&other)), "was added")]
    {
        let forged = files.clone().into_iter().chain([(name, other.clone())]).collect();
        verify(&with_new_sums(forged), "").exits(3).says(says);
    }
}

fn captured(server: &Server, setting: &str) -> Project {
    let project = shop(server);
    project.settings(setting);
    project.publish("shop", SELECTORS);
    project.ok("discover");
    project.ok("capture");
    project
}

#[test]
fn whole_shops_take_a_fraction_of_their_size_in_gzip() {
    let Some(folder) = corpus("whole-shops") else { return };
    let mut totals = [0, 0];
    for name in ["amazon", "buy"] {
        let server = Server::start();
        let files = untar(&folder.join(format!("{name}.tar.zst")));
        let pages = files.into_iter().filter(|(file, _)| file.contains(".htm"));
        pages.for_each(|(file, body)| server.page(&format!("/{file}"), body));
        let sizes = ["", SETTING].map(|setting| size(&captured(&server, setting)));
        println!("{name}: {} bytes in gzip, and {} with dictionaries", sizes[0], sizes[1]);
        totals = [totals[0] + sizes[0], totals[1] + sizes[1]];
    }
    assert!(totals[0] > 4 * totals[1], "{totals:?}");
}

/// Each shop has only a few pages. All but its first are repeated to fill a dictionary for that one.
#[test]
fn a_modern_page_takes_a_fraction_of_its_size_beside_others_of_its_shop() {
    let Some(folder) = corpus("product-pages") else { return };
    let labels: BTreeMap<String, Value> =
        serde_json::from_slice(&fs::read(folder.join("labels.json")).unwrap()).unwrap();
    let mut shops: BTreeMap<&str, Vec<Vec<u8>>> = BTreeMap::new();
    for (name, label) in &labels {
        let host = label["url"].as_str().unwrap().split('/').nth(2).unwrap();
        shops.entry(host).or_default().push(zcat(&folder.join(format!("pages/{name}.html.gz"))));
    }
    let project = captured(&Server::with_products(1), "");
    let record = decode_record(&fs::read(&project.archived("raw")[0]).unwrap()).unwrap();
    let sizes = Vec::from_iter(shops.values().filter(|pages| pages.len() > 1).map(|pages| {
        [false, true].map(Packer::new).map(|packer| {
            let pack = |body: &Vec<u8>| {
                let capture = Capture { record: record.clone(), body: body.clone().into() };
                packer.pack(&capture, None).unwrap().object.len()
            };
            pages[1..].iter().cycle().take(5).for_each(|page| _ = pack(page));
            pack(&pages[0])
        })
    }));
    let [gzip, stored] = [0, 1].map(|kind| sizes.iter().map(|it| it[kind]).sum::<usize>());
    let mut ratios = Vec::from_iter(sizes.iter().map(|[gzip, stored]| 10 * gzip / stored));
    ratios.sort_unstable();
    println!(
        "{gzip} bytes in gzip, {stored} with dictionaries, and in tenths for each shop {ratios:?}"
    );
    assert!(gzip > 5 * stored);
}
