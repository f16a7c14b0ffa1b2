//! Contexts as a program holds them: plain lists. Only the host combines them.

use super::{Closure, Job, List, Value};
use std::sync::Arc;

/// A context's elements, in the order of its `fold`, with at most one for each key.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Context(Arc<[Element]>);

impl Context {
    /// The elements, oldest first.
    pub fn elements(&self) -> &[Element] {
        &self.0
    }

    /// The element under `key`.
    pub fn get(&self, key: Key) -> Option<&Element> {
        self.0.iter().find(|element| element.key() == key)
    }

    /// The element under a key as a program holds it, which may be one of its own.
    pub fn under(&self, key: &Value) -> Option<&Element> {
        self.0.iter().find(|element| element.is_under(key))
    }
}

impl FromIterator<Element> for Context {
    fn from_iter<I: IntoIterator<Item = Element>>(elements: I) -> Context {
        Context(elements.into_iter().collect())
    }
}

/// One element of a context.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Element {
    /// A job.
    Job(Job),
    /// `NonCancellable`, which stands under [`Key::Job`].
    NonCancellable,
    /// `CoroutineName(…)`.
    Name(Arc<str>),
    /// `CoroutineExceptionHandler { context, exception -> … }`. It never suspends.
    Handler(Closure),
    /// A dispatcher.
    Dispatcher(Dispatcher),
    /// An instance of one of the program's classes.
    Own(Own),
}

/// A program's own element: its key and the instance. A dispatcher also has a cell that identifies
/// it, and a closure.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Own(pub(super) List);

impl Own {
    /// The object that the program made.
    pub fn instance(&self) -> &Value {
        &self.0.items()[1]
    }

    /// For a dispatcher: its name, and the closure that dispatches. That takes the `Int` by which
    /// [`Immediate::RunTask`](crate::Immediate::RunTask) knows a task, and neither suspends nor throws.
    pub fn as_dispatcher(&self) -> Option<(Dispatcher, &Closure)> {
        let [_, _, Value::Cell(identity), Value::Closure(dispatch)] = self.0.items() else {
            return None;
        };
        Some((Dispatcher::Own(identity.0), dispatch))
    }
}

impl Element {
    /// The key that it stands under.
    pub fn key(&self) -> Key {
        match self {
            Element::Job(_) | Element::NonCancellable => Key::Job,
            Element::Name(_) => Key::Name,
            Element::Handler(_) => Key::Handler,
            Element::Dispatcher(_) => Key::Dispatcher,
            Element::Own(own) if own.as_dispatcher().is_some() => Key::Dispatcher,
            Element::Own(_) => Key::Own,
        }
    }

    pub(super) fn is_under(&self, key: &Value) -> bool {
        match key {
            Value::Key(Key::DispatcherClass) => self.key() == Key::Dispatcher,
            key => self.program_key() == *key,
        }
    }

    /// Its key, as a program holds it.
    pub fn program_key(&self) -> Value {
        match self {
            Element::Own(own) => own.0.items()[0].clone(),
            other => Value::Key(other.key()),
        }
    }
}

/// The key of an [`Element`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Key {
    /// `Job`
    Job,
    /// `CoroutineName`
    Name,
    /// `CoroutineExceptionHandler`
    Handler,
    /// `ContinuationInterceptor`
    Dispatcher,
    /// `CoroutineDispatcher`. It finds a dispatcher too, but is not the key of one.
    DispatcherClass,
    /// Any of the program's own. [`Element::program_key`] tells them apart.
    Own,
}

/// A dispatcher.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Dispatcher {
    /// `Dispatchers.Default`
    Default,
    /// `Dispatchers.IO`
    Io,
    /// `Dispatchers.Main`
    Main,
    /// `Dispatchers.Unconfined`
    Unconfined,
    /// One that the host made and numbered: an entry's event loop, or a `limitedParallelism` view.
    Made(u32),
    /// The name of the program's own dispatcher, which a context holds as an [`Element::Own`].
    Own(u32),
}
