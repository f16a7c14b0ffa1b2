//! How a timeout asks for another poll of a block that runs inside its caller's future.
//!
//! Such a block has no task to resume, so each poll that is pending leaves its waker here.
//!
//! | The word | Meaning |
//! |---|---|
//! | null | the block is being polled, or has ended |
//! | a pointer | the boxed [`Sleeper`] of its last poll. Whoever swaps it out owns it |
//! | `RUNG` | the bell has rung since the last poll began |

use std::ptr;
use std::sync::atomic::Ordering::AcqRel;
use std::task::Waker;

use super::overdue::WaitShield;
use super::waker;
use crate::job::Resumer;
use crate::sys::{AtomicPtr, UnsafeCell};

/// In a cell, so that the checkers see it change hands.
type Boxed = UnsafeCell<Option<Sleeper>>;

/// No box has this address, as a sleeper is aligned.
const RUNG: *mut Boxed = ptr::without_provenance_mut(1);

pub(super) struct Bell(AtomicPtr<Boxed>);

pub(super) struct Sleeper {
    pub(super) waker: Waker,
    /// On the block's caller, which so is not dropped before this block has had its turn.
    pub(super) _shield: Option<WaitShield>,
}

impl Bell {
    pub(super) fn new() -> Self {
        Self(AtomicPtr::new(ptr::null_mut()))
    }

    pub(super) fn ring(&self) {
        if let (Some(sleeper), _) = self.replace(RUNG) {
            waker::wake(sleeper.waker, Resumer::Library);
        }
    }

    /// For the start of a poll, and for the block's end. Gives back the last poll's sleeper.
    pub(super) fn clear(&self) -> Option<Sleeper> {
        self.replace(ptr::null_mut()).0
    }

    /// For a poll that is pending. False if the bell has rung during it, and the caller must poll again.
    pub(super) fn sleep(&self, sleeper: Sleeper) -> bool {
        !self.replace(Box::into_raw(Box::new(UnsafeCell::new(Some(sleeper))))).1
    }

    /// Gives the sleeper that was there, and whether the bell had rung.
    fn replace(&self, word: *mut Boxed) -> (Option<Sleeper>, bool) {
        // ORDERING: AcqRel pairs with itself. It hands over a sleeper, and shows a poll why the bell rang.
        let before = self.0.swap(word, AcqRel);
        if before.is_null() || before == RUNG {
            return (None, before == RUNG);
        }
        // SAFETY: `sleep` made this box, and the swap has made it ours.
        (unsafe { Box::from_raw(before).with_mut(|sleeper| (*sleeper).take()) }, false)
    }
}
