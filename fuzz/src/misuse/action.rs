//! Carries out the calls that do not suspend.
//!
//! A scripted panic is a `resume_unwind`, which skips the panic hook. So the hook sees only the
//! library's own panics.

use std::panic::resume_unwind;
use std::rc::Rc;
use std::sync::{Arc, Mutex};
use std::task::{self, Wake, Waker};
use std::time::Duration;
use std::{fmt, mem};

use jobtree::{
    Builder, CompletableDeferred, CompletableJob, Context, Dispatcher, Exception, ExceptionHandler,
    Job, JobKind, Runnable, Scope, VirtualTime,
};
use jobtree_spec::Law;

use super::script::{
    Action, Actions, Bodiless, BuilderOptions, ContextElements, DispatcherChoice, Error, Pick,
    Policy, Poller, Start, Throw,
};
use super::wait::{Watched, finish, wait};
use super::world::{
    BoxedFuture, Handle, HandlerRecord, OnExit, Payload, Value, job, marking_wake, take, with,
};

pub fn perform(actions: Actions) {
    marking_wake(false, || actions.0.into_iter().for_each(perform_one));
}

/// Makes one call, and unwinds if that does.
pub fn perform_one(action: Action) {
    with(|world| world.activity += 1);
    attempt(action);
}

/// `None` if the action picks something that is gone.
fn attempt(action: Action) -> Option<()> {
    match action {
        Action::Throw(Throw::Panic) => panic(),
        Action::Throw(Throw::PanicWithPayloadThatPanicsOnDrop) => {
            resume_unwind(Box::new(PanicsOnDrop))
        }
        Action::Throw(Throw::Raise(error)) => exception(error).raise(),
        Action::Launch(options, body) => {
            let body = Watched::task(body);
            build(options, body.id(), |it| Handle::Plain(it.launch(|_| body)));
        }
        Action::Spawn { options, body, value_drop } => {
            let body = Watched::task(body);
            build(options, body.id(), |it| {
                Handle::Deferred(it.spawn(async |_| finish(body).await.map(|()| value(value_drop))))
            });
        }
        Action::NewJob(kind, parent) => {
            let handle = new_job(kind, parent.and_then(job).as_ref());
            with(|world| world.add_job(handle));
        }
        Action::Start(pick) => _ = job(pick)?.start(),
        Action::Cancel(pick, None) => job(pick)?.cancel(),
        Action::Cancel(pick, Some(error)) => job(pick)?.cancel_with(exception(error)),
        Action::CancelChildren(pick) => job(pick)?.cancel_children(),
        Action::Complete { job, value_drop } => match completable(job)? {
            Ok(bare) => _ = bare.complete(),
            Err(deferred) => _ = deferred.complete(value(value_drop)),
        },
        Action::Fail(job, error) => match completable(job)? {
            Ok(bare) => _ = bare.complete_exceptionally(exception(error)),
            Err(deferred) => _ = deferred.complete_exceptionally(exception(error)),
        },
        Action::Dump(pick) => {
            let job = job(pick)?;
            drop(format!("{}{:?}", job.dump(), job.exception()));
        }
        Action::DropHandle(pick) => drop(with(|world| world.handle(pick)?.take())),
        Action::Register { job, on_cancelling, handler, handler_drop } => {
            register(job, on_cancelling, handler, handler_drop)?;
        }
        Action::Dispose(pick) => with(|world| {
            let index = pick.among(world.handlers.len())?;
            let record = &mut world.handlers[index];
            record.registration.clone().inspect(|_| record.due = false)
        })?
        .dispose(),
        Action::DropRegistration(pick) => drop(with(|world| {
            let index = pick.among(world.handlers.len())?;
            world.handlers[index].registration.take()
        })),
        Action::Wake { body, by_value } => wake(with(|it| body.among(it.bodies.len()))?, by_value)?,
        Action::Resume { continuation, error, value_drop } => {
            let continuation = take(continuation, |world| &mut world.continuations)?;
            continuation.resume(error.map(exception).map_or_else(|| Ok(value(value_drop)), Err));
        }
        Action::DropContinuation(pick) => drop(take(pick, |world| &mut world.continuations)),
        Action::Begin(step, poller) => poll_by_hand(wait(*step), poller),
        Action::Poll(pick, poller) => poll_by_hand(take(pick, |world| &mut world.futures)?, poller),
        Action::DropFuture(pick) => drop(take(pick, |world| &mut world.futures)),
        Action::ForgetFuture(pick) => {
            let future = take(pick, |world| &mut world.futures)?;
            with(|world| world.forgotten.push(future));
        }
        Action::SetPolicy(policy) => with(|world| world.policy = policy),
        Action::RunTask(pick) => take(pick, |world| &mut world.tasks)?.run(),
        Action::DropTask(pick) => drop(take(pick, |world| &mut world.tasks)),
        Action::Advance(time) => with(|world| world.clocks.last().cloned())?.advance(millis(time)),
        Action::Sleep(time) => jobtree::sleep_blocking(millis(time)),
        Action::BeginTime(seed) => {
            let time = seed.map_or_else(VirtualTime::new, |it| VirtualTime::shuffled(it.into()));
            with(|world| world.clocks.push(Rc::new(time)));
        }
        Action::EndTime(pick) => drop(take(pick, |world| &mut world.clocks)),
        Action::RunBlocking(body) => {
            drop(jobtree::run_blocking(|scope| Watched::block(body, &scope)))
        }
    }
    Some(())
}

