//! Suspending on an API that takes a callback.

use std::fmt;
use std::sync::atomic::Ordering::AcqRel;

use super::report;
use super::suspension::{Hooks, Suspension, Waiting};
use crate::exception::{Exception, ExceptionKind, Result};
use crate::job::{Job, Resumer, Shared};
use crate::sync::{AtomicBool, UnsafeCell};

/// Resumes the coroutine that made it in [`suspend_cancellable`], from any thread.
///
/// Dropping it unused resumes the coroutine with a cancellation, so that it does not wait for ever.
pub struct Continuation<T: Send + 'static>(Option<Shared<Suspension<T, CleanUp>>>);

impl<T: Send + 'static> Continuation<T> {
    /// Gives the coroutine `result`, unless its cancellation came first (`CAN-5`), and says whether
    /// it did. Even then a cancellation may replace a value before the coroutine runs (`CAN-4`).
    ///
    /// An Unconfined coroutine runs inside this call, so hold no lock that it may want (`DISP-4`).
    pub fn resume(mut self, result: Result<T>) -> bool {
        result.as_ref().err().inspect(|exception| exception.expect_delivery());
        self.0.take().is_some_and(|suspension| suspension.slot.fill(result, Resumer::Library))
    }
}

impl<T: Send + 'static> Drop for Continuation<T> {
    fn drop(&mut self) {
        if let Some(claim) = self.0.as_ref().and_then(|suspension| suspension.slot.claim()) {
            // A destructor can run under any lock.
            claim.fill(
                Err(Exception::cancellation("The continuation was dropped")),
                Resumer::Foreign,
            );
        }
    }
}

impl<T: Send + 'static> fmt::Debug for Continuation<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Continuation").finish_non_exhaustive()
    }
}

type Action = Box<dyn FnOnce() + Send>;

/// The action comes from the waiter and the cancellation from anywhere. The second to come runs it.
struct CleanUp {
    action: UnsafeCell<Option<Action>>,
    one_has_come: AtomicBool,
}

// SAFETY: the waiter writes the action before it comes, and only the second to come reads it.
unsafe impl Sync for CleanUp {}

impl CleanUp {
    /// Called at most twice: once with the action written, and once by whoever won the slot.
    fn come(&self, waiter: Option<&Job>) {
        // ORDERING: Release publishes the action to the Acquire of the second call.
        if !self.one_has_come.swap(true, AcqRel) {
            return;
        }
        // SAFETY: both have come.
        let action = self.action.with_mut(|action| unsafe { (*action).take() });
        let thrown = action.and_then(|action| Exception::catch(action).err());
        if let Some((job, thrown)) = waiter.zip(thrown) {
            let words = ("Exception in invokeOnCancellation handler for", job.kotlin_class());
            let kind = ExceptionKind::CompletionHandlerFailed;
            report::report(job, Exception::worded(kind, words, Some(thrown)));
        }
    }
}

impl Hooks for CleanUp {
    fn cancelled(&self, waiter: &Job, cancellation: Exception) -> Exception {
        self.come(Some(waiter));
        cancellation
    }
}

/// Counts a future that is dropped midway as cancelled.
struct CancelOnDrop<T>(Waiting<T, CleanUp>);

impl<T> Drop for CancelOnDrop<T> {
    fn drop(&mut self) {
        let suspension = self.0.suspension();
        if suspension.slot.claim().is_some() {
            suspension.hooks.come(self.0.waiter());
        }
    }
}

/// Suspends until the [`Continuation`] given to `begin` is resumed, or the coroutine is cancelled.
///
/// `begin` runs even in a cancelled coroutine. It returns the action that calls the work off, or
/// `|| ()`. That runs once, inside the cancel, if the cancel comes first or this future is dropped.
///
/// ```
/// use jobtree::{run_blocking, suspend_cancellable};
/// use std::sync::{Arc, atomic::{AtomicBool, Ordering}};
///
/// let answer = run_blocking(async |_| {
///     suspend_cancellable(|continuation| {
///         let called_off = Arc::new(AtomicBool::new(false));
///         let seen = called_off.clone();
///         std::thread::spawn(move || seen.load(Ordering::Relaxed) || continuation.resume(Ok(42)));
///         move || called_off.store(true, Ordering::Relaxed)
///     })
///     .await
/// });
/// assert_eq!(answer, Ok(42));
/// ```
pub async fn suspend_cancellable<T, A>(begin: impl FnOnce(Continuation<T>) -> A) -> Result<T>
where
    T: Send + 'static,
    A: FnOnce() + Send + 'static,
{
    let hooks = CleanUp { action: UnsafeCell::new(None), one_has_come: AtomicBool::new(false) };
    let mut guard = CancelOnDrop(Waiting::begin(hooks));
    let waiting = &mut guard.0;
    let action: Action = Box::new(begin(Continuation(Some(waiting.suspension().clone()))));
    let hooks = &waiting.suspension().hooks;
    // SAFETY: nobody reads it before we have come.
    hooks.action.with_mut(|cell| unsafe { *cell = Some(action) });
    hooks.come(waiting.waiter());
    waiting.wait().await.map_err(Exception::delivered)
}
