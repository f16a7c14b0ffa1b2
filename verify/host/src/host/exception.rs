//! Converts exceptions between the program's form and the library's, and reports uncaught ones.

use std::sync::Arc;
use std::{error, fmt};

use jobtree_eval::{Access, Class, Details, Exception, Position, address, wording};

use super::runtime::{self, ExceptionKind};
use super::{Halt, Host, Served, lock};
use crate::Limits;

/// The most causes and suppressed exceptions that standard error shows for one exception.
const MAX_RELATED: usize = 20;

pub struct Record {
    exception: runtime::Exception,
    details: Arc<Details>,
}

/// The error inside an exception that the host made. It has a place if the program's code made it.
#[derive(Debug)]
struct Thrown(Arc<Details>, Option<Position>);

impl fmt::Display for Thrown {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.0.message.as_deref().unwrap_or_default())
    }
}

impl error::Error for Thrown {}

impl Host {
    pub(super) fn new_exception(
        &self,
        details: Arc<Details>,
        cause: Option<runtime::Exception>,
        at: Option<Position>,
    ) -> runtime::Exception {
        let kind = match details.class {
            Class::TIMEOUT_CANCELLATION => ExceptionKind::Timeout,
            _ if details.is_cancellation(self.program.classes()) => ExceptionKind::Cancellation,
            _ => ExceptionKind::Failure,
        };
        runtime::Exception::from_parts(kind, Thrown(details, at), cause)
    }

    pub(super) fn exception(&self, class: Class, message: &str) -> runtime::Exception {
        self.new_exception(Details::new(class, Some(message)), None, None)
    }

    pub(super) fn throw<T>(&self, class: Class, message: &str) -> Served<T> {
        Err(self.exception(class, message).into())
    }

    pub(super) fn library_exception(&self, exception: &Exception) -> Served<runtime::Exception> {
        Ok(self.exceptions.get(exception.id)?.exception.clone())
    }

    pub(super) fn program_exception(&self, exception: &runtime::Exception) -> Served<Exception> {
        let record =
            || Ok(Record { details: self.details_of(exception)?, exception: exception.clone() });
        let (id, record) = self.exceptions.intern(exception, record)?;
        Ok(Exception { id, details: record.details.clone() })
    }

    pub(super) fn last_resort(&self, exception: runtime::Exception) {
        let exception = Arc::new(exception);
        if !self.latest_test().is_some_and(|test| test.keep(&exception)) {
            let diagnostic = self.new_exception(Details::new(Class::DIAGNOSTIC, None), None, None);
            exception.add_suppressed(diagnostic);
            self.list_as_uncaught(&exception, "a coroutine");
        }
    }

    pub(super) fn list_as_uncaught(&self, exception: &runtime::Exception, place: &str) {
        if let Err(halt) = self.report(exception, place) {
            let mut chain = std::iter::successors(Some(exception), |it| it.cause());
            let made_at = chain.find_map(|it| it.downcast_ref::<Thrown>()?.1);
            drop(self.unwind(halt, made_at.unwrap_or(Position::START)));
        }
    }

    fn report(&self, exception: &runtime::Exception, place: &str) -> Served<()> {
        if self.is_stopped() {
            return Ok(());
        }
        let (details, classes) = (self.details_of(exception)?, self.program.classes());
        let read = |request| match request {
            Access::Global(_) | Access::Read(_) | Access::ReadFinal(..) => {
                self.access(request).ok()
            }
            _ => None,
        };
        let listed = self.program.uncaught_text(&self.program_exception(exception)?, read);
        let listed = listed.map_err(Halt::Refused)?;
        let text = if details.is_cancellation(classes) { &details.text(classes) } else { &listed };
        let mut report = format!("Uncaught exception in {place}: {text}\n");
        let suppressed = exception.suppressed();
        let causes = std::iter::successors(exception.cause(), |cause| cause.cause());
        let related = suppressed
            .iter()
            .map(|it| ("Suppressed", it))
            .chain(causes.map(|it| ("Caused by", it)));
        for (relation, related) in related.take(MAX_RELATED) {
            if let Ok(related) = self.details_of(related)
                && related.class != Class::DIAGNOSTIC
                && report.len() <= Limits::OUTPUT
            {
                report += &format!("    {relation}: {}\n", related.text(classes));
            }
        }
        self.shared_step();
        let report = address::shown(&report);
        self.monitor.uncaught(listed, &report).map_err(Halt::Refused)
    }

    /// The class and message that Kotlin gives the same exception.
    fn details_of(&self, exception: &runtime::Exception) -> Served<Arc<Details>> {
        if let Some(Thrown(details, _)) = exception.downcast_ref() {
            return Ok(details.clone());
        }
        if exception.is::<runtime::channel::Closed>() {
            return Ok(Details::new(Class::CLOSED_SEND, Some("Channel was closed")));
        }
        let mut message = exception.to_string();
        if self.test_with(|root| root.is_named_by(exception)).is_some() {
            message = message.replacen("BlockingCoroutine", wording::TEST_SCOPE_CLASS, 1);
        }
        let renamed = lock(&self.renamed_jobs).clone();
        let mut named = renamed.into_iter().rev().filter_map(|job| self.jobs.get(job).ok());
        if let Some(record) = named.find(|it| it.job.is_named_by(exception)) {
            message = record.rename(message);
        }
        self.monitor.keep(&message).map_err(Halt::Refused)?;
        library_details(exception, message)
    }
}

fn library_details(exception: &runtime::Exception, message: String) -> Served<Arc<Details>> {
    let (class, message) = match exception.kind() {
        ExceptionKind::Cancellation => (Class::JOB_CANCELLATION, &*message),
        // Only Rust's semantics make these three (`RUST-11`), for which Kotlin has no class.
        ExceptionKind::Timeout if !exception.is_cancellation() => (Class::RUNTIME, &*message),
        ExceptionKind::Failure if message.starts_with("nobody cancelled") => {
            (Class::RUNTIME, &*message)
        }
        ExceptionKind::Failure if message.contains("came too late") => {
            (Class::ILLEGAL_STATE, "came too late")
        }
        ExceptionKind::Timeout => (Class::TIMEOUT_CANCELLATION, &*message),
        ExceptionKind::ExceptionHandlerFailed => (Class::RUNTIME, &*message),
        ExceptionKind::NotStarted => (Class::ILLEGAL_STATE, &*wording::object(&message)),
        ExceptionKind::CompletionHandlerFailed => {
            (Class::COMPLETION_HANDLER, &*wording::completion_handler_failed())
        }
        ExceptionKind::Fatal => (Class::COROUTINES_INTERNAL, &*wording::fatal_error()),
        _ => return Err(Halt::Refused(format!("the runtime itself failed: {message}"))),
    };
    Ok(Details::new(class, Some(message)))
}
