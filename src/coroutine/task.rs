//! A coroutine: the role of a job whose body takes turns on a dispatcher.
//!
//! Job, list node, body and result share one allocation.

use std::mem;
use std::task::{Poll, Waker};

use super::body::Body;
use super::outlet::Outlet;
use super::probe::{self, Event};
use super::{Scope, Start, report};
use crate::context::Elements;
use crate::dispatcher::{Dispatcher, Placement, Runnable, unconfined};
use crate::exception::{Exception, ExceptionKind, Result, Site};
use crate::job::{
    self, Arrival, Job, JobKind, Onset, Parts, Pause, Paused, Phase, Ran, Resumer, Role, Turn,
};
use crate::semantics::Safeguard;
use crate::turn::current::{self, Header, Polling};
use crate::turn::{overdue, waker};

type Coroutine<F, Fut, O> = Parts<Header, O, Body<F, Fut>>;

/// Makes a coroutine, attaches it and starts it (`START-1`). The header has a dispatcher.
///
/// # Panics
/// If that dispatcher fails (`DISP-6`), or a handler throws into an undispatched body's end (`JOB-8`).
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
    let onset = match mode {
        Start::Default => Onset::UnlessCancelled,
        Start::Lazy => Onset::Lazy,
        Start::Atomic | Start::Undispatched => Onset::Regardless,
    };
    let coroutine = || Parts { header, body: Body::new(body), outlet };
    let [job, turn] = Job::attach(kind, onset, parent, coroutine);
    begin(&job, turn, mode);
    job
}

/// As [`start`] in the default mode, for a child that adds nothing to the context of its `parent`.
#[inline(always)]
pub(super) fn start_plain<F, Fut, O>(
    (kind, site): (JobKind, Site),
    (parent, inherited, dispatcher): (&Job, &Header, &Dispatcher),
    outlet: O,
    body: F,
) -> Job
where
    F: FnOnce(Scope) -> Fut + Send + 'static,
    Fut: Future<Output = Result<O::Value>> + Send + 'static,
    O: Outlet,
{
    let coroutine = || Parts { header: inherited.for_child(site), body: Body::new(body), outlet };
    let [job, turn] = parent.attach_child(kind, Onset::UnlessCancelled, coroutine);
    probe::created(&job);
    schedule_first(dispatcher, turn);
    job
}

fn begin(job: &Job, turn: Job, mode: Start) {
    probe::created(job);
    match mode {
        Start::Default | Start::Atomic => {
            schedule_first(job.header().expect("it is a coroutine").dispatcher(), turn);
        }
        Start::Undispatched => _ = job.role().run(job, Arrival::Undispatched),
        Start::Lazy => {}
    }
}

#[inline(never)]
fn schedule_first(dispatcher: &Dispatcher, turn: Job) {
    // A parent that had completed may have refused it, and then its body is gone (`RUST-11`).
    if turn.has_body_left() {
        schedule(dispatcher, turn, Placement::Any).unwrap_or_else(|failure| failure.raise());
    }
}

/// Makes `turn` the runnable that its status counts as queued, and has it run (`DISP-1`, `DISP-4`).
#[inline(always)]
fn schedule(dispatcher: &Dispatcher, turn: Job, placement: Placement) -> Result<()> {
    if dispatcher.needs_dispatch() || unconfined::in_foreign_wake() {
        return dispatcher.dispatch(Runnable::turn_of(turn), placement);
    }
    unconfined::run_in_place(Runnable::turn_of(turn));
    Ok(())
}

/// For a body that has yielded, or was woken during its turn. A dispatcher that fails has failed the
/// coroutine, which is all there is to do.
#[inline(never)]
fn dispatch_again(dispatcher: &Dispatcher, turn: Job, has_yielded: bool) {
    // Even a dispatcher that needs no dispatch queues a `yield` (`DISP-6`).
    drop(match has_yielded && !dispatcher.is_unconfined() {
        true => dispatcher.dispatch(Runnable::turn_of(turn), Placement::Last),
        false => schedule(dispatcher, turn, Placement::Last),
    });
}

