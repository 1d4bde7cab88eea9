use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use axum::Router;
use axum::extract::Request;
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use bytes::Bytes;
use tokio::runtime::Runtime;

/// A request that reached the proxy.
#[derive(Clone, Debug)]
pub struct Call {
    /// Its method.
    pub method: String,
    /// Its path and query.
    pub target: String,
    /// Its body.
    pub body: Bytes,
    /// How many earlier calls were unanswered when it came.
    pub alongside: usize,
}

/// What becomes of a call.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fate {
    /// It is served.
    Served,
    /// It is served after a delay.
    Delayed(Duration),
    /// It gets this status, and never reaches the service.
    Refused(u16),
    /// It gets this status and body, and never reaches the service.
    Answered(u16, &'static str),
    /// The service acts on it, and the connection closes with no reply.
    ReplyLost,
}

/// Fails about one call in `one_in`, in all the ways that pass.
pub fn unreliable(seed: u64, one_in: u32) -> impl FnMut(&Call) -> Fate + Send + 'static {
    let mut random = fastrand::Rng::with_seed(seed);
    move |_| match random.u32(..one_in * 5) {
        0 | 1 => Fate::ReplyLost,
        2 => Fate::Refused(500),
        3 => Fate::Refused(503),
        4 => Fate::Refused(429),
        _ => Fate::Served,
    }
}

/// A loopback proxy in front of an emulator. It stops when dropped.
pub struct Proxy {
    /// What clients use in place of the emulator's address.
    pub address: String,
    calls: Arc<Mutex<Vec<(Call, Fate)>>>,
    /// Its own, so that it serves tests that block as well as those that await.
    runtime: Option<Runtime>,
}

impl Proxy {
    /// Starts a proxy to `upstream` that asks `decide` about each call.
    pub fn start(upstream: &str, decide: impl FnMut(&Call) -> Fate + Send + 'static) -> Self {
        let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
        listener.set_nonblocking(true).unwrap();
        let address = format!("http://{}", listener.local_addr().unwrap());
        let calls = Arc::new(Mutex::new(Vec::new()));
        let (log, decide) = (calls.clone(), Arc::new(Mutex::new(decide)));
        let (upstream, client) = (upstream.to_owned(), crate::client());
        let unanswered = Arc::new(AtomicUsize::new(0));
        let serve = move |request: Request| async move {
            let (head, body) = request.into_parts();
            let Ok(body) = axum::body::to_bytes(body, usize::MAX).await else { hang_up() };
            let (method, target) = (head.method.to_string(), head.uri.to_string());
            let call =
                Call { method, target, body, alongside: unanswered.fetch_add(1, Ordering::SeqCst) };
            let fate = decide.lock().unwrap()(&call);
            log.lock().unwrap().push((call.clone(), fate));
            let mut headers = head.headers;
            headers.remove(header::TRANSFER_ENCODING);
            let request = client.request(head.method, format!("{upstream}{}", call.target));
            let reply = answer(request.headers(headers).body(call.body), fate).await;
            unanswered.fetch_sub(1, Ordering::SeqCst);
            reply.unwrap_or_else(|| hang_up())
        };
        let runtime = tokio::runtime::Builder::new_multi_thread()
            .worker_threads(1)
            .enable_all()
            .build()
            .unwrap();
        runtime.spawn(async move {
            let listener = tokio::net::TcpListener::from_std(listener).unwrap();
            axum::serve(listener, Router::new().fallback(serve)).await
        });
        Self { address, calls, runtime: Some(runtime) }
    }

    /// Every call so far, in order.
    pub fn calls(&self) -> Vec<(Call, Fate)> {
        self.calls.lock().unwrap().clone()
    }
}

impl Drop for Proxy {
    fn drop(&mut self) {
        if let Some(runtime) = self.runtime.take() {
            runtime.shutdown_background();
        }
    }
}

async fn answer(request: reqwest::RequestBuilder, fate: Fate) -> Option<Response> {
    match fate {
        Fate::Refused(code) => {
            let error = serde_json::json!({
                "error": { "code": code, "message": "refused by the proxy", "errors": [] }
            });
            return Some((StatusCode::from_u16(code).unwrap(), error.to_string()).into_response());
        }
        Fate::Answered(code, body) => {
            return Some((StatusCode::from_u16(code).unwrap(), body).into_response());
        }
        Fate::Delayed(delay) => tokio::time::sleep(delay).await,
        Fate::Served | Fate::ReplyLost => {}
    }
    let reply = request.send().await.ok().filter(|_| fate != Fate::ReplyLost)?;
    let (status, mut headers) = (reply.status(), reply.headers().clone());
    headers.remove(header::TRANSFER_ENCODING);
    Some((status, headers, reply.bytes().await.ok()?).into_response())
}

/// Ends the task that serves this connection, which closes it. Unlike a panic, it prints nothing.
fn hang_up() -> ! {
    std::panic::resume_unwind(Box::new(()))
}
