//! The progress check passes lock-free code and catches each way of waiting.

use std::sync::atomic::Ordering::SeqCst;

use super::*;
use crate::race;
use crate::sys::{self, AtomicBool, AtomicUsize, thread};

const FREEZE: Search = Search::Progress { preemptions: 0 };

#[test]
fn a_retry_loop_is_lock_free() {
    let add = || {
        let count = AtomicUsize::new(0);
        race(2, |_| {
            let mut seen = count.load(SeqCst);
            while let Err(current) = count.compare_exchange(seen, seen + 1, SeqCst, SeqCst) {
                seen = current;
            }
        });
    };
    // Either thread goes first, and is frozen before its load, before its exchange or not at all.
    assert_eq!(passes(FREEZE, add), 6);
    passes(Search::StatesWithFreezes, add);
}

#[test]
fn a_spin_lock_is_not_lock_free() {
    let failure = fails(FREEZE, "not lock-free: thread 2 spins while thread 1 is frozen", || {
        let locked = AtomicBool::new(false);
        race(2, |_| {
            while locked.swap(true, SeqCst) {}
            locked.store(false, SeqCst);
        });
    });
    assert!(failure.trace.to_string().contains("FROZEN"));
}

#[test]
fn a_mutex_that_parks_is_not_lock_free() {
    let lock_and_unlock = || {
        let (users, waiter) = (AtomicUsize::new(0), std::cell::RefCell::new([None, None]));
        race(2, |me| {
            waiter.borrow_mut()[me] = Some(thread::current());
            if users.fetch_add(1, SeqCst) > 0 {
                thread::park();
            }
            if users.fetch_sub(1, SeqCst) > 1 {
                let other = waiter.borrow()[1 - me].clone();
                other.unwrap().unpark();
            }
        });
    };
    passes(Search::Exhaustive, lock_and_unlock);
    fails(FREEZE, "not lock-free: thread 2 is parked while thread 1 is frozen", lock_and_unlock);
    passes(STATES, lock_and_unlock);
    fails(Search::StatesWithFreezes, "is parked while thread", lock_and_unlock);
}

#[test]
fn a_global_that_two_threads_make_is_not_lock_free() {
    sys::lazy_global!(
        static GLOBAL: u8 = 1;
    );
    for search in [FREEZE, Search::StatesWithFreezes] {
        fails(search, "waits for a global", || _ = race(2, |_| *GLOBAL));
    }
}

#[test]
fn a_lock_that_is_taken_only_under_contention_needs_a_preemption() {
    let add = || {
        let (count, locked) = (AtomicUsize::new(0), AtomicBool::new(false));
        race(2, |_| {
            let seen = count.load(SeqCst);
            if count.compare_exchange(seen, seen + 1, SeqCst, SeqCst).is_err() {
                locked.store(true, SeqCst);
                locked.store(false, SeqCst);
            }
            while locked.load(SeqCst) {}
        });
    };
    passes(FREEZE, add);
    fails(Search::StatesWithFreezes, "no end after", add);
    let failure = explore(&Search::Progress { preemptions: 2 }.into(), as_body(add)).result;
    assert!(failure.unwrap_err().violation.message.contains("no end after"));
}
