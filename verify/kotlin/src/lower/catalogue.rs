//! Everything declared outside a function, by the prelude and by the program.

use std::collections::HashMap;
use std::rc::Rc;

use jobtree_eval::tree::{self, Term, Variable};
use jobtree_eval::{Class, Classes, Fault, Position};

use super::hierarchy::Interface;
use super::scope::{Binding, Place, Scope};
use super::types::{Bindings, FunctionType, Type};
use super::{Lowerer, Lowering, refusal};
use crate::entry::Unit;
use crate::syntax::{self, Function, Generic, Parameter, Property, Statement, TypeForm, TypeName};

/// Where a name is declared. Of two declarations that fit a call, Kotlin prefers the earlier variant.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Precedence {
    Member,
    Local,
    Program,
    Prelude,
}

/// A function, property or constructor.
#[derive(Clone)]
pub struct Callable<'a> {
    pub precedence: Precedence,
    /// For a local, how many blocks are around it. The innermost that suits a call wins.
    pub nesting: usize,
    pub is_property: bool,
    pub suspend: bool,
    pub inline: bool,
    /// The type parameters, each with its bound.
    pub generics: Vec<(&'a str, Type<'a>)>,
    pub receiver: Option<Type<'a>>,
    pub slots: Vec<Slot<'a>>,
    /// `None` if the type must be inferred from the body.
    pub result: Option<Type<'a>>,
    pub body: Body<'a>,
    /// For a constructor, whose body gives the new exception's parts.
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
}

#[derive(Clone)]
pub enum Body<'a> {
    Prelude(&'a Function<'a>),
    /// By its index in [`Catalogue::functions`].
    Function(usize),
    /// By its index in [`Catalogue::globals`].
    Global(usize),
    LocalFunction(Variable),
    /// Calls the lambda in a local.
    LocalLambda(Binding<'a>),
    /// Calls the lambda in a top-level property.
    GlobalLambda(usize),
    /// Calls the receiver.
    Invoke,
    Field(u32),
    Object,
}

/// How far a declaration is lowered. That happens in source order, or sooner if its type is needed.
pub enum Progress<'a, T> {
    Waiting,
    Begun,
    Done(T, Type<'a>),
}

impl<T> Progress<'_, T> {
    pub fn finished(self) -> T {
        let Progress::Done(lowered, _) = self else { unreachable!("`define_all` has run") };
        lowered
    }
}

#[derive(Clone, Copy)]
pub enum Definition<'a> {
    Function(&'a Function<'a>),
    Constructor(&'a syntax::Class<'a>),
}

#[derive(Default)]
pub struct Catalogue<'a> {
    pub prelude: HashMap<&'a str, Vec<Rc<Callable<'a>>>>,
    pub program: HashMap<&'a str, Vec<Rc<Callable<'a>>>>,
    /// The program's classes and type aliases.
    pub types: HashMap<&'a str, Type<'a>>,
    pub field_counts: HashMap<Class, u32>,
    pub functions: Vec<(Definition<'a>, Progress<'a, tree::Function>)>,
    pub globals: Vec<(&'a Property<'a>, Progress<'a, Term>)>,
    pub imports: &'a [Vec<&'a str>],
}

