//! Suspending on an API that takes a callback.

use std::fmt;
use std::marker::PhantomData;

use super::report;
use crate::cell::{Handoff, Held};
use crate::context::Elements;
use crate::exception::{Exception, ExceptionKind, Result};
use crate::job::{Job, Resumer, Shared};
use crate::semantics::{Safeguard, Semantics};
use crate::turn::current;
use crate::wait::{Finder, Purpose, Source, Suspension, Wait};

/// Resumes the coroutine that made it in [`suspend_cancellable`], from any thread.
///
/// Dropping it unused resumes the coroutine with a failure, so that it does not wait for ever.
pub struct Continuation<T: Send + 'static>(Option<Shared<Suspension<Callback<T>>>>);

/// What a continuation puts in the slot.
enum Answer<T> {
    Value(T),
    /// It is reported unless the waiter takes it (`RUST-10`).
    Failure(Exception),
    /// It was dropped. Only the waiter can tell whether its own cancellation is the reason.
    None,
}

impl<T: Send + 'static> Continuation<T> {
    /// Gives the coroutine `result`, unless its cancellation came first (`CAN-5`), and says whether
    /// it did. A failure that comes too late is reported (`RUST-10`).
    ///
    /// An Unconfined coroutine runs inside this call, so hold no lock that it may want (`DISP-4`).
    pub fn resume(mut self, result: Result<T>) -> bool {
        let suspension = self.0.take().expect("only this call takes it");
        let answer = result.map(Answer::Value).or_else(|exception| {
            exception.expect_delivery();
            let is_owed = suspension.purpose.semantics.has(Safeguard::ReportLostFailures);
            if is_owed && !exception.is_cancellation() {
                Ok(Answer::Failure(exception))
            } else {
                Err(exception)
            }
        });
        let Some(claim) = suspension.claim() else {
            answer.into_iter().for_each(|late| suspension.purpose.discard(late));
            return false;
        };
        claim.fill(answer, Resumer::Library);
        true
    }
}

impl<T: Send + 'static> Drop for Continuation<T> {
    fn drop(&mut self) {
        let Some(suspension) = &self.0 else { return };
        if let Some(claim) = suspension.claim() {
            let fails = suspension.purpose.semantics.has(Safeguard::FailUnlessCancelled);
            let answer =
                if fails { Ok(Answer::None) } else { Err(dropped(ExceptionKind::Cancellation)) };
            // A destructor can run under any lock.
            claim.fill(answer, Resumer::Foreign);
        }
    }
}

fn dropped(kind: ExceptionKind) -> Exception {
    let waiter = current::with_job(|job| job?.location());
    Exception::worded_at(waiter, kind, ("The continuation", "was dropped"), None)
}

impl<T: Send + 'static> fmt::Debug for Continuation<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Continuation").finish_non_exhaustive()
    }
}

type Action = Box<dyn FnOnce() + Send>;

/// A wait for a [`Continuation`].
struct Callback<T> {
    /// The action comes from the waiter, and any thread can call the work off by closing this.
    /// Whichever of the two is second runs the action.
    action: Handoff<Box<Action>>,
    semantics: Semantics,
    reporting: Elements,
    value: PhantomData<fn(T) -> T>,
}

impl<T> Callback<T> {
    fn discard(&self, answer: Answer<T>) {
        if let Answer::Failure(failure) = answer {
            report::report_to(&self.reporting, None, failure);
        }
    }

    fn set_action(&self, action: Action, waiter: Option<&Job>) {
        if let Held::Closed = self.action.swap(Held::Pointer(Box::new(action))) {
            self.call_off(waiter);
        }
    }

    fn call_off(&self, waiter: Option<&Job>) {
        let action = self.action.swap(Held::Closed).pointer();
        let Some(thrown) = action.and_then(|action| Exception::catch(action).err()) else { return };
        let Some(job) = waiter else { return report::report_to(&self.reporting, None, thrown) };
        let what = if job.has(Safeguard::RustWords) {
            "Exception in the cancellation action of"
        } else {
            "Exception in invokeOnCancellation handler for"
        };
        let kind = ExceptionKind::CompletionHandlerFailed;
        report::report(
            job,
            Exception::worded_at(job.location(), kind, (what, job.noun()), Some(thrown)),
        );
    }
}

impl<T: Send + 'static> Purpose for Callback<T> {
    type Value = Answer<T>;

    fn carries_value(&self) -> bool {
        true
    }

    fn cancelled(&self, waiter: &Job, cancellation: Exception) -> Exception {
        self.call_off(Some(waiter));
        cancellation
    }

    fn undelivered(&self, answer: Answer<T>, found_by: Finder<'_>) {
        // A waiter that has left calls the work off on its own thread.
        if let Finder::Waiter(waiter) = found_by {
            self.call_off(waiter);
        }
        self.discard(answer);
    }
}

/// The user's code, as a source. It cannot be withdrawn, but its action calls it off.
struct Begin<F>(F, Option<Job>);

impl<T, A, F> Source<Callback<T>> for Begin<F>
where
    T: Send + 'static,
    A: FnOnce() + Send + 'static,
    F: FnOnce(Continuation<T>) -> A,
{
    type Registration = CallOffOnDrop<T>;

    fn register(self, suspension: &Shared<Suspension<Callback<T>>>) -> CallOffOnDrop<T> {
        let Self(begin, waiter) = self;
        let action = begin(Continuation(Some(suspension.clone())));
        suspension.purpose.set_action(Box::new(action), waiter.as_ref());
        CallOffOnDrop { suspension: suspension.clone(), waiter, is_due: true }
    }
}

/// Calls the work off if the future is dropped before it has returned.
struct CallOffOnDrop<T: Send + 'static> {
    suspension: Shared<Suspension<Callback<T>>>,
    waiter: Option<Job>,
    is_due: bool,
}

impl<T: Send + 'static> Drop for CallOffOnDrop<T> {
    fn drop(&mut self) {
        if self.is_due {
            self.suspension.purpose.call_off(self.waiter.as_ref());
        }
    }
}

/// Suspends until the [`Continuation`] given to `begin` is resumed, or the coroutine is cancelled.
///
/// `begin` runs even in a cancelled coroutine. It returns the action that calls the work off, or
/// `|| ()`. That runs once if the result will never be returned: inside a cancel that comes before the
/// resume, or when this future is dropped. A value that comes first is returned (`RUST-9`).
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
    let wait = Wait::begin(Callback {
        action: Handoff::new(),
        semantics: Semantics::current(),
        reporting: current::with_job(report::reporting_elements),
        value: PhantomData,
    });
    let waiter = wait.job().cloned();
    let mut wait = wait.or(Begin(begin, waiter));
    let answer = wait.result().await;
    let ((), call_off) = wait.sources();
    call_off.is_due = false;
    let exception = match answer {
        Ok(Answer::Value(value)) => return Ok(value),
        Ok(Answer::Failure(failure)) => failure,
        // Whoever held it may have been cancelled along with us, and got there first.
        Ok(Answer::None) if current::is_being_cancelled() => {
            call_off.is_due = true;
            dropped(ExceptionKind::Cancellation)
        }
        Ok(Answer::None) => dropped(ExceptionKind::Failure),
        Err(exception) => exception,
    };
    Err(exception.delivered())
}
