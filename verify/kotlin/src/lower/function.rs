//! The bodies of functions.

use jobtree_eval::tree::{self, Kind, Term, Test, Variable};
use jobtree_eval::{Method, Value};

use super::catalogue::{Body, Callable, Defined, Precedence, Progress, Source};
use super::property::Location;
use super::scope::{Binding, Exit, Local, Place, Storage};
use super::types::{Name, Type};
use super::{Lowerer, Lowering, Statements, Typed, block, branch, constant, get, passes};
use crate::syntax::generated::PROPERTY_TYPE;
use crate::syntax::{Function, Parameter, TypeForm, TypeName};

/// What a function does once its parameters are in scope.
#[derive(Clone, Copy)]
enum Rest {
    Body,
    Dispatch(Method),
}

impl<'a> Lowerer<'a> {
    /// Lowers one of the catalogue's functions, unless that has begun already.
    pub(super) fn result_type(&mut self, index: usize) -> Lowering<Type<'a>> {
        let Defined { home, source, progress } = &mut self.catalogue.functions[index];
        match progress {
            Progress::Waiting => *progress = Progress::Begun,
            Progress::Begun => return Ok(Type::Unknown),
            Progress::Done(_, result) => return Ok(result.clone()),
        }
        let (home, source, place) = (*home, source.clone(), Place::new(self.number()));
        let scope = self.body_scope(home, place);
        let (function, result) = self.within(scope, |inner| {
            let class = || home.class.expect("it belongs to a class");
            let function = match source {
                Source::Written(function, property) => {
                    return inner.written(function, home.instance(), property);
                }
                Source::Defaults(function, method) => {
                    inner.function(function, None, home.instance(), Rest::Dispatch(method))?.0
                }
                Source::Constructor(constructor) => inner.constructor(class(), constructor)?,
                Source::Initialisers => inner.initialisers(class())?,
                Source::StaticInitialiser => inner.define_static_initialiser(class())?,
                Source::Member(member) => inner.member_as_function(&member)?,
                Source::Forward { class, field, method, operands } => {
                    inner.forwarder(class, field, method, operands)
                }
            };
            Ok((function, Type::Unknown))
        })?;
        self.catalogue.functions[index].progress = Progress::Done(Some(function), result.clone());
        Ok(result)
    }

    fn written(
        &mut self,
        function: &'a Function<'a>,
        owner: Option<Name<'a>>,
        property: Option<usize>,
    ) -> Lowering<(tree::Function, Type<'a>)> {
        if let Some(index) = property {
            if self.catalogue.properties[index].location != Location::Nowhere {
                self.scope.declare("field", Local::Field(index));
            }
            let is_inferred = |ty: &TypeName| matches!(&ty.form, TypeForm::Named(path, _) if *path == [PROPERTY_TYPE]);
            if function
                .parameters
                .iter()
                .map(|it| &it.declared)
                .chain(&function.result)
                .any(is_inferred)
            {
                let ty = self.property_type(index)?;
                self.scope.generics.insert(PROPERTY_TYPE, ty);
            }
        }
        let (lowered, result) = self.function(function, None, owner, Rest::Body)?;
        Ok((
            lowered,
            if function.modifiers.has("private") {
                result
            } else {
                self.without_anonymous(&result)
            },
        ))
    }

    /// Binds a closure for a local function, and gives the callable for the caller to declare.
    pub(super) fn local_function(
        &mut self,
        function: &'a Function<'a>,
        statements: &mut Statements,
    ) -> Lowering<Callable<'a>> {
        let variable = self.variable();
        let callable =
            self.signature(function, Precedence::Local, Body::LocalFunction(variable))?;
        // It can call itself, but only with its declared result.
        self.scope.declare(function.name, Local::Function(callable.clone().into()));
        let lowered = self.function(function, Some(variable), None, Rest::Body);
        self.scope.forget_last();
        let (lowered, result) = lowered?;
        statements.push((
            Some(variable),
            Term { at: self.locate(function.at), kind: Kind::Lambda(lowered.into()) },
        ));
        Ok(Callable { result: Some(callable.result.clone().unwrap_or(result)), ..callable })
    }

    /// Its operands are the `this` of its `owner`, its receiver, and then its parameters.
    fn function(
        &mut self,
        function: &'a Function<'a>,
        itself: Option<Variable>,
        owner: Option<Name<'a>>,
        rest: Rest,
    ) -> Lowering<(tree::Function, Type<'a>)> {
        let (outer_generics, outer_reified) =
            (self.scope.generics.clone(), self.scope.reified.len());
        self.scope
            .reified
            .extend(function.generics.iter().filter(|it| it.reified).map(|it| it.name));
        for generic in &function.generics {
            // A result that is inferred from the body still says which type parameter it is.
            let stands_for = self.optional_type(&generic.bound).ok().flatten();
            self.scope
                .generics
                .insert(generic.name, stands_for.unwrap_or(Type::Generic(generic.name)));
        }
        let lowered = self.in_new_frame(function.modifiers.has("suspend"), |lowerer| {
            let (mut parameters, mut statements) = (Vec::new(), Vec::new());
            let at = lowerer.locate(function.at);
            if let Some(class) = owner {
                parameters.push(lowerer.class(class).variables.this);
                statements = lowerer.unpack_hidden(at, class);
                lowerer.declare_this(class);
            }
            if let Some(ty) = lowerer.optional_type(&function.receiver)? {
                let receiver = Binding {
                    storage: Storage::Fixed(*parameters.push_mut(lowerer.variable())),
                    ty,
                };
                lowerer.scope.receivers.push((Some(function.name), receiver));
            }
            parameters.extend(lowerer.parameters(&function.parameters, &mut statements)?);
            let Typed { term, ty } = match rest {
                Rest::Body => lowerer.function_body(function)?,
                Rest::Dispatch(method) => {
                    let operands = parameters.iter().map(|it| get(at, *it)).collect();
                    Typed {
                        term: lowerer.catalogue.methods.call(at, method, operands),
                        ty: Type::Unknown,
                    }
                }
            };
            Ok((tree::Function { itself, parameters, body: block(statements, term) }, ty))
        });
        self.scope.generics = outer_generics;
        self.scope.reified.truncate(outer_reified);
        lowered
    }

    pub(super) fn function_body(&mut self, function: &'a Function<'a>) -> Lowering<Typed<'a>> {
        let declared = self.optional_type(&function.result)?;
        let expected = declared.clone().unwrap_or(Type::Unknown);
        let code = function.body.as_ref().expect("it is not abstract");
        let body = self.returning(Exit::Function, Some(function.name), code, expected)?;
        Ok(Typed { term: body.term, ty: declared.unwrap_or_else(|| body.ty.settled()) })
    }

    /// Lowers the inside of a function or closure.
    pub(super) fn in_new_frame<T>(
        &mut self,
        may_suspend: bool,
        lower: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let outer = self.scope.place;
        self.scope.place = Place { may_suspend, ..Place::new(self.number()) };
        let lowered = self.scoped(lower);
        self.scope.place = outer;
        lowered
    }

    pub(super) fn parameter_type(&self, parameter: &Parameter<'a>) -> Lowering<Type<'a>> {
        let ty = self.type_of(&parameter.declared)?;
        Ok(if parameter.modifiers.has("vararg") { Type::of("Array", [ty]) } else { ty })
    }

    /// Declares parameters. A caller passes [`Value::Unset`] to ask for a default.
    pub(super) fn parameters(
        &mut self,
        parameters: &'a [Parameter<'a>],
        statements: &mut Statements,
    ) -> Lowering<Vec<Variable>> {
        let mut variables = Vec::new();
        for parameter in parameters {
            let (variable, ty) = (self.variable(), self.parameter_type(parameter)?);
            if let Some(default) = &parameter.default {
                let (at, value) =
                    (self.locate(default.at), self.expecting(default, &ty)?.into(&ty));
                let missing = passes(Test::Unset, Term { at, kind: Kind::Get(variable) });
                let fill = Term { at, kind: Kind::Set(variable, value.into()) };
                statements.push((None, branch(missing, fill, constant(at, Value::Unit))));
            }
            self.scope.declare(
                parameter.name,
                Local::Value(Binding { storage: Storage::Fixed(variable), ty }),
            );
            variables.push(variable);
        }
        Ok(variables)
    }
}
