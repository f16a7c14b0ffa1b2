//! One thread of the pool: where it looks for tasks, and how it sleeps and ends.

use std::cell::{Cell, RefCell};
use std::ptr;
use std::time::Duration;

use super::idle::{Order, Sleeper};
use super::pool::{Pool, write_before_read};
use super::{Event, Task};
use crate::queue::{Cursor, LocalQueue, Owner};
use crate::sys::{self, Arc, Instant, thread};

/// For fairness (`SCHED-4`), a worker tries each other source of tasks before its own queue once in
/// this many searches.
const GLOBAL_PERIOD: usize = if cfg!(jt_checked) { 4 } else { 8 };
const BLOCKING_PERIOD: usize = if cfg!(jt_checked) { 4 } else { 32 };
/// If this were much shorter, tasks that spawn tasks would keep the local queue overflowing.
const OVERFLOW_PERIOD: usize = if cfg!(jt_checked) { 4 } else { 64 };
const STEAL_PERIOD: usize = if cfg!(jt_checked) { 4 } else { 64 };

/// How long a worker spins before each of its [retries](super::Config::retries).
const SPINS_PER_RETRY: usize = 32;

/// How long an idle worker waits before it steals another's newest task, which the owner is usually
/// about to run.
const NEWEST_GRACE: Duration = Duration::from_micros(50);

/// A worker cannot retire while an order is on its way to the idle stack, and tries again this much
/// later.
const RETIREMENT_RETRY: Duration = Duration::from_millis(1);

sys::thread_local! {
    /// The addresses of this thread's pool and worker.
    static CURRENT: Cell<(*const (), *const ())> = const { Cell::new((ptr::null(), ptr::null())) };
}

pub(super) struct Worker<'p, T: Task> {
    pool: &'p Arc<Pool<T>>,
    /// The local queue that the worker owns while it holds a CPU permit.
    permit: RefCell<Option<Owner<'p, T>>>,
    /// The index of that queue, or of the one that the worker owned last.
    home: Cell<usize>,
    cpu: Cursor<'p, T>,
    overflow: Cursor<'p, T>,
    blocking: Cursor<'p, T>,
    searches: Cell<usize>,
}

enum Found<T> {
    Cpu(T),
    Blocking(T),
}

impl<T> Found<T> {
    fn kind(&self) -> Order {
        if matches!(self, Self::Cpu(_)) { Order::Compute } else { Order::Block }
    }
}

/// Clears `CURRENT` before the worker that it points to is gone, and leaves no garbage behind.
struct Registration;

impl Drop for Registration {
    fn drop(&mut self) {
        CURRENT.with(|current| current.set((ptr::null(), ptr::null())));
        sys::collect_garbage();
    }
}

impl<'p, T: Task> Worker<'p, T> {
    /// The whole life of a thread that was started to carry out `first`.
    pub(super) fn run(pool: &'p Arc<Pool<T>>, first: Order) {
        let worker = Self {
            pool,
            permit: RefCell::new(None),
            home: Cell::new(0),
            cpu: pool.cpu.cursor(),
            overflow: pool.overflow.cursor(),
            blocking: pool.blocking.cursor(),
            searches: Cell::new(0),
        };
        CURRENT.with(|current| current.set((Arc::as_ptr(pool).cast(), (&raw const worker).cast())));
        let _registration = Registration;
        let mut order = first;
        loop {
            T::observe(Event::Woke(order));
            match order {
                Order::Compute => worker.claim_queue(),
                Order::Block => {}
                Order::Stop => break,
            }
            worker.work();
            let Some(next) = worker.sleep() else { return };
            order = next;
        }
        pool.remove_worker(false);
    }

