//! An execution in a sandbox, which takes one step at a time and can go back to an earlier state.

use std::cell::{Cell, RefCell};
use std::hash::{Hash, Hasher};
use std::panic::catch_unwind;

use rustc_hash::FxHasher;

use super::key;
use crate::clock::{MAX_THREADS, ThreadSet};
use crate::execution::{Driver, Execution, Intent, with};
use crate::fingerprint::{Fingerprint, RaceClocks};
use crate::model::touched::Touched;
use crate::report::Statistics;
use crate::rewind::{self, Sandbox, Snapshot};
use crate::schedule::{Choice, Schedule};
use crate::step::{Dependence, Features, ObjectId, Rule, Step};
use crate::threads;

thread_local! {
    /// The steps that led to the current state. The execution keeps only the last, to stay small.
    static PATH: RefCell<Vec<Taken>> = const { RefCell::new(Vec::new()) };
    /// The object that the thread which paused last is about to access, or 0 if it did not say.
    static INTENDED: Cell<ObjectId> = const { Cell::new(0) };
}

#[derive(Clone, Copy)]
struct Taken {
    choice: Choice,
    /// The thread of the step before, if it could have gone on.
    preempted: Option<usize>,
}

/// The driver of an execution in a sandbox. A thread pauses before each step, and as a phase ends.
pub struct Snapshots;

impl Driver for Snapshots {
    fn max_threads(&self) -> usize {
        MAX_THREADS
    }

    fn await_step(&self, intent: Intent) -> Option<usize> {
        INTENDED.set(match intent {
            Intent::Load(atomic, _) | Intent::Write(atomic, _) | Intent::Cas { atomic, .. } => {
                atomic.id()
            }
            Intent::Internal(object) => object,
            Intent::Other | Intent::PinOrUnpin | Intent::Defer => 0,
        });
        rewind::pause();
        None
    }

    fn schedule(&self, _: &Execution) -> Schedule {
        Schedule { choices: rewind::outside_sandbox(path), loom_execution: None }
    }

    fn became_solo(&self) {
        rewind::pause();
    }
}

/// What a thread of the sandbox runs.
pub fn run_thread(thread: usize) {
    let run = || if thread == 0 { threads::run_main() } else { threads::run_spawned(thread) };
    if catch_unwind(run).is_err() {
        with(|execution| execution.fail(format!("thread {thread} unwound to its end")));
    }
}

pub fn path() -> Vec<Choice> {
    PATH.with_borrow(|path| path.iter().map(|taken| taken.choice).collect())
}

pub struct Machine<'a> {
    sandbox: &'a mut Sandbox,
    fingerprint: Fingerprint,
    max_steps: usize,
    /// What the last step accessed.
    pub touched: Touched,
    /// What the steps so far have used and met, on any path.
    pub features: Features,
    pub met: Statistics,
    /// The state as of the last step.
    pub now: Status,
}

#[derive(Clone, Copy, Default)]
pub struct Status {
    /// How many steps have been taken.
    pub depth: usize,
    /// How many threads have been started.
    pub threads: usize,
    /// The thread that took the last one.
    pub current: usize,
    /// The threads that can take the next. It is empty once the phase has ended.
    pub ready: ThreadSet,
    /// Whether a racer is blocked, and whether any thread but thread 0 is not a racer or has started one.
    pub racer_waits: bool,
    pub has_helpers: bool,
    has_returned: bool,
    objects: [ObjectId; MAX_THREADS],
}

/// Tells roughly which step a thread takes next: the thread, its stack pointer and the step's object.
pub type Place = (usize, usize, ObjectId);

/// A thread's place, and a hash of the places of the other threads that are ready.
pub type Situation = (Place, u64);

/// A state that the machine can go back to.
#[derive(Default)]
pub struct Saved {
    snapshot: Snapshot,
    pub status: Status,
}

impl<'a> Machine<'a> {
    /// Runs the scenario up to its first step.
    pub fn start(sandbox: &'a mut Sandbox) -> Self {
        PATH.with_borrow_mut(Vec::clear);
        let max_steps = with(|execution| execution.options.max_steps.into());
        let (fingerprint, touched, features, met, now) = Default::default();
        let mut machine = Self { sandbox, fingerprint, max_steps, touched, features, met, now };
        machine.resume(0);
        machine
    }

    /// Takes a step. It fails the execution if there have been too many.
    pub fn take(&mut self, choice: Choice) -> Step {
        let Status { current, ready, depth, .. } = self.now;
        let preempted = Some(current).filter(|&it| it != choice.thread && ready.contains(it));
        PATH.with_borrow_mut(|path| path.push(Taken { choice, preempted }));
        if depth == self.max_steps {
            self.fail(path());
        }
        self.now.depth += 1;
        with(|execution| {
            execution.forget_steps();
            execution.next_age = choice.age;
            // A thread that starts opens its own step.
            if self.sandbox.is_paused(choice.thread) {
                execution.begin_step(choice.thread);
            }
        });
        self.resume(choice.thread).expect("it took a step")
    }

    /// If a phase has ended, runs on to the first step of the next, or to the end of the scenario.
    pub fn leave_phase(&mut self) {
        while self.now.ready.is_empty() && self.sandbox.is_paused(0) {
            self.resume(0);
        }
    }

