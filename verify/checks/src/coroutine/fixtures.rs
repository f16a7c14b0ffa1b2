//! What the scenarios are built from: a small executor, and ways to watch a body.

use std::cell::Cell;
use std::collections::VecDeque;
use std::future::poll_fn;
use std::panic::resume_unwind;
use std::pin::{Pin, pin};
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::{Arc, LazyLock, Mutex, MutexGuard};
use std::task::{Context, Poll, Wake, Waker};

use jobtree_checked::sys::{self, AtomicBool, AtomicUsize, UnsafeCell, thread};
use jobtree_checked::{
    Builder, Deferred, Dispatch, Dispatcher, Exception, ExceptionHandler, ExceptionKind, Job,
    Result, Runnable, Scope, Semantics, Start, VirtualTime,
};
use jobtree_engines::{race, wait_until_idle};

use super::scenario::{Verdict, require};

/// Shared state that the checkers do not see, so using it orders no threads. Its lock must be
/// released before the next call of the runtime, which may switch threads.
pub struct Untracked<T>(Arc<Mutex<T>>);

impl<T> Untracked<T> {
    pub fn get(&self) -> MutexGuard<'_, T> {
        self.0.try_lock().expect("it is never held across a step")
    }
}

impl<T> Untracked<Option<T>> {
    pub fn holding(value: T) -> Self {
        Self(Arc::new(Mutex::new(Some(value))))
    }

    pub fn put(&self, value: T) {
        let replaced = self.get().replace(value);
        drop(replaced);
    }

    pub fn take(&self) -> T {
        self.get().take().expect("the set-up has put it there")
    }
}

impl<T: Default> Default for Untracked<T> {
    fn default() -> Self {
        Self(Arc::default())
    }
}

impl<T> Clone for Untracked<T> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

/// What an [`Executor`] does with a task that it is given.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum OnDispatch {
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
    tasks: Untracked<VecDeque<Runnable>>,
    answer: Untracked<OnDispatch>,
}

impl Dispatch for Executor {
    fn dispatch(&self, task: Runnable) -> Result<(), Runnable> {
        self.uses.fetch_add(1, Release);
        let answer = *self.answer.get();
        match answer {
            OnDispatch::Queues => self.tasks.get().push_back(task),
            OnDispatch::Drops => drop(task),
            OnDispatch::Rejects => return Err(task),
            OnDispatch::Panics => throw(),
        }
        Ok(())
    }
}

impl Executor {
    pub fn new() -> Self {
        let uses = Arc::new(AtomicUsize::new(0));
        Self { uses, tasks: Untracked::default(), answer: Untracked::default() }
    }

    pub fn dispatcher(&self) -> Dispatcher {
        Dispatcher::new("executor", self.clone())
    }

    pub fn on_dispatch(&self, answer: OnDispatch) {
        self.uses.fetch_add(1, Relaxed);
        *self.answer.get() = answer;
    }

    pub fn pop(&self) -> Option<Runnable> {
        self.uses.fetch_add(1, Acquire);
        self.tasks.get().pop_front()
    }

    pub fn queued(&self) -> usize {
        self.tasks.get().len()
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
        root(&self.dispatcher(), Start::Default).spawn(body)
    }
}

/// The builder of a coroutine without a parent.
pub fn root(dispatcher: &Dispatcher, mode: Start) -> Builder<'static> {
    static GLOBAL: LazyLock<Scope> = LazyLock::new(Scope::global);
    GLOBAL.with(dispatcher.clone()).start(mode)
}

/// Polls `future` once and drops it, and tells whether it was ready.
pub async fn poll_once(future: impl Future) -> bool {
    let mut future = pin!(future);
    poll_fn(|context| Poll::Ready(future.as_mut().poll(context).is_ready())).await
}

/// Runs the closures at once, each on a thread of its own.
pub fn at_once<const N: usize>(threads: [&dyn Fn(); N]) {
    race(N, |thread| threads[thread]());
}

