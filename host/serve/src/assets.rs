//! The style and the scripts, from inside the binary.

use std::io::Write;
use std::sync::{Arc, LazyLock};

use axum::Router;
use axum::extract::Path;
use axum::http::HeaderMap;
use axum::http::header::{ACCEPT_ENCODING, CACHE_CONTROL, CONTENT_ENCODING, CONTENT_TYPE, VARY};
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use bytes::Bytes;
use flate2::write::GzEncoder;
use pricetrail_model::Digest;

use crate::app::App;
use crate::problem::{Problem, Result};

const SCRIPT: &str = "text/javascript; charset=utf-8";

struct Asset {
    name: &'static str,
    content_type: &'static str,
    version: String,
    plain: Bytes,
    gzipped: LazyLock<Option<Bytes>, Box<dyn FnOnce() -> Option<Bytes> + Send>>,
}

static ASSETS: LazyLock<[Asset; 5]> = LazyLock::new(|| {
    [
        Asset::new("app.css", "text/css; charset=utf-8", include_str!("assets/app.css").into()),
        Asset::new("app.js", SCRIPT, include_str!("assets/app.js").into()),
        Asset::new("chart.js", SCRIPT, include_str!("assets/chart.js").into()),
        Asset::new("icon.svg", "image/svg+xml", include_str!("assets/icon.svg").into()),
        Asset::new("plotly.js", SCRIPT, plotly_js().into()),
    ]
});

impl Asset {
    fn new(name: &'static str, content_type: &'static str, plain: Bytes) -> Self {
        let source = plain.clone();
        let gzip = move || {
            let mut encoder = GzEncoder::new(Vec::new(), flate2::Compression::default());
            encoder.write_all(&source).and_then(|()| encoder.finish()).ok().map(Bytes::from)
        };
        let version = Digest::of(&plain).short().to_string();
        Self { name, content_type, version, plain, gzipped: LazyLock::new(Box::new(gzip)) }
    }
}

/// The crate gives the library only as the first of two `script` elements.
fn plotly_js() -> String {
    let elements = plotly::Plot::offline_js_sources();
    let first = elements.split_once('>').and_then(|(_, rest)| rest.split_once("</script>"));
    first.unwrap_or_default().0.to_owned()
}

/// Compresses them, so that the first visitor does not wait for it.
pub(crate) fn prepare() {
    for asset in ASSETS.iter() {
        LazyLock::force(&asset.gzipped);
    }
}

fn find(name: &str) -> Option<&'static Asset> {
    ASSETS.iter().find(|asset| asset.name == name)
}

/// An address that changes when the asset does, so that browsers can keep it for good.
pub(crate) fn url(name: &str) -> String {
    format!("/assets/{name}?v={}", find(name).map_or("", |asset| &asset.version))
}

pub(crate) fn routes() -> Router<Arc<App>> {
    Router::new().route("/assets/{name}", get(serve))
}

async fn serve(Path(name): Path<String>, request: HeaderMap) -> Result<Response> {
    let asset = find(&name).ok_or_else(|| Problem::not_found("There is no such asset."))?;
    let headers = [
        (CONTENT_TYPE, asset.content_type),
        (CACHE_CONTROL, "private, max-age=31536000, immutable"),
        (VARY, "accept-encoding"),
    ];
    let accepted = request.get(ACCEPT_ENCODING).and_then(|value| value.to_str().ok());
    let takes_gzip = accepted.is_some_and(|list| list.split(',').any(|it| it.trim() == "gzip"));
    Ok(match asset.gzipped.clone().filter(|_| takes_gzip) {
        Some(gzipped) => (headers, [(CONTENT_ENCODING, "gzip")], gzipped).into_response(),
        None => (headers, asset.plain.clone()).into_response(),
    })
}
