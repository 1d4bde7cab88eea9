//! The DevTools protocol over Chromium's own pipes. A port would let every user of the machine drive
//! the browser, and read this user's files through it.

use std::collections::HashMap;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use anyhow::{Context, Result, bail};
use chromiumoxide_cdp::cdp::browser_protocol::target::SessionId;
use chromiumoxide_types::Command;
use chromiumoxide_types::{CallId, Message, MethodCall, Response};
use serde_json::Value;
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::process::{ChildStdin, ChildStdout};
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};

const CLOSED: &str = "it closed the connection";

/// Whom a message is for.
#[derive(PartialEq, Eq, Hash)]
enum Route {
    Reply(CallId),
    Events(String),
}

/// Where each awaited message goes. An inbox gets `None` when Chromium is gone, and so is the map.
type Routes = Mutex<Option<HashMap<Route, UnboundedSender<Option<Message>>>>>;

/// The connection to one Chromium, which quits when the last clone is dropped.
#[derive(Clone)]
pub(crate) struct Pipe {
    outbox: UnboundedSender<Vec<u8>>,
    routes: Arc<Routes>,
    calls: Arc<AtomicUsize>,
}

impl Pipe {
    pub(crate) fn new(mut to: ChildStdin, from: ChildStdout) -> Self {
        let (outbox, mut outgoing) = unbounded_channel::<Vec<u8>>();
        tokio::spawn(async move {
            while let Some(bytes) = outgoing.recv().await
                && to.write_all(&bytes).await.is_ok()
            {}
        });
        let routes = Arc::new(Mutex::new(Some(HashMap::new())));
        tokio::spawn(deliver(from, routes.clone()));
        Self { outbox, routes, calls: Arc::default() }
    }

    pub(crate) fn is_open(&self) -> bool {
        lock(&self.routes).is_some()
    }

    pub(crate) fn channel(&self) -> Channel {
        let (address, inbox) = unbounded_channel();
        Channel { pipe: self.clone(), address, inbox }
    }
}

/// Messages are JSON, each ended by a zero byte.
async fn deliver(from: ChildStdout, routes: Arc<Routes>) {
    let mut messages = BufReader::with_capacity(64 << 10, from).split(0);
    while let Ok(Some(bytes)) = messages.next_segment().await {
        let Some((route, message)) = addressed(&bytes) else { continue };
        let inbox = lock(&routes).as_mut().and_then(|routes| match route {
            Route::Reply(_) => routes.remove(&route),
            Route::Events(_) => routes.get(&route).cloned(),
        });
        inbox.and_then(|inbox| inbox.send(Some(message)).ok());
    }
    for inbox in lock(&routes).take().into_iter().flat_map(HashMap::into_values) {
        inbox.send(None).ok();
    }
}

fn addressed(bytes: &[u8]) -> Option<(Route, Message)> {
    let json: Value = serde_json::from_slice(bytes).ok()?;
    if json.get("id").is_some() {
        let reply: Response = serde_json::from_value(json).ok()?;
        return Some((Route::Reply(reply.id), Message::Response(reply)));
    }
    // The browser itself says that a page's session has ended.
    let session = json["sessionId"].as_str().or(json["params"]["sessionId"].as_str())?.to_owned();
    Some((Route::Events(session), Message::Event(serde_json::from_value(json).ok()?)))
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// One user of a pipe: it gets the replies to its own commands, and the events that it listens to.
pub(crate) struct Channel {
    pipe: Pipe,
    address: UnboundedSender<Option<Message>>,
    inbox: UnboundedReceiver<Option<Message>>,
}

impl Channel {
    pub(crate) fn listen(&self, session: &SessionId) -> Result<()> {
        self.expect(Route::Events(session.inner().clone()))
    }

    /// Sends a command to a page's session, or to the browser. Its reply comes through `next`.
    pub(crate) fn send(&self, to: Option<&SessionId>, command: impl Command) -> Result<CallId> {
        let id = CallId::new(self.pipe.calls.fetch_add(1, Ordering::Relaxed) + 1);
        let (method, session_id) = (command.identifier(), to.map(|to| to.inner().clone()));
        let call = MethodCall { id, method, session_id, params: serde_json::to_value(command)? };
        let mut bytes = serde_json::to_vec(&call)?;
        bytes.push(0);
        self.expect(Route::Reply(id))?;
        self.pipe.outbox.send(bytes).ok().context(CLOSED)?;
        Ok(id)
    }

    /// The next reply or event. Dropping the future loses none.
    pub(crate) async fn next(&mut self) -> Result<Message> {
        self.inbox.recv().await.flatten().context(CLOSED)
    }

    /// Sends a command and skips to its reply, which is safe only while no event matters.
    pub(crate) async fn call<C: Command>(
        &mut self,
        to: Option<&SessionId>,
        command: C,
    ) -> Result<C::Response> {
        let id = self.send(to, command)?;
        loop {
            if let Message::Response(reply) = self.next().await?
                && reply.id == id
            {
                return Ok(C::response_from_value(result_of(reply)?)?);
            }
        }
    }

    fn expect(&self, route: Route) -> Result<()> {
        lock(&self.pipe.routes).as_mut().context(CLOSED)?.insert(route, self.address.clone());
        Ok(())
    }
}

impl Drop for Channel {
    fn drop(&mut self) {
        if let Some(routes) = lock(&self.pipe.routes).as_mut() {
            routes.retain(|_, inbox| !inbox.same_channel(&self.address));
        }
    }
}

pub(crate) fn result_of(reply: Response) -> Result<Value> {
    match reply.error {
        Some(error) => bail!(error.message),
        None => Ok(reply.result.unwrap_or_default()),
    }
}
