//! What an observer can record of a runtime's Job operations.

use super::{Effect, Exception, Failure, HandlerId, JobId, Op, Reply, Step, Tree};
use crate::machine;

/// An exception as an observer can describe it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Seen {
    /// One that the observer made, known by identity.
    Given(Exception),
    /// A cancellation that the runtime made, with its cause.
    Derived(Option<Box<Seen>>),
    /// The wrapper round what handlers threw, with its cause and then its suppressed list (`JOB-8`).
    Wrapper(Vec<Seen>),
    /// The failure of a job that came after its parent had completed (`RUST-11`).
    Refusal,
    /// Any other exception. The spec never shows one.
    Other(String),
}

/// The program's code that the runtime runs or dispatches for a job, in the middle of a call.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Callback {
    /// The lazy job's body.
    StartBody(JobId),
    /// One of the job's handlers, with the cause that it is given.
    Fire(JobId, HandlerId, Option<Seen>),
    /// The exception handler in the job's context.
    Report(JobId, Seen),
    /// The scope's caller.
    ResumeCaller(JobId),
}

/// One thing that a thread was seen to do with the tree.
pub type Event = machine::Event<Op, Reply<Seen>, Callback, Exception>;

impl Tree {
    /// How an observer would describe `exception`.
    pub fn describe(&self, exception: Exception) -> Seen {
        let cause = self.cause_of(exception).map(|cause| self.describe(cause));
        match exception {
            Exception::Derived { .. } => Seen::Derived(cause.map(Box::new)),
            Exception::Failure(Failure::Wrapper(..)) => {
                let suppressed = self.suppressed_by(exception).iter().map(|&e| self.describe(e));
                Seen::Wrapper(cause.into_iter().chain(suppressed).collect())
            }
            Exception::Failure(Failure::Refusal(_)) => Seen::Refusal,
            _ => Seen::Given(exception),
        }
    }

    /// What an observer sees of a step just taken.
    pub(super) fn observe(&self, Step { job, effect, .. }: Step) -> Option<Callback> {
        Some(match effect? {
            Effect::StartBody => Callback::StartBody(job),
            Effect::Fire(id, cause) => Callback::Fire(job, id, cause.map(|e| self.describe(e))),
            Effect::Report(exception) => Callback::Report(job, self.describe(exception)),
            Effect::ResumeCaller { .. } => Callback::ResumeCaller(job),
            _ => return None,
        })
    }

    /// What an observer sees of a call's end.
    pub(super) fn observe_reply(&self, reply: &Reply) -> Reply<Seen> {
        match reply {
            Reply::Unit => Reply::Unit,
            Reply::Bool(answer) => Reply::Bool(*answer),
            Reply::Jobs(jobs) => Reply::Jobs(jobs.clone()),
            Reply::Exceptions(all) => {
                Reply::Exceptions(all.iter().map(|&e| self.describe(e)).collect())
            }
            Reply::Threw(exception) => Reply::Threw(self.describe(*exception)),
        }
    }
}
