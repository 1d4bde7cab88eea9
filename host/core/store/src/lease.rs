use std::any::Any;
use std::sync::LazyLock;
use std::time::Duration;

use tokio::task::JoinHandle;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

/// The tasks that keep this process's leases in buckets.
pub(crate) static KEEPERS: LazyLock<TaskTracker> = LazyLock::new(TaskTracker::new);

/// The sole right to something, among all processes that share a work store.
///
/// It ends when it is dropped or its holder dies: at once in a folder, and when it expires in a
/// bucket. The archive's correctness rests on create-only writes, and never on a lease.
pub struct Lease {
    /// Dropping this ends the lease.
    held: Box<dyn Any + Send + Sync>,
    lost: CancellationToken,
    /// In a bucket, the task that renews the lease and at last gives it up.
    keeper: Option<JoinHandle<()>>,
}

impl Lease {
    /// For how long a lease in a bucket outlives a holder that dies.
    pub const TERM: Duration = Duration::from_secs(60);

    pub(crate) fn new(
        held: impl Any + Send + Sync,
        lost: CancellationToken,
        keeper: Option<JoinHandle<()>>,
    ) -> Self {
        Self { held: Box::new(held), lost, keeper }
    }

    /// Whether it could not be renewed in time, so that someone else may hold it now.
    pub fn is_lost(&self) -> bool {
        self.lost.is_cancelled()
    }

    /// Gives it up, and waits until the next holder can have it. A lease that is merely dropped is
    /// given up in the background.
    pub async fn release(self) {
        drop(self.held);
        if let Some(keeper) = self.keeper
            && let Err(error) = keeper.await
        {
            tracing::debug!(%error, "a lease is left to expire");
        }
    }

    /// Gives dropped leases a moment to be given up. A process calls it before it exits, or its
    /// next start would have to wait for them to expire.
    pub async fn settle() {
        KEEPERS.close();
        if tokio::time::timeout(Duration::from_secs(2), KEEPERS.wait()).await.is_err() {
            tracing::debug!(leases = KEEPERS.len(), "left to expire");
        }
    }
}