fn drop_spares() {
    // MUTANT: resting-worker-keeps-context
    Elements::NONE.keep_spares();
    Exception::keep_spares_of(None);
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

    #[inline(always)]
    fn poll(&self, turn: &mut Turn<'_>, polling: &Polling) -> Poll<Result<O::Value>> {
        let job = turn.job();
        let is_plain = self.header.carried.is_nothing() && !job.is_timed();
        current::enter_turn(
            job,
            polling,
            #[inline(always)]
            || {
                waker::lend(
                    job,
                    #[inline(always)]
                    |waker| match is_plain {
                        true => Exception::catch(
                            #[inline(always)]
                            || self.poll_body(turn, waker),
                        )?,
                        false => self.poll_with_care(turn, waker),
                    },
                )
            },
        )
    }

    /// For a body that carries something over, or that a timeout may drop.
    #[inline(never)]
    fn poll_with_care(&self, turn: &mut Turn<'_>, waker: &Waker) -> Poll<Result<O::Value>> {
        overdue::poll_unless_stuck(turn.job(), waker, |waker| {
            Exception::catch(|| self.header.carried.enter(|| self.poll_body(turn, waker)))?
        })
    }

    #[inline(always)]
    fn poll_body(&self, turn: &mut Turn<'_>, waker: &Waker) -> Poll<Result<O::Value>> {
        let job = turn.job();
        let begin = || {
            if job.onset() != Onset::Regardless {
                job.ensure_active()?;
            }
            Ok(Scope::of_coroutine(job.clone()))
        };
        self.body.poll(turn, begin, waker)
    }

    /// `in_builder` says that the body has run inside its builder all along.
    #[inline(always)]
    fn finish(&self, mut turn: Turn<'_>, result: Result<O::Value>, in_builder: bool) {
        let job = turn.job();
        let exception = match (result, self.body.discard(&mut turn)) {
            (Ok(value), Ok(())) => {
                Exception::catch(|| self.outlet.put(turn.as_ender(), value)).err()
            }
            (Ok(value), Err(panic)) => {
                drop(Exception::catch(|| drop(value)));
                Some(panic)
            }
            (Err(thrown), Ok(())) if is_stray(job, &thrown) => {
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
        let ending = turn.end_body(exception.as_ref());
        exception.into_iter().for_each(Exception::give_back);
        // `JOB-8`
        match ending {
            Err(thrown) if in_builder => thrown.raise(),
            Err(thrown) => self.report_fatal(job, thrown),
            Ok(_) => {}
        }
    }

    #[cold]
    fn finish_abandoned(&self, turn: Turn<'_>) {
        self.finish(turn, Err(abandonment()), false);
    }

    fn report_fatal(&self, job: &Job, thrown: Exception) {
        let words = ("Fatal exception in coroutines machinery for", job.noun());
        self.report(job, Exception::worded(ExceptionKind::Fatal, words, Some(thrown)));
    }
}

/// Whether a body that ends with `thrown` would end as cancelled in silence, although nobody has
/// cancelled it (`RUST-11`). A scope is never silent, as it gives its exception to its caller.
#[inline]
fn is_stray(job: &Job, thrown: &Exception) -> bool {
    // MUTANT: stray-ignores-ancestors
    // MUTANT: stray-stays-quiet
    thrown.is_cancellation()
        && job.has(Safeguard::FailUnlessCancelled)
        && matches!(job.kind(), JobKind::Launch | JobKind::Async)
        && !job.is_cancelled()
        && !job.is_being_cancelled()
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
        schedule(self.dispatcher(), job.clone(), Placement::Any)
            .unwrap_or_else(|failure| failure.raise());
    }

    fn discard_body(&self, job: &Job) {
        let mut turn = job.begin_only_turn();
        let dropped = self.body.discard(&mut turn);
        turn.end();
        if let Err(panic) = dropped
            && job.has(Safeguard::ReportLostFailures)
        {
            self.report(job, panic);
        }
    }

    /// A body that would be skipped ends at once. Nobody waits for this job, so the process might
    /// otherwise end before its turn, and before the failure is reported.
    fn refused(&self, job: &Job, failure: Exception) {
        let is_skipped = job.onset() != Onset::Regardless && job.phase() != Phase::New;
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

    fn has_turns(&self) -> bool {
        true
    }

    fn run(&self, job: &Job, arrival: Arrival) -> Ran {
        if arrival == Arrival::InSeries {
            job::continue_series(drop_spares);
            self.header.elements.keep_spares();
            Exception::keep_spares_of(job.leaf_cancellation());
        }
        let Some(mut turn) = job.begin_turn() else { return Ran::AndIsDone };
        let mut in_place = arrival == Arrival::InPlace;
        loop {
            probe::tell(Event::Resumed(job));
            let polling = Polling::new(job, self.dispatcher(), mem::take(&mut in_place));
            if let Poll::Ready(result) = self.poll(&mut turn, &polling) {
                self.finish(turn, result, arrival == Arrival::Undispatched);
                return Ran::AndIsDone;
            }
            probe::tell(Event::Suspended(job));
            let paused = match (arrival, polling.yielded.get()) {
                // A coroutine of another dispatcher is only a guest of this worker.
                (Arrival::InSeries, true) if self.dispatcher().is_pool() => {
                    turn.pause(Pause::YieldInSeries)
                }
                (_, true) => turn.pause(Pause::Yield),
                (Arrival::Undispatched, false) => turn.pause(Pause::WaitElsewhere),
                (_, false) => turn.pause(Pause::Wait),
            };
            match paused {
                Paused::PollAgain(same) => {
                    turn = same;
                    continue;
                }
                Paused::Requeue => return Ran::AndYielded,
                Paused::Nothing => {}
                Paused::Abandon(last) => self.finish_abandoned(last),
                Paused::Dispatch(next) => {
                    dispatch_again(self.dispatcher(), next, polling.yielded.get())
                }
            }
            return Ran::AndIsDone;
        }
    }

    fn cancel(&self, job: &Job, cause: &Exception) {
        if job.has_body_left()
            && let Err(thrown) = job.cancel_tree(cause)
        {
            self.report_fatal(job, thrown);
        }
    }

    fn abandon(&self, job: &Job, failure: Option<Exception>) {
        self.cancel(job, &failure.unwrap_or_else(abandonment));
        if let Some(turn) = job.begin_last_turn() {
            self.finish_abandoned(turn);
        }
    }

    fn resume(&self, job: &Job, by: Resumer) {
        let Some(woken) = job.wake() else { return };
        // MUTANT: wake-of-running-body-ignored
        let placement = if woken.is_running { Placement::Last } else { Placement::Any };
        drop(match by {
            Resumer::Timer if self.dispatcher().is_running_here() => {
                self.run(job, Arrival::InPlace);
                return;
            }
            Resumer::Timer | Resumer::Library => {
                schedule(self.dispatcher(), woken.runnable, placement)
            }
            Resumer::Foreign => unconfined::for_foreign_wake(|| {
                self.dispatcher().dispatch(Runnable::turn_of(woken.runnable), placement)
            }),
        });
    }
}
