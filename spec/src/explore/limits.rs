//! What cuts a search short.

use std::fmt;

/// Steps between two calls of the watchdog. They are few, as one step on a large value is slow.
const WATCH_INTERVAL: u64 = 16;
/// The most bytes that one listed outcome may print, uncaught exceptions included.
pub const MAX_OUTCOME_TEXT: usize = 32 << 20;
/// The same, for all the listed outcomes together. It bounds the time to sort and write them.
pub const MAX_LISTED_TEXT: usize = 256 << 20;

/// How far a search may go. The spec has no clock, so time and memory are for a [`Watchdog`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limits {
    /// The most states to store.
    pub states: usize,
    /// The most steps to take, in all schedules together.
    pub steps: u64,
    /// The most outcomes to list.
    pub outcomes: usize,
}

impl Default for Limits {
    fn default() -> Limits {
        Limits { states: 5_000_000, steps: 500_000_000, outcomes: 2_000_000 }
    }
}

/// Why a search is incomplete.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Limit {
    /// [`Limits::states`]
    States,
    /// [`Limits::steps`]
    Steps,
    /// [`Limits::outcomes`]
    Outcomes,
    /// [`MAX_OUTCOME_TEXT`] or [`MAX_LISTED_TEXT`]
    Output,
    /// The watchdog's limit of time.
    Time,
    /// The watchdog's limit of memory, or the program's.
    Memory,
    /// The program can print in a loop, any number of times.
    Endless,
    /// A busy loop holds up the clock, and the model cannot tell that it only waits.
    BusyLoop,
}

impl fmt::Display for Limit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Limit::States => "the search reached its limit of states",
            Limit::Steps => "the search reached its limit of steps",
            Limit::Outcomes => "the list reached its limit of outcomes",
            Limit::Output => "the list reached its limit of output",
            Limit::Time => "the search reached its limit of time",
            Limit::Memory => "the search reached its limit of memory",
            Limit::Endless => "the program can print in a loop any number of times",
            Limit::BusyLoop => "a loop that does more than wait keeps the clock from moving",
        })
    }
}

/// A function that is told the number of states now and then, and may stop the search.
pub type Watchdog<'a> = Box<dyn FnMut(usize) -> Option<Limit> + 'a>;

/// Holds a search to its limits.
pub(super) struct Meter<'a, 'w> {
    pub limits: Limits,
    pub watchdog: Option<&'a mut Watchdog<'w>>,
    pub watched_at: u64,
}

impl Meter<'_, '_> {
    pub fn check(&mut self, states: usize, steps: u64) -> Option<Limit> {
        if states > self.limits.states {
            return Some(Limit::States);
        }
        if steps > self.limits.steps {
            return Some(Limit::Steps);
        }
        if steps < self.watched_at + WATCH_INTERVAL {
            return None;
        }
        self.watched_at = steps;
        self.watchdog.as_mut()?(states)
    }
}
