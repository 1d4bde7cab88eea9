//! What a shell and `man` need, made from the definitions that `--help` prints.

use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::CommandFactory;
use clap_complete::Shell;

use crate::{Cli, Exit, output};

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  pricetrail completions bash > ~/.local/share/bash-completion/completions/pricetrail
  pricetrail completions fish > ~/.config/fish/completions/pricetrail.fish
  pricetrail completions zsh > \"$fpath[1]/_pricetrail\"")]
pub(crate) struct CompletionsArgs {
    shell: Shell,
}

#[derive(clap::Args)]
#[command(after_help = "Example:\n  pricetrail man ~/.local/share/man/man1")]
pub(crate) struct ManArgs {
    /// The folder to write them to
    #[arg(value_name = "DIR")]
    folder: PathBuf,
}

pub(crate) fn completions(CompletionsArgs { shell }: CompletionsArgs) -> Result<Exit> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), env!("CARGO_BIN_NAME"), &mut script);
    output::write(&script)?;
    Ok(Exit::Done)
}

pub(crate) fn man(ManArgs { folder }: ManArgs) -> Result<Exit> {
    fs::create_dir_all(&folder)
        .and_then(|()| clap_mangen::generate_to(Cli::command(), &folder))
        .with_context(|| format!("cannot write to {}", folder.display()))?;
    Ok(Exit::Done)
}
