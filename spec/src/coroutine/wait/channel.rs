//! A program's channels (`CHAN-n`, `RUST-15`). [`crate::waiting`] says who is served with what, and this
//! file adds the slots, the hook and the exceptions.

use super::Ticket;
use super::hook::{HookCall, OnThrow};
use crate::Law;
use crate::coroutine::names::Maker;
use crate::coroutine::state::Work;
use crate::coroutine::transition::Transition;
use crate::coroutine::{Event, Landmark, Loss, World};
use crate::job::{JobId, Semantics};
use crate::waiting::{self, Overflow, Received, Role, Sent, Served};
use jobtree_eval::{Cell, Class, Closure, Ending, QueueCall, Value};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Channel {
    /// Its cause is an exception, or null.
    pub state: waiting::Channel<Ticket, Value, Value>,
    pub hook: Option<Closure>,
    /// Tells the runs of the hook apart.
    pub hook_calls: u32,
    pub landmark: Landmark,
}

/// What a step on a channel leaves to do once its caller has been answered.
#[derive(Default)]
pub(super) struct Sequel {
    /// In the order of their resumption.
    served: Vec<(Ticket, Cell, Served<Value>)>,
    /// In order, and before those resume.
    hooks: Vec<HookCall>,
    /// That of a cause which came too late.
    report: Option<Work>,
}

impl Sequel {
    /// For a call that has begun to wait, and so has no caller to throw at any more (`CHAN-7`).
    pub fn reporting_to(mut self, waiter: JobId) -> Self {
        self.hooks.iter_mut().for_each(|call| call.on_throw = OnThrow::Report(Some(waiter)));
        self
    }
}

impl World {
    pub(super) fn channel(&self, Cell(id): Cell) -> &Channel {
        self.object(id)
    }
}

impl Transition<'_, '_> {
    pub fn new_channel(&mut self, capacity: i32, overflow: i32, hook: Option<Closure>) {
        let semantics = if self.has_safeguards() { Semantics::Rust } else { Semantics::Kotlin };
        let overflow =
            [Overflow::Wait, Overflow::DropOldest, Overflow::DropLatest][overflow as usize];
        let state = waiting::Channel::new(semantics, capacity as usize, overflow);
        let landmark = Landmark { kind: "Channel", at: self.position() };
        let id = self.new_object(Channel { state, hook, hook_calls: 0, landmark });
        self.answer(Ok(Value::Cell(Cell(id))));
    }

    pub(super) fn channel(&mut self, Cell(id): Cell) -> &mut Channel {
        self.world.object_mut(id)
    }

    /// Does a call that never waits, in one step.
    pub fn call_on_queue(&mut self, id: Cell, call: QueueCall, operand: Value) {
        let mut sequel = Sequel::default();
        let answer = match call {
            QueueCall::TryAcquire => Value::Bool(self.try_acquire(id, operand)),
            QueueCall::Release => {
                return self.release(id, |this, is_done| this.answer(Ok(Value::Bool(is_done))));
            }
            QueueCall::Permits => self.free_permits(id),
            QueueCall::Owners => self.owners(id),
            QueueCall::TrySend => self.try_send(id, operand, false, &mut sequel).into(),
            QueueCall::TryReceive => self.try_receive(id, &mut sequel).into(),
            QueueCall::Close => Value::Bool(self.close(id, operand, &mut sequel)),
            QueueCall::Cancel => Value::Bool(self.cancel_channel(id, operand, &mut sequel)),
            QueueCall::IsClosedForSend => {
                Value::Bool(self.world.channel(id).state.cause().is_some())
            }
            QueueCall::IsClosedForReceive => Value::Bool(self.world.channel(id).state.is_drained()),
            QueueCall::IsEmpty => Value::Bool(self.world.channel(id).state.receive_would_wait()),
        };
        self.do_next([Work::AnswerUnlessThrown(Ok(answer), None)]);
        self.follow_with(sequel);
    }

    pub(super) fn follow_with(&mut self, Sequel { served, hooks, report }: Sequel) {
        for (ticket, id, served) in served.into_iter().rev() {
            self.serve_waiter(ticket, id, served);
        }
        self.do_next(hooks.into_iter().map(|call| Work::CallHook(Box::new(call))).chain(report));
    }

    fn settle(&mut self, id: Cell, sequel: &mut Sequel) {
        while !self.world.channel(id).state.is_settled() {
            let (ticket, served) = self.channel(id).state.serve_next().expect("it is not settled");
            sequel.served.push((ticket, id, served));
        }
    }

    /// `can_wait` tells `send` from a try and a clause, whose element `DROP_LATEST` drops in silence.
    pub(super) fn try_send(
        &mut self,
        id: Cell,
        element: Value,
        can_wait: bool,
        sequel: &mut Sequel,
    ) -> Ending {
        self.apply(Law::Chan1);
        if self.world.channel(id).state.send_would_wait() {
            return Ending::Failed;
        }
        let state = &mut self.channel(id).state;
        let drops_own = state.overflow() == Overflow::DropLatest;
        match state.try_send(element) {
            Sent::Buffered => {}
            Sent::To(ticket, served) => sequel.served.push((ticket, id, served)),
            Sent::Discarding(_) if drops_own && !can_wait && !self.has_safeguards() => {}
            Sent::Discarding(element) => self.give_to_hook(id, element, OnThrow::ToCaller, sequel),
            Sent::Closed(_) => return Ending::Closed(self.send_exception(id)),
            Sent::Full(_) => unreachable!("it need not wait"),
        }
        Ending::Done(Value::Unit)
    }

