use std::path::Path;

use anyhow::{Context, Result, anyhow, ensure};
use pricetrail_model::{Digest, FieldHasher};
use rayon::prelude::*;
use tokenizers::{Tokenizer, TruncationParams};

use crate::embed::Vectors;
use crate::embed::bert::{Bert, Config};

/// What a model's folder holds.
pub(crate) const FILES: [&str; 4] =
    ["config.json", "1_Pooling/config.json", "tokenizer.json", "model.safetensors"];
/// A name says what a product is long before this, and time grows with length.
const MAX_TOKENS: usize = 64;
/// Enough rows to multiply at full speed, and few enough to stay in the processor's cache.
const BATCH: usize = 16;

/// A BERT model with mean pooling, as sentence-transformers publishes it.
pub struct Model {
    tokenizer: Tokenizer,
    bert: Bert,
    digest: Digest,
}

impl Model {
    /// Loads the model in `folder`.
    pub fn load(folder: &Path) -> Result<Self> {
        Self::read(folder).with_context(|| format!("cannot load the model in {}", folder.display()))
    }

    fn read(folder: &Path) -> Result<Self> {
        let mut hasher = FieldHasher::default();
        hasher.field("arithmetic", "bytes");
        let [config, pooling, tokenizer, weights] = FILES.map(|name| {
            let bytes = std::fs::read(folder.join(name)).context(name)?;
            hasher.field(name, &Digest::of(&bytes).to_string());
            anyhow::Ok(bytes)
        });
        let config: Config = serde_json::from_slice(&config?).context("config.json")?;
        let pooling: serde_json::Value = serde_json::from_slice(&pooling?)?;
        ensure!(
            pooling["pooling_mode_mean_tokens"] == true || pooling["pooling_mode"] == "mean",
            "only a model with mean pooling can be run"
        );
        let max_length = MAX_TOKENS.min(config.max_position_embeddings);
        let bert = Bert::load(config, &weights?)?;
        let mut tokenizer = Tokenizer::from_bytes(tokenizer?).map_err(|error| anyhow!(error))?;
        tokenizer
            .with_padding(None)
            .with_truncation(Some(TruncationParams { max_length, ..Default::default() }))
            .map_err(|error| anyhow!(error))?;
        Ok(Self { tokenizer, bert, digest: hasher.finish() })
    }

    /// Differs between any two models, and any two ways to run one.
    pub fn version(&self) -> String {
        self.digest.short()
    }

    /// The length of a vector.
    pub fn dimensions(&self) -> usize {
        self.bert.config.hidden_size
    }

    /// One vector for each text, computed on every core.
    pub fn embed(&self, texts: &[&str]) -> Result<Vectors> {
        let tokens = |text: &&str| match self.tokenizer.encode_fast(*text, true) {
            Ok(encoding) => Ok(encoding.get_ids().to_vec()),
            Err(error) => Err(anyhow!(error)),
        };
        let batches = texts
            .par_chunks(BATCH)
            .map(|batch| self.bert.encode(&batch.iter().map(tokens).collect::<Result<Vec<_>>>()?));
        let mut vectors = Vectors::new(self.dimensions());
        for vector in batches.collect::<Result<Vec<_>>>()?.into_iter().flatten() {
            vectors.push(&vector.to_vec());
        }
        Ok(vectors)
    }
}
