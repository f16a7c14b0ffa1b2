//! What a program computes without its host.

use super::value::check_length;
use super::{Class, Classes, Context, Element, JobKind, Key, List, Shape, Trouble, Value};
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
    /// An element, by an index that is in bounds.
    At,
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
    String,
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
        matches!(self, Equal | Reshape(_) | Size | At | Contains | Concatenate | Without | Sorted)
    }

    pub(super) fn apply(
        self,
        operands: &[Value],
        classes: &Classes,
        fuel: &mut u64,
    ) -> Result<Value, Trouble> {
        use Primitive::*;
        Ok(match (self, operands) {
            (Add | Subtract | Multiply | Divide | Remainder, [left, right]) => {
                self.arithmetic(left, right)?
            }
            (Negate, [Value::Duration(millis)]) => finite(millis.checked_neg())?,
            (Negate, [number]) => Subtract.arithmetic(&Value::Int(0), number)?,
            (Not, [value]) => Value::Bool(!value.as_bool()?),
            (Equal, [left, right]) => Value::Bool(equal(left, right, fuel)?),
            (Same, [left, right]) => Value::Bool(same(left, right)?),
            (Less, [left, right]) => Value::Bool(compare(left, right)?.is_lt()),
            (LessOrEqual, [left, right]) => Value::Bool(compare(left, right)?.is_le()),
            (Greater, [left, right]) => Value::Bool(compare(left, right)?.is_gt()),
            (GreaterOrEqual, [left, right]) => Value::Bool(compare(left, right)?.is_ge()),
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
            (Make(shape), items) => Value::List(List::new(shape, items.to_vec())?),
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
            (NewHandler, [handler]) => Element::Handler(handler.as_closure()?.clone()).into(),
            (ToScope, [context]) => Value::Scope(context.as_context()?),
            (Refuse, [why]) => return Err(Trouble::Refused(why.as_text()?.to_string())),
            (_, [Value::Text(text), rest @ ..]) => self.on_text(text, rest, fuel)?,
            (_, [Value::List(list), rest @ ..]) => self.on_list(list, rest, fuel)?,
            _ => return Err(unfit(operands)),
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

    fn on_text(self, text: &str, rest: &[Value], fuel: &mut u64) -> Result<Value, Trouble> {
        *fuel = fuel.saturating_sub(text.len() as u64 / 4);
        Ok(match (self, rest) {
            (Primitive::Size, []) => Value::Int(text.encode_utf16().count() as i32),
            (Primitive::Contains, [part]) => Value::Bool(text.contains(&**part.as_text()?)),
            (Primitive::StartsWith, [part]) => Value::Bool(text.starts_with(&**part.as_text()?)),
            (Primitive::EndsWith, [part]) => Value::Bool(text.ends_with(&**part.as_text()?)),
            (Primitive::Uppercase, []) => Value::text(&text.to_uppercase()),
            (Primitive::Lowercase, []) => Value::text(&text.to_lowercase()),
            _ => return Err(Value::text("").is_not("a List")),
        })
    }

    fn on_list(self, list: &List, rest: &[Value], fuel: &mut u64) -> Result<Value, Trouble> {
        if let (Primitive::Contains, Shape::Range, [first, last], [value]) =
            (self, list.shape, list.items(), rest)
        {
            return Ok(Value::Bool(
                compare(first, value)?.is_le() && compare(value, last)?.is_le(),
            ));
        }
        let mut items = elements(list, fuel)?;
        let mut shape = Shape::List;
        match (self, rest) {
            (Primitive::Reshape(new), []) => shape = new,
            (Primitive::Concatenate, others) => {
                for other in others {
                    items.extend(elements(other.as_list()?, fuel)?);
                    check_length(items.len())?;
                }
            }
            (Primitive::Without, [other]) => {
                let unwanted: HashSet<Value> =
                    elements(other.as_list()?, fuel)?.into_iter().collect();
                items.retain(|item| !unwanted.contains(item));
            }
            (Primitive::Sorted, []) => {
                // Being comparable is an equivalence, so one pass shows that the sort cannot fail.
                items.iter().try_for_each(|item| compare(&items[0], item).map(drop))?;
                items.sort_by(|left, right| compare(left, right).unwrap_or(Ordering::Equal));
            }
            (Primitive::Contains, [wanted]) => {
                let found = items
                    .iter()
                    .map(|item| equal(item, wanted, fuel))
                    .find(|found| !matches!(found, Ok(false)));
                return Ok(Value::Bool(found.transpose()?.is_some()));
            }
            (Primitive::JoinTexts, [separator]) => {
                let separator = separator.as_text()?;
                let texts = items
                    .iter()
                    .map(|item| Ok(&**item.as_text()?))
                    .collect::<Result<Vec<&str>, _>>()?;
                let size = texts.iter().map(|text| text.len() + separator.len()).sum();
                *fuel = fuel.saturating_sub(size as u64 / 16);
                return check_length(size).map(|()| Value::text(&texts.join(separator)));
            }
            _ => return Err(Value::List(list.clone()).is_not("a String")),
        }
        List::new(shape, items).map(Value::List)
    }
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

pub(super) fn unfit(operands: &[Value]) -> Trouble {
    let kinds: Vec<&str> = operands.iter().map(Value::kind).collect();
    Trouble::Refused(format!("this cannot be applied to {}", kinds.join(" and ")))
}

/// Kotlin saturates durations at half of `Long`'s range. We go no further than that.
fn finite(millis: Option<i64>) -> Result<Value, Trouble> {
    let millis = millis.filter(|millis| millis.unsigned_abs() < i64::MAX as u64 / 2);
    millis
        .map(Value::Duration)
        .ok_or_else(|| Trouble::Refused("arithmetic on infinite durations is not supported".into()))
}

/// First, last and step.
fn bounds(range: &List) -> Result<[i128; 3], Trouble> {
    let bound = |index| range.items().get(index).map_or(Ok(1), Value::as_long).map(i128::from);
    Ok([bound(0)?, bound(1)?, bound(2)?])
}

fn length(list: &List) -> Result<usize, Trouble> {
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

fn is_long(range: &List) -> bool {
    range.items().iter().any(|bound| matches!(bound, Value::Long(_)))
}

fn elements(list: &List, fuel: &mut u64) -> Result<Vec<Value>, Trouble> {
    let length = length(list)?;
    check_length(length)?;
    *fuel = fuel.saturating_sub(length as u64 * 2);
    (0..length).map(|index| element(list, index)).collect()
}

fn compare(left: &Value, right: &Value) -> Result<Ordering, Trouble> {
    match (left, right) {
        (Value::Duration(left), Value::Duration(right)) => Ok(left.cmp(right)),
        (Value::Text(left), Value::Text(right)) => {
            Ok(left.encode_utf16().cmp(right.encode_utf16()))
        }
        (Value::Bool(left), Value::Bool(right)) => Ok(left.cmp(right)),
        _ => Ok(left.as_long()?.cmp(&right.as_long()?)),
    }
}

/// Kotlin's `==`.
pub(super) fn equal(left: &Value, right: &Value, fuel: &mut u64) -> Result<bool, Trouble> {
    match (left, right) {
        (Value::List(a), Value::List(b)) if [a.shape, b.shape] == [Shape::Range; 2] => {
            equal_ranges(a, b)
        }
        (Value::List(a), Value::List(b))
            if a.shape == b.shape && !matches!(a.shape, Shape::Array | Shape::Opaque) =>
        {
            // Lists that share their parts can be exponentially larger than the steps that made them.
            *fuel = fuel
                .checked_sub(a.items().len() as u64)
                .ok_or_else(|| Trouble::Limit(TOO_MUCH_TO_COMPARE.into()))?;
            let mut alike = a.items().len() == b.items().len();
            for (a, b) in a.items().iter().zip(b.items()) {
                alike = alike && equal(a, b, fuel)?;
            }
            Ok(alike)
        }
        (Value::List(a), Value::List(b)) if a.shape != b.shape => Ok(false),
        (Value::Context(a), Value::Context(b)) => Ok(a.elements().len() == b.elements().len()
            && a.elements().iter().all(|element| b.elements().contains(element))),
        (Value::MutableList(_), Value::List(_) | Value::MutableList(_))
        | (Value::List(_), Value::MutableList(_)) => Err(Trouble::Refused(
            "comparing a MutableList inside another value is not supported".into(),
        )),
        (Value::Text(a), Value::Text(b)) => {
            *fuel = fuel.saturating_sub(a.len() as u64 / 64);
            Ok(a == b)
        }
        _ => same(left, right),
    }
}

/// All empty ranges of a type are equal. A progression can equal a range proper, but not the reverse.
fn equal_ranges(left: &List, right: &List) -> Result<bool, Trouble> {
    Ok(is_long(left) == is_long(right)
        && left.items().len() >= right.items().len()
        && (bounds(left)? == bounds(right)? || (length(left)?, length(right)?) == (0, 0)))
}

const TOO_MUCH_TO_COMPARE: &str = "this comparison runs past the limit of steps";

/// Kotlin's `===`, refused where it depends on an identity that values here do not have.
fn same(left: &Value, right: &Value) -> Result<bool, Trouble> {
    let lacks_identity = match (left, right) {
        (Value::List(_), Value::List(_)) | (Value::Text(_), Value::Text(_)) => true,
        (Value::Closure(a), Value::Closure(b)) => a.function == b.function,
        (Value::Scope(a), Value::Scope(b)) => a == b && !a.elements().is_empty(),
        (Value::Context(a), Value::Context(b)) => {
            a == b && (a.elements().len() > 1 || a.get(Key::Name).is_some())
        }
        (Value::Exception(a), Value::Exception(b)) => return Ok(a.id == b.id),
        _ => false,
    };
    if lacks_identity {
        return Err(Trouble::Refused(format!("the identity of {} is not supported", left.kind())));
    }
    Ok(left == right)
}
