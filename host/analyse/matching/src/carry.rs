//! Decisions follow an offer to its new key, which it gets once a parser reads its size or colour.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::decision::Decision;
use crate::history::History;
use crate::{Answer, Item, Verdict};

/// The decisions to repeat under a new key. They form one batch, which has no order, so it holds
/// only those that stand.
pub(crate) fn carried(history: &History, offers: &[Item]) -> Vec<Decision> {
    let heirs = heirs(history, offers);
    let mut standing: Vec<(&str, Answer)> = Vec::new();
    let mut purposes = FxHashMap::default();
    for answer in &history.answers {
        let Some(&heir) = heirs.get(answer.offer_key.as_str()) else { continue };
        let purpose = purposes.entry((heir, &answer.product_key)).or_insert(answer.purpose);
        *purpose = purpose.then(answer.purpose);
        standing.push((heir, Answer { purpose: *purpose, ..answer.clone() }));
    }
    let mut decided: FxHashSet<(&str, String)> = (history.answers.iter())
        .map(|answer| (answer.offer_key.as_str(), answer.product_key.clone()))
        .collect();
    let mut identified = FxHashSet::default();
    let stands = |(heir, answer): &(_, Answer)| {
        decided.insert((*heir, answer.product_key.clone()))
            && (answer.verdict != Verdict::Identical || identified.insert(*heir))
    };
    let standing = standing.into_iter().rev().filter(stands);
    standing.map(|(heir, answer)| Decision::carried(&answer, heir)).collect()
}

/// The new key of each decided offer that is no longer there under its own. One that has become
/// several has none, and neither has one that had an heir before.
fn heirs<'a>(history: &'a History, offers: &'a [Item]) -> FxHashMap<&'a str, &'a str> {
    let keys = history.answers.iter().map(|answer| answer.offer_key.as_str());
    let mut lost: FxHashMap<&str, FxHashSet<&str>> = keys
        .filter(|key| !history.carried.contains(*key))
        .map(|key| (key, FxHashSet::default()))
        .collect();
    offers.iter().for_each(|offer| _ = lost.remove(offer.key.as_str()));
    for offer in offers {
        for key in offer.plainer_keys() {
            if let Some(heirs) = lost.get_mut(key.as_str()) {
                heirs.insert(&offer.key);
            }
        }
    }
    let single = lost.into_iter().filter(|(_, heirs)| heirs.len() == 1);
    single.flat_map(|(key, heirs)| heirs.into_iter().map(move |heir| (key, heir))).collect()
}
