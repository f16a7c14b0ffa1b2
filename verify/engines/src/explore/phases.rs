//! Searches a scenario's states phase by phase, and runs the schedules that this finds.

use std::sync::{Arc, Mutex, mpsc};

use super::executions::{conclude, isolate, on_shuttle};
use super::fallback::{by_executions, within_bound};
use crate::execution::{Body, Execution};
use crate::options::Options;
use crate::report::{Coverage, Report, Statistics};
use crate::rewind::Sandbox;
use crate::schedule::{Choice, MISFIT};
use crate::search::replay::{Replay, Replays};
use crate::search::strategy::NOT_DETERMINISTIC;
use crate::states::{self, Findings, Snapshots};
use crate::step::Dependence;

/// Runs the scenario as an ordinary execution, searches the states of its first phase, runs it once
/// for each end of that phase, and so on for any later phases.
pub fn by_states(options: &Options, rules: Dependence, body: Body<'_>) -> (Report, Statistics) {
    let findings = Arc::new(Mutex::new(Findings { ends: vec![Vec::new()], ..Findings::default() }));
    let found = || findings.lock().expect("no change panics");
    let too_many = |count, what| Ok(Coverage::CutShort(format!("more than {count} {what}")));
    let (covered, mut executions) = (Ok(options.coverage()), 0);
    let result = 'search: loop {
        let (ends, (sender, unfinished)) = (std::mem::take(&mut found().ends), mpsc::channel());
        if executions + ends.len() as u64 > options.max_executions {
            break too_many(options.max_executions, "executions");
        }
        let Some(replays) = Replays::new(ends, sender) else { break covered };
        let (report, _) = on_shuttle(options, replays, body);
        executions += report.executions;
        if report.result != covered {
            break report.result;
        }
        for prefix in unfinished.try_iter() {
            match in_sandbox(options, prefix, rules, Arc::clone(&findings), body).result {
                Ok(cut_short @ Coverage::CutShort(_)) => break 'search Ok(cut_short),
                Ok(_) => {}
                Err(failure) => {
                    executions += 1;
                    let result =
                        on_shuttle(options, Replay(failure.schedule.choices), body).0.result;
                    let recurs =
                        result != covered && result != Ok(Coverage::CutShort(MISFIT.to_owned()));
                    break 'search if recurs {
                        result
                    } else {
                        Ok(Coverage::CutShort(NOT_DETERMINISTIC.to_owned()))
                    };
                }
            }
            let Findings { obstacle, statistics: Statistics { states, .. }, .. } = *found();
            if let Some(obstacle) = obstacle {
                return by_executions(options, obstacle, body);
            } else if states > options.max_states {
                match options.preemptions_if_too_large.filter(|_| !options.search.is_rc11()) {
                    Some(preemptions) => return within_bound(options, preemptions, body),
                    None => break 'search too_many(options.max_states, "states"),
                }
            }
        }
    };
    (Report { executions, result }, found().statistics)
}

/// Searches the states of the phase after `prefix`. Of a failure, only the schedule has a meaning.
fn in_sandbox(
    options: &Options,
    prefix: Vec<Choice>,
    rules: Dependence,
    findings: Arc<Mutex<Findings>>,
    body: Body<'_>,
) -> Report {
    let search = move |execution: Execution| match Sandbox::new(states::run_thread) {
        Ok(mut sandbox) => conclude(execution, true, || {
            states::search_phase(&mut sandbox, &prefix, rules, &findings)
        }),
        Err(obstacle) => {
            findings.lock().expect("no change panics").obstacle = Some(obstacle);
            execution.report(Ok(Coverage::Exhaustive))
        }
    };
    isolate(options, &Snapshots, search, body).0
}
