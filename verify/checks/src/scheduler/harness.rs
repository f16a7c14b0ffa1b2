//! Runs a program on the real scheduler, with the spec's model as its judge.
//!
//! All tasks are made beforehand, so that no address depends on when an earlier task has ended.

use std::cell::{Cell, OnceCell};
use std::mem::ManuallyDrop;
use std::ptr::{self, NonNull};
use std::time::Duration;

use jobtree_checked::scheduling::{self, Config, Pointer, Scheduler, Task};
use jobtree_checked::sys::{self, UnsafeCell, thread};
use jobtree_engines::{Options, Violation, join_all, monitor, race, wait_until_idle};
use jobtree_harness::{Case, applied};
use jobtree_spec::Law;
use jobtree_spec::scheduler::{self as spec, Event};

use super::latch::Latch;
use super::monitor::Monitor;
use super::program::{Act, Kind, Program};
use crate::searches::search_suffix;

const LATCHES: usize = 3;

/// Plain memory. The engines report a data race on it if the scheduler does not order its uses.
#[derive(Default)]
struct Mark(UnsafeCell<()>);

// SAFETY: a mark holds no data, so a race on it harms nothing.
unsafe impl Sync for Mark {}

sys::global! {
    static MONITOR: Monitor = Monitor::default();
}

struct World<'p> {
    program: &'p Program,
    scheduler: Scheduler<Probe>,
    tasks: Vec<Planned<'p>>,
    latches: [Latch; LATCHES],
    /// Each task reads this as it ends, and a wait for the workers then writes it.
    workers_gone: Mark,
}

/// One of the program's tasks, and what has become of it.
struct Planned<'p> {
    act: &'p Act,
    world: OnceCell<&'p World<'p>>,
    /// The submitter writes this, and the thread that runs or drops the task reads it.
    submitted: Mark,
    after_shutdown: Cell<bool>,
    from_worker: Cell<bool>,
    has_ended: Cell<bool>,
}

/// A task that checks the laws when it is run or dropped. It points to a [`Planned`].
struct Probe(NonNull<()>);

// SAFETY: all threads of an execution share one OS thread.
unsafe impl Send for Probe {}

// SAFETY: a probe consists of one pointer.
unsafe impl Pointer for Probe {
    fn into_raw(self) -> NonNull<()> {
        ManuallyDrop::new(self).0
    }

    unsafe fn from_raw(raw: NonNull<()>) -> Self {
        Self(raw)
    }
}

impl Probe {
    /// The task, with its world, kind and body. The caller is about to run or drop it.
    fn open(&self) -> (&Planned<'_>, &World<'_>, Kind, &[Act]) {
        // SAFETY: `run` keeps the world until all threads have ended, and no task is left in a queue.
        let task: &Planned<'_> = unsafe { self.0.cast().as_ref() };
        let Act::Submit(kind, body) = task.act else { unreachable!("only this act is a task") };
        task.submitted.0.with(|_| ());
        require(!task.has_ended.replace(true), Law::Sched1, "a task is run or dropped twice");
        (task, task.world.get().expect("it was set before any submission"), *kind, body)
    }
}

impl Task for Probe {
    fn run(self) {
        let this = ManuallyDrop::new(self);
        let (task, world, kind, body) = this.open();
        require(!task.after_shutdown.get(), Law::Sched10, "a task ran that came after shutdown");
        MONITOR.note(Event::Began(kind.into()));
        world.perform(body, true, false);
        world.workers_gone.0.with(|_| ());
        MONITOR.note(Event::Ended);
    }

    fn run_in_series(self) -> Option<Self> {
        let task: *const Planned<'_> = self.0.cast().as_ptr();
        self.run();
        // SAFETY: as in `open`.
        let Planned { act, world, .. } = unsafe { &*task };
        let Act::Submit(_, body) = act else { unreachable!("only this act is a task") };
        let next = body.last().filter(|act| matches!(act, Act::Submit(Kind::Returned, _)))?;
        MONITOR.note(Event::Submits(spec::Kind::Cpu));
        world.get().map(|world| world.probe_of(next, false))
    }

    fn observe(event: scheduling::Event<'_>) {
        MONITOR.hear(event);
    }
}

impl Drop for Probe {
    fn drop(&mut self) {
        let (task, world, _, body) = self.open();
        let had_worker = task.from_worker.get() && !world.program.shuts_down();
        require(!had_worker, Law::Sched11, "a task was dropped that a worker could run");
        world.perform(body, false, task.after_shutdown.get());
        MONITOR.note(Event::Dropped);
    }
}

