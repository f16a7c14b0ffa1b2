//! The `verify` command. The checks that it runs are in [`crate::checks`].

mod applied;
mod bench;
mod check;
pub mod merge;
mod plan;
mod report;
mod run;
#[cfg(test)]
mod tests;
mod text;
mod token;
mod worker;

use std::process::ExitCode;
use std::time::Instant;

use anyhow::Result;
use serde_json::json;

use crate::terminal::print;
pub use applied::applied;
pub use check::{Case, Check, Engine, Subject, Tier};
pub(crate) use plan::Shard;
use report::{Description, Report};
use token::Token;
pub(crate) use token::digest;

/// The arguments of `jobtree verify`.
#[derive(clap::Args)]
pub struct Arguments {
    /// Run only the checks with this in their name, or with this subject, engine or law;
    /// `=NAME` is that check alone
    #[arg(value_name = "FILTER")]
    filters: Vec<String>,
    /// Use larger scenarios and bounds; this may take an hour
    #[arg(long)]
    deep: bool,
    /// Use the small scenarios and bounds that `cargo test` does
    #[arg(long, conflicts_with = "deep")]
    quick: bool,
    /// Run only the Kth of N parts of the scenarios
    #[arg(long, value_name = "K/N")]
    shard: Option<Shard>,
    /// Run again the one execution that a failure named
    #[arg(long, value_name = "TOKEN", conflicts_with_all = ["shard", "list"])]
    replay: Option<Token>,
    /// Say what the checks cover, without running them
    #[arg(long)]
    list: bool,
    /// Also report on each scenario
    #[arg(long)]
    each: bool,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    /// Run one scenario at a time in this process, as a debugger or profiler would want
    #[arg(long)]
    in_process: bool,
    /// Be one of the processes that run scenarios
    #[arg(long, hide = true, exclusive = true)]
    worker: bool,
}

/// Runs `jobtree verify`. An error means that the arguments were unusable.
pub fn command(arguments: &Arguments, checks: &[Check]) -> Result<ExitCode> {
    if arguments.worker {
        return worker::serve(checks).map(|()| ExitCode::SUCCESS);
    }
    print(verify(checks, arguments)?)
}

/// What to print, and the exit status.
fn verify(checks: &[Check], arguments: &Arguments) -> Result<(String, u8)> {
    let &Arguments { deep, quick, shard, list, each, json, in_process, .. } = arguments;
    let selected = plan::select(checks, &arguments.filters)?;
    if list {
        let checks: Vec<_> = selected.into_iter().map(Description::of).collect();
        let object = || json!({ "version": report::VERSION, "checks": checks });
        return Ok((if json { format!("{:#}\n", object()) } else { text::list(&checks) }, 0));
    }
    let start = Instant::now();
    let campaign = shard.map(|_| merge::campaign(&selected)).transpose()?;
    let (tier, plan) = match &arguments.replay {
        Some(token) => (token.tier, vec![plan::find(checks, token)?]),
        None => {
            let tier = match (quick, deep) {
                (true, _) => Tier::Quick,
                (_, true) => Tier::Deep,
                _ => Tier::Default,
            };
            (tier, plan::plan(&selected, tier, shard)?)
        }
    };
    let mut rows =
        if in_process { run::in_process(checks, &plan) } else { run::in_workers(&plan)? };
    if !each {
        rows.iter_mut().for_each(|row| row.each.clear());
    }
    let report = Report::new(tier, rows, start.elapsed().as_secs_f64());
    Ok(render(&Report { shard, campaign, ..report }, json))
}

fn render(report: &Report, json: bool) -> (String, u8) {
    let output = match json {
        true => serde_json::to_string_pretty(report).expect("a report is plain data") + "\n",
        false => text::report(report),
    };
    (output, report.verdict().status())
}
