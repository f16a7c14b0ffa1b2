//! Values. All are immutable: whatever can change is a handle to something that the host keeps.

use super::{Class, Classes, Context, Element, Key, Start, Trouble};
use std::sync::Arc;

/// How deep lists and lambdas may nest inside one value. It bounds the recursion of drop and hash.
pub const MAX_VALUE_DEPTH: u32 = 1_000;
/// The most elements in a list, and bytes in a string.
pub const MAX_LENGTH: usize = 10_000_000;

/// A Kotlin value. `Eq` and `Hash` compare states, and are not Kotlin's `==`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Value {
    /// `Unit`
    Unit,
    /// `null`
    Null,
    /// What a top-level property holds before its initialiser has run.
    Unset,
    /// A `Boolean`.
    Bool(bool),
    /// An `Int`.
    Int(i32),
    /// A `Long`.
    Long(i64),
    /// A `Duration`, in milliseconds. `i64::MAX` is infinite.
    Duration(i64),
    /// A `String`.
    Text(Arc<str>),
    /// A list, or something else made of values.
    List(List),
    /// A lambda or local function.
    Closure(Closure),
    /// A `Throwable`.
    Exception(Exception),
    /// A job. A coroutine's job is also its `CoroutineScope`.
    Job(Job),
    /// Any context but a lone job. Make it with `Value::from`, which keeps to that.
    Context(Context),
    /// A `CoroutineScope` that is not a coroutine. `GlobalScope` has the empty context.
    Scope(Context),
    /// The key of a context element.
    Key(Key),
    /// A `CoroutineStart`.
    Start(Start),
    /// What `invokeOnCompletion` returns.
    Registration(Registration),
    /// A shared `var`, or an atomic.
    Cell(Cell),
    /// A `MutableList`: a cell that holds a [`Value::List`].
    MutableList(Cell),
}

/// The host's number for a shared, mutable place.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Cell(pub u32);

/// The host's number for an installed completion handler.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Registration(pub u32);

/// A handle to a job.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Job {
    /// The host's number for it.
    pub id: u32,
    /// Which interfaces it has. The evaluator checks these, so a host never gets `await` on a `launch`.
    pub kind: JobKind,
}

/// The Kotlin interfaces that a job has, beyond `Job`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum JobKind {
    /// `CompletableJob`: from `Job()` or `SupervisorJob()`.
    Completable,
    /// `CompletableDeferred`.
    CompletableDeferred,
    /// `Deferred` and `CoroutineScope`: from `async`.
    Async,
    /// `CoroutineScope`: from `launch`, a scope function or an entry.
    Coroutine,
}

/// A handle to an exception, with the facts about it that never change.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Exception {
    /// The host's number for it, which is its identity.
    pub id: u32,
    /// Its class and message. The host keeps its cause and its suppressed list.
    pub details: Arc<Details>,
}

/// What an exception is made with.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Details {
    /// Its class.
    pub class: Class,
    /// Its `message`.
    pub message: Option<Arc<str>>,
    /// The properties of a class that the program declares.
    pub(super) fields: Option<List>,
}

impl Details {
    /// The details of an exception that the library makes.
    pub fn new(class: Class, message: Option<&str>) -> Arc<Details> {
        Arc::new(Details { class, message: message.map(Arc::from), fields: None })
    }

    /// Whether it is a `CancellationException`.
    pub fn is_cancellation(&self, classes: &Classes) -> bool {
        classes.is_a(self.class, Class::CANCELLATION)
    }

    /// What `Throwable.toString` gives.
    pub fn text(&self, classes: &Classes) -> String {
        let name = classes.name(self.class);
        self.message
            .as_ref()
            .map_or_else(|| name.to_owned(), |message| format!("{name}: {message}"))
    }

    /// How an outcome's `uncaught` lists it.
    pub fn uncaught_text(&self, classes: &Classes) -> String {
        if self.is_cancellation(classes) {
            "CancellationException".to_owned()
        } else {
            self.text(classes)
        }
    }
}

