//! The clauses of a `select`, as one source. A plain acquire, send or receive is one of a single clause.
//!
//! Kotlin lets nobody choose a `select` until all its clauses are registered, so that is one step here. The
//! prelude has tried each clause before, in a step of its own (`SEL-1`).

use std::rc::Rc;

use super::channel::Sequel;
use super::hook::OnThrow;
use super::{Attempt, Awaited, Cancellation, Resumption, Source, Ticket, Wait, source};
use crate::Law;
use crate::coroutine::state::{Check, TimerAction, Work};
use crate::coroutine::timers::NEVER;
use crate::coroutine::transition::Transition;
use crate::coroutine::{Loss, Stuck, World};
use crate::job::{Exception, JobId, Trigger};
use crate::waiting::{Role, Served};
use jobtree_eval::{Answer, Cell, Clause, Ending, Throws, Value};

#[derive(Debug, PartialEq, Eq, Hash)]
struct Selection {
    clauses: Rc<[Clause]>,
    /// False for a plain call.
    is_select: bool,
}

impl Transition<'_, '_> {
    pub fn select(&mut self, waiter: JobId, clauses: Rc<[Clause]>, is_select: bool) {
        let wait =
            Wait::cancellable(Cancellation::default(), [source(Selection { clauses, is_select })]);
        self.do_next([Work::Attempt(waiter, wait)]);
    }

    /// Ends a wait as its channel has decided.
    pub(super) fn serve_waiter(&mut self, ticket: Ticket, id: Cell, served: Served<Value>) {
        let source =
            self.world.source_of(ticket).expect("a waiter leaves its queues as its wait ends");
        let selection: &Selection = source.downcast().expect("only this source waits in a channel");
        let clause = ticket.part as usize;
        let ending = match served {
            Served::Sent => Ending::Done(Value::Unit),
            Served::Element(element) => Ending::Done(element),
            // It is to try again when it runs, and then uses its reservation.
            Served::Reservation => Ending::Failed,
            Served::Refused(_) => Ending::Closed(self.send_exception(id)),
            Served::Drained => self.drained(id),
            Served::News => unreachable!("a Kotlin program has no stream"),
        };
        let resumption = selection.resumption(self, clause, &ending);
        self.fill(ticket, selection.answer(clause, ending), resumption);
    }
}

impl Selection {
    /// A plain send throws, and all else leaves that to the prelude.
    fn answer(&self, clause: usize, ending: Ending) -> Answer {
        match (ending, &self.clauses[clause]) {
            (Ending::Closed(Value::Exception(thrown)), Clause::Send(..)) if !self.is_select => {
                Err(thrown)
            }
            (ending, _) => Ok(ending.of_clause(clause)),
        }
    }

    /// Whether a cancellation may still replace this ending (`CHAN-5`, `RUST-15`).
    fn resumption(&self, transition: &Transition, clause: usize, ending: &Ending) -> Resumption {
        let is_kept = match (&self.clauses[clause], ending) {
            (Clause::Acquire(..), _) => false,
            _ if transition.has_safeguards() => true,
            (Clause::Receive(_, Throws::WhenClosed), Ending::Closed(_)) => true,
            (Clause::Receive(_, Throws::OnlyCause), Ending::Closed(cause)) => *cause != Value::Null,
            _ => false,
        };
        if is_kept {
            Resumption::Dispatched(Check::Nothing, Check::Nothing)
        } else {
            Resumption::PROMPT
        }
    }

