//! The state of the execution that is running on this OS thread, and its scheduling points.

use std::cell::{Cell, RefCell};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::Ordering;

use crate::clock::Threads;
use crate::driver::{self, Driver, Point};
use crate::history::Record;
use crate::memory::Memory;
use crate::run::{self, Body};
use crate::schedule::Choice;
use crate::search::Position;
use crate::step::{Access, Footprint, ObjectId, Step};
use crate::sync::{epoch::Epoch, heap::Heap, storage, storage::Global};
use crate::threads::{self, ThreadState};
use crate::trace::{Note, What};
use crate::{Failure, Options, Report, Schedule, Site, Trace, Violation};

/// Set-up and tear-down that take more operations than this are taken to loop for ever.
const MAX_SOLO_STEPS: u32 = 10_000_000;

pub(crate) struct Execution {
    pub options: Options,
    pub driver: Driver,
    body: Option<Body<'static>>,
    /// Counts the executions of this search, from 1.
    pub number: u64,

    pub threads: Vec<ThreadState>,
    pub current: usize,
    /// Threads that are not waiting or finished.
    pub ready: Threads,
    /// Threads, other than the first, that nobody has joined.
    pub unjoined: Threads,
    pub frozen: Option<usize>,
    /// The index of the first step after the freeze.
    pub froze_at: Option<usize>,

    pub steps: Vec<Step>,
    solo_steps: u32,
    notes: Vec<Note>,
    pub records: Vec<Record>,

    pub memory: Memory,
    pub heap: Heap,
    pub epoch: Epoch,
    pub globals: Vec<Global>,
    pub now: std::time::Duration,
    /// Which of the next spawns fail, lowest bit first.
    pub refusals: Option<u32>,
}

thread_local! {
    static EXECUTION: Cell<Option<&'static RefCell<Execution>>> = const { Cell::new(None) };
}

pub(crate) fn install(execution: Execution) {
    EXECUTION.set(Some(Box::leak(Box::new(RefCell::new(execution)))));
}

pub(crate) fn uninstall() {
    if let Some(execution) = EXECUTION.take() {
        // SAFETY: `install` leaked it, and references to it live only inside `with`.
        drop(unsafe { Box::from_raw(std::ptr::from_ref(execution).cast_mut()) });
    }
}

pub(crate) fn is_running() -> bool {
    EXECUTION.get().is_some()
}

/// Gives access to the execution. `act` must not switch threads or run the code under test.
#[inline]
pub(crate) fn with<R>(act: impl FnOnce(&mut Execution) -> R) -> R {
    let execution = EXECUTION.get().expect("checked primitives work only inside `explore`");
    let mut execution = execution.borrow_mut();
    if let Some(message) = run::take_panic() {
        execution.fail(message);
    }
    act(&mut execution)
}

/// Lets other threads run, as the search sees fit, then does `act` as this thread's next step.
#[inline]
pub(crate) fn step<R>(point: Point, act: impl FnOnce(&mut Execution) -> R) -> R {
    take_turn(point);
    with(act)
}

fn take_turn(point: Point) {
    enum Turn {
        Mine,
        Shuttle(usize),
        Loom,
    }
    let turn = with(|execution| {
        if execution.is_solo() {
            execution.count_solo_step();
            return Turn::Mine;
        }
        if execution.is_on_loom() {
            return Turn::Loom;
        }
        let next = execution.choose();
        if next != execution.current {
            return Turn::Shuttle(next);
        }
        execution.begin_step(next);
        Turn::Mine
    });
    match turn {
        Turn::Mine => {}
        Turn::Shuttle(next) => driver::shuttle::switch_to(next),
        Turn::Loom => driver::loom::take_turn(point),
    }
}

/// Runs the body once, as thread 0, and checks what it leaves behind.
pub(crate) fn run_once() {
    let body = with(Execution::start);
    match catch_unwind(AssertUnwindSafe(&mut *body)) {
        Ok(Ok(())) => {}
        Ok(Err(violation)) => with(|execution| execution.report(violation)),
        Err(_) => with(|execution| execution.fail("thread 0 unwound to its end".to_owned())),
    }
    // A thread may start another while it is being joined.
    while !with(|execution| execution.is_solo()) {
        threads::join(with(|execution| execution.unjoined));
    }
    storage::drop_all();
    with(|execution| {
        execution.check_for_leaks();
        execution.body = Some(body);
    });
}

impl Execution {
    pub fn new(options: Options, driver: Driver, body: Body<'static>) -> Self {
        Self {
            options,
            driver,
            body: Some(body),
            number: 0,
            threads: Vec::new(),
            current: 0,
            ready: Threads::NONE,
            unjoined: Threads::NONE,
            frozen: None,
            froze_at: None,
            steps: Vec::new(),
            solo_steps: 0,
            notes: Vec::new(),
            records: Vec::new(),
            memory: Memory::default(),
            heap: Heap::default(),
            epoch: Epoch::default(),
            globals: Vec::new(),
            now: std::time::Duration::ZERO,
            refusals: None,
        }
    }

