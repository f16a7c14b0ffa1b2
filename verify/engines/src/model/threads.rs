//! The threads of an execution: which can run, and what the others wait for.

use std::ops::{Index, IndexMut};
use std::rc::Rc;

use super::epoch::{Garbage, Reclaim};
use super::record::Value;
use super::statics::Local;
use crate::clock::{Clock, ThreadSet, View};
use crate::fingerprint::Fingerprint;
use crate::step::{ObjectId, StepNumber};

/// The code that a thread runs.
pub type Work = Box<dyn FnOnce()>;

/// What a blocked thread waits for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Wait {
    Unpark,
    /// As `Unpark`, or until no thread is ready.
    UnparkOrTimeout,
    /// Until no thread is ready or can time out.
    Idle,
    Finish(ThreadSet),
    /// Another thread is initialising this global.
    Global(ObjectId),
}

#[derive(Default)]
pub struct ThreadState {
    /// `None` once the thread has started.
    pub work: Option<Work>,
    pub waiting: Option<Wait>,
    pub finished: bool,
    /// Whether `race` started it. Such a thread must finish even while another is frozen.
    pub is_racer: bool,
    /// The thread that started it.
    pub spawner: usize,

    /// The object that steps access when they park or unpark this thread.
    pub parker: ObjectId,
    /// The token that `unpark` leaves for `park`, as the view that the unparkers released.
    pub token: Option<View>,
    /// Whether the last weak exchange failed, and the last `park` returned, for no reason.
    pub exchange_was_spurious: bool,
    pub park_was_spurious: bool,
    /// How many of its timed parks have timed out early, if the search limits that.
    pub early_timeouts: u8,
    /// Whether its wait has just ended because no thread was ready.
    pub woke_when_idle: bool,
    /// How many epoch guards it holds.
    pub pins: u32,
    /// The garbage that it has yet to reclaim, with the next last.
    pub due: Vec<Garbage>,
    /// What it has deferred, if reclaiming is postponed.
    pub postponed: Vec<Reclaim>,
    pub locals: Vec<Local>,

    /// Recorded calls that enter the history with the thread's next step.
    pub pending_calls: Vec<Box<dyn Value>>,
    /// The `Step::enabled_by` of its next step.
    pub enabled_by: Clock,
    pub last_step: StepNumber,
}

#[derive(Default)]
pub struct Threads {
    states: Vec<ThreadState>,
    /// The thread that is taking a step.
    pub current: usize,
    /// Those that are neither blocked nor finished.
    pub ready: ThreadSet,
    /// Those, other than thread 0, that nobody has joined.
    pub unjoined: ThreadSet,
    /// The thread that the progress search holds back for as long as any other can run.
    pub frozen: Option<usize>,
    /// The last thread whose wait ended because no thread was ready.
    last_idle_wake: usize,
}

impl Threads {
    /// Leaves only thread 0.
    pub fn reset(&mut self, parker: ObjectId) {
        self.states.clear();
        self.states.push(ThreadState { parker, ..ThreadState::default() });
        (self.current, self.ready, self.last_idle_wake) = (0, ThreadSet::only(0), 0);
    }

    pub fn count(&self) -> usize {
        self.states.len()
    }

    /// Adds a thread that the current one spawns.
    pub fn add(&mut self, work: Work, is_racer: bool, parker: ObjectId) {
        let (thread, work) = (self.count(), Some(work));
        let spawner = self.current;
        self.states.push(ThreadState { work, is_racer, spawner, parker, ..ThreadState::default() });
        self.unjoined.insert(thread);
        self.make_ready(thread);
    }

    /// Lets a thread run, and orders its next step after the current thread's last.
    pub fn make_ready(&mut self, thread: usize) {
        self.states[thread].waiting = None;
        self.states[thread].enabled_by[self.current] = self[self.current].last_step;
        self.ready.insert(thread);
    }

    pub fn have_finished(&self, threads: ThreadSet) -> bool {
        threads.iter().all(|thread| self[thread].finished)
    }

    pub fn unfinished(&self) -> ThreadSet {
        (0..self.count()).filter(|&thread| !self[thread].finished).collect()
    }

    /// The threads that may yet act on their own view. One that waits for others to finish or be idle
    /// first gains their views, unless it has a call to record.
    pub fn acting(&self) -> ThreadSet {
        let joining = self.waiting(|wait| matches!(wait, Wait::Finish(_) | Wait::Idle)).iter();
        self.unfinished() - joining.filter(|&it| self[it].pending_calls.is_empty()).collect()
    }

