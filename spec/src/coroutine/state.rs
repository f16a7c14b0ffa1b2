//! The state of a running program.
//!
//! A state holds only what can affect the future: no output, no step count, and no clock unless the
//! program reads one. So different schedules reach equal states, and an endless loop is a cycle of states.

use std::collections::{BTreeMap, VecDeque};
use std::ops::Bound;
use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::erased::{DynEq, Erased};
use super::names::{CodeId, Site};
use super::shared::Shared;
use super::wait::{HookCall, Suspension, Ticket, Wait};
use crate::job::{Call, Exception, JobId, Tree};
use jobtree_eval::{Access, Answer, Cell, Closure, Context, Dispatcher, Entry, Machine, Value};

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
    pub(super) fn new(main: Machine, tree: Tree) -> World {
        let main = Work::Evaluate(Code::new(main, CodeId::Main));
        World {
            threads: vec![(ThreadId::Main, Shared::new(Thread::new(main)))],
            coroutines: Vec::new(),
            tree: Shared::new(tree),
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

    /// There are few threads, so a scan is faster than a binary search.
    pub(super) fn thread_index(&self, id: ThreadId) -> Option<usize> {
        self.threads.iter().position(|(other, _)| *other == id)
    }

    pub(crate) fn coroutine(&self, job: JobId) -> &Coroutine {
        self.coroutines[job.0 as usize].as_ref().expect("the job has been made")
    }

    pub(super) fn edit(&mut self, job: JobId) -> &mut Coroutine {
        self.coroutines[job.0 as usize].as_mut().expect("the job has been made").edit()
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
    /// Replaces each part of `world` with the stored copy, and stores the parts that are new.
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
    /// A thread of Default or IO, where each task gets a thread. It is named by the job of its task, and
    /// by the lowest number that is free.
    Pool(JobId, u32),
    /// A thread that runs the tasks of a queue.
    Worker(QueueId, u32),
}

/// Names a first-in, first-out queue of tasks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum QueueId {
    /// The main thread's.
    Main,
    /// The timer thread's (`DISP-2`).
    Timers,
    /// That of a view made by `limitedParallelism` (`DISP-8`).
    View(u32),
}

/// A thread, as the work that it has yet to do.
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

/// One item of a thread's work. Each takes one step, unless it says otherwise.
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
    /// Marks a scope whose block, above it on the stack, has not yet suspended. It takes no step.
    Entered(JobId),
    /// Hands a scope's result to its caller.
    Return { scope: JobId, in_place: bool },
    /// The main thread runs its queue until this root is done. Then the event loop closes.
    Block { root: JobId, entry: Entry, closed: bool },
    /// Makes and starts the root of a nested `runBlocking`.
    EnterNested(Box<(Context, Closure)>),
    /// Such a call runs the next task of the main thread's queue, or waits for one or for its root.
    ShareLoop(JobId),
    /// Such a call returns if its root is final.
    LeaveLoopIfFinal(JobId),

    /// Begins a wait of this coroutine, unless a source is ready.
    Attempt(JobId, Wait),
    /// Begins a wait of this coroutine.
    Begin(JobId, Wait),
    /// A source of a wait registers this ticket.
    Register(Ticket),
    /// Suspends, unless the slot has been filled meanwhile.
    Suspend(JobId),
    /// A wait whose slot has been filled, kept for when its waiter resumes. `giver` is the index of the
    /// source that handed over a value. It takes no step.
    EndOfWait { wait: Wait, giver: Option<u32> },
    /// Opens a latch, and answers the code below.
    OpenLatch(Cell),
    /// Runs a channel's hook.
    CallHook(Box<HookCall>),
    /// Answers the code below, unless a hook has thrown this. It takes no step.
    AnswerUnlessThrown(Answer, Option<Exception>),
    /// `yield`, after its check for cancellation.
    Yield(JobId),

    /// Hands a coroutine to its dispatcher. If Unconfined runs the coroutine without queueing it, this
    /// [`Check`] applies in place of the resume's own.
    Dispatch(Resume, Check),
    /// Runs a coroutine on this thread.
    Resume(Resume),
    /// Runs the task that this coroutine has with the program's own dispatcher.
    RunTask(JobId),
    /// Takes the next task of the Unconfined queue, or closes the loop.
    Loop,
    /// A worker, which has run this many tasks in a row, takes the next task of its queue or retires.
    Drain(QueueId, u8),
    /// Puts a worker back on the dispatcher under its view.
    Redispatch(QueueId),

    /// Sets a timer.
    SetTimer(i64, TimerAction),
    /// A timer goes off.
    FireTimer(TimerAction, Lateness),
    /// `Thread.sleep`, until an [`TimerAction::Wake`] takes this away.
    Asleep,

    /// Looks for a coroutine's exception handler.
    Report(JobId, Exception),
    /// Gives an exception to the last resort.
    LastResort(Exception),

    /// Ends a body with the cancellation that it threw, or with a failure if nobody cancelled its job.
    EndIfCancelled(JobId, Exception),
    /// Notes that `cancelChildren` is going to cancel this job.
    AnnounceCancel(JobId),
    /// Makes sure that a timeout has cancelled this job, and goes on to its children.
    SpreadTimeout(JobId, Exception),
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
    /// The children in the reply are cancelled: all, or from where an earlier list left off.
    CancelChildren { parent: JobId, cause: Option<Exception>, from: Bound<JobId> },
    /// Nothing, unless a handler throws (`JOB-8`): the call is the end of this coroutine's body.
    BodyEnded(JobId),
}

