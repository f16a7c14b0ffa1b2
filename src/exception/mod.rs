//! Failures and cancellations.

#[cfg(feature = "anyhow")]
mod anyhow;
mod carrier;
mod convert;
mod delivery;
mod display;
mod identity;
mod seen;
mod spares;
mod suppress;

use std::error::Error;
use std::panic::{self, AssertUnwindSafe, Location};
use std::time::Duration;

#[cfg(feature = "anyhow")]
pub use self::anyhow::ErrorContext;
use crate::stack::GrowingStack;
use crate::sys::{Arc, AtomicBool};
use carrier::{Carrier, Marker, exception_within};
pub(crate) use delivery::watch_dropped_failures;
use identity::Identity;
pub(crate) use seen::SeenSet;

/// The result of a coroutine, or of anything that can suspend.
pub type Result<T, E = Exception> = std::result::Result<T, E>;

type BoxedError = Box<dyn Error + Send + Sync>;

/// A place in the user's source.
pub(crate) type Site = &'static Location<'static>;

/// A failure or a cancellation: a cheap handle with identity, a cause and a suppressed list.
///
/// `?` converts any [`std::error::Error`] into one, which is why it cannot implement that trait
/// itself. Clones are the same exception, and `==` compares identity.
///
/// `Display` gives the message. `Debug` adds where it was raised, its causes and what it suppressed.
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
    /// A timeout (`CAN-9`). Inside its scope it is a cancellation, and outside a failure (`RUST-11`).
    Timeout,
    /// Wraps what a completion or cancellation handler threw (`JOB-8`).
    CompletionHandlerFailed,
    /// Wraps what an exception handler threw (`EXC-7`).
    ExceptionHandlerFailed,
    /// Wraps a handler's throw that cut short the ending of a coroutine, which may now never be
    /// final (`JOB-8`). It is Kotlin's `CoroutinesInternalError`, and only Kotlin's semantics have it.
    Fatal,
    /// What `ensure_active` returns for a lazy job that has not started. It counts as a failure.
    NotStarted,
}

struct Inner {
    kind: ExceptionKind,
    /// Whether this is a cancellation. The kind alone does not say, since a timeout can be either.
    cancels: bool,
    payload: Payload,
    cause: Option<Exception>,
    /// The last of the exceptions that are wrapped in its error, one inside another.
    innermost: Option<Exception>,
    site: Option<Site>,
    identity: Identity,
    suppressed: GrowingStack<Exception>,
    /// See the `suppress` module.
    is_suppressed: AtomicBool,
    /// See the `delivery` module.
    undelivered: AtomicBool,
}

/// The library's own messages are kept in pieces, so that a cancellation is one allocation.
#[derive(Clone)]
enum Payload {
    Error(std::sync::Arc<dyn Error + Send + Sync>),
    /// Two pieces of text, and the address of the job that a cancellation names, or 0. Holding the
    /// job itself would form a cycle.
    Words(&'static str, &'static str, usize),
    Timeout {
        limit: Duration,
        coroutine: Option<Box<str>>,
    },
}

impl Payload {
    const NOTHING: Self = Self::Words("", "", 0);

    fn of(error: BoxedError) -> Self {
        Self::Error(error.into())
    }

    fn wrapped(&self) -> Option<Exception> {
        let Self::Error(error) = self else { return None };
        Some(exception_within(error.as_ref())?.1.exception())
    }
}

/// The place of the user's call. There is none if our function was passed by name, as to `map_err`,
/// since std then calls it.
#[track_caller]
fn caller() -> Option<Site> {
    Some(Location::caller()).filter(|site| !site.file().ends_with("function.rs"))
}

const STRAY: (&str, &str) =
    ("nobody cancelled this coroutine,", "but it ended with a cancellation");

impl Exception {
    /// A failure that holds `error`. Unlike `?`, it makes one even if `error` wraps a cancellation.
    #[track_caller]
    pub fn new(error: impl Error + Send + Sync + 'static) -> Self {
        Self::from_parts(ExceptionKind::Failure, error, None)
    }

    /// A failure that holds only a message.
    #[track_caller]
    pub fn msg(message: impl Into<String>) -> Self {
        Self::from_parts(ExceptionKind::Failure, message.into(), None)
    }

    /// A cancellation with a message.
    #[track_caller]
    pub fn cancellation(message: impl Into<String>) -> Self {
        Self::from_parts(ExceptionKind::Cancellation, message.into(), None)
    }

    /// An exception of any kind, with any error or message, and perhaps a cause.
    #[track_caller]
    pub fn from_parts(
        kind: ExceptionKind,
        error: impl Into<Box<dyn Error + Send + Sync>>,
        cause: Option<Exception>,
    ) -> Self {
        Self::assemble(kind, Payload::of(error.into()), cause, caller())
    }

    pub(crate) fn failure_at(
        site: Option<Site>,
        error: impl Error + Send + Sync + 'static,
        cause: Option<Exception>,
    ) -> Self {
        Self::assemble(ExceptionKind::Failure, Payload::of(error.into()), cause, site)
    }

    pub(crate) fn of_kind_at(
        site: Option<Site>,
        kind: ExceptionKind,
        error: impl Error + Send + Sync + 'static,
    ) -> Self {
        Self::assemble(kind, Payload::of(error.into()), None, site)
    }

    pub(crate) fn worded(
        kind: ExceptionKind,
        words: (&'static str, &'static str),
        cause: Option<Exception>,
    ) -> Self {
        Self::worded_at(None, kind, words, cause)
    }

    pub(crate) fn worded_at(
        site: Option<Site>,
        kind: ExceptionKind,
        (subject, predicate): (&'static str, &'static str),
        cause: Option<Exception>,
    ) -> Self {
        Self::assemble(kind, Payload::Words(subject, predicate, 0), cause, site)
    }

