//! Where the evaluator's own values meet instances of classes, which may print and compare in their own way.
//!
//! A value whose type rules instances out skips the tables of methods. If the type was wrong, the evaluator
//! stops the program at the instance.

use jobtree_eval::tree::{Kind, Term};
use jobtree_eval::{Position, Value};

use super::enter::{Inputs, Passed};
use super::types::Type;
use super::{Lowerer, Lowering, Typed};

/// What is known of a value before the program runs.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Known {
    Anything,
    /// It is no instance, though it may hold one.
    Native,
    /// It holds none either.
    Plain,
}

impl<'a> Lowerer<'a> {
    pub(super) fn known(&self, value: &Typed<'a>) -> Known {
        let by_term = match value.term.kind {
            Kind::Constant(Value::Object(_)) => return Known::Anything,
            Kind::Constant(_) | Kind::Text(_) => Known::Plain,
            Kind::Get(variable) => self
                .scope
                .known
                .iter()
                .find(|it| it.0 == variable)
                .map_or(Known::Anything, |it| it.1),
            _ => Known::Anything,
        };
        by_term.max(match value.ty.non_null() {
            Type::Literal | Type::PassedLiteral | Type::Function(_) => Known::Plain,
            Type::Named(name, _) => match self.class(*name) {
                class if !class.is_external || class.runtime.is_some() => Known::Anything,
                class if class.bounds.is_empty() => Known::Plain,
                _ => Known::Native,
            },
            _ => Known::Anything,
        })
    }

    /// Whether the type is a class whose operators are its own functions, and not the evaluator's.
    pub(super) fn has_own_operators(&self, ty: &Type<'a>) -> bool {
        !ty.is("Any") && ty.name().is_some_and(|name| !self.class(name).is_external)
    }

    /// A term that [`Kind::Text`] can turn into this value's `toString`.
    pub(super) fn printable(&mut self, value: Typed<'a>) -> Lowering<Term> {
        match self.known(&value) {
            Known::Plain => Ok(value.term),
            known => self.call_on_any(value.term.at, "toString", (value.term, known), None),
        }
    }

    /// Calls a member of `Any`. The receiver may be null.
    pub(super) fn call_on_any(
        &mut self,
        at: Position,
        name: &'a str,
        receiver: (Term, Known),
        argument: Option<(Term, Known)>,
    ) -> Lowering<Term> {
        let passed = Vec::from_iter(argument.map(|(term, known)| Passed::Value(term, known)));
        let member = self.member_of_any(name)?;
        self.enter(at, &member, Inputs { receiver: Some(receiver), passed, ..Inputs::default() })
    }
}
