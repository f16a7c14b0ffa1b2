//! Marks the jobs under a timeout that has expired, so that their bodies can be dropped (`RUST-12`).
//!
//! A job is cancelled before it is marked, and marked before its children are read. A child that
//! attaches later finds its parent cancelled, and copies the mark.

use super::Job;
use super::marks::Mark;
use crate::exception::Exception;

/// While it lives, the body of its job is in a wait that a timeout must not cut short.
pub(crate) struct Shield(Job);

impl Drop for Shield {
    fn drop(&mut self) {
        self.0.marks().remove_shield();
    }
}

impl Job {
    /// Whether a timeout can make this job overdue.
    #[inline]
    pub(crate) fn is_timed(&self) -> bool {
        self.record().is_timed
    }

    /// Whether it is marked and cancelled. A poll that misses either is followed by the marker's wake.
    #[inline]
    pub(crate) fn is_overdue(&self) -> bool {
        self.is_timed() && self.marks().peek().has(Mark::Overdue) && self.is_cancelled()
    }

    /// `None` if no timeout could cut the wait short anyway.
    #[inline]
    pub(crate) fn shield(&self) -> Option<Shield> {
        self.is_timed().then(|| {
            self.marks().add_shield();
            Shield(self.clone())
        })
    }

    pub(crate) fn is_shielded(&self) -> bool {
        self.marks().peek().is_shielded()
    }

    /// Marks this timeout scope and each job beneath it, and wakes their bodies.
    pub(crate) fn mark_tree_overdue(&self, timeout: &Exception) {
        let mut pending = Vec::from_iter(self.is_timed().then(|| self.clone()));
        while let Some(job) = pending.pop() {
            if !job.is_cancelled() {
                // Another thread's cancelling walk has yet to come this far. Nothing can be thrown,
                // as a timed job contains the panics of its handlers.
                drop(job.cancel_tree(timeout));
            }
            if !job.marks().publish(Some(Mark::Overdue)).has(Mark::Overdue) {
                pending.extend(job.children().into_iter().rev());
                job.role().wake_body(&job);
            }
        }
    }

    /// For a job that has just attached to a cancelled `parent`, and been cancelled.
    pub(super) fn inherit_overdue(&self, parent: &Job) {
        // An update and not a load: either it finds the mark, or the marker then finds this child.
        if parent.is_timed() && parent.marks().publish(None).has(Mark::Overdue) {
            self.marks().note(Mark::Overdue);
        }
    }
}
