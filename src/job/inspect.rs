//! A way in for the checkers. It is absent from the shipped library, and holds no job logic.

use super::{Ending, Job, JobKind, Role};
use crate::exception::{Exception, Result};
use crate::sync;

/// What the job asks of the code behind it.
#[derive(Debug)]
pub enum Request {
    /// Schedule the body of a lazy job.
    Start,
    /// Drop the body of a lazy job that was cancelled while New.
    DiscardBody,
    /// Give this exception to the exception handler.
    Report(Exception),
    /// Resume the caller of a scope.
    ResumeCaller,
}

struct Hooks<F>(F);

impl<F: Fn(Request) + Send + Sync + 'static> Role for Hooks<F> {
    fn start(&self, _: &Job) {
        (self.0)(Request::Start);
    }

    fn discard_body(&self) {
        (self.0)(Request::DiscardBody);
    }

    fn report(&self, _: &Job, exception: Exception) {
        (self.0)(Request::Report(exception));
    }

    fn resume_caller(&self, _: &Job) {
        (self.0)(Request::ResumeCaller);
    }
}

/// A job of any kind, made and attached as the builders do it, whose body the caller plays.
pub fn puppet(
    kind: JobKind,
    parent: Option<&Job>,
    lazy: bool,
    hooks: impl Fn(Request) + Send + Sync + 'static,
) -> Job {
    Job::attach(kind, lazy, parent, Hooks(hooks))
}

/// Ends the body of a job that is not New, as a coroutine or `complete` does. True for the call
/// that ends it. `Err` is what a bodiless job's handler threw.
pub fn end_body(job: &Job, exception: Option<&Exception>) -> Result<bool> {
    Ok(job.end_body(exception, || ())? != Ending::TooLate)
}

/// `cancel_with` for a cancellation, which returns what a handler threw instead of unwinding.
pub fn cancel(job: &Job, cancellation: &Exception) -> Result<()> {
    job.cancel_tree(cancellation)
}

/// The children and listeners in the job's list, dead ones included.
pub fn listed_nodes(job: &Job) -> usize {
    let guard = sync::pin();
    // SAFETY: the guard keeps each node allocated.
    let classes = job.list().newest_first(&guard).map(|node| unsafe { node.as_ref() }.class());
    classes.filter(|class| !matches!(class, super::node::Class::Cause)).count()
}
