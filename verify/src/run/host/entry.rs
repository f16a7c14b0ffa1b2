//! The main thread, and its ways into coroutines.

use std::sync::atomic::Ordering::SeqCst;
use std::sync::{Arc, Weak};

use jobtree_spec::program::{Closure, Context, Entry, Machine, Position, Request, Value};

use super::runtime::{self, Dispatch, Dispatcher, Runnable, Stalled, VirtualTime};
use super::{Halt, Host, Served, lock, take};
use crate::run::hang::Hang;
use crate::run::{Clock, Ending};

/// Stands for the dispatcher that `suspend fun main` lacks: a coroutine goes on wherever it is resumed.
struct InPlace;

impl Dispatch for InPlace {
    fn dispatch(&self, task: Runnable) -> Result<(), Runnable> {
        task.run();
        Ok(())
    }
}

const NO_DISPATCHER: &str = "no dispatcher";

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
                    Request::Enter(entry, context, body) => {
                        self.enter(entry, (&context, body, at), time.as_ref())
                    }
                    other => self.hold_thread(other),
                });
            result.as_ref().err().inspect(|thrown| self.list_as_uncaught(thrown, "main"));
            self.end(if result.is_ok() { Ending::Returned } else { Ending::Threw });
            self.release();
            drop(time);
        };
        if self.clock == Clock::Real {
            self.monitor.on_stall(with_host(&weak, |host, ()| host.end_as_hung()));
            runtime::set_last_resort(last_resort);
            main();
        } else {
            runtime::with_last_resort(last_resort, main);
        }
    }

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
            Entry::SuspendMain => {
                self.suspend_main.store(true, SeqCst);
                ("suspend fun main", Dispatcher::new(NO_DISPATCHER, InPlace).into())
            }
            Entry::Test => ("runTest", self.library_context(context)?),
            Entry::Blocking | Entry::UntilIdle => ("runBlocking", self.library_context(context)?),
        };
        if entry == Entry::Test {
            *lock(&self.kept) = Some(Vec::new());
        }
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
            body(scope)
        };
        let result = match entry {
            Entry::Blocking | Entry::SuspendMain => runtime::run_blocking_with(context, body),
            Entry::UntilIdle | Entry::Test => self.run_until_idle(context, body, time),
        };
        if result.as_ref().is_err_and(runtime::Exception::is::<Stalled>) {
            self.end_as_hung();
            return Err(Halt::Stopped);
        }
        let kept = take(&self.kept).unwrap_or_default();
        let mut failures = result.as_ref().err().into_iter().chain(kept.iter().map(|it| &**it));
        let Some(first) = failures.next() else { return Ok(result?) };
        failures.for_each(|later| first.add_suppressed(later.clone()));
        Err(first.clone().into())
    }

    /// Runs the root on an event loop that outlasts it.
    fn run_until_idle<Body: Future<Output = runtime::Result<Value>> + Send + 'static>(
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

    fn end_as_hung(&self) {
        let (jobs, root) = (self.snapshot(), *lock(&self.root));
        self.end(Ending::Hung(Hang::new(&jobs, root)));
    }

    /// `suspend fun main` has no job, but the library needs one to run it.
    pub(super) fn is_hidden_root(&self, job: &runtime::Job) -> bool {
        self.is_suspend_main() && job.kind() == runtime::JobKind::Blocking
    }

    fn is_suspend_main(&self) -> bool {
        self.suspend_main.load(SeqCst)
    }

    pub(super) fn is_no_dispatcher(&self, dispatcher: &Dispatcher) -> bool {
        self.is_suspend_main() && format!("{dispatcher:?}") == NO_DISPATCHER
    }

    pub(super) fn lacks_dispatcher(&self, context: &runtime::Context) -> bool {
        context.get().is_some_and(|dispatcher| self.is_no_dispatcher(dispatcher))
    }

    /// The library would add Default to a context with no dispatcher, but takes the stand-in for one.
    pub(super) fn default_dispatcher_for(&self, scope: &runtime::Scope) -> runtime::Context {
        let lacks = self.is_suspend_main() && self.lacks_dispatcher(&scope.context());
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
