//! Proving one offer over a span of days.

use pricetrail_testkit::{Project, Reply, Server, product};
use serde_json::{Value, json};

use crate::evidence::{Files, unzip, verify, with_new_sums};
use crate::{SELECTORS, project};

/// A daily site whose hat is cheapest on 1 and 9 March, which lie outside the span, and then on the 3rd.
fn history() -> (Server, Project, Vec<String>) {
    let (server, project) = (Server::with_products(5), project());
    project.site("shop", &server, "cadence = 'daily'");
    project.publish("shop", SELECTORS);
    let days = [
        (1, "35.00"),
        (2, "49.90"),
        (3, "39.90"),
        (6, ""),
        (7, "44.90"),
        (8, "39.90"),
        (9, "30.00"),
    ];
    let heads = days.map(|(day, price)| {
        match price {
            "" => server.listed("/p/0", Reply::status(500)),
            price => server.page("/p/0", product("Hat", price)),
        }
        project.collect_on(&format!("2026-03-0{day}")).remove(0).head.unwrap().to_string()
    });
    (server, project, heads.into())
}

fn prove(server: &Server, from: &str, to: &str) -> String {
    format!("prove --url {} --from {from} --to {to} --out b.zip", server.url("/p/0"))
}

fn column(list: &Value, pointer: &str) -> Value {
    list.as_array().unwrap().iter().map(|it| it.pointer(pointer).unwrap().clone()).collect()
}

fn without(files: &Files, part: &str) -> Files {
    let mut fewer = files.clone();
    fewer.retain(|name, _| !name.contains(part));
    assert!(fewer.len() < files.len(), "{part}");
    with_new_sums(fewer)
}

#[test]
fn a_span_has_each_capture_the_gaps_and_the_lowest_price_and_cannot_hide_one() {
    let (server, project, heads) = history();
    project
        .ok(&prove(&server, "2026-03-02", "2026-03-08"))
        .says("on 4 of 7 days")
        .says("39.90 EUR");
    let files = unzip(&project, "b.zip");
    let proof = verify(&files, "--json").exits(0).json().remove(0)["proof"].take();
    assert_eq!(
        column(&proof["prices"], "/observation/price"),
        json!(["49.90", "39.90", "44.90", "39.90"])
    );
    assert_eq!(proof["lowest"], json!([proof["prices"][1]["observation"]["observation_id"]]));
    assert_eq!(column(&proof["gaps"], "/from"), json!(["2026-03-04", "2026-03-06"]));
    assert_eq!(column(&proof["gaps"], "/cause"), json!(["not_fetched", "fetch_failed"]));
    let report = String::from_utf8_lossy(&files["report.html"]);
    assert!(report.contains("<strong>39.90 EUR</strong>, first on 3 March 2026"), "{report}");

    // The head of the span's last run vouches for all of it, and an earlier one does not.
    verify(&files, &format!("--head {}", heads[5])).exits(0).says("never lower");
    verify(&files, &format!("--head {}", heads[4])).exits(3).says("not in");

    // Without the page or the manifests of its cheapest day, the bundle no longer holds.
    let sequence = |day: usize| heads[day].split(':').nth(1).unwrap().parse::<u64>().unwrap();
    let manifest = |day| format!("manifests/shop/{:010}", sequence(day));
    for part in ["period=2026-03-03".into(), manifest(2), manifest(0), "pages/2026-03-03".into()] {
        verify(&without(&files, &part), "").exits(3);
    }
    let mut forged = files.clone();
    let mut claim: Value = serde_json::from_slice(&files["span.json"]).unwrap();
    claim["lowest"][0] = proof["prices"][0]["observation"]["observation_id"].clone();
    forged.insert("span.json".into(), claim.to_string().into());
    verify(&with_new_sums(forged), "").exits(3).says("span.json was altered");

    // A page that has expired is named, since it may have had a lower price.
    std::fs::remove_dir_all(project.path("data/archive/raw/site=shop/period=2026-03-03")).unwrap();
    project
        .run(&prove(&server, "2026-03-02", "2026-03-07"))
        .exits(3)
        .says("2026-03-03: A copy was made, and is not in this bundle")
        .says("44.90 EUR");
    let files = unzip(&project, "b.zip");
    assert!(String::from_utf8_lossy(&files["report.html"]).contains("may have had a lower price"));
    verify(&files, "").exits(0).says("may have had a lower price");

    project.run(&prove(&server, "2026-03-08", "2026-03-02")).exits(2).says("is after the last");
    project.run(&prove(&server, "1990-01-01", "2026-03-02")).exits(2).says("limit of 3660 days");
    project.run(&prove(&server, "2026-03-04", "2026-03-05")).exits(2).says("no observation");
}

