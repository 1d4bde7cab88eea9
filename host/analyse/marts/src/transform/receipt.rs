//! Sparing a `transform` that has nothing new to build.

use std::collections::BTreeMap;

use anyhow::Result;
use futures::{StreamExt, TryStreamExt, stream};
use pricetrail_archive::{CONCURRENT_READS, Damaged};
use pricetrail_model::{Digest, SiteId};
use pricetrail_tables::advice_tables::{ADVICE_RULES, SALES};

use super::{DAY, Session};
use crate::{Inputs, Publication};

impl Session<'_> {
    /// Builds and publishes every model, unless the last time that it did would give the same.
    pub(super) async fn publish_unless_current(self) -> Result<Publication> {
        // BigQuery has only what was loaded, which the archive does not tell.
        if self.mirror.is_none() {
            return self.publish(None).await;
        }
        let (work, store) = (self.work.clone(), self.stamp.store.clone());
        let key = format!("{}.receipt", self.stamp.key);
        let reach = ["PRICETRAIL_DASH_DAYS", "PRICETRAIL_DASH_ROWS"].map(std::env::var_os);
        let Ok(sites) = Damaged::tolerate(self.site_heads().await)? else {
            return self.publish(None).await;
        };
        let ledgers = Inputs::heads(&self.archive).await?;
        let day_matters = [&ADVICE_RULES, &SALES].iter().any(|it| ledgers.get(it.name) > Some(&0));
        let variables = self.variables.iter().filter(|(name, _)| day_matters || *name != DAY);
        let variables = Vec::from_iter(variables);
        let recipe = format!("{}{variables:?}{reach:?}{sites:?}{ledgers:?}", self.stamp.text);
        let receipt =
            |publication: &Publication| Digest::of(format!("{recipe}{publication:?}")).to_string();
        if !self.is_unfinished
            && !self.test
            && self.folder.join(super::DATABASE).exists()
            && let Ok(Some(last)) = Publication::current(&work).await
            && last.inputs.as_ref().is_some_and(|inputs| inputs.sites == sites)
            && let Some(kept) = store.get(&key).await?
            && kept == receipt(&last)
            && last.is_sound(&work).await?
        {
            self.lease.release().await;
            return Ok(last);
        }
        store.delete(&key).await?;
        let publication = self.publish(None).await?;
        store.put(&key, receipt(&publication).into()).await?;
        Ok(publication)
    }

    async fn site_heads(&self) -> Result<BTreeMap<SiteId, u64>> {
        let archive = &self.archive;
        let head =
            |site| async move { archive.head_sequence(&site).await.map(|head| (site, head)) };
        let sites = stream::iter(archive.sites().await?).map(head).buffered(CONCURRENT_READS);
        sites.try_collect().await
    }
}
