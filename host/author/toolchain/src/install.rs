//! Finding the pinned toolchain, or getting it.

use std::env;
use std::path::{self, Path, PathBuf};
use std::process::{Command, Stdio};

use crate::{Error, FOLDER_VARIABLE, TARGET, VERSION, output};

/// Environment variables with these prefixes would change the compiler or its output.
const OVERRIDES: &[&str] = &[
    "CARGO_BUILD_RUST",
    "CARGO_BUILD_TARGET",
    "CARGO_ENCODED_RUSTFLAGS",
    "CARGO_PROFILE_",
    "RUSTC",
    "RUSTDOC",
    "RUSTFLAGS",
    "RUSTUP_TOOLCHAIN",
];

/// Rust at the pinned version, with the Wasm target.
#[derive(Clone, Debug)]
pub struct Toolchain {
    pub(crate) sysroot: PathBuf,
    pub(crate) commit: String,
    host: String,
}

impl Toolchain {
    /// Looks in the folder that [`FOLDER_VARIABLE`] names, or else in rustup and then in `folder`.
    /// Installs nothing.
    pub fn find(folder: &Path) -> Result<Self, Error> {
        if let Some(named) = env::var_os(FOLDER_VARIABLE).filter(|named| !named.is_empty()) {
            return Self::at(named.as_ref()).ok_or_else(|| Error::WrongFolder(named.into()));
        }
        let found = Self::from_rustup().or_else(|| Self::at(folder));
        found.ok_or_else(|| Error::Missing { folder: folder.to_owned() })
    }

    /// As [`find`](Self::find), but installs a missing toolchain: with rustup if that can, and
    /// otherwise with micromamba into `folder`.
    pub fn find_or_install(folder: &Path) -> Result<Self, Error> {
        let mut rustup = Command::new("rustup");
        rustup.args(["toolchain", "install", VERSION, "--no-self-update", "--profile", "minimal"]);
        rustup.args(["--target", TARGET, "--component", "clippy", "--component", "rustfmt"]);
        let mut micromamba = Command::new("micromamba");
        micromamba.args(["create", "--quiet", "--yes", "--channel", "conda-forge", "--prefix"]);
        micromamba.arg(absolute(folder)?);
        micromamba.args([format!("rust={VERSION}"), format!("rust-std-{TARGET}={VERSION}")]);

        let mut found = Self::find(folder);
        for mut installer in [rustup, micromamba] {
            // An installer that fails has said why, and the next may do better.
            if matches!(found, Err(Error::Missing { .. }))
                && which::which(installer.get_program()).is_ok()
                && output(&mut installer, Stdio::inherit()).is_ok()
            {
                found = Self::find(folder);
            }
        }
        found
    }

    /// The folder that holds its `bin/rustc`.
    pub fn folder(&self) -> &Path {
        &self.sysroot
    }

    /// This toolchain's `cargo`, free of any other toolchain's settings in the environment.
    pub fn cargo(&self) -> Command {
        let bin = self.sysroot.join("bin");
        let mut cargo = Command::new(bin.join("cargo"));
        for (name, _) in env::vars_os() {
            if OVERRIDES.iter().any(|prefix| name.to_string_lossy().starts_with(prefix)) {
                cargo.env_remove(name);
            }
        }
        // Cargo prefers the subcommands in its home, which are rustup's, unless that is on PATH.
        let home = env::var_os("CARGO_HOME").map(PathBuf::from);
        let home = home.or_else(|| Some(env::home_dir()?.join(".cargo")));
        let inherited = env::var_os("PATH").unwrap_or_default();
        let folders = [bin.clone()].into_iter().chain(env::split_paths(&inherited));
        let path = env::join_paths(folders.chain(home.map(|home| home.join("bin"))));
        cargo.env("PATH", path.unwrap_or(inherited));
        cargo.env("CARGO", bin.join("cargo")).env("RUSTC", bin.join("rustc"));
        // conda-forge's Rust otherwise links build scripts against conda's own C library.
        if self.sysroot.join("conda-meta").is_dir() && which::which("cc").is_ok() {
            let host = self.host.to_uppercase().replace('-', "_");
            cargo.env(format!("CARGO_TARGET_{host}_LINKER"), "cc");
        }
        cargo
    }

    fn from_rustup() -> Option<Self> {
        let mut rustup = Command::new("rustup");
        rustup
            .args(["run", VERSION, "rustc", "--print", "sysroot"])
            .env("RUSTUP_AUTO_INSTALL", "0");
        Self::at(output(&mut rustup, Stdio::null()).ok()?.trim().as_ref())
    }

    fn at(sysroot: &Path) -> Option<Self> {
        let sysroot = absolute(sysroot).ok()?;
        let about =
            output(Command::new(sysroot.join("bin/rustc")).arg("-vV"), Stdio::null()).ok()?;
        let fact = |name| about.lines().find_map(|line| line.strip_prefix(name)).map(str::to_owned);
        let fits =
            fact("release: ")? == VERSION && sysroot.join("lib/rustlib").join(TARGET).is_dir();
        fits.then_some(Self { commit: fact("commit-hash: ")?, host: fact("host: ")?, sysroot })
    }
}

pub(crate) fn absolute(path: &Path) -> Result<PathBuf, Error> {
    path::absolute(path)
        .map_err(|source| Error::Io { action: format!("find {}", path.display()), source })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_version_is_the_guest_workspaces_pin() {
        let pin = include_str!("../../../../parsers/rust-toolchain.toml");
        assert!(pin.contains(&format!("channel = \"{VERSION}\"")));
    }

    #[test]
    fn a_folder_with_no_compiler_is_no_toolchain() {
        let folder = tempfile::tempdir().unwrap();
        assert!(Toolchain::at(folder.path()).is_none());
        let advice = Error::Missing { folder: folder.path().to_owned() }.to_string();
        assert!(advice.contains("rustup toolchain install 1.96.0 --target wasm32-unknown-unknown"));
    }
}
