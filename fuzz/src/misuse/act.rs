//! Carries out the calls that do not suspend.
//!
//! A scripted panic is a `resume_unwind`, which skips the panic hook. So the hook hears only of
//! the library's own.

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
    Act, Acts, Bodiless, Error, Mood, Pick, Place, Poller, Recipe, Setting, Start, Throw,
};
use super::wait::{Watched, finish, wait};
use super::world::{
    BoxedFuture, Handle, HandlerRecord, OnExit, Payload, Value, job, marking_wake, take, with,
};

pub fn perform(acts: Acts) {
    marking_wake(false, || acts.0.into_iter().for_each(perform_one));
}

/// What the call throws comes out of this function.
pub fn perform_one(act: Act) {
    with(|world| world.activity += 1);
    attempt(act);
}

/// `None` if it picks something that is gone.
fn attempt(act: Act) -> Option<()> {
    match act {
        Act::Throw(Throw::Panic) => panic(),
        Act::Throw(Throw::PanicWithBrittlePayload) => resume_unwind(Box::new(Brittle)),
        Act::Throw(Throw::Raise(error)) => exception(error).raise(),
        Act::Launch(recipe, body) => {
            let body = Watched::task(body);
            build(recipe, body.id(), |it| Handle::Plain(it.launch(|_| body)));
        }
        Act::Spawn { recipe, body, value_drop } => {
            let body = Watched::task(body);
            build(recipe, body.id(), |it| {
                Handle::Deferred(it.spawn(async |_| finish(body).await.map(|()| value(value_drop))))
            });
        }
        Act::NewJob(kind, parent) => {
            let handle = new_job(kind, parent.and_then(job).as_ref());
            with(|world| world.add_job(handle));
        }
        Act::Start(pick) => _ = job(pick)?.start(),
        Act::Cancel(pick, None) => job(pick)?.cancel(),
        Act::Cancel(pick, Some(error)) => job(pick)?.cancel_with(exception(error)),
        Act::CancelChildren(pick) => job(pick)?.cancel_children(),
        Act::Complete { job, value_drop } => match completable(job)? {
            Ok(bare) => _ = bare.complete(),
            Err(deferred) => _ = deferred.complete(value(value_drop)),
        },
        Act::Fail(job, error) => match completable(job)? {
            Ok(bare) => _ = bare.complete_exceptionally(exception(error)),
            Err(deferred) => _ = deferred.complete_exceptionally(exception(error)),
        },
        Act::Dump(pick) => {
            let job = job(pick)?;
            drop(format!("{}{:?}", job.dump(), job.exception()));
        }
        Act::DropHandle(pick) => drop(with(|world| world.handle(pick)?.take())),
        Act::Register { job, on_cancelling, handler, handler_drop } => {
            register(job, on_cancelling, handler, handler_drop)?;
        }
        Act::Dispose(pick) => with(|world| {
            let index = pick.among(world.handlers.len())?;
            let record = &mut world.handlers[index];
            record.registration.clone().inspect(|_| record.due = false)
        })?
        .dispose(),
        Act::DropRegistration(pick) => drop(with(|world| {
            let index = pick.among(world.handlers.len())?;
            world.handlers[index].registration.take()
        })),
        Act::Wake { body, by_value } => wake(with(|it| body.among(it.bodies.len()))?, by_value)?,
        Act::Resume { continuation, error, value_drop } => {
            let continuation = take(continuation, |world| &mut world.continuations)?;
            continuation.resume(error.map(exception).map_or_else(|| Ok(value(value_drop)), Err));
        }
        Act::DropContinuation(pick) => drop(take(pick, |world| &mut world.continuations)),
        Act::Begin(step, poller) => poll_by_hand(wait(*step), poller),
        Act::Poll(pick, poller) => poll_by_hand(take(pick, |world| &mut world.futures)?, poller),
        Act::DropFuture(pick) => drop(take(pick, |world| &mut world.futures)),
        Act::ForgetFuture(pick) => {
            let future = take(pick, |world| &mut world.futures)?;
            with(|world| world.forgotten.push(future));
        }
        Act::SetMood(mood) => with(|world| world.mood = mood),
        Act::RunTask(pick) => take(pick, |world| &mut world.tasks)?.run(),
        Act::DropTask(pick) => drop(take(pick, |world| &mut world.tasks)),
        Act::Advance(time) => with(|world| world.times.last().cloned())?.advance(millis(time)),
        Act::Sleep(time) => jobtree::sleep_blocking(millis(time)),
        Act::BeginTime(seed) => {
            let time = seed.map_or_else(VirtualTime::new, |it| VirtualTime::shuffled(it.into()));
            with(|world| world.times.push(Rc::new(time)));
        }
        Act::EndTime(pick) => drop(take(pick, |world| &mut world.times)),
        Act::RunBlocking(body) => drop(jobtree::run_blocking(|scope| Watched::block(body, &scope))),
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

fn value(on_drop: Acts) -> Value {
    Arc::new(Payload::new(on_drop))
}

#[derive(Debug)]
struct Brittle;

impl Drop for Brittle {
    fn drop(&mut self) {
        if !std::thread::panicking() {
            panic();
        }
    }
}

impl fmt::Display for Brittle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("brittle")
    }
}

