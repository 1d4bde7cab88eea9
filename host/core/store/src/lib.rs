//! Folders and buckets behind one interface.
//!
//! An [`ArchiveStore`] can create, read and list, and has no way to overwrite or delete. A
//! [`WorkStore`] is disposable, so it can, and it hands out [`Lease`]s. Both open a location as
//! `pricetrail.toml` writes it: a folder, or a `gs://`, `s3://` or `az://` bucket with an optional
//! prefix. In a bucket, each call is retried for about a minute before it fails. Clients of other
//! cloud services start with [`install_tls`] and [`retry()`] in the same way.
//!
//! ```
//! # tokio::runtime::Runtime::new()?.block_on(async {
//! use pricetrail_store::{ArchiveStore, Created};
//!
//! let folder = tempfile::tempdir()?;
//! let store = ArchiveStore::open("archive", folder.path()).await?;
//! assert_eq!(store.create("a/b.json", "1".into()).await?, Created::New);
//! assert_eq!(store.create("a/b.json", "2".into()).await?, Created::Exists);
//! # anyhow::Ok(()) })?; anyhow::Ok(())
//! ```

mod backend;
mod bucket;
mod disk;
mod environment;
mod folder;
mod lease;
mod memo;
mod refusing;
mod retry;
mod tls;

use std::collections::HashMap;
use std::path::Path;
use std::sync::{Arc, PoisonError, RwLock};
use std::time::Duration;

use anyhow::{Context, Result};
use bytes::Bytes;
use pricetrail_model::{Digest, UsageError};

use crate::backend::Backend;
pub use crate::backend::Created;
use crate::bucket::Bucket;
pub use crate::bucket::GOOGLE_SIGN_IN;
pub use crate::environment::Environment;
use crate::environment::process_environment;
use crate::folder::Folder;
pub use crate::lease::Lease;
use crate::refusing::Refusing;
pub use crate::retry::{Fault, retry};
pub use crate::tls::install_tls;

async fn open_backend(
    environment: &Environment,
    location: &str,
    base: &Path,
) -> Result<Arc<dyn Backend>> {
    match location.split_once("://") {
        // Either would make a folder of that very name in the workspace.
        None if location.starts_with('~') || location.find(":/").is_some_and(|at| at > 1) => {
            let advice = "write a folder's whole path, or a bucket as gs://bucket/prefix";
            Err(UsageError::new(format!("{location} is no store: {advice}")).into())
        }
        None => Ok(Arc::new(Folder::new(base.join(location)))),
        Some((scheme, path)) => Ok(Arc::new(Bucket::open(scheme, path, environment).await?)),
    }
}

/// Reading, which both stores share. Keys are relative and separated by `/`.
#[derive(Clone)]
pub struct Store(Arc<dyn Backend>);

impl Store {
    /// Where `key` lives, as other programs name it: a path, or a URL such as `gs://bucket/key`.
    pub fn locate(&self, key: &str) -> String {
        self.0.locate(key)
    }

    /// Whether it lies in a bucket, and not in a folder.
    pub fn is_bucket(&self) -> bool {
        self.locate("").contains("://")
    }

    /// The whole object, or `None` if there is none.
    pub async fn get(&self, key: &str) -> Result<Option<Bytes>> {
        self.0.get(key).await.with_context(|| format!("cannot read {}", self.locate(key)))
    }

    /// Every key under `prefix`, which ends in `/`, in byte order.
    pub async fn list(&self, prefix: &str) -> Result<Vec<String>> {
        self.list_after(prefix, "").await
    }

    /// Like [`list`](Self::list), but only the keys that sort after the key `after`.
    pub async fn list_after(&self, prefix: &str, after: &str) -> Result<Vec<String>> {
        let listed = self.0.list(prefix, after).await;
        let mut keys = listed.with_context(|| format!("cannot list {}", self.locate(prefix)))?;
        keys.retain(|key| !key.rsplit('/').next().is_some_and(is_litter));
        Ok(keys)
    }

    /// The names of the folders directly under `prefix`, in byte order.
    pub async fn folders(&self, prefix: &str) -> Result<Vec<String>> {
        self.0.folders(prefix).await.with_context(|| format!("cannot list {}", self.locate(prefix)))
    }

    fn cannot_write(&self, key: &str) -> String {
        format!("cannot write {}", self.locate(key))
    }
}

