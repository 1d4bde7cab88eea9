//! Recognising a block, and obeying it.

use std::io::Read;

use futures::future::join_all;
use pricetrail_http::{FetchError, challenge_in};
use tokio_util::sync::CancellationToken;

use pricetrail_testkit::fetching::*;

const CHALLENGE: &str = "<title>Just a moment...</title><script>window._cf_chl_opt={}</script>";

fn files(part: &str, ending: &str) -> Option<Vec<(String, Vec<u8>)>> {
    let paths =
        pricetrail_testkit::corpus(part)?.read_dir().unwrap().map(|entry| entry.unwrap().path());
    let files = paths.map(|path| (path.display().to_string(), std::fs::read(path).unwrap()));
    Some(files.filter(|(name, _)| name.ends_with(ending)).collect())
}

#[test]
fn recognises_every_saved_block() {
    let Some(pages) = files("blocks", ".html") else { return };
    assert_eq!(pages.len(), 9);
    for (name, page) in pages {
        assert!(challenge_in(&[], &page).is_some(), "{name}");
    }
}

#[test]
fn no_real_product_page_is_a_block() {
    let Some(pages) = files("product-pages/pages", ".gz") else { return };
    assert_eq!(pages.len(), 70);
    for (name, file) in pages {
        let mut page = Vec::new();
        flate2::read::GzDecoder::new(&file[..]).read_to_end(&mut page).unwrap();
        // Their beginnings too, since large pages are not searched at all.
        for length in [page.len(), 200_000, 20_000] {
            assert_eq!(challenge_in(&[], &page[..length.min(page.len())]), None, "{name}");
        }
    }
}

#[test]
fn recognises_a_challenge_of_an_unknown_vendor_by_its_words() {
    for page in [
        "<title>Pardon Our Interruption</title><p>Something about your browser was odd.",
        "<title>Shop</title><h1>Access Denied</h1>Reference #18.2f4d1502.1700000000",
        "<title>Shop</title><p>Please verify that you’re a human.<form><div class=h-captcha>",
        "<p>Bitte bestätigen Sie, dass Sie kein Roboter sind.",
    ] {
        assert!(challenge_in(&[], page.as_bytes()).is_some(), "{page}");
    }
    assert!(challenge_in(&[("cf-mitigated".into(), "challenge".into())], b"").is_some());
}

#[test]
fn small_ordinary_pages_are_not_challenges() {
    for page in [
        "<title>Access Denied - T-shirt</title><h1>Access Denied</h1><p>19,90 €",
        "<h1>Just a moment in Paris: a weekend tour</h1>Sold out",
        "<h1>Alps</h1><form><textarea></textarea>Confirm you are human<div class=g-recaptcha>",
        "<div id=app></div><script src='/cdn-cgi/challenge-platform/scripts/jsd/main.js'></script>",
        "<div id=app></div><script src='/_Incapsula_Resource?SWJIYLWA=1'></script>",
        "<div id=app></div><script>errors = {429: 'You have been blocked'}</script>",
        "<title>522: Connection timed out</title><div id=cf-error-details>Cloudflare</div>",
        r#"{"name": "Are you human?", "id": 7}"#,
        "User-agent: *\n# Are you a robot? Then read on.\nDisallow: /errors/validateCaptcha",
        "<urlset><url><loc>https://example.com/errors/validateCaptcha</loc></url></urlset>",
    ] {
        assert_eq!(challenge_in(&[], page.as_bytes()), None, "{page}");
    }
}

#[tokio::test]
async fn a_block_stops_every_site_on_the_host_and_no_other() {
    for (code, body) in [(403, "no"), (429, "slow down"), (200, CHALLENGE), (503, CHALLENGE)] {
        let server = Server::start(move |_| status(code).body(body)).await;
        let elsewhere = Server::start(|_| ok("fine")).await;
        let run = Run::new("").await;
        let (de, fr) = (run.open(&server, "").await, run.open(&server, "").await);
        let results = join_all([&de, &fr, &de, &fr].map(|client| get(client, "/a"))).await;
        de.close().await;
        fr.close().await;
        let later = get(&run.open(&server, "").await, "/b").await;
        for result in results.into_iter().chain([later]) {
            let Err(FetchError::Blocked(block)) = result else { panic!("{result:?}") };
            assert_eq!(block.host, format!("127.0.0.1:{}", server.port));
            assert_eq!(
                (block.url.path(), block.status, &block.body[..]),
                ("/a", code, body.as_bytes())
            );
        }
        assert_eq!(server.paths(), "/robots.txt /a");
        assert_eq!(text(get(&run.open(&elsewhere, "").await, "/a").await), "fine");
    }
}

#[tokio::test]
async fn a_block_ends_the_waits_of_other_requests() {
    let server = Server::start(|_| status(403).cut_short()).await;
    let api = Server::start(|_| ok("")).await;
    let run = Run::new("").await;
    let slow =
        run.open(&api, &format!("page_delay = '1h'\norigins = ['{}']", server.url(""))).await;
    let quick = run.open(&server, "").await;
    let (waiting, _) = tokio::join!(get(&slow, "/a"), get(&quick, "/a"));
    assert_error(waiting, "Blocked", "HTTP 403");
}

#[tokio::test]
async fn nothing_is_sent_while_the_body_of_a_refusal_arrives() {
    let never = CancellationToken::new();
    let server = Server::start(move |_| status(429).body("x").held_until(&never)).await;
    let client = site(&server, "timeout = '3s'", "concurrency = 4\npage_delay = '1s'").await;
    for result in join_all(["/a"; 4].map(|path| get(&client, path))).await {
        assert_error(result, "Blocked", "HTTP 429");
    }
    assert_eq!(server.paths(), "/robots.txt /a");
}

#[tokio::test]
async fn robots_txt_can_be_blocked_too() {
    for (code, body) in [(429, ""), (403, CHALLENGE), (200, CHALLENGE)] {
        let server = Server::bare(move |_| status(code).body(body)).await;
        assert_error(get(&site(&server, "", "").await, "/a").await, "Blocked", "/robots.txt");
        assert_eq!(server.paths(), "/robots.txt");
    }
}

#[test]
fn a_vendors_challenge_is_seen_over_a_whole_shop_page() {
    let page = format!("{}<div id='px-captcha'></div>", "<a href=/c>Shoes</a>".repeat(400));
    assert_eq!(challenge_in(&[], page.as_bytes()).unwrap(), "a challenge page from HUMAN");
}
