//! Jobs with a result.

use std::fmt;
use std::future::poll_fn;
use std::ops::Deref;
use std::pin::Pin;
use std::task::{self, Poll, ready};

use super::bodiless;
use super::join::{FinalWait, Wish, all_complete};
use super::outlet::{Outlet, Receiver, ValueCell};
use crate::exception::{Exception, Result};
use crate::job::{Claimant, Job, JobKind, Resumer};
use crate::semantics::Safeguard;
use crate::turn::{current, overdue};

/// A [`Job`] with a result, which `.await` gives. Any executor can await it.
///
/// Awaiting starts a lazy job. It gives the value or the job's final exception, unless the caller
/// is cancelled first (`CAN-12`). The value is moved out, or cloned if the handle ever was.
///
/// A value that the body returned outlives a cancellation (`RUST-9`). A failure that no parent
/// accepts is reported when the last handle goes, unless somebody has been given it (`RUST-10`).
///
/// ```
/// jobtree::run_blocking(async |scope| {
///     let answer = scope.spawn(async |_| Ok(42));
///     assert_eq!(answer.result(), None); // it has not had its turn
///     assert_eq!((&answer).await?, 42);
///     assert!(answer.is_completed());
///     Ok(())
/// })?;
/// # jobtree::Result::<()>::Ok(())
/// ```
pub struct Deferred<T> {
    job: Receiver<T>,
}

impl<T: Send + 'static> Deferred<T> {
    /// For the maker of a job whose outlet is a `ValueCell<T>`.
    #[inline]
    pub(super) fn sole_owner_of(job: Claimant) -> Self {
        Self { job: Receiver::first(job) }
    }

    /// The job is final.
    #[inline]
    fn into_result(mut self) -> Result<T> {
        self.job.take()
    }

    /// Whether a cancelled caller should go on waiting, so that a value on its way is not lost.
    ///
    /// That is so if a timeout has cancelled the caller, and with it this child of the caller's, and no
    /// other handle could get the value. The timeout has to wait for the child in any case.
    fn is_worth_outwaiting(&self) -> bool {
        let is_expiry = |cause: &Exception| cause.is_timeout() && cause.is_cancellation();
        let is_timed_out = |job: &Job| job.is_timed() && job.cause().is_some_and(is_expiry);
        let has_timed_out = |caller: &Job| caller.is_parent_of(self) && is_timed_out(caller);
        !self.job.is_shared() && current::with_job(|caller| caller.is_some_and(has_timed_out))
    }

    /// Whether the running code is part of this unfinished job. To give it the job's failure is no
    /// delivery, as it would throw that back into the same job.
    fn encloses_caller(&self) -> bool {
        let is_above = |caller: &Job| caller.lineage().any(|above| above == *self.job);
        let encloses = |caller: &Job| !caller.is_parent_of(self) && is_above(caller);
        !self.is_completed() && current::with_job(|caller| caller.is_some_and(encloses))
    }

    /// The result, if the job is final. It does not start a lazy job.
    pub fn result(&self) -> Option<Result<T>>
    where
        T: Clone + Sync,
    {
        self.job.is_completed().then(|| self.job.cloned().map_err(Exception::delivered))
    }
}

impl<T: Clone + Send + Sync + 'static> Clone for Deferred<T> {
    fn clone(&self) -> Self {
        Self { job: self.job.clone() }
    }
}

impl<T: Send + 'static> IntoFuture for Deferred<T> {
    type Output = Result<T>;
    type IntoFuture = Await<T>;

    #[inline]
    fn into_future(self) -> Await<T> {
        Await { deferred: Some(self), wait: FinalWait::default(), is_outwaiting: false }
    }
}

impl<T: Clone + Send + Sync + 'static> IntoFuture for &Deferred<T> {
    type Output = Result<T>;
    type IntoFuture = Await<T>;

    fn into_future(self) -> Await<T> {
        self.clone().into_future()
    }
}

