//! Scope functions: jobs whose caller waits for them, and gets their result (`DISP-3`).

use std::future::poll_fn;
use std::ops::Deref;
use std::panic::Location;
use std::task::{Poll, Waker};
use std::time::Duration;

use super::bell::Bell;
use super::block::run_block;
use super::outlet::{self, Receiver, ToCaller, outlet_of};
use super::timeout::Expiry;
use super::{Scope, Start, report, task};
use crate::cell::Slot;
use crate::context::{Context, Elements};
use crate::exception::{Exception, ExceptionKind, Result, Site};
use crate::job::{Claimant, Ending, Job, JobKind, Onset, Parts, Resumer, Role};
use crate::semantics::Safeguard;
use crate::turn::current::{self, Header, ensure_active};
use crate::turn::finish::instead_of;
use crate::turn::{overdue, waker};

/// The role of a scope whose block runs inside its caller's future.
type Inline = Parts<Header, News>;

/// What the caller of such a scope is woken for.
struct News {
    overdue: Bell,
    finished: Slot<()>,
    /// `None` unless the scope has a time limit.
    expiry: Option<Expiry>,
}

impl News {
    #[inline(always)]
    fn new(limit: Option<Duration>) -> Self {
        Self { overdue: Bell::new(), finished: Slot::new(), expiry: limit.map(Expiry::after) }
    }
}

impl Role for Inline {
    fn wake_body(&self, job: &Job) {
        self.outlet.overdue.ring(job);
    }

    fn report(&self, job: &Job, exception: Exception) {
        report::report(job, exception);
    }

    fn report_without_job(&self, exception: Exception) {
        report::report_to(&self.header.elements, None, exception);
    }

    fn failing(&self, job: &Job) {
        report::note_failing(job);
    }

    fn site(&self) -> Option<Site> {
        Some(self.header.site)
    }

    fn resume_caller(&self, _: &Job) {
        outlet::resume_caller(&self.outlet.finished);
    }

    fn ring(&self, job: &Job, time_is_up: Result<()>) {
        self.outlet.expiry.as_ref().expect("only a timeout is a timer").ring(job, time_is_up);
    }
}

/// A scope that has begun. Dropping it before it has returned cancels it (`RUST-3`).
pub(super) struct Open<J: Deref<Target = Job> = Claimant> {
    pub(super) job: J,
    /// Whether ending the job's body is still up to us.
    owns_body: bool,
    has_returned: bool,
    /// The job that called the scope, if a timeout could drop its body.
    timed_caller: Option<Job>,
}

impl<J: Deref<Target = Job>> Open<J> {
    #[inline]
    fn new(job: J, owns_body: bool) -> Self {
        // MUTANT: timeout-ignores-shield
        Self { job, owns_body, has_returned: false, timed_caller: overdue::timed_caller() }
    }
}

impl Open {
    #[inline]
    fn inline(
        (kind, limit): (JobKind, Option<Duration>),
        parent: Option<&Job>,
        mut elements: Elements,
        site: Site,
    ) -> Self {
        if parent.is_none() && elements.sink().is_none() {
            elements = elements.with_sink(report::current_sink());
        }
        let [job] = Job::attach(
            kind,
            Onset::Regardless,
            parent,
            #[inline(always)]
            || Inline {
                header: Header::new(elements, site, parent),
                outlet: News::new(limit),
                body: (),
            },
        );
        Self::new(Claimant::first(job), true)
    }

    pub(super) fn under_caller(kind: JobKind, limit: Option<Duration>, site: Site) -> Self {
        current::with_job(|caller| {
            Self::inline((kind, limit), caller, inherited(caller).share(), site)
        })
    }

    /// Whether `thrown` is the timeout that this scope's own timer made.
    pub(super) fn is_own_timeout(&self, thrown: &Exception) -> bool {
        outlet_of::<News>(&self.job).expiry.as_ref().is_some_and(|it| it.has_made(thrown))
    }

    /// Runs the block, and waits for the scope.
    pub(super) async fn run<T, Fut: Future<Output = Result<T>>>(
        &mut self,
        block: impl FnOnce(Scope) -> Fut,
    ) -> Result<T> {
        let (job, timed_caller) = (&self.job, self.timed_caller.as_ref());
        let (result, suspended) =
            run_block(job, &outlet_of::<News>(job).overdue, timed_caller, block).await;
        result.as_ref().err().inspect(|exception| exception.expect_delivery());
        self.owns_body = false;
        // `Ok` says whether the scope's own timeout counts. Kotlin ignores it if nothing had to wait.
        let returned = match job.end_body(result.as_ref().err()) {
            Err(thrown) => return instead_of(result, thrown),
            Ok(Ending::Finished) => Ok(suspended || job.has(Safeguard::KeepValues)),
            _ => resumed(job, timed_caller, &outlet_of::<News>(job).finished).await.map(|()| true),
        };
        self.has_returned = true;
        let thrown = returned.map_or_else(Some, |heeds_own_timeout| {
            if result.is_ok() && job.is_cancelled() {
                job.note_value::<T>();
            }
            job.thrown_at_caller().filter(|it| heeds_own_timeout || !self.is_own_timeout(it))
        });
        match thrown {
            // The block's own form of the same exception may have gained context.
            Some(thrown) if result.as_ref().err() != Some(&thrown) => instead_of(result, thrown),
            _ => result,
        }
        .map_err(Exception::delivered)
    }
}

