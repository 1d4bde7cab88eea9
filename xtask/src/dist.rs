//! `cargo xtask dist`: the release archive for this machine's platform.

use std::collections::{BTreeMap, BTreeSet};
use std::env::consts::{ARCH, OS};
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};
use flate2::Compression;
use flate2::write::GzEncoder;
use serde::Deserialize;
use sha2::{Digest, Sha256};

use crate::checkout::{self, Checkout};

/// Each shell, and the name under which it looks for a command's completions.
const COMPLETIONS: [(&str, &str); 3] =
    [("bash", "pricetrail.bash"), ("fish", "pricetrail.fish"), ("zsh", "_pricetrail")];

/// Builds the archive around `binary`, and its checksum, and gives the archive's path.
pub(crate) fn build(checkout: &Checkout, binary: &Path) -> Result<PathBuf> {
    let generated = tempfile::tempdir()?;
    let folder = generated.path();
    checkout::run(checkout.command(binary).arg("man").arg(folder.join("man/man1")))?;
    fs::create_dir(folder.join("completions"))?;
    for (shell, name) in COMPLETIONS {
        let file = File::create(folder.join("completions").join(name))?;
        checkout::run(checkout.command(binary).args(["completions", shell]).stdout(file))?;
    }
    fs::write(folder.join("THIRD-PARTY.txt"), licences(checkout)?)?;

    let name = format!("pricetrail-{}-{ARCH}-{OS}", env!("CARGO_PKG_VERSION"));
    let (top, file_name) = (Path::new(&name), format!("{name}.tar.gz"));
    let mut tar = tar::Builder::new(GzEncoder::new(Vec::new(), Compression::default()));
    // No owner or time of this machine.
    tar.mode(tar::HeaderMode::Deterministic);
    tar.append_dir_all(top, folder)?;
    tar.append_path_with_name(binary, top.join("pricetrail"))?;
    for file in ["README.md", "CHANGELOG.md"] {
        tar.append_path_with_name(checkout.root.join(file), top.join(file))?;
    }
    for folder in ["docs", "wit"] {
        tar.append_dir_all(top.join(folder), checkout.root.join(folder))?;
    }
    let archive = tar.into_inner()?.finish()?;

    let dist = checkout.target.join("dist");
    fs::create_dir_all(&dist)?;
    let checksum = format!("{}  {file_name}\n", hex::encode(Sha256::digest(&archive)));
    fs::write(dist.join(format!("{file_name}.sha256")), checksum)?;
    fs::write(dist.join(&file_name), archive)?;
    Ok(dist.join(file_name))
}

#[derive(Deserialize)]
struct Metadata {
    packages: Vec<Package>,
}

#[derive(Deserialize)]
struct Package {
    name: String,
    version: String,
    license: Option<String>,
    /// Absent for our own crates.
    source: Option<String>,
    manifest_path: PathBuf,
}

/// The notices that the libraries in the binary and its modules ask to be passed on, each text once.
fn licences(checkout: &Checkout) -> Result<String> {
    let mut users: BTreeMap<String, BTreeSet<String>> = BTreeMap::new();
    let mut host = checkout.command("cargo");
    host.args(["metadata", "--filter-platform", "host-tuple"]);
    let mut guests = checkout.command("cargo");
    guests.args(["metadata", "--manifest-path", "parsers/Cargo.toml"]);
    guests.args(["--filter-platform", pricetrail_toolchain::TARGET]);
    for package in [packages(&mut host)?, packages(&mut guests)?].into_iter().flatten() {
        let Package { name, version, license, source: Some(_), manifest_path } = package else {
            continue;
        };
        let user = format!("{name} {version} ({})", license.as_deref().unwrap_or("see below"));
        let mut texts = notices(manifest_path.parent().context("a crate has no folder")?)?;
        if texts.is_empty() {
            texts.push("These crates name their licence, and carry no text of it.".into());
        }
        for text in texts {
            users.entry(text).or_default().insert(user.clone());
        }
    }
    let section = |(text, users): (String, BTreeSet<String>)| {
        format!("{:=<80}\n{}\n\n{text}\n\n", "", Vec::from_iter(users).join("\n"))
    };
    let sections: String = users.into_iter().map(section).collect();
    Ok(format!("Pricetrail is built and tested with these libraries.\n\n{sections}"))
}

fn packages(metadata: &mut Command) -> Result<Vec<Package>> {
    let json = checkout::output(metadata.args(["--locked", "--format-version", "1"]))?;
    Ok(serde_json::from_str::<Metadata>(&json)?.packages)
}

fn notices(folder: &Path) -> Result<Vec<String>> {
    let mut texts = Vec::new();
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        let name = entry.file_name().to_string_lossy().to_uppercase();
        let is_notice = ["LICEN", "COPYING", "NOTICE"].iter().any(|start| name.starts_with(start));
        if is_notice && entry.path().is_file() {
            texts.push(String::from_utf8_lossy(&fs::read(entry.path())?).trim().to_owned());
        }
    }
    Ok(texts)
}
