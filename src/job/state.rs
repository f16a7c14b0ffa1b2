//! A job's state word: its phase and the newest node of its list, changed together by one CAS.
//!
//! | Bits | Meaning |
//! |---|---|
//! | 0-2 | [`Stage`], or `WAKES_BODY` |
//! | 3 | a cause is recorded |
//! | 4.. | address of the newest node, or zero |
//!
//! | Stage | No cause | With a cause |
//! |---|---|---|
//! | `New` | New | (never) |
//! | `Running` | Active | Cancelling |
//! | `Ended`, `Sealed` | Completing | Cancelling |
//! | `Final` | Completed | Cancelled |

use std::ptr::{self, NonNull};
use std::sync::atomic::Ordering::{AcqRel, Acquire};

use super::node::{Node, link};
use crate::sys::AtomicPtr;

const STAGE: usize = 0b0111;
/// `Running` with no cause, where the first cause must wake the body. Any transition ends it.
const WAKES_BODY: usize = 0b0101;
const HAS_CAUSE: usize = 0b1000;
const FLAGS: usize = STAGE | HAS_CAUSE;

/// The six states of a job (`JOB-1`).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Phase {
    /// Lazy, and not started yet.
    New,
    /// Its body has not ended.
    Active,
    /// Its body has ended, and it waits for its children.
    Completing,
    /// It was cancelled or has failed, and waits for its body or its children.
    Cancelling,
    /// Final, with an exception.
    Cancelled,
    /// Final, without one.
    Completed,
}

/// How far a job has come, whether or not it has a cause. It only moves forward.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Stage {
    New,
    Running,
    /// The body has ended. One thread at a time now has the duty to finish the job.
    Ended,
    /// No unfinished child is left. Children and causes are refused; handlers are still taken.
    Sealed,
    Final,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct State(*mut Node);

impl State {
    fn flags(self) -> usize {
        self.0.addr() & FLAGS
    }

    pub(super) fn stage(self) -> Stage {
        match self.flags() & STAGE {
            0 => Stage::New,
            1 | WAKES_BODY => Stage::Running,
            2 => Stage::Ended,
            3 => Stage::Sealed,
            _ => Stage::Final,
        }
    }

    pub(super) fn has_cause(self) -> bool {
        self.flags() & HAS_CAUSE != 0
    }

    pub(super) fn phase(self) -> Phase {
        match (self.stage(), self.has_cause()) {
            (Stage::Final, true) => Phase::Cancelled,
            (Stage::Final, false) => Phase::Completed,
            (_, true) => Phase::Cancelling,
            (Stage::New, false) => Phase::New,
            (Stage::Running, false) => Phase::Active,
            (Stage::Ended | Stage::Sealed, false) => Phase::Completing,
        }
    }

    pub(super) fn newest(self) -> Option<NonNull<Node>> {
        link(self.0.addr() & !FLAGS)
    }

    pub(super) fn at(self, stage: Stage) -> Self {
        Self(self.0.map_addr(|word| word & !STAGE | stage as usize))
    }

    pub(super) fn with_cause(self) -> Self {
        Self(self.at(self.stage()).0.map_addr(|word| word | HAS_CAUSE))
    }

    pub(super) fn wakes_body(self) -> bool {
        self.flags() == WAKES_BODY
    }

    pub(super) fn waking_body(self) -> Self {
        Self(self.0.map_addr(|word| word & !STAGE | WAKES_BODY))
    }

    /// Whether the body runs, and nothing is listed.
    pub(super) fn is_running_leaf(self) -> bool {
        self.stage() == Stage::Running && self.newest().is_none()
    }

    pub(super) fn with_newest(self, node: Option<NonNull<Node>>) -> Self {
        let node = node.map_or(ptr::null_mut(), NonNull::as_ptr);
        Self(node.map_addr(|address| address | self.flags()))
    }
}

/// Every write is a CAS, so all of them form one release sequence: whoever reads a state sees the
/// nodes listed in it, and what came before each earlier transition (`MEM-1`).
pub(super) struct StateWord(AtomicPtr<Node>);

impl StateWord {
    pub(super) fn new(stage: Stage) -> Self {
        Self(AtomicPtr::new(State(ptr::null_mut()).at(stage).0))
    }

    #[inline]
    pub(super) fn load(&self) -> State {
        // ORDERING: Acquire pairs with the Release in `replace`.
        // MUTANT: state-loaded
        State(self.0.load(Acquire))
    }

    /// Moves from `seen` to `next`, or returns the state that stands in the way.
    #[inline]
    pub(super) fn replace(&self, seen: State, next: State) -> Result<(), State> {
        // ORDERING: Release publishes the node or transition to `load`. Acquire, because `seen`
        // can recur after a push and an unlink, whose writes the caller must then see too.
        // MUTANT: r6-relaxed-registration
        // MUTANT: state-replaced
        self.0.compare_exchange(seen.0, next.0, AcqRel, Acquire).map(drop).map_err(State)
    }
}