impl<J: Deref<Target = Job>> Drop for Open<J> {
    #[inline]
    fn drop(&mut self) {
        self.cancel_unless_returned();
    }
}

impl<J: Deref<Target = Job>> Open<J> {
    #[inline]
    pub(super) fn cancel_unless_returned(&mut self) {
        if !std::mem::replace(&mut self.has_returned, true) {
            self.cancel();
        }
    }

    #[cold]
    fn cancel(&self) {
        // The caller's own cancellation, if that is why it has gone, has come first.
        let words = ("The scope's future", "was dropped");
        let cause =
            Exception::worded_at(self.job.location(), ExceptionKind::Cancellation, words, None);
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

/// Waits for a scope that was not final when its caller came to wait. `Err` is the caller's own
/// cancellation, where Kotlin lets that take the place of the scope's result.
async fn resumed(job: &Job, timed_caller: Option<&Job>, finished: &Slot<()>) -> Result<()> {
    /// Takes the waker back if the wait is dropped, as that may keep the caller alive.
    struct Leave<'a>(&'a Slot<()>);

    impl Drop for Leave<'_> {
        fn drop(&mut self) {
            self.0.leave();
        }
    }

    let leave = Leave(finished);
    let (mut has_waited, mut is_final) = (false, false);
    let mut poll = |waker: &Waker, unshielded: &Waker| {
        is_final = is_final || finished.poll(|| waker::keep(waker)).is_ready();
        if std::mem::replace(&mut has_waited, true) {
            return if is_final { Poll::Ready(()) } else { Poll::Pending };
        }
        if is_final {
            // Another thread has just finished it, and the caller is still due a dispatch.
            // MUTANT: scope-caller-never-woken
            current::requeue_unless(unshielded, || false);
        }
        Poll::Pending
    };
    poll_fn(|context| {
        overdue::shielding(timed_caller, (context.waker(), Resumer::Library), |waker| {
            poll(waker, context.waker())
        })
    })
    .await;
    std::mem::forget(leave);
    // A value gives way under `CAN-4`, and an exception only under `EXC-8c`.
    // MUTANT: scope-value-beats-cancel
    let gives_way = || current::resumed_in_place() || !job.is_cancelled();
    if !job.has(Safeguard::KeepValues) && gives_way() { ensure_active() } else { Ok(()) }
}

/// Runs `block` in place, in a child scope, and returns once all that it started has ended.
///
/// A failure in it cancels the rest and is returned; it does not cancel the caller (`EXC-4`).
///
/// If the scope is cancelled, a value that the block returned is still returned (`RUST-9`). So join
/// the children that the value depends on. `Ok(())` is returned only if no child was cut short.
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
    async move { Open::under_caller(JobKind::Scope, None, site).run(block).await }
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
    async move { Open::under_caller(JobKind::SupervisorScope, None, site).run(block).await }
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
        let elements = current::with_job(|caller| inherited(caller).share());
        Open::inline((JobKind::WithContext, None), None, elements, site).run(block).await
    }
}

/// Like [`coroutine_scope`], with `context` added to the caller's, and so perhaps on another dispatcher.
///
/// A cancelled caller does not enter it (`CAN-7`). One that is cancelled later gets its value (`RUST-9`).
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
            return Open::inline((kind, None), parent, elements, site).run(block).await;
        }
        let how = (JobKind::WithDispatcher, Start::Default);
        let header = Header::new(elements, site, parent);
        let job =
            Exception::catch(|| task::start(how, parent, header, ToCaller::<T>::new(), block))?;
        let mut open = Open::new(Receiver::<T, ToCaller<T>>::first(Claimant::first(job)), false);
        let finished = &open.job.outlet().finished;
        let waited = match finished.is_filled() {
            true => Ok(()),
            false => resumed(&open.job, open.timed_caller.as_ref(), finished).await,
        };
        let result = waited.and_then(|()| open.job.take());
        open.has_returned = true;
        result.map_err(Exception::delivered)
    }
}
