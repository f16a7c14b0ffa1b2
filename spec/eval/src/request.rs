//! The types in which requests and their answers are put.

use super::{Context, Exception, Job, Value};

/// How a request or a machine ends: with a value, or by throwing.
pub type Answer = Result<Value, Exception>;

/// What a simulated wall clock reads when a program starts: 2026-01-01, 00:00 UTC.
pub const WALL_CLOCK_START: i64 = 1_767_225_600_000;

/// A way into coroutines from plain code.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Entry {
    /// `runBlocking`
    Blocking,
    /// `suspend fun main`: no job and no dispatcher, so it goes on in place wherever it is resumed.
    SuspendMain,
    /// Bare statements: a `runBlocking` whose event loop then goes on until nothing is left to run.
    UntilIdle,
    /// `runTest`: its dispatcher has a clock of its own, and goes on until it has nothing left to run.
    /// It keeps what would reach the last-resort handler, and then throws its own exception, or else
    /// the first one kept, with the rest as suppressed.
    Test {
        /// After this much real time the test is cancelled, and fails.
        timeout: i64,
    },
}

/// A coroutine builder.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Builder {
    /// `launch`
    Launch,
    /// `async`
    Async,
    /// `produce`, whose job is as that of `async`. The prelude ties it to its channel.
    Produce,
    /// `actor`, whose job is as that of `launch`.
    Actor,
    /// `startCoroutine`, or a plain task. The program cannot see its job, it gets no dispatcher by
    /// default, and its body takes nothing.
    Bare,
}

impl Builder {
    /// Kotlin's name for it.
    pub fn name(self) -> &'static str {
        match self {
            Builder::Launch => "launch",
            Builder::Async => "async",
            Builder::Produce => "produce",
            Builder::Actor => "actor",
            Builder::Bare => "startCoroutine",
        }
    }
}

/// The receiver of a builder.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Scope {
    /// A coroutine, standing for its own context.
    Coroutine(Job),
    /// A `CoroutineScope(…)`, or `GlobalScope` if the context is empty.
    Context(Context),
}

/// A `CoroutineStart`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Start {
    /// `DEFAULT`
    Default,
    /// `LAZY`
    Lazy,
    /// `ATOMIC`
    Atomic,
    /// `UNDISPATCHED`
    Undispatched,
}

/// A scope function.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Scoped {
    /// `coroutineScope`
    Coroutine,
    /// `supervisorScope`
    Supervisor,
    /// `withContext`
    Context(Context),
    /// `withTimeout`
    Timeout(i64),
    /// `withTimeoutOrNull`
    TimeoutOrNull(i64),
}

/// A job with no body.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum NewJob {
    /// `Job(parent)`
    Job,
    /// `SupervisorJob(parent)`
    Supervisor,
    /// `CompletableDeferred(parent)`
    Deferred,
}

/// One of a job's three flags.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Flag {
    /// `isActive`
    Active,
    /// `isCompleted`
    Completed,
    /// `isCancelled`
    Cancelled,
}

/// Something whose text only the host knows.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Subject {
    /// A job, such as `StandaloneCoroutine{Active}`.
    Job(Job),
    /// The job that this `JobCancellationException` names.
    JobOf(Exception),
    /// A [`Dispatcher::Made`](crate::Dispatcher::Made), such as `BlockingEventLoop`.
    Dispatcher(u32),
}
