//! A job's state: its phase and its newest entry, which one exchange changes together.
//!
//! Most jobs never have an entry, and keep their phase in their status word. A job that needs one
//! moves its phase to the head of its list, where it shares a word with the address of the newest node.
//!
//! | Stage | No cause | With a cause |
//! |---|---|---|
//! | `New` | New | (never) |
//! | `Running` | Active | Cancelling |
//! | `Ended`, `Sealed` | Completing | Cancelling |
//! | `Final` | Completed | Cancelled |

use super::list::List;
use super::status::{HAS_CAUSE, STAGE};

/// The bits that a status word and the head of a list have in common.
pub(super) const PHASE: usize = (STAGE | HAS_CAUSE) as usize;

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

/// A state that a job has had.
#[derive(Clone, Copy)]
pub(super) struct State<'j> {
    /// The bits of [`PHASE`], and the address of the newest node or zero.
    pub(super) word: usize,
    /// The list whose head this was read from. `None` if it was read from the status word.
    pub(super) list: Option<&'j List>,
}

impl State<'_> {
    #[inline]
    pub(super) fn of_status(status: u64) -> Self {
        Self { word: status as usize & PHASE, list: None }
    }

    #[inline]
    pub(super) fn stage(self) -> Stage {
        match self.word & STAGE as usize {
            0 => Stage::New,
            1 => Stage::Running,
            2 => Stage::Ended,
            3 => Stage::Sealed,
            _ => Stage::Final,
        }
    }

    #[inline]
    pub(super) fn at(self, stage: Stage) -> Self {
        Self { word: self.word & !(STAGE as usize) | stage as usize, ..self }
    }

    #[inline]
    pub(super) fn has_cause(self) -> bool {
        self.word & HAS_CAUSE as usize != 0
    }

    #[inline]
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

    /// Whether it is Active or Completing.
    #[inline]
    pub(super) fn is_active(self) -> bool {
        (Stage::Running as usize..=Stage::Sealed as usize).contains(&(self.word & PHASE))
    }

    /// Whether a child that attaches now is neither refused nor cancelled.
    #[inline]
    pub(super) fn welcomes_child(self) -> bool {
        self.word & PHASE < Stage::Sealed as usize
    }

    #[inline]
    pub(super) fn lists_nothing(self) -> bool {
        self.word <= PHASE
    }

    /// Whether the body runs, and nothing is listed.
    #[inline]
    pub(super) fn is_running_leaf(self) -> bool {
        self.stage() == Stage::Running && self.lists_nothing()
    }
}
