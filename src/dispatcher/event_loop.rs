//! A queue of tasks and timers that one thread runs, in order of time and then of arrival.
//!
//! It serves `run_blocking`, Main, single threads, the timer thread and virtual time. Everything
//! comes in through the inbox, stamped with the time, so the rest needs no synchronisation.

use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use std::io;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use super::Runnable;
use super::inbox::Inbox;
use crate::sync::{Arc, AtomicBool, AtomicU64, AtomicUsize, lazy_global, thread, thread_local};
use crate::time::{Alarm, Clock, Moment, Timer, TimerHeap};

/// A sleeping loop is woken to sweep after this many cancellations, which bounds its tombstones.
const CANCELLATIONS_PER_WAKE: usize = 256;

/// An idle loop keeps room for so many entries.
const SPARE_ROOM: usize = 64;

/// A shuffled loop chooses among this many of its oldest entries.
const SHUFFLE_WINDOW: usize = 64;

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
    sent: Moment,
}

/// The part of a loop that all threads reach.
struct Port {
    inbox: Inbox<Message>,
    clock: Clock,
    /// The loop looks at its inbox by this moment, even if nobody wakes it.
    looks_by: AtomicU64,
    cancellations: AtomicUsize,
}

/// How to make a loop's thread look at its inbox.
#[derive(Clone)]
pub(super) enum Wake {
    Unpark(thread::Thread),
    Call(Arc<dyn Fn() + Send + Sync>),
}

/// The way into one lane of a loop.
#[derive(Clone)]
pub(crate) struct LoopHandle {
    port: Arc<Port>,
    wake: Wake,
    pub(super) lane: Lane,
}

thread_local! {
    /// The loop and lane whose entry this thread is running.
    static RUNNING: Cell<Option<(*const Port, Lane)>> = const { Cell::new(None) };
}

lazy_global! {
    static TIMER_THREAD: OwnThread =
        OwnThread::spawn("jobtree-timer".to_owned()).expect("the timer thread could not be started");
}

#[cfg(jt_checked)]
pub(super) fn end_timer_thread() {
    crate::sync::LazyGlobal::get(&TIMER_THREAD).inspect(|thread| thread.end());
}

/// A loop on the real clock, with a thread that runs it until this is dropped.
pub(super) struct OwnThread {
    pub(super) handle: LoopHandle,
    unwanted: Arc<AtomicBool>,
}

impl OwnThread {
    pub(super) fn spawn(name: String) -> io::Result<Self> {
        let event_loop = EventLoop::new(Clock::Real, None);
        let port = event_loop.port.clone();
        let unwanted = Arc::new(AtomicBool::new(false));
        let done = unwanted.clone();
        let run = move || event_loop.run_until(|| done.load(Relaxed));
        let wake = Wake::Unpark(thread::Builder::new().name(name).spawn(run)?.thread().clone());
        Ok(Self { handle: LoopHandle { port, wake, lane: Lane::FIRST }, unwanted })
    }

    fn end(&self) {
        // ORDERING: Relaxed, as the wake publishes it.
        self.unwanted.store(true, Relaxed);
        self.handle.wake();
    }
}

impl Drop for OwnThread {
    fn drop(&mut self) {
        self.end();
    }
}

