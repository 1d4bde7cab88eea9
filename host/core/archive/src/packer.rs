//! Chooses the dictionaries of one site's run.
//!
//! A page is sampled each time a stride of bytes has been written, so pages that compress badly are
//! the likeliest to be picked. A full sample joins the dictionary if that makes the next sampled page
//! much smaller. The stride is what the dictionary takes to store, which bounds its share of the bytes.

use std::collections::hash_map::{Entry, HashMap};
use std::sync::{Arc, LazyLock, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, SystemTime};

use anyhow::Result;
use bytes::Bytes;
use jiff::Timestamp;
use pricetrail_model::{Capture, CaptureId, Digest, Period};
use pricetrail_store::Created;
use quick_cache::sync::Cache;

use crate::capture::{encode_capture, inflate, record_to_json};
use crate::dictionary::{self, BySize, Dictionary, MAX_CONTENT, Prepared};
use crate::{Archive, keys};

const SAMPLE_PAGES: usize = 4;
/// Pages may be deleted a day after their retention, and each must have its dictionary until then.
const MAX_AGE: Duration = Duration::from_hours(12);

/// A prepared dictionary takes up to 4 MiB, and a run may have thousands of sites. So a site keeps
/// only what is compressed, and one that finds no room here prepares its dictionary for each page.
static PREPARED: LazyLock<Cache<Digest, Arc<Prepared>, BySize>> =
    LazyLock::new(|| Cache::with_weighter(32, 256 << 20, BySize));

/// Encodes the captures of one site. By default it makes no dictionary.
#[derive(Default)]
pub struct Packer(Option<Mutex<State>>);

#[derive(Default)]
struct State {
    period: Option<Period>,
    in_use: Option<Arc<InUse>>,
    sample: Vec<Packed>,
    /// The size of the sample's bodies.
    sampled: usize,
    stride: usize,
    /// Bytes written since the last sampled page.
    written: usize,
}

struct InUse {
    stored: Bytes,
    sha256: Digest,
    made_at: SystemTime,
    is_durable: futures::lock::Mutex<bool>,
}

impl InUse {
    fn prepared(&self) -> Result<Arc<Prepared>> {
        let prepare = || Ok(Arc::new(Prepared::new(&Dictionary::decode(&self.stored)?.0)));
        PREPARED.get_or_insert_with(&self.sha256, prepare)
    }
}

impl Drop for InUse {
    fn drop(&mut self) {
        PREPARED.remove(&self.sha256);
    }
}

/// An encoded capture, which is ready to be stored.
#[derive(Clone)]
pub struct Packed {
    /// The bytes to store.
    pub object: Bytes,
    dictionary: Option<Arc<InUse>>,
}

impl From<Bytes> for Packed {
    fn from(object: Bytes) -> Self {
        Self { object, dictionary: None }
    }
}

impl Packer {
    /// One that compresses against dictionaries if `is_wanted`, and otherwise with gzip.
    pub fn new(is_wanted: bool) -> Self {
        Self(is_wanted.then(Mutex::default))
    }

    /// This blocks. `deflated` is the body as the site already compressed it, if it did.
    pub fn pack(&self, capture: &Capture, deflated: Option<&[u8]>) -> Result<Packed> {
        self.pack_at(capture, deflated, SystemTime::now())
    }

