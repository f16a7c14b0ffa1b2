//! One thread and a virtual clock, standing in for every dispatcher.

use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use std::mem::ManuallyDrop;
use std::rc::Rc;
use std::time::Duration;

use super::event_loop::{EventLoop, Lane, LoopHandle};
use super::holding::holding_thread;
use super::{Backend, Dispatcher, Placement, Runnable, TimerUse, Watchdog, blocking, main, pool};
use crate::exception::Result;
use crate::job::Job;
use crate::sys::{Instant, thread, thread_local};
use crate::time::{Clock, Moment};

pub(crate) struct Simulation {
    event_loop: Rc<EventLoop>,
    /// The lane of the newest `run_blocking`. It also keeps the timers of Unconfined.
    blocking_lane: RefCell<Lane>,
    /// How many blocking calls have returned, each of which frees a simulated thread.
    waits_ended: Cell<u64>,
    /// The state of the generator for the choices of an unbiased `select`.
    pub(super) choices: Cell<u64>,
    pub(super) default: Dispatcher,
    pub(super) io: Dispatcher,
    pub(super) main: Dispatcher,
    pub(super) main_immediate: Dispatcher,
    /// How long to wait, in real time, for another thread to end a stall.
    pub(crate) patience: Cell<Duration>,
    /// The roots that `run_blocking` gave up on.
    pub(crate) stalled: RefCell<Vec<Job>>,
    /// Errands that came after the loop had closed, for [`Self::uninstall`] to run.
    late_errands: RefCell<VecDeque<Runnable>>,
}

thread_local! {
    /// The simulations on this thread, of which the last is in force. The variable has no
    /// destructor, so it also works while the thread exits.
    static INSTALLED: RefCell<ManuallyDrop<Vec<Rc<Simulation>>>> =
        const { RefCell::new(ManuallyDrop::new(Vec::new())) };
}

impl Simulation {
    /// Puts a new simulation in force on this thread.
    pub(crate) fn install(shuffle_seed: Option<u64>) -> Rc<Self> {
        let event_loop = Rc::new(EventLoop::new(Clock::new_virtual(), shuffle_seed));
        let main = event_loop.handle(Lane::of_event_loop());
        let io = event_loop.handle(Lane::of_pool(pool::LEAST_IO_LIMIT));
        let immediate = Simulated::new(main::IMMEDIATE_NAME, main.clone());
        let simulation = Rc::new(Self {
            blocking_lane: RefCell::new(Lane::of_event_loop()),
            choices: Cell::new(!shuffle_seed.unwrap_or(0)),
            waits_ended: Cell::new(0),
            default: simulated(pool::DEFAULT_NAME, event_loop.handle(Lane::PLAIN)),
            io: simulated(pool::IO_NAME, io),
            main: simulated(main::NAME, main),
            main_immediate: Dispatcher::from_backend(Simulated { immediate: true, ..immediate }),
            event_loop,
            patience: Cell::default(),
            stalled: RefCell::default(),
            late_errands: RefCell::default(),
        });
        INSTALLED.with_borrow_mut(|installed| installed.push(simulation.clone()));
        simulation
    }

    /// Refuses all later tasks, and abandons those that wait (`RUST-6`).
    pub(crate) fn uninstall(&self) {
        self.event_loop.close();
        for root in self.stalled.take() {
            root.role().cancel(&root, &crate::Exception::cancellation("Virtual time has ended"));
        }
        self.event_loop.abandon_all();
        std::iter::from_fn(|| self.late_errands.borrow_mut().pop_front()).for_each(Runnable::run);
        INSTALLED.with_borrow_mut(|installed| {
            installed.retain(|other| !std::ptr::eq(&**other, self));
            installed.shrink_to_fit();
        });
    }

    #[inline]
    pub(crate) fn current() -> Option<Rc<Self>> {
        INSTALLED.with_borrow(|installed| installed.last().cloned())
    }

    #[inline]
    pub(super) fn with_current<T>(read: impl FnOnce(&Self) -> T) -> Option<T> {
        Self::current().as_deref().map(read)
    }

    pub(super) fn timers(&self) -> LoopHandle {
        self.event_loop.handle(self.blocking_lane.borrow().clone())
    }

    /// Has this thread run an errand later, even if the simulation is ending (`RUST-6`).
    pub(super) fn post_errand(&self, errand: Runnable) {
        let refused = self.event_loop.handle(Lane::PLAIN).post(errand).err();
        self.late_errands.borrow_mut().extend(refused);
    }

