//! The state that all threads share: the jobs, and what has been attached to exceptions.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{Exception, Failure};

/// Names a job. The driver picks the numbers, and should keep them small: they index a table.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct JobId(pub u32);

/// Names one registration of a handler. The driver picks it, unique among a job's listed handlers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct HandlerId(pub u32);

/// Whose rules a tree follows where Kotlin's would lose something.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Semantics {
    /// Those of kotlinx.coroutines.
    #[default]
    Kotlin,
    /// The Rust library's defaults, `RUST-9` to `RUST-14`.
    Rust,
}

/// How attaching a child races with its parent's end, and what else a race may show. On one thread
/// the two agree.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
#[serde(rename_all = "snake_case")]
pub enum Attach {
    /// Linearizable: a child is refused only if the parent is sealed, and is cancelled by its
    /// builder whenever the parent has a cause.
    #[default]
    Strict,
    /// As kotlinx.coroutines 1.11, which closes its list in steps of their own, and links a child
    /// to its parent only after listing it. It also shows a New job as active while it cancels that
    /// job, and reads `children` one entry at a time.
    Kotlin,
}

/// What made a job.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Kind {
    /// `Job()`.
    Job,
    /// `SupervisorJob()`.
    SupervisorJob,
    /// `CompletableDeferred()`.
    CompletableDeferred,
    /// `launch`.
    Launch,
    /// `async`.
    Async,
    /// `coroutineScope`, `withContext`, `withTimeout` or `runBlocking`.
    Scope,
    /// `supervisorScope`.
    SupervisorScope,
}

impl Kind {
    /// Every kind.
    pub const ALL: [Kind; 7] = [
        Kind::Job,
        Kind::SupervisorJob,
        Kind::CompletableDeferred,
        Kind::Launch,
        Kind::Async,
        Kind::Scope,
        Kind::SupervisorScope,
    ];

    /// Whether code runs as its body. Otherwise `complete` or any cancellation ends it (`JOB-10`).
    pub fn is_coroutine(self) -> bool {
        !matches!(self, Kind::Job | Kind::SupervisorJob | Kind::CompletableDeferred)
    }

    /// Whether it has neither a body nor a result. It accepts failures only if an ancestor does
    /// (`EXC-4`).
    pub fn is_bare(self) -> bool {
        matches!(self, Kind::Job | Kind::SupervisorJob)
    }

    /// Whether it hands its result to a caller rather than to its parent (`EXC-4`).
    pub fn is_scoped(self) -> bool {
        matches!(self, Kind::Scope | Kind::SupervisorScope)
    }

    /// Whether it ignores its children's failures (`EXC-5`).
    pub fn is_supervisor(self) -> bool {
        matches!(self, Kind::SupervisorJob | Kind::SupervisorScope)
    }

    /// Whether it can be made New (`START-1`).
    pub fn can_be_lazy(self) -> bool {
        matches!(self, Kind::Launch | Kind::Async)
    }
}

/// Where a job is in its life (`JOB-1`). A job only ever moves down this list.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Phase {
    /// Lazy, and not started.
    New,
    /// Its body has not ended, and it has no cause.
    Active,
    /// Its body has ended, and it has no cause.
    Completing,
    /// It has a cause. Its body may or may not have ended.
    Cancelling,
    /// Final, with an exception.
    Cancelled,
    /// Final, without one.
    Completed,
}

impl Phase {
    /// Kotlin's `isActive`.
    pub fn is_active(self) -> bool {
        matches!(self, Phase::Active | Phase::Completing)
    }

    /// Kotlin's `isCompleted`.
    pub fn is_final(self) -> bool {
        matches!(self, Phase::Cancelled | Phase::Completed)
    }

    /// Kotlin's `isCancelled`.
    pub fn is_cancelled(self) -> bool {
        matches!(self, Phase::Cancelling | Phase::Cancelled)
    }
}

/// When a handler fires (`JOB-6`).
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Trigger {
    /// Once the job is final. `invokeOnCompletion`, `join` and `await` use this.
    Completion,
    /// Once the job has a cause, or else is final. A suspension of the job's own body uses this.
    Cancelling,
}

