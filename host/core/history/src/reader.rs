use std::sync::Arc;

use anyhow::{Context, Result};
use bytes::Bytes;
use pricetrail_archive::{Archive, CaptureEntry, Damaged, Parser, decode_release, keys};
use pricetrail_model::{Capture, Digest, Page, Reading, Release};
use pricetrail_sandbox::{ENGINE, ENGINE_DIGEST, HostFailure, Mode, Module, Options, Sandbox};
use pricetrail_tables::Parsed;
use quick_cache::sync::Cache;
use tokio::sync::{OnceCell, Semaphore};
use tokio_util::task::AbortOnDropHandle;
use tracing::Instrument;

/// Pages on their way from the store for each parsing thread: enough to hide 50 ms of latency.
const READ_AHEAD: usize = 48;

/// A parser that is ready to run. Clones share it.
#[derive(Clone)]
pub struct LoadedParser {
    /// Its compiled module.
    pub module: Module,
    /// Its selectors.
    pub selectors: Arc<str>,
}

impl LoadedParser {
    /// Reads one page. This blocks: async code calls it in [`Sandbox::spawn`].
    pub fn parse(&self, page: &Page, body: &[u8]) -> Result<Reading, HostFailure> {
        self.module.parse(&self.selectors, page, body, Mode::Read)
    }
}

/// Parses archived captures with archived releases. Clones share the compiled modules.
#[derive(Clone)]
pub struct Reader(Arc<Shared>);

struct Shared {
    archive: Archive,
    options: Options,
    /// Started on first use, since many commands parse nothing.
    sandbox: OnceCell<Sandbox>,
    /// Bounded, so that memory does not grow with the number of releases in history.
    modules: Cache<Digest, Module>,
    selectors: Cache<Digest, Arc<str>>,
    in_flight: Semaphore,
}

impl Reader {
    pub(crate) fn new(archive: Archive, options: Options) -> Self {
        let in_flight = Semaphore::new(READ_AHEAD * options.jobs.get());
        Self(Arc::new(Shared {
            archive,
            options,
            sandbox: OnceCell::new(),
            modules: Cache::new(32),
            selectors: Cache::new(4096),
            in_flight,
        }))
    }

    /// The sandbox that it parses in.
    pub async fn sandbox(&self) -> Result<&Sandbox> {
        self.0.sandbox.get_or_try_init(|| async { Sandbox::new(&self.0.options) }).await
    }

    /// How many [`read`](Self::read)s to have under way to keep every thread busy.
    pub fn window(&self) -> usize {
        READ_AHEAD * self.0.options.jobs.get()
    }

    /// A release from the archive, checked against its digests.
    pub async fn load(&self, release: &Release) -> Result<LoadedParser> {
        let Shared { archive, modules, selectors, .. } = &*self.0;
        let compile = async {
            let bytes = archive.module(release).await?;
            self.compile(bytes)
                .await
                .with_context(|| format!("{} cannot be used", keys::module(release.module)))
        };
        let read = async { archive.selectors(release).await.map(Arc::from) };
        Ok(LoadedParser {
            module: modules.get_or_insert_async(&release.module, compile).await?,
            selectors: selectors.get_or_insert_async(&release.selectors, read).await?,
        })
    }

    /// Automatic extraction, as this version of Pricetrail does it.
    pub async fn automatic(&self) -> Result<LoadedParser> {
        let compile = self.compile(ENGINE.into());
        let module = self.0.modules.get_or_insert_async(&*ENGINE_DIGEST, compile).await?;
        Ok(LoadedParser { module, selectors: "".into() })
    }

    /// Whether `release` is [`automatic`](Self::automatic), with landmarks at most.
    pub async fn is_automatic(&self, release: &Release) -> Result<bool> {
        if release.module != *ENGINE_DIGEST {
            return Ok(false);
        }
        let Ok(parser) = Damaged::tolerate(self.load(release).await)? else { return Ok(false) };
        let file = parser.selectors.parse::<toml::Table>();
        Ok(file.is_ok_and(|file| file.keys().all(|key| key == "landmarks")))
    }

    /// A parser that need not be published.
    pub async fn load_unpublished(&self, parser: &Parser) -> Result<LoadedParser> {
        Ok(LoadedParser {
            module: self.compile(parser.module.clone()).await?,
            selectors: parser.selectors.as_str().into(),
        })
    }

    /// A committed capture, checked against its manifest.
    pub async fn capture(&self, entry: &CaptureEntry) -> Result<Capture> {
        self.with_capture(entry, |capture| capture).await
    }

    /// Runs `work` on a committed capture, on the sandbox's threads.
    pub async fn with_capture<T: Send + 'static>(
        &self,
        entry: &CaptureEntry,
        work: impl FnOnce(Capture) -> T + Send + 'static,
    ) -> Result<T> {
        self.with_object(entry, |this, entry, object| async move {
            let dictionary = this.0.archive.dictionary(&entry.id, &object).await?;
            this.sandbox().await?.spawn(move || entry.decode(&object, &dictionary).map(work)).await
        })
        .await
    }

    /// Parses a committed capture with `release`, or else with its own.
    pub async fn read(&self, entry: &CaptureEntry, release: Option<Release>) -> Result<Parsed> {
        self.with_object(entry, move |this, entry, object| async move {
            this.read_object(&entry, object, release).await
        })
        .await
    }

    /// Like [`read`](Self::read), for an object that is already at hand.
    pub async fn read_object(
        &self,
        entry: &CaptureEntry,
        object: Bytes,
        release: Option<Release>,
    ) -> Result<Parsed> {
        let dictionary = self.0.archive.dictionary(&entry.id, &object).await?;
        let release = match release.or_else(|| decode_release(&object)) {
            Some(release) => release,
            None => entry.decode(&object, &dictionary)?.record.release,
        };
        let (parser, entry) = (self.load(&release).await?, entry.clone());
        let parse = move || {
            let Capture { record, body } = entry.decode(&object, &dictionary)?;
            Ok(Parsed {
                reading: parser.parse(&record.page, &body)?,
                record,
                release: release.version,
            })
        };
        self.sandbox().await?.spawn(parse).await
    }

    /// Fetches a capture and works on it in a task of its own. A caller that reads ahead and then
    /// pauses would otherwise keep permits and half-loaded releases from every other.
    async fn with_object<T: Send + 'static, F: Future<Output = Result<T>> + Send>(
        &self,
        entry: &CaptureEntry,
        work: impl FnOnce(Self, CaptureEntry, Bytes) -> F + Send + 'static,
    ) -> Result<T> {
        let (this, entry) = (self.clone(), entry.clone());
        let task = async move {
            let _permit = this.0.in_flight.acquire().await?;
            let object = this.0.archive.get_required(&entry.key()).await?;
            work(this.clone(), entry, object).await
        };
        AbortOnDropHandle::new(tokio::spawn(task.in_current_span())).await?
    }

    async fn compile(&self, bytes: Bytes) -> Result<Module> {
        let sandbox = self.sandbox().await?.clone();
        tokio::task::spawn_blocking(move || sandbox.load(&bytes)).await?
    }
}
