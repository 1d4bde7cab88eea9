//! People's answers, tied to the items of one run.

use rustc_hash::FxHashMap;

use crate::{Answer, Item, Purpose, Verdict};

/// An [`Answer`] about items of this run, by their places.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Label {
    pub(crate) offer: usize,
    pub(crate) product: usize,
    pub(crate) verdict: Verdict,
    pub(crate) purpose: Purpose,
}

impl Label {
    /// The latest answer about each pair that is still there, oldest first.
    pub(crate) fn resolve(answers: &[Answer], products: &[Item], offers: &[Item]) -> Vec<Self> {
        let [products, offers] = [products, offers].map(|items| {
            items.iter().map(|item| item.key.as_str()).zip(0..).collect::<FxHashMap<_, usize>>()
        });
        let mut latest = FxHashMap::<_, (usize, Self)>::default();
        for (order, answer) in answers.iter().enumerate() {
            let Answer { offer_key, product_key, verdict, purpose, .. } = answer;
            let Some((&offer, &product)) =
                offers.get(offer_key.as_str()).zip(products.get(product_key.as_str()))
            else {
                continue;
            };
            let earlier = latest.get(&(offer, product));
            let purpose = earlier.map_or(*purpose, |(_, label)| label.purpose.then(*purpose));
            latest.insert(
                (offer, product),
                (order, Self { offer, product, verdict: *verdict, purpose }),
            );
        }
        let mut labels: Vec<(usize, Self)> = latest.into_values().collect();
        labels.sort_by_key(|(order, _)| *order);
        labels.into_iter().map(|(_, label)| label).collect()
    }
}
