//! How an exception prints.

use std::error::Error;
use std::fmt;

use super::carrier::{exception_within, note_printed};
use super::{Exception, Payload, SeenSet};

/// Past this depth the report stops indenting, so that its size stays linear.
const DEEPEST_INDENT: usize = 16;

/// The message alone.
impl fmt::Display for Exception {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if note_printed(self) {
            return Ok(());
        }
        match &self.0.payload {
            Payload::Error(error) => fmt::Display::fmt(error, f),
            Payload::Words(subject, predicate, _) => write!(f, "{subject} {predicate}"),
            Payload::Timeout { limit, .. } if limit.is_zero() => {
                f.write_str("Timed out immediately")
            }
            Payload::Timeout { limit, coroutine } => {
                match coroutine {
                    Some(name) => write!(f, "Coroutine \"{name}\" timed out")?,
                    None => f.write_str("Timed out")?,
                }
                write!(f, " waiting for {} ms", limit.as_nanos().div_ceil(1_000_000))
            }
        }
    }
}

impl Exception {
    /// The message, and that of each source down to the exception that its error wraps, if any.
    pub(super) fn headline(&self) -> String {
        let Some(error) = self.0.error() else { return self.to_string() };
        let own = exception_within(error).map_or(usize::MAX, |(depth, _)| depth.max(1));
        let chain = std::iter::successors(Some(error as &dyn Error), |&error| error.source());
        chain.take(own).map(ToString::to_string).collect::<Vec<_>>().join(": ")
    }
}

/// The message and where it was raised, then each exception that it wraps or suppresses, and its cause.
impl fmt::Debug for Exception {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if note_printed(self) {
            return Ok(());
        }
        let mut shown = SeenSet::default();
        let mut pending = vec![(self.clone(), "", 0)];
        while let Some((exception, relation, depth)) = pending.pop() {
            let newline = if depth == 0 { "" } else { "\n" };
            let (indent, kind) = (2 * depth.min(DEEPEST_INDENT), exception.kind());
            write!(f, "{newline}{:indent$}{relation}{kind:?}: ", "")?;
            if !shown.insert(exception.clone()) {
                write!(f, "{exception} (shown above)")?;
                continue;
            }
            f.write_str(&exception.headline())?;
            exception.location().map_or(Ok(()), |site| write!(f, ", at {site}"))?;
            let wrapped = exception.wrapped().filter(|wrapped| *wrapped != exception);
            let causes = exception.cause().cloned().into_iter().chain(wrapped);
            pending.extend(causes.map(|cause| (cause, "caused by ", depth + 1)));
            let suppressed = exception.0.suppressed.newest_first().cloned();
            pending.extend(suppressed.map(|other| (other, "suppressed ", depth + 1)));
        }
        Ok(())
    }
}