    /// Makes the first clause that is ready.
    fn try_each(
        &self,
        transition: &mut Transition,
        waiter: JobId,
        sequel: &mut Sequel,
    ) -> Option<(usize, Ending)> {
        let done = |is_ready| if is_ready { Ending::Done(Value::Unit) } else { Ending::Failed };
        self.clauses.iter().enumerate().find_map(|(index, clause)| {
            let ending = match clause {
                Clause::Acquire(id, owner) => done(transition.try_acquire(*id, owner.clone())),
                Clause::Send(id, element) => {
                    let ending = transition.try_send(*id, element.clone(), !self.is_select, sequel);
                    match ending {
                        Ending::Closed(_) if self.is_select => {
                            transition.forfeit(*id, element, waiter, sequel)
                        }
                        Ending::Closed(_) if !transition.has_safeguards() => {
                            transition.give_to_hook(
                                *id,
                                element.clone(),
                                OnThrow::ToCaller,
                                sequel,
                            );
                        }
                        _ => {}
                    }
                    ending
                }
                Clause::Receive(id, _) => transition.try_receive(*id, sequel),
                Clause::Join(job) => done(transition.world.tree[JobId(job.id)].phase.is_final()),
                Clause::Timeout(_) => Ending::Failed,
            };
            (ending != Ending::Failed).then_some((index, ending))
        })
    }

    /// `SEL-2`, `CHAN-6`: each send but the winner gives up its element.
    fn forfeit_all_but(
        &self,
        transition: &mut Transition,
        winner: Option<usize>,
        waiter: JobId,
        sequel: &mut Sequel,
    ) {
        for (_, clause) in self.clauses.iter().enumerate().filter(|(it, _)| Some(*it) != winner) {
            if self.is_select {
                transition.apply(Law::Sel2);
            }
            if let Clause::Send(id, element) = clause {
                transition.forfeit(*id, element, waiter, sequel);
            }
        }
    }

    /// The index and the time of the timeout that comes first.
    fn timeout(&self) -> Option<(u32, i64)> {
        let timeouts = (0..).zip(self.clauses.iter()).filter_map(|(index, clause)| match *clause {
            Clause::Timeout(time) if time < NEVER => Some((index, time)),
            _ => None,
        });
        timeouts.min_by_key(|&(_, time)| time)
    }

    fn parts(&self, ticket: Ticket) -> impl Iterator<Item = (Ticket, &Clause)> {
        (0..)
            .zip(self.clauses.iter())
            .map(move |(part, clause)| (Ticket { part, ..ticket }, clause))
    }
}

impl Source for Selection {
    fn describe(&self) -> Awaited {
        let words = match self.clauses.first() {
            Some(Clause::Acquire(..)) => "a wait for a lock",
            Some(Clause::Send(..)) if !self.is_select => "send",
            Some(Clause::Receive(..)) if !self.is_select => "receive",
            _ => "select",
        };
        Awaited::plain(words)
    }

    fn why_stuck(&self, world: &World, _: JobId) -> Option<Stuck> {
        match &*self.clauses {
            _ if self.timeout().is_some() => None,
            [Clause::Acquire(id, _)] => Some(world.why_locked(*id)),
            clauses => {
                Some(Stuck::in_clauses(clauses, self.is_select, |id| world.channel(id).landmark))
            }
        }
    }

    fn is_timeout(&self) -> bool {
        true
    }

    /// `LOCK-2`, `CHAN-5`, `SEL-1`: a call that need not wait ignores its caller's cancellation.
    fn attempt(&self, transition: &mut Transition, waiter: JobId) -> Attempt {
        let mut sequel = Sequel::default();
        let Some((winner, ending)) = self.try_each(transition, waiter, &mut sequel) else {
            return Attempt::MustWait(None);
        };
        self.forfeit_all_but(transition, Some(winner), waiter, &mut sequel);
        transition.do_next([Work::AnswerUnlessThrown(self.answer(winner, ending), None)]);
        transition.follow_with(sequel);
        Attempt::Done
    }

