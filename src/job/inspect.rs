//! A way in for the checkers. It is absent from the shipped library, and holds no job logic.

use super::list::Met;
use super::status::LINKED;
use super::{Claimant, Ending, Job, JobKind, Onset, Parts, Role};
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

struct Label(u32);

/// Its body serves each request.
type Scripted<F> = Parts<Label, (), F>;

impl<F: Fn(Request) + Send + Sync + 'static> Role for Scripted<F> {
    fn start(&self, _: &Job) {
        (self.body)(Request::Start);
    }

    fn discard_body(&self, _: &Job) {
        (self.body)(Request::DiscardBody);
    }

    fn report(&self, _: &Job, exception: Exception) {
        (self.body)(Request::Report(exception));
    }

    fn resume_caller(&self, _: &Job) {
        (self.body)(Request::ResumeCaller);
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
    let onset = if lazy { Onset::Lazy } else { Onset::Regardless };
    let [job] = Job::attach(kind, onset, parent, || Parts {
        header: Label(label),
        outlet: (),
        body: serve,
    });
    job
}

/// The label that a [`scripted_job`] was given.
pub fn label(job: &Job) -> Option<u32> {
    job.header_as().map(|&Label(label)| label)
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

/// `cancel_with`, but a failure stays one, and it returns what a handler threw instead of unwinding.
pub fn cancel(job: &Job, cause: &Exception) -> Result<()> {
    job.cancel_tree(cause)
}

/// How many detached children and spent listeners are still in the job's list.
pub fn dead_nodes(job: &Job) -> usize {
    let Some(list) = job.state().list else { return 0 };
    let is_dead = |met: &Met<'_, '_>| met.node().status.peek() & LINKED == 0;
    list.read().snapshot().1.filter(is_dead).count()
}

/// Runs `code` as a worker runs a series of turns, and so removes finished children in batches.
pub fn in_series<T>(code: impl FnOnce() -> T) -> T {
    super::continue_series(|| ());
    let result = code();
    super::end_series();
    result
}

/// Allocates the job's list, as asking for its id does. Its state stays in its status word.
pub fn allocate_list(job: &Job) {
    job.unused_list();
}
