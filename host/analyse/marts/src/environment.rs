//! Finding dbt, or installing the pinned one.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Stdio;

use anyhow::{Context, Result, bail, ensure};
use pricetrail_model::{Digest, UsageError};
use tokio::process::Command;

use crate::project::{BIGQUERY_REQUIREMENTS, REQUIREMENTS};

/// Names a `dbt` program to use before any other.
const VARIABLE: &str = "PRICETRAIL_DBT";
const PYTHONS: [&str; 5] = ["python3", "python3.13", "python3.12", "python3.11", "python"];
const PYTHON_FITS: &str = "import sys; assert (3, 11) <= sys.version_info[:2] <= (3, 13)";
const DBT_FITS: &str = "import sys; from importlib.metadata import version
assert [1, 11] <= [int(n) for n in version('dbt-core').split('.')[:2]] < [2]
[version(adapter) for adapter in sys.argv[1:]]";
/// Written last, so that an interrupted installation is not taken for a whole one.
const INSTALLED: &str = "installed";
const PYTHON: &str = if cfg!(windows) { "Scripts/python.exe" } else { "bin/python" };

/// Is told of each step as it begins, in a few words.
pub type Progress<'a> = &'a (dyn Fn(&str) + Sync);

/// What runs the SQL.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Engine {
    /// DuckDB, on the archive's Parquet batches.
    DuckDb,
    /// BigQuery, on the tables that `load` fills.
    BigQuery,
}

impl Engine {
    /// DuckDB sorts the published files on either.
    fn adapters(self) -> &'static [&'static str] {
        match self {
            Self::DuckDb => &["dbt-duckdb"],
            Self::BigQuery => &["dbt-duckdb", "dbt-bigquery"],
        }
    }

    /// The first file includes the rest.
    fn requirements(self) -> &'static [(&'static str, &'static str)] {
        match self {
            Self::DuckDb => &[REQUIREMENTS],
            Self::BigQuery => &[BIGQUERY_REQUIREMENTS, REQUIREMENTS],
        }
    }

    fn private_folder(self, cache: &Path) -> PathBuf {
        let pins: String = self.requirements().iter().map(|file| file.1).collect();
        cache.join(format!("dbt-{}", Digest::of(pins).short()))
    }
}

/// A Python environment that has dbt and an engine's adapters.
#[derive(Clone, Debug)]
pub struct Dbt {
    python: PathBuf,
}

impl Dbt {
    /// The one that `PRICETRAIL_DBT` names, else the private one in `cache`, else the one on PATH.
    pub async fn find(engine: Engine, cache: &Path) -> Result<Option<Self>, UsageError> {
        if let Some(named) = std::env::var_os(VARIABLE).filter(|named| !named.is_empty()) {
            let found = Self::around(&named, engine).await.ok_or_else(|| {
                UsageError::new(format!(
                    "{VARIABLE} is {}, which is not the `dbt` of a Python environment with \
                     dbt-core 1.11 or a later 1.x and {}; unset it to use a private one",
                    named.display(),
                    engine.adapters().join(" and ")
                ))
            });
            return found.map(Some);
        }
        Ok(match Self::private(engine, cache).await {
            None => Self::around("dbt".as_ref(), engine).await,
            private => private,
        })
    }

    /// Installs the pinned versions into a private environment in `cache`, with uv or else pip.
    /// Dropping the future stops the installer.
    pub async fn install(engine: Engine, cache: &Path, announce: Progress<'_>) -> Result<Self> {
        let base = base_python().await?;
        let folder = engine.private_folder(cache);
        announce(&format!("Installing dbt into {}, once.", folder.display()));
        let unwritable = || format!("cannot write to {}; set PRICETRAIL_CACHE", cache.display());
        fs::create_dir_all(cache).with_context(unwritable)?;
        let lock = File::create(folder.with_extension("lock")).with_context(unwritable)?;
        while matches!(lock.try_lock(), Err(fs::TryLockError::WouldBlock)) {
            tokio::time::sleep(std::time::Duration::from_millis(200)).await;
        }
        if let Some(meanwhile) = Self::private(engine, cache).await {
            return Ok(meanwhile);
        }

        let (uv, python) = (which::which("uv").ok(), folder.join(PYTHON));
        let mut venv = command(base);
        venv.args(["-m", "venv", "--clear"]).args(uv.as_ref().map(|_| "--without-pip"));
        run(venv.arg(&folder)).await.context(
            "Python could not make an environment for dbt; install uv, or Python's venv module",
        )?;
        for (name, text) in engine.requirements() {
            fs::write(folder.join(name), text).with_context(unwritable)?;
        }
        let mut installer = command(uv.as_ref().unwrap_or(&python));
        match uv {
            Some(_) => installer.args(["pip", "install", "--compile-bytecode", "-p"]).arg(&python),
            None => installer.args(["-m", "pip", "install", "--no-input", "--retries", "1"]),
        };
        installer.args(["--quiet", "-r"]).arg(folder.join(engine.requirements()[0].0));
        run(&mut installer).await.with_context(|| {
            format!("dbt could not be downloaded; connect, or name an installed one in {VARIABLE}")
        })?;
        fs::write(folder.join(INSTALLED), "").with_context(unwritable)?;
        Ok(Self { python })
    }

    /// Its Python, deaf to the current folder and to `PYTHONPATH`.
    pub(crate) fn python(&self) -> Command {
        let mut python = command(&self.python);
        python.args(["-I", "-X", "utf8"]);
        python
    }

    async fn private(engine: Engine, cache: &Path) -> Option<Self> {
        let folder = engine.private_folder(cache);
        fs::metadata(folder.join(INSTALLED)).ok()?;
        Self { python: folder.join(PYTHON) }.if_fit(engine).await
    }

    /// pipx and uv put a link on PATH, and the environment's Python stands beside its target.
    async fn around(dbt: &OsStr, engine: Engine) -> Option<Self> {
        let dbt = fs::canonicalize(which::which(dbt).ok()?).ok()?;
        let beside = |name| which::which(dbt.with_file_name(name)).ok();
        Self { python: beside("python3").or_else(|| beside("python"))? }.if_fit(engine).await
    }

    async fn if_fit(self, engine: Engine) -> Option<Self> {
        run(self.python().args(["-c", DBT_FITS]).args(engine.adapters())).await.ok()?;
        Some(self)
    }
}

async fn base_python() -> Result<&'static str> {
    for name in PYTHONS {
        if run(command(name).args(["-I", "-c", PYTHON_FITS])).await.is_ok() {
            return Ok(name);
        }
    }
    bail!("dbt needs Python 3.11, 3.12 or 3.13, and none is on PATH; install one")
}

fn command(program: impl AsRef<OsStr>) -> Command {
    let mut command = Command::new(program);
    command.stdin(Stdio::null()).kill_on_drop(true);
    command
}

async fn run(command: &mut Command) -> Result<()> {
    let output = command.output().await?;
    let said = [output.stdout, output.stderr].concat();
    ensure!(output.status.success(), "{}", String::from_utf8_lossy(&said).trim());
    Ok(())
}
