//! `cargo xtask bench`: Pricetrail beside its peers. The cases are in the folder `bench`.

use std::path::{self, PathBuf};

use anyhow::{Result, ensure};

use crate::checkout::{self, Checkout};
use crate::python;

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// Run only these: extract, auto, latency, replay, run, sites, commands.
    #[arg(value_name = "CASE")]
    cases: Vec<String>,
    /// Use one set: the product pages or whole shops of PRICETRAIL_CORPUS, or small generated pages.
    #[arg(long, value_parser = ["real", "shops", "small"])]
    pages: Option<String>,
    /// Measure this binary instead of building one.
    #[arg(long, value_name = "PATH")]
    binary: Option<PathBuf>,
}

pub(crate) fn run(checkout: &Checkout, arguments: &Arguments) -> Result<()> {
    ensure!(cfg!(target_os = "linux"), "the benchmarks pin processes to cores, which needs Linux");
    let binary = match &arguments.binary {
        Some(binary) => path::absolute(binary)?,
        None => checkout.release_binary()?,
    };
    ensure!(binary.is_file(), "there is no binary at {}", binary.display());
    let bin = python::environment(checkout, "bench", ">=3.11", "bench/requirements.txt")?;
    let mut bench = checkout.command(bin.join("python"));
    // Not the system's temporary folder, which may be in memory: archives belong on a disk.
    bench.arg("bench/main.py").arg("--binary").arg(binary).arg("--scratch").arg(&checkout.tools);
    bench.args(arguments.pages.iter().flat_map(|pages| ["--pages", pages])).args(&arguments.cases);
    checkout::run(&mut bench)
}
