//! What a scenario is made of. In the comments, 7 stands for the statement's own id.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::{Channel, Clause, LockCall};

/// Names a statement, and the job, handler, lock or channel that it makes.
///
/// What a statement makes is in sight of the later statements of its block, at any depth. Inside the body of a
/// coroutine or scope, its id names its own job, which can be joined or cancelled there but not awaited.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Id(pub u16);

impl Id {
    /// The job of `runBlocking`.
    pub const ROOT: Id = Id(0);
}

impl fmt::Display for Id {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// One step of a scenario.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
pub struct Statement {
    /// Labels what it makes, throws and prints.
    pub id: Id,
    /// What it does.
    #[serde(flatten)]
    pub action: Action,
}

/// What a statement does. One that makes a Kotlin call prints its result if it has one.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(tag = "do", rename_all = "snake_case", deny_unknown_fields)]
#[non_exhaustive]
pub enum Action {
    /// Prints `isActive`.
    Print,
    /// Prints the `CoroutineName` of the current context.
    PrintName,
    /// Prints what the current context holds, in the order of its `fold`.
    PrintContext,
    /// Prints a job's flags and how many children it has.
    Inspect {
        /// The job.
        job: Id,
    },
    /// `launch`.
    Launch(Coroutine),
    /// `async`. Its value is 7.
    Async(Coroutine),
    /// Runs `body` in a scope, whose value is 7.
    Scope {
        /// Its builder.
        kind: ScopeKind,
        /// The block.
        body: Vec<Statement>,
    },
    /// Makes a bodiless job.
    NewJob {
        /// Its constructor.
        kind: JobKind,
        /// The job that it is attached to.
        parent: Option<Id>,
    },
    /// `delay`.
    Delay {
        /// How long.
        millis: u32,
    },
    /// `yield`.
    Yield,
    /// `awaitCancellation`.
    AwaitCancellation,
    /// `ensureActive`.
    EnsureActive,
    /// `start`.
    Start {
        /// The job.
        job: Id,
    },
    /// `cancel`. With `named`, the cause is `CancellationException("e7")`.
    Cancel {
        /// The job.
        job: Id,
        /// Whether it gives a cause.
        named: bool,
    },
    /// `cancelChildren`.
    CancelChildren {
        /// The job.
        job: Id,
    },
    /// `cancelAndJoin`.
    CancelAndJoin {
        /// The job.
        job: Id,
    },
    /// `join`.
    Join {
        /// The job.
        job: Id,
    },
    /// `joinAll`.
    JoinAll {
        /// The jobs, in order.
        jobs: Vec<Id>,
    },
    /// `await`.
    Await {
        /// The job.
        job: Id,
    },
    /// `awaitAll`.
    AwaitAll {
        /// The jobs, in order.
        jobs: Vec<Id>,
    },
    /// `complete`. A `CompletableDeferred` gets the value 7.
    Complete {
        /// The job.
        job: Id,
    },
    /// `completeExceptionally`.
    CompleteExceptionally {
        /// The job.
        job: Id,
        /// The exception.
        exception: Thrown,
    },
    /// `invokeOnCompletion`. The handler prints its argument, then runs `body`, which cannot suspend.
    OnCompletion {
        /// The job.
        job: Id,
        /// The block.
        body: Vec<Statement>,
    },
    /// Removes a completion handler.
    Dispose {
        /// The statement that added it.
        handler: Id,
    },
    /// `throw`.
    Throw {
        /// The exception.
        exception: Thrown,
    },
    /// `try`.
    Try {
        /// The block.
        body: Vec<Statement>,
        /// The `catch` clause.
        catch: Option<Catch>,
        /// The `finally` block.
        finally: Vec<Statement>,
    },
    /// `Semaphore`.
    NewSemaphore {
        /// How many it has, which is also its limit. At least one.
        permits: u8,
    },
    /// `Mutex`.
    NewMutex,
    /// `acquire` or `lock`.
    Acquire(LockCall),
    /// `tryAcquire` or `tryLock`.
    TryAcquire(LockCall),
    /// `release` or `unlock`.
    Release(LockCall),
    /// Acquires, runs `body`, and releases however that ends.
    WithLock {
        /// The semaphore or mutex.
        lock: Id,
        /// The block.
        body: Vec<Statement>,
    },
    /// `Channel`.
    NewChannel(Channel),
    /// `send` of 7.
    Send {
        /// The channel.
        channel: Id,
    },
    /// `trySend` of 7.
    TrySend {
        /// The channel.
        channel: Id,
    },
    /// `receive`.
    Receive {
        /// The channel.
        channel: Id,
    },
    /// `receiveCatching`.
    ReceiveCatching {
        /// The channel.
        channel: Id,
    },
    /// `tryReceive`.
    TryReceive {
        /// The channel.
        channel: Id,
    },
    /// `close`.
    Close {
        /// The channel.
        channel: Id,
        /// Its cause.
        cause: Option<Thrown>,
    },
    /// A channel's `cancel`, with `CancellationException("e7")`.
    CancelChannel {
        /// The channel.
        channel: Id,
    },
    /// `select`.
    Select {
        /// At least one, and no two on the same channel or job.
        clauses: Vec<Clause>,
    },
}

/// The arguments of `launch` or `async`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Coroutine {
    /// The scope that it is called on.
    pub on: Receiver,
    /// What it adds to that scope's context.
    pub context: Context,
    /// How its body begins.
    pub start: Start,
    /// Its body.
    pub body: Vec<Statement>,
}