impl<'a> Callable<'a> {
    pub fn new(precedence: Precedence, body: Body<'a>) -> Callable<'a> {
        Callable {
            precedence,
            nesting: 0,
            is_property: false,
            suspend: false,
            inline: false,
            generics: Vec::new(),
            receiver: None,
            slots: Vec::new(),
            result: None,
            body,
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
        let slot =
            |ty: &Type<'a>| Slot { name: "", ty: ty.clone(), vararg: false, optional: false };
        Callable {
            suspend: lambda.suspend,
            slots: lambda.inputs.iter().map(slot).collect(),
            result: Some(lambda.result.clone()),
            ..Callable::new(precedence, body)
        }
    }
}

impl<'a> Lowerer<'a> {
    pub(super) fn declare_prelude(&mut self, prelude: &'a [Statement<'a>]) -> Lowering<()> {
        self.within(Scope::of_prelude(Place::default(), None, Bindings::new()), |lowerer| {
            let classes = prelude
                .iter()
                .filter_map(|it| if let Statement::Class(it) = it { Some(it) } else { None });
            for class in classes.filter(|class| class.keyword == "interface") {
                lowerer.declare_interface(class)?;
            }
            prelude.iter().try_for_each(|statement| match statement {
                Statement::Function(function) => lowerer.declare_in_prelude(function, None, &[]),
                Statement::Class(class) => lowerer.declare_members(class),
                _ => unreachable!("the prelude holds functions, getters, interfaces and objects"),
            })
        })
    }

    fn declare_interface(&mut self, class: &'a syntax::Class<'a>) -> Lowering<()> {
        let parent = self.with_generics(&class.generics, |lowerer| {
            class.parents.first().map(|(parent, _)| lowerer.type_of(parent)).transpose()
        })?;
        let generics = class.generics.iter().map(|generic| generic.name).collect();
        self.hierarchy.interfaces.insert(class.name, Interface { generics, parent });
        Ok(())
    }

    fn declare_members(&mut self, class: &'a syntax::Class<'a>) -> Lowering<()> {
        let owner = match class.keyword {
            "object" => {
                let object = Callable::property(
                    Precedence::Prelude,
                    Body::Object,
                    Some(Type::Object(class.name)),
                );
                self.catalogue.prelude.entry(class.name).or_default().push(object.into());
                Type::Object(class.name)
            }
            "class" => Type::Exception(Classes::built_in(class.name).expect("it is an exception")),
            _ => Type::Named(
                class.name,
                class.generics.iter().map(|it| Type::Generic(it.name)).collect(),
            ),
        };
        class.members.iter().try_for_each(|member| {
            let Statement::Function(member) = member else {
                unreachable!("a member has no storage")
            };
            self.declare_in_prelude(member, Some(owner.clone()), &class.generics)
        })
    }

    fn declare_in_prelude(
        &mut self,
        function: &'a Function<'a>,
        owner: Option<Type<'a>>,
        outer: &'a [Generic<'a>],
    ) -> Lowering<()> {
        let precedence = if owner.is_some() { Precedence::Member } else { Precedence::Prelude };
        let mut callable = self.with_generics(outer, |it| {
            it.signature(function, precedence, Body::Prelude(function))
        })?;
        callable.receiver = callable.receiver.or(owner);
        self.catalogue.prelude.entry(function.name).or_default().push(callable.into());
        Ok(())
    }

    pub(super) fn declare_program(&mut self, unit: &'a Unit<'a>) -> Lowering<()> {
        self.catalogue.imports = &unit.imports;
        self.declare_types(&unit.declarations)?;
        for (_, statement) in &unit.declarations {
            let (name, callable) = match statement {
                Statement::Function(function) => {
                    let body = Body::Function(self.catalogue.functions.len());
                    self.catalogue
                        .functions
                        .push((Definition::Function(function), Progress::Waiting));
                    (function.name, self.signature(function, Precedence::Program, body)?)
                }
                Statement::Property(property) => {
                    let body = Body::Global(self.catalogue.globals.len());
                    self.catalogue.globals.push((property, Progress::Waiting));
                    (
                        property.name,
                        Callable::property(
                            Precedence::Program,
                            body,
                            self.optional_type(&property.declared)?,
                        ),
                    )
                }
                Statement::Expression(expression) => {
                    let message =
                        "syntax error: a file with an entry has statements only inside functions";
                    return Err(Fault::refused(expression.at, message));
                }
                Statement::Class(_) | Statement::Alias(..) => continue,
            };
            self.declare_in_program(statement.at(), name, callable)?;
        }
        Ok(())
    }

    pub(super) fn declare_in_program(
        &mut self,
        at: Position,
        name: &'a str,
        callable: Callable<'a>,
    ) -> Lowering<()> {
        let overloads = self.catalogue.program.entry(name).or_default();
        let stores = |it: &Callable| matches!(it.body, Body::Global(_));
        if stores(&callable) && overloads.iter().any(|other| stores(other)) {
            return Err(Fault::refused(at, format!("`{name}` is declared twice")));
        }
        overloads.push(callable.into());
        Ok(())
    }

