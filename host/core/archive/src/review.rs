//! What was found when rows were reviewed, and what people decided about it. These types are the
//! stored format.

use jiff::SignedDuration;
use pricetrail_model::{Amount, CaptureId, ObservationId, OfferId, Version};
use serde::{Deserialize, Serialize};

use crate::Signature;

/// What one manifest records of a review.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Review {
    /// Rows that are held, released or rejected from now on.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub holds: Vec<Hold>,
    /// Readings that say nothing of what their page lacks.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub doubts: Vec<Doubt>,
    /// What a site changed between two pages that different releases read.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub comparisons: Vec<Comparison>,
}

impl Review {
    /// The most entries of each kind that one manifest takes, unless they belong to its readings.
    const ENTRIES: usize = 5_000;

    /// Whether it has no entry.
    pub fn is_empty(&self) -> bool {
        self.holds.is_empty() && self.doubts.is_empty() && self.comparisons.is_empty()
    }

    /// Takes as much as one manifest should have, or gives `None` if nothing is left.
    pub fn next_part(&mut self) -> Option<Self> {
        fn first<T>(entries: &mut Vec<T>) -> Vec<T> {
            entries.drain(..entries.len().min(Review::ENTRIES)).collect()
        }
        (!self.is_empty()).then(|| Self {
            holds: first(&mut self.holds),
            doubts: first(&mut self.doubts),
            comparisons: first(&mut self.comparisons),
        })
    }
}

/// How one row stands. Its latest entry counts, and a row that has none is sound.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Hold {
    /// The row.
    pub observation_id: ObservationId,
    /// Its offer, whose later rows a decision also answers for.
    pub offer_id: OfferId,
    /// The release that read it.
    pub release: Version,
    /// Its price.
    pub price: Option<Amount>,
    /// Whether it counts.
    pub state: HoldState,
    /// What contradicted it.
    pub cause: Cause,
    /// The same for people, with the values.
    pub reason: String,
    /// The earlier row that it was compared with.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub against: Option<ObservationId>,
    /// The price that a second reading has instead.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub second_price: Option<Amount>,
    /// Who released or rejected it, and why.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub decision: Option<Signature>,
}

impl Hold {
    /// The entry that records a decision on this row.
    pub fn decided(&self, state: HoldState, decision: Signature) -> Self {
        Self { state, decision: Some(decision), ..self.clone() }
    }
}

/// `held, since ...`, and then what became of it.
impl std::fmt::Display for Hold {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        if self.cause != Cause::Person {
            write!(f, "held, since {}", self.reason)?;
        }
        let Some(Signature { by, reason }) = &self.decision else { return Ok(()) };
        let then = if self.cause == Cause::Person { "" } else { ", and then " };
        write!(
            f,
            "{then}{} by {by}{}{reason}",
            self.state,
            if reason.is_empty() { "" } else { ": " }
        )
    }
}

/// Whether a row that was contradicted counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum HoldState {
    /// Not until it is released.
    Held,
    /// It does.
    Released,
    /// It does not, since a person found it wrong.
    Rejected,
}

/// What contradicts a row.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    strum::Display,
    strum::EnumString,
    strum::VariantNames,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Cause {
    /// The answer that it was read from is not the whole page.
    NotThePage,
    /// Its page shows another product than its own.
    OtherProduct,
    /// Its currency is not the site's.
    Currency,
    /// Automatic extraction reads another price.
    SecondReading,
    /// It has the price of another variant than the offer's last row.
    OtherVariant,
    /// Its price has jumped, and no sale explains it.
    PriceLevel,
    /// It has no history, and its price is far from all others.
    Outlier,
    /// Its price changed together with the parser, and no release reads both pages.
    ParserChange,
    /// A person knew better.
    Person,
}

/// A reading that is no evidence of what its page lacks.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Doubt {
    /// The capture.
    pub capture_id: CaptureId,
    /// The release that read it.
    pub release: Version,
    /// What is thought to be wrong.
    pub suspicion: Suspicion,
    /// Why.
    pub reason: String,
}

/// What may be wrong with an answer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Suspicion {
    /// The site sent something else than the page, such as an error notice.
    NotThePage,
    /// A page that was never seen before gave nothing. It may well be no product's.
    Unfamiliar,
    /// It is the page, and the parser missed offers on it.
    Unread,
}

impl Suspicion {
    /// Two answers this far apart are not one outage.
    pub const OUTAGE: SignedDuration = SignedDuration::from_hours(12);

    /// How long to wait before asking again for such a page, after `made` tries. The last ones must
    /// not be spent on the same outage.
    pub fn pause(self, made: usize) -> SignedDuration {
        match (self, made) {
            (Self::NotThePage, ..=2) => SignedDuration::ZERO,
            (Self::NotThePage, 4) => Self::OUTAGE * 2,
            (Self::NotThePage, 5..) => Self::OUTAGE * 4,
            _ => Self::OUTAGE,
        }
    }

    /// How often in all a period asks for such a page.
    pub fn attempts(self) -> usize {
        match self {
            Self::NotThePage => 6,
            Self::Unfamiliar => 2,
            Self::Unread => 1,
        }
    }
}

/// A difference between two releases' rows that one parser finds on both pages, so the site made it.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Comparison {
    /// What changed.
    pub change: Change,
    /// The offer.
    pub offer_id: OfferId,
    /// The later page.
    pub capture_id: CaptureId,
    /// The release whose reading of it this is about.
    pub release: Version,
    /// The earlier page.
    pub previous_capture_id: CaptureId,
    /// The release whose reading of that counted.
    pub previous_release: Version,
    /// For a price: the earlier one, as that parser reads it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub previous_price: Option<Amount>,
}

/// What a site can change about an offer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[allow(missing_docs)]
pub enum Change {
    Price,
    SoldOut,
    Restocked,
    New,
    Vanished,
}

/// What a body looks like, whatever a parser makes of it. The kinds of HTML are in order of wholeness.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Shape {
    /// Nothing but white space.
    Empty,
    /// JSON that reports an error.
    Error,
    /// JSON that has an empty list.
    EmptyList,
    /// Any other JSON.
    Data,
    /// HTML that has an `<html>`, and ends in the middle of a text or a tag.
    Cut,
    /// Anything else that ends so. A fragment or a plain text may well be whole.
    Broken,
    /// HTML that ends with a tag.
    Open,
    /// HTML that has its `</html>`.
    Closed,
}