/// The future of a [`Deferred`]'s result. Dropping it cancels nothing.
#[must_use = "futures do nothing unless they are awaited"]
pub struct Await<T> {
    deferred: Option<Deferred<T>>,
    wait: FinalWait,
    /// See [`Deferred::is_worth_outwaiting`].
    is_outwaiting: bool,
}

impl<T: Send + 'static> Future for Await<T> {
    type Output = Result<T>;

    #[inline]
    fn poll(self: Pin<&mut Self>, context: &mut task::Context<'_>) -> Poll<Result<T>> {
        let this = self.get_mut();
        // A deferred that is final already is read even by a cancelled caller (`CAN-6`).
        let is_final =
            !this.wait.has_begun() && this.deferred.as_ref().is_some_and(|it| it.is_completed());
        let waited = if is_final { Ok(()) } else { ready!(this.poll_wait(context)) };
        let deferred = this.deferred.take().expect(ONCE);
        Poll::Ready(waited.and_then(|()| deferred.into_result()).map_err(Exception::delivered))
    }
}

const ONCE: &str = "a future is not polled again once it is ready";

impl<T: Send + 'static> Await<T> {
    /// `Ok` says that the deferred is final, and that its result is due.
    #[inline(never)]
    fn poll_wait(&mut self, context: &task::Context<'_>) -> Poll<Result<()>> {
        let Self { deferred, wait, is_outwaiting } = self;
        let target = deferred.as_ref().expect(ONCE);
        let waited = loop {
            if *is_outwaiting {
                ready!(outwait(wait, target, context));
                break Ok(());
            }
            let waited = ready!(wait.poll(target, || Wish::Await(Job::clone(target)), context));
            match waited.unwrap_or(Ok(())) {
                Err(thrown) if !target.has(Safeguard::KeepValues) => break Err(thrown),
                // MUTANT: cancelled-await-does-not-look
                Err(_) if target.is_completed() => break Ok(()),
                // MUTANT: timeout-abandons-awaited-child
                Err(thrown) if thrown.is_cancellation() && target.is_worth_outwaiting() => {
                    (*wait, *is_outwaiting) = (FinalWait::uncancellable(target), true);
                }
                Err(failure) if !failure.is_cancellation() && !target.encloses_caller() => {
                    target.note_delivery(&failure);
                    break Err(failure);
                }
                waited => break waited,
            }
        };
        *wait = FinalWait::default();
        Poll::Ready(waited)
    }
}

/// Polls a wait that [`FinalWait::uncancellable`] has made.
fn outwait(wait: &mut FinalWait, target: &Job, context: &task::Context<'_>) -> Poll<()> {
    overdue::shielding(
        overdue::timed_caller().as_ref(),
        (context.waker(), Resumer::Library),
        |waker| wait.poll(target, || Wish::Join, &task::Context::from_waker(waker)).map(drop),
    )
}

/// Starts all, and gives their values in order, or the exception of the first to end with one.
///
/// It cancels none of them (`CAN-11`). With an exception it takes no value, and drops the handles that
/// it was given. The others' failures go to their parents, or are reported (`RUST-10`). To use some
/// values without the rest, keep the handles: call [`join_all`](crate::join_all) on a reference to
/// them, and then await each.
///
/// ```
/// use jobtree::{await_all, run_blocking};
///
/// let squares = run_blocking(async |scope| {
///     await_all((1..=3).map(|n| scope.spawn(async move |_| Ok(n * n)))).await
/// });
/// assert_eq!(squares, Ok(vec![1, 4, 9]));
/// ```
pub async fn await_all<T: Send + 'static>(
    deferreds: impl IntoIterator<Item = impl Into<Deferred<T>>>,
) -> Result<Vec<T>> {
    let deferreds: Vec<Deferred<T>> = deferreds.into_iter().map(Into::into).collect();
    if let Err(thrown) = all_complete(&deferreds).await
        && !all_have_values_despite(&deferreds, &thrown).await
    {
        deferreds.iter().for_each(|deferred| deferred.note_delivery(&thrown));
        return Err(thrown.delivered());
    }
    deferreds.into_iter().map(Deferred::into_result).collect()
}

