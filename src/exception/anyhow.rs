//! `?` and `.context()` between [`Exception`] and `anyhow::Error`, in both directions.

use std::any::Any;
use std::fmt::Display;

use super::carrier::Carrier;
use super::{BoxedError, Exception, Result};

impl Exception {
    /// What `?` does with anyhow's error. As [`from_boxed`](Self::from_boxed), so context is kept.
    #[track_caller]
    pub fn from_anyhow(error: anyhow::Error) -> Self {
        Self::from_boxed(error.reallocate_into_boxed_dyn_error_without_backtrace())
    }
}

/// Converts any [`std::error::Error`], or anyhow's, as [`Exception::from_boxed`] does.
// Two impls would overlap, because anyhow's error might one day be an `Error`. The bound on
// `Context` holds for exactly those two kinds of error, and not for `Exception` itself.
impl<E> From<E> for Exception
where
    E: Into<BoxedError> + 'static,
    Result<(), E>: anyhow::Context<(), E>,
{
    #[track_caller]
    fn from(error: E) -> Self {
        let mut error = Some(error);
        match (&mut error as &mut dyn Any).downcast_mut().and_then(Option::take) {
            Some(anyhow) => Self::from_anyhow(anyhow),
            None => Self::from_boxed(error.expect("only anyhow's error is taken").into()),
        }
    }
}

impl From<Exception> for anyhow::Error {
    fn from(exception: Exception) -> Self {
        anyhow::Error::new::<Carrier>(exception.0)
    }
}

/// anyhow's `Context` for a [`jobtree::Result`](Result), as anyhow lets no other crate implement its own.
///
/// A cancellation stays one, whatever context it gains.
///
/// ```
/// use anyhow::Context as _;
/// use jobtree::{ErrorContext as _, Exception, run_blocking};
///
/// let failed = run_blocking(async |scope| {
///     let port = scope.spawn(async |_| Ok("x".parse::<u16>().context("reading the port")?));
///     Ok(port.await.context("starting the server")?)
/// });
/// let report = format!("{:#}", anyhow::Error::from(failed.unwrap_err()));
/// assert_eq!(report, "starting the server: reading the port: invalid digit found in string");
/// ```
pub trait ErrorContext<T>: Sized {
    /// Wraps the exception in `context`.
    fn context(self, context: impl Display + Send + Sync + 'static) -> anyhow::Result<T> {
        self.with_context(|| context)
    }

    /// Wraps the exception in a context that is made only if there is one.
    fn with_context<C>(self, context: impl FnOnce() -> C) -> anyhow::Result<T>
    where
        C: Display + Send + Sync + 'static;
}

impl<T> ErrorContext<T> for Result<T> {
    fn with_context<C>(self, context: impl FnOnce() -> C) -> anyhow::Result<T>
    where
        C: Display + Send + Sync + 'static,
    {
        self.map_err(|exception| anyhow::Error::from(exception).context(context()))
    }
}
