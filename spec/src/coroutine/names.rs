//! Numbers for the things that a program makes, and the facts about them that never change.
//!
//! A thing is named by who made it and by what it is, not by when. All schedules of a program share
//! one table, so two that make the same things in a different order reach equal states.

use std::sync::Arc;

use indexmap::{IndexMap, IndexSet};
use rustc_hash::FxBuildHasher;

use super::wait::{OnThrow, Ticket};
use crate::job::{Exception, HandlerId, JobId, Kind};
use jobtree_eval::{
    self as eval, Builder, Closure, Context, Details, Dispatcher, Element, Entry, JobKind, Key,
    NewJob, Position, Start,
};

type Table<T> = IndexSet<T, FxBuildHasher>;

/// Names one execution of a piece of the program's code.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum CodeId {
    /// `main`, outside any coroutine.
    Main,
    /// A coroutine's body.
    Body(JobId),
    /// A completion handler.
    Handler(HandlerId),
    /// A coroutine's exception handler, given this exception.
    ExceptionHandler(JobId, Exception),
    /// The hook of the channel with this number, at this one of its calls.
    Hook(u32, u32, OnThrow),
    /// The program's own dispatcher, given this one of a coroutine's tasks.
    Dispatch(JobId, u32),
}

/// Where a thing was made: by which code, and after how many other things.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Site {
    pub code: CodeId,
    pub made: u32,
}

/// The call that made a job.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Origin {
    pub(crate) site: Site,
    /// Where the call is.
    pub at: Position,
    /// Which function it calls.
    pub form: Form,
    /// The context that the job was made in, which holds its would-be parent (`CTX-3`).
    pub context: Context,
}

/// A function that makes a job.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Form {
    /// `runBlocking` and its like. `suspend fun main` gets a job too, which the program cannot see.
    Root(Entry),
    /// `launch` or `async`.
    Builder(Builder, Start),
    /// A scope function.
    Scope(ScopeForm),
    /// The constructor of a job with no body.
    Bodiless(NewJob),
}

/// A scope function, by what it does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ScopeForm {
    /// `coroutineScope`
    Coroutine,
    /// `supervisorScope`
    Supervisor,
    /// `withContext`, with nothing to add.
    SameContext,
    /// `withContext`, on the caller's dispatcher.
    SameDispatcher,
    /// `withContext`, on another dispatcher.
    OtherDispatcher,
    /// `withTimeout`
    Timeout(i64),
    /// `withTimeoutOrNull`
    TimeoutOrNull(i64),
}

impl ScopeForm {
    /// The time limit.
    pub fn limit(self) -> Option<i64> {
        match self {
            ScopeForm::Timeout(limit) | ScopeForm::TimeoutOrNull(limit) => Some(limit),
            _ => None,
        }
    }
}

impl Form {
    /// Whether Kotlin puts a handler of its own on the job, which this model leaves out.
    pub(super) fn has_hidden_handler(self) -> bool {
        match self {
            Form::Scope(form) => form.limit().is_some(),
            form => matches!(form, Form::Root(Entry::Test { .. })),
        }
    }

    /// Whether Kotlin has no job here, so that the program must not see this model's.
    pub(super) fn is_hidden(self) -> bool {
        matches!(self, Form::Root(Entry::SuspendMain) | Form::Builder(Builder::Bare, _))
    }

    pub(super) fn kind(self) -> Kind {
        match self {
            Form::Builder(Builder::Launch | Builder::Actor | Builder::Bare, _) => Kind::Launch,
            Form::Builder(Builder::Async | Builder::Produce, _) => Kind::Async,
            Form::Scope(ScopeForm::Supervisor) => Kind::SupervisorScope,
            Form::Root(_) | Form::Scope(_) => Kind::Scope,
            Form::Bodiless(NewJob::Job) => Kind::Job,
            Form::Bodiless(NewJob::Supervisor) => Kind::SupervisorJob,
            Form::Bodiless(NewJob::Deferred) => Kind::CompletableDeferred,
        }
    }

    /// The class that Kotlin names in its messages.
    pub(super) fn class_name(self) -> &'static str {
        match self {
            Form::Root(Entry::Test { .. }) => eval::wording::TEST_SCOPE_CLASS,
            Form::Root(_) => "BlockingCoroutine",
            Form::Builder(Builder::Launch, Start::Lazy) => "LazyStandaloneCoroutine",
            Form::Builder(Builder::Launch | Builder::Bare, _) => "StandaloneCoroutine",
            Form::Builder(Builder::Async, Start::Lazy) => "LazyDeferredCoroutine",
            Form::Builder(Builder::Async, _) => "DeferredCoroutine",
            Form::Builder(Builder::Produce, _) => "ProducerCoroutine",
            Form::Builder(Builder::Actor, _) => "ActorCoroutine",
            Form::Scope(ScopeForm::Coroutine | ScopeForm::SameContext) => "ScopeCoroutine",
            Form::Scope(ScopeForm::Supervisor) => "SupervisorCoroutine",
            Form::Scope(ScopeForm::SameDispatcher) => "UndispatchedCoroutine",
            Form::Scope(ScopeForm::OtherDispatcher) => "DispatchedCoroutine",
            Form::Scope(ScopeForm::Timeout(_) | ScopeForm::TimeoutOrNull(_)) => "TimeoutCoroutine",
            Form::Bodiless(NewJob::Job) => "JobImpl",
            Form::Bodiless(NewJob::Supervisor) => "SupervisorJobImpl",
            Form::Bodiless(NewJob::Deferred) => "CompletableDeferredImpl",
        }
    }
}

