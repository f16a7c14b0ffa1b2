//! Operations, the work that a call of one still owes, and what its steps tell the driver.

use std::collections::VecDeque;

use super::{Exception, HandlerId, JobId, Kind, Node, Trigger, Walk};
use crate::Law;

/// Something that a thread can ask of the tree.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Op {
    /// Makes a job and attaches it. The driver starts an eager body once this returns (`START-1`).
    Create(JobId, Recipe),
    /// Activates a New job. Replies whether this call did.
    Start(JobId),
    /// Cancels a job with a cause.
    Cancel(JobId, Exception),
    /// Ends a job's body, normally or with an exception: a coroutine's return, `complete` or
    /// `completeExceptionally`. Replies whether this call did.
    End(JobId, Option<Exception>),
    /// Registers a handler.
    Register(JobId, HandlerId, Trigger),
    /// Disposes a handler.
    Dispose(JobId, HandlerId),
    /// Looks at a job.
    Read(JobId, Query),
    /// Drops the last handle through which a caller could get the job's result (`RUST-10`). Under
    /// Kotlin's semantics that does nothing.
    Release(JobId),
}

impl Op {
    /// The job that it makes or acts on.
    pub fn job(self) -> JobId {
        let (Op::Create(job, _)
        | Op::Start(job)
        | Op::Cancel(job, _)
        | Op::End(job, _)
        | Op::Register(job, ..)
        | Op::Dispose(job, _)
        | Op::Read(job, _)
        | Op::Release(job)) = self;
        job
    }
}

/// How to make a job.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Recipe {
    /// Its kind.
    pub kind: Kind,
    /// Whether it begins New.
    pub lazy: bool,
    /// The job to attach it to.
    pub parent: Option<JobId>,
}

/// What a thread can see of a job.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Query {
    /// `isActive`.
    IsActive,
    /// `isCompleted`.
    IsCompleted,
    /// `isCancelled`.
    IsCancelled,
    /// Its final exception followed by that one's suppressed list; nothing unless it is Cancelled.
    Exceptions,
    /// `children`. A runtime may take its time over this: it must list each child that is attached
    /// throughout the call, and only children that are attached at some moment of it.
    Children,
}

/// How a call ends. `E` is how exceptions are named.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Reply<E = Exception> {
    /// It returns nothing.
    Unit,
    /// It returns a boolean.
    Bool(bool),
    /// It returns exceptions.
    Exceptions(Vec<E>),
    /// It returns jobs.
    Jobs(Vec<JobId>),
    /// It throws (`JOB-8`).
    Threw(E),
}

/// Where a cause came from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Source {
    /// An [`Op::Cancel`].
    Caller,
    /// An [`Op::End`].
    Body,
    /// The job's parent, or the job that refused to be that.
    Parent(JobId),
    /// A child that failed.
    Child(JobId),
}

/// One atomic step.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Step {
    /// The job that it was about.
    pub job: JobId,
    /// The law that it applied.
    pub law: Law,
    /// What the driver must do, or may want to know.
    pub effect: Option<Effect>,
}

/// What a step means for the world outside the tree.
///
/// The first four are callbacks: the driver carries them out on the same thread, before the call's next
/// step. The rest only explain.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Effect {
    /// Dispatch the lazy job's body.
    StartBody,
    /// Run the handler. If it throws, say so with [`Call::throw`].
    Fire(HandlerId, Option<Exception>),
    /// Give the exception to the handler in the job's context (`EXC-6`).
    Report(Exception),
    /// Give the scope's result to its caller (`DISP-3`).
    ResumeCaller {
        /// Whether the body ended last, rather than a child.
        in_place: bool,
    },
    /// The job got its first cause.
    Cancelled(Exception, Source),
    /// The job recorded one more cause.
    Recorded(Exception, Source),
    /// This would-be parent refused the job.
    Refused(JobId),
    /// The job waits for this child.
    Waits(JobId),
    /// This supervisor ignored the job's failure.
    Ignored(Exception, JobId),
    /// No parent accepted the failure, so the job only keeps it. Unless a `launch` below has reported
    /// it, it is lost if nobody awaits the job (`EXC-8` a).
    Held(Exception),
    /// The failure is lost (`EXC-8` b and e).
    Dropped(Exception),
}

