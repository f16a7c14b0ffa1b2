//! Runs a machine up to its next wait, and runs plain code, which may not suspend.

use std::cell::Cell;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use jobtree_eval::{
    Answer, Blocking, Closure, Fault, FaultKind, Job, Machine, Position, Request, Step, Suspending,
    Value, wording,
};

use super::{Halt, Host, Served, runtime};
use crate::spin::Polls;
use crate::{Clock, Limits};

/// A request costs about as much time as this many instructions.
const REQUEST_FUEL: u64 = 10;

thread_local! {
    /// How many machines are open on this thread's stack.
    static DEPTH: Cell<usize> = const { Cell::new(0) };
}

/// Runs code that may open another machine on this stack, and catches what a handler raises in it.
pub fn catch_nested<T>(code: impl FnOnce() -> T) -> runtime::Result<T> {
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
    Suspends(Suspending),
    Blocks(Blocking),
    /// It is in a busy loop, and must sleep for so many milliseconds so that other threads can run.
    Spins(i64),
}

impl Host {
    /// Runs a machine, and serves each request that returns at once.
    pub(super) fn advance(self: &Arc<Self>, machine: &mut Machine, polls: &mut Polls) -> Pause {
        loop {
            if let Some(millis) =
                polls.end(machine, &self.progress).and_then(|it| self.rest_after(it))
            {
                return Pause::Spins(millis);
            }
            let step = self.step(machine);
            if let (Ok(step), Clock::Virtual { .. }) = (&step, self.clock) {
                polls.begin(self.as_poll(step), &self.progress);
            }
            let at = machine.position(&self.program);
            let served = step.and_then(|step| {
                let served = match step {
                    Step::Done(Ok(value)) => return Ok(Some(Pause::Done(Ok(value)))),
                    Step::Done(Err(thrown)) => {
                        return Ok(Some(Pause::Done(Err(self.library_exception(&thrown)?))));
                    }
                    Step::Request(Request::Suspending(it)) => return Ok(Some(Pause::Suspends(it))),
                    Step::Request(Request::Blocking(it)) => return Ok(Some(Pause::Blocks(it))),
                    Step::Request(Request::Access(it)) => catch_nested(|| self.access(it)),
                    Step::Request(Request::Immediate(it)) => {
                        catch_nested(|| self.serve(it, machine))
                    }
                };
                machine.resume(self.answer(served.unwrap_or_else(|raised| Err(raised.into())))?);
                Ok(None)
            });
            match served {
                Ok(None) => {}
                Ok(Some(pause)) => return pause,
                Err(halt) => return Pause::Done(Err(self.unwind(halt, at))),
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
            let hint = match self.ignored_cancellation.get() {
                None => ": if a loop does work while it waits for the clock or for another thread, use `--real`",
                Some(_) => "",
            };
            let message = match fault.kind {
                FaultKind::OutOfFuel => {
                    let (steps, more) = (Limits::STEPS, Limits::STEPS_PER_JOB);
                    format!(
                        "the program ran past the limit of {steps} steps, and {more} more for each job{hint}"
                    )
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

    /// Runs code that is no coroutine. `block` serves its blocking requests.
    pub(super) fn run_plain(
        self: &Arc<Self>,
        mut machine: Machine,
        block: impl Fn(Blocking, Position) -> Served<Value>,
    ) -> runtime::Result<Value> {
        let mut polls = Polls::default();
        loop {
            let pause = self.advance(&mut machine, &mut polls);
            let at = machine.position(&self.program);
            let served = match pause {
                Pause::Done(result) => return result,
                Pause::Suspends(_) => {
                    Err(Halt::Refused("this suspends outside a coroutine".to_owned()))
                }
                Pause::Blocks(request) => block(request, at),
                Pause::Spins(millis) => {
                    self.end_rest(self.sleep(millis), at)?;
                    continue;
                }
            };
            machine.resume(self.answer(served).map_err(|halt| self.unwind(halt, at))?);
        }
    }

    /// Runs a completion or exception handler, and raises what it throws.
    pub(super) fn call_handler(
        self: &Arc<Self>,
        handler: &Closure,
        arguments: impl FnOnce() -> Served<Vec<Value>>,
    ) {
        let result = arguments()
            .map_err(|halt| self.unwind(halt, self.program.position_of(handler)))
            .and_then(|arguments| {
                let machine = Machine::call(&self.program, handler.clone(), arguments);
                let run = || self.run_plain(machine, |request, _| self.block_thread(request));
                // A handler runs outside any coroutine, perhaps on one of the library's threads.
                catch_nested(|| self.semantics.apply(run))?
            });
        if let (Err(thrown), false) = (result, self.is_stopped()) {
            thrown.raise();
        }
    }

    /// Serves a blocking request of code that may not start a root coroutine.
    pub(super) fn block_thread(&self, request: Blocking) -> Served<Value> {
        match request {
            Blocking::Sleep(millis) => self.sleep(millis).map(|()| Value::Unit),
            Blocking::Enter(..) => Err(Halt::Refused(wording::NO_SHARED_LOOP.to_owned())),
        }
    }

    pub(super) fn library_job(&self, job: Job) -> Served<runtime::Job> {
        Ok(self.jobs.get(job.id)?.job.clone())
    }
}
