//! A queue of tasks and timers that one thread runs, in order of time and then of arrival.
//!
//! It serves `run_blocking`, Main, single threads, the timer thread and virtual time. Everything
//! comes in through the inbox, stamped with the time, so the rest needs no synchronisation.

mod handle;
mod lane;
mod own_thread;
mod queues;
mod ringers;

use std::cell::{Cell, RefCell};
use std::mem::{self, ManuallyDrop};
use std::rc::Rc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

pub(super) use self::handle::{Keeper, Wake};
pub(crate) use self::handle::{LoopHandle, SetTimer};
pub(super) use self::lane::Lane;
pub(super) use self::own_thread::OwnThread;
#[cfg(jt_checked)]
pub(super) use self::own_thread::end_timer_thread;
use self::queues::Queues;
use self::ringers::Ringers;
use super::Runnable;
use super::inbox::Inbox;
use crate::sys::{Arc, AtomicBool, AtomicU64, AtomicUsize, thread, thread_local};
use crate::time::{self, Alarm, Clock, Moment, Timer};

/// An idle loop keeps room for so many entries.
const SPARE_ROOM: usize = 64;

enum Entry {
    /// It runs on the loop's own thread, which `run_blocking` relies on for its safety.
    Task(Runnable),
    /// A task that the timer thread has taken over, and that a ringer may run.
    Orphan(Runnable),
    Timer(Arc<Timer>),
    /// Stands in the queue for the entries that wait for a place in its lane.
    Waiting,
}

struct Message {
    entry: Entry,
    lane: Lane,
    /// When a task was sent, or when a timer is due.
    moment: Moment,
}

/// The part of a loop that all threads reach.
struct Port {
    inbox: Inbox<Message>,
    clock: Clock,
    /// The loop looks at its inbox by this moment, even if nobody wakes it.
    looks_by: AtomicU64,
    cancellations: AtomicUsize,
    /// Whether the loop has closed, and the timer thread keeps its timers.
    has_heir: AtomicBool,
}

type Running = Option<(Rc<EventLoop>, Lane)>;

thread_local! {
    /// The loop and lane whose entry this thread is running. It has no destructor, so it also works
    /// while the thread exits.
    static RUNNING: RefCell<ManuallyDrop<Running>> = const { RefCell::new(ManuallyDrop::new(None)) };
}

/// The lane in which this thread is running an entry of the loop behind `port`, with that loop.
fn running_in(port: &Arc<Port>) -> Running {
    RUNNING.with_borrow(|it| it.as_ref().filter(|(it, _)| Arc::ptr_eq(&it.port, port)).cloned())
}

impl Entry {
    /// Does not unwind.
    fn run(self) {
        match self {
            Self::Task(task) | Self::Orphan(task) => task.run(),
            Self::Timer(timer) => timer.take().into_iter().for_each(Alarm::ring),
            Self::Waiting => {}
        }
    }

    fn abandon(self) {
        if let Self::Timer(timer) = self {
            timer.abandon(time::abandonment);
        }
    }

    fn is_for_ringer(&self) -> bool {
        match self {
            Self::Orphan(_) => true,
            Self::Timer(timer) => timer.is_for_ringer && timer.is_live(),
            Self::Task(_) | Self::Waiting => false,
        }
    }
}

/// The part of a loop that its thread owns. Its methods may be re-entered from the tasks that they run.
pub(crate) struct EventLoop {
    port: Arc<Port>,
    queues: RefCell<Queues>,
    is_closed: Cell<bool>,
    /// Whether a `run_blocking` that one of its tasks calls runs this loop, and not a new one (`DISP-9`).
    can_be_shared: bool,
    /// How its thread is woken, if parking is not all that it does when idle.
    hook: Option<Wake>,
    /// Only the timer thread has them.
    ringers: Option<RefCell<Ringers>>,
}

