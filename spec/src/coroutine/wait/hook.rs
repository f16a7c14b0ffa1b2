//! Runs a channel's `onUndeliveredElement`, and passes on what it throws (`CHAN-7`).

use crate::Law;
use crate::coroutine::CodeId;
use crate::coroutine::state::{Code, Work};
use crate::coroutine::transition::Transition;
use crate::job::{Exception, JobId};
use jobtree_eval::{Answer, Cell, Machine, Value};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct HookCall {
    pub(super) channel: Cell,
    pub(super) element: Value,
    pub(super) on_throw: OnThrow,
}

/// Who gets what a hook throws.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum OnThrow {
    /// The call whose [`Work::AnswerUnlessThrown`] lies nearest below.
    ToCaller,
    /// The exception handler of this job, or else the last resort.
    Report(Option<JobId>),
}

impl Transition<'_, '_> {
    pub fn call_hook(&mut self, HookCall { channel, element, on_throw }: HookCall) {
        let state = self.channel(channel);
        state.hook_calls += 1;
        let (hook, id) = (
            state.hook.clone().expect("it has one"),
            CodeId::Hook(channel.0, state.hook_calls, on_throw),
        );
        self.do_next([Work::Evaluate(Code::new(
            Machine::call(self.model.program, hook, [element]),
            id,
        ))]);
    }

    /// The prelude has wrapped `thrown`. Of several, the first suppresses what the others wrap.
    pub fn hook_failed(&mut self, on_throw: OnThrow, thrown: Exception) {
        self.apply(Law::Chan7);
        if let OnThrow::Report(job) = on_throw {
            return self
                .do_next([job.map_or(Work::LastResort(thrown), |job| Work::Report(job, thrown))]);
        }
        let first = self.thread.stack.iter_mut().rev().find_map(|work| match work {
            Work::AnswerUnlessThrown(_, first) => Some(*first.get_or_insert(thrown)),
            _ => None,
        });
        if let Some(first) = first.filter(|&first| first != thrown) {
            let wrapped = self.model.cause(self.world, thrown).unwrap_or(thrown);
            self.suppress(first, wrapped, Some(Law::Chan7));
        }
    }

    pub fn answer_unless_thrown(&mut self, answer: Answer, thrown: Option<Exception>) {
        let Some(thrown) = thrown else { return self.answer(answer) };
        if let Err(refusal) = self.with_identity(&answer) {
            self.suppress(thrown, refusal, Some(Law::Chan7));
        }
        self.throw(thrown);
    }
}
