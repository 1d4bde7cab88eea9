//! The create-only archive, as `docs/reference/archive-format.md` specifies it.
//!
//! An [`Archive`] holds captures, each site's [`ReleaseLog`], and each site's chain of
//! [`Manifest`]s, which commit everything else. A [`PeriodView`] says what the manifests of one
//! period add up to. Nothing here can overwrite or delete.

mod answers;
mod attachment;
mod capture;
mod chain;
mod dictionary;
mod event;
mod index;
pub mod keys;
mod link;
mod manifest;
mod marker;
mod packer;
mod releases;
mod restrictions;
mod review;
mod signature;
mod stamp;
mod status;
mod url_set;
mod view;

use std::collections::HashSet;
use std::sync::Arc;

use anyhow::{Result, ensure};
use bytes::Bytes;
use pricetrail_model::{Digest, SiteId};
use pricetrail_store::{ArchiveStore, WorkStore};

pub use crate::answers::{SiteAnswer, decode_answers, with_answers};
pub use crate::attachment::{Attachment, AttachmentKind};
pub use crate::capture::{decode_capture, decode_record, decode_release};
pub use crate::chain::StoredManifest;
pub use crate::dictionary::{Dictionary, dictionary_of};
pub use crate::event::{
    Block, Ending, Event, Finding, PageNames, PeriodStats, RunKind, RunReport, Verdict,
};
pub use crate::link::{Chain, Link};
pub use crate::manifest::{
    BatchEntry, CaptureEntry, Manifest, OpenRun, ReadingEntry, State, UrlSetEntry,
};
pub use crate::marker::Marker;
pub use crate::packer::{Packed, Packer};
pub use crate::releases::{LogAction, LogEntry, Parser, ReleaseLog};
pub use crate::review::{
    Cause, Change, Comparison, Doubt, Hold, HoldState, Review, Shape, Suspicion,
};
pub use crate::signature::Signature;
pub use crate::stamp::Stamp;
pub use crate::status::{Problem, Remedy, SiteStatus};
pub use crate::url_set::{ListedUrl, UrlSet};
pub use crate::view::{Belief, PeriodView, ReadingRef, RunStatus};

/// How many reads of the store are under way at once, which hides a bucket's latency.
pub const CONCURRENT_READS: usize = 32;

/// An object that is not as it was committed. Unlike a failure of the store, it will not go away
/// by itself, so it must not keep later periods from being collected.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Damaged(pub String);

impl Damaged {
    /// Gives damage as a value to go on from, and any other error as it is.
    pub fn tolerate<T>(result: Result<T>) -> Result<Result<T, String>> {
        match result {
            Err(error) if error.is::<Self>() => Ok(Err(format!("{error:#}"))),
            other => other.map(Ok),
        }
    }
}

/// The archive of a workspace.
#[derive(Clone)]
pub struct Archive {
    store: ArchiveStore,
    /// Holds notes on how far the chains reach. A whole archive reads the same without them.
    work: WorkStore,
    /// The keys of modules and selectors that this process has stored.
    stored_parts: Arc<futures::lock::Mutex<HashSet<String>>>,
    dictionaries: Arc<dictionary::Dictionaries>,
}

impl Archive {
    /// An archive in `store`, with hints that speed it up in `work`.
    pub fn new(store: ArchiveStore, work: WorkStore) -> Self {
        Self { store, work, stored_parts: Arc::default(), dictionaries: dictionary::cache().into() }
    }

    /// The objects themselves, under their [`keys`].
    pub fn store(&self) -> &ArchiveStore {
        &self.store
    }

    /// The sites that have a history, whether or not the registry still has them.
    pub async fn sites(&self) -> Result<Vec<SiteId>> {
        Ok(self
            .store
            .folders(keys::MANIFESTS)
            .await?
            .iter()
            .filter_map(|name| name.parse().ok())
            .collect())
    }

    /// The sites that have ever met a block on `host`, whatever has become of their rows.
    pub async fn sites_once_blocked_on(&self, host: &str) -> Result<Vec<SiteId>> {
        let folder = keys::blocks(host);
        Ok(self
            .store
            .list(&folder)
            .await?
            .iter()
            .filter_map(|key| key.strip_prefix(&folder)?.parse().ok())
            .collect())
    }

    /// Reads an object that must exist and have this digest.
    pub async fn get_verified(&self, key: &str, sha256: Digest) -> Result<Bytes> {
        let bytes = self.get_required(key).await?;
        ensure!(
            Digest::of(&bytes) == sha256,
            Damaged(format!("{key} was changed: its SHA-256 is not {sha256}"))
        );
        Ok(bytes)
    }

    /// Reads an object that must exist.
    pub async fn get_required(&self, key: &str) -> Result<Bytes> {
        Ok(self
            .store
            .get(key)
            .await?
            .ok_or_else(|| Damaged(format!("{key} is missing from the archive")))?)
    }
}

/// Parses a versioned JSON object, refusing one from a later format rather than misreading it.
fn from_versioned_json<T: serde::de::DeserializeOwned>(
    json: &[u8],
    known: u32,
    format: impl Fn(&T) -> u32,
) -> Result<T> {
    #[derive(serde::Deserialize)]
    struct Header {
        format: u32,
    }

    let parsed = serde_json::from_slice(json);
    let found = match &parsed {
        Ok(value) => format(value),
        Err(_) => serde_json::from_slice::<Header>(json).map_or(known, |header| header.format),
    };
    ensure!(
        found <= known,
        "it has format {found}, and this Pricetrail reads up to {known}: upgrade Pricetrail"
    );
    Ok(parsed?)
}
