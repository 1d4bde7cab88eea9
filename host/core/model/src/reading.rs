use serde::{Deserialize, Serialize};

use crate::{Digest, Offer, Request, Span};

/// What a page turned out to be.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::Display, strum::IntoStaticStr,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Outcome {
    /// A product or trip, with whatever is on sale there.
    Offers,
    /// A list of other pages.
    Listing,
    /// A product that no longer exists.
    Gone,
    /// Some other page.
    NotAProduct,
    /// The parser could not read it, or gave output that breaks the contract.
    Failed,
    /// The host stopped the parser. Limits differ between hosts, so this one is not reproducible.
    Aborted,
}

impl Outcome {
    /// Whether the parser got no answer out of the page.
    pub fn is_failure(self) -> bool {
        matches!(self, Self::Failed | Self::Aborted)
    }
}

/// One rule tried for one field.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Attempt {
    /// The index of the offer, or none for a rule that is read once per page.
    pub offer: Option<u32>,
    /// The field.
    pub field: String,
    /// The rule.
    pub rule: String,
    /// The text that it found.
    pub text: Option<String>,
    /// Where it found it.
    pub span: Option<Span>,
    /// Why it gave no value.
    pub rejected: Option<String>,
}

/// One parse of one page by one parser, even an empty or failed one.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Reading {
    /// What the page was.
    pub outcome: Outcome,
    /// Why it failed or was aborted.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// The offer that the page shows as selected comes first.
    pub offers: Vec<Offer>,
    /// What else the parser wants fetched.
    pub follow_ups: Vec<Request>,
    /// What the parser doubted.
    pub warnings: Vec<String>,
    /// The WHATWG name of the charset that the parser decoded with.
    pub encoding: Option<String>,
    /// The same on every host. An aborted reading has none.
    pub digest: Option<Digest>,
    /// The rules tried, if an explanation was asked for.
    #[serde(skip_deserializing, skip_serializing_if = "Vec::is_empty")]
    pub attempts: Vec<Attempt>,
}

impl Reading {
    /// A failed or aborted reading.
    pub fn failure(outcome: Outcome, reason: String) -> Self {
        Self {
            outcome,
            reason: Some(reason),
            offers: Vec::new(),
            follow_ups: Vec::new(),
            warnings: Vec::new(),
            encoding: None,
            digest: None,
            attempts: Vec::new(),
        }
    }
}
