//! The rules in which Rust's semantics depart from Kotlin's, above the tree: `RUST-9` to `RUST-12`.
//!
//! A program keeps a handle to each of its jobs to the end, has no foreign futures, and gives each
//! body a value other than Rust's `()`. The parts of those laws that only other programs can reach have no
//! rule here. What `RUST-9` says of `await` is in `wait/completion.rs`.

use super::names::Maker;
use super::state::{Check, Resume, Then, Work};
use super::transition::{Transition, call};
use super::{CodeId, Form, ScopeForm};
use crate::Law;
use crate::job::{Call, Exception, Failure, JobId, Kind, Op};
use jobtree_eval::{self as eval, Builder, Class, NewJob};

impl Transition<'_, '_> {
    pub fn has_safeguards(&self) -> bool {
        self.world.tree.has_safeguards()
    }

    /// What messages call a job.
    pub fn noun(&self, job: JobId) -> &'static str {
        match self.model.origin(job).form {
            form if !self.has_safeguards() => form.class_name(),
            Form::Root(_) => "run_blocking",
            Form::Builder(Builder::Launch | Builder::Actor | Builder::Bare, _) => "launch",
            Form::Builder(Builder::Async | Builder::Produce, _) => "spawn",
            Form::Scope(ScopeForm::Coroutine | ScopeForm::SameContext) => "coroutine_scope",
            Form::Scope(ScopeForm::Supervisor) => "supervisor_scope",
            Form::Scope(ScopeForm::SameDispatcher | ScopeForm::OtherDispatcher) => "with_context",
            Form::Scope(ScopeForm::Timeout(_) | ScopeForm::TimeoutOrNull(_)) => "with_timeout",
            Form::Bodiless(NewJob::Job) => "job",
            Form::Bodiless(NewJob::Supervisor) => "supervisor job",
            Form::Bodiless(NewJob::Deferred) => "completable deferred",
        }
    }
}

/// Every failure is delivered or reported.
impl Transition<'_, '_> {
    /// `RUST-10`: a bodiless job reports as its parent does, or else as the coroutine that made it.
    pub fn reporter_for(&self, job: JobId) -> JobId {
        let origin = self.model.origin(job);
        match (origin.form, origin.parent(), origin.made_by()) {
            (Form::Bodiless(_), Some(other), _)
            | (Form::Bodiless(_), None, CodeId::Body(other)) => self.reporter_for(other),
            _ => job,
        }
    }
}

/// A value reaches its caller.
impl Transition<'_, '_> {
    /// `RUST-9`: a final job gives its body's value, unless it ends with a failure.
    pub fn keeps_value(&self, job: JobId) -> bool {
        self.has_safeguards()
            && matches!(self.world.coroutine(job).result, Some(Ok(_)))
            && !self.world.tree[job].final_exception().is_some_and(Exception::is_failure)
    }
}

/// Only a cancelled job ends as cancelled.
impl Transition<'_, '_> {
    /// Whether a body that ends with `thrown` needs the check of
    /// [`end_if_cancelled`](Self::end_if_cancelled).
    pub fn may_be_stray(&self, job: JobId, thrown: Exception) -> bool {
        let has_no_caller = matches!(self.world.tree[job].kind, Kind::Launch | Kind::Async);
        self.has_safeguards() && has_no_caller && !thrown.is_failure()
    }

    /// `RUST-11`: a cancellation ends a body quietly only if a cancel has reached its job, or is on
    /// its way down to it.
    pub fn end_if_cancelled(&mut self, job: JobId, mut thrown: Exception) {
        let tree = &self.world.tree;
        let mut lineage = std::iter::successors(Some(job), |&below| tree[below].parent);
        if !lineage.any(|it| tree[it].phase.is_cancelled() || tree[it].notes.is_doomed) {
            let held = self.object_of(thrown);
            thrown = if let Exception::Timeout(_) = thrown {
                let failure = self.timeout_as_failure(job, &held);
                self.model.names.identity(&failure)
            } else {
                self.apply(Law::Rust11);
                let message = "nobody cancelled this coroutine, but it ended with a cancellation";
                self.library_exception(Maker::Job(job), Class::RUNTIME, message, Some(thrown))
            };
        }
        self.do_next([Work::Call(Call::new(Op::End(job, Some(thrown))), Then::BodyEnded(job))]);
    }

    /// `RUST-11`: outside its scope a timeout is a failure, with the same message.
    pub fn timeout_as_failure(&mut self, job: JobId, timeout: &eval::Exception) -> eval::Exception {
        self.apply(Law::Rust11);
        let message = timeout.details.message.as_deref().unwrap_or_default();
        let failure = self.library_exception(Maker::Job(job), Class::RUNTIME, message, None);
        self.object_of(failure)
    }

    /// `RUST-11`: a body that a completed parent has refused, and that would be skipped anyway, ends
    /// inside its builder.
    pub fn came_too_late(&self, &Resume { job, ref answer, check }: &Resume) -> bool {
        let refusal = Exception::Failure(Failure::Refusal(job));
        answer.is_none()
            && check == Check::Value
            && self.world.tree[job].first_cause() == Some(refusal)
    }
}

/// A timeout bounds the time.
impl Transition<'_, '_> {
    /// `RUST-12`: a timeout does not rely on another thread's walk to cancel the jobs beneath it.
    pub fn spread_timeout(&mut self, job: JobId, timeout: Exception) {
        self.apply(Law::Rust12);
        let state = &self.world.tree[job];
        if !state.phase.is_cancelled() && !state.sealed {
            return self
                .do_next([call(Op::Cancel(job, timeout)), Work::SpreadTimeout(job, timeout)]);
        }
        self.world.edit(job).is_overdue = true;
        let children = self.world.tree.visible_children(job);
        self.do_next(children.into_iter().map(|child| Work::SpreadTimeout(child, timeout)));
    }

    /// `RUST-12`: whether an extra turn may be queued already when a body is resumed. That turn then
    /// runs it. A scope shares the turns of its caller.
    pub fn may_have_extra_turn(&self, job: JobId) -> bool {
        let above = |&job: &JobId| {
            let origin = self.model.origin(job);
            match (origin.form, origin.made_by()) {
                (Form::Scope(_), CodeId::Body(caller)) => Some(caller),
                _ => origin.parent(),
            }
        };
        let mut lineage = std::iter::successors(Some(job), above);
        self.has_safeguards() && lineage.any(|it| self.world.coroutine(it).is_overdue)
    }
}
