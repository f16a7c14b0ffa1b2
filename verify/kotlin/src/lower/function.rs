//! The bodies of the program's functions, and the initialisers of its top-level properties.

use std::rc::Rc;

use jobtree_eval::tree::{self, Kind, Operation, Term, Test, Variable};
use jobtree_eval::{Fault, Value};

use super::catalogue::{Body, Callable, Definition, Precedence, Progress};
use super::scope::{Binding, Exit, Local, Place, Scope, Storage};
use super::types::Type;
use super::{Lowerer, Lowering, Statements, Typed, block, branch, constant, passes, refuse};
use crate::syntax::{Function, Parameter, Property};

impl<'a> Lowerer<'a> {
    /// Lowers every top-level function and property.
    pub(super) fn define_all(&mut self) -> Lowering<()> {
        (0..self.catalogue.globals.len())
            .try_for_each(|index| self.global_type(index).map(drop))?;
        (0..self.catalogue.functions.len()).try_for_each(|index| self.result_type(index).map(drop))
    }

    /// Lowers a top-level function, unless that has begun already.
    pub(super) fn result_type(&mut self, index: usize) -> Lowering<Type<'a>> {
        let (definition, progress) = &mut self.catalogue.functions[index];
        let definition = match progress {
            Progress::Waiting => *definition,
            Progress::Begun => return Ok(Type::Unknown),
            Progress::Done(_, result) => return Ok(result.clone()),
        };
        *progress = Progress::Begun;
        let place = Place { frame: self.number(), owner: Some(index), ..Place::default() };
        let (function, result) = self.within(Scope::new(place), |lowerer| match definition {
            Definition::Function(function) => lowerer.function(function, None),
            Definition::Constructor(class) => lowerer.constructor(class),
        })?;
        self.catalogue.functions[index].1 = Progress::Done(function, result.clone());
        Ok(result)
    }

    /// Lowers a top-level property, unless that has begun already.
    pub(super) fn global_type(&mut self, index: usize) -> Lowering<Type<'a>> {
        let (property, progress) = &mut self.catalogue.globals[index];
        let property = match progress {
            Progress::Waiting => *property,
            Progress::Begun => return Ok(Type::Unknown),
            Progress::Done(_, ty) => return Ok(ty.clone()),
        };
        *progress = Progress::Begun;
        let at = property.at;
        if property.value.is_none() && !property.late {
            return Err(Fault::refused(at, format!("`{}` needs an initial value", property.name)));
        }
        let place = Place { frame: self.number(), ..Place::default() };
        let Typed { term, ty } =
            self.within(Scope::new(place), |lowerer| lowerer.initial_value(property))?;
        let failed = refuse(at, "an exception in a top-level initialiser is not supported");
        let mut value = Term { at, kind: Kind::Catch(term.into(), self.variable(), failed.into()) };
        if property.mutable {
            value = Term { at, kind: Kind::Ask(Operation::NewCell, vec![value]) };
        }
        let define = Term { at, kind: Kind::Ask(Operation::Define(index as u32), vec![value]) };
        self.catalogue.globals[index].1 = Progress::Done(define, ty.clone());
        Ok(ty)
    }

    pub(super) fn initial_value(&mut self, property: &'a Property<'a>) -> Lowering<Typed<'a>> {
        let declared = self.optional_type(&property.declared)?;
        let value = match &property.value {
            Some(value) => self.expecting(value, declared.as_ref().unwrap_or(&Type::Unknown))?,
            None => {
                Typed { term: constant(self.locate(property.at), Value::Null), ty: Type::Nothing }
            }
        };
        let ty = declared.unwrap_or_else(|| value.ty.settled());
        Ok(Typed { term: value.into(&ty), ty })
    }

    pub(super) fn local_function(
        &mut self,
        function: &'a Function<'a>,
        statements: &mut Statements,
    ) -> Lowering<()> {
        let variable = self.variable();
        let callable =
            self.signature(function, Precedence::Local, Body::LocalFunction(variable))?;
        // It can call itself, but only with its declared result.
        self.scope.declare(function.name, Local::Function(Rc::new(callable.clone())));
        let (lowered, result) = self.function(function, Some(variable))?;
        self.scope.forget_last();
        let result = Some(callable.result.clone().unwrap_or(result));
        self.scope
            .declare(function.name, Local::Function(Rc::new(Callable { result, ..callable })));
        statements
            .push((Some(variable), Term { at: function.at, kind: Kind::Lambda(lowered.into()) }));
        Ok(())
    }

    fn function(
        &mut self,
        function: &'a Function<'a>,
        itself: Option<Variable>,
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
            if function.name == "main" && function.receiver.is_none() && itself.is_none() {
                lowerer.blocking.note_main(lowerer.scope.place);
            }
            let (mut parameters, mut statements) = (Vec::new(), Vec::new());
            if let Some(ty) = lowerer.optional_type(&function.receiver)? {
                parameters.push(lowerer.variable());
                let receiver = Binding { storage: Storage::Fixed(parameters[0]), ty };
                lowerer.scope.receivers.push((Some(function.name), receiver));
            }
            parameters.extend(lowerer.parameters(&function.parameters, &mut statements)?);
            let Typed { term, ty } = lowerer.function_body(function)?;
            Ok((tree::Function { itself, parameters, body: block(statements, term) }, ty))
        });
        self.scope.generics = outer_generics;
        self.scope.reified.truncate(outer_reified);
        lowered
    }

    pub(super) fn function_body(&mut self, function: &'a Function<'a>) -> Lowering<Typed<'a>> {
        let declared = self.optional_type(&function.result)?;
        let expected = declared.clone().unwrap_or(Type::Unknown);
        let body = self.returning(Exit::Function, Some(function.name), &function.body, expected)?;
        Ok(Typed { term: body.term, ty: declared.unwrap_or_else(|| body.ty.settled()) })
    }

    /// Lowers the inside of a function or closure.
    pub(super) fn in_new_frame<T>(
        &mut self,
        may_suspend: bool,
        lower: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let outer = self.scope.place;
        let in_coroutine = outer.in_coroutine || may_suspend;
        self.scope.place = Place { frame: self.number(), may_suspend, in_coroutine, ..outer };
        let lowered = self.scoped(lower);
        self.scope.place = outer;
        lowered
    }

    /// Declares parameters. A caller passes [`Value::Unset`] to ask for a default.
    pub(super) fn parameters(
        &mut self,
        parameters: &'a [Parameter<'a>],
        statements: &mut Statements,
    ) -> Lowering<Vec<Variable>> {
        let mut variables = Vec::new();
        for parameter in parameters {
            let (variable, mut ty) = (self.variable(), self.type_of(&parameter.declared)?);
            if parameter.modifiers.has("vararg") {
                ty = Type::Named("Array", Rc::new([ty]));
            }
            if let Some(default) = &parameter.default {
                let (at, value) = (default.at, self.expecting(default, &ty)?.into(&ty));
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
