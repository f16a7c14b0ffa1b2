//! Exceptions in the protocol's terms.

use std::fmt;

use jobtree::channel::Closed;
use jobtree::{Exception, ExceptionKind};
use jobtree_spec::protocol::{self, ExceptionKind as Kind};
use jobtree_spec::scenario::Id;

/// Kotlin's wrapper round what a channel's hook threw for this element. The library adds none (`CHAN-7`).
#[derive(Debug)]
struct HookFailed(Id);

impl fmt::Display for HookFailed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Exception in undelivered element handler for {}", self.0)
    }
}

impl std::error::Error for HookFailed {}

pub fn hook_failed(element: Id, thrown: Exception) -> Exception {
    Exception::from_parts(ExceptionKind::Failure, HookFailed(element), Some(thrown))
}

/// With all that it leads to, as a program reports it.
pub fn describe(exception: &Exception) -> protocol::Exception {
    expand(exception, &[], &Exception::suppressed)
}

/// With its causes alone, as a race reports it.
pub fn describe_briefly(exception: &Exception) -> protocol::Exception {
    expand(exception, &[], &|_| Vec::new())
}

fn expand(
    exception: &Exception,
    above: &[&Exception],
    suppressed: &dyn Fn(&Exception) -> Vec<Exception>,
) -> protocol::Exception {
    let kind = match exception.kind() {
        _ if exception.is::<HookFailed>() => Kind::HookFailed,
        _ if exception.is::<Closed>() => Kind::Closed,
        ExceptionKind::Failure => Kind::Failure,
        ExceptionKind::Cancellation => Kind::Cancellation,
        ExceptionKind::Timeout => Kind::Timeout,
        ExceptionKind::CompletionHandlerFailed => Kind::CompletionHandlerFailed,
        ExceptionKind::ExceptionHandlerFailed => Kind::ExceptionHandlerFailed,
        ExceptionKind::Fatal => Kind::Fatal,
        ExceptionKind::NotStarted => Kind::NotStarted,
        _ => Kind::Other,
    };
    let message = Some(exception.to_string());
    let mut described = protocol::Exception { kind, message, cause: None, suppressed: Vec::new() };
    if !above.contains(&exception) {
        let above = [above, &[exception]].concat();
        let inner = |other: &Exception| expand(other, &above, suppressed);
        described.cause = exception.cause().map(inner).map(Box::new);
        described.suppressed = suppressed(exception).iter().map(inner).collect();
    }
    described
}
