//! Jobs without a body, which a caller completes.

use std::ops::Deref;

use super::{Ending, Job, JobKind};
use crate::exception::Exception;

/// A bare job: Kotlin's `Job()` or `SupervisorJob()`.
///
/// It stays active until it is completed or cancelled, however many children come and go
/// (`JOB-10`), and its parent waits for it until then (`JOB-3`).
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct CompletableJob(Job);

impl CompletableJob {
    /// A job without a parent. A child's failure cancels it, and so all its other children.
    pub fn new() -> Self {
        Self(Job::attach(JobKind::Bare, false, None, ()))
    }

    /// Like [`new`](Self::new), as a child of `parent`.
    pub fn child_of(parent: &Job) -> Self {
        Self(Job::attach(JobKind::Bare, false, Some(parent), ()))
    }

    /// A job without a parent, whose direct children fail on their own (`EXC-5`).
    pub fn supervisor() -> Self {
        Self(Job::attach(JobKind::Supervisor, false, None, ()))
    }

    /// Like [`supervisor`](Self::supervisor), as a child of `parent`.
    pub fn supervisor_child_of(parent: &Job) -> Self {
        Self(Job::attach(JobKind::Supervisor, false, Some(parent), ()))
    }

    /// Lets the job finish once its children have. True only for the call that ends it (`JOB-9`).
    pub fn complete(&self) -> bool {
        self.0.complete_bodiless(None, || ())
    }

    /// Fails the job, and so cancels its children. True only for the call that ends it (`JOB-9`).
    pub fn complete_exceptionally(&self, exception: Exception) -> bool {
        self.0.complete_bodiless(Some(&exception), || ())
    }
}

impl Job {
    pub(crate) fn complete_bodiless(
        &self,
        exception: Option<&Exception>,
        on_win: impl FnOnce(),
    ) -> bool {
        exception.inspect(|exception| exception.expect_delivery());
        self.end_body(exception, on_win).unwrap_or_else(|thrown| thrown.raise()) != Ending::TooLate
    }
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
