//! Chooses what a name means, in Kotlin's order: locals, then each implicit receiver from the
//! innermost, then the top level. For one receiver, members come before extensions.

use std::cmp::Reverse;
use std::rc::Rc;

use jobtree_eval::Fault;

use super::call::{Call, Given};
use super::catalogue::{Body, Callable, Candidates, Precedence};
use super::hierarchy::Fit;
use super::overload::assign_slots;
use super::scope::{Binding, Local};
use super::types::{Bindings, FunctionType, Name, Type};
use super::{Lowerer, Lowering, Typed};

/// One way to read a call.
#[derive(Clone)]
pub struct Choice<'a> {
    pub callable: Rc<Callable<'a>>,
    /// The receiver, if the call does not write it.
    pub implicit: Option<Binding<'a>>,
    /// See [`Callable::host`].
    pub host: Option<Binding<'a>>,
    /// The index of the slot that each operand fills.
    pub slots: Vec<usize>,
    pub fit: Fit,
    /// Whether the receiver's type does not show that it has the callable.
    pub is_guess: bool,
    /// Whether an operand may be null where the callee takes no null.
    pub has_unwanted_null: bool,
    /// Of two choices that fit, the lower rank wins. A function wins over a lambda beside it.
    pub rank: (usize, Precedence, Reverse<usize>, bool),
}

impl<'a> Choice<'a> {
    /// A call of something else on the same receivers.
    pub fn with(&self, callable: Rc<Callable<'a>>, slots: Vec<usize>) -> Choice<'a> {
        Choice { callable, slots, ..self.clone() }
    }
}

impl<'a> Lowerer<'a> {
    pub(super) fn call(&mut self, call: Call<'a>) -> Lowering<Typed<'a>> {
        let candidates = self.candidates(&call)?;
        self.call_among(candidates, call)
    }

    pub(super) fn call_among(
        &mut self,
        candidates: Candidates<'a>,
        mut call: Call<'a>,
    ) -> Lowering<Typed<'a>> {
        let choices = self.choices_with_hint(&candidates, &mut call);
        if call.name == "for" && choices.iter().all(|it| it.fit < Fit::Unsure) {
            return self.iterate(call);
        }
        let may_invoke =
            call.operands.is_some() && call.name != "invoke" && call.building.is_none();
        if may_invoke && let Some(value) = self.invoked_value(&candidates, &choices, &mut call)? {
            return self.call(Call {
                receiver: Some(value),
                name: "invoke",
                qualified: false,
                is_super: false,
                hint: None,
                ..call
            });
        }
        let choice = self.best_of(choices, &candidates, &mut call)?;
        self.apply(choice, call)
    }

    pub(super) fn resolve(
        &mut self,
        candidates: &Candidates<'a>,
        call: &mut Call<'a>,
    ) -> Lowering<Choice<'a>> {
        let choices = self.choices_with_hint(candidates, call);
        self.best_of(choices, candidates, call)
    }

