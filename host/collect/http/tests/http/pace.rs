//! Rates, turns and leases. A wait is shown by making it an hour, and seeing a time cap end it.

use futures::future::join_all;
use pricetrail_model::{Request, RequestKind};
use tokio_util::sync::CancellationToken;

use pricetrail_testkit::fetching::*;

const BRIEF: &str = "caps = { time = '1s' }";

#[tokio::test]
async fn the_slower_of_the_two_delays_holds() {
    let asks = Server::bare(|_| ok("User-agent: *\nCrawl-delay: 3600")).await;
    assert_error(get(&site(&asks, "", BRIEF).await, "/a").await, "Capped", "time");
    assert_eq!(asks.paths(), "/robots.txt");

    let hurries = Server::bare(|_| ok("User-agent: *\nCrawl-delay: 0")).await;
    let client = site(&hurries, "", &format!("api_delay = '1h'\n{BRIEF}")).await;
    get(&client, "/page").await.unwrap();
    let api = Request { kind: RequestKind::Api, ..request(&client, "/api") };
    assert_error(client.fetch(&api).await, "Capped", "time");
    assert_eq!(hurries.paths(), "/robots.txt /page");
}

#[tokio::test]
async fn a_new_lease_holder_waits_before_its_first_request() {
    let server = Server::start(|_| ok("")).await;
    let client = site(&server, "", &format!("page_delay = '1h'\n{BRIEF}")).await;
    assert_error(get(&client, "/a").await, "Capped", "time");
    assert_eq!(server.connections(), 0);
}

#[tokio::test]
async fn sites_on_one_host_take_turns() {
    let server = Server::start(|_| ok("")).await;
    let run = Run::new("").await;
    let (de, fr) = (run.open(&server, "").await, run.open(&server, "").await);
    get(&de, "/first").await.unwrap();
    let pages =
        [(&de, "/de"), (&de, "/de"), (&de, "/de"), (&fr, "/fr"), (&fr, "/fr"), (&fr, "/fr")];
    join_all(pages.map(|(client, path)| get(client, path))).await;
    assert_eq!(server.paths(), "/robots.txt /first /de /fr /de /fr /de /fr");
}

#[tokio::test]
async fn concurrency_bounds_the_unanswered_requests_of_a_host() {
    let never = CancellationToken::new();
    let server = Server::start(move |_| ok("x").held_until(&never)).await;
    let run = Run::new("concurrency = 3\n[run_caps]\ntime = '2s'").await;
    let sites = [run.open(&server, "").await, run.open(&server, "").await];
    join_all(sites.iter().cycle().take(10).map(|client| get(client, "/a"))).await;
    assert_eq!(server.paths(), "/robots.txt /a /a /a");
}

#[tokio::test]
async fn a_second_run_waits_until_the_last_site_on_the_host_closes() {
    let server = Server::start(|_| ok("")).await;
    let first = Run::new("[run_caps]\ntime = '1s'").await;
    let (de, fr) = (first.open(&server, "").await, first.open(&server, "").await);
    de.close().await;
    let impatient = Run::in_folder(first.folder.clone()).await;
    assert_error(impatient.try_open(&server.url("/"), "").await, "Capped", "time");

    std::fs::write(first.folder.path().join("pricetrail.toml"), "").unwrap();
    let (patient, clone) = (Run::in_folder(first.folder.clone()).await, fr.clone());
    let (second, ()) = tokio::join!(patient.open(&server, "page_delay = '0'"), fr.close());
    get(&second, "/a").await.unwrap();
    assert!(get(&clone, "/b").await.is_err());
    assert_eq!(server.paths(), "/robots.txt /a");
}

#[tokio::test]
async fn stalled_requests_do_not_hold_up_another_site() {
    let never = CancellationToken::new();
    let slow = Server::start(move |_| ok("x").held_until(&never)).await;
    let quick = Server::start(|_| ok("quick")).await;
    let run = Run::new("timeout = '1h'").await;
    let (stalled, other) = (run.open(&slow, "concurrency = 120").await, run.open(&quick, "").await);
    let after_all_stall = async {
        slow.has_seen(121).await;
        get(&other, "/a").await
    };
    tokio::select! {
        _ = join_all((0..120).map(|_| get(&stalled, "/a"))) => panic!("nothing was answered"),
        response = after_all_stall => assert_eq!(text(response), "quick"),
    }
}

#[tokio::test]
async fn responses_that_are_still_held_keep_further_requests_back() {
    let server = Server::start(|_| ok("x")).await;
    let client = site(&server, "", "caps = { time = '4s' }").await;
    let mut held = Vec::new();
    while let Ok(fetched) = client.fetch(&request(&client, "/a")).await {
        held.push(fetched);
        assert!(held.len() <= 96);
    }
    assert!(!held.is_empty());
}

#[tokio::test]
async fn a_crawl_delay_of_over_an_hour_stops_the_site_at_once() {
    let server = Server::bare(|_| ok("User-agent: *\nCrawl-delay: 86400")).await;
    assert_error(get(&site(&server, "", "").await, "/a").await, "Unavailable", "86400 s");
    assert_eq!(server.paths(), "/robots.txt");
}