    fn resume(&mut self, thread: usize) -> Option<Step> {
        self.sandbox.resume(thread);
        self.now.objects[thread] = INTENDED.take();
        with(|execution| {
            self.touched = std::mem::take(&mut execution.memory.touched);
            self.features = self.features.with(execution.memory.features);
            self.met.read_stale_value |= execution.memory.has_read_stale;
            self.met.held_back_timeout |= execution.has_held_back_timeout;
            let threads = &execution.threads;
            let mut others = (1..threads.count()).map(|it| &threads[it]);
            self.now = Status {
                threads: threads.count(),
                current: threads.current,
                ready: if execution.is_solo() { ThreadSet::NONE } else { threads.ready },
                racer_waits: others.clone().any(|it| it.is_racer && it.waiting.is_some()),
                has_helpers: others.any(|it| !it.is_racer || it.spawner != 0),
                has_returned: execution.has_returned,
                ..self.now
            };
            execution.steps.last().copied()
        })
    }

    pub fn place(&self, thread: usize) -> Place {
        (thread, self.sandbox.stack_pointer(thread), self.now.objects[thread])
    }

    pub fn situation(&self, thread: usize) -> Situation {
        let mut others = FxHasher::default();
        let ready = self.now.ready - ThreadSet::only(thread);
        ready.iter().for_each(|other| self.place(other).hash(&mut others));
        (self.place(thread), others.finish())
    }

    /// Makes this the first state of the search.
    pub fn seal(&mut self) {
        self.sandbox.seal();
        with(|execution| execution.memory.is_searched_by_states = true);
    }

    /// Fails with the reason if the machine can no longer go back.
    pub fn check(&self) -> Result<(), &'static str> {
        // The end of a scenario is where it hands out its results.
        if self.now.has_returned {
            Err("a thread outlives the scenario")
        } else {
            self.sandbox.check()
        }
    }

    /// The key of this state, if the steps from here use only these features.
    pub fn key(&mut self, features: Features, rules: &Dependence) -> u128 {
        let print = &mut self.fingerprint;
        with(|execution| key::describe(execution, features, rules, print));
        let (bytes, pointers) = self.sandbox.observe();
        if rules.heeds(Rule::KeyBytes) {
            print.add(bytes);
        }
        print.add(pointers.map(<*mut u8>::addr));
        print.key(rules.heeds(Rule::KeyClocks))
    }

    /// Lets the machine go back from a state that needs no key.
    pub fn observe(&mut self) {
        self.sandbox.observe();
    }

    /// Those of the state whose key was taken last.
    pub fn race_clocks(&mut self) -> &mut RaceClocks {
        &mut self.fingerprint.clocks
    }

    /// Saves the state whose key was taken last.
    pub fn save(&self, saved: &mut Saved) {
        self.sandbox.save(&mut saved.snapshot);
        saved.status = self.now;
    }

    /// Goes back to a state on the path to this one.
    ///
    /// # Safety
    /// This machine saved it, and has taken no step since it last took a key, observed or went back.
    pub unsafe fn restore(&mut self, saved: &Saved) {
        // SAFETY: invariant 4: the execution is borrowed only inside `with`. Only `finish` unseals.
        unsafe { self.sandbox.restore(&saved.snapshot) };
        self.now = saved.status;
        PATH.with_borrow_mut(|path| path.truncate(self.now.depth));
    }

    /// The path here, with `thread` frozen where it was last preempted, or else before its next step.
    pub fn path_freezing(&self, thread: usize) -> Vec<Choice> {
        let preemption = PATH.with_borrow(|path| {
            let last = path
                .iter()
                .rposition(|it| it.choice.thread == thread || it.preempted == Some(thread));
            last.filter(|&last| path[last].choice.thread != thread)
        });
        let mut choices = path();
        match preemption {
            Some(index) => choices[index].freeze = true,
            None => choices.push(Choice { freeze: true, ..Choice::of(thread) }),
        }
        choices
    }

    /// Ends the search with a schedule that fails.
    pub fn fail(&self, choices: Vec<Choice>) -> ! {
        PATH.set(choices.into_iter().map(|choice| Taken { choice, preempted: None }).collect());
        with(|execution| execution.fail("the schedule is to be replayed".to_owned()))
    }

    /// Fails with the path here, and then its steps from `depth` on over and over.
    pub fn fail_with_cycle(&self, depth: usize) -> ! {
        let path = path();
        let choices = path.iter().chain(path[depth..].iter().cycle());
        self.fail(choices.take(self.max_steps).copied().collect())
    }

    /// Runs the scenario to its end, so that it gives back what it took from outside the sandbox.
    pub fn finish(mut self) {
        self.sandbox.unseal();
        self.leave_phase();
        while let Some(thread) = self.now.default_thread() {
            self.take(Choice::of(thread));
            self.leave_phase();
        }
    }
}

impl Status {
    /// The thread that runs next if none is preempted.
    pub fn default_thread(&self) -> Option<usize> {
        Some(self.current).filter(|&it| self.ready.contains(it)).or(self.ready.first())
    }
}
