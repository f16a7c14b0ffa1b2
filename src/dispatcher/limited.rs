//! A view of a dispatcher that runs only so many tasks at a time (`DISP-8`).
//!
//! Tasks wait in the view's own queue. A *drainer* is a task on the base dispatcher that takes one of
//! the view's *places*, and runs tasks until the queue is empty. One word counts the places that are
//! taken, and the drainers that are known to be on their way.
//!
//! A dispatch queues its task, and then sends a drainer unless there is one for each place, or for each
//! unfinished task. It counts that drainer only once it has been sent, and the drainer takes its place only
//! when it runs. So others do not rely on a thread that stalls in a dispatch. The price is a spare drainer
//! for each thread that races, which finds no place and ends.
//!
//! A drainer gives up its place and then looks at the queue again. Both sides update the word, so either
//! the drainer sees a new task, or that task's dispatch sees the place free.

use std::sync::atomic::Ordering::{AcqRel, Relaxed};

use super::runnable::Batch;
use super::{Abandonment, Backend, Dispatcher, LoopHandle, Placement, Runnable, TimerUse};
use crate::exception::{Exception, Result};
use crate::queue::GlobalQueue;
use crate::sys::{self, Arc, AtomicU64, AtomicUsize};

/// After this many tasks a drainer yields to the other users of the base dispatcher.
const TASKS_PER_DISPATCH: usize = if cfg!(jt_checked) { 2 } else { 16 };

/// A call recurses through a whole chain of views. The stack is checked for room once in this many.
const VIEWS_PER_STACK_CHECK: usize = 32;

/// The word's two halves.
#[derive(Clone, Copy)]
struct Drainers {
    running: u32,
    /// It is below zero while a drainer has begun whose sender has yet to count it.
    sent: i32,
}

impl Drainers {
    fn expected(self) -> usize {
        self.running as usize + self.sent.max(0) as usize
    }
}

struct Shared {
    base: Dispatcher,
    /// The length of the chain of views that ends with this one.
    depth: usize,
    limit: usize,
    queue: GlobalQueue<Runnable>,
    /// The tasks that are queued or running. A dispatch counts its task before it updates `drainers`.
    unfinished: AtomicUsize,
    drainers: AtomicU64,
}

impl Shared {
    /// Makes a call that goes on to the next view of the chain.
    #[inline]
    fn recurse<T>(&self, call: impl FnOnce() -> T) -> T {
        let is_due = self.depth.is_multiple_of(VIEWS_PER_STACK_CHECK);
        if is_due { sys::with_room_on_stack(call) } else { call() }
    }

    /// Changes the counts, and returns them as they were.
    fn count(&self, change: impl Fn(&mut Drainers)) -> Drainers {
        let unpack = |word: u64| Drainers { running: word as u32, sent: (word >> 32) as i32 };
        let next = |word| {
            let mut drainers = unpack(word);
            change(&mut drainers);
            Some(u64::from(drainers.sent.cast_unsigned()) << 32 | u64::from(drainers.running))
        };
        // ORDERING: AcqRel pairs with itself. It shows a queued task to a drainer that gives up its
        // place, and puts the tasks of one drainer before those of the next (`MEM-4`).
        unpack(self.drainers.fetch_update(AcqRel, Relaxed, next).unwrap_or_else(|word| word))
    }

    /// Whether a queued task needs another drainer. One that is on its way will take a free place.
    fn needs_drainer(&self, drainers: Drainers) -> bool {
        // MUTANT: drainers-pile-up
        drainers.expected() < self.limit && drainers.expected() < self.unfinished.load(Relaxed)
    }

    /// On `Err` the queued coroutines have been failed with that exception, unless the drainer was spare.
    fn send_drainer(this: &Arc<Self>, placement: Placement) -> Result<()> {
        let drainer = Runnable::batch(Box::new(Drainer { shared: this.clone(), rejection: None }));
        // MUTANT: drainer-counted-before-sent
        let sent = this.recurse(|| this.base.dispatch(drainer, placement));
        // MUTANT: drainer-counted-before-sent
        this.count(|drainers| drainers.sent += 1);
        sent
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
        let (unfinished, drainers) = (AtomicUsize::new(0), AtomicU64::new(0));
        let shared = Shared { base, depth, limit, queue: GlobalQueue::new(), unfinished, drainers };
        Self { name: name.to_owned(), shared: Arc::new(shared), elastic: false }
    }
}

impl Backend for Limited {
    fn name(&self) -> &str {
        &self.name
    }

    fn dispatch(&self, task: Runnable, placement: Placement) -> Result<()> {
        let shared = &self.shared;
        shared.unfinished.fetch_add(1, Relaxed);
        shared.queue.push(task);
        let is_needed = shared.needs_drainer(shared.count(|_| ()));
        if is_needed { Shared::send_drainer(shared, placement) } else { Ok(()) }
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

struct Drainer {
    shared: Arc<Shared>,
    /// Set if the base dispatcher rejected the drainer. It then runs once on IO, and cancels the
    /// tasks that it takes (`DISP-7`).
    rejection: Option<Exception>,
}

impl Drainer {
    /// Takes a place if one is free, and does `each` with up to `most` tasks. If that leaves some, it
    /// returns true, unless other drainers will see to them.
    ///
    /// A drainer that the base `has_refused` leaves the places to those that are on their way. So a
    /// base that has no room for a spare drainer cancels nothing.
    fn drain(&self, most: usize, has_refused: bool, each: impl Fn(Runnable)) -> bool {
        let shared = &*self.shared;
        let (mut arrivals, mut left) = (1, most);
        loop {
            let gets_place = |before: Drainers| {
                let others = Drainers { sent: before.sent - arrivals, ..before };
                // MUTANT: refused-spare-cancels-tasks
                (if has_refused { others.expected() } else { others.running as usize })
                    < shared.limit
            };
            // MUTANT: spare-drainer-spins
            let before = shared.count(|drainers| {
                drainers.running += u32::from(gets_place(*drainers));
                drainers.sent -= arrivals;
            });
            // MUTANT: spare-drainer-runs
            if !gets_place(before) {
                return false;
            }
            for task in std::iter::from_fn(|| shared.queue.pop()).take(left) {
                each(task);
                shared.unfinished.fetch_sub(1, Relaxed);
                left -= 1;
            }
            let before = shared.count(|drainers| drainers.running -= 1);
            // MUTANT: drainer-retires-too-soon
            if shared.queue.is_empty() {
                return false;
            }
            // MUTANT: drainer-retires-too-soon
            if left == 0 {
                return shared.needs_drainer(Drainers { running: before.running - 1, ..before });
            }
            arrivals = 0;
        }
    }
}

impl Batch for Drainer {
    fn run(self: Box<Self>) {
        let run = |task: Runnable| match &self.rejection {
            Some(cause) => task.cancel(cause).run(),
            None => task.run(),
        };
        if self.shared.recurse(|| self.drain(TASKS_PER_DISPATCH, self.rejection.is_some(), run)) {
            // If this dispatch fails, the queued coroutines fail with the error or have another drainer.
            drop(Shared::send_drainer(&self.shared, Placement::Last));
        }
    }

    fn cancel(&mut self, cause: &Exception) {
        self.rejection = Some(cause.clone());
    }

    fn abandon(self: Box<Self>, why: Abandonment) {
        self.drain(usize::MAX, true, |task| task.abandon(why.clone()));
    }
}
