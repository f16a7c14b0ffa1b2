//! Dispatchers that users write.

use super::{Backend, Dispatcher, Placement, Runnable, reject};
use crate::exception::{Exception, Result};

/// What it takes to be a [`Dispatcher`]. For most executors a closure is enough: see
/// [`Dispatcher::from_executor`].
///
/// Timers of its coroutines are kept by the shared timer thread.
pub trait Dispatch: Send + Sync + 'static {
    /// Has `task` [run](Runnable::run) soon. Running it inside this call is allowed, but nests
    /// on the stack, and polls the body inside a foreign wake.
    ///
    /// To reject the task, return it. Its coroutine is then cancelled, and cleans up on IO
    /// (`DISP-7`). A panic fails the coroutine, and comes out of the builder too (`DISP-6`).
    fn dispatch(&self, task: Runnable) -> Result<(), Runnable>;

    /// Like [`dispatch`](Self::dispatch), for a task that yields and should go behind all others.
    fn dispatch_yield(&self, task: Runnable) -> Result<(), Runnable> {
        self.dispatch(task)
    }

    /// `false` has a start or resume on this thread run in place, as Unconfined's do (`DISP-4`).
    fn needs_dispatch(&self) -> bool {
        true
    }
}

struct Executor<F>(F);

impl<F: Fn(Runnable) -> Result<(), Runnable> + Send + Sync + 'static> Dispatch for Executor<F> {
    fn dispatch(&self, task: Runnable) -> Result<(), Runnable> {
        (self.0)(task)
    }
}

struct Custom<D> {
    name: String,
    dispatch: D,
}

impl<D: Dispatch> Backend for Custom<D> {
    fn name(&self) -> &str {
        &self.name
    }

    fn dispatch(&self, task: Runnable, placement: Placement) -> Result<()> {
        let answer = task.lend(|task| match placement {
            Placement::Any => self.dispatch.dispatch(task),
            Placement::Last => self.dispatch.dispatch_yield(task),
        })?;
        answer.or_else(|rejected| reject(rejected, placement))
    }

    fn needs_dispatch(&self) -> bool {
        // Dispatching is never wrong, and the panic hook has shown the panic.
        Exception::catch(|| self.dispatch.needs_dispatch()).unwrap_or(true)
    }
}

impl Dispatcher {
    /// A dispatcher of your own, which prints as `name`.
    pub fn new(name: impl Into<String>, dispatch: impl Dispatch) -> Self {
        Self::from_backend(Custom { name: name.into(), dispatch })
    }

    /// A dispatcher that gives each task to `execute`, as [`Dispatch::dispatch`] describes.
    ///
    /// ```
    /// use jobtree::{Dispatcher, Runnable, run_blocking, with_context};
    /// use std::{sync::mpsc, thread};
    ///
    /// let (sender, tasks) = mpsc::channel::<Runnable>();
    /// let worker = thread::spawn(move || tasks.iter().for_each(Runnable::run));
    /// let queue = Dispatcher::from_executor("queue", move |task| {
    ///     sender.send(task).map_err(|closed| closed.0)
    /// });
    ///
    /// let ran_on = run_blocking(async |_| {
    ///     with_context(queue, async |_| Ok(thread::current().id())).await
    /// });
    /// assert_eq!(ran_on, Ok(worker.thread().id()));
    /// ```
    pub fn from_executor(
        name: impl Into<String>,
        execute: impl Fn(Runnable) -> Result<(), Runnable> + Send + Sync + 'static,
    ) -> Self {
        Self::new(name, Executor(execute))
    }
}
