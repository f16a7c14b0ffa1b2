//! A call as the steps that it has left, and the [`World`] as a [`Machine`].
//!
//! A call is one step, unless a law says otherwise. [`Work`] lists every step that there is.

use std::convert::Infallible;

use super::op::{ChannelId, Clause, Item, Op, Outcome, Reply, Undelivered, Wait, WaiterId};
use super::world::{Slot, Winner, World};
use crate::Law;
use crate::machine::{Event, Machine, Mismatch};

/// One atomic step.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Work {
    /// The call's first step, which for most is the only one.
    Begin(Op),

    /// Makes the future's clause with this index, if that needs no wait (`SEL-1`).
    Try(WaiterId, u8),
    /// Opens the slot, which a cancelled job fills at once (`CAN-6`).
    Open(WaiterId),
    /// One clause joins its queue, unless it turns out to be ready.
    Join {
        waiter: WaiterId,
        was_cancelled: bool,
    },
    /// Ends the future if its slot is filled. One that has only just joined its queues need not look.
    Look {
        waiter: WaiterId,
        is_optional: bool,
    },
    /// Takes the element that was kept for this receiver (`RUST-15`).
    UseReservation(ChannelId),
    GiveBackReservation(ChannelId),
    /// Passes on the permit of a waiter that will not use it (`LOCK-2`).
    GiveBackPermit,
    /// A clause that has found no cause asks whether its caller is cancelled (`CHAN-3`, `CHAN-4`).
    ExplainClosing(WaiterId, Clause),

    /// A cancel has marked the job, and tries to win the slot (`CAN-5`).
    Claim(WaiterId),
    /// The oldest clause that waits for the job, or for its time, wins its slot.
    ClaimJoiner,
    ClaimTimer,
    Fill(WaiterId, Winner),

    /// Serves one waiter that need not wait any longer, until there is none (`CHAN-2`, `CHAN-3`).
    Settle(ChannelId),
    /// What the drop of the last sender does, and that of the last receiver begins with.
    Close {
        id: ChannelId,
        is_by_sender: bool,
    },
    /// Lets nobody receive from a channel that a cancel has closed (`CHAN-4`).
    MarkCancelled(ChannelId),
    /// Fails one waiter of a cancelled channel or takes out one element, until there is none.
    Discard(ChannelId),
    /// Under Kotlin's semantics, a cancel takes a waiting sender's element for the hook (`CHAN-6`).
    TakeUnsent(WaiterId, Item),
    /// Gives the hook one of the call's undelivered elements, until there is none.
    Hook(HookOrder),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum HookOrder {
    OldestFirst,
    NewestFirst,
    /// No law orders the elements of one `select`.
    Any,
}

/// A call under way.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Call {
    /// The next step is last.
    pub(super) todo: Vec<Work>,
    pub(super) reply: Reply,
    /// What it has yet to give to the hook, oldest first.
    pub(super) undelivered: Vec<Item>,
    /// How many of those a cancel has taken out of the buffer.
    pub(super) from_buffer: usize,
}

impl Call {
    /// Has these steps taken next, in this order.
    pub(super) fn next<const N: usize>(&mut self, steps: [Work; N]) {
        self.todo.extend(steps.into_iter().rev());
    }

    /// Has `item` given to the hook as the call ends.
    pub(super) fn undeliver(&mut self, item: Item) {
        self.undelivered.push(item);
        self.todo.insert(0, Work::Hook(HookOrder::Any));
    }
}

impl World {
    /// Makes a whole call, with no other thread's step in between. `None` if nobody can make it now.
    pub fn call(&mut self, op: &Op) -> Option<Reply> {
        let mut call = self.begin(op)?;
        while !call.todo.is_empty() {
            self.step(&mut call, 0);
        }
        Some(call.reply)
    }

    /// Whether the laws say what this future does.
    pub fn specifies(&self, wait: &Wait) -> bool {
        match wait {
            Wait::One(clause) => !matches!(clause, Clause::Join | Clause::Timeout),
            Wait::OwningSend(..) | Wait::Stream(_) => !self.is_kotlin(),
            Wait::Select(clauses) => !clauses.is_empty() && !clauses.contains(&Clause::Acquire),
        }
    }

    /// The channel that must be settled for this step, so that it overtakes no waiter (`CHAN-2`).
    fn channel_used_by(&self, work: &Work, choice: usize) -> Option<ChannelId> {
        let of_clause = |place| match self.clause(place) {
            Clause::Send(id, _) | Clause::Receive(id) => Some(id),
            _ => None,
        };
        match *work {
            Work::Begin(Op::TrySend(id, _) | Op::TryReceive(id) | Op::Close(id, _))
            | Work::Begin(Op::CancelChannel(id, _))
            | Work::Begin(Op::IsClosed(id) | Op::IsDrained(id) | Op::Len(id))
            | Work::Begin(Op::SendWouldWait(id) | Op::ReceiveWouldWait(id))
            | Work::UseReservation(id)
            | Work::GiveBackReservation(id)
            | Work::Settle(id)
            | Work::Close { id, .. }
            | Work::MarkCancelled(id) => Some(id),
            Work::Try(waiter, index) => of_clause((waiter, index)),
            Work::Join { waiter, .. } => of_clause((waiter, self.future(waiter).to_join[choice])),
            _ => None,
        }
    }

