//! Values. All are immutable: whatever can change is a handle to something that the host keeps.

use super::list::{Items, SLOT};
use super::{Class, Classes, Closure, Context, Element, Key, List, Object, Shape, Start, Trouble};
use std::hash::{Hash, Hasher};
use std::sync::Arc;

/// A longer string is hashed by its length and by this many bytes at each end.
const HASHED_END: usize = 2_048;

/// A Kotlin value. `Eq` and `Hash` compare states, and are not Kotlin's `==`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Value {
    /// `Unit`
    Unit,
    /// `null`
    Null,
    /// What a property holds before its initialiser has run.
    Unset,
    /// A `Boolean`.
    Bool(bool),
    /// An `Int`.
    Int(i32),
    /// A `Long`.
    Long(i64),
    /// A `Double`, by its bits.
    Double(u64),
    /// A `Char`.
    Char(u16),
    /// A `Duration`, in milliseconds. `i64::MAX` is infinite.
    Duration(i64),
    /// A `String`.
    Text(Arc<str>),
    /// A list, or something else made of values.
    List(List),
    /// A lambda or local function.
    Closure(Closure),
    /// An instance of a class that is declared in Kotlin, unless it is an exception.
    Object(Object),
    /// A `Throwable`.
    Exception(Exception),
    /// A job. A coroutine's job is also its `CoroutineScope`.
    Job(Job),
    /// A context. Make it with `Value::from`, which gives a lone job or instance as itself.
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
    /// An array that can change: a cell that holds a [`Value::List`]. A `vararg` is just the list.
    Array(Cell),
    /// The answer to an update that must stop the program. No program ever holds it.
    Stop(Arc<Trouble>),
}

/// Hashing takes about the same time for a value of any size.
impl Hash for Value {
    fn hash<H: Hasher>(&self, state: &mut H) {
        let hash_text = |text: &str, state: &mut H| {
            let (start, rest) = text.as_bytes().split_at(text.len().min(HASHED_END));
            (text.len(), start, &rest[rest.len().saturating_sub(HASHED_END)..]).hash(state);
        };
        std::mem::discriminant(self).hash(state);
        match self {
            Value::Unit | Value::Null | Value::Unset | Value::Stop(_) => {}
            Value::Bool(value) => value.hash(state),
            Value::Int(value) => value.hash(state),
            Value::Long(value) | Value::Duration(value) => value.hash(state),
            Value::Double(bits) => bits.hash(state),
            Value::Char(code) => code.hash(state),
            Value::Object(object) => object.hash(state),
            Value::Text(text) => hash_text(text, state),
            Value::List(list) => list.hash(state),
            Value::Closure(closure) => closure.hash(state),
            Value::Exception(exception) => exception.id.hash(state),
            Value::Job(job) => job.hash(state),
            Value::Context(context) | Value::Scope(context) => {
                context.elements().iter().for_each(|element| match element {
                    Element::Name(name) => hash_text(name, state),
                    other => other.hash(state),
                });
            }
            Value::Key(key) => key.hash(state),
            Value::Start(start) => start.hash(state),
            Value::Registration(registration) => registration.hash(state),
            Value::Cell(cell) | Value::MutableList(cell) | Value::Array(cell) => cell.hash(state),
        }
    }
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
    /// The fields of a class that is declared in Kotlin.
    pub(super) fields: Option<Arc<Items>>,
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

    /// What `Throwable.toString` gives, unless the class overrides it.
    pub fn text(&self, classes: &Classes) -> String {
        let name = classes.name(self.class).unwrap_or(classes.simple_name(self.class));
        self.message
            .as_ref()
            .map_or_else(|| name.to_owned(), |message| format!("{name}: {message}"))
    }
}

impl Value {
    /// A `List`, for a host's answer.
    pub fn list(items: impl IntoIterator<Item = Value>) -> Value {
        Value::List(List::unchecked(Shape::List, items.into_iter().collect()))
    }

    /// A library object with nothing in it, such as `Dispatchers`.
    pub fn opaque() -> Value {
        Value::List(List::unchecked(Shape::Opaque, Vec::new()))
    }

    /// A `String`.
    pub fn text(text: &str) -> Value {
        Value::Text(text.into())
    }

    /// A `Double`.
    pub fn double(value: f64) -> Value {
        Value::Double(value.to_bits())
    }

