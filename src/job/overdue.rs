//! Marks the jobs under a timeout that has expired, so that their bodies can be dropped (`RUST-12`).
//!
//! A job is cancelled before it is marked, and marked before its children are read. A child that
//! attaches later finds its parent cancelled, and copies the mark.

use super::Job;
use super::marks::Mark;
use crate::exception::Exception;

/// Says that something of ours has yet to wake the job's body, so no timeout may drop that.
/// When the last one falls, an overdue body gets another turn.
pub(crate) struct Shield(Option<Job>);

impl Shield {
    pub(crate) fn job(&self) -> &Job {
        self.0.as_ref().expect("only lowering the shield takes it")
    }

    /// For the job's own body, which needs no other turn.
    pub(crate) fn lower_quietly(mut self) {
        self.0.take().inspect(|job| _ = job.remove_shield());
    }
}

impl Drop for Shield {
    fn drop(&mut self) {
        if let Some(job) = self.0.take().filter(Job::remove_shield) {
            job.role().wake_body(&job);
        }
    }
}

impl Job {
    /// Whether a timeout can make this job overdue.
    #[inline]
    pub(crate) fn is_timed(&self) -> bool {
        self.record().traits.is_timed
    }

    /// Whether it is marked and cancelled. A poll that misses either is followed by the marker's wake.
    #[inline]
    pub(crate) fn is_overdue(&self) -> bool {
        self.is_timed() && self.marks().peek().has(Mark::Overdue) && self.is_cancelled()
    }

    /// For a timed job.
    pub(crate) fn shield(&self) -> Shield {
        self.marks().add_shield();
        Shield(Some(self.clone()))
    }

    /// If not, the caller sees all that came before the fall of each shield.
    pub(crate) fn is_shielded(&self) -> bool {
        self.marks().publish(None).shields() > 0
    }

    pub(crate) fn note_shielded_wait(&self) {
        if !self.has_had_shielded_wait() {
            self.marks().note(Mark::HadShieldedWait);
        }
    }

    pub(crate) fn has_had_shielded_wait(&self) -> bool {
        self.marks().peek().has(Mark::HadShieldedWait)
    }

    /// Whether that was the last shield of an overdue job. If the job becomes overdue later, the
    /// marker wakes it.
    fn remove_shield(&self) -> bool {
        // For `is_shielded`.
        self.marks().publish(None);
        let before = self.marks().remove_shield();
        // MUTANT: fallen-shield-wakes-nobody
        before.shields() == 1 && before.has(Mark::Overdue)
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
                // MUTANT: timeout-gives-no-turn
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

    /// Gives the parent's body another turn, if this job is still attached.
    pub(crate) fn wake_parent(&self) {
        self.parent().inspect(|parent| parent.role().wake_body(parent));
    }
}
