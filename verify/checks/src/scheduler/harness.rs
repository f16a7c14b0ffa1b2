//! Runs a program on the real scheduler, and watches the laws as it goes.
//!
//! The harness's own counters are Relaxed updates: the searches see them, and they order nothing.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;

use jobtree_checked::scheduling::{Config, Scheduler, Task};
use jobtree_checked::sys::thread::{self, Thread};
use jobtree_checked::sys::{AtomicUsize, UnsafeCell};
use jobtree_engines::{Search, Violation, race};
use jobtree_spec::Law;

use super::program::{Act, Kind, Program};
use crate::searches::search_suffix;
use jobtree_harness::{Case, applied};

const LATCHES: usize = 3;

struct Latch {
    left: AtomicUsize,
    /// The searches cannot see this lock. It is used only straight after a step on `left`, which
    /// they see.
    waiters: Mutex<Vec<Thread>>,
}

impl Latch {
    fn new(count: usize) -> Self {
        Self { left: AtomicUsize::new(count), waiters: Mutex::default() }
    }

    fn arrive(&self) {
        if self.left.fetch_sub(1, Relaxed) == 1 {
            let waiters =
                std::mem::take(&mut *self.waiters.lock().expect("it is never held for long"));
            waiters.iter().for_each(Thread::unpark);
        }
    }

    fn wait(&self) {
        let is_shut = || self.left.fetch_add(0, Relaxed) > 0;
        if is_shut() {
            self.waiters.lock().expect("it is never held for long").push(thread::current());
            thread::park();
            while is_shut() {
                thread::park();
            }
        }
    }
}

/// Plain memory. The engines report a data race on it if the scheduler does not order its uses.
#[derive(Default)]
struct Mark(UnsafeCell<()>);

// SAFETY: a mark holds no data, so a race on it harms nothing.
unsafe impl Sync for Mark {}

struct World {
    scheduler: Scheduler<Box<Probe>>,
    core: usize,
    shuts_down: bool,
    refuses: bool,
    computing: AtomicUsize,
    latches: [Latch; LATCHES],
    unended: Latch,
    /// Each task reads this as it ends, and a wait for the workers then writes it.
    workers_gone: Mark,
    violation: OnceLock<Violation>,
}

/// A task that checks the laws when it is run or dropped.
struct Probe {
    world: Arc<World>,
    kind: Kind,
    body: Vec<Act>,
    /// The submitter writes this, and the thread that runs or drops the task reads it.
    submitted: Mark,
    after_shutdown: bool,
    from_worker: bool,
    ran: bool,
}

impl Task for Box<Probe> {
    fn run(mut self) {
        self.ran = true;
        self.submitted.0.with(|_| ());
        let (world, is_cpu) = (&self.world, self.kind != Kind::Blocking);
        world.require(!self.after_shutdown, Law::Sched10, "a task ran that came after shutdown");
        if is_cpu {
            applied(Law::Sched1);
            let others = world.computing.fetch_add(1, Relaxed);
            world.require(
                others < world.core,
                Law::Sched1,
                "more CPU tasks run than there are permits",
            );
        }
        world.perform(&self.body, true, false);
        if is_cpu {
            world.computing.fetch_sub(1, Relaxed);
        }
        world.workers_gone.0.with(|_| ());
    }
}

impl Drop for Probe {
    fn drop(&mut self) {
        let world = &self.world;
        if !self.ran {
            self.submitted.0.with(|_| ());
            let has_reason = world.shuts_down || world.refuses;
            world.require(has_reason, Law::Sched1, "a task was dropped for no reason");
            if world.refuses {
                applied(Law::Sched11);
            }
            let had_worker = self.from_worker && !world.shuts_down;
            world.require(!had_worker, Law::Sched11, "a task was dropped that a worker could run");
            world.perform(&self.body, false, self.after_shutdown);
        }
        world.unended.arrive();
    }
}

impl World {
    fn require(&self, holds: bool, law: Law, message: &str) {
        if !holds {
            self.violation.get_or_init(|| Violation::new(law.id(), message));
        }
    }

    fn perform(self: &Arc<Self>, acts: &[Act], may_wait: bool, mut after_shutdown: bool) {
        for act in acts {
            match act {
                Act::Submit(kind, body) => self.submit(*kind, body.clone(), after_shutdown),
                Act::Arrive(latch) => self.latches[*latch].arrive(),
                Act::Await(latch) if may_wait => self.latches[*latch].wait(),
                Act::Await(_) => {}
                Act::Shutdown => {
                    self.scheduler.shutdown_and_wait();
                    if !self.scheduler.is_current() {
                        self.workers_gone.0.with_mut(|_| ());
                    }
                    after_shutdown = true;
                }
                Act::Close => self.scheduler.shutdown(),
                Act::Race(threads) => {
                    race(threads.len(), |thread| {
                        self.perform(&threads[thread], true, after_shutdown)
                    });
                }
            }
        }
    }

    fn submit(self: &Arc<Self>, kind: Kind, body: Vec<Act>, after_shutdown: bool) {
        let (world, submitted) = (Arc::clone(self), Mark::default());
        submitted.0.with_mut(|_| ());
        if after_shutdown {
            applied(Law::Sched10);
        }
        let from_worker = self.scheduler.is_current();
        let task = Box::new(Probe {
            world,
            kind,
            body,
            submitted,
            after_shutdown,
            from_worker,
            ran: false,
        });
        match kind {
            Kind::Cpu => self.scheduler.submit(task),
            Kind::Fair => self.scheduler.submit_fair(task),
            Kind::Blocking => self.scheduler.submit_blocking(task),
        }
    }
}

fn run(program: &Program) -> Result<(), Violation> {
    thread::refuse_spawns(program.refusals);
    let keep_alive = if program.keep_alive { Duration::from_secs(60) } else { Duration::MAX };
    let config = Config { max_size: program.max, keep_alive, ..Config::new(program.core) };
    let arrivals = |latch| program.count(|act| matches!(act, Act::Arrive(at) if *at == latch));
    let shuts_down = program.count(|act| matches!(act, Act::Shutdown | Act::Close)) > 0;
    let world = Arc::new(World {
        scheduler: Scheduler::new(config),
        core: program.core,
        shuts_down,
        refuses: program.refusals != 0,
        computing: AtomicUsize::new(0),
        latches: std::array::from_fn(|latch| Latch::new(arrivals(latch))),
        unended: Latch::new(program.count(|act| matches!(act, Act::Submit(..)))),
        workers_gone: Mark::default(),
        violation: OnceLock::new(),
    });
    world.perform(&program.main, true, false);
    // A lost wake-up leaves a task queued, and so this wait a deadlock.
    applied(Law::Sched8);
    world.unended.wait();
    applied(Law::Sched7);
    let fits = world.scheduler.workers() <= program.max;
    world.require(fits, Law::Sched7, "there are too many workers");
    world.perform(&[Act::Shutdown], true, false);
    world.violation.get().cloned().map_or(Ok(()), Err)
}

pub(super) fn case(program: Program, search: Search) -> Case {
    Case::threads(format!("{program}{}", search_suffix(search)), search, move || run(&program))
}