/// Few distinct times, so that timers often tie.
pub fn millis(time: u8) -> Duration {
    Duration::from_millis((time % 4).into())
}

fn panic() -> ! {
    resume_unwind(Box::new("scripted"))
}

fn value(on_drop: Actions) -> Value {
    Arc::new(Payload::new(on_drop))
}

#[derive(Debug)]
struct PanicsOnDrop;

impl Drop for PanicsOnDrop {
    fn drop(&mut self) {
        if !std::thread::panicking() {
            panic();
        }
    }
}

impl fmt::Display for PanicsOnDrop {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("brittle")
    }
}

impl std::error::Error for PanicsOnDrop {}

pub fn exception(error: Error) -> Exception {
    match error {
        Error::Failure => Exception::msg("scripted"),
        Error::Cancellation => Exception::cancellation("scripted"),
        Error::PanicsOnDrop => Exception::new(PanicsOnDrop),
    }
}

/// A script behind a shared reference. It runs at the first call only.
struct RunOnce(Mutex<Actions>);

impl RunOnce {
    fn perform(&self) {
        let actions = mem::take(&mut *self.0.lock().expect("nothing panics under it"));
        perform(actions);
    }
}

impl Wake for RunOnce {
    fn wake(self: Arc<Self>) {
        self.perform();
    }
}

pub fn context(
    ContextElements { parent, dispatcher, exception_handler }: ContextElements,
) -> Context {
    let scripted = |index: usize| {
        with(|world| world.scripted.get_or_insert_with(scripted_dispatchers)[index].clone())
    };
    let mut context = match dispatcher {
        DispatcherChoice::Inherited => Context::new(),
        DispatcherChoice::Default => Dispatcher::default().into(),
        DispatcherChoice::Unconfined => Dispatcher::unconfined().into(),
        DispatcherChoice::MainImmediate => Dispatcher::main_immediate().into(),
        DispatcherChoice::Scripted => scripted(0).into(),
        DispatcherChoice::ScriptedView => scripted(1).into(),
    };
    if let Some(parent) = parent.and_then(job) {
        context = context.plus(parent);
    }
    if let Some(actions) = exception_handler {
        let once = RunOnce(actions.into());
        context = context.plus(ExceptionHandler::new(move |_, _| once.perform()));
    }
    context
}

/// The dispatcher that follows [`Policy`], and a view of it.
fn scripted_dispatchers() -> [Dispatcher; 2] {
    let dispatcher = Dispatcher::from_executor("scripted", |task: Runnable| {
        match with(|world| world.policy) {
            Policy::Queue => with(|world| world.tasks.push(task)),
            // Such an executor polls a body inside a wake, as the library's docs warn. That is no finding.
            Policy::RunAtOnce => marking_wake(false, || task.run()),
            Policy::Reject => return Err(task),
            Policy::Drop => drop(task),
            // The panic fails the coroutine, and comes out of the builder too (`DISP-6`).
            Policy::Panic => panic(),
        }
        Ok(())
    });
    [dispatcher.clone(), dispatcher.limited_parallelism(1)]
}

