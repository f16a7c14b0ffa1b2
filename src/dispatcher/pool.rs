//! Dispatchers on the scheduler: Default and IO, and pools that users make.

use std::fmt;
use std::io;
use std::num::NonZero;
use std::time::Duration;

use super::limited::Limited;
use super::{
    Abandonment, Backend, Dispatcher, Kind, Placement, Runnable, Simulation, refused_thread,
};
use crate::exception::Result;
use crate::job::{self, Arrival};
use crate::scheduler::{self, Config, Scheduler};
use crate::sys::{Arc, lazy_global};

pub(super) const DEFAULT_NAME: &str = "Dispatchers.Default";
pub(super) const IO_NAME: &str = "Dispatchers.IO";

pub(super) const LEAST_IO_LIMIT: usize = 64;

impl scheduler::Task for Runnable {
    fn run(self) {
        Runnable::run(self);
    }

    #[inline(always)]
    fn run_in_series(self) -> Option<Self> {
        self.run_as(Arrival::InSeries)
    }

    fn end_series() {
        job::end_series();
    }

    fn refuse(self, error: &io::Error) {
        self.abandon(Abandonment::NoThread(refused_thread(error)));
    }
}

pub(super) struct Pooled {
    name: String,
    scheduler: Arc<Scheduler<Runnable>>,
    blocking: bool,
}

impl Backend for Pooled {
    fn name(&self) -> &str {
        &self.name
    }

    #[inline(always)]
    fn dispatch(&self, task: Runnable, placement: Placement) -> Result<()> {
        match placement {
            _ if self.blocking => self.scheduler.submit_blocking(task),
            Placement::Any => self.scheduler.submit(task),
            Placement::Last => self.scheduler.submit_fair(task),
        }
        Ok(())
    }
}

/// A work-stealing pool like the one behind Default and IO. It starts threads as it needs them.
///
/// Clones share the pool. It shuts down once they, its dispatchers and their jobs have all gone.
///
/// ```
/// use jobtree::{ThreadPool, run_blocking_with};
///
/// let pool = ThreadPool::builder().name("render").core_size(4).build();
/// let name = run_blocking_with(pool.dispatcher(), async |_| {
///     Ok(std::thread::current().name().map(str::to_owned))
/// });
/// assert!(name?.unwrap().starts_with("render-"));
/// pool.shutdown_and_wait();
/// # jobtree::Result::<()>::Ok(())
/// ```
#[derive(Clone)]
pub struct ThreadPool {
    scheduler: Arc<Scheduler<Runnable>>,
    cpu: Dispatcher,
    blocking: Dispatcher,
}

impl ThreadPool {
    /// Begins with the settings of Default's pool.
    pub fn builder() -> ThreadPoolBuilder {
        ThreadPoolBuilder(Config::new(cores().clamp(2, Config::MAX_CORE_SIZE)))
    }

    #[track_caller]
    fn new(config: Config, name: &str) -> Self {
        let scheduler = Arc::new(Scheduler::new(config));
        let dispatcher = |name, blocking| {
            Dispatcher(Kind::Pool(Arc::new(Pooled {
                name,
                scheduler: scheduler.clone(),
                blocking,
            })))
        };
        let cpu = dispatcher(name.to_owned(), false);
        let blocking = dispatcher(format!("{name}.blocking"), true);
        Self { scheduler, cpu, blocking }
    }

    /// For CPU work. It runs as many tasks at a time as the core size.
    pub fn dispatcher(&self) -> Dispatcher {
        self.cpu.clone()
    }

    /// For blocking calls, which leave their place to CPU work. Only the maximum size limits it, so
    /// most users want a [view](Dispatcher::limited_parallelism) of it.
    pub fn blocking_dispatcher(&self) -> Dispatcher {
        self.blocking.clone()
    }

    /// How many threads it has now.
    pub fn threads(&self) -> usize {
        self.scheduler.workers()
    }

    /// Lets running turns end, and abandons each coroutine that is queued, now or later (`RUST-6`).
    ///
    /// To have coroutines clean up, cancel and join them first.
    pub fn shutdown(&self) {
        self.scheduler.shutdown();
    }

    /// Shuts down, and waits for the running turns, unless this is one of the pool's threads.
    pub fn shutdown_and_wait(&self) {
        self.scheduler.shutdown_and_wait();
    }
}