    /// If no thread is ready, the one whose wait that ends, if any. It is ordered after all the others.
    /// Threads that can time out take turns, so that one which keeps doing so starves no other.
    pub fn end_wait_if_idle(&mut self) -> Option<usize> {
        let next =
            |wait| self.waiting(|it| it == wait).iter().min_by_key(|&it| it <= self.last_idle_wake);
        let is_idle = self.ready.is_empty();
        let thread = is_idle.then(|| next(Wait::UnparkOrTimeout).or(next(Wait::Idle)))??;
        self.last_idle_wake = thread;
        for other in 0..self.count() {
            self[thread].enabled_by[other] = self[other].last_step;
        }
        self[thread].woke_when_idle = true;
        Some(thread)
    }

    /// Which thread ran last, and the numbers of steps, are left out.
    pub fn describe(&self, print: &mut Fingerprint) {
        print.add((self.count() as u8, self.ready, self.unjoined, self.unfinished()));
        print.add(self.last_idle_wake as u8);
        for (thread, state) in self.states.iter().enumerate() {
            state.postponed.iter().for_each(|it| print.add((thread as u8, &raw const **it)));
        }
        print.add(u8::MAX);
        for state in self.unfinished().iter().map(|thread| &self[thread]) {
            let ThreadState {
                work,
                waiting,
                is_racer,
                parker,
                token,
                exchange_was_spurious,
                park_was_spurious,
                early_timeouts,
                woke_when_idle,
                pins,
                due,
                locals,
                pending_calls,
                postponed: _,
                finished: _,
                spawner: _,
                enabled_by: _,
                last_step: _,
            } = state;
            print.add((work.as_deref().map(std::ptr::from_ref), waiting, is_racer, parker, pins));
            print.add((exchange_was_spurious, park_was_spurious, token.is_some()));
            print.add((early_timeouts, woke_when_idle));
            print.add_view(&token.unwrap_or_default());
            print.add([due.len(), locals.len(), pending_calls.len()].map(|it| it as u32));
            due.iter().for_each(|garbage| garbage.describe(print));
            locals.iter().for_each(|it| print.add((it.key, it.value.as_ref().map(Rc::as_ptr))));
            pending_calls.iter().for_each(|call| (**call).describe(print));
        }
    }

    /// The blocked threads whose wait is one that `selects`.
    pub fn waiting(&self, selects: impl Fn(Wait) -> bool) -> ThreadSet {
        (0..self.count()).filter(|&thread| self[thread].waiting.is_some_and(&selects)).collect()
    }

    /// If no thread can run, says what each waits for.
    pub fn check_for_deadlock(&self) -> Result<(), String> {
        if !self.ready.is_empty() {
            return Ok(());
        }
        let waits: Vec<_> = (0..self.count()).filter_map(|it| self.describe_wait(it)).collect();
        Err(format!("deadlock: {}", waits.join("; ")))
    }

    /// The threads that may take the next step. Once only the frozen thread is ready, it is thawed,
    /// and it is an error if a racer is still waiting.
    #[inline]
    pub fn enabled(&mut self) -> Result<ThreadSet, String> {
        let Some(frozen) = self.frozen else { return Ok(self.ready) };
        let others = self.ready - ThreadSet::only(frozen);
        if !others.is_empty() {
            return Ok(others);
        }
        let mut racers = (0..self.count()).filter(|&thread| self[thread].is_racer);
        if let Some(wait) = racers.find_map(|thread| self.describe_wait(thread)) {
            return Err(format!("not lock-free: {wait} while thread {frozen} is frozen"));
        }
        self.frozen = None;
        Ok(self.ready)
    }

    fn describe_wait(&self, thread: usize) -> Option<String> {
        Some(match self[thread].waiting? {
            Wait::Unpark | Wait::UnparkOrTimeout => format!("thread {thread} is parked"),
            Wait::Idle => format!("thread {thread} waits for the others to be idle"),
            Wait::Finish(awaited) => {
                let other = awaited.iter().find(|&other| !self[other].finished)?;
                format!("thread {thread} joins thread {other}")
            }
            Wait::Global(_) => format!("thread {thread} waits for a global to be made"),
        })
    }
}

impl Index<usize> for Threads {
    type Output = ThreadState;

    fn index(&self, thread: usize) -> &ThreadState {
        &self.states[thread]
    }
}

impl IndexMut<usize> for Threads {
    fn index_mut(&mut self, thread: usize) -> &mut ThreadState {
        &mut self.states[thread]
    }
}
