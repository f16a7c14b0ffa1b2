//! What a program computes without its host.

use super::equality::{compare, equal, position, same};
use super::list::{SLOT, check_length};
use super::{
    Class, Classes, Closure, Context, Element, JobKind, Key, List, Program, Shape, Trouble, Value,
    address,
};
use std::cmp::Ordering;
use std::collections::HashSet;

/// A pure function of values. The wrong kind of operand stops the program.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(
    missing_docs,
    reason = "the undocumented ones are Kotlin's operators and members of those names"
)]
pub enum Primitive {
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
    Negate,
    Not,
    Equal,
    Same,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
    Is(Test),
    /// `!!`
    NotNull,
    /// Makes an `Int` a `Long`, and leaves any other value alone.
    Widen,
    ToInt,
    /// A `Long`, from a number or a duration's milliseconds.
    ToLong,
    /// A duration, from a count and the milliseconds in its unit.
    ToDuration,
    /// Gathers the operands.
    Make(Shape),
    /// Gives the elements of a list, array or range another shape.
    Reshape(Shape),
    /// One part of a pair, result, range or library object.
    Part,
    /// The length of a string or list.
    Size,
    /// An element, by an index that is in bounds. A loop also gives the list's `Changes` at its start.
    At,
    /// How often a mutable list has gained or lost elements.
    Changes,
    /// Whether a string, list or range has this in it.
    Contains,
    Concatenate,
    /// The first list's elements that the second lacks.
    Without,
    Sorted,
    /// Joins a list of strings with a separator.
    JoinTexts,
    StartsWith,
    EndsWith,
    Uppercase,
    Lowercase,
    /// Marks a cell as a `MutableList`.
    MutableList,
    Message,
    /// A property of a declared exception class.
    Field(u32),
    ClassName,
    SimpleClassName,
    /// `context[key]`
    Lookup,
    MinusKey,
    /// A context's elements, as a list.
    Elements,
    /// `CoroutineName(text)`
    NewName,
    /// `CoroutineName.name`
    NameOf,
    /// Makes a new cell the identity of a lambda.
    Identify,
    /// `CoroutineExceptionHandler(lambda)`
    NewHandler,
    /// A scope with exactly this context.
    ToScope,
    /// Stops the program with this text, where going on would be a guess.
    Refuse,
}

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
    Duration,
    String,
    Lambda,
    MutableList,
    CoroutineContext,
    /// A context that is just the element under this key.
    Element(Key),
    Exception(Class),
    Job,
    CompletableJob,
    Deferred,
    CompletableDeferred,
    CoroutineScope,
    /// A list of this shape.
    Shape(Shape),
}

impl Primitive {
    /// Whether it looks inside its operands, so that a mutable list must be read first.
    pub(super) fn reads_lists(self) -> bool {
        use Primitive::*;
        matches!(
            self,
            Equal | Reshape(_) | Size | At | Changes | Contains | Concatenate | Without | Sorted
        )
    }

