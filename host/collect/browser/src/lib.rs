//! Renders pages in a Chromium that has no network of its own.
//!
//! [`Browser::render`] takes a [`Job`] and gives the [`Rendered`] document. Each [`PageRequest`]
//! that the page makes goes to the caller, who answers with a [`PageResponse`] or refuses. So the
//! caller's rules for origins, rates, proxies and blocks hold for a page's scripts too, and the
//! page never sees a secret. Whatever cannot be handed over, such as a WebSocket, cannot connect.

mod pipe;
mod process;
mod render;
mod request;
mod tab;

use std::path::PathBuf;
use std::time::Duration;

use tokio::sync::{Mutex, Semaphore};
use url::Url;

use crate::pipe::Pipe;
pub use crate::process::find_on_path;
pub use crate::request::{PageRequest, PageResponse, Resource};
use crate::tab::Tab;

const MAX_TABS: usize = 8;

/// One Chromium, started when it is first needed and again if it dies. It ends when this is dropped.
pub struct Browser {
    executable: Option<PathBuf>,
    pipe: Mutex<Option<Pipe>>,
    tabs: Semaphore,
}

/// A page to render.
#[derive(Clone, Debug)]
pub struct Job {
    /// Where it is.
    pub url: Url,
    /// What its scripts see as `navigator.userAgent`.
    pub user_agent: String,
    /// What they see as `navigator.language`.
    pub locale: String,
    /// The names and values that they see in `document.cookie`.
    pub cookies: Vec<(String, String)>,
    /// A CSS selector that must match before the page is ready.
    pub wait_for: Option<String>,
    /// How long the page may take. Until it has loaded, waiting for the caller does not count.
    pub timeout: Duration,
    /// The size of the largest document, in bytes.
    pub max_bytes: u64,
}

/// A document after its scripts ran.
#[derive(Clone, Debug)]
pub struct Rendered {
    /// The document, serialised.
    pub html: String,
    /// False if time ran out before `wait_for` matched.
    pub matches: bool,
    /// False if time ran out before the page's requests ended.
    pub is_settled: bool,
}

/// Why there is no document.
#[derive(Debug, thiserror::Error)]
pub enum BrowserError {
    /// No page of this site can be rendered until the settings change.
    #[error("{0}")]
    Setup(String),
    /// This page cannot be rendered.
    #[error("{0}")]
    Page(String),
    /// Chromium crashed or misbehaved, and another try may do better.
    #[error("Chromium failed: {0:#}")]
    Crashed(#[from] anyhow::Error),
}

impl Browser {
    /// Without an `executable`, Chromium or Chrome is looked for on `PATH`.
    pub fn new(executable: Option<PathBuf>) -> Self {
        Self { executable, pipe: Mutex::default(), tabs: Semaphore::new(MAX_TABS) }
    }

    /// Starts Chromium unless it is running.
    pub async fn start(&self) -> Result<(), BrowserError> {
        self.pipe().await.map(drop)
    }

    async fn pipe(&self) -> Result<Pipe, BrowserError> {
        let mut slot = self.pipe.lock().await;
        let pipe = match slot.take().filter(Pipe::is_open) {
            Some(pipe) => pipe,
            None => process::start(self.executable.as_deref())
                .await
                .map_err(|error| BrowserError::Setup(format!("{error:#}")))?,
        };
        Ok(slot.insert(pipe).clone())
    }

    /// Renders a page in a profile of its own, which no other page shares.
    ///
    /// `fetch` answers each of the page's requests, the first being for the page itself. `None`
    /// refuses one, and an error ends the rendering. Dropping the future closes the page.
    pub async fn render<E, F>(
        &self,
        job: &Job,
        fetch: impl Fn(PageRequest) -> F,
    ) -> Result<Result<Rendered, E>, BrowserError>
    where
        F: Future<Output = Result<Option<PageResponse>, E>>,
    {
        let _place = self.tabs.acquire().await;
        let tab = Tab::open(&self.pipe().await?, job).await?;
        render::render(tab, job, fetch).await
    }
}
