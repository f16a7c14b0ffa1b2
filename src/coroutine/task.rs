//! A coroutine: the role of a job whose body takes turns on a dispatcher.
//!
//! Job, list node, body and result share one allocation. Access to the body follows `turns`, except
//! that of a lazy one, which belongs to the thread that moves the job out of New.

use std::any::Any;
use std::pin::Pin;
use std::task::{self, Poll, Waker};
use std::{mem, ptr};

use super::current::{self, Header, Turn};
use super::outlet::Outlet;
use super::probe::{self, Event};
use super::turns::{Pause, Paused, Turns, Woken};
use super::{Scope, Start, overdue, report, waker};
use crate::dispatcher::{Dispatcher, Placement, Runnable, unconfined};
use crate::exception::{Exception, ExceptionKind, Result, Site};
use crate::job::{Activity, Arrival, Job, JobKind, Phase, Resumer, Role, Task};
use crate::semantics::Safeguard;
use crate::sys::UnsafeCell;

enum Body<F, Fut> {
    Unstarted(F),
    Running(Fut),
    Gone,
}

struct Coroutine<F, Fut, O> {
    header: Header,
    turns: Turns,
    /// Whether a cancellation before the first turn skips the body (`START-1`).
    skippable: bool,
    body: UnsafeCell<Body<F, Fut>>,
    outlet: O,
}

// SAFETY: the body has one owner at a time.
unsafe impl<F: Send, Fut: Send, O: Sync> Sync for Coroutine<F, Fut, O> {}

/// Makes a coroutine, attaches it and starts it (`START-1`). The header has a dispatcher.
///
/// # Panics
/// If that dispatcher fails (`DISP-6`), or a handler throws into an undispatched body's end (`JOB-8`).
#[inline(always)]
pub(super) fn start<F, Fut, O>(
    (kind, mode): (JobKind, Start),
    parent: Option<&Job>,
    header: Header,
    outlet: O,
    body: F,
) -> Job
where
    F: FnOnce(Scope) -> Fut + Send + 'static,
    Fut: Future<Output = Result<O::Value>> + Send + 'static,
    O: Outlet,
{
    let skippable = matches!(mode, Start::Default | Start::Lazy);
    let dispatcher = ptr::from_ref(header.dispatcher());
    let coroutine = || {
        let body = UnsafeCell::new(Body::Unstarted(body));
        Coroutine { header, turns: Turns::new(), skippable, body, outlet }
    };
    let [job, turn] = Job::attach_with_handles(kind, mode == Start::Lazy, parent, coroutine);
    // SAFETY: the dispatcher lies in the shared elements, which did not move, and which `job` keeps.
    begin(&job, turn, mode, unsafe { &*dispatcher });
    job
}

fn begin(job: &Job, turn: Job, mode: Start, dispatcher: &Dispatcher) {
    probe::created(job);
    match mode {
        // A parent that had completed has refused it, and its body is gone (`RUST-11`).
        Start::Default if job.is_completed() => {}
        Start::Default | Start::Atomic => {
            schedule(dispatcher, turn, Placement::Any).unwrap_or_else(|failure| failure.raise());
        }
        Start::Undispatched => job.task().run(job, Arrival::Undispatched),
        Start::Lazy => {}
    }
}

/// Makes `turn` the runnable that `turns` has counted, and has it run (`DISP-1`, `DISP-4`).
#[inline]
fn schedule(dispatcher: &Dispatcher, turn: Job, placement: Placement) -> Result<()> {
    if dispatcher.needs_dispatch() || unconfined::in_foreign_wake() {
        return dispatcher.dispatch(Runnable::turn_of(turn), placement);
    }
    unconfined::run_in_place(Runnable::turn_of(turn));
    Ok(())
}

