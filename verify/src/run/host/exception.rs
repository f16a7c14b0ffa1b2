//! The program's exceptions as the library's, and back.

use std::sync::Arc;
use std::{error, fmt};

use jobtree_spec::program::{Class, Details, Exception, Position};

use super::runtime::{self, ExceptionKind};
use super::{Halt, Host, Served, lock};

/// The most causes and suppressed exceptions that standard error shows for one exception.
const MAX_RELATED: usize = 20;

pub struct Record {
    exception: runtime::Exception,
    details: Arc<Details>,
}

/// The error inside an exception that the program made.
#[derive(Debug)]
struct Thrown(Arc<Details>);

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
    ) -> runtime::Exception {
        let cancels = details.is_cancellation(self.program.classes());
        let kind = if cancels { ExceptionKind::Cancellation } else { ExceptionKind::Failure };
        runtime::Exception::from_parts(kind, Thrown(details), cause)
    }

    pub(super) fn throw<T>(&self, class: Class, message: &str) -> Served<T> {
        Err(self.new_exception(Details::new(class, Some(message)), None).into())
    }

    pub(super) fn library_exception(&self, exception: &Exception) -> Served<runtime::Exception> {
        Ok(self.exceptions.get(exception.id)?.exception.clone())
    }

    pub(super) fn program_exception(&self, exception: &runtime::Exception) -> Served<Exception> {
        let record =
            || Ok(Record { details: details_of(exception)?, exception: exception.clone() });
        let (id, record) = self.exceptions.intern(exception, record)?;
        Ok(Exception { id, details: record.details.clone() })
    }

    pub(super) fn last_resort(&self, exception: runtime::Exception) {
        let exception = Arc::new(exception);
        if let Some(kept) = &mut *lock(&self.kept) {
            return kept.push(exception.clone());
        }
        self.list_as_uncaught(&exception, "a coroutine");
    }

    pub(super) fn list_as_uncaught(&self, exception: &runtime::Exception, place: &str) {
        let classes = self.program.classes();
        let details = match details_of(exception) {
            Ok(details) if !self.is_stopped() => details,
            Ok(_) => return,
            Err(halt) => return drop(self.unwind(halt, Position::START)),
        };
        let mut report = format!("Uncaught exception in {place}: {}\n", details.text(classes));
        let suppressed = exception.suppressed();
        let causes = std::iter::successors(exception.cause(), |cause| cause.cause());
        let related = suppressed
            .iter()
            .map(|it| ("Suppressed", it))
            .chain(causes.map(|it| ("Caused by", it)));
        for (relation, details) in related
            .take(MAX_RELATED)
            .filter_map(|(relation, it)| Some((relation, details_of(it).ok()?)))
        {
            report += &format!("    {relation}: {}\n", details.text(classes));
        }
        self.shared_step();
        self.monitor.uncaught(details.uncaught_text(classes), &report);
    }
}

/// The class and message that Kotlin gives the same exception.
fn details_of(exception: &runtime::Exception) -> Served<Arc<Details>> {
    if let Some(Thrown(details)) = exception.downcast_ref() {
        return Ok(details.clone());
    }
    let message = exception.to_string();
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
        ExceptionKind::NotStarted => (Class::ILLEGAL_STATE, &*message),
        // Kotlin's goes on to name objects by their addresses.
        ExceptionKind::CompletionHandlerFailed => {
            (Class::COMPLETION_HANDLER, "Exception in completion handler")
        }
        ExceptionKind::Fatal => (Class::ERROR, "Fatal exception in coroutines machinery"),
        _ => return Err(Halt::Refused(format!("the runtime itself failed: {message}"))),
    };
    Ok(Details::new(class, Some(message)))
}
