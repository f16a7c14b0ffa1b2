//! Suspensions that wait for no job.

use std::future::poll_fn;
use std::pin::{Pin, pin};
use std::task::{self, Poll, ready};
use std::time::Duration;

use crate::dispatcher::{TimerUse, unconfined};
use crate::exception::Result;
use crate::semantics::{Safeguard, Semantics};
use crate::sys::Instant;
use crate::time::Clock;
use crate::turn::current::{self, ensure_active};
use crate::wait::{CancellationWatch, Elapsed, Purpose, Wait};

struct Delay;

impl Purpose for Delay {
    type Value = ();

    fn elapsed(&self) -> Option<()> {
        Some(())
    }
}

/// Suspends for at least `time`, and holds no thread (`DISP-2`).
///
/// A time of zero returns at once, even in a cancelled coroutine. 146 years or more is for ever.
pub async fn delay(time: Duration) -> Result<()> {
    // MUTANT: zero-delay-suspends
    if time.is_zero() {
        return Ok(());
    }
    Wait::begin(Delay).or(Elapsed(time)).result().await
}

/// The time on the clock that [`delay`] uses here, which in [`VirtualTime`](crate::VirtualTime) is virtual.
pub fn now() -> Instant {
    let timers = current::with_dispatcher(|dispatcher| dispatcher.own_timers(TimerUse::Delay));
    timers.map_or_else(|| Clock::Real.now(), |timers| timers.now()).to_instant()
}

/// Checks for cancellation, and lets the dispatcher's other tasks run first (`DISP-1`, `DISP-5`).
#[inline]
pub fn yield_now() -> impl Future<Output = Result<()>> + Send + Sync {
    Yield { has_yielded: false }
}

/// Unlike that of a `poll_fn`, its `poll` can be inlined into each caller.
struct Yield {
    has_yielded: bool,
}

impl Future for Yield {
    type Output = Result<()>;

    #[inline(always)]
    fn poll(mut self: Pin<&mut Self>, context: &mut task::Context<'_>) -> Poll<Result<()>> {
        ensure_active()?;
        let goes_on = std::mem::replace(&mut self.has_yielded, true)
            || !current::requeue_unless(context.waker(), || !unconfined::others_wait());
        if goes_on { Poll::Ready(Ok(())) } else { Poll::Pending }
    }
}

/// Suspends until the coroutine is cancelled. It never returns `Ok`, so `T` can be any type.
pub fn await_cancellation<T>() -> impl Future<Output = Result<T>> + Send + Sync {
    let mut watch = CancellationWatch::default();
    poll_fn(move |context| watch.poll(context).map_ok(|never| match never {}))
}

/// Awaits a future that knows nothing of jobs, and drops it if the coroutine is cancelled first.
///
/// A caller that is cancelled already does not poll it at all. One that is cancelled later polls it
/// a last time, so a value that is ready is not discarded (`RUST-9`).
///
/// ```
/// use jobtree::{cancellable, run_blocking, with_timeout_or_none};
/// use std::{future::pending, time::Duration};
///
/// let never = async |_| cancellable(pending::<u8>()).await;
/// let waited = run_blocking(async |_| with_timeout_or_none(Duration::from_millis(1), never).await);
/// assert_eq!(waited, Ok(None));
/// ```
pub async fn cancellable<F: IntoFuture>(future: F) -> Result<F::Output> {
    // Not the block's own result, which Rust would forget if the future's destructor panicked.
    let result;
    {
        let mut future = pin!(future.into_future());
        let mut watch = CancellationWatch::default();
        let mut keeps_value = false;
        result = poll_fn(|context| {
            if !keeps_value {
                ensure_active()?;
                keeps_value = Semantics::current().has(Safeguard::KeepValues);
            }
            if let Poll::Ready(value) = future.as_mut().poll(context) {
                return Poll::Ready(Ok(value));
            }
            match ready!(watch.poll(context))? {}
        })
        .await;
    }
    result
}
