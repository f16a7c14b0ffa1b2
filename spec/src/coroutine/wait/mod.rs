//! The one way to wait.
//!
//! A wait is some [sources](Source) and one slot, which the sources race to fill. The waiter's own
//! cancellation is a source like any other. A wait goes through these steps:
//!
//! 1. The call may *attempt* each source, and need not wait if one is ready.
//! 2. The wait *begins*, and each source *registers* in steps of its own.
//! 3. The waiter *suspends*, unless the slot has been filled meanwhile.
//! 4. One source *fills* the slot, at any point after it has registered, and all sources *withdraw*.
//! 5. The waiter *resumes*. If a cancellation replaces the value, the value is *given back* to its source.
//!
//! This file knows no kind of source. A new kind is a file beside it.

mod cancellation;
mod channel;
mod completion;
mod delay;
mod hook;
mod latch;
mod lock;
mod scope;
mod selection;
mod source;

use std::rc::Rc;

pub(crate) use hook::HookCall;
pub use hook::OnThrow;
pub use source::Awaited;
pub(crate) use source::{Step, Touch};

use super::erased::Erased;
use super::names::{HandlerRole, number};
use super::state::{Check, Resume, Work};
use super::transition::Transition;
use super::{Event, Stuck, World};
use crate::Law;
use crate::job::{Call, Exception, HandlerId, JobId, Node, Op, Trigger};
use cancellation::Cancellation;
use jobtree_eval::{Answer, Value};
use source::{Attempt, Source};

/// What a suspending call waits for.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Wait {
    /// In the order in which they register.
    sources: Rc<[Erased<dyn Source>]>,
    /// Whether the first source is the waiter's cancellation.
    is_cancellable: bool,
    /// Whether a cancellation replaces a value that fills the slot before the waiter suspends.
    is_prompt: bool,
}

/// A wait that has begun.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Suspension {
    pub wait: Wait,
    /// How many signals have been [counted](Transition::count_signal).
    signals: u32,
    /// Holds an answer only until the waiter's [`Work::Suspend`]. A later answer resumes the waiter
    /// instead.
    pub slot: Option<Filled>,
}

/// What a slot is filled with.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Filled {
    answer: Answer,
    /// The index of the source that handed over a value. None for an exception.
    giver: Option<u32>,
}

/// The right to fill the slot of one suspension.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Ticket {
    pub waiter: JobId,
    /// The waiter's [`serial`](super::state::Coroutine::serial) when the wait began.
    serial: u32,
    /// The index of the source that holds the ticket.
    source: u32,
    /// Tells apart the tickets of a source that registers in several places.
    part: u32,
}

/// How the thread that fills a slot gets a suspended waiter going.
#[derive(Clone, Copy)]
pub(super) enum Resumption {
    /// The waiter runs on this thread at once, and gets the answer whatever has happened to its job.
    InPlace,
    /// The waiter goes to its dispatcher. The checks are those of [`Work::Dispatch`].
    Dispatched(Check, Check),
}

impl Resumption {
    /// The usual way, with prompt cancellation (`CAN-4`).
    const PROMPT: Resumption = Resumption::Dispatched(Check::Value, Check::Nothing);
}

fn source(source: impl Source) -> Erased<dyn Source> {
    Erased(Rc::new(source))
}

impl Wait {
    /// A wait that ends when one of `others` fills the slot, or when the waiter is cancelled.
    fn cancellable(
        cancellation: Cancellation,
        others: impl IntoIterator<Item = Erased<dyn Source>>,
    ) -> Wait {
        let sources = std::iter::once(source(cancellation)).chain(others).collect();
        Wait { sources, is_cancellable: true, is_prompt: true }
    }

    /// What `step` of each source would touch.
    pub fn touches(
        &self,
        step: Step,
        world: &World,
        waiter: JobId,
    ) -> impl Iterator<Item = Touch<'_>> {
        self.sources.iter().map(move |source| source.touches(step, world, waiter))
    }

    /// A line for each thing that the waiter waits for. None if one of them is going to come.
    pub(super) fn why_stuck(&self, world: &World, waiter: JobId) -> Option<Vec<Stuck>> {
        let lines = self.sources.iter().map(|source| source.why_stuck(world, waiter));
        Some(lines.collect::<Option<Vec<_>>>()?.split_off(self.unmentioned()))
    }

    fn describe(&self) -> Vec<Awaited> {
        self.sources[self.unmentioned()..].iter().map(|source| source.describe()).collect()
    }

    /// How many of the first sources go without saying: the cancellation does, unless it is alone.
    fn unmentioned(&self) -> usize {
        usize::from(self.is_cancellable && self.sources.len() > 1)
    }
}

