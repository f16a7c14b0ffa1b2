//! Conversions to and from other error types. A round trip keeps identity, and so cancellation.

use std::any::Any;
use std::error::Error;
use std::ops::Deref;

use super::carrier::{Carrier, exception_within};
use super::identity::Identity;
use super::{BoxedError, Exception, ExceptionKind, Inner, Payload, caller};

impl Exception {
    /// As `?` for a boxed error. One that was converted from an exception gives that very exception.
    ///
    /// An error that wraps a cancellation gives one that shows the error, and is `==` to what it
    /// wraps. Any other gives a failure, which is a timeout if it wraps one.
    #[track_caller]
    pub fn from_boxed(error: Box<dyn Error + Send + Sync>) -> Self {
        let error = match error.downcast::<Carrier>() {
            Ok(carrier) => return Self(*carrier),
            Err(other) => other,
        };
        let wrapped = exception_within(&*error).map(|(_, marker)| marker.exception());
        let mut inner = Inner::new(ExceptionKind::Failure, Payload::of(error), None, caller());
        if let Some(wrapped) = wrapped.filter(|it| it.is_cancellation() || it.is_timeout()) {
            (inner.kind, inner.cancels) = (wrapped.kind(), wrapped.is_cancellation());
            if inner.cancels {
                (inner.identity, inner.cause) =
                    (Identity::alias_of(&wrapped), wrapped.cause().cloned());
            }
        }
        Self::around(inner)
    }

    pub(super) fn from_panic(payload: Box<dyn Any + Send>) -> Self {
        let payload = match payload.downcast::<Exception>() {
            Ok(raised) => return *raised,
            Err(other) => other,
        };
        let text = payload.downcast_ref::<String>().map(String::as_str);
        let text = text.or_else(|| payload.downcast_ref::<&str>().copied());
        let text = text.unwrap_or("a panic without a message");
        let exception = Self::assemble(ExceptionKind::Panic, Payload::of(text.into()), None, None);
        super::drop_quietly(payload);
        exception
    }
}

/// Converts any error, as [`Exception::from_boxed`] does.
#[cfg(not(feature = "anyhow"))]
impl<E: Error + Send + Sync + 'static> From<E> for Exception {
    #[track_caller]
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
