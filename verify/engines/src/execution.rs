//! The execution that is running on this OS thread: its state, its steps, and how it fails.

use std::cell::{Cell, RefCell};
use std::panic::PanicHookInfo;
use std::sync::atomic::Ordering;
use std::time::Duration;

use crate::clock::{ThreadSet, View};
use crate::isolation;
use crate::model::epoch::Epoch;
use crate::model::heap::Heap;
use crate::model::memory::{Fault, Handle, Memory, Sharing};
use crate::model::record::{Kind, Record, Value};
use crate::model::statics::Global;
use crate::model::threads::{ThreadState, Threads, Wait};
use crate::options::{Options, Search};
use crate::report::{Coverage, Failure, Report, Statistics, Violation};
use crate::rewind;
use crate::schedule::Schedule;
use crate::step::{Access, Footprint, ObjectId, Step, StepNumber};
use crate::trace::{Action, Logged, Site, Trace, file_and_line};

/// Set-up and tear-down that take more operations than this are taken to loop for ever.
const MAX_SOLO_STEPS: u32 = 10_000_000;

/// The code under test, which thread 0 runs once in each execution.
pub type Body<'a> = &'a mut (dyn FnMut() -> Result<(), Violation> + Send);

/// Runs an execution's threads as coroutines on one OS thread, and makes all its choices: which
/// thread takes each step, and which write each load reads.
pub trait Driver: Sync {
    /// The most threads that it can run in one execution.
    fn max_threads(&self) -> usize;

    /// Runs any other threads, and returns once it has called [`Execution::begin_step`] for this one.
    /// For a load it may return the index of a kept write, to be read in place of the latest.
    fn await_step(&self, intent: Intent) -> Option<usize>;

    /// Names the execution so far, for a replay.
    fn schedule(&self, execution: &Execution) -> Schedule;

    /// Called after the step that spawns a thread.
    fn spawned(&self, _thread: usize) {}

    /// Called when a blocked thread becomes ready. It must not use the execution or switch threads.
    fn woke(&self, _thread: usize) {}

    /// Called when thread 0 has joined the last of the others.
    fn became_solo(&self) {}

    /// Called at a fence. It must not use the execution or switch threads.
    fn fenced(&self, _order: Ordering) {}

    /// Called when the rest of this execution can show nothing that another does not.
    fn repeats_another(&self) {}
}

/// What a thread is about to do, for a driver that must know before the step.
#[derive(Clone, Copy)]
pub enum Intent {
    /// Nothing that loom need reorder: a wake-up, a record, or a change to a reference count.
    Other,
    Load(Handle, Ordering),
    Write(Handle, Ordering),
    Cas {
        atomic: Handle,
        expected: u64,
        success: Ordering,
        failure: Ordering,
    },
    /// An access to an object that stands for some of the machine's own state.
    Internal(ObjectId),
    PinOrUnpin,
    Defer,
}

pub struct Execution {
    pub options: Options,
    pub driver: &'static dyn Driver,
    /// `None` while thread 0 is running it.
    pub body: Option<Body<'static>>,
    /// Whether the body has returned, in this execution.
    pub has_returned: bool,
    /// Counts the executions of this search, from 1.
    pub number: u64,

    pub threads: Threads,
    pub memory: Memory,
    pub heap: Heap,
    pub epoch: Epoch,
    pub globals: Vec<Global>,
    pub now: Duration,
    /// Which of the next spawns fail, lowest bit first.
    pub refusals: Option<u32>,

    pub steps: Vec<Step>,
    /// The index of the first step after a thread was frozen.
    pub froze_at: Option<usize>,
    /// The `Choice::age` of the step that is being taken.
    pub next_age: u16,
    solo_steps: u32,
    log: Vec<Logged>,
    pub records: Vec<Record>,
    /// How many of those a search of states has hashed, and the sum of their hashes.
    pub hashed_records: (usize, u128),
    /// Whether a thread, in any execution so far, has used up [`Options::max_timeouts`].
    pub has_held_back_timeout: bool,
}

thread_local! {
    static EXECUTION: Cell<Option<&'static RefCell<Execution>>> = const { Cell::new(None) };
    /// Takes the place of `EXECUTION` if the execution is in a sandbox, so that others pay nothing for that.
    static SANDBOXED: Cell<Option<&'static RefCell<Execution>>> = const { Cell::new(None) };
    /// Copies of what each operation asks of the options, since [`with`] is slow in a sandbox.
    static REORDERS: Cell<bool> = const { Cell::new(false) };
    static IS_ON_LOOM: Cell<bool> = const { Cell::new(false) };
    /// The message of the first panic, until [`with`] reports it. The flag is faster to test.
    static PANIC: RefCell<String> = const { RefCell::new(String::new()) };
    static PANICKED: Cell<bool> = const { Cell::new(false) };
}

