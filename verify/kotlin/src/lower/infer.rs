//! What a call's type parameters stand for, and what it expects of its operands.

use std::rc::Rc;

use jobtree_eval::Fault;
use jobtree_eval::tree::Kind;

use super::call::{Call, Given};
use super::catalogue::{Callable, Precedence};
use super::control::last_of;
use super::hierarchy::Fit;
use super::lambda::Lowered;
use super::overload::assign_slots;
use super::resolve::Choice;
use super::types::{Bindings, FunctionType, Type};
use super::{Lowerer, Lowering};
use crate::syntax::{Argument, Expr, Form};

/// What is known of one call's type parameters.
pub struct Inference<'a> {
    /// Type arguments that are certain: the call writes them out, or they are the receiver's own.
    fixed: Bindings<'a>,
    /// What the call's place asks for. It steers lambdas and literals, but need not come true.
    expected: Bindings<'a>,
    /// The least types that hold the operands seen so far.
    found: Bindings<'a>,
    /// Type parameters that only a literal had bound when a lambda took one, as in `fold(0) { … }`.
    from_literal: Vec<&'a str>,
}

impl<'a> Inference<'a> {
    /// The type that the call's place or its own text requires here.
    pub fn required(&self, pattern: &Type<'a>) -> Type<'a> {
        pattern.with(&merged([&self.expected, &self.fixed]))
    }

    /// The best that is known of each type parameter.
    pub fn bindings(&self) -> Bindings<'a> {
        let mut bindings = merged([&self.expected, &self.found, &self.fixed]);
        for (name, ty) in &mut bindings {
            if self.from_literal.contains(name) && ty.is("Int") {
                *ty = Type::PassedLiteral.or_null_if(ty.is_nullable());
            }
        }
        bindings
    }

    /// The type that a lambda for this parameter is lowered with.
    pub fn of_lambda(&mut self, pattern: &Type<'a>) -> Type<'a> {
        let known = self.bindings();
        // Another operand's type only bounds the result from below, so it must not drop or widen
        // the lambda's value. But Kotlin has to settle a type parameter that the lambda takes.
        let mut settled = merged([&self.expected, &self.fixed]);
        // A type parameter bound to another lambda fixes this lambda's inputs, but not its result.
        for (&name, ty) in known.iter().filter(|(_, ty)| ty.as_function().is_some()) {
            settled.entry(name).or_insert_with(|| ty.settled().without_results());
        }
        let Some(function) = pattern.as_function() else {
            return pattern.with(&merged([&known, &settled]));
        };
        for (&name, ty) in &known {
            let is_input =
                function.inputs.iter().any(|it| it.has(&|it| *it == Type::Generic(name)));
            if is_input && ty.is_literal() {
                self.from_literal.push(name);
            }
            if is_input {
                settled.insert(name, ty.settled());
            }
        }
        let inputs = function.inputs.iter().map(|it| it.with(&known)).collect();
        let result = function.result.with(&settled);
        Type::Function(Rc::new(FunctionType { inputs, result, ..*function }))
    }
}

/// A later binding of a name replaces an earlier one.
fn merged<'a, const N: usize>(all: [&Bindings<'a>; N]) -> Bindings<'a> {
    all.into_iter().flatten().map(|(name, ty)| (*name, ty.clone())).collect()
}