/// Runs `code`, and then the tasks that it sent to IO, all on this thread. That keeps the real
/// scheduler out of the search.
pub fn with_own_io(code: impl FnOnce()) {
    // Under Rust's semantics, a planned failure would fail the clock's test.
    let time = Semantics::Kotlin.apply(VirtualTime::new);
    // A builder passes on the panic of its dispatcher.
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

sys::global! {
    static ENDS_THREADS_AT_ONCE: Cell<bool> = Cell::new(false);
}

/// Keeps [`end_shared_threads`] from waiting, in this execution. loom has no room for the workers
/// that a pool can start before it is idle.
pub fn end_threads_at_once() {
    ENDS_THREADS_AT_ONCE.set(true);
}

/// Ends the shared threads once they have nothing to do. As shipped they never end, so no race with
/// their end is worth searching.
pub fn end_shared_threads() {
    if !ENDS_THREADS_AT_ONCE.get() {
        wait_until_idle();
    }
    jobtree_checked::end_shared_threads();
}

/// Waits for the jobs, ends the shared threads, and says how each job has ended.
pub fn endings(jobs: &[Job]) -> String {
    jobs.iter().for_each(wait_for);
    end_shared_threads();
    jobs.iter().map(ending).collect::<Vec<_>>().join(", ")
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
        // SAFETY: all threads of an execution share one OS thread, and none switches in here.
        self.0.0.with_mut(|notes| unsafe { (*notes).push(note.into()) });
    }

    #[track_caller]
    pub fn text(&self) -> String {
        // SAFETY: all threads of an execution share one OS thread, and none switches in here.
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
pub struct Reports(Untracked<Vec<&'static str>>);

impl Reports {
    /// The builder of an atomic root coroutine that runs on `executor` and reports here.
    pub fn builder(&self, executor: &Executor) -> Builder<'static> {
        let (builder, kinds) = (root(&executor.dispatcher(), Start::Atomic), self.0.clone());
        builder.with(ExceptionHandler::new(move |_, exception| kinds.get().push(kind(&exception))))
    }

    pub fn text(&self) -> String {
        format!("reported [{}]", self.0.get().join(", "))
    }
}

pub type Wait = Pin<Box<dyn Future<Output = Result<()>> + Send>>;

/// A foreign waker, for one poll that races with the end of a wait.
pub struct NewWaker {
    was_woken: AtomicBool,
    was_ready: Untracked<Option<bool>>,
}

impl Wake for NewWaker {
    fn wake(self: Arc<Self>) {
        self.was_woken.store(true, Relaxed);
    }
}

impl NewWaker {
    pub fn new() -> Arc<Self> {
        Arc::new(Self { was_woken: AtomicBool::new(false), was_ready: Untracked::default() })
    }

    pub fn poll(self: &Arc<Self>, kept: &Untracked<Option<Wait>>) {
        let (mut wait, waker) = (kept.take(), Waker::from(self.clone()));
        self.was_ready.put(wait.as_mut().poll(&mut Context::from_waker(&waker)).is_ready());
        kept.put(wait);
    }

    pub fn judge(&self) -> Verdict {
        let (was_ready, was_woken) = (self.was_ready.take(), self.was_woken.load(Relaxed));
        let outcome = format!("ready: {was_ready}, woken: {was_woken}");
        require("either the poll is ready or its waker is woken", was_ready != was_woken, outcome)
    }
}

pub fn failure() -> Exception {
    Exception::msg("planned")
}

/// Panics without calling the hook, which would fail the execution.
pub fn throw() -> ! {
    resume_unwind(Box::new("planned"))
}

pub fn kind(exception: &Exception) -> &'static str {
    match exception.kind() {
        ExceptionKind::Failure => "failure",
        ExceptionKind::Panic => "panic",
        ExceptionKind::Cancellation => "cancellation",
        ExceptionKind::Timeout => "timeout",
        _ => "another exception",
    }
}

/// A word for what a call gave: "value", or the kind of its exception.
pub fn got<T>(result: &Result<T>) -> &'static str {
    result.as_ref().map_or_else(kind, |_| "value")
}

/// A word for how a job has ended, or "not final".
pub fn ending(job: &Job) -> &'static str {
    if job.is_completed() {
        job.exception().as_ref().map_or("completed", kind)
    } else {
        "not final"
    }
}
