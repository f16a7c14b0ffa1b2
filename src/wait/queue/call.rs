//! A call that may have to wait in a queue, alone or as a clause of a `select`.

use std::time::Duration;

use super::{Kind, Queued};
use crate::exception::{Exception, Result};
use crate::job::Shared;
use crate::wait::{Suspension, Wait};

/// The right to use one place of a wait.
pub(crate) struct Seat<'w> {
    pub(crate) wait: &'w Shared<Suspension<Queued>>,
    pub(crate) index: u32,
}

/// Dropping a call while it is registered withdraws it, and gives back whatever it was handed. Its wait
/// has been dropped by then.
pub(crate) trait Call {
    type Output;

    /// Makes the call, if that needs no wait.
    fn attempt(&mut self) -> Option<Self::Output>;

    /// False if the call would not have to wait after all.
    fn register(&mut self, seat: Seat<'_>) -> bool;

    /// Its place has won the wait.
    fn finish(&mut self) -> Self::Output;

    /// Its place has not won, or the waiter throws a cancellation all the same (`CAN-4`).
    fn withdraw(&mut self);

    /// As `withdraw`, for a call that is alone. It may have a result that no cancellation replaces.
    fn cancelled(&mut self, cancellation: Exception) -> Result<Self::Output> {
        self.withdraw();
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
pub(crate) async fn perform<C: Call>(call: &mut C, carries_value: bool) -> Result<C::Output> {
    loop {
        let mut wait = Wait::begin(Queued::new(1, carries_value, None));
        if call.register(Seat { wait: wait.suspension(), index: 0 }) {
            return match wait.result().await {
                Ok(_) => Ok(call.finish()),
                Err(cancellation) => call.cancelled(cancellation),
            };
        }
        drop(wait);
        if let Some(output) = call.attempt() {
            return Ok(output);
        }
    }
}
