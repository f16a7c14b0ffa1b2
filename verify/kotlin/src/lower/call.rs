//! Makes a call, once its callee is chosen: infers type arguments and passes the operands.

use std::rc::Rc;

use jobtree_eval::tree::{Kind, Primitive, Term};
use jobtree_eval::{Fault, Position, Shape, Value};

use super::builtin::Builtin;
use super::catalogue::{Body, Callable, Slot};
use super::class::construct;
use super::infer::Inference;
use super::lambda::Lowered;
use super::resolve::Choice;
use super::scope::{Binding, Local, Scope};
use super::types::{Bindings, Type};
use super::{Lowerer, Lowering, Statements, Typed, constant, primitive};
use crate::syntax::{Argument, Expr, Form, Function, Lambda, Passing, TypeName};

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
    /// A lowered value, with its syntax if it may be lowered again for another expected type.
    Value(Typed<'a>, Option<&'a Expr<'a>>),
    /// A lambda, which is lowered only when the callee, and so its type, is known.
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

    /// The types of its receiver and of its operands that are no lambdas.
    pub fn value_types(&mut self) -> impl Iterator<Item = &mut Type<'a>> {
        let values = self.operands.iter_mut().flatten().filter_map(|it| match &mut it.given {
            Given::Value(value, _) => Some(value),
            Given::Lambda(_) => None,
        });
        self.receiver.iter_mut().chain(values).map(|it| &mut it.ty)
    }

    /// The call that an operator stands for.
    pub fn on<const N: usize>(
        at: Position,
        receiver: Typed<'a>,
        name: &'a str,
        values: [Typed<'a>; N],
    ) -> Call<'a> {
        Call::with(at, receiver, name, values.map(Operand::of))
    }

    pub fn with<const N: usize>(
        at: Position,
        receiver: Typed<'a>,
        name: &'a str,
        operands: [Operand<'a>; N],
    ) -> Call<'a> {
        Call { operands: Some(operands.into()), ..Call::new(at, Some(receiver), name) }
    }
}

impl<'a> Operand<'a> {
    pub fn of(value: Typed<'a>) -> Operand<'a> {
        Operand { passing: Passing::Position, given: Given::Value(value, None) }
    }
}

impl<'a> Slot<'a> {
    /// Whether an operand passed in this way is an array that gives many values of a `vararg`.
    fn spreads(&self, passing: Passing) -> bool {
        self.vararg && matches!(passing, Passing::Spread | Passing::Name(_))
    }

    pub fn wanted(&self, passing: Passing) -> Type<'a> {
        if self.spreads(passing) { array_of(self.ty.clone()) } else { self.ty.clone() }
    }
}

