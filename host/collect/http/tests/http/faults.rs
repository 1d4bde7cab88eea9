//! Retries, limits and caps.

use tokio_util::sync::CancellationToken;

use pricetrail_testkit::fetching::*;

#[tokio::test]
async fn retries_transient_faults_and_no_others() {
    let server = Server::start(|seen| match (seen.path.as_str(), seen.repeat) {
        ("/flaky", 0) => status(503).header("retry-after", "0"),
        ("/flaky", 1) => ok("<p>half").cut_short(),
        ("/flaky", 2) => ok(&gzip("whole")[..15]).header("content-encoding", "gzip"),
        ("/flaky", _) => ok("whole"),
        (path, _) => status(path[1..].parse().unwrap()),
    })
    .await;
    let client = site(&server, "", "").await;
    assert_eq!(text(get(&client, "/flaky").await), "whole");
    for code in ["500", "400", "206"] {
        assert_error(get(&client, code).await, "Failed", &format!("HTTP {code}"));
    }
    assert_error(client.fetch_once(&request(&client, "/502")).await, "Failed", "HTTP 502");
    assert!(server.paths().ends_with("/flaky /500 /500 /500 /500 /400 /206 /502"));
    assert_eq!(client.usage().requests, 12);
}

#[tokio::test]
async fn retry_after_pauses_the_whole_host() {
    let server = Server::start(|_| status(503).header("retry-after", "100")).await;
    let client = site(&server, "", "caps = { time = '2s' }").await;
    let (first, second) = tokio::join!(get(&client, "/a"), get(&client, "/a"));
    assert_error(first.and(second), "Capped", "time = 2s");
    assert_eq!(server.paths(), "/robots.txt /a");
}

#[tokio::test]
async fn a_retry_after_past_the_maximum_ends_the_tries() {
    let server = Server::start(|_| {
        let reply = status(503).header("date", "Mon, 04 Jan 2027 06:00:00 GMT");
        reply.header("retry-after", "Mon, 04 Jan 2027 07:00:00 GMT")
    })
    .await;
    assert_error(get(&site(&server, "", "").await, "/a").await, "Failed", "Retry-After of 3600s");
    assert_eq!(server.paths(), "/robots.txt /a");
}

#[tokio::test]
async fn limits_the_size_of_a_body_before_and_after_decoding() {
    let server = Server::start(|seen| match seen.path.as_str() {
        "/large" => ok([b'x'; 1001]),
        "/inflates" => ok(gzip([b'x'; 1001])).header("content-encoding", "gzip"),
        "/unknown" => ok("x").header("content-encoding", "compress"),
        _ => ok(gzip([b'x'; 1000])).header("content-encoding", "gzip"),
    })
    .await;
    let client = site(&server, "max_body = '1000 B'", "").await;
    assert_error(get(&client, "/large").await, "Failed", "max_body");
    assert_error(get(&client, "/inflates").await, "Failed", "max_body");
    assert_error(get(&client, "/unknown").await, "Failed", "\"compress\" is not supported");
    let fits = get(&client, "/fits").await.unwrap();
    assert_eq!((fits.body.len(), fits.deflated.is_some()), (1000, true));
}

#[tokio::test]
async fn a_site_that_is_down_is_left_alone_but_broken_pages_do_not_stop_it() {
    let server = Server::start(|seen| status(seen.path[1..].parse().unwrap())).await;
    let client = site(&server, "retries = 0", "").await;
    for _ in 0..50 {
        assert_error(get(&client, "/500").await, "Failed", "HTTP 500");
    }
    get(&client, "/200").await.unwrap();
    for _ in 0..20 {
        assert_error(get(&client, "/503").await, "Failed", "HTTP 503");
    }
    assert_error(get(&client, "/200").await, "Unavailable", "in a row");
}

#[tokio::test]
async fn a_site_cap_stops_one_site_and_a_run_cap_stops_all() {
    let server = Server::start(|_| ok([b'x'; 600])).await;
    let run = Run::new("[run_caps]\nrequests = 5").await;
    let by_requests = run.open(&server, "caps = { requests = 2 }").await;
    let by_bytes = run.open(&server, "caps = { bytes = '1 KB' }").await;
    let free = run.open(&server, "").await;
    for (client, cap) in [
        (&by_requests, "site reached its cap of requests = 2"),
        (&by_bytes, "site reached its cap of bytes"),
        (&free, "run reached its cap of requests = 5"),
    ] {
        get(client, "/a").await.unwrap();
        assert_error(get(client, "/b").await, "Capped", cap);
        assert_error(get(client, "/c").await, "Capped", cap);
    }
    assert_eq!(server.paths(), "/robots.txt /a /a /b /a");
}

#[tokio::test]
async fn a_stop_ends_requests_and_waits() {
    let never = CancellationToken::new();
    let server = Server::start(move |_| ok("x").held_until(&never)).await;
    let run = Run::new("timeout = '1h'").await;
    let client = run.open(&server, "").await;
    let stop = async {
        server.has_seen(2).await;
        run.stop.cancel();
    };
    let (sent, waiting, ()) = tokio::join!(get(&client, "/a"), get(&client, "/a"), stop);
    assert_error(sent, "Stopped", "");
    assert_error(waiting, "Stopped", "");
    assert_eq!(server.paths(), "/robots.txt /a");
}

#[tokio::test]
async fn an_answer_may_have_hundreds_of_headers() {
    let cookies = |_: &_| (0..300).fold(ok("page"), |reply, _| reply.header("set-cookie", "a=1"));
    let server = Server::start(cookies).await;
    assert_eq!(text(get(&site(&server, "", "").await, "/a").await), "page");
}
