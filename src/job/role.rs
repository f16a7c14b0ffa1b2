//! What sets one job apart from another: its kind, and the code behind it.

use std::any::Any;

use super::Job;
use crate::exception::{Exception, Site};

/// What made a job.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum JobKind {
    /// A bare job.
    Bare,
    /// A bare supervisor.
    Supervisor,
    /// A deferred without a body.
    CompletableDeferred,
    /// The stand-in for having no parent.
    NonCancellable,
    /// `launch`.
    Launch,
    /// `spawn`, which is Kotlin's `async`.
    Async,
    /// `coroutine_scope`.
    Scope,
    /// `supervisor_scope`.
    SupervisorScope,
    /// `with_context` on the caller's dispatcher.
    WithContext,
    /// `with_context` on another dispatcher.
    WithDispatcher,
    /// `with_timeout` and `with_timeout_or_none`.
    Timeout,
    /// `run_blocking`.
    Blocking,
}

impl JobKind {
    /// Cancelling such a job also ends it (`JOB-10`).
    pub(super) fn is_bodiless(self) -> bool {
        matches!(self, Self::Bare | Self::Supervisor | Self::CompletableDeferred)
    }

    /// It rethrows to its caller, and offers nothing to its parent (`EXC-4`).
    pub(super) fn is_scoped(self) -> bool {
        use JobKind::*;
        matches!(self, Scope | SupervisorScope | WithContext | WithDispatcher | Timeout | Blocking)
    }

    /// It ignores the failures of its children (`EXC-5`).
    pub(super) fn is_supervisor(self) -> bool {
        matches!(self, Self::Supervisor | Self::SupervisorScope)
    }

    /// The call that makes such a job, or what it is if that says more.
    pub(crate) fn rust_name(self) -> &'static str {
        match self {
            Self::Bare => "job",
            Self::Supervisor => "supervisor job",
            Self::CompletableDeferred => "completable deferred",
            Self::NonCancellable => "NonCancellable",
            Self::Launch => "launch",
            Self::Async => "spawn",
            Self::Scope => "coroutine_scope",
            Self::SupervisorScope => "supervisor_scope",
            Self::WithContext | Self::WithDispatcher => "with_context",
            Self::Timeout => "with_timeout",
            Self::Blocking => "run_blocking",
        }
    }

    /// The class that Kotlin names in its messages.
    pub(super) fn kotlin_class(self, lazy: bool) -> &'static str {
        match self {
            Self::Bare => "JobImpl",
            Self::Supervisor => "SupervisorJobImpl",
            Self::CompletableDeferred => "CompletableDeferredImpl",
            Self::NonCancellable => "NonCancellable",
            Self::Launch if lazy => "LazyStandaloneCoroutine",
            Self::Launch => "StandaloneCoroutine",
            Self::Async if lazy => "LazyDeferredCoroutine",
            Self::Async => "DeferredCoroutine",
            Self::Scope => "ScopeCoroutine",
            Self::SupervisorScope => "SupervisorCoroutine",
            Self::WithContext => "UndispatchedCoroutine",
            Self::WithDispatcher => "DispatchedCoroutine",
            Self::Timeout => "TimeoutCoroutine",
            Self::Blocking => "BlockingCoroutine",
        }
    }
}

/// The code behind a job. It shares the job's allocation, and each method gets that job.
pub(crate) trait Role: Send + Sync + 'static {
    /// This thread moved the job out of New by starting it.
    fn start(&self, _job: &Job) {}

    /// This thread moved the job out of New by cancelling it, so the body will never run.
    fn discard_body(&self, _job: &Job) {}

    /// The first cause has come after [`Job::request_wake_on_cause`], or the job has become overdue.
    /// Must not panic.
    fn wake_body(&self, _job: &Job) {}

    /// Nobody else will see this exception (`EXC-6`). Must not panic.
    fn report(&self, _job: &Job, _exception: Exception) {}

    /// As [`Self::report`], for a job that is being freed before it is final.
    fn report_without_job(&self, _exception: Exception) {}

    /// The job has recorded a failure.
    fn failing(&self, _job: &Job) {}

    /// A parent that has completed did not attach the job, which must fail with this (`RUST-11`).
    fn refused(&self, job: &Job, failure: Exception) {
        job.fail_new(&failure);
    }

    /// The call that made a coroutine or scope.
    fn site(&self) -> Option<Site> {
        None
    }

    /// A scoped job is final, and its handlers have run.
    fn resume_caller(&self, _job: &Job) {}

    /// What all coroutines have in common, for the layer that knows its type.
    fn header(&self) -> &dyn Any {
        &()
    }

    /// Where the result goes, for the job's maker, who knows its type.
    fn outlet(&self) -> &dyn Any {
        &()
    }

    /// The body, if a dispatcher can run it.
    fn task(&self) -> Option<&dyn Task> {
        None
    }
}

impl Role for () {}

/// A body that takes turns on a dispatcher. No method unwinds.
pub(crate) trait Task {
    /// Takes a turn that was asked for.
    fn run(&self, job: &Job, arrival: Arrival);

    /// Cancels the job, and reports what its handlers throw instead of unwinding.
    fn cancel(&self, job: &Job, cause: &Exception);

    /// Ends the body where it stands, because its turn will never come (`RUST-6`).
    fn abandon(&self, job: &Job, failure: Option<Exception>);

    /// Asks for another turn.
    fn resume(&self, job: &Job, by: Resumer);

    /// What the body is doing, for a dump.
    fn activity(&self, job: &Job) -> Activity;
}

impl Job {
    /// The body of a job that is known to have one.
    #[inline]
    pub(crate) fn task(&self) -> &dyn Task {
        self.role().task().expect("only jobs with a body are dispatched or woken")
    }
}

/// How a turn came to run.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Arrival {
    /// From a queue, so the job may have been cancelled meanwhile (`CAN-4`).
    Dispatched,
    /// Inside the call that resumed it.
    InPlace,
    /// Inside its builder, and so perhaps not on its dispatcher's thread (`START-1`).
    Undispatched,
}

/// What the body of a coroutine is doing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Activity {
    /// It is lazy, and nobody has started it.
    Unstarted,
    /// It waits for its dispatcher.
    Queued,
    /// A thread is running it.
    Running,
    /// It waits to be resumed.
    Suspended,
    /// It has returned, failed or been dropped.
    Ended,
}

/// Who asks for a turn, which decides whether it may be taken on their stack.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Resumer {
    /// This library, at a point where Kotlin runs Unconfined coroutines in place (`DISP-4`).
    Library,
    /// As `Library`, for the end of a child whose younger siblings are probably still queued. A parent
    /// that overtook them would only wait again.
    ElderChild,
    /// The timer of a delay, on the thread of an event loop (`DISP-2`).
    Timer,
    /// A `Waker`, whose caller may hold a lock (`RUST-5`).
    Foreign,
}
