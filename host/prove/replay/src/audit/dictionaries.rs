//! The dictionaries that captures are compressed against.

use std::collections::BTreeSet;

use anyhow::Result;
use pricetrail_archive::{CaptureEntry, dictionary_of, keys};
use pricetrail_model::Digest;

use super::{Audit, Damage};

impl Audit<'_> {
    /// Crosses off the dictionaries among `strays`. No manifest lists them, and a run that is killed
    /// may leave one that no capture needs.
    pub(super) async fn cross_off_dictionaries(&self, strays: &mut BTreeSet<String>) -> Result<()> {
        let found = strays.iter().filter_map(|key| Some((key.clone(), keys::dictionary_at(key)?)));
        for (key, sha256) in Vec::from_iter(found) {
            self.is_sound(&key, sha256).await?;
            strays.remove(&key);
        }
        Ok(())
    }

    /// Whether a capture has a copy of the dictionary that it needs. The loss of either is named.
    pub(super) async fn has_dictionary(&self, entry: &CaptureEntry, object: &[u8]) -> Result<bool> {
        // An object that was changed may name any dictionary.
        let needed = dictionary_of(object).filter(|_| Digest::of(object) == entry.sha256);
        let Some(sha256) = needed else { return Ok(true) };
        let [first, second] = keys::dictionary(&entry.id.site, entry.id.period, sha256);
        Ok(self.is_sound(&first, sha256).await? | self.is_sound(&second, sha256).await?)
    }

    async fn is_sound(&self, key: &str, sha256: Digest) -> Result<bool> {
        if let Some(known) = self.parts().get(key) {
            return Ok(*known);
        }
        let found = self.services.archive.store().get(key).await?;
        let is_sound = found.as_ref().is_some_and(|it| Digest::of(it) == sha256);
        if !is_sound {
            let (damage, first) =
                found.map_or((Damage::Missing, ""), |_| (Damage::Changed, "delete it, and "));
            let remedy = "`pricetrail audit --repair` restores it if its other copy is sound. \
                If not, take either from a backup";
            self.problem(key, damage, format!("{first}{remedy}"));
        }
        self.parts().insert(key.to_owned(), is_sound);
        Ok(is_sound)
    }
}
