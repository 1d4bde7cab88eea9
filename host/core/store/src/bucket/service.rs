//! The single calls that each cloud must answer.

use async_trait::async_trait;
use bytes::Bytes;

use crate::Fault;

/// Tells one write of an object from all others: a generation, or an ETag.
pub(super) type Version = String;

/// What must hold of an object for a write to happen.
#[derive(Clone, Debug)]
pub(super) enum Condition {
    Always,
    Absent,
    Still(Version),
}

/// What to list.
#[derive(Clone, Copy)]
pub(super) struct Listing<'a> {
    pub(super) prefix: &'a str,
    /// Where to start. It saves work only: a service may return this name, and earlier ones.
    pub(super) from: Option<&'a str>,
    /// Whether to give the folders directly under the prefix, and no objects.
    pub(super) folders: bool,
}

/// Part of a listing.
pub(super) struct Page {
    pub(super) names: Vec<String>,
    pub(super) next: Option<String>,
}

#[async_trait]
pub(super) trait Service: Send + Sync {
    async fn read(&self, name: &str) -> Result<Option<(Bytes, Version)>, Fault>;
    /// Gives `None` if the condition does not hold.
    async fn write(
        &self,
        name: &str,
        bytes: Bytes,
        condition: &Condition,
    ) -> Result<Option<Version>, Fault>;
    async fn delete(&self, name: &str) -> Result<(), Fault>;
    async fn page(&self, listing: Listing<'_>, token: Option<&str>) -> Result<Page, Fault>;
}

/// No object gets a `Content-Encoding`, or the service would hand out a capture inflated.
pub(super) fn content_type(name: &str) -> &'static str {
    match name.rsplit_once('.').map(|(_, extension)| extension) {
        Some("gz") => "application/gzip",
        Some("json") => "application/json",
        _ => "application/octet-stream",
    }
}
