//! `jobtree mutate`.

use std::num::NonZero;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::Result;
use jobtree_io::terminal::print;
use jobtree_mutate::{Options, Sample, mutate};

/// The arguments of `jobtree mutate`.
#[derive(clap::Args)]
pub struct Arguments {
    /// Try only the mutants with this in their name, or of this kind: `ordering` or `defect`
    #[arg(value_name = "FILTER")]
    filters: Vec<String>,
    /// Try N random mutants of src/ from the list of cargo-mutants, in place of the defects and
    /// orderings
    #[arg(long, value_name = "N", conflicts_with_all = ["list", "expected_only"])]
    sample: Option<NonZero<usize>>,
    /// Which sample to draw
    #[arg(long, value_name = "S", default_value_t = 1, requires = "sample")]
    seed: u64,
    /// Describe the mutants, without building or running anything
    #[arg(long)]
    list: bool,
    /// Do not try the other checks on a mutant that the expected ones miss
    #[arg(long)]
    expected_only: bool,
    /// Stop a check that takes longer than this on one mutant
    #[arg(long, value_name = "SECONDS", default_value_t = 600)]
    #[arg(value_parser = clap::value_parser!(u32).range(1..))]
    timeout: u32,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

/// Runs `jobtree mutate`. An error means that no verdict could be reached.
pub fn command(arguments: Arguments) -> Result<ExitCode> {
    let Arguments { filters, sample, seed, list, expected_only, timeout, json } = arguments;
    let timeout = Duration::from_secs(timeout.into());
    let sample = sample.map(|size| Sample { size, seed });
    print(mutate(&Options { filters, sample, list, expected_only, timeout, json })?)
}
