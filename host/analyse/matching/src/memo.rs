//! What one run saves the next from computing. Losing any of it costs time and nothing else.

use anyhow::Result;
use pricetrail_model::Digest;
use pricetrail_store::WorkStore;
use serde::Serialize;
use serde::de::DeserializeOwned;

/// What was saved under this name and version, or the default if that is absent or damaged.
pub(crate) async fn load<T: DeserializeOwned + Default>(
    work: Option<&WorkStore>,
    name: &str,
    version: &str,
) -> Result<T> {
    let Some(work) = work else { return Ok(T::default()) };
    let bytes = work.get(&key(name)).await?.unwrap_or_default();
    let intact = bytes.split_last_chunk().filter(|(body, sum)| seal(body, version) == **sum);
    Ok(intact.and_then(|(body, _)| postcard::from_bytes(body).ok()).unwrap_or_default())
}

pub(crate) async fn save(
    work: Option<&WorkStore>,
    name: &str,
    version: &str,
    value: &impl Serialize,
) -> Result<()> {
    let Some(work) = work else { return Ok(()) };
    let mut bytes = postcard::to_stdvec(value)?;
    bytes.extend(seal(&bytes, version));
    work.put(&key(name), bytes.into()).await
}

fn key(name: &str) -> String {
    format!("matching/{name}")
}

fn seal(body: &[u8], version: &str) -> [u8; 16] {
    Digest::of(format!("{version}|{}", Digest::of(body))).prefix()
}
