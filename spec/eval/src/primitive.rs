//! What a program computes without its host.

use super::equality::{compare, compare_to, equal, same};
use super::list::SLOT;
use super::type_test::Test;
use super::{
    Cell, Class, Closure, Context, Element, List, Own, Program, Shape, Trouble, Value, address,
    format, number, object,
};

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
    And,
    Or,
    Xor,
    ShiftLeft,
    ShiftRight,
    UnsignedShiftRight,
    SquareRoot,
    Floor,
    /// `pow`, where the result is exact. JVMs differ in the last bit of any other.
    Power,
    Negate,
    Not,
    Equal,
    Same,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
    CompareTo,
    /// `hashCode` of a number, `Char`, `Boolean`, string or null.
    Hash,
    /// The same, with a stand-in where the JVM would use an address. Only a map may see it.
    KeyHash,
    Is(Test),
    /// `!!`
    NotNull,
    /// Makes an `Int` a `Long`, and leaves any other value alone.
    Widen,
    ToInt,
    ToDouble,
    ToChar,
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
    /// From an index on: where a string has this part, or where a list has an object whose first
    /// field is this value. It is -1 if there is none.
    IndexOf,
    Concatenate,
    /// The first list's elements that the second lacks.
    Without,
    Sorted,
    /// Joins a list of strings with a separator.
    JoinTexts,
    /// The part of a string between two indices that are in bounds.
    Substring,
    /// The parts of a string between the occurrences of a separator that is not empty.
    Split,
    /// The list of a string's `Char`s.
    Characters,
    /// The string of a list of `Char`s.
    Spell,
    /// `String.format`, of a pattern and a list of numbers, strings and the like.
    Format,
    /// The `Double` that a string stands for, or null.
    ParseDouble,
    StartsWith,
    EndsWith,
    Uppercase,
    Lowercase,
    /// Marks a cell as a `MutableList`.
    MutableList,
    Message,
    /// Marks a cell as an array.
    Array,
    /// A field of an instance of this class.
    Field(Class, u32),
    /// The first field of any instance.
    FirstField,
    /// An object that is being built, with the other operands in front of its fields.
    AddFields,
    /// The [`Shape::Class`] of an object or exception.
    ClassOf,
    /// Marks a lambda as a function reference.
    Reference,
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
    /// The lambda of a `CoroutineExceptionHandler`.
    HandlerOf,
    /// A context of one instance, from the parts of an [`Own`].
    NewOwn,
    /// The key of an element that is no instance.
    KeyOf,
    /// Runs a nested body for an owner: a closure, or a rest. See `machine/nested.rs`.
    Continue,
    /// Leaves the innermost nested body, with a note for the code that ran it.
    SetAside,
    /// The owner of the innermost nested body, or null.
    Owner,
    /// How many calls the innermost nested body has open.
    CallDepth,
    /// A scope with exactly this context.
    ToScope,
    /// Stops the program with this text, where going on would be a guess.
    Refuse,
}

