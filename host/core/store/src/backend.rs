//! What each kind of store must be able to do.

use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use async_trait::async_trait;
use bytes::Bytes;

use crate::Lease;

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