    /// If nothing suits the receiver's own type, and the program compiles, Kotlin has made the smart cast.
    fn choices_with_hint(
        &mut self,
        candidates: &Candidates<'a>,
        call: &mut Call<'a>,
    ) -> Vec<Choice<'a>> {
        let mut choices = self.choices(candidates, call);
        self.work += choices.len() + candidates.len() / 4;
        if choices.iter().all(|it| it.is_guess)
            && let (Some(hint), Some(receiver)) = (call.hint.take(), &mut call.receiver)
        {
            let own = std::mem::replace(&mut receiver.ty, hint);
            let hinted = self.choices(candidates, call);
            let is_property = candidates.iter().any(|it| it.is_property) && call.operands.is_some();
            match (hinted.is_empty() && !is_property, &mut call.receiver) {
                (true, Some(receiver)) => receiver.ty = own,
                _ => choices = hinted,
            }
        }
        choices
    }

    fn best_of(
        &mut self,
        choices: Vec<Choice<'a>>,
        candidates: &Candidates<'a>,
        call: &mut Call<'a>,
    ) -> Lowering<Choice<'a>> {
        match self.choose(choices, call)? {
            Some(choice) => self.check_no_cast_matters(&choice, candidates, call).map(|()| choice),
            None if candidates.is_empty()
                && call.receiver.is_none()
                && self.scope.value(call.name).is_some() =>
            {
                let why =
                    format!("cannot tell that `{}` holds a lambda: declare its type", call.name);
                Err(Fault::refused(call.at, why))
            }
            None => Err(self.mismatch(candidates, call)),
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
            let is_same = |other: &Rc<Callable<'a>>| {
                Rc::ptr_eq(other, &choice.callable)
                    || other.method.is_some() && other.method == choice.callable.method
            };
            // A guess is checked when the program runs.
            let is_checked = choice.is_guess
                && choice.callable.owner().is_some()
                && !choice.callable.home.in_prelude;
            if !is_checked && matches!(other, Ok(Some(other)) if !is_same(&other.callable)) {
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
    pub(super) fn check_declared(&mut self, call: &Call<'a>) -> Lowering<()> {
        let name = call.name;
        let declared = self.catalogue.knows(name)
            || self.scope.locals(name).next().is_some()
            || self.class_named(call).is_some()
            || name == "invoke";
        if declared { Ok(()) } else { Err(self.mismatch(&Vec::new(), call)) }
    }

    pub(super) fn has_member(&mut self, receiver: &Type<'a>, name: &'a str) -> Lowering<bool> {
        let candidates =
            self.functions_named(&Call::new(jobtree_eval::Position::START, None, name))?;
        let takes = |it: &Rc<Callable<'a>>| {
            let wanted = it
                .receiver
                .as_ref()
                .map(|wanted| wanted.with(&it.generics.iter().cloned().collect()));
            wanted.is_some_and(|wanted| self.hierarchy.fit(receiver, &wanted) == Fit::Yes)
        };
        Ok(*receiver.non_null() != Type::Nothing && candidates.iter().any(takes))
    }

    /// The class that the name may mean: one in scope, or one nested in the receiver's.
    fn class_named(&self, call: &Call<'a>) -> Option<Name<'a>> {
        match call.receiver.as_ref().map(|it| &it.ty) {
            None if call.qualified => self.type_at(&["kotlin", call.name], Vec::new())?.name(),
            None if self.scope.generics.contains_key(call.name) => None,
            None => self.type_at(&[call.name], Vec::new())?.name(),
            Some(Type::Static(outer)) => self.nested_class(*outer, call.name),
            Some(_) if !call.name.starts_with(char::is_uppercase) => None,
            Some(outer) => self
                .hierarchy
                .lineage(outer)
                .iter()
                .find_map(|it| self.nested_class(it.name()?, call.name)),
        }
    }

    /// The class whose static members or nested classes have this name: `class`, or its companion.
    pub(super) fn static_owner(
        &mut self,
        class: Name<'a>,
        name: &'a str,
    ) -> Lowering<Option<Name<'a>>> {
        let callables = self.callables(name)?;
        let has = |class: &Name<'a>| {
            self.nested_class(*class, name).is_some()
                || callables.iter().any(|it| it.home.is_static && it.home.class == Some(*class))
        };
        Ok([class].into_iter().chain(self.class(class).companion).find(has))
    }

    /// The functions and properties of the call's name, with the constructors or the instance of such a class.
    pub(super) fn functions_named(&mut self, call: &Call<'a>) -> Lowering<Candidates<'a>> {
        let mut found = Vec::new();
        for (nesting, local) in self.scope.nested_locals(call.name).filter(|_| !call.qualified) {
            let forms = match local {
                Local::Function(function) => vec![(**function).clone()],
                Local::Value(binding) if let Some(lambda) = binding.ty.as_function() => {
                    lambda_forms(Precedence::Local, Body::LocalLambda(binding.clone()), lambda)
                }
                _ => continue,
            };
            found.extend(forms.into_iter().map(|it| Rc::new(Callable { nesting: *nesting, ..it })));
        }
        self.work += self.scope.classes.len();
        let mut declared = self.callables(call.name)?;
        if let Some(class) = self.class_named(call) {
            declared.extend(self.uses_of_class(class, call)?);
        }
        // A nullable receiver can call `Any`'s own members, so those stand for their overrides.
        let overrides_any = |it: &Callable<'a>| {
            it.owner() != Some(Name::ANY)
                && it
                    .method
                    .is_some_and(|it| self.catalogue.methods.root_owner(it) == Some(Name::ANY))
        };
        let is_meant = |it: &Rc<Callable<'a>>| {
            (it.home.in_prelude || !call.qualified)
                && (call.is_generated || self.is_visible(it))
                && !overrides_any(it)
        };
        found.extend(declared.into_iter().filter(is_meant));
        Ok(found)
    }

    fn uses_of_class(&mut self, class: Name<'a>, call: &Call<'a>) -> Lowering<Candidates<'a>> {
        let info = self.class(class);
        let (instance, home) =
            (if info.is("object") { Some(class) } else { info.companion }, self.home_in(class));
        let is_abstract = info.is("object") || info.has("abstract") || info.has("sealed");
        let precedence = if info.outer.is_some() { Precedence::Member } else { home.top_level() };
        let mut uses = if is_abstract { Vec::new() } else { self.constructors(class)? };
        uses.extend(instance.map(|it| {
            let home = super::catalogue::Home { class: None, ..home };
            Rc::new(Callable {
                home,
                ..Callable::property(precedence, Body::Singleton(it), Some(it.raw()))
            })
        }));
        if let Some(qualifier @ Type::Static(_)) = call.receiver.as_ref().map(|it| &it.ty) {
            uses.iter_mut().for_each(|it| Rc::make_mut(it).receiver = Some(qualifier.clone()));
        }
        Ok(uses)
    }

    /// All that the name may mean.
    pub(super) fn candidates(&mut self, call: &Call<'a>) -> Lowering<Candidates<'a>> {
        let mut found = self.functions_named(call)?;
        if call.operands.is_none() {
            return Ok(found);
        }
        // A property that holds a lambda with a receiver can be called as an extension.
        let mut read = Call { qualified: call.qualified, ..Call::new(call.at, None, call.name) };
        let may_be_lambda = |it: &Choice| {
            it.callable.result.is_some() || it.callable.owner().is_none() || call.receiver.is_none()
        };
        if let Some(property) = self.property_named(&found, &mut read).filter(may_be_lambda)
            && let Some(lambda) =
                self.type_of_property(&property, &read)?.as_function().filter(|it| it.receiver)
        {
            let (distance, precedence, ..) = property.rank;
            let precedence = if precedence == Precedence::Member {
                Precedence::MemberExtension
            } else {
                precedence
            };
            let nesting = (self.scope.receivers.len() + 1).saturating_sub(distance);
            let extension =
                lambda_forms(precedence, Body::PropertyLambda(Rc::new(property)), lambda).remove(0);
            found.push(Rc::new(Callable { nesting, ..extension }));
        }
        if let ("invoke", Some(ty @ Type::Function(lambda))) =
            (call.name, call.receiver.as_ref().map(|it| it.ty.non_null()))
        {
            let invoke = Callable::of_lambda(Precedence::Member, Body::Invoke, lambda);
            found.push(Rc::new(Callable { receiver: Some(ty.clone()), ..invoke }));
        }
        Ok(found)
    }

    pub(super) fn choices(&self, candidates: &Candidates<'a>, call: &Call<'a>) -> Vec<Choice<'a>> {
        let mut choices = Vec::new();
        let top = if call.qualified { 1 } else { self.scope.receivers.len() + 1 };
        for callable in candidates.iter().filter(|it| it.is_property == call.operands.is_none()) {
            let operands = call.operands.as_deref().unwrap_or_default();
            let passings = operands.iter().map(|it| it.passing);
            let Some(slots) = assign_slots(&callable.slots, passings) else { continue };
            let bounds: Bindings = callable.generics.iter().cloned().collect();
            let host = callable
                .host
                .as_ref()
                .map(|it| self.implicit_receiver(&it.with(&Bindings::new()), call));
            let (host, nesting) = match host {
                Some(None) => continue,
                Some(Some((distance, binding))) => (Some(binding), top - distance.min(top)),
                None => (None, callable.nesting),
            };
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
                    let own = self.operand_fit(operand, &wanted, callable);
                    fit = fit.min(if own == Fit::Unsure {
                        Fit::Yes
                    } else {
                        own.max(Fit::Converted)
                    });
                }
                has_unwanted_null |= matches!(&operand.given, Given::Value(it, _) if it.ty.has_unwanted_null(&wanted));
            }
            let is_lambda = matches!(callable.body, Body::LocalLambda(_) | Body::PropertyLambda(_));
            let (distance, implicit, receiver) =
                match (callable.receiver.as_ref().map(|it| it.with(&bounds)), &call.receiver) {
                    (None, None) => {
                        (if callable.precedence == Precedence::Local { 0 } else { top }, None, None)
                    }
                    (None, Some(_)) => continue,
                    (Some(wanted), Some(given)) => (0, None, Some((given.ty.settled(), wanted))),
                    (Some(wanted), None) => {
                        let Some((distance, binding)) = self.implicit_receiver(&wanted, call)
                        else {
                            continue;
                        };
                        let given = self.current_type(&binding);
                        (distance, Some(binding), Some((given, wanted)))
                    }
                };
            let (given, wanted) = receiver.unwrap_or((Type::Nothing, Type::Unknown));
            let receiver_fit = self.value_fit(&given, &wanted, callable);
            choices.extend((fit.min(receiver_fit) != Fit::No).then(|| Choice {
                callable: callable.clone(),
                implicit,
                host,
                slots,
                fit: fit.min(receiver_fit),
                is_guess: receiver_fit != Fit::Yes,
                has_unwanted_null: has_unwanted_null || given.has_unwanted_null(&wanted),
                rank: (distance, callable.precedence, Reverse(nesting), is_lambda),
            }));
        }
        choices
    }

    /// The innermost implicit receiver of this type, or else an imported one, and how far out it is.
    pub(super) fn implicit_receiver(
        &self,
        wanted: &Type<'a>,
        call: &Call<'a>,
    ) -> Option<(usize, Binding<'a>)> {
        let receivers = if call.qualified { &[][..] } else { &self.scope.receivers };
        let fits = |(_, it): &(usize, &Binding<'a>)| {
            self.hierarchy.fit(&self.current_type(it), wanted) >= Fit::Unsure
        };
        if let Some((distance, binding)) =
            (1..).zip(receivers.iter().rev().map(|(_, it)| it)).find(fits)
        {
            return Some((distance, binding.clone()));
        }
        let (class, binding) = match *wanted {
            Type::Static(class) => (class, Binding::statics(class)),
            Type::Named(class, _) if self.class(class).is("object") => {
                (class, Binding::singleton(class))
            }
            _ => return None,
        };
        self.imports(class, call.name).then_some((receivers.len() + 1, binding))
    }
}

/// A lambda with a receiver can be called as an extension, or with the receiver as an argument.
fn lambda_forms<'a>(
    precedence: Precedence,
    body: Body<'a>,
    lambda: &FunctionType<'a>,
) -> Vec<Callable<'a>> {
    let flat = Callable::of_lambda(precedence, body, lambda);
    let extension = lambda.receiver.then(|| Callable {
        receiver: Some(flat.slots[0].ty.clone()),
        slots: flat.slots[1..].to_vec(),
        ..flat.clone()
    });
    extension.into_iter().chain([flat]).collect()
}
