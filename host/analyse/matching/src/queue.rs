//! What waits for people, and their answers.

use std::collections::{BTreeMap, HashMap, HashSet};

use anyhow::{Context, Result};
use jiff::Timestamp;
use pricetrail_catalogue::Description;
use pricetrail_model::UsageError;
use pricetrail_store::{ArchiveStore, WorkStore};
use pricetrail_tables::Ledger;
use pricetrail_tables::workspace_tables::MATCH_DECISIONS;
use serde::{Deserialize, Serialize};

use crate::decision::{Decision, Twin};
use crate::fingerprint::fingerprint;
use crate::history::History;
use crate::{Answer, Item, Kind, Match, Matching, Purpose, Status, Tier, Verdict};

const KEY: &str = "matching/queue.json";
/// About two weeks of one person's work. The next run moves the rest up.
const MAX_ENTRIES: usize = 20_000;
const MAX_SAMPLE: usize = 500;

/// One side of an [`Entry`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Side {
    /// Its `product_key` or `offer_key`.
    pub key: String,
    /// The `product_id` or `offer_id` of its first size.
    pub id: String,
    /// What it is. This is scraped or imported text.
    pub description: Description,
}

/// A pair for a person to decide.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Entry {
    /// Our product.
    pub product: Side,
    /// The competitor's offer.
    pub offer: Side,
    /// The offer's site.
    pub site: String,
    /// The offer's country.
    pub country: Option<String>,
    /// The offer's page, as the site gave it.
    pub url: Option<String>,
    /// The offer's picture, as the site gave it.
    pub image: Option<String>,
    /// The offer's price and currency.
    pub price: Option<String>,
    /// The keys of offers that read the same on other sites. A decision holds for them too.
    pub twins: Vec<String>,
    /// What the pair is proposed as.
    pub kind: Kind,
    /// From 0 to 1.
    pub score: f64,
    /// What our stock of the product is worth.
    pub value: f64,
    /// What speaks for and against it.
    pub evidence: Vec<String>,
    /// Whether it is in doubt, or drawn for the golden sample.
    pub purpose: Purpose,
}

impl Entry {
    /// A person's decision about it.
    pub fn answer(&self, verdict: Verdict) -> Answer {
        let (offer_key, product_key) = (self.offer.key.clone(), self.product.key.clone());
        Answer { offer_key, product_key, verdict, purpose: self.purpose }
    }
}

impl Matching<'_> {
    /// The first `count` pairs to review, the most valuable first.
    pub fn review(&self, count: usize) -> Vec<Entry> {
        let mut waiting: Vec<&Match> =
            self.matches.iter().filter(|found| found.status == Status::Review).collect();
        waiting.sort_by(|a, b| b.value(self.products).total_cmp(&a.value(self.products)));
        let (mut entries, mut places) = (Vec::<Entry>::new(), HashMap::<_, usize>::new());
        for found in waiting {
            let offer = &self.offers[found.offer];
            let pair = (found.product, offer.content());
            if let Some(&at) = places.get(&pair) {
                entries[at].twins.push(offer.key.clone());
            } else if entries.len() < count {
                places.insert(pair, entries.len());
                entries.push(self.entry(found, Purpose::Review));
            }
        }
        entries
    }

    /// Up to `count` pairs of each country, drawn from those that its lowest threshold would accept.
    pub fn sample(&self, count: usize) -> Vec<Entry> {
        let mut countries = BTreeMap::<_, Vec<&Match>>::new();
        for found in self
            .matches
            .iter()
            .filter(|found| found.tier != Tier::Person && found.standing(self.threshold).is_some())
        {
            countries.entry(&self.offers[found.offer].country).or_default().push(found);
        }
        let drawn = countries.into_values().flat_map(|mut all| {
            // A hash is as good as a lottery, and draws the same pairs tomorrow.
            all.sort_by_cached_key(|found| {
                fingerprint(&format!("sample {}", self.offers[found.offer].key))
            });
            all.into_iter().take(count)
        });
        drawn.map(|found| self.entry(found, Purpose::Sample)).collect()
    }

    fn entry(&self, found: &Match, purpose: Purpose) -> Entry {
        let (product, offer) = (&self.products[found.product], &self.offers[found.offer]);
        let side = |item: &Item| Side {
            key: item.key.clone(),
            id: item.members[0].id.clone(),
            description: item.description.clone(),
        };
        Entry {
            product: side(product),
            offer: side(offer),
            site: offer.site.clone(),
            country: offer.country.clone(),
            url: offer.url.clone(),
            image: offer.image.clone(),
            price: offer.price.clone(),
            twins: Vec::new(),
            kind: found.kind,
            score: found.score,
            value: product.value,
            evidence: self.evidence(found),
            purpose,
        }
    }
}

