//! How a timeout asks for another poll of a block that runs inside its caller's future.
//!
//! Such a block has no task to resume, so each poll that is pending leaves its waker here.

use std::task::Waker;

use crate::cell::{Handoff, Held};
use crate::job::Resumer;
use crate::turn::overdue::WaitShield;
use crate::turn::waker;

/// It holds the sleeper of the last poll, or nothing during a poll. It is closed if it has rung since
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

    pub(super) fn ring(&self) {
        if let Some(sleeper) = self.0.swap(Held::Closed).pointer() {
            waker::wake(sleeper.waker, Resumer::Library);
        }
    }

    /// For the start of a poll, and for the block's end. Gives back the last poll's sleeper.
    #[inline]
    pub(super) fn clear(&self) -> Option<Box<Sleeper>> {
        self.0.swap(Held::Nothing).pointer()
    }

    /// For a poll that is pending. False if the bell has rung during it, and the caller must poll again.
    #[inline]
    pub(super) fn sleep(&self, sleeper: Sleeper) -> bool {
        !matches!(self.0.swap(Held::Pointer(Box::new(sleeper))), Held::Closed)
    }
}
