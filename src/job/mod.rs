//! The job tree. It takes no lock.
//!
//! | Module | Holds |
//! |---|---|
//! | `state` | the one word that every transition changes |
//! | `node`, `record` | the memory of list nodes and jobs, and who keeps it alive |
//! | `list` | children, listeners and causes, in order |
//! | `causes`, `listener` | the transitions that add a cause or a listener |
//! | `waiting` | how a parent waits for its children |
//! | `agenda` | what follows from a transition, across the tree |
//! | `marks`, `outcome`, `overdue` | what the safeguards of Rust's semantics note, and what follows from it |
//! | `teardown` | freeing a tree |

mod agenda;
mod causes;
mod completable;
mod doomed;
#[cfg(jt_checked)]
pub mod inspect;
mod list;
mod listener;
mod marks;
mod node;
mod outcome;
mod overdue;
mod record;
mod role;
mod state;
mod teardown;
mod waiting;

use std::fmt;
use std::hash::{Hash, Hasher};
use std::panic::Location;
use std::sync::atomic::Ordering::Relaxed;

pub(crate) use agenda::Ending;
pub use completable::CompletableJob;
use doomed::Doomed;
pub use listener::DisposableHandle;
pub(crate) use listener::{Listener, Notice, Registration, Shared, Trigger};
use marks::Mark;
pub(crate) use outcome::Claimant;
pub(crate) use overdue::Shield;
pub use record::Job;
pub use role::{Activity, JobKind};
pub(crate) use role::{Arrival, Resumer, Role, Task};
pub use state::Phase;
use state::{Stage, State};

use crate::exception::{Exception, ExceptionKind, Result};
use crate::semantics::{Safeguard, Semantics};
use crate::sys::{AtomicU64, global};

global! {
    static LAST_ID: AtomicU64 = AtomicU64::new(0);
}

impl Job {
    /// Makes a job and attaches it (`JOB-2`, `JOB-4`, `JOB-5`).
    pub(crate) fn attach(kind: JobKind, lazy: bool, parent: Option<&Job>, role: impl Role) -> Job {
        let [job] = Self::attach_with_handles(kind, lazy, parent, || role);
        job
    }

    /// As [`Self::attach`], for a caller that would go on to clone the handle.
    #[inline(always)]
    pub(crate) fn attach_with_handles<const N: usize, R: Role>(
        kind: JobKind,
        lazy: bool,
        parent: Option<&Job>,
        role: impl FnOnce() -> R,
    ) -> [Job; N] {
        let parent = parent.filter(|parent| parent.kind() != JobKind::NonCancellable);
        if let Some(lazy_parent) = parent.filter(|parent| parent.record().lazy) {
            lazy_parent.start();
        }
        let handles = Job::allocate(kind, lazy, parent, role);
        // SAFETY: we have just made it.
        parent.inspect(|parent| unsafe { handles[0].enter(parent) });
        handles
    }

    /// # Safety
    /// As for [`Self::enlist`].
    unsafe fn enter(&self, parent: &Job) {
        // SAFETY: the caller's promise.
        let state = unsafe { self.enlist(parent) };
        if state.has_cause() || state.stage() >= Stage::Sealed {
            self.enter_too_late(parent, state);
        }
    }

    #[cold]
    fn enter_too_late(&self, parent: &Job, state: State) {
        // MUTANT: late-child-is-cancelled
        if !state.has_cause() && self.has(Safeguard::FailUnlessCancelled) {
            let words = (self.noun(), "came too late: its scope or parent job has completed");
            let failure =
                Exception::worded_at(self.location(), ExceptionKind::Failure, words, None);
            return self.role().refused(self, failure);
        }
        if state.stage() < Stage::Sealed {
            parent.note_cancelled_child(self);
        }
        let cause = parent.cause_in(state);
        self.cancel_with(causes::cancellation_for_child(parent, state.phase(), cause));
        // MUTANT: late-child-not-overdue
        self.inherit_overdue(parent);
    }

