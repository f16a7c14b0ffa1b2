//! What a scheduler's threads share, and how they get each other to work.
//!
//! No wake-up is lost (law `SCHED-8`) because both sides write, fence, and then read what the other
//! writes. A submitter queues its task, and then reads the census. Whoever adds a permit or an idle
//! worker to the census then reads the queues. One of them sees both, and calls [`Pool::recruit`].
//! The queues are read one by one, so a [`Look`] also asks whether a task was announced meanwhile.

use std::io;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};

use super::census::{AtomicCensus, Census};
use super::idle::{IdleStack, Order};
use super::worker::Worker;
use super::{Config, Event, Task};
use crate::queue::{GlobalQueue, LocalQueue};
use crate::stack::GrowingStack;
use crate::sys::thread::{self, Thread};
use crate::sys::{self, Arc, AtomicUsize};

pub(super) struct Pool<T: Task> {
    pub(super) config: Config,
    pub(super) census: AtomicCensus<T>,
    /// One local queue for each permit. A worker owns a queue only while it holds a permit, so no
    /// worker retires with tasks in its queue.
    pub(super) locals: Box<[LocalQueue<T>]>,
    /// CPU tasks from threads without a permit.
    pub(super) cpu: GlobalQueue<T>,
    /// CPU tasks that did not fit in a local queue. They are kept apart from `cpu`, so that a flood
    /// of them does not delay tasks from outside the pool.
    pub(super) overflow: GlobalQueue<T>,
    pub(super) blocking: GlobalQueue<T>,
    /// Blocking tasks that are queued or running. Each allows one worker beyond the core size.
    unfinished_blocking: AtomicUsize,
    /// Counts the CPU tasks whose submitters went on to recruit. It may wrap.
    announced: AtomicUsize,
    pub(super) idle: IdleStack<T>,
    /// Numbers the threads' names.
    started: AtomicUsize,
    /// The threads that wait for the last worker to end.
    waiters: GrowingStack<Thread>,
}

/// Keeps a thread's last write ahead of its next read, which no weaker ordering does.
#[inline]
#[cfg_attr(jt_checked, track_caller)]
pub(super) fn write_before_read() {
    // ORDERING: SeqCst. Each caller names its partner.
    sys::fence(SeqCst);
}

/// A look for a CPU task that has no worker coming for it (`SCHED-8`).
///
/// Such a task can slip past: a new one goes to a queue that has been read, and the worker that is
/// recruited for the new one takes the old one from a queue that has not. So a look during which a
/// task is announced counts as having seen one. It has to begin ahead of the caller's fence, so that
/// it sees each task that was announced before.
pub(super) struct Look<'p> {
    announced: &'p AtomicUsize,
    before: usize,
}

impl Look<'_> {
    /// Whether to recruit, now that the queues have been read.
    pub(super) fn end<T: Task>(self, saw_task: bool) -> bool {
        // MUTANT: look-ignores-announcement
        let is_needed = saw_task || self.announced.load(Relaxed) != self.before;
        T::observe(Event::Looked(Order::Compute, is_needed));
        is_needed
    }
}

/// Where the worker for an order comes from.
enum Recruit {
    Sleeper,
    NewThread,
}

impl<T: Task> Pool<T> {
    pub(super) fn new(config: Config) -> Self {
        Self {
            census: AtomicCensus::new(config.core_size),
            locals: (0..config.core_size).map(|_| LocalQueue::new()).collect(),
            cpu: GlobalQueue::new(),
            overflow: GlobalQueue::new(),
            blocking: GlobalQueue::new(),
            unfinished_blocking: AtomicUsize::new(0),
            announced: AtomicUsize::new(0),
            idle: IdleStack::new(),
            started: AtomicUsize::new(0),
            waiters: GrowingStack::new(),
            config,
        }
    }

    /// Sees to it that a CPU task which was just queued is run or dropped.
    #[inline]
    pub(super) fn announce_cpu_task(this: &Arc<Self>) {
        // ORDERING: pairs with the fences in `Worker::sleep`, `Worker::block`, `abandon_start` and
        // `shut_down`.
        write_before_read();
        let census = this.census.peek();
        // MUTANT: late-task-outlives-shutdown
        if census.closed {
            Self::discard_tasks(this, None);
        } else if census.permits > 0 {
            // A pool's only permit goes to the recruit, which looks for itself as it gives that back.
            if this.config.core_size > 1 {
                this.announced.fetch_add(1, Relaxed);
                T::observe(Event::Announced);
            }
            Self::recruit(this, Order::Compute);
        }
    }

    pub(super) fn submit_blocking(this: &Arc<Self>, task: T) {
        let unfinished = this.unfinished_blocking.fetch_add(1, Relaxed);
        T::observe(Event::WroteUnfinished(unfinished + 1));
        this.blocking.push(task);
        // ORDERING: as in `announce_cpu_task`.
        write_before_read();
        if this.census.peek().closed {
            Self::discard_tasks(this, None);
        } else {
            Self::recruit(this, Order::Block);
        }
    }

    pub(super) fn finish_blocking(&self) {
        // MUTANT: ended-blocking-task-still-counts
        let unfinished = self.unfinished_blocking.fetch_sub(1, Relaxed);
        T::observe(Event::WroteUnfinished(unfinished - 1));
    }