/// One item of pending work. Each is done by the rule of the same name, in one step.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Work {
    Start(JobId),
    Create(JobId, Recipe),
    Inherit { job: JobId, parent: JobId },
    Link { job: JobId, parent: JobId },
    Cancel(JobId, Exception, Source),
    CloseToCancelling(JobId),
    BeginCancelWalk(JobId),
    CancelWalk { job: JobId, rest: Vec<Node>, thrown: Vec<Exception> },
    OfferFirst(JobId),
    End(JobId, Option<Exception>),
    Settle { job: JobId, waited: bool },
    CloseToChildren(JobId),
    Wait { job: JobId, child: JobId, waited: bool },
    OfferFinal(JobId),
    Unaccepted(JobId, Exception),
    Publish(JobId),
    Detach(JobId),
    FinalWalk { job: JobId, thrown: Vec<Exception> },
    Rethrow(JobId, Walk, Vec<Exception>),
    ResumeCaller { job: JobId, waited: bool },
    Register(JobId, HandlerId, Trigger),
    Dispose(JobId, HandlerId),
    Read(JobId, Query),
    ListChildren { job: JobId, passed: Vec<Node>, ahead: VecDeque<Node> },

    // Only Rust's semantics lead to these. Their rules are in `safeguards`.
    HoldForWalk(JobId),
    ReleaseAfterWalk(JobId),
    ReportLate(JobId, Exception),
    OrderHandlers(JobId),
    RunHandlers { job: JobId, thrown: Vec<Exception> },
    LeaveLast(JobId),
    List(JobId, HandlerId, Trigger),
    Release(JobId),
}

/// An operation under way: the stack of work that its thread still owes.
///
/// Code that runs as a callback of one call, such as a handler, makes calls of its own, and finishes them
/// before the outer call takes another step.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Call {
    /// The next item is last.
    pub(super) pending: Vec<Work>,
    pub(super) reply: Reply,
}

impl Call {
    /// Begins an operation. Nothing changes before its first step.
    pub fn new(op: Op) -> Self {
        let mut call = Self { pending: Vec::new(), reply: Reply::Unit };
        match op {
            Op::Create(job, recipe) => {
                call.next(
                    recipe.parent.map(Work::Start).into_iter().chain([Work::Create(job, recipe)]),
                );
            }
            Op::Start(job) => call.next([Work::Start(job)]),
            Op::Cancel(job, cause) => call.next([Work::Cancel(job, cause, Source::Caller)]),
            Op::End(job, exception) => call.next([Work::End(job, exception)]),
            Op::Register(job, handler, trigger) => {
                call.next([Work::Register(job, handler, trigger)])
            }
            Op::Dispose(job, handler) => call.next([Work::Dispose(job, handler)]),
            Op::Read(job, query) => call.next([Work::Read(job, query)]),
            Op::Release(job) => call.next([Work::Release(job)]),
        }
        call
    }

    /// As [`Op::Register`], for one of the library's own waits, which no parent waits for (`RUST-14`).
    pub(crate) fn listen(job: JobId, handler: HandlerId, trigger: Trigger) -> Self {
        Self { pending: vec![Work::List(job, handler, trigger)], reply: Reply::Unit }
    }

    /// How the call ended, once no work is pending.
    pub fn reply(&self) -> Option<&Reply> {
        self.pending.is_empty().then_some(&self.reply)
    }

    /// Throws from the handler that the last step fired (`JOB-8`).
    ///
    /// Pending work is abandoned up to the nearest walk of a list, which catches the exception. With
    /// no walk under way, the call itself throws.
    pub fn throw(&mut self, exception: Exception) {
        while let Some(work) = self.pending.last_mut() {
            if let Work::CancelWalk { thrown, .. }
            | Work::FinalWalk { thrown, .. }
            | Work::RunHandlers { thrown, .. } = work
            {
                return thrown.push(exception);
            }
            self.pending.pop();
        }
        self.reply = Reply::Threw(exception);
    }

    /// What the next step will do. The call must not have ended.
    pub(crate) fn upcoming(&self) -> &Work {
        self.pending.last().expect("the call has work")
    }

    /// [`Self::upcoming`], for a test outside the crate.
    #[doc(hidden)]
    pub fn describe_upcoming(&self) -> String {
        format!("{:?}", self.upcoming())
    }

    /// Puts `work`, in the order given, ahead of all that is pending.
    pub(super) fn next(
        &mut self,
        work: impl IntoIterator<Item = Work, IntoIter: DoubleEndedIterator>,
    ) {
        self.pending.extend(work.into_iter().rev());
    }
}