    pub(super) fn try_receive(&mut self, id: Cell, sequel: &mut Sequel) -> Ending {
        self.apply(Law::Chan2);
        if self.world.channel(id).state.receive_would_wait() {
            return Ending::Failed;
        }
        let (element, sender) = match self.channel(id).state.try_receive() {
            Received::Buffered(element) => (element, None),
            Received::From(sender, element) => (element, Some(sender)),
            Received::ReservedFrom(sender) => {
                sequel.served.push((sender, id, Served::Sent));
                return self.use_reservation(id, sequel);
            }
            Received::Drained => return self.drained(id),
            Received::Empty => unreachable!("it need not wait"),
        };
        sequel.served.extend(sender.map(|sender| (sender, id, Served::Sent)));
        self.settle(id, sequel);
        Ending::Done(element)
    }

    pub(super) fn use_reservation(&mut self, id: Cell, sequel: &mut Sequel) -> Ending {
        self.apply(Law::Rust15);
        let element = self.channel(id).state.use_reservation();
        self.settle(id, sequel);
        element.map_or_else(|| self.drained(id), Ending::Done)
    }

    pub(super) fn drained(&mut self, id: Cell) -> Ending {
        self.apply(Law::Chan3);
        Ending::Closed(self.world.channel(id).state.cause().expect("it is closed").clone())
    }

    /// `CHAN-3`: what a send to a closed channel throws.
    pub(super) fn send_exception(&mut self, id: Cell) -> Value {
        let Ending::Closed(Value::Null) = self.drained(id) else {
            return self.world.channel(id).state.cause().expect("it is closed").clone();
        };
        let made = self.library_exception(
            Maker::Object(id.0),
            Class::CLOSED_SEND,
            "Channel was closed",
            None,
        );
        Value::Exception(self.object_of(made))
    }

    fn close(&mut self, id: Cell, cause: Value, sequel: &mut Sequel) -> bool {
        self.apply(Law::Chan3);
        let is_first = self.channel(id).state.close(cause.clone());
        self.settle(id, sequel);
        if let Value::Exception(late) = cause
            && let late = self.model.names.identity(&late)
            && !is_first
            && late.is_failure()
            && self.has_safeguards()
        {
            let report =
                self.running_job().map_or(Work::LastResort(late), |job| Work::Report(job, late));
            sequel.report = Some(report);
        }
        is_first
    }

    fn cancel_channel(&mut self, id: Cell, cause: Value, sequel: &mut Sequel) -> bool {
        self.apply(Law::Chan4);
        let state = &mut self.channel(id).state;
        let is_first = state.cause().is_none();
        state.cancel(cause);
        let mut discarded = Vec::from_iter(std::iter::from_fn(|| state.discard_next()));
        discarded.iter().for_each(|element| self.note_loss(id, element, Loss::Discarded));
        self.settle(id, sequel);
        if !self.has_safeguards() {
            let unsent = |(.., served): &(_, _, Served<Value>)| match served {
                Served::Refused(element) => Some(element.clone()),
                _ => None,
            };
            discarded.extend(sequel.served.iter().filter_map(unsent));
            discarded.reverse();
        }
        discarded
            .into_iter()
            .for_each(|element| self.give_to_hook(id, element, OnThrow::ToCaller, sequel));
        is_first
    }

    /// `CHAN-6`.
    pub(super) fn give_to_hook(
        &mut self,
        channel: Cell,
        element: Value,
        on_throw: OnThrow,
        sequel: &mut Sequel,
    ) {
        self.apply(Law::Chan6);
        let on_throw =
            if self.has_safeguards() { OnThrow::Report(self.running_job()) } else { on_throw };
        if self.world.channel(channel).hook.is_some() {
            sequel.hooks.push(HookCall { channel, element, on_throw });
        }
    }

    /// Tells the story of an element that nobody gets, unless a hook does.
    pub(super) fn note_loss(&mut self, id: Cell, element: &Value, how: Loss) {
        let Channel { hook: None, landmark, .. } = *self.world.channel(id) else { return };
        let law = if how == Loss::Discarded { Law::Chan4 } else { Law::Chan5 };
        self.record(Some(law), |_| Event::Lost(landmark, element.clone(), how));
    }

    pub(super) fn wait_on_channel(&mut self, id: Cell, ticket: Ticket, role: Role<Value>) {
        self.channel(id).state.wait(ticket, role);
    }

    /// Under Kotlin's semantics, a send that does not happen gives its element to the hook.
    pub(super) fn forfeit(
        &mut self,
        id: Cell,
        element: &Value,
        waiter: JobId,
        sequel: &mut Sequel,
    ) {
        if !self.has_safeguards() {
            self.give_to_hook(id, element.clone(), OnThrow::Report(Some(waiter)), sequel);
        }
    }
}
