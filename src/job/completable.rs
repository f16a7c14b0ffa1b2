//! Jobs without a body, which a caller completes.

use std::ops::Deref;

use super::{Ending, Job, JobKind};
use crate::exception::{Exception, Result};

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
pub struct CompletableJob(Job);

impl CompletableJob {
    /// A job without a parent. A child's failure cancels it, and so all its other children.
    pub fn new() -> Self {
        Self(Job::attach(JobKind::Bare, false, None, ()))
    }

    /// Like [`new`](Self::new), as a child of `parent`.
    ///
    /// # Panics
    /// As [`Job::cancel`], if another thread cancels `parent` and this call is left to finish it.
    pub fn child_of(parent: &Job) -> Self {
        Self(Job::attach(JobKind::Bare, false, Some(parent), ()))
    }

    /// A job without a parent, whose direct children fail on their own (`EXC-5`).
    pub fn supervisor() -> Self {
        Self(Job::attach(JobKind::Supervisor, false, None, ()))
    }

    /// Like [`supervisor`](Self::supervisor), as a child of `parent`.
    ///
    /// # Panics
    /// As [`child_of`](Self::child_of).
    pub fn supervisor_child_of(parent: &Job) -> Self {
        Self(Job::attach(JobKind::Supervisor, false, Some(parent), ()))
    }

    /// Lets the job finish once its children have. True only for the call that ends it (`JOB-9`).
    pub fn complete(&self) -> bool {
        self.0.complete_bodiless(None)
    }

    /// Fails the job, and so cancels its children. True only for the call that ends it (`JOB-9`).
    pub fn complete_exceptionally(&self, exception: Exception) -> bool {
        self.0.complete_bodiless(Some(&exception))
    }
}

impl Job {
    #[inline]
    pub(crate) fn complete_bodiless(&self, exception: Option<&Exception>) -> bool {
        exception.inspect(|exception| exception.expect_delivery());
        has_won(self.end_body(exception))
    }

    /// `put` runs only for the call that ends the job, and before the job can be final.
    pub(crate) fn complete_with_value(&self, put: impl FnOnce()) -> bool {
        has_won(self.end_body_and(None, put))
    }
}

#[inline]
fn has_won(ending: Result<Ending>) -> bool {
    ending.unwrap_or_else(|thrown| thrown.raise()) != Ending::TooLate
}

impl Default for CompletableJob {
    fn default() -> Self {
        Self::new()
    }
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
        job.0
    }
}
