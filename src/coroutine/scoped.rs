//! Scope functions: jobs whose caller waits for them, and gets their result (`DISP-3`).

use std::any::Any;
use std::future::poll_fn;
use std::panic::Location;
use std::pin::pin;
use std::task::Poll;
use std::time::Duration;

use super::current::{self, Header, ensure_active};
use super::finish::{finish, instead_of};
use super::outlet::{ToCaller, outlet_of};
use super::slot::Slot;
use super::{Scope, Start, report, task};
use crate::context::{Context, Elements};
use crate::dispatcher::TimerUse;
use crate::exception::{Exception, ExceptionKind, Result};
use crate::job::{Ending, Job, JobKind, Resumer, Role};
use crate::time::{self, Alarm};

type Site = &'static Location<'static>;

/// The role of a scope whose block runs inside its caller's future.
struct Inline {
    header: Header,
    finished: Slot<()>,
}

impl Role for Inline {
    fn report(&self, job: &Job, exception: Exception) {
        report::report(job, exception);
    }

    fn resume_caller(&self, _: &Job) {
        self.finished.fill((), Resumer::Library);
    }

    fn header(&self) -> &dyn Any {
        &self.header
    }

    fn outlet(&self) -> &dyn Any {
        &self.finished
    }
}

/// A scope that has begun. Dropping it before it has returned cancels it (`RUST-3`).
struct Open {
    job: Job,
    /// Whether ending the job's body is still up to us.
    owns_body: bool,
    has_returned: bool,
}

impl Open {
    fn inline(kind: JobKind, parent: Option<&Job>, elements: Elements, site: Site) -> Self {
        let role = Inline { header: Header { elements, site }, finished: Slot::new() };
        Self { job: Job::attach(kind, false, parent, role), owns_body: true, has_returned: false }
    }

    fn under_caller(kind: JobKind, site: Site) -> Self {
        current::with_job(|caller| Self::inline(kind, caller, inherited(caller).clone(), site))
    }

    /// Runs the block, and waits for the scope. `own_timeout` is that of `CAN-9`.
    async fn run<T, Fut: Future<Output = Result<T>>>(
        mut self,
        own_timeout: Option<&Exception>,
        block: impl FnOnce(Scope) -> Fut,
    ) -> Result<T> {
        let (result, suspended) = run_block(&self.job, block).await;
        result.as_ref().err().inspect(|exception| exception.expect_delivery());
        self.owns_body = false;
        let returned = match self.job.end_body(result.as_ref().err()) {
            Err(thrown) => return instead_of(result, thrown),
            Ok(Ending::Finished) => match self.job.exception() {
                Some(exception) if suspended || Some(&exception) != own_timeout => Err(exception),
                _ => Ok(()),
            },
            // SAFETY: we are the scope's one caller.
            _ => unsafe { resumed(&self.job, outlet_of(&self.job)) }.await,
        };
        self.has_returned = true;
        match returned {
            Ok(()) => result.map_err(Exception::delivered),
            Err(exception) => instead_of(result, exception).map_err(Exception::delivered),
        }
    }
}

impl Drop for Open {
    fn drop(&mut self) {
        if self.has_returned {
            return;
        }
        // The caller's own cancellation, if that is why it has gone, has come first.
        let words = ("The scope's future", "was dropped");
        let cause = Exception::worded(ExceptionKind::Cancellation, words, None);
        let thrown = self.job.cancel_tree(&cause).err();
        let thrown_too = self.owns_body.then(|| self.job.end_body(None).err()).flatten();
        for thrown in thrown.into_iter().chain(thrown_too) {
            report::report(&self.job, thrown);
        }
    }
}

fn inherited(caller: Option<&Job>) -> &Elements {
    caller.map_or(Elements::NONE, Job::elements)
}

/// Polls a block with `job` as the current job, and drops it. Also says whether it suspended.
async fn run_block<T, Fut: Future<Output = Result<T>>>(
    job: &Job,
    block: impl FnOnce(Scope) -> Fut,
) -> (Result<T>, bool) {
    // An `async` block drops the future that it awaits within the last poll, and so within `catch`.
    let mut body = pin!(async { finish!(block(Scope::of_coroutine(job.clone()))) });
    let mut suspended = false;
    let result = poll_fn(|context| {
        let polled =
            current::enter(job, None, || Exception::catch(|| body.as_mut().poll(context)))?;
        suspended |= polled.is_pending();
        polled
    });
    (result.await, suspended)
}

