//! The one way to wait: some sources, one slot, and an action for a value that was not taken.
//!
//! ```text
//! source ──┐                    ┌── the waiter takes it
//! source ──┼──► slot ──► value ─┤
//! cancel ──┘                    └── or else `Purpose::undelivered` gets it
//! ```
//!
//! A [`Source`] registers, may try to fill the slot, and is withdrawn as the wait is dropped. The first
//! to claim the slot wins (`CAN-5`). The waiter's cancellation is a source that each wait has from
//! the start. Slot and purpose share one allocation, which is also the wait's entry in its job, and its timer.

mod cancellation;
mod elapsed;
mod joined;
#[expect(
    unsafe_code,
    reason = "its state points to waiters and elements that other threads remove"
)]
pub(crate) mod queue;

use std::future::poll_fn;
use std::task::{self, Poll, Waker, ready};

use cancellation::Cancellation;
pub(crate) use cancellation::CancellationWatch;
pub(crate) use elapsed::Elapsed;
pub(crate) use joined::{Final, Joined, OnFinal};

use crate::cell::{self, Filled, Signal, Slot};
use crate::dispatcher::TimerUse;
use crate::exception::{Exception, Result};
use crate::job::{Job, Resumer, Shared};
use crate::semantics::Safeguard;
use crate::turn::{current, overdue, waker};

/// What one kind of wait is for. Its methods do not unwind, but for the destructor of a value.
pub(crate) trait Purpose: Send + Sync + 'static {
    type Value: Send + 'static;

    /// What its timer is for, if it has one. Only a delay resumes its waiter in place (`DISP-2`).
    const TIMER: TimerUse = TimerUse::Delay;

    /// Whether a value is something that the waiter would miss (`RUST-9`).
    fn carries_value(&self) -> bool {
        false
    }

    /// The waiter's cancellation has won the slot. Returns what the wait throws.
    fn cancelled(&self, _waiter: &Job, cancellation: Exception) -> Exception {
        cancellation
    }

    /// A value won the slot, and the waiter will not get it: the wait was dropped, or throws its
    /// cancellation all the same (`CAN-4`).
    fn undelivered(&self, value: Self::Value, _found_by: Finder<'_>) {
        drop(value);
    }

    /// The value that [`Elapsed`] gives, if that is one of its sources.
    fn elapsed(&self) -> Option<Self::Value> {
        None
    }

    /// The value that a signal stands for, if it has a source that gives one. Such a value is never
    /// undelivered, since the signal stays in the slot for that source to read.
    fn signalled(&self, _: Signal) -> Self::Value {
        unreachable!("only a wait in a queue is given a signal")
    }
}

/// Who has found that a value is undelivered.
#[derive(Clone, Copy)]
pub(crate) enum Finder<'a> {
    /// The waiter left between that source's claim and its fill.
    Source,
    /// The waiter, with the job that can cancel the wait.
    Waiter(Option<&'a Job>),
}

/// Something that can end a wait.
pub(crate) trait Source<P: Purpose> {
    /// Dropping it withdraws the source.
    type Registration;

    /// Has the slot filled when the time comes, which may be now.
    fn register(self, suspension: &Shared<Suspension<P>>) -> Self::Registration;
}

/// Several sources of one kind, which register in order.
pub(crate) struct Each<I>(pub(crate) I);

impl<P: Purpose, S: Source<P>, I: Iterator<Item = S>> Source<P> for Each<I> {
    type Registration = Vec<S::Registration>;

    fn register(self, suspension: &Shared<Suspension<P>>) -> Self::Registration {
        self.0.map(|source| source.register(suspension)).collect()
    }
}

/// What a wait shares with its sources.
pub(crate) struct Suspension<P: Purpose> {
    slot: Slot<Result<P::Value>>,
    pub(crate) purpose: P,
}

/// The right to end a wait.
#[must_use = "the waiter is never resumed unless the slot is filled"]
pub(crate) struct Claim<'a, P: Purpose>(cell::Claim<'a, Result<P::Value>>, &'a P);

impl<P: Purpose> Suspension<P> {
    /// `None` if another source came first, or the wait has been dropped.
    #[inline]
    pub(crate) fn claim(&self) -> Option<Claim<'_, P>> {
        Some(Claim(self.slot.claim()?, &self.purpose))
    }

    /// Ends the wait with `result`, unless it is too late for that.
    #[inline]
    pub(crate) fn try_fill(&self, result: Result<P::Value>, by: Resumer) {
        self.claim().into_iter().zip([result]).for_each(|(claim, result)| claim.fill(result, by));
    }
}

impl<P: Purpose> Claim<'_, P> {
    pub(crate) fn fill(self, result: Result<P::Value>, by: Resumer) {
        match self.0.fill(result) {
            Filled::ForWaiter(sleeper) => sleeper.into_iter().for_each(|it| waker::wake(it, by)),
            Filled::Unwanted(result) => give_back(self.1, result, Finder::Source),
        }
    }
}

fn give_back<P: Purpose>(purpose: &P, untaken: Result<P::Value>, found_by: Finder<'_>) {
    // The panic hook has shown what a value's destructor throws.
    drop(untaken.map(|value| Exception::catch(|| purpose.undelivered(value, found_by))));
}

/// The waiting side, with the registrations `R` of its sources. Dropping it withdraws them all.
pub(crate) struct Wait<P: Purpose, R = ()> {
    /// It is dropped first, so a source that is being withdrawn finds the slot closed.
    waiter: Waiter<P>,
    sources: R,
}

struct Waiter<P: Purpose> {
    suspension: Shared<Suspension<P>>,
    /// `None` if nothing can cancel the wait.
    cancellation: Option<Cancellation>,
    has_waited: bool,
    has_left: bool,
    has_given_seats: bool,
}

