//! A lease as an object that says until when it is held.
//!
//! Every write of it is conditional on the version last seen, so of several takers one wins, and a
//! holder that was replaced finds out. Machines' clocks must agree to within a sixth of the term.

use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use bytes::Bytes;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use tokio::time::{Instant, sleep, sleep_until, timeout, timeout_at};
use tokio_util::sync::CancellationToken;

use super::Bucket;
use super::service::{Condition, Version};
use crate::lease::{KEEPERS, Lease};

/// Cloud Storage takes one write a second to an object.
const BETWEEN_WRITES: Duration = Duration::from_secs(1);
/// A process that is told to stop has ten seconds. A lease that it cannot give up expires.
const RELEASE_WITHIN: Duration = Duration::from_secs(4);

#[derive(Serialize, Deserialize)]
struct Record {
    /// Random, so that no two holders ever write the same bytes.
    holder: u64,
    until: Timestamp,
}

struct Holder {
    bucket: Arc<Bucket>,
    key: String,
    id: u64,
    term: Duration,
}

/// The holder's last write.
struct Written {
    version: Version,
    /// When it was sent. The term runs from no earlier.
    sent: Instant,
    confirmed: Instant,
}

pub(super) async fn try_take(
    bucket: Arc<Bucket>,
    key: &str,
    term: Duration,
) -> Result<Option<Lease>> {
    let condition = match bucket.read(key).await? {
        None => Condition::Absent,
        Some((bytes, version)) => {
            // What is not a record holds nobody off.
            let until = serde_json::from_slice(&bytes)
                .map_or(Timestamp::UNIX_EPOCH, |record: Record| record.until);
            let Ok(free_for) = Duration::try_from(Timestamp::now().duration_since(until)) else {
                return Ok(None);
            };
            sleep(BETWEEN_WRITES.saturating_sub(free_for)).await;
            Condition::Still(version)
        }
    };
    let holder = Holder { bucket, key: key.to_owned(), id: fastrand::u64(..), term };
    let Some(written) = holder.write(condition, term).await? else { return Ok(None) };
    let (ended, lost) = (CancellationToken::new(), CancellationToken::new());
    let keeper = KEEPERS.spawn(holder.keep(written, ended.clone(), lost.clone()));
    Ok(Some(Lease::new(ended.drop_guard(), lost, Some(keeper))))
}

impl Holder {
    /// Claims the lease for `term` from now, or gives `None` if it is someone else's.
    async fn write(&self, condition: Condition, term: Duration) -> Result<Option<Written>> {
        let (sent, until) = (Instant::now(), Timestamp::now().checked_add(term)?);
        let bytes = Bytes::from(serde_json::to_vec(&Record { holder: self.id, until })?);
        let version = match self.bucket.write(&self.key, bytes.clone(), condition).await? {
            // A write whose reply was lost is refused when it is repeated.
            None => {
                let stored = self.bucket.read(&self.key).await?;
                stored.filter(|(stored, _)| *stored == bytes).map(|(_, version)| version)
            }
            version => version,
        };
        Ok(version.map(|version| Written { version, sent, confirmed: Instant::now() }))
    }

    /// Renews the lease until it has `ended`, and then gives it up.
    async fn keep(self, mut last: Written, ended: CancellationToken, lost: CancellationToken) {
        let _lost_on_return = lost.drop_guard();
        let release_is_late = async {
            ended.cancelled().await;
            sleep(RELEASE_WITHIN).await;
        };
        let renew_and_release = async {
            loop {
                // Ending cuts this wait short, but never a write, whose version the next one needs.
                let releasing = timeout(self.term / 3, ended.cancelled()).await.is_ok();
                let term = if releasing { Duration::ZERO } else { self.term };
                let write = async {
                    sleep_until(last.confirmed + BETWEEN_WRITES).await;
                    self.write(Condition::Still(last.version), term).await
                };
                let why = match timeout_at(last.sent + self.term * 5 / 6, write).await {
                    _ if releasing => return,
                    Ok(Ok(Some(written))) => {
                        last = written;
                        continue;
                    }
                    Ok(Ok(None)) => "it was taken or removed".to_owned(),
                    Ok(Err(error)) => format!("{error:#}"),
                    Err(_) => "it could not be renewed in time".to_owned(),
                };
                return tracing::warn!(lease = self.key, "lost a lease: {why}");
            }
        };
        tokio::select! {
            () = release_is_late => {}
            () = renew_and_release => {}
        }
    }
}
