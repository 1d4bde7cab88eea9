use std::ops::Deref;
use std::sync::Arc;

use jiff::Timestamp;
use jiff::civil::Date;
use pricetrail_model::{SiteId, utc_day};
use url::{Host, Url};

use crate::{Caps, FetchSettings, Legal, LegalStatus, Proxy, Settings, Site};

/// Why a site gets no request.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[allow(missing_docs, reason = "the messages say it")]
pub enum Refusal {
    #[error("not approved: its legal status is {0}")]
    Status(LegalStatus),
    #[error("not approved: [legal] must say `by` whom and `on` which day")]
    Unsigned,
    #[error("not approved: its approval expired on {0}")]
    Expired(Date),
    #[error("pricetrail.toml names no `contact` for the User-Agent")]
    NoContact,
}

impl Legal {
    /// Whether the approval holds at `now`.
    pub fn check(&self, now: Timestamp) -> Result<(), Refusal> {
        let today = utc_day(now);
        let signed = self.on.filter(|_| self.by.as_ref().is_some_and(|by| !by.trim().is_empty()));
        match (self.status, signed, self.expires) {
            (LegalStatus::Pending | LegalStatus::Refused, ..) => Err(Refusal::Status(self.status)),
            (_, None, _) => Err(Refusal::Unsigned),
            (.., Some(last)) if last.0 < today => Err(Refusal::Expired(last.0)),
            _ => Ok(()),
        }
    }
}

/// A site that may be fetched, with the settings that apply to it. It dereferences to its row.
#[derive(Clone, Debug)]
pub struct ApprovedSite(Arc<Approved>);

#[derive(Debug)]
struct Approved {
    id: SiteId,
    row: Arc<Site>,
    fetch: FetchSettings,
    caps: Caps,
    proxy: Option<Proxy>,
    user_agent: String,
}

impl ApprovedSite {
    pub(crate) fn new(
        id: SiteId,
        row: Arc<Site>,
        settings: &Settings,
        now: Timestamp,
    ) -> Result<Self, Refusal> {
        row.legal.check(now)?;
        let version = env!("CARGO_PKG_VERSION");
        let user_agent = match settings
            .contact
            .as_deref()
            .map(str::trim)
            .filter(|contact| !contact.is_empty())
        {
            Some(contact) => format!("Pricetrail/{version} (+{contact})"),
            // On this machine, the site's owner is the user.
            None if row.all_origins().iter().all(is_loopback) => format!("Pricetrail/{version}"),
            None => return Err(Refusal::NoContact),
        };
        let central = &settings.fetch;
        let fetch = FetchSettings {
            page_delay: row.page_delay.clone().unwrap_or_else(|| central.page_delay.clone()),
            api_delay: row.api_delay.clone().unwrap_or_else(|| central.api_delay.clone()),
            concurrency: row.concurrency.unwrap_or(central.concurrency),
            ..central.clone()
        };
        let proxy = match &row.proxy {
            Some(name) => settings.proxies.get(name),
            None => settings.proxies.values().find(|proxy| proxy.countries.contains(&row.country)),
        };
        let caps = row.caps.or(&settings.site_caps);
        Ok(Self(Arc::new(Approved { id, fetch, caps, proxy: proxy.cloned(), user_agent, row })))
    }

    /// The site's name.
    pub fn id(&self) -> &SiteId {
        &self.0.id
    }

    /// The workspace's fetch settings, with the site's own in their place.
    pub fn fetch(&self) -> &FetchSettings {
        &self.0.fetch
    }

    /// The most that one run may do to this site.
    pub fn caps(&self) -> &Caps {
        &self.0.caps
    }

    /// The proxy that the site names, else its country's.
    pub fn proxy(&self) -> Option<&Proxy> {
        self.0.proxy.as_ref()
    }

    /// The User-Agent, which names Pricetrail and the contact.
    pub fn user_agent(&self) -> &str {
        &self.0.user_agent
    }
}

impl Deref for ApprovedSite {
    type Target = Site;

    fn deref(&self) -> &Site {
        &self.0.row
    }
}

fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(Host::Domain(name)) => name == "localhost",
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        None => false,
    }
}
