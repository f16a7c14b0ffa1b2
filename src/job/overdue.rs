//! Marks the jobs under a timeout that has expired, so that their bodies can be dropped (`RUST-12`).
//!
//! A job is cancelled before it is marked, and marked before its children are read. A child that
//! attaches later finds its parent cancelled, and copies the mark.

use super::Job;
use super::marks::Mark;
use crate::exception::Exception;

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

    /// Counts a wait of the body that a timeout must not cut short.
    pub(crate) fn add_shield(&self) {
        self.marks().add_shield();
    }

    /// If the job is not overdue yet, the wake that makes it so comes after this.
    pub(crate) fn remove_shield_and_check_overdue(&self) -> bool {
        // So that whoever finds the shield gone also sees the wake that its wait has made.
        self.marks().publish(None);
        self.marks().remove_shield().has(Mark::Overdue)
    }

    pub(crate) fn is_shielded(&self) -> bool {
        self.marks().publish(None).is_shielded()
    }

    /// Marks this timeout scope and each job beneath it, and wakes their bodies.
    pub(crate) fn mark_tree_overdue(&self, timeout: &Exception) {
        let mut pending = Vec::from_iter(self.is_timed().then(|| (None, self.clone())));
        while let Some((parent, job)) = pending.pop() {
            if !job.is_cancelled() {
                // Another thread's cancelling walk has yet to come this far. Nothing can be thrown,
                // as a timed job contains the panics of its handlers.
                parent.inspect(|parent: &Job| _ = parent.note_cancelled_child(&job));
                drop(job.cancel_tree(timeout));
            }
            if !job.marks().publish(Some(Mark::Overdue)).has(Mark::Overdue) {
                let children = job.children().into_iter().rev();
                pending.extend(children.map(|child| (Some(job.clone()), child)));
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
