//! Coroutines, dispatchers and timers as a small-step machine over the Job tree.
//!
//! This is the spec's host for the evaluator of [programs](jobtree_eval). A [`World`] is one moment of
//! a run. [`Model::choices`] lists what may happen next, and [`Model::step`] does one of those things
//! atomically and names the laws that it applies. That choice is the only nondeterminism.
//!
//! | File | Rules for |
//! |---|---|
//! | `transition` | running code, and carrying out the Job machine's effects |
//! | `requests` | what each call of the library consists of |
//! | `builders` | making coroutines and scopes, and returning from them (CTX, START, CAN-7 to CAN-10) |
//! | `wait` | suspending, and each thing that can be waited for (CAN-5, CAN-6, CAN-11, CAN-12, LOCK, CHAN, SEL, CONT) |
//! | `objects` | what threads share outside the Job tree |
//! | `dispatch` | where and when a coroutine runs (DISP, CAN-4) |
//! | `nested_blocking` | a `runBlocking` inside another (DISP-9) |
//! | `timers` | the clock (DISP-2) |
//! | `spinning` | the clock, while threads wait in busy loops |
//! | `test_scheduler` | `runTest` and its own clock |
//! | `exceptions` | exception objects, handlers and the last resort (EXC-6, EXC-7) |
//! | `safeguards` | where Rust's semantics depart from all these (RUST-9 to RUST-12) |

mod builders;
mod cancel_children;
mod dispatch;
mod erased;
mod event;
mod exceptions;
mod hang;
pub(crate) mod names;
mod nested_blocking;
mod objects;
mod requests;
mod safeguards;
mod shared;
mod spinning;
pub(crate) mod state;
mod test_scheduler;
mod timers;
mod transition;
pub(crate) mod wait;

pub use builders::plus;
pub(crate) use dispatch::Route;
pub use event::{Entry, Event, Log, Loss};
pub use hang::{Hang, JobStatus, Landmark, Obstacle, Stuck};
pub use names::{CodeId, Form, Origin, ScopeForm};
pub use state::{QueueId, ThreadId, World};
pub use wait::Awaited;

use rustc_hash::FxHashSet;

use crate::job::{Attach, JobId, Semantics, Tree};
use jobtree_eval::tree::Operation;
use jobtree_eval::{self as eval, Access, Fault, Machine, Position, Program};
use names::Names;
use state::{Spin, Work};

/// Orders that Kotlin happens to keep, and that the model may be told not to assume.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Freedom {
    /// A dispatcher may take any task of its queue, not only the oldest.
    pub any_order: bool,
    /// Computation takes time: a timer may go off at any step after it is set. Otherwise the clock
    /// moves only when nothing else can, or when threads only spin.
    pub any_timing: bool,
}

/// Something that may happen next.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Choice {
    /// A thread takes its next step. If that is to take a task, it takes the one with this index.
    /// If it is to draw a random number, this is the number.
    Thread(ThreadId, u32),
    /// The clock moves on to the next timer.
    Tick,
    /// The clock moves on by one millisecond, for a loop that polls it.
    Millisecond,
    /// Under [`Freedom::any_timing`], the timer with this index goes off.
    Timer(u32),
}

/// The rules, for one program. Worlds belong to the model that made them.
#[derive(Debug)]
pub struct Model<'p> {
    program: &'p Program,
    freedom: Freedom,
    pub(crate) semantics: Semantics,
    /// Under Kotlin's semantics, see [`Tree::with_one_step_completion`].
    pub(crate) has_one_step_completion: bool,
    /// Whether the program reads the wall clock. If not, worlds leave out the time.
    pub(crate) keeps_time: bool,
    /// The same for the clock of `runTest`.
    keeps_test_time: bool,
    /// Whether each step finds out if the threads only spin. That is costly, so a search turns it
    /// on only once it has met a loop that holds up the clock.
    pub(crate) looks_for_spins: bool,
    /// A cache: each of these threads is known not to spin in the world beside it.
    not_spinning: FxHashSet<(ThreadId, World)>,
    pub(crate) names: Names,
}

impl<'p> Model<'p> {
    /// The model of `program`.
    pub fn new(program: &'p Program, freedom: Freedom) -> Self {
        Model {
            program,
            freedom,
            semantics: Semantics::Kotlin,
            has_one_step_completion: true,
            keeps_time: program.asks(Operation::Now),
            keeps_test_time: program.asks(Operation::TestTime),
            looks_for_spins: false,
            not_spinning: FxHashSet::default(),
            names: Names::default(),
        }
    }

