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
mod sample;
mod sites;
#[cfg(test)]
mod stability;
mod tester;
mod text;
mod trial;

use std::time::{Duration, Instant};

use anyhow::Result;

use checkout::{Checkout, Source};
use jobtree_io::terminal::progress_bar;
use markers::Markers;
use mutant::{Mutant, select};
use mutated_copy::{Folder, MutatedCopy};
pub use sample::Sample;
use tester::{Finding, Tester};
use trial::Runner;

/// Which mutants to try, and how.
pub struct Options {
    /// Each is a kind of mutant or part of a name. With none, every mutant is tried.
    pub filters: Vec<String>,
    /// Tries a random sample, in place of the defects and orderings.
    pub sample: Option<Sample>,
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
    if let Some(sample) = options.sample {
        return sample.run(&checkout, &sources, &options.filters, options.timeout, options.json);
    }
    let all = mutants(&checkout, &sources)?;
    let selected = select(&all, &options.filters)?;
    // Filters do not change what is planted, so that they cause no rebuild.
    let planted = plant::plant(&sources, &all)?;
    if options.list {
        return Ok((if options.json { json::list(&selected) } else { text::list(&selected) }, 0));
    }

    let (start, bar) = (Instant::now(), progress_bar(selected.len()));
    bar.set_message("building the copy");
    let folder = Folder::lock(&checkout)?;
    let binary = MutatedCopy::write(&checkout, &planted, &folder.path)?.build_command()?;
    let runner = Runner { folder: &folder.path, binary: &binary, timeout: options.timeout };
    let mut tester = Tester::new(runner, &selected, options.expected_only, &bar)?;
    let findings: Vec<_> = selected.iter().map(|it| tester.test(it)).collect::<Result<_>>()?;

    let output = match options.json {
        true => json::report(&findings, &binary, start.elapsed()),
        false => text::report(&findings, start.elapsed()),
    };
    Ok((output, u8::from(!findings.iter().all(Finding::passes))))
}
