//! Holding a thread that Tokio was using, as `run_blocking` does inside `#[tokio::main]`.
//!
//! Tokio gives a task a budget of 128 operations, after which Tokio's futures stay pending until
//! the task returns to Tokio. Our event loop does not return, so it would spin for ever. With the
//! `tokio` feature we lift that budget. Without the feature we can only notice that we are stuck,
//! and say why.

use std::backtrace::Backtrace;
use std::cell::Cell;
use std::io::{self, Write};
use std::time::{Duration, Instant};

use crate::exception::{Exception, ExceptionKind, Site};
use crate::job::{Activity, Job};

/// Under the checkers there is no Tokio, and a sleep with a time limit could end at any step.
const IS_WATCHING: bool = !cfg!(jt_checked);
/// We suspect a spent budget after this many turns in a row in which a future only woke itself, if
/// that goes on for [`PATIENCE`].
const FUTILE_TURNS: u32 = 100_000;
/// Timers and other coroutines may still run now and then. Each such turn lowers the count of
/// futile turns by this much.
const WEIGHT_OF_OTHER_TURN: u32 = 100;
/// This long after it first slept, a loop checks whether it may be stuck. Each later wait is twice
/// as long.
const PATIENCE: Duration = Duration::from_secs(2);

const ADVICE: &str = "Await `coroutine_scope` there instead, or call this from `spawn_blocking`";

std::thread_local! {
    /// How often foreign futures have cloned the wakers of coroutines on this thread.
    static CLONES: Cell<u32> = const { Cell::new(0) };
    /// How often foreign futures have called `wake_by_ref` on those wakers.
    static WAKES: Cell<u32> = const { Cell::new(0) };
    /// The last call site that was examined for holding this thread too long. It is not examined
    /// again.
    static LAST_SLOW_CALL: Cell<Option<Site>> = const { Cell::new(None) };
}

#[inline]
pub(crate) fn note_waker_cloned() {
    CLONES.set(CLONES.get().wrapping_add(1));
}

#[inline]
pub(crate) fn note_woken_by_reference() {
    WAKES.set(WAKES.get().wrapping_add(1));
}

#[cfg(not(feature = "tokio"))]
pub(super) fn without_budget<T>(run: impl FnOnce() -> T) -> T {
    run()
}

/// Runs a loop that holds this thread. A worker of Tokio's first hands its tasks to another.
#[cfg(feature = "tokio")]
pub(super) fn without_budget<T>(run: impl FnOnce() -> T) -> T {
    use std::task::{Context, Poll, Waker};
    use tokio::runtime::{Handle, RuntimeFlavor};

    let mut run = Some(|| {
        let unconstrained = std::pin::pin!(tokio::task::unconstrained(async { run() }));
        match unconstrained.poll(&mut Context::from_waker(Waker::noop())) {
            Poll::Ready(result) => result,
            Poll::Pending => unreachable!("the block awaits nothing"),
        }
    });
    let mut run_once = || run.take().map(|run| run());
    let has_workers = |runtime: Handle| runtime.runtime_flavor() == RuntimeFlavor::MultiThread;
    if tokio::task::try_id().is_some() && Handle::try_current().is_ok_and(has_workers) {
        match Exception::catch(|| tokio::task::block_in_place(&mut run_once)) {
            Ok(result) => return result.expect("it had not run"),
            // A `LocalSet` cannot be asked beforehand. It refuses before anything has run.
            Err(panic) => return run_once().unwrap_or_else(|| panic.raise()),
        }
    }
    run_once().expect("it had not run")
}

/// What Tokio was doing with a thread.
#[derive(Clone, Copy, PartialEq, Eq)]
enum TokioUse {
    None,
    /// The thread polls one future in `block_on`, on a budget. Other threads run Tokio's tasks,
    /// timers and sockets.
    BlocksOn,
    RunsTasks,
}

impl TokioUse {
    /// The innermost Tokio frame that we recognise decides. This needs the program's symbols, and
    /// is slow.
    fn read_from(stack: &Backtrace) -> Self {
        const SIGNS: [(&str, TokioUse); 5] = [
            ("block_in_place", TokioUse::None),
            ("task::local", TokioUse::RunsTasks),
            ("scheduler::current_thread", TokioUse::RunsTasks),
            ("multi_thread::worker", TokioUse::RunsTasks),
            ("block_on", TokioUse::BlocksOn),
        ];
        let sign_in = |frame: &str| SIGNS.iter().find(|(sign, _)| frame.contains(sign));
        let stack = stack.to_string();
        let found = stack.lines().filter(|frame| frame.contains("tokio::")).find_map(sign_in);
        found.map_or(Self::None, |&(_, tokio_use)| tokio_use)
    }
}

/// Watches one call that holds a thread, between its turns.
pub(crate) struct Watchdog {
    site: Site,
    uses_at_start: (u32, u32),
    wakes_seen: Cell<u32>,
    futile_turns: Cell<u32>,
    /// When the count of futile turns reached [`FUTILE_TURNS`].
    spinning_since: Cell<Option<Instant>>,
    /// Whether a Tokio budget may be in force. Cleared once the stack has been read, as reading it
    /// is slow.
    may_have_budget: Cell<bool>,
    first_sleep: Cell<Option<Instant>>,
    patience: Cell<Duration>,
    root: Option<Job>,
}

