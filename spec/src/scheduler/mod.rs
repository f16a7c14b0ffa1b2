//! How a pool's workers are woken and put to sleep: jobtree's protocol, Kotlin's, and a check of each.
//! A [`Judge`] holds a real pool to jobtree's.
//!
//! Both models are sequentially consistent, and treat all CPU queues as one. A task may end at any
//! time, or never.

mod check;
mod event;
mod judge;
mod kotlin;
mod protocol;
mod successors;
#[cfg(test)]
mod tests;
mod thread;

pub use check::model_check;
pub use event::{Census, Event, Order};
pub use judge::Judge;
pub use kotlin::KotlinPool;
pub use protocol::Pool;

/// A pool, and what its surroundings may do to it, in any order and overlapping in any way.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Bounds {
    /// The number of permits.
    pub core: u8,
    /// The most workers.
    pub max: u8,
    /// How many tasks are submitted, each of either kind. To move a queued task counts as one.
    pub tasks: u8,
    /// Whether a thread may shut the pool down.
    pub shutdown: bool,
    /// How many threads the system may refuse to start.
    pub refusals: u8,
}

/// A kind of task, and the index of its queue.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Kind {
    /// It runs only on a worker that holds a permit.
    Cpu,
    /// It runs without one.
    Blocking,
}

impl Kind {
    const ALL: [Self; 2] = [Self::Cpu, Self::Blocking];
}

/// What the laws need to know of a state.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Summary {
    /// The tasks in the queues, by kind.
    queued: [u8; 2],
    /// The tasks that are running, by kind.
    running: [u8; 2],
    asleep: u8,
    /// Threads that are neither inside a task nor asleep, submitters included.
    active: u8,
    closed: bool,
    refused: bool,
}
