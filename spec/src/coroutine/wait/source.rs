//! The one trait that a waitable object implements.

use super::Ticket;
use crate::Law;
use crate::coroutine::erased::DynEq;
use crate::coroutine::state::Work;
use crate::coroutine::transition::Transition;
use crate::coroutine::{Stuck, World};
use crate::job::{Exception, JobId};
use jobtree_eval::{Answer, Value};

/// Something that can end a wait: a timer, a job's completion, the waiter's cancellation.
///
/// A source never changes. State that waiters share, such as a queue of tickets, belongs in an
/// [object](Transition::new_object). Each method that takes a [`Transition`] runs within one atomic step.
pub(in crate::coroutine) trait Source: DynEq {
    /// What a trace says that the waiter waits for.
    fn describe(&self) -> Awaited;

    /// Why this source will not end the wait unless some other coroutine acts. None if it will.
    fn why_stuck(&self, world: &World, waiter: JobId) -> Option<Stuck>;

    /// What `step` would touch in `world`. A source that does not say is interleaved with everything,
    /// which can only cost states. One that says too little loses outcomes, which the row
    /// `spec-reduction` looks for.
    fn touches(&self, _step: Step, _world: &World, _waiter: JobId) -> Touch<'_> {
        Touch::Anything
    }

    /// Whether its timer, if it has one, is kept as a timeout's is (`DISP-2`).
    fn is_timeout(&self) -> bool {
        false
    }

    /// Tries to do the call without waiting.
    fn attempt(&self, _: &mut Transition, _waiter: JobId) -> Attempt {
        Attempt::MustWait(None)
    }

    /// The steps that hand `ticket` to whoever is to fill the slot.
    fn registration(&self, ticket: Ticket) -> Vec<Work> {
        vec![Work::Register(ticket)]
    }

    /// Does a [`Work::Register`], while the wait is open. It may [fill](Transition::fill) the slot at once.
    fn register(&self, _: &mut Transition, _: Ticket) {}

    /// A timer or a [listener](Transition::listen) that holds `ticket` has fired, while the wait is open.
    /// A listener brings its job's exception.
    fn signal(&self, _: &mut Transition, _: Ticket, _: Option<Exception>) {}

    /// The slot is being filled, by this source or another. Takes back what was registered, which may
    /// be nothing yet. Gives false if a copy of `ticket` is out of reach, and may still be used.
    fn withdraw(&self, _: &mut Transition, ticket: Ticket, has_won: bool) -> bool;

    /// The waiter is about to run and throw `thrown`. The source may give it another answer.
    fn salvage(&self, _: &mut Transition, _thrown: Exception) -> Option<Answer> {
        None
    }

    /// This source filled the slot with `value`, and now answers the waiter's call.
    fn hand_over(&self, transition: &mut Transition, _waiter: JobId, value: Value) {
        transition.answer(Ok(value));
    }

    /// This source filled the slot with `value`, and the waiter throws instead of taking it (`CAN-4`).
    fn give_back(&self, _: &mut Transition, _waiter: JobId, _value: Value) {}
}

/// The result of [`Source::attempt`].
pub(in crate::coroutine) enum Attempt {
    /// The source has answered the call, or has queued work that will.
    Done,
    /// The wait must begin, after this work if there is any.
    MustWait(Option<Work>),
}

/// What a source does, for [`Source::touches`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Step {
    /// [`Source::attempt`].
    Attempt,
    /// [`Source::register`].
    Register,
    /// Waiting, once registered. It touches whatever can make the source fill the slot.
    Pend,
    /// [`Source::signal`].
    Signal,
    /// [`Source::withdraw`].
    Withdraw,
    /// [`Source::salvage`], [`Source::hand_over`] and [`Source::give_back`]. None is called if this touches nothing.
    Resume,
}

/// What a step depends on or changes, beyond the waiter's own thread.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Touch<'a> {
    /// The step conflicts with every other.
    Anything,
    /// No other thread can tell when the step is taken, or change what comes of it.
    Nothing,
    /// The step fills the slot, so it races with the other sources of its wait.
    Slot,
    /// The step reads whether the waiter is active.
    WaiterFlags,
    /// As `Nothing`, provided that the waiter is never cancelled.
    WaiterCancellation,
    /// The step reads the clock that keeps the waiter's timers.
    Clock,
    /// The step reads the results of these jobs.
    Results(&'a [JobId]),
}

/// One thing that a call waits for, as a trace tells it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Awaited {
    /// The words for it, such as `delay(5)` or `join of `.
    pub words: String,
    /// The job whose name follows those words.
    pub job: Option<JobId>,
    /// The jobs whose results the call hands to its caller.
    pub results: Vec<JobId>,
    /// The law by which the call throws a failure of one of those jobs.
    pub law: Option<Law>,
}

impl Awaited {
    /// Something that involves no job.
    pub(in crate::coroutine) fn plain(words: impl Into<String>) -> Awaited {
        Awaited { words: words.into(), ..Awaited::default() }
    }
}
