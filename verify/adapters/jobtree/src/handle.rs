//! One type for the handles of all kinds of job.

use jobtree::{CompletableDeferred, CompletableJob, Deferred, Exception, Job};
use jobtree_spec::scenario::JobKind;

#[derive(Clone)]
pub enum Handle {
    Coroutine(Job),
    Async(Deferred<u16>),
    Bare(CompletableJob),
    Completable(CompletableDeferred<u16>),
}

impl Handle {
    pub fn bodiless(kind: JobKind, parent: Option<&Job>) -> Handle {
        match kind {
            JobKind::Job => {
                Handle::Bare(parent.map_or_else(CompletableJob::new, CompletableJob::child_of))
            }
            JobKind::SupervisorJob => Handle::Bare(
                parent.map_or_else(CompletableJob::supervisor, CompletableJob::supervisor_child_of),
            ),
            JobKind::CompletableDeferred => Handle::Completable(
                parent.map_or_else(CompletableDeferred::new, CompletableDeferred::child_of),
            ),
        }
    }

    pub fn job(&self) -> &Job {
        match self {
            Handle::Coroutine(job) => job,
            Handle::Async(deferred) => deferred,
            Handle::Bare(job) => job,
            Handle::Completable(deferred) => deferred,
        }
    }

    pub fn deferred(self) -> Deferred<u16> {
        match self {
            Handle::Async(deferred) => deferred,
            Handle::Completable(deferred) => deferred.into(),
            _ => unreachable!("a valid scenario awaits only deferreds"),
        }
    }

    pub fn complete(&self, result: Result<u16, Exception>) -> bool {
        match (self, result) {
            (Handle::Bare(job), Ok(_)) => job.complete(),
            (Handle::Bare(job), Err(exception)) => job.complete_exceptionally(exception),
            (Handle::Completable(deferred), Ok(value)) => deferred.complete(value),
            (Handle::Completable(deferred), Err(failure)) => {
                deferred.complete_exceptionally(failure)
            }
            _ => unreachable!("a valid scenario completes only bodiless jobs"),
        }
    }
}
