//! Reading and extending a site's chain of manifests.

use std::ops::Deref;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use bytes::Bytes;
use pricetrail_model::{Digest, Head, SiteId};
use pricetrail_store::Created;

use crate::{Archive, AttachmentKind, Chain, Damaged, Manifest, Marker, from_versioned_json, keys};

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
        let ((head, sealed), restrictions) =
            futures::try_join!(self.listed_head(site), self.restrictions(site))?;
        self.ensure_kept(site, &restrictions, head).await?;
        Chain::Manifests(site.clone()).ensure_given_up(&self.store, head + 1..=sealed).await?;
        Ok(head)
    }

    /// The numbers of the last manifest that is there, and of the last that has a seal.
    pub(crate) async fn listed_head(&self, site: &SiteId) -> Result<(u64, u64)> {
        let chain = Chain::Manifests(site.clone());
        let hint = self.work.get(&hint_key(site)).await?.unwrap_or_default();
        let hint: u64 = String::from_utf8_lossy(&hint).trim().parse().unwrap_or_default();
        let (mut head, mut sealed) = (0, 0);
        for known in [hint.saturating_sub(1), 0] {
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
        Ok((head, sealed))
    }

    /// Keeps in the work store what later readers should know of a manifest that was committed.
    async fn note(&self, manifest: &Manifest) -> Result<()> {
        self.note_restrictions(manifest).await?;
        if manifest.sequence.is_multiple_of(HINT_EVERY) {
            self.work.put(&hint_key(&manifest.site), manifest.sequence.to_string().into()).await?;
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
