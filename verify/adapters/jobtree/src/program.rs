//! Interprets a program. Each statement is the call of the library that it is named after.

use std::collections::HashMap;
use std::future::poll_fn;
use std::pin::{Pin, pin};
use std::sync::{Arc, Mutex, MutexGuard};
use std::task::{self, Poll, Waker};
use std::time::Duration;

use jobtree::{
    AnyElement, Context, Dispatcher, DisposableHandle, Exception, ExceptionHandler, Job, Name,
    NonCancellable, Result, Scope, Stalled, Start, VirtualTime,
};
use jobtree_spec::protocol::{self, Ending, Event, Run, Sight};
use jobtree_spec::scenario::{
    self, Action, Catch, Class, Coroutine, Handler, Id, Parent, Receiver, Scenario, ScopeKind,
    Statement, Thrown,
};
use serde_json::{Value, json};

use crate::exception::describe;
use crate::handle::Handle;
use crate::observation::Observation;
use crate::queues::{OnQueues, Queue};

/// Runs a scenario on this thread, in virtual time, and tells `observer` of each thing that happens.
pub fn run(scenario: &Scenario, observer: impl Fn(Observation) + Send + Sync + 'static) -> Run {
    let time = VirtualTime::new();
    let program = Program(Arc::new(Shared {
        observer: Box::new(observer),
        notes: Mutex::default(),
        failure: Exception::msg("shared"),
        default: Dispatcher::default(),
        io: Dispatcher::io(),
        serial: Dispatcher::default().limited_parallelism(1),
    }));
    let reporter = program.clone();
    let last_resort = move |exception| {
        reporter.tell(Observation::Uncaught(&exception));
        reporter.notes().uncaught.push(describe(&exception));
    };
    jobtree::with_last_resort(last_resort, || {
        // `run_blocking` would drop the body of a root that hangs, and so run handlers.
        let result =
            jobtree::run_blocking_with(Context::new(), program.body(Id::ROOT, scenario.body()));
        let end = match result {
            Ok(_) => Ending::Returned,
            Err(exception) if exception.is::<Stalled>() => Ending::Hung,
            Err(exception) => {
                program.notes().uncaught.push(describe(&exception));
                Ending::Threw
            }
        };
        let notes = program.notes();
        let run = Run { events: notes.events.clone(), uncaught: notes.uncaught.clone(), end };
        drop(notes);
        program.tell(Observation::RunEnded { hung: run.end == Ending::Hung });
        // Ending the clock runs the handlers of what is left, which need their notes.
        drop(time);
        let notes = std::mem::take(&mut *program.notes());
        drop(notes);
        run
    })
}

#[derive(Clone)]
pub struct Program(Arc<Shared>);

struct Shared {
    observer: Box<dyn Fn(Observation) + Send + Sync>,
    notes: Mutex<Notes>,
    /// What every `Thrown::SharedFailure` throws.
    failure: Exception,
    default: Dispatcher,
    io: Dispatcher,
    serial: Dispatcher,
}

/// What the run has printed and made. No call of the library is made while this is locked, since any
/// call may run a handler.
#[derive(Default)]
struct Notes {
    events: Vec<Event>,
    uncaught: Vec<protocol::Exception>,
    jobs: HashMap<Id, Handle>,
    scopes: HashMap<Id, Scope>,
    handlers: HashMap<Id, DisposableHandle>,
    queues: HashMap<Id, Queue>,
}

type Boxed<'a, T> = Pin<Box<dyn Future<Output = Result<T>> + Send + 'a>>;

impl OnQueues for Program {
    fn saw(&self, at: Id, sight: Sight) {
        self.notes().events.push(Event { at, sight });
    }

    fn returned(&self, at: Id, value: Value) {
        self.tell(Observation::Answered(at, &value));
        self.saw(at, Sight::Returned(value));
    }

    fn handle(&self, id: &Id) -> Handle {
        self.notes().jobs[id].clone()
    }

