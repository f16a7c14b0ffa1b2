//! Runs checks: what a check is, its tiers and shards, worker processes, replay tokens and reports.
//!
//! It knows no particular check. Those are in `jobtree-checks`.

mod applied;
mod bench;
mod check;
mod merge;
mod plan;
mod report;
mod run;
mod text;
mod token;
mod worker;

use std::time::Instant;

use anyhow::Result;
use serde_json::json;

pub use applied::applied;
pub use check::{Case, Check, Engine, Subject, Tier};
pub use merge::merge_files;
pub use plan::{Shard, select};
use report::Description;
pub use report::Report;
pub use token::{Token, digest};
pub use worker::serve;

/// Which scenarios of the selected checks to run, and how.
pub struct Run<'a> {
    /// How large the scenarios and bounds are.
    pub tier: Tier,
    /// Runs only this part of the scenarios.
    pub shard: Option<Shard>,
    /// Runs only the execution that this names, whatever the tier and the selection.
    pub replay: Option<&'a Token>,
    /// Keeps the result of each scenario in the report.
    pub each: bool,
    /// Runs one scenario at a time in this process, and starts no workers.
    pub in_process: bool,
}

impl Run<'_> {
    /// Runs the `selected` ones of `checks`. An error means that nothing could be run.
    pub fn report(&self, checks: &[Check], selected: &[&Check]) -> Result<Report> {
        let &Run { tier, shard, replay, each, in_process } = self;
        let start = Instant::now();
        let campaign = shard.map(|_| merge::campaign(selected)).transpose()?;
        let (tier, plan) = match replay {
            Some(token) => (token.tier, vec![plan::find(checks, token)?]),
            None => (tier, plan::plan(selected, tier, shard)?),
        };
        let mut rows =
            if in_process { run::in_process(checks, &plan) } else { run::in_workers(&plan)? };
        if !each {
            rows.iter_mut().for_each(|row| row.each.clear());
        }
        let report = Report::new(tier, rows, start.elapsed().as_secs_f64());
        Ok(Report { shard, campaign, ..report })
    }
}

/// What each check covers, as a table or as JSON.
pub fn describe(checks: &[&Check], json: bool) -> String {
    let checks: Vec<_> = checks.iter().copied().map(Description::of).collect();
    match json {
        true => format!("{:#}\n", json!({ "version": report::VERSION, "checks": checks })),
        false => text::list(&checks),
    }
}

/// A report as a table or as JSON, and the exit status that it calls for.
pub fn render(report: &Report, json: bool) -> (String, u8) {
    let output = match json {
        true => serde_json::to_string_pretty(report).expect("a report is plain data") + "\n",
        false => text::report(report),
    };
    (output, report.verdict().status())
}