    fn pack_at(
        &self,
        capture: &Capture,
        deflated: Option<&[u8]>,
        now: SystemTime,
    ) -> Result<Packed> {
        let Some(state) = &self.0 else { return Ok(encode_capture(capture, deflated)?.into()) };
        let state = || lock(state, capture.record.id.period, now);
        let in_use = state().in_use.clone();
        let record = record_to_json(&capture.record)?;
        let pack = |body: &[u8], in_use: Arc<InUse>| Packed {
            object: dictionary::join(in_use.sha256, &record, body),
            dictionary: Some(in_use),
        };
        let packed = match in_use.clone() {
            Some(in_use) => pack(&in_use.prepared()?.compress(&capture.body)?, in_use),
            None => encode_capture(capture, deflated)?.into(),
        };
        let size = packed.object.len();
        let Some(sample) = state().note(&packed, capture.body.len()) else {
            return Ok(packed);
        };
        let content = content(in_use.as_deref(), &sample, now)?;
        let prepared = Prepared::new(&content);
        let body = prepared.compress(&capture.body)?;
        if 10 * (record.len() + body.len()) > 7 * size {
            return Ok(packed);
        }
        let stored = dictionary::encode(&content)?;
        let (sha256, is_durable) = (Digest::of(&stored), false.into());
        PREPARED.insert(sha256, prepared.into());
        let renewed = Arc::new(InUse { stored, sha256, made_at: now, is_durable });
        let mut state = state();
        (state.stride, state.in_use) = (2 * renewed.stored.len(), Some(renewed.clone()));
        Ok(pack(&body, renewed))
    }
}

/// A dictionary is kept with its period, and serves no other.
fn lock(state: &Mutex<State>, period: Period, now: SystemTime) -> MutexGuard<'_, State> {
    let mut state = state.lock().unwrap_or_else(PoisonError::into_inner);
    let is_old = |it: &Arc<InUse>| now.duration_since(it.made_at).is_ok_and(|age| age > MAX_AGE);
    if state.period != Some(period) || state.in_use.as_ref().is_some_and(is_old) {
        *state = State { period: Some(period), ..State::default() };
    }
    state
}

impl State {
    /// Counts a page whose body has `length` bytes, and gives a full sample to try on it.
    fn note(&mut self, page: &Packed, length: usize) -> Option<Vec<Packed>> {
        let size = page.object.len();
        self.written += size;
        if self.written < self.stride {
            return None;
        }
        self.written = 0;
        if self.sample.len() < SAMPLE_PAGES && self.sampled < MAX_CONTENT {
            self.sample.push(page.clone());
            self.sampled += length;
            return None;
        }
        self.sampled = 0;
        // Pages that have nothing in common are tried less often.
        self.stride = self.stride.max(8 * size);
        Some(std::mem::take(&mut self.sample))
    }
}

/// The sample, after as much of the last dictionary as fits, which may have other kinds of page.
fn content(last: Option<&InUse>, sample: &[Packed], now: SystemTime) -> Result<Vec<u8>> {
    let mut decoded = HashMap::new();
    for it in sample.iter().filter_map(|page| page.dictionary.as_deref()).chain(last) {
        if let Entry::Vacant(entry) = decoded.entry(it.sha256) {
            entry.insert(Dictionary::decode(&it.stored)?);
        }
    }
    let content_of =
        |it: Option<&InUse>| it.map(|it| decoded[&it.sha256].clone()).unwrap_or_default();
    let mut pages = content_of(last).0.to_vec();
    for Packed { object, dictionary } in sample {
        let body = inflate(object, &content_of(dictionary.as_deref()))?.body;
        pages.extend_from_slice(&body[..body.len().min(MAX_CONTENT)]);
    }
    // The same pages on another day make another object, which lasts as long as its own captures.
    // The line also keeps zstd from taking a page's first bytes for those of a trained dictionary.
    let made_at = format!("{}\n", Timestamp::try_from(now)?);
    Ok([made_at.as_bytes(), &pages[pages.len().saturating_sub(MAX_CONTENT)..]].concat())
}