#[test]
fn a_held_price_is_listed_and_is_not_the_lowest() {
    let server = Server::with_products(5);
    let project = crate::shop(&server);
    for (day, price) in [("2026-03-02", "49.90"), ("2026-03-09", "4.99")] {
        server.page("/p/0", product("Hat", price));
        project.collect_on(day);
    }
    let said = project.ok(&prove(&server, "2026-W10", "2026-W12"));
    said.says("on 1 of 21 days")
        .says("is in doubt")
        .says("once a week")
        .says("end before then")
        .says("49.90 EUR");
    let files = unzip(&project, "b.zip");
    assert!(String::from_utf8_lossy(&files["report.html"]).contains("4.99 EUR"));
    verify(&files, "").exits(0);
}

#[test]
fn a_span_says_when_its_lowest_was_sold_out_and_what_else_the_page_had() {
    let server = Server::with_products(5);
    let project = crate::shop(&server);
    let weeks = [
        ("02", "A", "50.00", "InStock"),
        ("09", "B", "35.00", "InStock"),
        ("16", "A", "40.00", "OutOfStock"),
    ];
    for (day, sku, price, availability) in weeks {
        let offer = |sku, price, availability| json!({ "@type": "Offer", "sku": sku, "price": price, "priceCurrency": "EUR", "availability": availability });
        let offers = [offer(sku, price, availability), offer("C", "60.00", "InStock")];
        let belt = json!({ "@type": "Product", "name": "Belt", "offers": offers });
        server
            .page("/p/0", format!("<script type=application/ld+json>{belt}</script><h1>Belt</h1>"));
        project.collect_on(&format!("2026-03-{day}"));
    }
    project.ok(&(prove(&server, "2026-W10", "2026-W12") + " --variant A")).says("B at 35.00");
    let files = unzip(&project, "b.zip");
    let report = String::from_utf8_lossy(&files["report.html"]);
    for said in [
        "while it was out of stock, was <strong>40.00",
        "not out of stock was <strong>50.00",
        "<strong>35.00",
    ] {
        assert!(report.contains(said), "{said} is not in {report}");
    }
    verify(&files, "").exits(0);

    let mut claim: Value = serde_json::from_slice(&files["span.json"]).unwrap();
    claim.as_object_mut().unwrap().remove("cheapest_others").unwrap();
    let forged = files.into_iter().chain([("span.json".into(), claim.to_string().into())]);
    verify(&with_new_sums(forged.collect()), "").exits(3).says("span.json was altered");
}

#[test]
fn a_departure_is_followed_through_the_answers_of_an_api() {
    let (tours, project) = crate::collect::tour_operator();
    crate::collect::departures(&tours, 2);
    project.collect_on("2026-03-02");
    project.collect_on("2026-03-09");
    let row = project.ok("rows --json").json().pop().unwrap();
    let text = |name: &str| row[name].as_str().unwrap();
    let offer = format!("--url {} --departure {}", text("url"), text("departure_date"));
    project.ok(&format!("prove {offer} --from 2026-03-01 --to 2026-03-10 --out b.zip"));
    verify(&unzip(&project, "b.zip"), "")
        .exits(0)
        .says("on 2 of 10 days, in 2 captures")
        .says(text("price"));
}
