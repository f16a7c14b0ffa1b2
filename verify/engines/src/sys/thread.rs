//! Threads and parking. A timeout can fire at any step.

use std::panic::{AssertUnwindSafe, Location, catch_unwind};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use super::time;
use crate::clock::ThreadSet;
use crate::execution::{Execution, Intent, step, step_on, with};
use crate::model::memory::SPAWNS;
use crate::model::threads::{Wait, Work};
use crate::step::Access;
use crate::threads;
use crate::trace::{Action, Site};

/// As [`std::thread::ThreadId`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ThreadId(usize);

impl ThreadId {
    /// The thread's column in a trace, and its number in a history.
    pub fn number(self) -> usize {
        self.0
    }
}

/// As [`std::thread::Thread`].
#[derive(Clone, Debug)]
pub struct Thread(ThreadId);

/// As [`std::thread::current`].
pub fn current() -> Thread {
    Thread(ThreadId(with(|execution| execution.threads.current)))
}

#[allow(missing_docs)]
impl Thread {
    #[cfg(test)]
    pub(crate) fn numbered(number: usize) -> Self {
        Self(ThreadId(number))
    }

    pub fn id(&self) -> ThreadId {
        self.0
    }

    #[track_caller]
    pub fn unpark(&self) {
        let (thread, site) = (self.0.0, Location::caller());
        step_on_parker(thread, |execution| {
            let view = execution.release();
            execution.log(Some(site), Action::Thread("unpark", thread));
            if let Some(Wait::Unpark | Wait::UnparkOrTimeout) = execution.threads[thread].waiting {
                execution.memory.view(thread).join(&view);
                execution.wake(ThreadSet::only(thread));
            } else {
                execution.threads[thread].token.get_or_insert_default().join(&view);
            }
        });
    }
}

fn step_on_parker<R>(thread: usize, act: impl FnOnce(&mut Execution) -> R) -> R {
    step_on(with(|execution| execution.threads[thread].parker), Access::Write, act)
}

/// Takes the token that an `unpark` left for this thread. If there is none, it traces `otherwise`.
fn take_token(site: Site, otherwise: &'static str) -> bool {
    step_on_parker(current().0.0, |execution| {
        let token = execution.me().token.take();
        execution.view().join(&token.unwrap_or_default());
        let text = if token.is_some() { "park: has a token" } else { otherwise };
        execution.log(Some(site), Action::Plain(text));
        token.is_some()
    })
}

/// Returns at once, with the clock moved on. Other threads may run for any time before that step.
pub fn sleep(duration: Duration) {
    time::advance(duration);
}

/// As [`std::thread::park`].
#[track_caller]
pub fn park() {
    let spurious = with(|execution| {
        execution.me().park_was_spurious ^= execution.options.spurious;
        execution.me().park_was_spurious
    });
    if !spurious && !take_token(Location::caller(), "park") {
        with(|execution| execution.block(Wait::Unpark));
        step(Intent::Other, |_| ());
    }
}

/// Returns at once: with the token of an `unpark` if there is one, and else with the clock moved on.
///
/// Other threads may run for any time before this step, so it stands for every length of sleep.
/// [`Options::max_timeouts`](crate::Options::max_timeouts) limits how often it does that.
#[track_caller]
pub fn park_timeout(timeout: Duration) {
    let may_be_early = with(|execution| {
        execution.options.max_timeouts.is_none_or(|limit| execution.me().early_timeouts < limit)
    });
    if take_token(Location::caller(), if may_be_early { "park: times out" } else { "park" }) {
        return;
    }
    if may_be_early {
        with(|it| it.me().early_timeouts += u8::from(it.options.max_timeouts.is_some()));
    } else {
        with(|execution| {
            execution.has_held_back_timeout = true;
            execution.block(Wait::UnparkOrTimeout);
        });
        if !step(Intent::Other, Execution::take_idle_wake) {
            return;
        }
    }
    time::advance(timeout);
}

/// Parks a thread that has no work, for at most `limit`.
#[track_caller]
pub fn rest(limit: Option<Duration>) {
    match limit {
        Some(limit) => park_timeout(limit),
        None => park(),
    }
}

/// Makes some of this execution's calls of [`Builder::spawn`] fail: the first if bit 0 is set, and so on.
pub fn refuse_spawns(which: u32) {
    with(|execution| execution.refusals = Some(which).filter(|&which| which != 0));
}

fn is_refused() -> bool {
    with(|execution| execution.refusals.is_some())
        && step_on(SPAWNS, Access::Write, |execution| {
            let which = execution.refusals.unwrap_or(0);
            execution.refusals = Some(which >> 1);
            which & 1 == 1
        })
}

/// As [`std::thread::Builder`]. Names and stack sizes are ignored.
#[derive(Debug, Default)]
pub struct Builder(());

#[allow(missing_docs)]
impl Builder {
    pub fn new() -> Self {
        Self(())
    }

    pub fn name(self, _: String) -> Self {
        self
    }

    pub fn stack_size(self, _: usize) -> Self {
        self
    }

    pub fn spawn<T: Send + 'static>(
        self,
        work: impl FnOnce() -> T + Send + 'static,
    ) -> std::io::Result<JoinHandle<T>> {
        if is_refused() {
            return Err(std::io::ErrorKind::WouldBlock.into());
        }
        let result = Arc::new(Mutex::new(None));
        let slot = Arc::clone(&result);
        let work: Work = Box::new(move || {
            let outcome = catch_unwind(AssertUnwindSafe(work));
            *slot.lock().expect("it is never held for long") = Some(outcome);
        });
        let thread = threads::spawn([work], false).first().expect("one thread was spawned");
        Ok(JoinHandle { thread: Thread(ThreadId(thread)), result })
    }
}

/// As [`std::thread::JoinHandle`]. An execution ends only when all its threads have.
#[derive(Debug)]
pub struct JoinHandle<T> {
    thread: Thread,
    result: Arc<Mutex<Option<std::thread::Result<T>>>>,
}

#[allow(missing_docs)]
impl<T> JoinHandle<T> {
    pub fn thread(&self) -> &Thread {
        &self.thread
    }

    pub fn join(self) -> std::thread::Result<T> {
        threads::join(ThreadSet::only(self.thread.0.0));
        self.result.lock().expect("it is never held for long").take().expect("the thread finished")
    }
}
