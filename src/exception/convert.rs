//! Conversions to and from other error types. A round trip keeps identity, and so cancellation.

use std::any::Any;
use std::error::Error;
use std::ops::Deref;

use super::carrier::{Carrier, exception_within};
use super::{BoxedError, Exception, ExceptionKind};

impl Exception {
    /// As `?` for a boxed error. One that was converted from an exception gives that very exception.
    pub fn from_boxed(error: Box<dyn Error + Send + Sync>) -> Self {
        let error = match error.downcast::<Carrier>() {
            Ok(carrier) => return Self(*carrier),
            Err(other) => other,
        };
        let cancellation = exception_within(&*error).filter(Self::is_cancellation);
        cancellation.unwrap_or_else(|| Self::from_parts(ExceptionKind::Failure, error, None))
    }

    /// As [`from_boxed`](Self::from_boxed). Any `context` that was added to an exception is dropped.
    #[cfg(feature = "anyhow")]
    pub fn from_anyhow(error: anyhow::Error) -> Self {
        match error.downcast::<Carrier>() {
            Ok(carrier) => Self(carrier),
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

/// A failure that holds the error, unless that wraps a cancellation as a source: this stays itself.
impl<E: Error + Send + Sync + 'static> From<E> for Exception {
    fn from(error: E) -> Self {
        Self::from_boxed(Box::new(error))
    }
}

/// So that it can be the source of an error of your own, as with thiserror's `#[from]`.
impl Deref for Exception {
    type Target = dyn Error + Send + Sync;

    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

impl AsRef<dyn Error + Send + Sync> for Exception {
    fn as_ref(&self) -> &(dyn Error + Send + Sync + 'static) {
        &self.0
    }
}

impl From<Exception> for BoxedError {
    fn from(exception: Exception) -> Self {
        Box::new(exception.0)
    }
}

impl From<Exception> for Box<dyn Error> {
    fn from(exception: Exception) -> Self {
        Box::new(exception.0)
    }
}

#[cfg(feature = "anyhow")]
impl From<Exception> for anyhow::Error {
    fn from(exception: Exception) -> Self {
        anyhow::Error::new(exception.0)
    }
}
