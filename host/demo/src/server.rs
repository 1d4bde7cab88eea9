use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::SeqCst;

use anyhow::Result;
use axum::Router;
use axum::http::{StatusCode, Uri, header};
use axum::response::{Html, IntoResponse, Response};
use maud::{DOCTYPE, Markup, html};
use tokio::net::TcpListener;
use tokio_util::task::AbortOnDropHandle;

/// What a shop has at one address.
pub(crate) enum Reply {
    Page(Markup),
    Json(serde_json::Value),
    /// The paths to list.
    Sitemap(Vec<String>),
    NotFound,
    Forbidden,
}

/// A shop that answers on a loopback port until it is dropped.
pub(crate) struct Shop {
    pub(crate) origin: String,
    _server: AbortOnDropHandle<std::io::Result<()>>,
}

impl Shop {
    /// `answer` is given the simulated week, from 1, and the path with its query.
    pub(crate) async fn open(
        week: Arc<AtomicUsize>,
        answer: impl Fn(usize, &str) -> Reply + Clone + Send + Sync + 'static,
    ) -> Result<Self> {
        let listener = TcpListener::bind("127.0.0.1:0").await?;
        let origin = format!("http://{}", listener.local_addr()?);
        let base = origin.clone();
        let handler = move |uri: Uri| async move {
            match uri.path_and_query().map_or("/", |target| target.as_str()) {
                "/robots.txt" => "User-agent: *\nDisallow: /basket\n".into_response(),
                target => respond(answer(week.load(SeqCst), target), &base),
            }
        };
        let server =
            tokio::spawn(axum::serve(listener, Router::new().fallback(handler)).into_future());
        Ok(Self { origin, _server: AbortOnDropHandle::new(server) })
    }
}

fn respond(reply: Reply, origin: &str) -> Response {
    match reply {
        Reply::Page(page) => Html(page.into_string()).into_response(),
        Reply::Json(value) => {
            ([(header::CONTENT_TYPE, "application/json")], value.to_string()).into_response()
        }
        Reply::Sitemap(paths) => {
            let urls = html! { urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9" { @for path in paths { url { loc { (origin) (path) } } } } };
            ([(header::CONTENT_TYPE, "application/xml")], urls.into_string()).into_response()
        }
        Reply::NotFound => (StatusCode::NOT_FOUND, Html("<h1>Nicht gefunden</h1>")).into_response(),
        Reply::Forbidden => {
            (StatusCode::FORBIDDEN, Html("<h1>Zugriff verweigert</h1>")).into_response()
        }
    }
}

/// The frame of every page. Its token changes weekly, as real pages' do, while offers stay the same.
pub(crate) fn page(shop: &str, title: &str, week: usize, head: Markup, main: Markup) -> Reply {
    Reply::Page(html! {
        (DOCTYPE)
        html lang="de" {
            head {
                meta charset="utf-8";
                meta name="csrf-token" content=(format!("{:08x}", (week as u32).wrapping_mul(0x9E37_79B9)));
                title { (title) " | " (shop) }
                style { "body{font:16px/1.5 system-ui;max-width:44rem;margin:2rem auto;padding:0 1rem;color:#222}header,footer{color:#777}td{padding:.2rem 1.5rem .2rem 0}li{margin:.3rem 0}li *{margin-right:1rem}" }
                (head)
            }
            body {
                header { strong { (shop) } }
                (main)
                footer { "A fictional shop with simulated prices." }
            }
        }
    })
}

/// `1.299,90 €`.
pub(crate) fn euros(cents: u32) -> String {
    let (whole, cents) = (cents / 100, cents % 100);
    match whole {
        ..1000 => format!("{whole},{cents:02} €"),
        _ => format!("{}.{:03},{cents:02} €", whole / 1000, whole % 1000),
    }
}
