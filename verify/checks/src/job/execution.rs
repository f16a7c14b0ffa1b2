//! Performs a scenario's operations on the checked build of the Job, and records their history.
//!
//! The jobs are *scripted*: they have no coroutine, and the scenario says when each body ends.
//!
//! The threads of an execution share one OS thread, and the checkers do not see the `std` lock here.
//! So that lock adds no synchronisation, but it must never be held across a step of the runtime.

use std::fmt;
use std::sync::{Arc, Mutex, MutexGuard};

use jobtree_checked::inspect::{self, Request};
use jobtree_checked::sys::thread;
use jobtree_checked::{DisposableHandle, Exception, ExceptionKind, Job, JobKind, Semantics};
use jobtree_engines::{History, Recorder, Violation, race};
use jobtree_spec::Law;
use jobtree_spec::job::check::Scenario;
use jobtree_spec::job::{
    self as spec, Callback, Event, HandlerId, JobId, Kind, Op, Query, Recipe, Reply, Seen, Trigger,
};

use jobtree_harness::applied;

/// Which threads hold the handles of jobs and handlers during the race.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Handles {
    /// Thread 0 holds them all, and lends them.
    Kept,
    /// As `Kept`, and it has allocated the list of each job that it made. Otherwise a search has to
    /// tell apart which thread did that, and which tried to.
    KeptWithLists,
    /// Each racing thread holds only those that it uses, and drops each after its last use.
    Dropped,
    /// As `Dropped`, but thread 0 holds on to `j0`.
    RootKept,
    /// As `RootKept`, and each racing thread is a worker, which removes finished children in batches.
    InSeries,
}

impl Handles {
    pub fn are_lent(self) -> bool {
        matches!(self, Self::Kept | Self::KeptWithLists)
    }
}

/// An event, as a trace shows it.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Line(pub Event);

impl fmt::Debug for Line {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let text = self.0.to_string();
        let verb = ["calls", "returns"].iter().find_map(|verb| text.strip_prefix(verb));
        f.write_str(verb.unwrap_or(&text).trim_start())
    }
}

/// Runs one execution, and gives its history for the judge. It fails only for what no history shows:
/// a leak, or a lazy body that is not used exactly once.
pub fn record_execution(
    scenario: &Arc<Scenario>,
    handles: Handles,
) -> Result<History<Line>, Violation> {
    let execution = Execution::new(scenario, handles);
    execution.perform_all(&scenario.setup);
    if handles == Handles::KeptWithLists {
        execution
            .held(|held| held.jobs.clone())
            .iter()
            .for_each(|(_, job)| inspect::allocate_list(job));
    }
    if !handles.are_lent() {
        execution.distribute_handles();
    }
    let run_thread = |index: usize| {
        let mut rest = &scenario.threads[index][..];
        while let Some((now, later)) = rest.split_at_checked(1) {
            execution.perform_all(now);
            execution.keep_only(index + 1, later);
            rest = later;
        }
    };
    race(scenario.threads.len(), |index| match handles {
        Handles::InSeries => inspect::in_series(|| run_thread(index)),
        _ => run_thread(index),
    });
    execution.nothing_lingers()?;
    execution.perform_all(&scenario.finish);
    execution.nothing_lingers()?;
    execution.lazy_bodies_are_used_once()?;
    execution.keep_only(0, &[]);
    if !handles.are_lent() {
        applied(Law::Rust2);
    }
    match execution.bookkeeping().alive.first() {
        Some(left) => Err(Violation::new(Law::Rust2.id(), format!("{left} outlives every handle"))),
        None => Ok(execution.log.history()),
    }
}

struct Execution {
    scenario: Arc<Scenario>,
    handles: Handles,
    log: Recorder<Line>,
    exceptions: Vec<(spec::Exception, Exception)>,
    bookkeeping: Mutex<Bookkeeping>,
}

#[derive(Default)]
struct Bookkeeping {
    /// The handles of each thread, by its number.
    held_by: Vec<HeldHandles>,
    /// The payloads that have not been dropped.
    alive: Vec<Payload>,
    disposed: Vec<HandlerId>,
    /// Jobs whose making threw, so that there is no handle to them.
    lost: Vec<JobId>,
    /// One entry for each time that a lazy body was started or discarded.
    lazy_bodies_used: Vec<JobId>,
}