/// A sequence of values with a [`Shape`].
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct List {
    pub(super) shape: Shape,
    depth: u32,
    items: Arc<Vec<Value>>,
}

/// What a [`List`] stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Shape {
    /// A `List`.
    List,
    /// An `Array`, which the JVM prints as an address.
    Array,
    /// A `Pair`.
    Pair,
    /// A successful `Result`.
    Success,
    /// A failed `Result`.
    Failure,
    /// First, last and step of `a..b`, `until`, `downTo` or `step`. A range proper has no step.
    Range,
    /// A library object that can be neither printed nor compared.
    Opaque,
}

impl List {
    pub(super) fn new(shape: Shape, items: Vec<Value>) -> Result<List, Trouble> {
        check_length(items.len())?;
        Ok(List { shape, depth: depth_around(&items)?, items: Arc::new(items) })
    }

    /// The elements.
    pub fn items(&self) -> &[Value] {
        &self.items
    }

    /// Appends in place if no other value shares the elements.
    pub(super) fn push(&mut self, item: Value) {
        self.depth = self.depth.max(item.depth() + 1);
        Arc::make_mut(&mut self.items).push(item);
    }

    pub(super) fn put(&mut self, index: usize, item: Value) {
        self.depth = self.depth.max(item.depth() + 1);
        if let Some(place) = Arc::make_mut(&mut self.items).get_mut(index) {
            *place = item;
        }
    }

    pub(super) fn remove(&mut self, index: usize) {
        Arc::make_mut(&mut self.items).remove(index);
    }

    pub(super) fn check(&self) -> Result<(), Trouble> {
        check_length(self.items.len())?;
        check_depth(self.depth).map(drop)
    }
}

/// A lambda with the values that it captured.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Closure {
    pub(super) function: u32,
    depth: u32,
    pub(super) captures: Arc<Vec<Value>>,
}

impl Closure {
    pub(super) fn new(function: u32, captures: Vec<Value>) -> Result<Closure, Trouble> {
        Ok(Closure { function, depth: depth_around(&captures)?, captures: Arc::new(captures) })
    }
}

fn depth_around(values: &[Value]) -> Result<u32, Trouble> {
    check_depth(values.iter().map(Value::depth).max().unwrap_or(0) + 1)
}

fn check_depth(depth: u32) -> Result<u32, Trouble> {
    if depth > MAX_VALUE_DEPTH {
        return Err(Trouble::Limit(format!(
            "this value nests deeper than the limit of {MAX_VALUE_DEPTH}"
        )));
    }
    Ok(depth)
}

pub(super) fn check_length(length: usize) -> Result<(), Trouble> {
    if length > MAX_LENGTH {
        return Err(Trouble::Limit(format!(
            "this list or string is longer than the limit of {MAX_LENGTH}"
        )));
    }
    Ok(())
}

impl Value {
    /// A `List`, for a host's answer.
    pub fn list(items: impl IntoIterator<Item = Value>) -> Value {
        let items: Vec<Value> = items.into_iter().collect();
        let depth = items.iter().map(Value::depth).max().unwrap_or(0) + 1;
        Value::List(List { shape: Shape::List, depth, items: Arc::new(items) })
    }

    /// A library object with nothing in it, such as `Dispatchers`.
    pub fn opaque() -> Value {
        Value::List(List { shape: Shape::Opaque, depth: 1, items: Arc::default() })
    }

    /// A `String`.
    pub fn text(text: &str) -> Value {
        Value::Text(text.into())
    }

    fn depth(&self) -> u32 {
        match self {
            Value::List(List { depth, .. }) | Value::Closure(Closure { depth, .. }) => *depth,
            Value::Exception(exception) => {
                exception.details.fields.as_ref().map_or(0, |fields| fields.depth)
            }
            Value::Context(context) | Value::Scope(context) => match context.get(Key::Handler) {
                Some(Element::Handler(handler)) => handler.depth,
                _ => 0,
            },
            _ => 0,
        }
    }

    /// The refusal of this value where `wanted` is needed.
    pub(super) fn is_not(&self, wanted: &str) -> Trouble {
        Trouble::Refused(format!("expected {wanted}, but the value is {}", self.kind()))
    }

