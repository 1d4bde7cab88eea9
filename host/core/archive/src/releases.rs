//! Each site's append-only log of published parsers and rollbacks.

use anyhow::{Context, Result, ensure};
use bytes::Bytes;
use futures::{StreamExt, TryStreamExt, stream};
use jiff::Timestamp;
use pricetrail_model::{Digest, Release, ReleaseChoice, SiteId, UsageError, Version};
use pricetrail_store::Created;
use serde::{Deserialize, Serialize};

use crate::{Archive, CONCURRENT_READS, Chain, Marker, Signature, from_versioned_json, keys};

const FORMAT: u32 = 1;

/// The contents of a release, published or not.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Parser {
    /// The Wasm component.
    pub module: Bytes,
    /// The selectors file, which may be empty.
    pub selectors: String,
}

impl Parser {
    /// Whether `release` holds exactly this.
    pub fn is(&self, release: &Release) -> bool {
        (Digest::of(&self.module), Digest::of(&self.selectors))
            == (release.module, release.selectors)
    }
}

/// What an entry of the log did.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum LogAction {
    /// Made a new release, and put it in force.
    Publish,
    /// Put an earlier release in force again.
    Rollback,
}

/// One entry of a release log.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct LogEntry {
    /// The version of this format.
    pub format: u32,
    /// The site.
    pub site: SiteId,
    /// Its place in the log, from 1.
    pub sequence: u64,
    /// The SHA-256 of the entry before it.
    pub previous: Option<Digest>,
    /// When it was written.
    pub at: Timestamp,
    /// What it did.
    pub action: LogAction,
    /// The release in force from then on.
    pub release: Release,
    /// Who and why.
    #[serde(flatten)]
    pub signature: Signature,
}

impl LogEntry {
    /// The bytes that are stored for it.
    pub fn encode(&self) -> Result<Bytes> {
        Ok((serde_json::to_string_pretty(self)? + "\n").into())
    }
}

/// A site's release log as it was read.
#[derive(Clone, Debug)]
pub struct ReleaseLog {
    site: SiteId,
    entries: Vec<LogEntry>,
    digests: Vec<Digest>,
}

impl ReleaseLog {
    /// A log from its stored entries, oldest first, whose chain it checks.
    pub fn decode(
        site: SiteId,
        entries: impl IntoIterator<Item = impl AsRef<[u8]>>,
    ) -> Result<Self> {
        let mut log = Self { site, entries: Vec::new(), digests: Vec::new() };
        entries.into_iter().try_for_each(|bytes| log.push(bytes.as_ref()))?;
        Ok(log)
    }

    /// Its entries, oldest first.
    pub fn entries(&self) -> &[LogEntry] {
        &self.entries
    }

    /// The digest of each entry as it is stored.
    pub fn digests(&self) -> &[Digest] {
        &self.digests
    }

    /// The release last published or rolled back to.
    pub fn latest(&self) -> Option<Release> {
        self.entries.last().map(|entry| entry.release)
    }

    /// The release that was latest at `time`, else the site's first.
    pub fn in_force_at(&self, time: Timestamp) -> Option<Release> {
        self.entries
            .iter()
            .rfind(|entry| entry.at <= time)
            .or(self.entries.first())
            .map(|entry| entry.release)
    }

    /// The release that a user names.
    pub fn resolve(&self, choice: ReleaseChoice) -> Result<Release, UsageError> {
        let found = match choice {
            ReleaseChoice::Latest => self.latest(),
            ReleaseChoice::Pinned(version) => self
                .entries
                .iter()
                .map(|entry| entry.release)
                .find(|release| release.version == version),
        };
        found.ok_or_else(|| {
            UsageError::new(match self.highest() {
                Some(highest) => {
                    format!("{} has no release {choice}: its releases end at {highest}", self.site)
                }
                None => format!(
                    "{0} has no release yet: `pricetrail parser publish {0}` makes one",
                    self.site
                ),
            })
        })
    }

    fn highest(&self) -> Option<Version> {
        self.entries.iter().map(|entry| entry.release.version).max()
    }

