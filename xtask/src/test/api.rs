//! The API against its own OpenAPI document.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use anyhow::{Context, Result};

use crate::checkout::{Checkout, run};
use crate::emulators::Server;
use crate::python;

const TOKEN: &str = "a-token-for-schemathesis";

/// Runs every check of schemathesis on the demo's data.
pub(super) fn schemathesis(checkout: &mut Checkout) -> Result<Vec<String>> {
    let bin =
        python::environment(checkout, "schemathesis", ">=3.11", "xtask/requirements-api.txt")?;
    let demo = super::dbt::demo(checkout)?;
    let mut serve = checkout.command(checkout.binary()?);
    serve.args(["serve", "--port", "0", "--json", "--token", TOKEN]).current_dir(&demo);
    let mut server = Server(serve.stdout(Stdio::piped()).spawn().context("could not run `serve`")?);
    let said = BufReader::new(server.0.stdout.take().context("it has no stdout")?).lines().next();
    let said: serde_json::Value = serde_json::from_str(&said.context("`serve` did not start")??)?;
    let url = said["url"].as_str().context("`serve` named no address")?;

    let mut command = checkout.command(bin.join("schemathesis"));
    command.current_dir(&demo).args(["run", &format!("{url}api/v1/openapi.json")]);
    command.args(["--header", &format!("Authorization: Bearer {TOKEN}"), "--checks", "all"]);
    run(command.args(["--max-examples", "30", "--seed", "1", "--generation-database", "none"]))?;
    Ok(Vec::new())
}
