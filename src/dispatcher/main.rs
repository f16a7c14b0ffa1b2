//! Main: the dispatcher of a thread that the application owns (`DISP-6`).

use std::cell::Cell;
use std::fmt;
use std::panic::Location;
use std::rc::Rc;
use std::sync::atomic::Ordering::{Acquire, Release};
use std::time::Duration;

use super::event_loop::{EventLoop, Lane, LoopHandle, Wake};
use super::holding::holding_thread;
use super::{
    Abandonment, Backend, Dispatcher, Placement, Runnable, Simulation, TimerUse, Watchdog,
};
use crate::exception::{Exception, Result};
use crate::job::Job;
use crate::stack::GrowingStack;
use crate::sys::{self, AtomicBool, lazy_global, thread, thread_local};
use crate::time::Clock;

pub(super) const NAME: &str = "Dispatchers.Main";
pub(super) const IMMEDIATE_NAME: &str = "Dispatchers.Main.immediate";

struct Registry {
    taken: AtomicBool,
    /// Every loop ever installed, of which the newest is Main. Earlier ones are never freed, so
    /// that readers need no reclamation.
    loops: GrowingStack<LoopHandle>,
    queued: Dispatcher,
    immediate: Dispatcher,
}

lazy_global! {
    static REGISTRY: Registry = Registry {
        taken: AtomicBool::new(false),
        loops: GrowingStack::new(),
        queued: Dispatcher::from_backend(Main { immediate: false }),
        immediate: Dispatcher::from_backend(Main { immediate: true }),
    };
}

thread_local! {
    static IS_MAIN_THREAD: Cell<bool> = const { Cell::new(false) };
}

fn main_loop() -> Option<&'static LoopHandle> {
    REGISTRY.loops.newest_first().next()
}

struct Main {
    immediate: bool,
}

impl Backend for Main {
    fn name(&self) -> &str {
        if self.immediate { IMMEDIATE_NAME } else { NAME }
    }

    fn dispatch(&self, task: Runnable, _: Placement) -> Result<()> {
        let Some(main) = main_loop() else {
            let missing =
                Exception::msg("there is no Main dispatcher: call MainLoop::install first");
            task.abandon(Abandonment::Failure(missing.clone()));
            return Err(missing);
        };
        drop(main.post(task));
        Ok(())
    }

    fn needs_dispatch(&self) -> bool {
        !(self.immediate && IS_MAIN_THREAD.get())
    }

    fn timers(&self, _: TimerUse) -> Option<LoopHandle> {
        main_loop().cloned()
    }

    fn is_running_here(&self) -> bool {
        main_loop().is_some_and(LoopHandle::is_running_here)
    }

    /// One thread needs no limit (`DISP-8`).
    fn view(&self, own: &Dispatcher, _: usize, _: &str) -> Dispatcher {
        own.clone()
    }
}

impl Dispatcher {
    /// Queues tasks for the thread that has installed a [`MainLoop`].
    ///
    /// If none has, a coroutine started on it fails, and its builder panics (`DISP-6`).
    pub fn main() -> Self {
        Simulation::with_current(|it| it.main.clone()).unwrap_or_else(|| REGISTRY.queued.clone())
    }

    /// Like [`main`](Self::main), but on the main thread it starts and resumes in place.
    pub fn main_immediate() -> Self {
        Simulation::with_current(|it| it.main_immediate.clone())
            .unwrap_or_else(|| REGISTRY.immediate.clone())
    }
}

/// Makes a thread the one behind [`Dispatcher::main`]. That thread must then run the loop.
///
/// Dropping it abandons Main's coroutines as they come up (`RUST-6`), and lets another be installed.
///
/// ```
/// use jobtree::{Dispatcher, MainLoop, Scope};
///
/// let main = MainLoop::install()?;
/// let main_thread = std::thread::current().id();
/// let job = Scope::global().with(Dispatcher::main()).launch(async move |_| {
///     assert_eq!(std::thread::current().id(), main_thread);
///     Ok(())
/// });
/// main.run_until(&job);
/// assert!(!job.is_cancelled());
/// # jobtree::Result::<()>::Ok(())
/// ```
pub struct MainLoop {
    event_loop: Rc<EventLoop>,
}

impl MainLoop {
    /// For a thread that will call [`run_until`](Self::run_until). Fails if there is a Main already.
    pub fn install() -> Result<Self> {
        Self::install_waking(None)
    }

    /// For a thread with a loop of its own, such as a GUI toolkit's.
    ///
    /// Any thread may call `wake`, which must have that loop call
    /// [`run_pending`](Self::run_pending) soon, but not inside the call. It is never dropped.
    pub fn install_with_hook(wake: impl Fn() + Send + Sync + 'static) -> Result<Self> {
        let thread = thread::current();
        let wake_both = std::sync::Arc::new(move || {
            thread.unpark();
            wake();
        });
        let hook = Wake::Call(sys::arc_from_std::<dyn Fn() + Send + Sync>(wake_both));
        Self::install_waking(Some(hook))
    }

    fn install_waking(hook: Option<Wake>) -> Result<Self> {
        // ORDERING: Acquire pairs with `drop`, so that the loops are stacked in order.
        if REGISTRY.taken.swap(true, Acquire) {
            return Err(Exception::msg("a MainLoop is installed already"));
        }
        let event_loop = Rc::new(EventLoop::new(Clock::Real, None).woken_by(hook));
        REGISTRY.loops.push(event_loop.handle(Lane::PLAIN));
        IS_MAIN_THREAD.set(true);
        Ok(Self { event_loop })
    }

    /// Runs Main's tasks and timers until `job` is final, and sleeps while there are none.
    ///
    /// # Panics
    /// If it is stuck inside a Tokio runtime, for want of the `tokio` feature.
    #[track_caller]
    pub fn run_until(&self, job: &Job) {
        let thread = thread::current();
        let handler = job.invoke_on_completion(move |_| thread.unpark());
        let watchdog = Watchdog::new(Location::caller());
        let done = || watchdog.after_turn().map_or_else(|| job.is_completed(), |it| panic!("{it}"));
        holding_thread(|| {
            self.event_loop.run_until(done, |has_timer| watchdog.before_sleep(has_timer))
        });
        handler.dispose();
    }

    /// Runs the tasks and timers that are ready now, and not those that they add.
    ///
    /// Returns the time by which to call it again, even if the hook is not called.
    #[must_use = "timers ring only if it is called again in time"]
    pub fn run_pending(&self) -> Option<Duration> {
        holding_thread(|| self.event_loop.run_queued(&Lane::PLAIN));
        self.event_loop.idle_time()
    }
}

impl Drop for MainLoop {
    fn drop(&mut self) {
        IS_MAIN_THREAD.set(false);
        self.event_loop.abandon_all();
        // ORDERING: Release pairs with `install_waking`.
        REGISTRY.taken.store(false, Release);
    }
}

impl fmt::Debug for MainLoop {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("MainLoop").finish_non_exhaustive()
    }
}
