//! Jobs with a result.

use std::any::Any;
use std::fmt;
use std::marker::PhantomData;
use std::ops::Deref;
use std::pin::Pin;
use std::task::{self, Poll, ready};

use super::join::{FinalWait, Wish, all_complete};
use super::outlet::{Outlet, ValueCell, outlet_of};
use crate::exception::{Exception, Result};
use crate::job::{Job, JobKind, Role};

/// A [`Job`] with a result, which `.await` gives. Any executor can await it.
///
/// Awaiting starts a lazy job. It gives the value or the job's final exception, unless the caller
/// is cancelled first (`CAN-12`). The value is moved out, or cloned if the handle ever was.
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
    /// Its outlet is a `ValueCell<T>`. There is no other `Deferred` for it unless that is shared.
    job: Job,
    value: PhantomData<fn(T) -> T>,
}

impl<T: Send + 'static> Deferred<T> {
    pub(super) fn sole_owner_of(job: Job) -> Self {
        Self { job, value: PhantomData }
    }

    fn cell(&self) -> &ValueCell<T> {
        outlet_of(&self.job)
    }

    /// The job is final.
    fn into_result(self) -> Result<T> {
        // SAFETY: this is the only handle, unless the cell is shared.
        unsafe { self.cell().take(&self.job) }
    }

    /// The result, if the job is final. It does not start a lazy job.
    pub fn result(&self) -> Option<Result<T>>
    where
        T: Clone + Sync,
    {
        // SAFETY: only the sole owner moves the value out, and that would be the one we borrow.
        let read = || unsafe { self.cell().cloned(&self.job) }.map_err(Exception::delivered);
        self.job.is_completed().then(read)
    }
}

impl<T: Clone + Send + Sync + 'static> Clone for Deferred<T> {
    fn clone(&self) -> Self {
        self.cell().share();
        Self { job: self.job.clone(), value: PhantomData }
    }
}

impl<T: Send + 'static> IntoFuture for Deferred<T> {
    type Output = Result<T>;
    type IntoFuture = Await<T>;

    fn into_future(self) -> Await<T> {
        Await { deferred: Some(self), wait: FinalWait::default() }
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
}

impl<T: Send + 'static> Future for Await<T> {
    type Output = Result<T>;

    fn poll(self: Pin<&mut Self>, context: &mut task::Context<'_>) -> Poll<Result<T>> {
        const ONCE: &str = "a future is not polled again once it is ready";
        let Self { deferred, wait } = self.get_mut();
        let job = &deferred.as_ref().expect(ONCE).job;
        // A deferred that is final already is read even by a cancelled caller (`CAN-6`).
        let waited = ready!(wait.poll(job, || Wish::Await(job.clone()), context)).unwrap_or(Ok(()));
        *wait = FinalWait::default();
        let deferred = deferred.take().expect(ONCE);
        Poll::Ready(waited.and_then(|()| deferred.into_result()).map_err(Exception::delivered))
    }
}

/// Starts all, and gives their values in order, or the exception of the first to end with one.
///
/// It cancels none of them (`CAN-11`).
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
    all_complete(&deferreds).await.map_err(Exception::delivered)?;
    deferreds.into_iter().map(Deferred::into_result).collect()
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

struct Bodiless<T>(ValueCell<T>);

impl<T: Send + 'static> Role for Bodiless<T> {
    fn outlet(&self) -> &dyn Any {
        &self.0
    }
}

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
        let role = Bodiless(ValueCell::<T>::new());
        Self(Deferred::sole_owner_of(Job::attach(
            JobKind::CompletableDeferred,
            false,
            parent,
            role,
        )))
    }

    /// Sets the value. True only for the call that ends the job (`JOB-9`).
    pub fn complete(&self, value: T) -> bool {
        // SAFETY: this runs only for the call that ends the job, and before the job can be final.
        self.0.job.complete_with_value(|| unsafe { self.0.cell().put(value) })
    }

    /// Fails the job. True only for the call that ends it (`JOB-9`).
    pub fn complete_exceptionally(&self, exception: Exception) -> bool {
        self.0.job.complete_bodiless(Some(&exception))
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
        self.job.fmt(f)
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
