//! Allocation, reference counts and the epoch model.

use std::cell::Cell;
use std::ptr::{self, NonNull};
use std::rc::Rc;
use std::sync::atomic::Ordering::{self, AcqRel, Acquire, Relaxed, Release};

use super::*;
use crate::race;
use crate::sys::{
    Arc, AtomicPtr, AtomicU64, AtomicUsize, UnsafeCell, allocate, count_down, fence, free, pin,
};

fn release(node: *mut AtomicUsize) {
    // SAFETY: the engine keeps freed memory, and stops the execution at any misuse.
    unsafe { free(NonNull::new(node).unwrap()) }
}

fn read(node: *mut AtomicUsize) {
    // SAFETY: the engine keeps freed memory, so even a freed node can be read.
    unsafe { node.as_ref() }.map(|node| node.load(Relaxed));
}

/// One thread unlinks and retires a node while another runs `reader` on the link.
fn unlink_while(reader: impl Fn(&AtomicPtr<AtomicUsize>)) {
    let link = AtomicPtr::new(allocate(AtomicUsize::new(0)).as_ptr());
    race(2, |thread| match thread {
        0 => reader(&link),
        _ => {
            let guard = pin();
            let node = link.swap(ptr::null_mut(), AcqRel);
            // SAFETY: the node is unlinked, and all threads of an execution share an OS thread.
            unsafe { guard.defer(move || release(node)) };
        }
    });
}

#[test]
fn a_pin_protects_what_is_loaded_under_it() {
    passes_everywhere(|| {
        unlink_while(|link| {
            let _outer = pin();
            let node = link.load(Acquire);
            drop(pin());
            read(node);
        });
    });
}

#[test]
fn a_pin_that_comes_late_or_ends_early_protects_nothing() {
    let late = |link: &AtomicPtr<_>| {
        let node = link.load(Acquire);
        let _guard = pin();
        read(node);
    };
    let early = |link: &AtomicPtr<_>| {
        let guard = pin();
        let node = link.load(Acquire);
        drop(guard);
        read(node);
    };
    for search in SEARCHES {
        for reader in [late, early] {
            let failure = fails(search, "", || unlink_while(reader));
            let message = &failure.violation.message;
            assert!(
                message.starts_with("use after free") || message.starts_with("data race: drop")
            );
        }
    }
}

#[test]
fn postponed_garbage_outlives_the_race_and_orders_nothing() {
    let body = as_body(|| {
        let (flags, reclaimed) = ([(); 2].map(|()| AtomicUsize::new(0)), Rc::new(Cell::new(0)));
        let seen = race(2, |thread| {
            flags[thread].store(1, Relaxed);
            let count = reclaimed.clone();
            // SAFETY: all threads of an execution share an OS thread.
            unsafe { pin().defer(move || count.update(|it| it + 1)) };
            let _guard = pin();
            flags[1 - thread].load(Relaxed)
        });
        assert_eq!(reclaimed.get(), 2);
        assert_ne!(seen, [0, 0], "both missed");
    });
    let postponing = |search: Search| Options { postpones_reclaiming: true, ..search.into() };
    assert_eq!(explore(&RC11_STATES.into(), &body).result, Ok(Coverage::Exhaustive));
    let coverage = explore(&postponing(STATES), &body).result.unwrap();
    assert_eq!(coverage.to_string(), "exhaustive, reclaiming postponed");
    let failure = explore(&postponing(RC11_STATES), &body).result.unwrap_err();
    assert!(failure.violation.message.contains("both missed"), "{failure}");
}

#[test]
fn garbage_is_reclaimed_at_the_first_moment_allowed() {
    passes_everywhere(|| {
        let reclaimed = Rc::new(Cell::new(false));
        let (guard, flag) = (pin(), reclaimed.clone());
        // SAFETY: all threads of an execution share an OS thread.
        unsafe { guard.defer(move || flag.set(true)) };
        drop(pin());
        assert!(!reclaimed.get());
        drop(guard);
        assert!(reclaimed.get());
    });
}

#[test]
fn each_misuse_of_the_heap_is_named() {
    let node = || allocate(AtomicUsize::new(0)).as_ptr();
    fails_everywhere("leak: never freed what was made at", || _ = node());
    fails_everywhere("leak", || std::mem::forget(Arc::new(1)));
    fails_everywhere("double free", || [node(); 2].into_iter().for_each(release));
    fails_everywhere("use after free", || {
        let node = node();
        release(node);
        read(node);
    });
    passes_everywhere(|| release(node()));
}

