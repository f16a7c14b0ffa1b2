//! A value that is put once, by whoever comes first, for one future that waits (`CAN-5`).
//!
//! | Bit | Meaning |
//! |---|---|
//! | `CLAIMED` | somebody has won the right to fill it, and owns the value cell |
//! | `FILLED` | the value cell has passed to the waiter |
//! | `WAITING` | the waker cell has passed from the waiter to whoever sets `FILLED` |

use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed};
use std::task::{Poll, Waker};

use super::waker;
use crate::job::Resumer;
use crate::sys::{AtomicU32, UnsafeCell};

const CLAIMED: u32 = 0b001;
const FILLED: u32 = 0b010;
const WAITING: u32 = 0b100;

pub(super) struct Slot<T> {
    state: AtomicU32,
    value: UnsafeCell<Option<T>>,
    waker: UnsafeCell<Option<Waker>>,
}

// SAFETY: each cell has one owner at a time, as the bits say.
unsafe impl<T: Send> Sync for Slot<T> {}

/// The right to fill a slot.
#[must_use = "the waiter is never resumed unless the slot is filled"]
pub(super) struct Claim<'a, T>(&'a Slot<T>);

impl<T> Slot<T> {
    pub(super) fn new() -> Self {
        Self {
            state: AtomicU32::new(0),
            value: UnsafeCell::new(None),
            waker: UnsafeCell::new(None),
        }
    }

    pub(super) fn claim(&self) -> Option<Claim<'_, T>> {
        // ORDERING: Relaxed, as nobody has touched the value cell yet.
        // MUTANT: slot-claimed-twice
        (self.state.fetch_or(CLAIMED, Relaxed) & CLAIMED == 0).then_some(Claim(self))
    }

    /// False if somebody else came first.
    pub(super) fn fill(&self, value: T, by: Resumer) -> bool {
        self.claim().map(|claim| claim.fill(value, by)).is_some()
    }

    pub(super) fn is_filled(&self) -> bool {
        // ORDERING: Acquire pairs with `Claim::fill`, so the caller sees what the filler did before.
        self.state.load(Acquire) & FILLED != 0
    }

    /// # Safety
    /// Only the one waiter calls this.
    pub(super) unsafe fn poll(&self, waker: &Waker) -> Poll<T> {
        // SAFETY: the caller's promise.
        if unsafe { self.stop_waiting() } {
            // SAFETY: neither `WAITING` nor `FILLED` is set, so the cell is the waiter's.
            self.waker.with_mut(|cell| unsafe { *cell = Some(waker::keep(waker)) });
            // ORDERING: Release hands the waker to `Claim::fill`, and Acquire takes the value from it.
            // MUTANT: waker-stored-without-second-look
            if self.state.fetch_or(WAITING, AcqRel) & FILLED == 0 {
                return Poll::Pending;
            }
            // SAFETY: the filler has come and gone without seeing `WAITING`.
            drop(self.waker.with_mut(|cell| unsafe { (*cell).take() }));
        }
        // SAFETY: `FILLED` is set.
        let value = self.value.with_mut(|cell| unsafe { (*cell).take() });
        Poll::Ready(value.expect("a future is not polled again once it is ready"))
    }

    /// Takes the waker back and drops it. False if the slot is filled.
    ///
    /// # Safety
    /// Only the one waiter calls this.
    pub(super) unsafe fn stop_waiting(&self) -> bool {
        // ORDERING: Acquire pairs with `Claim::fill`, and takes the value from it.
        // MUTANT: waiter-spins-for-filler
        let mut seen = self.state.load(Acquire);
        if seen & (FILLED | WAITING) == WAITING {
            // ORDERING: as above.
            seen = self.state.fetch_and(!WAITING, Acquire);
            if seen & FILLED == 0 {
                // SAFETY: we cleared `WAITING` before the filler came.
                drop(self.waker.with_mut(|cell| unsafe { (*cell).take() }));
            }
        }
        seen & FILLED == 0
    }
}

/// The one waiter of a slot. Dropping it takes its waker back.
pub(super) struct Waiter<'a> {
    slot: &'a Slot<()>,
    is_filled: bool,
}

impl<'a> Waiter<'a> {
    /// # Safety
    /// Nobody else waits for the slot, now or later.
    pub(super) unsafe fn new(slot: &'a Slot<()>) -> Self {
        Self { slot, is_filled: false }
    }

    /// True for the first call that finds the slot filled. Until then, `waker` hears when it is.
    pub(super) fn has_just_been_filled(&mut self, waker: &Waker) -> bool {
        // SAFETY: the promise of `new`.
        let is_news = !self.is_filled && unsafe { self.slot.poll(waker) }.is_ready();
        self.is_filled |= is_news;
        is_news
    }
}

impl Drop for Waiter<'_> {
    fn drop(&mut self) {
        // SAFETY: the promise of `new`.
        unsafe { self.slot.stop_waiting() };
    }
}

impl<T> Claim<'_, T> {
    pub(super) fn fill(self, value: T, by: Resumer) {
        let slot = self.0;
        // SAFETY: the claim makes the cell ours.
        slot.value.with_mut(|cell| unsafe { *cell = Some(value) });
        // ORDERING: Release hands the value to `poll`, and Acquire takes the waker from it.
        if slot.state.fetch_or(FILLED, AcqRel) & WAITING != 0 {
            // SAFETY: `WAITING` was set, and the waiter leaves the cell alone once it sees `FILLED`.
            let waker = slot.waker.with_mut(|cell| unsafe { (*cell).take() });
            waker::wake(waker.expect("`WAITING` comes with a waker"), by);
        }
    }
}
