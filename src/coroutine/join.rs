//! Waiting for jobs to be final.

use std::sync::atomic::Ordering::Relaxed;
use std::task::{self, Poll};

use crate::exception::{Exception, Result};
use crate::job::{Job, Notice};
use crate::sys::AtomicUsize;
use crate::turn::current::ensure_active;
use crate::wait::{Each, Final, Joined, OnFinal, Purpose, Wait};

/// What a waiter wants of its targets.
pub(super) enum Wish {
    /// That one is final, however it ends.
    Join,
    /// The result of this one.
    Await(Job),
    /// That so many more complete, or that one does not.
    AwaitAll(AtomicUsize),
}

impl Purpose for Wish {
    type Value = ();

    /// A cancelled `await` throws the cause that its target has, if any (`CAN-12`).
    fn cancelled(&self, _: &Job, cancellation: Exception) -> Exception {
        match self {
            Self::Await(target) => target.cause().cloned().unwrap_or(cancellation),
            Self::Join | Self::AwaitAll(_) => cancellation,
        }
    }
}

impl OnFinal for Wish {
    fn on_final(&self, notice: Notice<'_>) -> Option<Result<()>> {
        let thrown = notice.cause.filter(|exception| !notice.job.value_outlives(exception));
        match (self, thrown) {
            (Self::Await(_) | Self::AwaitAll(_), Some(exception)) => Some(Err(exception.clone())),
            // ORDERING: Relaxed. Each finisher has unlinked its entry, and the waiter acquires that
            // target's end from there, as it withdraws the source (`MEM-2`).
            // MUTANT: await-all-loses-count
            (Self::AwaitAll(pending), None) if pending.fetch_sub(1, Relaxed) > 1 => None,
            _ => Some(Ok(())),
        }
    }
}

/// The state of a `join` or an `await`.
#[derive(Default)]
pub(super) struct FinalWait(Option<Wait<Wish, ((), Joined<Wish>)>>);

impl FinalWait {
    #[inline]
    pub(super) fn has_begun(&self) -> bool {
        self.0.is_some()
    }

    /// `None` if the target was final before there was anything to wait for.
    #[inline]
    pub(super) fn poll(
        &mut self,
        target: &Job,
        wish: impl FnOnce() -> Wish,
        context: &task::Context<'_>,
    ) -> Poll<Option<Result<()>>> {
        let wait = match &mut self.0 {
            Some(begun) => begun,
            None if target.is_completed() => return Poll::Ready(None),
            fresh => {
                // Even if this finishes it in place, the caller's cancellation counts (`CAN-6`).
                target.start();
                fresh.insert(Wait::begin(wish()).or(Final(target)))
            }
        };
        wait.poll(context).map(Some)
    }

    /// A wait that the waiter's cancellation does not end.
    pub(super) fn uncancellable(target: &Job) -> Self {
        Self(Some(Wait::uncancellable(Wish::Join).or(Final(target))))
    }
}

impl Job {
    /// Starts the job if it is lazy, and waits until it is final.
    ///
    /// `Err` is the caller's own cancellation, and never the job's exception (`CAN-6`). Any executor
    /// can poll this.
    pub async fn join(&self) -> Result<()> {
        let mut wait = FinalWait::default();
        let waited = std::future::poll_fn(|context| wait.poll(self, || Wish::Join, context)).await;
        waited.unwrap_or_else(ensure_active)
    }

    /// [`cancel`](Self::cancel), then [`join`](Self::join).
    pub async fn cancel_and_join(&self) -> Result<()> {
        self.cancel();
        self.join().await
    }
}

/// Joins each job in turn (`CAN-11`).
pub async fn join_all(jobs: impl IntoIterator<Item = impl AsRef<Job>>) -> Result<()> {
    for job in jobs {
        job.as_ref().join().await?;
    }
    Ok(())
}

/// Starts all the jobs, and waits until all have completed or one is cancelled (`CAN-11`).
pub(super) async fn all_complete(jobs: &[impl AsRef<Job>]) -> Result<()> {
    if jobs.is_empty() {
        return Ok(());
    }
    let started = jobs.iter().map(AsRef::as_ref).inspect(|job| _ = job.start());
    let wish = Wish::AwaitAll(AtomicUsize::new(jobs.len()));
    Wait::begin(wish).or(Each(started.map(Final))).result().await
}
