//! `cargo xtask test`: every check that CI runs, as a list of steps.
//!
//! To add a step, write its function in a file of this folder and list it in [`STEPS`].

mod api;
mod dbt;
mod deployment;
mod lint;
pub(crate) mod matching;
mod release;
mod suites;

use std::time::Instant;

use anyhow::{Result, ensure};
use clap::builder::PossibleValuesParser;

use crate::{Checkout, guests};

/// Runs a step, and gives the reason for each thing that it skipped.
type Step = fn(&mut Checkout) -> Result<Vec<String>>;

/// In order. A step that sets up a tool for the host's tests goes before them.
const STEPS: &[(&str, Step)] = &[
    ("format", lint::format),
    ("python", lint::python),
    ("browser", suites::browser),
    ("warcio", suites::warcio),
    ("zstd", suites::zstd),
    ("dbt-lint", dbt::lint),
    ("dbt-models", dbt::models),
    ("dbt-stages", dbt::incremental),
    ("dbt-bigquery", dbt::bigquery),
    ("api", api::schemathesis),
    ("modules", |checkout| guests::verify(checkout).map(|()| Vec::new())),
    ("guest-lint", lint::guests),
    ("guest-tests", suites::guests),
    ("host-lint", lint::host),
    ("release", release::archive),
    ("delivery", deployment::delivery),
    ("terraform", deployment::terraform),
    ("emulators", crate::emulators::start),
    ("model", matching::model),
    ("postgres", matching::postgres),
    ("host-tests", suites::host),
];

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// Run only these steps.
    #[arg(value_parser = PossibleValuesParser::new(STEPS.iter().map(|step| step.0)))]
    steps: Vec<String>,
}

/// Runs the steps, also those after a failed one, and sums them up.
pub(crate) fn run(checkout: &mut Checkout, Arguments { steps }: &Arguments) -> Result<()> {
    let strict = std::env::var_os("PRICETRAIL_NO_SKIP").is_some();
    let (mut summary, mut failures) = (String::new(), 0);
    let _building = steps.is_empty().then(|| suites::build_host(checkout)).transpose()?;
    for (name, step) in STEPS.iter().filter(|s| steps.is_empty() || steps.iter().any(|n| n == s.0))
    {
        eprintln!("\n== {name}");
        let started = Instant::now();
        let (passed, notes) = match step(checkout) {
            Ok(skipped) => {
                let notes: Vec<_> = skipped.iter().map(|why| format!("SKIPPED: {why}")).collect();
                (notes.is_empty() || !strict, notes)
            }
            Err(error) => (false, vec![format!("{error:#}")]),
        };
        failures += usize::from(!passed);
        let (verdict, seconds) =
            (if passed { "ok" } else { "FAILED" }, started.elapsed().as_secs());
        summary += &format!("{verdict:<7}{name:<14}{seconds:>5} s\n");
        summary.extend(notes.iter().map(|note| format!("       {note}\n")));
    }
    print!("\n{summary}");
    ensure!(
        failures == 0,
        "{failures} of the steps failed; run one alone with `cargo xtask test STEP`"
    );
    Ok(())
}
