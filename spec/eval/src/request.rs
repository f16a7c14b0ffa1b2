//! What a machine asks of its host.

use super::{
    Cell, Closure, Context, Details, Dispatcher, Exception, Job, Registration, Update, Value,
};
use std::sync::Arc;

/// How a request or a machine ends: with a value, or by throwing.
pub type Answer = Result<Value, Exception>;

/// What a simulated wall clock reads when a program starts: 2026-01-01, 00:00 UTC.
pub const WALL_CLOCK_START: i64 = 1_767_225_600_000;

/// One call into the host. The answer is `Unit` unless the variant says otherwise, and the host
/// may always throw instead. Times are in milliseconds, may be negative, and `i64::MAX` is never.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Request {
    /// Writes this text to standard output in one step. `println`'s ends in a newline.
    Print(Arc<str>),
    /// Writes to standard error, which is no part of an outcome.
    PrintError(Arc<str>),
    /// Answers a `Long`: the wall clock, in milliseconds since 1970.
    Now,
    /// Answers a `Long`: the clock of the latest `runTest`, which starts at 0.
    TestTime,
    /// `Thread.sleep`, for a time that is not negative: holds the thread and ignores cancellation.
    Sleep(i64),

    /// Sets a top-level property. The main machine sets each once, before the entry runs.
    Define(u32, Value),
    /// Answers what [`Define`](Request::Define) set, or [`Value::Unset`].
    Global(u32),
    /// Answers a new [`Value::Cell`] that holds this value.
    NewCell(Value),
    /// Answers what the cell holds.
    Read(Cell),
    /// Answers [`Update::apply`] on what the cell holds, in one step.
    Update(Cell, Update),

    /// Answers a new [`Value::Exception`] with these details and this cause.
    NewException(Arc<Details>, Option<Exception>),
    /// Answers its cause, or null.
    Cause(Exception),
    /// Answers a [`Value::list`] of what it has suppressed.
    Suppressed(Exception),
    /// Appends the second to the first's suppressed list. They are never the same.
    AddSuppressed(Exception, Exception),
    /// Answers a [`Value::Text`]: Kotlin's `toString`, without identity hashes.
    Describe(Subject),

    /// Answers the context of the coroutine that asks, as `Value::from(context)`.
    CurrentContext,
    /// Answers the context of this coroutine.
    ContextOf(Job),
    /// Answers the context `left + right`.
    Plus(Context, Context),
    /// `CoroutineScope(context)`. Answers a [`Value::Scope`].
    NewScope(Context),
    /// Answers a dispatcher, as `Value::from(element)`, or throws if the count or the base is unfit.
    LimitedParallelism(Dispatcher, i32),

    /// Runs the body as a root coroutine with this context, holds the thread until it is done, and
    /// answers as it does. The body is given its own [`Value::Job`], except under
    /// [`Entry::SuspendMain`], where it takes nothing. Only the main machine may ask this, or the
    /// body of `suspend fun main` before it has suspended.
    Enter(Entry, Context, Closure),
    /// `launch` or `async`. Answers the new [`Value::Job`], which is also the body's one argument.
    Launch {
        /// Which of the two.
        builder: Builder,
        /// The receiver.
        scope: Scope,
        /// The `context` argument.
        context: Context,
        /// The `start` argument.
        start: Start,
        /// The block.
        body: Closure,
    },
    /// A scope function. The block is given its own [`Value::Job`]. Answers as that function does.
    Scoped(Scoped, Closure),
    /// `delay`
    Delay(i64),
    /// `yield`
    Yield,
    /// `awaitCancellation`
    AwaitCancellation,
    /// `join`
    Join(Job),
    /// `joinAll`
    JoinAll(Vec<Job>),
    /// `await`. Answers the value.
    Await(Job),
    /// `awaitAll`. Answers a [`Value::list`] of the values.
    AwaitAll(Vec<Job>),

    /// Answers a new [`Value::Job`] with this parent.
    NewJob(NewJob, Option<Job>),
    /// `start`. Answers a `Boolean`.
    Start(Job),
    /// `cancel`. The cause, if any, is a `CancellationException`.
    Cancel(Job, Option<Exception>),
    /// `cancelChildren`, with a cause as for [`Cancel`](Request::Cancel).
    CancelChildren(Job, Option<Exception>),
    /// `complete` or `completeExceptionally`, on a job that has them. Answers a `Boolean`.
    Complete(Job, Answer),
    /// Answers a `Boolean`.
    Flag(Job, Flag),
    /// `ensureActive`
    EnsureActive(Job),
    /// Answers a [`Value::list`] of the attached children, in order.
    Children(Job),
    /// Answers the value of a deferred that is already final, or throws its exception.
    Completed(Job),
    /// `invokeOnCompletion`. Answers a [`Value::Registration`]. The handler never suspends, and
    /// its one argument is the final exception or null.
    OnCompletion(Job, Closure),
    /// `dispose`
    Dispose(Registration),
}

impl Request {
    /// Whether only a coroutine may ask this. The reader refuses a suspending call anywhere else,
    /// but casts can hide one from it, so a host still stops the program if it meets one.
    pub fn needs_coroutine(&self) -> bool {
        use Request::*;
        matches!(self, CurrentContext | Scoped(..) | Delay(_) | Yield | AwaitCancellation)
            || matches!(self, Join(_) | JoinAll(_) | Await(_) | AwaitAll(_))
    }
}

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
    /// A [`Dispatcher::Made`], such as `BlockingEventLoop`.
    Dispatcher(u32),
}
