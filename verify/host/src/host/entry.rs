//! The main thread, and its ways into coroutines.

use std::future::poll_fn;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::{Arc, Weak};

use jobtree::PendingWork;
use jobtree_eval::{
    Blocking, Builder, Closure, Context, Element, Entry, Key, Machine, Position, Value,
};

use super::body::Body;
use super::job::Record;
use super::runtime::{self, Dispatch, Dispatcher, Runnable, Stalled, VirtualTime};
use super::tracked_arc::TrackedArc;
use super::{Halt, Host, Served, lock, take};
use crate::{Clock, Ending};

struct InPlace;

impl Dispatch for InPlace {
    fn dispatch(&self, task: Runnable) -> Result<(), Runnable> {
        task.run();
        Ok(())
    }
}

/// A dispatcher whose coroutines go on wherever they are resumed.
pub fn in_place(name: &str) -> Dispatcher {
    Dispatcher::new(name, InPlace)
}

/// Names the stand-in for the dispatcher that `suspend fun main` or a bare coroutine lacks.
pub const NO_DISPATCHER: &str = "no dispatcher";

impl Host {
    pub(super) fn run_main(self: &Arc<Self>) {
        let time = match self.clock {
            Clock::Virtual { seed } => {
                Some(seed.map_or_else(VirtualTime::new, VirtualTime::shuffled))
            }
            Clock::Real => None,
        };
        self.started.get_or_init(runtime::now);
        let weak = Arc::downgrade(self);
        let last_resort = with_host(&weak, Host::last_resort);
        let main = || {
            let result =
                self.run_plain(Machine::main(&self.program), |request, at| match request {
                    Blocking::Enter(entry, context, body) => {
                        self.enter(entry, (&context, body, at), time.as_ref())
                    }
                    other => self.block_thread(other),
                });
            result.as_ref().err().inspect(|thrown| self.list_as_uncaught(thrown, "main"));
            self.end(if result.is_ok() { Ending::Returned } else { Ending::Threw });
            self.release();
            drop(time);
        };
        if self.clock == Clock::Real {
            self.monitor.on_idle(with_host(&weak, |host, ()| host.end_if_hung()));
            runtime::set_last_resort(last_resort);
            main();
        } else {
            runtime::with_last_resort(last_resort, main);
        }
    }

    /// The milliseconds since main started.
    pub(super) fn now(&self) -> i64 {
        let started = self.started.get().expect("main has started");
        runtime::now().duration_since(*started).as_millis() as i64
    }

    fn enter(
        self: &Arc<Self>,
        entry: Entry,
        (context, body, at): (&Context, Closure, Position),
        time: Option<&VirtualTime>,
    ) -> Served<Value> {
        let (name, context) = match entry {
            Entry::SuspendMain => ("suspend fun main", in_place(NO_DISPATCHER).into()),
            Entry::Test { .. } => ("runTest", self.library_context(context)?),
            Entry::Blocking | Entry::UntilIdle => ("runBlocking", self.library_context(context)?),
        };
        self.is_in_run_blocking.store(entry == Entry::Blocking, SeqCst);
        let has_event_loop = context.get::<Dispatcher>().is_none();
        let (host, body) = (self.clone(), self.body(body, (name, at), None));
        let body = move |scope: runtime::Scope| {
            let root = scope.job().and_then(|root| host.program_job(root).ok());
            *lock(&host.root) = root.map(|root| root.id);
            let event_loop =
                scope.context().get().filter(|_| has_event_loop).cloned().map(Arc::new);
            let earlier = take(&host.event_loop);
            *lock(&host.event_loop) = event_loop;
            drop(earlier);
            match root.filter(|_| entry == Entry::SuspendMain) {
                Some(root) => host.begin_suspend_main(root.id, || body(scope)),
                None => body(scope),
            }
        };
        let result = match entry {
            Entry::Blocking | Entry::SuspendMain => runtime::run_blocking_with(context, body),
            Entry::UntilIdle => self.run_until_idle(context, body, time),
            Entry::Test { timeout } => self.run_test(context, (timeout, at), body),
        };
        self.is_in_run_blocking.store(false, SeqCst);
        self.unless_stalled(result)
    }

    fn unless_stalled(&self, result: runtime::Result<Value>) -> Served<Value> {
        if result.as_ref().is_err_and(runtime::Exception::is::<Stalled>) {
            self.end_as_hung();
            return Err(Halt::Stopped);
        }
        Ok(result?)
    }

    fn begin_suspend_main(self: Arc<Self>, root: u32, body: impl FnOnce() -> Body) -> Body {
        self.hidden_root.get_or_init(|| root);
        let mut body = body();
        Box::pin(poll_fn(move |context| {
            let poll = body.as_mut().poll(context);
            self.main_has_suspended.store(true, SeqCst);
            poll
        }))
    }

    /// Whether this body is that of `suspend fun main`, and is still plain code on the main thread.
    pub(super) fn may_enter(&self, body: &Record) -> bool {
        self.is_hidden_root(&body.job) && !self.main_has_suspended.load(SeqCst)
    }

    /// `runBlocking` inside `suspend fun main`. Main's task is blocked meanwhile, so it is not pending work.
    pub(super) fn enter_from_suspend_main(
        self: &Arc<Self>,
        entry: Entry,
        call: (&Context, Closure, Position),
    ) -> Served<Value> {
        let (root, event_loop) = (take(&self.root), take(&self.event_loop));
        self.monitor.count(PendingWork::Ended);
        let result = self.enter(entry, call, None);
        self.monitor.count(PendingWork::Added);
        *lock(&self.root) = root;
        let ended = std::mem::replace(&mut *lock(&self.event_loop), event_loop);
        drop(ended);
        result
    }

