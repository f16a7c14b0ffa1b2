//! The state of a running program.
//!
//! It holds what can still bear on the future, and nothing about how it came about: no output, no
//! step count, and no clock unless the program reads one. So schedules meet again, and loops close.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::names::{Author, Site};
use super::shared::Shared;
use crate::job::{Attach, Call, Exception, JobId, Semantics, Tree};
use jobtree_eval::{Access, Answer, Closure, Context, Dispatcher, Entry, Machine, Value};

/// One moment of a program's run. Equal worlds have the same futures.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct World {
    /// The threads that have work, in the order of their ids.
    pub(crate) threads: Vec<(ThreadId, Shared<Thread>)>,
    pub(crate) coroutines: Vec<Option<Shared<Coroutine>>>,
    pub(crate) tree: Shared<Tree>,
    pub(crate) dispatchers: Shared<Dispatchers>,
    pub(crate) memory: Shared<Memory>,
    /// The exit status, once main has ended.
    pub(crate) exit: Option<u8>,
    /// Set if all threads that can step only spin. It follows from the other fields.
    pub(crate) spin: Option<Spin>,
}

/// What spinning threads wait for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Spin {
    /// None of them reads the clock, so only a timer can change anything.
    OnOthers,
    /// One reads the clock, so any millisecond can.
    OnClock,
}

impl World {
    pub(super) fn new(main: Machine, semantics: Semantics) -> World {
        // Only Kotlin has the looser attach.
        let attach = if semantics == Semantics::Kotlin { Attach::Kotlin } else { Attach::Strict };
        let main = Work::Evaluate(Code::new(main, Author::Main));
        World {
            threads: vec![(ThreadId::Main, Shared::new(Thread::new(main)))],
            coroutines: Vec::new(),
            tree: Shared::new(Tree::under(semantics, attach)),
            dispatchers: Shared::default(),
            memory: Shared::default(),
            exit: None,
            spin: None,
        }
    }

    /// Every job.
    pub fn tree(&self) -> &Tree {
        &self.tree
    }

    /// 0 if main has returned, 1 if it has thrown.
    pub fn exit(&self) -> Option<u8> {
        self.exit
    }

    /// What has reached the last resort, then what main threw.
    pub fn uncaught(&self) -> &[Arc<str>] {
        &self.memory.uncaught
    }

    pub(crate) fn thread(&self, id: ThreadId) -> &Thread {
        &self.threads[self.thread_index(id).expect("the thread has work")].1
    }

    pub(super) fn thread_index(&self, id: ThreadId) -> Result<usize, usize> {
        self.threads.binary_search_by_key(&id, |(id, _)| *id)
    }

    pub(crate) fn coroutine(&self, job: JobId) -> &Coroutine {
        self.coroutines[job.0 as usize].as_ref().expect("the job has been made")
    }

    pub(super) fn edit(&mut self, job: JobId) -> &mut Coroutine {
        self.coroutines[job.0 as usize].as_mut().expect("the job has been made").edit()
    }

    /// The wait that `ticket` was issued for, unless that is over.
    pub(crate) fn open_wait(&self, ticket: Ticket) -> Option<&Wait> {
        let waiter = self.coroutine(ticket.waiter);
        waiter.wait.as_ref().filter(|wait| waiter.serial == ticket.serial && wait.slot.is_none())
    }
}

/// One copy of each part of the worlds that a search stores. Far fewer parts differ than worlds do.
#[derive(Debug, Default)]
pub(crate) struct Parts {
    threads: FxHashSet<Shared<Thread>>,
    coroutines: FxHashSet<Shared<Coroutine>>,
    trees: FxHashSet<Shared<Tree>>,
    dispatchers: FxHashSet<Shared<Dispatchers>>,
    memories: FxHashSet<Shared<Memory>>,
}

impl Parts {
    /// Has `world` use these copies.
    pub fn share(&mut self, world: &mut World) {
        world.threads.iter_mut().for_each(|(_, thread)| thread.join(&mut self.threads));
        world.coroutines.iter_mut().flatten().for_each(|part| part.join(&mut self.coroutines));
        world.tree.join(&mut self.trees);
        world.dispatchers.join(&mut self.dispatchers);
        world.memory.join(&mut self.memories);
    }
}

/// Names a thread.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum ThreadId {
    /// The one that runs `main`, the event loop of `runBlocking`, and `Dispatchers.Main`.
    Main,
    /// A thread of Default or IO, which have as many as they have tasks. It is named for the job that
    /// its task is about, with the lowest number that is free.
    Pool(JobId, u32),
    /// One that empties a queue.
    Worker(Lane, u32),
}

