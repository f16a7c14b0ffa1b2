//! Everything declared outside a function, by the prelude and by the program.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use jobtree_eval::tree::{self, Term, Variable};
use jobtree_eval::{Class, Method};

use super::class::ClassInfo;
use super::dispatch::Methods;
use super::property::Stored;
use super::resolve::Choice;
use super::scope::Binding;
use super::types::{FunctionType, Name, Type};
use crate::syntax::{Constructor, Function, Property, Statement};

pub type Candidates<'a> = Vec<Rc<Callable<'a>>>;

/// Where a name is declared. Of two declarations that fit a call, Kotlin prefers the earlier variant.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Precedence {
    Member,
    Local,
    MemberExtension,
    Program,
    Prelude,
}

/// What surrounds a declaration.
#[derive(Clone, Copy, Default)]
pub struct Home<'a> {
    pub in_prelude: bool,
    pub class: Option<Name<'a>>,
    /// Whether it belongs to the class itself, and so has no `this`.
    pub is_static: bool,
}

impl<'a> Home<'a> {
    /// The class of its `this`.
    pub fn instance(self) -> Option<Name<'a>> {
        self.class.filter(|_| !self.is_static)
    }

    pub fn top_level(self) -> Precedence {
        if self.in_prelude { Precedence::Prelude } else { Precedence::Program }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Visibility {
    Public,
    /// What the prelude keeps from programs.
    Library,
    Protected,
    Private,
}

/// A function, property or constructor.
#[derive(Clone)]
pub struct Callable<'a> {
    pub precedence: Precedence,
    pub home: Home<'a>,
    pub visibility: Visibility,
    /// For a local, how many blocks are around it. The innermost that suits a call wins.
    pub nesting: usize,
    pub is_property: bool,
    pub suspend: bool,
    pub inline: bool,
    /// The type parameters, each with its bound.
    pub generics: Vec<(&'a str, Type<'a>)>,
    /// For an extension that is also a member, the type of the object that must be in scope.
    pub host: Option<Type<'a>>,
    pub receiver: Option<Type<'a>>,
    pub slots: Vec<Slot<'a>>,
    /// `None` if the type must be inferred from the body.
    pub result: Option<Type<'a>>,
    pub body: Body<'a>,
    /// Set if the receiver's class chooses the code. An override has the method of what it overrides.
    pub method: Option<Method>,
    pub is_open: bool,
    /// For a method with default arguments, the function that fills them in and then calls it.
    pub defaults: Option<usize>,
    pub setter: Option<Rc<Callable<'a>>>,
    /// For a constructor of a built-in exception, whose body gives the message and the cause.
    pub constructs: Option<Class>,
}

/// A parameter of a [`Callable`].
#[derive(Clone)]
pub struct Slot<'a> {
    pub name: &'a str,
    /// For a `vararg`, the type of one element.
    pub ty: Type<'a>,
    pub vararg: bool,
    pub optional: bool,
    /// Whether it is `noinline` or `crossinline`, so that no `return` may leave its lambda.
    pub is_closed: bool,
}

