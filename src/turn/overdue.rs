//! Decides when a timeout drops a body, because it waits only on foreign futures (`RUST-12`).
//!
//! Once a job is overdue, the library's own waits in its body throw. Each one that is still pending,
//! such as a scope at work, holds a [`Shield`] on the job until it has woken the body or is dropped.
//! The last shield to fall gives the body another turn. So a body that is pending with no shield has
//! been told all that the library will ever tell it, and is stuck.
//!
//! This does not rest on which waits a turn has polled, as a combinator may poll only those that woke
//! it, or may never poll them again.

use std::mem::ManuallyDrop;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::task::{Poll, Wake, Waker};

use super::{current, waker};
use crate::exception::Result;
use crate::job::{Job, Resumer, Shield};
use crate::sys::AtomicBool;

/// How often a body that keeps waking itself is polled again, in case it is on its way to a scope's value.
const MOST_PROBES: u32 = 128;

/// Polls the body of `job`. Gives its cancellation if the caller is to drop the body unfinished.
#[inline(always)]
pub(crate) fn poll_unless_stuck<T>(
    job: &Job,
    waker: &Waker,
    mut poll: impl FnMut(&Waker) -> Poll<Result<T>>,
) -> Poll<Result<T>> {
    if job.is_overdue() { poll_overdue(job, waker, &mut poll) } else { poll(waker) }
}

#[cold]
fn poll_overdue<T>(
    job: &Job,
    waker: &Waker,
    poll: &mut dyn FnMut(&Waker) -> Poll<Result<T>>,
) -> Poll<Result<T>> {
    let was_shielded = job.is_shielded();
    let mut polled = poll(waker);
    let mut is_quiet = false;
    for probes in 0.. {
        if polled.is_ready() || job.is_shielded() {
            return polled;
        }
        // A shield may have fallen just after that poll passed its wait by. A poll during which
        // nothing wakes the body shows that no such news is left.
        let may_have_news = job.has_had_shielded_wait() || was_shielded && probes == 0;
        if is_quiet || !may_have_news || probes == MOST_PROBES {
            break;
        }
        let probe = Arc::new(Probe {
            was_woken: ManuallyDrop::new(AtomicBool::new(false)),
            waker: waker::keep(waker),
        });
        polled = poll(&Waker::from(probe.clone()));
        // Asked first, as a shield falls after its wake.
        is_quiet = !job.is_shielded() && !probe.was_woken.load(Relaxed);
    }
    Poll::Ready(Err(job.cancellation_for_waiter().expect("an overdue job is cancelled")))
}

/// A waker that notes whether it was used.
struct Probe {
    /// The checkers cannot see the count of std's `Arc`, and would take a drop of this for a race.
    was_woken: ManuallyDrop<AtomicBool>,
    waker: Waker,
}

impl Wake for Probe {
    fn wake(self: Arc<Self>) {
        self.was_woken.store(true, Relaxed);
        self.waker.wake_by_ref();
    }
}

/// The shield of a wait in the body of a job.
pub(crate) struct WaitShield(Option<Shield>);

impl WaitShield {
    pub(crate) fn raise(waiter: &Job) -> Self {
        waiter.note_shielded_wait();
        Self(Some(waiter.shield()))
    }
}

impl Drop for WaitShield {
    fn drop(&mut self) {
        // A body that drops its own wait is judged at the end of that turn, and needs no other.
        let is_in_own_turn = |shield: &Shield| current::with_job(|job| job == Some(shield.job()));
        if let Some(shield) = self.0.take_if(|shield| is_in_own_turn(shield)) {
            shield.lower_quietly();
        }
    }
}

struct ShieldingWaker {
    waker: Waker,
    by: Resumer,
    _shield: WaitShield,
}

impl Wake for ShieldingWaker {
    fn wake(self: Arc<Self>) {
        waker::wake(waker::keep(&self.waker), self.by);
    }
}

/// Whether a pending suspension of `waiter`, polled with `waker`, must shield it.
///
/// Another thread may have won the suspension's slot, and have yet to wake the body when the time is
/// up. A suspension that has a coroutine's waker is polled in the timeout's own turn, and can raise its
/// shield then. Any other waker may be that of a combinator which polls only what has woken it.
#[inline]
pub(crate) fn needs_shield(waiter: &Job, waker: &Waker) -> bool {
    waiter.is_timed() && (waker::target(waker).is_none() || waiter.is_overdue())
}

/// Gives `poll` a waker to register that shields `waiter`, if there is one, until it is used or dropped.
#[inline]
pub(crate) fn shielding<T>(
    waiter: Option<&Job>,
    (waker, by): (&Waker, Resumer),
    poll: impl FnOnce(&Waker) -> T,
) -> T {
    let Some(waiter) = waiter else { return poll(waker) };
    let (waker, _shield) = (waker::keep(waker), WaitShield::raise(waiter));
    poll(&Waker::from(Arc::new(ShieldingWaker { waker, by, _shield })))
}

/// The running job, if a timeout could drop its body.
#[inline]
pub(crate) fn timed_caller() -> Option<Job> {
    current::with_job(|caller| caller.filter(|job| job.is_timed()).cloned())
}
