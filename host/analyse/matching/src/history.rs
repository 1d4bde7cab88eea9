//! What the ledgers of decisions add up to.

use anyhow::Result;
use pricetrail_store::{ArchiveStore, WorkStore};
use pricetrail_tables::Ledger;
use pricetrail_tables::workspace_tables::{MATCH_DECISIONS, MATCH_OFFERS};
use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};

use crate::decision::{Decision, Twin};
use crate::fingerprint::fingerprint;
use crate::{Answer, Kind, Status, Tier};

const MEMO: &str = "matching/history";

/// The latest decision about a pair that no person has decided.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Recorded {
    pub(crate) status: Status,
    pub(crate) kind: Kind,
    pub(crate) tier: Tier,
    pub(crate) score: f64,
}

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct History {
    /// The last batch of `match_decisions` that it covers.
    pub(crate) decisions: u64,
    /// People's decisions, oldest first.
    pub(crate) answers: Vec<Answer>,
    /// The offers that took a decision from another.
    pub(crate) twins: Vec<Twin>,
    /// The keys whose decisions have followed their offer to a new one.
    pub(crate) carried: FxHashSet<String>,
    /// By offer key and product key.
    pub(crate) pairs: FxHashMap<(String, String), Recorded>,
    /// Each site's country.
    pub(crate) countries: FxHashMap<String, Option<String>>,
    /// The last batch of `match_offers` that it covers.
    offers: u64,
    /// Each offer's key, both as fingerprints.
    keys: FxHashMap<u64, u64>,
}

impl History {
    /// Reads the batches that came since a run last did this.
    pub(crate) async fn load(store: &ArchiveStore, work: &WorkStore) -> Result<Self> {
        let version = format!("4 {}", store.locate(""));
        let [decisions, offers] =
            [&MATCH_DECISIONS, &MATCH_OFFERS].map(|table| Ledger::new(store, table));
        let heads = (decisions.head(0).await?, offers.head(0).await?);
        let mut history: Self = work.recall(MEMO, &version).await?;
        if history.decisions > heads.0 || history.offers > heads.1 {
            history = Self::default();
        }
        if (history.decisions, history.offers) == heads {
            return Ok(history);
        }
        for sequence in history.decisions + 1..=heads.0 {
            for row in decisions.read(sequence).await? {
                history.add(Decision::from_row(row?)?)?;
            }
        }
        // A run may have decided a pair while a person did.
        for answer in &history.answers {
            history.pairs.remove(&(answer.offer_key.clone(), answer.product_key.clone()));
        }
        for sequence in history.offers + 1..=heads.1 {
            for row in offers.read(sequence).await? {
                let row = row?;
                let text = |column| row.get(column).and_then(|value| value.as_str());
                let [id, key, site] = ["offer_id", "offer_key", "site"]
                    .map(|column| text(column).unwrap_or_default());
                history.keys.insert(fingerprint(id), fingerprint(key));
                history.countries.insert(site.to_owned(), text("country").map(str::to_owned));
            }
        }
        (history.decisions, history.offers) = heads;
        work.memorise(MEMO, &version, &history).await?;
        Ok(history)
    }

    /// Whether `match_offers` has this offer under this key. `None` if it lacks the offer.
    pub(crate) fn has_key(&self, offer_id: &str, offer_key: &str) -> Option<bool> {
        self.keys.get(&fingerprint(offer_id)).map(|key| *key == fingerprint(offer_key))
    }

    pub(crate) fn add(&mut self, decision: Decision) -> Result<()> {
        if let Some(answer) = decision.answer() {
            self.answers.push(answer);
            self.twins.extend(decision.twin());
            self.carried.extend(decision.carried_from());
            return Ok(());
        }
        let Decision { offer_key, product_key, status, kind, tier, score, .. } = decision;
        self.pairs.insert(
            (offer_key, product_key),
            Recorded { status, kind, tier, score: score.parse()? },
        );
        Ok(())
    }
}
