//! Frees a tree that nothing can reach any more, in constant stack (`RUST-2`, `RUST-7`).

use std::cell::Cell;
use std::mem::ManuallyDrop;

use super::marks::Mark;
use super::node::Unreachable;
use super::record::Remains;
use super::state::{Stage, State};
use crate::exception::{Exception, SeenSet};
use crate::semantics::Safeguard;
use crate::sys::thread_local;

/// A job's value, body or handler may hold the last handle to another tree, and so on. Past this depth the
/// next tree waits for the outermost call.
const DEEPEST_NESTING: usize = 16;

thread_local! {
    static NESTING: Cell<usize> = const { Cell::new(0) };
    static HAS_POSTPONED: Cell<bool> = const { Cell::new(false) };
    /// It has no destructor, so it also works while the thread exits. It is empty by then.
    static POSTPONED: Cell<ManuallyDrop<Vec<Unreachable>>> =
        const { Cell::new(ManuallyDrop::new(Vec::new())) };
}

/// Frees a node, and whatever it still lists if it is a job. No handler runs.
#[inline]
pub(super) fn destroy(node: Unreachable) {
    let depth = NESTING.get();
    if depth == DEEPEST_NESTING {
        return postpone(node);
    }
    NESTING.set(depth + 1);
    destroy_now(node);
    if depth == 0 && HAS_POSTPONED.get() {
        destroy_postponed();
    }
    NESTING.set(depth);
}

#[inline(always)]
fn destroy_now(node: Unreachable) {
    match Remains::of(node) {
        Ok(root) if root.listed_state().is_some_and(|it| !it.lists_nothing()) => {
            destroy_all(vec![root])
        }
        Ok(leaf) => leaf.free(),
        Err(other) => other.free(),
    }
}

#[cold]
fn postpone(node: Unreachable) {
    let mut postponed = POSTPONED.take();
    postponed.push(node);
    POSTPONED.set(postponed);
    HAS_POSTPONED.set(true);
}

#[cold]
fn destroy_postponed() {
    while HAS_POSTPONED.replace(false) {
        ManuallyDrop::into_inner(POSTPONED.take()).into_iter().rev().for_each(destroy_now);
    }
}

/// Does not unwind.
#[inline(never)]
fn destroy_all(mut pending: Vec<Remains>) {
    // The failures that jobs further up have answered for.
    let mut reported = None::<SeenSet<Exception>>;
    while let Some(mut job) = pending.pop() {
        let state = job.listed_state().filter(|state| !state.lists_nothing());
        let (owed, lists_any) = (state.map(|state| owed_failures(&job, state)), state.is_some());
        for orphan in if lists_any { job.orphan_all() } else { Vec::new() } {
            match Remains::of(orphan) {
                Ok(child) => pending.push(child),
                Err(other) => other.free(),
            }
        }
        for (arrival, failure) in owed.into_iter().flatten().enumerate() {
            let is_delivered = arrival == 0 && job.record().marks.peek().has(Mark::FirstDelivered);
            if reported.get_or_insert_default().insert(failure.clone()) && !is_delivered {
                job.role().report_without_job(failure);
            }
        }
        job.free();
    }
}

/// The failures that the job would have passed on as it finished, oldest first (`RUST-10`).
fn owed_failures(job: &Remains, state: State<'_>) -> Vec<Exception> {
    let record = job.record();
    // MUTANT: freed-tree-keeps-quiet
    let owes_its_causes = state.has_cause()
        && state.stage() != Stage::Final
        && record.traits.semantics.has(Safeguard::ReportLostFailures)
        && record.answers_for_failures();
    let causes = if owes_its_causes { state.listed_causes() } else { Vec::new() };
    causes
        .into_iter()
        .map(|it| it.exception())
        .filter(|it| !it.is_cancellation())
        .cloned()
        .collect()
}
