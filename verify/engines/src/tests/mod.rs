//! Tests of the engines themselves.

mod axioms;
mod faults;
mod idling;
mod litmus;
mod program;
mod progress;
mod rc11;
mod reclamation;
mod reduction;
mod states;
mod weak_memory;

use std::alloc::System;

use crate::{
    Coverage, Failure, Loads, MemoryModel, Options, Rewindable, Search, Violation, explore, replay,
};

#[global_allocator]
// SAFETY: the racing threads of these tests change only what their execution made.
static ALLOCATOR: Rewindable<System> = unsafe { Rewindable::new(System) };

const STATES: Search = Search::States(MemoryModel::Sc);
const RC11_STATES: Search = Search::States(MemoryModel::Rc11);

const STALE: Search = Search::Loom { preemptions: None, loads: Loads::Stale };
const LATEST: Search = Search::Loom { preemptions: None, loads: Loads::Latest };

/// One search of each kind. Each finds the shallow bugs of these tests.
const SEARCHES: [Search; 11] = [
    Search::Exhaustive,
    Search::Rc11,
    STATES,
    RC11_STATES,
    Search::StatesWithFreezes,
    Search::Bounded { preemptions: 2 },
    Search::Progress { preemptions: 1 },
    Search::Random { executions: 500, seed: 1 },
    Search::Pct { depth: 3, executions: 500, seed: 1 },
    STALE,
    LATEST,
];

/// Makes a body that fails only by a panic, or by a fault that the engines find.
fn as_body(body: impl Fn() + Sync) -> impl Fn() -> Result<(), Violation> + Sync {
    move || {
        body();
        Ok(())
    }
}

/// Returns the number of executions.
#[track_caller]
fn passes(search: Search, body: impl Fn() + Sync) -> u64 {
    let report = explore(&search.into(), &as_body(body));
    match report.result {
        Ok(coverage) => assert_eq!(coverage, search.coverage(), "{search:?}"),
        Err(failure) => panic!("{search:?}: {failure}"),
    }
    report.executions
}

/// Also checks that the failure's schedule, once written and read back, gives the same failure.
#[track_caller]
fn fails(search: Search, expected: &str, body: impl Fn() + Sync) -> Box<Failure> {
    let (options, body) = (Options::new(search), as_body(body));
    let Err(failure) = explore(&options, &body).result else { panic!("{search:?} passed") };
    assert!(failure.violation.message.contains(expected), "{search:?}: {failure}");
    let schedule = failure.schedule.to_string().parse().unwrap();
    assert_eq!(replay(&options, &schedule, &body).result.as_ref(), Err(&failure), "{search:?}");
    failure
}

#[track_caller]
fn passes_everywhere(body: impl Fn() + Sync) {
    for search in SEARCHES {
        passes(search, &body);
    }
}

/// As [`passes_everywhere`], for a body that does what no snapshot can undo.
#[track_caller]
fn passes_by_executions(body: impl Fn() + Sync) {
    for search in SEARCHES {
        if search.is_of_states() {
            let coverage = explore(&search.into(), as_body(&body)).result.unwrap();
            assert!(!matches!(coverage, Coverage::CutShort(_)), "{coverage}");
            assert!(coverage.to_string().contains("by executions"), "{coverage}");
        } else {
            passes(search, &body);
        }
    }
}

#[track_caller]
fn fails_everywhere(expected: &str, body: impl Fn() + Sync) {
    for search in SEARCHES {
        fails(search, expected, &body);
    }
}

#[track_caller]
fn is_cut_short(options: &Options, reason: &str, body: impl Fn() + Sync) {
    let result = explore(options, &as_body(body)).result;
    assert_eq!(result, Ok(Coverage::CutShort(reason.to_owned())), "{:?}", options.search);
}

#[test]
fn a_search_falls_back_on_its_bound_only_if_it_needs_more_executions() {
    let body = || {
        let count = crate::sys::AtomicUsize::new(0);
        let add = || count.fetch_add(1, std::sync::atomic::Ordering::SeqCst);
        crate::race(2, |_| [add(), add(), add()]);
    };
    let bounded = Search::Bounded { preemptions: 1 };
    let (all, some) = (passes(Search::Exhaustive, body), passes(bounded, body));
    let within = |executions| {
        let search = Search::ExhaustiveOrBounded { executions, preemptions: 1 };
        let report = explore(&search.into(), as_body(body));
        (report.executions, report.result.unwrap())
    };
    assert_eq!(within(all), (all, Coverage::Exhaustive));
    assert_eq!(within(all - 1), (all - 1 + some, bounded.coverage()));
}
