//! Jobs without a body, which a caller completes.

use std::ops::Deref;

use super::marks::Mark;
use super::{Claimant, Ender, Ending, Job};
use crate::exception::{Exception, Result};
use crate::semantics::Safeguard;

/// A bare job: Kotlin's `Job()` or `SupervisorJob()`.
///
/// It stays active until it is completed or cancelled, however many children come and go
/// (`JOB-10`), and its parent waits for it until then (`JOB-3`).
///
/// ```
/// use jobtree::{CompletableJob, Scope, run_blocking};
///
/// let session = CompletableJob::new();
/// let child = Scope::new(&session).launch(async |_| Ok(()));
/// run_blocking(async |_| child.join().await)?;
/// assert!(session.is_active());
/// session.complete();
/// run_blocking(async |_| session.join().await)?;
/// # jobtree::Result::<()>::Ok(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct CompletableJob(pub(crate) Claimant);

impl CompletableJob {
    /// Lets the job finish once its children have. True only for the call that ends it (`JOB-9`).
    pub fn complete(&self) -> bool {
        has_won(self.0.end_body(None))
    }

    /// Fails the job, and so cancels its children. True only for the call that ends it (`JOB-9`).
    ///
    /// A failure that comes too late is reported. So is one that no parent accepts, unless
    /// [`exception`](Job::exception) has read it when the last `CompletableJob` is dropped (`RUST-10`).
    pub fn complete_exceptionally(&self, exception: Exception) -> bool {
        self.0.complete_with_exception(exception)
    }
}

impl Job {
    pub(crate) fn complete_with_exception(&self, exception: Exception) -> bool {
        exception.expect_delivery();
        let is_owed = !exception.is_cancellation() && self.has(Safeguard::ReportLostFailures);
        let on_win = || {
            if is_owed {
                self.marks().note(Mark::OwnFailure);
            }
        };
        let won = has_won(self.end_body_and(Some(&exception), on_win));
        if is_owed && !won && self.cause() != Some(&exception) {
            // MUTANT: late-failure-dropped
            self.role().report(self, exception);
        }
        won
    }

    /// `put` runs only for the call that ends the job, and before the job can be final.
    pub(crate) fn complete_with_value(&self, put: impl FnOnce(Ender<'_>)) -> bool {
        has_won(self.end_body_and(None, || put(Ender(self))))
    }
}

#[inline]
fn has_won(ending: Result<Ending>) -> bool {
    ending.unwrap_or_else(|thrown| thrown.raise()) != Ending::TooLate
}

impl Deref for CompletableJob {
    type Target = Job;

    fn deref(&self) -> &Job {
        &self.0
    }
}

impl AsRef<Job> for CompletableJob {
    fn as_ref(&self) -> &Job {
        &self.0
    }
}

impl From<CompletableJob> for Job {
    fn from(job: CompletableJob) -> Job {
        Job::clone(&job)
    }
}
