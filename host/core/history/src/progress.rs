use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

/// How many pages a stage has to do and has done, for whoever cares to look. Clones share the counts.
#[derive(Clone, Debug, Default)]
pub struct Progress(Arc<Counts>);

#[derive(Debug, Default)]
struct Counts {
    done: AtomicU64,
    expected: AtomicU64,
    damaged: AtomicU64,
}

impl Progress {
    /// Notes more work.
    pub fn expect(&self, pages: usize) {
        self.0.expected.fetch_add(pages as u64, Relaxed);
    }

    /// Notes work that is done or given up.
    pub fn advance(&self, pages: usize) {
        self.0.done.fetch_add(pages as u64, Relaxed);
    }

    /// The pages done, and the pages known so far.
    pub fn get(&self) -> (u64, u64) {
        (self.0.done.load(Relaxed), self.0.expected.load(Relaxed))
    }

    /// Notes a page that is left out because of `damage` to the archive. The first few are logged.
    pub fn leave_out(&self, damage: &str) {
        if self.0.damaged.fetch_add(1, Relaxed) < 10 {
            tracing::warn!("a page is left out: {damage}");
        }
    }

    /// How often that has happened.
    pub fn damaged(&self) -> u64 {
        self.0.damaged.load(Relaxed)
    }
}