/// A first-in, first-out queue of tasks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Lane {
    /// The main thread's.
    Main,
    /// The timer thread's (`DISP-2`).
    Timers,
    /// That of a view made by `limitedParallelism` (`DISP-8`).
    View(u32),
}

/// A thread is the work that it still owes.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Thread {
    /// The next item is last.
    pub stack: Vec<Work>,
    /// The Unconfined queue, while a loop is open (`DISP-4`).
    pub unconfined: Option<VecDeque<Resume>>,
}

impl Thread {
    pub(super) fn new(work: Work) -> Thread {
        Thread { stack: vec![work], unconfined: None }
    }

    pub fn next(&self) -> &Work {
        self.stack.last().expect("a thread with no work is removed")
    }

    /// The innermost code that is running.
    pub fn code(&self) -> Option<&Code> {
        self.stack.iter().rev().find_map(|work| match work {
            Work::Evaluate(code) => Some(&**code),
            _ => None,
        })
    }
}

/// One item of a thread's work. Each is done by the rule of the same name.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Work {
    /// Runs the program's code up to its next request.
    Evaluate(Shared<Code>),
    /// A request that touches what other threads can see, in one step.
    Access(Box<Access>),
    /// Makes and starts a root coroutine, for `suspend fun main`.
    EnterRoot(Box<(Entry, Context, Closure)>),
    /// An operation on the Job tree.
    Call(Call, Then),
    /// Answers the code below. It takes no step.
    Answer(Answer),
    /// Main has ended.
    Exit(Option<Exception>),

    /// Throws into the code below unless the job is active.
    EnsureActive(JobId),
    /// Makes a scope's job.
    Open(JobId, Closure),
    /// Begins the block of a scope that has been attached.
    Enter(JobId),
    /// Lies under a scope's block until that first suspends. It takes no step.
    Entered(JobId),
    /// Hands a scope's result to its caller.
    Return { scope: JobId, in_place: bool },
    /// The main thread runs its queue until this root is done. Then the event loop closes.
    Block { root: JobId, entry: Entry, closed: bool },

    /// `join` or `await` looks whether it need wait at all.
    Look(JobId, Waiting),
    /// Begins a suspension.
    Begin(JobId, Waiting),
    /// Registers the suspension with its own job, or with the input that has this index.
    Listen(JobId, Option<u32>),
    /// Suspends, unless the slot has been filled meanwhile.
    Suspend(JobId),
    /// `yield`, after its check.
    Yield(JobId),

    /// Hands a coroutine to its dispatcher.
    Dispatch(Resume, Unqueued),
    /// Runs a coroutine on this thread.
    Resume(Resume),
    /// Takes the next task of the Unconfined queue, or closes the loop.
    Loop,
    /// Takes the next task of a queue, or retires. It has run this many in a row.
    Drain(Lane, u8),
    /// Puts a worker back on the dispatcher under its view.
    Redispatch(Lane),

    /// Sets a timer.
    Set(i64, Alarm),
    /// A timer goes off.
    Ring(Alarm),
    /// `Thread.sleep`, until an [`Alarm::Wake`] takes this away.
    Asleep,

    /// Looks for a coroutine's exception handler.
    Report(JobId, Exception),
    /// Gives an exception to the last resort.
    LastResort(Exception),

    /// Lies under an `await` or `awaitAll`, whose resume looks for a value. It takes no step.
    Salvage(Waiting),
    /// Ends a body that threw a cancellation: with that, or with a failure if nobody cancelled it.
    EndIfCancelled(JobId, Exception),
    /// Notes that `cancelChildren` is going to cancel this job.
    Doom(JobId),
    /// Makes sure that a timeout has cancelled this job, and goes on to its children.
    Sweep(JobId, Exception),
}

/// What follows a call on the Job tree.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Then {
    /// Nothing.
    Continue,
    /// The code below gets the reply.
    Reply,
    /// As `Reply`. The first step also stores this value, if it ends the job's body.
    Complete(JobId, Value),
    /// Each job in the reply is cancelled.
    CancelEach(Option<Exception>),
    /// Nothing: the call is the end of this coroutine's body.
    BodyEnded(JobId),
}

/// Running or suspended code of the program.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Code {
    pub machine: Machine,
    /// Names the next thing that it makes.
    pub site: Site,
}