impl<'a> Lowerer<'a> {
    /// What is known before any argument is looked at.
    fn infer_from_place(&self, callable: &Callable<'a>, call: &Call<'a>) -> Inference<'a> {
        let (mut found, mut expected) = (self.of_receiver(callable, call), Bindings::new());
        let mut fixed = Bindings::new();
        if callable.precedence == Precedence::Member && callable.owner().is_some() {
            fixed = std::mem::take(&mut found);
        }
        if let Some(result) = &callable.result {
            self.hierarchy.expect(result, &call.expected, &mut expected);
        }
        // A superclass's type arguments are written in the header.
        if call.building.is_some() {
            fixed.clone_from(&expected);
        }
        for (index, (name, bound)) in callable.generics.iter().enumerate() {
            fixed.extend((*bound == Type::named("Long")).then(|| (*name, bound.clone())));
            let written = call.types.get(index).map(|it| self.type_argument(it));
            fixed.extend(written.filter(|it| *it != Type::Unknown).map(|it| (*name, it)));
            if expected.get(name).is_some_and(|it| self.hierarchy.fit(it, bound) == Fit::No) {
                expected.remove(name);
            }
        }
        Inference { fixed, expected, found, from_literal: Vec::new() }
    }

    /// The type parameters that the receiver binds.
    pub(super) fn of_receiver(&self, callable: &Callable<'a>, call: &Call<'a>) -> Bindings<'a> {
        let mut bindings = Bindings::new();
        if let (Some(pattern), Some(receiver)) = (&callable.receiver, &call.receiver) {
            let mut given = receiver.ty.settled();
            if let Some(class) =
                pattern.name().filter(|it| self.hierarchy.arguments_for(&given, *it).is_none())
            {
                given = self.hierarchy.downcast(&given, &class.raw());
            }
            self.hierarchy.unify(pattern, &given, &mut bindings);
        }
        bindings
    }

    /// What is known before any lambda is lowered.
    ///
    /// An operand such as `listOf(1)` is lowered again if its parameter turns out to need `Long`s.
    pub(super) fn infer(
        &mut self,
        choice: &Choice<'a>,
        call: &mut Call<'a>,
    ) -> Lowering<Inference<'a>> {
        let mut inference = self.infer_from_place(&choice.callable, call);
        if let (Some(pattern), Some(host)) = (&choice.callable.host, &choice.host) {
            self.hierarchy.unify(pattern, &self.current_type(host), &mut inference.fixed);
        }
        for (operand, &slot) in call.operands.iter_mut().flatten().zip(&choice.slots) {
            let pattern = choice.callable.slots[slot].wanted(operand.passing);
            match &mut operand.given {
                Given::Value(value, written) => {
                    let required = inference.required(&pattern);
                    if let Some(written) = written.filter(|_| value.ty.should_be_long(&required)) {
                        *value = self.expecting(written, &required)?;
                    }
                    self.learn(&mut inference, &pattern, &value.ty);
                }
                Given::Reference(_) => {}
                Given::Lambda(lambda) => {
                    let inputs = pattern
                        .as_function()
                        .map_or(&[][..], |it| &it.inputs[it.receiver.into()..]);
                    for (input, (_, declared)) in
                        inputs.iter().zip(lambda.parameters.iter().flatten())
                    {
                        if let Some(long) = self.optional_type(declared)?.filter(|it| it.is("Long"))
                        {
                            self.learn(&mut inference, input, &long);
                        }
                    }
                }
            }
        }
        let Inference { expected, found, .. } = &mut inference;
        expected.retain(|name, wanted| match found.get_mut(name) {
            Some(own) if own.is_literal() && wanted.is("Long") => {
                *own = Type::named("Long").or_null_if(own.is_nullable());
                true
            }
            Some(own) => self.hierarchy.is_subtype(own, wanted),
            None => true,
        });
        Ok(inference)
    }

    pub(super) fn learn(
        &self,
        inference: &mut Inference<'a>,
        pattern: &Type<'a>,
        actual: &Type<'a>,
    ) {
        self.hierarchy.unify(pattern, actual, &mut inference.found);
    }

    /// Notes what a call such as `add(1)` shows of its receiver's type arguments, if those are unknown.
    pub(super) fn observe_receiver(
        &mut self,
        callable: &Callable<'a>,
        call: &Call<'a>,
        bindings: &Bindings<'a>,
    ) {
        if let (Some(receiver), Some(pattern)) = (&call.receiver, &callable.receiver)
            && let Kind::Get(variable) = receiver.term.kind
            && !self.scope.in_prelude
            && receiver.ty.has(&|it| *it == Type::Unknown)
        {
            self.observed.push((variable, pattern.with(bindings)));
        }
    }

    /// Binds a type parameter by what a lambda has done with its receiver, as in `buildList { add(1) }`.
    /// The lambda's observations are those from `first` on.
    pub(super) fn learn_from_builder(
        &mut self,
        inference: &mut Inference<'a>,
        pattern: &Type<'a>,
        lambda: &Lowered<'a>,
        first: usize,
    ) -> Lowering<()> {
        let Some(builder) = pattern.as_function().filter(|it| it.receiver).map(|it| &it.inputs[0])
        else {
            return Ok(());
        };
        let mut shown = Vec::new();
        self.work += (self.observed.len() - first) / 4;
        for (_, seen) in
            self.observed[first..].iter().filter(|(it, _)| lambda.parameters.first() == Some(it))
        {
            let mut bindings = Bindings::new();
            self.hierarchy.expect(builder, seen, &mut bindings);
            shown.extend(bindings);
        }
        shown.iter().for_each(|(name, ty)| self.learn(inference, &Type::Generic(name), ty));
        if shown
            .iter()
            .any(|(name, ty)| inference.found.get(name).is_some_and(|all| ty.should_be_long(all)))
        {
            let why = "cannot tell whether an integer literal in this builder is an Int or a Long: write out its type argument";
            return Err(Fault::refused(lambda.body.term.at, why));
        }
        Ok(())
    }

    /// For each argument, the type from which a lambda inside it, as in `listOf({ it })`, takes its
    /// parameters. That is known if all the overloads that could be meant agree on it.
    pub(super) fn types_for_inner_lambdas(
        &mut self,
        call: &Call<'a>,
        arguments: &'a [Argument<'a>],
    ) -> Lowering<Vec<Type<'a>>> {
        let mut agreed: Option<Vec<Type>> = None;
        let has_inner = |it: &Argument| {
            !matches!(it.value.form, Form::Lambda(_) | Form::Reference(..))
                && gives_lambda(&it.value)
        };
        if arguments.iter().any(has_inner) {
            for callable in self.functions_named(call)? {
                self.work += 1;
                let passings = arguments.iter().map(|it| it.passing);
                let Some(slots) = assign_slots(&callable.slots, passings) else { continue };
                let suits = call.receiver.as_ref().is_none_or(|given| {
                    let fit = |wanted| self.hierarchy.fit(&given.ty, wanted);
                    callable.receiver.as_ref().is_some_and(|wanted| fit(wanted) != Fit::No)
                });
                if callable.is_property || !suits {
                    continue;
                }
                let inference = self.infer_from_place(&callable, call);
                let wanted = |(slot, argument): (usize, &Argument)| {
                    let pattern = callable.slots[slot].wanted(argument.passing);
                    // As in `sortedWith(compareBy { … })`, where the receiver tells what is compared.
                    if pattern.name().is_some_and(|it| self.class(it).function.is_some()) {
                        return pattern.with(&inference.bindings());
                    }
                    let ty = inference.required(&pattern);
                    if ty.has(&|it| it.as_function().is_some()) { ty } else { Type::Unknown }
                };
                let own: Vec<_> = slots.into_iter().zip(arguments).map(wanted).collect();
                let others = agreed.get_or_insert_with(|| own.clone());
                others
                    .iter_mut()
                    .zip(own)
                    .filter(|(a, b)| *a != b)
                    .for_each(|(it, _)| *it = Type::Unknown);
            }
        }
        Ok(agreed.unwrap_or_else(|| vec![Type::Unknown; arguments.len()]))
    }
}

/// Whether a lambda that is written in this code may be part of its value.
fn gives_lambda(code: &Expr) -> bool {
    match last_of(code) {
        Some(Form::Lambda(_) | Form::Reference(..)) => true,
        Some(Form::Use(used)) => used.arguments.iter().flatten().any(|it| gives_lambda(&it.value)),
        Some(Form::If(_, then, otherwise)) => {
            gives_lambda(then) || otherwise.as_deref().is_some_and(gives_lambda)
        }
        Some(Form::Binary("?:", left, right)) => gives_lambda(left) || gives_lambda(right),
        _ => false,
    }
}