impl Origin {
    /// The code that made the job. For a scope, that is its caller.
    pub fn made_by(&self) -> CodeId {
        self.site.code
    }

    /// The job that it asked to be attached to.
    pub fn parent(&self) -> Option<JobId> {
        job_in(&self.context)
    }

    /// Its dispatcher. Under `suspend fun main` there may be none.
    pub fn dispatcher(&self) -> Option<Dispatcher> {
        dispatcher_in(&self.context)
    }

    /// Its `CoroutineName`.
    pub fn name(&self) -> Option<&str> {
        match self.context.get(Key::Name) {
            Some(Element::Name(name)) => Some(name),
            _ => None,
        }
    }
}

pub(super) fn job_in(context: &Context) -> Option<JobId> {
    match context.get(Key::Job) {
        Some(Element::Job(job)) => Some(JobId(job.id)),
        _ => None,
    }
}

pub(super) fn dispatcher_in(context: &Context) -> Option<Dispatcher> {
    match context.get(Key::Dispatcher) {
        Some(Element::Dispatcher(dispatcher)) => Some(*dispatcher),
        Some(Element::Own(own)) => own.as_dispatcher().map(|(dispatcher, _)| dispatcher),
        _ => None,
    }
}

/// What a handler in a job's list is for.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum HandlerRole {
    /// The program registered this closure on this job.
    Program(Site, JobId, Closure),
    /// It signals the source that holds this ticket.
    Listener(Ticket),
}

/// A dispatcher that the program has made, which [`Dispatcher::Made`] refers to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum MadeDispatcher {
    EventLoop(Site),
    Test(Site),
    View { site: Site, base: Dispatcher, limit: u32 },
}

/// Who made an exception.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Maker {
    Program(Site),
    /// The Job machine, which has its own name for it.
    Tree(Exception),
    /// The library, on behalf of this job.
    Job(JobId),
    /// The library, on behalf of the object with this number.
    Object(u32),
    /// This job's timer.
    Timer(JobId),
    /// The last resort, on getting this exception.
    LastResort(Exception),
}

/// An exception object.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Throwable {
    pub maker: Maker,
    pub details: Arc<Details>,
    pub cause: Option<Exception>,
}

/// The things that any schedule has made so far. A thing's number is its index in its table.
#[derive(Debug, Default)]
pub(crate) struct Names {
    pub jobs: Table<Origin>,
    pub handlers: Table<HandlerRole>,
    pub dispatchers: Table<MadeDispatcher>,
    pub objects: Table<Site>,
    /// Each with its name in the Job machine.
    pub exceptions: IndexMap<Throwable, Exception, FxBuildHasher>,
}

/// The number of `thing`, which is new if the table has no equal one.
pub(super) fn number<T: Eq + std::hash::Hash>(table: &mut Table<T>, thing: T) -> u32 {
    table.insert_full(thing).0 as u32
}

impl Names {
    pub fn origin(&self, job: JobId) -> &Origin {
        &self.jobs[job.0 as usize]
    }

    pub fn role_of(&self, handler: HandlerId) -> &HandlerRole {
        &self.handlers[handler.0 as usize]
    }

    pub fn made(&self, dispatcher: u32) -> MadeDispatcher {
        self.dispatchers[dispatcher as usize]
    }

    /// The job as the program holds it.
    pub fn handle(&self, job: JobId) -> eval::Job {
        let kind = match self.origin(job).form.kind() {
            Kind::Job | Kind::SupervisorJob => JobKind::Completable,
            Kind::CompletableDeferred => JobKind::CompletableDeferred,
            Kind::Async => JobKind::Async,
            Kind::Launch | Kind::Scope | Kind::SupervisorScope => JobKind::Coroutine,
        };
        eval::Job { id: job.0, kind }
    }

    /// The Job machine's name for an exception that the program holds.
    pub fn identity(&self, exception: &eval::Exception) -> Exception {
        self.exceptions[exception.id as usize]
    }

    pub fn throwable(&self, exception: &eval::Exception) -> &Throwable {
        self.exceptions.get_index(exception.id as usize).expect("the table numbered it").0
    }
}