impl From<Kind> for spec::Kind {
    fn from(kind: Kind) -> Self {
        if kind == Kind::Blocking { Self::Blocking } else { Self::Cpu }
    }
}

fn require(holds: bool, law: Law, message: &str) {
    if !holds {
        monitor(|| Err(Violation::new(law.id(), message)));
    }
}

impl<'p> World<'p> {
    fn new(program: &'p Program) -> Self {
        let keep_alive = if program.keep_alive { Duration::from_secs(60) } else { Duration::MAX };
        let Program { core, max: max_size, retries, .. } = *program;
        let arrivals = |latch| program.count(|act| matches!(act, Act::Arrive(at) if *at == latch));
        let plan = |act| Planned {
            act,
            world: OnceCell::new(),
            submitted: Mark::default(),
            after_shutdown: Cell::new(false),
            from_worker: Cell::new(false),
            has_ended: Cell::new(false),
        };
        Self {
            program,
            scheduler: Scheduler::new(Config {
                max_size,
                keep_alive,
                retries,
                ..Config::new(core)
            }),
            tasks: program.acts().filter(|act| matches!(act, Act::Submit(..))).map(plan).collect(),
            latches: std::array::from_fn(|latch| Latch::new(arrivals(latch))),
            workers_gone: Mark::default(),
        }
    }

    fn perform(&self, acts: &[Act], may_wait: bool, mut after_shutdown: bool) {
        for act in acts {
            match act {
                Act::Submit(Kind::Returned, _) => {}
                Act::Submit(kind, _) => self.submit(act, *kind, after_shutdown),
                Act::Arrive(latch) => self.latches[*latch].arrive(),
                Act::Await(latch) if may_wait => self.latches[*latch].wait(),
                Act::Await(_) => {}
                Act::Idle => {
                    wait_until_idle();
                    MONITOR.note_rest(self.program.keep_alive);
                }
                Act::Shutdown => {
                    MONITOR.call(Event::ShutsDown, || self.scheduler.shutdown_and_wait());
                    if !self.scheduler.is_current() {
                        self.workers_gone.0.with_mut(|_| ());
                    }
                    after_shutdown = true;
                }
                Act::Close => MONITOR.call(Event::ShutsDown, || self.scheduler.shutdown()),
                Act::Race(threads) => {
                    race(threads.len(), |thread| {
                        self.perform(&threads[thread], true, after_shutdown)
                    });
                }
            }
        }
    }

    fn probe_of(&self, act: &Act, after_shutdown: bool) -> Probe {
        let task = self.tasks.iter().find(|it| ptr::eq(it.act, act)).expect("each task is planned");
        task.submitted.0.with_mut(|_| ());
        task.after_shutdown.set(after_shutdown);
        task.from_worker.set(self.scheduler.is_current());
        Probe(NonNull::from(task).cast())
    }

    fn submit(&self, act: &Act, kind: Kind, after_shutdown: bool) {
        let probe = self.probe_of(act, after_shutdown);
        MONITOR.call(Event::Submits(kind.into()), || match kind {
            Kind::Cpu => self.scheduler.submit(probe),
            Kind::Fair | Kind::Returned => self.scheduler.submit_fair(probe),
            Kind::Blocking => self.scheduler.submit_blocking(probe),
        });
    }
}

fn run(program: &Program, allows_stale_reads: bool) {
    thread::refuse_spawns(program.refusals);
    let world = World::new(program);
    world.tasks.iter().for_each(|task| _ = task.world.set(&world));
    MONITOR.start(program.core, program.max, allows_stale_reads);
    world.perform(&program.main, true, false);
    world.perform(&[Act::Idle], true, false);
    applied(Law::Sched1);
    let have_ended = world.tasks.iter().all(|task| task.has_ended.get());
    require(have_ended, Law::Sched1, "a task is neither run nor dropped");
    world.perform(&[Act::Shutdown], true, false);
    join_all();
    MONITOR.note_rest(program.keep_alive);
    MONITOR.stop();
}

pub(super) fn case(program: Program, options: Options) -> Case {
    let (name, search) = (format!("{program}{}", search_suffix(&options)), options.search);
    let options = if program.keep_alive { with_retirement(options) } else { options };
    Case::threads(name, options, move || {
        run(&program, search.has_weak_memory());
        Ok(())
    })
}

/// A worker that cannot retire yet tries again after each timeout, for as long as another thread
/// stalls. So its first try and one more may come at any step, and later ones wait until all is idle.
pub(super) fn with_retirement(mut options: Options) -> Options {
    options.max_timeouts = Some(2);
    options
}
