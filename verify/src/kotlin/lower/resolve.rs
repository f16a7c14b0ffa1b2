//! Chooses what a name means, in Kotlin's order: locals, then each implicit receiver from the
//! innermost, then the top level. For one receiver, members come before extensions.

use std::rc::Rc;

use jobtree_spec::program::{Fault, Value};

use super::call::{Call, Given, Operand};
use super::catalogue::{Body, Callable, Slot, Tier};
use super::lambda::suits;
use super::scope::{Binding, Local, Storage};
use super::types::{Bindings, Fit, FunctionType, Type};
use super::{Lowerer, Lowering, Typed, refusal};
use crate::kotlin::syntax::Passing;

pub type Candidates<'a> = Vec<Rc<Callable<'a>>>;

/// One way to read a call.
pub struct Choice<'a> {
    pub callable: Rc<Callable<'a>>,
    /// The receiver, if the call does not write it.
    pub implicit: Option<Binding<'a>>,
    /// The index of the slot that each operand fills.
    pub slots: Vec<usize>,
    fit: Fit,
    /// Of two choices that fit, the lower rank wins.
    rank: (usize, Tier),
}

impl<'a> Lowerer<'a> {
    pub(super) fn call(&mut self, call: Call<'a>) -> Lowering<Typed<'a>> {
        let candidates = self.candidates(&call)?;
        self.call_among(candidates, call)
    }

    pub(super) fn call_among(
        &mut self,
        candidates: Candidates<'a>,
        call: Call<'a>,
    ) -> Lowering<Typed<'a>> {
        let choices = self.choices(&candidates, &call);
        self.work += choices.len() + candidates.len() / 4;
        match self.choose(choices, &call)? {
            Some(choice) => self.apply(choice, call),
            None => Err(refusal::mismatch(&self.hierarchy, &candidates, &call)),
        }
    }

    /// Refuses a name that nothing declares, before any fault in its arguments.
    pub(super) fn check_declared(&self, call: &Call<'a>) -> Lowering<()> {
        let name = call.name;
        let declared = self.catalogue.prelude.contains_key(name)
            || self.catalogue.program.contains_key(name)
            || self.scope.locals(name).next().is_some()
            || self.type_named(name).is_some()
            || name == "invoke";
        if declared { Ok(()) } else { Err(refusal::mismatch(&self.hierarchy, &Vec::new(), call)) }
    }

    pub(super) fn has_member(&self, receiver: &Type<'a>, name: &str) -> bool {
        let takes = |wanted| self.hierarchy.fit(receiver, wanted) == Fit::Yes;
        *receiver != Type::Nothing
            && self.declared(name, false).any(|it| it.receiver.as_ref().is_some_and(takes))
    }

