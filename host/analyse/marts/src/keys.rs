//! Finding an offer by its id.

use std::fmt;
use std::str::FromStr;

use anyhow::Result;
use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use pricetrail_model::UsageError;
use serde::Deserialize;

use crate::table::Table;

/// An `offer_id`. It is read in either alphabet of Base64, and written in the one that suits a URL.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct OfferKey([u8; 16]);

impl FromStr for OfferKey {
    type Err = UsageError;

    fn from_str(text: &str) -> Result<Self, UsageError> {
        // A CSV has an apostrophe before a leading `+`, which would else start a formula.
        let plain =
            text.trim_start_matches('\'').trim_end_matches('=').replace('+', "-").replace('/', "_");
        let bytes =
            BASE64_URL_SAFE_NO_PAD.decode(plain).ok().and_then(|bytes| bytes.try_into().ok());
        bytes.map(Self).ok_or_else(|| UsageError::new(format!("{text:?} is not an offer id")))
    }
}

impl fmt::Display for OfferKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&BASE64_URL_SAFE_NO_PAD.encode(self.0))
    }
}

/// The position of each offer, in the order of their ids.
pub(crate) struct Keys(Vec<(OfferKey, u32)>);

impl Keys {
    pub(crate) fn read(offers: &Table) -> Result<Self> {
        #[derive(Deserialize)]
        struct Row {
            offer_id: String,
        }

        let mut keys = Vec::with_capacity(offers.len());
        for group in offers.scan::<Row>(&["offer_id"]) {
            for row in group? {
                keys.push((row.offer_id.parse()?, keys.len().try_into()?));
            }
        }
        keys.sort_unstable();
        Ok(Self(keys))
    }

    pub(crate) fn position(&self, key: OfferKey) -> Option<usize> {
        let found = self.0.binary_search_by_key(&key, |(key, _)| *key).ok()?;
        Some(self.0[found].1 as usize)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_id_is_read_in_both_alphabets() {
        let key: OfferKey = "+/+/+/+/+/+/+/+/+/+/+w==".parse().unwrap();
        assert_eq!(key.to_string().parse(), Ok(key));
        assert_eq!("'+/+/+/+/+/+/+/+/+/+/+w==".parse(), Ok(key));
        assert!("+/+/".parse::<OfferKey>().is_err());
    }
}
