//! The job tree. It takes no lock.
//!
//! | Module | Holds |
//! |---|---|
//! | `status`, `state` | the words that every transition changes |
//! | `node`, `record` | the memory of list nodes and jobs, and who keeps it alive |
//! | `list`, `burial` | children, listeners and causes, in order, and their removal |
//! | `causes`, `listener` | the transitions that add a cause or a listener |
//! | `turns` | which thread owns a body |
//! | `waiting` | how a parent waits for its children |
//! | `agenda` | what follows from a transition, across the tree |
//! | `marks`, `outcome`, `overdue` | what the safeguards of Rust's semantics note, and what follows from it |
//! | `teardown` | freeing a tree |

mod agenda;
mod burial;
mod causes;
mod completable;
mod doomed;
#[cfg(jt_checked)]
pub mod inspect;
#[expect(unsafe_code, reason = "a linked list whose readers take no lock")]
mod list;
mod listener;
mod marks;
#[expect(unsafe_code, reason = "a node and its payload share one counted allocation")]
mod node;
mod outcome;
mod overdue;
#[expect(unsafe_code, reason = "a handle is a pointer, and so is a child's way to its parent")]
mod record;
mod role;
mod state;
mod status;
mod teardown;
mod turns;
mod waiting;

use std::any::Any;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::panic::Location;
use std::sync::atomic::Ordering::Relaxed;

pub(crate) use agenda::Ending;
pub(crate) use burial::{continue_series, end_series};
pub use completable::CompletableJob;
use doomed::Doomed;
pub use listener::DisposableHandle;
pub(crate) use listener::{Listener, Notice, Trigger, WaitPlace};
use marks::{Mark, Marks};
pub(crate) use node::{Alarm, Shared};
pub(crate) use outcome::{Claimant, Ender};
pub(crate) use overdue::Shield;
use record::Handles;
pub use record::Job;
use role::Traits;
pub use role::{Activity, JobKind};
pub(crate) use role::{Arrival, Onset, Parts, Ran, Resumer, Role};
pub use state::Phase;
use state::{Stage, State};
pub(crate) use turns::{Pause, Paused, Turn};

use crate::exception::{Exception, ExceptionKind, Result};
use crate::semantics::{Safeguard, Semantics};
use crate::sys::{AtomicU64, global};

global! {
    static LAST_ID: AtomicU64 = AtomicU64::new(0);
}

impl Job {
    /// Makes a job and attaches it (`JOB-2`, `JOB-4`, `JOB-5`). It gives `N` handles, which costs less than
    /// cloning one.
    #[inline(always)]
    pub(crate) fn attach<const N: usize, H: Any, O: Any, B>(
        kind: JobKind,
        onset: Onset,
        parent: Option<&Job>,
        role: impl FnOnce() -> Parts<H, O, B>,
    ) -> [Job; N]
    where
        Parts<H, O, B>: Role,
    {
        let Some(parent) = parent.filter(|parent| parent.kind() != JobKind::NonCancellable) else {
            return Job::allocate(Traits::new(kind, onset, None), None, role).0.split();
        };
        if parent.onset() == Onset::Lazy {
            parent.start();
        }
        parent.attach_child(kind, onset, role)
    }

    /// As [`Self::attach`], under a job that can have children and is not New.
    #[inline(always)]
    pub(crate) fn attach_child<const N: usize, H: Any, O: Any, B>(
        &self,
        kind: JobKind,
        onset: Onset,
        role: impl FnOnce() -> Parts<H, O, B>,
    ) -> [Job; N]
    where
        Parts<H, O, B>: Role,
    {
        let (handles, seen) = self.enlist(kind, onset, role);
        if !seen.welcomes_child() {
            handles.job().enter_too_late(self, seen);
        }
        handles.split()
    }

    /// Makes a job and lists it under this one, unless that is sealed. Returns this job's state at that
    /// moment. The insertion and the check are one exchange, as is sealing, so attach is linearizable
    /// against completion.
    #[inline(always)]
    fn enlist<const N: usize, H: Any, O: Any, B>(
        &self,
        kind: JobKind,
        onset: Onset,
        role: impl FnOnce() -> Parts<H, O, B>,
    ) -> (Handles<N>, State<'_>)
    where
        Parts<H, O, B>: Role,
    {
        let (traits, (list, seen)) =
            (Traits::new(kind, onset, Some(&self.record().traits)), self.list());
        let (handles, unlisted) = Job::allocate(traits, Some(list), role);
        self.prepare_for(handles.job());
        let pushed =
            unlisted.expect("it is for a list").push_unless(seen, |it| it.stage() >= Stage::Sealed);
        let seen = pushed.unwrap_or_else(|sealed| {
            self.disown(handles.job());
            sealed
        });
        (handles, seen)
    }

    #[cold]
    fn enter_too_late(&self, parent: &Job, state: State<'_>) {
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
        self.cancel_with(causes::cancellation_for_child(parent, state.phase(), cause).into_owned());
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
        let [job] = Job::attach(JobKind::NonCancellable, Onset::Regardless, None, || Parts::NONE);
        job
    }

    /// Whether `part` lies in this job's role.
    pub(crate) fn holds<P>(&self, part: &P) -> bool {
        let role = std::ptr::from_ref(self.role()).addr();
        (role..=role + size_of_val(self.role())).contains(&std::ptr::from_ref(part).addr())
    }

    /// What made this job.
    #[inline]
    pub fn kind(&self) -> JobKind {
        self.record().traits.kind
    }

    #[inline]
    pub(crate) fn onset(&self) -> Onset {
        self.record().traits.onset
    }

    #[inline]
    fn marks(&self) -> &Marks {
        &self.record().marks
    }

    /// Whose rules it follows.
    #[inline]
    pub fn semantics(&self) -> Semantics {
        self.record().traits.semantics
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
        let id = &self.unused_list().id;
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
        self.state().is_active()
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

    /// This job, and then each one above it. They all stay attached while this job's body runs.
    pub(crate) fn lineage(&self) -> impl Iterator<Item = Job> + use<> {
        std::iter::successors(Some(self.clone()), Job::parent)
    }

    /// Whether it is cancelled, or another thread is on its way down the tree to cancel it. In that
    /// case the caller is to end early, so each job on that way has had a child cut short.
    pub(crate) fn is_being_cancelled(&self) -> bool {
        let is_source = |job: Job| job.is_cancelled() || job.marks().peek().has(Mark::Doomed);
        let lineage = || self.lineage();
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
        if state.is_active() { Ok(()) } else { Err(self.cancellation_in(state)) }
    }

    #[cold]
    #[inline(never)]
    fn cancellation_in(&self, state: State<'_>) -> Exception {
        self.cancellation_from(state.phase(), self.cause_in(state))
    }

    /// Activates a lazy job. Of all calls that race, only the one that did so gets `true` (`JOB-2`).
    pub fn start(&self) -> bool {
        let mut seen = self.state();
        while seen.stage() == Stage::New {
            // MUTANT: r3-start-ignores-lost-race
            match self.advance(seen, Stage::Running) {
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
        let seen = self.state();
        let Some(list) = seen.list.filter(|_| !seen.lists_nothing()) else { return Vec::new() };
        let reading = list.read();
        let (state, nodes) = reading.snapshot();
        // A job does not wait for its last children to detach before it becomes final.
        // MUTANT: final-job-lists-children
        let nodes = nodes.take_while(|_| state.stage() != Stage::Final);
        let mut children: Vec<Job> = nodes.filter_map(|met| self.child_at(met)).collect();
        drop(reading);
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
