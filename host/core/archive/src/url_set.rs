//! The URLs that discovery listed for a period.

use std::io::{BufReader, BufWriter, Write};
use std::num::NonZeroU16;

use anyhow::{Context, Result};
use bytes::Bytes;
use flate2::Compression;
use flate2::bufread::GzDecoder;
use flate2::write::GzEncoder;
use pricetrail_model::{Period, Request, SiteId};
use serde::{Deserialize, Serialize};

use crate::{Archive, AttachmentKind, UrlSetEntry, keys};

/// One request that a period should collect.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ListedUrl {
    /// The request.
    #[serde(flatten)]
    pub request: Request,
    /// The last earlier period that collected it, if it has been listed ever since.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub last_collected: Option<Period>,
    /// Which entry of the row's `start` led to it, counting from 1, if there are several.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub source: Option<NonZeroU16>,
}

/// A period's URLs, stored as gzipped JSON Lines.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct UrlSet(pub Vec<ListedUrl>);

impl UrlSet {
    /// The bytes to store.
    pub fn encode(&self) -> Result<Bytes> {
        let mut out = BufWriter::new(GzEncoder::new(Vec::new(), Compression::new(3)));
        for listed in &self.0 {
            serde_json::to_writer(&mut out, listed)?;
            out.write_all(b"\n")?;
        }
        Ok(out.into_inner()?.finish()?.into())
    }
}

impl Archive {
    /// The set of URLs that a manifest of `period` names.
    pub async fn url_set(
        &self,
        site: &SiteId,
        period: Period,
        entry: &UrlSetEntry,
    ) -> Result<UrlSet> {
        let key = keys::attachment(site, period, AttachmentKind::Urls, entry.sha256);
        let bytes = self.get_verified(&key, entry.sha256).await?;
        let lines =
            serde_json::Deserializer::from_reader(BufReader::new(GzDecoder::new(&bytes[..])));
        lines
            .into_iter()
            .collect::<Result<_, _>>()
            .map(UrlSet)
            .with_context(|| format!("{key} is unreadable"))
    }
}
