//! The words of a decision, and its row.

use pricetrail_tables::{Row, into_row};
use serde::{Deserialize, Serialize};

const CARRIED: &str = "decided before the offer had this key";

macro_rules! words {
    ($($(#[$doc:meta])* $name:ident { $($(#[$each:meta])* $word:ident,)+ })+) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
        #[serde(rename_all = "snake_case")]
        #[strum(serialize_all = "snake_case")]
        pub enum $name { $($(#[$each])* $word,)+ }
    )+};
}

words! {
    /// Where a pair stands.
    Status {
        /// It is a match.
        Accepted,
        /// It waits for a person.
        Review,
        /// What was accepted or proposed no longer is. It may wait for a person.
        Withdrawn,
        /// A person or the language model says that it is no match.
        Rejected,
    }
    /// How alike a match's two sides are.
    Kind {
        /// The same product.
        Identical,
        /// Another brand's answer to it. Only a person accepts this.
        Comparable,
    }
    /// What decided.
    Tier {
        /// A GTIN, or a brand and an MPN.
        Rule,
        /// Spelling, meaning and model numbers.
        Similarity,
        /// The language model.
        LanguageModel,
        /// A person.
        Person,
    }
    /// What a person says of a pair.
    Verdict {
        /// It is the same product.
        Identical,
        /// It is a fair comparison.
        Comparable,
        /// It is neither.
        No,
    }
    /// Why a person looked at a pair, which decides whether the answer can measure precision.
    Purpose {
        /// It was in doubt. Such pairs are no fair sample.
        Review,
        /// It was drawn at random from the matches that could be accepted.
        Sample,
        /// It is in a golden file that was made without regard to our matches.
        Known,
    }
}

impl Purpose {
    /// That of a pair once it is answered again: it stays golden when a person corrects its label.
    pub(crate) fn then(self, later: Self) -> Self {
        if later == Self::Review { self } else { later }
    }
}

/// A person's decision.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Answer {
    /// The competitor's offers.
    pub offer_key: String,
    /// Our products.
    pub product_key: String,
    /// What they are to each other.
    pub verdict: Verdict,
    /// Why the person looked.
    pub purpose: Purpose,
    /// For an answer from a spreadsheet, the last batch of decisions before its export.
    pub exported_at: Option<u64>,
}

/// A row of `match_decisions`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Decision {
    pub(crate) offer_key: String,
    pub(crate) product_key: String,
    pub(crate) status: Status,
    pub(crate) kind: Kind,
    pub(crate) tier: Tier,
    pub(crate) score: String,
    pub(crate) evidence: Vec<String>,
    pub(crate) model_version: Option<String>,
    pub(crate) actor: Option<String>,
    pub(crate) purpose: Option<Purpose>,
    pub(crate) seen_offer_key: Option<String>,
    pub(crate) seen_sequence: Option<u64>,
}

/// An offer that took a person's decision about another, since they read the same.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Twin {
    pub(crate) seen: String,
    pub(crate) offer_key: String,
    pub(crate) product_key: String,
}

impl Decision {
    /// The same decision about an offer that reads the same.
    pub(crate) fn for_twin(answer: &Answer, twin: &str, actor: &str) -> Self {
        let copy = Answer { offer_key: twin.into(), purpose: Purpose::Review, ..answer.clone() };
        Self {
            evidence: vec!["decided for an offer that reads the same".into()],
            seen_offer_key: Some(answer.offer_key.clone()),
            ..Self::of(&copy, actor)
        }
    }

    /// The same decision under the offer's new key. As a twin's, it follows later corrections.
    pub(crate) fn carried(answer: &Answer, heir: &str) -> Self {
        Self {
            offer_key: heir.into(),
            evidence: vec![CARRIED.into()],
            seen_offer_key: Some(answer.offer_key.clone()),
            ..Self::of(answer, "pricetrail")
        }
    }

    pub(crate) fn carried_from(&self) -> Option<String> {
        self.seen_offer_key.clone().filter(|_| self.evidence == [CARRIED])
    }

    /// The reverse of [`for_twin`](Self::for_twin).
    pub(crate) fn twin(&self) -> Option<Twin> {
        Some(Twin {
            seen: self.seen_offer_key.clone()?,
            offer_key: self.offer_key.clone(),
            product_key: self.product_key.clone(),
        })
    }

    pub(crate) fn of(answer: &Answer, actor: &str) -> Self {
        let evidence = match answer.purpose {
            Purpose::Review => "reviewed",
            Purpose::Sample => "drawn for the golden sample",
            Purpose::Known => "listed in a golden file",
        };
        Self {
            offer_key: answer.offer_key.clone(),
            product_key: answer.product_key.clone(),
            status: if answer.verdict == Verdict::No { Status::Rejected } else { Status::Accepted },
            kind: if answer.verdict == Verdict::Comparable {
                Kind::Comparable
            } else {
                Kind::Identical
            },
            tier: Tier::Person,
            score: decimal(1.0),
            evidence: vec![evidence.into()],
            model_version: None,
            actor: Some(actor.into()),
            purpose: Some(answer.purpose),
            seen_offer_key: None,
            seen_sequence: answer.exported_at,
        }
    }

    /// The reverse of [`of`](Self::of), if a person made it.
    pub(crate) fn answer(&self) -> Option<Answer> {
        self.purpose.map(|purpose| Answer {
            offer_key: self.offer_key.clone(),
            product_key: self.product_key.clone(),
            verdict: match (self.status, self.kind) {
                (Status::Accepted, Kind::Identical) => Verdict::Identical,
                (Status::Accepted, Kind::Comparable) => Verdict::Comparable,
                _ => Verdict::No,
            },
            purpose,
            exported_at: self.seen_sequence,
        })
    }

    pub(crate) fn row(&self) -> Row {
        into_row(serde_json::json!(self))
    }

    pub(crate) fn from_row(row: Row) -> serde_json::Result<Self> {
        serde_json::from_value(row.into())
    }
}

/// A share as a decimal column takes it.
pub(crate) fn decimal(share: f64) -> String {
    format!("{share:.6}")
}
