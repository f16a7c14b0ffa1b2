//! What the scenarios are built from: a small executor, and ways to watch a body.

use std::collections::VecDeque;
use std::panic::resume_unwind;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::{Arc, Mutex, MutexGuard};
use std::task::Wake;

use jobtree_checked::sys::{AtomicBool, AtomicUsize, UnsafeCell, thread};
use jobtree_checked::{
    Builder, Deferred, Dispatch, Dispatcher, Exception, ExceptionHandler, ExceptionKind, Job,
    Result, Runnable, Scope, Semantics, Start, VirtualTime,
};
use jobtree_engines::race;

/// State that the checkers do not see. It is only held between two steps.
pub struct Unseen<T>(Arc<Mutex<T>>);

impl<T> Unseen<T> {
    pub fn get(&self) -> MutexGuard<'_, T> {
        self.0.try_lock().expect("it is never held across a step")
    }
}

impl<T> Unseen<Option<T>> {
    pub fn put(&self, value: T) {
        let replaced = self.get().replace(value);
        drop(replaced);
    }

    pub fn take(&self) -> T {
        self.get().take().expect("the set-up has put it there")
    }
}

impl<T: Default> Default for Unseen<T> {
    fn default() -> Self {
        Self(Arc::default())
    }
}

impl<T> Clone for Unseen<T> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

/// What an [`Executor`] does with a task that it is given.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Answer {
    #[default]
    Queues,
    Drops,
    Rejects,
    Panics,
}

/// A first-in, first-out queue with no thread of its own. Each push or pop is one step, and a pop
/// synchronises only with earlier pushes.
#[derive(Clone)]
pub struct Executor {
    uses: Arc<AtomicUsize>,
    tasks: Unseen<VecDeque<Runnable>>,
    answer: Unseen<Answer>,
}

impl Dispatch for Executor {
    fn dispatch(&self, task: Runnable) -> Result<(), Runnable> {
        self.uses.fetch_add(1, Release);
        let answer = *self.answer.get();
        match answer {
            Answer::Queues => self.tasks.get().push_back(task),
            Answer::Drops => drop(task),
            Answer::Rejects => return Err(task),
            Answer::Panics => throw(),
        }
        Ok(())
    }
}

impl Executor {
    pub fn new() -> Self {
        let uses = Arc::new(AtomicUsize::new(0));
        Self { uses, tasks: Unseen::default(), answer: Unseen::default() }
    }

    pub fn dispatcher(&self) -> Dispatcher {
        Dispatcher::new("executor", self.clone())
    }

    pub fn answer(&self, answer: Answer) {
        self.uses.fetch_add(1, Relaxed);
        *self.answer.get() = answer;
    }

    pub fn pop(&self) -> Option<Runnable> {
        self.uses.fetch_add(1, Acquire);
        self.tasks.get().pop_front()
    }

    /// Runs tasks until it finds none.
    pub fn drain(&self) {
        std::iter::from_fn(|| self.pop()).for_each(Runnable::run);
    }

    /// Queues a root coroutine.
    pub fn spawn<T, F, Fut>(&self, body: F) -> Deferred<T>
    where
        T: Send + 'static,
        F: FnOnce(Scope) -> Fut + Send + 'static,
        Fut: Future<Output = Result<T>> + Send + 'static,
    {
        root(&self.dispatcher(), Start::Default, |builder| builder.spawn(body))
    }
}

