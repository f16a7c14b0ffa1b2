//! What a wait in a queue is for, and how it can end.

use std::mem::ManuallyDrop;
use std::task::Waker;

use super::place::Place;
use crate::cell::{Held, Signal};
use crate::dispatcher::TimerUse;
use crate::exception::Exception;
use crate::job::{Job, Resumer};
use crate::turn::waker;
use crate::wait::{Purpose, Suspension};

/// What a waiter waits for.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Kind {
    /// Room for its element.
    Sender,
    /// An element, or a permit.
    Receiver,
    /// News of an element, which it then tries to receive.
    Watcher,
}

/// How a wait has ended, as one of its places sees it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Verdict {
    /// It was cancelled or dropped, or another of its sources came first.
    Lost,
    /// The waiter has what it waited for, and no element moves with that.
    Granted,
    /// The place's element goes to the buffer.
    Stored,
    /// As `Stored`, and one element of the buffer is kept for the receiver that took part.
    Reserved,
    /// The place's element passes straight from the sender to the receiver.
    Passed,
    /// The channel is closed.
    Refused,
}

const VERDICTS: [Verdict; 6] = {
    use Verdict::*;
    [Lost, Granted, Stored, Reserved, Passed, Refused]
};

impl Verdict {
    pub(super) fn moves_element(self) -> bool {
        matches!(self, Self::Stored | Self::Reserved | Self::Passed)
    }

    #[inline]
    fn signal_of(self, index: u32) -> Signal {
        index * 8 + self as u32
    }

    #[inline]
    fn of(signal: Signal, index: u32) -> Self {
        if signal / 8 == index { VERDICTS[signal as usize % 8] } else { Self::Lost }
    }
}

/// The purpose of a wait for a permit, for a channel, or for a `select`. Its value is the index of the
/// place that has won.
pub(crate) struct Queued {
    first: Place,
    others: Box<[Place]>,
    /// Whether a cancellation must not replace its value.
    carries_value: bool,
    /// The index that its timer gives.
    timeout: Option<u32>,
}

impl Queued {
    /// A signal has room for no larger index.
    pub(crate) const MOST_PLACES: usize = 1 << 20;

    #[inline(always)]
    pub(crate) fn new(places: u32, carries_value: bool, timeout: Option<u32>) -> Self {
        let others =
            if places > 1 { (1..places).map(Place::new).collect() } else { Box::default() };
        Self { first: Place::new(0), others, carries_value, timeout }
    }

    #[inline]
    pub(super) fn places(&self) -> u32 {
        self.others.len() as u32 + 1
    }

    #[inline]
    pub(super) fn place(&self, index: u32) -> &Place {
        index.checked_sub(1).map_or(&self.first, |index| &self.others[index as usize])
    }
}

impl Purpose for Queued {
    type Value = u32;

    const TIMER: TimerUse = TimerUse::Timeout;

    #[inline]
    fn carries_value(&self) -> bool {
        self.carries_value
    }

    fn cancelled(&self, waiter: &Job, cancellation: Exception) -> Exception {
        for place in std::iter::once(&self.first).chain(&self.others) {
            if let Held::Pointer(()) = place.on_cancel.peek()
                && let Held::Pointer(action) = place.on_cancel.swap(Held::Closed)
            {
                action(place, waiter);
            }
        }
        cancellation
    }

    fn elapsed(&self) -> Option<u32> {
        self.timeout
    }

    #[inline]
    fn signalled(&self, signal: Signal) -> u32 {
        signal / 8
    }
}

impl Suspension<Queued> {
    /// `None` while the wait is open.
    #[inline]
    pub(super) fn verdict(&self, index: u32) -> Option<Verdict> {
        self.slot.signal().map(|signal| Verdict::of(signal, index))
    }

    /// Ends the wait with `verdict`, or else gives the verdict that came first.
    #[inline]
    pub(super) fn decide(
        &self,
        index: u32,
        verdict: Verdict,
        wakes: &mut Wakes,
    ) -> Result<(), Verdict> {
        let sleeper = self.slot.fill_with_signal(verdict.signal_of(index));
        sleeper.map(|it| wakes.add(it)).map_err(|earlier| Verdict::of(earlier, index))
    }
}

/// The waiters whose waits a call has ended. They are woken as this is dropped, since an Unconfined
/// coroutine runs inside its wake, and must find the call's work done.
pub(crate) struct Wakes {
    by: Resumer,
    /// The first, and the others. Most calls wake nobody, and then there is nothing to drop.
    sleepers: ManuallyDrop<Option<(Waker, Vec<Waker>)>>,
}

impl Wakes {
    #[inline(always)]
    pub(crate) fn by(by: Resumer) -> Self {
        Self { by, sleepers: ManuallyDrop::new(None) }
    }

    #[inline(always)]
    fn add(&mut self, sleeper: Option<Waker>) {
        match &mut *self.sleepers {
            Some((_, others)) => others.extend(sleeper),
            none => *none = sleeper.map(|first| (first, Vec::new())),
        }
    }

    #[inline(never)]
    fn wake_all(&mut self) {
        let Some((first, others)) = self.sleepers.take() else { return };
        waker::wake(first, self.by);
        if others.capacity() > 0 {
            others.into_iter().for_each(|it| waker::wake(it, self.by));
        }
    }
}

impl Drop for Wakes {
    #[inline(always)]
    fn drop(&mut self) {
        if self.sleepers.is_some() {
            self.wake_all();
        }
    }
}
