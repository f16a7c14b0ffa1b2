//! Turns syntax into the evaluator's tree, with every name resolved.
//!
//! Kotlin picks overloads and implicit receivers by static type, so this infers types too. It checks
//! them no further than that choice needs. Most calls of the prelude are expanded in place, under
//! the call's own position. The rest of its code stands at [`Position::LIBRARY`]. Either way, a fault or a
//! wait points into the program.

mod assign;
mod builtin;
mod call;
mod cast;
mod catalogue;
mod class;
mod class_scope;
mod constructor;
mod control;
mod convention;
mod declare;
mod dispatch;
mod enter;
mod expression;
mod function;
mod hierarchy;
mod infer;
mod jump;
mod lambda;
mod layout;
mod missing;
mod native;
mod operator;
mod overload;
mod property;
mod reference;
mod refusal;
mod resolve;
mod scope;
mod smart_cast;
mod statics;
mod type_name;
mod types;
mod variable;
#[cfg(test)]
pub mod whole_prelude;

use std::collections::HashSet;

use jobtree_eval::tree::{self, Kind, Label, Operation, Primitive, Term, Test, Tree, Variable};
use jobtree_eval::{Classes, Fault, Position, Value};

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
    classes: Classes,
    failures: missing::Failures,
    /// How many types the program has declared.
    types: usize,
    scope: Scope<'a>,
    /// For a variable whose type has unknown arguments, what each call of a member has shown of them.
    observed: Vec<(Variable, Type<'a>)>,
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
        let main = lowerer.whole_program(prelude, unit);
        lowerer.unless_refused(main, &unit.mentions).map(|main| (main, lowerer))
    };
    let (mut main, mut lowerer) = lower(Extras::default())?;
    if lowerer.needs != lowerer.extras {
        (main, lowerer) = lower(lowerer.needs)?;
    }
    let unreached = || tree::Function {
        itself: None,
        parameters: Vec::new(),
        body: constant(Position::LIBRARY, Value::Unit),
    };
    let functions = lowerer
        .catalogue
        .functions
        .iter_mut()
        .map(|it| it.progress.take().unwrap_or_else(unreached))
        .collect();
    Ok(Tree { functions, main, shared: lowerer.shared, classes: lowerer.classes })
}

impl<'a> Lowerer<'a> {
    /// Lowers all of the program, and what it reaches of the prelude. Gives the code of the main thread.
    fn whole_program(
        &mut self,
        prelude: &'a [Statement<'a>],
        unit: &'a Unit<'a>,
    ) -> Lowering<Term> {
        self.declare_built_in_exceptions();
        self.declare_file(prelude, true, "")?;
        self.catalogue.imports = &unit.imports;
        self.declare_file(&unit.declarations, false, &unit.package)?;
        let mut globals = Vec::new();
        for index in 0..self.catalogue.properties.len() {
            globals.extend(self.going_on(|it| it.define_global(index))?.flatten());
        }
        for index in 0..self.catalogue.functions.len() {
            if !self.catalogue.functions[index].home.in_prelude {
                self.going_on(|it| it.result_type(index))?;
            }
        }
        let start = self.expression(&unit.start)?.term;
        while self.link_methods()? || !self.catalogue.required.is_empty() {
            while let Some(index) = self.catalogue.required.pop() {
                self.result_type(index)?;
            }
        }
        let first = std::mem::take(&mut self.catalogue.preparations).into_iter().chain(globals);
        Ok(block(first.map(|term| (None, term)).collect(), start))
    }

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

fn get(at: Position, variable: Variable) -> Term {
    Term { at, kind: Kind::Get(variable) }
}

fn ask(at: Position, operation: Operation, operands: impl Into<Vec<Term>>) -> Term {
    Term { at, kind: Kind::Ask(operation, operands.into()) }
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
