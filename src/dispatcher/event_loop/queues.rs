//! The order in which a loop's thread takes its tasks and timers.

use std::collections::VecDeque;
use std::sync::atomic::Ordering::Relaxed;

use super::{Entry, Lane, Message, Port};
use crate::time::{Moment, TimerHeap};

/// A shuffled loop chooses among this many of its oldest entries.
const SHUFFLE_WINDOW: usize = 64;

pub(super) struct Queues {
    pub(super) ready: VecDeque<(Entry, Lane)>,
    pub(super) timers: TimerHeap<Lane>,
    /// No later than any timer. It outlives a cancelled one, so that a run of timeouts which are
    /// set and cancelled does not wake the loop for each.
    pub(super) next_look: Moment,
    /// The state of the generator that picks the next entry, if the order is shuffled.
    pub(super) shuffle: Option<u64>,
    /// The lanes whose thread is asleep in virtual time.
    pub(super) held: Vec<Lane>,
    /// Their entries that have come up meanwhile.
    pub(super) held_back: Vec<(Entry, Lane)>,
}

impl Queues {
    pub(super) fn new(shuffle_seed: Option<u64>) -> Self {
        Self {
            ready: VecDeque::new(),
            timers: TimerHeap::new(),
            next_look: Moment::NEVER,
            shuffle: shuffle_seed,
            held: Vec::new(),
            held_back: Vec::new(),
        }
    }

    /// Runs no user code, so the caller may hold the borrow.
    pub(super) fn receive(&mut self, messages: impl Iterator<Item = Message>, port: &Port) {
        for Message { entry, lane, moment } in messages {
            match entry {
                Entry::Timer(timer) => {
                    self.next_look = self.next_look.min(moment);
                    self.timers.push(timer, lane);
                }
                task => {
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
        let index = match self.ready[drawn as usize].1 {
            Lane::UNORDERED => drawn as usize,
            lane => self.ready.iter().position(|(_, other)| *other == lane)?,
        };
        self.ready.remove(index)
    }
}

/// The SplitMix64 generator.
fn splitmix(state: &mut u64) -> u64 {
    *state = state.wrapping_add(0x9e37_79b9_7f4a_7c15);
    let mixed = (*state ^ (*state >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    mixed ^ (mixed >> 31)
}