impl LoopHandle {
    /// The thread that keeps time for all dispatchers which have no loop (`DISP-2`).
    pub(super) fn timer_thread() -> &'static LoopHandle {
        &TIMER_THREAD.handle
    }

    pub(crate) fn now(&self) -> Moment {
        self.port.clock.now()
    }

    pub(crate) fn wake(&self) {
        match &self.wake {
            Wake::Unpark(thread) => thread.unpark(),
            // The task is queued by now, and the panic hook has shown the panic.
            Wake::Call(hook) => drop(crate::Exception::catch(&**hook)),
        }
    }

    /// Whether this thread is running an entry of this lane.
    pub(super) fn is_running_here(&self) -> bool {
        RUNNING.get() == Some((Arc::as_ptr(&self.port), self.lane))
    }

    fn send(&self, entry: Entry) -> Result<(), Entry> {
        let message = Message { entry, lane: self.lane, sent: self.now() };
        self.port.inbox.send(message).map_err(|refused| refused.entry)
    }

    /// Gives the task back if the loop is closed.
    pub(super) fn post(&self, task: Runnable) -> Result<(), Runnable> {
        if let Err(Entry::Task(task)) = self.send(Entry::Task(task)) {
            return Err(task);
        }
        self.wake();
        Ok(())
    }

    /// Rings `alarm` on the loop's thread after `wait`, unless the result is dropped first.
    pub(crate) fn set_timer(self, wait: Duration, alarm: Box<dyn Alarm>) -> SetTimer {
        let timer = Timer::new(self.now().after(wait), alarm);
        let heir = (timer.deadline != Moment::NEVER).then(|| self.adopt(timer.clone())).flatten();
        SetTimer { timer, keeper: heir.cloned().unwrap_or(self) }
    }

    /// Returns the loop that took the timer instead, if this one is closed.
    fn adopt(&self, timer: Arc<Timer>) -> Option<&'static LoopHandle> {
        let deadline = timer.deadline;
        match (self.send(Entry::Timer(timer)), &self.port.clock) {
            (Err(Entry::Timer(timer)), Clock::Real) => {
                Self::timer_thread().adopt(timer);
                return Some(Self::timer_thread());
            }
            (Err(refused), _) => refused.abandon(),
            // ORDERING: Relaxed. Either the loop's next `take` finds the timer, or its last one
            // came before our `send` and so shows us the plan that it stored before.
            (Ok(()), _) if deadline.0 < self.port.looks_by.load(Relaxed) => self.wake(),
            (Ok(()), _) => {}
        }
        None
    }
}

/// Dropping it cancels the timer, and frees its alarm at once.
pub(crate) struct SetTimer {
    timer: Arc<Timer>,
    keeper: LoopHandle,
}

impl Drop for SetTimer {
    fn drop(&mut self) {
        if self.timer.take().is_some()
            && self.keeper.port.cancellations.fetch_add(1, Relaxed) + 1 == CANCELLATIONS_PER_WAKE
        {
            self.keeper.wake();
        }
    }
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

struct Queues {
    ready: VecDeque<(Entry, Lane)>,
    timers: TimerHeap<Lane>,
    /// No later than any timer. It outlives a cancelled one, so that a run of timeouts which are
    /// set and cancelled does not wake the loop for each.
    next_look: Moment,
    /// The state of the generator that picks the next entry, if the order is shuffled.
    shuffle: Option<u64>,
    /// The lanes whose thread is asleep in virtual time.
    held: Vec<Lane>,
    /// Their entries that have come up meanwhile.
    held_back: Vec<(Entry, Lane)>,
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
        let queues = Queues {
            ready: VecDeque::new(),
            timers: TimerHeap::new(),
            next_look: Moment::NEVER,
            shuffle: shuffle_seed,
            held: Vec::new(),
            held_back: Vec::new(),
        };
        Self { port: Arc::new(port), queues: RefCell::new(queues) }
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

impl Queues {
    /// Runs no user code, so the caller may hold the borrow.
    fn receive(&mut self, messages: impl Iterator<Item = Message>, port: &Port) {
        for Message { entry, lane, sent } in messages {
            match entry {
                Entry::Timer(timer) => {
                    self.next_look = self.next_look.min(timer.deadline);
                    self.timers.push(timer, lane);
                }
                task => {
                    self.release_due(sent);
                    self.ready.push_back((task, lane));
                }
            }
        }
        if port.cancellations.load(Relaxed) > 0 {
            self.timers.note_cancelled(port.cancellations.swap(0, Relaxed));
        }
        if self.next_look != Moment::NEVER {
            let now = port.clock.now();
            self.release_due(now);
            if self.next_look <= now {
                self.next_look = self.timers.earliest();
            }
        }
    }

    fn release_due(&mut self, now: Moment) {
        while let Some((timer, lane)) = self.timers.pop_due(now) {
            self.ready.push_back((Entry::Timer(timer), lane));
        }
    }

    fn pick(&mut self) -> Option<(Entry, Lane)> {
        let Some(state) = &mut self.shuffle else { return self.ready.pop_front() };
        let drawn = splitmix(state).checked_rem(self.ready.len().min(SHUFFLE_WINDOW) as u64)?;
        let index = match self.ready[drawn as usize].1 {
            Lane::UNORDERED => drawn as usize,
            lane => self.ready.iter().position(|(_, other)| *other == lane)?,
        };
        self.ready.remove(index)
    }
}

/// The SplitMix64 generator.
fn splitmix(state: &mut u64) -> u64 {
    *state = state.wrapping_add(0x9e37_79b9_7f4a_7c15);
    let mixed = (*state ^ (*state >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    mixed ^ (mixed >> 31)
}
