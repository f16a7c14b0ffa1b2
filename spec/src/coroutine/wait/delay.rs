//! A timer, as a source.

use super::{Awaited, Cancellation, Resumption, Source, Step, Ticket, Touch, Wait, source};
use crate::Law;
use crate::coroutine::state::{TimerAction, Work};
use crate::coroutine::timers::NEVER;
use crate::coroutine::transition::Transition;
use crate::coroutine::{QueueId, Route, Stuck, World};
use crate::job::{Exception, JobId};
use jobtree_eval::Value;

/// Fills the slot after so many milliseconds.
#[derive(Debug, PartialEq, Eq, Hash)]
struct Delay(i64);

impl Transition<'_, '_> {
    pub fn delay(&mut self, waiter: JobId, time: i64) {
        match time {
            // `CAN-6`: with no time to wait, `delay` returns even to a cancelled caller.
            ..=0 => {
                self.apply_if_cancelled(waiter, Law::Can6);
                self.answer(Ok(Value::Unit));
            }
            NEVER.. => self.await_cancellation(waiter),
            _ => {
                let wait = Wait::cancellable(Cancellation::default(), [source(Delay(time))]);
                self.begin(waiter, wait);
            }
        }
    }
}

impl Source for Delay {
    fn describe(&self) -> Awaited {
        Awaited::plain(format!("delay({})", self.0))
    }

    fn why_stuck(&self, _: &World, _: JobId) -> Option<Stuck> {
        None
    }

    fn touches(&self, step: Step, _: &World, _: JobId) -> Touch<'_> {
        match step {
            Step::Attempt | Step::Register | Step::Withdraw | Step::Resume => Touch::Nothing,
            Step::Pend => Touch::Clock,
            Step::Signal => Touch::Slot,
        }
    }

    fn registration(&self, ticket: Ticket) -> Vec<Work> {
        vec![Work::SetTimer(self.0, TimerAction::Signal(ticket))]
    }

    /// `DISP-2`: the main thread's own timers resume in place, unless the body is queued (`RUST-12`).
    fn signal(&self, transition: &mut Transition, ticket: Ticket, _: Option<Exception>) {
        let resumption = match transition.model.route_of(ticket.waiter) {
            Route::Queue(QueueId::Main) if !transition.may_have_extra_turn(ticket.waiter) => {
                Resumption::InPlace
            }
            _ => Resumption::PROMPT,
        };
        transition.fill(ticket, Ok(Value::Unit), resumption);
    }

    fn withdraw(&self, transition: &mut Transition, ticket: Ticket, has_won: bool) -> bool {
        has_won || transition.cancel_timer(TimerAction::Signal(ticket))
    }
}