    pub(crate) fn ordered_dispatcher(&self, name: &str) -> Dispatcher {
        simulated(name, self.event_loop.handle(Lane::of_event_loop()))
    }

    /// Returns the dispatcher and lane for a `run_blocking`, and whether it shares them with an
    /// enclosing one.
    pub(super) fn open_blocking_lane(&self) -> (Dispatcher, LoopHandle, bool) {
        let shared = self.event_loop.running_blocking_lane();
        let is_shared = shared.is_some();
        let handle = self.event_loop.handle(shared.unwrap_or_else(Lane::of_run_blocking));
        if !is_shared {
            self.blocking_lane.replace(handle.lane.clone());
        }
        (simulated(blocking::NAME, handle.clone()), handle, is_shared)
    }

    pub(crate) fn clock(&self) -> &Clock {
        self.event_loop.clock()
    }

    /// Runs one task or timer. The clock moves only if none is ready, and not past `limit`.
    fn step(&self, limit: Moment) -> bool {
        while !self.event_loop.run_one() {
            match self.event_loop.next_deadline() {
                deadline if deadline > limit || deadline == Moment::NEVER => return false,
                deadline => self.clock().advance_to(deadline),
            }
        }
        true
    }

    /// Runs all that is due by `limit`. Fails if a spent Tokio budget keeps the run from ever
    /// ending.
    pub(crate) fn run_to(&self, limit: Moment, watchdog: &Watchdog) -> Result<()> {
        holding_thread(|| {
            while self.step(limit) {
                watchdog.after_turn().map_or(Ok(()), Err)?;
            }
            Ok(())
        })
    }

    /// Occupies one simulated thread of the running dispatcher for `time`, while all else goes on.
    pub(crate) fn sleep(&self, time: Duration) {
        let end = self.clock().now().after(time);
        let run_others = || loop {
            let waits_ended = self.waits_ended.get();
            // When a blocking call nested in this one returns, it frees a simulated thread. The
            // next task on that thread could block too, and make this sleep end late, so stop first
            // if it is due.
            let is_due = || self.waits_ended.get() != waits_ended && self.clock().now() >= end;
            if !self.step(end) || is_due() {
                break;
            }
        };
        self.holding_place(|| holding_thread(run_others));
        self.clock().advance_to(end);
    }

    fn holding_place<T>(&self, wait: impl FnOnce() -> T) -> T {
        let result = self.event_loop.holding_place(wait);
        self.waits_ended.set(self.waits_ended.get() + 1);
        result
    }

    /// Occupies one simulated thread of the running dispatcher until `done`, and then runs what is
    /// already queued in `lane`. Returns false if virtual time stalls.
    pub(super) fn run_lane_until(&self, lane: &Lane, done: impl Fn() -> bool) -> bool {
        self.holding_place(|| {
            let is_done = self.run_until(done);
            if is_done {
                self.event_loop.run_queued(lane);
            }
            is_done
        })
    }

    /// Runs tasks and timers until `done`. Returns false if virtual time stalls.
    pub(super) fn run_until(&self, done: impl Fn() -> bool) -> bool {
        let mut idle_since = None;
        while !done() {
            if self.step(Moment::NEVER) {
                idle_since = None;
                continue;
            }
            let idle = idle_since.get_or_insert_with(Instant::now).elapsed();
            match self.patience.get().saturating_sub(idle) {
                Duration::ZERO => return false,
                rest => thread::park_timeout(rest),
            }
        }
        true
    }
}

struct Simulated {
    name: String,
    handle: LoopHandle,
    immediate: bool,
}

impl Simulated {
    fn new(name: &str, handle: LoopHandle) -> Self {
        Self { name: name.to_owned(), handle, immediate: false }
    }
}

fn simulated(name: &str, handle: LoopHandle) -> Dispatcher {
    Dispatcher::from_backend(Simulated::new(name, handle))
}

impl Backend for Simulated {
    fn name(&self) -> &str {
        &self.name
    }

    fn dispatch(&self, task: Runnable, _: Placement) -> Result<()> {
        drop(self.handle.post(task));
        Ok(())
    }

    fn needs_dispatch(&self) -> bool {
        !(self.immediate && self.is_running_here())
    }

    fn timers(&self, _: TimerUse) -> Option<LoopHandle> {
        Some(self.handle.clone())
    }

    fn is_running_here(&self) -> bool {
        self.handle.is_running_here()
    }

    fn view(&self, _: &Dispatcher, limit: usize, name: &str) -> Dispatcher {
        let mut handle = self.handle.clone();
        handle.lane = handle.lane.view(limit);
        simulated(name, handle)
    }
}
