//! Decides when a timeout drops a body, because it waits only on foreign futures (`RUST-12`).
//!
//! Once a job is overdue, each of the library's own waits in its body has thrown or is about to,
//! except a wait for a scope. So a body is stuck if a poll that begins after that is still pending,
//! and nothing of ours is going to wake it. It could be woken in two ways:
//!
//! - This poll has found a wait of ours pending, and [`expect_wake`] has noted that.
//! - An earlier poll has, and left a [`Shield`]. A combinator may poll only the futures that woke it.
//!
//! A shield lasts until its wait has woken the body, and not until that wait is polled again. So a
//! scope that has finished, and that the body no longer polls, cannot hold up the timeout.

use std::cell::Cell;
use std::ptr::NonNull;
use std::sync::Arc;
use std::task::{Poll, Wake, Waker};

use super::{current, scoped, waker};
use crate::exception::Result;
use crate::job::{Job, Resumer};
use crate::sync::thread_local;

thread_local! {
    /// The overdue job that is being polled, for as long as nothing is known that will wake it.
    static SUSPECT: Cell<Option<NonNull<()>>> = const { Cell::new(None) };
}

/// Polls the body of `job`. Gives its cancellation if the caller is to drop the body unfinished.
#[inline]
pub(super) fn poll_unless_stuck<T>(
    job: &Job,
    waker: &Waker,
    poll: impl FnOnce() -> Poll<Result<T>>,
) -> Poll<Result<T>> {
    let before = job.is_overdue().then(|| (job.is_shielded(), SUSPECT.replace(Some(job.as_raw()))));
    let polled = poll();
    let Some((was_shielded, outer_suspect)) = before else { return polled };
    let expects_wake = SUSPECT.replace(outer_suspect).is_none();
    if polled.is_ready() || expects_wake || job.is_shielded() {
        return polled;
    }
    if was_shielded {
        // The shielded wait may have ended just after this poll passed it by, so poll once more.
        current::requeue(waker);
        return Poll::Pending;
    }
    Poll::Ready(Err(job.cancellation_for_waiter().expect("an overdue job is cancelled")))
}

/// For a wait of ours that is pending in the body of `waiter`, and is sure to end.
#[inline]
pub(super) fn expect_wake(waiter: &Job) {
    if waiter.is_timed() && SUSPECT.get() == Some(waiter.as_raw()) {
        SUSPECT.set(None);
    }
}

/// While it lives, no timeout drops the body that raised it, nor the bodies that run that one inline.
pub(super) struct Shield {
    /// Innermost first.
    jobs: Vec<Job>,
    waker: Waker,
}

impl Shield {
    /// For the body that is being polled with `waker`. `None` if no timeout could drop it anyway.
    #[inline]
    pub(super) fn raise(waker: &Waker) -> Option<Arc<Self>> {
        current::with_job(|caller| Some(Self::over(caller.filter(|job| job.is_timed())?, waker)))
    }

    fn over(caller: &Job, waker: &Waker) -> Arc<Self> {
        let mut jobs: Vec<Job> = Vec::new();
        // SAFETY: the caller's body is running further up this stack.
        for job in unsafe { caller.lineage() }.take_while(Job::is_timed) {
            if jobs.last().is_some_and(|below| !scoped::runs_inside_parent(below)) {
                break;
            }
            job.add_shield();
            jobs.push(job);
        }
        Arc::new(Self { jobs, waker: waker::keep(waker) })
    }

    fn wake_body(&self) {
        waker::wake(waker::keep(&self.waker), Resumer::Library);
    }
}

impl Wake for Shield {
    fn wake(self: Arc<Self>) {
        self.wake_body();
    }
}

impl Drop for Shield {
    fn drop(&mut self) {
        let overdue = self.jobs.iter().filter(|job| job.remove_shield_and_check_overdue()).count();
        // The body may have had its last turn under this shield. In its own turn, it is judged anyway.
        if overdue > 0 && !current::with_job(|running| running == self.jobs.first()) {
            self.wake_body();
        }
    }
}

/// Polls a wait that no cancellation ends, but that does end by itself. The waker that `poll` is
/// given holds a shield, which so falls as soon as the wait has used that waker or dropped it.
#[inline]
pub(super) fn poll_shielded<T>(waker: &Waker, poll: impl FnOnce(&Waker) -> Poll<T>) -> Poll<T> {
    let shielding = Shield::raise(waker).map(Waker::from);
    let polled = poll(shielding.as_ref().unwrap_or(waker));
    if shielding.is_some() && polled.is_pending() {
        current::with_job(|waiter| waiter.map(expect_wake));
    }
    polled
}
