//! Scopes with a time limit (`CAN-9`, `RUST-12`).

use std::panic::Location;
use std::time::Duration;

use super::finish::instead_of;
use super::scoped::Open;
use super::{Scope, current, report};
use crate::dispatcher::{SetTimer, TimerUse};
use crate::exception::{Exception, Result, Site};
use crate::job::{Job, JobKind};
use crate::semantics::{Safeguard, Semantics};
use crate::time::Alarm;

struct CancelScope(Job, Exception);

impl Alarm for CancelScope {
    fn outruns_sleep(&self) -> bool {
        true
    }

    fn ring(self: Box<Self>) {
        if let Err(thrown) = self.0.cancel_tree(&self.1) {
            report::report(&self.0, thrown);
        }
        self.0.mark_tree_overdue(&self.1);
    }

    /// Without its timer the block could wait for ever (`DISP-10`).
    fn abandon(mut self: Box<Self>, cause: Exception) {
        self.1 = cause;
        self.ring();
    }
}

/// Holds a scope's timer. If the scope's future is dropped, its children may still need the timer to
/// end them, so the scope's job then holds it until that is final.
struct Deadline {
    scope: Job,
    timer: Option<SetTimer>,
}

impl Drop for Deadline {
    fn drop(&mut self) {
        if self.scope.is_timed() && !self.scope.is_completed() {
            let timer = self.timer.take();
            self.scope.invoke_on_completion(|_| drop(timer));
        }
    }
}

/// The block's result, and the timeout that this scope's own timer throws.
async fn timed<T, Fut: Future<Output = Result<T>>>(
    limit: Duration,
    site: Site,
    block: impl FnOnce(Scope) -> Fut,
) -> (Result<T>, Exception) {
    let name = current::with_job(|caller| Some(caller?.name()?.into()));
    let timeout = Exception::timeout(limit, name, site);
    if limit.is_zero() {
        return (instead_of(block, timeout.clone()), timeout);
    }
    let open = Open::under_caller(JobKind::Timeout, site);
    let alarm = Box::new(CancelScope(Job::clone(&open.job), timeout.clone()));
    let timer = current::with_dispatcher(|it| it.set_timer(TimerUse::Timeout, limit, alarm));
    let _deadline = Deadline { scope: Job::clone(&open.job), timer };
    (open.run(Some(&timeout), block).await, timeout)
}

/// Like [`coroutine_scope`](crate::coroutine_scope), and cancels the scope after `limit` (`CAN-9`).
///
/// The caller then gets a timeout, which to it is a failure (`RUST-11`), unless the block still
/// returns a value (`RUST-9`). The block and its children get a cancellation, and can clean up. One
/// that waits only on other libraries' futures is dropped instead, as by Tokio's `timeout`. Inside
/// [`non_cancellable`](crate::non_cancellable) nothing is (`RUST-12`).
///
/// ```
/// use jobtree::{VirtualTime, delay, with_timeout};
/// use std::time::Duration;
///
/// let second = Duration::from_secs(1);
/// let slow = async |_| delay(60 * second).await;
/// let result = VirtualTime::new().run(async |_| with_timeout(second, slow).await);
/// assert!(result.unwrap_err().is_timeout());
/// ```
#[track_caller]
pub fn with_timeout<T, Fut: Future<Output = Result<T>>>(
    limit: Duration,
    block: impl FnOnce(Scope) -> Fut,
) -> impl Future<Output = Result<T>> {
    let site = Location::caller();
    async move {
        match timed(limit, site, block).await {
            (Err(thrown), own)
                if thrown == own && Semantics::current().has(Safeguard::FailUnlessCancelled) =>
            {
                Err(thrown.into_failure(Some(site)))
            }
            (result, _) => result,
        }
    }
}

/// Like [`with_timeout`], but its own timeout, and no other, gives `None` (`CAN-10`).
///
/// ```
/// use jobtree::{VirtualTime, delay, with_timeout_or_none};
/// use std::time::Duration;
///
/// let second = Duration::from_secs(1);
/// let attempts = VirtualTime::new().run(async |_| {
///     let mut attempt = 1;
///     // The caller's own cancellation still leaves through `?`, so it ends the retries.
///     while with_timeout_or_none(attempt * second, async |_| delay(second * 5 / 2).await).await?.is_none() {
///         attempt += 1;
///     }
///     Ok(attempt)
/// });
/// assert_eq!(attempts, Ok(3));
/// ```
#[track_caller]
pub fn with_timeout_or_none<T, Fut: Future<Output = Result<T>>>(
    limit: Duration,
    block: impl FnOnce(Scope) -> Fut,
) -> impl Future<Output = Result<Option<T>>> {
    let site = Location::caller();
    async move {
        match timed(limit, site, block).await {
            // MUTANT: any-timeout-gives-none
            (Err(thrown), own) if thrown == own => Ok(None),
            (result, _) => result.map(Some),
        }
    }
}
