//! How a timeout asks for another poll of a block that runs inside its caller's future.
//!
//! Such a block has no task to resume, so each poll that is pending leaves its waker here. Most
//! blocks are polled by their parent with its own waker, and for those a mark is enough.

use std::task::Waker;

use crate::cell::{Handoff, Held};
use crate::job::{Job, Resumer};
use crate::turn::overdue::WaitShield;
use crate::turn::waker;

/// It holds the sleeper or mark of the last poll, or nothing during a poll. It is closed if it has rung since
/// the last poll began.
pub(super) struct Bell(Handoff<Box<Sleeper>>);

pub(super) struct Sleeper {
    pub(super) waker: Waker,
    /// On the block's caller, which so is not dropped before this block has had its turn.
    pub(super) _shield: Option<WaitShield>,
}

impl Bell {
    #[inline]
    pub(super) fn new() -> Self {
        Self(Handoff::new())
    }

    /// `scope` is the job of the block.
    pub(super) fn ring(&self, scope: &Job) {
        match self.0.swap(Held::Closed) {
            Held::Pointer(sleeper) => waker::wake(sleeper.waker, Resumer::Library),
            // A scope leaves its parent only after its block has ended.
            // MUTANT: marked-bell-wakes-nobody
            Held::Marked => scope.wake_parent(),
            Held::Nothing | Held::Closed => {}
        }
    }

    /// For the start of a poll, and for the block's end. Gives back the last poll's sleeper.
    #[inline]
    pub(super) fn clear(&self) -> Option<Box<Sleeper>> {
        // If this load is stale, it has missed only a ring. The swap in `sleep` then finds that.
        let is_clear = matches!(self.0.peek(), Held::Nothing);
        if is_clear { None } else { self.0.swap(Held::Nothing).pointer() }
    }

    /// For a poll that is pending, with `None` to wake the scope's parent. False if the bell has rung
    /// during the poll, and the caller must poll again.
    #[inline]
    pub(super) fn sleep(&self, sleeper: Option<Box<Sleeper>>) -> bool {
        !matches!(self.0.swap(sleeper.map_or(Held::Marked, Held::Pointer)), Held::Closed)
    }
}
