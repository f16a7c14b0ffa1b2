//! Contexts as a program holds them: plain lists. Only the host combines them.

use super::{Closure, Job};
use std::sync::Arc;

/// A context's elements, in the order of its `fold`, with at most one for each [`Key`].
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
}

impl Element {
    /// The key that it stands under.
    pub fn key(&self) -> Key {
        match self {
            Element::Job(_) | Element::NonCancellable => Key::Job,
            Element::Name(_) => Key::Name,
            Element::Handler(_) => Key::Handler,
            Element::Dispatcher(_) => Key::Dispatcher,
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
}
