//! The chain of handlers for a failure that no caller will see (`EXC-6`, `EXC-7`).

use std::cell::RefCell;
use std::io::{self, Write};
use std::rc::Rc;

use crate::context::{Context, ExceptionHandler};
use crate::exception::{Exception, ExceptionKind};
use crate::job::Job;
use crate::stack::GrowingStack;
use crate::sync::{global, thread_local};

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
/// In virtual time all coroutines run on one thread, so a test can collect its own failures.
pub fn with_last_resort<T>(
    last_resort: impl Fn(Exception) + 'static,
    code: impl FnOnce() -> T,
) -> T {
    struct Restore(Option<Rc<LastResort>>);

    impl Drop for Restore {
        fn drop(&mut self) {
            drop(THREAD_LAST_RESORT.replace(self.0.take()));
        }
    }

    let _outer = Restore(THREAD_LAST_RESORT.replace(Some(Rc::new(last_resort))));
    code()
}

/// Never unwinds.
pub(super) fn report(job: &Job, exception: Exception) {
    let context = Context::of_coroutine(job.elements(), job);
    let mut exception = exception.delivered();
    if let Some(handler) = job.elements().get::<ExceptionHandler>() {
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
    let own = THREAD_LAST_RESORT.try_with(|own| own.borrow().clone()).unwrap_or(None);
    drop(Exception::catch(|| match (own, LAST_RESORTS.newest_first().next()) {
        (Some(own), _) => own(exception),
        (None, Some(shared)) => shared(exception),
        (None, None) => print(context, &exception),
    }));
}

fn print(context: &Context, exception: &Exception) {
    let site = context.job().and_then(Job::location).map(|site| format!(", started at {site}"));
    let text =
        format!("unhandled exception in {context:?}{}\n{exception:?}\n", site.unwrap_or_default());
    // There is nobody left to tell if this fails.
    let _ = io::stderr().write_all(text.as_bytes());
}
