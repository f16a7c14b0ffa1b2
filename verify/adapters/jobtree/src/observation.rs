//! What the interpreter tells an observer. The protocol needs none of it.

use jobtree::{Exception, Job};
use jobtree_spec::scenario::Id;
use serde_json::Value;

/// Something that has just happened in a run. An [`Id`] names a statement, or the job that it makes.
pub enum Observation<'a> {
    /// A statement is about to run.
    Began(Id),
    /// Its call has returned this value.
    Answered(Id, &'a Value),
    /// The statement is over, and has thrown this exception or none.
    Ended(Id, Option<&'a Exception>),
    /// A builder or a constructor has returned this job.
    Made(Id, &'a Job),
    /// The body of a coroutine or scope has begun, perhaps before its builder has returned.
    BodyBegan(Id, &'a Job),
    /// That body has returned, or has thrown this exception.
    BodyEnded(Id, Option<&'a Exception>),
    /// A statement has completed a bodiless job, and was the first to do so.
    Completed {
        /// The statement.
        by: Id,
        /// The job.
        job: Id,
        /// The argument of `complete_exceptionally`.
        exception: Option<&'a Exception>,
    },
    /// A completion handler was called with this argument.
    HandlerCalled(Id, Option<&'a Exception>),
    /// A completion handler has thrown.
    HandlerThrew,
    /// An exception handler was given an exception, and the context of this job.
    Handled(Id, Option<&'a Job>, &'a Exception),
    /// The last resort was given an exception.
    Uncaught(&'a Exception),
    /// The root has ended, or never can. Whatever is observed after this is clean-up.
    RunEnded {
        /// Whether it never can.
        hung: bool,
    },
}
