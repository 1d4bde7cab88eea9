//! The few products that each offer might be, kept from run to run.

use anyhow::Result;
use pricetrail_store::WorkStore;
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};

use crate::embed::{Cache, Embedded, Model, Postgres, Vectors};
use crate::fingerprint::fingerprint;
use crate::lexical::Index;
use crate::nearest::Neighbour;
use crate::score::{self, Scorer};
use crate::signs::Signs;
use crate::{Item, Weights, Work};

/// How many products each of the two searches proposes.
const BY_SPELLING: usize = 12;
const BY_MEANING: usize = 6;
/// How many are kept once they are weighed, and the least log-odds worth keeping.
pub(crate) const KEPT: usize = 6;
const HOPELESS: f32 = -6.0;
/// Offers searched at a time, which bounds memory.
const CHUNK: usize = 16_384;
const MEMO: &str = "matching/candidates";

/// What the search for candidates draws on, besides spelling.
pub(crate) struct Sources {
    /// The embedding model, with its name.
    pub(crate) model: Option<(String, Model)>,
    pub(crate) postgres: Option<String>,
    /// Those that choose the candidates, and that a fit starts from.
    pub(crate) weights: Weights,
    /// Where a run leaves what the next can use again.
    pub(crate) work: Option<WorkStore>,
}

impl Sources {
    /// The vectors of some items, if there is a model.
    pub(crate) async fn embed(
        &self,
        items: impl Iterator<Item = &Item>,
    ) -> Result<Option<Embedded>> {
        let Some((_, model)) = &self.model else { return Ok(None) };
        let texts: Vec<String> = Vec::from_iter(items).into_par_iter().map(Item::text).collect();
        Ok(Some(Cache::new(model, self.work.as_ref()).embed(&texts).await?))
    }

    /// The scorer and the embedding model.
    pub(crate) fn version(&self) -> String {
        format!("{}{}", score::VERSION, self.model_version())
    }

    /// The embedding model after a space, if there is one.
    pub(crate) fn model_version(&self) -> String {
        let model = self.model.as_ref().map(|(name, model)| format!(" {name}@{}", model.version()));
        model.unwrap_or_default()
    }
}

/// A product, weighed against one offer with no regard to any other.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Candidate {
    pub(crate) product: u32,
    pub(crate) log_odds: f32,
    pub(crate) signs: Signs,
    pub(crate) meaning: Option<f32>,
    pub(crate) comparable: bool,
}

/// One offer's candidates, the likeliest first.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Shortlist {
    pub(crate) candidates: Vec<Candidate>,
    /// What a new product must beat for either search to have proposed it.
    floors: [f32; 2],
}

/// What a run leaves for the next.
#[derive(Default, Serialize, Deserialize)]
struct Memo {
    /// Each product's key and content, hashed. Candidates point into this.
    products: Vec<u64>,
    shortlists: FxHashMap<u64, Shortlist>,
}

/// The shortlist of each distinct offer, given with its content's hash.
///
/// A new or changed offer is searched against every product. Any other is searched against the new
/// and changed products only.
pub(crate) async fn shortlists(
    sources: &Sources,
    scorer: &Scorer,
    products: &[Item],
    offers: &[(u64, &Item)],
    work: &mut Work,
) -> Result<Vec<Shortlist>> {
    let version = format!("{} {} {:?}", sources.version(), sources.weights.name(), scorer.brands);
    let ids: Vec<u64> = products
        .par_iter()
        .map(|product| fingerprint(&format!("{}|{}", product.content(), product.key)))
        .collect();
    let mut before: Memo = match &sources.work {
        Some(work) => work.recall(MEMO, &version).await?,
        None => Memo::default(),
    };
    let known: FxHashSet<u64> = before.products.iter().copied().collect();
    let changed: Vec<usize> =
        (0..ids.len()).filter(|index| !known.contains(&ids[*index])).collect();
    let places: FxHashMap<u64, u32> = ids.iter().copied().zip(0..).collect();
    let moved: Vec<Option<u32>> =
        before.products.iter().map(|id| places.get(id).copied()).collect();

    let (mut lists, mut fresh, mut kept) = (Vec::new(), Vec::new(), Vec::new());
    for (index, (content, _)) in offers.iter().enumerate() {
        let list = before.shortlists.remove(content).and_then(|list| list.renumbered(&moved));
        if list.is_some() {
            kept.push(index)
        } else {
            fresh.push(index)
        }
        lists.push(list.unwrap_or_default());
    }
    drop(before);
    (work.changed_products, work.changed_offers) = (changed.len(), fresh.len());
    if changed.is_empty() && fresh.is_empty() {
        return Ok(lists);
    }

    let mut search =
        Search { scorer, weights: &sources.weights, offers, vectors: None, postgres: None };
    let embedded = sources.embed(products.iter().chain(offers.iter().map(|it| it.1))).await?;
    if let Some((embedded, (_, model))) = embedded.zip(sources.model.as_ref()) {
        work.embedded = embedded.computed;
        if let Some(url) = &sources.postgres {
            let ours = embedded.vectors.select(0..products.len());
            search.postgres = Some(Postgres::mirror(url, &model.version(), &ids, &ours).await?);
        }
        search.vectors = Some(embedded.vectors);
    }
    search.run(&(0..products.len()).collect::<Vec<_>>(), &fresh, &mut lists).await?;
    search.run(&changed, &kept, &mut lists).await?;

    let shortlists =
        offers.iter().map(|(content, _)| *content).zip(lists.iter().cloned()).collect();
    if let Some(work) = &sources.work {
        work.memorise(MEMO, &version, &Memo { products: ids, shortlists }).await?;
    }
    Ok(lists)
}