impl EventLoop {
    pub(super) fn new(clock: Clock, shuffle_seed: Option<u64>) -> Self {
        // The first reading of a real clock makes other readers wait, so it must not be a sender's.
        clock.now();
        let port = Port {
            inbox: Inbox::new(),
            clock,
            looks_by: AtomicU64::new(Moment::NEVER.0),
            cancellations: AtomicUsize::new(0),
            has_heir: AtomicBool::new(false),
        };
        let queues = RefCell::new(Queues::new(shuffle_seed));
        Self {
            port: Arc::new(port),
            queues,
            is_closed: Cell::new(false),
            can_be_shared: false,
            hook: None,
            ringers: None,
        }
    }

    pub(super) fn shareable(mut self) -> Self {
        self.can_be_shared = true;
        self
    }

    pub(super) fn woken_by(mut self, hook: Option<Wake>) -> Self {
        self.hook = hook;
        self
    }

    /// The loop that has called the present code, if it can be shared. It stays open until that returns.
    ///
    /// One that has closed is first emptied, since the caller may wait for what is left in it.
    pub(super) fn open_on_this_thread() -> Option<Rc<Self>> {
        let (running, _) = RUNNING.with_borrow(|it| Running::clone(it))?;
        let running = Some(running).filter(|it| it.can_be_shared)?;
        if running.is_closed.get() {
            running.finish();
            return None;
        }
        Some(running)
    }

    /// Only the loop's own thread calls this.
    pub(super) fn handle(&self, lane: Lane) -> LoopHandle {
        let wake = self.hook.clone().unwrap_or_else(|| Wake::Unpark(thread::current()));
        LoopHandle { port: self.port.clone(), wake, lane }
    }

    pub(super) fn clock(&self) -> &Clock {
        &self.port.clock
    }

    /// Runs on the real clock, and sleeps when idle, for no longer than `longest_sleep` says, which is
    /// told whether a timer is set. Whoever makes `done` true wakes the loop.
    pub(super) fn run_until(
        self: &Rc<Self>,
        done: impl Fn() -> bool,
        longest_sleep: impl Fn(bool) -> Option<Duration>,
    ) {
        while !done() {
            if !self.run_one() {
                let next_watch = self.ringers.as_ref().and_then(|it| it.borrow_mut().watch());
                match self.idle_time() {
                    Some(Duration::ZERO) => {}
                    idle => thread::rest(
                        [idle, next_watch, longest_sleep(idle.is_some())]
                            .into_iter()
                            .flatten()
                            .min(),
                    ),
                }
            }
        }
    }

    /// False if nothing is ready.
    pub(super) fn run_one(self: &Rc<Self>) -> bool {
        let mut queues = self.queues.borrow_mut();
        if queues.ready.is_empty() || queues.shuffle.is_some() {
            queues.receive(self.port.inbox.take(), &self.port);
        }
        let Some((entry, lane)) = queues.pick() else { return false };
        let admitted = queues.admit(entry, lane);
        drop(queues);
        admitted.into_iter().for_each(|(entry, lane)| self.run(entry, lane));
        true
    }

    /// The lane that this thread is now running, if it plays a `run_blocking` whose thread is not asleep.
    pub(super) fn running_blocking_lane(&self) -> Option<Lane> {
        let (_, lane) = running_in(&self.port)?;
        (lane.is_of_run_blocking() && self.queues.borrow().holds.full(&lane).is_none())
            .then_some(lane)
    }

    /// Holds a place in the lane that this thread is now running, while `wait` runs.
    pub(super) fn holding_place<T>(&self, wait: impl FnOnce() -> T) -> T {
        let Some((_, lane)) = running_in(&self.port) else { return wait() };
        self.queues.borrow_mut().holds.hold(&lane);
        let result = wait();
        self.queues.borrow_mut().release(&lane);
        result
    }

