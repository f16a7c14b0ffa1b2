//! Sleep sets, which keep a search from running two executions that differ only in commuting steps.

use crate::clock::{MAX_THREADS, ThreadSet};
use crate::step::{Dependence, Footprint, Step};

/// Threads whose next step need not be tried, as an equivalent execution took it earlier.
#[derive(Clone, Copy, Default)]
pub struct SleepSet {
    pub threads: ThreadSet,
    /// By thread, the step that it would take next.
    next: [Footprint; MAX_THREADS],
}

impl SleepSet {
    pub fn add(&mut self, step: &Step) {
        self.threads.insert(step.thread);
        self.next[step.thread] = step.footprint;
    }

    /// The threads that are still asleep after `step`.
    pub fn after(mut self, step: &Step, dependence: &Dependence) -> Self {
        for thread in self.threads.iter() {
            if thread == step.thread || dependence.wakes(&step.footprint, &self.next[thread]) {
                self.threads.remove(thread);
            }
        }
        self
    }
}
