//! The checkout's folders, and running programs in it.

use std::env;
use std::ffi::{OsStr, OsString};
use std::path::{self, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use pricetrail_toolchain::{Toolchain, VERSION};

/// The checkout that the task runs in.
pub(crate) struct Checkout {
    pub(crate) root: PathBuf,
    /// The ignored folder for all that tasks install.
    pub(crate) tools: PathBuf,
    /// Cargo's target folder.
    pub(crate) target: PathBuf,
    /// Given to every later command. A step that installs a tool names it here for the tests.
    pub(crate) env: Vec<(&'static str, OsString)>,
    /// The emulators that run, until this is dropped.
    pub(crate) servers: Vec<crate::emulators::Server>,
    /// The database of the tests, which stops likewise.
    pub(crate) postgres: Option<crate::test::matching::Postgres>,
}

impl Checkout {
    /// Finds the root from the current folder, since one built binary may serve several clones.
    pub(crate) fn locate() -> Result<Self> {
        let here = env::current_dir()?;
        let root = here.ancestors().find(|folder| folder.join("xtask/Cargo.toml").is_file());
        let root = root.context("run this inside a Pricetrail checkout")?.to_owned();
        let target =
            env::var_os("CARGO_TARGET_DIR").map_or(Ok(root.join("target")), path::absolute)?;
        let mut env = vec![("CARGO_TARGET_DIR", target.clone().into())];
        // Tests run in their crate's folder, where a relative path would mean something else.
        if let Some(corpus) = env::var_os("PRICETRAIL_CORPUS") {
            env.push(("PRICETRAIL_CORPUS", path::absolute(corpus)?.into()));
        }
        Ok(Self {
            tools: root.join(".tools"),
            root,
            target,
            env,
            servers: Vec::new(),
            postgres: None,
        })
    }

    /// A command that runs at the root.
    pub(crate) fn command(&self, program: impl AsRef<OsStr>) -> Command {
        self.prepare(Command::new(program))
    }

    /// Builds the binary that the demo and the tests share, and gives its path.
    pub(crate) fn binary(&self) -> Result<PathBuf> {
        run(self.command("cargo").args(["build", "--locked"]))?;
        Ok(self.target.join("debug/pricetrail"))
    }

    /// Builds the optimised binary, which is installed and benchmarked, and gives its path.
    pub(crate) fn release_binary(&self) -> Result<PathBuf> {
        run(self.command("cargo").args(["build", "--locked", "--release"]))?;
        Ok(self.target.join("release/pricetrail"))
    }

    /// The pinned Wasm toolchain, installed if need be.
    pub(crate) fn toolchain(&self) -> Result<Toolchain> {
        Ok(Toolchain::find_or_install(&self.tools.join(format!("rust-{VERSION}")))?)
    }

    /// The guests have another compiler than the host, and so a target folder of their own.
    pub(crate) fn guest_target(&self) -> PathBuf {
        self.target.join("guests")
    }

    /// The pinned `cargo`, in the guest workspace.
    pub(crate) fn guest_cargo(&self) -> Result<Command> {
        let mut cargo = self.prepare(self.toolchain()?.cargo());
        cargo.current_dir(self.root.join("parsers")).env("CARGO_TARGET_DIR", self.guest_target());
        Ok(cargo)
    }

    fn prepare(&self, mut command: Command) -> Command {
        // `cargo run` describes xtask in these. Build scripts that watch them would run again.
        for (name, _) in env::vars_os() {
            let text = name.to_string_lossy();
            if text.starts_with("CARGO_PKG_") || text.starts_with("CARGO_MANIFEST_") {
                command.env_remove(&name);
            }
        }
        command.current_dir(&self.root).envs(self.env.iter().cloned());
        command
    }
}

/// Runs a command, and fails if it does.
pub(crate) fn run(command: &mut Command) -> Result<()> {
    let status = command.status().with_context(|| format!("could not run `{}`", shown(command)))?;
    ensure!(status.success(), "`{}` failed ({status})", shown(command));
    Ok(())
}

/// Runs a command that must succeed, and gives what it wrote to stdout.
pub(crate) fn output(command: &mut Command) -> Result<String> {
    let ended = command.stderr(Stdio::inherit()).output();
    let ended = ended.with_context(|| format!("could not run `{}`", shown(command)))?;
    ensure!(ended.status.success(), "`{}` failed ({})", shown(command), ended.status);
    Ok(String::from_utf8(ended.stdout)?)
}

/// A command as one would type it.
pub(crate) fn shown(command: &Command) -> String {
    let words = [command.get_program()].into_iter().chain(command.get_args());
    words.map(OsStr::to_string_lossy).collect::<Vec<_>>().join(" ")
}
