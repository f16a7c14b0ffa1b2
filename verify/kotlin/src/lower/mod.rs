//! Turns syntax into the evaluator's tree, with every name resolved.
//!
//! Kotlin picks overloads and implicit receivers by static type, so this infers types too. It checks
//! them no further than that choice needs. Each call of the prelude is expanded in place, under the
//! call's own position, so that a fault or a wait always points into the program.

mod blocking;
mod builtin;
mod call;
mod cast;
mod catalogue;
mod class;
mod control;
mod expression;
mod function;
mod hierarchy;
mod infer;
mod lambda;
mod refusal;
mod resolve;
mod scope;
mod smart_cast;
mod types;
mod variable;

use std::collections::HashSet;

use jobtree_eval::tree::{Kind, Label, Primitive, Term, Test, Tree, Variable};
use jobtree_eval::{Fault, Position, Value};

use super::entry::Unit;
use super::syntax::Statement;
use catalogue::Catalogue;
use hierarchy::Hierarchy;
use scope::Scope;
use types::Type;

type Lowering<T> = Result<T, Fault>;
type Statements = Vec<(Option<Variable>, Term)>;

/// A term with its static type.
struct Typed<'a> {
    term: Term,
    ty: Type<'a>,
}

#[derive(Default)]
struct Lowerer<'a> {
    hierarchy: Hierarchy<'a>,
    catalogue: Catalogue<'a>,
    scope: Scope<'a>,
    blocking: blocking::Calls,
    mutable: HashSet<Variable>,
    shared: HashSet<Variable>,
    /// The last number given to a variable, label or frame.
    numbered: u32,
    depth: usize,
    /// The expressions lowered and the overloads tried so far.
    work: usize,
    /// What the program turns out to need.
    needs: Extras,
    /// What this lowering gives it.
    extras: Extras,
}

/// Run-time checks that would slow most programs. A program that needs one is lowered again with it.
#[derive(Clone, Copy, Default, PartialEq)]
struct Extras {
    /// Each use of a name checks its value, as the program has an unchecked cast.
    checked_uses: bool,
    /// Each lambda gets an identity, as the program looks for one in a list.
    lambda_identities: bool,
}

pub fn program<'a>(prelude: &'a [Statement<'a>], unit: &'a Unit<'a>) -> Lowering<Tree> {
    let lower = |extras| {
        let mut lowerer = Lowerer { extras, ..Lowerer::default() };
        lowerer.declare_prelude(prelude)?;
        lowerer.declare_program(unit)?;
        lowerer.define_all()?;
        Ok((lowerer.expression(&unit.start)?.term, lowerer))
    };
    let (mut start, mut lowerer) = lower(Extras::default())?;
    if lowerer.needs != lowerer.extras {
        (start, lowerer) = lower(lowerer.needs)?;
    }
    lowerer.blocking.check()?;
    let Catalogue { functions, globals, .. } = lowerer.catalogue;
    let functions = functions.into_iter().map(|(_, function)| function.finished()).collect();
    let main =
        block(globals.into_iter().map(|(_, define)| (None, define.finished())).collect(), start);
    Ok(Tree { functions, main, shared: lowerer.shared, classes: lowerer.hierarchy.classes })
}

impl<'a> Lowerer<'a> {
    fn number(&mut self) -> u32 {
        self.numbered += 1;
        self.numbered
    }

    fn variable(&mut self) -> Variable {
        Variable(self.number())
    }

    fn label(&mut self) -> Label {
        Label(self.number())
    }

    /// Where the program is, when the code being lowered is at `at`.
    fn locate(&self, at: Position) -> Position {
        self.scope.site.unwrap_or(at)
    }

    /// Lowers something that sees nothing of the present scope.
    fn within<T>(&mut self, scope: Scope<'a>, lower: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.scope, scope);
        let lowered = lower(self);
        self.scope = outer;
        lowered
    }

    /// Lowers something whose declarations end with it.
    fn scoped<T>(&mut self, lower: impl FnOnce(&mut Self) -> T) -> T {
        let mark = self.scope.mark();
        let lowered = lower(self);
        self.scope.restore(mark);
        lowered
    }
}

impl<'a> Typed<'a> {
    fn new(at: Position, kind: Kind, ty: Type<'a>) -> Typed<'a> {
        Typed { term: Term { at, kind }, ty }
    }

    fn unit(at: Position) -> Typed<'a> {
        Typed { term: constant(at, Value::Unit), ty: Type::named("Unit") }
    }

    fn boolean(term: Term) -> Typed<'a> {
        Typed { term, ty: Type::named("Boolean") }
    }

    /// Evaluates the term, and gives `Unit`.
    fn dropped(self) -> Typed<'a> {
        if self.ty.is_unit() {
            self
        } else {
            Typed::unit(self.term.at).after(vec![(None, self.term)])
        }
    }

    fn after(self, statements: Statements) -> Typed<'a> {
        Typed { term: block(statements, self.term), ty: self.ty }
    }

    /// Stops the program where Kotlin's answer depends on the order in which it infers types.
    fn of_doubtful_width(self) -> Typed<'a> {
        let why = "cannot tell whether this integer literal is an Int or a Long: \
                   write it with `L`, or declare the type";
        let stop = refuse(self.term.at, why);
        Typed { term: block(vec![(None, self.term)], stop), ty: self.ty }
    }

    /// The term, with an `Int` widened if a `Long` is wanted.
    fn into(self, wanted: &Type<'a>) -> Term {
        if self.ty.should_be_long(wanted) {
            return self.of_doubtful_width().term;
        }
        if !wanted.is("Long") || self.ty.is("Long") || *self.ty.non_null() == Type::Nothing {
            return self.term;
        }
        match self.term.kind {
            Kind::Constant(Value::Int(value)) => constant(self.term.at, Value::Long(value.into())),
            _ => primitive(self.term.at, Primitive::Widen, [self.term]),
        }
    }
}

fn constant(at: Position, value: Value) -> Term {
    Term { at, kind: Kind::Constant(value) }
}

fn primitive(at: Position, primitive: Primitive, operands: impl Into<Vec<Term>>) -> Term {
    Term { at, kind: Kind::Primitive(primitive, operands.into()) }
}

fn passes(test: Test, tested: Term) -> Term {
    primitive(tested.at, Primitive::Is(test), [tested])
}

fn branch(condition: Term, then: Term, otherwise: Term) -> Term {
    Term { at: condition.at, kind: Kind::If(Box::new([condition, then, otherwise])) }
}

fn block(statements: Statements, last: Term) -> Term {
    match statements.first() {
        Some((_, first)) => Term { at: first.at, kind: Kind::Block(statements, last.into()) },
        None => last,
    }
}

/// Stops the program, if it gets here.
fn refuse(at: Position, why: &str) -> Term {
    primitive(at, Primitive::Refuse, [constant(at, Value::text(why))])
}