    pub(super) fn apply(
        self,
        operands: &[Value],
        program: &Program,
        fuel: &mut u64,
    ) -> Result<Value, Trouble> {
        use Primitive::*;
        let classes = &program.classes;
        Ok(match (self, operands) {
            (Add | Subtract | Multiply | Divide | Remainder, [left, right]) => {
                self.arithmetic(left, right)?
            }
            (Negate, [Value::Duration(millis)]) => finite(millis.checked_neg())?,
            (Negate, [number]) => Subtract.arithmetic(&Value::Int(0), number)?,
            (Not, [value]) => Value::Bool(!value.as_bool()?),
            (Equal, [left, right]) => Value::Bool(equal(left, right, fuel)?),
            (Same, [left, right]) => Value::Bool(same(left, right)?),
            (Less, [left, right]) => Value::Bool(compare(left, right, fuel)?.is_lt()),
            (LessOrEqual, [left, right]) => Value::Bool(compare(left, right, fuel)?.is_le()),
            (Greater, [left, right]) => Value::Bool(compare(left, right, fuel)?.is_gt()),
            (GreaterOrEqual, [left, right]) => Value::Bool(compare(left, right, fuel)?.is_ge()),
            (Is(test), [value]) => Value::Bool(test.passes(value, classes)),
            (NotNull, [value]) => {
                value.non_null().ok_or(Trouble::Throw(Class::NULL_POINTER, None))?.clone()
            }
            (Widen, [Value::Int(value)]) => Value::Long((*value).into()),
            (Widen, [value]) => value.clone(),
            (ToInt, [number]) => Value::Int(number.as_long()? as i32),
            (ToLong, [Value::Duration(millis)]) => Value::Long(*millis),
            (ToLong, [number]) => Value::Long(number.as_long()?),
            (ToDuration, [count, unit]) => finite(count.as_long()?.checked_mul(unit.as_long()?))?,
            (Make(shape), items) => {
                program.reserve(SLOT * (items.len() + 3))?;
                Value::List(List::new(shape, items.to_vec())?)
            }
            (Part, [whole, index]) => whole
                .as_list()?
                .items()
                .get(index.as_int()? as usize)
                .cloned()
                .unwrap_or(Value::Null),
            (Size, [Value::List(list)]) => {
                Value::Int(i32::try_from(length(list)?).unwrap_or(i32::MAX))
            }
            (At, [list, index]) => element(list.as_list()?, index.as_int()? as usize)?,
            (At, [list, index, changes])
                if list.as_list()?.changes as i32 == changes.as_int()? =>
            {
                element(list.as_list()?, index.as_int()? as usize)?
            }
            (At, [_, _, _]) => return Err(Trouble::Throw(Class::CONCURRENT_MODIFICATION, None)),
            (Changes, [list]) => Value::Int(list.as_list()?.changes as i32),
            (MutableList, [Value::Cell(cell)]) => Value::MutableList(*cell),
            (Message, [thrown]) => {
                thrown.as_exception()?.details.message.clone().map_or(Value::Null, Value::Text)
            }
            (Field(index), [thrown]) => {
                let fields = thrown.as_exception()?.details.fields.as_ref();
                let field = fields.and_then(|fields| fields.items().get(index as usize));
                field.ok_or_else(|| thrown.is_not("an exception with this property"))?.clone()
            }
            (ClassName, [thrown]) => {
                Value::text(classes.name(thrown.as_exception()?.details.class))
            }
            (SimpleClassName, [thrown]) => {
                Value::text(classes.simple_name(thrown.as_exception()?.details.class))
            }
            (Lookup, [context, Value::Key(key)]) => {
                context.as_context()?.get(*key).cloned().map_or(Value::Null, Value::from)
            }
            (MinusKey, [context, Value::Key(key)]) => context
                .as_context()?
                .elements()
                .iter()
                .filter(|kept| kept.key() != *key)
                .cloned()
                .collect::<Context>()
                .into(),
            (Elements, [context]) => {
                Value::list(context.as_context()?.elements().iter().cloned().map(Value::from))
            }
            (NewName, [name]) => Element::Name(name.as_text()?.clone()).into(),
            (NameOf, [value]) => match value.as_element() {
                Some(Element::Name(name)) => Value::Text(name.clone()),
                _ => return Err(value.is_not("a CoroutineName")),
            },
            (Identify, [Value::Closure(closure), Value::Cell(cell)]) => {
                Value::Closure(Closure { identity: Some(*cell), ..closure.clone() })
            }
            (NewHandler, [handler]) => Element::Handler(handler.as_closure()?.clone()).into(),
            (ToScope, [context]) => Value::Scope(context.as_context()?),
            (Refuse, [why]) => return Err(Trouble::Refused(address::shown(why.as_text()?).into())),
            (_, [Value::Text(text), rest @ ..]) => self.on_text(text, rest, program, fuel)?,
            (_, [Value::List(list), rest @ ..]) => self.on_list(list, rest, program, fuel)?,
            _ => return Err(wrong_operands(operands)),
        })
    }

    fn arithmetic(self, left: &Value, right: &Value) -> Result<Value, Trouble> {
        use Primitive::*;
        match (self, left, right) {
            (_, Value::Duration(i64::MAX), _) | (_, _, Value::Duration(i64::MAX)) => {
                return finite(None);
            }
            (Add, Value::Duration(left), Value::Duration(right)) => {
                return finite(left.checked_add(*right));
            }
            (Subtract, Value::Duration(left), Value::Duration(right)) => {
                return finite(left.checked_sub(*right));
            }
            (Multiply, Value::Duration(millis), times) => {
                return finite(millis.checked_mul(times.as_long()?));
            }
            _ => {}
        }
        let (a, b) = (left.as_long()?, right.as_long()?);
        let result = match self {
            Add => a.wrapping_add(b),
            Subtract => a.wrapping_sub(b),
            Multiply => a.wrapping_mul(b),
            _ if b == 0 => {
                return Err(Trouble::Throw(Class::ARITHMETIC, Some("/ by zero".to_owned())));
            }
            Divide => a.wrapping_div(b),
            _ => a.wrapping_rem(b),
        };
        Ok(if let (Value::Int(_), Value::Int(_)) = (left, right) {
            Value::Int(result as i32)
        } else {
            Value::Long(result)
        })
    }

