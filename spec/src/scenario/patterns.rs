//! Patterns: arrangements of random statements that some law needs, and that chance seldom makes.

use super::generate::{Generator, Maker};
use super::names::{self, Binding};
use super::{
    Action, Context, Coroutine, Id, JobKind, Parent, Receiver, ScopeKind, Start, Statement,
};

pub(super) const PATTERNS: &[(u8, Maker)] = &[
    (6, |g, _| g.guarded(|g, id| g.failing_siblings(id))),
    (3, |g, _| g.pattern(Generator::late_child)),
    (3, |g, _| g.pattern(Generator::overtaken_resume)),
    (1, |g, id| g.orphan(id)),
    (2, |_, _| Some(Action::PrintContext)),
];

type Block = Vec<Statement>;

impl<'a, 'data> Generator<'a, 'data> {
    /// Adds a statement, and puts what it makes in sight.
    fn add(&mut self, block: &mut Block, make: impl FnOnce(&mut Self, Id) -> Action) -> Id {
        let id = self.fresh_id();
        let action = make(self, id);
        self.in_sight.extend(names::declares(&action).map(|binding| (id, binding)));
        block.push(Statement { id, action });
        id
    }

    pub fn statement(&mut self, action: Action) -> Statement {
        Statement { id: self.fresh_id(), action }
    }

    /// A block of the statements that `fill` adds, and then random ones. If it is the body of a
    /// coroutine or scope, `own` is the id of that.
    fn filled(&mut self, own: Option<Id>, fill: impl FnOnce(&mut Self, &mut Block)) -> Block {
        let (outside, mut block) = (self.in_sight.len(), Vec::new());
        self.in_sight.extend(own.map(|id| (id, Binding::Enclosing)));
        self.depth += 1;
        fill(self, &mut block);
        block.extend(self.block(2));
        self.depth -= 1;
        self.in_sight.truncate(outside);
        block
    }

    /// The statements that `fill` adds, in a `try`.
    fn pattern(&mut self, fill: fn(&mut Self, &mut Block)) -> Option<Action> {
        let body = (!self.in_handler).then(|| self.filled(None, fill))?;
        Some(self.guard(body))
    }

    /// A coroutine that waits. It may fail in its clean-up, or after the wait.
    fn worker(&mut self, id: Id, context: Context) -> Coroutine {
        let body = self.filled(Some(id), |g, body| {
            let delay = Action::Delay { millis: g.millis() };
            let (wait, mut finally) = (g.statement(delay), Vec::new());
            if g.chance(25) {
                let kind = ScopeKind::WithContext(Context {
                    parent: Some(Parent::NonCancellable),
                    ..Context::default()
                });
                let body = vec![g.statement(Action::Delay { millis: 100 })];
                finally.push(g.statement(Action::Scope { kind, body }));
            }
            if g.chance(45) {
                g.add(&mut finally, |g, _| Action::Throw { exception: g.thrown() });
            }
            body.push(g.statement(Action::Try { body: vec![wait], catch: None, finally }));
        });
        Coroutine { context, body, ..Coroutine::default() }
    }

    /// `EXC-2`, `EXC-5`, `CAN-11`, `CAN-12`: a scope awaits siblings that fail.
    fn failing_siblings(&mut self, id: Id) -> Option<Action> {
        let kind =
            self.weighted(&[(3, ScopeKind::CoroutineScope), (2, ScopeKind::SupervisorScope)]);
        let fill = |g: &mut Self, body: &mut Block| {
            let mut jobs = Vec::new();
            for _ in 0..2 + g.below(2) {
                let context = if g.chance(30) { g.context() } else { Context::default() };
                if g.chance(70) {
                    jobs.push(g.add(body, |g, id| Action::Async(g.worker(id, context))));
                } else {
                    g.add(body, |g, id| Action::Launch(g.worker(id, context)));
                }
            }
            let wait = match jobs.first() {
                Some(&job) if g.chance(50) => Action::Await { job },
                _ => Action::AwaitAll { jobs },
            };
            let wait = vec![g.statement(wait)];
            g.add(body, |g, _| g.guard(wait));
        };
        (!self.in_handler).then(|| Action::Scope { kind, body: self.filled(Some(id), fill) })
    }

    /// `JOB-5`: a cancelled job that still waits for one child gets another child.
    fn late_child(&mut self, block: &mut Block) {
        let job = self.add(block, |g, id| match g.new_job() {
            bodiless if g.chance(50) => bodiless,
            _ => Action::Launch(Coroutine {
                body: g.filled(Some(id), |_, _| ()),
                ..Coroutine::default()
            }),
        });
        let context = Context { parent: Some(Parent::Job(job)), ..Context::default() };
        self.add(block, |g, id| Action::Launch(g.worker(id, context)));
        if self.chance(50) {
            self.add(block, |_, _| Action::Yield);
        }
        self.add(block, |g, _| Action::Cancel { job, named: g.chance(50) });
        let start = self.weighted(&[(2, Start::Default), (1, Start::Atomic), (1, Start::Lazy)]);
        self.add(block, |g, id| Action::Launch(Coroutine { start, ..g.worker(id, context) }));
        self.add(block, |_, _| Action::Inspect { job });
    }

    /// `CAN-4`, `CAN-5`: a waiter is cancelled while its result is queued.
    fn overtaken_resume(&mut self, block: &mut Block) {
        let kind = JobKind::CompletableDeferred;
        let job = self.add(block, |_, _| Action::NewJob { kind, parent: None });
        let context = if self.chance(30) { self.context() } else { Context::default() };
        let waiter = self.add(block, |g, id| {
            let body = g.filled(Some(id), |g, body| {
                let wait = if g.chance(70) { Action::Await { job } } else { Action::Join { job } };
                let wait = vec![g.statement(wait)];
                g.add(body, |g, _| g.guard(wait));
            });
            Action::Launch(Coroutine { context, body, ..Coroutine::default() })
        });
        self.add(block, |_, _| Action::Yield);
        self.add(block, |g, _| match g.chance(70) {
            true => Action::Complete { job },
            false => Action::CompleteExceptionally { job, exception: g.thrown() },
        });
        self.add(block, |g, _| Action::Cancel { job: waiter, named: g.chance(50) });
    }

    /// `DISP-9`: a coroutine that nobody waits for.
    pub(super) fn orphan(&mut self, id: Id) -> Option<Action> {
        let context = Context { parent: Some(Parent::NonCancellable), ..Context::default() };
        let fill = |g: &mut Self, body: &mut Block| {
            body.extend([Action::Print, Action::Yield].map(|action| g.statement(action)));
        };
        let body = (!self.in_handler).then(|| self.filled(Some(id), fill))?;
        Some(Action::Launch(Coroutine {
            on: Receiver::Current,
            context,
            start: Start::Default,
            body,
        }))
    }
}
