//! The tests of both workspaces.

use std::collections::BTreeSet;
use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use pricetrail_toolchain::FOLDER_VARIABLE;

use crate::checkout::{Checkout, output, run, shown};
use crate::emulators::Server;

const BROWSERS: [&str; 3] = ["chromium", "chromium-browser", "google-chrome"];

pub(super) fn guests(checkout: &mut Checkout) -> Result<Vec<String>> {
    test(checkout.guest_cargo()?.arg("test"))
}

/// Builds the host's tests in the background, since the first steps leave a core idle. The steps
/// that need the build wait for Cargo's lock, and they report its errors.
pub(super) fn build_host(checkout: &Checkout) -> Result<Server> {
    let mut cargo = checkout.command("cargo");
    cargo.args(["test", "--locked", "--workspace", "--no-run"]).stderr(Stdio::null());
    Ok(Server(cargo.spawn().context("could not run cargo")?))
}

pub(super) fn host(checkout: &mut Checkout) -> Result<Vec<String>> {
    checkout.env.push((FOLDER_VARIABLE, checkout.toolchain()?.folder().into()));
    test(checkout.command("cargo").arg("test"))
}

/// A browser is too tied to the system to install into `.tools`. So it is installed only for root,
/// as in a container, and anyone else is told how.
pub(super) fn browser(checkout: &mut Checkout) -> Result<Vec<String>> {
    let find = || BROWSERS.iter().find_map(|name| which::which(name).ok());
    let is_root = output(checkout.command("id").arg("-u"))?.trim() == "0";
    if find().is_none() && is_root && which::which("apt-get").is_ok() {
        for arguments in [&["update"][..], &["install", "--no-install-recommends", "chromium"]] {
            let mut apt = checkout.command("apt-get");
            run(apt.env("DEBIAN_FRONTEND", "noninteractive").arg("-qq").args(arguments))?;
        }
    }
    let advice = "the browser tests need Chromium on PATH: `apt-get install chromium`, \
                  `dnf install chromium` or `brew install chromium`";
    Ok(find().is_none().then(|| advice.to_owned()).into_iter().collect())
}

/// Installs the checker that exported WARC files must pass.
pub(super) fn warcio(checkout: &mut Checkout) -> Result<Vec<String>> {
    let bin =
        crate::python::environment(checkout, "warcio", ">=3.11", "xtask/requirements-warcio.txt")?;
    checkout.env.push(("PRICETRAIL_TEST_WARCIO", bin.join("warcio").into()));
    Ok(Vec::new())
}

/// Names the stock `zstd`, with which a test follows the archive's format.
pub(super) fn zstd(checkout: &mut Checkout) -> Result<Vec<String>> {
    let Some(zstd) = crate::conda::program(checkout, "zstd", ("zstd", "1.5"))? else {
        return Ok(vec!["install zstd, or micromamba".into()]);
    };
    checkout.env.push(("PRICETRAIL_TEST_ZSTD", zstd.into()));
    Ok(Vec::new())
}

/// Runs `cargo test`, and gives the reasons that tests printed for skipping themselves.
fn test(cargo: &mut Command) -> Result<Vec<String>> {
    cargo.args(["--locked", "--workspace", "--no-fail-fast", "--", "--quiet", "--nocapture"]);
    let mut child = cargo.stderr(Stdio::piped()).spawn().context("could not run cargo")?;
    let mut skipped = BTreeSet::new();
    for line in BufReader::new(child.stderr.take().context("cargo has no stderr")?).split(b'\n') {
        let line = String::from_utf8_lossy(&line?).into_owned();
        eprintln!("{line}");
        skipped.extend(line.split_once("SKIPPED: ").map(|(_, why)| why.to_owned()));
    }
    let status = child.wait()?;
    ensure!(status.success(), "`{}` failed ({status})", shown(cargo));
    Ok(skipped.into_iter().collect())
}