    /// Clears the last execution's state, keeping its buffers.
    fn start(&mut self) -> Body<'static> {
        if self.number == self.options.max_executions {
            run::cut_short(self.number, format!("more than {} executions", self.number));
        }
        self.number += 1;
        self.threads.clear();
        self.current = 0;
        self.ready = Threads::only(0);
        self.froze_at = None;
        self.steps.clear();
        self.solo_steps = 0;
        self.notes.clear();
        self.records.clear();
        self.memory.reset();
        self.heap.reset();
        self.epoch = Epoch::default();
        self.now = std::time::Duration::ZERO;
        self.refusals = None;
        self.threads.push(ThreadState::first(&mut self.memory));
        self.body.take().expect("one execution runs at a time")
    }

    /// Whether all that ever ran happened before this thread's next step.
    #[inline]
    pub fn is_solo(&self) -> bool {
        self.unjoined.is_empty()
    }

    #[inline]
    pub fn is_on_loom(&self) -> bool {
        matches!(self.driver, Driver::Loom(_))
    }

    #[inline]
    pub fn me(&mut self) -> &mut ThreadState {
        &mut self.threads[self.current]
    }

    fn count_solo_step(&mut self) {
        self.solo_steps += 1;
        if self.solo_steps > MAX_SOLO_STEPS {
            self.fail(format!("livelock: the only thread took over {MAX_SOLO_STEPS} steps"));
        }
    }

    /// Asks the search which thread takes the next step.
    pub fn choose(&mut self) -> usize {
        let mut enabled = self.ready;
        if let Some(victim) = self.frozen {
            enabled.remove(victim);
            if enabled.is_empty() {
                self.thaw(victim);
                enabled = self.ready;
            }
        }
        let Driver::Shuttle(strategy) = &mut self.driver else { unreachable!("loom chooses") };
        let thawed = self.froze_at.is_some() && self.frozen.is_none();
        let running = Some(self.current).filter(|&thread| enabled.contains(thread));
        match strategy.choose(&Position { steps: &self.steps, enabled, running, thawed }) {
            Ok(choice) => {
                if choice.freeze {
                    self.frozen = Some(self.current);
                    self.froze_at = Some(self.steps.len());
                    self.note(None, What::Plain("FROZEN"));
                }
                choice.thread
            }
            Err(reason) => run::cut_short(self.number, reason.to_owned()),
        }
    }

    pub fn begin_step(&mut self, thread: usize) {
        self.current = thread;
        if self.steps.len() >= usize::from(self.options.max_steps) {
            let limit = self.options.max_steps;
            self.fail(match self.frozen {
                Some(victim) => format!(
                    "not lock-free: thread {thread} spins while thread {victim} is frozen \
                     (no end after {limit} steps)"
                ),
                None => format!("livelock: no end after {limit} steps"),
            });
        }
        let state = &mut self.threads[thread];
        let enabled_by = std::mem::take(&mut state.enabled_by);
        let calls = !state.calls.is_empty();
        self.steps.push(Step {
            thread,
            footprint: Footprint { calls, ..<_>::default() },
            enabled_by,
        });
        state.last_step = self.steps.len() as u16;
        if calls {
            self.record_pending_calls();
        }
    }

    /// The footprint of the step that is being taken, if it is interleaved.
    #[inline]
    pub fn footprint(&mut self) -> Option<&mut Footprint> {
        let solo = self.is_solo();
        self.steps.last_mut().filter(|_| !solo).map(|step| &mut step.footprint)
    }

    #[inline]
    pub fn touch(&mut self, object: ObjectId, access: Access) {
        if let Some(footprint) = self.footprint() {
            footprint.object = object as u32;
            footprint.access = access;
        }
    }

    /// Adds a line to the trace, which leaves out the steps of set-up and tear-down.
    #[inline]
    pub fn note(&mut self, site: Option<Site>, what: What) {
        if !self.is_solo() || matches!(what, What::Record(_)) {
            self.notes.push(Note { thread: self.current, site, what });
        }
    }

    #[inline]
    pub fn reorder(&self, site: Option<Site>, name: &'static str, order: Ordering) -> Ordering {
        match (&self.options.reorder, site) {
            (Some(reorder), Some(site)) => reorder(site, name, order),
            _ => order,
        }
    }

    #[cold]
    pub fn fail(&mut self, message: String) -> ! {
        self.report(Violation::unlabelled(message))
    }

    fn report(&mut self, violation: Violation) -> ! {
        // Taken, so that a record that panics when printed is reported without a trace.
        let notes = std::mem::take(&mut self.notes);
        let failure =
            Failure { violation, trace: Trace::of(self, &notes), schedule: self.schedule() };
        run::abandon(Report { executions: self.number, result: Err(Box::new(failure)) })
    }

    fn schedule(&self) -> Schedule {
        if self.is_on_loom() {
            return Schedule { choices: Vec::new(), loom_execution: Some(self.number) };
        }
        let choice = |(index, step): (usize, &Step)| Choice {
            thread: step.thread,
            freeze: self.froze_at == Some(index),
        };
        Schedule {
            choices: self.steps.iter().enumerate().map(choice).collect(),
            loom_execution: None,
        }
    }
}