    /// Fails a job that has just been made, and so has no handler that could throw.
    pub(crate) fn fail_new(&self, failure: &Exception) {
        self.marks().note(Mark::OwnFailure);
        drop(self.cancel_tree(failure));
    }

    /// A job that is always active, has no children and ignores `cancel`.
    pub(crate) fn non_cancellable() -> Job {
        Job::attach(JobKind::NonCancellable, false, None, ())
    }

    /// What made this job.
    #[inline]
    pub fn kind(&self) -> JobKind {
        self.record().kind
    }

    /// Whose rules it follows.
    #[inline]
    pub fn semantics(&self) -> Semantics {
        self.record().semantics
    }

    #[inline]
    pub(crate) fn has(&self, safeguard: Safeguard) -> bool {
        self.semantics().has(safeguard)
    }

    /// The call that made this coroutine or scope.
    pub fn location(&self) -> Option<&'static Location<'static>> {
        self.role().site()
    }

    /// A number that no other job of this process has. Jobs are numbered as they are first asked.
    pub fn id(&self) -> u64 {
        let id = &self.record().id;
        match id.load(Relaxed) {
            0 => {
                let fresh = LAST_ID.fetch_add(1, Relaxed) + 1;
                id.compare_exchange(0, fresh, Relaxed, Relaxed).err().unwrap_or(fresh)
            }
            known => known,
        }
    }

    /// The state that the job is in.
    #[inline]
    pub fn phase(&self) -> Phase {
        self.state().phase()
    }

    /// Whether it is Active or Completing (`JOB-1`).
    #[inline]
    pub fn is_active(&self) -> bool {
        matches!(self.phase(), Phase::Active | Phase::Completing)
    }

    /// Whether it is final: Completed or Cancelled (`JOB-1`).
    #[inline]
    pub fn is_completed(&self) -> bool {
        self.state().stage() == Stage::Final
    }

    /// Whether it is Cancelling or Cancelled, as a job that failed is too (`JOB-1`).
    #[inline]
    pub fn is_cancelled(&self) -> bool {
        self.state().has_cause()
    }

    /// Why it is cancelled: its first cause, or once it is final, its final exception (`EXC-1`).
    ///
    /// A final job's failure that is read here counts as delivered, as if it had been awaited (`RUST-10`).
    #[inline]
    pub fn exception(&self) -> Option<Exception> {
        let state = self.state();
        let exception = self.cause_in(state)?;
        if state.stage() == Stage::Final {
            // MUTANT: read-failure-reported-too
            self.note_delivery(exception);
        }
        Some(exception.clone())
    }

    /// This job, and then each one above it.
    ///
    /// # Safety
    /// The job's body has not ended, and does not while the result is in use.
    pub(crate) unsafe fn lineage(&self) -> impl Iterator<Item = Job> + use<> {
        // SAFETY: so neither this job nor any above it can be final, and each stays attached.
        std::iter::successors(Some(self.clone()), |job| unsafe { job.parent_while_attached() })
    }

    /// Whether it is cancelled, or another thread is on its way down the tree to cancel it. In that
    /// case the caller is to end early, so each job on that way has had a child cut short.
    ///
    /// # Safety
    /// The job's body has not ended, and does not during the call.
    pub(crate) unsafe fn is_being_cancelled(&self) -> bool {
        let is_source = |job: Job| job.is_cancelled() || job.marks().peek().has(Mark::Doomed);
        // SAFETY: the caller's promise.
        let lineage = || unsafe { self.lineage() };
        let Some(height) = lineage().position(is_source) else { return false };
        for (child, parent) in lineage().zip(lineage().skip(1)).take(height) {
            // MUTANT: early-child-not-counted
            parent.note_cancelled_child(&child);
        }
        true
    }

    /// Returns the job's cancellation unless it is active. A New job has none, and gives a failure.
    #[inline]
    pub fn ensure_active(&self) -> Result<()> {
        let state = self.state();
        match state.phase() {
            Phase::Active | Phase::Completing => Ok(()),
            phase => Err(self.cancellation_from(phase, self.cause_in(state))),
        }
    }