    fn push(&mut self, bytes: &[u8]) -> Result<()> {
        let sequence = self.entries.len() as u64 + 1;
        let key = keys::release_entry(&self.site, sequence);
        let entry = from_versioned_json(bytes, FORMAT, |entry: &LogEntry| entry.format)
            .with_context(|| format!("{key} is unreadable"))?;
        ensure!((&entry.site, entry.sequence) == (&self.site, sequence), "{key} is out of place");
        ensure!(
            entry.previous.as_ref() == self.digests.last(),
            "{} was changed: {key} names another",
            keys::release_entry(&self.site, sequence - 1)
        );
        self.entries.push(entry);
        self.digests.push(Digest::of(bytes));
        Ok(())
    }
}

impl Archive {
    /// Reads a site's release log, and checks its chain.
    pub async fn release_log(&self, site: &SiteId) -> Result<ReleaseLog> {
        let folder = keys::release_log(site);
        let last = self
            .store
            .list(&folder)
            .await?
            .iter()
            .filter_map(|key| keys::sequence(&folder, key))
            .max();
        let entries =
            stream::iter(1..=last.unwrap_or_default())
                .map(|sequence| async move {
                    self.get_required(&keys::release_entry(site, sequence)).await
                })
                .buffered(CONCURRENT_READS);
        ReleaseLog::decode(site.clone(), entries.try_collect::<Vec<_>>().await?)
    }

    /// The module of a release, checked against its digest.
    pub async fn module(&self, release: &Release) -> Result<Bytes> {
        self.get_verified(&keys::module(release.module), release.module).await
    }

    /// The selectors of a release, checked against their digest.
    pub async fn selectors(&self, release: &Release) -> Result<String> {
        let bytes =
            self.get_verified(&keys::selectors(release.selectors), release.selectors).await?;
        Ok(String::from_utf8(bytes.into())?)
    }

    /// Stores `parser` as the version after `log`'s highest. Gives `None` if someone else extended
    /// the log first; either way `log` gains the entry that took the place.
    pub async fn publish(
        &self,
        log: &mut ReleaseLog,
        parser: &Parser,
        signature: Signature,
        at: Timestamp,
    ) -> Result<Option<Release>> {
        let (module, selectors) = (Digest::of(&parser.module), Digest::of(&parser.selectors));
        self.store
            .create(&keys::release_marker(&log.site, module, selectors), Bytes::new())
            .await?;
        self.store_once(keys::module(module), module, parser.module.clone()).await?;
        self.store_once(keys::selectors(selectors), selectors, parser.selectors.clone().into())
            .await?;
        let release = Release {
            version: log.highest().map_or(Version::FIRST, Version::next),
            module,
            selectors,
        };
        Ok(self
            .extend_log(log, LogAction::Publish, release, signature, at)
            .await?
            .then_some(release))
    }

    /// Puts an earlier release in force again. Gives `false` if someone else extended the log first.
    pub async fn roll_back(
        &self,
        log: &mut ReleaseLog,
        to: Release,
        signature: Signature,
        at: Timestamp,
    ) -> Result<bool> {
        self.extend_log(log, LogAction::Rollback, to, signature, at).await
    }

    /// Every site shares the engine, so a process stores and checks it once, not once per site.
    async fn store_once(&self, key: String, sha256: Digest, bytes: Bytes) -> Result<()> {
        let mut stored = self.stored_parts.lock().await;
        if !stored.contains(&key) {
            if self.store.create(&key, bytes).await? == Created::Exists {
                self.get_verified(&key, sha256).await?;
            }
            stored.insert(key);
        }
        Ok(())
    }

    async fn extend_log(
        &self,
        log: &mut ReleaseLog,
        action: LogAction,
        release: Release,
        signature: Signature,
        at: Timestamp,
    ) -> Result<bool> {
        let (site, sequence) = (log.site.clone(), log.entries.len() as u64 + 1);
        let key = keys::release_entry(&site, sequence);
        let entry = LogEntry {
            format: FORMAT,
            site,
            sequence,
            previous: log.digests.last().copied(),
            at,
            action,
            release,
            signature,
        };
        let ours = entry.encode()?;
        let stored = match self.store.create(&key, ours.clone()).await? {
            Created::New => ours.clone(),
            Created::Exists => self.get_required(&key).await?,
        };
        log.push(&stored)?;
        if stored == ours {
            let seals = Chain::Releases(entry.site).seals();
            Marker { sequence, sha256: Digest::of(&ours) }.seal(&self.store, &seals).await;
        }
        Ok(stored == ours)
    }
}
