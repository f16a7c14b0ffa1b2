//! Runs the executions of a search, on shuttle or on loom, and on an OS thread of their own.

use std::panic::{self, AssertUnwindSafe};
use std::sync::Once;

use crate::driver::loom::{self, Loom};
use crate::driver::shuttle::{self, Shuttle};
use crate::execution::{self, Body, Driver, Execution};
use crate::isolation;
use crate::options::{Options, Search};
use crate::report::{Report, Statistics};
use crate::search::bounded::Bounded;
use crate::search::exhaustive::Exhaustive;
use crate::search::sampled::{Pct, Random};
use crate::search::strategy::{Fallback, Strategy};
use crate::step::Dependence;

/// Runs any search but one of states.
pub fn search_executions(options: &Options, body: Body<'_>) -> (Report, Statistics) {
    let exhaustive = || Exhaustive::new(Dependence::new());
    let bounded = |preemptions, freezes| Bounded::new(Dependence::new(), preemptions, freezes);
    match options.search {
        Search::Exhaustive | Search::Rc11 => on_shuttle(options, exhaustive(), body),
        Search::States(_) | Search::StatesWithFreezes => unreachable!("this searches states"),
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

pub fn on_shuttle(
    options: &Options,
    strategy: impl Strategy,
    body: Body<'_>,
) -> (Report, Statistics) {
    drive(options, &Shuttle, || shuttle::run(Box::new(strategy)), body)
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
pub fn isolate(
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
pub fn conclude(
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
