//! The robots.txt that is in force on one origin.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use bytes::Bytes;
use pricetrail_model::Response;
use tokio::time::Instant;
use url::Url;

use crate::lock;
use crate::robots::{MAX_BYTES, Robots};

/// The name that a `User-agent` line addresses Pricetrail by.
const PRODUCT: &str = "Pricetrail";
/// RFC 9309's limit on caching.
const FRESH_FOR: Duration = Duration::from_secs(24 * 3600);

/// An origin's robots.txt, as evidence of what was allowed.
#[derive(Clone, Debug)]
pub struct RobotsFile {
    /// Where it was asked for.
    pub url: Url,
    /// The final HTTP status, or none if it could not be fetched.
    pub status: Option<u16>,
    /// As much of the file as is read. Empty unless the status is 2xx.
    pub body: Bytes,
}

pub(crate) struct InForce {
    pub(crate) rules: Robots,
    pub(super) file: RobotsFile,
    fetched: Instant,
}

#[derive(Default)]
pub(crate) struct RobotsCache {
    /// Held by the one site that fetches it, while the others wait.
    pub(super) fetching: tokio::sync::Mutex<()>,
    latest: Mutex<Option<Arc<InForce>>>,
}

impl RobotsCache {
    pub(super) fn latest(&self) -> Option<Arc<InForce>> {
        lock(&self.latest).clone()
    }

    pub(super) fn fresh(&self) -> Option<Arc<InForce>> {
        self.latest().filter(|robots| robots.fetched.elapsed() < FRESH_FOR)
    }

    /// Puts the file that `url` answered with in force.
    pub(super) fn keep(&self, url: Url, response: &Response) -> Arc<InForce> {
        lock(&self.latest).insert(Arc::new(read(url, response))).clone()
    }
}

fn read(url: Url, response: &Response) -> InForce {
    let body: &[u8] = if response.status < 300 { &response.body } else { &[] };
    // Windows editors save as UTF-16, and whoever did so still meant the rules.
    let rules = match body {
        [0xff, 0xfe, ..] | [0xfe, 0xff, ..] => {
            Robots::parse(pricetrail_html::decode_plain(body, None).text.as_bytes(), PRODUCT)
        }
        _ => Robots::parse(body, PRODUCT),
    };
    // A home page served in its place is not worth holding for each of a thousand hosts.
    let is_page = body.trim_ascii_start().starts_with(b"<") && rules.is_empty();
    let kept = body.len().min(if is_page { 4 << 10 } else { MAX_BYTES });
    let body = Bytes::copy_from_slice(&body[..kept]);
    let file = RobotsFile { url, status: Some(response.status), body };
    InForce { rules, file, fetched: Instant::now() }
}
