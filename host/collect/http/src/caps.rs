//! Counts what a site or a run has used, against its caps.

use std::fmt::Display;
use std::sync::Mutex;

use pricetrail_registry::Caps;
use tokio::time::Instant;

use crate::{FetchError, lock};

/// What a site has used since it was opened.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Usage {
    /// Requests sent, with those for robots.txt, redirects and retries.
    pub requests: u64,
    /// Bytes of bodies, as received.
    pub bytes: u64,
    /// Pages opened in the browser.
    pub browser_pages: u64,
}

pub(crate) struct Meter {
    /// `site` or `run`.
    scope: &'static str,
    caps: Caps,
    started: Instant,
    used: Mutex<Usage>,
}

impl Meter {
    pub(crate) fn new(scope: &'static str, caps: Caps) -> Self {
        Self { scope, caps, started: Instant::now(), used: Mutex::default() }
    }

    pub(crate) fn usage(&self) -> Usage {
        *lock(&self.used)
    }

    /// Books what is about to be done on a site's meter and the run's, or on neither.
    pub(crate) fn reserve(&self, run: &Self, wanted: Usage) -> Result<(), FetchError> {
        let mut meters = [self, run].map(|meter| (meter, lock(&meter.used)));
        for (meter, used) in &meters {
            // Whatever is asked for needs room for a byte in reply.
            meter.check(used, Usage { bytes: 1, ..wanted })?;
        }
        for (_, used) in &mut meters {
            used.requests += wanted.requests;
            used.browser_pages += wanted.browser_pages;
        }
        Ok(())
    }

    /// Books bytes that have arrived, whether or not they fit.
    pub(crate) fn receive(&self, run: &Self, bytes: u64) -> Result<(), FetchError> {
        let [site, run] = [self, run].map(|meter| {
            let mut used = lock(&meter.used);
            used.bytes += bytes;
            meter.check(&used, Usage::default())
        });
        site.and(run)
    }

    /// Ends when the time cap is reached.
    pub(crate) async fn expired(&self) -> FetchError {
        let Some(time) = &self.caps.time else { return std::future::pending().await };
        tokio::time::sleep(time.saturating_sub(self.started.elapsed())).await;
        self.reached("time", time)
    }

    fn check(&self, used: &Usage, more: Usage) -> Result<(), FetchError> {
        let Caps { requests, bytes, browser_pages, time } = &self.caps;
        if let Some(cap) = requests.filter(|&cap| used.requests + more.requests > cap) {
            Err(self.reached("requests", cap))
        } else if let Some(cap) = bytes.filter(|cap| used.bytes + more.bytes > cap.as_u64()) {
            Err(self.reached("bytes", cap))
        } else if let Some(cap) =
            browser_pages.filter(|&cap| used.browser_pages + more.browser_pages > cap)
        {
            Err(self.reached("browser_pages", cap))
        } else if let Some(cap) = time.as_ref().filter(|&cap| self.started.elapsed() >= **cap) {
            Err(self.reached("time", cap))
        } else {
            Ok(())
        }
    }

    fn reached(&self, key: &str, cap: impl Display) -> FetchError {
        let scope = self.scope;
        FetchError::Capped(format!(
            "the {scope} reached its cap of {key} = {cap}; run again to go on, or raise the cap"
        ))
    }
}