impl std::error::Error for Brittle {}

pub fn exception(error: Error) -> Exception {
    match error {
        Error::Failure => Exception::msg("scripted"),
        Error::Cancellation => Exception::cancellation("scripted"),
        Error::Brittle => Exception::new(Brittle),
    }
}

/// A script behind a shared reference. It runs at the first call only.
struct Once(Mutex<Acts>);

impl Once {
    fn perform(&self) {
        let acts = mem::take(&mut *self.0.lock().expect("nothing panics under it"));
        perform(acts);
    }
}

impl Wake for Once {
    fn wake(self: Arc<Self>) {
        self.perform();
    }
}

pub fn context(Setting { parent, place, exception_handler }: Setting) -> Context {
    let moody = |index: usize| with(|world| world.moody.get_or_insert_with(moody)[index].clone());
    let mut context = match place {
        Place::Inherited => Context::new(),
        Place::Default => Dispatcher::default().into(),
        Place::Unconfined => Dispatcher::unconfined().into(),
        Place::MainImmediate => Dispatcher::main_immediate().into(),
        Place::Moody => moody(0).into(),
        Place::MoodyView => moody(1).into(),
    };
    if let Some(parent) = parent.and_then(job) {
        context = context.plus(parent);
    }
    if let Some(acts) = exception_handler {
        let once = Once(acts.into());
        context = context.plus(ExceptionHandler::new(move |_, _| once.perform()));
    }
    context
}

fn moody() -> [Dispatcher; 2] {
    let dispatcher = Dispatcher::from_executor("moody", |task: Runnable| {
        match with(|world| world.mood) {
            Mood::Queue => with(|world| world.tasks.push(task)),
            // The library allows this, and says that it polls inside a wake.
            Mood::RunAtOnce => marking_wake(false, || task.run()),
            Mood::Reject => return Err(task),
            Mood::Drop => drop(task),
            // It fails the coroutine, and comes out of the builder too (`DISP-6`).
            Mood::Panic => panic(),
        }
        Ok(())
    });
    [dispatcher.clone(), dispatcher.limited_parallelism(1)]
}

fn build(recipe: Recipe, body: usize, builder: impl FnOnce(Builder<'_>) -> Handle) {
    let start = match recipe.start {
        Start::Default => jobtree::Start::Default,
        Start::Lazy => jobtree::Start::Lazy,
        Start::Atomic => jobtree::Start::Atomic,
        Start::Undispatched => jobtree::Start::Undispatched,
    };
    let context = jobtree::current_context().plus(context(recipe.setting));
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

fn register(pick: Pick, on_cancelling: bool, acts: Acts, on_drop: Acts) -> Option<()> {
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
        perform(acts);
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
        Poller::Foreign { on_wake } => Some(Waker::from(Arc::new(Once(on_wake.into())))),
    };
    let mut context = task::Context::from_waker(waker.as_ref().unwrap_or(Waker::noop()));
    if future.as_mut().poll(&mut context).is_pending() {
        with(|world| world.futures.push(future));
    }
}