/// What Finder and Explorer leave in the folders that someone looks at or copies.
fn is_litter(name: &str) -> bool {
    matches!(name, ".DS_Store" | "Thumbs.db" | "desktop.ini") || name.starts_with("._")
}

/// A store that only grows.
#[derive(Clone)]
pub struct ArchiveStore {
    store: Store,
    /// The damage that a person has accepted: keys, with the digest of what stood there if anything did.
    given_up: Arc<RwLock<HashMap<String, Vec<Option<Digest>>>>>,
}

impl ArchiveStore {
    /// Opens a bucket's URL, or a folder relative to `base`. It writes nothing yet.
    pub async fn open(location: &str, base: &Path) -> Result<Self> {
        Self::open_in(&process_environment(), location, base).await
    }

    /// Like [`open`](Self::open), with these variables in place of the process's.
    pub async fn open_in(environment: &Environment, location: &str, base: &Path) -> Result<Self> {
        let store = Store(open_backend(environment, location, base).await?);
        Ok(Self { store, given_up: Arc::default() })
    }

    /// The same location, where every read and write fails with `reason`.
    pub fn refusing(self, reason: UsageError) -> Self {
        Self { store: Store(Arc::new(Refusing { store: self.store, reason })), ..self }
    }

    /// Writes the object unless its key is taken. It appears whole or not at all, and is durable
    /// when this returns.
    pub async fn create(&self, key: &str, bytes: Bytes) -> Result<Created> {
        self.store.0.create(key, bytes).await.with_context(|| self.cannot_write(key))
    }

    /// Tells this store and its clones that a person has accepted what is `found` at `key`.
    pub fn give_up(&self, key: String, found: Option<Digest>) {
        let mut given_up = self.given_up.write().unwrap_or_else(PoisonError::into_inner);
        given_up.entry(key).or_default().push(found);
    }

    /// Whether readers are to pass over this object as it now stands. Any further change is new damage.
    pub async fn is_given_up(&self, key: &str) -> Result<bool> {
        let accepted =
            self.given_up.read().unwrap_or_else(PoisonError::into_inner).get(key).cloned();
        let Some(accepted) = accepted else { return Ok(false) };
        Ok(accepted.contains(&self.get(key).await?.map(Digest::of)))
    }

    /// How many objects have been given up.
    pub fn given_up_count(&self) -> usize {
        self.given_up.read().unwrap_or_else(PoisonError::into_inner).len()
    }
}

/// A store for what can be made again.
#[derive(Clone)]
pub struct WorkStore(Store);

impl WorkStore {
    /// Opens a bucket's URL, or a folder relative to `base`. It writes nothing yet.
    pub async fn open(location: &str, base: &Path) -> Result<Self> {
        Self::open_in(&process_environment(), location, base).await
    }

    /// Like [`open`](Self::open), with these variables in place of the process's.
    pub async fn open_in(environment: &Environment, location: &str, base: &Path) -> Result<Self> {
        Ok(Self(Store(open_backend(environment, location, base).await?)))
    }

    /// Writes the object, replacing any other. Readers see the old one or the new one.
    pub async fn put(&self, key: &str, bytes: Bytes) -> Result<()> {
        self.0.0.put(key, bytes).await.with_context(|| self.cannot_write(key))
    }

    /// Removes the object if there is one.
    pub async fn delete(&self, key: &str) -> Result<()> {
        self.0.0.delete(key).await.with_context(|| format!("cannot delete {}", self.locate(key)))
    }

    /// Takes the lease at `key`, or gives `None` while someone else holds it.
    pub async fn try_lease(&self, key: &str) -> Result<Option<Lease>> {
        self.try_lease_for(key, Lease::TERM).await
    }

    /// Like [`try_lease`](Self::try_lease), with another term than [`Lease::TERM`]. A bucket's
    /// lease is renewed three times in a term, so give it several seconds.
    pub async fn try_lease_for(&self, key: &str, term: Duration) -> Result<Option<Lease>> {
        self.0
            .0
            .clone()
            .try_lease(key, term)
            .await
            .with_context(|| format!("cannot lease {}", self.locate(key)))
    }
}

impl std::ops::Deref for ArchiveStore {
    type Target = Store;

    fn deref(&self) -> &Store {
        &self.store
    }
}

impl std::ops::Deref for WorkStore {
    type Target = Store;

    fn deref(&self) -> &Store {
        &self.0
    }
}
