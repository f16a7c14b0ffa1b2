//! The bits of a node's status: one word for a job's phase, its body's turn, and the node's owners.
//!
//! ```text
//!  63          24 23      17 16        11 10       6 5      0
//! ┌──────────────┬──────────┬────────────┬──────────┬────────┐
//! │  references  │  memory  │    ties    │   turn   │ phase  │
//! └──────────────┴──────────┴────────────┴──────────┴────────┘
//! ```
//!
//! So a job with no entries ends its body, becomes final and leaves its parent in one exchange. Nodes
//! that are not jobs use only the references, the memory, `LINKED` and `ARMED`.

use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};

use crate::sys::{self, AtomicU64};

/// The job's [`Stage`](super::state::Stage).
pub(super) const STAGE: u64 = 0b111;
/// The job has a cause. In this word, that means one in its cell for a cancellation.
pub(super) const HAS_CAUSE: u64 = 1 << 3;
/// The two fields above never change again, as the job's list holds its state from now on.
pub(super) const HAS_LIST: u64 = 1 << 4;
/// A thread has won the right to write the cell for a cancellation.
pub(super) const CELL_TAKEN: u64 = 1 << 5;

/// A runnable exists, so further wakes need do nothing.
pub(super) const QUEUED: u64 = 1 << 6;
/// A thread owns the body.
pub(super) const RUNNING: u64 = 1 << 7;
/// The runnable ran meanwhile, and left its turn to that thread.
pub(super) const AGAIN: u64 = 1 << 8;
/// The runnable was dropped meanwhile, so that thread must drop the body.
pub(super) const ABANDONED: u64 = 1 << 9;
/// The body is gone. `RUNNING` stays set for good.
pub(super) const BODY_GONE: u64 = 1 << 10;
pub(super) const TURN: u64 = QUEUED | RUNNING | AGAIN | ABANDONED | BODY_GONE;

/// The child is attached, or the listener is waiting. Its list may hand out new references to it.
pub(super) const LINKED: u64 = 1 << 11;
/// The parent waits for this child, ahead of all that the child lists (`JOB-7`).
pub(super) const AWAITED: u64 = 1 << 12;
/// The child holds a reference to its parent. Most children hold none.
pub(super) const HOLDS_PARENT: u64 = 1 << 13;
/// The job has once been down to its last reference, so each child that is in use holds one.
pub(super) const HELD_BY_CHILDREN: u64 = 1 << 14;
/// Somebody has asked for this child's parent, and so may be reading the parent's list.
pub(super) const CLIMBED: u64 = 1 << 15;
/// The node is a timer that has neither rung nor been cancelled. That counts as a reference.
pub(super) const ARMED: u64 = 1 << 16;

/// The payload has not been dropped, or the job's own list is still in use.
pub(super) const IN_USE: u64 = 1 << 17;
/// The list that the node is in, or a reader of that list, may still touch the memory.
pub(super) const LISTED: u64 = 1 << 18;
/// One of the two handles of a timer.
pub(super) const ALARM: u64 = 1 << 19;
/// The shares of the memory. Whoever gives up the last one frees it.
pub(super) const MEMORY: u64 = IN_USE | LISTED | (3 * ALARM);

pub(super) const REFERENCE: u64 = 1 << 24;

/// Forgotten handles must not wrap the count round to a free.
#[inline]
pub(super) fn with_new_reference(status: u64) -> u64 {
    if status > i64::MAX as u64 { std::process::abort() } else { status + REFERENCE }
}

/// Every write is an update, so all of them form one release sequence (`MEM-1`).
pub(super) struct Status(AtomicU64);

impl Status {
    #[inline]
    pub(super) fn new(bits: u64) -> Self {
        Self(AtomicU64::new(bits))
    }

    /// The flags, which are all but the references. The caller sees all that came before each change so far.
    #[inline]
    pub(super) fn load(&self) -> u64 {
        // ORDERING: Acquire pairs with `change`.
        // MUTANT: status-loaded
        sys::load_flags(&self.0, REFERENCE, Acquire)
    }

    /// For bits that guard nothing, or whose change the caller is known to come after.
    #[inline]
    pub(super) fn peek(&self) -> u64 {
        sys::load_flags(&self.0, REFERENCE, Relaxed)
    }

    /// Changes the flags, unless `change` declines. Either way it returns those that decided, and
    /// the caller sees all that came before earlier changes.
    #[inline]
    pub(super) fn change(&self, change: impl Fn(u64) -> Option<u64>) -> Result<u64, u64> {
        // ORDERING: Release publishes a transition, the end of a turn or a last use, and Acquire
        // takes it over.
        // MUTANT: status-changed
        sys::update_flags(&self.0, REFERENCE, AcqRel, Acquire, change)
    }

    /// As [`Self::change`], on the whole word.
    #[inline]
    pub(super) fn change_with_references(
        &self,
        change: impl Fn(u64) -> Option<u64>,
    ) -> Result<u64, u64> {
        // ORDERING: as in `change`.
        // MUTANT: references-changed
        self.0.fetch_update(AcqRel, Acquire, change)
    }

    /// Adds a reference. The caller has one.
    #[inline]
    pub(super) fn retain(&self) {
        sys::count_up(&self.0, REFERENCE);
    }

    /// Gives up a reference, unless that seems to be the last. In that case it returns the word.
    #[inline]
    pub(super) fn release_unless_last(&self) -> Option<u64> {
        // ORDERING: Release, so that each use of the payload comes before its drop, and Acquire for
        // the thread that drops it.
        sys::count_down_unless_last(&self.0, REFERENCE, Release, Acquire)
    }
}