impl fmt::Debug for ThreadPool {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("ThreadPool").field(&self.cpu).finish()
    }
}

/// The settings of a [`ThreadPool`].
#[derive(Clone, Debug)]
#[must_use = "there is no pool until `build`"]
pub struct ThreadPoolBuilder(Config);

impl ThreadPoolBuilder {
    /// The name of its dispatchers, and with `-1`, `-2` and so on, of its threads.
    pub fn name(self, name: impl Into<String>) -> Self {
        Self(Config { thread_name: name.into(), ..self.0 })
    }

    /// How many CPU tasks run at a time, from 1 to 4,096. So many threads stay however long they idle.
    pub fn core_size(self, core_size: usize) -> Self {
        Self(Config { core_size, ..self.0 })
    }

    /// The most threads, counting those in blocking tasks. By default there is no practical limit.
    pub fn max_size(self, max_size: usize) -> Self {
        Self(Config { max_size, ..self.0 })
    }

    /// How long a thread beyond the core size idles before it ends. By default, a minute.
    pub fn keep_alive(self, keep_alive: Duration) -> Self {
        Self(Config { keep_alive, ..self.0 })
    }

    /// The size of each thread's stack in bytes. By default, the standard library's.
    pub fn stack_size(self, bytes: usize) -> Self {
        Self(Config { stack_size: Some(bytes), ..self.0 })
    }

    /// Makes the pool.
    ///
    /// # Panics
    /// If the core size is out of range or above the maximum size, or the name has a NUL in it.
    #[track_caller]
    pub fn build(self) -> ThreadPool {
        let name = self.0.thread_name.clone();
        ThreadPool::new(self.0, &name)
    }
}

fn cores() -> usize {
    // A check must not depend on the machine.
    if cfg!(jt_checked) { 2 } else { std::thread::available_parallelism().map_or(1, NonZero::get) }
}

pub(super) struct SharedPool {
    pub(super) pool: ThreadPool,
    io: Dispatcher,
}

lazy_global! {
    static SHARED: SharedPool = SharedPool::new();
}

impl SharedPool {
    fn new() -> Self {
        // MUTANT: shared-pool-keeps-spare-workers
        let config = ThreadPool::builder().0;
        #[cfg(jt_checked)]
        let config = checked::limit_retirement(config);
        let pool = ThreadPool::new(config, DEFAULT_NAME);
        let mut io = Limited::new(pool.blocking_dispatcher(), cores().max(LEAST_IO_LIMIT), IO_NAME);
        io.elastic = true;
        Self { pool, io: Dispatcher::from_backend(io) }
    }

    pub(super) fn get() -> &'static Self {
        &SHARED
    }
}

#[cfg(jt_checked)]
mod checked {
    use std::cell::Cell;

    use super::{Config, Duration, SharedPool, ThreadPool};

    crate::sys::global! {
        static RETIRES: Cell<bool> = Cell::new(false);
    }

    /// Under the checkers a timed wait may end at any step, which would advance the timers' clock by
    /// the whole keep-alive. So the shared pool's workers retire only in a check that asks for it.
    pub(super) fn limit_retirement(config: Config) -> Config {
        if RETIRES.get() { config } else { Config { keep_alive: Duration::MAX, ..config } }
    }

    impl ThreadPool {
        /// Makes the pool of Default and IO with the shipped keep-alive. Call it before their first use.
        pub fn shared_with_retirement() -> Self {
            RETIRES.set(true);
            SharedPool::get().pool.clone()
        }
    }
}

/// The dispatcher for CPU work: Kotlin's `Dispatchers.Default`. It runs as many tasks at a time as
/// there are cores, and at least two.
impl Default for Dispatcher {
    fn default() -> Self {
        Simulation::with_current(|simulation| simulation.default.clone())
            .unwrap_or_else(|| SharedPool::get().pool.dispatcher())
    }
}

impl Dispatcher {
    /// The dispatcher for blocking calls. It shares Default's threads, and runs up to 64 tasks at a
    /// time, or one for each core if that is more.
    pub fn io() -> Self {
        Simulation::with_current(|simulation| simulation.io.clone())
            .unwrap_or_else(|| SharedPool::get().io.clone())
    }
}