impl<F, Fut, O> Coroutine<F, Fut, O>
where
    F: FnOnce(Scope) -> Fut + Send + 'static,
    Fut: Future<Output = Result<O::Value>> + Send + 'static,
    O: Outlet,
{
    fn dispatcher(&self) -> &Dispatcher {
        self.header.dispatcher()
    }

    fn schedule(&self, job: &Job, placement: Placement) -> Result<()> {
        schedule(self.dispatcher(), job.clone(), placement)
    }

    /// # Safety
    /// The caller owns the body, which is not gone.
    unsafe fn poll(&self, job: &Job, turn: &Turn) -> Poll<Result<O::Value>> {
        let poll = |body: &mut Body<F, Fut>, waker: &Waker| {
            if let Body::Unstarted(begin) = body {
                if self.skippable {
                    job.ensure_active()?;
                }
                // SAFETY: what is moved out is overwritten before anything can unwind, and `Gone`
                // needs no drop. Plain assignments would copy the whole future twice more.
                unsafe {
                    let begin = ptr::read(begin);
                    ptr::write(body, Body::Gone);
                    ptr::write(body, Body::Running(begin(Scope::of_coroutine(job.clone()))));
                }
            }
            let Body::Running(future) = body else { unreachable!("the body is not gone") };
            // SAFETY: a job never moves, and its future is dropped in place.
            let future = unsafe { Pin::new_unchecked(future) };
            future.poll(&mut task::Context::from_waker(waker))
        };
        let poll_body = |waker: &Waker| {
            let guarded =
                |body| Exception::catch(|| self.header.carried.enter(|| poll(body, waker)))?;
            // SAFETY: the caller's promise.
            self.body.with_mut(|body| guarded(unsafe { &mut *body }))
        };
        current::enter(job, Some(turn), || {
            waker::lend(job, |waker| overdue::poll_unless_stuck(job, waker, poll_body))
        })
    }

    /// # Safety
    /// The caller owns the body.
    unsafe fn drop_body(&self) -> Result<()> {
        // SAFETY: the caller's promise. It is overwritten even if a destructor panics.
        let dropped = self.body.with_mut(|body| unsafe {
            let dropped = Exception::catch(|| body.drop_in_place());
            body.write(Body::Gone);
            dropped
        });
        self.turns.end();
        dropped
    }

    /// `in_builder` says that the body has run inside its builder all along.
    ///
    /// # Safety
    /// The caller owns the body.
    unsafe fn finish(&self, job: &Job, result: Result<O::Value>, in_builder: bool) {
        // SAFETY: the caller's promise.
        let dropped = unsafe { self.drop_body() };
        let exception = match (result, dropped) {
            (Ok(value), Ok(())) => {
                // SAFETY: a body ends once, and the job is not final before `end_body`.
                Exception::catch(|| unsafe { self.outlet.put(job, value) }).err()
            }
            (Ok(value), Err(panic)) => {
                drop(Exception::catch(|| drop(value)));
                Some(panic)
            }
            // SAFETY: the body ends only below.
            (Err(thrown), Ok(())) if unsafe { is_stray(job, &thrown) } => {
                Some(thrown.into_failure(Some(self.header.site)))
            }
            (Err(thrown), Ok(())) => Some(thrown),
            (Err(thrown), Err(panic)) if thrown.is_cancellation() => Some(panic),
            (Err(failure), Err(panic)) => {
                failure.add_suppressed(panic);
                Some(failure)
            }
        };
        exception.as_ref().inspect(|exception| exception.expect_delivery());
        // `JOB-8`
        match job.end_body(exception.as_ref()) {
            Err(thrown) if in_builder => thrown.raise(),
            Err(thrown) => self.report_fatal(job, thrown),
            Ok(_) => {}
        }
    }

    /// # Safety
    /// The caller owns the body.
    unsafe fn finish_abandoned(&self, job: &Job) {
        // SAFETY: the caller's promise.
        unsafe { self.finish(job, Err(abandonment()), false) }
    }

    fn report_fatal(&self, job: &Job, thrown: Exception) {
        let words = ("Fatal exception in coroutines machinery for", job.noun());
        self.report(job, Exception::worded(ExceptionKind::Fatal, words, Some(thrown)));
    }
}

/// Whether a body that ends with `thrown` would end as cancelled in silence, although nobody has
/// cancelled it (`RUST-11`). A scope is never silent, as it gives its exception to its caller.
///
/// # Safety
/// The job's body has not ended, and does not during the call.
#[inline]
unsafe fn is_stray(job: &Job, thrown: &Exception) -> bool {
    // MUTANT: stray-ignores-ancestors
    // MUTANT: stray-stays-quiet
    thrown.is_cancellation()
        && job.has(Safeguard::FailUnlessCancelled)
        && matches!(job.kind(), JobKind::Launch | JobKind::Async)
        && !job.is_cancelled()
        // SAFETY: the caller's promise.
        && !unsafe { job.is_being_cancelled() }
}

fn abandonment() -> Exception {
    Exception::worded(ExceptionKind::Cancellation, ("The task", "was dropped unrun"), None)
}

