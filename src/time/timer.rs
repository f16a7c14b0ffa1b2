//! A timer, which either rings or is cancelled, and the heap that orders timers.

use std::cmp::{Ordering, Reverse};
use std::collections::BinaryHeap;

use super::Moment;
use crate::exception::Exception;
use crate::job::Alarm;
use crate::semantics::{Safeguard, Semantics};

/// A heap keeps capacity for at least this many timers.
const SPARE_ROOM: usize = 64;

/// The exception that ends a wait whose event loop has ended.
pub(crate) fn abandonment() -> Exception {
    Exception::cancellation("The timer's event loop has ended")
}

/// A loop's handle to a scope or a wait that is a timer.
pub(crate) struct Timer {
    pub(crate) alarm: Alarm,
    pub(crate) deadline: Moment,
    /// Whether the timer thread hands it to a helper thread, in case what it runs blocks (`DISP-10`).
    pub(crate) is_for_ringer: bool,
    is_timeout: bool,
}

impl Timer {
    #[inline]
    pub(crate) fn new(deadline: Moment, alarm: Alarm, is_timeout: bool) -> Self {
        Self {
            alarm,
            deadline,
            is_timeout,
            is_for_ringer: Semantics::current().has(Safeguard::KeepTimersGoing),
        }
    }

    /// Whether, in real time, another thread would ring it. If so, a task that sleeps in virtual
    /// time does not delay it.
    pub(crate) fn outruns_sleep(&self) -> bool {
        self.is_timeout
    }

    pub(crate) fn is_live(&self) -> bool {
        self.alarm.is_armed()
    }
}

struct Entry<Tag> {
    order: Reverse<(Moment, u64)>,
    timer: Timer,
    tag: Tag,
}

/// Timers by deadline, then by arrival. Cancelled ones stay as tombstones until a sweep.
pub(crate) struct TimerHeap<Tag> {
    entries: BinaryHeap<Entry<Tag>>,
    arrivals: u64,
    cancelled_since_sweep: usize,
}

impl<Tag> TimerHeap<Tag> {
    pub(crate) fn new() -> Self {
        Self { entries: BinaryHeap::new(), arrivals: 0, cancelled_since_sweep: 0 }
    }

    pub(crate) fn push(&mut self, timer: Timer, tag: Tag) {
        self.arrivals += 1;
        self.entries.push(Entry { order: Reverse((timer.deadline, self.arrivals)), timer, tag });
    }

    /// The earliest deadline, which may be that of a tombstone.
    pub(crate) fn earliest(&self) -> Moment {
        self.entries.peek().map_or(Moment::NEVER, |entry| entry.timer.deadline)
    }

    /// The earliest deadline that anybody still waits for.
    pub(crate) fn earliest_live(&mut self) -> Moment {
        while self.entries.peek().is_some_and(|entry| !entry.timer.is_live()) {
            self.entries.pop();
        }
        self.earliest()
    }

    pub(crate) fn pop_due(&mut self, now: Moment) -> Option<(Timer, Tag)> {
        let entry = (self.earliest() <= now).then(|| self.entries.pop())??;
        Some((entry.timer, entry.tag))
    }

    /// Sweeps once tombstones may outnumber live timers, which takes amortised constant time.
    pub(crate) fn note_cancelled(&mut self, count: usize) {
        self.cancelled_since_sweep += count;
        if 2 * self.cancelled_since_sweep > self.entries.len() {
            self.cancelled_since_sweep = 0;
            self.entries.retain(|entry| entry.timer.is_live());
        }
    }

    /// Gives back the room that a burst of timers took.
    pub(crate) fn shrink(&mut self) {
        if self.entries.capacity() > 4 * self.entries.len() {
            self.entries.shrink_to(SPARE_ROOM.max(2 * self.entries.len()));
        }
    }
}

impl<Tag> Ord for Entry<Tag> {
    fn cmp(&self, other: &Self) -> Ordering {
        self.order.cmp(&other.order)
    }
}

impl<Tag> PartialOrd for Entry<Tag> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl<Tag> PartialEq for Entry<Tag> {
    fn eq(&self, other: &Self) -> bool {
        self.order == other.order
    }
}

impl<Tag> Eq for Entry<Tag> {}
