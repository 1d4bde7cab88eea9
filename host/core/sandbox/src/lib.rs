//! Runs a parser's Wasm component on one page, with nothing imported and everything bounded.
//!
//! A [`Sandbox`] compiles bytes into a [`Module`]. [`Module::parse`] gives each page a fresh
//! instance. Whatever a module does wrong is a reading, and fails that page alone. What the machine
//! cannot do is a [`HostFailure`].
//!
//! ```no_run
//! use pricetrail_model::{Market, Page};
//! use pricetrail_sandbox::{ENGINE, Mode, Options, Sandbox};
//!
//! let engine = Sandbox::new(&Options::default())?.load(ENGINE)?;
//! let page = Page::local("https://example.com/".parse()?, jiff::Timestamp::now(), Market::default());
//! let reading = engine.parse("[page]\nname = { css = 'h1' }", &page, b"<h1>Anorak</h1>", Mode::Read)?;
//! # anyhow::Ok(())
//! ```

mod cache;
mod contract;
mod engine;
mod failure;
mod limits;
mod module;
mod v1;

use std::num::NonZeroUsize;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Result;
use wasmtime::{Config, Engine, InstanceAllocationStrategy, PoolingAllocationConfig};

pub use crate::contract::{Mode, SelectorsError};
pub use crate::engine::{ENGINE, ENGINE_DIGEST, Origin};
pub use crate::failure::HostFailure;
pub use crate::limits::Limits;
pub use crate::module::Module;
use pricetrail_model::cache_folder;

/// How much of a used memory is zeroed in place instead of being given back to the kernel. Page
/// faults would otherwise cost half as much again as the parse.
const KEEP_RESIDENT: usize = 32 << 20;

/// How a sandbox runs modules. None of it can change a reading, short of aborting it.
#[derive(Clone, Debug)]
pub struct Options {
    /// How many pages are parsed at once. The default is the number of cores.
    pub jobs: NonZeroUsize,
    /// What one page may use. The default is [`Limits::REPLAY`].
    pub limits: Limits,
    /// Where compiled code is kept. The default is under [`cache_folder`].
    pub cache: Option<PathBuf>,
    /// Run wasmtime's Pulley interpreter in place of native code: much slower, and a second opinion.
    pub interpret: bool,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            jobs: std::thread::available_parallelism().unwrap_or(NonZeroUsize::MIN),
            limits: Limits::REPLAY,
            cache: cache_folder().map(|folder| folder.join("compiled")),
            interpret: false,
        }
    }
}

/// A Wasm runtime, and the threads that it runs on. Clones share both.
#[derive(Clone)]
pub struct Sandbox {
    engine: Engine,
    threads: Arc<rayon::ThreadPool>,
    options: Arc<Options>,
}

impl Sandbox {
    /// Starts the runtime. It compiles nothing yet.
    pub fn new(options: &Options) -> Result<Self> {
        let mut config = Config::new();
        config
            .consume_fuel(true)
            .max_wasm_stack(options.limits.stack)
            .cranelift_nan_canonicalization(true)
            .wasm_relaxed_simd(false)
            .wasm_memory64(false)
            .wasm_multi_memory(false)
            .native_unwind_info(cfg!(windows))
            .generate_address_map(false)
            // The only way to read a panic's message out of a module that imports nothing.
            .coredump_on_trap(true);
        if options.interpret {
            config.target("pulley64")?;
        }
        let engine = Engine::new(
            config.clone().allocation_strategy(InstanceAllocationStrategy::Pooling(pool(options))),
        )
        .or_else(|error| {
            // The pool reserves gigabytes of address space, which `ulimit -v` can forbid.
            tracing::debug!("no instance pool: {error:#}");
            Engine::new(
                config
                    .memory_reservation(64 << 20)
                    .memory_reservation_for_growth(64 << 20)
                    .memory_guard_size(64 << 10),
            )
        })?;
        let threads = rayon::ThreadPoolBuilder::new()
            .num_threads(options.jobs.get())
            .stack_size(options.limits.stack + (4 << 20))
            .thread_name(|index| format!("parse-{index}"))
            .build()?;
        Ok(Self { engine, threads: Arc::new(threads), options: Arc::new(options.clone()) })
    }

    /// The options that it was started with.
    pub fn options(&self) -> &Options {
        &self.options
    }

    /// Compiles a component, or takes it from the cache. This blocks, for seconds at worst.
    ///
    /// It refuses what is no component, imports anything, or speaks no known contract.
    pub fn load(&self, bytes: &[u8]) -> Result<Module> {
        Module::new(self.clone(), bytes)
    }

    /// Runs CPU-bound `work` on the sandbox's threads, off the async ones.
    pub fn spawn<T, F>(&self, work: F) -> impl Future<Output = T> + Send + use<T, F>
    where
        T: Send + 'static,
        F: FnOnce() -> T + Send + 'static,
    {
        let (sender, receiver) = tokio::sync::oneshot::channel();
        self.threads.spawn_fifo(move || {
            if !sender.is_closed() {
                drop(sender.send(catch_unwind(AssertUnwindSafe(work))));
            }
        });
        async {
            receiver
                .await
                .expect("a job that is awaited is run")
                .unwrap_or_else(|panic| resume_unwind(panic))
        }
    }
}

/// Slots that are sized for what a Rust component is made of. A thread needs one, and gets a spare:
/// wasmtime searches its shards in turn, and so can miss the last free slot while others move.
fn pool(options: &Options) -> PoolingAllocationConfig {
    const CORE_INSTANCES: u32 = 8;
    const TABLES: u32 = 4;

    let slots = 2 * options.jobs.get() as u32;
    let mut pool = PoolingAllocationConfig::new();
    pool.total_component_instances(slots)
        .max_core_instances_per_component(CORE_INSTANCES)
        .total_core_instances(slots * CORE_INSTANCES)
        .max_memories_per_component(1)
        .total_memories(slots)
        .max_tables_per_component(TABLES)
        .max_tables_per_module(TABLES)
        .total_tables(slots * TABLES)
        .table_elements(limits::TABLE_ELEMENTS)
        .linear_memory_keep_resident(KEEP_RESIDENT)
        .table_keep_resident(64 << 10)
        .pagemap_scan(wasmtime::Enabled::Auto);
    pool
}
