//! A cancellable wait: one slot that a resume and the waiter's cancellation race to fill (`CAN-5`).

use std::task::{self, Poll, Waker, ready};

use super::finish::instead_of;
use super::slot::Slot;
use super::{current, overdue};
use crate::exception::{Exception, Result};
use crate::job::{Job, Listener, Notice, Registration, Resumer, Shared, Trigger};
use crate::semantics::Safeguard;

/// What one kind of wait adds to the slot. Its methods do not unwind.
pub(super) trait Hooks: Send + Sync + 'static {
    /// Whether the slot can hold something that the waiter would miss (`RUST-9`).
    const CARRIES_VALUE: bool = false;

    /// The waiter's cancellation has won the slot. Returns what the wait throws.
    fn cancelled(&self, _waiter: &Job, cancellation: Exception) -> Exception {
        cancellation
    }

    /// A value won the slot, and the waiter throws its cancellation all the same (`CAN-4`).
    fn value_discarded(&self, _waiter: &Job) {}
}

impl Hooks for () {}

/// Lives in a node of the waiter's job, whose cancelling walk meets it in order (`CAN-1`).
pub(super) struct Suspension<T, H> {
    pub(super) slot: Slot<Result<T>>,
    pub(super) hooks: H,
}

impl<T: Send + 'static, H: Hooks> Listener for Suspension<T, H> {
    fn notify(&self, Notice { job, phase, cause }: Notice<'_>) {
        if let Some(claim) = self.slot.claim() {
            let thrown = self.hooks.cancelled(job, job.cancellation_from(phase, cause));
            claim.fill(Err(thrown), Resumer::Library);
        }
    }
}

/// The waiting side. Dropping it takes the suspension out of the job's list.
pub(super) struct Waiting<T, H> {
    place: Place<Suspension<T, H>>,
    has_waited: bool,
}

enum Place<L> {
    InJob(Registration<L>),
    /// The caller is no coroutine, so nothing can cancel it.
    Outside(Shared<L>),
}

impl<T, H> Waiting<T, H> {
    pub(super) fn suspension(&self) -> &Shared<Suspension<T, H>> {
        match &self.place {
            Place::InJob(registration) => &registration.listener,
            Place::Outside(suspension) => suspension,
        }
    }

    pub(super) fn waiter(&self) -> Option<&Job> {
        match &self.place {
            Place::InJob(registration) => Some(&registration.job),
            Place::Outside(_) => None,
        }
    }
}

impl<T: Send + 'static, H: Hooks> Waiting<T, H> {
    /// If the calling coroutine is cancelled already, the slot is filled at once (`CAN-6`).
    pub(super) fn begin(hooks: H) -> Self {
        current::with_job(|waiter| Self::under(waiter, hooks))
    }

    pub(super) fn under(waiter: Option<&Job>, hooks: H) -> Self {
        let suspension = Suspension { slot: Slot::new(), hooks };
        let place = match waiter {
            Some(job) => Place::InJob(job.listen(Trigger::Cancelling, suspension)),
            None => Place::Outside(Shared::unlisted(suspension)),
        };
        Self { place, has_waited: false }
    }

    pub(super) fn poll(&mut self, context: &task::Context<'_>) -> Poll<Result<T>> {
        let has_waited = std::mem::replace(&mut self.has_waited, true);
        let slot = &self.suspension().slot;
        let to_shield = self
            .waiter()
            .filter(|waiter| overdue::needs_shield(waiter, context.waker()) && !slot.is_filled());
        // SAFETY: there is one `Waiting` for each slot.
        let poll = |waker: &Waker| unsafe { slot.poll(waker) };
        let filled =
            ready!(overdue::shielding(to_shield, (context.waker(), Resumer::Foreign), poll));
        let value = filled?;
        // MUTANT: queued-value-replaced
        let may_replace = |waiter: &&Job| !(H::CARRIES_VALUE && waiter.has(Safeguard::KeepValues));
        // A value gives way to a cancellation that came while it was on its way (`CAN-4`).
        if !(has_waited && current::resumed_in_place())
            && let Some(waiter) = self.waiter().filter(may_replace)
            && let Err(cancellation) = waiter.ensure_active()
        {
            self.suspension().hooks.value_discarded(waiter);
            return Poll::Ready(instead_of(value, cancellation));
        }
        Poll::Ready(Ok(value))
    }

    pub(super) fn wait(&mut self) -> impl Future<Output = Result<T>> {
        std::future::poll_fn(|context| self.poll(context))
    }
}

impl<T, H> Drop for Waiting<T, H> {
    fn drop(&mut self) {
        // SAFETY: there is one `Waiting` for each slot.
        unsafe { self.suspension().slot.stop_waiting() };
        if let Place::InJob(registration) = &self.place {
            registration.dispose();
        }
    }
}