fn array_of(element: Type<'_>) -> Type<'_> {
    Type::Named("Array", Rc::new([element]))
}

impl<'a> Lowerer<'a> {
    pub(super) fn operands_of(
        &mut self,
        call: &Call<'a>,
        arguments: &'a [Argument<'a>],
    ) -> Lowering<Vec<Operand<'a>>> {
        let expected = self.types_for_inner_lambdas(call, arguments)?;
        let operand = |(Argument { passing, value }, expected): (&'a Argument<'a>, Type<'a>)| {
            Ok(Operand { passing: *passing, given: self.given(value, &expected)? })
        };
        arguments.iter().zip(expected).map(operand).collect()
    }

    /// The right side of an operator.
    pub(super) fn operand(&mut self, value: &'a Expr<'a>) -> Lowering<Operand<'a>> {
        Ok(Operand { passing: Passing::Position, given: self.given(value, &Type::Unknown)? })
    }

    fn given(&mut self, value: &'a Expr<'a>, expected: &Type<'a>) -> Lowering<Given<'a>> {
        // The prelude's code is never lowered again, since it can splice in a lambda only once.
        let written = (!self.scope.in_prelude).then_some(value);
        Ok(match &value.form {
            Form::Lambda(lambda) => Given::Lambda(lambda),
            _ => Given::Value(self.expecting(value, expected)?, written),
        })
    }

    pub(super) fn apply(
        &mut self,
        mut choice: Choice<'a>,
        mut call: Call<'a>,
    ) -> Lowering<Typed<'a>> {
        if let Callable { body: Body::Function(index), result: None, .. } = *choice.callable {
            Rc::make_mut(&mut choice.callable).result = Some(self.result_type(index)?);
        }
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
        self.needs.lambda_identities |= ["remove", "minusAssign", "contains"].contains(&name)
            && call.value_types().any(|ty| ty.has(&|it| it.as_function().is_some()));
        let mut inference = self.infer(&choice, &mut call)?;
        let mut lambdas = Vec::new();
        for (operand, &index) in call.operands.iter().flatten().zip(&choice.slots) {
            if let Given::Lambda(lambda) = operand.given {
                let slot = &callable.slots[index];
                lambdas.push(self.pass_lambda(lambda, (name, &callable), slot, &mut inference)?);
            }
        }
        let (bindings, mut lambdas) = (inference.bindings(), lambdas.into_iter());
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
            let (spreads, wanted) =
                (slot.spreads(operand.passing), slot.wanted(operand.passing).with(&bindings));
            let given = match operand.given {
                Given::Value(value, _) => Passed::Value(in_order(self, value.into(&wanted))),
                Given::Lambda(lambda) => {
                    let lowered = lambdas.next().expect("each has been lowered").giving(&wanted);
                    if is_spliced(&callable, slot) {
                        Passed::Inline(lowered)
                    } else {
                        Passed::Value(self.close(lowered, lambda.at))
                    }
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
        let result = self.enter(at, &callable, receiver, passed, bindings)?;
        let result = if let Some(class) = callable.constructs {
            construct(class, result.term)
        } else {
            result
        };
        Ok(result.after(statements))
    }

    fn pass_lambda(
        &mut self,
        lambda: &'a Lambda<'a>,
        (name, callee): (&'a str, &Callable<'a>),
        slot: &Slot<'a>,
        inference: &mut Inference<'a>,
    ) -> Lowering<Lowered<'a>> {
        let expected = inference.of_lambda(&slot.ty);
        let lowered = if is_spliced(callee, slot) {
            self.lambda(lambda, Some(name), &expected)?
        } else {
            let inline = callee.inline && matches!(slot.ty, Type::Function(_));
            self.lambda_in_own_frame(lambda, Some(name), &expected, inline)?
        };
        self.learn(inference, &slot.ty, &lowered.ty());
        Ok(lowered)
    }

    fn enter(
        &mut self,
        at: Position,
        callable: &Callable<'a>,
        receiver: Option<Term>,
        passed: Vec<Passed<'a>>,
        bindings: Bindings<'a>,
    ) -> Lowering<Typed<'a>> {
        let ty = callable.result.clone();
        if let Body::Prelude(function) = callable.body {
            let ty = ty.expect("the prelude declares its results").with(&bindings);
            let settled = bindings.iter().map(|(name, ty)| (*name, ty.settled())).collect();
            let scope = Scope::of_prelude(self.scope.place, Some(at), settled);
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
        // A result inferred from a body has the bound in place of a type parameter, where Kotlin has
        // the type argument. The difference is handled as a possible smart cast.
        for (name, bound) in &callable.generics {
            let is_in_result = ty.as_ref().is_some_and(|ty| ty.has(&|it| it == bound));
            if let Some(own) = bindings.get(name).filter(|_| is_in_result) {
                self.note_possible_cast(bound, own.settled());
            }
        }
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
        let forwards = Builtin::as_whole_body(&function.body);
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
            Some(builtin) => Ok(self.builtin(at, builtin, operands)),
            None => Ok(self.function_body(function)?.after(statements).term),
        }
    }
}

/// Whether a lambda for this parameter becomes part of the caller's code.
fn is_spliced(callee: &Callable, slot: &Slot) -> bool {
    callee.inline && matches!(slot.ty, Type::Function(_)) && matches!(callee.body, Body::Prelude(_))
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
