//! The waiter's cancellation, as a source of its waits.

use std::convert::Infallible;
use std::task::{self, Poll};

use super::{Purpose, Suspension, Wait};
use crate::exception::Result;
use crate::job::{Job, Listener, Notice, Resumer, Shared, Trigger, WaitPlace};
use crate::turn::{current, waker};

/// Where the job's cancelling walk will meet a wait, in the order of its entries (`CAN-1`).
pub(super) struct Cancellation {
    pub(super) job: Job,
    pub(super) place: WaitPlace,
}

type Registered<P> = (Shared<Suspension<P>>, Option<Cancellation>);

impl Cancellation {
    #[inline(always)]
    pub(super) fn in_turn_of<P: Purpose>(
        job: &Job,
        suspension: impl FnOnce() -> Suspension<P>,
    ) -> Registered<P> {
        let (suspension, place) = job.listen_in_turn(suspension);
        (suspension, Some(Self { job: job.clone(), place }))
    }

    pub(super) fn outside_turn_of<P: Purpose>(
        job: &Job,
        suspension: Suspension<P>,
    ) -> Registered<P> {
        let suspension = job.listen(Trigger::Cancelling, suspension);
        (suspension, Some(Self { job: job.clone(), place: WaitPlace::List }))
    }
}

impl<P: Purpose> Listener for Suspension<P> {
    fn notify(&self, Notice { job, phase, cause }: Notice<'_>) {
        if let Some(claim) = self.claim() {
            let thrown = self.purpose.cancelled(job, job.cancellation_from(phase, cause));
            claim.fill(Err(thrown), Resumer::Library);
        }
    }

    fn ring(&self, time_is_up: Result<()>) {
        super::elapsed::ring(self, time_is_up);
    }
}

pub(crate) struct OnlyCancellation;

impl Purpose for OnlyCancellation {
    type Value = Infallible;
}

/// A wait with no other source. With no rival, it most often needs no slot.
#[derive(Default)]
pub(crate) enum CancellationWatch {
    #[default]
    Unpolled,
    /// The job's first cause wakes its own body, so nothing is allocated.
    OwnBody(WakeRequest),
    WithSlot(Box<Wait<OnlyCancellation>>),
}

pub(crate) struct WakeRequest(Job);

impl Drop for WakeRequest {
    #[inline]
    fn drop(&mut self) {
        self.0.withdraw_wake_on_cause();
    }
}

impl CancellationWatch {
    #[inline]
    pub(crate) fn poll(&mut self, context: &task::Context<'_>) -> Poll<Result<Infallible>> {
        let is_polled_by = |job: &Job| waker::is_of(context.waker(), job.as_raw());
        match self {
            Self::Unpolled => {
                *self = current::with_job(|waiter| match waiter {
                    Some(job) if is_polled_by(job) && job.request_wake_on_cause() => {
                        Self::OwnBody(WakeRequest(job.clone()))
                    }
                    _ => Self::WithSlot(Box::new(Wait::begin(OnlyCancellation))),
                });
            }
            Self::OwnBody(WakeRequest(job)) => {
                job.cancellation_for_waiter().map_or(Ok(()), Err)?;
                // MUTANT: moved-wait-keeps-old-waker
                if !is_polled_by(job) {
                    // It has been moved to another task or executor, whose waker must be kept.
                    let wait = Wait::begin_outside_turn(job, OnlyCancellation);
                    *self = Self::WithSlot(Box::new(wait));
                }
            }
            Self::WithSlot(_) => {}
        }
        match self {
            Self::WithSlot(wait) => wait.poll(context),
            _ => Poll::Pending,
        }
    }
}
