//! Kotlin as the parser leaves it. Loops and `when` are already simpler forms.

use std::collections::{HashMap, HashSet};

use jobtree_eval::{Position, Value};

/// The first names of the library's packages.
pub const PACKAGES: [&str; 5] = ["kotlin", "kotlinx", "java", "android", "org"];

/// Names that the parser makes up. Each has a space, so that no ordinary name clashes with it.
pub mod generated {
    /// The innermost class, as a type or a constructor.
    pub const OWN_CLASS: &str = "this class";
    /// The type of the property that an accessor belongs to.
    pub const PROPERTY_TYPE: &str = "type of the property";
    /// The class, nested in a `fun interface`, that holds a lambda.
    pub const LAMBDA_CLASS: &str = "lambda class";
    /// The `val` for the subject of a `when`.
    pub const SUBJECT: &str = "when (…)";
    /// A modifier of a member that belongs to its class, and not to an instance.
    pub const STATIC: &str = "static member";
    /// A modifier of a data class's member that gives way to a final one of the superclass.
    pub const DERIVED: &str = "derived member";
}

pub struct File<'a> {
    pub package: Vec<&'a str>,
    pub imports: Vec<Vec<&'a str>>,
    pub statements: Vec<Statement<'a>>,
    pub mentions: Mentions<'a>,
}

/// The names in a file, whatever their scopes.
#[derive(Default)]
pub struct Mentions<'a> {
    /// Where each name is first used in an expression.
    pub first_uses: HashMap<&'a str, Position>,
    /// Where each is first used as a type.
    pub types: HashMap<&'a str, Position>,
    pub declared: HashSet<&'a str>,
}

pub enum Statement<'a> {
    Expression(Expr<'a>),
    Property(Box<Property<'a>>),
    Function(Box<Function<'a>>),
    Class(Box<Class<'a>>),
    Alias(&'a str, Vec<Generic<'a>>, TypeName<'a>),
}

impl Statement<'_> {
    pub fn at(&self) -> Position {
        match self {
            Statement::Expression(expression) => expression.at,
            Statement::Property(property) => property.at,
            Statement::Function(function) => function.at,
            Statement::Class(class) => class.at,
            Statement::Alias(.., target) => target.at,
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

/// A `val` or `var`, unless it is a `val` that has nothing but a getter.
pub struct Property<'a> {
    pub at: Position,
    pub name: &'a str,
    pub modifiers: Modifiers<'a>,
    pub mutable: bool,
    pub declared: Option<TypeName<'a>>,
    pub backing: Backing,
    pub value: Option<Expr<'a>>,
    /// The accessors that are written out, abstract, or call a delegate. In them, `field` is the backing.
    pub getter: Option<Box<Function<'a>>>,
    pub setter: Option<Box<Function<'a>>>,
}

/// What a [`Property`] stores.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Backing {
    Nothing,
    Value,
    /// The value of the primary constructor's parameter of the same name.
    Parameter,
    /// What follows `by`.
    Delegate,
}

impl<'a> Property<'a> {
    pub fn new(at: Position, name: &'a str, declared: Option<TypeName<'a>>) -> Property<'a> {
        Property {
            at,
            name,
            modifiers: Modifiers::default(),
            mutable: false,
            declared,
            backing: Backing::Value,
            value: None,
            getter: None,
            setter: None,
        }
    }

    pub fn is_late(&self) -> bool {
        self.modifiers.has("lateinit")
    }

    /// Whether what it stores can change.
    pub fn varies(&self) -> bool {
        self.mutable && self.backing != Backing::Delegate
    }
}

/// A `fun`, an accessor, or a `val` that has nothing but a getter.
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
    /// `None` if it is abstract.
    pub body: Option<Expr<'a>>,
}

impl<'a> Function<'a> {
    pub fn new(at: Position, name: &'a str, body: Option<Expr<'a>>) -> Function<'a> {
        Function {
            at,
            name,
            modifiers: Modifiers::default(),
            is_getter: false,
            generics: Vec::new(),
            receiver: None,
            parameters: Vec::new(),
            result: None,
            body,
        }
    }
}

#[derive(Clone)]
pub struct Generic<'a> {
    pub name: &'a str,
    pub reified: bool,
    /// Whether it is marked `in`.
    pub is_consumed: bool,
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

impl<'a> Parameter<'a> {
    pub fn new(name: &'a str, declared: TypeName<'a>) -> Parameter<'a> {
        Parameter {
            at: declared.at,
            name,
            modifiers: Modifiers::default(),
            declared,
            default: None,
        }
    }
}