    fn on_text(
        self,
        text: &str,
        rest: &[Value],
        program: &Program,
        fuel: &mut u64,
    ) -> Result<Value, Trouble> {
        let recased = |recase: fn(&str) -> String| {
            program.reserve(2 * text.len())?;
            let text = recase(text);
            check_length(text.len()).map(|()| Value::text(&text))
        };
        *fuel = fuel.saturating_sub(text.len() as u64 / 4);
        Ok(match (self, rest) {
            (Primitive::Size, []) => {
                Value::Int(address::known(text)?.encode_utf16().count() as i32)
            }
            (Primitive::Contains, [part]) => Value::Bool(address::contains(text, part.as_text()?)?),
            (Primitive::StartsWith, [part]) => {
                Value::Bool(address::starts_with(text, part.as_text()?)?)
            }
            (Primitive::EndsWith, [part]) => {
                Value::Bool(address::ends_with(text, part.as_text()?)?)
            }
            (Primitive::Uppercase, []) => recased(str::to_uppercase)?,
            (Primitive::Lowercase, []) => recased(str::to_lowercase)?,
            _ => return Err(Value::text("").is_not("a List")),
        })
    }

    fn on_list(
        self,
        list: &List,
        rest: &[Value],
        program: &Program,
        fuel: &mut u64,
    ) -> Result<Value, Trouble> {
        let (shape, items) = match (self, rest) {
            (Primitive::Contains, [wanted]) => {
                return contains(list, wanted, fuel).map(Value::Bool);
            }
            (Primitive::JoinTexts, [separator]) => {
                return join(&elements(&[list], program, fuel)?, separator, program, fuel);
            }
            (Primitive::Reshape(shape), []) => (shape, elements(&[list], program, fuel)?),
            (Primitive::Concatenate, others) => {
                let lists = [Ok(list)].into_iter().chain(others.iter().map(Value::as_list));
                (Shape::List, elements(&lists.collect::<Result<Vec<_>, _>>()?, program, fuel)?)
            }
            (Primitive::Without, [other]) => {
                let unwanted =
                    HashSet::<_>::from_iter(elements(&[other.as_list()?], program, fuel)?);
                let mut items = elements(&[list], program, fuel)?;
                items.retain(|item| !unwanted.contains(item));
                (Shape::List, items)
            }
            (Primitive::Sorted, []) => {
                let mut items = elements(&[list], program, fuel)?;
                // Being comparable is an equivalence, so one pass shows that the sort cannot fail.
                items.iter().try_for_each(|item| compare(&items[0], item, fuel).map(drop))?;
                items.sort_unstable_by(|a, b| compare(a, b, fuel).unwrap_or(Ordering::Equal));
                (Shape::List, items)
            }
            _ => return Err(Value::List(list.clone()).is_not("a String")),
        };
        List::new(shape, items).map(Value::List)
    }
}

fn contains(list: &List, wanted: &Value, fuel: &mut u64) -> Result<bool, Trouble> {
    let length = length(list)?;
    if list.shape != Shape::Range {
        return Ok(position(list.items(), wanted, fuel)?.is_some());
    }
    let (Value::Int(_) | Value::Long(_)) = wanted else { return Ok(false) };
    let [first, last, step] = bounds(list)?;
    let offset = i128::from(wanted.as_long()?) - first;
    Ok(length > 0 && offset % step == 0 && (0..=(last - first) / step).contains(&(offset / step)))
}

fn join(
    texts: &[Value],
    separator: &Value,
    program: &Program,
    fuel: &mut u64,
) -> Result<Value, Trouble> {
    let separator = separator.as_text()?;
    let size = texts.iter().map(|text| text.text_size() + separator.len()).sum();
    *fuel = fuel.saturating_sub(size as u64 / 16);
    check_length(size)?;
    program.reserve(2 * size)?;
    let mut joined = String::with_capacity(size);
    for (index, text) in texts.iter().enumerate() {
        joined += if index > 0 { separator } else { "" };
        joined += text.as_text()?;
    }
    Ok(Value::text(&joined))
}

