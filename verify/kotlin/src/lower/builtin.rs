//! The evaluator's operations, primitives and constants, as the prelude calls them.
//!
//! The prelude quotes a Rust item as a name: `` `Operation::Print`(text) ``. A body that is only such
//! a name passes on its function's receiver and parameters. `build.rs` hands each of these names to
//! the Rust compiler, so one that is misspelt does not compile.

use jobtree_eval::tree::{Kind, Operation, Primitive, Term, Test};
use jobtree_eval::{
    Builder, Context, Dispatcher, Element, Entry, Flag, Key, NewJob, Position, Shape, Start, Value,
};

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
        if let Builtin::Special(Special::NameOfType) = builtin {
            let name = match self.type_of(&used.types[0])? {
                Type::Exception(class) => self.hierarchy.classes.name(class),
                _ => "",
            };
            let name = Kind::Constant(Value::text(name));
            return Ok(Some(Typed::new(at, name, Type::named("String"))));
        }
        let operands =
            used.arguments.iter().flatten().map(|it| Ok(self.expression(&it.value)?.term));
        let operands = operands.collect::<Lowering<_>>()?;
        Ok(Some(Typed { term: self.builtin(at, builtin, operands), ty: Type::Unknown }))
    }

    pub(super) fn builtin(
        &mut self,
        at: Position,
        builtin: Builtin,
        mut operands: Vec<Term>,
    ) -> Term {
        if let Builtin::Operation(Operation::Enter(_) | Operation::EnterTest) = builtin {
            self.blocking.note_entry(self.scope.place, at);
        }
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
            Builtin::Special(Special::NameOfType) => unreachable!("the prelude gives it a type"),
        };
        Term { at, kind }
    }
}
