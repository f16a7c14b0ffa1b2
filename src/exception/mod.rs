//! Failures and cancellations.

mod carrier;
mod convert;
mod delivery;
mod display;

use std::error::Error;
use std::hash::{Hash, Hasher};
use std::panic::{self, AssertUnwindSafe};
use std::time::Duration;

use crate::stack::GrowingStack;
use crate::sync::{Arc, AtomicBool};
use carrier::{Carrier, Marker};
pub(crate) use delivery::watch_dropped_failures;

/// The result of a coroutine, or of anything that can suspend.
pub type Result<T, E = Exception> = std::result::Result<T, E>;

type BoxedError = Box<dyn Error + Send + Sync>;

/// A failure or a cancellation: a cheap handle with identity, a cause and a suppressed list.
///
/// `?` converts any [`std::error::Error`] into one, which is why it cannot implement that trait
/// itself. Clones are the same exception, and `==` compares identity.
///
/// Exceptions that form a cycle are never freed. That takes a failure which suppresses one that leads
/// back to it (`EXC-2`), such as a clean-up failure whose cause is the cancellation that it caused.
///
/// ```
/// use jobtree::{Exception, await_cancellation, run_blocking};
/// use std::num::ParseIntError;
///
/// let failed = run_blocking(async |scope| {
///     scope.launch(async |_| await_cancellation().await.or(Err(Exception::msg("in clean-up"))));
///     scope.spawn(async |_| Ok("x".parse::<u8>()?)).await
/// });
/// let first = failed.unwrap_err();
/// assert!(first.is::<ParseIntError>());
/// assert_eq!(first.suppressed()[0].to_string(), "in clean-up"); // `EXC-2`
/// ```
#[derive(Clone)]
pub struct Exception(Carrier);

/// What an [`Exception`] stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ExceptionKind {
    /// An ordinary error.
    Failure,
    /// A panic, which counts as a failure (`RUST-1`).
    Panic,
    /// A request to stop. It is not reported, and does not cancel a parent (`CAN-3`).
    Cancellation,
    /// The cancellation that a timeout makes (`CAN-9`).
    Timeout,
    /// Wraps what a completion or cancellation handler threw (`JOB-8`).
    CompletionHandlerFailed,
    /// Wraps what an exception handler threw (`EXC-7`).
    ExceptionHandlerFailed,
    /// Wraps a handler's throw that cut short the ending of a coroutine, which may now never be
    /// final (`JOB-8`). It is Kotlin's `CoroutinesInternalError`.
    Fatal,
    /// What `ensure_active` returns for a lazy job that has not started. It counts as a failure.
    NotStarted,
}

impl ExceptionKind {
    fn is_cancellation(self) -> bool {
        matches!(self, Self::Cancellation | Self::Timeout)
    }
}

struct Inner {
    kind: ExceptionKind,
    payload: Payload,
    cause: Option<Exception>,
    suppressed: GrowingStack<Exception>,
    /// See the `delivery` module.
    undelivered: AtomicBool,
}

/// The library's own messages are kept in pieces, so that a cancellation is one allocation.
enum Payload {
    Error(BoxedError),
    /// With the address of the job that a cancellation names, or 0. A handle would form a cycle.
    Words(&'static str, &'static str, usize),
    Timeout {
        limit: Duration,
        coroutine: Option<String>,
    },
}

impl Exception {
    /// A failure that holds `error`. Unlike `?`, it makes one even if `error` wraps a cancellation.
    pub fn new(error: impl Error + Send + Sync + 'static) -> Self {
        Self::from_parts(ExceptionKind::Failure, error, None)
    }

    /// A failure that holds only a message.
    pub fn msg(message: impl Into<String>) -> Self {
        Self::from_parts(ExceptionKind::Failure, message.into(), None)
    }

    /// A cancellation with a message.
    pub fn cancellation(message: impl Into<String>) -> Self {
        Self::from_parts(ExceptionKind::Cancellation, message.into(), None)
    }

    /// An exception of any kind, with any error or message, and perhaps a cause.
    pub fn from_parts(
        kind: ExceptionKind,
        error: impl Into<Box<dyn Error + Send + Sync>>,
        cause: Option<Exception>,
    ) -> Self {
        Self::assemble(kind, Payload::Error(error.into()), cause)
    }

    pub(crate) fn worded(
        kind: ExceptionKind,
        (subject, predicate): (&'static str, &'static str),
        cause: Option<Exception>,
    ) -> Self {
        Self::assemble(kind, Payload::Words(subject, predicate, 0), cause)
    }

    pub(crate) fn job_cancellation(
        job_address: usize,
        (subject, predicate): (&'static str, &'static str),
        cause: Option<Exception>,
    ) -> Self {
        let payload = Payload::Words(subject, predicate, job_address);
        Self::assemble(ExceptionKind::Cancellation, payload, cause)
    }