impl Shortlist {
    fn sort(&mut self) {
        self.candidates.sort_by(|a, b| {
            a.comparable.cmp(&b.comparable).then(b.log_odds.total_cmp(&a.log_odds))
        });
    }

    pub(crate) fn weigh_again(&mut self, weights: &Weights) {
        self.candidates.iter_mut().for_each(|it| it.log_odds = weights.log_odds(&it.signs));
        self.sort();
    }

    /// The list with today's places of its products. If its likeliest is gone, one that it had no
    /// room for may now matter, so there is none.
    fn renumbered(mut self, moved: &[Option<u32>]) -> Option<Self> {
        let place = |candidate: &Candidate| moved[candidate.product as usize];
        if self.candidates.first().is_some_and(|first| place(first).is_none()) {
            return None;
        }
        self.candidates
            .retain_mut(|candidate| place(candidate).map(|now| candidate.product = now).is_some());
        Some(self)
    }
}

struct Search<'a> {
    scorer: &'a Scorer,
    weights: &'a Weights,
    offers: &'a [(u64, &'a Item)],
    /// Those of the products, then those of the offers.
    vectors: Option<Vectors>,
    postgres: Option<Postgres>,
}

impl Search<'_> {
    /// Adds what `products` offer to the lists of `offers`.
    async fn run(
        &self,
        products: &[usize],
        offers: &[usize],
        lists: &mut [Shortlist],
    ) -> Result<()> {
        if products.is_empty() || offers.is_empty() {
            return Ok(());
        }
        let Scorer { profiles, spellings, .. } = self.scorer;
        let index = Index::new(profiles, spellings, products);
        let ours = self.vectors.as_ref().map(|all| all.select(products.iter().copied()));
        for (done, chunk) in (0..).step_by(CHUNK).zip(offers.chunks(CHUNK)) {
            tracing::debug!(
                "searching {} products: {done} of {} offers done",
                products.len(),
                offers.len()
            );
            let theirs = self
                .vectors
                .as_ref()
                .map(|all| all.select(chunk.iter().map(|offer| profiles.len() + offer)));
            let mut by_meaning = match (ours.as_ref().zip(theirs), &self.postgres) {
                (None, _) => vec![Vec::new(); chunk.len()],
                (Some((_, theirs)), Some(postgres)) if products.len() == profiles.len() => {
                    postgres.nearest(&theirs, BY_MEANING).await?
                }
                (Some((ours, theirs)), _) => ours.nearest(&theirs, BY_MEANING),
            };
            for neighbour in by_meaning.iter_mut().flatten() {
                neighbour.index = products[neighbour.index as usize] as u32;
            }
            let extended = chunk.par_iter().zip(by_meaning).with_min_len(256).map_init(
                || index.scratch(),
                |scratch, (&offer, by_meaning)| {
                    self.extend(lists[offer].clone(), offer, &index, by_meaning, scratch)
                },
            );
            for (list, &offer) in extended.collect::<Vec<_>>().into_iter().zip(chunk) {
                lists[offer] = list;
            }
        }
        Ok(())
    }

    fn extend(
        &self,
        mut list: Shortlist,
        offer: usize,
        index: &Index<'_>,
        by_meaning: Vec<Neighbour>,
        scratch: &mut [f32],
    ) -> Shortlist {
        let profile = self.scorer.profile(self.offers[offer].1);
        let spelling = self.scorer.vocabulary.spelling(&profile);
        let by_spelling = index.nearest(&profile, &spelling, BY_SPELLING, scratch);
        let mut proposed = Vec::new();
        for ((found, count), floor) in
            [(by_spelling, BY_SPELLING), (by_meaning, BY_MEANING)].into_iter().zip(&mut list.floors)
        {
            proposed.extend(
                found.iter().filter(|near| near.similarity >= *floor).map(|near| near.index),
            );
            *floor = found.get(count - 1).map_or(*floor, |last| floor.max(last.similarity));
        }
        proposed.sort_unstable();
        proposed.dedup();
        let at = self.scorer.profiles.len() + offer;
        list.candidates.extend(proposed.into_iter().filter_map(|product| {
            let meaning = self.vectors.as_ref().map(|all| all.cosine(product as usize, all, at));
            let weighed =
                self.scorer.weigh((&profile, &spelling), product as usize, meaning, false).ok()?;
            let (signs, comparable) = (weighed.signs, weighed.comparable);
            let log_odds = self.weights.log_odds(&signs);
            (log_odds > HOPELESS).then_some(Candidate {
                product,
                log_odds,
                signs,
                meaning,
                comparable,
            })
        }));
        // Other brands must not crowd out the one product that could be identical.
        list.sort();
        let identical = list.candidates.partition_point(|candidate| !candidate.comparable);
        list.candidates.truncate(identical + 1);
        list.candidates.drain(identical.min(KEPT)..identical);
        list.candidates.shrink_to_fit();
        list
    }
}
