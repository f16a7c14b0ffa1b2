//! Makes a call, once its callee is chosen: infers type arguments and passes the operands.

use std::rc::Rc;

use jobtree_spec::program::tree::{Kind, Primitive, Term};
use jobtree_spec::program::{Fault, Position, Shape, Value};

use super::catalogue::{Body, Callable, Slot};
use super::class::construct;
use super::lambda::Lowered;
use super::resolve::Choice;
use super::scope::{Binding, Local, Scope};
use super::types::{Bindings, FunctionType, Type};
use super::{Lowerer, Lowering, Statements, Typed, constant, primitive};
use crate::kotlin::syntax::{Argument, Form, Function, Lambda, Passing, TypeName};

/// A use of a name, with its receiver and plain arguments lowered.
pub struct Call<'a> {
    pub at: Position,
    pub receiver: Option<Typed<'a>>,
    /// Whether a package is written before the name, so that only the library's top level is meant.
    pub qualified: bool,
    pub name: &'a str,
    pub types: &'a [TypeName<'a>],
    /// `None` for a property.
    pub operands: Option<Vec<Operand<'a>>>,
    pub expected: Type<'a>,
}

pub struct Operand<'a> {
    pub passing: Passing<'a>,
    pub given: Given<'a>,
}

pub enum Given<'a> {
    Value(Typed<'a>),
    /// It is lowered once the callee says what it takes.
    Lambda(&'a Lambda<'a>),
}

/// What a parameter gets.
enum Passed<'a> {
    Value(Term),
    Inline(Lowered<'a>),
    Default,
}

impl<'a> Call<'a> {
    pub fn new(at: Position, receiver: Option<Typed<'a>>, name: &'a str) -> Call<'a> {
        Call {
            at,
            receiver,
            qualified: false,
            name,
            types: &[],
            operands: None,
            expected: Type::Unknown,
        }
    }

    /// The call that an operator stands for.
    pub fn on<const N: usize>(
        at: Position,
        receiver: Typed<'a>,
        name: &'a str,
        values: [Typed<'a>; N],
    ) -> Call<'a> {
        let operands =
            values.map(|value| Operand { passing: Passing::Position, given: Given::Value(value) });
        Call { operands: Some(operands.into()), ..Call::new(at, Some(receiver), name) }
    }
}

impl<'a> Operand<'a> {
    /// Whether it is an array that stands for many values of a `vararg`.
    fn spreads(&self, slot: &Slot) -> bool {
        slot.vararg && matches!(self.passing, Passing::Spread | Passing::Name(_))
    }

    pub fn wanted(&self, slot: &Slot<'a>) -> Type<'a> {
        if self.spreads(slot) { array_of(slot.ty.clone()) } else { slot.ty.clone() }
    }
}

fn array_of(element: Type<'_>) -> Type<'_> {
    Type::Named("Array", Rc::new([element]))
}

impl<'a> Lowerer<'a> {
    pub(super) fn operands(&mut self, arguments: &'a [Argument<'a>]) -> Lowering<Vec<Operand<'a>>> {
        let operand = |Argument { passing, value }: &'a Argument<'a>| {
            let given = match &value.form {
                Form::Lambda(lambda) => Given::Lambda(lambda),
                _ => Given::Value(self.expression(value)?),
            };
            Ok(Operand { passing: *passing, given })
        };
        arguments.iter().map(operand).collect()
    }

