//! Serves a program's requests with the library's public API, and with no coroutine rule of its own.
//! Only `runTest`, which the library lacks, is built here.
//!
//! This module is compiled twice, with `runtime` standing for the shipped library or for the checked one.
//! Under the checkers every call into the library may switch threads, and so may a clone or a drop
//! of one of its handles. So no lock here is ever held across any of those.

mod body;
mod channel;
mod context;
mod entry;
mod exception;
mod job;
mod latch;
mod lock;
mod machine;
mod own;
mod request;
mod sleep;
mod table;
mod test;
mod test_scheduler;
mod tracked_arc;

use std::collections::BTreeMap;
use std::mem::ManuallyDrop;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::sync::{Arc, Mutex, OnceLock};

use jobtree_eval::{Closure, Dispatcher, Fault, Own, Position, Program, Value, WALL_CLOCK_START};
use jobtree_spec::job::Semantics;

use super::{Instant, SharedStep, real_wall_clock, runtime};
use crate::monitor::lock;
use crate::spin::Progress;
use crate::{Clock, Ending, Limits, Monitor, Outcome};
use table::{Interned, Table};

/// One run of one program.
struct Host {
    program: Arc<Program>,
    semantics: runtime::Semantics,
    monitor: Arc<Monitor>,
    clock: Clock,
    fuel: AtomicU64,
    /// The state of the program's random numbers.
    random: AtomicU64,
    /// Set when the run has ended. After that, none of the program's code runs.
    stopped: AtomicBool,
    /// An atomic that is written at each step that other threads can see, so that a checker tries both
    /// orders. A checker cannot see the host's reference count, and would take a drop of this for a race.
    shared_step: ManuallyDrop<SharedStep>,
    started: OnceLock<Instant>,
    /// What the wall clock read when main started.
    wall_clock_start: i64,
    progress: Progress,
    /// The job that runs `suspend fun main`, which the program cannot see.
    hidden_root: OnceLock<u32>,
    main_has_suspended: AtomicBool,
    /// Whether the program has started a coroutine that has no job in Kotlin.
    has_bare_coroutines: AtomicBool,
    /// The place of a call that keeps throwing its coroutine's cancellation into a loop that catches it.
    ignored_cancellation: OnceLock<Position>,
    /// The coroutine that main waits for.
    root: Mutex<Option<u32>>,
    globals: Mutex<Vec<Value>>,
    cells: Table<Mutex<Value>>,
    jobs: Interned<runtime::Job, job::Record>,
    exceptions: Interned<runtime::Exception, exception::Record>,
    dispatchers: Interned<runtime::Dispatcher, runtime::Dispatcher>,
    /// The limit of each dispatcher that is a `limitedParallelism` view. The others are event loops.
    limits: Mutex<BTreeMap<u32, i32>>,
    handlers: Interned<Closure, (Closure, runtime::ExceptionHandler)>,
    registrations: Table<runtime::DisposableHandle>,
    latches: Table<latch::Latch>,
    /// The keys of the program's own context elements, in the order of their first use.
    own_keys: Mutex<Vec<Value>>,
    own_dispatchers: Interned<Dispatcher, (Own, runtime::Dispatcher)>,
    /// What those dispatchers have been given, until they run it.
    tasks: Table<Mutex<Option<runtime::Runnable>>>,
    locks: Table<lock::Lock>,
    channels: Table<channel::Channel>,
    /// The jobs of `produce` and `actor`, which the library knows as those of `spawn` and `launch`.
    renamed_jobs: Mutex<Vec<u32>>,
    /// Each `runTest` so far.
    tests: Mutex<Vec<Arc<test::Test>>>,
    /// The dispatcher of the coroutine that main waits for, if that is main's own thread.
    event_loop: Mutex<Option<Arc<runtime::Dispatcher>>>,
    /// Whether main is in a plain `runBlocking`, whose loop a nested one may share.
    is_in_run_blocking: AtomicBool,
    /// `Dispatchers.Main` for each root coroutine, since it is a view of that root's event loop.
    main_dispatchers: Interned<Option<u32>, runtime::Dispatcher>,
}

/// Why a request has no value.
enum Halt {
    Thrown(runtime::Exception),
    /// The program is at fault, or past a limit.
    Refused(String),
    /// The run has ended already.
    Stopped,
}

type Served<T> = Result<T, Halt>;

impl From<runtime::Exception> for Halt {
    fn from(exception: runtime::Exception) -> Halt {
        Halt::Thrown(exception)
    }
}

/// Runs a program on this thread until its main ends, or on a virtual clock can never end.
///
/// On the real clock this replaces the process's last resort.
pub fn run(program: &Arc<Program>, semantics: Semantics, clock: Clock) -> Outcome {
    let monitor = Arc::default();
    run_watched(program, semantics, clock, &monitor);
    monitor.transcript().outcome()
}

