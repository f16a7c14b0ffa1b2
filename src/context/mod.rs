//! Contexts: the typed, immutable maps that coroutines inherit.

mod element;
mod spares;

use std::any::{Any, TypeId};
use std::fmt;
use std::ops::Add;

use element::Stored;
pub use element::{AnyElement, Element, ExceptionHandler, Name, NonCancellable};

use crate::dispatcher::Dispatcher;
use crate::exception::Exception;
use crate::job::{CompletableJob, Job};
use crate::sys::{self, Arc};

/// An immutable map that holds at most one [`Element`] of each type (`CTX-1`).
///
/// ```
/// use jobtree::{Context, Dispatcher, Name};
///
/// let context = Context::new() + Dispatcher::unconfined() + Name::new("a") + Name::new("b");
/// assert_eq!(context.get::<Name>().unwrap().as_str(), "b");
/// assert_eq!(format!("{context:?}"), "[CoroutineName(b), Dispatchers.Unconfined]");
/// assert_eq!(context.minus::<Name>(), Context::from(Dispatcher::unconfined()));
/// ```
#[derive(Clone, Default)]
pub struct Context {
    pub(crate) elements: Elements,
    pub(crate) job: Option<Job>,
    /// How many of the other elements are older than the job.
    job_position: usize,
}

/// Every element except the job. Each coroutine has a job of its own, but one that adds no other
/// element shares these with its parent.
#[derive(Clone, Default)]
pub(crate) struct Elements(Option<Arc<List>>);

struct List {
    oldest_first: Vec<Arc<dyn Stored>>,
    dispatcher: Option<Dispatcher>,
    /// Where a test collects failures. It is inherited like an element, but users cannot see it.
    sink: Option<FailureSink>,
}

impl List {
    fn has_only_names(&self) -> bool {
        self.oldest_first.iter().all(|element| element.key() == TypeId::of::<Name>())
    }
}

/// Carries failures from any thread to the test that their coroutine belongs to (`RUST-13`).
pub(crate) type FailureSink = std::sync::mpsc::Sender<TestNews>;

pub(crate) enum TestNews {
    /// No handler took this failure.
    Unhandled(Exception),
    /// This coroutine has recorded a failure, which it can pass on only if it ever finishes.
    Failing(Job),
}

impl Elements {
    pub(crate) const NONE: &'static Elements = &Elements(None);

    fn new(oldest_first: Vec<Arc<dyn Stored>>, dispatcher: Option<Dispatcher>) -> Self {
        let is_empty = oldest_first.is_empty() && dispatcher.is_none();
        Self((!is_empty).then(|| Arc::new(List { oldest_first, dispatcher, sink: None })))
    }

    #[inline]
    pub(crate) fn sink(&self) -> Option<&FailureSink> {
        self.0.as_ref()?.sink.as_ref()
    }

    /// These elements, with `sink` if there is one.
    #[inline]
    pub(crate) fn with_sink(self, sink: Option<FailureSink>) -> Self {
        if sink.is_none() { self } else { self.copy_with_sink(sink) }
    }

    fn copy_with_sink(self, sink: Option<FailureSink>) -> Self {
        let (oldest_first, dispatcher) = (self.others().to_vec(), self.dispatcher().cloned());
        Self(Some(Arc::new(List { oldest_first, dispatcher, sink })))
    }

    /// Only what a report needs, so that the result keeps no dispatcher's thread alive.
    pub(crate) fn for_reports(&self) -> Self {
        let handler =
            self.others().iter().filter(|it| it.key() == TypeId::of::<ExceptionHandler>());
        Self::new(handler.cloned().collect(), None).with_sink(self.sink().cloned())
    }

    fn others(&self) -> &[Arc<dyn Stored>] {
        self.0.as_ref().map_or(&[], |list| &list.oldest_first)
    }

    #[inline]
    pub(crate) fn dispatcher(&self) -> Option<&Dispatcher> {
        self.0.as_ref()?.dispatcher.as_ref()
    }

    pub(crate) fn get<E: Element>(&self) -> Option<&E> {
        self.others().iter().find_map(|stored| stored.as_any().downcast_ref())
    }

    fn has(&self, key: TypeId) -> bool {
        self.others().iter().any(|stored| stored.key() == key)
    }

    #[inline]
    pub(crate) fn plus(&self, right: Elements) -> Elements {
        match (&self.0, &right.0) {
            (_, None) => self.share(),
            (None, _) => right,
            _ => self.merge(&right),
        }
    }

    fn merge(&self, right: &Elements) -> Elements {
        let kept = self.others().iter().filter(|stored| !right.has(stored.key()));
        // MUTANT: left-element-wins
        let dispatcher = right.dispatcher().or(self.dispatcher());
        Self::new(kept.chain(right.others()).cloned().collect(), dispatcher.cloned())
            .with_sink(self.sink().or(right.sink()).cloned())
    }
}

impl Context {
    /// The empty context.
    pub fn new() -> Self {
        Self::default()
    }

    /// The context of a coroutine, whose own job is its newest element (`CTX-3`).
    pub(crate) fn of_coroutine(elements: &Elements, job: &Job) -> Self {
        let job_position = elements.others().len();
        Self { elements: elements.clone(), job: Some(job.clone()), job_position }
    }

