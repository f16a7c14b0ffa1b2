//! On the real Job, the searches of states and of executions find the same histories.

use std::alloc::System;
use std::collections::HashSet;
use std::sync::Arc;

use jobtree_engines::{Coverage, History, Kind, Options, Rewindable, Search, explore};
use jobtree_harness::Tier;
use jobtree_spec::job::check::Scenario;

use super::execution::{Handles, Line, record_execution};
use super::families::{pairs, weak_pairs};
use crate::searches::{FREEZES, RC11};

#[global_allocator]
#[expect(unsafe_code, reason = "it opts in to the search of states")]
// SAFETY: these tests run the scenarios that the command runs, which makes the same promise.
static ALLOCATOR: Rewindable<System> = unsafe { Rewindable::new(System) };

/// Each thread's entries, with how many of each thread's are bound to come before.
type Order = Vec<Vec<(Line, [usize; 3])>>;

/// Under sequential consistency, the order of two calls or of two returns tells the judge nothing.
fn order_of(history: &History<Line>) -> Order {
    let (entries, mut order) = (history.entries(), vec![Vec::new(); 3]);
    for (later, entry) in entries.iter().enumerate() {
        let mut before = [0; 3];
        for (earlier, other) in entries[..later].iter().enumerate() {
            let counts = other.kind != Kind::Call && entry.kind != Kind::Return;
            let counts = counts || history.has_weak_memory();
            before[other.thread] += usize::from(counts && history.precedes(earlier, later));
        }
        order[entry.thread].push((entry.value.clone(), before));
    }
    order
}

/// `None` if the search needs more than 20,000 executions.
fn histories(scenario: &Arc<Scenario>, search: Search) -> Option<HashSet<Order>> {
    let (mut options, mut seen) = (Options::new(search), HashSet::new());
    options.max_executions = 20_000;
    let report = explore(&options, || {
        seen.insert(order_of(&record_execution(scenario, Handles::Kept)?));
        Ok(())
    });
    (report.result.unwrap() == Coverage::Exhaustive).then_some(seen)
}

/// Compares one scenario in `stride`. Set `JOBTREE_ALL_PAIRS` to compare them all.
fn compare(scenarios: Vec<Scenario>, stride: usize, [executions, states]: [Search; 2]) {
    let stride = if std::env::var_os("JOBTREE_ALL_PAIRS").is_some() { 1 } else { stride };
    let (mut compared, mut total, mut too_large) = (0, 0, 0);
    for scenario in scenarios.into_iter().step_by(stride) {
        let scenario = Arc::new(scenario.finished());
        let Some(expected) = histories(&scenario, executions) else {
            too_large += 1;
            continue;
        };
        (compared, total) = (compared + 1, total + expected.len());
        assert!(histories(&scenario, states) == Some(expected), "{scenario}");
    }
    println!("{states:?}: {compared} pairs agree on {total} histories; {too_large} are too large");
    assert!(compared >= 40 && total >= compared + 40, "too few histories were compared");
}

#[test]
fn both_searches_find_the_same_histories() {
    compare(pairs(Tier::Default), 53, [Search::Exhaustive, FREEZES]);
}

#[test]
fn both_searches_find_the_same_histories_under_rc11() {
    compare(weak_pairs(Tier::Default), 23, [Search::Rc11, RC11]);
}
