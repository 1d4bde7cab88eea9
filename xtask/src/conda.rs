//! Programs from conda-forge under `.tools`, for machines that lack them.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::checkout::{Checkout, run};

/// A package's name, and the version to ask for.
pub(crate) type Package = (&'static str, &'static str);

/// The program on PATH, or else that of `package`, or `None` without micromamba.
pub(crate) fn program(
    checkout: &Checkout,
    name: &str,
    package: Package,
) -> Result<Option<PathBuf>> {
    match which::which(name) {
        Ok(found) => Ok(Some(found)),
        Err(_) => Ok(install(checkout, package)?.map(|folder| folder.join("bin").join(name))),
    }
}

/// The package's folder, or `None` without micromamba.
pub(crate) fn install(checkout: &Checkout, package: Package) -> Result<Option<PathBuf>> {
    let folder = checkout.tools.join(format!("{}-{}", package.0, package.1));
    let stamp = folder.join("installed.txt");
    if !stamp.exists() {
        if !create(checkout, &folder, &[package])? {
            return Ok(None);
        }
        fs::write(stamp, "")?;
    }
    Ok(Some(folder))
}

/// Installs the packages into `folder`, and says whether there was a micromamba to do it.
pub(crate) fn create(checkout: &Checkout, folder: &Path, packages: &[Package]) -> Result<bool> {
    let Ok(micromamba) = which::which("micromamba") else { return Ok(false) };
    let mut create = checkout.command(micromamba);
    create.args(["create", "--quiet", "--yes", "--channel", "conda-forge", "--prefix"]).arg(folder);
    run(create.args(packages.iter().map(|(name, version)| format!("{name}={version}"))))?;
    Ok(true)
}
