//! A view of a dispatcher that runs only so many tasks at a time (`DISP-8`).
//!
//! Tasks wait in the view's own queue. A *drainer* is a task on the base dispatcher that runs them
//! one after another. One counter holds the number of tasks that are queued or running, and the
//! number of drainers is always that count or the limit, whichever is less. A task is queued before
//! it is counted. So a drainer never finds the queue empty, and never retires while a counted task
//! lacks a drainer.

use std::sync::atomic::Ordering::AcqRel;

use super::runnable::Batch;
use super::{Abandonment, Backend, Dispatcher, LoopHandle, Placement, Runnable, TimerUse};
use crate::exception::{Exception, Result};
use crate::queue::GlobalQueue;
use crate::sys::{self, Arc, AtomicUsize};

/// After this many tasks a drainer yields to the other users of the base dispatcher.
const TASKS_PER_DISPATCH: usize = if cfg!(jt_checked) { 2 } else { 16 };

/// A call recurses through a whole chain of views. The stack is checked for room once in this many.
const VIEWS_PER_STACK_CHECK: usize = 32;

struct Shared {
    base: Dispatcher,
    /// The length of the chain of views that ends with this one.
    depth: usize,
    limit: usize,
    queue: GlobalQueue<Runnable>,
    counted: AtomicUsize,
}

impl Shared {
    /// Makes a call that goes on to the next view of the chain.
    #[inline]
    fn recurse<T>(&self, call: impl FnOnce() -> T) -> T {
        let is_due = self.depth.is_multiple_of(VIEWS_PER_STACK_CHECK);
        if is_due { sys::with_room_on_stack(call) } else { call() }
    }
}

impl Drop for Shared {
    fn drop(&mut self) {
        let base = std::mem::replace(&mut self.base, Dispatcher::unconfined());
        self.recurse(|| drop(base));
    }
}

pub(super) struct Limited {
    name: String,
    shared: Arc<Shared>,
    /// Whether views of this view are exempt from its limit, as views of IO are.
    pub(super) elastic: bool,
}

impl Limited {
    pub(super) fn new(base: Dispatcher, limit: usize, name: &str) -> Self {
        Self::at_depth(1, base, limit, name)
    }

    fn at_depth(depth: usize, base: Dispatcher, limit: usize, name: &str) -> Self {
        let shared =
            Shared { base, depth, limit, queue: GlobalQueue::new(), counted: AtomicUsize::new(0) };
        Self { name: name.to_owned(), shared: Arc::new(shared), elastic: false }
    }
}

impl Backend for Limited {
    fn name(&self) -> &str {
        &self.name
    }

    fn dispatch(&self, task: Runnable, placement: Placement) -> Result<()> {
        let shared = &self.shared;
        // MUTANT: drainer-spins-for-task
        shared.queue.push(task);
        // ORDERING: Release shows the task to the drainer that takes this count. Acquire, so that a
        // new drainer comes after the tasks of those that retired.
        if shared.counted.fetch_add(1, AcqRel) >= shared.limit {
            return Ok(());
        }
        let drainer = Drainer { shared: shared.clone(), rejection: None };
        // MUTANT: drainer-spins-for-task
        shared.recurse(|| shared.base.dispatch(Runnable::batch(Box::new(drainer)), placement))
    }

    fn timers(&self, purpose: TimerUse) -> Option<LoopHandle> {
        self.shared.recurse(|| self.shared.base.own_timers(purpose))
    }

    fn view(&self, own: &Dispatcher, limit: usize, name: &str) -> Dispatcher {
        if !self.elastic && limit >= self.shared.limit {
            return own.clone();
        }
        let base = if self.elastic { &self.shared.base } else { own };
        Dispatcher::from_backend(Self::at_depth(self.shared.depth + 1, base.clone(), limit, name))
    }
}

/// Runs one counted task, and goes on to another for as long as there are more tasks than drainers.
struct Drainer {
    shared: Arc<Shared>,
    /// Set if the base dispatcher rejected the drainer. It then runs once on IO, and cancels the
    /// tasks that it takes (`DISP-7`).
    rejection: Option<Exception>,
}

impl Drainer {
    /// Does `each` with the next task. False if the drainer has retired.
    fn take_next(&self, each: impl FnOnce(Runnable)) -> bool {
        // MUTANT: drainer-spins-for-task
        each(self.shared.queue.pop().expect("a task is queued before it is counted"));
        // ORDERING: AcqRel pairs with `dispatch`, both ways.
        // MUTANT: drainer-retires-too-soon
        self.shared.counted.fetch_sub(1, AcqRel) > self.shared.limit
    }
}

impl Batch for Drainer {
    fn run(mut self: Box<Self>) {
        let rejection = self.rejection.take();
        let run = |task: Runnable| match &rejection {
            Some(cause) => task.cancel(cause).run(),
            None => task.run(),
        };
        if self.shared.recurse(|| (0..TASKS_PER_DISPATCH).all(|_| self.take_next(run))) {
            let shared = self.shared.clone();
            // If this dispatch fails, the queued coroutines have been failed with the error, so
            // nothing is lost.
            drop(shared.base.dispatch(Runnable::batch(self), Placement::Last));
        }
    }

    fn cancel(&mut self, cause: &Exception) {
        self.rejection = Some(cause.clone());
    }

    fn abandon(self: Box<Self>, why: Abandonment) {
        while self.take_next(|task| task.abandon(why.clone())) {}
    }
}