    /// Activates a lazy job. Of all calls that race, only the one that did so gets `true` (`JOB-2`).
    pub fn start(&self) -> bool {
        let mut seen = self.state();
        while seen.stage() == Stage::New {
            // MUTANT: r3-start-ignores-lost-race
            match self.list().state.replace(seen, seen.at(Stage::Running)) {
                Ok(()) => {
                    self.role().start(self);
                    return true;
                }
                Err(current) => seen = current,
            }
        }
        false
    }

    /// Cancels the job and everything beneath it, depth first, before it returns (`CAN-1`).
    ///
    /// Bodies learn of it at their next suspension. A second call, even a concurrent one, returns
    /// without waiting for the first.
    ///
    /// # Panics
    /// Only under [`Semantics::Kotlin`]: if it runs a bodiless job's handler that panics (`JOB-8`).
    #[track_caller]
    pub fn cancel(&self) {
        self.cancel_with(self.default_cancellation(None, Some(Location::caller())));
    }

    /// Like [`cancel`](Self::cancel), with a reason. A failure becomes the cause of a cancellation,
    /// so that this call never affects the parent (`CAN-3`).
    #[track_caller]
    pub fn cancel_with(&self, mut reason: Exception) {
        if self.kind() != JobKind::NonCancellable {
            if !reason.is_cancellation() {
                reason = self.default_cancellation(Some(reason), Some(Location::caller()));
            }
            self.cancel_tree(&reason).unwrap_or_else(|thrown| thrown.raise());
        }
    }

    /// Cancels each child, and leaves this job as it is.
    #[track_caller]
    pub fn cancel_children(&self) {
        for child in Doomed::children_of(self) {
            child.cancel();
        }
    }

    /// Like [`cancel_children`](Self::cancel_children), with a reason.
    #[track_caller]
    pub fn cancel_children_with(&self, reason: Exception) {
        for child in Doomed::children_of(self) {
            child.cancel_with(reason.clone());
        }
    }

    /// The attached children, oldest first. A final job has none.
    ///
    /// Under a race it holds each child that stays attached during the call, and perhaps others
    /// that were attached for part of it. What a child did before it left is visible (`MEM-2`).
    pub fn children(&self) -> Vec<Job> {
        let reader = self.list().read();
        let (state, nodes) = reader.snapshot();
        // A job does not wait for its last children to detach before it becomes final.
        // MUTANT: final-job-lists-children
        let nodes = nodes.take_while(|_| state.stage() != Stage::Final);
        // SAFETY: each node is met in our list, by the reader.
        let mut children: Vec<Job> =
            nodes.filter_map(|node| unsafe { self.child_at(node) }).collect();
        if self.has(Safeguard::WaitForHandlers) {
            // Placeholders, and final children whose handlers still run, are only there to be waited for.
            children
                .retain(|child| child.kind() != JobKind::NonCancellable && !child.is_completed());
        }
        children.reverse();
        children
    }

    /// All stand-ins for "no parent" are one job, as in Kotlin.
    fn identity(&self) -> Option<std::ptr::NonNull<()>> {
        (self.kind() != JobKind::NonCancellable).then(|| self.as_raw())
    }
}

impl PartialEq for Job {
    fn eq(&self, other: &Self) -> bool {
        self.identity() == other.identity()
    }
}

impl Eq for Job {}

impl Hash for Job {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.identity().hash(state);
    }
}

/// As Kotlin prints a job, without the identity hash: `StandaloneCoroutine{Active}`.
impl fmt::Debug for Job {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.kind() {
            JobKind::NonCancellable => f.write_str(self.kotlin_class()),
            _ => write!(f, "{}{{{:?}}}", self.kotlin_class(), self.phase()),
        }
    }
}

impl AsRef<Job> for Job {
    fn as_ref(&self) -> &Job {
        self
    }
}
