//! Pages that may be gone, since their retention has run out.

use anyhow::Result;
use bytes::Bytes;
use pricetrail_archive::{Archive, CaptureEntry, Damaged, PeriodView};
use pricetrail_history::Services;

pub(crate) fn has_expired(services: &Services, view: &PeriodView, entry: &CaptureEntry) -> bool {
    view.capture(&entry.id)
        .is_some_and(|(entry, manifest)| manifest.has_expired(entry, services.clock.now()))
}

/// An expired capture's object, unless it or its dictionary has been deleted.
pub(crate) async fn what_is_left(archive: &Archive, entry: &CaptureEntry) -> Result<Option<Bytes>> {
    let Some(object) = archive.store().get(&entry.key()).await? else { return Ok(None) };
    let dictionary = Damaged::tolerate(archive.dictionary(&entry.id, &object).await)?;
    Ok(dictionary.ok().map(|_| object))
}
