//! Plays a scenario on the real Job, and records what can be seen of it.
//!
//! The threads of an execution share one OS thread, and the checkers do not see the `std` locks
//! here. So these add no synchronisation, but must never be held across a step.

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

/// Who holds handles while the threads race.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Handles {
    /// Thread 0 holds them all, and lends them.
    Kept,
    /// Each racer holds only those that it uses, and drops each after its last use.
    Dropped,
    /// As `Dropped`, but thread 0 holds on to `j0`.
    RootKept,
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

/// Runs one execution. It fails here only on what a history cannot show.
pub fn play(scenario: &Arc<Scenario>, handles: Handles) -> Result<History<Line>, Violation> {
    let stage = Stage::new(scenario, handles);
    stage.perform_all(&scenario.setup);
    if handles != Handles::Kept {
        stage.deal();
    }
    race(scenario.threads.len(), |index| {
        let mut rest = &scenario.threads[index][..];
        while let Some((now, later)) = rest.split_at_checked(1) {
            stage.perform_all(now);
            stage.keep_only(index + 1, later);
            rest = later;
        }
    });
    stage.nothing_lingers()?;
    stage.perform_all(&scenario.finish);
    stage.nothing_lingers()?;
    stage.lazy_bodies_are_used_once()?;
    stage.keep_only(0, &[]);
    if handles != Handles::Kept {
        applied(Law::Rust2);
    }
    match stage.notes().alive.first() {
        Some(left) => Err(Violation::new(Law::Rust2.id(), format!("{left} outlives every handle"))),
        None => Ok(stage.log.history()),
    }
}

struct Stage {
    scenario: Arc<Scenario>,
    handles: Handles,
    log: Recorder<Line>,
    exceptions: Vec<(spec::Exception, Exception)>,
    notes: Mutex<Notes>,
}

#[derive(Default)]
struct Notes {
    /// By thread.
    hands: Vec<Hand>,
    alive: Vec<Payload>,
    disposed: Vec<HandlerId>,
    /// Jobs to which no handle was ever given.
    lost: Vec<JobId>,
    /// One entry for each time that a lazy body was started or discarded.
    lazy_bodies_used: Vec<JobId>,
}

/// A handle is lent by cloning its `Arc`, which unlike cloning the handle is not a step.
#[derive(Default)]
struct Hand {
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

/// Lives in a payload, and notes when that is dropped.
struct Tenant(Arc<Stage>, Payload);

impl Drop for Tenant {
    fn drop(&mut self) {
        self.0.notes().alive.retain(|payload| *payload != self.1);
    }
}

/// Setting up.
impl Stage {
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
        let hands = (0..=scenario.threads.len()).map(|_| Hand::default()).collect();
        Arc::new(Self {
            scenario: Arc::clone(scenario),
            handles,
            log: Recorder::new(),
            exceptions: named.into_iter().map(make).collect(),
            notes: Mutex::new(Notes { hands, ..Notes::default() }),
        })
    }

