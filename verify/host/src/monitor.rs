//! Collects a run's output and its ending. On the real clock it also counts pending work, to detect a hang.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, OnceLock, PoisonError};

use jobtree::PendingWork;

use super::{Ending, Limits, Outcome};
use jobtree_io::terminal::Stream;

/// Watches one run.
#[derive(Default)]
pub struct Monitor {
    echo: bool,
    seen: Mutex<Seen>,
    /// Notified when the run ends, and whenever no work is pending.
    changed: Condvar,
    /// The bytes that count towards [`Limits::KEPT_TEXT`].
    kept: AtomicUsize,
    /// How many turns and timers the runtime has pending, once
    /// [`follow_runtime`](Self::follow_runtime) is called.
    pending: AtomicUsize,
    on_idle: OnceLock<Box<dyn Fn(()) + Send + Sync>>,
}

#[derive(Default)]
struct Seen {
    stdout: String,
    uncaught: Vec<String>,
    /// The bytes that count towards [`Limits::OUTPUT`].
    written: usize,
    ending: Option<Ending>,
}

/// An [`Outcome`] with its output still in one piece, as a list of lines can take far more memory.
pub struct Transcript {
    /// What it printed.
    pub stdout: String,
    /// As in an [`Outcome`].
    pub uncaught: Vec<String>,
    /// How it ended.
    pub ending: Ending,
}

impl Transcript {
    /// The transcript, with its output split into lines.
    pub fn outcome(&self) -> Outcome {
        let stdout = self.stdout.lines().map(str::to_owned).collect();
        Outcome { stdout, uncaught: self.uncaught.clone(), ending: self.ending.clone() }
    }
}

pub(super) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Output.
impl Monitor {
    /// A monitor that also writes the program's output to the process's, as it comes.
    pub fn echoing() -> Monitor {
        Monitor { echo: true, ..Monitor::default() }
    }

    pub(super) fn print(&self, text: &str) -> Result<(), String> {
        self.write(Stream::Out, text, |seen| seen.stdout += text)
    }

    pub(super) fn print_error(&self, text: &str) -> Result<(), String> {
        self.write(Stream::Err, text, |_| {})
    }

    /// Records an uncaught exception: `text` for the outcome, and `report` for standard error. Only
    /// `report` counts towards the limit, as it holds all of `text` but a short class name.
    pub(super) fn uncaught(&self, text: String, report: &str) -> Result<(), String> {
        self.write(Stream::Err, report, |seen| seen.uncaught.push(text))
    }

    /// Counts `text` towards the limit whether or not it is echoed, so that `--json` changes no result.
    fn write(
        &self,
        stream: Stream,
        text: &str,
        keep: impl FnOnce(&mut Seen),
    ) -> Result<(), String> {
        let mut seen = lock(&self.seen);
        if seen.ending.is_some() {
            return Ok(());
        }
        seen.written += text.len();
        if seen.written > Limits::OUTPUT {
            let what = match stream {
                Stream::Out => "the program prints more",
                Stream::Err => "with its errors and uncaught exceptions, the program prints more",
            };
            return Err(format!("{what} than the limit of {} bytes", Limits::OUTPUT));
        }
        keep(&mut seen);
        if self.echo {
            if let Stream::Err = stream {
                Stream::Out.attempt(|output| output.flush());
            }
            stream.print(text);
        }
        Ok(())
    }

    /// Counts a copy of the program's text that the library or the host will hold on to.
    pub(super) fn keep(&self, text: &str) -> Result<(), String> {
        let limit = Limits::KEPT_TEXT;
        if self.kept.fetch_add(text.len(), SeqCst) + text.len() > limit {
            return Err(format!(
                "the names of coroutines, and the library's messages, take more than the limit of {limit} bytes"
            ));
        }
        Ok(())
    }

    /// Records how the run ended, unless it has ended already.
    pub fn end(&self, ending: Ending) {
        lock(&self.seen).ending.get_or_insert(ending);
        self.changed.notify_all();
    }

    /// Waits for the run to end, and takes what it showed.
    pub fn transcript(&self) -> Transcript {
        let mut seen = self.wait_for_end_or(|| false);
        let (stdout, uncaught) =
            (std::mem::take(&mut seen.stdout), std::mem::take(&mut seen.uncaught));
        Transcript { stdout, uncaught, ending: seen.ending.clone().expect("the run has ended") }
    }

    fn wait_for_end_or(&self, is_done: impl Fn() -> bool) -> MutexGuard<'_, Seen> {
        let goes_on = |seen: &mut Seen| seen.ending.is_none() && !is_done();
        self.changed.wait_while(lock(&self.seen), goes_on).unwrap_or_else(PoisonError::into_inner)
    }
}

/// Pending work.
impl Monitor {
    /// Counts the turns and timers of the whole process, which must not have had any yet.
    pub fn follow_runtime(self: &Arc<Self>) {
        let monitor = self.clone();
        PendingWork::observe(move |change| monitor.count(change));
    }

    pub(super) fn count(&self, change: PendingWork) {
        if change == PendingWork::Added {
            self.pending.fetch_add(1, SeqCst);
        } else if self.pending.fetch_sub(1, SeqCst) == 1 {
            self.on_idle.get().inspect(|on_idle| on_idle(()));
            // Taking the lock prevents a lost wake-up: a waiter is then asleep, or has yet to read
            // the count.
            drop(lock(&self.seen));
            self.changed.notify_all();
        }
    }

    /// Whether no turn is queued or running, and no timer is set.
    pub(super) fn is_idle(&self) -> bool {
        self.pending.load(SeqCst) == 0
    }

    /// Has the thread that ends the last pending work call `on_idle`.
    pub(super) fn on_idle(&self, on_idle: impl Fn(()) + Send + Sync + 'static) {
        self.on_idle.get_or_init(|| Box::new(on_idle));
    }

    pub(super) fn wait_until_idle(&self) {
        drop(self.wait_for_end_or(|| self.is_idle()));
    }
}
