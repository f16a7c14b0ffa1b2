//! The language of misuse. A script is a finite tree, and no part of it runs twice, so every run ends.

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
pub type Acts = List<Act, 2>;

/// One of the things of some kind that the run has made, counted back from the newest.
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
pub enum Act {
    Throw(Throw),
    Launch(Recipe, Body),
    Spawn {
        recipe: Recipe,
        body: Body,
        value_drop: Acts,
    },
    NewJob(Bodiless, Option<Pick>),
    Start(Pick),
    Cancel(Pick, Option<Error>),
    CancelChildren(Pick),
    Complete {
        job: Pick,
        value_drop: Acts,
    },
    Fail(Pick, Error),
    Dump(Pick),
    DropHandle(Pick),
    Register {
        job: Pick,
        on_cancelling: bool,
        handler: Acts,
        handler_drop: Acts,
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
        value_drop: Acts,
    },
    DropContinuation(Pick),
    /// Polls a new future once by hand, and puts it aside for any code to take.
    Begin(Box<Wait>, Poller),
    Poll(Pick, Poller),
    DropFuture(Pick),
    /// The future is neither polled nor dropped until all else has ended.
    ForgetFuture(Pick),
    SetMood(Mood),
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
    PanicWithBrittlePayload,
    Raise(Error),
}

/// A new exception.
#[derive(Clone, Debug, Arbitrary)]
pub enum Error {
    Failure,
    Cancellation,
    /// A failure whose destructor panics.
    Brittle,
}

#[derive(Clone, Debug, Arbitrary)]
pub enum Bodiless {
    Job,
    Supervisor,
    Deferred,
}

/// How a coroutine is made.
#[derive(Clone, Debug, Arbitrary)]
pub struct Recipe {
    pub start: Start,
    pub setting: Setting,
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
pub struct Setting {
    pub parent: Option<Pick>,
    pub place: Place,
    pub exception_handler: Option<Acts>,
}

/// A dispatcher.
#[derive(Clone, Debug, Arbitrary)]
pub enum Place {
    Inherited,
    Default,
    Unconfined,
    MainImmediate,
    /// The one that has a [`Mood`].
    Moody,
    /// A view of that, limited to one task.
    MoodyView,
}

/// What the moody dispatcher does with a task.
#[derive(Clone, Copy, Debug, Default, Arbitrary)]
pub enum Mood {
    #[default]
    Queue,
    RunAtOnce,
    Reject,
    Drop,
    Panic,
}

/// Whose waker a poll by hand is given.
#[derive(Clone, Debug, Arbitrary)]
pub enum Poller {
    Nobody,
    Body(Pick),
    Foreign { on_wake: Acts },
}

/// The body of a coroutine, or the block of a scope.
#[derive(Clone, Debug, Arbitrary)]
pub struct Body {
    pub steps: List<Wait, 4>,
    pub on_drop: Acts,
    /// Whether its waker outlives it.
    pub leaves_waker: bool,
}

/// A step of a body.
#[derive(Clone, Debug, Arbitrary)]
pub enum Wait {
    Yield,
    Do(Acts),
    Fail(Error),
    Delay(u8),
    AwaitCancellation,
    /// A foreign future that is ready at its second poll, and asks for none.
    Foreign,
    Cancellable(Box<Wait>),
    Join(Pick),
    Await {
        job: Pick,
        gives_up_handle: bool,
    },
    AwaitAll(Pick, Pick),
    Callback {
        begin: Acts,
        on_cancel: Acts,
    },
    Scope(Block, Body),
    /// Takes over a future that was put aside.
    Adopt(Pick),
    Both(Box<Wait>, Box<Wait>),
    /// The slower is dropped midway.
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
    WithContext(Setting),
}
