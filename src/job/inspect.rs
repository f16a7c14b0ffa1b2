//! A way in for the checkers. It is absent from the shipped library, and holds no job logic.

use std::any::Any;

use super::{Claimant, Ending, Job, JobKind, Role};
use crate::exception::{Exception, Result};
use crate::semantics::Safeguard;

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

struct Hooks<F> {
    label: u32,
    serve: F,
}

impl<F: Fn(Request) + Send + Sync + 'static> Role for Hooks<F> {
    fn start(&self, _: &Job) {
        (self.serve)(Request::Start);
    }

    fn discard_body(&self, _: &Job) {
        (self.serve)(Request::DiscardBody);
    }

    fn report(&self, _: &Job, exception: Exception) {
        (self.serve)(Request::Report(exception));
    }

    fn resume_caller(&self, _: &Job) {
        (self.serve)(Request::ResumeCaller);
    }

    fn outlet(&self) -> &dyn Any {
        &self.label
    }
}

/// A job of any kind, made and attached as the builders do it, whose body the caller plays.
pub fn scripted_job(
    label: u32,
    kind: JobKind,
    parent: Option<&Job>,
    lazy: bool,
    serve: impl Fn(Request) + Send + Sync + 'static,
) -> Job {
    Job::attach(kind, lazy, parent, Hooks { label, serve })
}

/// The label that a [`scripted_job`] was given.
pub fn label(job: &Job) -> Option<u32> {
    job.role().outlet().downcast_ref().copied()
}

/// Ends the body of a job that is not New, as a coroutine or `complete` does. True for the call
/// that ends it. `Err` is what a bodiless job's handler threw.
pub fn end_body(job: &Job, exception: Option<&Exception>) -> Result<bool> {
    match exception.filter(|it| !it.is_cancellation() && job.has(Safeguard::ReportLostFailures)) {
        Some(failure) => Exception::catch(|| job.complete_with_exception(failure.clone())),
        None => Ok(job.end_body(exception)? != Ending::TooLate),
    }
}

/// Drops the one handle through which the maker of a [`scripted_job`] could get its failure. Call it once.
pub fn release_claim(job: &Job) {
    drop(Claimant::first(job.clone()));
}

/// `cancel_with` for a cancellation, which returns what a handler threw instead of unwinding.
pub fn cancel(job: &Job, cancellation: &Exception) -> Result<()> {
    job.cancel_tree(cancellation)
}

/// How many detached children and spent listeners are still in the job's list.
pub fn dead_nodes(job: &Job) -> usize {
    let reader = job.list().read();
    // SAFETY: the reader keeps each node allocated.
    reader.newest_first().filter(|node| !unsafe { node.as_ref() }.is_linked()).count()
}
