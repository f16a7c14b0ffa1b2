//! A call that may have to wait in a queue, alone or as a clause of a `select`.

use std::pin::Pin;
use std::task::{self, Poll, ready};
use std::time::Duration;

use super::{Kind, Queued};
use crate::exception::{Exception, Result};
use crate::job::{Resumer, Shared};
use crate::wait::{Suspension, Wait};

/// The right to use one place of a wait.
pub(crate) struct Seat<'w> {
    pub(super) wait: &'w Shared<Suspension<Queued>>,
    pub(super) index: u32,
}

impl<'w> Seat<'w> {
    pub(crate) fn wait(&self) -> &'w Shared<Suspension<Queued>> {
        self.wait
    }

    pub(crate) fn index(&self) -> u32 {
        self.index
    }
}

impl Wait<Queued> {
    /// The seat of each place, in order.
    ///
    /// # Panics
    /// If they have been taken before.
    #[inline(always)]
    pub(crate) fn take_seats(&mut self) -> impl Iterator<Item = Seat<'_>> {
        assert!(!std::mem::replace(&mut self.waiter.has_given_seats, true), "a place has one seat");
        let wait = self.suspension();
        (0..wait.purpose.places()).map(move |index| Seat { wait, index })
    }

    /// As [`Self::take_seats`], for a wait with one place.
    #[inline(always)]
    pub(crate) fn take_seat(&mut self) -> Seat<'_> {
        self.take_seats().next().expect("a wait has a place")
    }
}

/// A call that has registered must be finished or withdrawn, with the same wait, once that has ended.
pub(crate) trait Call {
    type Output;

    /// Makes the call, if that needs no wait.
    fn attempt(&mut self) -> Option<Self::Output>;

    /// False if the call would not have to wait after all.
    fn register(&mut self, seat: Seat<'_>) -> bool;

    /// Its place has won the wait.
    fn finish(&mut self, wait: &Suspension<Queued>) -> Self::Output;

    /// Gives back whatever it was handed, if it has registered. Its place has not won, or the waiter was
    /// dropped, or throws a cancellation all the same (`CAN-4`).
    fn withdraw(&mut self, wait: &Suspension<Queued>, by: Resumer);

    /// As `withdraw`, for a call that is alone. It may have a result that no cancellation replaces.
    fn cancelled(
        &mut self,
        wait: &Suspension<Queued>,
        cancellation: Exception,
    ) -> Result<Self::Output> {
        self.withdraw(wait, Resumer::Library);
        Err(cancellation)
    }

    /// It will not be attempted again, since its `select` is over.
    fn give_up(&mut self) {}

    /// The address of its queue, and what it waits there as.
    fn queue(&self) -> Option<(usize, Kind)> {
        None
    }

    /// The time after which it wins, if it is a timeout.
    fn timeout(&self) -> Option<Duration> {
        None
    }
}

/// Makes a call whose attempt has failed. `Err` is the caller's cancellation.
#[inline(always)]
pub(crate) fn perform<C: Call>(
    call: &mut C,
    carries_value: bool,
) -> impl Future<Output = Result<C::Output>> {
    Perform { call, carries_value, wait: None }
}

struct Perform<'c, C: Call> {
    call: &'c mut C,
    carries_value: bool,
    wait: Option<Wait<Queued>>,
}

impl<C: Call> Future for Perform<'_, C> {
    type Output = Result<C::Output>;

    fn poll(self: Pin<&mut Self>, context: &mut task::Context<'_>) -> Poll<Self::Output> {
        let Self { call, carries_value, wait } = self.get_mut();
        while wait.is_none() {
            let mut new =
                Wait::begin_asleep(|| Queued::new(1, *carries_value, None), context.waker());
            if call.register(new.take_seat()) {
                if wait.insert(new).has_waited() {
                    return Poll::Pending;
                }
            } else {
                drop(new);
                if let Some(output) = call.attempt() {
                    return Poll::Ready(Ok(output));
                }
            }
        }
        let ending = ready!(wait.as_mut().expect("it has begun").poll(context));
        let wait = wait.take().expect("it has begun");
        Poll::Ready(match ending {
            Ok(_) => Ok(call.finish(wait.suspension())),
            Err(cancellation) => call.cancelled(wait.suspension(), cancellation),
        })
    }
}

impl<C: Call> Drop for Perform<'_, C> {
    #[inline]
    fn drop(&mut self) {
        if let Some(wait) = &mut self.wait {
            // A destructor can run under any lock.
            // MUTANT: dropped-call-stays-registered
            self.call.withdraw(wait.close(), Resumer::Foreign);
        }
    }
}
