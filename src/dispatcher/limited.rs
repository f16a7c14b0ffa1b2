//! A view of a dispatcher that runs only so many tasks at a time (`DISP-8`).
//!
//! One counter holds the tasks that are queued or running, and there are always as many drainers
//! as that or as the limit, whichever is less. A task is queued before it is counted, so a drainer
//! never finds the queue empty, and none retires while a counted task has no drainer to come.

use std::sync::atomic::Ordering::AcqRel;

use super::runnable::Batch;
use super::{Abandonment, Backend, Dispatcher, LoopHandle, Placement, Runnable, TimerUse};
use crate::exception::{Exception, Result};
use crate::queue::GlobalQueue;
use crate::sys::{self, Arc, AtomicUsize};

/// After so many tasks a drainer lets the other users of the base have a turn.
const TASKS_PER_TURN: usize = if cfg!(jt_checked) { 2 } else { 16 };

/// Calls pass through each of a chain of views. Every so many, the stack is made to have room.
const VIEWS_PER_STACK_CHECK: usize = 32;

struct Shared {
    base: Dispatcher,
    /// How many views this one and those beneath it are.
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
    /// Whether views of this view stand beside it, outside its limit, as IO's do.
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

/// It stands for one counted task, and then for another as long as one has no drainer.
struct Drainer {
    shared: Arc<Shared>,
    /// Set for one turn on IO, if the base has rejected it (`DISP-7`).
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
        if self.shared.recurse(|| (0..TASKS_PER_TURN).all(|_| self.take_next(run))) {
            let shared = self.shared.clone();
            // A base that fails has failed the queued coroutines, which is all there is to do.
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