    pub(crate) fn without_job(elements: &Elements) -> Self {
        Self { elements: elements.clone(), job: None, job_position: 0 }
    }

    /// The element of type `E`.
    pub fn get<E: Element>(&self) -> Option<&E> {
        self.iter().find_map(|element| element.downcast_ref())
    }

    /// The job, which is short for `get::<Job>()`.
    pub fn job(&self) -> Option<&Job> {
        self.job.as_ref()
    }

    /// The elements of both. Where they have the same type, that of `right` wins. `+` does the same.
    #[must_use]
    pub fn plus(&self, right: impl Into<Context>) -> Context {
        let right = right.into();
        let kept_among = |older: &[Arc<dyn Stored>]| {
            older.iter().filter(|stored| !right.elements.has(stored.key())).count()
        };
        let job_position = match right.job {
            Some(_) => kept_among(self.elements.others()) + right.job_position,
            None => kept_among(&self.elements.others()[..self.job_position]),
        };
        let job = right.job.or_else(|| self.job.clone());
        Self { elements: self.elements.plus(right.elements), job, job_position }
    }

    /// This context without its element of type `E`.
    #[must_use]
    pub fn minus<E: Element>(&self) -> Context {
        let key = TypeId::of::<E>();
        if key == TypeId::of::<Job>() {
            return Self::without_job(&self.elements);
        }
        if self.get::<E>().is_none() {
            return self.clone();
        }
        let others = self.elements.others();
        let stays = |stored: &&Arc<dyn Stored>| stored.key() != key;
        let dispatcher = self.elements.dispatcher().filter(|_| key != TypeId::of::<Dispatcher>());
        Self {
            elements: Elements::new(
                others.iter().filter(stays).cloned().collect(),
                dispatcher.cloned(),
            )
            .with_sink(self.elements.sink().cloned()),
            job: self.job.clone(),
            job_position: others[..self.job_position].iter().filter(stays).count(),
        }
    }

    /// The elements from oldest to newest, with the dispatcher last (`CTX-2`).
    pub fn iter(&self) -> impl Iterator<Item = AnyElement<'_>> {
        let (older, newer) = self.elements.others().split_at(self.job_position);
        fn erase(stored: &Arc<dyn Stored>) -> AnyElement<'_> {
            AnyElement(&**stored)
        }
        (older.iter().map(erase))
            .chain(self.job.iter().map(|job| AnyElement(job)))
            .chain(newer.iter().map(erase))
            .chain(self.elements.dispatcher().map(|dispatcher| AnyElement(dispatcher)))
    }

    /// Combines the elements in the order of [`iter`](Self::iter).
    pub fn fold<'a, T>(&'a self, initial: T, combine: impl FnMut(T, AnyElement<'a>) -> T) -> T {
        self.iter().fold(initial, combine)
    }

    /// Whether it has no element.
    pub fn is_empty(&self) -> bool {
        self.iter().next().is_none()
    }
}

impl<E: Element> From<E> for Context {
    fn from(element: E) -> Self {
        let any: &dyn Any = &element;
        if let Some(job) = any.downcast_ref::<Job>() {
            return Self { job: Some(job.clone()), ..Self::default() };
        }
        let elements = match any.downcast_ref::<Dispatcher>() {
            Some(dispatcher) => Elements::new(Vec::new(), Some(dispatcher.clone())),
            None => {
                let stored: std::sync::Arc<dyn Stored> = std::sync::Arc::new(element);
                Elements::new(vec![sys::arc_from_std(stored)], None)
            }
        };
        Self { elements, ..Self::default() }
    }
}

impl From<&Context> for Context {
    fn from(context: &Context) -> Self {
        context.clone()
    }
}

impl From<&Job> for Context {
    fn from(job: &Job) -> Self {
        job.clone().into()
    }
}

impl From<&Dispatcher> for Context {
    fn from(dispatcher: &Dispatcher) -> Self {
        dispatcher.clone().into()
    }
}

impl From<CompletableJob> for Context {
    fn from(job: CompletableJob) -> Self {
        Job::from(job).into()
    }
}

impl From<&CompletableJob> for Context {
    fn from(job: &CompletableJob) -> Self {
        job.clone().into()
    }
}

impl From<NonCancellable> for Context {
    fn from(_: NonCancellable) -> Self {
        Job::non_cancellable().into()
    }
}

/// Lets `+` join two elements, as it does in Kotlin.
macro_rules! add_to_context {
    ($($left:ty),*) => {$(
        impl<Right: Into<Context>> Add<Right> for $left {
            type Output = Context;

            fn add(self, right: Right) -> Context {
                Context::from(self).plus(right)
            }
        }
    )*};
}

add_to_context!(Context, &Context, Job, CompletableJob, NonCancellable);
add_to_context!(Dispatcher, Name, ExceptionHandler);

/// Order does not count (`CTX-1`).
impl PartialEq for Context {
    fn eq(&self, other: &Self) -> bool {
        self.iter().count() == other.iter().count()
            && self.iter().all(|element| other.iter().any(|candidate| element == candidate))
    }
}

/// As Kotlin prints a context.
impl fmt::Debug for Context {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.iter().collect::<Vec<_>>().as_slice() {
            [] => f.write_str("EmptyCoroutineContext"),
            [only] => only.fmt(f),
            several => several.fmt(f),
        }
    }
}
