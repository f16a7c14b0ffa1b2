//! What a job's caller gets, and who reports a failure that no caller does (`RUST-9`, `RUST-10`).
//!
//! A failure that no parent accepts is *owed* to the job's claimants. The thread that finishes the
//! job marks it so, and each claimant takes itself off the count as it goes. Both are updates of one
//! word, so exactly one thread sees that it is owed with no claimant left, and reports it.

use std::mem::needs_drop;
use std::ops::Deref;

use super::marks::{Mark, Seen};
use super::record::Record;
use super::{Job, JobKind, Phase};
use crate::exception::{Exception, Result, SeenSet};
use crate::semantics::Safeguard;

/// A handle through which a caller can get the job's failure: that of a deferred or a bare job, or
/// the future of a scope. If the last one goes before anybody has, the failure is reported.
#[derive(Debug, PartialEq, Eq, Hash)]
pub(crate) struct Claimant(Job);

impl Claimant {
    /// For the maker of `job`, who is counted from the start.
    #[inline]
    pub(crate) fn first(job: Job) -> Self {
        Self(job)
    }
}

impl Deref for Claimant {
    type Target = Job;

    #[inline]
    fn deref(&self) -> &Job {
        &self.0
    }
}

impl Clone for Claimant {
    fn clone(&self) -> Self {
        if self.has(Safeguard::ReportLostFailures) {
            self.marks().add_claimant();
        }
        Self(self.0.clone())
    }
}

impl Drop for Claimant {
    #[inline]
    fn drop(&mut self) {
        if self.has(Safeguard::ReportLostFailures) && self.phase() != Phase::Completed {
            self.0.release_claim();
        }
    }
}

/// Shows that its holder is the one who ends a job's body, and that the job is not yet final.
pub(crate) struct Ender<'j>(pub(super) &'j Job);

impl<'j> Ender<'j> {
    #[inline]
    pub(crate) fn job(&self) -> &'j Job {
        self.0
    }
}

impl Record {
    /// Whether it must see to it that its failure reaches somebody. A bare job with no coroutine above
    /// it records the failures of its children, but leaves each child to deliver its own (`EXC-4`).
    pub(super) fn answers_for_failures(&self) -> bool {
        self.traits.takes_failures || self.marks.peek().has(Mark::OwnFailure)
    }
}

impl Job {
    fn release_claim(&self) {
        let before = self.marks().remove_claimant();
        // MUTANT: any-handle-reports
        if before.claimants() == 1 && before.has(Mark::Owes) {
            let before = self.marks().publish(Some(Mark::Delivered));
            // `owe` set its mark after the causes were settled, and `publish` has shown them.
            self.report_debt(self.settled_cause(self.state()), before);
        }
    }

    /// Reports what no caller has been given of the job's final `failure`.
    fn report_debt(&self, failure: &Exception, marks: Seen) {
        if marks.has(Mark::Delivered) {
            return;
        }
        if !marks.has(Mark::FirstDelivered) {
            return self.role().report(self, failure.clone());
        }
        let failures = self.failures();
        let mut seen = SeenSet::default();
        seen.insert(&failures[0]);
        for later in failures.iter().filter(|it| seen.insert(it) && !it.wraps(&failures[0])) {
            self.role().report(self, later.clone());
        }
    }

    /// For the thread that is about to make the job final with `failure`, which no parent accepted.
    pub(super) fn owe(&self, failure: Exception) {
        if self.kind() == JobKind::Launch {
            return self.role().report(self, failure);
        }
        if self.has(Safeguard::ReportLostFailures) && self.record().answers_for_failures() {
            // MUTANT: debt-marked-in-two-steps
            let before = self.marks().publish(Some(Mark::Owes));
            if before.claimants() == 0 {
                self.report_debt(&failure, before);
            }
        }
    }

    /// Notes that a caller is being given `exception`, if that is this job's failure. Unless the job
    /// is final, failures may yet be added to it that this caller will never see.
    pub(crate) fn note_delivery(&self, exception: &Exception) {
        if exception.is_cancellation() || !self.has(Safeguard::ReportLostFailures) {
            return;
        }
        let state = self.state();
        if self.cause_in(state) == Some(exception) {
            let is_final = state.phase() == Phase::Cancelled;
            self.marks().note(if is_final { Mark::Delivered } else { Mark::FirstDelivered });
            exception.mark_delivered();
        }
    }

    /// The failures that this unfinished job has recorded, less a first one that a caller has been given.
    pub(crate) fn undelivered_failures(&self) -> Vec<Exception> {
        self.failures()
            .into_iter()
            .skip(self.marks().peek().has(Mark::FirstDelivered).into())
            .collect()
    }

    /// Notes that the body has returned a `T`.
    #[inline]
    pub(crate) fn note_value<T>(&self) {
        if self.has(Safeguard::KeepValues) {
            let is_unit = size_of::<T>() == 0 && !needs_drop::<T>();
            self.marks().note(if is_unit { Mark::ReturnedUnit } else { Mark::HasValue });
        }
    }

    /// Notes that this job's cancellation has reached `child`. Returns whether that cut work short.
    pub(super) fn note_cancelled_child(&self, child: &Job) -> bool {
        // A scope gives its own result to the body, which then knows.
        let is_cut_short = self.has(Safeguard::KeepValues)
            && !child.kind().is_scoped()
            && child.kind() != JobKind::NonCancellable
            && !child.is_completed();
        if is_cut_short {
            // MUTANT: unit-hides-cut-child
            self.marks().note(Mark::CutChildShort);
        }
        is_cut_short
    }

    /// Whether the caller of a job that ends with `exception` gets the body's value all the same.
    ///
    /// `Ok(())` holds nothing to lose, and says that the work is done. So it gives way to a
    /// cancellation that cut some of the work short.
    pub(crate) fn value_outlives(&self, exception: &Exception) -> bool {
        exception.is_cancellation() && self.has(Safeguard::KeepValues) && {
            let marks = self.marks().peek();
            marks.has(Mark::HasValue) || marks.has(Mark::ReturnedUnit) && self.marks().judge_unit()
        }
    }

    /// `Err` is what the caller of this job gets in place of a value.
    ///
    /// # Panics
    /// Unless the job is final.
    #[inline]
    pub(crate) fn final_outcome(&self) -> Result<()> {
        match self.phase() {
            Phase::Completed => Ok(()),
            Phase::Cancelled => self.thrown_at_caller().map_or(Ok(()), Err),
            _ => panic!("only a final job has a result"),
        }
    }

    /// What the caller of this final job gets in place of a value, if anything.
    #[inline]
    pub(crate) fn thrown_at_caller(&self) -> Option<Exception> {
        self.exception().filter(|exception| !self.value_outlives(exception))
    }
}