/// An entry of a job's one list, which is in order of registration (`CAN-1`).
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[doc(hidden)]
pub enum Node {
    /// An attached child.
    Child(JobId),
    /// A handler that has neither fired nor been disposed.
    Handler(HandlerId, Trigger),
    /// The parent, which waits for this job (`JOB-7`).
    Waiter(JobId),
    /// The job's own cancelling walk, which it waits for as for a child (`RUST-14`).
    Walker {
        /// Whether the job's finish has been left to the thread of that walk.
        is_awaited: bool,
    },
}

impl Node {
    pub(super) fn as_child(&self) -> Option<JobId> {
        if let &Node::Child(child) = self { Some(child) } else { None }
    }
}

/// What the rules of [`Semantics::Rust`] know of a job. Under Kotlin's, all stays false.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Notes {
    /// The program has begun to register a handler on the job.
    pub has_handler: bool,
    /// One of those handlers has [`Trigger::Cancelling`].
    pub has_cancelling_handler: bool,
    /// It was failed directly, and not by a child.
    pub has_own_failure: bool,
    /// It ends with a failure that no parent accepts, which must reach a caller or be reported.
    pub owes: bool,
    /// No caller is left to ask for its result.
    pub is_released: bool,
    /// Its failure has been given to a caller, or reported.
    pub is_delivered: bool,
    /// `cancelChildren` has listed it, and will cancel it.
    pub is_doomed: bool,
}

/// One job.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Job {
    /// What made it.
    pub kind: Kind,
    /// Where it is in its life.
    pub phase: Phase,
    /// The job that it was attached to. This stays when it detaches.
    pub parent: Option<JobId>,
    /// Whether it accepts its children's failures, so that they need not report them (`EXC-4`).
    #[doc(hidden)]
    pub taker: bool,
    /// Whether its body has ended, or will never run.
    pub ended: bool,
    /// Whether its result is fixed. It then takes no more causes or children.
    pub sealed: bool,
    /// Its distinct causes by arrival. Plain cancellations after the first cause decide nothing,
    /// and are left out.
    pub causes: Vec<Exception>,
    /// Its children, handlers and waiting parent.
    #[doc(hidden)]
    pub nodes: Vec<Node>,
    /// [`Attach::Kotlin`] only: new children are refused, though it may not be sealed.
    #[doc(hidden)]
    pub closed_to_children: bool,
    /// [`Attach::Kotlin`] only: new children cannot count on the walk to cancel them.
    #[doc(hidden)]
    pub closed_to_cancelling: bool,
    /// [`Attach::Kotlin`] only: it was cancelled while New, and does not show its cause yet.
    pub(crate) hides_cause: bool,
    /// [`Tree::with_one_step_completion`] only: it has never needed a list of entries.
    pub(crate) lacks_list: bool,
    pub(crate) notes: Notes,
}

impl Job {
    /// What its flags show (`JOB-2`).
    pub fn shown_phase(&self) -> Phase {
        if self.hides_cause { Phase::Completing } else { self.phase }
    }

    /// The cause that made it Cancelling.
    pub fn first_cause(&self) -> Option<Exception> {
        self.causes.first().copied()
    }

    /// The exception that it ends with, once it is sealed (`EXC-1`).
    pub fn final_exception(&self) -> Option<Exception> {
        super::exception::final_exception(&self.causes).filter(|_| self.sealed)
    }

    /// What others are told went wrong: the first cause, and once it is final, the final exception.
    pub fn visible_cause(&self) -> Option<Exception> {
        match self.shown_phase() {
            Phase::Cancelling => self.first_cause(),
            Phase::Cancelled => self.final_exception(),
            _ => None,
        }
    }

    /// Whether a cause after the first could still bear on its result (`EXC-1`, `EXC-2`).
    pub(crate) fn is_swayed_by(&self, cause: Exception) -> bool {
        (cause.is_failure() || cause.is_timeout()) && !self.causes.contains(&cause)
    }

