//! The published views, and the pointer that names them.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, Result};
use bytes::Bytes;
use jiff::Timestamp;
use pricetrail_model::Digest;
use pricetrail_store::{Store, WorkStore};
use serde::{Deserialize, Serialize};

use crate::{Engine, Inputs};

const MARTS: &str = "marts/";

/// One version of all `dash_*` views. Its files never change, and stay until two later versions
/// are out, so a reader that has just read the pointer finds them.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Publication {
    /// The name of its folder under `marts/`.
    pub version: String,
    /// When it was published.
    pub published_at: Timestamp,
    /// What built it.
    pub engine: Engine,
    /// What it was built from. Version 0.1.0 did not say.
    pub inputs: Option<Inputs>,
    /// The views, by name.
    pub views: BTreeMap<String, View>,
}

/// A view's rows, sorted within and across its files.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct View {
    /// The columns that they are sorted by: ascending, text by its bytes, nulls last.
    pub sorted_by: Vec<String>,
    /// At least one, even for no rows.
    pub files: Vec<Part>,
}

/// One Parquet file of a view.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Part {
    /// Its place in the version's folder.
    pub path: String,
    /// Its number of rows.
    pub rows: u64,
    /// The `sorted_by` values of its first row as text, by which a reader picks a file.
    pub first: Vec<Option<String>>,
    /// The digest of its bytes. Version 0.1.0 gave none.
    #[serde(default)]
    pub sha256: Option<Digest>,
    /// In a view that is published in parts, a digest of all that its rows depend on.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub revision: Option<Digest>,
}

impl View {
    /// Its number of rows.
    pub fn rows(&self) -> u64 {
        self.files.iter().map(|file| file.rows).sum()
    }

    /// The views that the project's script wrote into `exported`.
    pub(crate) async fn all_in(exported: &Path) -> Result<BTreeMap<String, Self>> {
        Ok(serde_json::from_slice(&read(exported, "views.json").await?)?)
    }
}

impl Publication {
    /// The key of the pointer, which is this type as JSON, and is written after all that it names.
    pub const POINTER: &str = "marts/current.json";

    /// The latest one, if `transform` has ever finished.
    pub async fn current(work: &Store) -> Result<Option<Self>> {
        let Some(pointer) = work.get(Self::POINTER).await? else { return Ok(None) };
        serde_json::from_slice(&pointer).with_context(|| {
            format!("{} is damaged; run `pricetrail transform`", work.locate(Self::POINTER))
        })
    }

    /// The key of its folder in the work store.
    pub fn folder(&self) -> String {
        format!("{MARTS}{}/", self.version)
    }

    /// The key of one of its files in the work store.
    pub fn key(&self, file: &Part) -> String {
        self.folder() + &file.path
    }

    /// The bytes of one of its files, unless that is lost or damaged.
    async fn sound(&self, work: &Store, file: &Part) -> Result<Option<Bytes>> {
        let bytes = work.get(&self.key(file)).await?;
        Ok(bytes.filter(|bytes| Some(Digest::of(bytes)) == file.sha256))
    }

    /// Whether all its files are as they were published.
    pub(crate) async fn is_sound(&self, work: &Store) -> Result<bool> {
        for file in self.views.values().flat_map(|view| &view.files) {
            if self.sound(work, file).await?.is_none() {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// Puts its sound parts into `exported`, where the project's script keeps those that are current.
    pub(crate) async fn hand_on(&self, work: &Store, exported: &Path) -> Result<()> {
        let mut kept: BTreeMap<&str, Vec<&Part>> = BTreeMap::new();
        for (name, view) in &self.views {
            let mut damaged = Vec::new();
            for file in view.files.iter().filter(|file| file.revision.is_some()) {
                // The pointer is read from a shared store, and must not name a place outside.
                let is_within = Path::new(&file.path).parent() == Some(Path::new(name))
                    && name.chars().all(|letter| letter.is_ascii_lowercase() || letter == '_');
                match self.sound(work, file).await?.filter(|_| is_within) {
                    Some(bytes) => {
                        tokio::fs::create_dir_all(exported.join(name)).await?;
                        tokio::fs::write(exported.join(&file.path), bytes).await?;
                    }
                    None => damaged.push(file.revision),
                }
            }
            let is_kept =
                |file: &&Part| file.revision.is_some() && !damaged.contains(&file.revision);
            kept.insert(name, view.files.iter().filter(is_kept).collect());
        }
        Ok(tokio::fs::write(exported.join("kept.json"), serde_json::to_vec(&kept)?).await?)
    }

    /// Publishes what the project's script wrote into `exported`.
    pub(crate) async fn publish(
        work: &WorkStore,
        engine: Engine,
        inputs: Inputs,
        exported: &Path,
    ) -> Result<Self> {
        let published_at = Timestamp::now();
        let version = published_at.strftime("%Y%m%dT%H%M%S%.6fZ").to_string();
        let mut views = View::all_in(exported).await?;
        let inputs = Some(inputs);
        let mut new = Self { version, published_at, engine, inputs, views: BTreeMap::new() };
        // A damaged pointer is about to be replaced, and no reader can be following it.
        let previous = Self::current(work).await.ok().flatten();

        for file in views.values_mut().flat_map(|view| &mut view.files) {
            let bytes = read(exported, &file.path).await?;
            file.sha256 = Some(Digest::of(&bytes));
            work.put(&new.key(file), bytes.into()).await?;
        }
        new.views = views;
        work.put(Self::POINTER, serde_json::to_vec_pretty(&new)?.into()).await?;

        let kept: Vec<String> = previous.iter().chain([&new]).map(Self::folder).collect();
        for key in work.list(MARTS).await? {
            if key != Self::POINTER && !kept.iter().any(|folder| key.starts_with(folder)) {
                work.delete(&key).await?;
            }
        }
        Ok(new)
    }
}

async fn read(exported: &Path, name: &str) -> Result<Vec<u8>> {
    let path = exported.join(name);
    tokio::fs::read(&path).await.with_context(|| format!("cannot read {}", path.display()))
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    #[tokio::test]
    async fn the_pointer_names_only_whole_versions_and_two_are_kept() {
        let folder = tempfile::tempdir().unwrap();
        let work = WorkStore::open("work", folder.path()).await.unwrap();
        let views =
            r#"{"dash_a": {"sorted_by": [], "files": [{"path": "a", "rows": 0, "first": []}]}}"#;
        fs::write(folder.path().join("views.json"), views).unwrap();
        fs::write(folder.path().join("a"), "rows").unwrap();
        let publish =
            || Publication::publish(&work, Engine::DuckDb, Inputs::default(), folder.path());

        publish().await.unwrap();
        let (second, third) = (publish().await.unwrap(), publish().await.unwrap());
        fs::remove_file(folder.path().join("a")).unwrap();
        publish().await.unwrap_err();

        let kept = [second.folder() + "a", third.folder() + "a", Publication::POINTER.to_owned()];
        assert_eq!(work.list(MARTS).await.unwrap(), kept);
        assert_eq!(Publication::current(&work).await.unwrap(), Some(third));
    }
}
