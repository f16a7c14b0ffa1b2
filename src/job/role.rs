//! What sets one job apart from another: its kind, and the code behind it.

use super::Job;
use crate::exception::{Exception, Result, Site};
use crate::semantics::{Safeguard, Semantics};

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
    /// One block of `race` or `race_all`.
    Race,
}

impl JobKind {
    /// Cancelling such a job also ends it (`JOB-10`).
    pub(super) fn is_bodiless(self) -> bool {
        matches!(self, Self::Bare | Self::Supervisor | Self::CompletableDeferred)
    }

    /// It rethrows to its caller, and offers nothing to its parent (`EXC-4`).
    pub(super) fn is_scoped(self) -> bool {
        use JobKind::*;
        matches!(
            self,
            Scope | SupervisorScope | WithContext | WithDispatcher | Timeout | Blocking | Race
        )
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
            Self::Race => "race",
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
            Self::Scope | Self::Race => "ScopeCoroutine",
            Self::SupervisorScope => "SupervisorCoroutine",
            Self::WithContext => "UndispatchedCoroutine",
            Self::WithDispatcher => "DispatchedCoroutine",
            Self::Timeout => "TimeoutCoroutine",
            Self::Blocking => "BlockingCoroutine",
        }
    }
}

/// When a job's body begins (`START-1`).
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Onset {
    /// Even if the job is cancelled first.
    Regardless,
    UnlessCancelled,
    /// As `UnlessCancelled`, once the job has been started.
    Lazy,
}

/// What is settled when a job is made.
#[derive(Clone, Copy)]
pub(super) struct Traits {
    pub(super) kind: JobKind,
    pub(super) onset: Onset,
    /// Whether a child's failure counts as handled once it is recorded here (`EXC-4`).
    pub(super) takes_failures: bool,
    pub(super) semantics: Semantics,
    /// Whether it is the scope of a timeout or a race that may drop bodies, or lies beneath one (`RUST-12`).
    pub(super) is_timed: bool,
}

impl Traits {
    #[inline(always)]
    pub(super) fn new(kind: JobKind, onset: Onset, parent: Option<&Traits>) -> Self {
        let inherits = matches!(kind, JobKind::Bare | JobKind::Supervisor);
        let semantics = parent.map_or_else(Semantics::current, |up| up.semantics);
        // Kotlin has a bare job under a supervisor accept a failure that then goes nowhere (`EXC-8b`).
        let accepts = |up: &Traits| {
            up.takes_failures
                && !(up.kind.is_supervisor() && semantics.has(Safeguard::ReportLostFailures))
        };
        let is_timeout = matches!(kind, JobKind::Timeout | JobKind::Race)
            && semantics.has(Safeguard::BoundTimeouts);
        Self {
            kind,
            onset,
            takes_failures: !inherits || parent.is_some_and(accepts),
            semantics,
            is_timed: is_timeout || parent.is_some_and(|up| up.is_timed),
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

    /// A scope was made a timer, and its time is up. `Err` says why it never will be. Must not panic.
    fn ring(&self, _job: &Job, _time_is_up: Result<()>) {}

    /// Whether it has a body that takes turns on a dispatcher. The methods below are for such jobs,
    /// and none of them unwinds.
    fn has_turns(&self) -> bool {
        false
    }

    /// Takes a turn that was asked for.
    fn run(&self, _job: &Job, _arrival: Arrival) -> Ran {
        Ran::AndIsDone
    }

    /// Cancels the job, and reports what its handlers throw instead of unwinding.
    fn cancel(&self, _job: &Job, _cause: &Exception) {}

    /// Ends the body where it stands, because its turn will never come (`RUST-6`).
    fn abandon(&self, _job: &Job, _failure: Option<Exception>) {}

    /// Asks for another turn.
    fn resume(&self, _job: &Job, _by: Resumer) {}
}

/// What a job holds for the layers above. They get at the first two parts by their types, with no
/// virtual call.
pub(crate) struct Parts<Header, Outlet, Body = ()> {
    /// What all jobs of one family have in common.
    pub(crate) header: Header,
    /// Where the result goes.
    pub(crate) outlet: Outlet,
    pub(crate) body: Body,
}

impl Parts<(), ()> {
    pub(super) const NONE: Self = Self { header: (), outlet: (), body: () };
}

impl Role for Parts<(), ()> {}

/// How a turn came to run.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Arrival {
    /// From a queue, so the job may have been cancelled meanwhile (`CAN-4`).
    Dispatched,
    /// As `Dispatched`, on a worker that runs one turn after another.
    InSeries,
    /// Inside the call that resumed it.
    InPlace,
    /// Inside its builder, and so perhaps not on its dispatcher's thread (`START-1`).
    Undispatched,
}

/// What is left of a runnable after its turn.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Ran {
    AndIsDone,
    /// It stands for the next turn too, and its worker must queue it again.
    AndYielded,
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
    /// The timer of a delay, on the thread of an event loop (`DISP-2`).
    Timer,
    /// A `Waker`, whose caller may hold a lock (`RUST-5`).
    Foreign,
}
