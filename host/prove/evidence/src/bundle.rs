//! A bundle's files, and the zip that holds them.

use std::collections::{BTreeMap, HashSet};
use std::io::{Cursor, Read, Write};

use anyhow::{Context, Result, bail, ensure};
use bytes::Bytes;
use pricetrail_archive::keys;
use pricetrail_model::{Digest, ObservationId};
use pricetrail_sandbox::Sandbox;
use serde::Serialize;
use serde_json::Value;
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipArchive, ZipWriter};

use crate::advice_page::advice_page;
use crate::proof_page::proof_page;
use crate::{AdviceProof, Proof, advice};

/// The most that a bundle may hold, packed or unpacked.
pub const MAX_BUNDLE_BYTES: u64 = 1 << 30;

pub(crate) const FORMAT: u64 = 1;
/// Archived objects stand under their own keys in this folder.
const ARCHIVE: &str = "archive/";
const SUMS: &str = "SHA256SUMS";
const CLAIM: &str = "observation.json";
const PAGE: &str = "page.txt";
const REPORT: &str = "report.html";

/// The files of a bundle, by name.
#[derive(Default)]
pub(crate) struct Files(BTreeMap<String, Bytes>);

impl Files {
    pub(crate) fn add(&mut self, name: impl Into<String>, bytes: impl Into<Bytes>) {
        self.0.insert(name.into(), bytes.into());
    }

    pub(crate) fn add_object(&mut self, key: &str, bytes: Bytes) {
        self.add(format!("{ARCHIVE}{key}"), bytes);
    }

