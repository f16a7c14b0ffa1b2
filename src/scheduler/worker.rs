//! One thread of the pool: where it looks for tasks, and how it sleeps and ends.

use std::cell::{Cell, RefCell};
use std::marker::PhantomData;
use std::ptr;
use std::time::Duration;

use super::idle::{Order, Sleeper};
use super::pool::{Pool, write_before_read};
use super::{Event, Task};
use crate::cell::{Borrowing, LentAny};
use crate::queue::{Cursor, LocalQueue, Owner};
use crate::sys::{self, Arc, Instant, thread};

/// For fairness (`SCHED-4`), a worker tries each other source of tasks before its own queue once in
/// this many searches.
const GLOBAL_PERIOD: usize = if cfg!(jt_checked) { 4 } else { 8 };
const BLOCKING_PERIOD: usize = if cfg!(jt_checked) { 4 } else { 32 };
/// If this were much shorter, tasks that spawn tasks would keep the local queue overflowing.
const OVERFLOW_PERIOD: usize = if cfg!(jt_checked) { 4 } else { 64 };
const STEAL_PERIOD: usize = if cfg!(jt_checked) { 4 } else { 64 };
/// It also takes the oldest task of its own stack, which newer ones could otherwise bury for ever.
const BOTTOM_PERIOD: usize = if cfg!(jt_checked) { 8 } else { 32 };

/// Where a worker looks before its own queue.
#[derive(Clone, Copy)]
enum Source {
    Global,
    Bottom,
    Blocking,
    Overflow,
    Victim,
}

/// By the number of a search, modulo a length that each period divides.
const FAIR_SOURCES: [Option<Source>; 64] = {
    let (mut sources, mut tick) = ([None; 64], 0);
    while tick < sources.len() {
        sources[tick] = match () {
            () if tick % GLOBAL_PERIOD == 2 => Some(Source::Global),
            () if tick % BOTTOM_PERIOD == 5 => Some(Source::Bottom),
            () if tick % BLOCKING_PERIOD == 3 => Some(Source::Blocking),
            () if tick % OVERFLOW_PERIOD == 1 => Some(Source::Overflow),
            () if tick % STEAL_PERIOD == 0 => Some(Source::Victim),
            () => None,
        };
        tick += 1;
    }
    sources
};

/// A worker that has run out of tasks takes up to this many at a time, so that it seldom has to come back.
const BATCH: usize = if cfg!(jt_checked) { 2 } else { 32 };

/// How long a worker spins before each of its [retries](super::Config::retries).
const SPINS_PER_RETRY: usize = 32;

/// How long an idle worker waits before it steals the only task on another's stack, which the owner is usually
/// about to run.
const NEWEST_GRACE: Duration = Duration::from_micros(50);

/// A worker cannot retire while an order is on its way to the idle stack, and tries again this much
/// later.
const RETIREMENT_RETRY: Duration = Duration::from_millis(1);

sys::thread_local! {
    /// This thread's worker.
    static CURRENT: Cell<LentAny> = const { Cell::new(LentAny::NONE) };
}

struct AnyWorker<T>(PhantomData<T>);

