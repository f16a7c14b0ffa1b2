//! How well operands suit a callable, and which of several that suit a call is meant.

use std::cmp::Reverse;
use std::rc::Rc;

use jobtree_eval::Fault;

use super::call::{Call, Given, Operand};
use super::catalogue::{Body, Callable, Precedence, Slot};
use super::hierarchy::Fit;
use super::lambda::suits;
use super::resolve::Choice;
use super::types::Type;
use super::{Lowerer, Lowering};
use crate::syntax::Passing;

impl<'a> Lowerer<'a> {
    pub(super) fn value_fit(
        &self,
        given: &Type<'a>,
        wanted: &Type<'a>,
        callee: &Callable<'a>,
    ) -> Fit {
        let fit = self.hierarchy.fit(given, wanted);
        // In the prelude an `Array` is a `List`, so that they share functions. In a program it is not.
        let wants_list = ["List", "Collection", "Iterable"].iter().any(|name| wanted.is(name));
        let is_own = !callee.home.in_prelude;
        // Variance is not tracked, so a `MutableList<Int>` may or may not suit a `MutableList<Any>`.
        let covariant = [
            "List",
            "Set",
            "Map",
            "Collection",
            "Iterable",
            "Sequence",
            "Pair",
            "Result",
            "Deferred",
        ];
        let may_not_vary = || match wanted.non_null() {
            Type::Named(name, arguments) if !arguments.is_empty() && callee.generics.is_empty() => {
                !covariant.iter().any(|name| wanted.is(name))
                    && !wanted.has(&|it| *it == Type::Unknown)
                    && self.hierarchy.arguments_for(&given.settled(), *name).as_ref()
                        != Some(arguments)
            }
            _ => false,
        };
        match fit {
            _ if !is_own => fit,
            _ if given.is("Array") && wants_list => fit.min(Fit::Converted),
            _ if may_not_vary() => fit.min(Fit::Unsure),
            _ if wanted.is("Number") && (given.is("AtomicInteger") || given.is("AtomicLong")) => {
                Fit::Yes
            }
            _ => fit,
        }
    }

    pub(super) fn operand_fit(
        &self,
        operand: &Operand<'a>,
        wanted: &Type<'a>,
        callee: &Callable<'a>,
    ) -> Fit {
        let function = self.lambda_type_for(&operand.given, wanted);
        let wanted = function.as_ref().unwrap_or(wanted);
        match (&operand.given, wanted.non_null()) {
            (Given::Reference(reference), Type::Function(wanted)) => {
                let has_arity =
                    reference.types.iter().any(|it| it.inputs.len() == wanted.inputs.len());
                if has_arity { Fit::Yes } else { Fit::No }
            }
            (Given::Value(value, _), _) => self.value_fit(&value.ty, wanted, callee),
            (Given::Lambda(lambda), Type::Function(wanted)) if suits(lambda, wanted) => {
                let inputs = wanted.inputs[wanted.receiver.into()..].iter();
                let clashes =
                    inputs.zip(lambda.parameters.iter().flatten()).any(|(input, (_, own))| {
                        let own = own.as_ref().map_or(Type::Unknown, |it| self.type_argument(it));
                        self.hierarchy.fit(input, &own) == Fit::No
                    });
                if clashes { Fit::Converted } else { Fit::Yes }
            }
            _ if wanted.is("Any") || *wanted == Type::Unknown => Fit::Yes,
            _ => Fit::No,
        }
    }