/// The handles that one thread holds. Each is in an `Arc`, whose clone is no step for the checkers.
#[derive(Default)]
struct HeldHandles {
    jobs: Vec<(JobId, Arc<Job>)>,
    handlers: Vec<(HandlerId, Arc<DisposableHandle>)>,
}

fn find<K: PartialEq, V: Clone>(pairs: &[(K, V)], wanted: K) -> Option<V> {
    pairs.iter().find(|(key, _)| *key == wanted).map(|(_, value)| value.clone())
}

/// User data that the runtime owns.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Payload {
    Body(JobId),
    Handler(HandlerId),
}

impl fmt::Display for Payload {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Body(job) => write!(f, "the body of {job}"),
            Self::Handler(handler) => write!(f, "the closure of {handler}"),
        }
    }
}

/// A value that a payload owns, whose drop records that the payload is gone.
struct DropGuard(Arc<Execution>, Payload);

impl Drop for DropGuard {
    fn drop(&mut self) {
        self.0.bookkeeping().alive.retain(|payload| *payload != self.1);
    }
}

/// Setting up.
impl Execution {
    fn new(scenario: &Arc<Scenario>, handles: Handles) -> Arc<Self> {
        let given = scenario.ops().filter_map(|op| match op {
            Op::Cancel(_, exception) => Some(exception),
            Op::End(_, exception) => exception,
            _ => None,
        });
        let mut named: Vec<_> =
            given.chain(scenario.reactions.iter().filter_map(|it| it.throws)).collect();
        named.sort_unstable();
        named.dedup();
        let make = |name| {
            let kind = match name {
                spec::Exception::Failure(_) => ExceptionKind::Failure,
                spec::Exception::Timeout(_) => ExceptionKind::Timeout,
                _ => ExceptionKind::Cancellation,
            };
            (name, Exception::from_parts(kind, fmt::Error, None))
        };
        let held_by = (0..=scenario.threads.len()).map(|_| HeldHandles::default()).collect();
        Arc::new(Self {
            scenario: Arc::clone(scenario),
            handles,
            log: Recorder::new(),
            exceptions: named.into_iter().map(make).collect(),
            bookkeeping: Mutex::new(Bookkeeping { held_by, ..Bookkeeping::default() }),
        })
    }

    fn bookkeeping(&self) -> MutexGuard<'_, Bookkeeping> {
        self.bookkeeping.try_lock().expect("the lock is not held across a step")
    }

    fn held<R>(&self, work: impl FnOnce(&mut HeldHandles) -> R) -> R {
        let holder = if self.handles.are_lent() { 0 } else { thread::current().id().number() };
        work(&mut self.bookkeeping().held_by[holder])
    }

    fn job(&self, id: JobId) -> Arc<Job> {
        self.held(|held| find(&held.jobs, id)).expect("a thread names only jobs that it holds")
    }

    fn exception(&self, name: spec::Exception) -> &Exception {
        &self.exceptions.iter().find(|(known, _)| *known == name).expect("`new` made them all").1
    }

    fn watch_drop(self: &Arc<Self>, payload: Payload) -> DropGuard {
        self.bookkeeping().alive.push(payload);
        DropGuard(Arc::clone(self), payload)
    }

    /// Gives each racing thread handles of its own, and drops those of thread 0.
    fn distribute_handles(&self) {
        let mut all = self.held(std::mem::take);
        for (index, ops) in self.scenario.threads.iter().enumerate() {
            let jobs = all.jobs.iter().filter(|(id, _)| uses_job(ops, *id));
            let handlers = all.handlers.iter().filter(|(id, _)| uses_handler(ops, *id));
            let held = HeldHandles {
                jobs: jobs.map(|(id, it)| (*id, Arc::new(Job::clone(it)))).collect(),
                handlers: handlers.map(|(id, it)| (*id, Arc::new((**it).clone()))).collect(),
            };
            self.bookkeeping().held_by[index + 1] = held;
        }
        if self.handles != Handles::Dropped {
            self.held(|held| held.jobs.push(all.jobs.remove(0)));
        }
    }

    /// Drops those of a thread's own handles that `ops` do not use.
    fn keep_only(&self, thread: usize, ops: &[Op]) {
        let mut held = std::mem::take(&mut self.bookkeeping().held_by[thread]);
        held.jobs.retain(|(id, _)| uses_job(ops, *id));
        held.handlers.retain(|(id, _)| uses_handler(ops, *id));
        self.bookkeeping().held_by[thread] = held;
    }
}

