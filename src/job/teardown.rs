//! Frees a tree that nothing can reach any more, in constant stack (`RUST-2`, `RUST-7`).

use std::cell::Cell;
use std::mem::ManuallyDrop;

use super::causes::exception_in;
use super::marks::Mark;
use super::node::{Class, Node, Unreachable};
use super::record::{Record, role_of};
use super::state::Stage;
use crate::exception::{Exception, SeenSet};
use crate::semantics::Safeguard;
use crate::sys::thread_local;

/// A job's value or body may hold the last handle to another tree, and so on. Past this depth the
/// next tree waits for the outermost call.
const DEEPEST_NESTING: usize = 16;

thread_local! {
    static NESTING: Cell<usize> = const { Cell::new(0) };
    /// It has no destructor, so it also works while the thread exits. It is empty by then.
    static POSTPONED: Cell<ManuallyDrop<Vec<Unreachable>>> =
        const { Cell::new(ManuallyDrop::new(Vec::new())) };
}

/// Frees a job and whatever it still lists. No handler runs.
pub(super) fn destroy_tree(root: Unreachable) {
    let depth = NESTING.get();
    if depth == DEEPEST_NESTING {
        let mut postponed = POSTPONED.take();
        postponed.push(root);
        return POSTPONED.set(postponed);
    }
    NESTING.set(depth + 1);
    let (mut pending, mut next) = (Vec::new(), Some(root));
    let mut reported = None;
    while let Some(job) = next {
        destroy_job(job, &mut pending, &mut reported);
        if depth == 0 && pending.is_empty() {
            pending = ManuallyDrop::into_inner(POSTPONED.take());
        }
        next = pending.pop();
    }
    NESTING.set(depth);
}

/// Does not unwind. `reported` has the failures that jobs above this one have answered for.
fn destroy_job(
    job: Unreachable,
    children: &mut Vec<Unreachable>,
    reported: &mut Option<SeenSet<Exception>>,
) {
    // SAFETY: the proof keeps it allocated.
    let record = unsafe { Record::of(job.node) };
    // SAFETY: whoever reads or changes a list has a reference to its job, so nobody does.
    let (state, nodes) = unsafe { record.list.drain() };
    // MUTANT: freed-tree-keeps-quiet
    let owes_its_causes = state.has_cause()
        && state.stage() != Stage::Final
        && record.semantics.has(Safeguard::ReportLostFailures)
        && record.answers_for_failures();
    let mut failures = Vec::new();
    for node in nodes {
        // SAFETY: as above. An unlinked node is buried before its burier lets go of the job.
        let (class, orphan) = unsafe { (node.as_ref().class(), Node::orphan(node)) };
        if owes_its_causes && let Class::Cause = class {
            // SAFETY: only the list owned the cause, and we destroy it below.
            failures.extend(Some(unsafe { exception_in(node) }).filter(|it| !it.is_cancellation()));
        }
        match (class, orphan) {
            (Class::Job(_), child) => children.extend(child),
            (_, Some(other)) => Node::destroy(other),
            (_, None) => {}
        }
    }
    // The job can now never finish, which is when it would have passed these on (`RUST-10`).
    for (arrival, failure) in failures.into_iter().rev().enumerate() {
        let is_delivered = arrival == 0 && record.marks.peek().has(Mark::FirstDelivered);
        if reported.get_or_insert_default().insert(failure.clone()) && !is_delivered {
            // SAFETY: the proof makes the payload ours, and it is dropped below.
            unsafe { role_of(job.node) }.report_without_job(failure);
        }
    }
    // SAFETY: it too is used only through a reference.
    drop(record.inherited.with_mut(|cause| unsafe { (*cause).take() }));
    Node::destroy(job);
}
