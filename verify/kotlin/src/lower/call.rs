//! Makes a call, once its callee is chosen: infers type arguments and passes the operands.

use std::rc::Rc;

use jobtree_eval::tree::{Primitive, Term};
use jobtree_eval::{Fault, Position, Shape};

use super::catalogue::{Body, Callable, Slot};
use super::enter::{Inputs, Passed};
use super::infer::Inference;
use super::lambda::Lowered;
use super::native::Known;
use super::reference::Reference;
use super::resolve::Choice;
use super::types::{Bindings, Type};
use super::{Lowerer, Lowering, Typed, primitive};
use crate::syntax::{Argument, Expr, Form, Lambda, Passing, TypeName};

/// A use of a name, with its receiver and plain arguments lowered.
pub struct Call<'a> {
    pub at: Position,
    pub receiver: Option<Typed<'a>>,
    /// Whether a package is written before the name, so that only the library's top level is meant.
    pub qualified: bool,
    /// Whether the reader made up the call, which may then use what the prelude keeps from programs.
    pub is_generated: bool,
    /// Whether the receiver is `super`.
    pub is_super: bool,
    /// What a smart cast that is not followed would make of the receiver.
    pub hint: Option<Type<'a>>,
    /// For a constructor that another one calls, the instance so far.
    pub building: Option<Term>,
    pub name: &'a str,
    /// The label of a lambda among its operands.
    pub label: &'a str,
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
    Reference(Reference<'a>),
}

