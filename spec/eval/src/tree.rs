//! A program as a reader hands it over: every name resolved, and all sugar gone.

pub use super::operation::Operation;
pub use super::primitive::Primitive;
pub use super::type_test::Test;
use super::{Classes, Method, Position, Value};
use std::collections::HashSet;

/// A whole program.
#[derive(Debug)]
pub struct Tree {
    /// The top-level functions.
    pub functions: Vec<Function>,
    /// Initialises the top-level properties, then runs the entry.
    pub main: Term,
    /// The `var`s that a lambda captures. Each lives in a cell of the host's.
    pub shared: HashSet<Variable>,
    /// The classes, and the function that each runs for each method.
    pub classes: Classes,
}

/// A local, numbered across the whole program.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Variable(pub u32);

/// The target of a [`Kind::Break`], numbered across the whole program.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Label(pub u32);

/// A function or lambda.
#[derive(Debug)]
pub struct Function {
    /// How a local function refers to itself.
    pub itself: Option<Variable>,
    /// The parameters. A receiver comes first.
    pub parameters: Vec<Variable>,
    /// What it returns.
    pub body: Term,
}

/// An expression. Statements give `Unit`.
#[derive(Debug)]
pub struct Term {
    /// Where the program says it.
    pub at: Position,
    /// What it does.
    pub kind: Kind,
}

/// The forms of [`Term`]. Operands are evaluated from left to right.
#[derive(Debug)]
pub enum Kind {
    /// A value.
    Constant(Value),
    /// Reads a variable.
    Get(Variable),
    /// Writes a variable that is shared or belongs to this function.
    Set(Variable, Box<Term>),
    /// Appends to the list in an unshared variable of this function, in place.
    Append(Variable, Box<Term>),
    /// Runs each statement and binds its value if it names a variable, then gives the last term.
    Block(Vec<(Option<Variable>, Term)>, Box<Term>),
    /// Condition, then, else.
    If(Box<[Term; 3]>),
    /// Repeats until something breaks out.
    Loop(Box<Term>),
    /// Gives the term's value, or that of a break to this label.
    Labelled(Label, Box<Term>),
    /// Leaves an enclosing label of the same function, running each `finally` on the way.
    Break(Label, Box<Term>),
    /// Runs the first term. If that throws, binds the exception and runs the second.
    Catch(Box<Term>, Variable, Box<Term>),
    /// Runs the first term, and then the second however the first ends.
    Finally(Box<Term>, Box<Term>),
    /// Throws an exception, or a [`Shape::Escape`](super::Shape::Escape).
    Throw(Box<Term>),
    /// Makes a closure.
    Lambda(Box<Function>),
    /// Calls the closure that the first term gives with the others.
    Invoke(Vec<Term>),
    /// Calls one of [`Tree::functions`].
    Call(u32, Vec<Term>),
    /// Calls the function that the class of the first term has for this method.
    Dispatch(Method, Vec<Term>),
    /// Gives `toString` of each term, joined.
    Text(Vec<Term>),
    /// Computes without the host.
    Primitive(Primitive, Vec<Term>),
    /// Asks the host.
    Ask(Operation, Vec<Term>),
}
