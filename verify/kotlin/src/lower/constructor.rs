//! Constructors.
//!
//! A constructor is given an object that has the new instance's class, and the fields of the classes below
//! its own. It puts its own fields in front, and hands that to the superclass's constructor. So the topmost
//! gets the whole instance, and on the way back each runs its initialisers, in Kotlin's order.

use std::rc::Rc;

use jobtree_eval::tree::{self, Kind, Operation, Primitive, Term};
use jobtree_eval::{Class, Object, Position, Value};

use super::call::Call;
use super::catalogue::{Body, Callable, Candidates, Home, Precedence, Slot, Source, Visibility};
use super::declare::visibility;
use super::property::{Keeping, Location, default_of};
use super::scope::{Binding, Exit, Local, Place, Scope, Storage};
use super::types::{Name, Type};
use super::{Lowerer, Lowering, Statements, Typed, ask, block, constant, get, primitive};
use crate::syntax::generated::LAMBDA_CLASS;
use crate::syntax::{Argument, Backing, Constructor, Statement};

/// Only the library makes these.
const INTERNAL: [Class; 3] =
    [Class::JOB_CANCELLATION, Class::TIMEOUT_CANCELLATION, Class::COMPLETION_HANDLER];

impl<'a> Lowerer<'a> {
    pub(super) fn constructors(&mut self, class: Name<'a>) -> Lowering<Candidates<'a>> {
        if let Some(known) = &self.class(class).constructors {
            return Ok(known.clone());
        }
        let info = self.class(class);
        let home = Home { is_static: true, ..self.home_in(class) };
        let precedence = match info.outer {
            _ if info.surroundings.is_some() => Precedence::Local,
            Some(_) => Precedence::Member,
            None => home.top_level(),
        };
        let template = Callable {
            home,
            generics: info.bounds.clone(),
            receiver: info
                .outer
                .filter(|_| info.has("inner"))
                .map(|outer| self.class(outer).own_type.clone()),
            result: Some(info.own_type.clone()),
            ..Callable::new(precedence, Body::Identity)
        };
        let made = match info.runtime {
            Some(exception) if !exception.is_declared() => {
                self.exception_constructors(exception, template)?
            }
            // The argument is converted to the interface, as any lambda would be.
            _ if info.function.is_some() => {
                vec![Rc::new(Callable { slots: vec![Slot::of(info.own_type.clone())], ..template })]
            }
            _ if info.is_external || info.is("interface") => Vec::new(),
            _ => self.written_constructors(class, template)?,
        };
        self.class_mut(class).constructors = Some(made.clone());
        Ok(made)
    }

    fn exception_constructors(
        &mut self,
        class: Class,
        own: Callable<'a>,
    ) -> Lowering<Candidates<'a>> {
        let parts = self.callables(if class == Class::ASSERTION {
            "assertion parts"
        } else {
            "exception parts"
        })?;
        let of_class = |it: &Rc<Callable<'a>>| {
            Rc::new(Callable {
                result: own.result.clone(),
                constructs: Some(class),
                ..(**it).clone()
            })
        };
        Ok(parts
            .iter()
            .filter(|it| it.home.in_prelude && !INTERNAL.contains(&class))
            .map(of_class)
            .collect())
    }

    fn written_constructors(
        &mut self,
        class: Name<'a>,
        template: Callable<'a>,
    ) -> Lowering<Candidates<'a>> {
        let (written, home) = (self.class(class).written(), self.home_in(class));
        let is_initialised = |member: &Statement| match member {
            Statement::Property(property) => property.value.is_some(),
            other => matches!(other, Statement::Expression(_)),
        };
        if written.members.iter().any(is_initialised) {
            self.class_mut(class).initialisers =
                Some(self.catalogue.add_function(home, Source::Initialisers));
        }
        let scope = self.signature_scope(home);
        self.within(scope, |inner| {
            let declare = |constructor: &'a Constructor<'a>| {
                let function = inner.catalogue.add_function(home, Source::Constructor(constructor));
                let is_hidden = home.in_prelude && written.modifiers.has("sealed");
                let visibility = if is_hidden {
                    Visibility::Library
                } else {
                    visibility(&constructor.modifiers, home)
                };
                let (slots, body) =
                    (inner.slots(&constructor.parameters)?, Body::Constructor(class, function));
                Ok(Rc::new(Callable { visibility, slots, body, ..template.clone() }))
            };
            written.constructors.iter().map(declare).collect()
        })
    }

    /// The object from which the constructors of a class start.
    pub(super) fn blank_instance(&mut self, at: Position, class: Name<'a>) -> Term {
        self.catalogue.methods.instantiate(class);
        let info = self.class(class);
        let blank = constant(at, Object::empty(info.runtime.expect("it has instances")));
        if info.has_cell || info.has("value") {
            return blank;
        }
        primitive(
            at,
            Primitive::AddFields,
            [blank, ask(at, Operation::NewCell, [constant(at, Value::Null)])],
        )
    }

    /// An instance of a `fun interface` that calls this lambda.
    pub(super) fn wrap_lambda(&mut self, interface: Name<'a>, lambda: Term) -> Term {
        let class = self.nested_class(interface, LAMBDA_CLASS).expect("the parser made it");
        primitive(lambda.at, Primitive::AddFields, [self.blank_instance(lambda.at, class), lambda])
    }

    /// Its operands are what a hidden field will hold, the object so far, and then its parameters.
    pub(super) fn constructor(
        &mut self,
        class: Name<'a>,
        constructor: &'a Constructor<'a>,
    ) -> Lowering<tree::Function> {
        let (at, info) = (self.locate(constructor.at), self.class(class));
        let outer = info.outer.filter(|_| info.has("inner"));
        let hidden = info
            .has_hidden_field()
            .then(|| outer.map_or(info.variables.hidden, |it| self.class(it).variables.this));
        let (this, so_far) = (info.variables.this, self.variable());
        let mut statements = outer.map_or(Vec::new(), |outer| self.unpack_hidden(at, outer));
        let declared = self.parameters(&constructor.parameters, &mut statements)?;
        let parameters =
            hidden.into_iter().chain([so_far]).chain(declared.iter().copied()).collect();
        if constructor.calls_own {
            statements.push((
                Some(this),
                self.call_constructor(at, class, &constructor.arguments, get(at, so_far))?,
            ));
        } else {
            let mut fields = vec![get(at, so_far)];
            fields.extend(hidden.map(|it| get(at, it)));
            let late_writes = self.own_fields(at, class, &mut fields)?;
            let mut made = primitive(at, Primitive::AddFields, fields);
            if let Some(superclass) = self.class(class).superclass {
                made = self.call_constructor(at, superclass, &constructor.arguments, made)?;
            }
            statements.push((Some(this), made));
            if self.class(class).is("object") {
                statements.push((
                    None,
                    ask(at, Operation::Define(self.class(class).global), [get(at, this)]),
                ));
            }
            statements.extend(late_writes);
            if let Some(function) = self.class(class).initialisers {
                let passed = [this]
                    .into_iter()
                    .chain(declared.into_iter().filter(|_| constructor.is_primary));
                statements.push((
                    None,
                    self.call_function(at, function, passed.map(|it| get(at, it)).collect()),
                ));
            }
        }
        if let Some(body) = &constructor.body {
            self.declare_this(class);
            statements.push((
                None,
                self.returning(Exit::Function, None, body, Type::named("Unit"))?.term,
            ));
        }
        Ok(tree::Function { itself: None, parameters, body: block(statements, get(at, this)) })
    }

    /// Adds the first value of each field, and gives the writes that must wait for the superclass's constructor.
    fn own_fields(
        &mut self,
        at: Position,
        class: Name<'a>,
        fields: &mut Vec<Term>,
    ) -> Lowering<Statements> {
        let (info, mut writes) = (self.class(class), Vec::new());
        let (written, this) = (info.written(), info.variables.this);
        let (delegates, properties) = (info.delegates.clone(), info.properties.clone());
        let cell = |value| ask(at, Operation::NewCell, [constant(at, value)]);
        for &index in &properties {
            let stored = &self.catalogue.properties[index];
            let (property, location) = (stored.syntax, stored.location);
            let parameter = (property.backing == Backing::Parameter)
                .then(|| self.read_local(at, property.name))
                .flatten();
            fields.push(match (location, parameter) {
                (Location::Field(_, Keeping::Inline), Some(given)) => given.term,
                (_, given) => {
                    writes.extend(
                        given.map(|it| (None, self.store(index, Some(get(at, this)), it.term))),
                    );
                    match location {
                        _ if property.is_late() => cell(Value::Null),
                        Location::Field(_, Keeping::Variable) => {
                            cell(default_of(&self.stored_type(index)?))
                        }
                        _ => cell(Value::Unset),
                    }
                }
            });
        }
        let first = fields.len() - properties.len();
        fields.splice(first..first, delegates.iter().map(|_| cell(Value::Unset)));
        let delegated =
            written.parents.iter().filter_map(|it| Some((&it.ty, it.delegate.as_ref()?)));
        for ((ty, delegate), (_, index)) in delegated.zip(delegates) {
            let ty = self.type_of(ty)?;
            let value = self.expecting(delegate, &ty)?.into(&ty);
            writes.push((
                None,
                ask(at, Operation::Write, [self.field(class, index, get(at, this)), value]),
            ));
        }
        Ok(writes)
    }

    /// Has a constructor of `class` go on building an instance.
    fn call_constructor(
        &mut self,
        at: Position,
        class: Name<'a>,
        arguments: &'a [Argument<'a>],
        so_far: Term,
    ) -> Lowering<Term> {
        let own = self
            .class(*self.scope.classes.last().expect("it is in a class"))
            .own_type
            .with(&self.scope.generics);
        let inherited = self.hierarchy.arguments_for(&own, class).unwrap_or_default();
        let mut call = Call {
            building: Some(so_far),
            expected: Type::Named(class, inherited),
            ..Call::new(at, None, class.simple)
        };
        call.operands = Some(self.operands_of(&call, arguments)?);
        let mut constructors = self.constructors(class)?;
        constructors.retain(|it| self.is_visible(it));
        Ok(self.call_among(constructors, call)?.term)
    }

    /// The scope of a class's initialisers. A parameter that is also a property is reached through `this`.
    pub(super) fn initialiser_scope(&mut self, class: Name<'a>) -> Lowering<Scope<'a>> {
        let (info, home) = (self.class(class), self.home_in(class));
        let (written, variables) = (info.written(), info.variables.clone());
        let scope = self.body_scope(home, Place::new(variables.frame));
        self.within(scope, |inner| {
            inner.declare_this(class);
            for (parameter, variable) in
                written.primary_parameters().iter().zip(variables.parameters)
            {
                if !parameter.modifiers.has("val") && !parameter.modifiers.has("var") {
                    let binding = Binding {
                        storage: Storage::Fixed(variable),
                        ty: inner.parameter_type(parameter)?,
                    };
                    inner.scope.declare(parameter.name, Local::Value(binding));
                }
            }
            Ok(std::mem::take(&mut inner.scope))
        })
    }

    /// Its operands are the new instance, and the parameters of the primary constructor.
    pub(super) fn initialisers(&mut self, class: Name<'a>) -> Lowering<tree::Function> {
        let (at, info) = (self.position_of(class), self.class(class));
        let (written, variables) = (info.written(), info.variables.clone());
        let mut statements = self.unpack_hidden(at, class);
        for member in &written.members {
            match member {
                Statement::Expression(code) => {
                    let scope = self.initialiser_scope(class)?;
                    statements
                        .push((None, self.within(scope, |inner| inner.expression(code))?.term));
                }
                Statement::Property(property) if property.value.is_some() => {
                    let index = self.stored_index(property, self.home_in(class));
                    let Some(Typed { term, ty }) = self.take_initial_value(index)? else {
                        continue;
                    };
                    // The compiler drops this write, so what a superclass's constructor has written stays.
                    let is_default =
                        matches!(&term.kind, Kind::Constant(value) if *value == default_of(&ty));
                    if !(is_default && property.varies()) {
                        statements.push((
                            None,
                            self.store(index, Some(get(term.at, variables.this)), term),
                        ));
                    }
                }
                _ => {}
            }
        }
        let parameters = [variables.this].into_iter().chain(variables.parameters).collect();
        Ok(tree::Function {
            itself: None,
            parameters,
            body: block(statements, constant(at, Value::Unit)),
        })
    }
}
