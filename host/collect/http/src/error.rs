use std::sync::Arc;

use bytes::Bytes;
use url::Url;

/// Why a request gave nothing to archive. No message holds a secret.
#[derive(Clone, Debug, thiserror::Error)]
pub enum FetchError {
    /// It was not sent, or its redirect not followed: origins, `exclude`, robots.txt or a private
    /// address forbid it. The site goes on.
    #[error("{0}")]
    Refused(String),
    /// This request was given up. The site goes on.
    #[error("{0}")]
    Failed(String),
    /// One of the site's hosts turned Pricetrail away, and gets no further request.
    #[error("{} blocked Pricetrail at {}: {}", .0.host, .0.url, .0.reason)]
    Blocked(Arc<Block>),
    /// A cap of the site or the run was reached. The site must stop.
    #[error("{0}")]
    Capped(String),
    /// The site cannot go on in this run.
    #[error("{0}")]
    Unavailable(String),
    /// No request can be made from the site's settings, as when a secret is not set.
    #[error("{0}")]
    Misconfigured(String),
    /// The run was asked to stop.
    #[error("the run was stopped")]
    Stopped,
}

impl FetchError {
    /// Whether the site's other requests would end the same way.
    pub fn stops_site(&self) -> bool {
        !matches!(self, Self::Refused(_) | Self::Failed(_))
    }
}

/// A host's refusal to serve Pricetrail, with its evidence.
#[derive(Clone, Debug)]
pub struct Block {
    /// The host's name and port.
    pub host: String,
    /// The URL that answered so.
    pub url: Url,
    /// The HTTP status.
    pub status: u16,
    /// What made it a block.
    pub reason: String,
    /// The first MiB of the answer.
    pub body: Bytes,
}