/// A `class`, `interface` or `object`. What Kotlin generates for it is already among its members.
pub struct Class<'a> {
    pub at: Position,
    pub keyword: &'a str,
    pub modifiers: Modifiers<'a>,
    /// Empty for an object expression.
    pub name: &'a str,
    pub generics: Vec<Generic<'a>>,
    /// The primary one comes first.
    pub constructors: Vec<Constructor<'a>>,
    pub parents: Vec<Parent<'a>>,
    /// An expression among them is an `init` block.
    pub members: Vec<Statement<'a>>,
    /// Those of an enum, each with the call of its constructor.
    pub entries: Vec<(&'a str, Expr<'a>)>,
}

impl<'a> Class<'a> {
    pub fn new(at: Position, keyword: &'a str, name: &'a str) -> Class<'a> {
        Class {
            at,
            keyword,
            modifiers: Modifiers::default(),
            name,
            generics: Vec::new(),
            constructors: Vec::new(),
            parents: Vec::new(),
            members: Vec::new(),
            entries: Vec::new(),
        }
    }

    pub fn primary_parameters(&self) -> &[Parameter<'a>] {
        self.constructors.first().filter(|it| it.is_primary).map_or(&[], |it| &it.parameters)
    }

    pub fn properties(&self) -> impl Iterator<Item = &Property<'a>> {
        self.members
            .iter()
            .filter_map(|it| if let Statement::Property(it) = it { Some(&**it) } else { None })
    }
}

pub struct Constructor<'a> {
    pub at: Position,
    pub modifiers: Modifiers<'a>,
    pub is_primary: bool,
    pub parameters: Vec<Parameter<'a>>,
    /// Whether it calls `this(…)`, and not the superclass's constructor.
    pub calls_own: bool,
    /// Those of that call.
    pub arguments: Vec<Argument<'a>>,
    pub body: Option<Expr<'a>>,
}

impl<'a> Constructor<'a> {
    pub fn primary(at: Position, parameters: Vec<Parameter<'a>>) -> Constructor<'a> {
        let (modifiers, arguments) = (Modifiers::default(), Vec::new());
        Constructor {
            at,
            modifiers,
            is_primary: true,
            parameters,
            calls_own: false,
            arguments,
            body: None,
        }
    }
}

pub struct Parent<'a> {
    pub ty: TypeName<'a>,
    /// What follows `by`.
    pub delegate: Option<Expr<'a>>,
}

#[derive(Clone)]
pub struct TypeName<'a> {
    pub at: Position,
    pub nullable: bool,
    pub form: TypeForm<'a>,
}

#[derive(Clone)]
pub enum TypeForm<'a> {
    /// A path such as `kotlin.collections.Map.Entry`, and the type arguments.
    Named(Vec<&'a str>, Vec<TypeName<'a>>),
    /// The types are the receiver if there is one, the parameters, and the result.
    Function { suspend: bool, receiver: bool, types: Vec<TypeName<'a>> },
}

impl<'a> TypeName<'a> {
    pub fn simple(at: Position, name: &'a str) -> TypeName<'a> {
        TypeName { at, nullable: false, form: TypeForm::Named(vec![name], Vec::new()) }
    }

    /// A type of the library, even if the program has one of the same name.
    pub fn of_library(at: Position, name: &'a str, arguments: Vec<TypeName<'a>>) -> TypeName<'a> {
        TypeName { at, nullable: false, form: TypeForm::Named(vec!["kotlin", name], arguments) }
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
    /// `super` or `super<Type>`, which only a member can follow.
    Super(Option<TypeName<'a>>),
    /// Stands before the name in a call that the parser makes, so that only the prelude's is meant.
    Library,
    /// `subject::name`
    Reference(Option<Sub<'a>>, &'a str),
    Object(Box<Class<'a>>),
    /// A variable, property or call.
    Use(Box<Use<'a>>),
    Index(Sub<'a>, Vec<Expr<'a>>),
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

    /// `receiver.name`
    pub fn member(receiver: Expr<'a>, name: &'a str) -> Expr<'a> {
        let at = receiver.at;
        let used =
            Use { receiver: Some(receiver), safe: false, name, types: Vec::new(), arguments: None };
        Expr { at, form: Form::Use(Box::new(used)) }
    }

    pub fn library(at: Position, name: &'a str, arguments: Vec<Expr<'a>>) -> Expr<'a> {
        Expr::call(at, Some(Expr { at, form: Form::Library }), name, arguments)
    }

    pub fn text(at: Position, text: &str) -> Expr<'a> {
        Expr { at, form: Form::Literal(Value::text(text)) }
    }

    /// The names in `a.b.c`, if this is nothing else.
    pub fn as_path(&self) -> Option<Vec<&'a str>> {
        let Form::Use(used) = &self.form else { return None };
        let mut path = match &used.receiver {
            _ if used.arguments.is_some() => return None,
            Some(receiver) => receiver.as_path()?,
            None => Vec::new(),
        };
        path.push(used.name);
        Some(path)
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
        let at = self.at;
        Statement::Property(Box::new(Property {
            value: Some(self),
            ..Property::new(at, name, declared)
        }))
    }
}