    /// The program.
    pub fn program(&self) -> &'p Program {
        self.program
    }

    /// The orders that the model does not assume.
    pub fn freedom(&self) -> Freedom {
        self.freedom
    }

    /// The world in which main is about to begin.
    pub fn start(&self) -> World {
        let tree = match self.semantics {
            Semantics::Rust => Tree::under(Semantics::Rust, Attach::Strict),
            _ if self.has_one_step_completion => {
                Tree::new(Attach::Kotlin).with_one_step_completion()
            }
            _ => Tree::new(Attach::Kotlin),
        };
        World::new(Machine::main(self.program), tree)
    }

    /// Replaces `choices` with all that may happen next. With none, the program has ended or never will.
    pub fn choices(&self, world: &World, choices: &mut Vec<Choice>) {
        choices.clear();
        if world.exit.is_some() {
            return;
        }
        for (id, thread) in &world.threads {
            let ways = self.ways_to_do(world, thread.next());
            choices.extend((0..ways).map(|task| Choice::Thread(*id, task)));
        }
        let timers = world.dispatchers.timers.len() as u32;
        if self.freedom.any_timing {
            choices.extend((0..timers).map(Choice::Timer));
        } else if timers > 0 && (choices.is_empty() || world.spin == Some(Spin::OnOthers)) {
            choices.push(Choice::Tick);
        }
        if world.spin == Some(Spin::OnClock) {
            choices.push(Choice::Millisecond);
        }
        // Bare statements end only once nothing else can happen.
        if choices.is_empty()
            && let Work::Block { root, .. } = *world.thread(ThreadId::Main).next()
            && world.tree[root].phase.is_final()
        {
            choices.push(Choice::Thread(ThreadId::Main, 0));
        }
    }

    /// In how many ways a thread can do `work` now. With none, it is blocked.
    fn ways_to_do(&self, world: &World, work: &Work) -> u32 {
        let tasks = |queue_id| self.next_tasks(world, queue_id).count() as u32;
        match *work {
            Work::Asleep => 0,
            Work::Access(ref request) if let Access::Choose(bound) = **request => bound as u32,
            Work::Drain(queue_id, _) => tasks(queue_id).max(1),
            Work::Block { entry: eval::Entry::Test { .. }, .. } => {
                tasks(QueueId::Main).max(test_scheduler::can_go_on(world).into())
            }
            Work::Block { closed: true, .. } => tasks(QueueId::Main).max(1),
            Work::Block { root, entry, .. } if builders::closes(world, root, entry) => 1,
            Work::Block { .. } => tasks(QueueId::Main),
            Work::ShareLoop(root) => {
                tasks(QueueId::Main).max(world.tree[root].phase.is_final().into())
            }
            _ => 1,
        }
    }

    /// Takes one step. `choice` must be among the world's [`choices`](Self::choices).
    ///
    /// # Errors
    /// If the program does something outside the subset, or passes a limit of the evaluator.
    pub fn step(&mut self, world: &mut World, choice: Choice, log: &mut Log) -> Result<(), Fault> {
        world.spin = None;
        transition::take(self, world, choice, log)?;
        if self.looks_for_spins {
            world.spin = self.spin_of(world, &mut log.effort);
        }
        Ok(())
    }

    /// The call that made a job.
    pub fn origin(&self, job: JobId) -> &Origin {
        self.names.origin(job)
    }

    /// Where a coroutine's body stands, whether it is suspended or running.
    fn position(&self, world: &World, job: JobId) -> Option<Position> {
        let running = world.threads.iter().flat_map(|(_, thread)| &thread.stack);
        world.coroutine(job).parked.iter().chain(running).find_map(|work| match work {
            Work::Evaluate(code) if code.id() == CodeId::Body(job) => {
                Some(code.machine.position(self.program))
            }
            _ => None,
        })
    }

    /// A coroutine's own context: the one that it was made in, and its job (`CTX-3`).
    fn context_of(&self, job: JobId) -> eval::Context {
        let Origin { form, context, .. } = self.origin(job);
        match form {
            _ if form.is_hidden() => context.clone(),
            _ => builders::with(context, eval::Element::Job(self.names.handle(job))),
        }
    }
}