    fn declared(&self, name: &str, qualified: bool) -> impl Iterator<Item = &Rc<Callable<'a>>> {
        let own = self.catalogue.program.get(name).filter(|_| !self.scope.in_prelude && !qualified);
        let visible = |it: &&Rc<Callable>| {
            self.scope.in_prelude
                || !matches!(it.body, Body::Prelude(it) if it.modifiers.has("private"))
        };
        own.into_iter().chain(self.catalogue.prelude.get(name)).flatten().filter(visible)
    }

    fn candidates(&mut self, call: &Call<'a>) -> Lowering<Candidates<'a>> {
        let (name, mut found) = (call.name, Vec::new());
        for local in self.scope.locals(name).filter(|_| !call.qualified) {
            match local {
                Local::Function(function) => found.push(function.clone()),
                Local::Value(binding @ Binding { ty: Type::Function(lambda), .. }) => {
                    found.extend(lambda_forms(
                        Tier::Local,
                        Body::LocalLambda(binding.clone()),
                        lambda,
                    ));
                }
                _ => {}
            }
        }
        found.extend(self.declared(name, call.qualified).cloned());
        if call.operands.is_some() {
            if let Some(index) = self.global_named(name).filter(|_| !call.qualified)
                && let Type::Function(lambda) = self.type_of_global(index)?
            {
                found.extend(lambda_forms(Tier::Program, Body::GlobalLambda(index), &lambda));
            }
            if let ("invoke", Some(ty @ Type::Function(lambda))) =
                (name, call.receiver.as_ref().map(|it| &it.ty))
            {
                let invoke = Callable::of_lambda(Tier::Member, Body::Invoke, lambda);
                found.push(Rc::new(Callable { receiver: Some(ty.clone()), ..invoke }));
            }
            if let Some(Type::Exception(class)) = self.type_named(name)
                && !found.iter().any(|it| it.constructs == Some(class))
            {
                found.extend(self.constructors(class));
            }
        }
        Ok(found)
    }

    fn choices(&self, candidates: &Candidates<'a>, call: &Call<'a>) -> Vec<Choice<'a>> {
        let mut choices = Vec::new();
        let receivers = if call.qualified { &[][..] } else { &self.scope.receivers };
        for callable in candidates.iter().filter(|it| it.is_property == call.operands.is_none()) {
            let operands = call.operands.as_deref().unwrap_or_default();
            let Some(slots) = assign_slots(&callable.slots, operands) else { continue };
            let bounds: Bindings = callable.generics.iter().cloned().collect();
            let fits = operands
                .iter()
                .zip(&slots)
                .map(|(it, &slot)| self.operand_fit(it, &callable.slots[slot], &bounds));
            let fit = fits.min().unwrap_or(Fit::Yes);
            let mut offer = |distance, tier, implicit, receiver_fit: Fit| {
                let (callable, slots, fit) =
                    (callable.clone(), slots.clone(), fit.min(receiver_fit));
                choices.extend((fit != Fit::No).then_some(Choice {
                    callable,
                    implicit,
                    slots,
                    fit,
                    rank: (distance, tier),
                }));
            };
            let (tier, top) = (callable.tier, receivers.len() + 1);
            match (callable.receiver.as_ref().map(|it| it.with(&bounds)), &call.receiver) {
                (None, None) => {
                    offer(if tier == Tier::Local { 0 } else { top }, tier, None, Fit::Yes)
                }
                (None, Some(_)) => {}
                (Some(wanted), Some(given)) => {
                    offer(0, tier, None, self.hierarchy.fit(&given.ty.clone().settled(), &wanted))
                }
                (Some(Type::Object(object)), None) if self.imports(object, call.name) => {
                    let storage = Storage::Constant(Value::opaque());
                    offer(
                        top,
                        Tier::Member,
                        Some(Binding { storage, ty: Type::Object(object) }),
                        Fit::Yes,
                    );
                }
                (Some(wanted), None) => {
                    let fits = receivers
                        .iter()
                        .rev()
                        .map(|(_, it)| (it, self.hierarchy.fit(&self.current_type(it), &wanted)));
                    if let Some(((receiver, fit), distance)) =
                        fits.zip(1..).find(|((_, fit), _)| *fit >= Fit::Unsure)
                    {
                        offer(distance, tier, Some(receiver.clone()), fit);
                    }
                }
            }
        }
        choices
    }

    /// Whether an import such as `Dispatchers.IO` brings in this member.
    fn imports(&self, object: &str, name: &str) -> bool {
        let brings = |path: &Vec<&str>| {
            let mut parts = path.iter().rev().filter(|part| **part != "Companion");
            parts.next().is_some_and(|last| [name, "*"].contains(last))
                && parts.next() == Some(&object)
        };
        !self.scope.in_prelude && self.catalogue.imports.iter().any(brings)
    }

    fn operand_fit(&self, operand: &Operand<'a>, slot: &Slot<'a>, bounds: &Bindings<'a>) -> Fit {
        let wanted = operand.wanted(slot).with(bounds);
        match (&operand.given, &wanted) {
            (Given::Value(value), _) => self.hierarchy.fit(&value.ty, &wanted),
            (Given::Lambda(lambda), Type::Function(wanted)) if suits(lambda, wanted) => Fit::Yes,
            (Given::Lambda(_), _) if wanted.is("Any") || wanted == Type::Unknown => Fit::Yes,
            (Given::Lambda(_), _) => Fit::No,
        }
    }

    fn choose(
        &self,
        mut choices: Vec<Choice<'a>>,
        call: &Call<'a>,
    ) -> Lowering<Option<Choice<'a>>> {
        if choices.iter().any(|choice| choice.fit > Fit::Converted) {
            choices.retain(|choice| choice.fit > Fit::Converted);
        }
        choices.sort_by_key(|choice| choice.rank);
        let Some(best) = choices.first() else { return Ok(None) };
        let sure =
            choices.iter().take_while(|it| it.rank == best.rank).all(|it| it.fit == Fit::Yes);
        if sure {
            let rank = best.rank;
            choices.retain(|choice| choice.rank == rank);
        }
        // The prelude lists the more specific overload first, and an inner local hides an outer one.
        let winner = match &choices[..] {
            [_] => Some(0),
            _ if !sure => None,
            [first, ..] if matches!(first.callable.body, Body::Prelude(_)) => Some(0),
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

    fn at_least_as_specific(&self, one: &Choice<'a>, other: &Choice<'a>) -> bool {
        let types = |choice: &Choice<'a>| -> Vec<Type<'a>> {
            let Callable { generics, receiver, slots, .. } = &*choice.callable;
            let bounds = generics.iter().cloned().collect();
            receiver
                .iter()
                .chain(choice.slots.iter().map(|&slot| &slots[slot].ty))
                .map(|it| it.with(&bounds))
                .collect()
        };
        let (own, others) = (types(one), types(other));
        if own == others {
            // Kotlin then prefers the one that needs no default and no `vararg`.
            let plain = |choice: &Choice| {
                choice.callable.slots.len() == choice.slots.len()
                    && !choice.callable.slots.iter().any(|it| it.vararg)
            };
            let shadows = one.callable.tier == Tier::Local;
            return Rc::ptr_eq(&one.callable, &other.callable)
                || shadows
                || plain(one) && !plain(other);
        }
        own.iter()
            .zip(&others)
            .all(|(a, b)| self.hierarchy.fit(a, b) == Fit::Yes || a.is("Int") && b.is("Long"))
    }
}

/// A lambda with a receiver can be called as an extension, or with the receiver as an argument.
fn lambda_forms<'a>(tier: Tier, body: Body<'a>, lambda: &FunctionType<'a>) -> Candidates<'a> {
    let flat = Callable::of_lambda(tier, body, lambda);
    let extension = lambda.receiver.then(|| Callable {
        receiver: Some(flat.slots[0].ty.clone()),
        slots: flat.slots[1..].to_vec(),
        ..flat.clone()
    });
    extension.into_iter().chain([flat]).map(Rc::new).collect()
}

/// The slot for each operand, if they fill all that must be filled.
fn assign_slots(slots: &[Slot], operands: &[Operand]) -> Option<Vec<usize>> {
    let (mut next, mut filled) = (0, vec![false; slots.len()]);
    let mut assigned = Vec::with_capacity(operands.len());
    for operand in operands {
        let index = match operand.passing {
            Passing::Name(name) => slots.iter().position(|slot| slot.name == name)?,
            Passing::Trailing => slots.len().checked_sub(1)?,
            Passing::Position | Passing::Spread => next,
        };
        let vararg = slots.get(index)?.vararg;
        let again = std::mem::replace(&mut filled[index], true);
        if !vararg && (again || operand.passing == Passing::Spread) {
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
