//! The `verify` command.

use std::process::ExitCode;

/// The arguments of `jobtree verify`.
#[derive(clap::Args)]
pub struct Arguments {}

/// Runs `jobtree verify`. An error means that the arguments were unusable.
pub fn command(_: &Arguments) -> anyhow::Result<ExitCode> {
    anyhow::bail!("there are no checks")
}
