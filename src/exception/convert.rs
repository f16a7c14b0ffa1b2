//! Conversions to and from other error types. A round trip keeps identity, and so cancellation.

use std::any::Any;
use std::error::Error;
use std::fmt;

use super::{BoxedError, Exception, ExceptionKind};

/// An exception on its way through code that wants a [`std::error::Error`].
struct Carrier(Exception);

impl fmt::Display for Carrier {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(&self.0, f)
    }
}

impl fmt::Debug for Carrier {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(&self.0, f)
    }
}

impl Error for Carrier {
    fn source(&self) -> Option<&(dyn Error + 'static)> {
        match self.0.cause() {
            Some(cause) => cause.error().map(|error| error as &dyn Error),
            None => self.0.error()?.source(),
        }
    }
}

impl Exception {
    /// A failure that holds `error`, or the very exception that `error` was converted from.
    pub fn from_boxed(error: Box<dyn Error + Send + Sync>) -> Self {
        match error.downcast::<Carrier>() {
            Ok(carrier) => carrier.0,
            Err(other) => Self::from_parts(ExceptionKind::Failure, other, None),
        }
    }

    /// A failure that holds `error`, or the very exception that `error` was converted from.
    ///
    /// In the second case any `context` added on the way is dropped: a cancellation must stay one.
    #[cfg(feature = "anyhow")]
    pub fn from_anyhow(error: anyhow::Error) -> Self {
        match error.downcast::<Carrier>() {
            Ok(carrier) => carrier.0,
            Err(other) => {
                Self::from_boxed(other.reallocate_into_boxed_dyn_error_without_backtrace())
            }
        }
    }

    pub(super) fn from_panic(payload: Box<dyn Any + Send>) -> Self {
        let payload = match payload.downcast::<Exception>() {
            Ok(raised) => return *raised,
            Err(other) => other,
        };
        let text = payload.downcast_ref::<String>().map(String::as_str);
        let text = text.or_else(|| payload.downcast_ref::<&str>().copied());
        let text = text.unwrap_or("a panic without a message");
        let exception = Self::from_parts(ExceptionKind::Panic, text, None);
        super::drop_quietly(payload);
        exception
    }
}

impl<E: Error + Send + Sync + 'static> From<E> for Exception {
    fn from(error: E) -> Self {
        Self::new(error)
    }
}

impl From<Exception> for BoxedError {
    fn from(exception: Exception) -> Self {
        Box::new(Carrier(exception))
    }
}

impl From<Exception> for Box<dyn Error> {
    fn from(exception: Exception) -> Self {
        Box::new(Carrier(exception))
    }
}

#[cfg(feature = "anyhow")]
impl From<Exception> for anyhow::Error {
    fn from(exception: Exception) -> Self {
        anyhow::Error::new(Carrier(exception))
    }
}
