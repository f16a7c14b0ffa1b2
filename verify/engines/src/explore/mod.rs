//! The entry points: search a scenario, replay one execution of it, or simplify a failure.

mod executions;
mod fallback;
mod phases;

pub(crate) use self::executions::on_shuttle;
use self::executions::search_executions;
use self::fallback::ON_LOOM;
pub(crate) use self::phases::by_states;
use crate::execution::Body;
use crate::options::{MemoryModel, Options, Search};
use crate::report::{Coverage, Failure, Report, Statistics, Violation};
use crate::schedule::{MISFIT, Schedule};
use crate::search::replay::Replay;
use crate::step::Dependence;

/// Runs `body` once for each execution of the search, until one fails.
///
/// An execution fails if `body` returns a violation, or on a data race, use after free, leak,
/// deadlock, livelock or panic, even a caught one. [`std::panic::resume_unwind`] is not a failure.
/// A failed execution stops where it is, so `body` must hold no real lock across a step.
pub fn explore(
    options: &Options,
    mut body: impl FnMut() -> Result<(), Violation> + Send,
) -> Report {
    explore_with_statistics(options, &mut body).0
}

/// As [`explore`], and also tells what the search met.
pub fn explore_with_statistics(
    options: &Options,
    mut body: impl FnMut() -> Result<(), Violation> + Send,
) -> (Report, Statistics) {
    let (mut report, statistics) = run_search(options, &mut body);
    if let Some(limit) = options.max_timeouts.filter(|_| statistics.held_back_timeout) {
        let plural = if limit == 1 { "" } else { "s" };
        let bound = format!("at most {limit} early timeout{plural} a thread");
        report.result = report.result.map(|coverage| coverage.within(&bound));
    }
    (report, statistics)
}

/// Runs again the execution that a failure of [`explore`] named, given the same options and body.
///
/// The report is cut short if the schedule does not fit `body`.
pub fn replay(
    options: &Options,
    schedule: &Schedule,
    mut body: impl FnMut() -> Result<(), Violation> + Send,
) -> Report {
    let replayed = || Coverage::Bounded("the replayed execution".to_owned());
    let misfit = || Coverage::CutShort(MISFIT.to_owned());
    match (options.search, schedule.loom_execution) {
        (Search::Loom { .. }, Some(number)) => {
            // loom cannot be steered, but it is deterministic, so its search is run up to there.
            let options = Options { max_executions: number, ..options.clone() };
            let Report { executions, result } = run_search(&options, &mut body).0;
            let result = result.map(|_| if executions == number { replayed() } else { misfit() });
            Report { executions, result }
        }
        (Search::States(MemoryModel::Rc11), Some(_)) => {
            replay(&Options { search: ON_LOOM, ..options.clone() }, schedule, body)
        }
        (Search::Loom { .. }, None) | (_, Some(_)) => {
            Report { executions: 0, result: Ok(misfit()) }
        }
        (_, None) => {
            let mut report = on_shuttle(options, Replay(schedule.choices.clone()), &mut body).0;
            if report.result == Ok(options.coverage_after(report.executions)) {
                report.result = Ok(replayed());
            }
            report
        }
    }
}

/// Looks briefly for a failure of the same law with at most two preemptions, as those read best.
///
/// [`replay`] takes the result's schedule with the same options.
pub fn simplify(
    options: &Options,
    failure: Box<Failure>,
    mut body: impl FnMut() -> Result<(), Violation> + Send,
) -> Box<Failure> {
    let simpler = (0..=2).find_map(|preemptions| {
        let search = match options.search {
            search if search.has_weak_memory() => return None,
            Search::Progress { preemptions: bound } if preemptions >= bound => return None,
            Search::Progress { .. } => Search::Progress { preemptions },
            Search::StatesWithFreezes => Search::Progress { preemptions },
            _ => Search::Bounded { preemptions },
        };
        let options = Options { search, max_executions: 20_000, ..options.clone() };
        let found = run_search(&options, &mut body).0.result.err()?;
        (found.violation.law == failure.violation.law).then_some(found)
    });
    simpler.unwrap_or(failure)
}

fn run_search(options: &Options, body: Body<'_>) -> (Report, Statistics) {
    match options.search.is_of_states() {
        true => by_states(options, Dependence::new(), body),
        false => search_executions(options, body),
    }
}