impl Ticket {
    /// The index of the ticket's source among those of its wait.
    pub fn source(self) -> usize {
        self.source as usize
    }
}

impl World {
    /// The wait that `ticket` was issued for, unless its slot has been filled.
    pub(crate) fn open_wait(&self, ticket: Ticket) -> Option<&Wait> {
        let waiter = self.coroutine(ticket.waiter);
        let suspension = waiter.suspension.as_ref()?;
        (waiter.serial == ticket.serial && suspension.slot.is_none()).then_some(&suspension.wait)
    }

    /// Whether the timer that holds `ticket` is kept as a timeout's is, and not as a delay's (`DISP-2`).
    pub(super) fn is_for_timeout(&self, ticket: Ticket) -> bool {
        self.source_of(ticket).is_some_and(|source| source.is_timeout())
    }

    fn source_of(&self, ticket: Ticket) -> Option<Erased<dyn Source>> {
        Some(self.open_wait(ticket)?.sources[ticket.source()].clone())
    }
}

/// The steps of a wait.
impl Transition<'_, '_> {
    pub fn attempt(&mut self, waiter: JobId, wait: Wait) {
        let mut first = Vec::new();
        for source in wait.sources.iter() {
            match source.attempt(self, waiter) {
                Attempt::Done => return,
                Attempt::MustWait(work) => first.extend(work),
            }
        }
        if first.is_empty() {
            return self.begin(waiter, wait);
        }
        self.do_next(first.into_iter().chain([Work::Begin(waiter, wait)]));
    }

    /// `CAN-6`: a cancellable wait begins even if its waiter is cancelled, and the cancellation
    /// then ends it.
    pub fn begin(&mut self, waiter: JobId, wait: Wait) {
        self.apply_if_cancelled(waiter, Law::Can6);
        self.begin_under(None, waiter, wait);
    }

    fn begin_under(&mut self, law: Option<Law>, waiter: JobId, wait: Wait) {
        self.emit(law, |_| Event::Waits(waiter, wait.describe()));
        self.do_next([Work::Suspend(waiter)]);
        for (index, source) in wait.sources.iter().enumerate().rev() {
            self.do_next(source.registration(self.ticket(waiter, index)));
        }
        self.world.edit(waiter).suspension = Some(Suspension { wait, signals: 0, slot: None });
    }

    pub fn register(&mut self, ticket: Ticket) {
        if let Some(source) = self.world.source_of(ticket) {
            source.register(self, ticket);
        }
    }

    /// `DISP-1`: a call whose slot is already filled goes on in place. If it is cancellable, a value is
    /// checked as if it had been queued (`CAN-4`).
    pub fn suspend(&mut self, job: JobId) {
        self.park(job);
        let suspension = self.world.edit(job).suspension.take_if(|it| it.slot.is_some());
        if let Some(Suspension { wait, slot: Some(Filled { answer, giver }), .. }) = suspension {
            let check = if wait.is_prompt { Check::Value } else { Check::Nothing };
            self.keep_sources(job, wait, giver);
            self.do_next([Work::Resume(Resume { job, answer: Some(answer), check })]);
        }
    }

    /// A timer or a listener has fired. `CAN-5`: one that comes after the slot was filled does nothing.
    pub fn signal(&mut self, ticket: Ticket, exception: Option<Exception>) {
        match self.world.source_of(ticket) {
            Some(source) => source.signal(self, ticket, exception),
            None => self.apply(Law::Can5),
        }
    }

    /// `CAN-5`: ends the wait of `ticket`, which must be open. Kotlin withdraws the sources in later
    /// steps, but nobody can tell, since they have nothing left to fill.
    fn fill(&mut self, ticket: Ticket, answer: Answer, resumption: Resumption) {
        let job = ticket.waiter;
        let suspension = self.world.edit(job).suspension.take().expect("the wait is open");
        // What the sources do as they withdraw comes before the waiter's dispatch.
        let below = self.thread.stack.len();
        for (index, source) in (0..).zip(suspension.wait.sources.iter()) {
            let own = if index == ticket.source {
                ticket
            } else {
                Ticket { source: index, part: 0, ..ticket }
            };
            if !source.withdraw(self, own, index == ticket.source) {
                // The stray ticket must not fill the slot of a later wait.
                self.world.edit(job).serial = ticket.serial + 1;
            }
        }
        let giver = answer.is_ok().then_some(ticket.source);
        if self.world.coroutine(job).parked.is_empty() {
            let slot = Some(Filled { answer, giver });
            self.world.edit(job).suspension = Some(Suspension { slot, ..suspension });
            return;
        }
        self.keep_sources(job, suspension.wait, giver);
        let resume = |check| Resume { job, answer: Some(answer), check };
        self.thread.stack.insert(
            below,
            match resumption {
                Resumption::InPlace => Work::Resume(resume(Check::Nothing)),
                Resumption::Dispatched(check, unqueued) => Work::Dispatch(resume(check), unqueued),
            },
        );
    }