/// The scope that a builder is called on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Receiver {
    /// The scope of the innermost coroutine or scope function around the statement.
    #[default]
    Current,
    /// The scope of one that is further out.
    Enclosing(Id),
    /// `GlobalScope`.
    Global,
}

/// The elements that a builder adds to a context.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Context {
    /// Another parent.
    pub parent: Option<Parent>,
    /// Another dispatcher.
    pub dispatcher: Option<Dispatcher>,
    /// An exception handler.
    pub handler: Option<Handler>,
    /// Whether it adds `CoroutineName("n7")`.
    pub named: bool,
}

/// The `Job` element of a context.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Parent {
    /// A job in sight.
    Job(Id),
    /// `NonCancellable`.
    NonCancellable,
}

/// A dispatcher other than that of `runBlocking`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Dispatcher {
    /// `Dispatchers.Unconfined`.
    Unconfined,
    /// `Dispatchers.Default`.
    Default,
    /// `Dispatchers.IO`.
    Io,
    /// One `Dispatchers.Default.limitedParallelism(1)` that the whole scenario shares.
    Serial,
    /// `Dispatchers.Main`, whose thread is that of `runBlocking`.
    Main,
}

/// What an exception handler does after it has printed its argument.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Handler {
    /// Returns.
    Return,
    /// Throws its argument.
    Rethrow,
    /// Throws `IOException("e7")`.
    Throw,
}

/// A `CoroutineStart`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Start {
    /// `DEFAULT`.
    #[default]
    Default,
    /// `LAZY`.
    Lazy,
    /// `ATOMIC`.
    Atomic,
    /// `UNDISPATCHED`.
    Undispatched,
}

/// A scope's builder. Time limits are in milliseconds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum ScopeKind {
    /// `coroutineScope`.
    CoroutineScope,
    /// `supervisorScope`.
    SupervisorScope,
    /// `withContext`.
    WithContext(Context),
    /// `withTimeout`.
    WithTimeout(u32),
    /// `withTimeoutOrNull`.
    WithTimeoutOrNull(u32),
}

/// A bodiless job's constructor.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum JobKind {
    /// `Job()`.
    Job,
    /// `SupervisorJob()`.
    SupervisorJob,
    /// `CompletableDeferred()`.
    CompletableDeferred,
}

/// An exception that a statement makes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Thrown {
    /// `IOException("e7")`.
    Failure,
    /// One `IOException("shared")` that the whole scenario shares.
    SharedFailure,
    /// `CancellationException("e7")`.
    Cancellation,
}

/// A `catch` clause, which prints what it caught.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Catch {
    /// What it catches.
    pub class: Class,
    /// Whether it then throws that again.
    pub rethrow: bool,
}

/// A class of exceptions.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Class {
    /// `Throwable`.
    Any,
    /// `IOException`: the failures that the scenario itself makes.
    Failure,
    /// `CancellationException`.
    Cancellation,
    /// `TimeoutCancellationException`.
    Timeout,
}
