//! Lambdas: as closures, or spliced into the prelude's inline functions.

use std::rc::Rc;

use jobtree_eval::tree::{self, Kind, Operation, Primitive, Term, Variable};
use jobtree_eval::{Fault, Position, Value};

use super::scope::{Binding, Exit, Local, Storage};
use super::types::{FunctionType, Type};
use super::{Lowerer, Lowering, Typed, constant, primitive};
use crate::syntax::{Argument, Lambda};

/// A lambda whose body is lowered, but not yet placed.
pub struct Lowered<'a> {
    pub parameters: Vec<Variable>,
    pub body: Typed<'a>,
    pub ty: FunctionType<'a>,
    pub is_reference: bool,
}

impl<'a> Lowered<'a> {
    pub fn ty(&self) -> Type<'a> {
        Type::Function(Rc::new(self.ty.clone())).bounded()
    }

    /// Its body, in place of a call with these arguments.
    pub fn spliced(self, arguments: Vec<Term>) -> Typed<'a> {
        let bound = self.parameters.into_iter().map(Some).zip(arguments).collect();
        Typed { ty: self.body.ty.settled(), ..self.body }.after(bound)
    }

    /// Widens a literal that it gives, if the call's other operands have shown that a `Long` is wanted.
    pub fn giving(self, wanted: &Type<'a>) -> Lowered<'a> {
        let Some(FunctionType { result, .. }) = wanted.as_function() else { return self };
        let ty = if result.is("Long") { result } else { &self.body.ty }.clone();
        Lowered { body: Typed { term: self.body.into(result), ty }, ..self }
    }
}

/// Whether the lambda has as many parameters as the type needs.
pub fn suits(lambda: &Lambda, wanted: &FunctionType) -> bool {
    let needed = wanted.inputs.len() - usize::from(wanted.receiver);
    lambda.parameters.as_ref().map_or(needed <= 1, |given| given.len() == needed)
}

impl<'a> Lowerer<'a> {
    /// A lambda that is no argument of a call.
    pub(super) fn closure(
        &mut self,
        lambda: &'a Lambda<'a>,
        expected: &Type<'a>,
    ) -> Lowering<Typed<'a>> {
        let lowered = self.lambda_in_own_frame(lambda, None, expected, false)?;
        Ok(Typed { ty: lowered.ty(), term: self.close(lowered, lambda.at) })
    }

    /// The term that makes the closure.
    pub(super) fn close(
        &self,
        Lowered { parameters, body, is_reference, .. }: Lowered<'a>,
        at: Position,
    ) -> Term {
        let at = self.locate(at);
        let function = tree::Function { itself: None, parameters, body: body.term };
        let closure = Term { at, kind: Kind::Lambda(function.into()) };
        if is_reference {
            return primitive(at, Primitive::Reference, [closure]);
        } else if !self.extras.lambda_identities {
            return closure;
        }
        let cell =
            Term { at, kind: Kind::Ask(Operation::NewCell, vec![constant(at, Value::Null)]) };
        primitive(at, Primitive::Identify, [closure, cell])
    }

    /// `inherits` is for the program's own inline functions, whose lambdas may suspend and jump as their caller may.
    pub(super) fn lambda_in_own_frame(
        &mut self,
        lambda: &'a Lambda<'a>,
        callee: Option<&'a str>,
        expected: &Type<'a>,
        inherits: bool,
    ) -> Lowering<Lowered<'a>> {
        let suspend = expected.as_function().is_some_and(|it| it.suspend);
        let may_suspend = suspend || inherits && self.scope.place.may_suspend;
        let home = self.scope.place.home;
        self.in_new_frame(may_suspend, |inner| {
            if inherits {
                inner.scope.place.home = home;
            }
            inner.lambda(lambda, callee, expected)
        })
    }

    /// Lowers a lambda as part of the present function.
    pub(super) fn lambda(
        &mut self,
        lambda: &'a Lambda<'a>,
        callee: Option<&'a str>,
        expected: &Type<'a>,
    ) -> Lowering<Lowered<'a>> {
        let mut ty = match expected.non_null() {
            Type::Function(wanted) if suits(lambda, wanted) => (**wanted).clone(),
            Type::Function(_) => {
                return Err(Fault::refused(
                    self.locate(lambda.at),
                    "this lambda has the wrong number of parameters",
                ));
            }
            _ => {
                let inputs = vec![Type::Unknown; lambda.parameters.as_ref().map_or(0, Vec::len)];
                FunctionType { suspend: false, receiver: false, inputs, result: Type::Unknown }
            }
        };
        self.scoped(|lowerer| {
            let (label, mut parameters) = (lambda.label.or(callee), Vec::new());
            for (index, input) in ty.inputs.iter_mut().enumerate() {
                *input = input.settled();
                let storage = Storage::Fixed(*parameters.push_mut(lowerer.variable()));
                let Some(index) = index.checked_sub(ty.receiver.into()) else {
                    lowerer.scope.receivers.push((label, Binding { storage, ty: input.clone() }));
                    continue;
                };
                let (name, declared) =
                    lambda.parameters.as_ref().map_or(&("it", None), |given| &given[index]);
                *input = lowerer.optional_type(declared)?.unwrap_or(input.clone());
                lowerer.scope.declare(name, Local::Value(Binding { storage, ty: input.clone() }));
            }
            let body = lowerer.returning(Exit::Lambda, label, &lambda.body, ty.result.clone())?;
            ty.result = body.ty.clone();
            Ok(Lowered { parameters, body, ty, is_reference: false })
        })
    }

    /// Places the lambda that an inline parameter was given, if `name` is one.
    pub(super) fn splice(
        &mut self,
        name: &str,
        arguments: &'a [Argument<'a>],
    ) -> Lowering<Option<Typed<'a>>> {
        let Some(&Local::Inlined(index)) = self.scope.locals(name).next() else { return Ok(None) };
        let lambda = self.scope.inlined[index]
            .take()
            .expect("the prelude calls an inline parameter in one place");
        let arguments = arguments.iter().map(|it| Ok(self.expression(&it.value)?.term));
        Ok(Some(lambda.spliced(arguments.collect::<Lowering<_>>()?)))
    }
}
