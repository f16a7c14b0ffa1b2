//! Every search finds each kind of fault, replays it, and passes the corrected program.

use std::cell::Cell;
use std::panic::{catch_unwind, resume_unwind};
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release, SeqCst};
use std::time::Duration;

use super::*;
use crate::sys::{self, Arc, AtomicBool, AtomicUsize, Instant, UnsafeCell, thread};
use crate::{Schedule, race, simplify};

fn lose_an_update() {
    let count = AtomicUsize::new(0);
    race(2, |_| count.store(count.load(SeqCst) + 1, SeqCst));
    assert!(count.load(SeqCst) == 2, "lost");
}

#[test]
fn a_lost_update_is_found() {
    fails_everywhere("lost", lose_an_update);
    passes_everywhere(|| {
        let count = AtomicUsize::new(0);
        race(3, |_| count.fetch_update(SeqCst, SeqCst, |count| Some(count + 1)));
        assert_eq!(count.load(SeqCst), 3);
    });
}

#[test]
fn a_trace_has_a_column_per_thread_with_source_lines() {
    let failure = fails(Search::Exhaustive, "lost", lose_an_update);
    let text = failure.trace.to_string();
    let column = text.find("thread 2").unwrap();
    let load = format!("{}:14 load", file!());
    let columns: Vec<_> = text.lines().filter_map(|line| line.find(&load)).collect();
    assert_eq!(columns, [0, column], "{text}");
}

#[test]
fn a_cell_needs_release_and_acquire() {
    let publish = |store, load| {
        let (cell, ready) = (UnsafeCell::new(0), AtomicBool::new(false));
        race(2, |thread| match thread {
            0 => {
                cell.with_mut(|_| ());
                ready.store(true, store);
            }
            _ if ready.load(load) => cell.with(|_| ()),
            _ => {}
        });
    };
    passes_everywhere(|| publish(Release, Acquire));
    fails_everywhere("data race", || publish(Relaxed, Acquire));
    fails_everywhere("data race", || publish(Release, Relaxed));
}

#[test]
fn a_panic_fails_even_when_caught_and_with_a_live_arc() {
    fails_everywhere("boom", || {
        let shared = Arc::new(());
        race(2, |_| {
            let _held = shared.clone();
            let _ = catch_unwind(|| panic!("boom"));
        });
    });
    passes_by_executions(|| {
        let shared = Arc::new(());
        race(2, |_| {
            let held = std::panic::AssertUnwindSafe(shared.clone());
            let unwind = move || {
                let _held = held;
                resume_unwind(Box::new(()))
            };
            assert!(catch_unwind(unwind).is_err());
        });
    });
}

#[test]
fn a_lost_wake_up_is_a_deadlock() {
    let wait = |wake_first| {
        let (ready, main) = (Arc::new(AtomicBool::new(false)), thread::current());
        let theirs = ready.clone();
        let wake = move || {
            if wake_first {
                main.unpark();
            }
            theirs.store(true, Release);
            if !wake_first {
                main.unpark();
            }
        };
        thread::Builder::new().spawn(wake).unwrap();
        while !ready.load(Acquire) {
            thread::park();
        }
    };
    passes_by_executions(|| wait(false));
    fails(Search::Exhaustive, "deadlock: thread 0 is parked", || wait(true));
    fails(STATES, "deadlock: thread 0 is parked", || wait(true));
    fails(STALE, "deadlock: thread 0 is parked", || wait(true));
}

#[test]
fn a_timeout_can_fire_or_not_and_moves_the_clock() {
    let sleep = || {
        let (start, main) = (Instant::now(), thread::current());
        thread::Builder::new().spawn(move || main.unpark()).unwrap();
        thread::park_timeout(Duration::from_secs(3));
        start.elapsed().as_secs()
    };
    passes_by_executions(|| assert!([0, 3].contains(&sleep())));
    fails_everywhere("fired", || assert!(sleep() == 0, "fired"));
    fails_everywhere("woken", || assert!(sleep() == 3, "woken"));
}

#[test]
fn locals_are_per_thread_and_globals_per_execution() {
    sys::thread_local!(static MINE: Cell<usize> = const { Cell::new(0) });
    sys::lazy_global!(
        static OURS: Arc<AtomicUsize> = Arc::new(AtomicUsize::new(0));
    );
    for search in [Search::Exhaustive, STALE, STATES, RC11_STATES] {
        passes(search, || {
            race(2, |thread| {
                assert_eq!(MINE.replace(thread + 1), 0);
                OURS.fetch_add(1, Relaxed);
                assert_eq!(MINE.get(), thread + 1);
            });
            assert_eq!((MINE.replace(9), OURS.load(Relaxed)), (0, 2));
        });
    }
}

#[test]
fn an_endless_loop_is_a_livelock() {
    fails_everywhere("livelock", || {
        let never = AtomicBool::new(false);
        race(1, |_| while !never.load(Acquire) {});
    });
}