impl Watchdog {
    pub(crate) fn new(site: Site) -> Self {
        Self {
            site,
            uses_at_start: (CLONES.get(), WAKES.get()),
            wakes_seen: Cell::new(WAKES.get()),
            futile_turns: Cell::new(0),
            may_have_budget: Cell::new(IS_WATCHING && !cfg!(feature = "tokio")),
            first_sleep: Cell::new(None),
            patience: Cell::new(PATIENCE),
            spinning_since: Cell::new(None),
            root: None,
        }
    }

    /// Tells the watchdog which job the call waits for.
    pub(crate) fn over(self, root: &Job) -> Self {
        Self { root: IS_WATCHING.then(|| root.clone()), ..self }
    }

    /// Gives the failure to end the call with, if Tokio's budget keeps it spinning.
    #[inline]
    pub(crate) fn after_turn(&self) -> Option<Exception> {
        if !self.may_have_budget.get() {
            return None;
        }
        let futile = self.futile_turns.get();
        let woke_itself = self.wakes_seen.replace(WAKES.get()) != WAKES.get();
        let less = futile.saturating_sub(WEIGHT_OF_OTHER_TURN);
        self.futile_turns.set(if woke_itself { (futile + 1).min(2 * FUTILE_TURNS) } else { less });
        let since = self.spinning_since.get();
        let since = (futile >= FUTILE_TURNS).then(|| since.unwrap_or_else(Instant::now));
        self.spinning_since.set(since);
        (since?.elapsed() >= PATIENCE && self.has_budget()).then(|| self.refusal(None))
    }

    fn has_awaited_foreign_future(&self) -> bool {
        (CLONES.get(), WAKES.get()) != self.uses_at_start
    }

    /// Returns `stall`, the failure of a run in virtual time, unless Tokio's budget may be the true
    /// cause. Then it returns a failure that says so.
    pub(crate) fn explain(&self, stall: Exception) -> Exception {
        if self.has_awaited_foreign_future() && self.has_budget() {
            self.refusal(Some(stall))
        } else {
            stall
        }
    }

    /// How long the loop may sleep before it asks again. `None` is for ever.
    pub(super) fn before_sleep(&self, has_timer: bool) -> Option<Duration> {
        if !IS_WATCHING || LAST_SLOW_CALL.get() == Some(self.site) {
            return None;
        }
        let first_sleep = self.first_sleep.get().unwrap_or_else(Instant::now);
        self.first_sleep.set(Some(first_sleep));
        self.patience.get().checked_sub(first_sleep.elapsed()).or_else(|| {
            // Resolving a backtrace keeps tens of megabytes of symbols in memory, so it is put off
            // while the wait has an innocent explanation.
            if !self.has_awaited_foreign_future() && (has_timer || self.has_work_elsewhere()) {
                self.patience.set(2 * first_sleep.elapsed());
                return Some(first_sleep.elapsed());
            }
            LAST_SLOW_CALL.set(Some(self.site));
            self.warn_if_tokio_waits();
            None
        })
    }

    /// Whether a coroutine that the call waits for is running or queued.
    fn has_work_elsewhere(&self) -> bool {
        let mut unseen = Vec::from_iter(self.root.clone());
        while let Some(job) = unseen.pop() {
            let activity = job.activity();
            if matches!(activity, Some(Activity::Running | Activity::Queued)) {
                return true;
            }
            unseen.extend(job.children());
        }
        false
    }

    /// Prints a warning if Tokio needs this thread. The call goes on, since it may merely be slow,
    /// and another thread resolves the backtrace.
    #[cold]
    fn warn_if_tokio_waits(&self) {
        #[cfg(feature = "tokio")]
        if tokio::runtime::Handle::try_current().is_err() {
            return;
        }
        let (stack, site) = (Backtrace::force_capture(), self.site);
        // There is nobody to tell if the thread is refused, or the write fails.
        drop(std::thread::Builder::new().spawn(move || {
            if TokioUse::read_from(&stack) == TokioUse::RunsTasks {
                let what = "holds a thread on which a Tokio runtime runs its tasks, and may be \
                            waiting for one of them";
                drop(writeln!(io::stderr(), "jobtree: the call at {site} {what}. {ADVICE}."));
            }
        }));
    }

    #[cold]
    fn has_budget(&self) -> bool {
        self.may_have_budget.replace(false)
            && TokioUse::read_from(&Backtrace::force_capture()) != TokioUse::None
    }

    fn refusal(&self, cause: Option<Exception>) -> Exception {
        let what = "This call is stuck inside a Tokio runtime, which stops a task after 128 \
                    operations unless jobtree has its `tokio` feature.";
        Exception::worded_at(Some(self.site), ExceptionKind::Failure, (what, ADVICE), cause)
    }
}
