//! Formatters, linters and type checks.

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::Result;
use pricetrail_toolchain::TARGET;
use walkdir::{DirEntry, WalkDir};

use crate::checkout::{Checkout, run};
use crate::python;

const DENY_WARNINGS: [&str; 3] = ["--", "--deny", "warnings"];

pub(super) fn format(checkout: &mut Checkout) -> Result<Vec<String>> {
    for mut cargo in [checkout.command("cargo"), checkout.guest_cargo()?] {
        run(cargo.args(["fmt", "--all", "--check"]))?;
    }
    Ok(Vec::new())
}

pub(super) fn guests(checkout: &mut Checkout) -> Result<Vec<String>> {
    // The allocator and the export exist only on the Wasm target.
    for targets in [&["--all-targets"][..], &["--target", TARGET]] {
        let mut cargo = checkout.guest_cargo()?;
        run(cargo.args(["clippy", "--locked", "--workspace"]).args(targets).args(DENY_WARNINGS))?;
    }
    Ok(Vec::new())
}

pub(super) fn host(checkout: &mut Checkout) -> Result<Vec<String>> {
    let arguments = ["clippy", "--locked", "--workspace", "--all-targets"];
    run(checkout.command("cargo").args(arguments).args(DENY_WARNINGS))?;
    Ok(Vec::new())
}

pub(super) fn python(checkout: &mut Checkout) -> Result<Vec<String>> {
    let is_source = |entry: &DirEntry| {
        let name = entry.file_name().to_string_lossy();
        let generated = name == "target" || entry.path().join("pyvenv.cfg").exists();
        entry.depth() == 0 || !(name.starts_with('.') || generated)
    };
    // Scripts in different folders may share a name, which one run of mypy would refuse.
    let mut folders: BTreeMap<_, Vec<PathBuf>> = BTreeMap::new();
    for entry in WalkDir::new(&checkout.root).into_iter().filter_entry(is_source) {
        let path = entry?.into_path();
        if path.extension().is_some_and(|extension| extension == "py") {
            folders.entry(path.parent().map(PathBuf::from)).or_default().push(path);
        }
    }
    for files in folders.values() {
        let bin = python::environment(checkout, "lint", ">=3.11", "xtask/requirements-lint.txt")?;
        run(checkout.command(bin.join("ruff")).args(["check", "--no-cache"]).args(files))?;
        run(checkout
            .command(bin.join("ruff"))
            .args(["format", "--check", "--no-cache"])
            .args(files))?;
        // Each script's libraries live in that script's own environment.
        let mut mypy = checkout.command(bin.join("mypy"));
        mypy.args(["--strict", "--ignore-missing-imports", "--cache-dir"]);
        run(mypy.arg(checkout.tools.join("mypy-cache")).args(files))?;
    }
    Ok(Vec::new())
}
