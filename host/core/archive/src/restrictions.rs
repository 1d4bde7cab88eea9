//! Blocks and withheld pages, as the work store remembers them.
//!
//! Restoring an older copy of the archive takes such a decision back without a trace. The work store
//! outlasts that, so it keeps a line for each: the manifest's number, and what it did.

use anyhow::{Result, ensure};
use pricetrail_model::SiteId;

use crate::{Archive, Damaged, Event, Manifest, keys};

impl Archive {
    /// Fails with [`Damaged`] if the archive has lost a block or a withholding of the site.
    pub async fn check_restrictions(&self, site: &SiteId) -> Result<()> {
        let restrictions = self.restrictions(site).await?;
        if restrictions.is_empty() {
            return Ok(());
        }
        self.ensure_kept(site, &restrictions, self.listed_head(site).await?.0).await
    }

    pub(crate) async fn restrictions(&self, site: &SiteId) -> Result<String> {
        let text = self.work.get(&key(site)).await?.unwrap_or_default();
        Ok(String::from_utf8_lossy(&text).into())
    }

    pub(crate) async fn ensure_kept(
        &self,
        site: &SiteId,
        restrictions: &str,
        head: u64,
    ) -> Result<()> {
        let mut lost = Vec::new();
        for line in restrictions.lines() {
            let Some((sequence, what)) = line.split_once(' ') else { continue };
            let Ok(sequence) = sequence.parse() else { continue };
            let manifest = keys::manifest(site, sequence);
            if sequence > head || self.store.is_given_up(&manifest).await? {
                lost.push(format!("{manifest}, which {what}"));
            }
        }
        ensure!(
            lost.is_empty(),
            Damaged(format!(
                "the archive has lost {}. Mount or restore an archive that lacks nothing. To go on \
                 with this one, delete {}, and withhold each such page again once it is captured",
                lost.join(", and "),
                self.work.locate(&key(site))
            ))
        );
        Ok(())
    }

    pub(crate) async fn note_restrictions(&self, manifest: &Manifest) -> Result<()> {
        let Manifest { site, sequence, events, .. } = manifest;
        let line = |event: &Event| match event {
            Event::Blocked(_) => Some(format!("{sequence} recorded a block")),
            Event::Withheld { capture, page, .. } => {
                let page = page.as_ref().map_or_else(|| capture.to_string(), |it| it.path.clone());
                Some(format!("{sequence} withheld a page ({page})"))
            }
            _ => None,
        };
        let new = Vec::from_iter(events.iter().filter_map(line));
        if !new.is_empty() {
            let known = self.restrictions(site).await?;
            let lines = Vec::from_iter(known.lines().chain(new.iter().map(String::as_str)));
            self.work.put(&key(site), lines.join("\n").into()).await?;
        }
        Ok(())
    }
}

fn key(site: &SiteId) -> String {
    format!("heads/{site}.restricted")
}
