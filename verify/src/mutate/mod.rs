//! The `mutate` command: breaks the source on purpose, and shows which check notices.
//!
//! Builds are what is slow. So one copy of the checkout gets every mutant, each behind a switch that
//! is read at run time, and is built once.

mod checkout;
mod copy;
mod defects;
mod hunt;
mod json;
mod mutant;
mod orderings;
mod plant;
mod sites;
mod text;
mod trial;

use std::process::ExitCode;
use std::time::{Duration, Instant};

use anyhow::{Result, bail};

use crate::terminal::{print, progress_bar};
use checkout::Checkout;
use copy::Copy;
use hunt::{Finding, Hunt};
use mutant::Mutant;
use trial::Runner;

/// The arguments of `jobtree mutate`.
#[derive(clap::Args)]
pub struct Arguments {
    /// Try only the mutants with this in their name, or of this kind: `ordering` or `defect`
    #[arg(value_name = "FILTER")]
    filters: Vec<String>,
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
pub fn command(arguments: &Arguments) -> Result<ExitCode> {
    print(mutate(arguments)?)
}

/// Every mutant, of every kind.
fn mutants(checkout: &Checkout) -> Result<Vec<Mutant>> {
    Ok(defects::read(checkout)?.into_iter().chain(orderings::read(checkout)?).collect())
}

/// What to print, and the exit status.
fn mutate(arguments: &Arguments) -> Result<(String, u8)> {
    let checkout = Checkout::find()?;
    let all = mutants(&checkout)?;
    let selected = select(&all, &arguments.filters)?;
    // Filters do not change what is planted, so that they cause no rebuild.
    let planted = plant::plant(&checkout, &all)?;
    if arguments.list {
        return Ok((if arguments.json { json::list(&selected) } else { text::list(&selected) }, 0));
    }

    let (start, bar) = (Instant::now(), progress_bar(selected.len()));
    bar.set_message("building the copy");
    let copy = Copy::build(&checkout, &planted)?;
    let runner = Runner { copy: &copy, timeout: Duration::from_secs(arguments.timeout.into()) };
    let mut hunt = Hunt::new(runner, &selected, arguments.expected_only, &bar)?;
    let findings: Vec<_> = selected.iter().map(|it| hunt.after(it)).collect::<Result<_>>()?;

    let output = match arguments.json {
        true => json::report(&findings, &copy.binary, start.elapsed()),
        false => text::report(&findings, start.elapsed()),
    };
    Ok((output, u8::from(!findings.iter().all(Finding::passes))))
}

/// The mutants that any of the filters match, or all if there are none.
fn select<'a>(mutants: &'a [Mutant], filters: &[String]) -> Result<Vec<&'a Mutant>> {
    if let Some(idle) = filters.iter().find(|&filter| !mutants.iter().any(|m| m.matches(filter))) {
        bail!(
            "no mutant matches `{idle}`; a filter is a kind or part of a name, and \
             `jobtree mutate --list` shows them"
        );
    }
    let wanted = |it: &&Mutant| filters.is_empty() || filters.iter().any(|f| it.matches(f));
    Ok(mutants.iter().filter(wanted).collect())
}
