//! Holding a thread that Tokio was using, as `run_blocking` does inside `#[tokio::main]`.
//!
//! Tokio lets a task do 128 operations before it must return to Tokio. After that its futures stay
//! pending, and a loop of ours never returns. With the `tokio` feature that budget is lifted.
//! Without it we cannot ask Tokio anything, and can only notice that we are stuck, and say why.

use std::backtrace::Backtrace;
use std::cell::{Cell, RefCell};
use std::io::{self, Write};
use std::time::Duration;

use crate::dispatcher::{Dispatcher, SetTimer, Simulation, TimerUse};
use crate::exception::{Exception, ExceptionKind, Site};
use crate::sync::Instant;
use crate::time::Alarm;

/// So many turns in a row that only wake themselves are taken for a spent budget.
const FUTILE_TURNS: u32 = 100_000;
/// A timer or another coroutine may run now and then meanwhile, and counts this much against them.
const WEIGHT_OF_OTHER_TURN: u32 = 100;
/// After so long asleep on a foreign future, a loop looks at whose thread it holds.
const QUIET: Duration = Duration::from_secs(2);

const ADVICE: &str = "Await `coroutine_scope` there instead, or call this from `spawn_blocking`";

/// What foreign futures have done with the wakers of coroutines, on one thread.
#[derive(Clone, Copy, PartialEq, Eq)]
struct WakerUses {
    clones: u32,
    wakes: u32,
}

std::thread_local! {
    static USES: Cell<WakerUses> = const { Cell::new(WakerUses { clones: 0, wakes: 0 }) };
}

#[inline]
pub(super) fn note_waker_cloned() {
    USES.with(|it| it.update(|uses| WakerUses { clones: uses.clones.wrapping_add(1), ..uses }));
}

#[inline]
pub(super) fn note_woken_by_reference() {
    USES.with(|it| it.update(|uses| WakerUses { wakes: uses.wakes.wrapping_add(1), ..uses }));
}

/// Runs a loop that holds this thread.
#[cfg(not(feature = "tokio"))]
pub(crate) fn holding_thread<T>(run: impl FnOnce() -> T) -> T {
    run()
}

/// Runs a loop that holds this thread, with no budget. A worker first hands its tasks to another.
#[cfg(feature = "tokio")]
pub(crate) fn holding_thread<T>(run: impl FnOnce() -> T) -> T {
    use std::task::{Context, Poll, Waker};

    let mut run = Some(|| {
        let unconstrained = std::pin::pin!(tokio::task::unconstrained(async { run() }));
        match unconstrained.poll(&mut Context::from_waker(Waker::noop())) {
            Poll::Ready(result) => result,
            Poll::Pending => unreachable!("the block awaits nothing"),
        }
    });
    let mut run_once = || run.take().map(|run| run());
    if tokio_has_other_threads() && tokio::task::try_id().is_some() {
        match Exception::catch(|| tokio::task::block_in_place(&mut run_once)) {
            Ok(result) => return result.expect("it had not run"),
            // A `LocalSet` refuses before anything has run.
            Err(panic) => return run_once().unwrap_or_else(|| panic.raise()),
        }
    }
    run_once().expect("it had not run")
}

#[cfg(feature = "tokio")]
fn tokio_has_other_threads() -> bool {
    use tokio::runtime::{Handle, RuntimeFlavor};
    Handle::try_current().is_ok_and(|it| it.runtime_flavor() == RuntimeFlavor::MultiThread)
}

/// Whether this thread is inside a Tokio runtime that may now hold up its own futures. It reads the
/// stack, which is slow and needs symbols, so it is asked only by a loop that seems stuck.
fn holds_up_tokio() -> bool {
    #[cfg(feature = "tokio")]
    if tokio_has_other_threads() {
        return false;
    }
    let drives_tasks = |frame: &str| {
        frame.contains("tokio::runtime")
            && (frame.contains("block_on") || frame.contains("scheduler"))
    };
    Backtrace::force_capture().to_string().lines().any(drives_tasks)
}

