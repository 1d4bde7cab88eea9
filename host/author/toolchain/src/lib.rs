//! Builds parser modules, so that one source gives the same bytes in any folder.
//!
//! - [`Toolchain`] is the pinned Rust compiler with its Wasm target, found or installed.
//! - [`Build`] names a crate, which [`Toolchain::build`] turns into a component.
//!
//! The output of the installers and of Cargo goes to stderr as they run.

mod build;
mod install;

use std::io;
use std::path::PathBuf;
use std::process::{Command, ExitStatus, Stdio};

pub use build::Build;
pub use install::Toolchain;

/// The version of Rust that builds modules.
pub const VERSION: &str = "1.96.0";

/// The target that modules are built for. It has no system interface to import.
pub const TARGET: &str = "wasm32-unknown-unknown";

/// The environment variable that names a toolchain's folder, the one that holds `bin/rustc`.
pub const FOLDER_VARIABLE: &str = "PRICETRAIL_WASM_TOOLCHAIN";

/// Why no module was built.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// There is no toolchain, and none could be installed.
    #[error(
        "building a module needs Rust {VERSION} with the {TARGET} target. Install it with one of\n  \
         rustup toolchain install {VERSION} --target {TARGET}\n  \
         micromamba create -p {} -c conda-forge rust={VERSION} rust-std-{TARGET}={VERSION}\n\
         or set {FOLDER_VARIABLE} to the folder that holds its bin/rustc",
        folder.display()
    )]
    Missing {
        /// Where it was looked for, besides rustup.
        folder: PathBuf,
    },
    /// [`FOLDER_VARIABLE`] names something else than the pinned toolchain.
    #[error(
        "{FOLDER_VARIABLE} is {}, which does not hold Rust {VERSION} with the {TARGET} target; \
         correct it or unset it",
        .0.display()
    )]
    WrongFolder(PathBuf),
    /// A program could not be started, or a file not read.
    #[error("could not {action}")]
    Io {
        /// What was tried.
        action: String,
        /// Why it failed.
        source: io::Error,
    },
    /// A program failed, and has said why on stderr.
    #[error("`{command}` failed ({status}); see its output above")]
    Failed {
        /// The program and its first argument.
        command: String,
        /// How it ended.
        status: ExitStatus,
    },
    /// Cargo's JSON could not be read.
    #[error("could not read Cargo's output")]
    Output(#[from] serde_json::Error),
    /// The crate is not a parser module.
    #[error("{} is not a parser module: {why}", folder.display())]
    NotAModule {
        /// The crate's folder.
        folder: PathBuf,
        /// What is wrong with it.
        why: String,
    },
}

/// Runs a program to its end, and gives what it wrote to stdout.
fn output(command: &mut Command, stderr: Stdio) -> Result<String, Error> {
    let words = [command.get_program()].into_iter().chain(command.get_args().take(1));
    let name = words.map(|word| word.to_string_lossy()).collect::<Vec<_>>().join(" ");
    let ended = command.stdin(Stdio::null()).stderr(stderr).output();
    let ended = ended.map_err(|source| Error::Io { action: format!("run `{name}`"), source })?;
    if !ended.status.success() {
        return Err(Error::Failed { command: name, status: ended.status });
    }
    Ok(String::from_utf8_lossy(&ended.stdout).into_owned())
}
