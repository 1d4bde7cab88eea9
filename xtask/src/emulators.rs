//! Cloud Storage, S3, Azure Blob Storage and BigQuery, emulated on loopback.

use std::env;
use std::fs::{self, File};
use std::net::{TcpListener, TcpStream};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use walkdir::WalkDir;

use crate::checkout::{self, Checkout};
use crate::{conda, python};

const HOST: &str = "127.0.0.1";
const START_WITHIN: Duration = Duration::from_secs(180);
/// Each store starts with this bucket, in which every test takes a prefix.
const BUCKET: &str = "tests";

/// A program in the background, such as an emulator. It is stopped when dropped.
pub(crate) struct Server(pub(crate) Child);

impl Drop for Server {
    fn drop(&mut self) {
        // Either fails only if it has ended already.
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

/// Starts the emulators for tests that are run by hand.
pub(crate) fn run(checkout: &mut Checkout) -> Result<()> {
    for skipped in start(checkout)? {
        eprintln!("SKIPPED: {skipped}");
    }
    for (name, value) in checkout.env.iter().filter(|(name, _)| name.contains("_TEST_")) {
        println!("export {name}={}", value.display());
    }
    eprintln!("Paste these lines into the shell that runs the tests. Enter stops the emulators.");
    std::io::stdin().read_line(&mut String::new())?;
    Ok(())
}

/// Installs and starts the emulators, and names them to later commands. They run until xtask ends.
pub(crate) fn start(checkout: &mut Checkout) -> Result<Vec<String>> {
    let (python, requirements) = (python_3_13(checkout)?, "xtask/emulators/requirements.txt");
    let bin = python::environment(checkout, "emulators", &python, requirements)?;
    let scratch = checkout.tools.join("emulators-data");
    if scratch.exists() {
        fs::remove_dir_all(&scratch)?;
    }
    fs::create_dir_all(scratch.join("gcs").join(BUCKET))?;
    let mut emulators = Emulators { checkout, bin, scratch };
    let cloud_storage = emulators.cloud_storage()?;
    emulators.bigquery(&cloud_storage)?;
    emulators.s3()?;
    let Some(npm) = conda::program(emulators.checkout, "npm", ("nodejs", "22"))? else {
        return Ok(vec!["the Azure emulator needs Node.js 20 or later, or micromamba".into()]);
    };
    emulators.azure(&npm)?;
    Ok(Vec::new())
}

struct Emulators<'a> {
    checkout: &'a mut Checkout,
    /// The programs of their Python environment.
    bin: PathBuf,
    /// Their data and logs.
    scratch: PathBuf,
}

impl Emulators<'_> {
    fn cloud_storage(&mut self) -> Result<String> {
        let packaged = || self.installed(|name| name.starts_with("fake-gcs-server-")).next();
        let program = which::which("fake-gcs-server").ok().or_else(packaged);
        let mut command = self.checkout.command(program.context("put fake-gcs-server on PATH")?);
        let port = free_port()?;
        let host = format!("{HOST}:{port}");
        command.args(["-scheme", "http", "-host", HOST, "-port", &port, "-backend", "memory"]);
        command.args(["-public-host", &host, "-external-url", &format!("http://{host}")]);
        command.args(["-log-level", "error", "-data"]).arg(self.scratch.join("gcs"));
        self.serve("PRICETRAIL_TEST_GCS", &mut command, &port)
    }

    fn bigquery(&mut self, cloud_storage: &str) -> Result<String> {
        // DuckDB would download any extension that it does not find under HOME.
        for extension in self.installed(|name| name.ends_with(".duckdb_extension")) {
            let version = extension.parent().and_then(Path::file_name).unwrap_or_default();
            let folder = self.scratch.join(".duckdb/extensions").join(version).join(platform());
            fs::create_dir_all(&folder)?;
            fs::hard_link(&extension, folder.join(extension.file_name().unwrap_or_default()))?;
        }
        let (mut command, port) = (self.checkout.command(self.bin.join("python")), free_port()?);
        command.arg("xtask/emulators/bigquery.py");
        command.args(["--host", HOST, "--port", &port, "--grpc-port", "0", "--data-dir"]);
        command.arg(self.scratch.join("bigquery"));
        command.env("HOME", &self.scratch).env("STORAGE_EMULATOR_HOST", cloud_storage);
        self.serve("PRICETRAIL_TEST_BIGQUERY", &mut command, &port)
    }

