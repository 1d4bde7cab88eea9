//! Decisions follow an offer to its new key, which it gets once a parser reads its size or colour.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::decision::Decision;
use crate::history::History;
use crate::{Answer, Item, Verdict};

/// The decisions to repeat under a new key. They form one batch, which has no order, so it holds
/// only those that stand.
pub(crate) fn carried(history: &History, offers: &[Item]) -> Vec<Decision> {
    left_behind(&history.answers, &heirs(history, offers))
}

fn left_behind(answers: &[Answer], heirs: &FxHashMap<&str, &str>) -> Vec<Decision> {
    let new_keys: FxHashSet<&str> = heirs.values().copied().collect();
    let mut said: Vec<(&str, Answer)> = Vec::new();
    let mut purposes = FxHashMap::default();
    for answer in answers {
        let key = answer.offer_key.as_str();
        let Some(&heir) = heirs.get(key).or(new_keys.get(key)) else { continue };
        let purpose = purposes.entry((heir, &answer.product_key)).or_insert(answer.purpose);
        *purpose = purpose.then(answer.purpose);
        said.push((heir, Answer { purpose: *purpose, ..answer.clone() }));
    }
    // A person's last word counts, under whichever key it was given.
    let (mut decided, mut identified) = (FxHashSet::default(), FxHashSet::default());
    let stands = |(heir, answer): &(_, Answer)| {
        decided.insert((*heir, answer.product_key.clone()))
            && (answer.verdict != Verdict::Identical || identified.insert(*heir))
    };
    let standing = said.into_iter().rev().filter(stands);
    let under_old_keys = standing.filter(|(heir, answer)| answer.offer_key != *heir);
    under_old_keys.map(|(heir, answer)| Decision::carried(&answer, heir)).collect()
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Purpose;
    use crate::Verdict::{Identical, No};

    #[test]
    fn the_last_word_counts_under_either_key() {
        let carried = |said: [(&str, &str, Verdict); 2]| {
            let answers = said.map(|(offer, product, verdict)| Answer {
                offer_key: offer.into(),
                product_key: product.into(),
                verdict,
                purpose: Purpose::Review,
                exported_at: None,
            });
            let decisions = left_behind(&answers, &FxHashMap::from_iter([("old", "new")]));
            let shown =
                |it: &Decision| format!("{} {} {}", it.offer_key, it.product_key, it.status);
            Vec::from_iter(decisions.iter().map(shown))
        };
        assert!(carried([("old", "A", Identical), ("new", "B", Identical)]).is_empty());
        assert_eq!(carried([("new", "A", Identical), ("old", "A", No)]), ["new A rejected"]);
        assert_eq!(carried([("old", "A", No), ("new", "B", Identical)]), ["new A rejected"]);
    }
}
