//! Exceptions in the protocol's terms.

use jobtree::{Exception, ExceptionKind};
use jobtree_spec::protocol::{self, ExceptionKind as Kind};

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
