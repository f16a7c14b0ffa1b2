//! A queue of tasks and timers that one thread runs, in order of time and then of arrival.
//!
//! It serves `run_blocking`, Main, single threads, the timer thread and virtual time. Everything
//! comes in through the inbox, stamped with the time, so the rest needs no synchronisation.

mod handle;
mod own_thread;
mod queues;

use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

pub(super) use self::handle::{Keeper, Wake};
pub(crate) use self::handle::{LoopHandle, SetTimer};
pub(super) use self::own_thread::OwnThread;
#[cfg(jt_checked)]
pub(super) use self::own_thread::end_timer_thread;
use self::queues::Queues;
use super::Runnable;
use super::inbox::Inbox;
use crate::sync::{Arc, AtomicU64, AtomicUsize, thread, thread_local};
use crate::time::{Alarm, Clock, Moment, Timer};

/// An idle loop keeps room for so many entries.
const SPARE_ROOM: usize = 64;

/// In virtual time one loop plays many dispatchers. Those that keep their order have a lane each.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Lane(pub(super) u64);

impl Lane {
    pub(super) const UNORDERED: Lane = Lane(0);
    pub(super) const FIRST: Lane = Lane(1);
}

enum Entry {
    Task(Runnable),
    Timer(Arc<Timer>),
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
}

thread_local! {
    /// The loop and lane whose entry this thread is running.
    static RUNNING: Cell<Option<(*const Port, Lane)>> = const { Cell::new(None) };
}

impl Entry {
    fn abandon(self) {
        match self {
            Self::Task(task) => drop(task),
            Self::Timer(timer) => timer.take().into_iter().for_each(Alarm::abandon),
        }
    }
}

/// The part of a loop that its thread owns. Its methods may be re-entered from the tasks that they run.
pub(crate) struct EventLoop {
    port: Arc<Port>,
    queues: RefCell<Queues>,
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
        };
        Self { port: Arc::new(port), queues: RefCell::new(Queues::new(shuffle_seed)) }
    }

    pub(super) fn handle(&self, wake: Wake, lane: Lane) -> LoopHandle {
        LoopHandle { port: self.port.clone(), wake, lane }
    }

    pub(super) fn clock(&self) -> &Clock {
        &self.port.clock
    }

    /// Runs on the real clock, and sleeps when idle. Whoever makes `done` true wakes the loop.
    pub(super) fn run_until(&self, done: impl Fn() -> bool) {
        while !done() {
            if !self.run_one() {
                match self.idle_time() {
                    None => thread::park(),
                    Some(Duration::ZERO) => {}
                    Some(time) => thread::park_timeout(time),
                }
            }
        }
    }

    /// False if nothing is ready.
    pub(super) fn run_one(&self) -> bool {
        let mut queues = self.queues.borrow_mut();
        if queues.ready.is_empty() || queues.shuffle.is_some() {
            queues.receive(self.port.inbox.take(), &self.port);
        }
        let Some((entry, lane)) = queues.pick() else { return false };
        if queues.held.contains(&lane) && !matches!(&entry, Entry::Timer(it) if it.outruns_sleep) {
            queues.held_back.push((entry, lane));
        } else {
            drop(queues);
            self.run(entry, lane);
        }
        true
    }

    /// While `wait` runs, nothing runs in the ordered lane that this thread is now running.
    pub(super) fn holding_lane(&self, wait: impl FnOnce()) {
        let ordered =
            |&(port, lane): &_| port == Arc::as_ptr(&self.port) && lane != Lane::UNORDERED;
        let Some((_, lane)) = RUNNING.get().filter(ordered) else { return wait() };
        self.queues.borrow_mut().held.push(lane);
        wait();
        let queues = &mut *self.queues.borrow_mut();
        queues.held.pop();
        queues.held_back.drain(..).rev().for_each(|entry| queues.ready.push_front(entry));
    }

    /// Runs what is ready in `lane` now, and nothing that this adds.
    pub(super) fn run_queued(&self, lane: Lane) {
        let mut queues = self.queues.borrow_mut();
        queues.receive(self.port.inbox.take(), &self.port);
        // Only on a virtual clock can a timer be due at the very instant of the one that ended the run.
        let is_real = matches!(self.clock(), Clock::Real);
        let counts = |entry: &Entry| is_real || matches!(entry, Entry::Task(_));
        let is_chosen = |(entry, other): &(Entry, Lane)| *other == lane && counts(entry);
        // They stay in the queue until their turn, where a task that runs the loop itself finds them.
        let (mut chosen, mut others): (VecDeque<_>, _) =
            queues.ready.drain(..).partition(is_chosen);
        let count = chosen.len();
        chosen.append(&mut others);
        queues.ready = chosen;
        drop(queues);
        let next = || self.queues.borrow_mut().ready.pop_front_if(|entry| is_chosen(entry));
        std::iter::from_fn(next).take(count).for_each(|(entry, lane)| self.run(entry, lane));
    }

    fn run(&self, entry: Entry, lane: Lane) {
        let outer = RUNNING.replace(Some((Arc::as_ptr(&self.port), lane)));
        match entry {
            Entry::Task(task) => task.run(),
            Entry::Timer(timer) => timer.take().into_iter().for_each(Alarm::ring),
        }
        RUNNING.set(outer);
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

    /// The moment to which a virtual clock must move for something to be ready.
    pub(super) fn next_deadline(&self) -> Moment {
        self.queues.borrow_mut().timers.earliest_live()
    }

    /// Refuses all later tasks and timers.
    pub(super) fn close(&self) {
        self.queues.borrow_mut().receive(self.port.inbox.close(), &self.port);
    }

    /// Leaves the timers of a closed loop to the timer thread.
    pub(super) fn pass_timers_on(&self) {
        let mut queues = self.queues.borrow_mut();
        while queues.timers.earliest_live() != Moment::NEVER {
            if let Some((timer, _)) = queues.timers.pop_due(Moment::NEVER) {
                LoopHandle::timer_thread().adopt(timer);
            }
        }
    }

    /// Closes the loop, and abandons its tasks and timers (`RUST-6`).
    pub(super) fn abandon_all(&self) {
        self.close();
        let mut queues = self.queues.borrow_mut();
        queues.release_due(Moment::NEVER);
        let left = std::mem::take(&mut queues.ready);
        drop(queues);
        left.into_iter().for_each(|(entry, _)| entry.abandon());
    }
}

impl Drop for EventLoop {
    fn drop(&mut self) {
        self.abandon_all();
    }
}
