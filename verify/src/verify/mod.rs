//! The `verify` command. The checks that it runs are in [`crate::checks`].

mod check;
mod json;
mod outcome;
mod plan;
mod run;
#[cfg(test)]
mod tests;
mod text;
mod token;

use std::io::{self, Write};
use std::process::ExitCode;
use std::time::Instant;

use anyhow::Result;

pub use check::{Case, Check, Engine, Subject, Tier};
use outcome::Outcome;
use plan::Shard;
use token::Token;

/// The arguments of `jobtree verify`.
#[derive(clap::Args)]
pub struct Arguments {
    /// Run only the checks with this in their name, or with this subject, engine or law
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
}

/// Runs `jobtree verify`. An error means that the arguments were unusable.
pub fn command(arguments: &Arguments) -> Result<ExitCode> {
    let (output, status) = verify(&crate::checks::all(), arguments)?;
    match io::stdout().write_all(output.as_bytes()) {
        // A reader that stops early must not hide the verdict.
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(error.into()),
        _ => Ok(status.into()),
    }
}

/// What to print, and the exit status.
fn verify(checks: &[Check], arguments: &Arguments) -> Result<(String, u8)> {
    let &Arguments { deep, quick, shard, list, each, json, .. } = arguments;
    let selected = plan::select(checks, &arguments.filters)?;
    if list {
        return Ok((if json { json::list(&selected) } else { text::list(&selected) }, 0));
    }
    let start = Instant::now();
    let (tier, rows) = match &arguments.replay {
        Some(token) => {
            let plan = vec![plan::find(checks, token)?];
            (token.tier, run::run(plan, |case| case.replay(&token.schedule)))
        }
        None => {
            let tier = match (quick, deep) {
                (true, _) => Tier::Quick,
                (_, true) => Tier::Deep,
                _ => Tier::Default,
            };
            (tier, run::run(plan::plan(&selected, tier, shard)?, Case::run))
        }
    };
    let outcome = Outcome { tier, shard, rows, elapsed: start.elapsed() };
    let output = if json { json::report(&outcome, each) } else { text::report(&outcome, each) };
    Ok((output, outcome.verdict().status()))
}