#[test]
fn a_search_past_a_limit_is_cut_short() {
    let adders = |threads| {
        let count = AtomicUsize::new(0);
        race(threads, |_| count.fetch_add(1, SeqCst));
    };
    for search in SEARCHES {
        let mut options = Options::new(search);
        let needed = passes(search, || adders(3));
        options.max_executions = needed;
        assert_eq!(explore(&options, as_body(|| adders(3))).result, Ok(search.coverage()));
        options.max_executions = needed - 1;
        is_cut_short(&options, &format!("more than {} executions", needed - 1), || adders(3));
    }
    is_cut_short(&Search::Exhaustive.into(), "more than 7 threads", || adders(7));
    is_cut_short(&STALE.into(), "more than 5 threads", || adders(5));
}

#[test]
fn a_scenario_that_is_not_deterministic_is_cut_short() {
    for search in [Search::Exhaustive, Search::Bounded { preemptions: 2 }] {
        let runs = std::sync::atomic::AtomicUsize::new(0);
        is_cut_short(&search.into(), "the scenario is not deterministic", || {
            let count = AtomicUsize::new(0);
            race(2 + runs.fetch_add(1, Relaxed) % 2, |_| count.fetch_add(1, SeqCst));
        });
    }
}

#[test]
fn a_schedule_that_does_not_fit_is_not_a_pass() {
    let misfit = Ok(Coverage::CutShort("the schedule does not fit this scenario".to_owned()));
    for (search, text) in [(Search::Exhaustive, "f1"), (Search::Exhaustive, "7"), (STALE, "b1")] {
        let schedule = text.parse().unwrap();
        assert_eq!(replay(&search.into(), &schedule, as_body(lose_an_update)).result, misfit);
    }
    for text in ["b", "0", "b0", "z1", "3b1", "b1-", "b70000", "é1"] {
        assert!(text.parse::<Schedule>().is_err(), "{text}");
    }
}

#[test]
fn a_random_failure_is_simplified() {
    let body = as_body(|| {
        let count = AtomicUsize::new(0);
        race(2, |_| (0..10).for_each(|_| count.store(count.load(SeqCst) + 1, SeqCst)));
        assert!(count.load(SeqCst) == 20, "lost");
    });
    let switches = |failure: &Failure| failure.trace.lines().chunk_by(|a, b| a.0 == b.0).count();
    let options = Options::new(Search::Random { executions: 10, seed: 1 });
    let found = explore(&options, &body).result.unwrap_err();
    assert!(switches(&found) > 10);
    let simple = simplify(&options, found, &body);
    assert_eq!(switches(&simple), 3);
    assert_eq!(replay(&options, &simple.schedule, &body).result, Err(simple));
}

#[test]
fn a_plain_global_neither_blocks_nor_synchronises() {
    sys::global!(
        static FLAG: AtomicBool = AtomicBool::new(false);
    );
    passes_everywhere(|| {
        let before = race(2, |_| FLAG.swap(true, Relaxed));
        assert_ne!(before[0], before[1]);
    });
    fails_everywhere("data race", || {
        let cell = UnsafeCell::new(0);
        race(2, |thread| match thread {
            0 => {
                cell.with_mut(|_| ());
                FLAG.store(true, Relaxed);
            }
            _ if FLAG.load(Acquire) => cell.with(|_| ()),
            _ => {}
        });
    });
}

#[test]
fn spurious_failures_and_wake_ups_need_a_loop() {
    let set = |tries| {
        let flag = AtomicBool::new(false);
        assert!(
            (0..tries).any(|_| flag.compare_exchange_weak(false, true, SeqCst, SeqCst).is_ok())
        );
    };
    let wait = |tries| {
        let (ready, main) = (Arc::new(AtomicBool::new(false)), thread::current());
        let theirs = ready.clone();
        let wake = move || {
            theirs.store(true, Release);
            main.unpark();
        };
        thread::Builder::new().spawn(wake).unwrap();
        assert!((0..tries).map(|_| thread::park()).any(|()| ready.load(Acquire)));
    };
    let options = Options { spurious: true, ..Search::Exhaustive.into() };
    for body in [set, wait] {
        passes(Search::Exhaustive, || body(1));
        assert!(explore(&options, as_body(|| body(1))).result.is_err());
        assert_eq!(explore(&options, as_body(|| body(2))).result, Ok(options.coverage()));
    }
}

#[test]
fn a_trace_names_a_tagged_address_as_it_does_the_plain_one() {
    let failure = fails(Search::Exhaustive, "leak", || {
        race(1, |_| AtomicUsize::new(0).swap(sys::allocate(0_u128).addr().get() | 9, SeqCst));
    });
    let text = failure.trace.to_string();
    assert!(text.contains("allocate p1\n") && text.contains("0 -> p1|9"), "{text}");
}

#[test]
fn a_thread_that_starts_after_the_body_has_returned_is_waited_for() {
    fn spawn(work: impl FnOnce() + Send + 'static) {
        drop(thread::Builder::new().spawn(work));
    }
    passes_by_executions(|| {
        let would_leak = Arc::new(());
        spawn(|| spawn(|| drop(would_leak)));
    });
}
