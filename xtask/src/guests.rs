//! The modules in `parsers/built`. They are committed and embedded in the binary, so that
//! installing Pricetrail needs no Wasm toolchain.

use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use pricetrail_toolchain::Build;

use crate::Checkout;

const MODULES: [&str; 2] = ["engine", "alpine"];

/// Each release stores its module, and each evidence bundle carries it.
const MAX_BYTES: usize = 4_000_000;

/// Builds each module, and writes it to its place.
pub(crate) fn run(checkout: &Checkout) -> Result<()> {
    fs::create_dir_all(checkout.root.join("parsers/built"))?;
    for name in MODULES {
        let (path, built) = build(checkout, name)?;
        // An untouched file spares the host a rebuild.
        if !fs::read(&path).is_ok_and(|committed| committed == built) {
            fs::write(&path, &built).with_context(|| format!("writing {}", path.display()))?;
        }
        println!("{}: {} bytes", path.display(), built.len());
    }
    Ok(())
}

/// Fails unless each committed module is the build of its source.
pub(crate) fn verify(checkout: &Checkout) -> Result<()> {
    for name in MODULES {
        let (path, built) = build(checkout, name)?;
        ensure!(
            fs::read(&path).is_ok_and(|committed| committed == built),
            "{} is not the build of its source; run `cargo xtask guests` and commit the result",
            path.display()
        );
    }
    Ok(())
}

fn build(checkout: &Checkout, name: &str) -> Result<(PathBuf, Vec<u8>)> {
    let parsers = checkout.root.join("parsers");
    let (crate_dir, target_dir) = (&parsers.join(name), &checkout.guest_target());
    let built = checkout.toolchain()?.build(Build { crate_dir, target_dir, locked: true })?;
    ensure!(built.len() < MAX_BYTES, "{name} has {} bytes; the limit is {MAX_BYTES}", built.len());
    Ok((parsers.join(format!("built/{name}.wasm")), built))
}
