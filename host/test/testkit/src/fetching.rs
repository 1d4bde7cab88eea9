//! A run's network and a site's client, in one line each, for the tests of fetching and discovery.
#![allow(missing_docs, reason = "the names say it")]

pub mod server;

use std::io::Read;
use std::sync::Arc;

use pricetrail_http::{FetchError, Network, SiteClient};
use pricetrail_model::{Request, Response};
use pricetrail_registry::{ApprovedSite, Workspace, parse_toml};
use pricetrail_store::WorkStore;
use tempfile::TempDir;
use tokio_util::sync::CancellationToken;

pub use self::server::{Server, ok, redirect, status};

/// A variable that Cargo sets for every test, since a test cannot safely set one itself.
pub const SECRET: &str = r#"{ env = "CARGO_MANIFEST_DIR" }"#;

pub fn secret() -> String {
    std::env::var("CARGO_MANIFEST_DIR").unwrap()
}

pub struct Run {
    pub folder: Arc<TempDir>,
    pub work: WorkStore,
    pub network: Network,
    pub stop: CancellationToken,
    workspace: Workspace,
}

impl Run {
    /// A run without delays. `settings` continues the `[fetch]` table of `pricetrail.toml`.
    pub async fn new(settings: &str) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let fetch = "[fetch]\npage_delay = '0'\napi_delay = '0'\nretry_delay = '1ms'";
        let text = format!("contact = 'bot@example.com'\n{fetch}\n{settings}");
        std::fs::write(folder.path().join("pricetrail.toml"), text).unwrap();
        Self::in_folder(Arc::new(folder)).await
    }

    /// Another run in the same workspace, which shares only the work store with the first.
    pub async fn in_folder(folder: Arc<TempDir>) -> Self {
        let workspace = Workspace::find(folder.path()).unwrap();
        let work = WorkStore::open("work", folder.path()).await.unwrap();
        let stop = CancellationToken::new();
        let network = Network::new(&workspace, work.clone(), stop.clone()).unwrap();
        Self { folder, work, network, stop, workspace }
    }

    pub fn approve(&self, start: &str, row: &str) -> ApprovedSite {
        let market = "country = 'DE'\nlocale = 'de-DE'\ncurrency = 'EUR'";
        let legal = "legal = { status = 'approved', by = 'legal', on = 2020-01-01 }";
        let text = format!("start = ['{start}']\n{market}\n{legal}\n{row}");
        let row = Arc::new(parse_toml(&text, "shop.toml").unwrap());
        self.workspace.approve(&"shop".parse().unwrap(), &row, jiff::Timestamp::now()).unwrap()
    }

    pub async fn try_open(&self, start: &str, row: &str) -> Result<SiteClient, FetchError> {
        self.network.open(&self.approve(start, row), Vec::new()).await
    }

    pub async fn open(&self, server: &Server, row: &str) -> SiteClient {
        self.try_open(&server.url("/"), row).await.unwrap()
    }
}

/// A site on `server`, alone in its run.
pub async fn site(server: &Server, settings: &str, row: &str) -> SiteClient {
    Run::new(settings).await.open(server, row).await
}

/// A request for a URL, or a path on the site's first origin, rendered as the row says.
pub fn request(client: &SiteClient, path: &str) -> Request {
    let site = client.site();
    site.with_render(Request::get(site.first_origin().join(path).unwrap()))
}

pub async fn get(client: &SiteClient, path: &str) -> Result<Response, FetchError> {
    Ok(client.fetch(&request(client, path)).await?.response)
}

pub fn text(response: Result<Response, FetchError>) -> String {
    String::from_utf8(response.unwrap().body.into()).unwrap()
}

pub fn gzip(bytes: impl AsRef<[u8]>) -> Vec<u8> {
    let mut file = Vec::new();
    let mut encoder = flate2::read::GzEncoder::new(bytes.as_ref(), flate2::Compression::fast());
    encoder.read_to_end(&mut file).unwrap();
    file
}

/// Asserts the kind of a [`FetchError`], and part of its message.
#[track_caller]
pub fn assert_error<T>(result: Result<T, FetchError>, kind: &str, part: &str) {
    let error = result.err().expect("it should fail");
    assert!(
        format!("{error:?}").starts_with(kind) && error.to_string().contains(part),
        "{error:?}"
    );
}
