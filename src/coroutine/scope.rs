//! Scopes, and the builders that start coroutines in them.

use std::fmt;
use std::panic::Location;

use super::outlet::{Outlet, ValueCell};
use super::{Deferred, report, task};
use crate::context::{Context, Elements};
use crate::dispatcher::Dispatcher;
use crate::exception::{Result, Site};
use crate::job::{Claimant, CompletableJob, Job, JobKind};
use crate::turn::current::Header;

/// A context to start coroutines in. Each body is given its own, so what it starts are its children.
///
/// ```
/// use jobtree::{Start, run_blocking};
///
/// let sum = run_blocking(async |scope| {
///     let one = scope.spawn(async |_| Ok(1));
///     let two = scope.start(Start::Lazy).spawn(async |_| Ok(2));
///     Ok(one.await? + two.await?)
/// });
/// assert_eq!(sum, Ok(3));
/// ```
#[derive(Clone)]
pub struct Scope(Source);

#[derive(Clone)]
enum Source {
    Coroutine(Job),
    Context(Box<Context>),
}

/// How a body begins (`START-1`).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Start {
    /// It is dispatched, and skipped if the coroutine is cancelled before its turn.
    #[default]
    Default,
    /// As `Default`, once the job is started, joined or awaited. Until then its parent waits for it.
    Lazy,
    /// It is dispatched, and begins even if the coroutine is cancelled.
    Atomic,
    /// It runs inside the builder until it first suspends, even if the coroutine is cancelled.
    Undispatched,
}

impl Scope {
    /// A scope that outlives any one call. If `context` has no job, it gets a new root (`CTX-3`).
    pub fn new(context: impl Into<Context>) -> Self {
        let mut context = context.into();
        if context.job.is_none() {
            context = context.plus(CompletableJob::new());
        }
        Self(Source::Context(Box::new(context)))
    }

    /// The scope with the empty context. Its coroutines have no parent, so nothing waits for them.
    pub fn global() -> Self {
        Self(Source::Context(Box::default()))
    }

    pub(super) fn of_coroutine(job: Job) -> Self {
        Self(Source::Coroutine(job))
    }

    /// What its coroutines inherit.
    pub fn context(&self) -> Context {
        match &self.0 {
            Source::Coroutine(job) => Context::of_coroutine(job.elements(), job),
            Source::Context(context) => Context::clone(context),
        }
    }

    /// The parent of its coroutines. Only the global scope has none.
    #[inline]
    pub fn job(&self) -> Option<&Job> {
        match &self.0 {
            Source::Coroutine(job) => Some(job),
            Source::Context(context) => context.job(),
        }
    }

    #[inline]
    fn elements(&self) -> &Elements {
        match &self.0 {
            Source::Coroutine(job) => job.elements(),
            Source::Context(context) => &context.elements,
        }
    }

    /// Whether its job is active. The global scope always is.
    pub fn is_active(&self) -> bool {
        self.job().is_none_or(Job::is_active)
    }

    /// Returns its job's cancellation unless it is active.
    pub fn ensure_active(&self) -> Result<()> {
        self.job().map_or(Ok(()), Job::ensure_active)
    }

    /// Cancels its job, and so all its coroutines, present and future.
    ///
    /// # Panics
    /// On the global scope.
    #[track_caller]
    pub fn cancel(&self) {
        self.job().expect("the global scope has no job to cancel").cancel();
    }