    /// Keeps a wait that is over until its waiter resumes, if a source has anything to do then.
    /// Keeping every wait would tell apart states that have the same future.
    fn keep_sources(&mut self, waiter: JobId, wait: Wait, giver: Option<u32>) {
        if wait.touches(Step::Resume, self.world, waiter).any(|touch| touch != Touch::Nothing) {
            self.world.edit(waiter).parked.push(Work::EndOfWait { wait, giver });
        }
    }

    /// The waiter's code is back on this thread, and gets `answer`. `replaced` is the value that a
    /// cancellation took the place of, if one did.
    pub fn end_wait(&mut self, waiter: JobId, mut answer: Answer, replaced: Option<Value>) {
        let kept = self.thread.stack.pop_if(|work| matches!(work, Work::EndOfWait { .. }));
        let mut giver = None;
        if let Some(Work::EndOfWait { wait, giver: index }) = kept {
            let thrown = self.with_identity(&answer).err();
            match thrown
                .and_then(|thrown| wait.sources.iter().find_map(|it| it.salvage(self, thrown)))
            {
                Some(salvaged) => answer = salvaged,
                None => giver = index.map(|it| wait.sources[it as usize].clone()),
            }
        }
        self.emit(None, |this| Event::Continues(waiter, this.with_identity(&answer)));
        match (self.with_identity(&answer), giver) {
            (Err(exception), giver) => {
                self.throw(exception);
                giver
                    .zip(replaced)
                    .into_iter()
                    .for_each(|(source, value)| source.give_back(self, waiter, value));
            }
            // The rest of the library's call comes next, and that will answer.
            _ if !matches!(self.thread.stack.last(), Some(Work::Evaluate(_))) => {}
            (Ok(value), Some(source)) => source.hand_over(self, waiter, value),
            (Ok(_), None) => self.answer(answer),
        }
    }

    fn ticket(&self, waiter: JobId, source: usize) -> Ticket {
        let serial = self.world.coroutine(waiter).serial;
        Ticket { waiter, serial, source: source as u32, part: 0 }
    }
}

/// What sources build on.
impl Transition<'_, '_> {
    /// Has `job` signal `ticket`. `JOB-6`: a listener is a handler like any other, so it fires at once
    /// if its moment has passed.
    fn listen(&mut self, ticket: Ticket, job: JobId, trigger: Trigger) {
        let call = Call::listen(job, self.listener(ticket), trigger);
        if self.makes_list_for(&call) {
            return self.do_next([Work::Register(ticket)]);
        }
        self.at_once(call);
    }

    /// As [`listen`](Self::listen), for a source that registers in a single step.
    fn listen_in_one_step(&mut self, ticket: Ticket, job: JobId, trigger: Trigger) {
        let call = Call::listen(job, self.listener(ticket), trigger);
        self.makes_list_for(&call);
        self.at_once(call);
    }

    /// Undoes [`listen`](Self::listen). Gives false if the job is final, and will still fire (`JOB-6`).
    fn stop_listening(&mut self, ticket: Ticket, job: JobId) -> bool {
        let (handler, state) = (self.listener(ticket), &self.world.tree[job]);
        if !state.nodes.iter().any(|node| matches!(node, Node::Handler(id, _) if *id == handler)) {
            return true;
        }
        let is_in_time = !state.phase.is_final();
        if is_in_time {
            self.at_once(Call::new(Op::Dispose(job, handler)));
        }
        is_in_time
    }

    fn listener(&mut self, ticket: Ticket) -> HandlerId {
        HandlerId(number(&mut self.model.names.handlers, HandlerRole::Listener(ticket)))
    }

    /// For a source that needs several signals: counts this one, and gives the count.
    fn count_signal(&mut self, ticket: Ticket) -> usize {
        let suspension = self.world.edit(ticket.waiter).suspension.as_mut();
        let signals = &mut suspension.expect("the wait is open").signals;
        *signals += 1;
        *signals as usize
    }
}