    /// Lowers something in which these type parameters stand for themselves.
    fn with_generics<T>(
        &mut self,
        generics: &'a [Generic<'a>],
        lower: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let outer = self.scope.generics.clone();
        self.scope.generics.extend(generics.iter().map(|it| (it.name, Type::Generic(it.name))));
        let lowered = lower(self);
        self.scope.generics = outer;
        lowered
    }

    pub(super) fn signature(
        &mut self,
        function: &'a Function<'a>,
        precedence: Precedence,
        body: Body<'a>,
    ) -> Lowering<Callable<'a>> {
        self.with_generics(&function.generics, |lowerer| {
            let bounded = |generic: &Generic<'a>| {
                let bound =
                    lowerer.optional_type(&generic.bound)?.map(|it| it.with(&Bindings::new()));
                Ok((generic.name, bound.unwrap_or(Type::named("Any").or_null())))
            };
            Ok(Callable {
                is_property: function.is_getter,
                suspend: function.modifiers.has("suspend"),
                inline: function.modifiers.has("inline"),
                generics: function.generics.iter().map(bounded).collect::<Lowering<_>>()?,
                receiver: lowerer.optional_type(&function.receiver)?,
                slots: lowerer.slots(&function.parameters)?,
                result: lowerer.optional_type(&function.result)?,
                ..Callable::new(precedence, body)
            })
        })
    }

    pub(super) fn slots(&self, parameters: &[Parameter<'a>]) -> Lowering<Vec<Slot<'a>>> {
        let slot = |parameter: &Parameter<'a>| {
            Ok(Slot {
                name: parameter.name,
                ty: self.type_of(&parameter.declared)?,
                vararg: parameter.modifiers.has("vararg"),
                optional: parameter.default.is_some(),
            })
        };
        parameters.iter().map(slot).collect()
    }

    pub(super) fn optional_type(&self, name: &Option<TypeName<'a>>) -> Lowering<Option<Type<'a>>> {
        name.as_ref().map(|name| self.type_of(name)).transpose()
    }

    pub(super) fn type_of(&self, written: &TypeName<'a>) -> Lowering<Type<'a>> {
        Ok(self.type_before_question_mark(written)?.or_null_if(written.nullable))
    }

    fn type_before_question_mark(&self, written: &TypeName<'a>) -> Lowering<Type<'a>> {
        match &written.form {
            TypeForm::Function { suspend, receiver, types } => {
                let mut inputs =
                    types.iter().map(|it| self.type_of(it)).collect::<Lowering<Vec<_>>>()?;
                let result = inputs.pop().unwrap_or(Type::Unknown);
                let function =
                    FunctionType { suspend: *suspend, receiver: *receiver, inputs, result };
                Ok(Type::Function(function.into()).bounded())
            }
            TypeForm::Named(name, arguments) => match self.type_named(name) {
                Some(Type::Named(name, _)) if !arguments.is_empty() => Ok(Type::Named(
                    name,
                    arguments.iter().map(|it| self.type_argument(it)).collect(),
                )
                .bounded()),
                Some(found) => Ok(found),
                None => Err(refusal::unknown(self.locate(written.at), "type", name)),
            },
        }
    }

    /// A type argument. An unknown one is accepted, since it has no effect at run time.
    pub(super) fn type_argument(&self, written: &TypeName<'a>) -> Type<'a> {
        self.type_of(written).unwrap_or(Type::Unknown)
    }

    pub(super) fn type_named(&self, name: &'a str) -> Option<Type<'a>> {
        let declared = self.catalogue.types.get(name).filter(|_| !self.scope.in_prelude);
        let built_in = || match name {
            "Nothing" => Some(Type::Nothing),
            _ if self.hierarchy.interfaces.contains_key(name) => Some(Type::named(name)),
            _ => Classes::built_in(name).map(Type::Exception),
        };
        self.scope.generics.get(name).or(declared).cloned().or_else(built_in)
    }
}
