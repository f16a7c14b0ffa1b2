//! The steps of every call but a future's. Each gives the law that it applies.

use super::machine::{Call, HookOrder, Work};
use super::op::{ChannelId, Clause, Item, Op, Outcome, WaiterId};
use super::world::{Place, Slot, Winner, World};
use super::{Overflow, Received, Released, Sent, Served};
use crate::Law;

impl World {
    /// Takes a step whose channel, if it has one, is settled.
    pub(super) fn perform(&mut self, work: Work, call: &mut Call, choice: usize) -> Law {
        match work {
            Work::Begin(op) => self.begin_op(op, call),
            Work::Try(waiter, index) => self.try_clause((waiter, index), call),
            Work::Open(waiter) => self.open(waiter, call),
            Work::Join { waiter, was_cancelled } => self.join(waiter, was_cancelled, choice, call),
            Work::Look { waiter, .. } => self.look(waiter, choice == 0, call),
            Work::UseReservation(id) => {
                let element = self.channel_mut(id).use_reservation();
                call.reply.outcome = element.map_or_else(|| self.closed(id), Outcome::Element);
                call.next([Work::Settle(id)]);
                Law::Rust15
            }
            Work::GiveBackReservation(id) => {
                self.channel_mut(id).give_back_reservation();
                call.next([Work::Settle(id)]);
                Law::Rust15
            }
            Work::GiveBackPermit if self.release() => Law::Lock2,
            Work::GiveBackPermit => Law::Lock4,
            Work::ExplainClosing(waiter, clause) => {
                if self.waiter(waiter).is_cancelled {
                    call.reply.outcome = Outcome::ClosedWhileCancelled;
                }
                if matches!(clause, Clause::Send(..)) { Law::Chan4 } else { Law::Chan3 }
            }
            Work::Claim(waiter) => self.claim_for_cancellation(waiter, call),
            Work::ClaimJoiner => self.claim_for_clause(self.joiners.first().copied(), work, call),
            Work::ClaimTimer => self.claim_for_clause(self.timers.first().copied(), work, call),
            Work::Fill(waiter, winner) => {
                // The future may have been dropped since the claim.
                if self.slot(waiter) == Some(Slot::Claimed(winner)) {
                    self.future_mut(waiter).slot = Slot::Filled(winner);
                }
                Law::Can5
            }
            // No waiter is left to serve.
            Work::Settle(_) => Law::Chan2,
            Work::Close { id, is_by_sender } => {
                let handled = &mut self.channels[usize::from(id)];
                handled.is_abandoned |= handled.channel.close(None) && is_by_sender;
                Law::Chan3
            }
            Work::MarkCancelled(id) => {
                self.channel_mut(id).cancel(None);
                Law::Chan4
            }
            Work::Discard(id) => self.discard(id, call),
            Work::TakeUnsent(waiter, item) => {
                if choice == 0 {
                    call.undelivered.extend(self.take_unsent(waiter, item));
                }
                Law::Chan6
            }
            Work::Hook(_) => unreachable!("it is a callback"),
        }
    }

