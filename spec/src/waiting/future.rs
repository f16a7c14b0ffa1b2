//! The steps of a future: it tries its clauses, joins their queues, and looks at its slot.
//!
//! A call that is alone is a `select` of one clause, but for the few places that tell them apart.

use super::machine::{Call, Work};
use super::op::{ChannelId, Clause, Op, Outcome, Wait, WaiterId};
use super::world::{Future, Place, Slot, Winner, World};
use super::{Role, Served};
use crate::Law;

impl Future {
    fn is_select(&self) -> bool {
        matches!(self.wait, Wait::Select(_))
    }

    fn is_stream(&self) -> bool {
        matches!(self.wait, Wait::Stream(_))
    }

    fn acquires(&self) -> bool {
        self.wait == Wait::One(Clause::Acquire)
    }

    fn sends_to_itself(&self) -> bool {
        let clauses = self.wait.clauses();
        let is_received = |id| clauses.contains(&Clause::Receive(id));
        clauses.iter().any(|clause| matches!(*clause, Clause::Send(id, _) if is_received(id)))
    }

    fn channel_of(&self, index: u8) -> ChannelId {
        match self.wait.clauses()[usize::from(index)] {
            Clause::Send(id, _) | Clause::Receive(id) => id,
            clause => unreachable!("no channel serves {clause}"),
        }
    }
}

impl World {
    pub(super) fn start(&mut self, waiter: WaiterId, wait: Wait, call: &mut Call) -> Law {
        self.waiter_mut(waiter).future = Some(Future {
            unsent: wait.items(),
            to_join: (0..wait.clauses().len() as u8).collect(),
            wait,
            slot: Slot::Unopened,
            has_restarted: false,
            is_suspended: false,
        });
        call.next([Work::Try(waiter, 0)]);
        self.law_of_waiting(waiter)
    }

    pub(super) fn poll(&mut self, waiter: WaiterId, call: &mut Call) -> Law {
        if !self.future(waiter).is_stream() {
            return self.look(waiter, true, call);
        }
        call.next([Work::Try(waiter, 0)]);
        Law::Rust15
    }

    pub(super) fn try_clause(&mut self, place: Place, call: &mut Call) -> Law {
        let ((waiter, index), clause) = (place, self.clause(place));
        let is_plain = !self.future(waiter).is_select();
        let ready_if = |is_ready| if is_ready { Outcome::Done } else { Outcome::MustWait };
        let (law, outcome) = match clause {
            Clause::Acquire => (Law::Lock1, ready_if(self.semaphore.try_acquire())),
            Clause::Send(id, item) => (Law::Chan1, self.send(id, item, is_plain, call)),
            Clause::Receive(id) => (Law::Chan2, self.receive(id, call)),
            Clause::Join => (Law::Sel3, ready_if(self.has_job_ended)),
            Clause::Timeout => (Law::Sel3, Outcome::MustWait),
        };
        let future = self.future_mut(waiter);
        let count = future.wait.clauses().len();
        if outcome != Outcome::MustWait {
            if let (Clause::Send(_, item), Outcome::Done) = (clause, outcome) {
                future.unsent.retain(|it| *it != item);
            }
            let tried = if future.has_restarted { count } else { usize::from(index) + 1 };
            self.win(place, outcome, tried, call);
        } else if usize::from(index) + 1 < count {
            call.next([Work::Try(waiter, index + 1)]);
        } else if future.slot != Slot::Unopened {
            // Only a stream tries while it has a slot.
            call.next([Work::Look { waiter, is_optional: false }]);
        } else if future.sends_to_itself() {
            self.end(waiter, Outcome::Misuse, 0, call);
            return Law::Sel1;
        } else {
            call.next([Work::Open(waiter)]);
        }
        law
    }

