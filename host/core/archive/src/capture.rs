//! A capture as one object. By default that is a gzip member: the body, with its record in the
//! header's extra field. `dictionary` has the other kind.

use std::collections::{BTreeMap, HashSet};
use std::io::{Read, Write};

use anyhow::{Context, Result, ensure};
use bytes::Bytes;
use flate2::bufread::GzDecoder;
use flate2::{Compression, GzBuilder};
use pricetrail_model::{Capture, CaptureId, CaptureRecord, Digest, Period, Release, SiteId};

use crate::dictionary::Frames;
use crate::{Archive, CaptureEntry, Damaged, Dictionary, from_versioned_json, keys};

/// The two bytes that name our subfield (RFC 1952, section 2.3.1.1).
const SUBFIELD: [u8; 2] = *b"PT";
/// The whole extra field cannot pass 65,535 bytes.
const MAX_RECORD: usize = 60 << 10;
/// The fixed part of a gzip header, and the length of its extra field.
const FIXED_HEADER: usize = 12;
/// Product pages come out a sixth larger than at level 6, which would cost more than the parse.
pub(crate) const LEVEL: Compression = Compression::new(2);
/// Above any `max_body`, and it keeps a forged object from filling the memory.
pub(crate) const MAX_BODY: u64 = 1 << 30;

/// The bytes to store. `deflated` is the body as the site already compressed it, if it did.
pub(crate) fn encode_capture(capture: &Capture, deflated: Option<&[u8]>) -> Result<Bytes> {
    let record = record_to_json(&capture.record)?;
    let extra = [&SUBFIELD[..], &(record.len() as u16).to_le_bytes(), &record].concat();
    let name = file_name(&capture.record);
    let header_length = FIXED_HEADER + extra.len() + name.len() + 1;

    let buffer =
        Vec::with_capacity(header_length + deflated.map_or(capture.body.len() / 4, <[u8]>::len));
    let seconds = u32::try_from(capture.record.page.captured_at.as_second()).unwrap_or_default();
    let mut encoder =
        GzBuilder::new().mtime(seconds).extra(extra).filename(name).write(buffer, LEVEL);
    if deflated.is_none() {
        encoder.write_all(&capture.body)?;
    }
    let mut object = encoder.finish()?;
    if let Some(deflated) = deflated {
        object.truncate(header_length);
        object.extend_from_slice(deflated);
    }
    Ok(object.into())
}

pub(crate) fn record_to_json(record: &CaptureRecord) -> Result<Vec<u8>> {
    let json = serde_json::to_vec(record)?;
    ensure!(
        json.len() <= MAX_RECORD,
        "its URLs, request body and context are over the limit of 60 KiB"
    );
    Ok(json)
}

/// The record alone, which costs no decompression.
pub fn decode_record(object: &[u8]) -> Result<CaptureRecord> {
    let json = record_json(object).context("it has no capture record")?;
    from_versioned_json(json, CaptureRecord::FORMAT, |record: &CaptureRecord| record.format)
        .context("its record is unreadable")
}

/// The release that the record names, at a fraction of the cost of the whole record.
pub fn decode_release(object: &[u8]) -> Option<Release> {
    #[derive(serde::Deserialize)]
    struct Record {
        release: Release,
    }

    serde_json::from_slice(record_json(object)?).ok().map(|record: Record| record.release)
}

fn record_json(object: &[u8]) -> Option<&[u8]> {
    if let Some(frames) = Frames::of(object) {
        return Some(frames.record);
    }
    // Our subfield is the first in the header's extra field.
    let subfield = object.get(FIXED_HEADER..)?.strip_prefix(&SUBFIELD)?;
    let (length, rest) = subfield.split_first_chunk()?;
    rest.get(..u16::from_le_bytes(*length).into())
}

/// The record and the body, which is checked against the record.
pub fn decode_capture(object: &[u8], dictionary: &Dictionary) -> Result<Capture> {
    let capture = inflate(object, dictionary)?;
    ensure!(
        Digest::of(&capture.body) == capture.record.body_sha256,
        "its body is not the one that its record names"
    );
    Ok(capture)
}

pub(crate) fn inflate(object: &[u8], dictionary: &Dictionary) -> Result<Capture> {
    let record = decode_record(object)?;
    if let Some(frames) = Frames::of(object) {
        let body = frames.decompress(dictionary).context("its body does not decompress")?;
        return Ok(Capture { record, body: body.into() });
    }
    let stated_size = object.last_chunk().map_or(0, |size| u32::from_le_bytes(*size) as usize);
    let mut body = Vec::with_capacity(stated_size.min(object.len() * 64) + 1);
    GzDecoder::new(object)
        .take(MAX_BODY)
        .read_to_end(&mut body)
        .context("its body does not decompress")?;
    Ok(Capture { record, body: body.into() })
}

/// What `gunzip --name` calls the body: `2027-01-04T061500Z.html`.
fn file_name(record: &CaptureRecord) -> String {
    let content_type = record.page.header("content-type").unwrap_or("html").to_ascii_lowercase();
    let ending = [("html", "html"), ("json", "json"), ("xml", "xml"), ("text/", "txt")]
        .into_iter()
        .find_map(|(word, ending)| content_type.contains(word).then_some(ending));
    format!("{}.{}", record.page.captured_at.strftime("%Y-%m-%dT%H%M%SZ"), ending.unwrap_or("bin"))
}

