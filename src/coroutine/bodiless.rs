//! Makes the jobs that have no body. They have no context either, but do report failures (`RUST-10`).

use super::report::{self, reporting_elements};
use crate::context::Elements;
use crate::exception::Exception;
use crate::job::{Claimant, CompletableJob, Job, JobKind, Onset, Parts, Role};
use crate::turn::current;

/// Its header says who takes its reports: whoever takes its parent's, or else those of the coroutine
/// that made it.
type Bodiless<O> = Parts<Elements, O>;

impl<O: Send + Sync + 'static> Role for Bodiless<O> {
    fn report(&self, job: &Job, exception: Exception) {
        report::report_to(&self.header, Some(job), exception);
    }

    fn report_without_job(&self, exception: Exception) {
        report::report_to(&self.header, None, exception);
    }
}

/// Makes a job without a body, and attaches it.
#[inline]
pub(super) fn attach(
    kind: JobKind,
    parent: Option<&Job>,
    outlet: impl Send + Sync + 'static,
) -> Claimant {
    let header = current::with_job(|maker| reporting_elements(parent.or(maker)));
    let [job] = Job::attach(kind, Onset::Regardless, parent, || Parts { header, outlet, body: () });
    Claimant::first(job)
}

impl CompletableJob {
    /// A job without a parent. A child's failure cancels it, and so all its other children.
    pub fn new() -> Self {
        Self(attach(JobKind::Bare, None, ()))
    }

    /// Like [`new`](Self::new), as a child of `parent`.
    ///
    /// # Panics
    /// As [`Job::cancel`], if another thread cancels `parent` and this call is left to finish it.
    pub fn child_of(parent: &Job) -> Self {
        Self(attach(JobKind::Bare, Some(parent), ()))
    }

    /// A job without a parent, whose direct children fail on their own (`EXC-5`).
    pub fn supervisor() -> Self {
        Self(attach(JobKind::Supervisor, None, ()))
    }

    /// Like [`supervisor`](Self::supervisor), as a child of `parent`.
    ///
    /// # Panics
    /// As [`child_of`](Self::child_of).
    pub fn supervisor_child_of(parent: &Job) -> Self {
        Self(attach(JobKind::Supervisor, Some(parent), ()))
    }
}

impl Default for CompletableJob {
    fn default() -> Self {
        Self::new()
    }
}
