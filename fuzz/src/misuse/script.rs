//! The scripts that an input decodes to. A script is a finite tree, and no part of it runs twice, so every run ends.

use std::fmt;

use arbitrary::{Arbitrary, Result, Unstructured};

/// At most `MOST` things, and fewer when the bytes run out.
#[derive(Clone)]
pub struct List<T, const MOST: u8>(pub Vec<T>);

impl<'a, T: Arbitrary<'a>, const MOST: u8> Arbitrary<'a> for List<T, MOST> {
    fn arbitrary(bytes: &mut Unstructured<'a>) -> Result<Self> {
        let count = bytes.int_in_range(0..=MOST)?;
        let items = (0..count).map_while(|_| (!bytes.is_empty()).then(|| bytes.arbitrary()));
        items.collect::<Result<_>>().map(Self)
    }
}

impl<T, const MOST: u8> Default for List<T, MOST> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<T: fmt::Debug, const MOST: u8> fmt::Debug for List<T, MOST> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// What a handler, a waker or a destructor does.
pub type Actions = List<Action, 2>;

/// Selects one of the jobs, bodies or other things that the run has made, counting back from the newest.
#[derive(Clone, Copy, Arbitrary)]
pub struct Pick(u8);

impl Pick {
    pub fn among(self, count: usize) -> Option<usize> {
        Some(count.checked_sub(1)? - usize::from(self.0) % count)
    }
}

impl fmt::Debug for Pick {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "#{}", self.0)
    }
}

/// A call that does not suspend. If it picks something that is gone, it does nothing.
#[derive(Clone, Debug, Arbitrary)]
pub enum Action {
    Throw(Throw),
    Launch(BuilderOptions, Body),
    Spawn {
        options: BuilderOptions,
        body: Body,
        value_drop: Actions,
    },
    NewJob(Bodiless, Option<Pick>),
    Start(Pick),
    Cancel(Pick, Option<Error>),
    CancelChildren(Pick),
    Complete {
        job: Pick,
        value_drop: Actions,
    },
    Fail(Pick, Error),
    Dump(Pick),
    DropHandle(Pick),
    Register {
        job: Pick,
        on_cancelling: bool,
        handler: Actions,
        handler_drop: Actions,
    },
    Dispose(Pick),
    DropRegistration(Pick),
    /// Wakes the latest waker of any body, whether that is waiting, running or gone.
    Wake {
        body: Pick,
        by_value: bool,
    },
    Resume {
        continuation: Pick,
        error: Option<Error>,
        value_drop: Actions,
    },
    DropContinuation(Pick),
    /// Polls a new future once by hand, and puts it aside for any code to take.
    Begin(Box<Wait>, Poller),
    Poll(Pick, Poller),
    DropFuture(Pick),
    /// The future is neither polled nor dropped until all else has ended.
    ForgetFuture(Pick),
    SetPolicy(Policy),
    RunTask(Pick),
    DropTask(Pick),
    Advance(u8),
    Sleep(u8),
    BeginTime(Option<u8>),
    EndTime(Pick),
    RunBlocking(Body),
}

/// A way to unwind.
#[derive(Clone, Debug, Arbitrary)]
pub enum Throw {
    Panic,
    PanicWithPayloadThatPanicsOnDrop,
    Raise(Error),
}

/// A new exception.
#[derive(Clone, Debug, Arbitrary)]
pub enum Error {
    Failure,
    Cancellation,
    /// A failure whose destructor panics.
    PanicsOnDrop,
}

#[derive(Clone, Debug, Arbitrary)]
pub enum Bodiless {
    Job,
    Supervisor,
    Deferred,
}

/// How a coroutine is made.
#[derive(Clone, Debug, Arbitrary)]
pub struct BuilderOptions {
    pub start: Start,
    pub elements: ContextElements,
}

#[derive(Clone, Copy, Debug, Arbitrary)]
pub enum Start {
    Default,
    Lazy,
    Atomic,
    Undispatched,
}

/// What is added to the context of the calling coroutine, if there is one.
#[derive(Clone, Debug, Arbitrary)]
pub struct ContextElements {
    pub parent: Option<Pick>,
    pub dispatcher: DispatcherChoice,
    pub exception_handler: Option<Actions>,
}

/// A dispatcher.
#[derive(Clone, Debug, Arbitrary)]
pub enum DispatcherChoice {
    Inherited,
    Default,
    Unconfined,
    MainImmediate,
    /// An executor that treats its tasks as the current [`Policy`] says.
    Scripted,
    /// A view of that executor, limited to one task.
    ScriptedView,
}

/// What the scripted dispatcher does with a task.
#[derive(Clone, Copy, Debug, Default, Arbitrary)]
pub enum Policy {
    #[default]
    Queue,
    RunAtOnce,
    Reject,
    Drop,
    Panic,
}

/// The waker that the script passes when it polls a future by hand.
#[derive(Clone, Debug, Arbitrary)]
pub enum Poller {
    Nobody,
    Body(Pick),
    Foreign { on_wake: Actions },
}

/// The body of a coroutine, or the block of a scope.
#[derive(Clone, Debug, Arbitrary)]
pub struct Body {
    pub steps: List<Wait, 4>,
    pub on_drop: Actions,
    /// Whether its waker outlives it.
    pub leaves_waker: bool,
}

/// A step of a body.
#[derive(Clone, Debug, Arbitrary)]
pub enum Wait {
    Yield,
    Do(Actions),
    Fail(Error),
    Delay(u8),
    AwaitCancellation,
    /// A foreign future that is ready at its second poll, and never calls its waker.
    Foreign,
    Cancellable(Box<Wait>),
    Join(Pick),
    Await {
        job: Pick,
        gives_up_handle: bool,
    },
    AwaitAll(Pick, Pick),
    Callback {
        begin: Actions,
        on_cancel: Actions,
    },
    Scope(Block, Body),
    /// Takes over a future that was put aside.
    Adopt(Pick),
    Both(Box<Wait>, Box<Wait>),
    /// Waits for the first of two steps, and drops the other midway.
    Either(Box<Wait>, Box<Wait>),
    IgnoreError(Box<Wait>),
}

/// A scope function.
#[derive(Clone, Debug, Arbitrary)]
pub enum Block {
    Coroutine,
    Supervisor,
    NonCancellable,
    Timeout(u8),
    TimeoutOrNone(u8),
    WithContext(ContextElements),
}
