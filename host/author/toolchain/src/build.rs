//! From a crate to a component, with nothing of this machine in it.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Stdio;

use serde::Deserialize;
use wit_component::ComponentEncoder;

use crate::install::absolute;
use crate::{Error, TARGET, Toolchain, output};

/// A crate to build.
///
/// Cargo hashes the absolute path of a dependency that lies outside the crate's workspace. So keep
/// path dependencies, the SDK among them, below the workspace's root.
#[derive(Clone, Copy, Debug)]
pub struct Build<'a> {
    /// The folder with the crate's `Cargo.toml`.
    pub crate_dir: &'a Path,
    /// Where Cargo keeps its work.
    pub target_dir: &'a Path,
    /// Fail if `Cargo.lock` is missing or out of date, and do not write it.
    pub locked: bool,
}

#[derive(Deserialize)]
struct Metadata {
    workspace_root: PathBuf,
    packages: Vec<Package>,
}

#[derive(Deserialize)]
struct Package {
    manifest_path: PathBuf,
    /// Absent for a path dependency.
    source: Option<String>,
}

/// A line of `cargo build --message-format json`.
#[derive(Deserialize)]
struct Message {
    #[serde(default)]
    filenames: Vec<PathBuf>,
}

impl Toolchain {
    /// Builds the crate with its `release` profile, and gives the component's bytes.
    pub fn build(&self, build: Build<'_>) -> Result<Vec<u8>, Error> {
        let not_a_module =
            |why: String| Error::NotAModule { folder: build.crate_dir.to_owned(), why };
        if !build.crate_dir.join("Cargo.toml").is_file() {
            return Err(not_a_module("it has no Cargo.toml".to_owned()));
        }
        let cargo = |arguments: &[&str]| {
            let mut cargo = self.cargo();
            cargo
                .current_dir(build.crate_dir)
                .args(arguments)
                .args(build.locked.then_some("--locked"));
            cargo
        };
        let mut describe = cargo(&["metadata", "--format-version", "1"]);
        let metadata = serde_json::from_str(&output(&mut describe, Stdio::inherit())?)?;

        let mut compile = cargo(&["build", "--lib", "--release", "--target", TARGET]);
        compile.args(["--message-format", "json-render-diagnostics", "--target-dir"]);
        compile.arg(absolute(build.target_dir)?).env("CARGO_INCREMENTAL", "0");
        compile.env("CARGO_ENCODED_RUSTFLAGS", self.flags(&metadata).join("\x1f"));
        let mut files = Vec::new();
        for line in output(&mut compile, Stdio::inherit())?.lines() {
            files.extend(serde_json::from_str::<Message>(line)?.filenames);
        }

        // The crate itself is built last.
        let file = files.iter().rfind(|file| file.extension().is_some_and(|end| end == "wasm"));
        let advice = r#"its Cargo.toml needs crate-type = ["cdylib"] under [lib]"#;
        let file = file.ok_or_else(|| not_a_module(advice.to_owned()))?;
        let unread = |source| Error::Io { action: format!("read {}", file.display()), source };
        let core = fs::read(file).map_err(unread)?;
        let encoder = ComponentEncoder::default().validate(true);
        let component = encoder.module(&core).and_then(|mut encoder| encoder.encode());
        component.map_err(|why| not_a_module(format!("{why:#}; a module may import nothing")))
    }

    /// Panic messages hold source paths, so each folder of sources gets a fixed name.
    fn flags(&self, metadata: &Metadata) -> Vec<String> {
        // Of several prefixes that fit a path the last counts, and a folder sorts before its own.
        let mut names = BTreeMap::new();
        let fetched = metadata.packages.iter().filter(|package| package.source.is_some());
        for folder in fetched.filter_map(|package| package.manifest_path.ancestors().nth(2)) {
            names.insert(folder.to_owned(), "/crates".to_owned());
        }
        names.insert(metadata.workspace_root.clone(), ".".to_owned());
        // With the rust-src component, rustc points the standard library's paths at that.
        names.insert(self.sysroot.join("lib/rustlib/src/rust"), format!("/rustc/{}", self.commit));
        let remap =
            |(from, to): (PathBuf, _)| format!("--remap-path-prefix={}={to}", from.display());
        let fixed = ["-Ctarget-feature=+simd128"].map(String::from);
        fixed.into_iter().chain(names.into_iter().map(remap)).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Its panic message holds the path of its source.
    const SOURCE: &str = "#[unsafe(no_mangle)] extern \"C\" fn half(n: u32) -> u32 { 2 / n }";

    fn build(source: &str, kind: &str) -> Option<Result<Vec<u8>, Error>> {
        let folder = tempfile::tempdir().unwrap();
        let crate_dir = folder.path();
        let Ok(toolchain) = Toolchain::find(crate_dir) else {
            assert!(std::env::var_os("PRICETRAIL_NO_SKIP").is_none(), "no Wasm toolchain");
            eprintln!("SKIPPED: there is no Wasm toolchain");
            return None;
        };
        let package = "[package]\nname = 'site'\nedition = '2024'\n[workspace]";
        let manifest = format!("{package}\n[lib]\npath = 'lib.rs'\ncrate-type = ['{kind}']");
        fs::write(crate_dir.join("Cargo.toml"), manifest).unwrap();
        fs::write(crate_dir.join("lib.rs"), source).unwrap();
        let target_dir = &crate_dir.join("target");
        Some(toolchain.build(Build { crate_dir, target_dir, locked: false }))
    }

    #[test]
    fn two_folders_give_one_component() {
        let Some((a, b)) = build(SOURCE, "cdylib").zip(build(SOURCE, "cdylib")) else { return };
        let (a, b) = (a.unwrap(), b.unwrap());
        assert!(a.starts_with(b"\0asm\x0d\0\x01\0") && a == b);
    }

    #[test]
    fn what_is_no_module_is_refused_with_the_reason() {
        let imports = r#"#[link(wasm_import_module = "host")] unsafe extern "C" { safe fn now(); }
            #[unsafe(no_mangle)] extern "C" fn run() { now() }"#;
        for (source, kind, reason) in
            [(SOURCE, "lib", "cdylib"), (imports, "cdylib", "import nothing")]
        {
            let Some(built) = build(source, kind) else { return };
            assert!(built.unwrap_err().to_string().contains(reason));
        }
    }
}