    fn register(&self, transition: &mut Transition, ticket: Ticket) {
        if self.is_select {
            transition.apply(Law::Sel1);
        }
        let mut sequel = Sequel::default();
        if let Some((winner, ending)) = self.try_each(transition, ticket.waiter, &mut sequel) {
            let resumption = self.resumption(transition, winner, &ending);
            transition.fill(
                Ticket { part: winner as u32, ..ticket },
                self.answer(winner, ending),
                resumption,
            );
            return transition.follow_with(sequel.reporting_to(ticket.waiter));
        }
        for (ticket, clause) in self.parts(ticket) {
            match clause {
                Clause::Acquire(id, owner) => {
                    transition.wait_for_permit(*id, ticket, owner.clone())
                }
                Clause::Send(id, element) => {
                    transition.wait_on_channel(*id, ticket, Role::Sender(element.clone()))
                }
                Clause::Receive(id, _) => transition.wait_on_channel(*id, ticket, Role::Receiver),
                Clause::Join(job) => {
                    transition.listen_in_one_step(ticket, JobId(job.id), Trigger::Completion)
                }
                Clause::Timeout(_) => {}
            }
        }
        if let Some((part, time)) = self.timeout() {
            transition.set_timer(time, TimerAction::Signal(Ticket { part, ..ticket }));
        }
    }

    fn signal(&self, transition: &mut Transition, ticket: Ticket, _: Option<Exception>) {
        transition.apply(Law::Sel3);
        let (clause, ending) = (ticket.part as usize, Ending::Done(Value::Unit));
        let resumption = self.resumption(transition, clause, &ending);
        transition.fill(ticket, self.answer(clause, ending), resumption);
    }

    fn withdraw(&self, transition: &mut Transition, winner: Ticket, has_won: bool) -> bool {
        let mut has_all = true;
        for (ticket, clause) in self.parts(winner).filter(|(it, _)| !has_won || *it != winner) {
            match clause {
                Clause::Acquire(id, owner) => {
                    transition.apply(Law::Lock2);
                    transition.stop_waiting_for_permit(*id, ticket, owner.clone());
                }
                Clause::Send(id, _) | Clause::Receive(id, _) => {
                    transition.apply(if has_won { Law::Sel2 } else { Law::Chan5 });
                    transition.channel(*id).state.withdraw(&ticket);
                }
                Clause::Join(job) => has_all &= transition.stop_listening(ticket, JobId(job.id)),
                Clause::Timeout(_)
                    if self.timeout().is_some_and(|(part, _)| part == ticket.part) =>
                {
                    has_all &= transition.cancel_timer(TimerAction::Signal(ticket));
                }
                Clause::Timeout(_) => {}
            }
        }
        if !has_won {
            let mut sequel = Sequel::default();
            self.forfeit_all_but(transition, None, winner.waiter, &mut sequel);
            transition.follow_with(sequel);
        }
        has_all
    }

    fn hand_over(&self, transition: &mut Transition, waiter: JobId, value: Value) {
        let ((winner, mut ending), mut sequel) =
            (Ending::read(&value).expect("it gave this"), Sequel::default());
        if let (Ending::Failed, Clause::Receive(id, _)) = (&ending, &self.clauses[winner]) {
            ending = transition.use_reservation(*id, &mut sequel);
        }
        self.forfeit_all_but(transition, Some(winner), waiter, &mut sequel);
        transition.answer(Ok(ending.of_clause(winner)));
        transition.follow_with(sequel);
    }

    fn give_back(&self, transition: &mut Transition, waiter: JobId, value: Value) {
        let ((winner, ending), mut sequel) =
            (Ending::read(&value).expect("it gave this"), Sequel::default());
        self.forfeit_all_but(transition, Some(winner), waiter, &mut sequel);
        match (&self.clauses[winner], ending) {
            (Clause::Acquire(id, _), _) => {
                transition.apply(Law::Lock2);
                transition.release(*id, |_, _| ());
            }
            (Clause::Receive(id, _), Ending::Done(element)) => {
                transition.apply(Law::Chan5);
                transition.note_loss(*id, &element, Loss::ReceiverCancelled);
                transition.forfeit(*id, &element, waiter, &mut sequel);
            }
            _ => {}
        }
        transition.follow_with(sequel);
    }
}
