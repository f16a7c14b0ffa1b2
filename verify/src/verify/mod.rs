//! `jobtree verify` and `jobtree merge`.

#[cfg(test)]
mod tests;
mod text;

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use jobtree_harness::report::{Description, Report, VERSION, Verdict};
use jobtree_harness::{self as harness, Check, Run, Shard, Tier, Token};
use jobtree_io::terminal::print;
use serde_json::json;

/// The arguments of `jobtree verify`.
#[derive(clap::Args)]
pub struct Arguments {
    /// Run only the checks with this in their name, or with this subject, engine, memory or law;
    /// `=NAME` is that check alone
    #[arg(value_name = "FILTER")]
    filters: Vec<String>,
    /// Use larger scenarios and bounds; this takes hours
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

/// The arguments of `jobtree merge`.
#[derive(clap::Args)]
pub struct MergeArguments {
    /// What `jobtree verify --shard K/N --json` printed, for each K
    #[arg(value_name = "FILE", required = true)]
    files: Vec<PathBuf>,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

/// Runs `jobtree verify`. An error means that the arguments were unusable.
pub fn command(arguments: &Arguments, checks: &[Check]) -> Result<ExitCode> {
    if arguments.worker {
        return harness::serve(checks).map(|()| ExitCode::SUCCESS);
    }
    print(verify(checks, arguments)?)
}

/// Runs `jobtree merge`. An error means that the files are not the shards of one run.
pub fn merge(arguments: &MergeArguments, checks: &[Check]) -> Result<ExitCode> {
    print(render(&harness::merge_files(&arguments.files, checks)?, arguments.json))
}

/// What to print, and the exit status.
fn verify(checks: &[Check], arguments: &Arguments) -> Result<(String, u8)> {
    let &Arguments { deep, quick, shard, list, each, json, in_process, .. } = arguments;
    let selected = harness::select(checks, &arguments.filters)?;
    if list {
        let checks: Vec<_> = selected.into_iter().map(Description::of).collect();
        return Ok(match json {
            true => (format!("{:#}\n", json!({ "version": VERSION, "checks": checks })), 0),
            false => (text::list(&checks), 0),
        });
    }
    let tier = match (quick, deep) {
        (true, _) => Tier::Quick,
        (_, true) => Tier::Deep,
        _ => Tier::Default,
    };
    let worker_arguments = (!in_process).then_some(&["verify", "--worker"][..]);
    let run = Run { tier, shard, replay: arguments.replay.as_ref(), each, worker_arguments };
    Ok(render(&run.report(checks, &selected)?, json))
}

/// A report as text or as JSON, and the exit status that it calls for.
fn render(report: &Report, json: bool) -> (String, u8) {
    let output = match json {
        true => serde_json::to_string_pretty(report).expect("a report is plain data") + "\n",
        false => text::report(report),
    };
    let status = match report.verdict() {
        Verdict::Holds => 0,
        Verdict::Violated => 1,
        Verdict::CutShort => 4,
    };
    (output, status)
}