    pub(super) fn choose(
        &self,
        mut choices: Vec<Choice<'a>>,
        call: &Call<'a>,
    ) -> Lowering<Option<Choice<'a>>> {
        let has_body = |it: &Choice| !matches!(it.callable.body, Body::Abstract);
        if call.is_super && choices.iter().any(|it| has_body(it) && !it.is_guess) {
            choices.retain(has_body);
        }
        if choices.iter().any(|choice| choice.fit > Fit::Converted) {
            choices.retain(|choice| choice.fit > Fit::Converted);
        }
        // If every choice has an unwanted null, a smart cast must have ruled it out, so all stay.
        if choices.iter().any(|choice| !choice.has_unwanted_null) {
            choices.retain(|choice| !choice.has_unwanted_null);
        }
        // An override stands for what it overrides, unless the receiver may not have that override.
        let depth = |it: &Choice<'a>| {
            let above =
                it.callable.owner().map_or(0, |class| self.hierarchy.ancestors(class).count())
                    as isize;
            if it.is_guess { above } else { -above }
        };
        choices.sort_by_cached_key(|choice| {
            (choice.rank, Reverse(choice.fit), choice.is_guess, depth(choice))
        });
        let mut methods = std::collections::HashSet::new();
        choices.retain(|choice| choice.callable.method.is_none_or(|it| methods.insert(it)));
        let Some(best) = choices.first() else { return Ok(None) };
        let sure =
            choices.iter().take_while(|it| it.rank == best.rank).all(|it| it.fit == Fit::Yes);
        if sure {
            let rank = best.rank;
            choices.retain(|choice| choice.rank == rank);
        }
        let winner = match &choices[..] {
            [_] => Some(0),
            _ if !sure => None,
            // For one receiver, the prelude lists the more specific overload first.
            _ if choices.iter().all(|it| it.callable.home.in_prelude) => choices
                .iter()
                .position(|it| !choices.iter().any(|other| self.has_narrower_receiver(other, it))),
            _ => choices
                .iter()
                .position(|it| choices.iter().all(|other| self.at_least_as_specific(it, other))),
        };
        let name = call.name;
        let ambiguous = || {
            Fault::refused(
                call.at,
                format!("cannot tell which `{name}` this is: declare the types of its operands"),
            )
        };
        winner.map(|index| Some(choices.swap_remove(index))).ok_or_else(ambiguous)
    }

    fn has_narrower_receiver(&self, one: &Choice<'a>, other: &Choice<'a>) -> bool {
        let class = |it: &Choice<'a>| it.callable.receiver.as_ref()?.name();
        matches!((class(one), class(other)), (Some(a), Some(b)) if a != b && self.hierarchy.inherits(a, b))
    }

    fn at_least_as_specific(&self, one: &Choice<'a>, other: &Choice<'a>) -> bool {
        let types = |choice: &Choice<'a>| -> Vec<Type<'a>> {
            let Callable { generics, receiver, slots, .. } = &*choice.callable;
            let bounds = generics.iter().cloned().collect();
            // The class that a member is declared in does not count.
            receiver
                .iter()
                .filter(|_| choice.callable.precedence != Precedence::Member)
                .chain(choice.slots.iter().map(|&slot| &slots[slot].ty))
                .map(|it| it.with(&bounds))
                .collect()
        };
        let (own, others) = (types(one), types(other));
        if own == others {
            // Kotlin then prefers no type parameter, then no `vararg`, then fewer defaults.
            let extras = |Choice { callable, slots, .. }: &Choice| {
                let has_vararg = callable.slots.iter().any(|it| it.vararg);
                (!callable.generics.is_empty(), has_vararg, callable.slots.len() > slots.len())
            };
            // Two members with the same parameters are one, which the receiver inherits twice.
            let is_same = Rc::ptr_eq(&one.callable, &other.callable)
                || one.callable.owner() != other.callable.owner();
            return extras(one) < extras(other) || is_same && extras(one) == extras(other);
        }
        own.iter()
            .zip(&others)
            .all(|(a, b)| a == b || self.hierarchy.is_subtype(a, b) || a.is("Int") && b.is("Long"))
    }
}

/// The slot for each operand, if they fill all that must be filled.
pub(super) fn assign_slots<'p>(
    slots: &[Slot],
    passings: impl Iterator<Item = Passing<'p>>,
) -> Option<Vec<usize>> {
    let (mut next, mut filled) = (0, vec![false; slots.len()]);
    let mut assigned = Vec::new();
    for passing in passings {
        let index = match passing {
            Passing::Name(name) => slots.iter().position(|slot| slot.name == name)?,
            Passing::Trailing => slots.len().checked_sub(1)?,
            Passing::Position | Passing::Spread => next,
        };
        let vararg = slots.get(index)?.vararg;
        let again = std::mem::replace(&mut filled[index], true);
        if !vararg && (again || passing == Passing::Spread) {
            return None;
        }
        next += usize::from(index == next && !vararg);
        assigned.push(index);
    }
    slots
        .iter()
        .zip(filled)
        .all(|(slot, filled)| filled || slot.optional || slot.vararg)
        .then_some(assigned)
}