/// Watches one call of `run_blocking`, between its turns.
pub(super) struct Watchdog<'a> {
    dispatcher: &'a Dispatcher,
    site: Site,
    at_start: WakerUses,
    last_seen: Cell<WakerUses>,
    futile_turns: Cell<u32>,
    turns_since_alarm: Cell<u32>,
    /// It wakes the loop at that instant, and does nothing else.
    alarm: RefCell<Option<(SetTimer, Instant)>>,
    has_looked: Cell<bool>,
}

struct WakeUp;

impl Alarm for WakeUp {
    fn ring(self: Box<Self>) {}

    fn abandon(self: Box<Self>) {}
}

impl<'a> Watchdog<'a> {
    pub(super) fn new(dispatcher: &'a Dispatcher, site: Site) -> Self {
        Self {
            dispatcher,
            site,
            at_start: USES.get(),
            last_seen: Cell::new(USES.get()),
            futile_turns: Cell::new(0),
            turns_since_alarm: Cell::new(0),
            alarm: RefCell::new(None),
            // Under the checkers there is no Tokio, and a timer could ring at any step.
            has_looked: Cell::new(cfg!(jt_checked)),
        }
    }

    /// Gives the failure to end the call with, if Tokio's budget keeps it spinning.
    #[inline]
    pub(super) fn after_turn(&self) -> Option<Exception> {
        let uses = USES.get();
        if uses == self.at_start || self.has_looked.get() {
            return None;
        }
        let futile = self.futile_turns.get();
        let woke_itself = self.last_seen.replace(uses).wakes != uses.wakes;
        self.futile_turns.set(if woke_itself {
            futile + 1
        } else {
            futile.saturating_sub(WEIGHT_OF_OTHER_TURN)
        });
        if futile == FUTILE_TURNS && !cfg!(feature = "tokio") {
            return self.look().then(|| self.refusal(None));
        }
        if self.has_been_quiet() && self.look() {
            // It may only be slow, so it goes on. There is nobody to tell if this write fails.
            let _ = writeln!(
                io::stderr(),
                "jobtree: run_blocking at {} waits inside a Tokio runtime, on a thread that Tokio \
                 may need to end that wait. {ADVICE}.",
                self.site
            );
        }
        None
    }

    /// For a run in virtual time that has stalled. Tokio's budget may be the true reason.
    pub(super) fn explain(&self, stall: Exception) -> Exception {
        let may_be_budget = !cfg!(feature = "tokio") && USES.get() != self.at_start;
        if may_be_budget && !self.has_looked.get() && self.look() {
            return self.refusal(Some(stall));
        }
        stall
    }

    /// Takes the alarm back, so that the loop does not hand it on as it closes.
    pub(super) fn stop(&self) {
        self.has_looked.set(true);
        drop(self.alarm.take());
    }

    fn look(&self) -> bool {
        self.stop();
        holds_up_tokio()
    }

    fn has_been_quiet(&self) -> bool {
        // Setting the alarm, going to sleep and ringing it each take a round of the loop.
        const ROUNDS_OF_AN_IDLE_LOOP: u32 = 4;

        let turns = self.turns_since_alarm.get().saturating_add(1);
        self.turns_since_alarm.set(turns);
        let due = self.alarm.borrow().as_ref().map(|(_, due)| *due);
        match due {
            Some(due) if Instant::now() < due => return false,
            Some(_) if turns <= ROUNDS_OF_AN_IDLE_LOOP => return true,
            None if Simulation::current().is_some() => return false,
            _ => {}
        }
        let due = Instant::now() + QUIET;
        let timer = self.dispatcher.set_timer(TimerUse::Delay, QUIET, Box::new(WakeUp));
        drop(self.alarm.replace(Some((timer, due))));
        self.turns_since_alarm.set(0);
        false
    }

    fn refusal(&self, cause: Option<Exception>) -> Exception {
        let what = "run_blocking is stuck inside a Tokio runtime, which stops a task after 128 \
                    operations unless jobtree has its `tokio` feature.";
        Exception::worded_at(Some(self.site), ExceptionKind::Failure, (what, ADVICE), cause)
    }
}
