//! How an exception prints.

use std::collections::HashSet;
use std::fmt;

use super::{Exception, Payload};

/// Past this depth the report stops indenting, so that its size stays linear.
const DEEPEST_INDENT: usize = 16;

/// The message alone. The library's own messages are Kotlin's.
impl fmt::Display for Exception {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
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

/// The message, then every suppressed exception and cause beneath it, each expanded once.
impl fmt::Debug for Exception {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut shown = HashSet::new();
        let mut pending = vec![(self, "", 0)];
        while let Some((exception, relation, depth)) = pending.pop() {
            let newline = if depth == 0 { "" } else { "\n" };
            let indent = 2 * depth.min(DEEPEST_INDENT);
            write!(f, "{newline}{:indent$}{relation}{:?}: {exception}", "", exception.kind())?;
            if !shown.insert(exception.identity()) {
                f.write_str(" (shown above)")?;
                continue;
            }
            let first_source = exception.0.error().and_then(|error| error.source());
            for source in std::iter::successors(first_source, |source| source.source()) {
                write!(f, ": {source}")?;
            }
            pending.extend(exception.cause().map(|cause| (cause, "caused by ", depth + 1)));
            let suppressed = exception.0.suppressed.newest_first();
            pending.extend(suppressed.map(|other| (other, "suppressed ", depth + 1)));
        }
        Ok(())
    }
}
