//! Litmus tests of the C++ memory model, under loom.

use std::collections::BTreeSet;
use std::sync::Mutex;
use std::sync::atomic::Ordering::{self, Acquire, Relaxed, Release, SeqCst};

use super::*;
use crate::sys::{AtomicUsize, fence};
use crate::{Recorder, race};

/// What two threads return, given two atomics that start at 0.
fn outcomes(
    search: Search,
    work: impl Fn(usize, &[AtomicUsize; 2]) -> usize + Sync,
) -> BTreeSet<[usize; 2]> {
    let seen = Mutex::new(BTreeSet::new());
    passes(search, || {
        let atomics = [AtomicUsize::new(0), AtomicUsize::new(0)];
        let results = race(2, |thread| work(thread, &atomics));
        seen.lock().unwrap().insert([results[0], results[1]]);
    });
    seen.into_inner().unwrap()
}

#[test]
fn store_buffering_needs_sequential_consistency() {
    let both_miss = |search, store: Ordering, load: Ordering, fenced: bool| {
        let seen = outcomes(search, |me, flags| {
            flags[me].store(1, store);
            if fenced {
                fence(SeqCst);
            }
            flags[1 - me].load(load)
        });
        assert!([[0, 1], [1, 0], [1, 1]].iter().all(|pair| seen.contains(pair)), "{seen:?}");
        seen.contains(&[0, 0])
    };
    assert!(both_miss(STALE, Release, Acquire, false));
    assert!(!both_miss(STALE, SeqCst, SeqCst, false));
    assert!(!both_miss(STALE, Relaxed, Relaxed, true));
    assert!(!both_miss(LATEST, Release, Acquire, false));
    assert!(!both_miss(Search::Exhaustive, Relaxed, Relaxed, false));
}

#[test]
fn message_passing_needs_release_and_acquire() {
    let flag_without_data = |store: Ordering, load: Ordering| {
        let seen = outcomes(STALE, |me, [data, flag]| {
            if me == 1 {
                return 10 * flag.load(load) + data.load(Relaxed);
            }
            data.store(1, Relaxed);
            flag.store(1, store);
            0
        });
        seen.contains(&[0, 10])
    };
    assert!(!flag_without_data(Release, Acquire));
    assert!(flag_without_data(Relaxed, Acquire));
    assert!(flag_without_data(Release, Relaxed));
}

#[test]
fn loads_of_one_atomic_never_go_back() {
    let seen = outcomes(STALE, |me, [count, _]| match me {
        0 => count.fetch_add(1, Relaxed) + count.fetch_add(1, Relaxed),
        _ => 10 * count.load(Relaxed) + count.load(Relaxed),
    });
    assert_eq!(seen, [0, 1, 2, 11, 12, 22].map(|loads| [1, loads]).into());
}

#[test]
fn latest_loads_find_the_interleaving_that_loom_skips() {
    let load_against_exchange = |search| {
        outcomes(search, |me, [word, _]| {
            let seen = word.load(SeqCst);
            if me == 1 {
                word.compare_exchange(seen, 1, SeqCst, SeqCst).unwrap();
            }
            seen
        })
    };
    assert_eq!(load_against_exchange(LATEST), load_against_exchange(Search::Exhaustive));
    assert_eq!(load_against_exchange(LATEST).len(), 2);
}

#[test]
fn recording_does_not_synchronise() {
    let ordered = |store: Ordering| {
        let orders = Mutex::new(BTreeSet::new());
        passes(STALE, || {
            let (flag, log) = (AtomicUsize::new(0), Recorder::<&str>::new());
            race(2, |me| match me {
                0 => {
                    log.event("set");
                    flag.store(1, store);
                }
                _ if flag.load(Acquire) == 1 => log.event("seen"),
                _ => {}
            });
            let history = log.history();
            orders
                .lock()
                .unwrap()
                .extend((history.entries().len() == 2).then(|| history.precedes(0, 1)));
        });
        orders.into_inner().unwrap()
    };
    assert_eq!(ordered(Release), [true].into());
    assert_eq!(ordered(Relaxed), [false].into());
}

#[test]
fn an_ordering_can_be_weakened_by_its_site() {
    let mut options = Options::new(STALE);
    options.reorder = Some(std::sync::Arc::new(|site, name, order| {
        if site.file() == file!() && name == "store" { Relaxed } else { order }
    }));
    let body = || {
        let flags = [AtomicUsize::new(0), AtomicUsize::new(0)];
        let seen = race(2, |me| {
            flags[me].store(1, SeqCst);
            flags[1 - me].load(SeqCst)
        });
        assert_ne!(seen, [0, 0]);
    };
    passes(STALE, body);
    assert!(explore(&options, as_body(body)).result.is_err());
}
