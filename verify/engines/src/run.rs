//! Runs a search on another OS thread, and abandons that thread if it fails.
//!
//! Unwinding out of a failed execution would run destructors on broken state, could be caught by
//! the code under test, and can abort the process. So nothing unwinds: the thread sends its report
//! and sleeps for good, and what it holds is leaked.

use std::cell::{Cell, RefCell};
use std::panic::{self, PanicHookInfo};
use std::sync::{Once, mpsc};

use crate::driver::{self, Driver};
use crate::execution::{self, Execution};
use crate::search::{self, Strategy};
use crate::trace::place;
use crate::{Coverage, Failure, Options, Report, Schedule, Search, Violation};

pub(crate) type Body<'a> = &'a mut (dyn FnMut() -> Result<(), Violation> + Send);

/// The way to a thread that runs searches, and ends when this is dropped.
type Host = mpsc::Sender<Box<dyn FnOnce() + Send>>;

enum Ending {
    Finished(Report),
    Abandoned(Report),
}

thread_local! {
    /// Kept for the next search, as most take less time than starting a thread.
    static IDLE_HOST: Cell<Option<Host>> = const { Cell::new(None) };
    static REPORT: RefCell<Option<mpsc::Sender<Ending>>> = const { RefCell::new(None) };
    static PANIC: RefCell<String> = const { RefCell::new(String::new()) };
    static PANICKED: Cell<bool> = const { Cell::new(false) };
}

/// Runs `body` once for each execution of the search, until one fails.
///
/// An execution fails if `body` returns a violation, or on a data race, use after free, leak,
/// deadlock, livelock or panic, even a caught one. [`panic::resume_unwind`] is not a failure.
/// A failed execution stops where it is, so `body` must hold no real lock across a step.
pub fn explore(
    options: &Options,
    mut body: impl FnMut() -> Result<(), Violation> + Send,
) -> Report {
    match search::strategy(options.search) {
        Some(strategy) => on_shuttle(options, strategy, &mut body),
        None => on_loom(options, &mut body),
    }
}

/// Runs again the execution that a failure of [`explore`] named, given the same options and body.
///
/// The report is cut short if the schedule does not fit `body`.
pub fn replay(
    options: &Options,
    schedule: &Schedule,
    mut body: impl FnMut() -> Result<(), Violation> + Send,
) -> Report {
    match (options.search, schedule.loom_execution) {
        (Search::Loom { .. }, Some(number)) => {
            // loom cannot be steered, but it is deterministic.
            let mut report =
                on_loom(&Options { max_executions: number, ..options.clone() }, &mut body);
            if let Ok(coverage) = &mut report.result {
                *coverage = match report.executions == number {
                    true => search::replayed(),
                    false => search::misfit(),
                };
            }
            report
        }
        (Search::Loom { .. }, None) | (_, Some(_)) => {
            Report { executions: 0, result: Ok(search::misfit()) }
        }
        (_, None) => {
            let mut report = on_shuttle(options, search::replay(schedule), &mut body);
            if report.result == Ok(options.coverage_after(report.executions)) {
                report.result = Ok(search::replayed());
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
            Search::Loom { .. } => return None,
            Search::Progress { preemptions: bound } if preemptions >= bound => return None,
            Search::Progress { .. } => Search::Progress { preemptions },
            _ => Search::Bounded { preemptions },
        };
        let options = Options { search, max_executions: 20_000, ..options.clone() };
        let found = explore(&options, &mut body).result.err()?;
        (found.violation.law == failure.violation.law).then_some(found)
    });
    simpler.unwrap_or(failure)
}

pub(crate) fn on_shuttle(options: &Options, strategy: Box<dyn Strategy>, body: Body<'_>) -> Report {
    isolated(options, move || Driver::Shuttle(strategy), driver::shuttle::run, body)
}

fn on_loom(options: &Options, body: Body<'_>) -> Report {
    isolated(options, || Driver::Loom(Box::default()), driver::loom::run, body)
}

fn isolated(
    options: &Options,
    driver: impl FnOnce() -> Driver + Send + 'static,
    run: fn(),
    body: Body<'_>,
) -> Report {
    install_panic_hook();
    // SAFETY: this function returns only after the thread's last use of `body`: it sends its one
    // report when the search is over, or just before it sleeps for good.
    let body = unsafe { std::mem::transmute::<Body<'_>, Body<'static>>(body) };
    let options = options.clone();
    let (sender, receiver) = mpsc::channel();
    let search = Box::new(move || {
        REPORT.set(Some(sender));
        execution::install(Execution::new(options, driver(), body));
        // A panic that gets this far was noted by the hook, and `with` reports it.
        let _ = panic::catch_unwind(run);
        let (executions, coverage) = execution::with(|execution| {
            (execution.number, execution.options.coverage_after(execution.number))
        });
        execution::uninstall();
        send(Ending::Finished(Report { executions, result: Ok(coverage) }));
    });
    let host = IDLE_HOST.take().unwrap_or_else(start_host);
    host.send(search).expect("an idle host waits for a search");
    match receiver.recv().expect("a search always reports") {
        Ending::Finished(report) => {
            IDLE_HOST.set(Some(host));
            report
        }
        Ending::Abandoned(report) => report,
    }
}

fn start_host() -> Host {
    let (host, searches): (Host, _) = mpsc::channel();
    std::thread::spawn(move || searches.into_iter().for_each(|search| search()));
    host
}

fn send(ending: Ending) {
    let sender = REPORT.take().expect("a search reports once");
    sender.send(ending).expect("the caller waits for the report");
}

/// Ends the search here and now.
pub(crate) fn abandon(report: Report) -> ! {
    send(Ending::Abandoned(report));
    loop {
        std::thread::park();
    }
}

pub(crate) fn cut_short(executions: u64, reason: String) -> ! {
    abandon(Report { executions, result: Ok(Coverage::CutShort(reason)) })
}

/// The message of a panic in this execution, which has then failed.
#[inline]
pub(crate) fn take_panic() -> Option<String> {
    PANICKED.get().then(|| {
        PANICKED.set(false);
        PANIC.take()
    })
}

fn install_panic_hook() {
    static ONCE: Once = Once::new();
    ONCE.call_once(|| {
        let original = panic::take_hook();
        // Lets shuttle install its hook, which it does once, so that this one replaces it.
        shuttle::check_dfs(|| (), None);
        panic::set_hook(Box::new(move |info| {
            match REPORT.try_with(|report| report.borrow().is_some()) {
                Ok(true) => note_panic(info),
                _ => original(info),
            }
        }));
    });
}

fn note_panic(info: &PanicHookInfo<'_>) {
    if !PANICKED.replace(true) {
        let at = info.location().map_or(String::new(), |at| format!(" at {}", place(at)));
        PANIC.set(format!("panic{at}: {}", info.payload_as_str().unwrap_or("(not a string)")));
    }
    // The execution normally stops at its next primitive, as stopping here keeps std's hook locked.
    // But the process aborts after a panic that cannot unwind, which only `Debug` reveals on stable.
    if format!("{info:?}").contains("can_unwind: false") {
        execution::with(|_| ());
    }
}