#[test]
fn the_last_owner_must_acquire_what_the_others_released() {
    let share = |order: Ordering, fenced: bool| {
        let (count, node) = (AtomicU64::new(2), allocate(AtomicUsize::new(0)).as_ptr());
        race(2, |_| {
            read(node);
            if count_down(&count, 1, order).is_some() {
                if fenced {
                    fence(Acquire);
                }
                release(node);
            }
        });
    };
    passes_everywhere(|| share(Release, true));
    passes_everywhere(|| share(AcqRel, false));
    fails_everywhere("data race: drop", || share(Release, false));
    fails_everywhere("data race: drop", || share(Relaxed, true));
}

#[test]
fn reused_addresses_expose_an_exchange_that_trusts_a_stale_pointer() {
    let race_to_take_first_node = |pinned: bool| {
        let first = allocate(AtomicUsize::new(1)).as_ptr();
        let link = AtomicPtr::new(first);
        let guard = pinned.then(pin);
        let won = race(2, |thread| {
            if thread == 0 {
                return link.compare_exchange(first, ptr::null_mut(), AcqRel, Acquire).is_ok();
            }
            let node = link.swap(ptr::null_mut(), AcqRel);
            if !node.is_null() {
                // SAFETY: the node is unlinked, and all threads of an execution share an OS thread.
                unsafe { pin().defer(move || release(node)) };
                link.store(allocate(AtomicUsize::new(2)).as_ptr(), Release);
            }
            !node.is_null()
        });
        drop(guard);
        assert!(won != [true, true], "both took the first node");
        release(if won[0] { first } else { link.load(Acquire) });
    };
    for search in SEARCHES {
        let options = Options { reuses_addresses: true, ..search.into() };
        let result = |pinned| explore(&options, as_body(|| race_to_take_first_node(pinned))).result;
        assert!(result(false).unwrap_err().violation.message.contains("both took"));
        assert_eq!(result(true), Ok(options.coverage()));
        passes(search, || race_to_take_first_node(false));
    }
}

#[test]
fn the_order_of_two_releases_that_commute_hides_no_data_race() {
    fails(Search::Exhaustive, "data race", || {
        let (count, cell) = (AtomicU64::new(3), UnsafeCell::new(0));
        race(2, |thread| {
            if thread == 0 {
                cell.with_mut(|_| ());
            }
            count_down(&count, 1, AcqRel);
            if thread == 1 {
                cell.with(|_| ());
            }
        });
    });
}

/// Readers and a writer of a two-node list, each of which pins over a random part of its steps.
fn traverse_and_unlink(seed: u64) {
    let mut rng = fastrand::Rng::with_seed(seed);
    let links = [(); 2].map(|()| AtomicPtr::new(allocate(AtomicUsize::new(0)).as_ptr()));
    let (noise, readers) = (AtomicUsize::new(0), rng.usize(1..=2));
    let plans =
        [(); 3].map(|()| (rng.usize(..2), rng.usize(..6) / 3, rng.usize(2..8), rng.usize(..6)));
    race(1 + readers, |thread| {
        let (link, pin_at, unpin_at, noise_at) = plans[thread];
        let (mut guard, mut node) = (None, ptr::null_mut());
        for step in 0..4 {
            if step == noise_at {
                noise.fetch_add(1, if link == 0 { AcqRel } else { Relaxed });
            }
            if step == pin_at || step == unpin_at {
                guard = (step == pin_at).then(pin);
            }
            match (thread, step) {
                (0, 0 | 2) => {
                    let node = links[step / 2].swap(ptr::null_mut(), AcqRel);
                    // SAFETY: the node is unlinked, and all threads of an execution share an OS thread.
                    unsafe { pin().defer(move || release(node)) };
                }
                (1.., 0) => node = links[link].load(Acquire),
                (1.., 2) => read(node),
                _ => {}
            }
        }
        drop(guard);
    });
}

#[test]
fn the_search_of_states_fails_exactly_the_pinning_programs_that_the_exhaustive_one_does() {
    let mut faulty = 0;
    for seed in 0..150 {
        let body = as_body(|| traverse_and_unlink(seed));
        let [expected, found] =
            [Search::Exhaustive, STATES].map(|it| explore(&it.into(), &body).result.ok());
        assert_eq!(found, expected, "seed {seed}");
        faulty += usize::from(found.is_none());
    }
    assert!((30..120).contains(&faulty), "{faulty}");
}
