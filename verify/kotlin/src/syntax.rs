//! Kotlin as the parser leaves it. Loops and `when` are already simpler forms.

use std::collections::HashMap;

use jobtree_eval::{Position, Value};

pub struct File<'a> {
    pub package: Vec<&'a str>,
    pub imports: Vec<Vec<&'a str>>,
    pub statements: Vec<Statement<'a>>,
    /// Where each name is first used.
    pub first_uses: HashMap<&'a str, Position>,
}

pub enum Statement<'a> {
    Expression(Expr<'a>),
    Property(Box<Property<'a>>),
    Function(Box<Function<'a>>),
    Class(Box<Class<'a>>),
    Alias(&'a str, TypeName<'a>),
}

impl Statement<'_> {
    pub fn at(&self) -> Position {
        match self {
            Statement::Expression(expression) => expression.at,
            Statement::Property(property) => property.at,
            Statement::Function(function) => function.at,
            Statement::Class(class) => class.at,
            Statement::Alias(_, target) => target.at,
        }
    }
}

/// Modifier keywords, and the simple names of annotations.
#[derive(Clone, Default)]
pub struct Modifiers<'a>(pub Vec<&'a str>);

impl Modifiers<'_> {
    pub fn has(&self, name: &str) -> bool {
        self.0.contains(&name)
    }
}

/// A `val` or `var` that stores its value.
pub struct Property<'a> {
    pub at: Position,
    pub name: &'a str,
    pub mutable: bool,
    pub late: bool,
    pub declared: Option<TypeName<'a>>,
    pub value: Option<Expr<'a>>,
}

/// A `fun`, or a `val` with a getter.
pub struct Function<'a> {
    pub at: Position,
    pub name: &'a str,
    pub modifiers: Modifiers<'a>,
    pub is_getter: bool,
    pub generics: Vec<Generic<'a>>,
    pub receiver: Option<TypeName<'a>>,
    pub parameters: Vec<Parameter<'a>>,
    /// `Unit` for a block body that declares none.
    pub result: Option<TypeName<'a>>,
    pub body: Expr<'a>,
}

#[derive(Clone)]
pub struct Generic<'a> {
    pub name: &'a str,
    pub reified: bool,
    pub bound: Option<TypeName<'a>>,
}

pub struct Parameter<'a> {
    pub at: Position,
    pub name: &'a str,
    /// Includes `val` or `var`, in a constructor.
    pub modifiers: Modifiers<'a>,
    pub declared: TypeName<'a>,
    pub default: Option<Expr<'a>>,
}

/// A `class`, `interface` or `object`.
pub struct Class<'a> {
    pub at: Position,
    pub keyword: &'a str,
    pub name: &'a str,
    pub generics: Vec<Generic<'a>>,
    pub parameters: Vec<Parameter<'a>>,
    pub parents: Vec<(TypeName<'a>, Option<Vec<Argument<'a>>>)>,
    pub members: Vec<Statement<'a>>,
}

#[derive(Clone)]
pub struct TypeName<'a> {
    pub at: Position,
    pub nullable: bool,
    pub form: TypeForm<'a>,
}

#[derive(Clone)]
pub enum TypeForm<'a> {
    /// Without its package.
    Named(&'a str, Vec<TypeName<'a>>),
    /// The types are the receiver if there is one, the parameters, and the result.
    Function { suspend: bool, receiver: bool, types: Vec<TypeName<'a>> },
}

impl<'a> TypeName<'a> {
    pub fn simple(at: Position, name: &'a str) -> TypeName<'a> {
        TypeName { at, nullable: false, form: TypeForm::Named(name, Vec::new()) }
    }
}

pub struct Expr<'a> {
    pub at: Position,
    pub form: Form<'a>,
}

pub type Sub<'a> = Box<Expr<'a>>;

