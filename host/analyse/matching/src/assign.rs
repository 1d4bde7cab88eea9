//! From the odds of single pairs to the probability of each, given its rivals.
//!
//! An offer is at most one product, and a site seldom lists a product twice. So a close second
//! lowers a pair's probability, unless a better offer has taken that product. The marginals of this
//! assignment come from belief propagation, which settles in a few rounds.

use rustc_hash::FxHashMap;

const ROUNDS: usize = 12;

/// How likely a site is to list a product once more.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Repeats {
    Rare,
    /// As on a marketplace, or in a file of many shops' offers.
    Common,
}

/// An offer and a product of one site's assignment.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Edge {
    /// Counted from 0 within the site.
    pub(crate) offer: usize,
    pub(crate) product: usize,
    pub(crate) log_odds: f32,
}

/// What the rivals of an edge leave of it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Standing {
    pub(crate) probability: f64,
    /// Its odds against the offer's other products, as if no other offer wanted the product.
    pub(crate) for_product: f64,
    /// Its odds against the product's other offers, as if the offer had no other product.
    pub(crate) for_offer: f64,
}

/// The standing of each edge.
pub(crate) fn settle(edges: &[Edge], repeats: Repeats) -> Vec<Standing> {
    let again = match repeats {
        Repeats::Rare => 1e-3,
        Repeats::Common => 1.0,
    };
    let mut places = FxHashMap::default();
    let mut place = |product| {
        let next = places.len();
        *places.entry(product).or_insert(next)
    };
    let products: Vec<usize> = edges.iter().map(|edge| place(edge.product)).collect();
    let offers: Vec<usize> = edges.iter().map(|edge| edge.offer).collect();
    let odds: Vec<f64> = edges.iter().map(|edge| f64::from(edge.log_odds).exp()).collect();

    let (mut for_offer, mut for_product) = (odds.clone(), odds.clone());
    for _ in 0..ROUNDS {
        for_product = rivals(&offers, &for_offer)
            .zip(&odds)
            .map(|(rivals, odds)| odds / (1.0 + rivals))
            .collect();
        let claims: Vec<f64> = for_product.iter().map(|odds| (again * odds).ln_1p()).collect();
        let left = rivals(&products, &claims)
            .map(|claims| (-claims).exp())
            .map(|free| free + (1.0 - free) / again);
        for_offer = left.zip(&odds).map(|(contest, odds)| odds / contest).collect();
    }
    let standings = rivals(&offers, &for_offer).zip(&for_offer).zip(for_product);
    let standing = |((rivals, &for_offer), for_product): ((f64, &f64), f64)| Standing {
        probability: for_offer / (1.0 + rivals + for_offer),
        for_product,
        for_offer,
    };
    standings.map(standing).collect()
}

/// For each edge, the sum of `values` over the other edges of its node.
fn rivals<'a>(nodes: &'a [usize], values: &'a [f64]) -> impl Iterator<Item = f64> + 'a {
    let mut sums = vec![0.0; nodes.iter().max().map_or(0, |last| last + 1)];
    nodes.iter().zip(values).for_each(|(node, value)| sums[*node] += value);
    nodes.iter().zip(values).map(move |(node, value)| (sums[*node] - value).max(0.0))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn percentages(edges: &[(usize, usize, f32)], repeats: Repeats) -> Vec<u32> {
        let edges: Vec<Edge> = edges
            .iter()
            .map(|&(offer, product, log_odds)| Edge { offer, product, log_odds })
            .collect();
        settle(&edges, repeats)
            .iter()
            .map(|edge| (edge.probability * 100.0).round() as u32)
            .collect()
    }

    #[test]
    fn a_tie_is_split_unless_another_offer_takes_one_side() {
        assert_eq!(percentages(&[(0, 7, 5.0), (0, 8, 5.0)], Repeats::Rare), [50, 50]);
        assert_eq!(
            percentages(&[(0, 7, 5.0), (0, 8, 5.0), (1, 8, 15.0)], Repeats::Rare),
            [99, 0, 100]
        );
    }

    #[test]
    fn a_second_offer_yields_where_repeats_are_rare() {
        let edges = [(0, 7, 12.0), (1, 7, 3.0)];
        assert_eq!(percentages(&edges, Repeats::Rare), [100, 2]);
        assert_eq!(percentages(&edges, Repeats::Common), [100, 95]);
    }
}