    /// The class of an object or exception.
    pub(super) fn class(&self) -> Option<Class> {
        match self {
            Value::Object(object) => Some(object.class),
            Value::Exception(exception) => Some(exception.details.class),
            _ => None,
        }
    }

    /// Whether its class is declared in Kotlin, and so may have its own `toString` and `equals`.
    pub(super) fn is_instance(&self) -> bool {
        self.class().is_some_and(Class::is_declared)
    }

    /// Whether the evaluator can print and compare it alone. It cannot if an instance may be inside.
    pub(super) fn is_plain(&self) -> bool {
        match self {
            Value::List(list) => list.items.not_plain == 0,
            Value::Cell(_) | Value::MutableList(_) => false,
            Value::Context(context) => {
                !context.elements().iter().any(|it| matches!(it, Element::Own(_)))
            }
            other => !other.is_instance(),
        }
    }

    /// The values that it holds.
    pub(super) fn parts(&self) -> Option<&Items> {
        match self {
            Value::List(List { items, .. })
            | Value::Closure(Closure { captures: items, .. })
            | Value::Object(Object { fields: items, .. }) => Some(items),
            Value::Exception(exception) => exception.details.fields.as_deref(),
            Value::Context(context) | Value::Scope(context) => {
                let parts = context.elements().iter().filter_map(|element| match element {
                    Element::Handler(handler) => Some(&*handler.captures),
                    Element::Own(own) => Some(&*own.0.items),
                    _ => None,
                });
                parts.max_by_key(|parts| parts.depth)
            }
            _ => None,
        }
    }

    /// The bytes of the string, message or coroutine name that it holds.
    pub(super) fn text_size(&self) -> usize {
        match self {
            Value::Text(text) => text.len(),
            Value::Exception(thrown) => thrown.details.message.as_ref().map_or(0, |it| it.len()),
            Value::Context(context) | Value::Scope(context) => match context.get(Key::Name) {
                Some(Element::Name(name)) => name.len(),
                _ => 0,
            },
            _ => 0,
        }
    }

    pub(super) fn depth(&self) -> u32 {
        self.parts().map_or(0, |parts| parts.depth + 1)
    }

    /// The bytes that it would take if it shared no part.
    pub(super) fn size(&self) -> u64 {
        (SLOT + self.text_size()) as u64 + self.parts().map_or(0, |parts| parts.size)
    }

    /// The refusal of this value where `wanted` is needed.
    pub(super) fn is_not(&self, wanted: &str) -> Trouble {
        Trouble::Refused(format!("expected {wanted}, but the value is {}", self.kind()))
    }

    pub(super) fn kind(&self) -> &'static str {
        match self {
            Value::Unit => "Unit",
            Value::Null => "null",
            Value::Unset | Value::Stop(_) => "not initialised",
            Value::Bool(_) => "a Boolean",
            Value::Int(_) => "an Int",
            Value::Long(_) => "a Long",
            Value::Double(_) => "a Double",
            Value::Char(_) => "a Char",
            Value::Object(_) => "an object",
            Value::Array(_) => "an Array",
            Value::Duration(_) => "a Duration",
            Value::Text(_) => "a String",
            Value::List(list) => match list.shape {
                Shape::List => "a List",
                Shape::Array => "an Array",
                Shape::Pair => "a Pair",
                Shape::Success | Shape::Failure => "a Result",
                Shape::Range => "a range",
                Shape::Class => "a class",
                Shape::Opaque | Shape::Escape => "a library object",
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

    pub(super) fn as_double(&self) -> Result<f64, Trouble> {
        match self {
            Value::Double(bits) => Ok(f64::from_bits(*bits)),
            other => other.as_long().map(|whole| whole as f64),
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
            [Element::Own(own)] => own.instance().clone(),
            _ => Value::Context(context),
        }
    }
}

impl From<Element> for Value {
    fn from(element: Element) -> Value {
        match element {
            Element::Job(job) => Value::Job(job),
            Element::Own(own) => own.instance().clone(),
            other => Value::Context(Context::from_iter([other])),
        }
    }
}

impl From<Option<Exception>> for Value {
    fn from(exception: Option<Exception>) -> Value {
        exception.map_or(Value::Null, Value::Exception)
    }
}
