//! Runs a machine as a coroutine's body, and serves the requests that suspend.

use std::future::{poll_fn, ready};
use std::pin::Pin;
use std::sync::Arc;

use jobtree_eval::{
    Blocking, Clause, Closure, Entry, Job, Machine, Position, Scoped, Suspending, Value,
};
use jobtree_spec::coroutine::Stuck;
use jobtree_spec::job::JobId;

use super::job::{Record, Waiting};
use super::machine::{Pause, catch_nested, duration};
use super::tracked_arc::TrackedArc;
use super::{Halt, Host, Served, lock, runtime};
use crate::spin::Polls;

/// How many cancellations a cancelled coroutine may catch before the host suspects a loop.
const IGNORED_CANCELLATIONS: u16 = 100;

type Boxed<'a, T> = Pin<Box<dyn Future<Output = T> + Send + 'a>>;
pub type Body = Boxed<'static, runtime::Result<Value>>;

impl Host {
    /// A closure of the program as a body for the library. `origin` is the name and place of the call
    /// that was given it. For a scope's block, `caller` is the coroutine that waits, and the time limit.
    pub(super) fn body(
        self: &Arc<Self>,
        closure: Closure,
        origin: (&'static str, Position),
        caller: Option<(TrackedArc<Record>, Option<i64>)>,
    ) -> impl FnOnce(runtime::Scope) -> Body + Send + use<> {
        let host = self.clone();
        move |scope| {
            let (job, record) = match host.record(scope.job().expect("a body's scope has its job"))
            {
                Ok(recorded) => recorded,
                Err(halt) => return Box::pin(ready(Err(host.unwind(halt, origin.1)))),
            };
            record.origin.get_or_init(|| origin);
            drop(record.scope.set(scope));
            if let Some((caller, limit)) = caller {
                record.caller.get_or_init(|| (caller.clone(), limit));
                *lock(&caller.wait) =
                    Some((origin.1, Waiting::For(Stuck::in_scope(JobId(job.id)))));
            }
            let receiver = (!host.is_hidden(&record.job)).then_some(Value::Job(job));
            let machine = Machine::call(&host.program, closure, receiver);
            host.run_coroutine(machine, record)
        }
    }

    /// A machine as a future. A million may be suspended at once, so each keeps little across its `await`.
    fn run_coroutine(self: Arc<Self>, mut machine: Machine, record: TrackedArc<Record>) -> Body {
        Box::pin(async move {
            let (mut cancellations, mut polls) = (0, Polls::default());
            loop {
                let (at, is_rest);
                let mut suspended = {
                    let pause = self.advance(&mut machine, &mut polls);
                    is_rest = matches!(pause, Pause::Spins(_));
                    at = machine.position(&self.program);
                    match pause {
                        Pause::Done(result) => return result,
                        Pause::Suspends(request) => {
                            *lock(&record.wait) = self.if_stuck(&request).map(|stuck| (at, stuck));
                            self.suspend(request, &record, (at, polls.spins()))
                        }
                        Pause::Blocks(request) => self.block(request, &record, at),
                        Pause::Spins(millis) => self.block(Blocking::Sleep(millis), &record, at),
                    }
                };
                // A handler's throw comes out of the call that ran it, as a panic would.
                let served = poll_fn(|context| {
                    catch_nested(|| suspended.as_mut().poll(context))
                        .unwrap_or_else(|raised| Err(raised.into()).into())
                });
                let served = served.await;
                if is_rest {
                    self.end_rest(served.map(drop), at)?;
                    continue;
                }
                *lock(&record.wait) = None;
                if matches!(&served, Err(Halt::Thrown(thrown)) if thrown.is_cancellation()) {
                    cancellations = self.count_cancellation(cancellations, &record, at);
                }
                machine.resume(self.answer(served).map_err(|halt| self.unwind(halt, at))?);
            }
        })
    }

    /// Counts one more cancellation thrown into a coroutine, and notes the place once there are too many.
    fn count_cancellation(&self, before: u16, record: &Record, at: Position) -> u16 {
        if before == 2 * IGNORED_CANCELLATIONS {
            self.ignored_cancellation.get_or_init(|| at);
        }
        // An active coroutine has only caught other jobs' cancellations, or its own scopes' timeouts.
        if before == IGNORED_CANCELLATIONS && record.job.is_active() {
            0
        } else {
            before.saturating_add(1)
        }
    }

    /// Serves a suspending request. Each arm boxes its own future, so none takes the room of the largest.
    fn suspend<'a>(
        self: &'a Arc<Self>,
        request: Suspending,
        caller: &'a TrackedArc<Record>,
        (at, spins): (Position, bool),
    ) -> Boxed<'a, Served<Value>> {
        let unit = |()| Value::Unit;
        match request {
            Suspending::CurrentContext => {
                Box::pin(async { self.program_context(&runtime::current_context()) })
            }
            Suspending::Scoped(scoped, block) => Box::pin(self.scoped(scoped, block, caller, at)),
            Suspending::Await(job) => Box::pin(async move {
                let deferred = self.jobs.get(job.id)?.deferred()?;
                Ok(deferred.await?)
            }),
            Suspending::AwaitAll(jobs) => Box::pin(async move {
                let deferreds = jobs.iter().map(|job| self.jobs.get(job.id)?.deferred());
                let deferreds = deferreds.collect::<Served<Vec<_>>>()?;
                Ok(Value::list(runtime::await_all(deferreds).await?))
            }),
            Suspending::AwaitLatch(latch, is_prompt) => {
                Box::pin(self.await_latch(latch, is_prompt))
            }
            Suspending::Queued(call) => Box::pin(self.perform(call)),
            Suspending::Select(clauses) => Box::pin(async move { self.select(&clauses).await }),
            Suspending::Join(job) => {
                Box::pin(async move { Ok(self.library_job(job)?.join().await.map(unit)?) })
            }
            Suspending::JoinAll(jobs) => Box::pin(async move {
                let jobs = jobs.into_iter().map(|job| self.library_job(job));
                let jobs = jobs.collect::<Served<Vec<_>>>()?;
                Ok(runtime::join_all(jobs).await.map(unit)?)
            }),
            Suspending::Delay(millis) => match self.test_here() {
                Some(test) => {
                    Box::pin(async move { Ok(test.delay(millis, spins).await.map(unit)?) })
                }
                None => {
                    Box::pin(async move { Ok(runtime::delay(duration(millis)).await.map(unit)?) })
                }
            },
            Suspending::Yield => Box::pin(async move {
                if self.lacks_dispatcher(&runtime::current_context()) {
                    return Ok(runtime::ensure_active().map(unit)?);
                }
                Ok(runtime::yield_now().await.map(unit)?)
            }),
            Suspending::AwaitCancellation => {
                Box::pin(async { Ok(runtime::await_cancellation().await?) })
            }
        }
    }

    /// Serves a coroutine's blocking request. On a virtual clock, a sleep may suspend instead.
    fn block<'a>(
        self: &'a Arc<Self>,
        request: Blocking,
        caller: &'a TrackedArc<Record>,
        at: Position,
    ) -> Boxed<'a, Served<Value>> {
        match request {
            Blocking::Sleep(millis) => {
                Box::pin(async move { self.sleep_in(caller, millis).await.map(|()| Value::Unit) })
            }
            Blocking::Enter(entry, context, body) if self.may_enter(caller) => {
                Box::pin(async move { self.enter_from_suspend_main(entry, (&context, body, at)) })
            }
            Blocking::Enter(Entry::Blocking, context, body) if self.may_share_loop(&context) => {
                Box::pin(async move { self.enter_nested((&context, body, at), caller) })
            }
            other => Box::pin(async { self.block_thread(other) }),
        }
    }

    async fn scoped(
        self: &Arc<Self>,
        scoped: Scoped,
        block: Closure,
        caller: &TrackedArc<Record>,
        at: Position,
    ) -> Served<Value> {
        let limit = if let Scoped::Timeout(limit) | Scoped::TimeoutOrNull(limit) = scoped {
            Some(limit)
        } else {
            None
        };
        let body = |name| self.body(block, (name, at), Some((caller.clone(), limit)));
        if let Some(limit @ 1..) = limit
            && let Some(test) = self.test_here()
        {
            let or_null = matches!(scoped, Scoped::TimeoutOrNull(_));
            let block = body(if or_null { "withTimeoutOrNull" } else { "withTimeout" });
            return match Box::pin(self.timed_by_test(&test, limit, block)).await? {
                Err(_) if or_null => Ok(Value::Null),
                result => Ok(result?),
            };
        }
        Ok(match scoped {
            Scoped::Coroutine => runtime::coroutine_scope(body("coroutineScope")).await?,
            Scoped::Supervisor => runtime::supervisor_scope(body("supervisorScope")).await?,
            Scoped::Context(context) => {
                let context = self.library_context(&context)?;
                runtime::with_context(context, body("withContext")).await?
            }
            Scoped::Timeout(limit) => {
                runtime::with_timeout(duration(limit), body("withTimeout")).await?
            }
            Scoped::TimeoutOrNull(limit) => {
                runtime::with_timeout_or_none(duration(limit), body("withTimeoutOrNull"))
                    .await?
                    .unwrap_or(Value::Null)
            }
        })
    }

    /// What the report of a hang says of a body that never gets an answer to `request`.
    fn if_stuck(&self, request: &Suspending) -> Option<Waiting> {
        let jobs = |call, jobs: &[Job]| {
            Stuck::in_call(call, jobs.iter().map(|job| JobId(job.id)).collect())
        };
        Some(Waiting::For(match request {
            &Suspending::Queued(Clause::Acquire(lock, _)) => return Some(Waiting::ForPermit(lock)),
            Suspending::Queued(call) => self.why_stuck(std::slice::from_ref(call), false),
            Suspending::Select(clauses) => self.why_stuck(clauses, true),
            Suspending::AwaitLatch(_, is_prompt) => Stuck::until_resumed(*is_prompt),
            Suspending::Join(job) => jobs("join", &[*job]),
            Suspending::Await(job) => jobs("await", &[*job]),
            Suspending::JoinAll(all) => jobs("joinAll", all),
            Suspending::AwaitAll(all) => jobs("awaitAll", all),
            Suspending::Delay(_) | Suspending::AwaitCancellation => Stuck::UNTIL_CANCELLED,
            // A scope's block records its caller's wait, and the other two always get an answer.
            Suspending::Scoped(..) | Suspending::CurrentContext | Suspending::Yield => return None,
        }))
    }
}
