//! Chooses what a name means, in Kotlin's order: locals, then each implicit receiver from the
//! innermost, then the top level. For one receiver, members come before extensions.

use std::cmp::Reverse;
use std::rc::Rc;

use jobtree_eval::{Fault, Value};

use super::call::{Call, Given, Operand};
use super::catalogue::{Body, Callable, Precedence, Slot};
use super::hierarchy::Fit;
use super::lambda::suits;
use super::scope::{Binding, Local, Storage};
use super::types::{Bindings, FunctionType, Type};
use super::{Lowerer, Lowering, Typed, refusal};
use crate::syntax::Passing;

pub type Candidates<'a> = Vec<Rc<Callable<'a>>>;

/// One way to read a call.
pub struct Choice<'a> {
    pub callable: Rc<Callable<'a>>,
    /// The receiver, if the call does not write it.
    pub implicit: Option<Binding<'a>>,
    /// The index of the slot that each operand fills.
    pub slots: Vec<usize>,
    fit: Fit,
    /// Whether an operand may be null where the callee takes no null.
    has_unwanted_null: bool,
    /// Of two choices that fit, the lower rank wins. A function wins over a lambda beside it.
    rank: (usize, Precedence, Reverse<usize>, bool),
}

impl<'a> Lowerer<'a> {
    pub(super) fn call(&mut self, call: Call<'a>) -> Lowering<Typed<'a>> {
        let candidates = self.candidates(&call, call.operands.is_some())?;
        self.call_among(candidates, call)
    }

    pub(super) fn call_among(
        &mut self,
        candidates: Candidates<'a>,
        mut call: Call<'a>,
    ) -> Lowering<Typed<'a>> {
        let choices = self.choices(&candidates, &call);
        self.work += choices.len() + candidates.len() / 4;
        match self.choose(choices, &call)? {
            Some(choice) => {
                self.check_no_cast_matters(&choice, &candidates, &mut call)?;
                self.apply(choice, call)
            }
            None if candidates.is_empty()
                && call.receiver.is_none()
                && self.scope.value(call.name).is_some() =>
            {
                let why =
                    format!("cannot tell that `{}` holds a lambda: declare its type", call.name);
                Err(Fault::refused(call.at, why))
            }
            None => Err(refusal::mismatch(&self.hierarchy, &candidates, &call)),
        }
    }

