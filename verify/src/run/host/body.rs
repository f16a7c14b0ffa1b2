//! Runs machines: as a coroutine's body, which may suspend, or as plain code, which may not.

use std::cell::Cell;
use std::future::poll_fn;
use std::pin::{Pin, pin};
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use jobtree_spec::program::{
    Answer, Closure, Fault, FaultKind, Job, Machine, Position, Request, Scoped, Step, Value,
};

use super::job::Record;
use super::row::Row;
use super::{Halt, Host, Served, lock, runtime};
use crate::run::hang::{Awaited, Wait};
use crate::run::{Clock, Limits};

/// A request costs about as much time as this many instructions.
const REQUEST_FUEL: u64 = 10;

type Body = Pin<Box<dyn Future<Output = runtime::Result<Value>> + Send>>;

thread_local! {
    /// How many machines are open on this thread's stack.
    static DEPTH: Cell<usize> = const { Cell::new(0) };
}

fn deeper<T>(code: impl FnOnce() -> T) -> runtime::Result<T> {
    DEPTH.set(DEPTH.get() + 1);
    let result = runtime::Exception::catch(code);
    DEPTH.set(DEPTH.get() - 1);
    result
}

pub fn duration(millis: i64) -> Duration {
    Duration::from_millis(millis.try_into().unwrap_or(0))
}

/// Where a machine gives control back.
pub enum Pause {
    Done(runtime::Result<Value>),
    /// At a request that only some callers can serve.
    Waits(Request),
}

impl Host {
    /// Runs a machine, and serves each request that returns at once.
    pub(super) fn advance(self: &Arc<Self>, machine: &mut Machine) -> Pause {
        loop {
            let served = self.step(machine).and_then(|step| match step {
                Step::Done(Ok(value)) => Ok(Some(Pause::Done(Ok(value)))),
                Step::Done(Err(thrown)) => {
                    Ok(Some(Pause::Done(Err(self.library_exception(&thrown)?))))
                }
                Step::Request(request @ (Request::Enter(..) | Request::Sleep(_))) => {
                    Ok(Some(Pause::Waits(request)))
                }
                Step::Request(request) if request.needs_coroutine() => {
                    Ok(Some(Pause::Waits(request)))
                }
                Step::Request(request) => {
                    let at = machine.position(&self.program);
                    let served = deeper(|| self.serve(request, at))
                        .unwrap_or_else(|raised| Err(raised.into()));
                    self.answer(served).map(|answer| machine.resume(answer)).map(|()| None)
                }
            });
            match served {
                Ok(None) => {}
                Ok(Some(pause)) => return pause,
                Err(halt) => {
                    return Pause::Done(Err(self.unwind(halt, machine.position(&self.program))));
                }
            }
        }
    }

    fn step(&self, machine: &mut Machine) -> Served<Step> {
        if self.is_stopped() {
            return Err(Halt::Stopped);
        } else if DEPTH.get() > Limits::NESTED_BODIES {
            let limit = Limits::NESTED_BODIES;
            return Err(Halt::Refused(format!(
                "scopes, handlers and undispatched bodies nest deeper than the limit of {limit}"
            )));
        }
        let before = self.fuel.load(Relaxed);
        let mut fuel = before.saturating_sub(REQUEST_FUEL);
        let step = machine.run(&self.program, &mut fuel);
        // Only a virtual clock's single thread has a limit, so a lost update does no harm.
        self.fuel.store(fuel, Relaxed);
        step.map_err(|fault| {
            let hint =
                "if it waits for the clock or for another thread in a busy loop, use `--real`";
            let message = match fault.kind {
                FaultKind::OutOfFuel => {
                    format!("the program ran past the limit of {} steps: {hint}", Limits::STEPS)
                }
                _ => fault.message,
            };
            self.fail(Fault { message, ..fault });
            Halt::Stopped
        })
    }

    pub(super) fn answer(&self, served: Served<Value>) -> Served<Answer> {
        match served {
            Err(Halt::Thrown(exception)) => Ok(Err(self.program_exception(&exception)?)),
            other => other.map(Ok),
        }
    }

    /// Runs code that is no coroutine. `wait` serves what it can of the requests that wait.
    pub(super) fn run_plain(
        self: &Arc<Self>,
        mut machine: Machine,
        wait: impl Fn(Request, Position) -> Served<Value>,
    ) -> runtime::Result<Value> {
        loop {
            let request = match self.advance(&mut machine) {
                Pause::Done(result) => return result,
                Pause::Waits(request) => request,
            };
            let at = machine.position(&self.program);
            machine.resume(self.answer(wait(request, at)).map_err(|halt| self.unwind(halt, at))?);
        }
    }

    /// Runs a completion or exception handler, and raises what it throws.
    pub(super) fn call_handler(
        self: &Arc<Self>,
        handler: &Closure,
        arguments: impl FnOnce() -> Served<Vec<Value>>,
    ) {
        let _busy = self.monitor.busy();
        let result = arguments()
            .map_err(|halt| self.unwind(halt, self.program.position_of(handler)))
            .and_then(|arguments| {
                let machine = Machine::call(&self.program, handler.clone(), arguments);
                deeper(|| self.run_plain(machine, |request, _| self.hold_thread(request)))?
            });
        if let (Err(thrown), false) = (result, self.is_stopped()) {
            thrown.raise();
        }
    }

    pub(super) fn hold_thread(&self, request: Request) -> Served<Value> {
        match request {
            Request::Sleep(millis) => self.sleep(millis)?,
            Request::Enter(..) => {
                return Err(Halt::Refused("a nested `runBlocking` is not supported".to_owned()));
            }
            _ => return Err(Halt::Refused("this suspends outside a coroutine".to_owned())),
        }
        Ok(Value::Unit)
    }

