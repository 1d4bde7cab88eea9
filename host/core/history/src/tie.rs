//! What ties a workspace to its archive, so that an empty or wrong mount is not taken for it.
//!
//! The workspace remembers the first link of one chain. Every copy of the archive has that link,
//! wherever it lies and however old it is, and no other archive has.

use std::path::Path;
use std::{fs, io};

use anyhow::Result;
use pricetrail_archive::{Archive, Chain, Link, Marker, keys};
use pricetrail_model::{Digest, UsageError};
use pricetrail_registry::Workspace;
use pricetrail_store::WorkStore;
use pricetrail_tables::Ledger;

use crate::Services;

/// Its name in the workspace, which outlasts an unmounted `data/`, or else in the work store.
const FILE: &str = "archive.id";

/// The link that a workspace remembers, and where.
pub(crate) struct Tie {
    link: Result<Link, UsageError>,
    place: String,
}

impl Tie {
    pub(crate) async fn of(workspace: &Workspace, work: &WorkStore) -> Option<Self> {
        let file = workspace.root().join(FILE);
        let (text, place) = match fs::read(&file) {
            Ok(text) => (text, file.display().to_string()),
            Err(_) => (work.get(FILE).await.ok()??.into(), work.locate(FILE)),
        };
        Some(Self { link: String::from_utf8_lossy(&text).parse(), place })
    }

    /// Why `archive` must not be used, if so. Whatever needs one that cannot be read names that fault.
    pub(crate) async fn objection(&self, archive: &Archive) -> Option<UsageError> {
        let place = &self.place;
        let message = match &self.link {
            Err(_) => format!("{place} is damaged: delete it if this is the right archive"),
            Ok(link) if has(archive, link).await.unwrap_or(true) => return None,
            Ok(link) => format!(
                "this is not the workspace's archive, since it lacks the workspace's {}. Mount or \
                 restore that one, or correct `archive` in pricetrail.toml. To go on with this one \
                 instead, which knows none of the other's blocks, delete {place}",
                link.chain.key(link.sequence)
            ),
        };
        Some(UsageError::new(message))
    }

    /// Two archives can begin a ledger or release log alike, but hardly a site's history.
    pub(crate) fn is_final(&self) -> bool {
        !matches!(self.link, Ok(Link { chain: Chain::Releases(_) | Chain::Ledger(_), .. }))
    }
}

/// Damage to the one object must not lock a workspace out, so its marker or seal will do.
async fn has(archive: &Archive, link: &Link) -> Result<bool> {
    let (store, Link { chain, sequence, sha256 }) = (archive.store(), link.clone());
    if store.get(&chain.key(sequence)).await?.is_some_and(|bytes| Digest::of(bytes) == sha256) {
        return Ok(true);
    }
    let markers = chain.site().map_or(chain.folder(), |site| format!("{}{site}/", keys::INDEX));
    for folder in [chain.seals(), markers] {
        if Marker::all_in(store, &folder).await?.contains(&Marker { sequence, sha256 }) {
            return Ok(true);
        }
    }
    Ok(false)
}

async fn first_link(archive: &Archive) -> Result<Option<Link>> {
    let store = archive.store();
    let mut chains = Vec::from_iter(archive.sites().await?.into_iter().map(Chain::Manifests));
    let published = store.folders(keys::RELEASES).await?;
    chains.extend(published.iter().filter_map(|site| site.parse().ok()).map(Chain::Releases));
    if !store.folders(keys::LEDGERS).await?.is_empty() {
        chains.extend(Ledger::all(store).map(|ledger| ledger.chain()));
    }
    for chain in chains {
        if let Some(bytes) = store.get(&chain.key(1)).await? {
            return Ok(Some(Link { chain, sequence: 1, sha256: Digest::of(bytes) }));
        }
    }
    Ok(None)
}

/// Another process may be reading it.
fn write_whole(file: &Path, text: &str) -> io::Result<()> {
    let draft = file.with_extension(std::process::id().to_string());
    fs::write(&draft, text)?;
    fs::rename(&draft, file).inspect_err(|_| drop(fs::remove_file(&draft)))
}

impl Services {
    /// Ties the workspace to its archive once that holds anything. A reader that may write nowhere
    /// stays untied.
    pub async fn tie(&self) {
        let mut is_final = self.is_tied.lock().await;
        if !*is_final {
            let failed = |error: &_| tracing::debug!("the workspace stays untied: {error:#}");
            *is_final = self.remember_link().await.inspect_err(failed).unwrap_or_default();
        }
    }

    async fn remember_link(&self) -> Result<bool> {
        let Some(link) = first_link(&self.archive).await? else { return Ok(false) };
        let (text, file) = (format!("{link}\n"), self.workspace.root().join(FILE));
        // A cloud's jobs share the work bucket, and cannot write to their workspace.
        let is_shared = self.work.is_bucket() && !file.exists();
        let is_same = || fs::read_to_string(&file).is_ok_and(|stored| stored == text);
        if is_shared || !(is_same() || write_whole(&file, &text).is_ok()) {
            self.work.put(FILE, text.into()).await?;
        }
        Ok(matches!(link.chain, Chain::Manifests(_)))
    }
}