    /// Gives `act` the calling thread's worker, if it is one of `pool`'s.
    #[inline]
    pub(super) fn with_current<R>(
        pool: &Pool<T>,
        act: impl FnOnce(Option<&Worker<'_, T>>) -> R,
    ) -> R {
        let (its_pool, worker) = CURRENT.with(Cell::get);
        // SAFETY: a registered worker is alive further up this stack, and has its pool's task type.
        act(ptr::addr_eq(its_pool, pool).then(|| unsafe { &*worker.cast() }))
    }

    /// Queues a CPU task with `push` if the worker has a queue.
    #[inline]
    pub(super) fn enqueue(&self, task: T, push: impl FnOnce(&Owner<'_, T>, T) -> Result<(), T>) {
        match &*self.permit.borrow() {
            // MUTANT: overflow-is-forgotten
            Some(queue) => push(queue, task).unwrap_or_else(|task| self.overflow.push(task)),
            None => self.cpu.push(task),
        }
    }

    /// Claims a free local queue, for a permit that the worker has been given. Workers release
    /// their queue before their permit, so one is always free. The loop repeats only if another
    /// worker claimed it first.
    fn claim_queue(&self) {
        let locals = &self.pool.locals;
        loop {
            if let Some(queue) = locals[self.home.get()].claim() {
                return *self.permit.borrow_mut() = Some(queue);
            }
            self.home.set((self.home.get() + 1) % locals.len());
        }
    }

    /// Runs tasks until there is none that this worker may run.
    fn work(&self) {
        while let Some(found) = self.search() {
            T::observe(Event::Took(Some(found.kind())));
            // Read after the task was taken, so that none runs that came after a shutdown.
            let closed = self.pool.census.peek().closed;
            match found {
                Found::Cpu(task) | Found::Blocking(task) if closed => drop(task),
                Found::Cpu(task) => task.run(),
                Found::Blocking(task) => self.block(task),
            }
        }
        T::observe(Event::Took(None));
    }

    /// Law `SCHED-6`: runs a blocking task without a permit.
    fn block(&self, task: T) {
        if self.permit.take().is_some() {
            self.pool.census.change(|census| census.permits += 1);
            let look = self.pool.begin_look();
            // ORDERING: pairs with the fence in `Pool::announce_cpu_task`.
            write_before_read();
            if look.end::<T>(self.sees_cpu_task()) {
                // MUTANT: r7-blocker-strands-task
                Pool::recruit(self.pool, Order::Compute);
            }
        }
        task.run();
        self.pool.finish_blocking();
        // In a pool at its maximum size, nobody else may be left to use a free permit.
        if self.pool.census.peek().permits > 0 {
            let sees_task = self.sees_cpu_task();
            T::observe(Event::Looked(Order::Compute, sees_task));
            // MUTANT: unblocked-worker-leaves-permit-free
            if sees_task && self.pool.take_permit() {
                self.claim_queue();
            }
        }
    }

    fn sees_cpu_task(&self) -> bool {
        // MUTANT: sleeper-overlooks-overflow
        !self.cpu.is_empty() || !self.overflow.is_empty() || self.pool.has_local_task()
    }

    #[inline]
    fn search(&self) -> Option<Found<T>> {
        let permit = self.permit.borrow();
        let Some(own) = &*permit else { return self.take_blocking() };
        let tick = self.searches.get().wrapping_add(1);
        self.searches.set(tick);
        let for_fairness = if tick % GLOBAL_PERIOD == 2 {
            self.cpu.pop().map(Found::Cpu)
        } else if tick % BLOCKING_PERIOD == 3 {
            self.take_blocking()
        } else if tick % OVERFLOW_PERIOD == 1 {
            self.overflow.pop().map(Found::Cpu)
        } else if tick.is_multiple_of(STEAL_PERIOD) {
            self.victims(tick / STEAL_PERIOD).next().and_then(LocalQueue::steal).map(Found::Cpu)
        } else {
            None
        };
        for_fairness.or_else(|| own.pop().map(Found::Cpu)).or_else(|| self.search_elsewhere(tick))
    }

    fn search_elsewhere(&self, tick: usize) -> Option<Found<T>> {
        let shared = || {
            let stolen = || self.victims(tick).find_map(LocalQueue::take_oldest);
            self.cpu
                .pop()
                .or_else(|| self.overflow.pop())
                .or_else(stolen)
                .map(Found::Cpu)
                .or_else(|| self.take_blocking())
        };
        let retry = |_| {
            (0..SPINS_PER_RETRY).for_each(|_| std::hint::spin_loop());
            // MUTANT: spinning-worker-drops-its-find
            shared()
        };
        shared().or_else(|| (0..self.pool.config.retries).find_map(retry)).or_else(|| {
            self.victims(tick).find(|queue| queue.has_newest())?;
            thread::park_timeout(NEWEST_GRACE);
            shared()
                .or_else(|| self.victims(tick).find_map(LocalQueue::take_newest).map(Found::Cpu))
        })
    }

    fn take_blocking(&self) -> Option<Found<T>> {
        self.blocking.pop().map(Found::Blocking)
    }

    /// The other workers' local queues. Each `rotation` starts at a different one.
    fn victims(&self, rotation: usize) -> impl Iterator<Item = &LocalQueue<T>> {
        let (locals, home) = (&self.pool.locals, self.home.get());
        let others = locals.len() - 1;
        (0..others)
            .map(move |nth| &locals[(home + 1 + (rotation % others + nth) % others) % locals.len()])
    }

    /// Waits for the next order. Returns `None` if the worker has retired instead.
    ///
    /// The permit goes back before the last look at the queues, never after it (law `SCHED-8`). If
    /// that look finds a task, the worker recruits like any submitter, and most often gets itself.
    fn sleep(&self) -> Option<Order> {
        let pool = self.pool;
        let had_permit = self.permit.take().is_some();
        let sleeper = pool.idle.push();
        let census = pool.census.change(|census| {
            census.idle += 1;
            census.permits += usize::from(had_permit);
        });
        if census.closed {
            pool.stop_sleepers();
            return sleeper.wait(None);
        }
        let look = (census.permits > 0).then(|| pool.begin_look());
        // ORDERING: pairs with the fences in `Pool::announce_cpu_task` and `Pool::submit_blocking`.
        // MUTANT: sleeper-has-no-fence
        write_before_read();
        // MUTANT: sleeper-takes-no-last-look
        if look.is_some_and(|look| look.end::<T>(self.sees_cpu_task())) {
            Pool::recruit(pool, Order::Compute);
        }
        let sees_blocking_task = !self.blocking.is_empty();
        T::observe(Event::Looked(Order::Block, sees_blocking_task));
        if sees_blocking_task {
            Pool::recruit(pool, Order::Block);
        }
        self.wait_or_retire(sleeper, census.workers)
    }

    /// Law `SCHED-9`. `workers` is how many there were when this one became idle.
    fn wait_or_retire(&self, sleeper: Sleeper<'_, T>, mut workers: usize) -> Option<Order> {
        let Pool { config, census, .. } = &**self.pool;
        let mut patience = config.keep_alive;
        while workers > config.core_size && patience != Duration::MAX {
            if let Some(order) = sleeper.wait(Instant::now().checked_add(patience)) {
                return Some(order);
            }
            let retired = census.try_change(|census| {
                census.idle = census.idle.checked_sub(1)?;
                census.workers -= 1;
                // MUTANT: core-worker-retires
                (census.workers >= config.core_size && !census.closed).then_some(())
            });
            if retired.is_some() {
                sleeper.leave();
                return None;
            }
            // MUTANT: spare-worker-tries-once
            (workers, patience) = (census.peek().workers, RETIREMENT_RETRY);
        }
        sleeper.wait(None)
    }
}