/// As [`Await`] goes on after a cancellation, for several deferreds.
async fn all_have_values_despite<T: Send + 'static>(
    all: &[Deferred<T>],
    thrown: &Exception,
) -> bool {
    for deferred in all {
        if !thrown.is_cancellation() || !deferred.has(Safeguard::KeepValues) {
            return false;
        }
        if !deferred.is_completed() && deferred.is_worth_outwaiting() {
            let mut wait = FinalWait::uncancellable(deferred);
            poll_fn(|context| outwait(&mut wait, deferred, context)).await;
        }
        if !deferred.is_completed()
            || deferred.cause().is_some_and(|it| !deferred.value_outlives(it))
        {
            return false;
        }
    }
    true
}

/// A [`Deferred`] without a body, which any holder can complete. Each awaiter gets a clone.
///
/// ```
/// use jobtree::{CompletableDeferred, run_blocking};
///
/// let answer = CompletableDeferred::new();
/// let sender = answer.clone();
/// std::thread::spawn(move || sender.complete(42));
/// assert_eq!(run_blocking(async |_| answer.await), Ok(42));
/// ```
pub struct CompletableDeferred<T>(Deferred<T>);

impl<T: Clone + Send + Sync + 'static> CompletableDeferred<T> {
    /// One without a parent.
    pub fn new() -> Self {
        Self::attach(None)
    }

    /// A child of `parent`, which waits for it and is cancelled by its failure.
    ///
    /// # Panics
    /// As [`CompletableJob::child_of`](crate::CompletableJob::child_of).
    pub fn child_of(parent: &Job) -> Self {
        Self::attach(Some(parent))
    }

    fn attach(parent: Option<&Job>) -> Self {
        let job = bodiless::attach(JobKind::CompletableDeferred, parent, ValueCell::<T>::new());
        Self(Deferred::sole_owner_of(job))
    }

    /// Sets the value. True only for the call that ends the job (`JOB-9`).
    pub fn complete(&self, value: T) -> bool {
        self.0.job.complete_with_value(|ender| self.0.job.outlet().put(ender, value))
    }

    /// Fails the job. True only for the call that ends it (`JOB-9`). A failure that comes too late
    /// is reported (`RUST-10`).
    pub fn complete_exceptionally(&self, exception: Exception) -> bool {
        self.0.job.complete_with_exception(exception)
    }
}

impl<T: Clone + Send + Sync + 'static> Default for CompletableDeferred<T> {
    fn default() -> Self {
        Self::new()
    }
}

impl<T: Clone + Send + Sync + 'static> Clone for CompletableDeferred<T> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<T: Send + 'static> IntoFuture for CompletableDeferred<T> {
    type Output = Result<T>;
    type IntoFuture = Await<T>;

    fn into_future(self) -> Await<T> {
        self.0.into_future()
    }
}

impl<T: Clone + Send + Sync + 'static> IntoFuture for &CompletableDeferred<T> {
    type Output = Result<T>;
    type IntoFuture = Await<T>;

    fn into_future(self) -> Await<T> {
        self.clone().into_future()
    }
}

impl<T> From<CompletableDeferred<T>> for Deferred<T> {
    fn from(completable: CompletableDeferred<T>) -> Self {
        completable.0
    }
}

impl<T> Deref for CompletableDeferred<T> {
    type Target = Deferred<T>;

    fn deref(&self) -> &Deferred<T> {
        &self.0
    }
}

impl<T> Deref for Deferred<T> {
    type Target = Job;

    fn deref(&self) -> &Job {
        &self.job
    }
}

impl<T> AsRef<Job> for Deferred<T> {
    fn as_ref(&self) -> &Job {
        self
    }
}

impl<T> AsRef<Job> for CompletableDeferred<T> {
    fn as_ref(&self) -> &Job {
        self
    }
}

impl<T> fmt::Debug for Deferred<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        Job::fmt(self, f)
    }
}

impl<T> fmt::Debug for CompletableDeferred<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl<T> fmt::Debug for Await<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Await").field(&self.deferred).finish()
    }
}