#[derive(Clone)]
pub enum Body<'a> {
    /// Code of the prelude, which takes the place of each call.
    Expanded(&'a Function<'a>),
    /// By its index in [`Catalogue::functions`].
    Function(usize),
    Abstract,
    /// Reads what a property stores, by its index in [`Catalogue::properties`].
    Load(usize),
    Store(usize),
    /// A function that builds an instance of this class.
    Constructor(Name<'a>, usize),
    /// The instance of an `object`.
    Singleton(Name<'a>),
    /// An entry of this enum, by its ordinal.
    Entry(Name<'a>, u32),
    LocalFunction(Variable),
    /// Calls the lambda in a local.
    LocalLambda(Binding<'a>),
    /// Calls the lambda in a property.
    PropertyLambda(Rc<Choice<'a>>),
    /// Calls the receiver.
    Invoke,
    /// Gives its one argument.
    Identity,
}

/// How far something is lowered. That happens in source order, or sooner if its type is needed.
pub enum Progress<'a, T> {
    Waiting,
    Begun,
    /// The result is taken out when it is put in its place.
    Done(Option<T>, Type<'a>),
}

impl<T> Progress<'_, T> {
    pub fn take(&mut self) -> Option<T> {
        if let Progress::Done(lowered, _) = self { lowered.take() } else { None }
    }
}

/// One of the evaluator's functions. One of the prelude's is lowered only if the program reaches it.
pub struct Defined<'a> {
    pub home: Home<'a>,
    pub source: Source<'a>,
    pub progress: Progress<'a, tree::Function>,
}

/// What a function's code is made from.
#[derive(Clone)]
pub enum Source<'a> {
    /// With the property that it is an accessor of.
    Written(&'a Function<'a>, Option<usize>),
    /// See [`Callable::defaults`].
    Defaults(&'a Function<'a>, Method),
    Constructor(&'a Constructor<'a>),
    /// The initialisers of a class's properties, and its `init` blocks.
    Initialisers,
    /// What the JVM runs once, when a class is first used.
    StaticInitialiser,
    /// A member that is no function of its own, for a table of methods.
    Member(Rc<Callable<'a>>),
    /// Hands a method, with so many operands, on to the delegate in this field.
    Forward {
        class: Class,
        field: u32,
        method: Method,
        operands: usize,
    },
}

/// A declaration whose signature has not been read yet.
#[derive(Clone, Copy)]
pub enum Pending<'a> {
    Statement(&'a Statement<'a>),
    /// An entry of an enum, by its ordinal.
    Entry(u32),
}

#[derive(Default)]
pub struct Catalogue<'a> {
    /// By name. Most of the prelude stays here, as the program never uses those names.
    pub pending: HashMap<&'a str, Vec<(Home<'a>, Pending<'a>)>>,
    pub callables: HashMap<&'a str, Candidates<'a>>,
    /// The program's top-level classes.
    pub types: HashMap<&'a str, Name<'a>>,
    /// Type aliases with their type parameters, each under its name and whether it is the prelude's.
    pub aliases: HashMap<(&'a str, bool), (Vec<&'a str>, Type<'a>)>,
    pub classes: HashMap<Name<'a>, ClassInfo<'a>>,
    pub methods: Methods<'a>,
    pub functions: Vec<Defined<'a>>,
    /// The functions that must be lowered, unless they have been.
    pub required: Vec<usize>,
    pub properties: Vec<Stored<'a>>,
    /// The index of each of those, by its declaration and its class.
    pub property_at: HashMap<(*const Property<'a>, Option<Name<'a>>), usize>,
    /// The names of the top-level properties that store something.
    pub global_names: HashSet<&'a str>,
    /// How many of the host's top-level variables are given out.
    pub globals: u32,
    /// What main must do before the first top-level initialiser.
    pub preparations: Vec<Term>,
    pub imports: &'a [Vec<&'a str>],
}

impl<'a> Catalogue<'a> {
    pub fn add_function(&mut self, home: Home<'a>, source: Source<'a>) -> usize {
        self.functions.push(Defined { home, source, progress: Progress::Waiting });
        self.functions.len() - 1
    }

    /// The first of so many new top-level variables.
    pub fn add_globals(&mut self, count: usize) -> u32 {
        self.globals += count as u32;
        self.globals - count as u32
    }

    pub fn knows(&self, name: &str) -> bool {
        self.pending.contains_key(name) || self.callables.contains_key(name)
    }
}

impl<'a> Slot<'a> {
    pub fn of(ty: Type<'a>) -> Slot<'a> {
        Slot { name: "", ty, vararg: false, optional: false, is_closed: false }
    }
}

impl<'a> Callable<'a> {
    pub fn new(precedence: Precedence, body: Body<'a>) -> Callable<'a> {
        Callable {
            precedence,
            home: Home::default(),
            visibility: Visibility::Public,
            nesting: 0,
            is_property: false,
            suspend: false,
            inline: false,
            generics: Vec::new(),
            host: None,
            receiver: None,
            slots: Vec::new(),
            result: None,
            body,
            method: None,
            is_open: false,
            defaults: None,
            setter: None,
            constructs: None,
        }
    }

    pub fn property(
        precedence: Precedence,
        body: Body<'a>,
        result: Option<Type<'a>>,
    ) -> Callable<'a> {
        Callable { is_property: true, result, ..Callable::new(precedence, body) }
    }

    /// A call of a lambda that passes every input in the parentheses.
    pub fn of_lambda(
        precedence: Precedence,
        body: Body<'a>,
        lambda: &FunctionType<'a>,
    ) -> Callable<'a> {
        Callable {
            suspend: lambda.suspend,
            slots: lambda.inputs.iter().cloned().map(Slot::of).collect(),
            result: Some(lambda.result.clone()),
            ..Callable::new(precedence, body)
        }
    }

    /// The setter of this property. The type of its parameter is filled in at each use.
    pub fn setter_with(&self, body: Body<'a>) -> Option<Rc<Callable<'a>>> {
        let (slots, result) = (vec![Slot::of(Type::Unknown)], Some(Type::named("Unit")));
        Some(Rc::new(Callable { is_property: false, slots, result, body, ..self.clone() }))
    }

    /// The class that it is a member of, unless it is static or a constructor.
    pub fn owner(&self) -> Option<Name<'a>> {
        self.home.instance()
    }
}
