//! One run of some checks, from the plan to the report.

use std::time::Instant;

use anyhow::Result;

use crate::check::{Check, Tier};
use crate::report::Report;
use crate::runner::Runner;
use crate::shard::Shard;
use crate::token::Token;
use crate::work_queue::WorkQueue;
use crate::{merge, plan, pool};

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
    /// The arguments that make this program call [`serve`](crate::serve). Without them no workers
    /// are started, and one scenario at a time runs in this process.
    pub worker_arguments: Option<&'a [&'a str]>,
}

impl Run<'_> {
    /// Runs the `selected` ones of `checks`. An error means that nothing could be run.
    pub fn report(&self, checks: &[Check], selected: &[&Check]) -> Result<Report> {
        let &Run { tier, shard, replay, each, worker_arguments } = self;
        let start = Instant::now();
        let campaign = shard.map(|_| merge::campaign(selected)).transpose()?;
        let (tier, plan) = match replay {
            Some(token) => (token.tier, vec![plan::find(checks, token)?]),
            None => (tier, plan::plan(selected, tier, shard)?),
        };
        let mut queue = WorkQueue::new(&plan);
        if let Some(arguments) = worker_arguments {
            pool::run(&mut queue, arguments)?;
        } else {
            let mut runner = Runner::new(checks);
            while let Some(scenario) = queue.pop() {
                queue.record(scenario, runner.run(queue.request(scenario)));
            }
        }
        let mut rows = queue.into_rows();
        if !each {
            rows.iter_mut().for_each(|row| row.each.clear());
        }
        let report = Report::new(tier, rows, start.elapsed().as_secs_f64());
        Ok(Report { shard, campaign, ..report })
    }
}