    fn notes(&self) -> MutexGuard<'_, Notes> {
        self.notes.try_lock().expect("the notes are not held across a step")
    }

    fn hand<R>(&self, work: impl FnOnce(&mut Hand) -> R) -> R {
        let holder =
            if self.handles == Handles::Kept { 0 } else { thread::current().id().number() };
        work(&mut self.notes().hands[holder])
    }

    fn job(&self, id: JobId) -> Arc<Job> {
        self.hand(|hand| find(&hand.jobs, id)).expect("a thread names only jobs that it holds")
    }

    fn exception(&self, name: spec::Exception) -> &Exception {
        &self.exceptions.iter().find(|(known, _)| *known == name).expect("`new` made them all").1
    }

    fn tenant(self: &Arc<Self>, payload: Payload) -> Tenant {
        self.notes().alive.push(payload);
        Tenant(Arc::clone(self), payload)
    }

    /// Gives each racer handles of its own, and drops those of thread 0.
    fn deal(&self) {
        let mut all = self.hand(std::mem::take);
        for (index, ops) in self.scenario.threads.iter().enumerate() {
            let jobs = all.jobs.iter().filter(|(id, _)| uses_job(ops, *id));
            let handlers = all.handlers.iter().filter(|(id, _)| uses_handler(ops, *id));
            let hand = Hand {
                jobs: jobs.map(|(id, it)| (*id, Arc::new(Job::clone(it)))).collect(),
                handlers: handlers.map(|(id, it)| (*id, Arc::new((**it).clone()))).collect(),
            };
            self.notes().hands[index + 1] = hand;
        }
        if self.handles == Handles::RootKept {
            self.hand(|hand| hand.jobs.push(all.jobs.remove(0)));
        }
    }

    /// Drops those of a thread's own handles that `ops` do not use.
    fn keep_only(&self, thread: usize, ops: &[Op]) {
        let mut hand = std::mem::take(&mut self.notes().hands[thread]);
        hand.jobs.retain(|(id, _)| uses_job(ops, *id));
        hand.handlers.retain(|(id, _)| uses_handler(ops, *id));
        self.notes().hands[thread] = hand;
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
impl Stage {
    fn perform_all(self: &Arc<Self>, ops: &[Op]) {
        for &op in ops {
            let succeeded = !self.needs_lost_job(op) && self.perform_and_record(op);
            if let (Op::Create(id, _), false) = (op, succeeded) {
                self.notes().lost.push(id);
            }
        }
    }

    /// Making a job can throw (`JOB-8`), and then nothing can name it.
    fn needs_lost_job(&self, op: Op) -> bool {
        self.notes().lost.iter().any(|&job| op.job() == job || uses_job(&[op], job))
    }

    /// False if it threw.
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
                self.hand(|hand| find(&hand.handlers, handler)).inspect(|it| it.dispose());
                self.notes().disposed.push(handler);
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
        let tenant = self.tenant(Payload::Body(id));
        let serve = move |request| tenant.0.serve(id, request);
        let semantics = match self.scenario.semantics {
            spec::Semantics::Kotlin => Semantics::Kotlin,
            spec::Semantics::Rust => Semantics::Rust,
        };
        let job = semantics.apply(|| inspect::puppet(id.0, kind, parent.as_deref(), lazy, serve));
        self.hand(|hand| hand.jobs.push((id, Arc::new(job))));
    }

    fn serve(&self, id: JobId, request: Request) {
        if matches!(request, Request::Start | Request::DiscardBody) {
            self.notes().lazy_bodies_used.push(id);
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
        let (job, tenant) = (self.job(id), self.tenant(Payload::Handler(handler)));
        let fire = move |cause: Option<&Exception>| tenant.0.fire(id, handler, cause);
        let handle = match trigger {
            Trigger::Completion => job.invoke_on_completion(fire),
            Trigger::Cancelling => job.invoke_on_cancelling(fire),
        };
        self.hand(|hand| hand.handlers.push((handler, Arc::new(handle))));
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
    JobId(inspect::label(job).expect("every job here is a puppet"))
}

/// Claims about a state at rest.
impl Stage {
    /// `RUST-7`: no dead node is listed, and only what can be reached has a payload.
    fn nothing_lingers(&self) -> Result<(), Violation> {
        applied(Law::Rust7);
        let broken = |message| Err(Violation::new(Law::Rust7.id(), message));
        let mut reached = self.hand(|hand| hand.jobs.clone());
        let mut next = 0;
        while let Some((id, job)) = reached.get(next).cloned() {
            next += 1;
            if inspect::dead_nodes(&job) > 0 {
                return broken(format!("{id} still lists a dead node, with no call under way"));
            }
            if self.handles != Handles::Kept {
                reached.extend(job.children().into_iter().map(|it| (id_of(&it), Arc::new(it))));
            }
        }
        let notes = self.notes();
        let lingering = notes.alive.iter().copied().find(|payload| match payload {
            Payload::Body(job) => reached.iter().all(|(id, _)| id != job),
            Payload::Handler(handler) => notes.disposed.contains(handler),
        });
        drop(notes);
        lingering.map_or(Ok(()), |it| broken(format!("{it} is kept, though nothing can use it")))
    }

    /// `JOB-2`: a lazy job that has left New has had its body started or discarded, once.
    fn lazy_bodies_are_used_once(&self) -> Result<(), Violation> {
        for op in self.scenario.ops() {
            if let Op::Create(id, Recipe { lazy: true, .. }) = op
                && let Some(job) = self.hand(|hand| find(&hand.jobs, id))
            {
                let due = usize::from(job.phase() != jobtree_checked::Phase::New);
                let uses = self.notes().lazy_bodies_used.iter().filter(|&&it| it == id).count();
                if uses != due {
                    let message = format!("{id}'s body was started or discarded {uses} times");
                    return Err(Violation::new(Law::Job2.id(), message));
                }
            }
        }
        Ok(())
    }
}
