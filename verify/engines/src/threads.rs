//! Starting, blocking, waking and joining the threads of an execution.

use std::cell::Cell;
use std::panic::{AssertUnwindSafe, catch_unwind};

use crate::clock::{Clock, MAX_THREADS, Threads, View};
use crate::driver::{self, Driver, Point};
use crate::execution::{Execution, step, with};
use crate::history::Value;
use crate::memory::{Memory, SPAWNS};
use crate::step::{Access, ObjectId};
use crate::sync::storage::{self, Local};
use crate::trace::What;
use crate::{postponed, run};

pub(crate) type Work = Box<dyn FnOnce()>;

/// What a blocked thread waits for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Wait {
    Unpark,
    Finish(Threads),
    /// Another thread is making this global.
    Global(ObjectId),
}

#[derive(Default)]
pub(crate) struct ThreadState {
    pub work: Option<Work>,
    pub waiting: Option<Wait>,
    finished: bool,
    /// Started by [`race`], so that the progress check obliges it to finish.
    racer: bool,

    pub view: View,
    /// The view at the last release fence, which later relaxed writes hand on.
    pub fenced: View,
    /// What relaxed reads have seen, which the next acquire fence takes in.
    pub unacquired: View,

    /// Stands for the token of `park`.
    pub parker: ObjectId,
    /// The token, as the view of those who gave it.
    pub token: Option<View>,
    /// Whether the last weak exchange failed, and the last `park` returned, for no reason.
    pub exchange_was_spurious: bool,
    pub park_was_spurious: bool,
    pub pins: u32,
    pub locals: Vec<Local>,

    /// Recorded calls that have not taken their first step.
    pub calls: Vec<Box<dyn Value>>,
    /// For the thread's next step.
    pub enabled_by: Clock,
    /// 1 + the index of the thread's last step.
    pub last_step: u16,
}

impl ThreadState {
    pub fn first(memory: &mut Memory) -> Self {
        let mut state = Self { parker: memory.add_internal(), ..Self::default() };
        state.view.tick(0);
        state
    }
}

