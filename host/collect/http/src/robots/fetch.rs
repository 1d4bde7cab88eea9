//! Fetches each origin's robots.txt when it is first needed, and again when it is stale.

use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use pricetrail_model::{Request, Response};
use url::Url;

use crate::address::screen;
use crate::hop::{Hop, Purpose, status_text};
use crate::redirect::Trail;
use crate::retry::Fault;
use crate::robots::cache::{InForce, RobotsFile};
use crate::{FetchError, SiteClient};

/// RFC 9309 asks that at least this many redirects be followed.
const FEWEST_REDIRECTS: u32 = 5;

impl SiteClient {
    /// The robots.txt of each of the site's origins that has been asked for.
    pub fn robots_files(&self) -> Vec<RobotsFile> {
        let file_of = |origin: &Url| {
            let url = robots_url(origin);
            match self.host_for(origin).ok()?.0.robots(origin.scheme()).latest() {
                Some(robots) => Some(robots.file.clone()),
                None if self.0.lost_robots.get().is_some_and(|(lost, _)| *lost == url) => {
                    Some(RobotsFile { url, status: None, body: Bytes::new() })
                }
                None => None,
            }
        };
        self.site().all_origins().iter().filter_map(file_of).collect()
    }

    /// The sitemaps that the robots.txt of this URL's origin names.
    pub async fn named_sitemaps(&self, url: &Url) -> Result<Vec<Url>, FetchError> {
        let robots = self.until_ended(self.robots(url)).await?;
        let named = robots.rules.sitemaps().iter();
        Ok(named.filter_map(|sitemap| robots.file.url.join(sitemap).ok()).collect())
    }

    pub(crate) async fn robots(&self, url: &Url) -> Result<Arc<InForce>, FetchError> {
        let cache = self.host_for(url)?.0.robots(url.scheme());
        if let Some(robots) = cache.fresh() {
            return Ok(robots);
        }
        let _alone = cache.fetching.lock().await;
        self.may_go_on()?;
        if let Some(robots) = cache.fresh() {
            return Ok(robots);
        }
        let url = robots_url(url);
        let delay = cache.latest().map(|stale| stale.rules.crawl_delay()).unwrap_or_default();
        // Retried even for discovery, since nothing at all can be fetched without it.
        match self.with_retries(|| self.fetch_robots(&url, delay)).await.map_err(FetchError::from) {
            Ok(response) => Ok(cache.keep(url, &response)),
            Err(error) if error.stops_site() => Err(error),
            Err(error) => {
                let message = format!("robots.txt cannot be read, so nothing is fetched: {error}");
                let (_, message) = self.0.lost_robots.get_or_init(|| (url, message));
                Err(FetchError::Unavailable(message.clone()))
            }
        }
    }

    async fn fetch_robots(&self, url: &Url, delay: Duration) -> Result<Response, Fault> {
        self.check_address_behind_proxy(url).await?;
        let hop = Hop::new(&Request::get(url.clone()), Purpose::Robots);
        let mut trail = Trail::new(hop, self.site().fetch().max_redirects.max(FEWEST_REDIRECTS));
        loop {
            self.check_row(&trail.hop).map_err(|why| self.refused(url, &trail.hop.url, why))?;
            let answer = self.exchange(&trail.hop, delay).await?;
            if let Some(answer) = trail.follow(answer).map_err(|why| self.failed(url, why))? {
                return match answer.response.status {
                    200..=499 => Ok(answer.response),
                    status => Err(self.failed(url, status_text(status))),
                };
            }
        }
    }

    /// A proxy resolves names itself, out of sight. All that can be checked is what the name means
    /// here, if it means anything.
    async fn check_address_behind_proxy(&self, url: &Url) -> Result<(), FetchError> {
        if let Some(name) = url.domain().filter(|_| self.site().proxy().is_some())
            && let Ok(found) = tokio::net::lookup_host((name, 0)).await
        {
            screen(name, found.collect()).map_err(|why| FetchError::Refused(why.to_string()))?;
        }
        Ok(())
    }
}

fn robots_url(on: &Url) -> Url {
    let mut url = on.clone();
    url.set_path("/robots.txt");
    url.set_query(None);
    url.set_fragment(None);
    url
}