fn uses_job(ops: &[Op], job: JobId) -> bool {
    ops.iter().any(|op| match *op {
        Op::Create(_, recipe) => recipe.parent == Some(job),
        Op::Dispose(..) => false,
        _ => op.job() == job,
    })
}

fn uses_handler(ops: &[Op], handler: HandlerId) -> bool {
    ops.iter().any(|op| matches!(*op, Op::Dispose(_, disposed) if disposed == handler))
}

/// Calling the runtime, and being called back.
impl Execution {
    fn perform_all(self: &Arc<Self>, ops: &[Op]) {
        for &op in ops {
            let succeeded = !self.needs_lost_job(op) && self.perform_and_record(op);
            if let (Op::Create(id, _), false) = (op, succeeded) {
                self.bookkeeping().lost.push(id);
            }
        }
    }

    /// Whether `op` must be skipped, as it names a job whose making threw (`JOB-8`).
    fn needs_lost_job(&self, op: Op) -> bool {
        self.bookkeeping().lost.iter().any(|&job| op.job() == job || uses_job(&[op], job))
    }

    /// Performs `op`, and tells whether it returned rather than threw.
    fn perform_and_record(self: &Arc<Self>, op: Op) -> bool {
        self.log.call(Line(Event::Call(op)));
        let result = Exception::catch(|| self.perform(op)).flatten();
        let returned = result.is_ok();
        let reply = result.unwrap_or_else(|it| Reply::Threw(self.describe(&it)));
        self.log.ret(Line(Event::Return(reply)));
        returned
    }

    fn perform(self: &Arc<Self>, op: Op) -> Result<Reply<Seen>, Exception> {
        match op {
            Op::Create(id, recipe) => self.create(id, recipe),
            Op::Start(id) => return Ok(Reply::Bool(self.job(id).start())),
            Op::Cancel(id, cause) => inspect::cancel(&self.job(id), self.exception(cause))?,
            Op::End(id, exception) => {
                let exception = exception.map(|name| self.exception(name));
                return inspect::end_body(&self.job(id), exception).map(Reply::Bool);
            }
            Op::Register(id, handler, trigger) => self.register(id, handler, trigger),
            Op::Dispose(_, handler) => {
                // There is no handle if the handler threw from inside its registration.
                self.held(|held| find(&held.handlers, handler)).inspect(|it| it.dispose());
                self.bookkeeping().disposed.push(handler);
            }
            Op::Release(id) => inspect::release_claim(&self.job(id)),
            Op::Read(id, query) => return Ok(self.read(&self.job(id), query)),
        }
        Ok(Reply::Unit)
    }

    fn create(self: &Arc<Self>, id: JobId, Recipe { kind, lazy, parent }: Recipe) {
        let kind = match kind {
            Kind::Job => JobKind::Bare,
            Kind::SupervisorJob => JobKind::Supervisor,
            Kind::CompletableDeferred => JobKind::CompletableDeferred,
            Kind::Launch => JobKind::Launch,
            Kind::Async => JobKind::Async,
            Kind::Scope => JobKind::Scope,
            Kind::SupervisorScope => JobKind::SupervisorScope,
        };
        let parent = parent.map(|parent| self.job(parent));
        let guard = self.watch_drop(Payload::Body(id));
        let serve = move |request| guard.0.serve(id, request);
        let semantics = match self.scenario.semantics {
            spec::Semantics::Kotlin => Semantics::Kotlin,
            spec::Semantics::Rust => Semantics::Rust,
        };
        let job =
            semantics.apply(|| inspect::scripted_job(id.0, kind, parent.as_deref(), lazy, serve));
        self.held(|held| held.jobs.push((id, Arc::new(job))));
    }

    fn serve(&self, id: JobId, request: Request) {
        if matches!(request, Request::Start | Request::DiscardBody) {
            self.bookkeeping().lazy_bodies_used.push(id);
        }
        let callback = match request {
            Request::DiscardBody => return,
            Request::Start => Callback::StartBody(id),
            Request::Report(exception) => Callback::Report(id, self.describe(&exception)),
            Request::ResumeCaller => Callback::ResumeCaller(id),
        };
        self.log.event(Line(Event::Callback(callback)));
    }

    fn register(self: &Arc<Self>, id: JobId, handler: HandlerId, trigger: Trigger) {
        let (job, guard) = (self.job(id), self.watch_drop(Payload::Handler(handler)));
        let fire = move |cause: Option<&Exception>| guard.0.fire(id, handler, cause);
        let handle = match trigger {
            Trigger::Completion => job.invoke_on_completion(fire),
            Trigger::Cancelling => job.invoke_on_cancelling(fire),
        };
        self.held(|held| held.handlers.push((handler, Arc::new(handle))));
    }

