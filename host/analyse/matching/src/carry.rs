//! Decisions follow an offer to its new key, which it gets once a parser reads its size or colour.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::decision::Decision;
use crate::{Answer, Item};

/// The decisions to repeat under a new key, oldest first. None follows an offer that is still there,
/// or that has become several.
pub(crate) fn carried(answers: &[Answer], offers: &[Item]) -> Vec<Decision> {
    let mut lost: FxHashMap<&str, FxHashSet<&str>> =
        answers.iter().map(|answer| (answer.offer_key.as_str(), FxHashSet::default())).collect();
    offers.iter().for_each(|offer| _ = lost.remove(offer.key.as_str()));
    for offer in offers {
        for key in offer.plainer_keys() {
            if let Some(heirs) = lost.get_mut(key.as_str()) {
                heirs.insert(&offer.key);
            }
        }
    }
    let decided: FxHashSet<_> =
        answers.iter().map(|it| (it.offer_key.as_str(), it.product_key.as_str())).collect();
    let carry = |answer: &Answer| {
        let heirs = lost.get(answer.offer_key.as_str()).filter(|heirs| heirs.len() == 1)?;
        let heir = heirs.iter().find(|it| !decided.contains(&(**it, &*answer.product_key)))?;
        let copy = Answer { offer_key: (*heir).into(), ..answer.clone() };
        let evidence = vec![format!("decided when the offer's key was {}", answer.offer_key)];
        Some(Decision { evidence, ..Decision::of(&copy, "pricetrail") })
    };
    answers.iter().filter_map(carry).collect()
}
