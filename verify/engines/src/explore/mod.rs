//! The entry points: search a scenario, replay one execution of it, or simplify a failure.

mod fallback;

use std::panic::{self, AssertUnwindSafe};
use std::sync::{Arc, Mutex, Once, mpsc};

use self::fallback::{ON_LOOM, by_executions, within_bound};
use crate::driver::loom::{self, Loom};
use crate::driver::shuttle::{self, Shuttle};
use crate::execution::{self, Body, Driver, Execution};
use crate::isolation;
use crate::options::{MemoryModel, Options, Search};
use crate::report::{Coverage, Failure, Report, Statistics, Violation};
use crate::rewind::Sandbox;
use crate::schedule::{Choice, MISFIT, Schedule};
use crate::search::bounded::Bounded;
use crate::search::exhaustive::Exhaustive;
use crate::search::replay::{Replay, Replays};
use crate::search::sampled::{Pct, Random};
use crate::search::strategy::{Fallback, NOT_DETERMINISTIC, Strategy};
use crate::states::{self, Findings, Snapshots};
use crate::step::Dependence;

/// Runs `body` once for each execution of the search, until one fails.
///
/// An execution fails if `body` returns a violation, or on a data race, use after free, leak,
/// deadlock, livelock or panic, even a caught one. [`panic::resume_unwind`] is not a failure.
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
    let exhaustive = || Exhaustive::new(Dependence::new());
    let bounded = |preemptions, freezes| Bounded::new(Dependence::new(), preemptions, freezes);
    match options.search {
        Search::Exhaustive | Search::Rc11 => on_shuttle(options, exhaustive(), body),
        Search::States(_) | Search::StatesWithFreezes => {
            by_states(options, Dependence::new(), body)
        }
        Search::Bounded { preemptions } => on_shuttle(options, bounded(preemptions, false), body),
        Search::Progress { preemptions } => on_shuttle(options, bounded(preemptions, true), body),
        Search::ExhaustiveOrBounded { executions, preemptions } => {
            let strategy = Fallback::new(exhaustive(), executions, bounded(preemptions, false));
            on_shuttle(options, strategy, body)
        }
        Search::Random { executions, seed } => {
            on_shuttle(options, Random::new(executions, seed), body)
        }
        Search::Pct { depth, executions, seed } => {
            on_shuttle(options, Pct::new(depth, executions, seed), body)
        }
        Search::Loom { preemptions, .. } => {
            drive(options, &Loom, move || loom::run(preemptions), body)
        }
    }
}

pub(crate) fn on_shuttle(
    options: &Options,
    strategy: impl Strategy,
    body: Body<'_>,
) -> (Report, Statistics) {
    drive(options, &Shuttle, || shuttle::run(Box::new(strategy)), body)
}

/// Runs the scenario as an ordinary execution, searches the states of its first phase, runs it once
/// for each end of that phase, and so on for any later phases.
pub(crate) fn by_states(
    options: &Options,
    rules: Dependence,
    body: Body<'_>,
) -> (Report, Statistics) {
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

/// Calls `run_executions`, which is the loop of `driver`, on an OS thread of its own.
fn drive(
    options: &Options,
    driver: &'static dyn Driver,
    run_executions: impl FnOnce() + Send + 'static,
    body: Body<'_>,
) -> (Report, Statistics) {
    isolate(options, driver, |execution| conclude(execution, false, run_executions), body)
}

/// Gives `search` a new execution of `body`, on an OS thread of its own.
fn isolate(
    options: &Options,
    driver: &'static dyn Driver,
    search: impl FnOnce(Execution) -> (Report, Statistics) + Send + 'static,
    body: Body<'_>,
) -> (Report, Statistics) {
    install_panic_hook();
    // SAFETY: this function returns only after the other thread's last use of `body`. That thread
    // sends its one report when the search is over, or just before it sleeps for good.
    let body = unsafe { std::mem::transmute::<Body<'_>, Body<'static>>(body) };
    let options = options.clone();
    isolation::run(move || search(Execution::new(options, driver, body)))
}

/// Runs a search, and reports it as a pass if it returns.
fn conclude(
    execution: Execution,
    is_sandboxed: bool,
    search: impl FnOnce(),
) -> (Report, Statistics) {
    execution::scoped(execution, is_sandboxed, || {
        // If the hook has noted the panic, `with` reports that. `resume_unwind` goes round the hook.
        if panic::catch_unwind(AssertUnwindSafe(search)).is_err() {
            execution::with(|it| it.cut_short("the search unwound"));
        }
        execution::with(|it| it.report(Ok(it.options.coverage_after(it.number))))
    })
}

fn install_panic_hook() {
    static ONCE: Once = Once::new();
    ONCE.call_once(|| {
        let original = panic::take_hook();
        shuttle::install_panic_hook();
        panic::set_hook(Box::new(move |info| match execution::is_running() {
            true => execution::note_panic(info),
            false => original(info),
        }));
    });
}
