//! Headers, cookies and secrets.

use pricetrail_model::Request;

use pricetrail_testkit::fetching::*;

#[tokio::test]
async fn a_request_cannot_replace_who_is_asking_or_what_the_site_pins() {
    let server = Server::start(|_| ok("")).await;
    let row = format!("headers = {{ X-Key = {SECRET} }}\ncookies = {{ currency = 'EUR' }}");
    let client = site(&server, "", &row).await;
    let own = [
        ("User-Agent", "Mozilla/5.0"),
        ("Host", "other.example"),
        ("x-key", "other"),
        ("Cookie", "currency=USD; cart=7"),
        ("Accept", "application/json"),
    ];
    let headers = own.map(|(name, value)| (name.to_owned(), value.to_owned())).into();
    client.fetch(&Request { headers, ..request(&client, "/a") }).await.unwrap();
    let seen = &server.seen()[1];
    assert_eq!(seen.header("user-agent"), client.site().user_agent());
    assert!(seen.header("user-agent").contains("bot@example.com"));
    assert_eq!(seen.header("host"), format!("127.0.0.1:{}", server.port));
    assert_eq!(seen.header("x-key"), secret());
    assert_eq!(seen.header("cookie"), "currency=EUR; cart=7");
    assert_eq!(seen.header("accept"), "application/json");
    assert_eq!(seen.header("accept-language"), "de-DE");

    let headers = vec![("x-token".into(), "a\r\nx-other: b".into())];
    let broken = client.fetch(&Request { headers, ..request(&client, "/b") }).await;
    assert_error(broken, "Refused", "\"x-token\" is not valid");
}

#[tokio::test]
async fn a_requests_own_token_stays_with_its_origin() {
    let other = Server::start(|_| ok("")).await;
    let target = other.url("/b");
    let server = Server::start(move |_| redirect(302, &target)).await;
    let client = site(&server, "", &format!("origins = ['{}']", other.url(""))).await;
    let headers = vec![("Authorization".into(), "Bearer 7".into())];
    client.fetch(&Request { headers, ..request(&client, "/a") }).await.unwrap();
    assert_eq!(server.seen()[1].header("authorization"), "Bearer 7");
    assert_eq!(other.seen()[1].header("authorization"), "");
}

#[tokio::test]
async fn an_echoed_secret_reaches_no_response_error_or_evidence() {
    let server = Server::bare(|seen| {
        let key = seen.header("x-key");
        match seen.path.as_str() {
            "/a" => redirect(302, format!("/b?key={key}")),
            "/excluded" => redirect(302, format!("/cart?key={key}")),
            "/blocked" => status(403).body(key),
            _ => ok(gzip(format!("<p>{key}</p>")))
                .header("content-encoding", "gzip")
                .header("etag", key),
        }
    })
    .await;
    let client =
        site(&server, "", &format!("exclude = ['^/cart']\nheaders.x-key = {SECRET}")).await;
    let response = get(&client, "/a").await.unwrap();
    assert_eq!(
        (&response.body[..], &response.deflated),
        (&b"<p>PRICETRAIL-REDACTED</p>"[..], &None)
    );
    let errors = [get(&client, "/excluded").await, get(&client, "/blocked").await];
    let everything = format!("{response:?} {errors:?} {:?}", client.robots_files());
    assert!(!everything.contains(&secret()), "{everything}");
    assert_eq!(everything.matches("PRICETRAIL-REDACTED").count(), 6, "{everything}");
}

#[tokio::test]
async fn a_row_that_cannot_be_sent_is_named_before_any_request() {
    let server = Server::start(|_| ok("")).await;
    let run = Run::new("").await;
    for (row, why) in [
        ("headers.x-key = { env = 'PRICETRAIL_TEST_UNSET' }", "PRICETRAIL_TEST_UNSET is not set"),
        ("headers.User-Agent = 'Mozilla/5.0'", "only Pricetrail sets it"),
        ("headers.x-a = \"a\\nb\"", "control character"),
        ("cookies.a = 'b; c=d'", "%3B"),
    ] {
        assert_error(run.try_open(&server.url("/"), row).await, "Misconfigured", why);
    }
    assert_eq!(server.connections(), 0);
}