#[derive(Default, Serialize, Deserialize)]
struct Stored {
    /// The last batch of `match_decisions` whose answers are taken into account.
    decisions: u64,
    entries: Vec<Entry>,
    /// Decided pairs have no entry, but a correction must reach their twins too.
    twins: Vec<Twin>,
}

/// The pairs that the latest run left for people, less those decided since.
pub struct Queue {
    ledger: Ledger,
    stored: Stored,
    has_run: bool,
    /// Offer keys, each with a product key that is decided, or with none if the offer is settled.
    decided: HashSet<(String, Option<String>)>,
}

impl Queue {
    /// The queue as it stands. Before the first run it is empty. Open it again to see a later run's.
    pub async fn open(store: &ArchiveStore, work: &WorkStore) -> Result<Self> {
        let ledger = Ledger::new(store, &MATCH_DECISIONS);
        let saved = work.get(KEY).await?;
        let has_run = saved.is_some();
        let stored = match saved {
            Some(bytes) => serde_json::from_slice(&bytes).with_context(|| {
                format!("{} is damaged: run `pricetrail match`", work.locate(KEY))
            })?,
            None => Stored { decisions: ledger.head(0).await?, ..Stored::default() },
        };
        let mut queue = Self { ledger, stored, has_run, decided: HashSet::new() };
        queue.refresh().await?;
        Ok(queue)
    }

    /// Whether a run has left it. If not, it is empty for want of one.
    pub fn has_run(&self) -> bool {
        self.has_run
    }

    pub(crate) async fn save(
        work: &WorkStore,
        matching: &Matching<'_>,
        history: &History,
    ) -> Result<()> {
        let entries = [matching.review(MAX_ENTRIES), matching.sample(MAX_SAMPLE)]
            .into_iter()
            .flatten()
            .collect();
        let stored = Stored { decisions: history.decisions, entries, twins: history.twins.clone() };
        work.put(KEY, serde_json::to_vec(&stored)?.into()).await
    }

    /// Takes in what anyone decided since it last looked.
    pub async fn refresh(&mut self) -> Result<()> {
        for sequence in self.stored.decisions + 1..=self.ledger.head(self.stored.decisions).await? {
            // A batch is one person's or one run's, and a run's may be large.
            for row in self.ledger.read(sequence).await? {
                let decision = Decision::from_row(row?)?;
                let Some(answer) = decision.answer() else { break };
                self.stored.twins.extend(decision.twin());
                let product = (answer.verdict != Verdict::Identical).then_some(answer.product_key);
                self.decided.insert((answer.offer_key, product));
            }
            self.stored.decisions = sequence;
        }
        Ok(())
    }

    /// The pairs in doubt, the most valuable first.
    pub fn review(&self) -> impl Iterator<Item = &Entry> {
        self.open_entries(Purpose::Review)
    }

    /// Up to `count` pairs of each country to label for the golden sample.
    pub fn sample(&self, count: usize) -> impl Iterator<Item = &Entry> {
        let mut taken = HashMap::<_, usize>::new();
        self.open_entries(Purpose::Sample).filter(move |entry| {
            let taken = taken.entry(&entry.country).or_default();
            *taken += 1;
            *taken <= count
        })
    }

    /// Appends one person's decisions as one batch, and gives its number of rows. They hold at
    /// once, for twins too, and a later one about the same pair replaces an earlier one.
    pub async fn decide(
        &mut self,
        answers: &[Answer],
        actor: &str,
        now: Timestamp,
    ) -> Result<usize> {
        if actor.trim().is_empty() {
            return Err(UsageError::new("a decision needs the name of who made it").into());
        }
        let mut twins = HashMap::<_, Vec<&String>>::new();
        for entry in self.stored.entries.iter().filter(|entry| !entry.twins.is_empty()) {
            twins.entry((&entry.offer.key, &entry.product.key)).or_default().extend(&entry.twins);
        }
        for twin in &self.stored.twins {
            twins.entry((&twin.seen, &twin.product_key)).or_default().push(&twin.offer_key);
        }
        let for_twins = answers.iter().flat_map(|answer| {
            let twins = twins.get(&(&answer.offer_key, &answer.product_key)).into_iter().flatten();
            twins.map(move |twin| Decision::for_twin(answer, twin, actor))
        });
        let rows: BTreeMap<_, _> = for_twins
            .chain(answers.iter().map(|answer| Decision::of(answer, actor)))
            .map(|decision| ((decision.offer_key.clone(), decision.product_key.clone()), decision))
            .collect();
        self.ledger.append(now, || rows.values().map(Decision::row)).await?;
        self.refresh().await?;
        Ok(rows.len())
    }

    fn open_entries(&self, purpose: Purpose) -> impl Iterator<Item = &Entry> {
        self.stored.entries.iter().filter(move |entry| {
            let decided = |product| self.decided.contains(&(entry.offer.key.clone(), product));
            entry.purpose == purpose && !decided(None) && !decided(Some(entry.product.key.clone()))
        })
    }
}