impl<P: Purpose> Wait<P> {
    /// If the calling coroutine is cancelled already, the slot is filled at once (`CAN-6`).
    #[inline]
    pub(crate) fn begin(purpose: P) -> Self {
        current::with_job(|job| Self::begin_in(job, || purpose, None))
    }

    /// As [`Self::begin`], and if it can, the wait has `waker` from the start. It then [has
    /// waited](Self::has_waited), and its waiter is pending without a poll, which saves two exchanges.
    #[inline(always)]
    pub(crate) fn begin_asleep(purpose: impl FnOnce() -> P, waker: &Waker) -> Self {
        current::with_job(|job| {
            let needs_poll =
                job.is_some_and(|job| !job.is_active() || overdue::needs_shield(job, waker));
            Self::begin_in(job, purpose, (!needs_poll).then(|| waker::keep(waker)))
        })
    }

    /// The purpose is made once there is room for it, so that a large one is not copied.
    #[inline(always)]
    fn begin_in(job: Option<&Job>, purpose: impl FnOnce() -> P, sleeper: Option<Waker>) -> Self {
        let has_waited = sleeper.is_some();
        let suspension = || Suspension { slot: Slot::with_sleeper(sleeper), purpose: purpose() };
        let (suspension, cancellation) = match job {
            Some(job) => Cancellation::in_turn_of(job, suspension),
            None => (Shared::unlisted(suspension()), None),
        };
        Self {
            waiter: Waiter {
                suspension,
                cancellation,
                has_waited,
                has_left: false,
                has_given_seats: false,
            },
            sources: (),
        }
    }

    pub(crate) fn uncancellable(purpose: P) -> Self {
        Self::begin_in(None, || purpose, None)
    }

    /// For a waiter that is not in a turn of `job`.
    fn begin_outside_turn(job: &Job, purpose: P) -> Self {
        let (suspension, cancellation) =
            Cancellation::outside_turn_of(job, Suspension { slot: Slot::new(), purpose });
        Self {
            waiter: Waiter {
                suspension,
                cancellation,
                has_waited: false,
                has_left: false,
                has_given_seats: false,
            },
            sources: (),
        }
    }
}

impl<P: Purpose, R> Wait<P, R> {
    /// Adds a source.
    #[inline]
    pub(crate) fn or<S: Source<P>>(self, source: S) -> Wait<P, (R, S::Registration)> {
        let registration = source.register(&self.waiter.suspension);
        Wait { waiter: self.waiter, sources: (self.sources, registration) }
    }

    /// For a source whose registration must outlive the wait, or is kept elsewhere.
    #[inline]
    pub(crate) fn suspension(&self) -> &Shared<Suspension<P>> {
        &self.waiter.suspension
    }

    /// Refuses any later value, as dropping it would.
    pub(crate) fn close(&mut self) -> &Suspension<P> {
        self.waiter.leave();
        &self.waiter.suspension
    }

    #[inline]
    pub(crate) fn has_waited(&self) -> bool {
        self.waiter.has_waited
    }

    pub(crate) fn sources(&mut self) -> &mut R {
        &mut self.sources
    }

    /// The job whose cancellation ends the wait.
    pub(crate) fn job(&self) -> Option<&Job> {
        self.waiter.job()
    }

    #[inline]
    pub(crate) fn poll(&mut self, context: &task::Context<'_>) -> Poll<Result<P::Value>> {
        self.waiter.poll(context.waker())
    }

    pub(crate) fn result(&mut self) -> impl Future<Output = Result<P::Value>> {
        poll_fn(|context| self.poll(context))
    }
}

impl<P: Purpose> Waiter<P> {
    fn job(&self) -> Option<&Job> {
        self.cancellation.as_ref().map(|it| &it.job)
    }

    fn poll(&mut self, waker: &Waker) -> Poll<Result<P::Value>> {
        let has_waited = std::mem::replace(&mut self.has_waited, true);
        let Suspension { slot, purpose } = &*self.suspension;
        let job = self.cancellation.as_ref().map(|it| &it.job);
        let to_shield = job.filter(|job| overdue::needs_shield(job, waker) && !slot.is_filled());
        let poll = |waker: &Waker| slot.poll(|| waker::keep(waker));
        let filled = ready!(overdue::shielding(to_shield, (waker, Resumer::Foreign), poll));
        self.has_left = true;
        let value = filled.unwrap_or_else(|signal| Ok(purpose.signalled(signal)))?;
        // MUTANT: queued-value-replaced
        let may_replace = |job: &&Job| !(purpose.carries_value() && job.has(Safeguard::KeepValues));
        // A value gives way to a cancellation that came while it was on its way (`CAN-4`).
        if !(has_waited && current::resumed_in_place())
            && let Some(job) = job.filter(may_replace)
            && let Err(cancellation) = job.ensure_active()
        {
            purpose.undelivered(value, Finder::Waiter(Some(job)));
            return Poll::Ready(Err(cancellation));
        }
        Poll::Ready(Ok(value))
    }

    #[inline]
    fn leave(&mut self) {
        if !std::mem::replace(&mut self.has_left, true)
            && let Some(untaken) = self.suspension.slot.leave()
        {
            // MUTANT: dropped-wait-keeps-value
            give_back(&self.suspension.purpose, untaken, Finder::Waiter(self.job()));
        }
    }
}

impl<P: Purpose> Drop for Waiter<P> {
    fn drop(&mut self) {
        self.leave();
        if let Some(Cancellation { job, place }) = &self.cancellation {
            job.withdraw(&self.suspension, *place);
        }
    }
}
