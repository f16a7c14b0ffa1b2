//! Waiting until all is idle, late timeouts, and judges that follow an execution as it goes.

use std::cell::Cell;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use super::*;
use crate::sys::{AtomicBool, Instant, UnsafeCell, thread};
use crate::{monitor, race, wait_until_idle};

const SECOND: Duration = Duration::from_secs(1);

#[test]
fn a_wait_for_idleness_follows_all_that_the_others_can_do() {
    let use_a_cell = |waits: bool| {
        let cell = UnsafeCell::new(());
        race(2, |thread| {
            if thread == 0 && waits {
                wait_until_idle();
            }
            thread::park_timeout(SECOND);
            cell.with_mut(|_| ());
        });
    };
    for search in [Search::Exhaustive, STATES, RC11_STATES] {
        passes(search, || use_a_cell(true));
        fails(search, "data race", || use_a_cell(false));
    }
}

#[test]
fn a_thread_that_keeps_timing_out_starves_no_other() {
    let body = as_body(|| {
        let (is_set, start) = (AtomicBool::new(false), Instant::now());
        race(2, |thread| match thread {
            0 => {
                while !is_set.load(Relaxed) {
                    thread::park_timeout(SECOND);
                }
            }
            _ => {
                (0..2).for_each(|_| thread::park_timeout(SECOND));
                is_set.store(true, Relaxed);
            }
        });
        assert!(start.elapsed() >= 2 * SECOND);
    });
    for search in [Search::Exhaustive, STATES] {
        let coverage = explore(&Options { max_timeouts: Some(1), ..search.into() }, &body).result;
        assert_eq!(coverage.unwrap().to_string(), "bounded: at most 1 early timeout a thread");
    }
}

#[test]
fn a_limit_on_timeouts_that_is_never_met_is_no_bound() {
    let body = as_body(|| _ = race(2, |_| thread::park_timeout(SECOND)));
    let coverage = explore(&Options { max_timeouts: Some(1), ..STATES.into() }, body).result;
    assert_eq!(coverage, Ok(Coverage::Exhaustive));
}

/// Only the judge remembers who came first, so its memory must be part of a state.
#[test]
fn a_monitor_fails_the_one_order_that_it_rejects() {
    for rejected in [0, 1] {
        fails_everywhere("came first", || {
            let (flag, first) = (AtomicBool::new(false), Cell::new(None));
            race(2, |thread| {
                flag.swap(true, Relaxed);
                monitor(|| {
                    first.update(|it| it.or(Some(thread)));
                    Ok(())
                });
                flag.swap(true, Relaxed);
            });
            monitor(|| match first.get() == Some(rejected) {
                true => Err(Violation::unlabelled("the wrong thread came first")),
                false => Ok(()),
            });
        });
    }
}
