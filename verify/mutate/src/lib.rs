//! Breaks the source on purpose, and shows which check notices.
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

use std::time::{Duration, Instant};

use anyhow::{Result, bail};

use checkout::Checkout;
use copy::Copy;
use hunt::{Finding, Hunt};
use jobtree_io::terminal::progress_bar;
use mutant::Mutant;
use trial::Runner;

/// Which mutants to try, and how.
pub struct Options {
    /// Each is a kind of mutant or part of a name. With none, every mutant is tried.
    pub filters: Vec<String>,
    /// Only describes the mutants.
    pub list: bool,
    /// Does not try the other checks on a mutant that the expected ones miss.
    pub expected_only: bool,
    /// How long one check may take on one mutant.
    pub timeout: Duration,
    /// Gives JSON in place of a table.
    pub json: bool,
}

/// Every mutant, of every kind.
fn mutants(checkout: &Checkout) -> Result<Vec<Mutant>> {
    Ok(defects::read(checkout)?.into_iter().chain(orderings::read(checkout)?).collect())
}

/// What to print, and the exit status. An error means that no verdict could be reached.
pub fn mutate(options: &Options) -> Result<(String, u8)> {
    let checkout = Checkout::find()?;
    let all = mutants(&checkout)?;
    let selected = select(&all, &options.filters)?;
    // Filters do not change what is planted, so that they cause no rebuild.
    let planted = plant::plant(&checkout, &all)?;
    if options.list {
        return Ok((if options.json { json::list(&selected) } else { text::list(&selected) }, 0));
    }

    let (start, bar) = (Instant::now(), progress_bar(selected.len()));
    bar.set_message("building the copy");
    let copy = Copy::build(&checkout, &planted)?;
    let runner = Runner { copy: &copy, timeout: options.timeout };
    let mut hunt = Hunt::new(runner, &selected, options.expected_only, &bar)?;
    let findings: Vec<_> = selected.iter().map(|it| hunt.after(it)).collect::<Result<_>>()?;

    let output = match options.json {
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
