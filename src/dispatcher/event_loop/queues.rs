//! The order in which a loop's thread takes its tasks and timers.

use std::collections::VecDeque;
use std::sync::atomic::Ordering::Relaxed;

use super::lane::Holds;
use super::{Entry, Lane, Message, Port};
use crate::dispatcher::random::splitmix;
use crate::time::{Moment, TimerHeap};

/// A shuffled loop chooses among this many of its oldest entries.
const SHUFFLE_WINDOW: usize = 64;

pub(super) struct Queues {
    pub(super) ready: VecDeque<(Entry, Lane)>,
    pub(super) timers: TimerHeap<Lane>,
    /// When the loop next checks its timers, which is no later than any deadline. Cancelling a
    /// timer does not postpone it, so a series of timeouts that are set and cancelled does not wake
    /// the loop for each.
    pub(super) next_look: Moment,
    /// The state of the generator that picks the next entry, if the order is shuffled.
    pub(super) shuffle: Option<u64>,
    pub(super) holds: Holds,
}

impl Queues {
    pub(super) fn new(shuffle_seed: Option<u64>) -> Self {
        Self {
            ready: VecDeque::new(),
            timers: TimerHeap::new(),
            next_look: Moment::NEVER,
            shuffle: shuffle_seed,
            holds: Holds::default(),
        }
    }

    /// Sorts messages from the inbox into the ready queue and the timer heap. It runs no user code,
    /// so the caller may keep the `RefCell` borrowed.
    pub(super) fn receive(&mut self, messages: impl Iterator<Item = Message>, port: &Port) {
        for Message { entry, lane, moment } in messages {
            match entry {
                Entry::Timer(timer) => {
                    self.next_look = self.next_look.min(moment);
                    self.timers.push(timer, lane);
                }
                task => {
                    lane.note_look(|| moment);
                    self.release_due(moment);
                    self.ready.push_back((task, lane));
                }
            }
        }
        if port.cancellations.load(Relaxed) > 0 {
            self.timers.note_cancelled(port.cancellations.swap(0, Relaxed));
        }
        if self.next_look != Moment::NEVER {
            let now = port.clock.now();
            self.release_due(now);
            if self.next_look <= now {
                self.next_look = self.timers.earliest();
            }
        }
    }

    pub(super) fn release_due(&mut self, now: Moment) {
        while let Some((timer, lane)) = self.timers.pop_due(now) {
            self.ready.push_back((Entry::Timer(timer), lane));
        }
    }

    pub(super) fn pick(&mut self) -> Option<(Entry, Lane)> {
        let Some(state) = &mut self.shuffle else { return self.ready.pop_front() };
        let drawn = splitmix(state).checked_rem(self.ready.len().min(SHUFFLE_WINDOW) as u64)?;
        // MUTANT: shuffle-breaks-lane-order
        let index = match self.ready[drawn as usize].1.order() {
            None => drawn as usize,
            order => self.ready.iter().position(|(_, other)| other.order() == order)?,
        };
        self.ready.remove(index)
    }

    /// Returns what to run now that `entry` was picked, or `None` if its lane has no free place.
    pub(super) fn admit(&mut self, entry: Entry, lane: Lane) -> Option<(Entry, Lane)> {
        let (entry, lane) = match entry {
            // The lane is full again. Whoever next frees a place will queue a new marker.
            Entry::Waiting if self.holds.full(&lane) == Some(&lane) => return None,
            Entry::Waiting => {
                let oldest = self.holds.take_waiting(&lane)?;
                self.ready.push_front((Entry::Waiting, lane));
                oldest
            }
            entry => (entry, lane),
        };
        self.holds.admit(entry, lane)
    }

    /// Frees a place, and puts the entries that waited for it first. One marker stands for them
    /// all, so this takes constant time.
    pub(super) fn release(&mut self, lane: &Lane) {
        for lane in self.holds.release(lane) {
            self.ready.push_front((Entry::Waiting, lane));
        }
    }

    /// Empties the ready queue. In the lanes that are `wanted`, each `Waiting` marker is replaced
    /// by the entries that it stands for.
    pub(super) fn take_ready(&mut self, wanted: impl Fn(&Lane) -> bool) -> Vec<(Entry, Lane)> {
        let mut taken = Vec::with_capacity(self.ready.len());
        for (entry, lane) in self.ready.drain(..) {
            match entry {
                Entry::Waiting if wanted(&lane) => {
                    taken.extend(std::iter::from_fn(|| self.holds.take_waiting(&lane)));
                }
                entry => taken.push((entry, lane)),
            }
        }
        taken
    }
}
