//! The table of operations: every call that a program can make of its host.
//!
//! The table generates [`Operation`], which names a call in a program's code; [`Request`], which
//! carries its operands to the host; and the conversion between them, which checks each operand's
//! kind so that no host has to. A row has one of two forms:
//!
//! | Row | Meaning |
//! |---|---|
//! | `op Join(job: Job);` | An operation, and a request of the same name |
//! | `request Flag(Job, Flag) { op Flag[flag: Flag](job) => (job, flag); };` | A request, and the operations that build it |
//!
//! An operand is named for the method of `Operands` that reads it. Operands are in Kotlin's order,
//! receiver first. What stands in square brackets is fixed when the program is read.
//!
//! To add an operation, add a row. The compiler then asks for its declaration in the reader's
//! prelude, and for one arm in each host.

use super::operands::Operands;
use super::{
    Answer, Builder, Cell, Class, Clause, Closure, Context, Details, Dispatcher, Entry, Exception,
    Flag, Job, NewJob, QueueCall, Registration, Scope, Scoped, Start, Subject, Throws, Trouble,
    Update, Value,
};
use std::sync::Arc;

macro_rules! operations {
    ($(
        $(#[$group_doc:meta])*
        $group:ident {$(
            $(#[$doc:meta])*
            $(op $name:ident $(($($kind:ident: $type:ty),+))?)?
            $(request $request:ident($($field:ty),+) {$(
                op $operation:ident $([$fixed:ident: $fixed_type:ty])?
                ($($operand:ident $(as $alias:pat_param)?),*) => ($($value:expr),+);
            )*})?;
        )*}
    )*) => {
        /// A call of the host, as a program's code names it.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        #[allow(missing_docs, reason = "each is described by the request that it builds")]
        pub enum Operation {
            $($($($name,)? $($($operation $(($fixed_type))?,)*)?)*)*
        }

        /// A call of the host, with its operands.
        ///
        /// The answer is `Unit` unless the variant says otherwise, and the host may always throw
        /// instead. Times are in milliseconds and may be negative, and `i64::MAX` means never.
        #[derive(Clone, Debug, PartialEq, Eq, Hash)]
        pub enum Request {
            $($(#[$group_doc])* $group($group),)*
        }

        $(
            $(#[$group_doc])*
            #[derive(Clone, Debug, PartialEq, Eq, Hash)]
            pub enum $group {
                $($(#[$doc])* $($name $(($($type),+))?)? $($request($($field),+))?,)*
            }
        )*

        impl Operation {
            pub(super) fn request(self, mut operands: Operands) -> Result<Request, Trouble> {
                let request = match self {$($(
                    $(Self::$name => Request::$group($group::$name $(($(operands.$kind()?),+))?),)?
                    $($(Self::$operation $(($fixed))? => {
                        $(let $operand = operands.$operand()?; $(let $alias = $operand;)?)*
                        Request::$group($group::$request($($value),+))
                    })*)?
                )*)*};
                operands.end().map(|()| request)
            }
        }
    };
}

operations! {
    /// A request that reads or writes one thing that threads share, in one atomic step.
    Access {
        /// Writes this text to standard output. The text of a `println` ends in a newline.
        op Print(shown_text: Arc<str>);
        /// Answers a `Long`: the wall clock, in milliseconds since 1970.
        op Now;
        /// Answers a `Long`: the clock of the latest `runTest`, which starts at 0.
        op TestTime;

        /// Sets a top-level property, an `object` or an entry of an enum. Each is set only once.
        request Define(u32, Value) { op Define[index: u32](value) => (index, value); };
        /// Answers the value of a top-level property, or [`Value::Unset`].
        request Global(u32) { op Global[index: u32]() => (index); };
        /// Answers what the cell holds.
        op Read(cell: Cell);
        /// Answers what the cell holds, or else this value while it holds [`Value::Unset`]. Such a cell is
        /// written only once, so a search need not interleave the reads after that.
        op ReadFinal(cell: Cell, value: Value);
        /// Answers a `Long` from 0 to below this positive bound. `run` picks one, and `explore` tries each.
        op Choose(long: i64);
        /// Answers what [`Update::apply`] gives for the contents of the cell.
        request Update(Cell, Update) {
            op Write(cell, value) => (cell, Update::Write(value));
            op Swap(cell, value) => (cell, Update::Swap(value));
            op FetchAdd(cell, long) => (cell, Update::Add(long));
            op CompareAndSet(cell, value as expected, value)
                => (cell, Update::CompareAndSet(expected, value));
            op Push(cell, value) => (cell, Update::Push(value));
            op Extend(cell, list) => (cell, Update::Extend(list.clone()));
            op Put(cell, int as index, value) => (cell, Update::Put(index as usize, value));
            op Remove(cell, value) => (cell, Update::Remove(value));
            op Insert(cell, int as index, value) => (cell, Update::Insert(index as usize, value));
            op RemoveAt(cell, int) => (cell, Update::RemoveAt(int as usize));
            op Clear(cell) => (cell, Update::Clear);
        };

        /// A call on a semaphore or a channel that never waits.
        request OnQueue(Cell, QueueCall, Value) { op OnQueue[call: QueueCall](cell, value) => (cell, call, value); };

        /// Answers a [`Value::list`] of what the exception has suppressed.
        op Suppressed(exception: Exception);
        /// Appends the second exception to the first's suppressed list. They are never the same.
        op AddSuppressed(exception: Exception, exception: Exception);
        /// Answers the value of a deferred that is already final, or throws its exception.
        op Completed(deferred: Job);
        /// Answers a [`Value::Text`]: Kotlin's `toString`. The machine asks this as it builds a string.
        request Describe(Subject) {};
    }

    /// A request that any code may make, and that returns without waiting for anything.
    Immediate {
        /// Writes to standard error, which is no part of an outcome.
        op PrintError(shown_text: Arc<str>);
        /// Answers a value that stands for the thread that asks, until the asking code next suspends.
        op ThisThread;
        /// Answers a new [`Value::Cell`] that holds this value.
        op NewCell(value: Value);
        /// Answers a new [`Value::Exception`] with these details and this cause.
        request NewException(Arc<Details>, Option<Exception>) {
            op NewException[class: Class](exception_parts as (message, cause))
                => (Arc::new(Details { class, message, fields: None }), cause);
            op NewDeclaredException(declared_exception as (details, cause)) => (details, cause);
        };
        /// Answers the exception's cause, or null.
        op Cause(exception: Exception);

        /// Answers the context of this coroutine.
        op ContextOf(coroutine: Job);
        /// Answers the context `left + right`.
        op Plus(context: Context, context: Context);
        /// `CoroutineScope(context)`. Answers a [`Value::Scope`].
        op NewScope(context: Context);
        /// Answers a dispatcher, as `Value::from(element)`, or throws if the base or the limit is invalid.
        op LimitedParallelism(dispatcher: Dispatcher, int: i32);
        /// `launch` or `async`. Answers the new [`Value::Job`], which is also the body's one argument.
        request Launch(Builder, Scope, Context, Start, Closure) {
            op Launch[builder: Builder](scope, context, start, closure)
                => (builder, scope, context, start, closure);
        };

        /// Answers a new [`Value::Job`] with this parent.
        request NewJob(NewJob, Option<Job>) { op NewJob[kind: NewJob](parent) => (kind, parent); };
        /// `start`. Answers a `Boolean`.
        op Start(job: Job);
        /// `cancel`
        op Cancel(job: Job, cancellation: Option<Exception>);
        /// `cancelChildren`
        op CancelChildren(job: Job, cancellation: Option<Exception>);
        /// `complete` or `completeExceptionally`. Answers a `Boolean`.
        request Complete(Job, Answer) {
            op Complete(completable, value) => (completable, Ok(value));
            op CompleteExceptionally(completable, exception) => (completable, Err(exception));
        };
        /// Answers a `Boolean`.
        request Flag(Job, Flag) { op Flag[flag: Flag](job) => (job, flag); };
        /// `ensureActive`
        op EnsureActive(job: Job);
        /// Answers a [`Value::list`] of the attached children, in order.
        op Children(job: Job);
        /// `invokeOnCompletion`. Answers a [`Value::Registration`]. The handler never suspends, and
        /// its one argument is the final exception or null.
        op OnCompletion(job: Job, closure: Closure);
        /// As `OnCompletion`, but the handler runs at the job's first cause, if it gets one.
        op OnCancelling(job: Job, closure: Closure);
        /// `dispose`
        op Dispose(registration: Registration);
        /// Answers the exception that a `cancel` with no cause would make.
        op DefaultCancellation(job: Job);

        /// Answers a [`Value::Cell`] for a latch, at which one coroutine can wait once.
        op NewLatch;
        /// Opens a latch, which is done only once. A coroutine that waits there goes to its dispatcher.
        op OpenLatch(cell: Cell);
        /// Runs a task that was given to the program's own dispatcher. Each is run only once.
        op RunTask(int: i32);

        /// Answers a [`Value::Cell`] for a mutex or else a semaphore, with these free permits and this limit.
        request NewSemaphore(bool, i32, i32) {
            op NewSemaphore[is_mutex: bool](int as free, int) => (is_mutex, free, int);
        };
        /// Answers a [`Value::Cell`] for a channel with this capacity, `BufferOverflow` ordinal and hook.
        op NewChannel(int: i32, int: i32, hook: Option<Closure>);
    }

    /// A request that blocks the thread that makes it.
    Blocking {
        /// `Thread.sleep`, for a time that is not negative. It ignores cancellation.
        op Sleep(long: i64);
        /// Runs the body as a root coroutine with this context, and answers with the root's result.
        /// The body is given its own [`Value::Job`], except under [`Entry::SuspendMain`], where it
        /// takes nothing. Only the main machine may ask this, the body of `suspend fun main`
        /// before it has suspended, or a coroutine as [`NO_SHARED_LOOP`](crate::wording::NO_SHARED_LOOP) says.
        request Enter(Entry, Context, Closure) {
            op Enter[entry: Entry](context, closure) => (entry, context, closure);
            op EnterTest(context, long as timeout, closure)
                => (Entry::Test { timeout }, context, closure);
        };
    }

    /// A request that only a coroutine may make. The reader refuses a suspending call anywhere else,
    /// but a cast can hide one from the reader, so a host must stop the program if it meets one.
    Suspending {
        /// Answers the context of the coroutine that asks, as `Value::from(context)`.
        op CurrentContext;
        /// A scope function. The block is given its own [`Value::Job`]. Answers as that function does.
        request Scoped(Scoped, Closure) {
            op CoroutineScope(closure) => (Scoped::Coroutine, closure);
            op SupervisorScope(closure) => (Scoped::Supervisor, closure);
            op WithContext(context, closure) => (Scoped::Context(context), closure);
            op WithTimeout(long, closure) => (Scoped::Timeout(long), closure);
            op WithTimeoutOrNull(long, closure) => (Scoped::TimeoutOrNull(long), closure);
        };
        /// `delay`
        op Delay(long: i64);
        /// `yield`
        op Yield;
        /// `awaitCancellation`
        op AwaitCancellation;
        /// Waits until a latch is open. A cancellation does not end the wait, but if the flag is
        /// set, it is thrown afterwards wherever it would replace a value (`CAN-4`).
        request AwaitLatch(Cell, bool) { op AwaitLatch[is_prompt: bool](cell) => (cell, is_prompt); };
        /// `join`
        op Join(job: Job);
        /// `joinAll`
        op JoinAll(jobs: Vec<Job>);
        /// `await`. Answers the value.
        op Await(deferred: Job);
        /// `awaitAll`. Answers a [`Value::list`] of the values.
        op AwaitAll(deferreds: Vec<Job>);
        /// A call on a semaphore or a channel that may wait. Answers an [`Ending`](crate::Ending).
        request Queued(Clause) {
            op Acquire(cell, value) => (Clause::Acquire(cell, value));
            op Send(cell, value) => (Clause::Send(cell, value));
            op Receive[throws: Throws](cell) => (Clause::Receive(cell, throws));
        };
        /// The wait of a `select`. Answers the [`Ending`](crate::Ending) of the clause that is made.
        op Select(clauses: Vec<Clause>);
    }
}
