//! Seals and kept heads: what shows that a chain has lost its end, or was written anew.

use std::collections::{BTreeMap, HashSet};

use anyhow::Result;
use pricetrail_archive::{Chain, Damaged, Link, Marker, keys};
use pricetrail_model::{Digest, SiteId};

use super::{Audit, Damage};

/// The digests of a chain's objects or links, by their numbers.
pub(super) type Digests = BTreeMap<u64, Digest>;
/// A chain's seals, with their keys.
pub(super) type Seals = Vec<(String, Marker)>;

impl Audit<'_> {
    /// To be listed before the chain itself, so that a commit in between is not taken for a loss.
    /// `folder` holds its seals, or the markers of its timestamps.
    pub(super) async fn seals(&self, folder: &str) -> Result<Seals> {
        let mut seals = Vec::new();
        for key in self.services.archive.store().list(folder).await? {
            match Marker::at(&key) {
                Some(seal) => seals.push((key, seal)),
                None => self.problem(key, Damage::Inserted, "it is no seal"),
            }
        }
        Ok(seals)
    }

    pub(super) fn check_seals(&self, chain: &Chain, seals: &Seals, stored: &Digests) {
        let sealed: HashSet<Digest> = seals.iter().map(|(_, seal)| seal.sha256).collect();
        for (key, Marker { sequence, sha256 }) in seals {
            let object = chain.key(*sequence);
            match stored.get(sequence) {
                Some(found) if found == sha256 => {}
                Some(found) if sealed.contains(found) => {
                    let detail =
                        format!("what it seals was lost, and another {object} was committed");
                    self.problem(key, Damage::Missing, detail);
                }
                Some(_) => self.problem(object, Damage::Changed, "its seal has another SHA-256"),
                None => {
                    self.problem(object, Damage::Missing, "it was committed, and is gone");
                    self.report().remains.insert(key.clone());
                }
            }
        }
    }

    /// A restore takes a manifest's seal with it, but the work store remembers those that restrict.
    pub(super) async fn check_restrictions(&self, site: &SiteId) -> Result<()> {
        let checked = self.services.archive.check_restrictions(site).await;
        if let Err(damage) = Damaged::tolerate(checked)? {
            self.problem(keys::manifests(site), Damage::Missing, damage.to_string());
        }
        Ok(())
    }

    /// Compares the heads that were kept with the `links` of a chain that ends at `last`, and
    /// reports the newest of those.
    pub(super) fn check_heads(&self, chain: &Chain, links: &Digests, last: u64) {
        for kept in self.kept.iter().filter(|kept| kept.chain == *chain) {
            let object = chain.key(kept.sequence);
            if kept.sequence > last {
                let detail = format!("the chain ends at {last}, before the head that was kept");
                self.problem(object, Damage::Missing, detail);
            } else if links.get(&kept.sequence).is_some_and(|found| *found != kept.sha256) {
                let detail = "it is not the head that was kept: history was rewritten up to here";
                self.problem(object, Damage::Changed, detail);
            }
        }
        let link = |(&sequence, &sha256)| Link { chain: chain.clone(), sequence, sha256 };
        self.report().heads.extend(links.last_key_value().map(link));
    }
}
