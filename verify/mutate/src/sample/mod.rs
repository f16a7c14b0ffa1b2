//! A random sample of the changes that cargo-mutants lists for the runtime.
//!
//! Nobody chose these mutants, so the share that is caught estimates that of all such changes.

mod draw;
mod judges;
mod population;
mod report;

use std::fs::File;
use std::io::Write;
use std::num::NonZero;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use jobtree_io::terminal::progress_bar;

use super::checkout::{Checkout, Source};
use super::mutant::select;
use super::mutated_copy::Folder;
use super::trial::Runner;
use draw::Draw;
use judges::Judges;
use report::Report;

/// Which sample to draw.
#[derive(Clone, Copy)]
pub struct Sample {
    /// How many mutants to judge. Those that cannot be planted do not count.
    pub size: NonZero<usize>,
    /// The same seed draws the same sample from the same source.
    pub seed: u64,
}

impl Sample {
    /// Judges those mutants of the sample that the filters match. Gives what to print, and the exit
    /// status.
    pub(crate) fn run(
        self,
        checkout: &Checkout,
        sources: &[Source],
        filters: &[String],
        timeout: Duration,
        json: bool,
    ) -> Result<(String, u8)> {
        let (start, bar) = (Instant::now(), progress_bar(self.size.get()));
        let folder = Folder::lock(checkout)?;
        let mut population = population::list(checkout, sources)?;
        fastrand::Rng::with_seed(self.seed).shuffle(&mut population);
        bar.set_message("building the copy");
        let (draw, build) = Draw::first(self.size, population, checkout, sources, &folder.path)?;
        let selected = select(draw.mutants(), filters)?;
        bar.set_length(selected.len() as u64);

        let runner = Runner { folder: &folder.path, binary: &build.command, timeout };
        let judges = Judges::survey(runner, &build.tests, &bar)?;
        // A run is long, so what it has found so far outlasts an interruption.
        let log_path = folder.path.join("sample.jsonl");
        let cannot_log = || format!("cannot write {}", log_path.display());
        let mut log = File::create(&log_path).with_context(cannot_log)?;
        let mut findings = Vec::new();
        for mutant in selected {
            let finding = judges.judge(&mutant.name, &bar)?;
            writeln!(log, "{}", report::describe(&finding)).with_context(cannot_log)?;
            findings.push(finding);
            bar.inc(1);
        }

        let report = Report { seed: self.seed, draw: &draw, findings, elapsed: start.elapsed() };
        let output = if json { report.json(&build.command) } else { report.text() };
        Ok((output, u8::from(!report.passed())))
    }
}
