//! Bounds the memory that responses take, without letting a slow site hold up the others.

use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use tokio::sync::{OwnedSemaphorePermit, Semaphore};

/// One share stands for a response of up to a MiB, from its request until it is archived.
const SHARES: u32 = 96;
/// For how long a request keeps its share while its answer has not begun. It holds next to no
/// memory yet, and a thousand slow sites that each kept a share for a second would stall the rest.
pub(crate) const HEAD_PATIENCE: Duration = Duration::from_millis(100);
/// The same while its body arrives.
pub(crate) const BODY_PATIENCE: Duration = Duration::from_secs(1);

pub(crate) struct Budget(Arc<Semaphore>);

impl Budget {
    pub(crate) fn new() -> Self {
        Self(Arc::new(Semaphore::new(SHARES as usize)))
    }

    pub(crate) async fn take(&self) -> Share {
        let mut share = Share { budget: self.0.clone(), held: None };
        share.cover(0).await;
        share
    }
}

#[derive(Debug)]
pub(crate) struct Share {
    budget: Arc<Semaphore>,
    held: Option<OwnedSemaphorePermit>,
}

impl Share {
    /// Waits for the network, and gives the share to others if that takes long.
    pub(crate) async fn lend_while<T>(
        &mut self,
        patience: Duration,
        network: impl Future<Output = T>,
    ) -> T {
        let mut network = pin!(network);
        if let Ok(output) = tokio::time::timeout(patience, &mut network).await {
            return output;
        }
        self.held = None;
        network.await
    }

    /// Waits until this holds enough for a body of `bytes`.
    pub(crate) async fn cover(&mut self, bytes: u64) {
        let needed = bytes.div_ceil(1 << 20).clamp(1, u64::from(SHARES / 2)) as u32;
        if self.held.as_ref().is_none_or(|held| held.num_permits() < needed as usize) {
            // Waiting for more while holding some could deadlock.
            self.held = None;
            self.held = self.budget.clone().acquire_many_owned(needed).await.ok();
        }
    }
}