impl<T: Task> Borrowing for AnyWorker<T> {
    type For<'p> = Worker<'p, T>;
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
        LentAny::lend::<AnyWorker<T>, _>(&CURRENT, &worker, || worker.obey(first));
        sys::collect_garbage();
    }

    /// Carries out one order after another, until it is told to stop or retires.
    fn obey(&self, mut order: Order) {
        loop {
            T::observe(Event::Woke(order));
            match order {
                Order::Compute => self.claim_queue(),
                Order::Block => {}
                Order::Stop => break,
            }
            self.work();
            let Some(next) = self.sleep() else { return };
            order = next;
        }
        self.pool.remove_worker(false);
    }

    /// Gives `act` the calling thread's worker, if it is one of `pool`'s.
    #[inline(always)]
    pub(super) fn with_current<R>(
        pool: &Pool<T>,
        act: impl FnOnce(Option<&Worker<'_, T>>) -> R,
    ) -> R {
        let is_of_pool = |worker: &&Worker<'_, T>| ptr::eq(&**worker.pool, pool);
        LentAny::with::<AnyWorker<T>, _>(
            &CURRENT,
            #[inline(always)]
            |worker| act(worker.filter(is_of_pool)),
        )
    }

    /// Queues a CPU task with `push` if the worker has a queue.
    #[inline(always)]
    pub(super) fn enqueue(&self, task: T, push: impl FnOnce(&Owner<'_, T>, T) -> Result<(), T>) {
        self.enqueue_in(self.permit.borrow().as_ref(), task, push);
    }

    /// As [`Self::enqueue`], for a caller that has already borrowed the worker's queue.
    #[inline(always)]
    fn enqueue_in(
        &self,
        own: Option<&Owner<'_, T>>,
        task: T,
        push: impl FnOnce(&Owner<'_, T>, T) -> Result<(), T>,
    ) {
        match own {
            // MUTANT: overflow-is-forgotten
            Some(queue) => push(queue, task).unwrap_or_else(|task| self.overflow.push(task)),
            None => self.cpu.push(task),
        }
    }

    /// As [`Scheduler::submit_fair`](super::Scheduler::submit_fair).
    #[inline(always)]
    pub(super) fn submit_fair(&self, task: T) {
        self.enqueue(task, |queue, task| queue.push_back(task));
        Pool::announce_cpu_task(self.pool);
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
        while let Some(task) = self.compute() {
            self.block(task);
        }
        T::observe(Event::Took(None));
        T::end_series();
    }

    /// Runs CPU tasks until it finds a blocking task, or none at all.
    fn compute(&self) -> Option<T> {
        let permit = self.permit.borrow();
        loop {
            let found = match &*permit {
                Some(own) => self.search(own),
                None => self.take_blocking(),
            };
            match found? {
                // Read after the task was taken, so that none runs that came after a shutdown.
                _ if self.pool.census.peek().closed => {}
                Found::Cpu(task) => {
                    if let Some(yielded) = task.run_in_series() {
                        self.enqueue_in(permit.as_ref(), yielded, |queue, it| queue.push_back(it));
                        Pool::announce_cpu_task(self.pool);
                    }
                }
                Found::Blocking(task) => return Some(task),
            }
        }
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
        T::end_series();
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

    /// Law `SCHED-4`.
    #[inline(always)]
    fn search(&self, own: &Owner<'_, T>) -> Option<Found<T>> {
        let tick = self.searches.get().wrapping_add(1);
        self.searches.set(tick);
        let source = FAIR_SOURCES[tick % FAIR_SOURCES.len()];
        (source.and_then(|source| self.take_for_fairness(source, tick)))
            .or_else(|| own.pop().map(Self::cpu_task))
            .or_else(|| self.search_elsewhere(tick))
    }

    #[inline(never)]
    fn take_for_fairness(&self, source: Source, tick: usize) -> Option<Found<T>> {
        let own = &self.pool.locals[self.home.get()];
        match source {
            Source::Global => self.cpu.pop().map(Self::cpu_task),
            // MUTANT: oldest-task-stays-buried
            Source::Bottom => own.take_bottom().map(Self::cpu_task),
            Source::Blocking => self.take_blocking(),
            // Otherwise a task that keeps yielding would have most turns while a flood waits.
            Source::Overflow => {
                self.take_batch(if own.stacked() == 0 { BATCH } else { 1 }, || self.overflow.pop())
            }
            Source::Victim => self.steal_for_fairness(tick / STEAL_PERIOD).map(Self::cpu_task),
        }
    }

    #[inline(never)]
    fn search_elsewhere(&self, tick: usize) -> Option<Found<T>> {
        let shared = || {
            (self.cpu.pop().map(Self::cpu_task))
                .or_else(|| self.take_batch(BATCH, || self.overflow.pop()))
                .or_else(|| self.victims(tick).find_map(|victim| self.steal_from(victim)))
                .or_else(|| self.take_blocking())
        };
        let retry = |_| {
            (0..SPINS_PER_RETRY).for_each(|_| std::hint::spin_loop());
            // MUTANT: spinning-worker-drops-its-find
            shared()
        };
        shared().or_else(|| (0..self.pool.config.retries).find_map(retry)).or_else(|| {
            self.victims(tick).find(|victim| victim.stacked() > 0)?;
            thread::park_timeout(NEWEST_GRACE);
            shared().or_else(|| {
                self.victims(tick).find_map(LocalQueue::take_bottom).map(Self::cpu_task)
            })
        })
    }

    /// Tries each ring and each stack in turn, as its owner may be stuck in a task.
    fn steal_for_fairness(&self, round: usize) -> Option<T> {
        let victim = self.victims(round / 2).next()?;
        if round.is_multiple_of(2) { victim.take_oldest() } else { victim.take_bottom() }
    }

    /// Law `SCHED-5`: takes the ring's oldest task, or else the older half of the stack.
    fn steal_from(&self, victim: &LocalQueue<T>) -> Option<Found<T>> {
        let from_ring = victim.take_oldest().map(Self::cpu_task);
        from_ring
            .or_else(|| self.take_batch(BATCH.min(victim.stacked() / 2), || victim.take_bottom()))
    }

    /// Takes up to `most` tasks: one to run, and the others for the worker's own stack.
    ///
    /// It moves one at a time, and each as a new submission. So a stall hides only the task to run and
    /// the one on its way, and a worker whose look has missed one on its way is recruited for it (`SCHED-8`).
    #[inline(never)]
    fn take_batch(&self, most: usize, take: impl Fn() -> Option<T>) -> Option<Found<T>> {
        let first = (most > 0).then(&take)?.map(Self::cpu_task)?;
        for _ in 1..most {
            T::observe(Event::Moves);
            let Some(task) = take() else {
                T::observe(Event::Took(None));
                break;
            };
            T::observe(Event::Took(Some(Order::Compute)));
            self.enqueue(task, |queue, task| queue.push(task));
            // MUTANT: moved-task-is-not-announced
            Pool::announce_cpu_task(self.pool);
        }
        Some(first)
    }

    #[inline]
    fn cpu_task(task: T) -> Found<T> {
        T::observe(Event::Took(Some(Order::Compute)));
        Found::Cpu(task)
    }

    fn take_blocking(&self) -> Option<Found<T>> {
        let task = self.blocking.pop()?;
        T::observe(Event::Took(Some(Order::Block)));
        Some(Found::Blocking(task))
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