    fn thrown(&self, id: Id, thrown: Thrown) -> Exception {
        match thrown {
            Thrown::Failure => Exception::msg(format!("e{id}")),
            Thrown::SharedFailure => self.0.failure.clone(),
            Thrown::Cancellation => Exception::cancellation(format!("e{id}")),
        }
    }

    fn block<'a>(&'a self, block: &'a [Statement], scope: &'a Scope) -> Boxed<'a, ()> {
        Box::pin(async move {
            for Statement { id, action } in block {
                self.tell(Observation::Began(*id));
                let result = self.execute(*id, action, scope).await;
                self.tell(Observation::Ended(*id, result.as_ref().err()));
                result?;
            }
            Ok(())
        })
    }

    fn queue(&self, id: &Id) -> Queue {
        self.notes().queues[id].clone()
    }

    fn keep_queue(&self, id: Id, queue: Queue) {
        self.notes().queues.insert(id, queue);
    }
}

impl Program {
    fn notes(&self) -> MutexGuard<'_, Notes> {
        self.0.notes.lock().expect("nothing panics under it")
    }

    fn tell(&self, observation: Observation) {
        (self.0.observer)(observation);
    }

    fn job(&self, id: &Id) -> Job {
        self.handle(id).job().clone()
    }

    fn keep(&self, id: Id, handle: Handle) {
        self.tell(Observation::Made(id, handle.job()));
        self.notes().jobs.insert(id, handle);
    }

    /// The body of a coroutine or scope, whose value is its id.
    fn body(
        &self,
        id: Id,
        body: &[Statement],
    ) -> impl FnOnce(Scope) -> Boxed<'static, u16> + use<> {
        let (program, body) = (self.clone(), body.to_vec());
        move |scope| {
            Box::pin(async move {
                let job = scope.job().expect("a body has a job");
                program.notes().jobs.entry(id).or_insert(Handle::Coroutine(job.clone()));
                program.notes().scopes.insert(id, scope.clone());
                program.tell(Observation::BodyBegan(id, job));
                let result = program.block(&body, &scope).await;
                program.tell(Observation::BodyEnded(id, result.as_ref().err()));
                result.map(|()| id.0)
            })
        }
    }

    async fn execute(&self, id: Id, action: &Action, scope: &Scope) -> Result<()> {
        match action {
            Action::Scope { kind, body } => {
                self.returned(id, json!(self.scope(id, *kind, body, scope).await?));
            }
            Action::Delay { millis } => jobtree::delay(duration(*millis)).await?,
            Action::Yield => jobtree::yield_now().await?,
            Action::AwaitCancellation => jobtree::await_cancellation().await?,
            Action::EnsureActive => scope.ensure_active()?,
            Action::CancelAndJoin { job } => catching(self.job(job).cancel_and_join()).await?,
            Action::Join { job } => self.job(job).join().await?,
            Action::JoinAll { jobs } => {
                jobtree::join_all(Vec::from_iter(jobs.iter().map(|job| self.job(job)))).await?;
            }
            Action::Await { job } => self.returned(id, json!(self.handle(job).deferred().await?)),
            Action::AwaitAll { jobs } => {
                let inputs = Vec::from_iter(jobs.iter().map(|job| self.handle(job).deferred()));
                self.returned(id, json!(jobtree::await_all::<u16>(inputs).await?));
            }
            Action::Throw { exception } => return Err(self.thrown(id, *exception)),
            Action::Try { body, catch, finally } => {
                let result = self.block(body, scope).await;
                let result = result.or_else(|exception| self.catch(id, *catch, exception));
                self.block(finally, scope).await.and(result)?;
            }
            _ if action.suspends() => catching(self.wait_on_queue(id, action, scope)).await?,
            // A handler's throw comes out of these by unwinding (`JOB-8`).
            _ => Exception::catch(|| self.call(id, action, scope))?,
        }
        Ok(())
    }

    fn call(&self, id: Id, action: &Action, scope: &Scope) {
        match action {
            Action::Print => self.saw(id, Sight::Active(scope.is_active())),
            Action::PrintName => {
                let name = scope.context().get::<Name>().map(|name| name.as_str().to_owned());
                self.saw(id, Sight::Name(name));
            }
            Action::PrintContext => {
                self.saw(id, Sight::Context(scope.context().iter().map(key_of).collect()));
            }
            Action::Inspect { job } => {
                let job = self.job(job);
                let (active, cancelled) = (job.is_active(), job.is_cancelled());
                let (completed, children) = (job.is_completed(), Some(job.children().len()));
                self.saw(id, Sight::State { active, cancelled, completed, children });
            }
            Action::Launch(coroutine) => self.keep(id, self.build(id, coroutine, scope, false)),
            Action::Async(coroutine) => self.keep(id, self.build(id, coroutine, scope, true)),
            Action::NewJob { kind, parent } => {
                let parent = parent.map(|parent| self.job(&parent));
                self.keep(id, Handle::bodiless(*kind, parent.as_ref()));
            }
            Action::Start { job } => self.returned(id, json!(self.job(job).start())),
            Action::Cancel { job, named: false } => self.job(job).cancel(),
            Action::Cancel { job, named: true } => {
                self.job(job).cancel_with(self.thrown(id, Thrown::Cancellation));
            }
            Action::CancelChildren { job } => self.job(job).cancel_children(),
            Action::Complete { job } => self.complete(id, *job, None),
            Action::CompleteExceptionally { job, exception } => {
                self.complete(id, *job, Some(self.thrown(id, *exception)));
            }
            Action::OnCompletion { job, body } => self.on_completion(id, job, body, scope),
            Action::Dispose { handler } => {
                let handle = self.notes().handlers[handler].clone();
                handle.dispose();
            }
            _ => self.call_on_queue(id, action),
        }
    }

    fn complete(&self, id: Id, job: Id, exception: Option<Exception>) {
        let was_first = self.handle(&job).complete(exception.clone().map_or(Ok(id.0), Err));
        if was_first {
            self.tell(Observation::Completed { by: id, job, exception: exception.as_ref() });
        }
        self.returned(id, json!(was_first));
    }

    fn build(&self, id: Id, coroutine: &Coroutine, current: &Scope, has_value: bool) -> Handle {
        let scope = match coroutine.on {
            Receiver::Current => current.clone(),
            Receiver::Enclosing(outer) => self.notes().scopes[&outer].clone(),
            Receiver::Global => Scope::global(),
        };
        let builder =
            scope.with(self.context(id, coroutine.context)).start(match coroutine.start {
                scenario::Start::Default => Start::Default,
                scenario::Start::Lazy => Start::Lazy,
                scenario::Start::Atomic => Start::Atomic,
                scenario::Start::Undispatched => Start::Undispatched,
            });
        let body = self.body(id, &coroutine.body);
        if has_value {
            Handle::Async(builder.spawn(body))
        } else {
            Handle::Coroutine(builder.launch(async |scope| body(scope).await.map(drop)))
        }
    }

    async fn scope(
        &self,
        id: Id,
        kind: ScopeKind,
        body: &[Statement],
        caller: &Scope,
    ) -> Result<Option<u16>> {
        let body = self.body(id, body);
        Ok(Some(match kind {
            ScopeKind::CoroutineScope => jobtree::coroutine_scope(body).await?,
            ScopeKind::SupervisorScope => jobtree::supervisor_scope(body).await?,
            ScopeKind::WithContext(added) => {
                let added = self.context(id, added);
                let added = if added.is_empty() { caller.context() } else { added };
                jobtree::with_context(added, body).await?
            }
            ScopeKind::WithTimeout(limit) => jobtree::with_timeout(duration(limit), body).await?,
            ScopeKind::WithTimeoutOrNull(limit) => {
                return jobtree::with_timeout_or_none(duration(limit), body).await;
            }
            _ => unimplemented!("the scope {kind:?}"),
        }))
    }

    fn context(&self, id: Id, elements: scenario::Context) -> Context {
        let parent = elements.parent.map(|parent| match parent {
            Parent::Job(job) => self.job(&job).into(),
            Parent::NonCancellable => NonCancellable.into(),
        });
        let dispatcher = elements.dispatcher.map(|dispatcher| match dispatcher {
            scenario::Dispatcher::Unconfined => Dispatcher::unconfined().into(),
            scenario::Dispatcher::Default => (&self.0.default).into(),
            scenario::Dispatcher::Io => (&self.0.io).into(),
            scenario::Dispatcher::Serial => (&self.0.serial).into(),
            scenario::Dispatcher::Main => Dispatcher::main().into(),
            _ => unimplemented!("the dispatcher {dispatcher:?}"),
        });
        let name = elements.named.then(|| Name::new(format!("n{id}")).into());
        let handler = elements.handler.map(|then| self.exception_handler(id, then).into());
        let all: [Option<Context>; 4] = [parent, dispatcher, name, handler];
        all.into_iter().flatten().fold(Context::new(), |sum, element| sum.plus(element))
    }

    fn exception_handler(&self, id: Id, then: Handler) -> ExceptionHandler {
        let program = self.clone();
        ExceptionHandler::new(move |context, exception| {
            program.tell(Observation::Handled(id, context.job(), &exception));
            program.saw(id, Sight::Handled(describe(&exception)));
            match then {
                Handler::Return => {}
                Handler::Rethrow => exception.raise(),
                Handler::Throw => program.thrown(id, Thrown::Failure).raise(),
            }
        })
    }

    fn on_completion(&self, id: Id, job: &Id, body: &[Statement], scope: &Scope) {
        let (program, body, scope) = (self.clone(), body.to_vec(), scope.clone());
        let handle = self.job(job).invoke_on_completion(move |exception| {
            program.tell(Observation::HandlerCalled(id, exception));
            program.saw(id, Sight::Completed(exception.map(describe)));
            // A handler's statements never suspend, so one poll runs them all.
            let nobody = &mut task::Context::from_waker(Waker::noop());
            if let Poll::Ready(Err(thrown)) = program.block(&body, &scope).as_mut().poll(nobody) {
                program.tell(Observation::HandlerThrew);
                thrown.raise();
            }
        });
        self.notes().handlers.insert(id, handle);
    }

    fn catch(&self, id: Id, clause: Option<Catch>, exception: Exception) -> Result<()> {
        let catches = |clause: &Catch| match clause.class {
            Class::Any => true,
            Class::Failure => describe(&exception).kind == protocol::ExceptionKind::Failure,
            Class::Cancellation => exception.is_cancellation(),
            Class::Timeout => exception.is_timeout(),
        };
        let Some(clause) = clause.filter(catches) else { return Err(exception) };
        self.saw(id, Sight::Caught(describe(&exception)));
        if clause.rethrow { Err(exception) } else { Ok(()) }
    }
}

/// [`Exception::catch`], for a call that suspends.
async fn catching(call: impl Future<Output = Result<()>>) -> Result<()> {
    let mut call = pin!(call);
    poll_fn(|context| Exception::catch(|| call.as_mut().poll(context))?).await
}

fn duration(millis: u32) -> Duration {
    Duration::from_millis(millis.into())
}

fn key_of(element: AnyElement<'_>) -> String {
    let key = match () {
        _ if element.downcast_ref::<Job>().is_some() => "job",
        _ if element.downcast_ref::<Name>().is_some() => "name",
        _ if element.downcast_ref::<ExceptionHandler>().is_some() => "handler",
        _ => "dispatcher",
    };
    key.to_owned()
}