    /// The archived objects under `folder`, by key, in order.
    pub(crate) fn objects<'a>(
        &'a self,
        folder: &'a str,
    ) -> impl Iterator<Item = (&'a str, &'a Bytes)> {
        self.0
            .iter()
            .filter_map(|(name, bytes)| Some((name.strip_prefix(ARCHIVE)?, bytes)))
            .filter(move |(key, _)| key.starts_with(folder))
    }

    /// An archived object, if the bundle has it. It must have this digest.
    pub(crate) fn object(&self, key: &str, sha256: Digest) -> Result<Option<&Bytes>> {
        let found = self.0.get(&format!("{ARCHIVE}{key}"));
        ensure!(
            found.is_none_or(|bytes| Digest::of(bytes) == sha256),
            "{ARCHIVE}{key} was altered: its SHA-256 is not {sha256}"
        );
        Ok(found)
    }

    pub(crate) fn required(&self, key: &str, sha256: Digest) -> Result<&Bytes> {
        self.object(key, sha256)?.with_context(|| format!("{ARCHIVE}{key} is missing"))
    }

    pub(crate) fn file(&self, name: &str) -> Result<&Bytes> {
        self.0.get(name).with_context(|| format!("{name} is missing"))
    }

    /// The file that says what the bundle proves.
    pub(crate) fn claim(&self, name: &str) -> Result<Value> {
        let claim: Value = serde_json::from_slice(self.file(name)?)
            .with_context(|| format!("{name} is unreadable"))?;
        let format = &claim["format"];
        ensure!(*format == FORMAT, "it has format {format}, and this Pricetrail reads {FORMAT}");
        Ok(claim)
    }

    pub(crate) fn check_nothing_added(&self, belongs: impl Fn(&str) -> bool) -> Result<()> {
        match self.0.keys().find(|name| ![SUMS, REPORT].contains(&name.as_str()) && !belongs(name))
        {
            Some(name) => bail!("{name} was added"),
            None => Ok(()),
        }
    }

    /// As `sha256sum` prints it.
    fn sums(&self) -> String {
        self.0
            .iter()
            .filter(|(name, _)| *name != SUMS)
            .map(|(name, bytes)| format!("{}  {name}\n", Digest::of(bytes)))
            .collect()
    }

    /// Adds what people read to the archived objects of one price, and packs it all.
    pub(crate) fn pack_price(mut self, proof: &Proof) -> Result<Vec<u8>> {
        self.add(CLAIM, format!("{:#}\n", claim(proof)));
        self.add(PAGE, proof.capture.body.clone());
        self.pack(proof_page(proof))
    }

    pub(crate) fn pack(mut self, report: String) -> Result<Vec<u8>> {
        self.add(REPORT, report);
        self.0.insert(SUMS.into(), self.sums().into());
        let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
        for (name, bytes) in &self.0 {
            let method = if name.ends_with(".gz") || name.ends_with(".zip") {
                CompressionMethod::Stored
            } else {
                CompressionMethod::Deflated
            };
            zip.start_file(
                name,
                SimpleFileOptions::DEFAULT
                    .compression_method(method)
                    .compression_level((method == CompressionMethod::Deflated).then_some(2)),
            )?;
            zip.write_all(bytes)?;
        }
        Ok(zip.finish()?.into_inner())
    }

    pub(crate) fn unpack(zip: &[u8]) -> Result<Self> {
        let mut zip = ZipArchive::new(Cursor::new(zip)).context("it is not a whole zip file")?;
        let mut stated = 0_u64;
        for index in 0..zip.len() {
            stated = stated.saturating_add(zip.by_index_raw(index)?.size());
        }
        ensure!(stated <= MAX_BUNDLE_BYTES, "it unpacks to more than the limit of 1 GiB");
        let mut files = Self::default();
        for index in 0..zip.len() {
            let file = zip.by_index(index)?;
            let (name, size, mut bytes) = (file.name()?.into_owned(), file.size(), Vec::new());
            file.take(size + 1)
                .read_to_end(&mut bytes)
                .with_context(|| format!("{name} is damaged"))?;
            ensure!(bytes.len() as u64 == size, "{name} is damaged: it has not its stated size");
            if !name.ends_with('/') {
                files.0.insert(name, bytes.into());
            }
        }
        files.check_sums()?;
        Ok(files)
    }

    fn check_sums(&self) -> Result<()> {
        let (listed, actual) = (String::from_utf8_lossy(self.file(SUMS)?), self.sums());
        let first_only_in = |sums: &str, other: &str| {
            let other: HashSet<&str> = other.lines().collect();
            let line = sums.lines().find(|line| !other.contains(line))?;
            Some(line.split_once("  ").map_or(SUMS, |(_, name)| name).to_owned())
        };
        if let Some(name) = first_only_in(&actual, &listed) {
            bail!("{name} was altered or added: {SUMS} does not list it so");
        }
        if let Some(name) = first_only_in(&listed, &actual) {
            bail!("{name} is missing");
        }
        ensure!(listed == actual, "{SUMS} was altered");
        Ok(())
    }
}

fn claim(proof: &Proof) -> Value {
    serde_json::json!({ "format": FORMAT, "observation": proof.observation, "readings": proof.readings })
}

/// Whether all that is `claimed` is so. A later release may know fields that a bundle does not.
fn holds(claimed: &Value, proven: &Value) -> bool {
    match (claimed, proven) {
        (Value::Object(claimed), Value::Object(proven)) => claimed
            .iter()
            .all(|(key, claimed)| proven.get(key).is_some_and(|proven| holds(claimed, proven))),
        (Value::Array(claimed), Value::Array(proven)) => {
            claimed.len() == proven.len() && claimed.iter().zip(proven).all(|(a, b)| holds(a, b))
        }
        _ => claimed == proven,
    }
}

/// Whether an archived object has a part in the proof. Manifests and the log are checked as chains.
fn belongs(key: &str, proof: &Proof) -> bool {
    let pages = proof.parents.iter().chain([&proof.capture.record]);
    let mut used = pages
        .map(|record| keys::capture(&record.id, record.imported_from.is_some()))
        .chain(proof.readings.iter().flat_map(|reading| {
            [keys::module(reading.release.module), keys::selectors(reading.release.selectors)]
        }));
    key.starts_with(keys::MANIFESTS)
        || key.starts_with(&keys::release_log(&proof.observation.site))
        || used.any(|used| used == key)
}

