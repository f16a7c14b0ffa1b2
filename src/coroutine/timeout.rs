//! Scopes with a time limit (`CAN-9`, `RUST-12`).

use std::panic::Location;
use std::time::Duration;

use super::scoped::Open;
use super::{Scope, report};
use crate::dispatcher::{SetTimer, TimerUse};
use crate::exception::{Exception, Result, Site};
use crate::job::{Job, JobKind};
use crate::semantics::{Safeguard, Semantics};
use crate::stack::GrowingStack;
use crate::turn::current;
use crate::turn::finish::instead_of;

/// What a scope needs to be its own timer. Most never expire, so the timeout is made only then.
pub(super) struct Expiry {
    limit: Duration,
    timeout: GrowingStack<Exception>,
}

impl Expiry {
    #[inline]
    pub(super) fn after(limit: Duration) -> Self {
        Self { limit, timeout: GrowingStack::new() }
    }

    /// Without its timer the block could wait for ever, so one that will never ring cancels it too (`DISP-10`).
    pub(super) fn ring(&self, scope: &Job, time_is_up: Result<()>) {
        let site = scope.location().expect("a scope has one");
        let own = || self.timeout.newest_or_push(|| timeout(self.limit, Some(scope), site)).clone();
        let cause = time_is_up.err().unwrap_or_else(own);
        if let Err(thrown) = scope.cancel_tree(&cause) {
            report::report(scope, thrown);
        }
        scope.mark_tree_overdue(&cause);
    }

    pub(super) fn has_made(&self, exception: &Exception) -> bool {
        self.timeout.newest_first().next() == Some(exception)
    }
}

fn timeout(limit: Duration, named_after: Option<&Job>, site: Site) -> Exception {
    Exception::timeout(limit, named_after.and_then(Job::name).map(Box::from), site)
}

/// A scope and its timer. If the scope's future is dropped, its children may still need the timer to
/// end them, so the scope's job then holds it until that is final.
struct Timed {
    open: Open,
    timer: Option<SetTimer>,
}

impl Drop for Timed {
    #[inline]
    fn drop(&mut self) {
        self.open.cancel_unless_returned();
        let (scope, timer) = (&self.open.job, self.timer.take());
        if scope.is_timed() && !scope.is_completed() {
            scope.invoke_on_completion(|_| drop(timer));
        }
    }
}

/// The block's result, and whether that is the timeout of this scope's own timer.
async fn timed<T, Fut: Future<Output = Result<T>>>(
    limit: Duration,
    site: Site,
    block: impl FnOnce(Scope) -> Fut,
) -> (Result<T>, bool) {
    if limit.is_zero() {
        return (instead_of(block, current::with_job(|caller| timeout(limit, caller, site))), true);
    }
    let open = Open::under_caller(JobKind::Timeout, Some(limit), site);
    let timer =
        current::with_dispatcher(|it| it.set_timer(TimerUse::Timeout, limit, open.job.arm()));
    let mut timed = Timed { open, timer };
    let result = timed.open.run(block).await;
    // MUTANT: any-timeout-gives-none
    let is_own = result.as_ref().is_err_and(|thrown| timed.open.is_own_timeout(thrown));
    (result, is_own)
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
            (Err(thrown), true) if Semantics::current().has(Safeguard::FailUnlessCancelled) => {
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
            (Err(_), true) => Ok(None),
            (result, _) => result.map(Some),
        }
    }
}