    /// Runs what is ready in `lane` now, and nothing that this adds.
    pub(super) fn run_queued(self: &Rc<Self>, lane: &Lane) {
        let mut queues = self.queues.borrow_mut();
        queues.receive(self.port.inbox.take(), &self.port);
        // Only on a virtual clock can a timer be due at the very instant of the one that ended the run.
        let is_real = matches!(self.clock(), Clock::Real);
        let counts = |entry: &Entry| is_real || matches!(entry, Entry::Task(_));
        let is_chosen = |(entry, other): &(Entry, Lane)| other == lane && counts(entry);
        // They stay in the queue until their turn, where a task that runs the loop itself finds them.
        let ready = queues.take_ready(|other| other == lane);
        let (chosen, others): (Vec<_>, Vec<_>) = ready.into_iter().partition(is_chosen);
        let count = chosen.len();
        queues.ready.extend(chosen.into_iter().chain(others));
        drop(queues);
        let next = || self.queues.borrow_mut().ready.pop_front_if(|entry| is_chosen(entry));
        std::iter::from_fn(next).take(count).for_each(|(entry, lane)| self.run(entry, lane));
    }

    fn run(self: &Rc<Self>, entry: Entry, lane: Lane) {
        struct Restore(Running);

        impl Drop for Restore {
            fn drop(&mut self) {
                RUNNING.with_borrow_mut(|running| mem::swap(&mut **running, &mut self.0));
            }
        }

        let entry = match &self.ringers {
            Some(ringers) if entry.is_for_ringer() => ringers.borrow_mut().hand_over(entry).err(),
            _ => Some(entry),
        };
        let _outer = Restore(RUNNING.with_borrow_mut(|it| it.replace((self.clone(), lane))));
        entry.into_iter().for_each(Entry::run);
    }

    /// How long the thread may sleep unless it is woken. `None` is for ever.
    pub(super) fn idle_time(&self) -> Option<Duration> {
        let mut queues = self.queues.borrow_mut();
        loop {
            let plan = queues.next_look;
            // ORDERING: Relaxed, as `take` publishes it. See `LoopHandle::adopt`.
            self.port.looks_by.store(plan.0, Relaxed);
            queues.receive(self.port.inbox.take(), &self.port);
            if !queues.ready.is_empty() {
                return Some(Duration::ZERO);
            }
            if queues.next_look == plan {
                queues.timers.shrink();
                queues.ready.shrink_to(SPARE_ROOM);
                return (plan != Moment::NEVER).then(|| plan.since(self.clock().now()));
            }
        }
    }

    /// Frees the timers that were cancelled, for a task that keeps the loop from doing so.
    fn sweep(&self) {
        // A loop that has closed has counted what it will still run, and hands on its other timers.
        if !self.is_closed.get() {
            self.queues.borrow_mut().receive(self.port.inbox.take(), &self.port);
        }
    }

    /// The moment to which a virtual clock must move for something to be ready.
    pub(super) fn next_deadline(&self) -> Moment {
        self.queues.borrow_mut().timers.earliest_live()
    }

    /// Refuses all later tasks and timers.
    pub(super) fn close(&self) {
        self.is_closed.set(true);
        self.queues.borrow_mut().receive(self.port.inbox.close(), &self.port);
    }

    /// Closes a loop on the real clock, runs what is queued, and leaves its timers to the timer thread.
    pub(super) fn finish(self: &Rc<Self>) {
        self.close();
        self.run_queued(&Lane::PLAIN);
        while self.next_deadline() != Moment::NEVER {
            let next = self.queues.borrow_mut().timers.pop_due(Moment::NEVER);
            next.into_iter().for_each(|(timer, _)| self.port.pass_on(timer));
        }
    }

    /// Closes the loop, and abandons its tasks and timers (`RUST-6`).
    pub(super) fn abandon_all(&self) {
        self.close();
        let mut queues = self.queues.borrow_mut();
        queues.release_due(Moment::NEVER);
        let left = queues.take_ready(|_| true);
        drop(queues);
        left.into_iter().for_each(|(entry, _)| entry.abandon());
    }
}

impl Drop for EventLoop {
    fn drop(&mut self) {
        self.abandon_all();
    }
}
