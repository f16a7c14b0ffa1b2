//! An exception as a [`std::error::Error`], which can be found again inside an error that wraps it.

use std::cell::Cell;
use std::error::Error;
use std::fmt;
use std::ops::Deref;

use super::{Exception, Inner};
use crate::sys::Arc;

/// What an [`Exception`] consists of, and dereferences to.
#[derive(Clone)]
pub(super) struct Carrier(pub(super) Marker);

/// A marker that lets us find a carrier inside a `#[error(transparent)]` wrapper. Such a wrapper
/// hides the carrier and shows only its source, so during a search, and only then, the carrier
/// gives this as its source.
#[derive(Clone)]
pub(super) struct Marker(pub(super) Arc<Inner>);

std::thread_local! {
    static SEARCHING: Cell<bool> = const { Cell::new(false) };
}

impl Deref for Carrier {
    type Target = Arc<Inner>;

    #[inline]
    fn deref(&self) -> &Arc<Inner> {
        &self.0.0
    }
}

impl Marker {
    pub(super) fn exception(&self) -> Exception {
        Exception(Carrier(self.clone()))
    }
}

/// The outermost exception among `error` and its sources, and how many errors lie above it.
pub(super) fn exception_within<'a>(
    error: &'a (dyn Error + 'static),
) -> Option<(usize, &'a Marker)> {
    let marker = |error: &'a (dyn Error + 'static)| {
        error.downcast_ref::<Carrier>().map(|carrier| &carrier.0).or_else(|| error.downcast_ref())
    };
    let outer = SEARCHING.replace(true);
    // `source` is the user's code, and this runs where nothing may unwind.
    let found = Exception::catch(|| {
        let chain = std::iter::successors(Some(error), |&error| error.source());
        chain.enumerate().find_map(|(depth, error)| Some((depth, marker(error)?)))
    });
    SEARCHING.set(outer);
    found.unwrap_or(None)
}

impl fmt::Display for Carrier {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl fmt::Debug for Carrier {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(&self.0, f)
    }
}

impl Error for Carrier {
    fn source(&self) -> Option<&(dyn Error + 'static)> {
        match &self.cause {
            _ if SEARCHING.get() => Some(&self.0),
            Some(cause) => Some(cause.0.error().map_or(&cause.0, |error| error)),
            None => self.error()?.source(),
        }
    }
}

impl fmt::Display for Marker {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(&self.exception(), f)
    }
}

impl fmt::Debug for Marker {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(&self.exception(), f)
    }
}

impl Error for Marker {}