    pub(super) fn open(&mut self, waiter: WaiterId, call: &mut Call) -> Law {
        let was_cancelled = self.waiter(waiter).is_cancelled;
        self.future_mut(waiter).slot =
            if was_cancelled { Slot::Filled(Winner::Cancellation) } else { Slot::Open };
        call.next([Work::Join { waiter, was_cancelled }]);
        if was_cancelled { Law::Can6 } else { self.law_of_waiting(waiter) }
    }

    pub(super) fn join(
        &mut self,
        waiter: WaiterId,
        was_cancelled: bool,
        choice: usize,
        call: &mut Call,
    ) -> Law {
        let future = self.future(waiter);
        let (place, is_open) = ((waiter, future.to_join[choice]), future.slot == Slot::Open);
        let look = Work::Look { waiter, is_optional: !was_cancelled };
        if self.must_wait(self.clause(place)) {
            if is_open {
                self.enqueue(place);
            }
            let to_join = &mut self.future_mut(waiter).to_join;
            to_join.remove(choice);
            let is_last = to_join.is_empty();
            call.next([if is_last { look } else { Work::Join { waiter, was_cancelled } }]);
        } else if is_open || !future.is_select() {
            self.restart(waiter, call);
        } else {
            call.next([look]);
        }
        self.law_of_waiting(waiter)
    }

    fn must_wait(&self, clause: Clause) -> bool {
        match clause {
            Clause::Acquire => self.semaphore.free() == 0,
            Clause::Send(id, _) => self.channel(id).send_would_wait(),
            Clause::Receive(id) => self.channel(id).receive_would_wait(),
            Clause::Join => !self.has_job_ended,
            Clause::Timeout => true,
        }
    }

    fn enqueue(&mut self, place: Place) {
        let role = if self.future(place.0).is_stream() { Role::Watcher } else { Role::Receiver };
        match self.clause(place) {
            Clause::Acquire => self.semaphore.wait(place),
            Clause::Send(id, item) => self.channel_mut(id).wait(place, Role::Sender(item)),
            Clause::Receive(id) => self.channel_mut(id).wait(place, role),
            Clause::Join => self.joiners.push(place),
            Clause::Timeout => self.timers.push(place),
        }
    }

    fn restart(&mut self, waiter: WaiterId, call: &mut Call) {
        self.close_slot(waiter, Slot::Unopened);
        let future = self.future_mut(waiter);
        (future.to_join, future.has_restarted) =
            ((0..future.wait.clauses().len() as u8).collect(), true);
        call.next([Work::Try(waiter, 0)]);
    }

    pub(super) fn look(&mut self, waiter: WaiterId, does_look: bool, call: &mut Call) -> Law {
        let (future, leaving) = (self.future(waiter), self.law_of_leaving(waiter));
        let (law, count) = (self.law_of_waiting(waiter), future.wait.clauses().len());
        let (Slot::Filled(winner), true) = (future.slot, does_look) else {
            self.future_mut(waiter).is_suspended = true;
            call.reply.outcome = Outcome::Pending;
            return law;
        };
        let (index, outcome) = match winner {
            Winner::Clause(index) if !self.gives_way(waiter, winner) => (index, Outcome::Done),
            Winner::Served(..) if future.is_stream() => {
                self.restart(waiter, call);
                return Law::Rust15;
            }
            Winner::Served(index, served) if !self.gives_way(waiter, winner) => {
                let id = future.channel_of(index);
                let outcome = match served {
                    Served::Sent => Outcome::Done,
                    Served::Element(item) => Outcome::Element(item),
                    Served::Refused(_) | Served::Drained => self.closed(id),
                    Served::Reservation => {
                        call.next([Work::UseReservation(id)]);
                        Outcome::Pending
                    }
                    Served::News => unreachable!("only a stream waits as a watcher"),
                };
                (index, outcome)
            }
            _ => {
                self.give_back(waiter, call);
                self.end(waiter, Outcome::Cancelled, count, call);
                return leaving;
            }
        };
        self.win((waiter, index), outcome, count, call);
        if count > 1 { Law::Sel2 } else { law }
    }

