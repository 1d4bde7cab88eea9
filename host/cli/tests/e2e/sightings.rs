//! The host and the marts agree on which reading counts, and on which row stands for an offer.

use std::collections::BTreeSet;

use fastrand::Rng;
use futures::TryStreamExt;
use pricetrail_history::Scope;
use pricetrail_marts::{Publication, Sighting};
use pricetrail_testkit::{Project, Reply, Server, skip};

use crate::project;

const PAGES: usize = 8;
const SELECTORS: &str = "auto = false\neach = { css = 'li' }\n[offer]\nurl = { css = 'a' }\n\
                         variant = { css = 'i' }\nprice = { css = 'b' }\n";

/// Pages that show their own offers and those of others, in conflict or not, or that redirect.
fn shuffle(server: &Server, random: &mut Rng, factor: usize) {
    let offer = |page: usize, random: &mut Rng| {
        let (size, price) = (random.choice(["S", "M"]).unwrap(), random.usize(20..23) * factor);
        format!("<li><a href=/p/{page}></a><i>{size}</i><b>€{price}</b></li>")
    };
    for page in 0..PAGES {
        let target = format!("/p/{page}");
        let shown = [page, page, random.usize(..PAGES), random.usize(..PAGES)];
        let body = Reply::page(shown.map(|page| offer(page, random)).concat());
        let moved = |to: &str| Reply::status(301).header("location", to);
        match random.usize(..8) {
            0 if page > 0 => server.listed(&target, moved("/p/0")),
            1 => {
                server.unlisted(&format!("{target}-new"), body);
                server.listed(&target, moved(&format!("{target}-new")));
            }
            _ => server.listed(&target, body),
        }
    }
}

/// Three weeks of a site, with an import, a quarantine that may be accepted, and a correction.
fn history(project: &Project, site: &str, mut random: Rng) {
    let server = Server::start();
    project.site(site, &server, "");
    project.publish(site, SELECTORS);
    for (day, factor) in [("2026-03-02", 1), ("2026-03-09", 1), ("2026-03-16", 100)] {
        shuffle(&server, &mut random, factor);
        let report = project.collect_on(day).remove(0);
        if !report.findings.is_empty() && random.bool() {
            project.ok(&format!("runs accept {} --reason test", report.run.unwrap()));
        }
    }
    project.ok(&format!("export --site {site} --sample 6 --out {site}.warc"));
    project.ok(&format!("import {site}.warc --site {site}"));
    project.publish(site, &SELECTORS.replace("'li'", "'li:nth-child(n+2)'"));
    project.ok(&format!(
        "reparse --site {site} --to 2026-W10 --with v2 --append --withdraw --reason test"
    ));
    std::fs::remove_file(project.path(&format!("sites/{site}.toml"))).unwrap();
}

#[test]
fn the_host_picks_the_rows_that_the_marts_pick() {
    if std::env::var_os("PRICETRAIL_DBT").is_none() {
        return skip("PRICETRAIL_DBT names no dbt");
    }
    let project = project();
    (0..4).for_each(|seed| history(&project, &format!("shop-{seed}"), Rng::with_seed(seed)));
    project.ok("transform");

    let (host, marts) = project.at("2026-03-17T00:00:00Z", async |services| {
        let (everything, mut host) = (Scope::default(), BTreeSet::new());
        for view in services.periods(&everything).try_collect::<Vec<_>>().await.unwrap() {
            let rows = services.sightings(&view).await.unwrap();
            host.extend(rows.iter().map(|row| row.observation_id.to_string()));
        }
        let published = Publication::current(&services.work).await.unwrap().unwrap();
        let marts: Vec<Sighting> = published.rows(&services.work, |_| true).await.unwrap();
        (host, marts.into_iter().map(|row| row.observation_id).collect::<BTreeSet<_>>())
    });
    assert_eq!(host.symmetric_difference(&marts).collect::<Vec<_>>(), [""; 0]);
    assert!((60..project.prices("").len() / 2).contains(&host.len()), "{}", host.len());
}