/// Waits for a scope that was not final when its caller came to wait, and checks as a resume does.
///
/// # Safety
/// Only the scope's one caller waits for `finished`.
async unsafe fn resumed(job: &Job, finished: &Slot<()>) -> Result<()> {
    struct StopWaiting<'a>(&'a Slot<()>);

    impl Drop for StopWaiting<'_> {
        fn drop(&mut self) {
            // SAFETY: the promise of `resumed`'s caller.
            unsafe { self.0.stop_waiting() };
        }
    }

    let finished = StopWaiting(finished);
    let (mut has_waited, mut is_final) = (false, false);
    poll_fn(|context| {
        // SAFETY: the caller's promise.
        is_final = is_final || unsafe { finished.0.poll(context.waker()) }.is_ready();
        if std::mem::replace(&mut has_waited, true) {
            return if is_final { Poll::Ready(()) } else { Poll::Pending };
        }
        if is_final {
            // Another thread has just finished it, and the caller is still due a dispatch.
            current::requeue(context.waker());
        }
        Poll::Pending
    })
    .await;
    if current::resumed_in_place() {
        // `EXC-8c`
        ensure_active()?;
    }
    job.exception().map_or_else(ensure_active, Err)
}

/// Runs `block` in place, in a child scope, and returns once all that it started has ended.
///
/// A failure in it cancels the rest and is returned; it does not cancel the caller (`EXC-4`).
///
/// ```
/// use jobtree::{Exception, await_cancellation, coroutine_scope, run_blocking};
///
/// run_blocking(async |_| {
///     let result = coroutine_scope(async |scope| {
///         scope.launch(async |_| await_cancellation().await);
///         scope.launch(async |_| Err(Exception::msg("boom")));
///         Ok(())
///     });
///     assert_eq!(result.await.unwrap_err().to_string(), "boom");
///     Ok(())
/// })?;
/// # jobtree::Result::<()>::Ok(())
/// ```
#[track_caller]
pub fn coroutine_scope<T, Fut: Future<Output = Result<T>>>(
    block: impl FnOnce(Scope) -> Fut,
) -> impl Future<Output = Result<T>> {
    let site = Location::caller();
    async move { Open::under_caller(JobKind::Scope, site).run(None, block).await }
}

/// Like [`coroutine_scope`], but each direct child fails on its own (`EXC-5`).
///
/// ```
/// use jobtree::{Exception, run_blocking, supervisor_scope};
///
/// let answer = run_blocking(async |_| {
///     supervisor_scope(async |scope| {
///         let first = scope.spawn(async |_| Err(Exception::msg("down")));
///         let second = scope.spawn(async |_| Ok("mirror"));
///         match first.await {
///             Err(failure) if !failure.is_cancellation() => second.await,
///             other => other,
///         }
///     })
///     .await
/// });
/// assert_eq!(answer, Ok("mirror"));
/// ```
#[track_caller]
pub fn supervisor_scope<T, Fut: Future<Output = Result<T>>>(
    block: impl FnOnce(Scope) -> Fut,
) -> impl Future<Output = Result<T>> {
    let site = Location::caller();
    async move { Open::under_caller(JobKind::SupervisorScope, site).run(None, block).await }
}

/// Like [`coroutine_scope`], but the caller's cancellation does not reach it, so clean-up can suspend.
///
/// It is Kotlin's `withContext(NonCancellable)` (`CAN-8`), and may borrow.
///
/// ```
/// use jobtree::{VirtualTime, await_cancellation, delay, non_cancellable, yield_now};
/// use std::time::Duration;
///
/// let (time, flush) = (VirtualTime::new(), Duration::from_secs(3));
/// time.run(async |scope| {
///     let worker = scope.launch(async move |_| {
///         let result = await_cancellation().await; // no `?`, which would skip the clean-up
///         non_cancellable(async |_| delay(flush).await).await?;
///         result
///     });
///     yield_now().await?;
///     worker.cancel_and_join().await
/// })?;
/// assert_eq!(time.elapsed(), flush);
/// # jobtree::Result::<()>::Ok(())
/// ```
#[track_caller]
pub fn non_cancellable<T, Fut: Future<Output = Result<T>>>(
    block: impl FnOnce(Scope) -> Fut,
) -> impl Future<Output = Result<T>> {
    let site = Location::caller();
    async move {
        let elements = current::with_job(|caller| inherited(caller).clone());
        Open::inline(JobKind::WithContext, None, elements, site).run(None, block).await
    }
}

