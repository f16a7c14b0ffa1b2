//! The calls that a `select` chooses among.

use std::fmt;
use std::time::Duration;

use crate::coroutine::Deferred;
use crate::exception::Result;
use crate::job::{Job, Listener, Notice, Resumer, Shared, Trigger};
use crate::wait::Suspension;
use crate::wait::queue::{Call, Kind, Queued, Seat};

/// A call that a [`select`](crate::select()) may make, and that then gives an `R`.
///
/// Clauses come from [`Receiver::on_recv`](crate::channel::Receiver::on_recv),
/// [`Sender::on_send`](crate::channel::Sender::on_send), [`Job::on_join`], [`Deferred::on_await`] and [`on_timeout`].
#[must_use = "a clause does nothing outside a `select`"]
pub struct Clause<'a, R>(pub(super) Box<dyn Call<Output = R> + Send + 'a>);

impl<'a, R: 'a> Clause<'a, R> {
    pub(crate) fn new(call: impl Call<Output = R> + Send + 'a) -> Self {
        Self(Box::new(call))
    }

    /// The same clause, with its output passed through `convert`.
    pub fn map<U: 'a>(self, convert: impl FnOnce(R) -> U + Send + 'a) -> Clause<'a, U> {
        Clause::new(Map(self, Some(convert)))
    }
}

impl<R> fmt::Debug for Clause<'_, R> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Clause").finish_non_exhaustive()
    }
}

struct Map<'a, R, F>(Clause<'a, R>, Option<F>);

impl<R, U, F: FnOnce(R) -> U> Map<'_, R, F> {
    fn convert(&mut self, output: R) -> U {
        self.1.take().expect("a clause is chosen once")(output)
    }
}

impl<R, U, F: FnOnce(R) -> U> Call for Map<'_, R, F> {
    type Output = U;

    fn attempt(&mut self) -> Option<U> {
        self.0.0.attempt().map(|output| self.convert(output))
    }

    fn register(&mut self, seat: Seat<'_>) -> bool {
        self.0.0.register(seat)
    }

    fn finish(&mut self, wait: &Suspension<Queued>) -> U {
        let output = self.0.0.finish(wait);
        self.convert(output)
    }

    fn withdraw(&mut self, wait: &Suspension<Queued>, by: Resumer) {
        self.0.0.withdraw(wait, by);
    }

    fn give_up(&mut self) {
        self.0.0.give_up();
    }

    fn queue(&self) -> Option<(usize, Kind)> {
        self.0.0.queue()
    }

    fn timeout(&self) -> Option<Duration> {
        self.0.0.timeout()
    }
}

/// A clause that is ready once `time` has passed, and at once if that is zero (`SEL-3`).
pub fn on_timeout(time: Duration) -> Clause<'static, ()> {
    Clause::new(Timeout(time))
}

/// The `select` sets one timer, for the earliest of these.
struct Timeout(Duration);

impl Call for Timeout {
    type Output = ();

    fn attempt(&mut self) -> Option<()> {
        self.0.is_zero().then_some(())
    }

    fn register(&mut self, _: Seat<'_>) -> bool {
        true
    }

    fn finish(&mut self, _: &Suspension<Queued>) {}

    fn withdraw(&mut self, _: &Suspension<Queued>, _: Resumer) {}

    fn timeout(&self) -> Option<Duration> {
        Some(self.0)
    }
}

impl Job {
    /// A clause that is ready once this job is final. Trying it starts a lazy job (`SEL-3`).
    ///
    /// A [`Deferred`] has it too, and can then be awaited without a wait.
    pub fn on_join(&self) -> Clause<'_, ()> {
        Clause::new(Joining { job: self, entry: None })
    }
}

impl<T: Clone + Send + Sync + 'static> Deferred<T> {
    /// As [`on_join`](Job::on_join), and gives the result.
    pub fn on_await(&self) -> Clause<'_, Result<T>> {
        self.on_join().map(|()| self.result().expect("it is final"))
    }
}

struct Joining<'a> {
    job: &'a Job,
    entry: Option<Shared<JoinEntry>>,
}

/// An entry in the job's list, among its completion handlers (`JOB-6`).
struct JoinEntry(Shared<Suspension<Queued>>, u32);

impl Listener for JoinEntry {
    fn notify(&self, _: Notice<'_>) {
        self.0.try_fill(Ok(self.1), Resumer::Library);
    }
}

impl Call for Joining<'_> {
    type Output = ();

    fn attempt(&mut self) -> Option<()> {
        self.job.start();
        self.job.is_completed().then_some(())
    }

    fn register(&mut self, seat: Seat<'_>) -> bool {
        self.entry =
            Some(self.job.listen(Trigger::Final, JoinEntry(seat.wait().clone(), seat.index())));
        true
    }

    fn finish(&mut self, wait: &Suspension<Queued>) {
        self.withdraw(wait, Resumer::Library);
    }

    fn withdraw(&mut self, _: &Suspension<Queued>, _: Resumer) {
        self.entry.take().inspect(Shared::dispose);
    }
}