    pub(crate) fn job_cancellation(
        job_address: usize,
        (subject, predicate): (&'static str, &'static str),
        cause: Option<Exception>,
        site: Option<Site>,
    ) -> Self {
        let payload = Payload::Words(subject, predicate, job_address);
        Self::assemble(ExceptionKind::Cancellation, payload, cause, site)
    }

    pub(crate) fn names_job_at(&self, address: usize) -> bool {
        matches!(self.0.payload, Payload::Words(.., named) if named == address)
    }

    pub(crate) fn timeout(limit: Duration, coroutine: Option<Box<str>>, site: Site) -> Self {
        let payload = Payload::Timeout { limit, coroutine };
        Self::assemble(ExceptionKind::Timeout, payload, None, Some(site))
    }

    /// Turns this cancellation into a failure, for a coroutine that got it without being cancelled
    /// (`RUST-11`). A timeout, or a user's error that wraps a cancellation, keeps its message.
    pub(crate) fn into_failure(self, coroutine: Option<Site>) -> Self {
        if !self.is_timeout() && self.wrapped().is_none() {
            return Self::worded_at(coroutine, ExceptionKind::Failure, STRAY, Some(self));
        }
        let kind = if self.is_timeout() { ExceptionKind::Timeout } else { ExceptionKind::Failure };
        let mut failure =
            Inner::new(kind, self.0.payload.clone(), self.cause().cloned(), self.location());
        failure.cancels = false;
        self.suppressed().into_iter().for_each(|other| failure.suppressed.push(other));
        Self::around(failure)
    }

    /// Whether [`Self::into_failure`] made this of a plain cancellation.
    pub(crate) fn is_stray_cancellation(&self) -> bool {
        matches!(self.0.payload, Payload::Words(subject, predicate, _) if (subject, predicate) == STRAY)
    }

    fn assemble(
        kind: ExceptionKind,
        payload: Payload,
        cause: Option<Exception>,
        site: Option<Site>,
    ) -> Self {
        Self::around(Inner::new(kind, payload, cause, site))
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

    /// Whether this asks the running job to stop. Anything else is a failure.
    #[inline]
    pub fn is_cancellation(&self) -> bool {
        self.0.cancels
    }

    /// Whether this is a timeout, or an error that `?` found one in.
    pub fn is_timeout(&self) -> bool {
        self.kind() == ExceptionKind::Timeout
    }

    /// The exception that led to this one, such as the failure behind a cancellation (`CAN-2`).
    pub fn cause(&self) -> Option<&Exception> {
        self.0.cause.as_ref()
    }

    /// Where it was raised: the `?` or constructor that made it, or the call of `cancel` or
    /// `with_timeout`. A panic has none, as only the panic hook is told its place.
    pub fn location(&self) -> Option<&'static Location<'static>> {
        self.0.site
    }

    /// The error inside, if it is an `E`. If that error wraps another exception, it looks there too.
    pub fn downcast_ref<E: Error + 'static>(&self) -> Option<&E> {
        let mut error = self.0.error()?;
        while !error.is::<E>() {
            error = exception_within(error)?.1.0.error()?;
        }
        error.downcast_ref()
    }

    /// Whether [`downcast_ref`](Self::downcast_ref) finds an `E`.
    pub fn is<E: Error + 'static>(&self) -> bool {
        self.downcast_ref::<E>().is_some()
    }

    /// The exception that the error inside had among its sources when this one was made.
    fn wrapped(&self) -> Option<Exception> {
        self.0.innermost.as_ref().and_then(|_| self.0.payload.wrapped())
    }

    /// Whether this is `other` inside one or more errors of the user's.
    pub(crate) fn wraps(&self, other: &Exception) -> bool {
        // Each level of a deep tree may add a wrapper, and is asked about the failure at the bottom.
        self.0.innermost.as_ref() == Some(other)
            || std::iter::successors(self.wrapped(), Self::wrapped).any(|wrapped| wrapped == *other)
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

/// Exceptions are dropped inside loops and walks that must not unwind. The hook shows the panic.
fn drop_quietly<T>(value: T) {
    let mut dropped = panic::catch_unwind(AssertUnwindSafe(|| drop(value)));
    while let Err(payload) = dropped {
        dropped = panic::catch_unwind(AssertUnwindSafe(|| drop(payload)));
    }
}

impl Inner {
    fn new(
        kind: ExceptionKind,
        payload: Payload,
        cause: Option<Exception>,
        site: Option<Site>,
    ) -> Self {
        let wrapped = payload.wrapped();
        Self {
            innermost: wrapped.map(|it| it.0.innermost.clone().unwrap_or(it)),
            kind,
            cancels: matches!(kind, ExceptionKind::Cancellation | ExceptionKind::Timeout),
            payload,
            cause,
            site,
            identity: Identity::fresh(),
            suppressed: GrowingStack::new(),
            is_suppressed: AtomicBool::new(false),
            undelivered: AtomicBool::new(false),
        }
    }

    fn error(&self) -> Option<&(dyn Error + Send + Sync + 'static)> {
        match &self.payload {
            Payload::Error(error) => Some(error.as_ref()),
            Payload::Words(..) | Payload::Timeout { .. } => None,
        }
    }

    fn give_up_links(&mut self, links: &mut Vec<Exception>) {
        self.tell_if_undelivered();
        if let Payload::Error(_) = self.payload {
            // While `links` holds these handles, the error's own handle is not the last, so
            // dropping the error does not recurse.
            links.extend(self.innermost.take().into_iter().chain(self.payload.wrapped()));
            drop_quietly(std::mem::replace(&mut self.payload, Payload::NOTHING));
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
