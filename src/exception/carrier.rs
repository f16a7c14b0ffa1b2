//! An exception as a [`std::error::Error`], and the two ways to find it again inside a user's error:
//! among that error's sources, or in what its `Debug` prints.

use std::cell::Cell;
use std::error::Error;
use std::fmt::{self, Write};
use std::mem::ManuallyDrop;
use std::ops::Deref;

use super::{Exception, Inner};
use crate::sys::{Arc, thread_local};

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

thread_local! {
    /// What the running call of [`exceptions_printed_by`] has found. It has no destructor, so it
    /// also works while the thread exits.
    static PRINTED: Cell<Option<ManuallyDrop<Vec<Exception>>>> = const { Cell::new(None) };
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

/// The exceptions that the `Debug` of `error` prints, without those that they hold in turn.
///
/// An error has one source at most, and may have none. But each error has a `Debug`, and a derived
/// one visits every field.
pub(super) fn exceptions_printed_by(error: &dyn Error) -> Vec<Exception> {
    struct Discard;

    impl Write for Discard {
        fn write_str(&mut self, _: &str) -> fmt::Result {
            Ok(())
        }
    }

    let outer = PRINTED.replace(Some(ManuallyDrop::default()));
    // `Debug` is the user's code, and this runs where nothing may unwind.
    drop(Exception::catch(|| write!(Discard, "{error:?}")));
    PRINTED.replace(outer).map(ManuallyDrop::into_inner).unwrap_or_default()
}

/// Gives `exception` to the running call of [`exceptions_printed_by`], and says whether there is one.
/// If so it must print nothing, as printing what it holds would recurse (`RUST-7`).
pub(super) fn note_printed(exception: &Exception) -> bool {
    let Some(mut printed) = PRINTED.take() else { return false };
    printed.push(exception.clone());
    PRINTED.set(Some(printed));
    true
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
