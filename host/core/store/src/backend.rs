use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use async_trait::async_trait;
use bytes::Bytes;
use pricetrail_model::UsageError;

use crate::bucket::Bucket;
use crate::folder::Folder;
use crate::{Environment, Lease};

/// How a create-only write ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Created {
    /// This write made the object.
    New,
    /// The key was taken, and the object is unchanged. An earlier try of this very write may have
    /// made it, if that reply was lost: read the object to know.
    Exists,
}

/// What a folder and each kind of bucket can do. The public stores document the meaning.
#[async_trait]
pub(crate) trait Backend: Send + Sync {
    fn locate(&self, key: &str) -> String;
    async fn get(&self, key: &str) -> Result<Option<Bytes>>;
    async fn list(&self, prefix: &str, after: &str) -> Result<Vec<String>>;
    async fn folders(&self, prefix: &str) -> Result<Vec<String>>;
    async fn create(&self, key: &str, bytes: Bytes) -> Result<Created>;
    async fn put(&self, key: &str, bytes: Bytes) -> Result<()>;
    async fn delete(&self, key: &str) -> Result<()>;
    async fn try_lease(self: Arc<Self>, key: &str, term: Duration) -> Result<Option<Lease>>;
}

pub(crate) async fn open(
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
