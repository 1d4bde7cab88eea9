//! The copy of `dbt/` in the binary.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use include_dir::{Dir, include_dir};
use pricetrail_model::{Digest, FieldHasher};

pub(crate) const SCRIPT: &str = "scripts/transform.py";
pub(crate) const REQUIREMENTS: (&str, &str) =
    ("requirements.txt", include_str!("../../../../dbt/requirements.txt"));
pub(crate) const BIGQUERY_REQUIREMENTS: (&str, &str) =
    ("requirements-bigquery.txt", include_str!("../../../../dbt/requirements-bigquery.txt"));

// Named one by one, since dbt leaves its own folders beside them in a checkout.
const FILES: [(&str, &str); 5] = [
    ("dbt_project.yml", include_str!("../../../../dbt/dbt_project.yml")),
    ("profiles.yml", include_str!("../../../../dbt/profiles.yml")),
    (SCRIPT, include_str!("../../../../dbt/scripts/transform.py")),
    ("scripts/publishing.py", include_str!("../../../../dbt/scripts/publishing.py")),
    ("scripts/windows.py", include_str!("../../../../dbt/scripts/windows.py")),
];
static FOLDERS: [(&str, Dir<'_>); 3] = [
    ("macros", include_dir!("$CARGO_MANIFEST_DIR/../../../dbt/macros")),
    ("models", include_dir!("$CARGO_MANIFEST_DIR/../../../dbt/models")),
    ("tests", include_dir!("$CARGO_MANIFEST_DIR/../../../dbt/tests")),
];

fn files() -> Vec<(String, &'static str)> {
    let mut files: Vec<_> = FILES.iter().map(|&(path, text)| (path.to_owned(), text)).collect();
    let mut folders: Vec<_> = FOLDERS.iter().map(|(top, folder)| (top, folder)).collect();
    while let Some((top, folder)) = folders.pop() {
        folders.extend(folder.dirs().map(|inner| (top, inner)));
        files.extend(folder.files().filter_map(|file| {
            Some((format!("{top}/{}", file.path().display()), file.contents_utf8()?))
        }));
    }
    files.sort();
    files
}

/// Changes whenever tables that an earlier version built may differ from this version's.
pub(crate) fn logic() -> Digest {
    let mut hasher = FieldHasher::default();
    for (path, text) in files() {
        if path.ends_with(".sql") || path == "dbt_project.yml" {
            hasher.field(&path, text);
        }
    }
    hasher.finish()
}

/// Writes the project into `folder`. dbt's `target` there stays, and saves it some parsing.
pub(crate) fn unpack(folder: &Path) -> Result<()> {
    let write = || {
        for (name, _) in FOLDERS.iter().filter(|(name, _)| folder.join(name).exists()) {
            fs::remove_dir_all(folder.join(name))?;
        }
        files().into_iter().try_for_each(|(path, text)| {
            let path = folder.join(path);
            fs::create_dir_all(path.parent().unwrap_or(folder))?;
            fs::write(path, text)
        })
    };
    write().with_context(|| format!("cannot write the dbt project to {}", folder.display()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn unpacking_removes_the_models_of_an_older_version() {
        let folder = tempfile::tempdir().unwrap();
        let old = folder.path().join("models/old.sql");
        unpack(folder.path()).unwrap();
        fs::write(&old, "select 1").unwrap();
        unpack(folder.path()).unwrap();
        assert!(!old.exists());
        assert!(folder.path().join("models/marts/dim_sites.sql").exists());
    }
}