/// Makes an execution available to [`with`] while `search` runs.
pub fn scoped<R>(execution: Execution, is_sandboxed: bool, search: impl FnOnce() -> R) -> R {
    let slot = if is_sandboxed { &SANDBOXED } else { &EXECUTION };
    REORDERS.set(execution.options.reorder.is_some());
    IS_ON_LOOM.set(matches!(execution.options.search, Search::Loom { .. }));
    let execution = rewind::call_out(|| Box::into_raw(Box::new(RefCell::new(execution))));
    // SAFETY: the box is freed only below.
    slot.set(Some(unsafe { &*execution }));
    let result = search();
    slot.set(None);
    // SAFETY: `with` lends the execution only for the length of a call, and can no longer find it.
    drop(unsafe { Box::from_raw(execution) });
    result
}

pub fn is_running() -> bool {
    EXECUTION.get().is_some() || SANDBOXED.get().is_some()
}

/// Whether the options give some operations another ordering.
#[inline]
pub fn reorders() -> bool {
    REORDERS.get()
}

#[inline]
pub fn is_on_loom() -> bool {
    IS_ON_LOOM.get()
}

/// Gives access to the execution. `act` must not switch threads or run the code under test. Whatever
/// it allocates for the calling thread to own, it must make inside [`rewind::for_thread`].
#[inline]
pub fn with<R>(act: impl FnOnce(&mut Execution) -> R) -> R {
    match EXECUTION.get() {
        Some(execution) => lend(execution, act),
        None => with_sandboxed(act),
    }
}

#[cold]
#[inline(never)]
fn with_sandboxed<R>(act: impl FnOnce(&mut Execution) -> R) -> R {
    let execution = SANDBOXED.get().expect("checked primitives work only inside `explore`");
    rewind::call_out(move || lend(execution, act))
}

#[inline(always)]
fn lend<R>(execution: &RefCell<Execution>, act: impl FnOnce(&mut Execution) -> R) -> R {
    let mut execution = execution.borrow_mut();
    if PANICKED.get() {
        execution.fail_on_panic();
    }
    act(&mut execution)
}

/// Lets other threads run, as the driver sees fit, then does `act` as this thread's next step.
#[inline]
pub fn step<R>(intent: Intent, act: impl FnOnce(&mut Execution) -> R) -> R {
    await_step(intent);
    with(act)
}

/// As [`step`], for an access to an object that stands for some of the machine's own state.
pub fn step_on<R>(object: ObjectId, access: Access, act: impl FnOnce(&mut Execution) -> R) -> R {
    step(Intent::Internal(object), |execution| {
        execution.set_footprint(object, access);
        act(execution)
    })
}

/// Calls [`Driver::await_step`], unless this thread is solo.
pub fn await_step(intent: Intent) -> Option<usize> {
    let driver = with(|execution| {
        if !execution.is_solo() {
            return Some(execution.driver);
        }
        execution.solo_steps += 1;
        if execution.solo_steps > MAX_SOLO_STEPS {
            execution.fail(format!("livelock: the only thread took over {MAX_SOLO_STEPS} steps"));
        }
        None
    });
    driver?.await_step(intent)
}

/// The panic hook of a thread with an execution, which then fails even if the panic is caught.
pub fn note_panic(info: &PanicHookInfo<'_>) {
    if !PANICKED.replace(true) {
        let at = info.location().map_or(String::new(), |at| format!(" at {}", file_and_line(at)));
        PANIC.set(format!("panic{at}: {}", info.payload_as_str().unwrap_or("(not a string)")));
    }
    // Stopping inside the hook would keep std's hook locked, so the execution normally stops at its
    // next `with`. But a panic that cannot unwind would abort the process first. On stable Rust, only
    // `Debug` reveals such a panic.
    if format!("{info:?}").contains("can_unwind: false") {
        with(|_| ());
    }
}