    pub(crate) fn names_job_at(&self, address: usize) -> bool {
        matches!(self.0.payload, Payload::Words(.., named) if named == address)
    }

    pub(crate) fn timeout(limit: Duration, coroutine: Option<String>) -> Self {
        Self::assemble(ExceptionKind::Timeout, Payload::Timeout { limit, coroutine }, None)
    }

    fn assemble(kind: ExceptionKind, payload: Payload, cause: Option<Exception>) -> Self {
        let (suppressed, undelivered) = (GrowingStack::new(), AtomicBool::new(false));
        Self::around(Inner { kind, payload, cause, suppressed, undelivered })
    }

    fn around(contents: Inner) -> Self {
        Self(Carrier(Marker(Arc::new(contents))))
    }

    /// The contents, if this was their last handle.
    fn into_contents(self) -> Option<Inner> {
        Arc::into_inner(self.0.0.0)
    }

    /// What this exception stands for.
    pub fn kind(&self) -> ExceptionKind {
        self.0.kind
    }

    /// Whether this is a cancellation, a timeout included. Anything else is a failure.
    pub fn is_cancellation(&self) -> bool {
        self.kind().is_cancellation()
    }

    /// Whether a timeout made this cancellation.
    pub fn is_timeout(&self) -> bool {
        self.kind() == ExceptionKind::Timeout
    }

    /// The exception that led to this one, such as the failure behind a cancellation (`CAN-2`).
    pub fn cause(&self) -> Option<&Exception> {
        self.0.cause.as_ref()
    }

    /// The failures that lost to this one, in order of arrival (`EXC-2`).
    pub fn suppressed(&self) -> Vec<Exception> {
        self.0.suppressed.to_vec()
    }

    /// Appends to the suppressed list. An exception does not suppress itself.
    pub fn add_suppressed(&self, other: Exception) {
        if *self != other {
            // From now on it shares the fate of this one.
            self.0.suppressed.push(other.delivered());
        }
    }

    /// The error inside, if it is an `E`.
    pub fn downcast_ref<E: Error + 'static>(&self) -> Option<&E> {
        self.0.error()?.downcast_ref()
    }

    /// Whether the error inside is an `E`.
    pub fn is<E: Error + 'static>(&self) -> bool {
        self.downcast_ref::<E>().is_some()
    }

    pub(crate) fn identity(&self) -> usize {
        Arc::as_ptr(&self.0).addr()
    }

    /// Throws this exception from code that cannot return one, such as a completion handler.
    ///
    /// It unwinds like a panic, but prints nothing, and keeps its identity when it is caught.
    pub fn raise(self) -> ! {
        panic::resume_unwind(Box::new(self))
    }

    /// Runs `code`, and returns what it [raised](Self::raise), or its panic as a failure.
    #[inline]
    pub fn catch<T>(code: impl FnOnce() -> T) -> Result<T> {
        panic::catch_unwind(AssertUnwindSafe(code)).map_err(Self::from_panic)
    }
}

impl PartialEq for Exception {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl Eq for Exception {}

impl Hash for Exception {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.identity().hash(state);
    }
}

/// Exceptions are dropped inside loops and walks that must not unwind. The hook shows the panic.
fn drop_quietly<T>(value: T) {
    let mut dropped = panic::catch_unwind(AssertUnwindSafe(|| drop(value)));
    while let Err(payload) = dropped {
        dropped = panic::catch_unwind(AssertUnwindSafe(|| drop(payload)));
    }
}

impl Inner {
    fn error(&self) -> Option<&(dyn Error + Send + Sync + 'static)> {
        match &self.payload {
            Payload::Error(error) => Some(error.as_ref()),
            Payload::Words(..) | Payload::Timeout { .. } => None,
        }
    }

    fn give_up_links(&mut self, links: &mut Vec<Exception>) {
        self.tell_if_undelivered();
        if let Payload::Error(_) = self.payload {
            drop_quietly(std::mem::replace(&mut self.payload, Payload::Words("", "", 0)));
        }
        links.extend(self.cause.take());
        let suppressed = std::mem::replace(&mut self.suppressed, GrowingStack::new());
        links.extend(suppressed.newest_first().cloned());
    }
}

impl Drop for Inner {
    /// Flattens the chain, which is as long as the job tree is deep if each level fails (`RUST-7`).
    fn drop(&mut self) {
        let mut links = Vec::new();
        self.give_up_links(&mut links);
        while let Some(link) = links.pop() {
            if let Some(mut last) = link.into_contents() {
                last.give_up_links(&mut links);
            }
        }
    }
}
