//! What a context can hold.

use std::any::{Any, TypeId};
use std::fmt;

use super::Context;
use crate::dispatcher::Dispatcher;
use crate::exception::Exception;
use crate::job::Job;
use crate::sys::{self, Arc};

/// A value that a [`Context`] can hold. Its type is its key.
///
/// ```
/// use jobtree::{Element, current_context, run_blocking};
///
/// #[derive(Debug, PartialEq)]
/// struct RequestId(u64);
/// impl Element for RequestId {}
///
/// let seen = run_blocking(async |scope| {
///     let handle = async |_| Ok(current_context().get::<RequestId>().map(|id| id.0));
///     scope.with(RequestId(7)).spawn(handle).await
/// });
/// assert_eq!(seen, Ok(Some(7)));
/// ```
pub trait Element: Any + fmt::Debug + PartialEq + Send + Sync {}

impl Element for Job {}
impl Element for Dispatcher {}
impl Element for Name {}
impl Element for ExceptionHandler {}

/// [`Element`] in a form that can stand behind `dyn`.
pub(super) trait Stored: fmt::Debug + Send + Sync {
    fn as_any(&self) -> &dyn Any;

    fn equals(&self, other: &dyn Any) -> bool;

    fn key(&self) -> TypeId {
        self.as_any().type_id()
    }
}

impl<E: Element> Stored for E {
    fn as_any(&self) -> &dyn Any {
        self
    }

    fn equals(&self, other: &dyn Any) -> bool {
        other.downcast_ref() == Some(self)
    }
}

/// An element of a context, whatever its type.
#[derive(Clone, Copy)]
pub struct AnyElement<'a>(pub(super) &'a dyn Stored);

impl<'a> AnyElement<'a> {
    /// The element, if it is an `E`.
    pub fn downcast_ref<E: Element>(self) -> Option<&'a E> {
        self.0.as_any().downcast_ref()
    }
}

impl PartialEq for AnyElement<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.0.equals(other.0.as_any())
    }
}

impl fmt::Debug for AnyElement<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// A coroutine's name, for dumps and messages. Children inherit it.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Name(String);

impl Name {
    /// Makes a name.
    pub fn new(name: impl Into<String>) -> Self {
        Self(name.into())
    }

    /// The text of the name.
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl AsRef<str> for Name {
    fn as_ref(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}

impl fmt::Debug for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "CoroutineName({})", self.0)
    }
}

/// Gets the failure of a `launch` that no parent accepts (`EXC-4`, `EXC-6`).
///
/// It cannot undo the failure. It runs on the thread that finishes the coroutine, and what it
/// throws goes to the last resort (`EXC-7`). Clones are equal.
///
/// ```
/// use jobtree::{CompletableJob, Exception, ExceptionHandler, Scope};
///
/// let (sender, failures) = std::sync::mpsc::channel();
/// let handler = ExceptionHandler::new(move |_, failure| sender.send(failure).unwrap());
/// let service = Scope::new(CompletableJob::supervisor() + handler);
/// service.launch(async |_| Err(Exception::msg("boom")));
/// assert_eq!(failures.recv().unwrap().to_string(), "boom");
/// assert!(service.is_active());
/// ```
#[derive(Clone)]
pub struct ExceptionHandler(Arc<HandlerFn>);

pub(crate) type HandlerFn = dyn Fn(&Context, Exception) + Send + Sync;

impl ExceptionHandler {
    /// Makes a handler. It is given the context of the coroutine that failed.
    pub fn new(handle: impl Fn(&Context, Exception) + Send + Sync + 'static) -> Self {
        Self(sys::arc_from_std::<HandlerFn>(std::sync::Arc::new(handle)))
    }

    /// Calls the handler.
    pub fn handle(&self, context: &Context, exception: Exception) {
        (self.0)(context, exception);
    }
}

impl PartialEq for ExceptionHandler {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl Eq for ExceptionHandler {}

impl fmt::Debug for ExceptionHandler {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("CoroutineExceptionHandler")
    }
}

/// Takes the place of a context's job, so that what starts there has no parent (`CAN-8`).
///
/// For clean-up that must suspend, [`non_cancellable`](crate::non_cancellable) is shorter.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct NonCancellable;
