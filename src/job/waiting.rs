//! How a job whose body has ended waits for its children: for one at a time, oldest first (`JOB-3`).
//!
//! The wait takes its turn among that child's handlers (`JOB-7`). So it is a node in the child's
//! list, unless that is empty. Then it comes first, and a mark on the child is enough.
//!
//! Under Rust's semantics a child with handlers counts as unfinished until it has left the list, which
//! it does after they have run (`RUST-14`). The wait for such a child is a mark too.

use std::ptr::NonNull;

use super::Job;
use super::list::Oldest;
use super::node::{Class, Node};
use super::record::Record;
use super::state::{Stage, State};

enum Attempt {
    Sealed(State),
    Marked,
    WaitFor(Job),
    Again,
}

/// Seals a job whose body has ended, or hands that duty to its oldest unfinished child.
pub(super) fn seal_or_wait(job: &Job) -> Option<State> {
    let seal = |seen: State| match job.list().state.replace(seen, seen.at(Stage::Sealed)) {
        Ok(()) => Attempt::Sealed(seen.at(Stage::Sealed)),
        Err(_) => Attempt::Again,
    };
    // SAFETY: `with_oldest` keeps each node allocated.
    let wanted = |node| unsafe { is_unfinished_job(node) };
    // It also keeps the newest node's address from being reused before the seal.
    let act = |oldest: Oldest| match oldest {
        // SAFETY: as above.
        Ok(node) if unsafe { mark(node) } => Attempt::Marked,
        // SAFETY: as above.
        // MUTANT: r1-seal-misses-late-child
        Ok(node) => unsafe { job.child_at(node) }.map_or(Attempt::Again, Attempt::WaitFor),
        // MUTANT: r1-seal-misses-late-child
        Err(seen) => seal(seen),
    };
    loop {
        let seen = job.state();
        // MUTANT: seal-after-claim
        match if seen.newest().is_none() { seal(seen) } else { job.list().with_oldest(wanted, act) }
        {
            Attempt::Sealed(state) => return Some(state),
            Attempt::Marked => return None,
            Attempt::WaitFor(child) if child.hand_over_parent() => return None,
            Attempt::WaitFor(_) | Attempt::Again => {}
        }
    }
}

/// Hands the duty to finish its parent to a child that needs no node for it. False if it is not one.
///
/// # Safety
/// The node is allocated, and is a job. The caller has that duty.
#[inline]
pub(super) unsafe fn mark(child: NonNull<Node>) -> bool {
    // SAFETY: a job's record lives as long as its memory.
    let (node, record) = unsafe { (child.as_ref(), Record::of(child)) };
    let state = record.list.state.load();
    // The wait counts as made at that load. Whatever the child lists afterwards comes later.
    // MUTANT: parent-overtakes-handler
    let lists_nothing = state.stage() != Stage::Final && state.newest().is_none();
    (lists_nothing || record.has_handler()) && node.await_if_linked()
}

/// # Safety
/// The node is allocated.
#[inline]
pub(super) unsafe fn is_unfinished_job(node: NonNull<Node>) -> bool {
    // SAFETY: the caller's promise.
    let header = unsafe { node.as_ref() };
    matches!(header.class(), Class::Job(_)) && {
        // SAFETY: a job's record lives as long as its memory.
        let record = unsafe { Record::of(node) };
        // MUTANT: parent-skips-final-child
        record.list.state.load().stage() != Stage::Final
            || record.has_handler() && !header.has_left()
    }
}
