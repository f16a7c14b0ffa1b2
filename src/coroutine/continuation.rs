//! Suspending on an API that takes a callback.

use std::fmt;
use std::sync::atomic::Ordering::AcqRel;

use super::suspension::{Hooks, Suspension, Waiting};
use super::{current, report};
use crate::context::Elements;
use crate::exception::{Exception, ExceptionKind, Result};
use crate::job::{Job, Resumer, Shared};
use crate::semantics::{Safeguard, Semantics};
use crate::sys::{AtomicU32, UnsafeCell};

/// Resumes the coroutine that made it in [`suspend_cancellable`], from any thread.
///
/// Dropping it unused resumes the coroutine with a failure, so that it does not wait for ever.
pub struct Continuation<T: Send + 'static>(Option<Shared<Suspension<Answer<T>, CleanUp>>>);

/// What a continuation puts in the slot.
enum Answer<T> {
    Value(T),
    Failure(OwedFailure),
    /// It was dropped. Only the waiter can tell whether its own cancellation is the reason.
    None,
}

/// A failure that is reported unless the waiter takes it (`RUST-10`).
struct OwedFailure(Option<Exception>, Elements);

impl Drop for OwedFailure {
    fn drop(&mut self) {
        if let Some(failure) = self.0.take() {
            report::report_to(&self.1, None, failure);
        }
    }
}

impl<T: Send + 'static> Continuation<T> {
    /// Gives the coroutine `result`, unless its cancellation came first (`CAN-5`), and says whether
    /// it did. A failure that comes too late is reported (`RUST-10`).
    ///
    /// An Unconfined coroutine runs inside this call, so hold no lock that it may want (`DISP-4`).
    pub fn resume(mut self, result: Result<T>) -> bool {
        let suspension = self.0.take().expect("only this call takes it");
        let CleanUp { semantics, reporting, .. } = &suspension.hooks;
        let answer = result.map(Answer::Value).or_else(|exception| {
            exception.expect_delivery();
            if exception.is_cancellation() || !semantics.has(Safeguard::ReportLostFailures) {
                return Err(exception);
            }
            Ok(Answer::Failure(OwedFailure(Some(exception), reporting.clone())))
        });
        suspension.slot.fill(answer, Resumer::Library)
    }
}

impl<T: Send + 'static> Drop for Continuation<T> {
    fn drop(&mut self) {
        let Some(suspension) = &self.0 else { return };
        if let Some(claim) = suspension.slot.claim() {
            let fails = suspension.hooks.semantics.has(Safeguard::FailUnlessCancelled);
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

const HAS_ACTION: u32 = 0b01;
const CALLED_OFF: u32 = 0b10;

/// The action comes from the waiter, and any thread can call the work off. Whoever sets the second
/// of those two bits runs the action.
struct CleanUp {
    action: UnsafeCell<Option<Action>>,
    state: AtomicU32,
    semantics: Semantics,
    reporting: Elements,
}

// SAFETY: the waiter writes the action before it sets `HAS_ACTION`, and one thread reads it after.
unsafe impl Sync for CleanUp {}

impl CleanUp {
    fn set(&self, bit: u32, waiter: Option<&Job>) {
        let only_the_other_bit = (HAS_ACTION | CALLED_OFF) & !bit;
        // ORDERING: Release publishes the action to the Acquire of the call that sets the other bit.
        if self.state.fetch_or(bit, AcqRel) != only_the_other_bit {
            return;
        }
        // SAFETY: this call set the second bit.
        let action = self.action.with_mut(|action| unsafe { (*action).take() });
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

impl Hooks for CleanUp {
    const CARRIES_VALUE: bool = true;

    fn cancelled(&self, waiter: &Job, cancellation: Exception) -> Exception {
        self.set(CALLED_OFF, Some(waiter));
        cancellation
    }

    fn value_discarded(&self, waiter: &Job) {
        self.set(CALLED_OFF, Some(waiter));
    }
}

/// Calls the work off if the future is dropped before it has returned.
struct CallOffOnDrop<T> {
    waiting: Waiting<T, CleanUp>,
    has_returned: bool,
}

impl<T> Drop for CallOffOnDrop<T> {
    fn drop(&mut self) {
        if !self.has_returned {
            let suspension = self.waiting.suspension();
            // So that a later resume is told that it came too late.
            let _unfilled = suspension.slot.claim();
            suspension.hooks.set(CALLED_OFF, self.waiting.waiter());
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
    let hooks = CleanUp {
        action: UnsafeCell::new(None),
        state: AtomicU32::new(0),
        semantics: Semantics::current(),
        reporting: current::with_job(report::reporting_elements),
    };
    let mut guard = CallOffOnDrop { waiting: Waiting::begin(hooks), has_returned: false };
    let waiting = &mut guard.waiting;
    let action: Action = Box::new(begin(Continuation(Some(waiting.suspension().clone()))));
    let hooks = &waiting.suspension().hooks;
    // SAFETY: nobody reads it before we set `HAS_ACTION`.
    hooks.action.with_mut(|cell| unsafe { *cell = Some(action) });
    hooks.set(HAS_ACTION, waiting.waiter());
    let answer = waiting.wait().await;
    guard.has_returned = true;
    let exception = match answer {
        Ok(Answer::Value(value)) => return Ok(value),
        Ok(Answer::Failure(mut owed)) => owed.0.take().expect("only the waiter takes it"),
        // Whoever held it may have been cancelled along with us, and got there first.
        Ok(Answer::None) if current::is_being_cancelled() => {
            guard.has_returned = false;
            dropped(ExceptionKind::Cancellation)
        }
        Ok(Answer::None) => dropped(ExceptionKind::Failure),
        Err(exception) => exception,
    };
    Err(exception.delivered())
}
