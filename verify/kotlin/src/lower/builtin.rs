//! The evaluator's operations, primitives and constants, as the prelude calls them.
//!
//! The prelude quotes a Rust item as a name: `` `Operation::Print`(text) ``. A body that is only such
//! a name passes on its function's receiver and parameters. `build.rs` hands each of these names to
//! the Rust compiler, so one that is misspelt does not compile.

use jobtree_eval::tree::{Kind, Operation, Primitive, Term, Test};
use jobtree_eval::{
    Builder, Class, Context, Dispatcher, Element, Entry, Flag, Key, NewJob, Position, QueueCall,
    Shape, Start, Throws, Value, wording,
};

use super::native::Known;
use super::types::Type;
use super::{Lowerer, Lowering, Typed};
use crate::syntax::{Expr, Use};

/// A Rust item that the prelude names. Each variant has the name of its type.
pub enum Builtin {
    Operation(Operation),
    Primitive(Primitive),
    Value(Value),
    Special(Special),
}

/// What the prelude needs that is no call of the evaluator.
pub enum Special {
    /// Joins the `toString` of each operand.
    Text,
    /// Gives its first operand.
    Identity,
    /// Appends its second operand to the list in the `var` that is its first, in place.
    Append,
    /// The JVM's name of the exception class that is its type argument.
    NameOfType,
    /// The zero of the number type that is its type argument.
    Zero,
    /// [`Test::Instance`], which is a constant if the operand's type decides it.
    IsInstance,
    /// The same for [`Test::Plain`].
    IsPlain,
}

// Defines `quoted`, which gives the item behind a name, and the pattern `operations_in_prelude!()`.
include!(concat!(env!("OUT_DIR"), "/builtins.rs"));

/// An operation that this match lacks needs a declaration in `src/prelude/`.
const _: fn(Operation) = |operation| match operation {
    operations_in_prelude!() => {}
    // Kotlin has syntax for these, and `EnterTest` stands for the last.
    Operation::Define(_)
    | Operation::Global(_)
    | Operation::NewException(_)
    | Operation::NewDeclaredException
    | Operation::Enter(Entry::Test { .. }) => {}
};

impl Builtin {
    /// The item that this body of a prelude function consists of, if it is nothing else.
    pub fn as_whole_body(body: &Expr) -> Option<Builtin> {
        quoted(body.as_name()?)
    }
}

impl<'a> Lowerer<'a> {
    /// Lowers a use of a name, if this is the prelude and the name is that of a Rust item.
    pub(super) fn use_builtin(
        &mut self,
        at: Position,
        used: &'a Use<'a>,
    ) -> Lowering<Option<Typed<'a>>> {
        let Some(builtin) = self.scope.in_prelude.then(|| quoted(used.name)).flatten() else {
            return Ok(None);
        };
        let operands = used.arguments.iter().flatten().map(|it| self.expression(&it.value));
        let operands = operands.collect::<Lowering<Vec<_>>>()?;
        let known = operands.first().map_or(Known::Anything, |it| self.known(it));
        let argument = used.types.first().map_or(Ok(Type::Unknown), |it| self.type_of(it))?;
        let builtin = match builtin {
            Builtin::Special(Special::NameOfType) => {
                let name =
                    argument.name().and_then(|it| self.classes.name(self.class(it).runtime?));
                Builtin::Value(name.map_or(Value::Null, Value::text))
            }
            Builtin::Special(Special::Zero) if argument.is("Double") => {
                Builtin::Value(Value::double(0.0))
            }
            Builtin::Special(Special::Zero) if argument.is("Long") => {
                Builtin::Value(Value::Long(0))
            }
            Builtin::Special(Special::Zero) => Builtin::Value(Value::Int(0)),
            Builtin::Special(Special::IsInstance) if known >= Known::Native => {
                Builtin::Value(Value::Bool(false))
            }
            Builtin::Special(Special::IsInstance) => {
                Builtin::Primitive(Primitive::Is(Test::Instance))
            }
            Builtin::Special(Special::IsPlain) if known == Known::Plain => {
                Builtin::Value(Value::Bool(true))
            }
            Builtin::Special(Special::IsPlain) => Builtin::Primitive(Primitive::Is(Test::Plain)),
            other => other,
        };
        let operands = operands.into_iter().map(|it| it.term).collect();
        Ok(Some(Typed { term: self.builtin(at, builtin, operands), ty: Type::Unknown }))
    }

    pub(super) fn builtin(
        &mut self,
        at: Position,
        builtin: Builtin,
        mut operands: Vec<Term>,
    ) -> Term {
        let kind = match builtin {
            Builtin::Operation(operation) => Kind::Ask(operation, operands),
            Builtin::Primitive(primitive) => Kind::Primitive(primitive, operands),
            Builtin::Value(value) => Kind::Constant(value),
            Builtin::Special(Special::Text) => Kind::Text(operands),
            Builtin::Special(Special::Identity) => return operands.remove(0),
            Builtin::Special(Special::Append) => match operands[0].kind {
                Kind::Get(list) => Kind::Append(list, operands.remove(1).into()),
                _ => unreachable!("the prelude appends to a `var`"),
            },
            Builtin::Special(_) => unreachable!("the prelude writes out its operands"),
        };
        Term { at, kind }
    }
}
