//! The rules in which [`Semantics::Rust`](super::Semantics) departs from Kotlin's, as far as they
//! concern the tree: `RUST-10`, `RUST-11` and `RUST-14`.

use super::call::Work;
use super::rules::{Rules, step};
use super::{
    Effect, Exception, Failure, HandlerId, JobId, Node, Source, Step, Tree, Trigger, Walk,
};
use crate::Law;

impl Tree {
    /// `JOB-3`: a parent waits until its child is final. `RUST-14`: and, if that child has a handler,
    /// until it has detached.
    pub(super) fn holds_up_parent(&self, child: JobId) -> bool {
        let job = &self[child];
        let is_listed = |parent: JobId| self[parent].nodes.contains(&Node::Child(child));
        !job.phase.is_final() || job.notes.has_handler && job.parent.is_some_and(is_listed)
    }

    /// `RUST-10`: a caller is given the job's exception, so nobody need report it.
    pub(crate) fn note_delivery(&mut self, job: JobId) {
        if self.has_safeguards() && self[job].visible_cause().is_some_and(Exception::is_failure) {
            self.edit(job).notes.is_delivered = true;
        }
    }
}

/// Every failure is delivered or reported.
impl Rules<'_> {
    /// `RUST-10`: a bare job under a supervisor accepts no failure, as it could not pass one on.
    pub(super) fn can_pass_failures_to(&self, parent: JobId) -> bool {
        !(self.tree.has_safeguards() && self.tree[parent].kind.is_supervisor())
    }

    /// `RUST-10`: a failure that no parent accepts is owed to a caller, or reported if none is left.
    /// A bare job that accepts no failures owes only one given to it directly: its children report
    /// theirs.
    pub(super) fn owe(&mut self, job: JobId, failure: Exception) -> Step {
        let debtor = self.tree.edit(job);
        debtor.notes.owes = debtor.taker || debtor.notes.has_own_failure;
        step(job, Law::Rust10).with(self.report_if_abandoned(job).unwrap_or(Effect::Held(failure)))
    }

    /// `RUST-10`: the last handle that could ask for the job's result is dropped.
    pub(super) fn release(&mut self, job: JobId) -> Step {
        if self.tree.has_safeguards() {
            self.tree.edit(job).notes.is_released = true;
        }
        // MUTANT: spec-release-forgets-debt
        step(job, Law::Rust10).with(self.report_if_abandoned(job))
    }

    /// Reports a failure that is owed to a caller, once no caller is left and none has been given it.
    fn report_if_abandoned(&mut self, job: JobId) -> Option<Effect> {
        let notes = self.tree[job].notes;
        if !notes.owes || !notes.is_released || notes.is_delivered {
            return None;
        }
        self.tree.edit(job).notes.is_delivered = true;
        self.tree[job].final_exception().map(Effect::Report)
    }

    /// `RUST-10`: a failure that came too late to end the job is reported, unless the job shows it
    /// anyway.
    pub(super) fn report_late(&mut self, job: JobId, failure: Exception) -> Step {
        let is_lost = self.tree[job].visible_cause() != Some(failure);
        step(job, Law::Rust10).with(is_lost.then_some(Effect::Report(failure)))
    }

    /// `RUST-11`: a job that is refused by a parent which nobody cancelled has failed.
    pub(super) fn fail_if_too_late(&mut self, job: JobId, parent: JobId) -> Option<Step> {
        if !self.tree.has_safeguards() || !self.tree[parent].causes.is_empty() {
            return None;
        }
        self.tree.edit(job).notes.has_own_failure = true;
        let failure = Exception::Failure(Failure::Refusal(job));
        self.call.next([Work::Cancel(job, failure, Source::Caller)]);
        Some(step(job, Law::Rust11))
    }
}

/// A parent waits for handlers.
impl Rules<'_> {
    /// `RUST-14`: the job notes that it is to have a handler, and then lists it.
    pub(super) fn expect_handler(&mut self, job: JobId, id: HandlerId, trigger: Trigger) -> Step {
        let notes = &mut self.tree.edit(job).notes;
        notes.has_handler = true;
        notes.has_cancelling_handler |= trigger == Trigger::Cancelling;
        self.call.next([Work::List(job, id, trigger)]);
        step(job, Law::Job6)
    }

    /// `RUST-14`: a job does not finish while its cancelling walk may run a handler. If it is sealed
    /// already, the final walk runs that handler instead.
    pub(super) fn hold_for_walk(&mut self, job: JobId) -> Step {
        if !self.tree[job].notes.has_cancelling_handler {
            return self.begin_cancel_walk(job);
        }
        if !self.tree[job].sealed {
            self.tree.edit(job).nodes.push(Node::Walker { is_awaited: false });
            self.call.next([Work::BeginCancelWalk(job), Work::ReleaseAfterWalk(job)]);
        }
        step(job, Law::Rust14)
    }

    /// `RUST-14`: the thread of the cancelling walk is left to finish the job.
    pub(super) fn wait_for_walk(&mut self, job: JobId) -> Step {
        for node in &mut self.tree.edit(job).nodes {
            if let Node::Walker { is_awaited } = node {
                *is_awaited = true;
            }
        }
        step(job, Law::Rust14)
    }

    pub(super) fn release_after_walk(&mut self, job: JobId) -> Step {
        let is_awaited = self.tree[job].nodes.contains(&Node::Walker { is_awaited: true });
        self.unlist(job, Node::Walker { is_awaited });
        self.call.next(is_awaited.then_some(Work::Settle { job, waited: true }));
        step(job, Law::Rust14)
    }

    /// `RUST-14`: a final job with a handler runs all its handlers first, and detaches after them.
    pub(super) fn order_handlers(&mut self, job: JobId) -> Step {
        let thrown = Vec::new();
        if self.tree[job].notes.has_handler {
            self.call.next([Work::RunHandlers { job, thrown }, Work::LeaveLast(job)]);
            return step(job, Law::Rust14);
        }
        self.call.next([Work::Detach(job), Work::FinalWalk { job, thrown }]);
        step(job, Law::Job7)
    }

    /// `JOB-6`: as the final walk, which here passes over a waiting parent.
    pub(super) fn run_handlers(&mut self, job: JobId, thrown: Vec<Exception>) -> Step {
        let oldest = self.tree[job].nodes.iter().find(|node| matches!(node, Node::Handler(..)));
        let Some(&node @ Node::Handler(handler, _)) = oldest else {
            self.end_walk(job, Walk::Final, thrown);
            return step(job, Law::Job6);
        };
        self.unlist(job, node);
        self.call.next([Work::RunHandlers { job, thrown }]);
        step(job, Law::Job6).with(Effect::Fire(handler, self.tree[job].final_exception()))
    }

    /// `RUST-14`: the job detaches, and a parent that waits for it goes on.
    pub(super) fn leave_last(&mut self, job: JobId) -> Step {
        self.call.next([Work::FinalWalk { job, thrown: Vec::new() }]);
        Step { law: Law::Rust14, ..self.detach(job) }
    }
}