/// Gives `start` the builder of a coroutine without a parent.
pub fn root<T>(dispatcher: &Dispatcher, mode: Start, start: impl FnOnce(Builder<'_>) -> T) -> T {
    start(Scope::global().with(dispatcher.clone()).start(mode))
}

/// Runs each on a thread of its own, at once.
pub fn at_once<const N: usize>(threads: [&dyn Fn(); N]) {
    race(N, |thread| threads[thread]());
}

/// Runs `code`, and then what it sent to IO, on this thread. That keeps the scheduler out of the search.
pub fn with_own_io(code: impl FnOnce()) {
    // Under Rust's semantics, a planned failure would fail the clock's test.
    let time = Semantics::Kotlin.apply(VirtualTime::new);
    // A builder throws what its dispatcher did.
    drop(Exception::catch(code));
    time.run_until_idle();
}

/// Parks until `job` is final. If it never is, that is a deadlock.
pub fn wait_for(job: &Job) {
    let waiter = thread::current();
    job.invoke_on_completion(move |_| waiter.unpark());
    while !job.is_completed() {
        thread::park();
    }
}

/// A list in plain memory: two threads that add to it without synchronising are a data race.
#[derive(Clone, Default)]
pub struct Notes(Arc<PlainList>);

#[derive(Default)]
struct PlainList(UnsafeCell<Vec<String>>);

// SAFETY: all threads of an execution share one OS thread, and no access spans a step.
unsafe impl Sync for PlainList {}

impl Notes {
    #[track_caller]
    pub fn add(&self, note: impl Into<String>) {
        // SAFETY: see `Sync`.
        self.0.0.with_mut(|notes| unsafe { (*notes).push(note.into()) });
    }

    #[track_caller]
    pub fn text(&self) -> String {
        // SAFETY: see `Sync`.
        self.0.0.with(|notes| unsafe { (*notes).join(", ") })
    }

    /// A value that adds `note` when it is dropped.
    pub fn on_drop(&self, note: &'static str) -> OnDrop {
        OnDrop(self.clone(), note)
    }

    /// Notes how `job` ends, from a completion handler.
    pub fn follow(&self, job: &Job) {
        let notes = self.clone();
        job.invoke_on_completion(move |exception| notes.add(exception.map_or("completed", kind)));
    }
}

pub struct OnDrop(Notes, &'static str);

impl Drop for OnDrop {
    fn drop(&mut self) {
        self.0.add(self.1);
    }
}

/// The kinds of the exceptions that were reported, by any thread.
#[derive(Clone, Default)]
pub struct Reports(Unseen<Vec<&'static str>>);

impl Reports {
    pub fn handler(&self) -> ExceptionHandler {
        let reports = self.clone();
        ExceptionHandler::new(move |_, exception| reports.0.get().push(kind(&exception)))
    }

    /// A scope with no job, whose coroutines run on `executor` and report here.
    pub fn builder<T>(&self, executor: &Executor, start: impl FnOnce(Builder<'_>) -> T) -> T {
        root(&executor.dispatcher(), Start::Atomic, |builder| start(builder.with(self.handler())))
    }

    pub fn text(&self) -> String {
        format!("reported [{}]", self.0.get().join(", "))
    }
}

/// A foreign waker, which notes that it was woken.
pub struct Flag(AtomicBool);

impl Wake for Flag {
    fn wake(self: Arc<Self>) {
        self.0.store(true, Relaxed);
    }
}

impl Flag {
    pub fn new() -> Self {
        Self(AtomicBool::new(false))
    }

    /// For a poll with this waker that raced with what ends the wait.
    pub fn outcome(&self, was_ready: bool) -> String {
        let outcome = match (was_ready, self.0.load(Relaxed)) {
            (true, false) => "the poll was ready",
            (false, true) => "the new waker was woken",
            (true, true) => "both",
            (false, false) => "the wake was lost",
        };
        outcome.to_owned()
    }
}

pub fn failure() -> Exception {
    Exception::msg("planned")
}

/// Panics without calling the hook, which would fail the execution.
pub fn throw() -> ! {
    resume_unwind(Box::new("planned"))
}

fn kind(exception: &Exception) -> &'static str {
    match exception.kind() {
        ExceptionKind::Failure => "failure",
        ExceptionKind::Panic => "panic",
        ExceptionKind::Cancellation => "cancellation",
        ExceptionKind::Timeout => "timeout",
        _ => "another exception",
    }
}

/// What a suspending call gave.
pub fn got<T>(result: &Result<T>) -> &'static str {
    result.as_ref().map_or_else(kind, |_| "value")
}

/// How a job stands.
pub fn ending(job: &Job) -> &'static str {
    if job.is_completed() {
        job.exception().as_ref().map_or("completed", kind)
    } else {
        "not final"
    }
}
