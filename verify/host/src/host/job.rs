//! The program's jobs, and the calls that make them.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::{Arc, Mutex, OnceLock};

use jobtree_eval::{
    Builder, Cell, Closure, Context, Element, Job, JobKind, Key, NewJob, Position, Scope, Start,
    Value, address, wording,
};
use jobtree_spec::coroutine::{Hang, JobStatus, Obstacle, Stuck};
use jobtree_spec::job::JobId;

use super::entry::{NO_DISPATCHER, in_place};
use super::runtime::{self, CompletableDeferred, CompletableJob, Deferred};
use super::tracked_arc::TrackedArc;
use super::{Halt, Host, Served, lock};
use crate::Limits;

/// The most characters of a name that the report of a hang shows.
const MAX_NAME: usize = 100;

/// What the host knows of one job.
pub struct Record {
    pub job: runtime::Job,
    /// The call that made it, by name and place.
    pub origin: OnceLock<(&'static str, Position)>,
    /// For a scope function: who waits for it, and its time limit.
    pub caller: OnceLock<(TrackedArc<Record>, Option<i64>)>,
    /// Whether the call that made it has returned.
    pub is_made: AtomicBool,
    pub handle: OnceLock<Handle>,
    /// What its body was given.
    pub scope: OnceLock<runtime::Scope>,
    /// The suspending call that its body is in.
    pub wait: Mutex<Option<(Position, Waiting)>>,
}

/// What the report of a hang would say of a body.
#[derive(Clone)]
pub enum Waiting {
    For(Stuck),
    /// Who holds this lock is known only then.
    ForPermit(Cell),
}

/// What the library gave whoever made the job.
pub enum Handle {
    Completable(CompletableJob),
    Deferred(Deferred<Value>),
    CompletableDeferred(CompletableDeferred<Value>),
}

/// The refusal for a handle or scope that is not recorded yet. Only a cast can ask for one so early.
pub fn too_early() -> Halt {
    Halt::Refused(
        "using a coroutine through a cast while it is being started is not supported".to_owned(),
    )
}

impl Record {
    /// Puts Kotlin's class in a text that the library has made for this job.
    pub fn rename(&self, text: String) -> String {
        match self.origin.get() {
            Some(("produce", _)) => text.replacen("DeferredCoroutine", "ProducerCoroutine", 1),
            Some(("actor", _)) => text.replacen("StandaloneCoroutine", "ActorCoroutine", 1),
            _ => text,
        }
    }

    pub fn deferred(&self) -> Served<Deferred<Value>> {
        match self.handle.get() {
            Some(Handle::Deferred(deferred)) => Ok(deferred.clone()),
            Some(Handle::CompletableDeferred(deferred)) => Ok(deferred.clone().into()),
            _ => Err(too_early()),
        }
    }
}

impl Host {
    pub(super) fn record(&self, job: &runtime::Job) -> Served<(Job, TrackedArc<Record>)> {
        let (id, record) = self.jobs.intern(job, || {
            self.fuel.store(self.fuel.load(Relaxed).saturating_add(Limits::STEPS_PER_JOB), Relaxed);
            let (origin, caller, is_made, handle, scope) = Default::default();
            Ok(Record {
                job: job.clone(),
                origin,
                caller,
                is_made,
                handle,
                scope,
                wait: Mutex::default(),
            })
        })?;
        let kind = match job.kind() {
            runtime::JobKind::Bare | runtime::JobKind::Supervisor => JobKind::Completable,
            runtime::JobKind::CompletableDeferred => JobKind::CompletableDeferred,
            runtime::JobKind::Async => JobKind::Async,
            _ => JobKind::Coroutine,
        };
        Ok((Job { id, kind }, record))
    }

    /// Kotlin's `toString`, which for a timeout's scope has its limit.
    pub(super) fn describe_job(&self, record: &Record) -> String {
        if let Some(test) = self.test_with(|root| *root == record.job) {
            return wording::test_scope(test.is_running());
        }
        let text = record.rename(wording::object(&format!("{:?}", record.job)));
        match record.caller.get().and_then(|(_, limit)| *limit) {
            Some(limit) => text.replacen('{', &format!("(timeMillis={limit}){{"), 1),
            None => text,
        }
    }

    pub(super) fn program_job(&self, job: &runtime::Job) -> Served<Job> {
        Ok(self.record(job)?.0)
    }