    fn begin_op(&mut self, op: Op, call: &mut Call) -> Law {
        use Outcome::{Answer, Count, Done, MustWait};
        let (law, outcome) = match op {
            Op::Start(waiter, wait) => return self.start(waiter, wait, call),
            Op::Poll(waiter) | Op::Resume(waiter) => return self.poll(waiter, call),
            Op::Drop(waiter) => return self.drop_future(waiter, call),
            Op::Cancel(waiter) => {
                if !std::mem::replace(&mut self.waiter_mut(waiter).is_cancelled, true) {
                    call.next([Work::Claim(waiter)]);
                }
                (Law::Can5, Done)
            }
            Op::IsWoken(waiter) => {
                (Law::Can5, Answer(matches!(self.slot(waiter), Some(Slot::Filled(_)))))
            }
            Op::Ring => {
                call.next([Work::ClaimTimer]);
                (Law::Sel3, Done)
            }
            Op::EndJob => {
                if !std::mem::replace(&mut self.has_job_ended, true) {
                    call.next([Work::ClaimJoiner]);
                }
                (Law::Sel3, Done)
            }
            Op::TryAcquire => {
                (Law::Lock1, if self.semaphore.try_acquire() { Done } else { MustWait })
            }
            Op::Release if self.release() => (Law::Lock1, Answer(true)),
            Op::Release => (Law::Lock4, Answer(false)),
            Op::FreePermits => (Law::Lock1, Count(self.semaphore.free())),
            Op::TrySend(id, item) => {
                let outcome = self.send(id, item, false, call);
                call.reply.handed_back.extend((outcome != Done).then_some(item));
                (Law::Chan1, outcome)
            }
            Op::TryReceive(id) => (Law::Chan2, self.receive(id, call)),
            Op::Close(id, cause) => {
                call.next([Work::Settle(id)]);
                (Law::Chan3, Answer(self.channel_mut(id).close(cause)))
            }
            Op::CancelChannel(id, cause) => {
                self.after_close_by_cancel(id, call);
                (Law::Chan4, Answer(self.channel_mut(id).close(Some(cause))))
            }
            Op::DropSender(id, _) => {
                if count_down(&mut self.channels[usize::from(id)].senders) {
                    call.next([Work::Close { id, is_by_sender: true }, Work::Settle(id)]);
                }
                (Law::Chan3, Done)
            }
            Op::DropReceiver(id, _) => {
                if count_down(&mut self.channels[usize::from(id)].receivers) {
                    self.after_close_by_cancel(id, call);
                    call.next([Work::Close { id, is_by_sender: false }]);
                }
                (Law::Chan4, Done)
            }
            Op::IsClosed(id) => (Law::Chan3, Answer(self.channel(id).cause().is_some())),
            Op::IsDrained(id) => (Law::Chan3, Answer(self.channel(id).is_drained())),
            Op::SendWouldWait(id) => (Law::Chan1, Answer(self.channel(id).send_would_wait())),
            Op::ReceiveWouldWait(id) => (Law::Chan2, Answer(self.channel(id).receive_would_wait())),
            Op::Len(id) => (Law::Chan1, Count(self.channel(id).available())),
        };
        call.reply.outcome = outcome;
        law
    }

    /// False at the limit.
    fn release(&mut self) -> bool {
        let released = self.semaphore.release();
        if let Released::To((waiter, index)) = released {
            self.close_slot(waiter, Slot::Filled(Winner::Clause(index)));
        }
        released != Released::Surplus
    }

    /// What a call is told by a channel that is closed.
    pub(super) fn closed(&self, id: ChannelId) -> Outcome {
        Outcome::Closed(*self.channel(id).cause().expect("it is closed"))
    }

    /// Sends without waiting. `is_plain` says that the caller is neither a try nor a `select`.
    pub(super) fn send(
        &mut self,
        id: ChannelId,
        item: Item,
        is_plain: bool,
        call: &mut Call,
    ) -> Outcome {
        let drops_latest = self.channel(id).overflow() == Overflow::DropLatest;
        match self.channel_mut(id).try_send(item) {
            Sent::Full(_) => return Outcome::MustWait,
            Sent::Closed(_) => return self.closed(id),
            Sent::Buffered => {}
            Sent::To(place, served) => {
                self.serve(place, served);
                call.next([Work::Settle(id)]);
            }
            // The one element that Kotlin drops in silence (`CHAN-6`).
            Sent::Discarding(_) if self.is_kotlin() && drops_latest && !is_plain => {}
            Sent::Discarding(discarded) => call.undeliver(discarded),
        }
        Outcome::Done
    }