/// Like [`coroutine_scope`], with `context` added to the caller's, and so perhaps on another dispatcher.
///
/// A cancelled caller does not enter it (`CAN-7`), and may lose its value on the way back (`CAN-8`).
///
/// ```
/// use jobtree::{Dispatcher, run_blocking, with_context};
/// use std::thread;
///
/// let elsewhere = run_blocking(async |_| {
///     with_context(Dispatcher::io(), async |_| Ok(thread::current().id())).await
/// })?;
/// assert_ne!(elsewhere, thread::current().id());
/// # jobtree::Result::<()>::Ok(())
/// ```
#[track_caller]
pub fn with_context<T, F, Fut>(
    context: impl Into<Context>,
    block: F,
) -> impl Future<Output = Result<T>> + Send + 'static
where
    T: Send + 'static,
    F: FnOnce(Scope) -> Fut + Send + 'static,
    Fut: Future<Output = Result<T>> + Send + 'static,
{
    let (added, site) = (context.into(), Location::caller());
    async move {
        let caller = current::with_job(|caller| caller.cloned());
        let parent = added.job.as_ref().or(caller.as_ref());
        if let Some(Err(cancellation)) = parent.map(Job::ensure_active) {
            return instead_of(block, cancellation);
        }
        let before = inherited(caller.as_ref());
        let unchanged = added.is_empty();
        let elements = before.plus(added.elements);
        if elements.dispatcher() == before.dispatcher() {
            let kind = if unchanged { JobKind::Scope } else { JobKind::WithContext };
            return Open::inline(kind, parent, elements, site).run(None, block).await;
        }
        let how = (JobKind::WithDispatcher, Start::Default);
        let header = Header { elements, site };
        let job =
            Exception::catch(|| task::start(how, parent, header, ToCaller::<T>::new(), block))?;
        let mut open = Open { job, owns_body: false, has_returned: false };
        let outlet: &ToCaller<T> = outlet_of(&open.job);
        // SAFETY: we are the scope's one caller, and so the owner of its value.
        let result = unsafe {
            let waited = if outlet.finished.is_filled() {
                Ok(())
            } else {
                resumed(&open.job, &outlet.finished).await
            };
            waited.and_then(|()| outlet.cell.take(&open.job))
        };
        open.has_returned = true;
        result.map_err(Exception::delivered)
    }
}

struct CancelScope(Job, Exception);

impl Alarm for CancelScope {
    fn outruns_sleep(&self) -> bool {
        true
    }

    fn ring(self: Box<Self>) {
        if let Err(thrown) = self.0.cancel_tree(&self.1) {
            report::report(&self.0, thrown);
        }
    }

    /// Without its timer the block could wait for ever (`DISP-10`).
    fn abandon(mut self: Box<Self>) {
        self.1 = time::abandonment();
        self.ring();
    }
}

/// The block's result, and the timeout that this scope's own timer throws.
async fn timed<T, Fut: Future<Output = Result<T>>>(
    limit: Duration,
    site: Site,
    block: impl FnOnce(Scope) -> Fut,
) -> (Result<T>, Exception) {
    let name = current::with_job(|caller| Some(caller?.name()?.to_owned()));
    let timeout = Exception::timeout(limit, name);
    if limit.is_zero() {
        return (instead_of(block, timeout.clone()), timeout);
    }
    let open = Open::under_caller(JobKind::Timeout, site);
    let alarm = Box::new(CancelScope(open.job.clone(), timeout.clone()));
    let _timer = current::with_dispatcher(|it| it.set_timer(TimerUse::Timeout, limit, alarm));
    (open.run(Some(&timeout), block).await, timeout)
}

/// Like [`coroutine_scope`], and cancels the scope after `limit`, which returns a timeout (`CAN-9`).
///
/// A timeout is a cancellation, so a body that passes it on with `?` ends quietly (`CAN-3`).
///
/// Unlike Tokio's `timeout`, it does not drop the block, and waits for it to end. So wrap each future
/// that knows nothing of jobs, such as a socket's, in [`cancellable`](crate::cancellable).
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
    async move { timed(limit, site, block).await.0 }
}

/// Like [`with_timeout`], but its own timeout, and no other, gives `None` (`CAN-10`).
///
/// It too interrupts another library's future only inside [`cancellable`](crate::cancellable).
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
            (Err(thrown), own) if thrown == own => Ok(None),
            (result, _) => result.map(Some),
        }
    }
}
