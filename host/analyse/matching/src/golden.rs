//! What people's labels say about the matches that we propose.
//!
//! A sample drawn from our proposals says it directly. A list of known matches does not: it shows a
//! wrong match only for a product that has a right one, and most wrong matches are made for
//! products that have none. Those errors are estimated, by asking what each known product would
//! have been matched to without its partner.

use std::collections::HashSet;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::assign::Repeats;
use crate::label::Label;
use crate::precision::Trial;
use crate::propose::Proposals;
use crate::{Item, Match, Purpose, Tier, Verdict};

/// One country's offers and labels.
pub(crate) struct Country<'a> {
    pub(crate) products: usize,
    pub(crate) all_offers: &'a [Item],
    pub(crate) offers: Vec<usize>,
    pub(crate) labels: Vec<&'a Label>,
}

impl Country<'_> {
    /// The labelled ones among the proposals that `accepts` gives a score.
    pub(crate) fn trials(
        &self,
        proposals: &Proposals,
        floor: f64,
        accepts: impl Fn(&Match) -> Option<f64>,
    ) -> Vec<Trial> {
        let proposed: Vec<(&Match, f64)> = (self.offers.iter())
            .filter_map(|offer| proposals.best[*offer].as_ref())
            .filter_map(|found| Some((found, accepts(found)?)))
            .collect();
        let by_pair: FxHashMap<_, f64> =
            proposed.iter().map(|(found, score)| ((found.offer, found.product), *score)).collect();
        let score_of = |label: &Label| by_pair.get(&(label.offer, label.product)).copied();
        let of_purpose =
            |purpose| self.labels.iter().copied().filter(move |label| label.purpose == purpose);

        let mut direct: Vec<&Label> = of_purpose(Purpose::Sample).collect();
        let mut known: Vec<&Label> = of_purpose(Purpose::Known).collect();
        // A file whose wrong pairs are all proposals of ours was made by checking our proposals.
        let unproposed = known.iter().filter(|label| score_of(label).is_none()).count();
        if known.iter().any(|label| label.verdict != Verdict::Identical)
            && unproposed * 20 <= known.len()
        {
            direct.append(&mut known);
        }
        let direct = direct.into_iter().filter_map(|label| {
            let trial = trial(score_of(label)?, label.verdict == Verdict::Identical);
            Some(Trial { checked: true, ..trial })
        });
        direct.chain(self.known_trials(&known, &proposed, proposals, floor)).collect()
    }

    /// Whether the golden labels speak for the matches of some kind, such as those that teaching has
    /// lifted over `floor`. Labels that were drawn before there were any have none of them.
    pub(crate) fn covers(
        &self,
        proposals: &Proposals,
        floor: f64,
        is_of_kind: impl Fn(&Match) -> bool,
    ) -> bool {
        let share = |offers: &mut dyn Iterator<Item = usize>| {
            let found = offers.filter_map(|offer| proposals.best[offer].as_ref());
            let found = found.filter(|it| it.tier != Tier::Rule && it.standing(floor).is_some());
            let kinds = Vec::from_iter(found.map(&is_of_kind));
            kinds.iter().filter(|it| **it).count() as f64 / kinds.len().max(1) as f64
        };
        let golden = self.labels.iter().filter(|label| label.purpose != Purpose::Review);
        let reviewed: FxHashSet<usize> = (self.labels.iter())
            .filter_map(|label| (label.purpose == Purpose::Review).then_some(label.offer))
            .collect();
        let mut open = self.offers.iter().copied().filter(|offer| !reviewed.contains(offer));
        2.0 * share(&mut golden.map(|label| label.offer)) >= share(&mut open)
    }

    fn known_trials(
        &self,
        known: &[&Label],
        proposed: &[(&Match, f64)],
        proposals: &Proposals,
        floor: f64,
    ) -> Vec<Trial> {
        let (yes, no): (Vec<&Label>, Vec<&Label>) =
            known.iter().partition(|label| label.verdict == Verdict::Identical);
        let sites: HashSet<&str> =
            self.offers.iter().map(|offer| self.all_offers[*offer].site.as_str()).collect();
        // An error can be seen from either side, and must count once. The smaller side has fewer
        // unmatched members, so less is estimated. Only there can a product's partner be its only one.
        let slots = self.products * sites.len();
        let by_product = slots < self.offers.len()
            && self.offers.iter().all(|offer| proposals.repeats[*offer] == Repeats::Rare);
        let side = |offer: usize, product: usize| match by_product {
            true => (self.all_offers[offer].site.as_str(), product),
            false => ("", offer),
        };
        let pairs = |labels: &[&Label]| {
            labels.iter().map(|label| (label.offer, label.product)).collect::<FxHashSet<_>>()
        };
        let (right, wrong) = (pairs(&yes), pairs(&no));
        let partners: FxHashMap<_, usize> =
            yes.iter().map(|label| (side(label.offer, label.product), label.offer)).collect();

        let mut trials = Vec::new();
        for &(&Match { offer, product, .. }, score) in proposed {
            let is_right = right.contains(&(offer, product));
            // A second listing that reads the same as the known one is no error.
            let contradicted = partners.get(&side(offer, product)).is_some_and(|&partner| {
                partner == offer
                    || self.all_offers[partner].content() != self.all_offers[offer].content()
            });
            if is_right || contradicted || wrong.contains(&(offer, product)) {
                trials.push(trial(score, is_right));
            }
        }

        let decoy = |label: &&Label| {
            let decoys = proposals.decoys[&(label.offer, label.product)];
            trial(if by_product { decoys.for_product } else { decoys.for_offer }, false)
        };
        let decoys: Vec<Trial> =
            yes.iter().map(decoy).filter(|decoy| decoy.score >= floor).collect();
        let members = if by_product { slots } else { self.offers.len() };
        // The labels cover one share of the true matches and of our proposals alike. That gives the
        // number of true matches, and so how many unmatched members each matched one stands for.
        let mut weight = 0.0;
        for _ in 0..8 {
            let share =
                (trials.len() as f64 + weight * decoys.len() as f64) / proposed.len().max(1) as f64;
            weight = (members as f64 * share.min(1.0) / yes.len().max(1) as f64 - 1.0).max(0.0);
        }
        trials.extend(
            decoys.into_iter().filter(|_| weight > 0.0).map(|decoy| Trial { weight, ..decoy }),
        );
        trials
    }
}

fn trial(score: f64, right: bool) -> Trial {
    Trial { score, right, weight: 1.0, checked: false }
}
