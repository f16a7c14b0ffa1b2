//! An exception as a [`std::error::Error`], which can be found again in a chain of sources.

use std::error::Error;
use std::fmt;
use std::ops::Deref;

use super::{Exception, Inner};
use crate::sync::Arc;

/// What an [`Exception`] consists of, and dereferences to.
#[derive(Clone)]
pub(super) struct Carrier(pub(super) Marker);

/// The carrier's first source where that matters, as a transparent wrapper hides the carrier itself.
#[derive(Clone)]
pub(super) struct Marker(pub(super) Arc<Inner>);

impl Deref for Carrier {
    type Target = Arc<Inner>;

    #[inline]
    fn deref(&self) -> &Arc<Inner> {
        &self.0.0
    }
}

/// The outermost exception that `error` or one of its sources stands for.
pub(super) fn exception_within(mut error: &(dyn Error + 'static)) -> Option<Exception> {
    // It never asks a carrier for its source, which would recurse.
    loop {
        let marked = || error.downcast_ref().cloned().map(Carrier);
        match error.downcast_ref().cloned().or_else(marked) {
            Some(carrier) => return Some(Exception(carrier)),
            None => error = error.source()?,
        }
    }
}

impl fmt::Display for Carrier {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(&Exception(self.clone()), f)
    }
}

impl fmt::Debug for Carrier {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(&Exception(self.clone()), f)
    }
}

impl Error for Carrier {
    fn source(&self) -> Option<&(dyn Error + 'static)> {
        // A failure needs it only so that a cancellation further down is not taken for it.
        let source = self.0.source();
        let is_marked = self.kind.is_cancellation() || source.and_then(exception_within).is_some();
        if is_marked { Some(&self.0) } else { source }
    }
}

impl fmt::Display for Marker {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if self.0.kind.is_cancellation() { "a cancellation" } else { "a failure" })
    }
}

impl fmt::Debug for Marker {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.kind.fmt(f)
    }
}

impl Error for Marker {
    fn source(&self) -> Option<&(dyn Error + 'static)> {
        match &self.0.cause {
            Some(cause) => cause.0.error().map(|error| error as &dyn Error),
            None => self.0.error()?.source(),
        }
    }
}
