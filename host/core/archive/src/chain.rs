//! Reading and extending a site's chain of manifests.

use std::ops::Deref;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use bytes::Bytes;
use pricetrail_model::{Digest, Head, SiteId};
use pricetrail_store::Created;

use crate::{
    Archive, AttachmentKind, Chain, Damaged, Event, Manifest, Marker, from_versioned_json, keys,
};

/// The hint to the head is renewed this often, and a listing finds the few manifests after it.
const HINT_EVERY: u64 = 32;

/// A manifest with the digest of its stored bytes.
#[derive(Clone, Debug)]
pub struct StoredManifest {
    manifest: Arc<Manifest>,
    /// What the next manifest names as `previous`.
    pub sha256: Digest,
}

impl StoredManifest {
    /// What to keep elsewhere while this is the site's newest manifest.
    pub fn head(&self) -> Head {
        Head { site: self.site.clone(), sequence: self.sequence, sha256: self.sha256 }
    }

    /// What announces and seals it.
    pub fn marker(&self) -> Marker {
        Marker { sequence: self.sequence, sha256: self.sha256 }
    }

    /// Parses a manifest's stored bytes.
    pub fn decode(bytes: &[u8]) -> Result<Self> {
        let manifest =
            from_versioned_json(bytes, Manifest::FORMAT, |manifest: &Manifest| manifest.format)?;
        Ok(Self { manifest: Arc::new(manifest), sha256: Digest::of(bytes) })
    }
}

impl Deref for StoredManifest {
    type Target = Manifest;

    fn deref(&self) -> &Manifest {
        &self.manifest
    }
}

impl Archive {
    /// One manifest, unless it is missing, or unreadable and accepted as lost.
    pub async fn manifest(&self, site: &SiteId, sequence: u64) -> Result<Option<StoredManifest>> {
        let key = keys::manifest(site, sequence);
        let Some(bytes) = self.store.get(&key).await? else { return Ok(None) };
        let stored = StoredManifest::decode(&bytes);
        if !stored.as_ref().is_ok_and(|it| it.key() == key) && self.store.is_given_up(&key).await? {
            return Ok(None);
        }
        let stored = stored.with_context(|| Damaged(format!("{key} is unreadable")))?;
        ensure!(
            stored.key() == key,
            Damaged(format!("{key} is out of place: it says that it is {}", stored.key()))
        );
        Ok(Some(stored))
    }

    /// The number of the site's newest manifest, or 0 if it has none. It fails if a later one was
    /// committed, since that may have blocked the site or withheld a page.
    pub async fn head_sequence(&self, site: &SiteId) -> Result<u64> {
        let chain = Chain::Manifests(site.clone());
        let (hint, restrictions) =
            futures::try_join!(self.noted(hint_key(site)), self.noted(restriction_key(site)))?;
        let (mut head, mut sealed) = (0, 0);
        for known in [hint.last().map_or(0, |hint| hint.saturating_sub(1)), 0] {
            sealed = chain.last_sealed(&self.store, known).await?;
            let folder = chain.folder();
            let listed = self.store.list_after(&folder, &chain.key(known)).await?;
            head = listed
                .iter()
                .rev()
                .find_map(|key| keys::sequence(&folder, key))
                .unwrap_or_default();
            if head > 0 || known == 0 {
                break;
            }
        }
        for (sequence, key) in restrictions.into_iter().map(|it| (it, chain.key(it))) {
            ensure!(
                sequence <= head && !self.store.is_given_up(&key).await?,
                Damaged(format!("the archive has lost {key}, and {}", self.restriction_lost(site)))
            );
        }
        chain.ensure_given_up(&self.store, head + 1..=sealed).await?;
        Ok(head)
    }

    /// The keys of the manifests that blocked the site or withheld one of its pages, as far as the
    /// work store remembers. They outlast a restore of the archive.
    pub async fn restrictions(&self, site: &SiteId) -> Result<Vec<String>> {
        let noted = self.noted(restriction_key(site)).await?;
        Ok(noted.into_iter().map(|sequence| keys::manifest(site, sequence)).collect())
    }

