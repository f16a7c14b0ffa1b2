//! The terms that leave open what the portable laws leave open. `portable.kt` and `portable_queues.kt`
//! have the same functions in Kotlin, and give the law behind each.

use jobtree_eval::tree::{Kind, Primitive, Term, Variable};
use jobtree_eval::{Builder, Class, Dispatcher, Entry, Flag, Start, Value};

use super::show::show;
use super::term::*;
use super::{Lowering, dispatcher, flag, global_scope, no_context, non_cancellable};
use crate::scenario::{Action, Coroutine, Id, Receiver, ScopeKind};

impl Lowering {
    /// What may happen just before a statement, and just after it.
    pub(super) fn freedom_around(&self, scope: Id, action: &Action) -> (Term, Term) {
        match *action {
            Action::Launch(Coroutine { on, .. }) | Action::Async(Coroutine { on, .. }) => {
                match on {
                    Receiver::Enclosing(outer) => (self.may_refuse(outer), self.pause()),
                    _ => (UNIT.term(), self.pause()),
                }
            }
            Action::Delay { .. } | Action::Yield | Action::AwaitCancellation => {
                (when(not(flag(scope, Flag::Active)), self.pause()), UNIT.term())
            }
            _ if action.suspends() => (self.pause(), UNIT.term()),
            _ => (UNIT.term(), UNIT.term()),
        }
    }

    fn launch(&self, scope: impl Operand, context: Value, body: Term) -> Term {
        let body = self.bind.lambda(|[_]| sequence(terms![body, UNIT]));
        ask!(Launch(Builder::Launch), scope, context, Value::Start(Start::Default), body)
    }

    /// True in some schedules and false in others: it races with an empty coroutine.
    pub(super) fn coin(&self) -> Term {
        self.bind.with(self.launch(global_scope(), no_context(), UNIT.term()), |race| {
            let wait = self.bind.repeat_while(not(flag(race, Flag::Completed)), UNIT.term());
            self.bind.with(flag(race, Flag::Completed), |side| sequence(terms![wait, side]))
        })
    }

    fn shielded(&self, call: Term) -> Term {
        ask!(WithContext, non_cancellable(), self.bind.lambda(|[_]| call))
    }

    pub(super) fn pause(&self) -> Term {
        if self.has_pauses { self.shielded(ask!(Yield)) } else { UNIT.term() }
    }

    fn may_check(&self, scope: Id) -> Term {
        when(and(not(flag(scope, Flag::Active)), self.coin()), ask!(EnsureActive, scope))
    }

    fn may_refuse(&self, scope: Id) -> Term {
        when(
            and(flag(scope, Flag::Completed), self.coin()),
            throw(new_exception(Class::IO, "other")),
        )
    }

    pub(super) fn loosely(&self, scope: Id, body: Term) -> Term {
        sequence([self.may_check(scope), finally(body, self.pause())])
    }

    /// `shielded` or `withTimeoutOrNullLoosely` as the kind needs, and then `mayCheck`.
    pub(super) fn scope_loosely(&self, scope: Id, kind: ScopeKind, call: Term) -> Term {
        let call = match kind {
            ScopeKind::WithTimeoutOrNull(limit) => self.bind.with(ask!(Now), |began| {
                let elapsed = compute!(Subtract, ask!(Now), began);
                let is_late = compute!(GreaterOrEqual, elapsed, Value::Long(limit.into()));
                let handler = |e| choose(and(is_late, self.coin()), Value::Null, throw(e));
                self.bind.catch(call, Class::CANCELLATION, handler)
            }),
            _ if kind.is_non_cancellable() => self.shielded(call),
            _ => call,
        };
        self.bind.with(call, |value| sequence(terms![self.may_check(scope), value]))
    }

    /// `handler` is given the text of the job's exception.
    pub(super) fn after_completion(
        &self,
        scope: Id,
        job: Id,
        handler: impl FnOnce(Term) -> Term,
    ) -> Term {
        let later = |shown: Variable| self.launch(scope, non_cancellable(), handler(shown.term()));
        ask!(OnCompletion, job, self.bind.lambda(|[e]| self.bind.with(show(e), later)))
    }

    pub(super) fn join_loosely(&self, scope: Id, job: Id) -> Term {
        choose(flag(job, Flag::Completed), self.may_check(scope), ask!(Join, job))
    }

    pub(super) fn join_all_loosely(&self, scope: Id, jobs: &[Id]) -> Term {
        let joins = jobs.iter().map(|&job| self.join_loosely(scope, job));
        sequence([self.may_check(scope), sequence(joins)])
    }

    pub(super) fn await_loosely(&self, scope: Id, job: Id) -> Term {
        self.bind.with(ask!(NewCell, Value::Bool(false)), |came_in_time| {
            let note = self.bind.lambda(|[_]| ask!(Write, came_in_time, flag(scope, Flag::Active)));
            let check = when(not(ask!(Read, came_in_time)), self.may_check(scope));
            sequence([ask!(OnCompletion, job, note), finally(ask!(Await, job), check)])
        })
    }

    pub(super) fn await_all_loosely(&self, scope: Id, jobs: &[Id]) -> Term {
        let each = |make: &dyn Fn(Id) -> Term| Vec::from_iter(jobs.iter().copied().map(make));
        let early_failures = each(&|job| {
            let has_failed = and(flag(job, Flag::Completed), flag(job, Flag::Cancelled));
            when(and(has_failed, self.coin()), ask!(Await, job))
        });
        let all_final =
            each(&|job| flag(job, Flag::Completed)).into_iter().fold(Value::Bool(true).term(), and);
        let one_by_one = list(each(&|job| ask!(Await, job)));
        let values = choose(all_final, one_by_one, ask!(AwaitAll, list(each(&Id::term))));
        sequence([self.may_check(scope), sequence(early_failures), values])
    }

    /// `event` makes a call on a lock or a channel, and gives the text of its event.
    pub(super) fn wait_loosely(&self, scope: Id, undo: Term, event: Term) -> Term {
        let wait = self.bind.with(ask!(NewCell, Value::Null), |kept| {
            let body = self.bind.lambda(|[_]| ask!(Write, kept, event));
            let (unconfined, start) =
                (dispatcher(Dispatcher::Unconfined), Value::Start(Start::Undispatched));
            self.bind.with(ask!(Launch(Builder::Async), scope, unconfined, start, body), |child| {
                let give_up = |e| sequence([undo, throw(e)]);
                sequence([
                    self.shielded(ask!(Join, child)),
                    self.pause(),
                    when(is_null(ask!(Read, kept)), ask!(Await, child)),
                    self.bind.catch(self.may_check(scope), Class::CANCELLATION, give_up),
                    ask!(Read, kept),
                ])
            })
        });
        sequence([self.may_check(scope), wait])
    }

    pub(super) fn portably(&self, body: Term) -> Term {
        let throw_summary =
            |e| throw(choose(is_a(e, Class::CANCELLATION), e, new_exception(Class::IO, show(e))));
        let last_resort = self.exception_handler(|e| {
            self.launch(global_scope(), dispatcher(Dispatcher::Unconfined), throw_summary(e))
        });
        let root = ask!(Enter(Entry::Blocking), last_resort, body);
        self.bind.catch(root, Class::THROWABLE, throw_summary)
    }
}
