//! Captures that are compressed against earlier pages of their site, and those dictionaries.
//!
//! Such a capture is three zstd frames. The first two are skippable, and hold the digest of the
//! dictionary and the record. The third is the body.

use std::cell::RefCell;
use std::sync::Arc;

use anyhow::{Context, Result, anyhow, ensure};
use bytes::Bytes;
use pricetrail_model::{CaptureId, Digest, Period, SiteId};
use pricetrail_store::Created;
use quick_cache::Weighter;
use quick_cache::sync::Cache;
use zstd::bulk::Compressor;
use zstd::dict::EncoderDictionary;
use zstd::zstd_safe::{DCtx, get_error_name, get_frame_content_size};

use crate::capture::MAX_BODY;
use crate::{Archive, Damaged, keys};

/// The magic numbers of two kinds of skippable frame (RFC 8878, section 3.1.2).
const DIGEST_FRAME: [u8; 4] = 0x184D_2A51_u32.to_le_bytes();
const RECORD_FRAME: [u8; 4] = 0x184D_2A50_u32.to_le_bytes();
/// Level 5 saves a tenth more, and takes three times as long.
const LEVEL: i32 = 3;
/// The compressor looks only at as much of a dictionary's end as its tables can index. That is this
/// much at [`LEVEL`], and twice as much at the next, whose larger tables are copied for each page.
const INDEXED: usize = 1 << 20;
pub(crate) const MAX_CONTENT: usize = 2 * INDEXED;

/// The content of the dictionary that a capture needs. It is empty for one in gzip.
#[derive(Clone, Default)]
pub struct Dictionary(pub(crate) Bytes);

impl Dictionary {
    /// The reverse of [`encode`].
    pub(crate) fn decode(stored: &[u8]) -> Result<Self> {
        Ok(Self(decompress(stored, &[])?.into()))
    }
}

/// The dictionaries that were read last, by the key of their first copy.
pub(crate) type Dictionaries = Cache<String, Dictionary, BySize>;

#[derive(Clone)]
pub(crate) struct BySize;

impl Weighter<String, Dictionary> for BySize {
    fn weight(&self, _: &String, dictionary: &Dictionary) -> u64 {
        dictionary.0.len() as u64
    }
}

impl Weighter<Digest, Arc<Prepared>> for BySize {
    fn weight(&self, _: &Digest, prepared: &Arc<Prepared>) -> u64 {
        prepared.0.as_cdict().sizeof() as u64
    }
}

pub(crate) fn cache() -> Dictionaries {
    Cache::with_weighter(32, 64 << 20, BySize)
}

/// Pages that are ready to compress others against.
pub(crate) struct Prepared(EncoderDictionary<'static>);

impl Prepared {
    pub(crate) fn new(content: &[u8]) -> Self {
        Self(EncoderDictionary::copy(content, LEVEL + i32::from(content.len() > INDEXED)))
    }

    pub(crate) fn compress(&self, body: &[u8]) -> Result<Vec<u8>> {
        let mut compressor = Compressor::with_prepared_dictionary(&self.0)?;
        // With it, `zstd` notices that it was given the wrong dictionary.
        compressor.include_checksum(true)?;
        Ok(compressor.compress(body)?)
    }
}

/// A dictionary as it is stored.
pub(crate) fn encode(content: &[u8]) -> Result<Bytes> {
    let mut compressor = Compressor::new(LEVEL)?;
    compressor.long_distance_matching(true)?;
    Ok(compressor.compress(content)?.into())
}

/// A capture's object, from its parts.
pub(crate) fn join(dictionary: Digest, record: &[u8], body: &[u8]) -> Bytes {
    let frame =
        |magic: &[u8], held: &[u8]| [magic, &(held.len() as u32).to_le_bytes(), held].concat();
    let digest = frame(&DIGEST_FRAME, dictionary.to_string().as_bytes());
    [&digest, &frame(&RECORD_FRAME, record), body].concat().into()
}

/// The parts of a capture's object.
pub(crate) struct Frames<'a> {
    pub(crate) dictionary: Digest,
    pub(crate) record: &'a [u8],
    body: &'a [u8],
}

impl<'a> Frames<'a> {
    /// `None` for a capture in gzip.
    pub(crate) fn of(object: &'a [u8]) -> Option<Self> {
        let skip = |magic: &[u8], bytes: &'a [u8]| {
            let (length, rest) = bytes.strip_prefix(magic)?.split_first_chunk()?;
            rest.split_at_checked(u32::from_le_bytes(*length) as usize)
        };
        let (digest, rest) = skip(&DIGEST_FRAME, object)?;
        let (record, body) = skip(&RECORD_FRAME, rest)?;
        Some(Self { dictionary: str::from_utf8(digest).ok()?.parse().ok()?, record, body })
    }

    pub(crate) fn decompress(&self, dictionary: &Dictionary) -> Result<Vec<u8>> {
        decompress(self.body, &dictionary.0)
    }
}

thread_local! {
    /// Making one asks the processor what it can do, which is slow in a virtual machine.
    static DECODER: RefCell<DCtx<'static>> = RefCell::new(DCtx::create());
}

fn decompress(frame: &[u8], dictionary: &[u8]) -> Result<Vec<u8>> {
    let size = get_frame_content_size(frame).ok().flatten().context("it states no size")?;
    ensure!(size <= MAX_BODY, "it states a size of {size} bytes");
    let mut content = Vec::with_capacity(size as usize);
    let written =
        DECODER.with_borrow_mut(|it| it.decompress_using_dict(&mut content, frame, dictionary));
    written.map_err(|code| anyhow!(get_error_name(code)))?;
    Ok(content)
}

/// The digest of the dictionary that a capture's object needs, if it needs one.
pub fn dictionary_of(object: &[u8]) -> Option<Digest> {
    Some(Frames::of(object)?.dictionary)
}

impl Archive {
    /// What decoding a capture's object needs. One sound copy of it is enough.
    pub async fn dictionary(&self, id: &CaptureId, object: &[u8]) -> Result<Dictionary> {
        let Some(sha256) = dictionary_of(object) else { return Ok(Dictionary::default()) };
        let [first, second] = keys::dictionary(&id.site, id.period, sha256);
        let read = async {
            let stored = match Damaged::tolerate(self.get_verified(&first, sha256).await)? {
                Ok(stored) => Ok(stored),
                Err(_) => Damaged::tolerate(self.get_verified(&second, sha256).await)?,
            };
            let lost = |_| Damaged(format!("{id} needs {first}, of which no sound copy is left"));
            Dictionary::decode(&stored.map_err(lost)?)
        };
        self.dictionaries.get_or_insert_async(&first, read).await
    }

    /// Stores a dictionary's lost copy anew from its other one, and gives the keys.
    pub async fn restore_dictionaries(&self, site: &SiteId, period: Period) -> Result<Vec<String>> {
        let (listed, mut restored) =
            (self.store.list(&keys::dictionaries(site, period)).await?, Vec::new());
        for key in &listed {
            if let Some(sha256) = keys::dictionary_at(key)
                && let copies = keys::dictionary(site, period, sha256)
                && let Some(lost) = copies.into_iter().find(|copy| !listed.contains(copy))
                && let Ok(stored) = Damaged::tolerate(self.get_verified(key, sha256).await)?
                && self.store.create(&lost, stored).await? == Created::New
            {
                restored.push(lost);
            }
        }
        Ok(restored)
    }
}
