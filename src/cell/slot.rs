//! [`Slot`], a value that the first of several threads puts for one future that waits (`CAN-5`), and
//! [`TakeOnce`], a value that the first of several threads takes.
//!
//! ```text
//! Slot    state ───┬── CLAIMED, FILLED, TAKEN, LEFT ── who owns ── value
//!                  └── STORING, WAITING ────────────── who owns ── waker
//! ```
//!
//! 1. The value cell belongs to whoever set `CLAIMED`, until it sets `FILLED`. After that it belongs
//!    to whoever sets `TAKEN`: the waiter, or the filler if the waiter has `LEFT`.
//! 2. The waker cell belongs to whoever set `STORING`, until it clears that. It leaves a waker there by
//!    setting `WAITING`. The cell then belongs to whoever clears `WAITING`.
//! 3. The cell of a `TakeOnce` belongs to whoever sets its flag.
//!
//! A slot can also be claimed and filled in one update, with a [`Signal`] in its state in place of a value.
//!
//! The race for a slot is decided at the update that sets `CLAIMED`. The waiter can see the value from
//! the update that sets `FILLED`.

use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed};
use std::task::{Poll, Waker};

use crate::exception::Exception;
use crate::sys::{AtomicBool, AtomicU32, UnsafeCell};

const CLAIMED: u32 = 1 << 0;
const FILLED: u32 = 1 << 1;
const TAKEN: u32 = 1 << 2;
/// The waiter has gone, and will take no value.
const LEFT: u32 = 1 << 3;
const STORING: u32 = 1 << 4;
const WAITING: u32 = 1 << 5;
const SIGNAL_SHIFT: u32 = 6;

/// A number of up to 26 bits that a slot can be filled with. Zero stands for none.
pub(crate) type Signal = u32;

pub(crate) struct Slot<T> {
    state: AtomicU32,
    value: UnsafeCell<Option<T>>,
    waker: UnsafeCell<Option<Waker>>,
}

// SAFETY: invariants 1 and 2: each cell has one owner at a time.
unsafe impl<T: Send> Sync for Slot<T> {}

/// The right to fill a slot.
#[must_use = "the waiter is never resumed unless the slot is filled"]
pub(crate) struct Claim<'a, T>(&'a Slot<T>);

/// What the filler of a slot is left with.
#[must_use]
pub(crate) enum Filled<T> {
    /// The waiter will find the value. If it sleeps, this wakes it.
    ForWaiter(Option<Waker>),
    /// The waiter has left since the claim, so the value is undelivered.
    Unwanted(T),
}

impl<T> Slot<T> {
    #[inline]
    pub(crate) fn new() -> Self {
        Self::with_sleeper(None)
    }

    /// One that is as a poll with this waker would leave it.
    #[inline(always)]
    pub(crate) fn with_sleeper(waker: Option<Waker>) -> Self {
        let state = AtomicU32::new(if waker.is_some() { WAITING } else { 0 });
        Self { state, value: UnsafeCell::new(None), waker: UnsafeCell::new(waker) }
    }

