//! The scripts that rendered pages share.

use std::collections::HashMap;

use pricetrail_browser::PageResponse;
use pricetrail_model::SiteId;
use url::Url;

use crate::header;

/// The scripts that the run has fetched. Most of a site's pages use the same ones, and each
/// request costs the site a turn.
#[derive(Default)]
pub(crate) struct Scripts {
    pub(crate) by_url: HashMap<(SiteId, Url), PageResponse>,
    bytes: usize,
}

impl Scripts {
    const MAX_BYTES: usize = 64 << 20;

    /// Keeps a script only if the site says that it stays the same for a while, since some scripts
    /// carry prices.
    pub(crate) fn offer(&mut self, key: (SiteId, Url), response: &PageResponse) {
        let policy = header(&response.headers, "cache-control").unwrap_or_default().to_lowercase();
        let mut directives = policy.split(',').map(str::trim);
        let max_age = directives.clone().find_map(|d| d.strip_prefix("max-age=")?.parse().ok());
        let is_lasting = !directives.any(|directive| matches!(directive, "no-store" | "no-cache"))
            && max_age.map_or(key.1.path().ends_with("js"), |seconds: u64| seconds >= 3600);
        if response.status != 200 || !is_lasting {
            return;
        }
        if self.bytes + response.body.len() > Self::MAX_BYTES {
            *self = Self::default();
        }
        self.bytes += response.body.len() + 1024;
        self.by_url.insert(key, response.clone());
    }
}
