//! What may be requested: origins, exclusions, robots.txt and redirects.

use pricetrail_model::{Method, Request};

use pricetrail_testkit::fetching::*;

#[tokio::test]
async fn robots_txt_is_fetched_once_per_host_and_obeyed() {
    let rules =
        "\u{feff}User-agent: *\r\nDisallow: /\r\n\r\nUser-agent: pricetrail\r\nDisallow: /*?sort=";
    let server =
        Server::bare(move |seen| ok(if seen.path == "/robots.txt" { rules } else { "" })).await;
    let run = Run::new("").await;
    let (one, other) = (run.open(&server, "").await, run.open(&server, "").await);
    assert_eq!((server.connections(), one.robots_files().len()), (0, 0));
    let (allowed, refused) = tokio::join!(get(&one, "/a"), get(&other, "/a?sort=price"));
    allowed.unwrap();
    assert_error(refused, "Refused", "disallowed by robots.txt");
    assert_eq!(server.paths(), "/robots.txt /a");
    let file = &other.robots_files()[0];
    assert_eq!((file.status, &file.body[..]), (Some(200), rules.as_bytes()));
}

#[tokio::test]
async fn a_missing_robots_txt_allows_everything() {
    for code in [401, 403, 404, 410] {
        let missing = move || status(code).body("User-agent: *\nDisallow: /");
        let server =
            Server::bare(move |seen| if seen.path == "/a" { ok("a") } else { missing() }).await;
        assert_eq!(text(get(&site(&server, "", "").await, "/a").await), "a");
    }
}

#[tokio::test]
async fn an_unreadable_robots_txt_allows_nothing() {
    let never = tokio_util::sync::CancellationToken::new();
    let failing = Server::bare(|_| status(503)).await;
    let silent = Server::bare(move |_| ok("User-agent: *").held_until(&never)).await;
    for (server, settings, why) in
        [(failing, "", "HTTP 503"), (silent, "timeout = '500ms'", "timeout")]
    {
        let client = site(&server, &format!("retries = 1\n{settings}"), "").await;
        for path in ["/a", "/b"] {
            assert_error(get(&client, path).await, "Unavailable", why);
        }
        assert_eq!(server.paths(), "/robots.txt /robots.txt");
        assert_eq!(client.robots_files()[0].status, None);
    }
}

#[tokio::test]
async fn robots_txt_may_redirect_within_the_origins_only() {
    let other = Server::bare(|_| ok("User-agent: *\nDisallow: /a")).await;
    let target = other.url("/rules.txt");
    let server = Server::bare(move |_| redirect(301, &target)).await;
    assert_error(get(&site(&server, "", "").await, "/a").await, "Unavailable", "`origins`");
    assert_eq!(other.connections(), 0);
    let client = site(&server, "", &format!("origins = ['{}']", other.url(""))).await;
    assert_error(get(&client, "/a").await, "Refused", "robots.txt");
}

#[tokio::test]
async fn follows_relative_and_non_ascii_redirects() {
    let server = Server::start(|seen| match seen.path.as_str() {
        "/a/b" => redirect(301, "../größe?x=1#top"),
        "/gr%C3%B6%C3%9Fe?x=1" => redirect(302, b"/caf\xe9"),
        _ => status(410).body("gone"),
    })
    .await;
    let response = get(&site(&server, "", "").await, "/a/b").await.unwrap();
    assert_eq!((response.final_url.path(), response.status), ("/caf%E9", 410));
}

#[tokio::test]
async fn gives_up_on_circular_and_endless_redirects() {
    let server = Server::start(|seen| match seen.path.as_str() {
        "/a" => redirect(302, "/b"),
        "/b" => redirect(302, "/a"),
        "/nowhere" => status(302),
        path => redirect(302, format!("{path}x")),
    })
    .await;
    let client = site(&server, "max_redirects = 2", "").await;
    assert_error(get(&client, "/a").await, "Failed", "circle");
    assert_error(get(&client, "/x").await, "Failed", "max_redirects");
    assert_error(get(&client, "/nowhere").await, "Failed", "HTTP 302");
    assert_eq!(server.paths(), "/robots.txt /a /b /x /xx /xxx /nowhere");
}

#[tokio::test]
async fn what_is_ruled_out_is_reached_neither_directly_nor_by_redirect() {
    let outside = Server::start(|_| ok("")).await;
    let server = Server::bare(|seen| match seen.path.strip_prefix("/to?") {
        Some(target) => redirect(302, target),
        None => ok("User-agent: *\nDisallow: /private"),
    })
    .await;
    let run = Run::new("").await;
    let row = run.approve(&server.url("/"), "exclude = ['^/cart']");
    let client = run.network.open(&row, vec![server.url("/trap").parse().unwrap()]).await.unwrap();
    for (target, why) in [
        (outside.url("/a"), "origins"),
        (format!("http://localhost:{}/a", server.port), "origins"),
        (format!("http://user:pw@127.0.0.1:{}/a", server.port), "credentials"),
        ("mailto:shop@example.com".into(), "origins"),
        ("/private".into(), "robots.txt"),
        ("/cart".into(), "`exclude`"),
        ("/trap?utm_source=x".into(), "unblocked"),
    ] {
        assert_error(get(&client, &target).await, "Refused", why);
        assert_error(get(&client, &format!("/to?{target}")).await, "Refused", why);
    }
    assert_eq!(outside.connections(), 0);
    assert!(server.seen()[1..].iter().all(|seen| seen.path.starts_with("/to?")));
}

#[tokio::test]
async fn localhost_counts_as_a_literal_address() {
    let server = Server::start(|_| ok("here")).await;
    let run = Run::new("").await;
    let client = run.try_open(&format!("http://localhost:{}/", server.port), "").await.unwrap();
    assert_eq!(text(get(&client, "/a").await), "here");
}

#[tokio::test]
async fn a_post_survives_a_307_and_becomes_a_get_after_a_303() {
    let server = Server::start(|seen| match seen.path.as_str() {
        "/a" => redirect(307, "/b"),
        "/b" => redirect(303, "/c"),
        _ => ok(""),
    })
    .await;
    let client = site(&server, "", "").await;
    let post = Request { method: Method::Post, body: Some("q=1".into()), ..request(&client, "/a") };
    client.fetch(&post).await.unwrap();
    let sent: Vec<_> =
        server.seen()[1..].iter().map(|s| format!("{} {}", s.method, s.body)).collect();
    assert_eq!(sent, ["POST q=1", "POST q=1", "GET "]);
}
