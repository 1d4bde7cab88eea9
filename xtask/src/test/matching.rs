//! What the tests of matching need: the embedding model, and PostgreSQL with pgvector.

use std::fs;
use std::os::unix::fs::{MetadataExt, PermissionsExt, chown};
use std::os::unix::process::CommandExt;
use std::process::Command;

use anyhow::Result;

use crate::checkout::{Checkout, run};
use crate::conda;

const NOBODY: u32 = 65_534;
const MODEL: &str = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2";
const FILES: [&str; 4] =
    ["config.json", "1_Pooling/config.json", "tokenizer.json", "model.safetensors"];

/// Downloads the default model, so that no test needs the network.
pub(super) fn model(checkout: &mut Checkout) -> Result<Vec<String>> {
    let hub = std::env::var("HF_ENDPOINT").unwrap_or_else(|_| "https://huggingface.co".into());
    let folder = checkout.tools.join("models").join(MODEL);
    for file in FILES.iter().filter(|file| !folder.join(file).is_file()) {
        let partial = folder.join(format!("{file}.partial"));
        let mut curl = checkout.command("curl");
        curl.args([
            "--fail",
            "--silent",
            "--show-error",
            "--location",
            "--retry",
            "3",
            "--create-dirs",
        ]);
        run(curl.arg(format!("{hub}/{MODEL}/resolve/main/{file}")).arg("--output").arg(&partial))?;
        fs::rename(partial, folder.join(file))?;
    }
    checkout.env.push(("PRICETRAIL_TEST_MODEL", folder.into()));
    Ok(Vec::new())
}

/// A running server. It is stopped, and its files removed, when dropped.
pub(crate) struct Postgres {
    stop: Command,
    _scratch: tempfile::TempDir,
}

impl Drop for Postgres {
    fn drop(&mut self) {
        // It fails only if the server has ended already.
        let _ = self.stop.output();
    }
}

/// Starts a server on a socket of its own, unless `PRICETRAIL_TEST_POSTGRES` names one.
pub(super) fn postgres(checkout: &mut Checkout) -> Result<Vec<String>> {
    if std::env::var_os("PRICETRAIL_TEST_POSTGRES").is_some() {
        return Ok(Vec::new());
    }
    // PostgreSQL refuses to run as root, and another user may not be able to read the checkout.
    let scratch = tempfile::tempdir()?;
    let (folder, as_root) = (scratch.path(), scratch.path().metadata()?.uid() == 0);
    let packages = [("postgresql", "18"), ("pgvector", "0.8")];
    if !conda::create(checkout, &folder.join("programs"), &packages)? {
        let advice =
            "install micromamba, or set PRICETRAIL_TEST_POSTGRES to a database with pgvector";
        return Ok(vec![advice.into()]);
    }
    if as_root {
        chown(folder, Some(NOBODY), Some(NOBODY))?;
    }
    fs::set_permissions(folder, fs::Permissions::from_mode(0o700))?;
    let pg_ctl = |arguments: &[&str]| {
        let mut command = Command::new(folder.join("programs/bin/pg_ctl"));
        command.current_dir(folder).args(arguments).args(["--silent", "--pgdata", "data"]);
        if as_root {
            command.uid(NOBODY).gid(NOBODY);
        }
        command
    };
    run(&mut pg_ctl(&[
        "init",
        "--options",
        "--username tests --auth trust --no-sync --no-locale",
    ]))?;
    let options = format!("-c listen_addresses= -c fsync=off -k {}", folder.display());
    run(&mut pg_ctl(&["start", "--options", &options, "--log", "log"]))?;
    let url = format!("host={} user=tests dbname=postgres", folder.display());
    checkout.env.push(("PRICETRAIL_TEST_POSTGRES", url.into()));
    let stop = pg_ctl(&["stop", "--mode", "immediate"]);
    checkout.postgres = Some(Postgres { stop, _scratch: scratch });
    Ok(Vec::new())
}
