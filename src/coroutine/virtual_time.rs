//! Deterministic tests on a clock that moves only when nothing is ready.

use std::fmt;
use std::panic::Location;
use std::rc::Rc;
use std::time::Duration;

use super::unhandled::Unhandled;
use super::{Scope, run_blocking};
use crate::dispatcher::{Dispatcher, Simulation, Watchdog};
use crate::exception::{Exception, Result};
use crate::semantics::{Safeguard, Semantics};
use crate::time::Moment;

/// While it lives, coroutines started from this thread run on it, in virtual time.
///
/// [`run_blocking`], and the Default, IO, Main and single-thread dispatchers obtained here, feed one
/// queue, in order of time and then of arrival. A run that can never finish returns
/// [`Stalled`](crate::Stalled) at once. Dropping it abandons the tasks and delays that are left (`RUST-6`).
///
/// A failure that no handler takes fails the test (`RUST-13`): [`run`](Self::run) returns it, and
/// the other calls that run tasks panic with it, as does the drop.
///
/// ```
/// use jobtree::{Dispatcher, VirtualTime, delay};
/// use std::time::Duration;
///
/// let hour = Duration::from_secs(3600);
/// let time = VirtualTime::new();
/// time.run(async |scope| {
///     scope.with(Dispatcher::io()).launch(async move |_| delay(2 * hour).await);
///     delay(hour).await
/// })?;
/// assert_eq!(time.elapsed(), 2 * hour);
/// # jobtree::Result::<()>::Ok(())
/// ```
pub struct VirtualTime(Rc<Simulation>, Option<Rc<Unhandled>>);

impl VirtualTime {
    /// Starts virtual time on this thread, at zero.
    pub fn new() -> Self {
        Self::install(None)
    }

    /// Like [`new`](Self::new), but `seed` picks the order of tasks that real threads would race.
    ///
    /// Dispatchers with one thread, and limited views, keep their order. Turns are never interleaved.
    pub fn shuffled(seed: u64) -> Self {
        Self::install(Some(seed))
    }

    fn install(shuffle_seed: Option<u64>) -> Self {
        let unhandled = Semantics::current().has(Safeguard::FailTests).then(Unhandled::install);
        Self(Simulation::install(shuffle_seed), unhandled)
    }

    /// Waits this long in real time for another thread to resume something, before a run counts as
    /// stalled. The clock still moves to the next timer without waiting.
    #[must_use]
    pub fn with_patience(self, patience: Duration) -> Self {
        self.0.patience.set(patience);
        self
    }

    /// The same as [`run_blocking`], which is virtual on this thread.
    #[track_caller]
    pub fn run<T, Fut: Future<Output = Result<T>>>(
        &self,
        body: impl FnOnce(Scope) -> Fut,
    ) -> Result<T> {
        run_blocking(body)
    }

    /// A new first-in, first-out dispatcher on this clock, for code that is given its dispatcher.
    pub fn dispatcher(&self) -> Dispatcher {
        self.0.ordered_dispatcher("VirtualTime")
    }

    /// Runs all that is due within `time`, and moves the clock by just that much.
    #[track_caller]
    pub fn advance(&self, time: Duration) {
        let end = self.0.clock().now().after(time);
        self.run_to(end);
        self.0.clock().advance_to(end);
    }

    /// Runs until nothing is ready and no timer is set.
    #[track_caller]
    pub fn run_until_idle(&self) {
        self.run_to(Moment::NEVER);
    }

    #[track_caller]
    fn run_to(&self, limit: Moment) {
        let watchdog = Watchdog::new(Location::caller());
        let run = || self.0.run_to(limit, &watchdog);
        match Unhandled::judge(|| Ok(run())) {
            Ok(ran) => ran.unwrap_or_else(|stuck| panic!("{stuck}")),
            Err(failure) => fail_test(&failure),
        }
    }

    /// The time on its clock.
    pub fn elapsed(&self) -> Duration {
        self.0.clock().now().since(Moment(0))
    }
}

const UNHANDLED: &str = "a coroutine failed in virtual time, and no handler took its failure";

#[track_caller]
fn fail_test(failure: &Exception) -> ! {
    panic!("{UNHANDLED}:\n{failure:?}")
}

impl Default for VirtualTime {
    fn default() -> Self {
        Self::new()
    }
}

impl Drop for VirtualTime {
    fn drop(&mut self) {
        let Some(unhandled) = &self.1 else { return self.0.uninstall() };
        let earlier = unhandled.take(|_| true);
        self.0.uninstall();
        // The end of the clock cancels each delay that is left, which is no fault of the test's.
        let later = unhandled.take_last(|failure| !failure.is_stray_cancellation());
        let Some(failure) = earlier.clone().or(later.clone()) else { return };
        later.into_iter().for_each(|later| failure.add_suppressed(later));
        if std::thread::panicking() {
            // A second panic would abort, and the test has failed already.
            return eprintln!("{UNHANDLED}:\n{failure:?}");
        }
        fail_test(&failure);
    }
}

impl fmt::Debug for VirtualTime {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("VirtualTime").field("elapsed", &self.elapsed()).finish()
    }
}