    /// Whether the waiter throws its cancellation although it was served (`CAN-4`, `CHAN-5`, `RUST-15`).
    fn gives_way(&self, waiter: WaiterId, winner: Winner) -> bool {
        let future = self.future(waiter);
        let is_exception = !future.is_select()
            && matches!(winner, Winner::Served(_, Served::Refused(_) | Served::Drained));
        self.waiter(waiter).is_cancelled && (future.acquires() || self.is_kotlin() && !is_exception)
    }

    pub(super) fn drop_future(&mut self, waiter: WaiterId, call: &mut Call) -> Law {
        let (law, future) = (self.law_of_leaving(waiter), self.future_mut(waiter));
        // A select takes its elements back clause by clause, as a cancel takes them for Kotlin's hook.
        if future.slot == Slot::Claimed(Winner::Cancellation) && future.unsent.len() > 1 {
            call.reply.handed_back.push(future.unsent.remove(0));
            call.next([Work::Begin(Op::Drop(waiter))]);
            return law;
        }
        self.give_back(waiter, call);
        if matches!(self.future(waiter).wait, Wait::OwningSend(..)) {
            self.future_mut(waiter).unsent.drain(..).for_each(|item| call.undeliver(item));
        }
        self.end(waiter, Outcome::Done, 0, call);
        law
    }

    /// Passes on what a waiter was served with, and will not take.
    fn give_back(&self, waiter: WaiterId, call: &mut Call) {
        let future = self.future(waiter);
        match future.slot {
            Slot::Filled(Winner::Clause(_)) if future.acquires() => {
                call.next([Work::GiveBackPermit]);
            }
            Slot::Filled(Winner::Served(index, Served::Reservation)) => {
                call.next([Work::GiveBackReservation(future.channel_of(index))]);
            }
            Slot::Filled(Winner::Served(_, Served::Element(item))) => call.undeliver(item),
            _ => {}
        }
    }

    /// Ends a future with the outcome of one of its clauses.
    fn win(&mut self, place: Place, outcome: Outcome, tried: usize, call: &mut Call) {
        let (waiter, index) = place;
        if !self.is_kotlin() {
            call.todo.insert(0, Work::ExplainClosing(waiter, self.clause(place)));
        }
        call.reply.winner = self.future(waiter).is_select().then_some(index);
        self.end(waiter, outcome, tried, call);
    }

    /// Ends a future. Kotlin gives the hook the unsent elements of the clauses that it has `tried`, and the
    /// caller gets all others back (`CHAN-6`, `SEL-2`, `RUST-15`).
    fn end(&mut self, waiter: WaiterId, outcome: Outcome, tried: usize, call: &mut Call) {
        self.close_slot(waiter, Slot::Unopened);
        let future = self.waiter_mut(waiter).future.take().expect("the waiter has a future");
        let mut clauses = future.wait.clauses()[..tried].to_vec();
        let drops = |clause: &_| matches!(*clause, Clause::Send(id, _) if self.channel(id).overflow() != super::Overflow::Wait);
        clauses.retain(|clause| !(future.is_select() && drops(clause)));
        let forfeited = Wait::Select(clauses).items();
        for item in future.unsent {
            if self.is_kotlin() && forfeited.contains(&item) {
                call.undeliver(item);
            } else {
                call.reply.handed_back.push(item);
            }
        }
        call.reply.outcome = outcome;
    }

    fn law_of_waiting(&self, waiter: WaiterId) -> Law {
        match self.future(waiter) {
            future if future.acquires() => Law::Lock1,
            future if future.is_select() => Law::Sel1,
            _ => Law::Chan2,
        }
    }

    pub(super) fn law_of_leaving(&self, waiter: WaiterId) -> Law {
        if self.future(waiter).acquires() { Law::Lock2 } else { Law::Chan5 }
    }
}
