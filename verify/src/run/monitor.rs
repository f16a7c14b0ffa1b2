//! What a run shows: its output and its ending. On the real clock, also whether it is still alive.

use std::collections::BTreeSet;
use std::io::Write;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicU64, AtomicUsize};
use std::sync::{Condvar, Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::{Duration, Instant};

use super::{Ending, Limits, Outcome};

/// On the real clock, nothing is left to run once no code has run, and no timer been set, for this long.
const QUIET: Duration = Duration::from_millis(500);

/// Watches one run.
#[derive(Default)]
pub struct Monitor {
    echo: bool,
    seen: Mutex<Seen>,
    ended: Condvar,
    /// How many machines are running.
    busy: AtomicUsize,
    /// How often that has changed.
    changes: AtomicU64,
    /// When each wait that is under way runs out.
    deadlines: Mutex<BTreeSet<(Instant, u64)>>,
    on_stall: OnceLock<Box<dyn Fn(()) + Send + Sync>>,
    /// Main is waiting for the same quiet, which is then no stall.
    draining: AtomicUsize,
}

#[derive(Default)]
struct Seen {
    stdout: String,
    uncaught: Vec<String>,
    ending: Option<Ending>,
}

/// While one lives, the program can still do something.
pub(super) struct Busy<'a>(&'a Monitor);

impl Drop for Busy<'_> {
    fn drop(&mut self) {
        self.0.changes.fetch_add(1, SeqCst);
        self.0.busy.fetch_sub(1, SeqCst);
    }
}

/// While one lives, the program can do something when its deadline comes.
pub(super) struct Timed<'a>(&'a Monitor, (Instant, u64));

impl Drop for Timed<'_> {
    fn drop(&mut self) {
        lock(&self.0.deadlines).remove(&self.1);
    }
}

pub(super) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Monitor {
    /// One that also writes the program's output to the process's, as it comes.
    pub fn echoing() -> Monitor {
        Monitor { echo: true, ..Monitor::default() }
    }

    pub(super) fn print(&self, text: &str) -> Result<(), String> {
        let mut seen = lock(&self.seen);
        if seen.ending.is_some() {
            return Ok(());
        } else if seen.stdout.len() + text.len() > Limits::OUTPUT {
            return Err(format!(
                "the program prints more than the limit of {} bytes",
                Limits::OUTPUT
            ));
        }
        seen.stdout += text;
        if self.echo {
            // As on the JVM, a program goes on when nobody reads its output.
            let _ = std::io::stdout().write_all(text.as_bytes());
        }
        Ok(())
    }

    pub(super) fn print_error(&self, text: &str) {
        if self.echo {
            let _ = std::io::stdout().flush();
            let _ = std::io::stderr().write_all(text.as_bytes());
        }
    }

    pub(super) fn uncaught(&self, text: String, report: &str) {
        let mut seen = lock(&self.seen);
        if seen.ending.is_none() {
            seen.uncaught.push(text);
            self.print_error(report);
        }
    }

    pub(super) fn end(&self, ending: Ending) {
        lock(&self.seen).ending.get_or_insert(ending);
        self.ended.notify_all();
    }

    pub(super) fn outcome(&self) -> Outcome {
        let seen = lock(&self.seen);
        let stdout = seen.stdout.lines().map(str::to_owned).collect();
        Outcome {
            stdout,
            uncaught: seen.uncaught.clone(),
            ending: seen.ending.clone().expect("the run has ended"),
        }
    }

    pub(super) fn busy(&self) -> Busy<'_> {
        self.busy.fetch_add(1, SeqCst);
        Busy(self)
    }

    pub(super) fn timed(&self, wait: Duration) -> Option<Timed<'_>> {
        let deadline = (Instant::now().checked_add(wait)?, self.changes.fetch_add(1, SeqCst));
        lock(&self.deadlines).insert(deadline);
        Some(Timed(self, deadline))
    }

    /// The number of changes so far, if nothing is running and no deadline is still to come.
    fn at_rest(&self) -> Option<u64> {
        let (changes, last) = (self.changes.load(SeqCst), lock(&self.deadlines).last().copied());
        let waits = last.is_some_and(|(deadline, _)| deadline > Instant::now());
        (self.busy.load(SeqCst) == 0 && !waits).then_some(changes)
    }

    pub(super) fn on_stall(&self, end_as_hung: impl Fn(()) + Send + Sync + 'static) {
        self.on_stall.get_or_init(|| Box::new(end_as_hung));
    }

    /// Waits until the run has ended, or nothing is left to run.
    fn wait_for_quiet(&self) {
        loop {
            let before = self.at_rest();
            let waited = self
                .ended
                .wait_timeout_while(lock(&self.seen), QUIET, |seen| seen.ending.is_none());
            let has_ended = waited.map_or(true, |(seen, _)| seen.ending.is_some());
            if has_ended || before.is_some() && before == self.at_rest() {
                return;
            }
        }
    }

    pub(super) fn wait_until_idle(&self) {
        self.draining.fetch_add(1, SeqCst);
        self.wait_for_quiet();
        drop(self.busy());
        self.draining.fetch_sub(1, SeqCst);
    }

    /// Waits for a run that another thread has begun. On the real clock, ends it if it stalls.
    pub(super) fn watch(&self) -> Outcome {
        while lock(&self.seen).ending.is_none() {
            let changes = self.changes.load(SeqCst);
            self.wait_for_quiet();
            let stalled = self.draining.load(SeqCst) == 0 && changes == self.changes.load(SeqCst);
            if let Some(end_as_hung) = self.on_stall.get().filter(|_| stalled) {
                end_as_hung(());
            }
        }
        self.outcome()
    }
}