impl Primitive {
    /// The cell that must be read first, if it looks inside the operand at this index.
    pub(super) fn looks_into(self, operand: &Value, index: usize) -> Option<Cell> {
        use Primitive::*;
        let (Value::MutableList(cell) | Value::Array(cell)) = *operand else { return None };
        let looks = match self {
            Equal => matches!(operand, Value::MutableList(_)),
            Contains => index == 0 || matches!(operand, Value::MutableList(_)),
            Reshape(_) | Size | At | Changes | Concatenate | Without | Sorted | IndexOf | Spell => {
                true
            }
            _ => false,
        };
        looks.then_some(cell)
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
            (And | Or | Xor | ShiftLeft | ShiftRight | UnsignedShiftRight, [left, right]) => {
                self.on_bits(left, right)?
            }
            (Negate | ToInt | ToLong | ToDouble | ToChar | SquareRoot | Floor, [number]) => {
                self.on_number(number)?
            }
            (Power, [base, exponent]) => number::power(base.as_double()?, exponent.as_double()?)?,
            (ToDuration, [count, unit]) => number::duration(count, unit.as_long()?)?,
            (Not, [value]) => Value::Bool(!value.as_bool()?),
            (Equal, [left, right]) => Value::Bool(equal(left, right, fuel)?),
            (Same, [left, right]) => Value::Bool(same(left, right)?),
            (Less | LessOrEqual | Greater | GreaterOrEqual, [left, right]) => {
                let order = match (left, right) {
                    (Value::Double(_), _) | (_, Value::Double(_)) => {
                        left.as_double()?.partial_cmp(&right.as_double()?)
                    }
                    _ => Some(compare(left, right, fuel)?),
                };
                Value::Bool(order.is_some_and(|order| match self {
                    Less => order.is_lt(),
                    LessOrEqual => order.is_le(),
                    Greater => order.is_gt(),
                    _ => order.is_ge(),
                }))
            }
            (CompareTo, [left, right]) => Value::Int(compare_to(left, right, fuel)?),
            (Hash, [value]) => Value::Int(object::hash_code(value, fuel)?),
            (KeyHash, [value]) => Value::Int(object::key_hash(value, fuel)?),
            (Is(test), [value]) => Value::Bool(test.passes(value, classes)?),
            (NotNull, [value]) => {
                value.non_null().ok_or(Trouble::Throw(Class::NULL_POINTER, None))?.clone()
            }
            (Widen, [Value::Int(value)]) => Value::Long((*value).into()),
            (Widen, [value]) => value.clone(),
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
            (MutableList, [Value::Cell(cell)]) => Value::MutableList(*cell),
            (Message, [thrown]) => {
                thrown.as_exception()?.details.message.clone().map_or(Value::Null, Value::Text)
            }
            (Array, [Value::Cell(cell)]) => Value::Array(*cell),
            (Field(class, index), [owner]) => owner.field(class, index, classes)?.clone(),
            (FirstField, [owner]) => owner.first_field().cloned().unwrap_or(Value::Null),
            (AddFields, [Value::Object(object), fields @ ..]) => {
                Value::Object(object.with_first(fields, program)?)
            }
            (ClassOf, [value]) => object::class_of(value, classes)?,
            (Reference, [Value::Closure(closure)]) => {
                Value::Closure(Closure { identity: Closure::REFERENCE, ..closure.clone() })
            }
            (Format, [pattern, values]) => {
                format::format(pattern.as_text()?, values.as_list()?.items(), program, fuel)?
            }
            (Lookup, [context, key]) => {
                context.as_context()?.under(key).cloned().map_or(Value::Null, Value::from)
            }
            (MinusKey, [context, key]) => context
                .as_context()?
                .elements()
                .iter()
                .filter(|kept| !kept.is_under(key))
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
            (HandlerOf, [value]) => match value.as_element() {
                Some(Element::Handler(handler)) => Value::Closure(handler.clone()),
                _ => return Err(value.is_not("a CoroutineExceptionHandler")),
            },
            (NewOwn, parts) => {
                program.reserve(SLOT * (parts.len() + 6))?;
                let own = Own(List::new(Shape::Opaque, parts.to_vec())?);
                Value::Context(Context::from_iter([Element::Own(own)]))
            }
            (KeyOf, [value]) => match value.as_context()?.elements() {
                [element] => element.program_key(),
                _ => return Err(value.is_not("an element of a context")),
            },
            (ToScope, [context]) => Value::Scope(context.as_context()?),
            (Refuse, [why]) => return Err(Trouble::Refused(address::shown(why.as_text()?).into())),
            (_, [Value::Text(text), rest @ ..]) => self.on_text(text, rest, program, fuel)?,
            (_, [Value::List(list), rest @ ..]) => self.on_list(list, rest, program, fuel)?,
            _ => return Err(wrong_operands(operands)),
        })
    }
}

pub(super) fn wrong_operands(operands: &[Value]) -> Trouble {
    let kinds: Vec<&str> = operands.iter().map(Value::kind).collect();
    Trouble::Refused(format!("this cannot be applied to {}", kinds.join(" and ")))
}
