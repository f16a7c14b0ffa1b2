//! Waiting for jobs to be final.

use std::sync::atomic::Ordering::Relaxed;
use std::task::{self, Poll};

use super::current::{self, ensure_active};
use super::suspension::{Hooks, Suspension, Waiting};
use crate::exception::{Exception, Result};
use crate::job::{Activity, Job, Listener, Notice, Registration, Resumer, Shared, Trigger};
use crate::sys::AtomicUsize;

/// What a waiter wants of its targets.
pub(super) enum Wish {
    /// That one is final, however it ends.
    Join,
    /// The result of this one.
    Await(Job),
    /// That so many more complete, or that one does not.
    AwaitAll(AtomicUsize),
}

impl Hooks for Wish {
    /// A cancelled `await` throws the cause that its target has, if any (`CAN-12`).
    fn cancelled(&self, _: &Job, cancellation: Exception) -> Exception {
        match self {
            Self::Await(target) => target.cause().cloned().unwrap_or(cancellation),
            Self::Join | Self::AwaitAll(_) => cancellation,
        }
    }
}

/// A listener in a target's list, among its completion handlers (`JOB-6`).
struct Joiner(Shared<Suspension<(), Wish>>, Resumer);

impl Listener for Joiner {
    fn notify(&self, notice: Notice<'_>) {
        let thrown = notice.cause.filter(|exception| !notice.job.value_outlives(exception));
        let result = match (&self.0.hooks, thrown) {
            (Wish::Await(_) | Wish::AwaitAll(_), Some(exception)) => Err(exception.clone()),
            // ORDERING: Relaxed. Each finisher has unlinked its joiner, and the waiter acquires
            // that target's end from there, when `all_complete` drops the `Joined` (`MEM-2`).
            // MUTANT: await-all-loses-count
            (Wish::AwaitAll(pending), None) if pending.fetch_sub(1, Relaxed) > 1 => return,
            _ => Ok(()),
        };
        self.0.slot.fill(result, self.1);
    }
}

/// Dropping it frees the joiner, while the target lives on (`RUST-7`).
struct Joined(Registration<Joiner>);

impl Joined {
    fn new(target: &Job, waiting: &Waiting<(), Wish>, by: Resumer) -> Self {
        Self(target.listen(Trigger::Final, Joiner(waiting.suspension().clone(), by)))
    }
}

impl Drop for Joined {
    fn drop(&mut self) {
        self.0.dispose();
    }
}

/// A parent that starts many children and awaits each in turn would otherwise suspend for every one.
fn resumer_for(target: &Job) -> Resumer {
    let is_queued =
        || target.role().task().is_some_and(|it| it.activity(target) == Activity::Queued);
    let is_elder = current::with_job(|waiter| waiter.is_some_and(|it| it.has_listed_since(target)));
    if is_elder && is_queued() { Resumer::ElderChild } else { Resumer::Library }
}

/// The state of a `join` or an `await`.
#[derive(Default)]
pub(super) struct FinalWait(Option<(Waiting<(), Wish>, Joined)>);

impl FinalWait {
    /// `None` if the target was final before there was anything to wait for.
    pub(super) fn poll(
        &mut self,
        target: &Job,
        wish: impl FnOnce() -> Wish,
        context: &task::Context<'_>,
    ) -> Poll<Option<Result<()>>> {
        let (waiting, _) = match &mut self.0 {
            Some(begun) => begun,
            fresh => {
                if target.is_completed() {
                    return Poll::Ready(None);
                }
                // Even if this finishes it in place, the caller's cancellation counts (`CAN-6`).
                target.start();
                let by = resumer_for(target);
                let waiting = Waiting::begin(wish());
                let joined = Joined::new(target, &waiting, by);
                fresh.insert((waiting, joined))
            }
        };
        waiting.poll(context).map(Some)
    }

    /// A wait that the waiter's cancellation does not end.
    pub(super) fn uncancellable(target: &Job) -> Self {
        let waiting = Waiting::under(None, Wish::Join);
        let joined = Joined::new(target, &waiting, Resumer::Library);
        Self(Some((waiting, joined)))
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
    let mut waiting = Waiting::begin(Wish::AwaitAll(AtomicUsize::new(jobs.len())));
    let mut joined = Vec::with_capacity(jobs.len());
    for job in jobs {
        job.as_ref().start();
        joined.push(Joined::new(job.as_ref(), &waiting, Resumer::Library));
    }
    waiting.wait().await
}
