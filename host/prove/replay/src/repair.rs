//! Making again what follows from the rest of the archive.

use anyhow::Result;
use futures::StreamExt;
use pricetrail_archive::Damaged;
use pricetrail_history::{Scope, Services};

/// Stores the index entries of the scope's sites and the batches of its periods that are missing,
/// and tells `restored` each key. It goes on past other damage, which is an audit's to name.
pub async fn repair(
    services: &Services,
    scope: &Scope,
    mut restored: impl FnMut(&str),
) -> Result<()> {
    for site in services.sites(scope).await? {
        services.archive.restore_index(&site).await?.iter().for_each(|key| restored(key));
    }
    let mut periods = services.periods(scope);
    while let Some(view) = periods.next().await {
        if let Ok(view) = Damaged::tolerate(view)? {
            services.restore_batches(&view).await?.iter().for_each(|key| restored(key));
        }
    }
    Ok(())
}
