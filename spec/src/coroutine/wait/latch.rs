//! The wait for a continuation to be resumed, as a source (`CONT-n`).
//!
//! The prelude keeps a continuation's result and handlers, and opens its latch once it has a result.

use super::{Awaited, Resumption, Source, Step, Ticket, Touch, Wait, source};
use crate::Law;
use crate::coroutine::state::{Check, Work};
use crate::coroutine::transition::Transition;
use crate::coroutine::{Stuck, World};
use crate::job::JobId;
use jobtree_eval::{Cell, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Latch {
    Closed,
    Awaited { ticket: Ticket, is_prompt: bool },
    Open,
}

/// Fills the slot when a latch opens.
#[derive(Debug, PartialEq, Eq, Hash)]
struct Opening {
    latch: u32,
    /// Whether a cancellation is thrown in place of the answer (`CAN-4`).
    is_prompt: bool,
}

/// The law that says what a cancellation does to the wait.
fn law_of(is_prompt: bool) -> Law {
    if is_prompt { Law::Cont2 } else { Law::Cont3 }
}

impl Transition<'_, '_> {
    pub fn new_latch(&mut self) {
        let latch = self.new_object(Latch::Closed);
        self.answer(Ok(Value::Cell(Cell(latch))));
    }

    pub fn await_latch(&mut self, waiter: JobId, Cell(latch): Cell, is_prompt: bool) {
        self.apply_if_cancelled(waiter, law_of(is_prompt));
        let sources = [source(Opening { latch, is_prompt })].into();
        let wait = Wait { sources, is_cancellable: false, is_prompt };
        self.begin_under(Some(Law::Cont1), waiter, wait);
    }

    pub fn open_latch(&mut self, Cell(latch): Cell) {
        let before = std::mem::replace(self.world.object_mut(latch), Latch::Open);
        self.do_next([Work::Answer(Ok(Value::Unit))]);
        if let Latch::Awaited { ticket, is_prompt } = before {
            self.apply_if_cancelled(ticket.waiter, law_of(is_prompt));
            let check = if is_prompt { Check::Value } else { Check::Nothing };
            self.fill(ticket, Ok(Value::Unit), Resumption::Dispatched(check, Check::Nothing));
        }
    }
}

impl Source for Opening {
    fn describe(&self) -> Awaited {
        Awaited::plain(if self.is_prompt {
            "suspendCancellableCoroutine"
        } else {
            "suspendCoroutine"
        })
    }

    fn why_stuck(&self, _: &World, _: JobId) -> Option<Stuck> {
        Some(Stuck::until_resumed(self.is_prompt))
    }

    fn touches(&self, step: Step, _: &World, _: JobId) -> Touch<'_> {
        if step == Step::Resume { Touch::Nothing } else { Touch::Anything }
    }

    fn register(&self, transition: &mut Transition, ticket: Ticket) {
        match transition.world.object_mut(self.latch) {
            Latch::Open => transition.fill(ticket, Ok(Value::Unit), Resumption::InPlace),
            latch => *latch = Latch::Awaited { ticket, is_prompt: self.is_prompt },
        }
    }

    fn withdraw(&self, _: &mut Transition, _: Ticket, _: bool) -> bool {
        true
    }
}
