//! A semaphore with no concurrency: each method is one atomic step.

use std::collections::VecDeque;

/// Free permits, and the waiters `W` that want one. A mutex is one with a limit of one permit.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Semaphore<W> {
    free: usize,
    limit: usize,
    /// Oldest first.
    waiters: VecDeque<W>,
}

/// Where a released permit has gone.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Released<W> {
    /// This waiter has it, and has left the queue.
    To(W),
    /// Nobody waited, so it is free.
    Freed,
    /// The limit was free already, and nothing has changed (`LOCK-4`).
    Surplus,
}

impl<W: PartialEq> Semaphore<W> {
    /// One with `free` permits, that never has more than `limit` free.
    pub fn new(free: usize, limit: usize) -> Self {
        Self { free, limit, waiters: VecDeque::new() }
    }

    /// How many permits are free.
    pub fn free(&self) -> usize {
        self.free
    }

    /// Oldest first.
    pub fn waiters(&self) -> impl Iterator<Item = &W> {
        self.waiters.iter()
    }

    /// Takes a permit if one is free. None is while anybody waits, so this overtakes nobody (`LOCK-1`).
    pub fn try_acquire(&mut self) -> bool {
        let is_free = self.free > 0;
        self.free -= usize::from(is_free);
        is_free
    }

    /// Adds a waiter whose [`try_acquire`](Self::try_acquire) has just failed.
    pub fn wait(&mut self, waiter: W) {
        assert_eq!(self.free, 0, "nobody waits beside a free permit");
        self.waiters.push_back(waiter);
    }

    /// Removes a waiter that was cancelled or dropped before it was served (`LOCK-2`).
    pub fn withdraw(&mut self, waiter: &W) {
        self.waiters.retain(|it| it != waiter);
    }

    /// Hands a permit to the oldest waiter, or else frees it (`LOCK-1`).
    pub fn release(&mut self) -> Released<W> {
        match self.waiters.pop_front() {
            Some(oldest) => Released::To(oldest),
            None if self.free == self.limit => Released::Surplus,
            None => {
                self.free += 1;
                Released::Freed
            }
        }
    }
}