impl Archive {
    /// Makes an encoded capture durable, after its dictionary. If its slot was taken, gives the
    /// object that stands there: that one is the capture.
    pub async fn put_capture(
        &self,
        id: &CaptureId,
        imported: bool,
        packed: Packed,
    ) -> Result<Option<Bytes>> {
        if let Some(dictionary) = packed.dictionary
            && let mut is_durable = dictionary.is_durable.lock().await
            && !*is_durable
        {
            for copy in keys::dictionary(&id.site, id.period, dictionary.sha256) {
                self.store.create(&copy, dictionary.stored.clone()).await?;
            }
            *is_durable = true;
        }
        let key = keys::capture(id, imported);
        match self.store.create(&key, packed.object).await? {
            Created::New => Ok(None),
            Created::Exists => self.get_required(&key).await.map(Some),
        }
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;
    use crate::capture::tests::capture;
    use crate::dictionary_of;

    /// 40 KB of a template, and 1 KB of its own.
    fn page(template: usize, number: usize) -> Capture {
        let own = (0..16).map(|line| format!("{number} {line}"));
        let lines = (0..640).map(|line| format!("{template}.{line}")).chain(own);
        capture(String::from_iter(lines.map(|it| Digest::of(it).to_string())).into(), None)
    }

    /// The size of the last ten objects, and the number of dictionaries.
    fn pack(templates: impl Iterator<Item = usize>) -> (usize, usize) {
        let packer = Packer::new(true);
        let pack = |(number, template)| packer.pack(&page(template, number), None).unwrap().object;
        let objects = Vec::from_iter(templates.enumerate().map(pack));
        let used = HashSet::<_>::from_iter(objects.iter().filter_map(|it| dictionary_of(it)));
        (objects.iter().rev().take(10).map(Bytes::len).sum(), used.len())
    }

    #[test]
    fn a_dictionary_is_renewed_only_when_pages_drift() {
        let (steady, used) = pack((0..400).map(|_| 0));
        assert!(steady < 15_000 && used == 1, "{steady} bytes with {used}");
        let (redesigned, used) = pack((0..80).map(|number| number / 40));
        assert!(redesigned < 15_000 && used == 2, "{redesigned} bytes with {used}");
        let (mixed, _) = pack((0..120).map(|number| if number < 10 { 0 } else { number % 3 }));
        assert!(mixed < 15_000, "{mixed} bytes");
        assert_eq!(pack(0..60).1, 0, "pages with nothing in common");
    }

    #[test]
    fn all_of_a_large_page_is_found_in_its_dictionary() {
        let lines = (0..28_000).map(|line: u32| Digest::of(line.to_le_bytes()).to_string());
        let (packer, page) = (Packer::new(true), capture(String::from_iter(lines).into(), None));
        let sizes = [(); 3].map(|()| packer.pack(&page, None).unwrap().object.len());
        assert!(sizes[2] < 5_000, "{sizes:?}");
    }

    #[test]
    fn a_dictionary_that_lost_its_room_is_prepared_again() {
        let packer = Packer::new(true);
        let pack = |number| packer.pack(&page(99, number), None).unwrap().object;
        let before = (0..6).map(pack).collect::<Vec<_>>().remove(5);
        assert!(PREPARED.remove(&dictionary_of(&before).unwrap()).is_some());
        assert_eq!(pack(5), before);
    }

    #[test]
    fn a_later_run_does_not_take_up_the_dictionary_of_the_same_pages() {
        let made = [0, 48].map(|hours| {
            let (packer, now) =
                (Packer::new(true), SystemTime::now() + Duration::from_hours(hours));
            let pack = |number| packer.pack_at(&page(0, number), None, now).unwrap().object;
            (0..6).filter_map(|number| dictionary_of(&pack(number))).next().unwrap()
        });
        assert_ne!(made[0], made[1]);
    }

    #[test]
    fn a_dictionary_serves_one_period_for_half_a_day() {
        let (packer, start) = (Packer::new(true), SystemTime::now());
        let uses_one = |capture: &Capture, hours| {
            let packed = packer.pack_at(capture, None, start + Duration::from_hours(hours));
            packed.unwrap().dictionary.is_some()
        };
        let used = [0, 0, 0, 0, 0, 11, 13, 13, 13, 13, 13].into_iter().enumerate();
        let used = used.map(|(number, hours)| u8::from(uses_one(&page(0, number), hours)));
        assert_eq!(Vec::from_iter(used), [0, 0, 0, 0, 1, 1, 0, 0, 0, 0, 1]);
        let mut later = page(0, 20);
        later.record.id.period = "2027-W02".parse().unwrap();
        assert!(!uses_one(&later, 13));
    }
}
