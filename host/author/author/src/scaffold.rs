//! A new working copy: a selectors file, or a crate with its own copy of the SDK.

use anyhow::{Context, Result};
use include_dir::{Dir, DirEntry, include_dir};
use pricetrail_history::Services;
use pricetrail_model::UsageError;
use toml::{Table, Value};

use crate::WorkingCopy;
use crate::working_copy::{MANIFEST, SELECTORS, STARTER};

/// The SDK's crates lie here in a new crate, with `wit/` beside them as in Pricetrail's source.
const CRATES: &str = "sdk/crates";

/// The name, manifest and sources of each crate of the SDK. `build.rs` names the same ones.
macro_rules! sdk {
    ($($name:literal $sources:tt),+) => {[$(
        ($name, include_str!(concat!("../../../../parsers/", $name, "/Cargo.toml")), include_dir!($sources))
    ),+]};
}

static SDK: [(&str, &str, Dir<'_>); 6] = sdk![
    "auto" "$CARGO_MANIFEST_DIR/../../../parsers/auto/src",
    "html" "$CARGO_MANIFEST_DIR/../../../parsers/html/src",
    "page" "$CARGO_MANIFEST_DIR/../../../parsers/page/src",
    "rules" "$CARGO_MANIFEST_DIR/../../../parsers/rules/src",
    "sdk" "$CARGO_MANIFEST_DIR/../../../parsers/sdk/src",
    "values" "$CARGO_MANIFEST_DIR/../../../parsers/values/src"
];
static WIT: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/../../../wit");

impl WorkingCopy {
    /// Writes a selectors file: that of the site's latest release, or else a commented start.
    pub async fn create_selectors(&self, services: &Services) -> Result<()> {
        self.must_lack(&[SELECTORS, MANIFEST])?;
        let published = match services.archive.release_log(self.site()).await?.latest() {
            Some(release) => services.archive.selectors(&release).await?,
            None => String::new(),
        };
        self.write(SELECTORS, if published.is_empty() { STARTER } else { &published })
    }

    /// Writes a Rust crate that needs nothing outside its folder but the crates of its lock file.
    pub fn create_crate(&self) -> Result<()> {
        self.must_lack(&[MANIFEST, "src/lib.rs"])?;
        for (name, manifest, sources) in &SDK {
            self.write(&format!("{CRATES}/{name}/{MANIFEST}"), manifest)?;
            self.unpack(sources, &format!("{CRATES}/{name}/src"))?;
        }
        self.unpack(&WIT, "sdk/wit")?;
        let package = format!("parser-{}", self.site());
        self.write("Cargo.lock", lock_file(&package))?;
        self.write(
            "rust-toolchain.toml",
            include_str!("templates/rust-toolchain.toml")
                .replace("{version}", pricetrail_toolchain::VERSION),
        )?;
        if !self.has(".gitignore") {
            self.write(".gitignore", "/target/\n/module.wasm\n")?;
        }
        self.write("src/lib.rs", include_str!("templates/lib.rs"))?;
        self.write(MANIFEST, manifest(&package)?)
    }

    fn must_lack(&self, files: &[&str]) -> Result<(), UsageError> {
        files.iter().find(|file| self.has(file)).map_or(Ok(()), |file| {
            let file = self.shown(file);
            Err(UsageError::new(format!("{file} exists already, and was left as it is")))
        })
    }

    fn unpack(&self, folder: &Dir<'_>, to: &str) -> Result<()> {
        folder.entries().iter().try_for_each(|entry| match entry {
            DirEntry::Dir(folder) => self.unpack(folder, to),
            DirEntry::File(file) => {
                self.write(&format!("{to}/{}", file.path().display()), file.contents())
            }
        })
    }
}

/// The new package, then the workspace settings and profiles that the SDK's crates are built with.
fn manifest(package: &str) -> Result<String> {
    let mut guests: Table = include_str!("../../../../parsers/Cargo.toml").parse()?;
    let workspace = guests.get_mut("workspace").and_then(Value::as_table_mut);
    let workspace = workspace.context("the SDK has no workspace")?;
    workspace.retain(|key, _| !["members", "exclude"].contains(&key));
    let dependencies = workspace.get_mut("dependencies").and_then(Value::as_table_mut);
    for (_, dependency) in dependencies.into_iter().flatten() {
        if let Some(Value::String(path)) = dependency.get_mut("path") {
            *path = format!("{CRATES}/{path}");
        }
    }
    Ok(include_str!("templates/package.toml").replace("{name}", package) + &guests.to_string())
}

/// The guests' lock file with `package` in place of their modules. It depends on what they do.
fn lock_file(package: &str) -> String {
    let name = |entry: &str| entry.split('"').nth(1).unwrap_or_default().to_owned();
    let is_other_module = |name: String| {
        name.strip_prefix("pricetrail-").is_some_and(|name| SDK.iter().all(|known| known.0 != name))
    };
    let lock = include_str!("../../../../parsers/Cargo.lock")
        .replace("\"pricetrail-alpine\"", &format!("\"{package}\""));
    let mut entries: Vec<_> =
        lock.trim_end().split("\n\n").filter(|entry| !is_other_module(name(entry))).collect();
    entries.sort_by_key(|entry| name(entry));
    entries.join("\n\n") + "\n"
}
