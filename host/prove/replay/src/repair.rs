//! Making again what follows from the rest of the archive, and accepting what does not.

use std::collections::HashSet;

use anyhow::Result;
use futures::{StreamExt, TryStreamExt, stream};
use pricetrail_archive::{Damaged, Link, Signature, keys};
use pricetrail_history::{Scope, Services};
use pricetrail_model::{Digest, SiteId};
use pricetrail_sandbox::{ENGINE, ENGINE_DIGEST};
use pricetrail_store::Created;

use crate::AuditReport;
use crate::audit::AHEAD;

/// Stores the index, the release entries and the stock parser of the scope's sites that are missing, and the batches of
/// its periods that are missing or changed, and tells `restored` each key. Any `heads` vouch for
/// their manifests. It goes on past other damage, which is an audit's to name.
pub async fn repair(
    services: &Services,
    scope: &Scope,
    heads: &[Link],
    mut restored: impl FnMut(&str),
) -> Result<()> {
    let archive = &services.archive;
    for site in services.sites(scope).await? {
        archive.restore_index(&site, heads).await?.iter().for_each(|key| restored(key));
        restore_parts(services, &site).await?.iter().for_each(|key| restored(key));
        let periods = Damaged::tolerate(archive.periods(&site, scope.range).await)?;
        for period in periods.unwrap_or_default() {
            archive.restore_dictionaries(&site, period).await?.iter().for_each(|key| restored(key));
            let view = Damaged::tolerate(archive.whole_period(&site, period).await)?;
            let manifests = view.map(|view| view.manifests().to_vec()).unwrap_or_default();
            let mend = |manifest| async move { services.mend_batches(&manifest).await };
            let keys = stream::iter(manifests).map(mend).buffered(AHEAD).try_concat().await?;
            keys.iter().for_each(|key| restored(key));
        }
    }
    Ok(())
}

/// Stores the parts of a site's releases that this program has itself, and gives their keys.
async fn restore_parts(services: &Services, site: &SiteId) -> Result<Vec<String>> {
    let (archive, mut restored) = (&services.archive, Vec::new());
    let Ok(log) = archive.release_log(site).await else { return Ok(restored) };
    let released = log.entries().iter().map(|entry| entry.release);
    let named: HashSet<_> =
        released.flat_map(|it| [keys::module(it.module), keys::selectors(it.selectors)]).collect();
    for (key, bytes) in
        [(keys::module(*ENGINE_DIGEST), ENGINE), (keys::selectors(Digest::of("")), b"")]
    {
        if named.contains(&key) && archive.store().create(&key, bytes.into()).await? == Created::New
        {
            restored.push(key);
        }
    }
    Ok(restored)
}

/// Records that a person accepts the damage that `report` names, and moves it to its `accepted`.
pub async fn accept_damage(
    services: &Services,
    report: &mut AuditReport,
    signature: &Signature,
) -> Result<()> {
    // A folder stands for what no site can go on without: its release log, or its restrictions.
    let objects = report.problems.iter().map(|it| &it.object).filter(|key| !key.ends_with('/'));
    let keys = Vec::from_iter(objects.chain(&report.remains).map(String::as_str));
    if !report.problems.is_empty() {
        services.accept_losses(&keys, signature).await?;
    }
    report.set_apart_accepted(services).await
}