    /// Whether the step has nothing to do, so that the call can pass over it now.
    fn is_idle(&self, work: &Work, call: &Call) -> bool {
        match *work {
            Work::Hook(_) => call.undelivered.is_empty(),
            Work::ExplainClosing(..) if call.reply.outcome != Outcome::Closed(None) => true,
            Work::ExplainClosing(_, Clause::Receive(id)) => {
                !self.channels[usize::from(id)].is_abandoned
            }
            Work::ClaimJoiner => self.joiners.is_empty(),
            Work::ClaimTimer => self.timers.is_empty(),
            _ => false,
        }
    }

    fn give_to_hook(call: &mut Call, order: HookOrder, choice: usize) -> Undelivered {
        call.next([Work::Hook(order)]);
        Undelivered(call.undelivered.remove(match order {
            HookOrder::OldestFirst => 0,
            HookOrder::NewestFirst => call.undelivered.len() - 1,
            HookOrder::Any => choice,
        }))
    }

    /// The law of what reaches the hook.
    pub(super) fn law_of_hook(&self) -> Law {
        if self.is_kotlin() { Law::Chan6 } else { Law::Rust15 }
    }
}

impl Machine for World {
    type Op = Op;
    type Reply = Reply;
    type Callback = Undelivered;
    type Thrown = Infallible;
    type Call = Call;

    fn begin(&self, op: &Op) -> Option<Call> {
        let is_possible = match *op {
            Op::Start(waiter, ref wait) => self.slot(waiter).is_none() && self.specifies(wait),
            Op::Poll(waiter) | Op::Drop(waiter) | Op::IsWoken(waiter) => {
                self.slot(waiter).is_some()
            }
            // A waker is woken only once a poll would find the slot filled.
            Op::Resume(waiter) => matches!(self.slot(waiter), Some(Slot::Filled(_))),
            Op::DropSender(id, _) => self.channels[usize::from(id)].senders > 0,
            Op::DropReceiver(id, _) => self.channels[usize::from(id)].receivers > 0,
            _ => true,
        };
        let (todo, reply) = (vec![Work::Begin(op.clone())], Outcome::Done.into());
        is_possible.then_some(Call { todo, reply, undelivered: Vec::new(), from_buffer: 0 })
    }

    fn choices(&self, call: &Call) -> usize {
        match call.todo.last() {
            Some(&Work::Join { waiter, .. }) if self.future(waiter).has_restarted => {
                self.future(waiter).to_join.len()
            }
            Some(&Work::Look { waiter, is_optional: true }) => {
                1 + usize::from(matches!(self.future(waiter).slot, Slot::Filled(_)))
            }
            // A sender that has yet to suspend may be left to call the hook itself.
            Some(&Work::TakeUnsent(waiter, _)) => {
                let future = self.waiter(waiter).future.as_ref();
                1 + usize::from(future.is_some_and(|it| !it.is_suspended))
            }
            Some(Work::Hook(HookOrder::Any)) => call.undelivered.len(),
            _ => 1,
        }
    }

    fn step(&mut self, call: &mut Call, choice: usize) -> (Law, Option<Undelivered>) {
        let work = call.todo.last().expect("the call has not ended");
        // Whoever comes to a channel first does what an earlier call still owes its waiters.
        let owed = self.channel_used_by(work, choice).and_then(|id| self.serve_next(id));
        let step = match owed {
            Some((law, ..)) => (law, None),
            None => match call.todo.pop().expect("it is still there") {
                Work::Hook(order) => {
                    (self.law_of_hook(), Some(Self::give_to_hook(call, order, choice)))
                }
                work => (self.perform(work, call, choice), None),
            },
        };
        while call.todo.last().is_some_and(|work| self.is_idle(work, call)) {
            call.todo.pop();
        }
        step
    }

    fn reply(&self, call: &Call) -> Option<Reply> {
        call.todo.is_empty().then(|| call.reply.clone())
    }

    fn blame(&self, mismatch: &Mismatch<Self>) -> Law {
        let is_hook = |event: &Option<_>| matches!(event, Some(Event::Callback(_)));
        if is_hook(&mismatch.seen) || is_hook(&mismatch.expected) {
            return self.law_of_hook();
        }
        let op = match (&mismatch.during, &mismatch.seen) {
            (Some(op), _) | (None, Some(Event::Call(op))) => op,
            _ => return Law::Chan2,
        };
        match op {
            Op::Start(_, Wait::Select(_)) | Op::Ring | Op::EndJob => Law::Sel1,
            Op::Cancel(_) | Op::Resume(_) => Law::Can5,
            _ if self.channels.is_empty() => Law::Lock1,
            Op::Start(_, Wait::One(Clause::Acquire)) => Law::Lock1,
            Op::TryAcquire | Op::Release | Op::FreePermits => Law::Lock1,
            Op::TrySend(..) | Op::Len(_) => Law::Chan1,
            Op::Close(..) | Op::DropSender(..) | Op::IsClosed(_) | Op::IsDrained(_) => Law::Chan3,
            Op::CancelChannel(..) | Op::DropReceiver(..) => Law::Chan4,
            _ => Law::Chan2,
        }
    }
}