    #[inline]
    fn builder(&self) -> Builder<'_> {
        Builder { scope: self, added: Context::new(), mode: Start::Default }
    }

    /// Adds to the context of the next coroutine. A job here becomes its parent instead (`CTX-3`).
    pub fn with(&self, context: impl Into<Context>) -> Builder<'_> {
        Builder { added: context.into(), ..self.builder() }
    }

    /// Sets how the next coroutine begins.
    pub fn start(&self, mode: Start) -> Builder<'_> {
        self.builder().start(mode)
    }

    /// Starts a child that has no result. See [`Builder::launch`].
    #[track_caller]
    #[inline]
    pub fn launch<F, Fut>(&self, body: F) -> Job
    where
        F: FnOnce(Scope) -> Fut + Send + 'static,
        Fut: Future<Output = Result<()>> + Send + 'static,
    {
        self.build_plain(JobKind::Launch, (), body)
    }

    /// Starts a child that has a result: Kotlin's `async`. See [`Builder::spawn`].
    #[track_caller]
    #[inline]
    pub fn spawn<T, F, Fut>(&self, body: F) -> Deferred<T>
    where
        T: Send + 'static,
        F: FnOnce(Scope) -> Fut + Send + 'static,
        Fut: Future<Output = Result<T>> + Send + 'static,
    {
        let job = self.build_plain(JobKind::Async, ValueCell::<T>::new(), body);
        Deferred::sole_owner_of(Claimant::first(job))
    }

    /// As a builder that has been given nothing. Most children are of a coroutine, and share its elements.
    #[track_caller]
    #[inline(never)]
    fn build_plain<F, Fut, O>(&self, kind: JobKind, outlet: O, body: F) -> Job
    where
        F: FnOnce(Scope) -> Fut + Send + 'static,
        Fut: Future<Output = Result<O::Value>> + Send + 'static,
        O: Outlet,
    {
        if let Source::Coroutine(parent) = &self.0
            && let Some(header) = parent.header()
            && let Some(dispatcher) = header.elements.dispatcher()
        {
            return task::start_plain(
                (kind, Location::caller()),
                (parent, header, dispatcher),
                outlet,
                body,
            );
        }
        self.builder().build(kind, outlet, body)
    }
}

impl fmt::Debug for Scope {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Scope").field(&self.context()).finish()
    }
}

/// A coroutine about to be started, from [`Scope::with`] or [`Scope::start`].
#[derive(Clone, Debug)]
#[must_use = "nothing starts until `launch` or `spawn`"]
pub struct Builder<'a> {
    scope: &'a Scope,
    added: Context,
    mode: Start,
}

impl<'a> From<&'a Scope> for Builder<'a> {
    fn from(scope: &'a Scope) -> Self {
        scope.builder()
    }
}

impl Builder<'_> {
    /// Adds more to the context.
    pub fn with(self, context: impl Into<Context>) -> Self {
        Self { added: self.added.plus(context), ..self }
    }

    /// Sets how the body begins.
    pub fn start(self, mode: Start) -> Self {
        Self { mode, ..self }
    }

    /// Starts a coroutine. Its failure cancels its parent, or else is reported (`EXC-4`).
    ///
    /// Under a parent that is cancelled, it is cancelled from the start (`JOB-4`). Under one that has
    /// completed, it fails (`RUST-11`).
    ///
    /// # Panics
    /// If the dispatcher panics, or is Main and there is none (`DISP-6`). Under Kotlin's semantics,
    /// also if an undispatched body fails at once, and so leads to a bodiless job's handler that panics (`JOB-8`).
    #[track_caller]
    pub fn launch<F, Fut>(self, body: F) -> Job
    where
        F: FnOnce(Scope) -> Fut + Send + 'static,
        Fut: Future<Output = Result<()>> + Send + 'static,
    {
        self.build(JobKind::Launch, (), body)
    }

    /// Like [`launch`](Self::launch), and keeps the body's value or exception to be awaited.
    ///
    /// Its failure cancels its parent whether or not it is awaited (`EXC-4`). If no parent accepts it
    /// and nobody awaits it, it is reported (`RUST-10`).
    #[track_caller]
    pub fn spawn<T, F, Fut>(self, body: F) -> Deferred<T>
    where
        T: Send + 'static,
        F: FnOnce(Scope) -> Fut + Send + 'static,
        Fut: Future<Output = Result<T>> + Send + 'static,
    {
        let job = self.build(JobKind::Async, ValueCell::<T>::new(), body);
        Deferred::sole_owner_of(Claimant::first(job))
    }

    #[track_caller]
    #[inline(never)]
    fn build<F, Fut, O>(self, kind: JobKind, outlet: O, body: F) -> Job
    where
        F: FnOnce(Scope) -> Fut + Send + 'static,
        Fut: Future<Output = Result<O::Value>> + Send + 'static,
        O: Outlet,
    {
        let parent = self.added.job.as_ref().or(self.scope.job());
        let header = self.header(Location::caller());
        task::start((kind, self.mode), parent, header, outlet, body)
    }

    fn header(&self, site: Site) -> Header {
        let mut elements = self.scope.elements().plus(self.added.elements.clone());
        if elements.dispatcher().is_none() {
            elements = elements.plus(Context::from(Dispatcher::default()).elements);
        }
        if matches!(self.scope.0, Source::Context(_)) && elements.sink().is_none() {
            elements = elements.with_sink(report::current_sink());
        }
        Header::new(elements, site, self.added.job.as_ref().or(self.scope.job()))
    }
}
