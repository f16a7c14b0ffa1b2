//! The end of a scope that runs on another dispatcher, as a source.
//!
//! Any other scope begins in its caller's place, so that caller needs no slot (`DISP-3`).

use super::{Awaited, Resumption, Source, Step, Ticket, Touch, Wait, source};
use crate::Law;
use crate::coroutine::state::{Check, Resume, Work};
use crate::coroutine::transition::Transition;
use crate::coroutine::{Stuck, World};
use crate::job::JobId;
use jobtree_eval::Answer;

/// Fills the slot with this scope's result.
#[derive(Debug, PartialEq, Eq, Hash)]
struct ScopeEnd(JobId);

impl Awaited {
    pub(in crate::coroutine) fn scope(scope: JobId) -> Awaited {
        let law = Some(Law::Exc4);
        Awaited { words: String::new(), job: Some(scope), results: vec![scope], law }
    }
}

impl Transition<'_, '_> {
    /// `CAN-8`: the scope starts as a DEFAULT coroutine does, and may be over before its caller has
    /// suspended. Cancelling the caller does not end the wait.
    pub fn wait_for_scope(&mut self, caller: JobId, scope: JobId) {
        let wait = Wait {
            sources: [source(ScopeEnd(scope))].into(),
            is_cancellable: false,
            is_prompt: false,
        };
        self.begin_under(Some(Law::Can8), caller, wait);
    }

    /// Ends the wait that [`wait_for_scope`](Self::wait_for_scope) began.
    pub fn scope_has_ended(&mut self, caller: JobId, answer: Answer, resumption: Resumption) {
        self.fill(self.ticket(caller, 0), answer, resumption);
    }
}

impl Source for ScopeEnd {
    fn describe(&self) -> Awaited {
        Awaited::scope(self.0)
    }

    fn why_stuck(&self, _: &World, _: JobId) -> Option<Stuck> {
        Some(Stuck::in_scope(self.0))
    }

    fn touches(&self, step: Step, _: &World, _: JobId) -> Touch<'_> {
        if step == Step::Resume { Touch::Nothing } else { Touch::Anything }
    }

    fn registration(&self, _: Ticket) -> Vec<Work> {
        vec![Work::Dispatch(Resume::start(self.0, Check::Value), Check::Value)]
    }

    fn withdraw(&self, _: &mut Transition, _: Ticket, _: bool) -> bool {
        true
    }
}