    /// Its attached children, oldest first. A final child stays until it detaches (`JOB-7`).
    pub fn children(&self) -> impl Iterator<Item = JobId> {
        self.nodes.iter().filter_map(Node::as_child)
    }
}

/// The cause and the suppressed exceptions that the library has added to a failure.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct Attachments {
    pub cause: Option<Exception>,
    pub suppressed: Vec<Exception>,
}

/// Every job. Clones share the jobs that neither has changed.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Tree {
    pub(super) attach: Attach,
    semantics: Semantics,
    pub(super) has_one_step_completion: bool,
    jobs: Vec<Option<Arc<Job>>>,
    pub(super) attachments: BTreeMap<Failure, Attachments>,
}

impl Tree {
    /// A state with no jobs, under Kotlin's semantics.
    pub fn new(attach: Attach) -> Self {
        Self::under(Semantics::Kotlin, attach)
    }

    /// A state with no jobs.
    pub fn under(semantics: Semantics, attach: Attach) -> Self {
        let (jobs, attachments) = (Vec::new(), BTreeMap::new());
        Self { attach, semantics, has_one_step_completion: false, jobs, attachments }
    }

    /// Whether it follows [`Semantics::Rust`].
    pub fn has_safeguards(&self) -> bool {
        self.semantics == Semantics::Rust
    }

    /// The children that `children` lists. One that stays attached only for its handlers is left out.
    pub fn visible_children(&self, job: JobId) -> Vec<JobId> {
        let is_hidden = |&child: &JobId| self.has_safeguards() && self[child].phase.is_final();
        self[job].children().filter(|child| !is_hidden(child)).collect()
    }

    /// The job, if it has been made. Indexing does the same, and panics if it has not.
    pub fn get(&self, job: JobId) -> Option<&Job> {
        self.jobs.get(job.0 as usize)?.as_deref()
    }

    /// Every job, by number.
    pub fn jobs(&self) -> impl Iterator<Item = (JobId, &Job)> {
        (0..).zip(&self.jobs).filter_map(|(id, job)| Some((JobId(id), job.as_deref()?)))
    }

    /// The cancellation that `job` hands to a child or a suspension now (`CAN-2`).
    pub fn cancellation_from(&self, job: JobId) -> Exception {
        let derived = |cause| Exception::Derived { from: job, phase: self[job].phase, cause };
        match self[job].visible_cause() {
            Some(Exception::Failure(failure)) => derived(Some(failure)),
            Some(cancellation) => cancellation,
            None => derived(None),
        }
    }

    /// The cause of an exception that the library made.
    pub fn cause_of(&self, exception: Exception) -> Option<Exception> {
        match exception {
            Exception::Derived { cause, .. } => cause.map(Exception::Failure),
            _ => self.attachments_of(exception)?.cause,
        }
    }

    /// What the library has added to an exception's suppressed list (`EXC-2`, `JOB-8`).
    pub fn suppressed_by(&self, exception: Exception) -> &[Exception] {
        self.attachments_of(exception).map_or(&[], |attachments| &attachments.suppressed)
    }

    fn attachments_of(&self, exception: Exception) -> Option<&Attachments> {
        let Exception::Failure(failure) = exception else { return None };
        self.attachments.get(&failure)
    }

    pub(super) fn insert(&mut self, id: JobId, job: Job) {
        assert!(self.get(id).is_none(), "job {} is made twice", id.0);
        let index = id.0 as usize;
        self.jobs.resize(self.jobs.len().max(index + 1), None);
        self.jobs[index] = Some(Arc::new(job));
    }

    pub(crate) fn edit(&mut self, job: JobId) -> &mut Job {
        let slot = self.jobs.get_mut(job.0 as usize).and_then(Option::as_mut);
        Arc::make_mut(slot.unwrap_or_else(|| panic!("job {} has not been made", job.0)))
    }
}

impl std::ops::Index<JobId> for Tree {
    type Output = Job;

    fn index(&self, job: JobId) -> &Job {
        self.get(job).unwrap_or_else(|| panic!("job {} has not been made", job.0))
    }
}
