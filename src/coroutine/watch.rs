//! A wait that only the waiter's cancellation can end. With no rival resume, it needs no slot.

use std::convert::Infallible;
use std::task::{self, Poll};

use super::suspension::Waiting;
use super::{current, waker};
use crate::exception::Result;
use crate::job::Job;

#[derive(Default)]
pub(super) enum CancellationWatch {
    #[default]
    Unpolled,
    /// The job's first cause wakes its own body, so nothing is allocated.
    OwnBody(WakeRequest),
    Listed(Box<Waiting<Infallible, ()>>),
}

pub(super) struct WakeRequest(Job);

impl Drop for WakeRequest {
    #[inline]
    fn drop(&mut self) {
        self.0.withdraw_wake_on_cause();
    }
}

impl CancellationWatch {
    #[inline]
    pub(super) fn poll(&mut self, context: &task::Context<'_>) -> Poll<Result<Infallible>> {
        let is_polled_by = |job: &Job| waker::target(context.waker()) == Some(job.as_raw());
        let listed = |waiter: Option<&Job>| Self::Listed(Box::new(Waiting::under(waiter, ())));
        match self {
            Self::Unpolled => {
                *self = current::with_job(|waiter| match waiter {
                    Some(job) if is_polled_by(job) && job.request_wake_on_cause() => {
                        Self::OwnBody(WakeRequest(job.clone()))
                    }
                    _ => listed(waiter),
                });
            }
            Self::OwnBody(WakeRequest(job)) => {
                job.cancellation_for_waiter().map_or(Ok(()), Err)?;
                // MUTANT: moved-wait-keeps-old-waker
                if !is_polled_by(job) {
                    // It has been moved to another task or executor, whose waker must be kept.
                    *self = listed(Some(job));
                }
            }
            Self::Listed(_) => {}
        }
        match self {
            Self::Listed(waiting) => waiting.poll(context),
            _ => Poll::Pending,
        }
    }
}