    /// Whether a `runBlocking` with this context, called here, shares a loop and is within the subset.
    pub(super) fn may_share_loop(&self, context: &Context) -> bool {
        use jobtree_eval::Dispatcher::{Default, Io, Made};
        let Some(event_loop) = lock(&self.event_loop).clone() else { return false };
        let root = *lock(&self.root);
        let is_running = |root| self.jobs.get(root).is_ok_and(|it| !it.job.is_completed());
        let is_allowed = match context.get(Key::Dispatcher) {
            None | Some(Element::Dispatcher(Default | Io)) => true,
            Some(&Element::Dispatcher(Made(own))) => {
                self.dispatchers.find(&event_loop) == Some(own)
            }
            Some(_) => false,
        };
        is_allowed
            && self.is_in_run_blocking.load(SeqCst)
            && root.is_some_and(is_running)
            && runtime::current_context().get() == Some(&*event_loop)
    }

    /// `runBlocking` inside a task of another. That task is blocked meanwhile, so it is not pending work.
    pub(super) fn enter_nested(
        self: &Arc<Self>,
        (context, body, at): (&Context, Closure, Position),
        caller: &TrackedArc<Record>,
    ) -> Served<Value> {
        // In Kotlin both calls have the same dispatcher, and `withContext` shows that.
        let event_loop = lock(&self.event_loop).clone().ok_or(Halt::Stopped)?;
        let context = runtime::Context::from(&*event_loop).plus(self.library_context(context)?);
        let body = self.body(body, ("runBlocking", at), Some((caller.clone(), None)));
        self.monitor.count(PendingWork::Ended);
        let result = runtime::run_blocking_with(context, body);
        self.monitor.count(PendingWork::Added);
        self.unless_stalled(result)
    }

    /// Runs the root on an event loop that outlasts it.
    fn run_until_idle(
        &self,
        context: runtime::Context,
        body: impl FnOnce(runtime::Scope) -> Body + Send + 'static,
        time: Option<&VirtualTime>,
    ) -> runtime::Result<Value> {
        let dispatcher = match time {
            Some(time) => time.dispatcher(),
            None => Dispatcher::single_thread("BlockingEventLoop")?,
        };
        let result =
            runtime::run_blocking_with(runtime::Context::from(&dispatcher).plus(context), body);
        match time {
            Some(time) => time.run_until_idle(),
            None => self.monitor.wait_until_idle(),
        }
        result
    }

    /// Ends a run on the real clock if main waits for a root and no work is pending, as nothing can add any.
    fn end_if_hung(&self) {
        let root = lock(&self.root);
        let is_unfinished = |root| self.jobs.get(root).is_ok_and(|it| !it.job.is_completed());
        let is_hung = self.monitor.is_idle() && root.is_some_and(is_unfinished);
        drop(root);
        if is_hung {
            self.end_as_hung();
        }
    }

    fn end_as_hung(&self) {
        let root = *lock(&self.root);
        self.end(Ending::Hung(Arc::new(self.hang(root))));
    }

    /// Whether this job runs `suspend fun main`. Kotlin has no such job, but the library needs one.
    pub(super) fn is_hidden_root(&self, job: &runtime::Job) -> bool {
        self.hidden_root.get().is_some_and(|&hidden| self.jobs.find(job) == Some(hidden))
    }

    /// Whether Kotlin has no such job, so that the program must not see it.
    pub(super) fn is_hidden(&self, job: &runtime::Job) -> bool {
        let is_bare = || {
            let record = self.jobs.get(self.jobs.find(job)?).ok()?;
            Some(record.origin.get()?.0 == Builder::Bare.name())
        };
        self.is_hidden_root(job) || self.has_bare_coroutines.load(SeqCst) && is_bare() == Some(true)
    }

    fn may_lack_dispatcher(&self) -> bool {
        self.hidden_root.get().is_some() || self.has_bare_coroutines.load(SeqCst)
    }

    pub(super) fn is_no_dispatcher(&self, dispatcher: &Dispatcher) -> bool {
        self.may_lack_dispatcher() && format!("{dispatcher:?}") == NO_DISPATCHER
    }

    pub(super) fn lacks_dispatcher(&self, context: &runtime::Context) -> bool {
        context.get().is_some_and(|dispatcher| self.is_no_dispatcher(dispatcher))
    }

    /// Default, if the scope's dispatcher is only [`NO_DISPATCHER`]. The library takes that for a real one.
    pub(super) fn default_dispatcher_for(&self, scope: &runtime::Scope) -> runtime::Context {
        let lacks = self.may_lack_dispatcher() && self.lacks_dispatcher(&scope.context());
        if lacks { Dispatcher::default().into() } else { runtime::Context::new() }
    }
}

/// A callback that does not keep the host alive.
fn with_host<T, F: Fn(&Host, T) + Send + Sync>(
    host: &Weak<Host>,
    call: F,
) -> impl Fn(T) + Send + Sync + use<T, F> {
    let host = host.clone();
    move |argument| {
        if let Some(host) = host.upgrade() {
            call(&host, argument)
        }
    }
}