    fn unfinished_blocking(&self) -> usize {
        let unfinished = self.unfinished_blocking.load(Relaxed);
        T::observe(Event::ReadUnfinished(unfinished));
        unfinished
    }

    pub(super) fn take_permit(&self) -> bool {
        self.census
            .try_change(|census| census.permits.checked_sub(1).map(|left| census.permits = left))
            .is_some()
    }

    pub(super) fn begin_look(&self) -> Look<'_> {
        Look { announced: &self.announced, before: self.announced.load(Relaxed) }
    }

    pub(super) fn has_local_task(&self) -> bool {
        self.locals.iter().any(|queue| !queue.is_empty())
    }

    /// Wakes or starts a worker to carry out `order`.
    ///
    /// It does nothing if that needs a permit and none is free, or a new thread and there are
    /// enough. Some worker is then awake, and looks at the queues before it sleeps.
    #[cold]
    pub(super) fn recruit(this: &Arc<Self>, order: Order) {
        // MUTANT: recruiting-under-spin-lock
        match this.reserve(order, |census| this.has_room(census)) {
            Some(Recruit::Sleeper) => this.idle.deliver(order),
            Some(Recruit::NewThread) => Self::start_worker(this, order),
            None => {}
        }
    }

    /// Takes a worker and, if `order` needs one, a permit, in one step or not at all.
    fn reserve(&self, order: Order, may_start: impl Fn(&Census) -> bool) -> Option<Recruit> {
        self.census.try_change(|census| {
            census.permits = census.permits.checked_sub((order == Order::Compute).into())?;
            if census.closed {
                None
            } else if census.idle > 0 {
                census.idle -= 1;
                Some(Recruit::Sleeper)
            } else if may_start(census) {
                census.workers += 1;
                Some(Recruit::NewThread)
            } else {
                None
            }
        })
    }

    fn has_room(&self, census: &Census) -> bool {
        let Config { core_size, max_size, .. } = self.config;
        // The blocking tasks are counted after the census was read, so the count includes each task
        // for which a worker in that census was started.
        // MUTANT: blocking-task-takes-a-core
        // MUTANT: pool-grows-with-no-blocking-task
        census.workers < core_size
            || census.workers < max_size.min(core_size + self.unfinished_blocking())
    }

    fn start_worker(this: &Arc<Self>, order: Order) {
        this.idle.sweep();
        let number = this.started.fetch_add(1, Relaxed) + 1;
        let mut builder =
            thread::Builder::new().name(format!("{}-{number}", this.config.thread_name));
        if let Some(size) = this.config.stack_size {
            builder = builder.stack_size(size);
        }
        let pool = Arc::clone(this);
        let started = builder.spawn(move || Worker::run(&pool, order));
        T::observe(Event::Started(started.as_ref().ok().map(|handle| handle.thread())));
        if let Err(error) = started {
            Self::abandon_start(this, order, &error);
        }
    }

    /// Law `SCHED-11`: the system has refused a thread.
    fn abandon_start(this: &Arc<Self>, order: Order, error: &io::Error) {
        // MUTANT: refused-thread-keeps-permit
        let left = this.remove_worker(order == Order::Compute).workers;
        let look = this.begin_look();
        // ORDERING: pairs with the fences of the submitters that counted on this worker.
        write_before_read();
        if left == 0 {
            return Self::discard_tasks(this, Some(error));
        }
        // A worker may have gone to sleep for want of the permit that has just come back.
        let sees_task = !this.cpu.is_empty() || !this.overflow.is_empty() || this.has_local_task();
        if look.end::<T>(sees_task) && this.reserve(Order::Compute, |_| false).is_some() {
            this.idle.deliver(Order::Compute);
        }
    }

    /// Takes a worker that is not on the idle stack out of the census, and returns what is left.
    pub(super) fn remove_worker(&self, has_permit: bool) -> Census {
        let census = self.census.change(|census| {
            census.workers -= 1;
            census.permits += usize::from(has_permit);
        });
        if census.closed && census.workers == 0 {
            // ORDERING: pairs with the fence in `wait_for_workers`.
            write_before_read();
            self.waiters.newest_first().for_each(Thread::unpark);
        }
        census
    }

    /// Law `SCHED-10`.
    pub(super) fn shut_down(this: &Arc<Self>) {
        this.stop_sleepers();
        // ORDERING: pairs with the submitters' fences. Each sees `closed`, or has its task seen here.
        write_before_read();
        Self::discard_tasks(this, None);
    }

    /// Closes the scheduler, and wakes every idle worker to end.
    pub(super) fn stop_sleepers(&self) {
        let sleepers = self.census.try_change(|census| {
            let was_open = !std::mem::replace(&mut census.closed, true);
            (was_open || census.idle > 0).then(|| std::mem::take(&mut census.idle))
        });
        (0..sleepers.unwrap_or(0)).for_each(|_| self.idle.deliver(Order::Stop));
    }

    pub(super) fn wait_for_workers(&self) {
        if self.census.load().workers > 0 {
            self.waiters.push(thread::current());
            // ORDERING: pairs with the fence in `remove_worker`.
            write_before_read();
            while self.census.load().workers > 0 {
                thread::park();
            }
        }
    }
}