/// What a bundle is about.
#[derive(Clone, Debug, Serialize)]
#[serde(untagged)]
pub enum Subject {
    /// One price.
    Price(Box<Proof>),
    /// One recommendation, and the prices behind it.
    Advice(Box<AdviceProof>),
}

impl Subject {
    /// The proof of each price.
    pub fn prices(&self) -> &[Proof] {
        match self {
            Self::Price(proof) => std::slice::from_ref(proof),
            Self::Advice(proof) => &proof.prices,
        }
    }
}

/// A bundle that holds.
#[derive(Clone, Debug)]
pub struct Verified {
    /// What it proves.
    pub subject: Subject,
    /// The report, made anew from what was proved.
    pub report: String,
    /// Whether the bundle's own report is that one. If not, another release wrote it or someone
    /// edited it. Nothing tells which, so it is no part of what was proved.
    pub report_vouched_for: bool,
}

/// Checks a bundle by running its modules on its pages again. An error says what was altered.
///
/// This blocks while a module is compiled.
pub fn verify(zip: &[u8], sandbox: &Sandbox) -> Result<Verified> {
    let files = Files::unpack(zip)?;
    let (report, subject) = if files.0.contains_key(advice::CLAIM) {
        let proof = advice::verify_advice(&files, sandbox)?;
        (advice_page(&proof), Subject::Advice(proof.into()))
    } else {
        let proof = verify_price(&files, sandbox)?;
        (proof_page(&proof), Subject::Price(proof.into()))
    };
    Ok(Verified { report_vouched_for: *files.file(REPORT)? == report, subject, report })
}

pub(crate) fn verify_price(files: &Files, sandbox: &Sandbox) -> Result<Proof> {
    let claimed = files.claim(CLAIM)?;
    let id: ObservationId =
        claimed["observation"]["observation_id"].as_str().unwrap_or_default().parse()?;
    let proof = Proof::establish(files, &id, sandbox)?;
    // Without its readings, a claim could hide a correction.
    ensure!(
        claimed["readings"].is_array() && holds(&claimed, &claim(&proof)),
        "{CLAIM} was altered: the module reads the page otherwise"
    );
    ensure!(*files.file(PAGE)? == proof.capture.body, "{PAGE} was altered: it is not the page");
    files.check_nothing_added(|name| {
        [CLAIM, PAGE].contains(&name)
            || name.strip_prefix(ARCHIVE).is_some_and(|key| belongs(key, &proof))
    })?;
    Ok(proof)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_stated_size_is_checked_before_unpacking_and_then_held_to() {
        let problem = |size: u32| {
            let mut zip = Files::default().pack("x".repeat(1000)).unwrap();
            // The last entry of the zip's directory, and the unpacked size in it.
            let at = zip.windows(4).rposition(|bytes| bytes == b"PK\x01\x02").unwrap() + 24;
            zip[at..at + 4].copy_from_slice(&size.to_le_bytes());
            Files::unpack(&zip).err().map(|error| error.to_string())
        };
        assert_eq!(problem(1000), None);
        assert!(problem(1 << 30).unwrap().contains("limit of 1 GiB"));
        assert!(problem(10).unwrap().contains("report.html is damaged"));
    }

    #[test]
    fn an_older_claim_may_lack_a_field_and_change_none() {
        let proven = json!({ "rows": [{ "price": "1.00", "later": 2 }] });
        assert!(holds(&json!({ "rows": [{ "price": "1.00" }] }), &proven));
        for rows in [json!([{ "price": "2.00" }]), json!([{ "other": 2 }]), json!([])] {
            assert!(!holds(&json!({ "rows": rows }), &proven));
        }
    }
}
