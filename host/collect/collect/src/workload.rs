//! How each site stands, and whether its host's rate lets it fit its period.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use futures::{StreamExt, TryStreamExt, stream};
use pricetrail_archive::{Block, CONCURRENT_READS};
use pricetrail_discover::Snapshot;
use pricetrail_history::Services;
use pricetrail_model::{Cadence, Period, SiteId, Version};
use pricetrail_registry::{LegalStatus, Site, host_of};
use serde::Serialize;

use crate::blocks::HostBlocks;
use crate::{SiteReport, SiteStatus};

/// One line of `site list`.
#[derive(Clone, Debug, Serialize)]
pub struct SiteStanding {
    /// The site's id.
    pub site: SiteId,
    /// Its file's name, which is its id unless it was renamed.
    pub name: SiteId,
    /// Whether it is no longer collected.
    pub retired: bool,
    /// Its first host.
    pub host: String,
    /// Its country.
    pub country: String,
    /// How often it is collected.
    pub cadence: Cadence,
    /// The legal team's decision.
    pub legal: LegalStatus,
    /// Why it gets no request, if the registry is the cause.
    pub refusal: Option<String>,
    /// The block that stops it.
    pub block: Option<Block>,
    /// The release that would read it.
    pub release: Option<Version>,
    /// The last period that collection opened.
    pub last_period: Option<Period>,
    /// The pages in a period, once that is known.
    pub pages: Option<u64>,
    /// Why it cannot fit its period.
    pub overrun: Option<String>,
}

/// How each of `sites` stands.
pub async fn standings(
    services: &Services,
    sites: &BTreeMap<SiteId, Arc<Site>>,
) -> Result<Vec<SiteStanding>> {
    let blocks = &HostBlocks::default();
    let standing = |(id, row): (SiteId, Arc<Site>)| async move {
        let (head, log, snapshot) = futures::try_join!(
            services.archive.head(&id),
            services.archive.release_log(&id),
            Snapshot::load(&services.work, &id)
        )?;
        let state = head.map(|head| head.state.clone()).unwrap_or_default();
        anyhow::Ok(SiteStanding {
            host: host_of(&row.first_origin()),
            country: row.country.to_string(),
            cadence: row.cadence,
            legal: row.legal.status,
            refusal: services
                .workspace
                .approve(&id, &row, services.clock.now())
                .err()
                .map(|refusal| refusal.to_string()),
            block: if state.block.is_some() {
                state.block
            } else {
                blocks.on(services, &row).await?
            },
            release: log.resolve(row.parser).ok().map(|release| release.version),
            last_period: state.period,
            pages: snapshot
                .map(|snapshot| snapshot.requests.len() as u64)
                .max(state.baseline.last().map(|good| good.pages)),
            overrun: None,
            name: row.name.as_ref().unwrap_or(&id).clone(),
            retired: row.retired,
            site: id,
        })
    };
    let mut all: Vec<_> =
        stream::iter(sites.clone()).map(standing).buffered(CONCURRENT_READS).try_collect().await?;
    let mut overruns = overruns(
        services,
        sites,
        all.iter()
            .filter(|site| site.refusal.is_none() && !site.retired)
            .filter_map(|site| Some((&site.site, site.pages?))),
    );
    for standing in &mut all {
        standing.overrun = overruns.remove(&standing.site);
    }
    Ok(all)
}

pub(crate) fn note_overruns(
    services: &Services,
    sites: &BTreeMap<SiteId, Arc<Site>>,
    reports: &mut [SiteReport],
) {
    let pages = reports
        .iter()
        .map(|report| (&report.site, report.listed.max(report.already_captured + report.captured)));
    let mut overruns = overruns(services, sites, pages);
    for report in reports {
        if let Some(overrun) = overruns.remove(&report.site) {
            report.note(SiteStatus::Ok, overrun);
        }
    }
}

/// For each site whose host has more to serve than its delays allow, a sentence that says so.
pub(crate) fn overruns<'a>(
    services: &Services,
    sites: &BTreeMap<SiteId, Arc<Site>>,
    pages: impl Iterator<Item = (&'a SiteId, u64)>,
) -> HashMap<SiteId, String> {
    let central = &services.workspace.settings().fetch.page_delay;
    let mut hosts: HashMap<String, Vec<(&SiteId, u64, Duration)>> = HashMap::new();
    for (id, pages) in pages.filter(|(_, pages)| *pages > 0) {
        let row = &sites[id];
        hosts.entry(host_of(&row.first_origin())).or_default().push((
            id,
            pages,
            **row.page_delay.as_ref().unwrap_or(central),
        ));
    }
    let mut found = HashMap::new();
    for (host, sharing) in hosts {
        let share = |(id, pages, delay): &(&SiteId, u64, Duration)| {
            *pages as f64 * delay.as_secs_f64() / sites[*id].cadence.length().as_secs_f64()
        };
        let load: f64 = sharing.iter().map(share).sum();
        let company = if sharing.len() > 1 {
            format!(" together with {} other sites on {host}", sharing.len() - 1)
        } else {
            String::new()
        };
        for (id, pages, delay) in sharing.iter().filter(|_| load > 1.0) {
            let message = format!(
                "it cannot fit its period: {pages} pages at a delay of {delay:?}{company} take {load:.1} periods. The longest-uncollected go first"
            );
            found.insert((*id).clone(), message);
        }
    }
    found
}
