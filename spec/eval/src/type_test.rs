//! What `is` can ask of a value.

use super::{Class, Classes, JobKind, Key, Shape, Trouble, Value};

/// A type that `is` can test for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "these are Kotlin's types of those names")]
pub enum Test {
    /// An argument that was left out.
    Unset,
    Null,
    Unit,
    Boolean,
    Int,
    Long,
    Double,
    Char,
    Number,
    Duration,
    String,
    Lambda,
    MutableList,
    CoroutineContext,
    /// A context that is just the element under this key.
    Element(Key),
    /// A context that is just one element.
    AnyElement,
    /// An object or exception of this class, or of one that inherits from it.
    Class(Class),
    /// A value whose class is declared in Kotlin.
    Instance,
    /// A value with no instance in it, which the evaluator can print and compare alone.
    Plain,
    /// An atomic.
    Cell,
    Job,
    CompletableJob,
    Deferred,
    CompletableDeferred,
    CoroutineScope,
    /// A list of this shape.
    Shape(Shape),
}

impl Test {
    pub(super) fn passes(self, value: &Value, classes: &Classes) -> Result<bool, Trouble> {
        use JobKind::{Async, Completable, CompletableDeferred, Coroutine};
        Ok(match (self, value) {
            (Test::Unset, Value::Unset)
            | (Test::Null, Value::Null)
            | (Test::Unit, Value::Unit)
            | (Test::Boolean, Value::Bool(_))
            | (Test::Int | Test::Number, Value::Int(_))
            | (Test::Long | Test::Number, Value::Long(_))
            | (Test::Double | Test::Number, Value::Double(_))
            | (Test::Char, Value::Char(_))
            | (Test::String, Value::Text(_))
            | (Test::Duration, Value::Duration(_))
            | (Test::Lambda, Value::Closure(_))
            | (Test::Cell, Value::Cell(_))
            | (Test::MutableList, Value::MutableList(_))
            | (Test::CoroutineContext, Value::Context(_) | Value::Job(_)) => true,
            // An `AtomicInteger` is a `Number`, an `AtomicReference` is not, and both are cells.
            (Test::Number, Value::Cell(_)) => {
                return Err(Trouble::Refused("`is Number` on an atomic is not supported".into()));
            }
            (Test::AnyElement, _) => value.as_context().is_ok_and(|it| it.elements().len() == 1),
            (Test::Element(key), _) => value.as_element().is_some_and(|it| it.key() == key),
            (Test::Class(class), _) => value.class().is_some_and(|own| classes.is_a(own, class)),
            (Test::Instance, _) => value.is_instance(),
            (Test::Plain, _) => value.is_plain(),
            (Test::Job, Value::Job(_)) | (Test::CoroutineScope, Value::Scope(_)) => true,
            (Test::Job, _) => value.as_element().is_some_and(|element| element.key() == Key::Job),
            (Test::CompletableJob, Value::Job(job)) => job.kind == Completable,
            (Test::Deferred, Value::Job(job)) => matches!(job.kind, Async | CompletableDeferred),
            (Test::CompletableDeferred, Value::Job(job)) => job.kind == CompletableDeferred,
            (Test::CoroutineScope, Value::Job(job)) => matches!(job.kind, Async | Coroutine),
            (Test::Shape(shape), Value::List(list)) => list.shape == shape,
            (Test::Shape(shape), Value::MutableList(_)) => shape == Shape::List,
            (Test::Shape(shape), Value::Array(_)) => shape == Shape::Array,
            _ => false,
        })
    }
}
