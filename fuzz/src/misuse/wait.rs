//! Carries out bodies and their steps, and watches how the library polls and drops them.

use std::future::poll_fn;
use std::pin::Pin;
use std::task::{self, Poll};

use jobtree::{Deferred, Job, Result, Scope};
use jobtree_spec::Law;

use super::action::{context, exception, millis, perform};
use super::script::{Block, Body, Pick, Wait};
use super::world::{BodyRecord, BoxedFuture, Handle, OnExit, Payload, Value, job, take, with};

/// A body that checks each poll and its drop against its [`BodyRecord`].
pub struct Watched {
    id: usize,
    leaves_waker: bool,
    steps: BoxedFuture,
    _payload: Payload,
}

impl Watched {
    pub fn task(body: Body) -> Self {
        Self::new(body, true)
    }

    /// The block of a scope function. The scope's job is added to those that the script can pick.
    pub fn block(body: Body, scope: &Scope) -> Self {
        let job = scope.job().expect("a block has a job").clone();
        with(|world| world.add_job(Handle::Plain(job)));
        Self::new(body, false)
    }

    fn new(Body { steps, on_drop, leaves_waker }: Body, is_task: bool) -> Self {
        let id = with(|world| {
            world.bodies.push(BodyRecord { is_task, ..BodyRecord::default() });
            world.bodies.len() - 1
        });
        let steps = Box::pin(async {
            for step in steps.0 {
                finish(wait(step)).await?;
            }
            Ok(())
        });
        Self { id, leaves_waker, steps, _payload: Payload::new(on_drop) }
    }

    pub fn id(&self) -> usize {
        self.id
    }
}

impl Future for Watched {
    type Output = Result<()>;

    fn poll(mut self: Pin<&mut Self>, context: &mut task::Context<'_>) -> Poll<Result<()>> {
        let id = self.id;
        let (closing, old_waker) = with(|world| {
            world.activity += 1;
            let BodyRecord { being_polled, is_task, .. } = world.bodies[id];
            world.require(!being_polled, Law::Rust5, "a body is polled inside its own poll");
            world.require(!(is_task && world.in_wake), Law::Rust5, "a body is polled in a wake");
            let record = &mut world.bodies[id];
            (record.being_polled, record.owed_poll) = (true, false);
            (world.closing, record.waker.replace(context.waker().clone()))
        });
        let _end = OnExit(|| with(|world| world.bodies[id].being_polled = false));
        drop(old_waker);
        if closing { Poll::Ready(Ok(())) } else { self.steps.as_mut().poll(context) }
    }
}

impl Drop for Watched {
    fn drop(&mut self) {
        drop(with(|world| {
            let BodyRecord { being_polled, job, .. } = world.bodies[self.id];
            let is_final = job.and_then(|index| world.job(index)).is_some_and(Job::is_completed);
            world.require(!being_polled, Law::Rust8, "a body is dropped inside its own poll");
            world.require(!is_final, Law::Rust8, "a body is dropped after its job is final");
            let record = &mut world.bodies[self.id];
            record.gone = true;
            record.waker.take_if(|_| !self.leaves_waker)
        }));
    }
}

pub fn wait(step: Wait) -> BoxedFuture {
    match step {
        Wait::Yield => Box::pin(jobtree::yield_now()),
        Wait::Do(actions) => Box::pin(async {
            perform(actions);
            Ok(())
        }),
        Wait::Fail(error) => Box::pin(async { Err(exception(error)) }),
        Wait::Delay(time) => Box::pin(jobtree::delay(millis(time))),
        Wait::AwaitCancellation => Box::pin(jobtree::await_cancellation()),
        Wait::Foreign => {
            let mut replies = [Poll::Pending].into_iter();
            Box::pin(poll_fn(move |_| replies.next().unwrap_or(Poll::Ready(Ok(())))))
        }
        Wait::Cancellable(inner) => Box::pin(async { jobtree::cancellable(wait(*inner)).await? }),
        Wait::Join(pick) => Box::pin(async move { jobtree::join_all(job(pick)).await }),
        Wait::Await { job, gives_up_handle } => Box::pin(async move {
            let Some(deferred) = deferred(job, gives_up_handle) else { return Ok(()) };
            deferred.await.map(drop)
        }),
        Wait::AwaitAll(first, second) => Box::pin(async move {
            let all = [first, second].into_iter().filter_map(|pick| deferred(pick, false));
            jobtree::await_all(all).await.map(drop)
        }),
        Wait::Callback { begin, on_cancel } => Box::pin(async {
            let suspended = jobtree::suspend_cancellable(|continuation| {
                with(|world| world.continuations.push(continuation));
                perform(begin);
                || perform(on_cancel)
            });
            suspended.await.map(drop)
        }),
        Wait::Scope(block, body) => scope(block, body),
        Wait::Adopt(pick) => Box::pin(async move {
            let Some(future) = take(pick, |world| &mut world.futures) else { return Ok(()) };
            finish(future).await
        }),
        Wait::Both(first, second) => together([first, second], 2),
        Wait::Either(first, second) => together([first, second], 1),
        Wait::IgnoreError(inner) => Box::pin(async { finish(wait(*inner)).await.or(Ok(())) }),
    }
}

/// Awaits a future. A plain `.await` leaks the output if the future's destructor panics, and that
/// would be blamed on the library.
pub async fn finish<F: Future + Unpin>(mut future: F) -> F::Output {
    let output = (&mut future).await;
    drop(future);
    output
}

/// A handle to await. With `gives_up_handle` it is the only one, so the library moves the value out
/// and does not clone it.
fn deferred(pick: Pick, gives_up_handle: bool) -> Option<Deferred<Value>> {
    with(|world| {
        let handle = world.handle(pick)?;
        match handle.take_if(|it| gives_up_handle && matches!(it, Handle::Deferred(_))) {
            Some(Handle::Deferred(sole)) => Some(sole),
            _ => match handle.as_ref()? {
                Handle::Deferred(deferred) => Some(deferred.clone()),
                Handle::Completable(deferred) => Some(deferred.clone().into()),
                Handle::Plain(_) | Handle::Bare(_) => None,
            },
        }
    })
}

fn scope(block: Block, body: Body) -> BoxedFuture {
    let body = |scope: Scope| Watched::block(body, &scope);
    match block {
        Block::Coroutine => Box::pin(jobtree::coroutine_scope(body)),
        Block::Supervisor => Box::pin(jobtree::supervisor_scope(body)),
        Block::NonCancellable => Box::pin(jobtree::non_cancellable(body)),
        Block::Timeout(time) => Box::pin(jobtree::with_timeout(millis(time), body)),
        Block::TimeoutOrNone(time) => {
            Box::pin(
                async move { jobtree::with_timeout_or_none(millis(time), body).await.map(drop) },
            )
        }
        Block::WithContext(elements) => Box::pin(jobtree::with_context(context(elements), body)),
    }
}

/// Polls both steps until so many have ended, or one has failed.
fn together(steps: [Box<Wait>; 2], mut awaited: u8) -> BoxedFuture {
    let mut running = steps.map(|step| Some(wait(*step)));
    Box::pin(poll_fn(move |context| {
        for slot in &mut running {
            if let Some(Poll::Ready(result)) = slot.as_mut().map(|it| it.as_mut().poll(context)) {
                (*slot, awaited) = (None, awaited - 1);
                if awaited == 0 || result.is_err() {
                    return Poll::Ready(result);
                }
            }
        }
        Poll::Pending
    }))
}
