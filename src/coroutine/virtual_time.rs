//! Deterministic tests on a clock that moves only when nothing is ready.

use std::fmt;
use std::rc::Rc;
use std::time::Duration;

use super::{Scope, run_blocking};
use crate::dispatcher::{Dispatcher, Simulation};
use crate::exception::Result;
use crate::time::Moment;

/// While it lives, coroutines started from this thread run on it, in virtual time.
///
/// [`run_blocking`], and the Default, IO, Main and single-thread dispatchers obtained here, feed one
/// queue, in order of time and then of arrival. A run that can never finish returns
/// [`Stalled`](crate::Stalled) at once. Dropping it abandons the tasks and delays that are left (`RUST-6`).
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
pub struct VirtualTime(Rc<Simulation>);

impl VirtualTime {
    /// Starts virtual time on this thread, at zero.
    pub fn new() -> Self {
        Self(Simulation::install(None))
    }

    /// Like [`new`](Self::new), but `seed` picks the order of tasks that real threads would race.
    ///
    /// Dispatchers with one thread, and limited views, keep their order. Turns are never interleaved.
    pub fn shuffled(seed: u64) -> Self {
        Self(Simulation::install(Some(seed)))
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
    pub fn advance(&self, time: Duration) {
        let end = self.0.clock().now().after(time);
        self.0.run_to(end);
        self.0.clock().advance_to(end);
    }

    /// Runs until nothing is ready and no timer is set.
    pub fn run_until_idle(&self) {
        self.0.run_to(Moment::NEVER);
    }

    /// The time on its clock.
    pub fn elapsed(&self) -> Duration {
        self.0.clock().now().since(Moment(0))
    }
}

impl Default for VirtualTime {
    fn default() -> Self {
        Self::new()
    }
}

impl Drop for VirtualTime {
    fn drop(&mut self) {
        self.0.uninstall();
    }
}

impl fmt::Debug for VirtualTime {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("VirtualTime").field("elapsed", &self.elapsed()).finish()
    }
}