/// Runs `work(0)` to `work(count - 1)` at once, each on a new thread, and returns their results.
///
/// The threads are numbered in that order, from 1 if there were none before.
pub fn race<R>(count: usize, work: impl Fn(usize) -> R) -> Vec<R> {
    let results: Vec<Cell<Option<R>>> = (0..count).map(|_| Cell::new(None)).collect();
    let work = &work;
    let racers = results.iter().enumerate().map(|(index, result)| {
        let racer: Box<dyn FnOnce() + '_> = Box::new(move || result.set(Some(work(index))));
        // SAFETY: the racers are joined below, and `join` never unwinds. All threads of an
        // execution share an OS thread.
        unsafe { std::mem::transmute::<Box<dyn FnOnce() + '_>, Work>(racer) }
    });
    with(Execution::begin_postponing);
    join(spawn(racers, true));
    results.into_iter().map(|result| result.into_inner().expect("the racer finished")).collect()
}

/// Starts threads, in one step.
pub(crate) fn spawn(works: impl IntoIterator<Item = Work>, racers: bool) -> Threads {
    // Spawns conflict, because their order numbers the threads.
    let (threads, on_loom) = step(Point::Touch(SPAWNS), |execution| {
        execution.touch(SPAWNS, Access::Write);
        let threads = works.into_iter().map(|work| execution.add_thread(work, racers));
        (threads.collect::<Threads>(), execution.is_on_loom())
    });
    if on_loom {
        threads.iter().for_each(driver::loom::spawn);
    }
    threads
}

/// Waits for threads to finish, in one step.
pub(crate) fn join(threads: Threads) {
    if threads.is_empty() {
        return;
    }
    with(|execution| {
        if !execution.have_finished(threads) {
            execution.block(Wait::Finish(threads));
        }
    });
    let ends_postponing = step(Point::Local, |execution| {
        for thread in threads.iter() {
            let ThreadState { view, last_step, .. } = execution.threads[thread];
            execution.me().view.join(&view);
            execution.steps.last_mut().expect("this is a step").enabled_by[thread] = last_step;
        }
        execution.current == 0 && execution.epoch.postponed.is_some()
    });
    if ends_postponing {
        postponed::reclaim_all(threads);
    }
    with(|execution| {
        execution.unjoined = execution.unjoined - threads;
        if let (true, Driver::Loom(loom)) = (execution.is_solo(), &mut execution.driver) {
            loom.unbind_all();
        }
    });
}

/// Runs a spawned thread from its first step to its end.
pub(crate) fn run(thread: usize, work: Work) {
    let outcome = catch_unwind(AssertUnwindSafe(|| {
        work();
        storage::drop_locals();
    }));
    with(|execution| {
        if outcome.is_err() {
            execution.fail(format!("thread {thread} unwound to its end"));
        }
        execution.finish();
    });
}

impl Execution {
    fn add_thread(&mut self, work: Work, racer: bool) -> usize {
        let thread = self.threads.len();
        let limit = if self.is_on_loom() { loom::MAX_THREADS } else { MAX_THREADS };
        if thread == limit {
            run::cut_short(self.number, format!("more than {limit} threads"));
        }
        if !racer {
            self.note(None, What::Thread("spawn", thread));
        }
        let parker = self.memory.add_internal();
        let mut state = ThreadState { work: Some(work), racer, parker, ..ThreadState::default() };
        state.view = self.release();
        state.view.tick(thread);
        state.enabled_by[self.current] = self.me().last_step;
        self.threads.push(state);
        self.ready.insert(thread);
        self.unjoined.insert(thread);
        thread
    }

    /// This thread's view, for another to acquire. What this thread does next is not in it.
    pub fn release(&mut self) -> View {
        let (view, me) = (self.me().view, self.current);
        self.me().view.tick(me);
        view
    }

    fn have_finished(&self, threads: Threads) -> bool {
        threads.iter().all(|thread| self.threads[thread].finished)
    }

    /// Holds back this thread's next step until another wakes it.
    pub fn block(&mut self, wait: Wait) {
        self.me().waiting = Some(wait);
        self.ready.remove(self.current);
        self.check_for_deadlock();
    }

    pub fn wake(&mut self, thread: usize) {
        let (me, step) = (self.current, self.me().last_step);
        self.threads[thread].waiting = None;
        self.threads[thread].enabled_by[me] = step;
        self.ready.insert(thread);
        if let Driver::Loom(loom) = &self.driver {
            loom.unpark(thread);
        }
    }

    fn finish(&mut self) {
        self.me().finished = true;
        self.ready.remove(self.current);
        for thread in 0..self.threads.len() {
            if let Some(Wait::Finish(awaited)) = self.threads[thread].waiting
                && self.have_finished(awaited)
            {
                self.wake(thread);
            }
        }
        self.check_for_deadlock();
    }

    fn check_for_deadlock(&mut self) {
        if self.ready.is_empty() {
            let waits: Vec<_> =
                (0..self.threads.len()).filter_map(|t| self.describe_wait(t)).collect();
            self.fail(format!("deadlock: {}", waits.join("; ")));
        }
    }

    /// Only the frozen thread can run, so the other racers must have finished.
    pub fn thaw(&mut self, victim: usize) {
        let mut racers = (0..self.threads.len()).filter(|&thread| self.threads[thread].racer);
        if let Some(wait) = racers.find_map(|thread| self.describe_wait(thread)) {
            self.fail(format!("not lock-free: {wait} while thread {victim} is frozen"));
        }
        self.frozen = None;
    }

    fn describe_wait(&self, thread: usize) -> Option<String> {
        Some(match self.threads[thread].waiting? {
            Wait::Unpark => format!("thread {thread} is parked"),
            Wait::Finish(awaited) => {
                let other = awaited.iter().find(|&other| !self.threads[other].finished)?;
                format!("thread {thread} joins thread {other}")
            }
            Wait::Global(_) => format!("thread {thread} waits for a global to be made"),
        })
    }
}
