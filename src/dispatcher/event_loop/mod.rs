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

pub(crate) use self::handle::{LoopHandle, SetTimer};
pub(super) use self::handle::{TimerLoop, Wake};
pub(super) use self::lane::Lane;
pub(super) use self::own_thread::OwnThread;
#[cfg(jt_checked)]
pub(super) use self::own_thread::end_timer_thread;
use self::queues::Queues;
use self::ringers::Ringers;
use super::Runnable;
use super::inbox::Inbox;
use crate::sys::{Arc, AtomicBool, AtomicU64, AtomicUsize, thread, thread_local};
use crate::time::{self, Clock, Moment, Timer};

/// An idle loop keeps capacity for this many entries.
const SPARE_ROOM: usize = 64;

enum Entry {
    /// A task that must run on the loop's own thread. `run_blocking` lends it a future
    /// that can be polled nowhere else.
    Task(Runnable),
    /// A task whose own loop has ended. The timer thread has taken it over, and may hand it to a
    /// ringer.
    Orphan(Runnable),
    Timer(Timer),
    /// A marker that lets the entries which were waiting for a simulated thread of this lane run
    /// next.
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
    /// Whether the loop has closed and moved its timers to the timer thread.
    timers_moved: AtomicBool,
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
            Self::Timer(timer) => handle::ring(&timer, || Ok(())),
            Self::Waiting => {}
        }
    }

    fn abandon(self) {
        if let Self::Timer(timer) = self {
            handle::ring(&timer, || Err(time::abandonment()));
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
    /// The helper threads that run due timers. Only the timer thread's loop has any.
    ringers: Option<RefCell<Ringers>>,
}

impl EventLoop {
    pub(super) fn new(clock: Clock, shuffle_seed: Option<u64>) -> Self {
        // The first reading of the real clock initialises it, and other readers wait for that.
        // Doing it here keeps senders lock-free.
        clock.now();
        let port = Port {
            inbox: Inbox::new(),
            clock,
            looks_by: AtomicU64::new(Moment::NEVER.0),
            cancellations: AtomicUsize::new(0),
            timers_moved: AtomicBool::new(false),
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

    /// The loop that is running the calling code, if a nested `run_blocking` may share it. The loop
    /// stays open until that code returns.
    ///
    /// A loop that has closed is not shared. It is emptied first, since the caller may wait for
    /// what is left in it.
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

    /// Runs the loop on the real clock until `done`, and sleeps when idle. `longest_sleep` is told
    /// whether a timer is set, and bounds each sleep. Whoever makes `done` true must wake the loop.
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

    /// Runs one task or timer. Returns false if none is ready.
    pub(super) fn run_one(self: &Rc<Self>) -> bool {
        let mut queues = self.queues.borrow_mut();
        if queues.ready.is_empty() || queues.shuffle.is_some() {
            queues.receive(self.port.inbox.take(), &self.port);
        }
        let Some((entry, lane)) = queues.pick() else { return false };
        let admitted = queues.admit(entry, lane);
        if let Some((_, lane)) = admitted.as_ref().filter(|it| queues.holds.full(&it.1).is_none()) {
            lane.note_look(|| self.clock().now());
        }
        drop(queues);
        admitted.into_iter().for_each(|(entry, lane)| self.run(entry, lane));
        true
    }

    /// The lane of the entry that this thread is running, if the lane belongs to a `run_blocking`
    /// whose simulated thread is not blocked.
    pub(super) fn running_blocking_lane(&self) -> Option<Lane> {
        let (_, lane) = running_in(&self.port)?;
        (lane.is_of_run_blocking() && self.queues.borrow().holds.full(&lane).is_none())
            .then_some(lane)
    }

    /// While `wait` runs, occupies one simulated thread of the lane whose entry this thread is
    /// running.
    pub(super) fn holding_place<T>(&self, wait: impl FnOnce() -> T) -> T {
        let Some((_, lane)) = running_in(&self.port) else { return wait() };
        self.queues.borrow_mut().holds.hold(&lane);
        let result = wait();
        self.queues.borrow_mut().release(&lane);
        result
    }

    /// Runs the entries that are ready in `lane` now, but not the entries that they add.
    pub(super) fn run_queued(self: &Rc<Self>, lane: &Lane) {
        let mut queues = self.queues.borrow_mut();
        queues.receive(self.port.inbox.take(), &self.port);
        // In virtual time, a timer counts only if a real loop would be sure to have queued it.
        let virtual_now = matches!(self.clock(), Clock::Virtual(_)).then(|| self.clock().now());
        let counts = |entry: &Entry| match (entry, virtual_now) {
            (Entry::Timer(timer), Some(now)) => {
                timer.deadline < now && lane.has_noticed(timer.deadline)
            }
            _ => virtual_now.is_none() || matches!(entry, Entry::Task(_)),
        };
        let is_chosen = |(entry, other): &(Entry, Lane)| other == lane && counts(entry);
        // The chosen entries stay in the queue until each is run, so that a task which re-enters
        // the loop finds the rest.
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

    /// Frees the cancelled timers. A long task calls this, since the loop cannot sweep while the
    /// task runs.
    fn sweep(&self) {
        // A closed loop must not take in more: it has fixed what it will still run, and moves its
        // other timers to the timer thread.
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