    /// What to do when one of the site's [`restrictions`](Self::restrictions) is lost.
    pub fn restriction_lost(&self, site: &SiteId) -> String {
        format!(
            "it recorded a block or withheld a page. Mount or restore an archive that has it. To go \
             on without it, delete {} and then repeat that decision",
            self.work.locate(&restriction_key(site))
        )
    }

    /// The numbers that the work store keeps at `key`.
    async fn noted(&self, key: String) -> Result<Vec<u64>> {
        let text = self.work.get(&key).await?.unwrap_or_default();
        Ok(String::from_utf8_lossy(&text).lines().filter_map(|line| line.parse().ok()).collect())
    }

    /// Keeps in the work store what later readers should know of a manifest that was committed.
    async fn note(&self, manifest: &Manifest) -> Result<()> {
        let Manifest { site, sequence, events, .. } = manifest;
        if events.iter().any(|event| matches!(event, Event::Blocked(_) | Event::Withheld { .. })) {
            let all = self.noted(restriction_key(site)).await?.into_iter().chain([*sequence]);
            let lines = Vec::from_iter(all.map(|sequence| sequence.to_string())).join("\n");
            self.work.put(&restriction_key(site), lines.into()).await?;
        }
        if sequence % HINT_EVERY == 0 {
            self.work.put(&hint_key(site), sequence.to_string().into()).await?;
        }
        Ok(())
    }

    /// The site's newest manifest.
    pub async fn head(&self, site: &SiteId) -> Result<Option<StoredManifest>> {
        self.last_kept(site, self.head_sequence(site).await?).await
    }

    /// The manifest `last`, or the nearest before it whose loss was not accepted.
    pub async fn last_kept(&self, site: &SiteId, last: u64) -> Result<Option<StoredManifest>> {
        for sequence in (1..=last).rev() {
            if let Some(manifest) = self.kept(site, sequence).await? {
                return Ok(Some(manifest));
            }
        }
        Ok(None)
    }

    /// A manifest that was committed, and so must be there unless its loss was accepted.
    pub(crate) async fn kept(
        &self,
        site: &SiteId,
        sequence: u64,
    ) -> Result<Option<StoredManifest>> {
        let found = self.manifest(site, sequence).await?;
        if found.is_none() {
            let chain = Chain::Manifests(site.clone());
            chain.ensure_given_up(&self.store, sequence..=sequence).await?;
        }
        Ok(found)
    }

    /// The commit: creates the manifest, or gives `None` if another writer took its place.
    ///
    /// What it names as `attached` is stored after its marker, so that an audit can tell what a
    /// writer that died has left from what was slipped in.
    pub async fn append(
        &self,
        manifest: Manifest,
        attached: &[(AttachmentKind, Bytes)],
    ) -> Result<Option<StoredManifest>> {
        let mut bytes = serde_json::to_vec(&manifest)?;
        bytes.push(b'\n');
        let (key, sha256) = (manifest.key(), Digest::of(&bytes));
        let Manifest { site, period, sequence, .. } = &manifest;
        let marker = keys::marker(site, *period, *sequence, sha256);
        let empty: Vec<_> = manifest.block_keys().chain([marker]).collect();
        for key in empty {
            self.store.create(&key, Bytes::new()).await?;
        }
        for (kind, bytes) in attached {
            let key = keys::attachment(site, *period, *kind, Digest::of(bytes));
            self.store.create(&key, bytes.clone()).await?;
        }
        if self.store.create(&key, bytes.into()).await? == Created::Exists
            && Digest::of(self.get_required(&key).await?) != sha256
        {
            return Ok(None);
        }
        Marker { sequence: *sequence, sha256 }
            .seal(&self.store, &Chain::Manifests(site.clone()).seals())
            .await;
        if let Err(error) = self.note(&manifest).await {
            tracing::warn!("{error:#}");
        }
        Ok(Some(StoredManifest { manifest: Arc::new(manifest), sha256 }))
    }
}

fn hint_key(site: &SiteId) -> String {
    format!("heads/{site}")
}

/// Holds the numbers of the manifests that blocked the site or withheld one of its pages.
fn restriction_key(site: &SiteId) -> String {
    format!("heads/{site}.restricted")
}