    pub(super) fn kind(&self) -> &'static str {
        match self {
            Value::Unit => "Unit",
            Value::Null => "null",
            Value::Unset => "not initialised",
            Value::Bool(_) => "a Boolean",
            Value::Int(_) => "an Int",
            Value::Long(_) => "a Long",
            Value::Duration(_) => "a Duration",
            Value::Text(_) => "a String",
            Value::List(list) => match list.shape {
                Shape::List => "a List",
                Shape::Array => "an Array",
                Shape::Pair => "a Pair",
                Shape::Success | Shape::Failure => "a Result",
                Shape::Range => "a range",
                Shape::Opaque => "a library object",
            },
            Value::Closure(_) => "a lambda",
            Value::Exception(_) => "a Throwable",
            Value::Job(job) => match job.kind {
                JobKind::Completable => "a CompletableJob",
                JobKind::CompletableDeferred => "a CompletableDeferred",
                JobKind::Async => "a Deferred",
                JobKind::Coroutine => "a Job",
            },
            Value::Context(_) => "a CoroutineContext",
            Value::Scope(_) => "a CoroutineScope",
            Value::Key(_) => "a context key",
            Value::Start(_) => "a CoroutineStart",
            Value::Registration(_) => "a DisposableHandle",
            Value::Cell(_) => "an atomic",
            Value::MutableList(_) => "a MutableList",
        }
    }

    pub(super) fn as_bool(&self) -> Result<bool, Trouble> {
        if let Value::Bool(value) = self { Ok(*value) } else { Err(self.is_not("a Boolean")) }
    }

    pub(super) fn as_int(&self) -> Result<i32, Trouble> {
        if let Value::Int(value) = self { Ok(*value) } else { Err(self.is_not("an Int")) }
    }

    pub(super) fn as_long(&self) -> Result<i64, Trouble> {
        match self {
            Value::Int(value) => Ok((*value).into()),
            Value::Long(value) => Ok(*value),
            _ => Err(self.is_not("a number")),
        }
    }

    pub(super) fn as_text(&self) -> Result<&Arc<str>, Trouble> {
        if let Value::Text(text) = self { Ok(text) } else { Err(self.is_not("a String")) }
    }

    pub(super) fn as_list(&self) -> Result<&List, Trouble> {
        if let Value::List(list) = self { Ok(list) } else { Err(self.is_not("a List")) }
    }

    pub(super) fn as_closure(&self) -> Result<&Closure, Trouble> {
        if let Value::Closure(closure) = self { Ok(closure) } else { Err(self.is_not("a lambda")) }
    }

    pub(super) fn as_exception(&self) -> Result<&Exception, Trouble> {
        if let Value::Exception(exception) = self {
            Ok(exception)
        } else {
            Err(self.is_not("a Throwable"))
        }
    }

    pub(super) fn as_context(&self) -> Result<Context, Trouble> {
        match self {
            Value::Context(context) => Ok(context.clone()),
            Value::Job(job) => Ok(Context::from_iter([Element::Job(*job)])),
            _ => Err(self.is_not("a CoroutineContext")),
        }
    }

    /// The element that this value is, unless it is a job.
    pub(super) fn as_element(&self) -> Option<&Element> {
        match self {
            Value::Context(context) if context.elements().len() == 1 => context.elements().first(),
            _ => None,
        }
    }

    pub(super) fn non_null(&self) -> Option<&Value> {
        (!matches!(self, Value::Null)).then_some(self)
    }
}

impl From<Context> for Value {
    fn from(context: Context) -> Value {
        match context.elements() {
            [Element::Job(job)] => Value::Job(*job),
            _ => Value::Context(context),
        }
    }
}

impl From<Element> for Value {
    fn from(element: Element) -> Value {
        match element {
            Element::Job(job) => Value::Job(job),
            other => Value::Context(Context::from_iter([other])),
        }
    }
}

impl From<Option<Exception>> for Value {
    fn from(exception: Option<Exception>) -> Value {
        exception.map_or(Value::Null, Value::Exception)
    }
}
