//! What can speak for or against a pair.

use serde::{Deserialize, Serialize};
use strum::{EnumCount, VariantArray};

/// One piece of evidence, with a strength from 0 to 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, EnumCount, VariantArray, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub(crate) enum Sign {
    /// Every pair has it, so its weight is the odds before any evidence.
    Prior,
    Spelling,
    Meaning,
    /// How much of one name the other side has, for the name that is covered better, and worse.
    ShorterCovered,
    LongerCovered,
    /// How much of the names' first words, which name the model, the other side lacks.
    OtherHead,
    SameBrand,
    OneBrand,
    SameCode,
    LikeCode,
    /// Model numbers that differ only in their last letters.
    VariantCodes,
    SiblingCodes,
    UnrelatedCodes,
    OneCode,
    OtherStyleCode,
    OtherGtin,
    OtherNumbers,
    OtherWord,
    OtherGarment,
    Edition,
    Qualifier,
    OtherPack,
    SameColour,
    DoubtfulColour,
    OneColour,
    HiddenColour,
}

impl Sign {
    /// Its weight in log-odds by judgement alone. A fit starts here, and never changes its sign.
    pub(crate) fn judged(self) -> f32 {
        match self {
            Self::Prior => -7.0,
            Self::Spelling => 10.0,
            Self::Meaning => 5.0,
            Self::SameCode => 6.0,
            Self::LikeCode => 3.0,
            Self::ShorterCovered | Self::LongerCovered => 1.0,
            Self::SameBrand | Self::SameColour => 0.5,
            Self::OtherStyleCode | Self::OtherGtin => -6.0,
            Self::SiblingCodes | Self::OtherNumbers => -2.0,
            Self::DoubtfulColour => -1.5,
            Self::VariantCodes | Self::UnrelatedCodes | Self::OtherWord | Self::OtherGarment => {
                -1.0
            }
            Self::OtherHead => -1.0,
            Self::OneBrand | Self::OneCode | Self::Edition | Self::Qualifier => -0.2,
            Self::OtherPack | Self::OneColour | Self::HiddenColour => -0.2,
        }
    }
}

/// The strength of each sign for one pair. They are kept, so that new weights need no new search.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Signs {
    strengths: [u8; Sign::COUNT],
    /// A bit for each sign that is reason enough to ask a person.
    doubts: u32,
}

impl Signs {
    pub(crate) fn set(&mut self, sign: Sign, strength: f32, is_doubt: bool) {
        self.strengths[sign as usize] = (strength * 255.0).round() as u8;
        self.doubts |= u32::from(is_doubt) << sign as u32;
    }

    pub(crate) fn strengths(&self) -> [f32; Sign::COUNT] {
        self.strengths.map(|strength| f32::from(strength) / 255.0)
    }

    /// The places of the signs that are doubts.
    pub(crate) fn doubts(&self) -> impl Iterator<Item = usize> {
        (0..Sign::COUNT).filter(|at| self.doubts >> at & 1 == 1)
    }
}