impl Execution {
    /// It allocates nothing, so that it can move into a sandbox whole.
    pub fn new(options: Options, driver: &'static dyn Driver, body: Body<'static>) -> Self {
        Self {
            options,
            driver,
            body: Some(body),
            has_returned: false,
            number: 0,
            threads: Threads::default(),
            memory: Memory::default(),
            heap: Heap::default(),
            epoch: Epoch::default(),
            globals: Vec::new(),
            now: Duration::ZERO,
            refusals: None,
            steps: Vec::new(),
            froze_at: None,
            next_age: 0,
            solo_steps: 0,
            log: Vec::new(),
            records: Vec::new(),
            hashed_records: (0, 0),
            has_held_back_timeout: false,
        }
    }

    /// Clears the last execution's state, keeping its buffers, and hands out the body to be run.
    pub fn start(&mut self) -> Body<'static> {
        if self.number == self.options.max_executions {
            self.cut_short(format!("more than {} executions", self.number));
        }
        self.number += 1;
        self.memory.reset(self.options.search.is_rc11());
        self.threads.reset(self.memory.create_internal(0));
        self.heap.reset();
        self.epoch = Epoch::default();
        (self.now, self.refusals) = (Duration::ZERO, None);
        (self.froze_at, self.solo_steps, self.has_returned) = (None, 0, false);
        self.forget_steps();
        self.records.clear();
        self.body.take().expect("one execution runs at a time")
    }

    pub fn forget_steps(&mut self) {
        self.steps.clear();
        self.log.clear();
    }

    /// Whether every other thread has been joined, so that nothing can race with this one.
    #[inline]
    pub fn is_solo(&self) -> bool {
        self.threads.unjoined.is_empty()
    }

    /// Whether an access to an atomic now picks among its writes.
    #[inline]
    pub fn picks_writes(&self) -> bool {
        self.memory.is_rc11() && !self.is_solo()
    }

    /// The state of the current thread.
    #[inline]
    pub fn me(&mut self) -> &mut ThreadState {
        let current = self.threads.current;
        &mut self.threads[current]
    }

    /// The view of the current thread.
    pub fn view(&mut self) -> &mut View {
        self.memory.view(self.threads.current)
    }

    /// [`Memory::release`] for the current thread.
    pub fn release(&mut self) -> View {
        self.memory.release(self.threads.current)
    }

    /// Makes `thread` the current one, and opens its next step.
    pub fn begin_step(&mut self, thread: usize) {
        self.threads.current = thread;
        let limit = self.options.max_steps;
        if self.steps.len() >= usize::from(limit) {
            // Writes become visible in the end, so a loop that goes on missing one is no livelock.
            if self.steps[self.steps.len() / 2..].iter().any(|step| step.age > 0) {
                self.cut_short(format!("a loop still reads stale values after {limit} steps"));
            }
            self.fail(match self.threads.frozen {
                Some(frozen) => format!(
                    "not lock-free: thread {thread} spins while thread {frozen} is frozen \
                     (no end after {limit} steps)"
                ),
                None => format!("livelock: no end after {limit} steps"),
            });
        }
        let state = &mut self.threads[thread];
        let enabled_by = std::mem::take(&mut state.enabled_by);
        self.steps.push(Step {
            thread,
            footprint: Footprint::default(),
            enabled_by,
            age: 0,
            ages: 0,
        });
        state.last_step = self.steps.len() as StepNumber;
        if !state.pending_calls.is_empty() {
            for call in std::mem::take(&mut state.pending_calls) {
                self.record(Kind::Call, call);
            }
        }
    }

    /// The footprint of the step that is being taken. A solo thread has none.
    #[inline]
    pub fn footprint(&mut self) -> Option<&mut Footprint> {
        let solo = self.is_solo();
        self.steps.last_mut().filter(|_| !solo).map(|step| &mut step.footprint)
    }

    #[inline]
    pub fn set_footprint(&mut self, object: ObjectId, access: Access) {
        if let Some(footprint) = self.footprint() {
            (footprint.object, footprint.access) = (object as u32, access);
        }
    }

    /// Adds a line to the trace. Of what a solo thread does, only its records are traced. A search
    /// of states needs no trace, as it replays its failures.
    #[inline]
    pub fn log(&mut self, site: Option<Site>, action: Action) {
        let is_shown = !self.is_solo() || matches!(action, Action::Record(_));
        if is_shown && !self.memory.is_searched_by_states {
            self.log.push(Logged { thread: self.threads.current, site, action });
        }
    }

    /// Adds an entry to the history, as part of the current step.
    pub fn record(&mut self, kind: Kind, value: Box<dyn Value>) {
        // Under RC11 a history is ordered by happens-before, which the order of steps does not change.
        if !self.memory.is_rc11()
            && let Some(footprint) = self.footprint()
        {
            footprint.calls |= kind != Kind::Return;
            footprint.returns |= kind != Kind::Call;
        }
        self.log(None, Action::Record(self.records.len()));
        // A thread's time moves on just after each release. So another thread reaches this time
        // only by acquiring a release that follows the record.
        let happened = self.memory.happened(self.threads.current);
        self.records.push(Record { thread: self.threads.current, kind, value, happened });
    }

    /// Fails unless the current thread may access an atomic or cell, in the operation called `name`.
    #[inline]
    pub fn access(
        &mut self,
        handle: Handle,
        sharing: Sharing,
        name: &'static str,
        site: Option<Site>,
    ) -> ObjectId {
        let mut result = self.memory.check_alive(handle);
        if result.is_ok() && !self.is_solo() {
            result = self.memory.access(self.threads.current, handle.id(), sharing);
        }
        if let Err(fault) = result {
            self.fail_on_access(fault, handle.id(), name, site);
        }
        handle.id()
    }

    /// Holds back the current thread's next step until another thread wakes it.
    pub fn block(&mut self, wait: Wait) {
        self.me().waiting = Some(wait);
        self.stop_running();
    }

    /// Takes the current thread out of the ready ones, and fails if that leaves none.
    pub fn stop_running(&mut self) {
        self.threads.ready.remove(self.threads.current);
        if let Some(thread) = self.threads.end_wait_if_idle() {
            self.wake(ThreadSet::only(thread));
        }
        self.threads.check_for_deadlock().unwrap_or_else(|deadlock| self.fail(deadlock));
    }

    /// In the step after a wait, tells whether that ended because no thread was ready.
    pub fn take_idle_wake(&mut self) -> bool {
        let was_idle = std::mem::take(&mut self.me().woke_when_idle);
        self.footprint().into_iter().for_each(|footprint| footprint.follows_all = was_idle);
        was_idle
    }

    pub fn wake(&mut self, threads: ThreadSet) {
        for thread in threads.iter() {
            self.threads.make_ready(thread);
            self.driver.woke(thread);
        }
    }

    #[cold]
    pub fn fail_on_access(
        &mut self,
        fault: Fault,
        id: ObjectId,
        name: &'static str,
        site: Option<Site>,
    ) -> ! {
        let operation = site.map_or(name.into(), |it| format!("{name} at {}", file_and_line(it)));
        let race = |what, thread| format!(", is not ordered after {what} by thread {thread}");
        let (fault, why) = match fault {
            Fault::UnknownHandle => {
                self.fail(format!("{operation}: its memory was freed, or it is a static"))
            }
            Fault::UseAfterFree => ("use after free", String::new()),
            Fault::RacesWithWrite(thread) => ("data race", race("a write", thread)),
            Fault::RacesWithUse(thread) => ("data race", race("a use", thread)),
            Fault::Overlap => ("data race", ", while another access is in progress".to_owned()),
        };
        self.log(site, Action::Object(name, id));
        let made_at = self.memory.objects[id].made_at.map_or(String::new(), file_and_line);
        self.fail(format!("{fault}: {operation} of #{id}, made at {made_at}{why}"))
    }

    #[cold]
    fn fail_on_panic(&mut self) -> ! {
        PANICKED.set(false);
        self.fail(PANIC.take())
    }

    #[cold]
    pub fn fail(&mut self, message: String) -> ! {
        self.fail_with(Violation::unlabelled(message))
    }

    /// Ends the search with a failure.
    pub fn fail_with(&mut self, violation: Violation) -> ! {
        // If printing a record panics, that panic is reported next, and must find the log empty.
        let log = std::mem::take(&mut self.log);
        let trace = Trace::of(&log, &self.records);
        let failure = Failure { violation, trace, schedule: self.driver.schedule(self) };
        isolation::abandon(self.report(Err(Box::new(failure))))
    }

    /// Ends the search with neither a pass nor a failure.
    pub fn cut_short(&self, reason: impl Into<String>) -> ! {
        isolation::abandon(self.report(Ok(Coverage::CutShort(reason.into()))))
    }

    pub fn report(&self, result: Result<Coverage, Box<Failure>>) -> (Report, Statistics) {
        let read_stale_value = self.memory.has_read_stale;
        let held_back_timeout = self.has_held_back_timeout;
        let statistics =
            Statistics { read_stale_value, held_back_timeout, ..Statistics::default() };
        (Report { executions: self.number, result }, statistics)
    }
}