/// Running or suspended code of the program.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Code {
    pub machine: Machine,
    /// Which code this is, and how many things it has made.
    pub site: Site,
}

impl Code {
    pub(super) fn new(machine: Machine, id: CodeId) -> Shared<Code> {
        Shared::new(Code { machine, site: Site { code: id, made: 0 } })
    }

    pub fn id(&self) -> CodeId {
        self.site.code
    }
}

/// What a job has beyond the tree. A bodiless job uses only `result`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Coroutine {
    /// While its body is not running: that code, and the rest of the call that it is in.
    pub parked: Vec<Work>,
    pub suspension: Option<Suspension>,
    /// Goes up when a wait ends and leaves a [`Ticket`] behind, so that the ticket fits no later wait.
    pub serial: u32,
    /// How its body ended, if the program can ask for that.
    pub result: Option<Answer>,
    /// Whether a timeout has given its body an extra turn (`RUST-12`).
    pub is_overdue: bool,
    /// Whether it is queued, and such a turn may run it before the tasks ahead of it.
    pub may_overtake: bool,
    /// Its next turn, while the program's own dispatcher has that as a task.
    pub task: Option<Box<Resume>>,
    /// How many tasks it has given to such a dispatcher.
    pub dispatches: u32,
}

/// A coroutine that is to begin or go on.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Resume {
    pub job: JobId,
    /// What its suspending call returns or throws. None at the start of a body.
    pub answer: Option<Answer>,
    pub check: Check,
}

/// The check for cancellation just before a coroutine runs, by what a cancellation may replace.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Check {
    Nothing,
    /// A value, or the whole body (`CAN-4`, `START-1`).
    Value,
    /// Even an exception (`EXC-8` c).
    Anything,
}

/// Queues and timers.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Dispatchers {
    /// The queues that are in use.
    pub queues: BTreeMap<QueueId, Queue>,
    /// In the order in which they go off.
    pub timers: VecDeque<Timer>,
    /// The event loop of the `runBlocking` or `runTest` that is under way.
    pub event_loop: Option<Dispatcher>,
    /// Tasks of event loops that have ended, until an [`TimerAction::Handover`].
    pub leftovers: Vec<Resume>,
    /// The wall clock. It stays at zero if the program never reads it.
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
    /// The timers on the test's own clock, in the order in which they go off.
    pub timers: VecDeque<Timer>,
    /// The exceptions that would have reached the last resort.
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
    /// Milliseconds until it is due.
    pub left: i64,
    pub action: TimerAction,
}

/// What has happened to a timer in the main thread's queue. With both, it goes off even if its loop
/// ends first (`DISP-9`).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Lateness {
    /// The loop has taken or queued a task since the timer came due.
    pub is_noticed: bool,
    /// The clock has moved on from its deadline.
    pub is_overdue: bool,
}

/// What a timer does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum TimerAction {
    /// Signals the source that holds this ticket.
    Signal(Ticket),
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
    pub objects: BTreeMap<u32, Erased<dyn DynEq>>,
    /// What `addSuppressed` has added to each exception, with how many the Job tree had added by then.
    pub suppressed: BTreeMap<Exception, Vec<(usize, Exception)>>,
    pub uncaught: Vec<Arc<str>>,
}