impl Code {
    pub(super) fn new(machine: Machine, author: Author) -> Shared<Code> {
        Shared::new(Code { machine, site: Site { author, made: 0 } })
    }
}

/// What a job has beyond the tree. A bodiless job uses only `result`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Coroutine {
    /// While its body is not running: that code, and the rest of the call that it is in.
    pub parked: Vec<Work>,
    pub wait: Option<Wait>,
    /// Tells the present wait from earlier ones that a handler or timer may still refer to.
    pub serial: u32,
    /// How its body ended, if somebody may ask.
    pub result: Option<Answer>,
}

/// A suspension.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Wait {
    pub on: Waiting,
    /// How many inputs have yet to report.
    pub missing: u32,
    /// Filled only between the start of a wait and its [`Work::Suspend`]. Later, filling it ends the wait.
    pub slot: Option<Answer>,
}

/// What a coroutine waits for.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Waiting {
    /// `delay`, for this long.
    Delay(i64),
    /// `awaitCancellation`, or a `delay` with no end.
    Cancellation,
    /// `join`
    Join(JobId),
    /// `await`
    Await(JobId),
    /// `awaitAll`
    AwaitAll(Arc<[JobId]>),
    /// A scope that it called.
    Scope(JobId),
    /// Its turn, after `yield`.
    Turn,
}

impl Waiting {
    /// The jobs that it listens to.
    pub fn inputs(&self) -> &[JobId] {
        match self {
            Waiting::Join(job) | Waiting::Await(job) => std::slice::from_ref(job),
            Waiting::AwaitAll(jobs) => jobs,
            _ => &[],
        }
    }
}

/// The right to fill the slot of one suspension.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Ticket {
    pub waiter: JobId,
    pub serial: u32,
}

/// A coroutine that is to begin or go on.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Resume {
    pub job: JobId,
    /// What its suspension gives. There is none at the start of a body.
    pub answer: Option<Answer>,
    pub check: Check,
}

/// What a cancellation replaces when a coroutine is about to run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Check {
    Nothing,
    /// A value, or the whole body (`CAN-4`, `START-1`).
    Value,
    /// Even an exception (`EXC-8` c).
    Anything,
}

/// The [`Check`] that applies instead if Unconfined runs the coroutine without queueing it.
pub(crate) type Unqueued = Check;

/// Queues and timers.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Dispatchers {
    /// The queues that are in use.
    pub lanes: BTreeMap<Lane, Queue>,
    /// In the order in which they go off.
    pub timers: VecDeque<Timer>,
    /// The event loop that takes tasks.
    pub event_loop: Option<Dispatcher>,
    /// Tasks of event loops that have ended, until an [`Alarm::Handover`].
    pub leftovers: Vec<Resume>,
    /// It stays at zero if the program never reads it.
    pub now: i64,
    /// The `runTest` that is under way.
    pub test: Option<Box<Test>>,
    /// The clock of the latest test. It too stays at zero if the program never reads it.
    pub test_time: i64,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Test {
    pub root: JobId,
    /// How much real time it may take.
    pub timeout: i64,
    /// Those on the test's own clock, in the order in which they go off.
    pub timers: VecDeque<Timer>,
    /// What would have reached the last resort.
    pub kept: Vec<Exception>,
    /// Once its real time is up: the error that it will throw, and the cancellation that it got.
    pub timed_out: Option<(Exception, Exception)>,
}

impl Test {
    pub(super) fn new(root: JobId, timeout: i64) -> Test {
        Test { root, timeout, timers: VecDeque::new(), kept: Vec::new(), timed_out: None }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Queue {
    pub tasks: VecDeque<Work>,
    pub workers: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Timer {
    pub left: i64,
    pub alarm: Alarm,
}

/// What a timer does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Alarm {
    /// Ends a `delay`.
    Delay(Ticket),
    /// Cancels a timeout's scope.
    Timeout(JobId),
    /// Cancels a test that has used up its real time.
    TestTimeout(JobId),
    /// Ends a `Thread.sleep`.
    Wake(ThreadId),
    /// Gives the timer thread the tasks of event loops that have ended.
    Handover,
}

/// What the program keeps outside its coroutines.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Memory {
    pub globals: BTreeMap<u32, Value>,
    pub cells: BTreeMap<u32, Value>,
    /// What the program has added to suppressed lists, each after so many of the tree's additions.
    pub suppressed: BTreeMap<Exception, Vec<(usize, Exception)>>,
    pub uncaught: Vec<Arc<str>>,
}
