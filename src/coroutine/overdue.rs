//! Decides when a timeout drops a body, because it waits only on foreign futures (`RUST-12`).
//!
//! Once a job is overdue, each of the library's own waits in its body has thrown or is about to,
//! unless it holds a [`Shield`]. So a poll that begins after that and is still pending waits for
//! something that no cancellation will end.

use std::cell::Cell;
use std::task::Poll;

use super::current;
use crate::exception::Result;
use crate::job::{Job, Shield};
use crate::sync::thread_local;

thread_local! {
    static CANCELLATION_IS_ON_ITS_WAY: Cell<bool> = const { Cell::new(false) };
}

/// Polls the body of `job`. Gives its cancellation if the caller is to drop the body unfinished.
#[inline]
pub(super) fn poll_unless_stuck<T>(
    job: &Job,
    poll: impl FnOnce() -> Poll<Result<T>>,
) -> Poll<Result<T>> {
    let outer = job.is_overdue().then(|| CANCELLATION_IS_ON_ITS_WAY.replace(false));
    let polled = poll();
    match outer {
        Some(outer) if !CANCELLATION_IS_ON_ITS_WAY.replace(outer) && polled.is_pending() => {
            let cancellation = job.cancellation_for_waiter().filter(|_| !job.is_shielded());
            cancellation.map_or(Poll::Pending, |cancellation| Poll::Ready(Err(cancellation)))
        }
        _ => polled,
    }
}

/// For a wait of `waiter` that is pending. Another thread may be about to cancel it.
#[inline]
pub(super) fn note_pending(waiter: &Job) {
    if waiter.is_timed() && waiter.is_cancelled() {
        CANCELLATION_IS_ON_ITS_WAY.set(true);
    }
}

/// Keeps a timeout from dropping the body that is running, until the result is dropped.
#[inline]
pub(super) fn shield_caller() -> Option<Shield> {
    current::with_job(|caller| caller?.shield())
}
