//! An offer keeps its history when it is away for a while, or moves.

use pricetrail_testkit::{Project, Server};
use serde_json::{Value, json};

use super::{SELECTORS, after_a_good_week, held, page, serve, status, twenty_pages, usual};
use crate::project;
use crate::serve::{Served, has_dbt};

const HARMLESS: &str = "[page.extra]\ntitle = { css = 'title' }\n";

fn collect_daily(project: &Project, days: std::ops::RangeInclusive<usize>) {
    days.for_each(|day| _ = project.collect_on(&format!("2026-03-{day:02}")));
}

#[test]
fn a_product_that_is_back_after_many_periods_is_held_to_its_last_price() {
    let (server, project) = (Server::start(), project());
    serve(&server, 0..3, usual);
    project.site("shop", &server, "cadence = 'daily'");
    project.publish("shop", SELECTORS);
    collect_daily(&project, 1..=1);
    server.remove("/p/00");
    collect_daily(&project, 2..=8);
    // A new product has the index made, to which later runs add.
    serve(&server, 3..4, usual);
    collect_daily(&project, 9..=17);
    serve(&server, 0..1, |n| page(n, "€20.00"));
    collect_daily(&project, 18..=18);
    assert_eq!(held(&project), ["20.00 price_level"]);
    serve(&server, 0..1, usual);
    assert_eq!(status(&project, "2026-03-19"), "ok");
}

#[test]
fn a_price_that_was_rejected_while_its_offer_was_away_is_not_its_history() {
    let (server, project) = after_a_good_week();
    serve(&server, 0..1, |n| page(n, "€50.00"));
    project.collect_on("2026-03-09");
    server.remove("/p/00");
    project.collect_on("2026-03-16");
    serve(&server, 20..21, usual);
    project.collect_on("2026-03-23");
    let rows = project.ok("rows --json").json();
    let wrong = rows.iter().find(|row| row["price"] == "50.00").unwrap();
    project.ok(&format!("held reject {}", wrong["observation_id"].as_str().unwrap()));
    server.page("/moved/p/00", page(0, "€24.00"));
    project.collect_on("2026-03-30");
    project.ok("held list").says("100.00 became 24.00");
}

#[test]
fn a_sku_that_several_offers_share_gives_none_of_them_a_history() {
    let (server, project) = twenty_pages();
    project.publish("shop", &format!("{SELECTORS}sku = {{ css = 'code' }}\n"));
    let coat = |path: &str, sku: &str, price: &str| {
        server.page(
            path,
            format!("<h1>Coat {path}</h1><p class=price>€{price}</p><code>{sku}</code>"),
        );
    };
    let first = [("/red", "A", "25.00"), ("/blue", "A", "130.00"), ("/grey", "B", "25.00")];
    first.iter().for_each(|(path, sku, price)| coat(path, sku, price));
    project.collect_on("2026-03-02");
    first.iter().for_each(|(path, ..)| server.remove(path));
    project.collect_on("2026-03-09");
    for (path, sku) in [("/green", "A"), ("/black", "B"), ("/white", "B")] {
        coat(path, sku, "130.00");
    }
    assert_eq!(status(&project, "2026-03-16"), "ok");
}

#[test]
fn a_clearance_may_end_with_a_new_seasons_price() {
    let (server, project) = after_a_good_week();
    serve(&server, 0..1, |n| page(n, "€20.00") + "<s>€100.00</s>");
    project.collect_on("2026-03-09");
    serve(&server, 0..1, |n| page(n, "€119.00"));
    assert_eq!(status(&project, "2026-03-16"), "ok");
}

#[test]
fn a_rise_back_to_an_earlier_price_passes_under_a_tight_factor() {
    let (server, project) = twenty_pages();
    project.site("shop", &server, "[guard]\nmax_price_factor = 1.5");
    for (day, price) in [("02", "€50.00"), ("09", "€36.00"), ("16", "€27.00"), ("23", "€50.00")]
    {
        serve(&server, 0..1, |n| page(n, price));
        assert_eq!(status(&project, &format!("2026-03-{day}")), "ok");
    }
}

/// Each site changes in its own way in the week of a harmless release, and all share one run of dbt.
#[test]
fn changes_are_found_across_a_release_wherever_the_offer_was() {
    if !has_dbt() {
        return;
    }
    let (project, [sizes, moved, keyed, paged]) = (project(), [(); 4].map(|()| Server::start()));
    let api = "auto = false\neach = { json = '$.items' }\n[offer]\nname = { json = '$.name' }\n\
               price = { json = '$.price' }\navailability = { json = '$.stock' }\n";
    let by = |field: &str| format!("{api}{field} = {{ json = '$.name' }}\n");
    let sites = [
        ("sizes", &sizes, by("variant")),
        ("moved", &moved, format!("{SELECTORS}sku = {{ css = 'h1', value = 'all' }}\n")),
        ("keyed", &keyed, by("key")),
        ("paged", &paged, by("key")),
    ];
    let list = |server: &Server, path: &str, items: &[(&str, u32, u32)]| {
        let item = |(name, price, stock): &_| json!({"name": name, "price": price, "stock": stock});
        server.page(path, json!({"items": Vec::from_iter(items.iter().map(item))}).to_string());
    };
    let others = [("M", 60, 9), ("L", 60, 9)];
    list(&sizes, "/a", &[("S", 60, 9), others[0], others[1]]);
    serve(&moved, 0..8, usual);
    list(&keyed, "/a", &[("Alps", 70, 9), ("Andes", 80, 9)]);
    list(&paged, "/1", &[("Cap", 20, 9), ("Hat", 21, 9), ("Belt", 22, 9)]);
    list(&paged, "/2", &[("Scarf", 23, 9), ("Tie", 24, 9)]);
    for (name, server, selectors) in &sites {
        project.site(name, server, "");
        project.publish(name, selectors);
    }
    project.collect_on("2026-03-02");
    list(&sizes, "/a", &others);
    project.collect_on("2026-03-09");

    sites.iter().for_each(|(name, _, rules)| project.publish(name, &(rules.clone() + HARMLESS)));
    list(&sizes, "/a", &[("S", 48, 9), others[0], others[1]]);
    for n in 0..8 {
        let changed = ["€80.00", "€20.00"].get(n).map(|price| page(n, price));
        moved.remove(&format!("/p/{n:02}"));
        moved.page(&format!("/products/{n:02}"), changed.unwrap_or_else(|| usual(n)));
    }
    list(&keyed, "/a", &[("Alps", 70, 0), ("Andes", 80, 9)]);
    list(&paged, "/1", &[("Cap", 20, 9), ("Hat", 21, 9)]);
    list(&paged, "/2", &[("Belt", 22, 0), ("Scarf", 23, 9), ("Tie", 24, 9)]);
    project.collect_on("2026-03-16");
    assert_eq!(held(&project), ["20.00 price_level"]);

    let served = Served::start(&project, "serve");
    served.shows(&project.ok("transform --json").json()[0]);
    let said = |it: &Value| format!("{} {}", it["name"], it["change"]).replace('"', "");
    let mut changes = Vec::from_iter(served.items("changes").iter().map(said));
    changes.sort();
    let expected = ["Alps sell_out", "Belt sell_out", "Product 0 price_drop", "S price_drop"];
    assert_eq!(changes, expected);
}