impl Test {
    fn passes(self, value: &Value, classes: &Classes) -> bool {
        use JobKind::{Async, Completable, CompletableDeferred, Coroutine};
        match (self, value) {
            (Test::Unset, Value::Unset)
            | (Test::Null, Value::Null)
            | (Test::Unit, Value::Unit)
            | (Test::Boolean, Value::Bool(_)) => true,
            (Test::Int, Value::Int(_))
            | (Test::Long, Value::Long(_))
            | (Test::String, Value::Text(_)) => true,
            (Test::Duration, Value::Duration(_))
            | (Test::Lambda, Value::Closure(_))
            | (Test::MutableList, Value::MutableList(_))
            | (Test::CoroutineContext, Value::Context(_) | Value::Job(_)) => true,
            (Test::Element(key), _) => value.as_element().is_some_and(|it| it.key() == key),
            (Test::Exception(class), Value::Exception(thrown)) => {
                classes.is_a(thrown.details.class, class)
            }
            (Test::Job, Value::Job(_)) | (Test::CoroutineScope, Value::Scope(_)) => true,
            (Test::Job, _) => value.as_element().is_some_and(|element| element.key() == Key::Job),
            (Test::CompletableJob, Value::Job(job)) => job.kind == Completable,
            (Test::Deferred, Value::Job(job)) => matches!(job.kind, Async | CompletableDeferred),
            (Test::CompletableDeferred, Value::Job(job)) => job.kind == CompletableDeferred,
            (Test::CoroutineScope, Value::Job(job)) => matches!(job.kind, Async | Coroutine),
            (Test::Shape(shape), Value::List(list)) => list.shape == shape,
            (Test::Shape(shape), Value::MutableList(_)) => shape == Shape::List,
            _ => false,
        }
    }
}

pub(super) fn wrong_operands(operands: &[Value]) -> Trouble {
    let kinds: Vec<&str> = operands.iter().map(Value::kind).collect();
    Trouble::Refused(format!("this cannot be applied to {}", kinds.join(" and ")))
}

/// Kotlin saturates durations at half of `Long`'s range. A duration beyond that is refused.
fn finite(millis: Option<i64>) -> Result<Value, Trouble> {
    let millis = millis.filter(|millis| millis.unsigned_abs() < i64::MAX as u64 / 2);
    millis
        .map(Value::Duration)
        .ok_or_else(|| Trouble::Refused("arithmetic on infinite durations is not supported".into()))
}

/// First, last and step.
pub(super) fn bounds(range: &List) -> Result<[i128; 3], Trouble> {
    let bound = |index| range.items().get(index).map_or(Ok(1), Value::as_long).map(i128::from);
    Ok([bound(0)?, bound(1)?, bound(2)?])
}

pub(super) fn length(list: &List) -> Result<usize, Trouble> {
    match list.shape {
        Shape::List | Shape::Array => Ok(list.items().len()),
        Shape::Range => {
            let [first, last, step] = bounds(list)?;
            let count = ((last - first) * step.signum())
                .checked_div_euclid(step.abs())
                .map_or(0, |steps| steps + 1);
            Ok(count.clamp(0, usize::MAX as i128) as usize)
        }
        _ => Err(Value::List(list.clone()).is_not("a List")),
    }
}

fn element(list: &List, index: usize) -> Result<Value, Trouble> {
    if index >= length(list)? {
        // The prelude checks bounds first, so another thread has shortened the list since.
        return Err(Trouble::Throw(Class::CONCURRENT_MODIFICATION, None));
    }
    if list.shape != Shape::Range {
        return Ok(list.items()[index].clone());
    }
    let [first, _, step] = bounds(list)?;
    let value = first + step * index as i128;
    Ok(if is_long(list) { Value::Long(value as i64) } else { Value::Int(value as i32) })
}

pub(super) fn is_long(range: &List) -> bool {
    range.items().iter().any(|bound| matches!(bound, Value::Long(_)))
}

/// The elements of all these lists, arrays or ranges.
fn elements(lists: &[&List], program: &Program, fuel: &mut u64) -> Result<Vec<Value>, Trouble> {
    let total = lists.iter().try_fold(0, |sum, list| Ok(length(list)?.saturating_add(sum)))?;
    check_length(total)?;
    program.reserve(SLOT * total)?;
    *fuel = fuel.saturating_sub(total as u64 * 2);
    let mut items = Vec::with_capacity(total);
    for list in lists {
        for index in 0..length(list)? {
            items.push(element(list, index)?);
        }
    }
    Ok(items)
}
