//! One thread and a virtual clock, standing in for every dispatcher.

use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use super::event_loop::{EventLoop, Lane, LoopHandle, Wake};
use super::{Backend, Dispatcher, Placement, Runnable, TimerUse, blocking, main, pool, unconfined};
use crate::exception::Result;
use crate::job::Job;
use crate::sync::{Arc, AtomicU64, Instant, thread, thread_local};
use crate::time::{Clock, Moment};

pub(crate) struct Simulation {
    event_loop: EventLoop,
    lanes: Lanes,
    /// That of the newest `run_blocking`. It also keeps the timers of Unconfined.
    blocking_lane: Cell<Lane>,
    pub(super) default: Dispatcher,
    pub(super) io: Dispatcher,
    pub(super) main: Dispatcher,
    pub(super) main_immediate: Dispatcher,
    /// How long to wait, in real time, for another thread to end a stall.
    pub(crate) patience: Cell<Duration>,
    /// The roots that `run_blocking` gave up on.
    pub(crate) stalled: RefCell<Vec<Job>>,
}

thread_local! {
    /// The last is in force.
    static INSTALLED: RefCell<Vec<Rc<Simulation>>> = const { RefCell::new(Vec::new()) };
}

#[derive(Clone)]
struct Lanes {
    unordered: LoopHandle,
    made: Arc<AtomicU64>,
}

impl Lanes {
    fn handle(&self, lane: Lane) -> LoopHandle {
        let mut handle = self.unordered.clone();
        handle.lane = lane;
        handle
    }

    fn add(&self) -> Lane {
        Lane(self.made.fetch_add(1, Relaxed) + 1)
    }

    fn simulated(&self, name: &str, lane: Lane) -> Simulated {
        let (name, handle) = (name.to_owned(), self.handle(lane));
        Simulated { name, handle, lanes: self.clone(), immediate: false }
    }

    fn dispatcher(&self, name: &str, lane: Lane) -> Dispatcher {
        Dispatcher::from_backend(self.simulated(name, lane))
    }
}

impl Simulation {
    /// Puts a new simulation in force on this thread.
    pub(crate) fn install(shuffle_seed: Option<u64>) -> Rc<Self> {
        let event_loop = EventLoop::new(Clock::new_virtual(), shuffle_seed);
        let unordered = event_loop.handle(Wake::Unpark(thread::current()), Lane::UNORDERED);
        let lanes = Lanes { unordered, made: Arc::new(AtomicU64::new(0)) };
        let main_lane = lanes.add();
        let immediate = lanes.simulated(main::IMMEDIATE_NAME, main_lane);
        let simulation = Rc::new(Self {
            event_loop,
            blocking_lane: Cell::new(lanes.add()),
            default: lanes.dispatcher(pool::DEFAULT_NAME, Lane::UNORDERED),
            io: lanes.dispatcher(pool::IO_NAME, Lane::UNORDERED),
            main: lanes.dispatcher(main::NAME, main_lane),
            main_immediate: Dispatcher::from_backend(Simulated { immediate: true, ..immediate }),
            lanes,
            patience: Cell::default(),
            stalled: RefCell::default(),
        });
        INSTALLED.with_borrow_mut(|installed| installed.push(simulation.clone()));
        simulation
    }

    /// Refuses all later tasks, and abandons those that wait (`RUST-6`).
    pub(crate) fn uninstall(&self) {
        self.event_loop.close();
        for root in self.stalled.take() {
            root.task().cancel(&root, &crate::Exception::cancellation("Virtual time has ended"));
        }
        self.event_loop.abandon_all();
        let _ =
            INSTALLED.try_with(|it| it.borrow_mut().retain(|other| !std::ptr::eq(&**other, self)));
    }

    pub(crate) fn current() -> Option<Rc<Self>> {
        INSTALLED.try_with(|installed| installed.borrow().last().cloned()).ok()?
    }

    pub(super) fn with_current<T>(read: impl FnOnce(&Self) -> T) -> Option<T> {
        Self::current().as_deref().map(read)
    }

    pub(super) fn timers(&self) -> LoopHandle {
        self.lanes.handle(self.blocking_lane.get())
    }

    pub(crate) fn ordered_dispatcher(&self, name: &str) -> Dispatcher {
        self.lanes.dispatcher(name, self.lanes.add())
    }

    pub(super) fn open_blocking_lane(&self) -> (Dispatcher, LoopHandle) {
        self.blocking_lane.set(self.lanes.add());
        (self.lanes.dispatcher(blocking::NAME, self.blocking_lane.get()), self.timers())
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

    /// Runs all that is due by `limit`.
    pub(crate) fn run_to(&self, limit: Moment) {
        unconfined::outside_loop(|| while self.step(limit) {});
    }

    /// Holds the running lane for `time`, while the others go on.
    pub(crate) fn sleep(&self, time: Duration) {
        let end = self.clock().now().after(time);
        self.event_loop.holding_lane(|| self.run_to(end));
        self.clock().advance_to(end);
    }

    /// Runs until `done`, and then what is queued in `lane` by that time. False on a stall.
    pub(super) fn run_lane_until(&self, lane: Lane, done: impl Fn() -> bool) -> bool {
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
        self.event_loop.run_queued(lane);
        true
    }
}

struct Simulated {
    name: String,
    handle: LoopHandle,
    lanes: Lanes,
    immediate: bool,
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

    /// One thread cannot exceed a limit, so a view only has to keep its order.
    fn view(&self, _: &Dispatcher, _: usize, name: &str) -> Dispatcher {
        let own = self.handle.lane;
        self.lanes.dispatcher(name, if own == Lane::UNORDERED { self.lanes.add() } else { own })
    }
}