    fn s3(&mut self) -> Result<String> {
        let (mut command, port) = (self.checkout.command(self.bin.join("python")), free_port()?);
        command.args(["xtask/emulators/s3.py", &port, BUCKET]);
        self.serve("PRICETRAIL_TEST_S3", &mut command, &port)
    }

    fn azure(&mut self, npm: &Path) -> Result<()> {
        // npm and the emulator are scripts that look for `node` on PATH.
        let inherited = env::var_os("PATH").unwrap_or_default();
        let folders = npm.parent().map(PathBuf::from).into_iter();
        let path = env::join_paths(folders.chain(env::split_paths(&inherited)))?;
        let folder = self.checkout.tools.join("azurite");
        let wanted = fs::read(self.checkout.root.join("xtask/emulators/package.json"))?;
        let stamp = folder.join("installed.json");
        if !fs::read(&stamp).is_ok_and(|installed| installed == wanted) {
            // npm takes the remains of an interrupted install for whole packages.
            if folder.exists() {
                fs::remove_dir_all(&folder)?;
            }
            fs::create_dir_all(&folder)?;
            fs::write(folder.join("package.json"), &wanted)?;
            let mut npm = self.checkout.command(npm);
            npm.args(["install", "--silent", "--no-audit", "--no-fund", "--ignore-scripts"]);
            checkout::run(npm.current_dir(&folder).env("PATH", &path))?;
            fs::write(stamp, wanted)?;
        }
        let program = folder.join("node_modules/.bin/azurite-blob");
        let (mut command, port) = (self.checkout.command(program), free_port()?);
        command.env("PATH", path);
        command.args(["--blobHost", HOST, "--blobPort", &port, "--inMemoryPersistence"]);
        command.args(["--silent", "--disableTelemetry", "--skipApiVersionCheck"]);
        let address = self.serve("PRICETRAIL_TEST_AZURE", &mut command, &port)?;
        let mut python = self.checkout.command(self.bin.join("python"));
        checkout::run(python.args(["xtask/emulators/azure_container.py", &address, BUCKET]))
    }

    /// The files of the Python environment whose names pass the test.
    fn installed(&self, wanted: fn(&str) -> bool) -> impl Iterator<Item = PathBuf> + use<> {
        WalkDir::new(self.bin.with_file_name("lib"))
            .into_iter()
            .flatten()
            .filter(move |file| {
                file.file_type().is_file() && wanted(&file.file_name().to_string_lossy())
            })
            .map(walkdir::DirEntry::into_path)
    }

    /// Starts a server, waits until it listens, and gives its address, also as `variable`.
    fn serve(
        &mut self,
        variable: &'static str,
        command: &mut Command,
        port: &str,
    ) -> Result<String> {
        let path = self.scratch.join(format!("{variable}.log"));
        let log = File::create(&path)?;
        command.stdin(Stdio::null()).stdout(log.try_clone()?).stderr(log);
        let child = command.spawn();
        let mut server =
            Server(child.with_context(|| format!("could not run `{}`", checkout::shown(command)))?);
        let (host, started) = (format!("{HOST}:{port}"), Instant::now());
        while TcpStream::connect(&host).is_err() {
            let starting = server.0.try_wait()?.is_none() && started.elapsed() < START_WITHIN;
            ensure!(starting, "an emulator did not start; see {}", path.display());
            std::thread::sleep(Duration::from_millis(100));
        }
        let address = format!("http://{host}");
        self.checkout.servers.push(server);
        self.checkout.env.push((variable, address.clone().into()));
        Ok(address)
    }
}

/// The BigQuery emulator's Python, as uv takes it. Without micromamba, uv finds or downloads one.
fn python_3_13(checkout: &Checkout) -> Result<String> {
    let folder = conda::install(checkout, ("python", "3.13"))?;
    Ok(folder.map_or("3.13".into(), |folder| folder.display().to_string()))
}

fn free_port() -> Result<String> {
    Ok(TcpListener::bind((HOST, 0))?.local_addr()?.port().to_string())
}

/// This machine, as DuckDB names it.
fn platform() -> String {
    let system = if cfg!(target_os = "macos") { "osx" } else { "linux" };
    format!("{system}_{}", if cfg!(target_arch = "aarch64") { "arm64" } else { "amd64" })
}
