//! The end of another job, as the source of a wait.

use super::{Purpose, Source, Suspension};
use crate::exception::Result;
use crate::job::{Job, Listener, Notice, Resumer, Shared, Trigger};

/// Fires when this job is final.
pub(crate) struct Final<'a>(pub(crate) &'a Job);

/// A wait that has [`Final`] among its sources.
pub(crate) trait OnFinal: Purpose {
    /// What the wait ends with now that this job is final, or `None` if it goes on.
    fn on_final(&self, notice: Notice<'_>) -> Option<Result<Self::Value>>;
}

/// An entry in the job's list, among its completion handlers (`JOB-6`).
struct Joiner<P: Purpose>(Shared<Suspension<P>>);

impl<P: OnFinal> Listener for Joiner<P> {
    fn notify(&self, notice: Notice<'_>) {
        if let Some(result) = self.0.purpose.on_final(notice) {
            self.0.try_fill(result, Resumer::Library);
        }
    }
}

/// Dropping it frees the entry, while the job lives on (`RUST-7`).
pub(crate) struct Joined<P: OnFinal>(Shared<Joiner<P>>);

impl<P: OnFinal> Drop for Joined<P> {
    fn drop(&mut self) {
        self.0.dispose();
    }
}

impl<P: OnFinal> Source<P> for Final<'_> {
    type Registration = Joined<P>;

    fn register(self, suspension: &Shared<Suspension<P>>) -> Joined<P> {
        Joined(self.0.listen(Trigger::Final, Joiner(suspension.clone())))
    }
}
