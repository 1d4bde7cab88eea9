//! The checks of the dbt project. `dbt/checks/check.py` says what each asserts.

use std::fs;
use std::path::PathBuf;
use std::process::Command;
use std::sync::OnceLock;

use anyhow::Result;

use crate::checkout::{Checkout, run};
use crate::python;

const PYTHON: &str = ">=3.11,<3.14";

pub(super) fn lint(checkout: &mut Checkout) -> Result<Vec<String>> {
    let pins = "dbt/checks/requirements-lint.txt";
    let bin = python::environment(checkout, "sqlfluff", PYTHON, pins)?;
    let mut sqlfluff = checkout.command(bin.join("sqlfluff"));
    run(sqlfluff.current_dir(checkout.root.join("dbt")).args(["lint", "models"]))?;
    Ok(Vec::new())
}

pub(super) fn models(checkout: &mut Checkout) -> Result<Vec<String>> {
    run(&mut check(checkout, "models")?)?;
    Ok(Vec::new())
}

pub(super) fn incremental(checkout: &mut Checkout) -> Result<Vec<String>> {
    run(&mut check(checkout, "incremental")?)?;
    Ok(Vec::new())
}

pub(super) fn bigquery(checkout: &mut Checkout) -> Result<Vec<String>> {
    let mut check = check(checkout, "bigquery")?;
    let pins = "dbt/checks/requirements-emulator.txt";
    let emulator = python::environment(checkout, "crucible", PYTHON, pins)?.join("crucible");
    let demo = demo(checkout)?;
    run(check.arg("--emulator").arg(emulator).arg("--archive").arg(demo.join("data/archive")))?;
    Ok(Vec::new())
}

/// The demo's workspace with its marts, made by the first step that asks for it.
pub(super) fn demo(checkout: &mut Checkout) -> Result<PathBuf> {
    static MADE: OnceLock<PathBuf> = OnceLock::new();
    let demo = checkout.tools.join("dbt-demo");
    if MADE.get().is_none() {
        install(checkout)?;
        if demo.exists() {
            fs::remove_dir_all(&demo)?;
        }
        run(checkout.command(checkout.binary()?).arg("demo").arg(&demo))?;
    }
    Ok(MADE.get_or_init(|| demo).clone())
}

/// Installs dbt, and names it for the demo and the host's tests.
fn install(checkout: &mut Checkout) -> Result<PathBuf> {
    let bin = python::environment(checkout, "dbt", PYTHON, "dbt/requirements-bigquery.txt")?;
    checkout.env.push(("PRICETRAIL_DBT", bin.join("dbt").into()));
    Ok(bin)
}

fn check(checkout: &mut Checkout, name: &str) -> Result<Command> {
    let bin = install(checkout)?;
    let mut python = checkout.command(bin.join("python"));
    python.args(["dbt/checks/check.py", name]);
    Ok(python)
}
