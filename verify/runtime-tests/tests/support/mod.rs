//! What the tests of the library share.

#![allow(dead_code, reason = "each test binary uses a part")]

use std::sync::{Arc, Mutex, mpsc};
use std::thread;
use std::time::Duration;

use jobtree::{Exception, ExceptionHandler, Result, Scope, VirtualTime, with_last_resort};

/// So many milliseconds.
pub const fn ms(count: u64) -> Duration {
    Duration::from_millis(count)
}

/// A body's way to fail with this message.
pub fn fail<T>(message: &str) -> Result<T> {
    Err(Exception::msg(message))
}

/// The message of a result that must be an exception.
#[track_caller]
pub fn message<T>(result: Result<T>) -> String {
    result.err().expect("it should have thrown").to_string()
}

/// What `Debug` shows of an exception, less the source locations where each part was raised.
pub fn without_locations(exception: &Exception) -> String {
    let report = format!("{exception:?}");
    let lines = report.lines().map(|line| line.rsplit_once(", at ").map_or(line, |(text, _)| text));
    lines.collect::<Vec<_>>().join("\n")
}

/// Runs `body` in virtual time. Gives its result, and the message of each failure that was reported.
pub fn run_reporting<T, Fut: Future<Output = Result<T>>>(
    body: impl FnOnce(Scope) -> Fut,
) -> (Result<T>, Vec<String>) {
    let log = Log::default();
    let reports = log.clone();
    let run = || VirtualTime::new().run(body);
    (with_last_resort(move |failure| reports.add(failure), run), log.take())
}

/// Lines that any thread can add to.
#[derive(Clone, Default)]
pub struct Log(Arc<Mutex<Vec<String>>>);

impl Log {
    /// Adds a line.
    pub fn add(&self, line: impl ToString) {
        self.0.lock().unwrap().push(line.to_string());
    }

    /// Removes and returns the lines so far.
    pub fn take(&self) -> Vec<String> {
        std::mem::take(&mut self.0.lock().unwrap())
    }

    /// A value that adds `line` when it is dropped.
    pub fn on_drop(&self, line: &'static str) -> OnDrop {
        let log = self.clone();
        OnDrop(Some(Box::new(move || log.add(line))))
    }

    /// A handler that adds each exception's kind and message.
    pub fn handler(&self) -> ExceptionHandler {
        let log = self.clone();
        ExceptionHandler::new(move |_, thrown| log.add(format!("{:?}: {thrown}", thrown.kind())))
    }
}

/// Runs a closure when it is dropped.
pub struct OnDrop(pub Option<Box<dyn FnOnce() + Send + Sync>>);

impl Drop for OnDrop {
    fn drop(&mut self) {
        self.0.take().into_iter().for_each(|action| action());
    }
}

/// Far beyond what any test needs. It turns a hang into a failure, and measures nothing.
const HANG_LIMIT: Duration = Duration::from_secs(120);

/// Runs a test on a thread with a 256 KB stack, and fails if it hangs.
pub fn with_watchdog<T: Send + 'static>(test: impl FnOnce() -> T + Send + 'static) -> T {
    let (running, ended) = mpsc::channel::<()>();
    let run = move || {
        let _running = running;
        test()
    };
    let thread = thread::Builder::new().stack_size(256 << 10).spawn(run).unwrap();
    assert_ne!(ended.recv_timeout(HANG_LIMIT), Err(mpsc::RecvTimeoutError::Timeout), "it hangs");
    thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}

/// Waits for what another thread is bound to bring about.
#[track_caller]
pub fn eventually(what: &str, mut holds: impl FnMut() -> bool) {
    let start = std::time::Instant::now();
    while !holds() {
        assert!(start.elapsed() < HANG_LIMIT / 2, "it never came about that {what}");
        thread::sleep(ms(1));
    }
}
