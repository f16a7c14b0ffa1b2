//! Where coroutines run.
//!
//! | Module | Holds |
//! |---|---|
//! | `runnable` | the unit of work |
//! | `pending` | a way to learn that no work is left |
//! | `event_loop`, `inbox` | a queue with timers, which one thread runs |
//! | `blocking`, `main`, `single_thread`, `simulation` | the dispatchers made of such a loop |
//! | `pool`, `limited` | Default, IO and their views |
//! | `executor`, `unconfined` | dispatchers with no thread of their own |
//! | `holding`, `inside_tokio` | what a call does that holds its thread |
//! | `errand` | work that must not run inside a foreign wake |

mod blocking;
mod errand;
mod event_loop;
mod executor;
mod holding;
#[expect(unsafe_code, reason = "a lock-free list")]
mod inbox;
pub(crate) mod inside_tokio;
mod limited;
mod main;
mod pending;
mod pool;
mod random;
#[expect(unsafe_code, reason = "a runnable is its job's pointer")]
mod runnable;
mod simulation;
mod single_thread;
pub(crate) mod unconfined;

use std::fmt;
use std::hash::{Hash, Hasher};
use std::io;
use std::time::Duration;

pub(crate) use blocking::BlockingLoop;
use event_loop::TimerLoop;
pub(crate) use event_loop::{LoopHandle, SetTimer};
pub use executor::Dispatch;
pub(crate) use inside_tokio::Watchdog;
pub use main::MainLoop;
pub use pending::PendingWork;
pub use pool::{ThreadPool, ThreadPoolBuilder};
pub(crate) use random::random_below;
use runnable::Abandonment;
pub use runnable::Runnable;
pub(crate) use simulation::Simulation;

use crate::exception::{Exception, ExceptionKind, Result};
use crate::job::Alarm;
use crate::sys::{self, Arc};

/// A view's name mentions at most this many of the views beneath it, so that a long chain's names
/// take linear memory.
const NAMED_VIEWS: usize = 8;

/// Decides on which thread a coroutine starts, and goes on after each suspension (`DISP-1`).
///
/// It is a context element. Clones are equal. On a thread that has a
/// [`VirtualTime`](crate::VirtualTime), Default, IO and Main stand for that simulation's own.
///
/// ```
/// use jobtree::{Dispatcher, await_all, run_blocking};
///
/// let two_at_a_time = Dispatcher::io().limited_parallelism(2);
/// let found = run_blocking(async |scope| {
///     let look = |path| scope.with(&two_at_a_time).spawn(async move |_| Ok(std::fs::exists(path)?));
///     await_all([".", "..", "no such file"].map(look)).await
/// });
/// assert_eq!(found, Ok(vec![true, true, false]));
/// ```
#[derive(Clone)]
pub struct Dispatcher(Kind);

#[derive(Clone)]
enum Kind {
    Unconfined,
    /// Most dispatches go to a pool, so it is spared a virtual call.
    Pool(Arc<pool::Pooled>),
    Other(Arc<dyn Backend>),
}

/// Where in the queue a task goes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Placement {
    /// The task may overtake others, since its data is likely to be in the cache.
    Any,
    /// Behind the tasks that wait, since this one has just yielded.
    Last,
}

/// What a timer is for, which decides who keeps it (`DISP-2`).
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum TimerUse {
    Delay,
    Timeout,
}

trait Backend: Send + Sync + 'static {
    /// The name that Kotlin prints for the dispatcher.
    fn name(&self) -> &str;

    /// On `Err` the coroutine has been failed with that exception (`DISP-6`).
    fn dispatch(&self, task: Runnable, placement: Placement) -> Result<()>;

    /// Whether a task must be queued. If not, it runs in place, as on Unconfined.
    fn needs_dispatch(&self) -> bool {
        true
    }

    /// The event loop that keeps this dispatcher's timers. `None` stands for the shared timer
    /// thread.
    fn timers(&self, _: TimerUse) -> Option<LoopHandle> {
        None
    }

    /// Whether this dispatcher is an event loop, and this thread is running one of its tasks or
    /// timers.
    fn is_running_here(&self) -> bool {
        false
    }

    /// A view of `own`, which is this dispatcher, with limited parallelism.
    fn view(&self, own: &Dispatcher, limit: usize, name: &str) -> Dispatcher {
        Dispatcher::from_backend(limited::Limited::new(own.clone(), limit, name))
    }
}

impl Dispatcher {
    pub(crate) const UNCONFINED: &Self = &Self(Kind::Unconfined);

    fn from_backend(backend: impl Backend) -> Self {
        Self(Kind::Other(sys::arc_from_std::<dyn Backend>(std::sync::Arc::new(backend))))
    }

    #[inline]
    fn backend(&self) -> Option<&dyn Backend> {
        match &self.0 {
            Kind::Unconfined => None,
            Kind::Pool(pool) => Some(&**pool),
            Kind::Other(backend) => Some(&**backend),
        }
    }