pub enum Form<'a> {
    Literal(Value),
    Template(Vec<Expr<'a>>),
    This(Option<&'a str>),
    /// A variable, property or call.
    Use(Box<Use<'a>>),
    Index(Sub<'a>, Sub<'a>),
    Lambda(Box<Lambda<'a>>),
    Prefix(&'static str, Sub<'a>),
    NotNull(Sub<'a>),
    Binary(&'static str, Sub<'a>, Sub<'a>),
    In(Sub<'a>, Sub<'a>),
    Is(Sub<'a>, TypeName<'a>),
    Cast {
        value: Sub<'a>,
        target: TypeName<'a>,
        safe: bool,
    },
    /// `=`, `+=` and the like.
    Assign(&'static str, Sub<'a>, Sub<'a>),
    Increment {
        target: Sub<'a>,
        by: i32,
        gives_old: bool,
    },
    Block(Vec<Statement<'a>>),
    If(Sub<'a>, Sub<'a>, Option<Sub<'a>>),
    /// The `else` of a `when` that has a subject of this name, and no `else` of its own.
    Unmatched(&'a str),
    Try {
        body: Sub<'a>,
        catches: Vec<Catch<'a>>,
        finally: Option<Sub<'a>>,
    },
    Throw(Sub<'a>),
    Return(Option<&'a str>, Option<Sub<'a>>),
    Forever(Sub<'a>),
    /// What a `break` or a `continue` leaves, with the loop's label.
    Exit(Jump, Option<&'a str>, Sub<'a>),
    Jump(Jump, Option<&'a str>),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Jump {
    Break,
    Continue,
}

pub struct Use<'a> {
    pub receiver: Option<Expr<'a>>,
    /// `?.`
    pub safe: bool,
    pub name: &'a str,
    pub types: Vec<TypeName<'a>>,
    /// `None` for a variable or property.
    pub arguments: Option<Vec<Argument<'a>>>,
}

pub struct Argument<'a> {
    pub passing: Passing<'a>,
    pub value: Expr<'a>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Passing<'a> {
    Position,
    Name(&'a str),
    /// `*array`
    Spread,
    /// A lambda after the parentheses.
    Trailing,
}

pub struct Lambda<'a> {
    pub at: Position,
    pub label: Option<&'a str>,
    /// `None` without an arrow.
    pub parameters: Option<Vec<(&'a str, Option<TypeName<'a>>)>>,
    pub body: Expr<'a>,
}

pub struct Catch<'a> {
    pub name: &'a str,
    pub class: TypeName<'a>,
    pub body: Expr<'a>,
}

impl<'a> Expr<'a> {
    pub fn name(at: Position, name: &'a str) -> Expr<'a> {
        Expr {
            at,
            form: Form::Use(Box::new(Use {
                receiver: None,
                safe: false,
                name,
                types: Vec::new(),
                arguments: None,
            })),
        }
    }

    pub fn call(
        at: Position,
        receiver: Option<Expr<'a>>,
        name: &'a str,
        arguments: Vec<Expr<'a>>,
    ) -> Expr<'a> {
        let arguments = Some(
            arguments
                .into_iter()
                .map(|value| Argument { passing: Passing::Position, value })
                .collect(),
        );
        Expr {
            at,
            form: Form::Use(Box::new(Use {
                receiver,
                safe: false,
                name,
                types: Vec::new(),
                arguments,
            })),
        }
    }

    pub fn block(at: Position, statements: Vec<Statement<'a>>) -> Expr<'a> {
        Expr { at, form: Form::Block(statements) }
    }

    pub fn lambda(lambda: Lambda<'a>) -> Expr<'a> {
        Expr { at: lambda.at, form: Form::Lambda(Box::new(lambda)) }
    }

    /// The name, if this is nothing but one.
    pub fn as_name(&self) -> Option<&'a str> {
        match &self.form {
            Form::Use(used) if used.receiver.is_none() && used.arguments.is_none() => {
                Some(used.name)
            }
            _ => None,
        }
    }

    /// `val name = self`
    pub fn bind(self, name: &'a str, declared: Option<TypeName<'a>>) -> Statement<'a> {
        Statement::Property(Box::new(Property {
            at: self.at,
            name,
            mutable: false,
            late: false,
            declared,
            value: Some(self),
        }))
    }
}