    /// Receives without waiting. If it has only a reservation yet, the next step gives the outcome.
    pub(super) fn receive(&mut self, id: ChannelId, call: &mut Call) -> Outcome {
        match self.channel_mut(id).try_receive() {
            Received::Empty => Outcome::MustWait,
            Received::Drained => self.closed(id),
            Received::Buffered(item) => {
                call.next([Work::Settle(id)]);
                Outcome::Element(item)
            }
            Received::From(sender, item) => {
                self.serve(sender, Served::Sent);
                call.next([Work::Settle(id)]);
                Outcome::Element(item)
            }
            Received::ReservedFrom(sender) => {
                self.serve(sender, Served::Sent);
                call.next([Work::UseReservation(id)]);
                Outcome::Pending
            }
        }
    }

    /// Serves the oldest waiter, unless the channel is settled.
    pub(super) fn serve_next(&mut self, id: ChannelId) -> Option<(Law, Place, Served<Item>)> {
        let (place, served) = self.channel_mut(id).serve_next()?;
        self.serve(place, served);
        let law = match served {
            Served::Sent | Served::Element(_) => Law::Chan2,
            Served::Drained => Law::Chan3,
            Served::Refused(_) => Law::Chan4,
            Served::Reservation | Served::News => Law::Rust15,
        };
        Some((law, place, served))
    }

    fn after_close_by_cancel(&self, id: ChannelId, call: &mut Call) {
        let order = if self.is_kotlin() { HookOrder::NewestFirst } else { HookOrder::OldestFirst };
        call.next([Work::MarkCancelled(id), Work::Discard(id), Work::Hook(order)]);
    }

    fn discard(&mut self, id: ChannelId, call: &mut Call) -> Law {
        match self.serve_next(id) {
            Some((_, (waiter, _), Served::Refused(item))) if self.is_kotlin() => {
                call.next([Work::TakeUnsent(waiter, item), Work::Discard(id)]);
            }
            Some(_) => call.next([Work::Discard(id)]),
            None => {
                if let Some(item) = self.channel_mut(id).discard_next() {
                    // The elements of the buffer are older than those of the senders.
                    call.undelivered.insert(call.from_buffer, item);
                    call.from_buffer += 1;
                    call.next([Work::Discard(id)]);
                }
            }
        }
        Law::Chan4
    }

    /// `None` if the sender has taken its element again, or has never brought it to the channel.
    fn take_unsent(&mut self, waiter: WaiterId, item: Item) -> Option<Item> {
        let future = self.waiter_mut(waiter).future.as_mut()?;
        let clauses = future.wait.clauses();
        let brings =
            |&index: &u8| matches!(clauses[usize::from(index)], Clause::Send(_, it) if it == item);
        let position = future.unsent.iter().position(|it| *it == item)?;
        (!future.to_join.iter().any(brings)).then(|| future.unsent.remove(position))
    }

    fn claim_for_cancellation(&mut self, waiter: WaiterId, call: &mut Call) -> Law {
        if self.slot(waiter) != Some(Slot::Open) {
            return Law::Can5;
        }
        self.close_slot(waiter, Slot::Claimed(Winner::Cancellation));
        call.next([Work::Fill(waiter, Winner::Cancellation)]);
        if self.is_kotlin() {
            for &item in self.future(waiter).unsent.iter().rev() {
                call.next([Work::TakeUnsent(waiter, item), Work::Hook(HookOrder::OldestFirst)]);
            }
        }
        self.law_of_leaving(waiter)
    }

    fn claim_for_clause(&mut self, oldest: Option<Place>, again: Work, call: &mut Call) -> Law {
        if let Some((waiter, index)) = oldest {
            self.close_slot(waiter, Slot::Claimed(Winner::Clause(index)));
            call.next([Work::Fill(waiter, Winner::Clause(index)), again]);
        }
        Law::Sel3
    }
}

/// True if that was the last.
fn count_down(handles: &mut u8) -> bool {
    *handles -= 1;
    *handles == 0
}
