//! The waiter's own cancellation, as a source.

use super::{Awaited, Resumption, Source, Step, Ticket, Touch, Wait};
use crate::Law;
use crate::coroutine::transition::Transition;
use crate::coroutine::{Stuck, World};
use crate::job::{Exception, JobId, Trigger};

/// `CAN-1`: cancelling the waiter's job fills the slot with an exception.
#[derive(Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct Cancellation {
    /// `CAN-12`: if this job has a cause by then, the waiter throws that instead of its cancellation.
    pub shows_cause_of: Option<JobId>,
}

impl Transition<'_, '_> {
    pub fn await_cancellation(&mut self, waiter: JobId) {
        self.begin(waiter, Wait::cancellable(Cancellation::default(), []));
    }

    /// `CAN-6`, `CAN-13`: a job that is not active throws.
    pub fn ensure_active(&mut self, job: JobId) {
        if !self.world.tree[job].shown_phase().is_active() {
            self.apply(Law::Can6);
            let cancellation = self.cancellation_of(job);
            self.throw(cancellation);
        }
    }
}

impl Source for Cancellation {
    fn describe(&self) -> Awaited {
        Awaited::plain("a wait that only a cancel can end")
    }

    fn why_stuck(&self, world: &World, waiter: JobId) -> Option<Stuck> {
        world.tree[waiter].phase.is_active().then_some(Stuck::UNTIL_CANCELLED)
    }

    fn touches(&self, step: Step, _: &World, _: JobId) -> Touch<'_> {
        match step {
            Step::Attempt | Step::Withdraw | Step::Resume => Touch::Nothing,
            // This source registers first, so it races with no other if it fills the slot at once.
            Step::Register if self.shows_cause_of.is_none() => Touch::WaiterFlags,
            Step::Register | Step::Pend => Touch::WaiterCancellation,
            Step::Signal => Touch::Anything,
        }
    }

    fn register(&self, transition: &mut Transition, ticket: Ticket) {
        transition.listen(ticket, ticket.waiter, Trigger::Cancelling);
    }

    fn signal(&self, transition: &mut Transition, ticket: Ticket, _: Option<Exception>) {
        let shown = self.shows_cause_of.and_then(|job| transition.world.tree[job].visible_cause());
        transition.apply(if shown.is_some() { Law::Can12 } else { Law::Can2 });
        let exception = shown.unwrap_or_else(|| transition.cancellation_of(ticket.waiter));
        let answer = Err(transition.object_of(exception));
        transition.fill(ticket, answer, Resumption::PROMPT);
    }

    fn withdraw(&self, transition: &mut Transition, ticket: Ticket, _: bool) -> bool {
        transition.stop_listening(ticket, ticket.waiter)
    }
}