    fn fire(self: &Arc<Self>, id: JobId, handler: HandlerId, cause: Option<&Exception>) {
        let cause = cause.map(|cause| self.describe(cause));
        self.log.event(Line(Event::Callback(Callback::Fire(id, handler, cause))));
        let Some(reaction) = self.scenario.reaction(handler) else { return };
        self.perform_all(&reaction.calls);
        if let Some(thrown) = reaction.throws {
            self.log.event(Line(Event::Throw(thrown)));
            self.exception(thrown).clone().raise();
        }
    }

    fn read(&self, job: &Job, query: Query) -> Reply<Seen> {
        match query {
            Query::IsActive => Reply::Bool(job.is_active()),
            Query::IsCompleted => Reply::Bool(job.is_completed()),
            Query::IsCancelled => Reply::Bool(job.is_cancelled()),
            Query::Children => Reply::Jobs(job.children().iter().map(id_of).collect()),
            Query::Exceptions => {
                let winner = job.is_completed().then(|| job.exception()).flatten();
                Reply::Exceptions(winner.map_or(Vec::new(), |it| self.with_suppressed(&it, &it)))
            }
        }
    }

    /// Describes `first`, and then what `holder` suppresses.
    fn with_suppressed(&self, first: &Exception, holder: &Exception) -> Vec<Seen> {
        [first].into_iter().chain(&holder.suppressed()).map(|it| self.describe(it)).collect()
    }

    fn describe(&self, exception: &Exception) -> Seen {
        if let Some((name, _)) = self.exceptions.iter().find(|(_, given)| given == exception) {
            return Seen::Given(*name);
        }
        match (exception.kind(), exception.cause()) {
            (ExceptionKind::Cancellation, cause) => {
                Seen::Derived(cause.map(|cause| Box::new(self.describe(cause))))
            }
            (ExceptionKind::CompletionHandlerFailed, Some(cause)) => {
                Seen::Wrapper(self.with_suppressed(cause, exception))
            }
            (ExceptionKind::Failure, None) if exception.to_string().contains("too late") => {
                Seen::Refusal
            }
            _ => Seen::Other(exception.to_string()),
        }
    }
}

fn id_of(job: &Job) -> JobId {
    JobId(inspect::label(job).expect("every job here is scripted"))
}

/// Conditions that hold while no call is under way.
impl Execution {
    /// `RUST-7`: no dead node is listed, and only what can be reached has a payload.
    fn nothing_lingers(&self) -> Result<(), Violation> {
        applied(Law::Rust7);
        let broken = |message| Err(Violation::new(Law::Rust7.id(), message));
        let mut reached = self.held(|held| held.jobs.clone());
        let mut next = 0;
        while let Some((id, job)) = reached.get(next).cloned() {
            next += 1;
            if inspect::dead_nodes(&job) > 0 {
                return broken(format!("{id} still lists a dead node, with no call under way"));
            }
            if !self.handles.are_lent() {
                reached.extend(job.children().into_iter().map(|it| (id_of(&it), Arc::new(it))));
            }
        }
        let bookkeeping = self.bookkeeping();
        let lingering = bookkeeping.alive.iter().copied().find(|payload| match payload {
            Payload::Body(job) => reached.iter().all(|(id, _)| id != job),
            Payload::Handler(handler) => bookkeeping.disposed.contains(handler),
        });
        drop(bookkeeping);
        lingering.map_or(Ok(()), |it| broken(format!("{it} is kept, though nothing can use it")))
    }

    /// `JOB-2`: a lazy job that has left New has had its body started or discarded, once.
    fn lazy_bodies_are_used_once(&self) -> Result<(), Violation> {
        for op in self.scenario.ops() {
            if let Op::Create(id, Recipe { lazy: true, .. }) = op
                && let Some(job) = self.held(|held| find(&held.jobs, id))
            {
                let due = usize::from(job.phase() != jobtree_checked::Phase::New);
                let uses =
                    self.bookkeeping().lazy_bodies_used.iter().filter(|&&it| it == id).count();
                if uses != due {
                    let message = format!("{id}'s body was started or discarded {uses} times");
                    return Err(Violation::new(Law::Job2.id(), message));
                }
            }
        }
        Ok(())
    }
}
