//! Short ways to write the evaluator's terms.

use std::cell::Cell;

use jobtree_eval::tree::{Function, Kind, Label, Primitive, Term, Test, Variable};
use jobtree_eval::{Class, Position, Shape, Value};

use crate::scenario::Id;

/// Anything that can stand where a term does. An [`Id`] stands for the job or handler that it names.
pub trait Operand {
    fn term(self) -> Term;
}

macro_rules! operands {
    ($($type:ty: |$it:ident| $term:expr;)*) => {
        $(impl Operand for $type {
            fn term(self) -> Term {
                let $it = self;
                $term
            }
        })*
    };
}

operands! {
    Term: |term| term;
    // A scenario has no source text, so all its terms have one position.
    Kind: |kind| Term { at: Position::START, kind };
    Value: |value| Kind::Constant(value).term();
    &str: |text| Value::text(text).term();
    String: |text| text.as_str().term();
    Variable: |variable| Kind::Get(variable).term();
    Id: |id| named(id).term();
}

macro_rules! terms {
    ($($operand:expr),*) => { vec![$($crate::scenario::lower::term::Operand::term($operand)),*] };
}

/// `ask!(Join, job)` asks the host for an `Operation`.
macro_rules! ask {
    ($name:ident $(($argument:expr))? $(, $operand:expr)*) => {
        Kind::Ask(jobtree_eval::tree::Operation::$name $(($argument))?, terms![$($operand),*]).term()
    };
}

/// `compute!(Size, list)` applies a `Primitive`.
macro_rules! compute {
    ($name:ident $(($argument:expr))? $(, $operand:expr)*) => {
        Kind::Primitive(Primitive::$name $(($argument))?, terms![$($operand),*]).term()
    };
}

/// Joins the operands as a string template does.
macro_rules! text {
    ($($operand:expr),*) => { Kind::Text(terms![$($operand),*]).term() };
}

pub(super) use {ask, compute, terms, text};

pub const UNIT: Value = Value::Unit;

/// The variable for what a statement makes. Inside a body, that is the body's own job, which
/// is also its `this`.
pub fn named(id: Id) -> Variable {
    Variable(2 * u32::from(id.0))
}

/// The variable that holds a body's `CoroutineScope` for the builders further in.
pub fn scope_of(id: Id) -> Variable {
    Variable(named(id).0 + 1)
}

/// Runs the terms in order, and gives the value of the last.
pub fn sequence(terms: impl IntoIterator<Item = Term>) -> Term {
    let mut statements = Vec::from_iter(terms.into_iter().map(|term| (None, term)));
    let last = statements.pop().map_or(UNIT.term(), |(_, term)| term);
    Kind::Block(statements, last.into()).term()
}

pub fn choose(condition: Term, then: impl Operand, otherwise: impl Operand) -> Term {
    Kind::If([condition, then.term(), otherwise.term()].into()).term()
}

pub fn when(condition: Term, then: Term) -> Term {
    choose(condition, then, UNIT)
}

pub fn and(first: Term, second: Term) -> Term {
    choose(first, second, Value::Bool(false))
}

pub fn not(condition: Term) -> Term {
    compute!(Not, condition)
}

pub fn is_null(value: impl Operand) -> Term {
    compute!(Is(Test::Null), value)
}

pub fn is_a(exception: Variable, class: Class) -> Term {
    compute!(Is(Test::Class(class)), exception)
}

pub fn list(items: impl IntoIterator<Item = Term>) -> Term {
    Kind::Primitive(Primitive::Make(Shape::List), Vec::from_iter(items)).term()
}

/// `items + item`.
pub fn appended(items: Variable, item: impl Operand) -> Term {
    compute!(Concatenate, items, list([item.term()]))
}

pub fn new_exception(class: Class, message: impl Operand) -> Term {
    ask!(NewException(class), list(terms![message, Value::Null]))
}

pub fn throw(exception: impl Operand) -> Term {
    Kind::Throw(exception.term().into()).term()
}

pub fn finally(body: Term, clean_up: Term) -> Term {
    Kind::Finally(body.into(), clean_up.into()).term()
}

/// The terms that bind variables. Each hands fresh ones to a Rust closure, which builds the body.
#[derive(Default)]
pub struct Binder {
    made: Cell<u32>,
}

impl Binder {
    /// A variable that no earlier call gave, and that belongs to no statement.
    pub fn fresh(&self) -> Variable {
        self.made.set(self.made.get() + 1);
        Variable(scope_of(Id(u16::MAX)).0 + self.made.get())
    }

    pub fn with(&self, value: impl Operand, body: impl FnOnce(Variable) -> Term) -> Term {
        let variable = self.fresh();
        Kind::Block(vec![(Some(variable), value.term())], body(variable).into()).term()
    }

    pub fn lambda<const N: usize>(&self, body: impl FnOnce([Variable; N]) -> Term) -> Term {
        self.recursive(|_, parameters| body(parameters))
    }

    /// A lambda whose body is also given the lambda itself.
    pub fn recursive<const N: usize>(
        &self,
        body: impl FnOnce(Variable, [Variable; N]) -> Term,
    ) -> Term {
        let (itself, parameters) = (self.fresh(), [(); N].map(|()| self.fresh()));
        let body = body(itself, parameters);
        Kind::Lambda(Function { itself: Some(itself), parameters: parameters.into(), body }.into())
            .term()
    }

    /// `try { body } catch (e: class) { handler(e) }`.
    pub fn catch(&self, body: Term, class: Class, handler: impl FnOnce(Variable) -> Term) -> Term {
        let thrown = self.fresh();
        let handler = choose(is_a(thrown, class), handler(thrown), throw(thrown));
        Kind::Catch(body.into(), thrown, handler.into()).term()
    }

    pub fn repeat_while(&self, condition: Term, body: Term) -> Term {
        let end = Label(self.fresh().0);
        let round = choose(condition, body, Kind::Break(end, UNIT.term().into()));
        Kind::Labelled(end, Kind::Loop(round.into()).term().into()).term()
    }

    /// `items.fold(initial) { sum, item -> step(sum, item) }`.
    pub fn fold(
        &self,
        items: Term,
        initial: Term,
        step: impl FnOnce(Variable, Variable) -> Term,
    ) -> Term {
        let [all, sum, index] = [(); 3].map(|()| self.fresh());
        let next = self.with(compute!(At, all, index), |item| step(sum, item));
        let advance = Kind::Set(index, compute!(Add, index, Value::Int(1)).into());
        let round = sequence(terms![Kind::Set(sum, next.into()), advance]);
        let rounds = self.repeat_while(compute!(Less, index, compute!(Size, all)), round);
        let start = [(all, items), (sum, initial), (index, Value::Int(0).term())];
        let start = start.map(|(variable, value)| (Some(variable), value));
        Kind::Block(start.into(), sequence(terms![rounds, sum]).into()).term()
    }
}