/// As [`run`], for a caller that gets the outcome from the monitor.
pub fn run_watched(
    program: &Arc<Program>,
    semantics: Semantics,
    clock: Clock,
    monitor: &Arc<Monitor>,
) {
    let host = Arc::new(Host {
        program: program.clone(),
        semantics: match semantics {
            Semantics::Kotlin => runtime::Semantics::Kotlin,
            Semantics::Rust => runtime::Semantics::Rust,
        },
        monitor: monitor.clone(),
        clock,
        fuel: AtomicU64::new(if clock == Clock::Real { u64::MAX } else { Limits::STEPS }),
        random: AtomicU64::new(match clock {
            Clock::Virtual { seed } => seed.unwrap_or_default(),
            Clock::Real => real_wall_clock() as u64,
        }),
        stopped: AtomicBool::new(false),
        shared_step: ManuallyDrop::new(SharedStep::new(0)),
        started: OnceLock::new(),
        wall_clock_start: if clock == Clock::Real { real_wall_clock() } else { WALL_CLOCK_START },
        progress: Progress::default(),
        hidden_root: OnceLock::new(),
        main_has_suspended: AtomicBool::new(false),
        has_bare_coroutines: AtomicBool::new(false),
        ignored_cancellation: OnceLock::new(),
        root: Mutex::default(),
        globals: Mutex::default(),
        cells: Table::new("shared variables", Limits::OBJECTS),
        jobs: Interned::new("jobs", Limits::JOBS),
        exceptions: Interned::new("exceptions", Limits::OBJECTS),
        dispatchers: Interned::new("dispatchers", Limits::JOBS),
        handlers: Interned::new("exception handlers", context::MAX_HANDLERS),
        registrations: Table::new("completion handlers", Limits::JOBS),
        latches: Table::new("continuations", Limits::OBJECTS),
        own_keys: Mutex::default(),
        own_dispatchers: Interned::new("dispatchers of its own", context::MAX_HANDLERS),
        tasks: Table::new("tasks for its own dispatchers", Limits::OBJECTS),
        locks: Table::new("locks", Limits::OBJECTS),
        channels: Table::new("channels", Limits::OBJECTS),
        renamed_jobs: Mutex::default(),
        tests: Mutex::default(),
        limits: Mutex::default(),
        event_loop: Mutex::default(),
        is_in_run_blocking: AtomicBool::new(false),
        main_dispatchers: Interned::new("dispatchers", Limits::JOBS),
    });
    host.semantics.apply(|| host.run_main());
}

impl Host {
    fn is_stopped(&self) -> bool {
        self.stopped.load(SeqCst)
    }

    /// Ends the run. Only the first ending counts.
    fn end(&self, ending: Ending) {
        self.stopped.store(true, SeqCst);
        self.monitor.end(ending);
    }

    /// Stops at a fault, and wakes every coroutine, so that main returns.
    fn fail(&self, mut fault: Fault) {
        if let Some(Position { line, .. }) = self.ignored_cancellation.get() {
            fault.message += &format!(
                ". The call at line {line} throws its coroutine's cancellation again and again, and a loop catches it and goes on: rethrow it (CAN-13)"
            );
        }
        let first = !self.stopped.swap(true, SeqCst);
        self.monitor.end(Ending::Fault(fault));
        if first {
            self.cancel_everything();
        }
    }

    /// The exception with which to end a body after this halt. A refusal also stops the program.
    fn unwind(&self, halt: Halt, at: Position) -> runtime::Exception {
        match halt {
            Halt::Thrown(exception) => return exception,
            Halt::Refused(why) => self.fail(Fault::refused(at, why)),
            Halt::Stopped => {}
        }
        runtime::Exception::cancellation("The program has ended")
    }

    fn cancel_everything(&self) {
        for record in self.jobs.all() {
            drop(runtime::Exception::catch(|| record.job.cancel()));
        }
        self.release_latches();
        self.tasks.all().iter().filter_map(|task| take(task)).for_each(runtime::Runnable::run);
    }

    /// Breaks the cycles between the host and the bodies and handlers that its jobs hold.
    fn release(&self) {
        self.cancel_everything();
        self.latches.close();
        self.tasks.close();
        self.own_dispatchers.close();
        self.channels.close();
        self.locks.close();
        self.jobs.close();
        self.exceptions.close();
        self.dispatchers.close();
        self.registrations.close();
        self.handlers.close();
        take(&self.tests).iter().for_each(|test| test.scheduler.release());
        drop(take(&self.event_loop));
        self.main_dispatchers.close();
    }
}

/// Takes the contents out, so that they are dropped after the lock is released.
fn take<T: Default>(mutex: &Mutex<T>) -> T {
    std::mem::take(&mut lock(mutex))
}