fn build(options: BuilderOptions, body: usize, builder: impl FnOnce(Builder<'_>) -> Handle) {
    let start = match options.start {
        Start::Default => jobtree::Start::Default,
        Start::Lazy => jobtree::Start::Lazy,
        Start::Atomic => jobtree::Start::Atomic,
        Start::Undispatched => jobtree::Start::Undispatched,
    };
    let context = jobtree::current_context().plus(context(options.elements));
    let handle = builder(Scope::global().with(context).start(start));
    with(|world| world.bodies[body].job = Some(world.add_job(handle)));
}

fn new_job(kind: Bodiless, parent: Option<&Job>) -> Handle {
    use {CompletableDeferred as Deferred, CompletableJob as Bare};
    match kind {
        Bodiless::Job => Handle::Bare(parent.map_or_else(Bare::new, Bare::child_of)),
        Bodiless::Supervisor => {
            Handle::Bare(parent.map_or_else(Bare::supervisor, Bare::supervisor_child_of))
        }
        Bodiless::Deferred => {
            Handle::Completable(parent.map_or_else(Deferred::new, Deferred::child_of))
        }
    }
}

fn completable(pick: Pick) -> Option<Result<CompletableJob, CompletableDeferred<Value>>> {
    with(|world| match world.handle(pick)?.as_ref()? {
        Handle::Bare(bare) => Some(Ok(bare.clone())),
        Handle::Completable(deferred) => Some(Err(deferred.clone())),
        Handle::Plain(_) | Handle::Deferred(_) => None,
    })
}

fn register(pick: Pick, on_cancelling: bool, actions: Actions, on_drop: Actions) -> Option<()> {
    let target = job(pick)?;
    let (index, number) = with(|world| {
        let job = pick.among(world.jobs.len())?;
        world.handlers.push(HandlerRecord { registration: None, job, due: true });
        Some((job, world.handlers.len() - 1))
    })?;
    let is_bodiless =
        matches!(target.kind(), JobKind::Bare | JobKind::Supervisor | JobKind::CompletableDeferred);
    let payload = Payload::new(on_drop);
    let handler = move |_: Option<&Exception>| {
        with(|world| {
            world.handlers[number].due = false;
            let is_time = |job: &Job| job.is_completed() || on_cancelling && job.is_cancelled();
            world.require(world.job(index).is_none_or(is_time), Law::Job6, "a handler runs early");
        });
        let on_throw = OnExit(|| with(|world| world.has_bodiless_handler_thrown |= is_bodiless));
        perform(actions);
        drop(payload);
        mem::forget(on_throw);
    };
    let registration = match on_cancelling {
        true => target.invoke_on_cancelling(handler),
        false => target.invoke_on_completion(handler),
    };
    with(|world| world.handlers[number].registration = Some(registration));
    Some(())
}

pub fn wake(body: usize, by_value: bool) -> Option<()> {
    let waker = with(|world| {
        let record = &mut world.bodies[body];
        record.waker.clone().inspect(|_| record.owed_poll = record.is_task)
    })?;
    marking_wake(true, || if by_value { waker.wake() } else { waker.wake_by_ref() });
    Some(())
}

fn poll_by_hand(mut future: BoxedFuture, poller: Poller) {
    let waker = match poller {
        Poller::Nobody => None,
        Poller::Body(pick) => with(|it| it.bodies[pick.among(it.bodies.len())?].waker.clone()),
        Poller::Foreign { on_wake } => Some(Waker::from(Arc::new(RunOnce(on_wake.into())))),
    };
    let mut context = task::Context::from_waker(waker.as_ref().unwrap_or(Waker::noop()));
    if future.as_mut().poll(&mut context).is_pending() {
        with(|world| world.futures.push(future));
    }
}
