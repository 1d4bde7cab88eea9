//! What one run saves the next from computing. Losing any of it costs time and nothing else.

use anyhow::Result;
use pricetrail_model::Digest;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::WorkStore;

impl WorkStore {
    /// What was memorised under this key and version, or the default if that is absent or damaged.
    pub async fn recall<T: DeserializeOwned + Default>(
        &self,
        key: &str,
        version: &str,
    ) -> Result<T> {
        let bytes = self.get(key).await?.unwrap_or_default();
        let intact = bytes.split_last_chunk().filter(|(body, sum)| seal(body, version) == **sum);
        Ok(intact.and_then(|(body, _)| postcard::from_bytes(body).ok()).unwrap_or_default())
    }

    /// Saves a value for [`recall`](Self::recall).
    pub async fn memorise(&self, key: &str, version: &str, value: &impl Serialize) -> Result<()> {
        let mut bytes = postcard::to_stdvec(value)?;
        bytes.extend(seal(&bytes, version));
        self.put(key, bytes.into()).await
    }
}

fn seal(body: &[u8], version: &str) -> [u8; 16] {
    Digest::of(format!("{version}|{}", Digest::of(body))).prefix()
}