impl CaptureEntry {
    /// What a manifest says of `object`, which holds `record`.
    pub fn new(record: &CaptureRecord, object: &[u8]) -> Self {
        Self {
            id: record.id.clone(),
            sha256: Digest::of(object),
            url: record.page.request.url.clone(),
            captured_at: record.page.captured_at,
            imported: record.imported_from.is_some(),
            repeats: record.repeats.clone(),
            shape: None,
        }
    }

    /// Where the capture is stored.
    pub fn key(&self) -> String {
        keys::capture(&self.id, self.imported)
    }

    /// Decodes the stored `object`, if it is the one that was committed.
    pub fn decode(&self, object: &[u8], dictionary: &Dictionary) -> Result<Capture> {
        ensure!(
            Digest::of(object) == self.sha256,
            Damaged(format!("{} was changed: its SHA-256 is not {}", self.key(), self.sha256))
        );
        // That digest covers the body too, at a fifth of the cost of hashing it inflated.
        inflate(object, dictionary).with_context(|| format!("{} is damaged", self.key()))
    }
}

impl Archive {
    /// Says which imported captures are about to be stored, so that an audit can tell those of an
    /// import that was killed from pages that were slipped in.
    pub async fn announce_import<'a>(
        &self,
        ids: impl Iterator<Item = &'a CaptureId>,
    ) -> Result<()> {
        let mut lists: BTreeMap<String, String> = BTreeMap::new();
        for id in ids {
            *lists.entry(keys::import_markers(&id.site, id.period)).or_default() +=
                &(keys::capture(id, true) + "\n");
        }
        for (folder, list) in lists {
            self.store.create(&format!("{folder}{}", Digest::of(&list)), list.into()).await?;
        }
        Ok(())
    }

    /// The keys that imports into one period have announced.
    pub async fn announced_imports(
        &self,
        site: &SiteId,
        period: Period,
    ) -> Result<HashSet<String>> {
        let mut announced = HashSet::new();
        for key in self.store.list(&keys::import_markers(site, period)).await? {
            let list = self.get_required(&key).await?;
            if key.ends_with(&Digest::of(&list).to_string()) {
                announced.extend(String::from_utf8_lossy(&list).lines().map(str::to_owned));
            }
        }
        Ok(announced)
    }
}

#[cfg(test)]
pub(crate) mod tests {
    use pricetrail_model::{Market, Page, Response, Version};
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;
    use crate::{SiteAnswer, decode_answers, with_answers};

    pub(crate) fn capture(body: Vec<u8>, context: Option<String>) -> Capture {
        let mut page = Page::local(
            "https://example.com/a".parse().unwrap(),
            "2027-01-04T06:15:00Z".parse().unwrap(),
            Market::default(),
        );
        page.request.context = context;
        let record = CaptureRecord {
            format: 1,
            id: CaptureId::live(
                "shop".parse().unwrap(),
                "2027-W01".parse().unwrap(),
                &page.request,
            ),
            site_origin: "https://example.com".parse().unwrap(),
            page,
            body_sha256: Digest::of(&body),
            release: Release {
                version: Version::FIRST,
                module: Digest::of("m"),
                selectors: Digest::of("s"),
            },
            imported_from: None,
            repeats: None,
            in_session: false,
            answers_at: None,
            simulated: false,
        };
        Capture { record, body: body.into() }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(2), cases: 64, ..Default::default() })]

        #[test]
        fn any_capture_comes_back_whole(body: Vec<u8>, context: Option<String>, precompressed: bool) {
            let mut sent = flate2::write::GzEncoder::new(Vec::new(), Compression::best());
            sent.write_all(&body).unwrap();
            let sent = sent.finish().unwrap();
            let capture = capture(body, context);
            let object = encode_capture(&capture, precompressed.then(|| &sent[10..])).unwrap();
            let read = decode_capture(&object, &Dictionary::default()).unwrap();
            prop_assert_eq!(decode_release(&object), Some(capture.record.release));
            prop_assert_eq!((read.record, read.body), (capture.record, capture.body));
            let decoder = GzDecoder::new(&object[..]);
            prop_assert_eq!(decoder.header().unwrap().filename().unwrap(), b"2027-01-04T061500Z.html");
        }
    }

    #[test]
    fn a_rendered_page_and_its_answers_come_back_apart() {
        let mut capture = capture(b"<p>9.90".into(), None);
        capture.record.answers_at = Some(7);
        let request = &capture.record.page.request;
        let bodies = [&b"{\"price\":\n990}"[..], b"\xff\x00"];
        let answers = bodies.map(|body| {
            let (final_url, headers) = (request.url.clone(), Vec::new());
            let response =
                Response { final_url, status: 200, headers, body: body.into(), deflated: None };
            SiteAnswer::new(request, &response)
        });
        let object = with_answers(encode_capture(&capture, None).unwrap(), &answers).unwrap();
        assert_eq!(decode_capture(&object, &Dictionary::default()).unwrap().body, capture.body);
        let read = decode_answers(&object).unwrap();
        assert_eq!(Vec::from_iter(read.iter().map(|it| it.body().unwrap())), bodies);
    }

    #[test]
    fn a_record_too_large_for_gzip_is_refused() {
        let error =
            encode_capture(&capture(Vec::new(), Some("x".repeat(70_000))), None).unwrap_err();
        assert!(error.to_string().contains("60 KiB"));
    }

    #[test]
    fn a_later_format_is_refused_not_misread() {
        let mut capture = capture(Vec::new(), None);
        capture.record.format = CaptureRecord::FORMAT + 1;
        let object = encode_capture(&capture, None).unwrap();
        let error = decode_capture(&object, &Dictionary::default()).unwrap_err();
        assert!(format!("{error:#}").contains("upgrade Pricetrail"));
    }
}