impl<F, Fut, O> Role for Coroutine<F, Fut, O>
where
    F: FnOnce(Scope) -> Fut + Send + 'static,
    Fut: Future<Output = Result<O::Value>> + Send + 'static,
    O: Outlet,
{
    fn start(&self, job: &Job) {
        self.schedule(job, Placement::Any).unwrap_or_else(|failure| failure.raise());
    }

    fn discard_body(&self, job: &Job) {
        // SAFETY: this thread moved the job out of New.
        if let Err(panic) = unsafe { self.drop_body() }
            && job.has(Safeguard::ReportLostFailures)
        {
            self.report(job, panic);
        }
    }

    /// A body that would be skipped ends at once. Nobody waits for this job, so the process might
    /// otherwise end before its turn, and before the failure is reported.
    fn refused(&self, job: &Job, failure: Exception) {
        let is_skipped = self.skippable && job.phase() != Phase::New;
        if is_skipped { self.abandon(job, Some(failure)) } else { job.fail_new(&failure) }
    }

    fn wake_body(&self, job: &Job) {
        self.resume(job, Resumer::Library);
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
        self.outlet.resume_caller();
    }

    fn header(&self) -> &dyn Any {
        &self.header
    }

    fn outlet(&self) -> &dyn Any {
        &self.outlet
    }

    fn task(&self) -> Option<&dyn Task> {
        Some(self)
    }
}

impl<F, Fut, O> Task for Coroutine<F, Fut, O>
where
    F: FnOnce(Scope) -> Fut + Send + 'static,
    Fut: Future<Output = Result<O::Value>> + Send + 'static,
    O: Outlet,
{
    fn run(&self, job: &Job, arrival: Arrival) {
        if !self.turns.begin() {
            return;
        }
        let mut in_place = arrival == Arrival::InPlace;
        loop {
            probe::tell(Event::Resumed(job));
            let turn = Turn::new(job, self.dispatcher(), mem::take(&mut in_place));
            // SAFETY: `begin` or `pause` says that we own the body.
            if let Poll::Ready(result) = unsafe { self.poll(job, &turn) } {
                // SAFETY: as above.
                return unsafe { self.finish(job, result, arrival == Arrival::Undispatched) };
            }
            probe::tell(Event::Suspended(job));
            let pause = match arrival {
                _ if turn.yielded.get() => Pause::Yield,
                Arrival::Undispatched => Pause::WaitElsewhere,
                Arrival::Dispatched | Arrival::InPlace => Pause::Wait,
            };
            // A dispatcher that fails has failed the coroutine, which is all there is to do.
            return match self.turns.pause(pause) {
                Paused::PollAgain => continue,
                Paused::Nothing => (),
                // SAFETY: `pause` says that we still own the body.
                Paused::Abandon => unsafe { self.finish_abandoned(job) },
                // Even a dispatcher that needs no dispatch queues a `yield` (`DISP-6`).
                Paused::Dispatch if pause == Pause::Yield && !self.dispatcher().is_unconfined() => {
                    drop(
                        self.dispatcher().dispatch(Runnable::turn_of(job.clone()), Placement::Last),
                    )
                }
                Paused::Dispatch => drop(self.schedule(job, Placement::Last)),
            };
        }
    }

    fn cancel(&self, job: &Job, cause: &Exception) {
        if self.turns.activity() != Activity::Ended
            && let Err(thrown) = job.cancel_tree(cause)
        {
            self.report_fatal(job, thrown);
        }
    }

    fn abandon(&self, job: &Job, failure: Option<Exception>) {
        self.cancel(job, &failure.unwrap_or_else(abandonment));
        if self.turns.begin_abandoning() {
            // SAFETY: we own the body.
            unsafe { self.finish_abandoned(job) }
        }
    }

    fn resume(&self, job: &Job, by: Resumer) {
        let placement = match self.turns.wake() {
            Woken::Nothing => return,
            Woken::Dispatch if by == Resumer::ElderChild => Placement::Unhurried,
            Woken::Dispatch => Placement::Any,
            // MUTANT: wake-of-running-body-ignored
            Woken::DispatchRunning => Placement::Last,
        };
        drop(match by {
            Resumer::Timer if self.dispatcher().is_running_here() => {
                return self.run(job, Arrival::InPlace);
            }
            Resumer::Timer | Resumer::Library | Resumer::ElderChild => {
                self.schedule(job, placement)
            }
            Resumer::Foreign => unconfined::for_foreign_wake(|| {
                self.dispatcher().dispatch(Runnable::turn_of(job.clone()), placement)
            }),
        });
    }

    fn activity(&self, job: &Job) -> Activity {
        if job.phase() == Phase::New { Activity::Unstarted } else { self.turns.activity() }
    }
}
