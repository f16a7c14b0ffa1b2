//! All that a run has made, which any of its code can reach.
//!
//! Any call of the library, and any drop, may run more of the script. So [`with`] only moves things
//! in and out, and its caller uses them afterwards.

use std::cell::RefCell;
use std::pin::Pin;
use std::rc::Rc;
use std::sync::Arc;
use std::task::Waker;

use jobtree::{
    CompletableDeferred, CompletableJob, Continuation, Deferred, Dispatcher, DisposableHandle,
    Exception, Job, Phase, Result, Runnable, VirtualTime,
};
use jobtree_spec::Law;

use super::action::perform;
use super::script::{Actions, Pick, Policy};

pub type BoxedFuture = Pin<Box<dyn Future<Output = Result<()>> + Send>>;
pub type Value = Arc<Payload>;

#[derive(Default)]
pub struct World {
    pub jobs: Vec<JobRecord>,
    pub bodies: Vec<BodyRecord>,
    pub handlers: Vec<HandlerRecord>,
    pub continuations: Vec<Continuation<Value>>,
    pub futures: Vec<BoxedFuture>,
    pub forgotten: Vec<BoxedFuture>,
    pub clocks: Vec<Rc<VirtualTime>>,
    /// The scripted dispatcher, and its limited view.
    pub scripted: Option<[Dispatcher; 2]>,
    pub policy: Policy,
    pub tasks: Vec<Runnable>,

    /// For each payload, whether it has been dropped.
    pub dropped: Vec<bool>,
    /// Counts calls and polls, to tell when nothing more is happening.
    pub activity: u64,
    /// Whether the innermost call that the script is making is of a waker.
    pub in_wake: bool,
    /// Whether a handler of a bodiless job has thrown. Under Kotlin's semantics, that can leave any
    /// job unfinished (`JOB-8`).
    pub has_bodiless_handler_thrown: bool,
    /// Whether the run is ending, so that each body returns at its next poll.
    pub closing: bool,
    pub finding: Option<String>,
}

pub struct JobRecord {
    pub handle: Option<Handle>,
    /// The record of the job that it was seen attached to.
    pub parent: Option<usize>,
    pub last_phase: Phase,
}

pub enum Handle {
    Plain(Job),
    Bare(CompletableJob),
    Deferred(Deferred<Value>),
    Completable(CompletableDeferred<Value>),
}

impl Handle {
    pub fn job(&self) -> &Job {
        match self {
            Self::Plain(job) => job,
            Self::Bare(job) => job,
            Self::Deferred(job) => job,
            Self::Completable(job) => job,
        }
    }
}

#[derive(Default)]
pub struct BodyRecord {
    pub waker: Option<Waker>,
    /// Whether it is the whole body of a coroutine, and so polled by the library alone.
    pub is_task: bool,
    pub job: Option<usize>,
    /// Whether it has been woken since its last poll.
    pub owed_poll: bool,
    pub being_polled: bool,
    pub gone: bool,
}

pub struct HandlerRecord {
    pub registration: Option<DisposableHandle>,
    pub job: usize,
    /// It has neither run nor been disposed of.
    pub due: bool,
}

thread_local! {
    static WORLD: RefCell<World> = RefCell::default();
}

pub fn with<R>(access: impl FnOnce(&mut World) -> R) -> R {
    WORLD.with_borrow_mut(access)
}

/// Removes the picked item from one of the world's lists.
pub fn take<T>(pick: Pick, list: impl FnOnce(&mut World) -> &mut Vec<T>) -> Option<T> {
    with(|world| {
        let list = list(world);
        pick.among(list.len()).map(|index| list.remove(index))
    })
}

impl World {
    /// Notes the first finding. It does not panic, as the library would catch that like the script's panics.
    pub fn require(&mut self, holds: bool, law: Law, complaint: &str) {
        if !holds {
            self.finding.get_or_insert_with(|| format!("{law}: {complaint}"));
        }
    }

    pub fn job(&self, index: usize) -> Option<&Job> {
        self.jobs[index].handle.as_ref().map(Handle::job)
    }

    pub fn handle(&mut self, pick: Pick) -> Option<&mut Option<Handle>> {
        pick.among(self.jobs.len()).map(|index| &mut self.jobs[index].handle)
    }

    /// Returns the index of the job's record.
    pub fn add_job(&mut self, handle: Handle) -> usize {
        let has_it = |index: &usize| {
            self.job(*index).is_some_and(|parent| parent.children().contains(handle.job()))
        };
        let (parent, last_phase) = ((0..self.jobs.len()).find(has_it), handle.job().phase());
        self.jobs.push(JobRecord { handle: Some(handle), parent, last_phase });
        self.jobs.len() - 1
    }
}

/// A new handle to the job, if the world still has one.
pub fn job(pick: Pick) -> Option<Job> {
    with(|world| world.job(pick.among(world.jobs.len())?).cloned())
}

/// Runs `code` with [`World::in_wake`] set or cleared.
pub fn marking_wake<R>(in_wake: bool, code: impl FnOnce() -> R) -> R {
    let outer = with(|world| std::mem::replace(&mut world.in_wake, in_wake));
    let _restore = OnExit(|| with(|world| world.in_wake = outer));
    code()
}

/// Calls a closure on return and on unwinding alike.
pub struct OnExit<F: FnMut()>(pub F);

impl<F: FnMut()> Drop for OnExit<F> {
    fn drop(&mut self) {
        self.0();
    }
}

/// User data that the library is given to own. Its destructor runs a script.
pub struct Payload {
    number: usize,
    on_drop: Actions,
}

impl Payload {
    pub fn new(on_drop: Actions) -> Self {
        let number = with(|world| {
            world.dropped.push(false);
            world.dropped.len() - 1
        });
        Self { number, on_drop }
    }
}

impl Drop for Payload {
    fn drop(&mut self) {
        with(|world| {
            let first = !std::mem::replace(&mut world.dropped[self.number], true);
            world.require(first, Law::Rust8, "a body, handler or value is dropped twice");
        });
        let actions = std::mem::take(&mut self.on_drop);
        // Rust itself aborts if a destructor unwinds during a panic.
        if std::thread::panicking() {
            drop(Exception::catch(|| perform(actions)));
        } else {
            perform(actions);
        }
    }
}
