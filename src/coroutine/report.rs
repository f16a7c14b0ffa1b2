//! The chain of handlers for a failure that no caller will see (`EXC-6`, `EXC-7`).

use std::cell::RefCell;
use std::io::{self, Write};
use std::rc::Rc;

use super::unhandled::Unhandled;
use crate::context::{Context, Elements, ExceptionHandler, FailureSink, Name, TestNews};
use crate::exception::{Exception, ExceptionKind};
use crate::job::Job;
use crate::semantics::{Safeguard, Semantics};
use crate::stack::GrowingStack;
use crate::sys::{global, thread_local};
use crate::turn::current;

type LastResort = dyn Fn(Exception);

global! {
    static GLOBAL_HANDLERS: GrowingStack<ExceptionHandler> = GrowingStack::new();
}

global! {
    /// The newest counts.
    static LAST_RESORTS: GrowingStack<Box<dyn Fn(Exception) + Send + Sync>> = GrowingStack::new();
}

thread_local! {
    static THREAD_LAST_RESORT: RefCell<Option<Rc<LastResort>>> = const { RefCell::new(None) };
}

/// Adds a handler, for the life of the process, that sees each failure on its way to the last resort.
///
/// Such handlers run in the order in which they were added (`EXC-7`).
pub fn add_global_handler(handler: ExceptionHandler) {
    GLOBAL_HANDLERS.push(handler);
}

/// Replaces the last resort, which at first prints the failure to standard error (`EXC-7`).
///
/// What it throws is ignored. One that is replaced is never dropped.
pub fn set_last_resort(last_resort: impl Fn(Exception) + Send + Sync + 'static) {
    LAST_RESORTS.push(Box::new(last_resort));
}

/// Has a last resort of this thread's own take the place of the process's, while `code` runs.
///
/// A test in [`VirtualTime`](crate::VirtualTime) collects the failures that it expects with this,
/// as they would otherwise fail it.
pub fn with_last_resort<T>(
    last_resort: impl Fn(Exception) + 'static,
    code: impl FnOnce() -> T,
) -> T {
    struct Restore(Option<Rc<LastResort>>);

    impl Drop for Restore {
        fn drop(&mut self) {
            drop(THREAD_LAST_RESORT.try_with(|own| own.replace(self.0.take())));
        }
    }

    let install = |own: &RefCell<_>| own.replace(Some(Rc::new(last_resort) as Rc<LastResort>));
    // A thread that is exiting may have nowhere to keep it, and then the process's serves.
    let _outer = Restore(THREAD_LAST_RESORT.try_with(install).unwrap_or(None));
    code()
}

/// The test that code running here belongs to, if any.
#[inline]
pub(super) fn current_sink() -> Option<FailureSink> {
    Semantics::current().has(Safeguard::FailTests).then_some(())?;
    Unhandled::current_sink().or_else(|| current::with_job(|job| job?.elements().sink().cloned()))
}

/// What something without a context of its own must keep, to report as `job` does.
#[inline]
pub(super) fn reporting_elements(job: Option<&Job>) -> Elements {
    if !job.map_or_else(Semantics::current, Job::semantics).has(Safeguard::ReportLostFailures) {
        return Elements::default();
    }
    let of_bodiless = job.and_then(|job| job.header_as().cloned());
    let elements =
        of_bodiless.unwrap_or_else(|| job.map_or(Elements::NONE, Job::elements).for_reports());
    if elements.sink().is_some() { elements } else { elements.with_sink(current_sink()) }
}

/// Tells the test that `job` belongs to that it has recorded a failure, unless that test expects failures.
pub(super) fn note_failing(job: &Job) {
    if let Some(test) = job.elements().sink().filter(|_| own_last_resort().is_none()) {
        drop(test.send(TestNews::Failing(job.clone())));
    }
}

fn own_last_resort() -> Option<Rc<LastResort>> {
    THREAD_LAST_RESORT.try_with(|own| own.borrow().clone()).unwrap_or(None)
}

/// For a coroutine or scope. Never unwinds.
pub(super) fn report(job: &Job, exception: Exception) {
    report_to(job.elements(), Some(job), exception);
}

/// For a failure that the code of `job`, or plain code, has no caller to give to. Never unwinds.
pub(crate) fn report_for(job: Option<&Job>, exception: Exception) {
    report_to(job.map_or(Elements::NONE, Job::elements), job, exception);
}

/// Never unwinds.
pub(super) fn report_to(elements: &Elements, job: Option<&Job>, exception: Exception) {
    let context = job
        .map_or_else(|| Context::without_job(elements), |job| Context::of_coroutine(elements, job));
    let mut exception = exception.delivered();
    if let Some(handler) = elements.get::<ExceptionHandler>() {
        match call(handler, &context, &exception) {
            Ok(()) => return,
            Err(thrown) => exception = thrown,
        }
    }
    for handler in GLOBAL_HANDLERS.to_vec() {
        call(&handler, &context, &exception).unwrap_or_else(|thrown| last_resort(&context, thrown));
    }
    last_resort(&context, exception);
}

fn call(handler: &ExceptionHandler, context: &Context, exception: &Exception) -> crate::Result<()> {
    Exception::catch(|| handler.handle(context, exception.clone())).map_err(|thrown| {
        if thrown == *exception {
            return thrown;
        }
        let words = ("Exception while trying to handle", "coroutine exception");
        let wrapper = Exception::worded(ExceptionKind::ExceptionHandlerFailed, words, Some(thrown));
        wrapper.add_suppressed(exception.clone());
        wrapper
    })
}

fn last_resort(context: &Context, exception: Exception) {
    let own = own_last_resort();
    drop(Exception::catch(|| {
        if let Some(own) = own {
            return own(exception);
        }
        // MUTANT: test-misses-other-threads
        let sink = context.elements.sink().cloned().or_else(current_sink);
        if sink.is_some_and(|test| test.send(TestNews::Unhandled(exception.clone())).is_ok()) {
            return;
        }
        match LAST_RESORTS.newest_first().next() {
            Some(shared) => shared(exception),
            None => print(context, &exception),
        }
    }));
}

fn print(context: &Context, exception: &Exception) {
    let job = context.job();
    let kind = job.map(|job| format!(" in {}", job.kind().rust_name()));
    let name = context.get::<Name>().map(|name| format!(" {:?}", name.as_str()));
    let site = job.and_then(Job::location).map(|site| format!(", started at {site}"));
    let place: String = [kind, name, site].into_iter().flatten().collect();
    // There is nobody left to tell if this fails.
    let _ =
        io::stderr().write_all(format!("unhandled exception{place}\n{exception:?}\n").as_bytes());
}