    /// `None` if somebody else came first, or the waiter has left.
    #[inline]
    pub(crate) fn claim(&self) -> Option<Claim<'_, T>> {
        // ORDERING: Relaxed, as nobody has touched the value cell yet.
        // MUTANT: slot-claimed-twice
        (self.state.fetch_or(CLAIMED, Relaxed) & CLAIMED == 0).then_some(Claim(self))
    }

    /// Claims and fills the slot in one step, and gives the waker of a waiter that sleeps. If somebody
    /// else came first, it gives what [`Self::signal`] would.
    #[inline]
    pub(crate) fn fill_with_signal(&self, signal: Signal) -> Result<Option<Waker>, Signal> {
        let fill = |it: u32| it & !WAITING | CLAIMED | FILLED | signal << SIGNAL_SHIFT;
        // ORDERING: as in `change`. One who comes second reads nothing of the winner's before `verdict`.
        // MUTANT: signal-ignores-claim
        let filled =
            self.state.fetch_update(AcqRel, Relaxed, |it| (it & CLAIMED == 0).then(|| fill(it)));
        let before = filled.map_err(|state| state >> SIGNAL_SHIFT)?;
        // SAFETY: invariant 2: we have cleared `WAITING`.
        Ok((before & WAITING != 0).then(|| unsafe { self.take_waker() }).flatten())
    }

    /// `None` while the slot can be claimed. From then on the answer never changes.
    #[inline]
    pub(crate) fn signal(&self) -> Option<Signal> {
        Some(self.load()).filter(|it| it & CLAIMED != 0).map(|it| it >> SIGNAL_SHIFT)
    }

    pub(crate) fn is_filled(&self) -> bool {
        self.load() & FILLED != 0
    }

    #[inline]
    fn load(&self) -> u32 {
        // ORDERING: Acquire pairs with each fill, so the caller sees what the filler did before.
        self.state.load(Acquire)
    }

    /// Takes the value or signal, or else leaves the waker that `waker` gives in place of any earlier one.
    ///
    /// # Panics
    /// If the value has been taken, or another poll is under way.
    #[inline]
    pub(crate) fn poll(&self, waker: impl FnOnce() -> Waker) -> Poll<Result<T, Signal>> {
        let seen = self.load();
        if seen >> SIGNAL_SHIFT != 0 {
            return Poll::Ready(Err(seen >> SIGNAL_SHIFT));
        }
        // A foreign waker's `clone` may panic, so that comes before any change.
        let waker = (seen & FILLED == 0).then(waker);
        // MUTANT: waiter-spins-for-filler
        let mut before = self.change(|it| take_or(it, it & !WAITING | STORING));
        assert!(before & (TAKEN | STORING) == 0, "a slot has one waiter, which takes one value");
        if before & FILLED != 0 {
            drop_waker(waker);
        } else {
            // SAFETY: invariant 2: we have set `STORING`.
            let stale = self.waker.with_mut(|cell| unsafe { cell.replace(waker) });
            before = self.change(|it| take_or(it, it & !STORING | WAITING));
            drop_waker(stale);
            // MUTANT: waker-stored-without-second-look
            if before & FILLED == 0 {
                return Poll::Pending;
            }
            // SAFETY: invariant 2: `STORING` is still ours.
            drop_waker(unsafe { self.take_waker() });
        }
        assert!(before & TAKEN == 0, "a slot has one waiter, which takes one value");
        // SAFETY: invariant 1: we have set `TAKEN`.
        Poll::Ready(unsafe { self.take_value() }.ok_or(before >> SIGNAL_SHIFT))
    }

    /// Refuses any later value, and drops the waker. Returns a value that the waiter has not taken.
    pub(crate) fn leave(&self) -> Option<T> {
        let before = self.change(|it| take_or(it, it & !WAITING | CLAIMED | LEFT));
        if before & WAITING != 0 {
            // SAFETY: invariant 2: we have cleared `WAITING`, as it is never set with `FILLED`.
            drop_waker(unsafe { self.take_waker() });
        }
        // SAFETY: invariant 1: we have set `TAKEN`.
        (before & (FILLED | TAKEN) == FILLED).then(|| unsafe { self.take_value() }).flatten()
    }

    /// Returns the state as it was.
    #[inline]
    fn change(&self, next: impl Fn(u32) -> u32) -> u32 {
        // ORDERING: AcqRel pairs with itself. It passes each cell from one owner to the next.
        self.state.fetch_update(AcqRel, Relaxed, |it| Some(next(it))).unwrap_or_else(|it| it)
    }

    /// # Safety
    /// The caller owns the cell (invariant 1). It is empty if the slot has a signal.
    unsafe fn take_value(&self) -> Option<T> {
        // SAFETY: invariant 1, which the caller vouches for.
        self.value.with_mut(|cell| unsafe { (*cell).take() })
    }

    /// # Safety
    /// The caller owns the cell (invariant 2).
    unsafe fn take_waker(&self) -> Option<Waker> {
        // SAFETY: invariant 2, which the caller vouches for.
        self.waker.with_mut(|cell| unsafe { (*cell).take() })
    }
}

/// The panic of a foreign waker must not strand a value that has been taken. The panic hook has shown it.
#[inline]
fn drop_waker(waker: Option<Waker>) {
    drop(Exception::catch(|| drop(waker)));
}

/// The waiter's next state: it takes the value if there is one, and else goes on to `otherwise`.
#[inline]
fn take_or(state: u32, otherwise: u32) -> u32 {
    if state & FILLED != 0 { state | TAKEN } else { otherwise }
}

impl<T> Claim<'_, T> {
    pub(crate) fn fill(self, value: T) -> Filled<T> {
        let slot = self.0;
        // SAFETY: invariant 1: the claim makes the cell ours.
        slot.value.with_mut(|cell| unsafe { *cell = Some(value) });
        let taken_if_left = |state| if state & LEFT != 0 { TAKEN } else { 0 };
        let before = slot.change(|it| it & !WAITING | FILLED | taken_if_left(it));
        // MUTANT: value-stays-with-departed-waiter
        if before & LEFT != 0 {
            // SAFETY: invariant 1: we have set `TAKEN`.
            return Filled::Unwanted(unsafe { slot.take_value() }.expect("we have filled it"));
        }
        // SAFETY: invariant 2: we have cleared `WAITING`.
        Filled::ForWaiter((before & WAITING != 0).then(|| unsafe { slot.take_waker() }).flatten())
    }
}

/// A value that can be moved out through a shared reference.
pub(crate) struct TakeOnce<T> {
    is_taken: AtomicBool,
    value: UnsafeCell<Option<T>>,
}

// SAFETY: invariant 3: the cell has one owner.
unsafe impl<T: Send> Sync for TakeOnce<T> {}

impl<T> TakeOnce<T> {
    pub(crate) fn new(value: T) -> Self {
        Self { is_taken: AtomicBool::new(false), value: UnsafeCell::new(Some(value)) }
    }

    /// `None` for every call but the first.
    pub(crate) fn take(&self) -> Option<T> {
        // ORDERING: Relaxed, as the value was written before it was shared.
        // MUTANT: completion-handler-told-twice
        let is_first = !self.is_taken.swap(true, Relaxed);
        // SAFETY: invariant 3: we have set the flag.
        is_first.then(|| self.value.with_mut(|cell| unsafe { (*cell).take() })).flatten()
    }
}
