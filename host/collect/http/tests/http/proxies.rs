//! Proxies and TLS. Each proxy here answers in the site's place, and forwards nothing.

use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD, Engine};
use rustls::ServerConfig;
use tokio::io::{AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::TcpStream;
use tokio_rustls::TlsAcceptor;

use pricetrail_testkit::fetching::server::read_request;
use pricetrail_testkit::fetching::*;

/// A TLS server for `localhost`, and the PEM of the CA that vouches for it.
fn tls() -> (TlsAcceptor, String) {
    let key = || rcgen::KeyPair::generate().unwrap();
    let mut ca = rcgen::CertificateParams::default();
    ca.is_ca = rcgen::IsCa::Ca(rcgen::BasicConstraints::Unconstrained);
    ca.distinguished_name.push(rcgen::DnType::CommonName, "Test CA");
    let (ca, key) = (rcgen::CertifiedIssuer::self_signed(ca, key()).unwrap(), key());
    let leaf = rcgen::CertificateParams::new(["localhost".to_owned()]).unwrap();
    let chain = vec![leaf.signed_by(&key, &ca).unwrap().der().clone()];
    let config =
        ServerConfig::builder_with_provider(rustls::crypto::aws_lc_rs::default_provider().into());
    let config = config.with_safe_default_protocol_versions().unwrap().with_no_client_auth();
    let config = config.with_single_cert(chain, key.serialize_der().try_into().unwrap()).unwrap();
    (TlsAcceptor::from(Arc::new(config)), ca.pem())
}

#[tokio::test]
async fn a_certificate_that_nobody_vouches_for_is_refused() {
    let (tls, _) = tls();
    let handshake = move |socket| futures::FutureExt::map(tls.accept(socket), Result::ok);
    let server = Server::behind(handshake, |_| ok("")).await;
    let run = Run::new("retries = 0").await;
    let client = run.try_open(&format!("https://localhost:{}/", server.port), "").await.unwrap();
    assert_error(get(&client, "/a").await, "Unavailable", "certificate");
    assert_eq!(server.paths(), "");
}

#[tokio::test]
async fn a_countrys_proxy_gets_its_credentials_from_the_environment() {
    let shop = Server::start(|_| ok("direct")).await;
    let proxy = Server::start(|seen| ok(seen.header("proxy-authorization"))).await;
    let settings = format!(
        "[proxies.de]\nurl = '{}'\nusername = 'team'\npassword = {SECRET}\ncountries = ['DE']",
        proxy.url("")
    );
    assert_eq!(
        text(get(&site(&shop, &settings, "").await, "/a").await),
        "Basic PRICETRAIL-REDACTED"
    );
    let token = BASE64_STANDARD.encode(format!("team:{}", secret()));
    assert_eq!(proxy.seen()[1].header("proxy-authorization"), format!("Basic {token}"));
    assert_eq!(proxy.paths(), format!("{} {}", shop.url("/robots.txt"), shop.url("/a")));
    assert_eq!(shop.connections(), 0);
}

#[tokio::test]
async fn a_proxy_that_fails_is_not_gone_around() {
    let shop = Server::start(|_| ok("direct")).await;
    let refusing = Server::bare(|_| status(407)).await;
    let hanging_up = Server::behind(|_| async { None::<TcpStream> }, |_| ok("")).await;
    for (proxy, why) in [(refusing, "credentials"), (hanging_up, "robots.txt")] {
        let settings =
            format!("[proxies.p]\nurl = 'http://team:hunter22@127.0.0.1:{}'", proxy.port);
        let result = get(&site(&shop, &settings, "proxy = 'p'").await, "/a").await;
        assert!(!format!("{result:?}").contains("hunter22"));
        assert_error(result, "Unavailable", why);
    }
    assert_eq!(shop.connections(), 0);
}

#[tokio::test]
async fn a_proxys_own_ca_is_trusted_for_its_sites_and_their_names_only() {
    let (tls, ca) = tls();
    let tunnel = move |socket| {
        let tls = tls.clone();
        async move {
            let mut socket = BufReader::new(socket);
            assert_eq!(read_request(&mut socket).await?.method, "CONNECT");
            socket.write_all(b"HTTP/1.1 200 OK\r\n\r\n").await.ok()?;
            tls.accept(socket).await.ok()
        }
    };
    let proxy = Server::behind(tunnel, |_| ok("inside")).await;
    let url = format!("url = 'http://localhost:{}'", proxy.port);
    let proxies = format!("[proxies.named]\n{url}\nca = 'ca.pem'\n[proxies.plain]\n{url}");
    let run = Run::new(&format!("retries = 0\n{proxies}")).await;
    let fetch = async |host: &str, proxy_name: &str| {
        let start = format!("https://{host}:{}/", proxy.port);
        get(&run.try_open(&start, &format!("proxy = '{proxy_name}'")).await?, "/a").await
    };
    assert_error(fetch("localhost", "named").await, "Misconfigured", "cannot read the proxy's CA");
    std::fs::write(run.folder.path().join("ca.pem"), ca).unwrap();
    assert_error(fetch("localhost", "plain").await, "Unavailable", "certificate");
    assert_error(fetch("127.0.0.1", "named").await, "Unavailable", "certificate");
    assert_eq!(text(fetch("localhost", "named").await), "inside");
}

#[tokio::test]
async fn speaks_socks5() {
    let shop = Server::start(|_| ok("direct")).await;
    let socks = |mut socket: TcpStream| async move {
        let [_, methods] = socket.read_u16().await.ok()?.to_be_bytes();
        socket.read_exact(&mut vec![0; methods.into()]).await.ok()?;
        socket.write_all(&[5, 0]).await.ok()?;
        let mut connect = [0; 10];
        socket.read_exact(&mut connect).await.ok()?;
        assert_eq!(connect[..8], [5, 1, 0, 1, 127, 0, 0, 1]);
        socket.write_all(&[5, 0, 0, 1, 0, 0, 0, 0, 0, 0]).await.ok()?;
        Some(socket)
    };
    let proxy = Server::behind(socks, |_| ok("through")).await;
    let settings = format!("[proxies.p]\nurl = 'socks5h://127.0.0.1:{}'", proxy.port);
    assert_eq!(text(get(&site(&shop, &settings, "proxy = 'p'").await, "/a").await), "through");
    assert_eq!(shop.connections(), 0);
}