    /// The body of a coroutine, or the block of a scope that `caller` waits for, with its time limit.
    pub(super) fn body(
        self: &Arc<Self>,
        closure: Closure,
        origin: (&'static str, Position),
        caller: Option<(Row<Record>, Option<i64>)>,
    ) -> impl FnOnce(runtime::Scope) -> Body + Send + use<> {
        let host = self.clone();
        move |scope| {
            Box::pin(async move {
                let job = scope.job().expect("a body's scope has its job");
                let (job, record) = host.record(job).map_err(|halt| host.unwind(halt, origin.1))?;
                record.origin.get_or_init(|| origin);
                drop(record.scope.set(scope));
                if let Some((caller, limit)) = caller {
                    record.caller.get_or_init(|| (caller.clone(), limit));
                    *lock(&caller.wait) = Some(Wait { at: origin.1, on: Awaited::Scope(job.id) });
                }
                let receiver = (!host.is_hidden_root(&record.job)).then_some(Value::Job(job));
                host.run_coroutine(Machine::call(&host.program, closure, receiver), &record).await
            })
        }
    }

    async fn run_coroutine(
        self: &Arc<Self>,
        mut machine: Machine,
        record: &Row<Record>,
    ) -> runtime::Result<Value> {
        loop {
            let request = match (self.monitor.busy(), self.advance(&mut machine)).1 {
                Pause::Done(result) => return result,
                Pause::Waits(request) => request,
            };
            let at = machine.position(&self.program);
            *lock(&record.wait) = awaited(&request).map(|on| Wait { at, on });
            let limit = time_limit(&request).filter(|_| self.clock == Clock::Real);
            let _timed = limit.map(|limit| self.monitor.timed(limit));
            let mut served = pin!(self.suspend(request, record, at));
            // A handler's throw comes out of the call that ran it, as a panic would.
            let served = poll_fn(|context| {
                deeper(|| served.as_mut().poll(context))
                    .unwrap_or_else(|raised| Err(raised.into()).into())
            });
            let served = served.await;
            *lock(&record.wait) = None;
            machine.resume(self.answer(served).map_err(|halt| self.unwind(halt, at))?);
        }
    }

    async fn suspend(
        self: &Arc<Self>,
        request: Request,
        caller: &Row<Record>,
        at: Position,
    ) -> Served<Value> {
        match request {
            Request::CurrentContext => return self.program_context(&runtime::current_context()),
            Request::Scoped(scoped, block) => {
                return Box::pin(self.scoped(scoped, block, caller, at)).await;
            }
            Request::Await(job) => {
                let deferred = self.jobs.get(job.id)?.deferred()?;
                return Ok(deferred.await?);
            }
            Request::AwaitAll(jobs) => {
                let deferreds = jobs
                    .iter()
                    .map(|job| self.jobs.get(job.id)?.deferred())
                    .collect::<Served<Vec<_>>>()?;
                return Ok(Value::list(runtime::await_all(deferreds).await?));
            }
            Request::Join(job) => self.library_job(job)?.join().await?,
            Request::JoinAll(jobs) => {
                let jobs = jobs
                    .into_iter()
                    .map(|job| self.library_job(job))
                    .collect::<Served<Vec<_>>>()?;
                runtime::join_all(jobs).await?;
            }
            Request::Delay(millis) => runtime::delay(duration(millis)).await?,
            Request::Yield if self.lacks_dispatcher(&runtime::current_context()) => {
                runtime::ensure_active()?
            }
            Request::Yield => runtime::yield_now().await?,
            Request::AwaitCancellation => runtime::await_cancellation().await?,
            Request::Sleep(millis) => self.sleep_in(caller, millis).await?,
            other => return self.hold_thread(other),
        }
        Ok(Value::Unit)
    }

    async fn scoped(
        self: &Arc<Self>,
        scoped: Scoped,
        block: Closure,
        caller: &Row<Record>,
        at: Position,
    ) -> Served<Value> {
        let limit = if let Scoped::Timeout(limit) | Scoped::TimeoutOrNull(limit) = scoped {
            Some(limit)
        } else {
            None
        };
        let body = |name| self.body(block, (name, at), Some((caller.clone(), limit)));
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

    pub(super) fn library_job(&self, job: Job) -> Served<runtime::Job> {
        Ok(self.jobs.get(job.id)?.job.clone())
    }
}

/// After how long a clock ends this wait, or cancels it.
fn time_limit(request: &Request) -> Option<Duration> {
    use Scoped::{Timeout, TimeoutOrNull};
    match *request {
        Request::Delay(millis) | Request::Scoped(Timeout(millis) | TimeoutOrNull(millis), _) => {
            (millis != i64::MAX).then(|| duration(millis))
        }
        _ => None,
    }
}

fn awaited(request: &Request) -> Option<Awaited> {
    let jobs = |call, jobs: &[Job]| Awaited::Jobs(call, jobs.iter().map(|job| job.id).collect());
    Some(match request {
        Request::Join(job) => jobs("join", &[*job]),
        Request::Await(job) => jobs("await", &[*job]),
        Request::JoinAll(all) => jobs("joinAll", all),
        Request::AwaitAll(all) => jobs("awaitAll", all),
        Request::Delay(_) => Awaited::Cancellation("delay"),
        Request::AwaitCancellation => Awaited::Cancellation("awaitCancellation"),
        _ => return None,
    })
}