    /// Refuses the call if a smart cast that we have not followed could make it mean another overload.
    fn check_no_cast_matters(
        &mut self,
        choice: &Choice<'a>,
        candidates: &Candidates<'a>,
        call: &mut Call<'a>,
    ) -> Lowering<()> {
        if candidates.len() == 1 {
            return Ok(());
        }
        let own: Vec<_> = call.value_types().map(|it| it.clone()).collect();
        for (known, cast) in &self.scope.possible_casts {
            self.work += 1;
            if !own.iter().any(|ty| ty.has(&|it| it == known)) {
                continue;
            }
            self.work += candidates.len();
            call.value_types()
                .for_each(|ty| *ty = ty.replacing(&|it| (it == known).then(|| cast.clone())));
            let other = self.choose(self.choices(candidates, call), call);
            call.value_types().zip(&own).for_each(|(ty, own)| *ty = own.clone());
            if matches!(other, Ok(Some(other)) if !Rc::ptr_eq(&other.callable, &choice.callable)) {
                let message = format!(
                    "cannot tell which `{}` this is, as a smart cast may decide: \
                     cast the operand with `as` or `!!`, or make the call in another function",
                    call.name
                );
                return Err(Fault::refused(call.at, message));
            }
        }
        Ok(())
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
        *receiver.non_null() != Type::Nothing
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

    /// All that the name may mean. `is_invoked` is false for a property.
    pub(super) fn candidates(
        &mut self,
        call: &Call<'a>,
        is_invoked: bool,
    ) -> Lowering<Candidates<'a>> {
        let (name, mut found) = (call.name, Vec::new());
        for (nesting, local) in self.scope.nested_locals(name).filter(|_| !call.qualified) {
            let forms = match local {
                Local::Function(function) => vec![function.clone()],
                Local::Value(binding) if let Some(lambda) = binding.ty.as_function() => {
                    lambda_forms(Precedence::Local, Body::LocalLambda(binding.clone()), lambda)
                }
                _ => continue,
            };
            found.extend(
                forms.iter().map(|it| Rc::new(Callable { nesting: *nesting, ..(**it).clone() })),
            );
        }
        found.extend(self.declared(name, call.qualified).cloned());
        if is_invoked {
            if let Some(index) = self.global_named(name).filter(|_| !call.qualified)
                && let Some(lambda) = self.type_of_global(index)?.as_function()
            {
                found.extend(lambda_forms(Precedence::Program, Body::GlobalLambda(index), lambda));
            }
            if let ("invoke", Some(ty @ Type::Function(lambda))) =
                (name, call.receiver.as_ref().map(|it| it.ty.non_null()))
            {
                let invoke = Callable::of_lambda(Precedence::Member, Body::Invoke, lambda);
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
            let passings = operands.iter().map(|it| it.passing);
            let Some(slots) = assign_slots(&callable.slots, passings) else { continue };
            let bounds: Bindings = callable.generics.iter().cloned().collect();
            // The prelude may declare fewer type parameters than Kotlin does, so a wrong count only ranks lower.
            let takes_types = [0, callable.generics.len()].contains(&call.types.len());
            let mut fit = if takes_types { Fit::Yes } else { Fit::Converted };
            let mut has_unwanted_null = false;
            for (operand, &slot) in operands.iter().zip(&slots) {
                let pattern = callable.slots[slot].wanted(operand.passing);
                let mut wanted = pattern.with(&bounds);
                fit = fit.min(self.operand_fit(operand, &wanted, callable));
                if callable.precedence == Precedence::Member && callable.generics.is_empty() {
                    // The receiver's type arguments may be our guess, so they rule no call out.
                    wanted = pattern.with(&self.of_receiver(callable, call));
                    fit = fit.min(self.operand_fit(operand, &wanted, callable).max(Fit::Converted));
                }
                has_unwanted_null |= matches!(&operand.given, Given::Value(it, _) if it.ty.has_unwanted_null(&wanted));
            }
            let is_lambda = matches!(callable.body, Body::LocalLambda(_) | Body::GlobalLambda(_));
            let mut offer =
                |distance, precedence, implicit, receiver: Option<(&Type<'a>, &Type<'a>)>| {
                    let (given, wanted) = receiver.unwrap_or((&Type::Nothing, &Type::Unknown));
                    let fit = fit.min(self.value_fit(&given.settled(), wanted, callable));
                    choices.extend((fit != Fit::No).then(|| Choice {
                        callable: callable.clone(),
                        implicit,
                        slots: slots.clone(),
                        fit,
                        has_unwanted_null: has_unwanted_null || given.has_unwanted_null(wanted),
                        rank: (distance, precedence, Reverse(callable.nesting), is_lambda),
                    }));
                };
            let (precedence, top) = (callable.precedence, receivers.len() + 1);
            match (callable.receiver.as_ref().map(|it| it.with(&bounds)), &call.receiver) {
                (None, None) => offer(
                    if precedence == Precedence::Local { 0 } else { top },
                    precedence,
                    None,
                    None,
                ),
                (None, Some(_)) => {}
                (Some(wanted), Some(given)) => {
                    offer(0, precedence, None, Some((&given.ty, &wanted)))
                }
                (Some(Type::Object(object)), None) if self.imports(object, call.name) => {
                    let storage = Storage::Constant(Value::opaque());
                    offer(
                        top,
                        Precedence::Member,
                        Some(Binding { storage, ty: Type::Object(object) }),
                        None,
                    );
                }
                (Some(wanted), None) => {
                    let typed = receivers.iter().rev().map(|(_, it)| (it, self.current_type(it)));
                    let fits = |ty: &Type<'a>| self.hierarchy.fit(ty, &wanted) >= Fit::Unsure;
                    if let Some(((receiver, ty), distance)) =
                        typed.zip(1..).find(|((_, ty), _)| fits(ty))
                    {
                        offer(distance, precedence, Some(receiver.clone()), Some((&ty, &wanted)));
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

    fn value_fit(&self, given: &Type<'a>, wanted: &Type<'a>, callee: &Callable<'a>) -> Fit {
        let fit = self.hierarchy.fit(given, wanted);
        // In the prelude an `Array` is a `List`, so that they share functions. In a program it is not.
        let wants_list = ["List", "Collection", "Iterable"].iter().any(|name| wanted.is(name));
        let is_own = !matches!(callee.body, Body::Prelude(_));
        // Variance is not tracked, so a `MutableList<Int>` may or may not suit a `MutableList<Any>`.
        let is_invariant = ["MutableList", "Array", "CompletableDeferred", "AtomicReference"];
        let may_not_vary = callee.generics.is_empty()
            && is_invariant.iter().any(|name| wanted.is(name))
            && given.settled().non_null() != wanted.non_null();
        match fit {
            _ if !is_own => fit,
            _ if given.is("Array") && wants_list => fit.min(Fit::Converted),
            _ if may_not_vary => fit.min(Fit::Unsure),
            _ if wanted.is("Number") && (given.is("AtomicInteger") || given.is("AtomicLong")) => {
                Fit::Yes
            }
            _ => fit,
        }
    }

    fn operand_fit(&self, operand: &Operand<'a>, wanted: &Type<'a>, callee: &Callable<'a>) -> Fit {
        match (&operand.given, wanted.non_null()) {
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
            (Given::Lambda(_), _) if wanted.is("Any") || *wanted == Type::Unknown => Fit::Yes,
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
        // If every choice has an unwanted null, a smart cast must have ruled it out, so all stay.
        if choices.iter().any(|choice| !choice.has_unwanted_null) {
            choices.retain(|choice| !choice.has_unwanted_null);
        }
        choices.sort_by_key(|choice| choice.rank);
        let Some(best) = choices.first() else { return Ok(None) };
        let sure =
            choices.iter().take_while(|it| it.rank == best.rank).all(|it| it.fit == Fit::Yes);
        if sure {
            let rank = best.rank;
            choices.retain(|choice| choice.rank == rank);
        }
        // The prelude lists the more specific overload first.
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
            // Kotlin then prefers no type parameter, then no `vararg`, then fewer defaults.
            let extras = |Choice { callable, slots, .. }: &Choice| {
                let has_vararg = callable.slots.iter().any(|it| it.vararg);
                (!callable.generics.is_empty(), has_vararg, callable.slots.len() > slots.len())
            };
            return Rc::ptr_eq(&one.callable, &other.callable) || extras(one) < extras(other);
        }
        own.iter()
            .zip(&others)
            .all(|(a, b)| self.hierarchy.is_subtype(a, b) || a.is("Int") && b.is("Long"))
    }
}

/// A lambda with a receiver can be called as an extension, or with the receiver as an argument.
fn lambda_forms<'a>(
    precedence: Precedence,
    body: Body<'a>,
    lambda: &FunctionType<'a>,
) -> Candidates<'a> {
    let flat = Callable::of_lambda(precedence, body, lambda);
    let extension = lambda.receiver.then(|| Callable {
        receiver: Some(flat.slots[0].ty.clone()),
        slots: flat.slots[1..].to_vec(),
        ..flat.clone()
    });
    extension.into_iter().chain([flat]).map(Rc::new).collect()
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