    /// Runs a coroutine on the thread that starts or resumes it, inside that call (`DISP-4`).
    ///
    /// When a foreign future wakes the coroutine, it goes on in Default instead (`RUST-5`).
    pub fn unconfined() -> Self {
        Self(Kind::Unconfined)
    }

    /// A view that runs at most `limit` tasks at a time on this dispatcher, in order (`DISP-8`).
    ///
    /// Suspended coroutines do not count, so it is not a lock. Views of IO are outside IO's limit.
    ///
    /// # Panics
    /// If `limit` is zero, or this is Unconfined.
    #[must_use]
    #[track_caller]
    pub fn limited_parallelism(&self, limit: usize) -> Self {
        assert!(limit > 0, "the limit of a dispatcher's parallelism must be at least 1");
        let backend = self.backend().expect("Unconfined has no parallelism to limit");
        let (base, view) = (backend.name(), ".limitedParallelism(");
        let name = match base.match_indices(view).nth(NAMED_VIEWS) {
            Some((cut, _)) => format!("{}…{view}{limit})", base[..cut].trim_end_matches('…')),
            None => format!("{base}{view}{limit})"),
        };
        backend.view(self, limit, &name)
    }

    #[inline]
    pub(crate) fn needs_dispatch(&self) -> bool {
        self.is_pool() || self.backend().is_some_and(Backend::needs_dispatch)
    }

    #[inline]
    pub(crate) fn is_unconfined(&self) -> bool {
        matches!(self.0, Kind::Unconfined)
    }

    #[inline]
    pub(crate) fn is_pool(&self) -> bool {
        matches!(self.0, Kind::Pool(_))
    }

    pub(crate) fn is_running_here(&self) -> bool {
        self.backend().is_some_and(|backend| backend.is_running_here())
    }

    /// Queues the task, and never runs it in place. On `Err` the coroutine has failed with that.
    #[inline(always)]
    pub(crate) fn dispatch(&self, task: Runnable, placement: Placement) -> Result<()> {
        match &self.0 {
            Kind::Pool(pool) => pool.dispatch(task, placement),
            _ => self.dispatch_virtually(task, placement),
        }
    }

    #[inline(never)]
    fn dispatch_virtually(&self, task: Runnable, placement: Placement) -> Result<()> {
        match self.backend() {
            Some(backend) => backend.dispatch(task, placement),
            None => Self::default().dispatch(task, placement),
        }
    }

    /// Rings `alarm` after `wait`, on the loop that keeps this dispatcher's time, unless the result
    /// is dropped first. If the system refuses that loop a thread, the alarm rings at once, with that failure.
    #[inline(always)]
    pub(crate) fn set_timer(
        &self,
        purpose: TimerUse,
        wait: Duration,
        alarm: [Alarm; 2],
    ) -> Option<SetTimer> {
        let shared = || LoopHandle::timer_thread().map(TimerLoop::Borrowed);
        match self.own_timers(purpose).map(TimerLoop::Owned).map_or_else(shared, Ok) {
            Ok(timer_loop) => Some(SetTimer::new(timer_loop, purpose, wait, alarm)),
            Err(refusal) => {
                alarm[0].take().expect("nobody else has it").ring(Err(refusal));
                None
            }
        }
    }

    /// The event loop that keeps this dispatcher's timers. `None` stands for the shared timer
    /// thread, which this call does not start.
    #[inline]
    pub(crate) fn own_timers(&self, purpose: TimerUse) -> Option<LoopHandle> {
        (self.backend().and_then(|backend| backend.timers(purpose)))
            .or_else(|| Simulation::with_current(Simulation::timers))
    }

    fn identity(&self) -> Option<*const ()> {
        self.backend().map(|backend| std::ptr::from_ref(backend).cast())
    }
}

/// Cancels the coroutine of a task that an executor refused, and lets it clean up on IO (`DISP-7`).
fn reject(task: Runnable, placement: Placement) -> Result<()> {
    let cause = Exception::worded(ExceptionKind::Cancellation, ("The task", "was rejected"), None);
    let clean_up = move || Dispatcher::io().dispatch(task.cancel(&cause), placement);
    if unconfined::in_foreign_wake() {
        errand::send(|| drop(clean_up()));
        return Ok(());
    }
    clean_up()
}

/// The failure of a coroutine that needed a thread which the system would not start (`RUST-11`).
fn refused_thread(error: &io::Error) -> Exception {
    let words = format!("The system refused to start a thread: {error}");
    Exception::new(io::Error::new(error.kind(), words))
}

/// Ends the threads behind Default, IO and the timers, since under the checkers all must end.
#[cfg(jt_checked)]
pub fn end_shared_threads() {
    // A busy worker may yet start the timer thread.
    pool::SharedPool::get().pool.shutdown_and_wait();
    event_loop::end_timer_thread();
}

impl PartialEq for Dispatcher {
    fn eq(&self, other: &Self) -> bool {
        self.identity() == other.identity()
    }
}

impl Eq for Dispatcher {}

impl Hash for Dispatcher {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.identity().hash(state);
    }
}

impl fmt::Debug for Dispatcher {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.backend().map_or("Dispatchers.Unconfined", |backend| backend.name()))
    }
}
