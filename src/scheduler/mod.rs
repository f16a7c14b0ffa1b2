//! A work-stealing pool of threads for CPU tasks and blocking tasks.
//!
//! | File | Job |
//! |---|---|
//! | `census` | the counts of free permits, idle workers and workers, in one word |
//! | `idle` | the stack of sleepers |
//! | `pool` | what all threads share, and how a worker is woken, started or stopped |
//! | `worker` | one thread's search for tasks, its sleep and its retirement |
//! | `discard` | dropping the tasks that will never run |
//! | `event` | what the checks are told of each step |

mod census;
mod discard;
mod event;
#[expect(unsafe_code, reason = "a lock-free stack")]
mod idle;
mod pool;
#[cfg(all(test, not(jt_checked)))]
mod tests;
mod worker;

use std::io;
use std::time::Duration;

pub(crate) use self::discard::outside_discard;
pub use self::event::Event;
use self::pool::Pool;
use self::worker::Worker;
#[cfg(jt_checked)]
pub use self::{census::Census, idle::Order};
use crate::cell::Pointer;
use crate::sys::Arc;

/// What a scheduler runs. Each task is run, refused or dropped, once, and none of these may unwind.
pub trait Task: Pointer + Sized + 'static {
    /// Runs the task.
    fn run(self);

    /// Runs a CPU task. It may put off some of its clean-up until [`Self::end_series`]. If it returns
    /// a task, the worker submits that fairly, which spares a yield the search for its pool.
    #[inline]
    fn run_in_series(self) -> Option<Self> {
        self.run();
        None
    }

    /// The worker has found no task, or is about to run one that may block.
    fn end_series() {}

    /// Ends the task unrun, as there is no worker and the system would not start one (`SCHED-11`).
    fn refuse(self, _error: &io::Error) {}

    /// Hears of each step of a scheduler that has such tasks. Only the checks define this.
    #[inline(always)]
    fn observe(_event: Event<'_>) {}
}

/// The shape of a pool.
#[derive(Clone, Debug)]
pub struct Config {
    /// The number of CPU permits, and of workers that are kept however long they idle.
    pub core_size: usize,
    /// The most workers, counting those in blocking tasks.
    pub max_size: usize,
    /// How long a worker beyond the core size idles before it ends.
    pub keep_alive: Duration,
    /// How often a worker searches again before it sleeps, as a wake-up costs its waker a system call.
    pub retries: usize,
    /// Threads are named after this, with `-1`, `-2` and so on.
    pub thread_name: String,
    /// The size of each thread's stack, if not the standard library's.
    pub stack_size: Option<usize>,
}

impl Config {
    /// The largest `core_size`. Each permit has a queue from the start.
    pub const MAX_CORE_SIZE: usize = 1 << 12;
    /// The largest `max_size`.
    pub const MAX_SIZE: usize = census::LIMIT;
    /// The usual `retries`.
    pub const RETRIES: usize = 16;

    /// `core_size` permits, no practical limit on workers, and a keep-alive of a minute.
    pub fn new(core_size: usize) -> Self {
        Self {
            core_size,
            max_size: Self::MAX_SIZE,
            keep_alive: Duration::from_secs(60),
            // Retries multiply the states of a search, so the checks that want them ask for them.
            retries: if cfg!(jt_checked) { 0 } else { Self::RETRIES },
            thread_name: "jobtree-worker".to_owned(),
            stack_size: None,
        }
    }

    #[track_caller]
    fn validate(&self) {
        let (core, max) = (self.core_size, self.max_size);
        let (core_limit, limit) = (Self::MAX_CORE_SIZE, Self::MAX_SIZE);
        assert!(
            (1..=core_limit).contains(&core),
            "the core size must be from 1 to {core_limit}, but is {core}"
        );
        assert!(
            (core..=limit).contains(&max),
            "the maximum size must be from the core size, {core}, to {limit}, but is {max}"
        );
        assert!(!self.thread_name.contains('\0'), "the thread name must not contain a NUL");
    }
}

/// Laws `SCHED-1` to `SCHED-11`. Dropping it shuts it down, and does not wait.
pub struct Scheduler<T: Task> {
    pool: Arc<Pool<T>>,
}

impl<T: Task> Scheduler<T> {
    /// Makes a scheduler, which starts no thread before it has a task.
    ///
    /// # Panics
    /// If a size is out of range, or the name is not one that a thread can have.
    #[track_caller]
    pub fn new(config: Config) -> Self {
        config.validate();
        Self { pool: Arc::new(Pool::new(config)) }
    }

    /// Submits a CPU task. From a CPU task of this scheduler, it is that worker's next.
    #[inline(always)]
    pub fn submit(&self, task: T) {
        Worker::with_current(
            &self.pool,
            #[inline(always)]
            |worker| match worker {
                Some(worker) => worker.enqueue(task, |queue, task| queue.push(task)),
                None => self.pool.cpu.push(task),
            },
        );
        Pool::announce_cpu_task(&self.pool);
    }

    /// Submits a CPU task to the back of this worker's ring, as a yield does (`SCHED-2`).
    #[inline]
    pub fn submit_fair(&self, task: T) {
        Worker::with_current(&self.pool, |worker| match worker {
            Some(worker) => worker.submit_fair(task),
            None => self.submit(task),
        });
    }

    /// Submits a task that may block its thread, and so runs without a permit.
    pub fn submit_blocking(&self, task: T) {
        Pool::submit_blocking(&self.pool, task);
    }

    /// Drops the queued tasks and every later one. Each worker ends once its task has returned.
    pub fn shutdown(&self) {
        Pool::shut_down(&self.pool);
    }

    /// Shuts down, and waits for every worker's last task. On a worker it does not wait.
    pub fn shutdown_and_wait(&self) {
        self.shutdown();
        if !self.is_current() {
            self.pool.wait_for_workers();
        }
    }

    /// Whether the calling thread is one of this scheduler's workers.
    pub fn is_current(&self) -> bool {
        Worker::with_current(&self.pool, |worker| worker.is_some())
    }

    /// How many workers there are, counting those that are being started.
    pub fn workers(&self) -> usize {
        self.pool.census.peek().workers
    }
}

impl<T: Task> Drop for Scheduler<T> {
    fn drop(&mut self) {
        self.shutdown();
    }
}