impl<'a> Call<'a> {
    pub fn new(at: Position, receiver: Option<Typed<'a>>, name: &'a str) -> Call<'a> {
        Call {
            at,
            receiver,
            qualified: false,
            is_generated: false,
            is_super: false,
            hint: None,
            building: None,
            name,
            label: name,
            types: &[],
            operands: None,
            expected: Type::Unknown,
        }
    }

    /// The types of its receiver and of its operands that are no lambdas.
    pub fn value_types(&mut self) -> impl Iterator<Item = &mut Type<'a>> {
        let values = self.operands.iter_mut().flatten().filter_map(|it| match &mut it.given {
            Given::Value(value, _) => Some(value),
            Given::Lambda(_) | Given::Reference(_) => None,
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
        if self.spreads(passing) { Type::of("Array", [self.ty.clone()]) } else { self.ty.clone() }
    }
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
            Form::Reference(subject, name) => {
                Given::Reference(self.reference(self.locate(value.at), subject.as_deref(), name)?)
            }
            _ => Given::Value(self.expecting(value, expected)?, written),
        })
    }

    /// Calls a top-level function of the prelude.
    pub(super) fn library<const N: usize>(
        &mut self,
        at: Position,
        name: &'a str,
        values: [Typed<'a>; N],
    ) -> Lowering<Typed<'a>> {
        let operands = Some(values.map(Operand::of).into());
        self.call(Call {
            qualified: true,
            is_generated: true,
            operands,
            ..Call::new(at, None, name)
        })
    }

    /// The callable, with its result inferred if it declares none.
    fn with_result(&mut self, mut callable: Rc<Callable<'a>>) -> Lowering<Rc<Callable<'a>>> {
        let result = match callable.body {
            Body::Function(index) if callable.result.is_none() => self.result_type(index)?,
            Body::Load(index) if callable.result.is_none() => self.property_type(index)?,
            _ => return Ok(callable),
        };
        Rc::make_mut(&mut callable).result = Some(result);
        Ok(callable)
    }

    /// The type that reading this property would give.
    pub(super) fn type_of_property(
        &mut self,
        choice: &Choice<'a>,
        call: &Call<'a>,
    ) -> Lowering<Type<'a>> {
        let callable = self.with_result(choice.callable.clone())?;
        let mut bindings = self.of_receiver(&callable, call);
        for (pattern, binding) in
            [(&callable.receiver, &choice.implicit), (&callable.host, &choice.host)]
        {
            if let (Some(pattern), Some(binding)) = (pattern, binding) {
                self.hierarchy.unify(pattern, &self.current_type(binding), &mut bindings);
            }
        }
        Ok(self.result_of(&callable, &bindings))
    }

    pub(super) fn apply(
        &mut self,
        mut choice: Choice<'a>,
        mut call: Call<'a>,
    ) -> Lowering<Typed<'a>> {
        let (at, name, callable) = (call.at, call.name, self.with_result(choice.callable.clone())?);
        if callable.suspend && !self.scope.place.may_suspend {
            let why = format!(
                "`{}` suspends, so only a coroutine or a `suspend fun` can use it",
                call.label
            );
            return Err(Fault::refused(at, why));
        }
        if let Some(implicit) = &choice.implicit {
            call.receiver = Some(self.read(at, implicit));
        }
        if let Some(owner) = callable
            .owner()
            .filter(|_| choice.is_guess && callable.host.is_none() && !callable.home.in_prelude)
        {
            call.receiver = call.receiver.map(|receiver| self.checked_as(receiver, owner));
        }
        self.needs.lambda_identities |= ["remove", "minusAssign", "contains"].contains(&name)
            && call.value_types().any(|ty| ty.has(&|it| it.as_function().is_some()));
        choice.callable = self.with_lambda_parameters(&callable, &choice.slots, &call);
        let mut inference = self.infer(&choice, &mut call)?;
        let mut lambdas = Vec::new();
        for (operand, &index) in call.operands.iter().flatten().zip(&choice.slots) {
            let (is_inline, is_spliced) = (
                is_inline(&callable, &callable.slots[index]),
                is_spliced(&callable, &callable.slots[index]),
            );
            let pattern = &choice.callable.slots[index].ty;
            lambdas.extend(self.pass_code(
                &operand.given,
                call.label,
                pattern,
                (is_inline, is_spliced),
                &mut inference,
            )?);
        }
        let bindings = inference.bindings();
        self.observe_receiver(&callable, &call, &bindings);
        let (ty, is_super) = (self.result_of(&callable, &bindings), call.is_super);
        let mut statements = match callable.body {
            Body::Constructor(class, _) if call.building.is_none() => self.initialise(at, class),
            _ => Vec::new(),
        };
        let parents = call.receiver.as_ref().filter(|_| is_super).map(|it| it.ty.clone());
        let inputs = self.inputs(&choice, &callable, call, lambdas, bindings, &mut statements);
        let term = match parents {
            Some(parents) => self.enter_above(at, &parents, &callable, inputs)?,
            None => self.enter(at, &callable, inputs)?,
        };
        Ok(Typed { term, ty }.after(statements))
    }

    /// The callable, with a function type for each `fun interface` that is given a lambda.
    fn with_lambda_parameters(
        &self,
        callable: &Rc<Callable<'a>>,
        slots: &[usize],
        call: &Call<'a>,
    ) -> Rc<Callable<'a>> {
        let mut adapted = callable.clone();
        for (operand, &index) in call.operands.iter().flatten().zip(slots) {
            if let Some(function) = self.lambda_type_for(&operand.given, &callable.slots[index].ty)
            {
                Rc::make_mut(&mut adapted).slots[index].ty = function;
            }
        }
        adapted
    }

    /// If this is a lambda where a `fun interface` is wanted, the type that it must have.
    pub(super) fn lambda_type_for(&self, given: &Given<'a>, wanted: &Type<'a>) -> Option<Type<'a>> {
        let Type::Named(name, arguments) = wanted.non_null() else { return None };
        if matches!(given, Given::Value(value, _) if !matches!(value.ty, Type::Function(_))) {
            return None;
        }
        let class = self.class(*name);
        Some(
            class
                .function
                .as_ref()?
                .with(&class.bounds.iter().map(|it| it.0).zip(arguments.iter().cloned()).collect()),
        )
    }

    /// Lowers an operand that is a lambda or a reference.
    fn pass_code(
        &mut self,
        given: &Given<'a>,
        label: &'a str,
        pattern: &Type<'a>,
        (is_inline, is_spliced): (bool, bool),
        inference: &mut Inference<'a>,
    ) -> Lowering<Option<Lowered<'a>>> {
        let observed = self.observed.len();
        let lowered = match given {
            Given::Value(..) => return Ok(None),
            Given::Reference(reference) => self.refer(reference, &inference.of_lambda(pattern))?,
            Given::Lambda(lambda) if is_spliced => {
                self.lambda(lambda, Some(label), &inference.of_lambda(pattern))?
            }
            Given::Lambda(lambda) => self.lambda_in_own_frame(
                lambda,
                Some(label),
                &inference.of_lambda(pattern),
                is_inline,
            )?,
        };
        self.learn(inference, pattern, &lowered.ty());
        self.learn_from_builder(inference, pattern, &lowered, observed)?;
        Ok(Some(lowered))
    }

    /// Puts each operand in its parameter's place. What must be evaluated before the call goes in `statements`.
    fn inputs(
        &mut self,
        choice: &Choice<'a>,
        callable: &Callable<'a>,
        call: Call<'a>,
        lambdas: Vec<Lowered<'a>>,
        bindings: Bindings<'a>,
        statements: &mut super::Statements,
    ) -> Inputs<'a> {
        let (at, mut lambdas) = (call.at, lambdas.into_iter());
        // Operands are evaluated as written, which need not be the order of the parameters.
        let has_setup =
            |it: &Operand| matches!(&it.given, Given::Reference(it) if !it.setup.is_empty());
        let is_reordered =
            !choice.slots.is_sorted() || call.operands.iter().flatten().any(has_setup);
        let in_order = |lowerer: &mut Self, term, statements: &mut _| {
            if !is_reordered {
                return term;
            }
            let held = lowerer.hold(Typed { term, ty: Type::Unknown }, statements);
            lowerer.read(at, &held).term
        };
        let host = choice.host.as_ref().map(|it| self.read(at, it));
        let [host, receiver] = [host, call.receiver].map(|it| {
            let given = it.filter(|it| !matches!(it.ty, Type::Static(_)))?;
            let known = self.known(&given);
            Some((in_order(self, given.term, statements), known))
        });
        let mut passed: Vec<_> = callable.slots.iter().map(|_| Passed::Default).collect();
        let mut gathered = Vec::new();
        for (operand, &index) in call.operands.into_iter().flatten().zip(&choice.slots) {
            let slot = &callable.slots[index];
            let wanted = choice.callable.slots[index].wanted(operand.passing).with(&bindings);
            let interface = self.lambda_type_for(&operand.given, &slot.ty).and(slot.ty.name());
            let (mut term, mut known) = match operand.given {
                Given::Value(value, _) => {
                    let known = self.known(&value);
                    (in_order(self, value.into(&wanted), statements), known)
                }
                code => {
                    let place = if let Given::Lambda(lambda) = code { lambda.at } else { at };
                    if let Given::Reference(reference) = code {
                        statements.extend(reference.setup);
                    }
                    let lowered = lambdas.next().expect("each has been lowered").giving(&wanted);
                    if is_spliced(callable, slot) {
                        passed[index] = Passed::Inline(lowered);
                        continue;
                    }
                    (self.close(lowered, place), Known::Plain)
                }
            };
            if let Some(interface) = interface {
                (term, known) = (self.wrap_lambda(interface, term), Known::Anything);
            }
            match slot.vararg {
                true => gathered.push((slot.spreads(operand.passing), term)),
                false => passed[index] = Passed::Value(term, known),
            }
        }
        if let Some(index) = callable
            .slots
            .iter()
            .position(|slot| slot.vararg && !(slot.optional && gathered.is_empty()))
        {
            passed[index] = Passed::Value(gather(at, gathered), Known::Native);
        }
        Inputs { host, receiver, building: call.building, passed, bindings }
    }

    fn result_of(&mut self, callable: &Callable<'a>, bindings: &Bindings<'a>) -> Type<'a> {
        let Some(result) = &callable.result else { return Type::Unknown };
        if callable.home.in_prelude {
            return result.with(bindings);
        }
        let of_class =
            callable.owner().map_or(Vec::new(), |class| self.class(class).bounds.clone());
        // The type parameters of an enclosing function stay as they are.
        let mut known = self.scope.generics.clone();
        for (name, bound) in of_class.iter().chain(&callable.generics) {
            known.remove(name);
            let Some(own) = bindings.get(name) else { continue };
            // A result inferred from a body has the bound in place of a type parameter, where Kotlin has
            // the type argument. The difference is handled as a possible smart cast.
            if result.has(&|it| it == bound) {
                self.note_possible_cast(bound, own.settled());
            }
            known.insert(name, own.clone());
        }
        result.with(&known)
    }
}

/// Whether a lambda for this parameter becomes part of the caller's code.
fn is_spliced(callee: &Callable, slot: &Slot) -> bool {
    is_inline(callee, slot) && matches!(callee.body, Body::Expanded(_))
}

/// Whether a lambda for this parameter may suspend and jump as its caller may.
fn is_inline(callee: &Callable, slot: &Slot) -> bool {
    callee.inline && matches!(slot.ty, Type::Function(_)) && !slot.is_closed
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