    fn adopt(
        &self,
        job: &runtime::Job,
        origin: (&'static str, Position),
        handle: Option<Handle>,
    ) -> Served<Job> {
        let (number, record) = self.record(job)?;
        record.origin.get_or_init(|| origin);
        record.is_made.store(true, SeqCst);
        drop(handle.map(|handle| record.handle.set(handle)));
        Ok(number)
    }

    pub(super) fn new_job(&self, kind: NewJob, parent: Option<Job>, at: Position) -> Served<Job> {
        let parent = parent.map(|parent| self.jobs.get(parent.id)).transpose()?;
        let parent = parent.as_ref().map(|parent| &parent.job);
        let (name, bare) = match kind {
            NewJob::Job => {
                ("Job", parent.map_or_else(CompletableJob::new, CompletableJob::child_of))
            }
            NewJob::Supervisor => (
                "SupervisorJob",
                parent.map_or_else(CompletableJob::supervisor, CompletableJob::supervisor_child_of),
            ),
            NewJob::Deferred => {
                let deferred =
                    parent.map_or_else(CompletableDeferred::new, CompletableDeferred::child_of);
                let handle = Handle::CompletableDeferred(deferred.clone());
                return self.adopt(&deferred, ("CompletableDeferred", at), Some(handle));
            }
        };
        self.adopt(&bare, (name, at), Some(Handle::Completable(bare.clone())))
    }

    /// `CoroutineScope(context)`. The host adds a missing job itself, to have a handle that can complete it.
    pub(super) fn new_scope(&self, context: &Context, at: Position) -> Served<Context> {
        let mut elements = context.elements().to_vec();
        if context.get(Key::Job).is_none() {
            let bare = CompletableJob::new();
            let job =
                self.adopt(&bare, ("CoroutineScope", at), Some(Handle::Completable(bare.clone())))?;
            let before_dispatcher =
                elements.len() - usize::from(context.get(Key::Dispatcher).is_some());
            elements.insert(before_dispatcher, Element::Job(job));
        }
        Ok(elements.into_iter().collect())
    }

    pub(super) fn launch(
        self: &Arc<Self>,
        builder: Builder,
        (scope, context, start): (Scope, Context, Start),
        body: Closure,
        at: Position,
    ) -> Served<Job> {
        let (scope, inherited) = match scope {
            Scope::Coroutine(job) => (
                self.jobs.get(job.id)?.scope.get().ok_or_else(too_early)?.clone(),
                runtime::Context::new(),
            ),
            Scope::Context(context) => (runtime::Scope::global(), self.library_context(&context)?),
        };
        let start = match start {
            Start::Default => runtime::Start::Default,
            Start::Lazy => runtime::Start::Lazy,
            Start::Atomic => runtime::Start::Atomic,
            Start::Undispatched => runtime::Start::Undispatched,
        };
        let by_default = if builder == Builder::Bare {
            self.has_bare_coroutines.store(true, SeqCst);
            in_place(NO_DISPATCHER).into()
        } else {
            self.default_dispatcher_for(&scope)
        };
        let added = by_default.plus(inherited).plus(self.library_context(&context)?);
        let prepared = scope.with(added).start(start);
        let origin = (builder.name(), at);
        let job = match builder {
            Builder::Launch | Builder::Actor | Builder::Bare => {
                let body = self.body(body, origin, None);
                let job = prepared.launch(|scope| {
                    let running = body(scope);
                    async { running.await.map(drop) }
                });
                self.adopt(&job, origin, None)
            }
            Builder::Async | Builder::Produce => {
                let deferred = prepared.spawn(self.body(body, origin, None));
                self.adopt(&deferred, origin, Some(Handle::Deferred(deferred.clone())))
            }
        }?;
        lock(&self.renamed_jobs)
            .extend(matches!(builder, Builder::Produce | Builder::Actor).then_some(job.id));
        Ok(job)
    }

    /// Every job as it stands, when main waits for `root` and nothing can run.
    pub(super) fn hang(&self, root: Option<u32>) -> Hang {
        let jobs = (0..).map(JobId).zip(self.jobs.all().into_iter().map(|it| self.status(&it)));
        Hang { root: root.map(JobId), jobs: jobs.collect() }
    }

    fn status(&self, Record { job, origin, scope, wait, .. }: &Record) -> JobStatus {
        let wait = lock(wait).clone();
        let obstacle = match (job.phase(), wait) {
            _ if job.is_completed() => None,
            (runtime::Phase::New, _) => Some(Obstacle::NotStarted),
            (_, Some((at, Waiting::For(stuck)))) => Some(Obstacle::Body(at.line, vec![stuck])),
            (_, Some((at, Waiting::ForPermit(id)))) => {
                Some(Obstacle::Body(at.line, Vec::from_iter(self.why_locked(id))))
            }
            (runtime::Phase::Active, None) if scope.get().is_none() => Some(Obstacle::NoBody),
            _ => {
                let children = job.children().into_iter().filter_map(|it| self.jobs.find(&it));
                Some(Obstacle::Children(children.map(JobId).collect()))
            }
        };
        let Some(&(call, Position { line, .. })) = origin.get() else {
            return JobStatus { name: "a job".to_owned(), line: 1, obstacle };
        };
        let name = job.name().map_or(String::new(), |name| {
            format!(" {:?}", address::shown(name).chars().take(MAX_NAME).collect::<String>())
        });
        JobStatus { name: format!("{call}{name} at line {line}"), line, obstacle }
    }
}
