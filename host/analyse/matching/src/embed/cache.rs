//! Vectors that earlier runs computed.

use anyhow::Result;
use pricetrail_model::Digest;
use pricetrail_store::WorkStore;
use rustc_hash::FxHashMap;

use crate::embed::{Model, Vectors};
use crate::fingerprint::fingerprint;

/// Vectors are saved this many at a time, so an interrupted run loses a minute or so.
const SHARD: usize = 16_384;
/// Each run adds a shard, and beyond this many more than needed they are packed again.
const MAX_SPARE_SHARDS: usize = 64;

/// A model with the vectors that it has made, kept in a work store if there is one.
pub struct Cache<'a> {
    model: &'a Model,
    work: Option<&'a WorkStore>,
}

/// What [`Cache::embed`] gives.
#[derive(Debug)]
pub struct Embedded {
    /// One for each text.
    pub vectors: Vectors,
    /// How many texts the model had to read.
    pub computed: usize,
}

/// Texts' fingerprints, and their vectors.
type Shard = (Vec<u64>, Vectors);

impl<'a> Cache<'a> {
    /// The vectors of `model`.
    pub fn new(model: &'a Model, work: Option<&'a WorkStore>) -> Self {
        Self { model, work }
    }

    /// The vectors of `texts`. Those of other texts are forgotten in time.
    pub async fn embed(&self, texts: &[String]) -> Result<Embedded> {
        let ids: Vec<u64> = texts.iter().map(|text| fingerprint(text)).collect();
        let mut missing: FxHashMap<u64, &str> =
            ids.iter().copied().zip(texts.iter().map(String::as_str)).collect();
        let (mut known, mut vectors) = (Vec::new(), Vectors::new(self.model.dimensions()));
        let mut shards = Vec::new();
        if let Some(work) = self.work {
            shards = work.list(&self.folder()).await?;
            for key in &shards {
                // A damaged shard costs only the time to compute it again.
                let bytes = work.get(key).await?.filter(|bytes| self.key(bytes) == *key);
                let Some((ids, stored)) =
                    bytes.and_then(|bytes| postcard::from_bytes::<Shard>(&bytes).ok())
                else {
                    continue;
                };
                for (index, id) in
                    ids.into_iter().enumerate().filter(|(_, id)| missing.remove(id).is_some())
                {
                    known.push(id);
                    vectors.push_from(&stored, index);
                }
            }
        }
        let missing: Vec<(u64, &str)> = missing.into_iter().collect();
        for (done, chunk) in (0..).step_by(SHARD).zip(missing.chunks(SHARD)) {
            tracing::info!("embedding texts: {done} of {} done", missing.len());
            let (ids, texts): (Vec<u64>, Vec<&str>) = chunk.iter().copied().unzip();
            let shard = (ids, self.model.embed(&texts)?);
            shards.extend(self.save(&shard).await?);
            known.extend(shard.0);
            (0..chunk.len()).for_each(|index| vectors.push_from(&shard.1, index));
        }
        if shards.len() > known.len() / SHARD + MAX_SPARE_SHARDS {
            self.repack(&known, &vectors, shards).await?;
        }
        let places: FxHashMap<u64, usize> = known.into_iter().zip(0..).collect();
        Ok(Embedded {
            vectors: vectors.select(ids.iter().map(|id| places[id])),
            computed: missing.len(),
        })
    }

    async fn repack(&self, ids: &[u64], vectors: &Vectors, mut old: Vec<String>) -> Result<()> {
        let Some(work) = self.work else { return Ok(()) };
        for (start, ids) in (0..).step_by(SHARD).zip(ids.chunks(SHARD)) {
            let saved =
                self.save(&(ids.to_vec(), vectors.select(start..start + ids.len()))).await?;
            old.retain(|key| Some(key) != saved.as_ref());
        }
        for key in old {
            work.delete(&key).await?;
        }
        Ok(())
    }

    async fn save(&self, shard: &Shard) -> Result<Option<String>> {
        let Some(work) = self.work else { return Ok(None) };
        let bytes = postcard::to_stdvec(shard)?;
        let key = self.key(&bytes);
        work.put(&key, bytes.into()).await?;
        Ok(Some(key))
    }

    fn folder(&self) -> String {
        format!("matching/vectors/{}/", self.model.version())
    }

    fn key(&self, bytes: &[u8]) -> String {
        format!("{}{}", self.folder(), Digest::of(bytes))
    }
}