    pub(super) fn apply(&mut self, choice: Choice<'a>, mut call: Call<'a>) -> Lowering<Typed<'a>> {
        let (at, name, callable) = (call.at, call.name, choice.callable.clone());
        if callable.suspend && !self.scope.place.may_suspend {
            return Err(Fault::refused(
                at,
                format!("`{name}` suspends, so only a coroutine or a `suspend fun` can use it"),
            ));
        }
        if let Some(implicit) = &choice.implicit {
            call.receiver = Some(self.read(at, implicit));
        }
        let (mut bindings, fixed) = self.infer(&choice, &call);
        let mut statements = Vec::new();
        // Operands are evaluated as written, which need not be the order of the parameters.
        let reordered = !choice.slots.is_sorted();
        let mut in_order = |lowerer: &mut Self, term| {
            if !reordered {
                return term;
            }
            let held = lowerer.hold(Typed { term, ty: Type::Unknown }, &mut statements);
            lowerer.read(at, &held).term
        };
        let receiver = call.receiver.map(|receiver| in_order(self, receiver.term));
        let mut passed: Vec<_> = callable.slots.iter().map(|_| Passed::Default).collect();
        let mut gathered = Vec::new();
        for (operand, &index) in call.operands.into_iter().flatten().zip(&choice.slots) {
            let slot = &callable.slots[index];
            let spreads = operand.spreads(slot);
            let given = match operand.given {
                Given::Value(value) => {
                    let term =
                        value.into(&if spreads { Type::Unknown } else { slot.ty.with(&bindings) });
                    Passed::Value(in_order(self, term))
                }
                Given::Lambda(lambda) => {
                    self.pass_lambda(lambda, (name, &callable), slot, &mut bindings, &fixed)?
                }
            };
            match given {
                Passed::Value(term) if slot.vararg => gathered.push((spreads, term)),
                given => passed[index] = given,
            }
        }
        if let Some(index) = callable.slots.iter().position(|slot| slot.vararg) {
            passed[index] = Passed::Value(gather(at, gathered));
        }
        bindings.extend(fixed);
        let result = self.enter(at, &callable, receiver, passed, bindings)?;
        let result = if let Some(class) = callable.constructs {
            construct(class, result.term)
        } else {
            result
        };
        Ok(result.after(statements))
    }

    /// The type arguments as far as plain operands tell, and those that the call or its place fixes.
    fn infer(&self, choice: &Choice<'a>, call: &Call<'a>) -> (Bindings<'a>, Bindings<'a>) {
        let (callable, mut bindings) = (&choice.callable, Bindings::new());
        if let (Some(pattern), Some(receiver)) = (&callable.receiver, &call.receiver) {
            self.hierarchy.unify(pattern, &receiver.ty.clone().settled(), &mut bindings);
        }
        for (operand, &slot) in call.operands.iter().flatten().zip(&choice.slots) {
            if let Given::Value(value) = &operand.given {
                self.hierarchy.unify(
                    &operand.wanted(&callable.slots[slot]),
                    &value.ty,
                    &mut bindings,
                );
            }
        }
        let mut fixed = Bindings::new();
        if let Some(result) = &callable.result {
            self.hierarchy.unify(result, &call.expected, &mut fixed);
        }
        fixed.retain(|name, ty| {
            bindings.get(name).is_none_or(|it| *it == Type::Literal && ty.is("Long"))
        });
        let written = callable
            .generics
            .iter()
            .zip(call.types)
            .map(|((name, _), ty)| (*name, self.type_argument(ty)));
        fixed.extend(written.filter(|(_, ty)| *ty != Type::Unknown));
        bindings.extend(fixed.clone());
        (bindings, fixed)
    }

    fn pass_lambda(
        &mut self,
        lambda: &'a Lambda<'a>,
        (name, callee): (&'a str, &Callable<'a>),
        slot: &Slot<'a>,
        bindings: &mut Bindings<'a>,
        fixed: &Bindings<'a>,
    ) -> Lowering<Passed<'a>> {
        let mut expected = slot.ty.with(bindings);
        if let (Type::Function(pattern), Type::Function(filled)) = (&slot.ty, &expected)
            && filled.result.is("Unit")
        {
            // Only a `Unit` that is asked for drops the lambda's value, not one that was inferred.
            let result = pattern.result.with(fixed);
            expected = Type::Function(Rc::new(FunctionType { result, ..(**filled).clone() }));
        }
        let inline = callee.inline && matches!(slot.ty, Type::Function(_));
        let (passed, ty) = if inline && matches!(callee.body, Body::Prelude(_)) {
            let lowered = self.lambda(lambda, Some(name), &expected)?;
            let ty = Type::Function(Rc::new(lowered.ty.clone()));
            (Passed::Inline(lowered), ty)
        } else {
            let Typed { term, ty } = self.closure(lambda, Some(name), &expected, inline)?;
            (Passed::Value(term), ty)
        };
        self.hierarchy.unify(&slot.ty, &ty, bindings);
        Ok(passed)
    }

    fn enter(
        &mut self,
        at: Position,
        callable: &Callable<'a>,
        receiver: Option<Term>,
        passed: Vec<Passed<'a>>,
        bindings: Bindings<'a>,
    ) -> Lowering<Typed<'a>> {
        let mut ty = callable.result.clone();
        if let Body::Prelude(function) = callable.body {
            let ty = ty.expect("the prelude declares its results").with(&bindings);
            let scope = Scope::of_prelude(self.scope.place, Some(at), bindings);
            let term =
                self.within(scope, |inner| inner.expand(at, function, callable, receiver, passed))?;
            return Ok(Typed { term, ty });
        }
        let given = passed
            .into_iter()
            .map(|it| if let Passed::Value(term) = it { term } else { constant(at, Value::Unset) });
        let operands: Vec<Term> = receiver.into_iter().chain(given).collect();
        let invoke = |callee: Term, operands: Vec<Term>| {
            Kind::Invoke([callee].into_iter().chain(operands).collect())
        };
        let kind = match &callable.body {
            Body::Function(index) => {
                self.blocking.note_call(self.scope.place, *index);
                ty = Some(ty.map_or_else(|| self.result_type(*index), Ok)?);
                Kind::Call(*index as u32, operands)
            }
            Body::Global(index) => return self.read_global(at, *index),
            Body::LocalFunction(variable) => {
                invoke(Term { at, kind: Kind::Get(*variable) }, operands)
            }
            Body::LocalLambda(binding) => invoke(self.read(at, binding).term, operands),
            Body::GlobalLambda(index) => invoke(self.read_global(at, *index)?.term, operands),
            Body::Invoke => Kind::Invoke(operands),
            Body::Field(index) => Kind::Primitive(Primitive::Field(*index), operands),
            Body::Object | Body::Prelude(_) => Kind::Constant(Value::opaque()),
        };
        // The type parameters of an enclosing function stay as they are.
        let mut known = self.scope.generics.clone();
        known.retain(|name, _| callable.generics.iter().all(|(own, _)| own != name));
        known.extend(
            bindings
                .into_iter()
                .filter(|(name, _)| callable.generics.iter().any(|(own, _)| own == name)),
        );
        Ok(Typed::new(at, kind, ty.map_or(Type::Unknown, |ty| ty.with(&known))))
    }

    /// Lowers the body of a prelude function, in the scope made for it.
    fn expand(
        &mut self,
        at: Position,
        function: &'a Function<'a>,
        callable: &Callable<'a>,
        receiver: Option<Term>,
        passed: Vec<Passed<'a>>,
    ) -> Lowering<Term> {
        let mut statements = Statements::new();
        let forwards = super::intrinsic::forwarded_to(&function.body);
        let mut operands = Vec::new();
        let mut bind = |lowerer: &mut Self, term, ty: &Type<'a>| -> Option<Binding<'a>> {
            if forwards.is_some() {
                operands.push(term);
                return None;
            }
            Some(
                lowerer.hold(Typed { term, ty: ty.with(&lowerer.scope.generics) }, &mut statements),
            )
        };
        if let (Some(term), Some(ty)) = (receiver, &callable.receiver)
            && !matches!(ty, Type::Object(_))
        {
            let this = bind(self, term, ty);
            self.scope.receivers.extend(this.map(|this| (Some(function.name), this)));
        }
        for ((parameter, slot), passed) in
            function.parameters.iter().zip(&callable.slots).zip(passed)
        {
            let term = match (passed, &parameter.default) {
                (Passed::Inline(lambda), _) => {
                    self.scope.declare(slot.name, Local::Inlined(self.scope.inlined.len()));
                    self.scope.inlined.push(Some(lambda));
                    continue;
                }
                (Passed::Value(term), _) => term,
                (Passed::Default, default) => {
                    self.expression(default.as_ref().expect("it is optional"))?.into(&slot.ty)
                }
            };
            if let Some(binding) = bind(
                self,
                term,
                &if slot.vararg { array_of(slot.ty.clone()) } else { slot.ty.clone() },
            ) {
                self.scope.declare(slot.name, Local::Value(binding));
            }
        }
        for (name, _) in &callable.generics {
            self.scope.generics.entry(name).or_insert(Type::Unknown);
        }
        match forwards {
            Some(name) => Ok(self.intrinsic(at, name, operands)),
            None => Ok(self.function_body(function)?.after(statements).term),
        }
    }
}

/// The array for a `vararg`, from values and spread arrays.
fn gather(at: Position, parts: Vec<(bool, Term)>) -> Term {
    let make = |terms: Vec<Term>| primitive(at, Primitive::Make(Shape::Array), terms);
    if parts.iter().all(|(spreads, _)| !spreads) {
        return make(parts.into_iter().map(|(_, term)| term).collect());
    }
    let arrays =
        parts.into_iter().map(|(spreads, term)| if spreads { term } else { make(vec![term]) });
    let joined = primitive(at, Primitive::Concatenate, arrays.collect::<Vec<_>>());
    primitive(at, Primitive::Reshape(Shape::Array), [joined])
}
