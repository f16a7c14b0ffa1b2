//! `Thread.sleep`, and busy loops.
//!
//! On a virtual clock one real thread runs all of the program's threads, so neither may simply block it.

use std::sync::atomic::Ordering::SeqCst;

use jobtree_eval::{
    Access, Blocking, Dispatcher, Immediate, Machine, Position, Request, Step, Suspending, Update,
};

use super::job::Record;
use super::machine::duration;
use super::runtime::{self, JobKind};
use super::{Halt, Host, Served, lock};
use crate::Clock;
use crate::spin::{Lap, Poll};

fn needs_real_threads(what: &str) -> Halt {
    Halt::Refused(format!(
        "{what} is not supported on the virtual clock: use `--real` or `explore`"
    ))
}

/// Whether the program could tell if this body suspended in place of sleeping. It can if a timeout
/// encloses the body, or if the body still runs inside the call of its builder.
fn must_keep_stack(mut body: &Record) -> bool {
    loop {
        match body.caller.get() {
            Some((_, Some(_))) => return true,
            Some(_) if matches!(body.job.kind(), JobKind::WithDispatcher | JobKind::Blocking) => {
                return false;
            }
            Some((caller, None)) => body = caller,
            None => return body.job.kind() != JobKind::Blocking && !body.is_made.load(SeqCst),
        }
    }
}

impl Host {
    /// Blocks the thread. On a virtual clock other threads' work runs inside this call, so a sleep that
    /// begins there must end first.
    pub(super) fn sleep(&self, millis: i64) -> Served<()> {
        let end = self.now().saturating_add(millis);
        runtime::sleep_blocking(duration(millis));
        if self.clock != Clock::Real && self.now() > end {
            return Err(needs_real_threads("a `Thread.sleep` that ends during another thread's"));
        }
        Ok(())
    }

    /// A sleep in a coroutine. A virtual pool has a thread for each task, so there it is a `delay` that
    /// ignores cancellation.
    pub(super) async fn sleep_in(&self, body: &Record, millis: i64) -> Served<()> {
        let context = runtime::current_context();
        let Some(dispatcher) =
            context.get::<runtime::Dispatcher>().filter(|_| self.clock != Clock::Real)
        else {
            return self.sleep(millis);
        };
        let name = format!("{dispatcher:?}");
        if name.contains("limitedParallelism") && !name.contains("limitedParallelism(1)") {
            return Err(needs_real_threads("`Thread.sleep` under a limit of several threads"));
        }
        if matches!(self.program_dispatcher(dispatcher)?, Dispatcher::Default | Dispatcher::Io)
            && !must_keep_stack(body)
        {
            let rest = async |_| match millis {
                0 => runtime::yield_now().await,
                _ => runtime::delay(duration(millis)).await,
            };
            return Ok(runtime::non_cancellable(rest).await?);
        }
        self.sleep(millis)
    }
}

/// Busy loops.
impl Host {
    /// A number for the program's thread that runs this machine.
    ///
    /// On a virtual clock only the main thread is known. Any other machine counts as a thread of its
    /// own, so at worst it waits for a lock that its thread holds, until a limit stops the program.
    pub(super) fn thread_of(&self, machine: &Machine) -> Served<usize> {
        thread_local!(static MARKER: u8 = const { 0 });
        if self.clock == Clock::Real {
            return Ok(MARKER.with(|marker| std::ptr::from_ref(marker).addr()));
        }
        let (context, event_loop) = (runtime::current_context(), lock(&self.event_loop).clone());
        let is_on_main = match context.get::<runtime::Dispatcher>() {
            Some(own) if event_loop.as_deref() != Some(own) => {
                self.program_dispatcher(own)? == Dispatcher::Main
            }
            _ => true,
        };
        Ok(if is_on_main { 0 } else { std::ptr::from_ref(machine).addr() })
    }

    /// The kind of poll that a machine has stopped for, if its request changes nothing.
    pub(super) fn as_poll(&self, step: &Step) -> Option<Poll> {
        use {Access::*, Blocking::*, Immediate::*, Suspending::*};
        let Step::Request(request) = step else { return None };
        match request {
            Request::Access(Now | TestTime | Global(_) | Read(_) | ReadFinal(..))
            | Request::Immediate(
                ThisThread | ContextOf(_) | Flag(..) | EnsureActive(_) | Children(_),
            )
            | Request::Blocking(Sleep(0))
            | Request::Suspending(CurrentContext | Delay(..=0)) => Some(Poll::Read),
            Request::Access(Update(cell, update)) => {
                self.changes_nothing(cell.0, update).then_some(Poll::Read)
            }
            Request::Access(OnQueue(queue, call, _)) => {
                self.only_polls(*queue, *call).then_some(Poll::Read)
            }
            Request::Suspending(Yield) => Some(Poll::Yield),
            Request::Suspending(Delay(_)) => self.test_here().map(|_| Poll::TestDelay),
            _ => None,
        }
    }

    fn changes_nothing(&self, cell: u32, update: &Update) -> bool {
        let Ok(cell) = self.cells.get(cell) else { return false };
        let held = lock(&cell);
        match update {
            Update::Write(value) | Update::Swap(value) => *held == *value,
            Update::CompareAndSet(expected, _) => *held != *expected,
            _ => false,
        }
    }

    /// For how many milliseconds a machine in a busy loop must sleep after this iteration, if at all.
    pub(super) fn rest_after(&self, lap: Lap) -> Option<i64> {
        // A test's clock gets to all its timers before any real time passes.
        let test_goes_on = || self.latest_test().is_some_and(|it| !it.scheduler.only_repeats());
        match lap.kind {
            Poll::TestDelay if lap.was_quiet && test_goes_on() => None,
            _ if lap.was_quiet => {
                self.progress.note();
                Some(1)
            }
            Poll::Read => Some(0),
            Poll::Yield | Poll::TestDelay => None,
        }
    }

    pub(super) fn end_rest(&self, slept: Served<()>, at: Position) -> runtime::Result<()> {
        slept.map_err(|halt| match halt {
            Halt::Refused(_) => self.unwind(needs_real_threads("this busy loop"), at),
            other => self.unwind(other, at),
        })
    }
}
