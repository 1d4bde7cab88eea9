//! Development tasks: `cargo xtask --help` lists them.
//!
//! Each task is a module with a `run` function that takes the [`Checkout`].

#![allow(clippy::print_stderr, clippy::print_stdout, reason = "a command-line tool")]

mod bench;
mod checkout;
mod conda;
mod dist;
mod emulators;
mod guests;
mod python;
mod test;

use clap::Parser;

use checkout::Checkout;

/// Development tasks for Pricetrail. What they install goes into the ignored folder .tools.
#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Start the cloud emulators, for tests that are run by hand.
    Emulators,
    /// Measure Pricetrail beside its Python peers, and print a table.
    Bench(bench::Arguments),
    /// Build the release archive: the binary, completions, manual pages and docs.
    Dist,
    /// Build the committed modules in parsers/built from their source.
    Guests,
    /// Install what is needed, then lint and test everything.
    Test(test::Arguments),
}

fn main() -> anyhow::Result<()> {
    let (task, mut checkout) = (Task::parse(), Checkout::locate()?);
    match task {
        Task::Emulators => emulators::run(&mut checkout),
        Task::Bench(arguments) => bench::run(&checkout, &arguments),
        Task::Dist => dist::build(&checkout, &checkout.release_binary()?)
            .map(|archive| println!("{}", archive.display())),
        Task::Guests => guests::run(&checkout),
        Task::Test(arguments) => test::run(&mut checkout, &arguments),
    }
}
