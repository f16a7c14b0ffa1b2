//! Breaks the source on purpose, and shows which check notices.
//!
//! A build takes far longer than most checks. So every mutant is planted in one copy of the checkout,
//! each behind a switch that is read at run time, and that copy is built once.

mod checkout;
mod defects;
mod json;
mod markers;
mod mutant;
mod mutated_copy;
mod orderings;
mod pattern;
mod plant;
mod sites;
#[cfg(test)]
mod stability;
mod tester;
mod text;
mod trial;

use std::time::{Duration, Instant};

use anyhow::{Result, bail};

use checkout::{Checkout, Source};
use jobtree_io::terminal::progress_bar;
use markers::Markers;
use mutant::Mutant;
use mutated_copy::MutatedCopy;
use tester::{Finding, Tester};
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
fn mutants(checkout: &Checkout, sources: &[Source]) -> Result<Vec<Mutant>> {
    let mut markers = Markers::find(sources)?;
    let mut mutants = defects::read(checkout, &mut markers)?;
    mutants.extend(orderings::read(checkout, sources, &mut markers)?);
    markers.finish()?;
    Ok(mutants)
}

/// What to print, and the exit status. An error means that no verdict could be reached.
pub fn mutate(options: &Options) -> Result<(String, u8)> {
    let checkout = Checkout::find()?;
    let sources = checkout.sources()?;
    let all = mutants(&checkout, &sources)?;
    let selected = select(&all, &options.filters)?;
    // Filters do not change what is planted, so that they cause no rebuild.
    let planted = plant::plant(&sources, &all)?;
    if options.list {
        return Ok((if options.json { json::list(&selected) } else { text::list(&selected) }, 0));
    }

    let (start, bar) = (Instant::now(), progress_bar(selected.len()));
    bar.set_message("building the copy");
    let copy = MutatedCopy::build(&checkout, &planted)?;
    let runner = Runner { copy: &copy, timeout: options.timeout };
    let mut tester = Tester::new(runner, &selected, options.expected_only, &bar)?;
    let findings: Vec<_> = selected.iter().map(|it| tester.test(it)).collect::<Result<_>>()?;

    let output = match options.json {
        true => json::report(&findings, &copy.binary, start.elapsed()),
        false => text::report(&findings, start.elapsed()),
    };
    Ok((output, u8::from(!findings.iter().all(Finding::passes))))
}

/// The mutants that any of the filters match, or all if there are none.
fn select<'a>(mutants: &'a [Mutant], filters: &[String]) -> Result<Vec<&'a Mutant>> {
    if let Some(unmatched) =
        filters.iter().find(|&filter| !mutants.iter().any(|m| m.matches(filter)))
    {
        bail!(
            "no mutant matches `{unmatched}`; a filter is a kind or part of a name, and \
             `jobtree mutate --list` shows them"
        );
    }
    let wanted = |it: &&Mutant| filters.is_empty() || filters.iter().any(|f| it.matches(f));
    Ok(mutants.iter().filter(wanted).collect())
}
