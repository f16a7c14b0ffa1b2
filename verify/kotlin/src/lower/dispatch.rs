//! Methods: which member overrides which, and which function each class runs for each.
//!
//! Tables are filled only for the methods that are called and the classes that are instantiated. Filling
//! them lowers more code, which may add to both, so it goes on until nothing is new.

use std::collections::HashSet;
use std::rc::Rc;

use jobtree_eval::tree::{self, Kind, Operation, Term};
use jobtree_eval::{Class, Fault, Method, Position, Value};

use super::catalogue::{Body, Callable, Home, Source, Visibility};
use super::enter::{Inputs, Passed};
use super::native::Known;
use super::types::{Name, Type};
use super::{Lowerer, Lowering, ask, constant, get, primitive};
use crate::syntax::generated::DERIVED;
use crate::syntax::{Function, Modifiers};

/// The member that a method was first declared as.
#[derive(Clone)]
struct Root<'a> {
    name: &'a str,
    member: Rc<Callable<'a>>,
    /// Whether the method is that member's setter.
    is_setter: bool,
}

#[derive(Default)]
pub struct Methods<'a> {
    /// By the method's number.
    roots: Vec<Root<'a>>,
    /// In the order of their first calls.
    called: Vec<Method>,
    is_called: HashSet<Method>,
    instantiated: Vec<Name<'a>>,
    /// How many of each of those two have their entries in the tables.
    linked: (usize, usize),
}

impl<'a> Methods<'a> {
    pub fn call(&mut self, at: Position, method: Method, operands: Vec<Term>) -> Term {
        self.need(method);
        Term { at, kind: Kind::Dispatch(method, operands) }
    }

    fn need(&mut self, method: Method) {
        self.called.extend(self.is_called.insert(method).then_some(method));
    }

    pub fn instantiate(&mut self, class: Name<'a>) {
        if !self.instantiated.contains(&class) {
            self.instantiated.push(class);
        }
    }

    pub fn root_owner(&self, method: Method) -> Option<Name<'a>> {
        self.roots[method.0 as usize].member.owner()
    }
}

impl<'a> Lowerer<'a> {
    /// Gives a member the method of what it overrides, or else a new one if it can be overridden.
    pub(super) fn declare_method(
        &mut self,
        at: Position,
        name: &'a str,
        modifiers: &Modifiers,
        mut member: Callable<'a>,
        written: Option<&'a Function<'a>>,
    ) -> Lowering<Rc<Callable<'a>>> {
        let (class, at) = (member.owner().expect("it is a member"), self.locate(at));
        let info = self.class(class);
        let is_override = modifiers.has("override");
        let is_open = is_override
            || info.is("interface") && !info.is_external
            || modifiers.has("open")
            || modifiers.has("abstract");
        member.is_open =
            is_open && !modifiers.has("final") && member.visibility != Visibility::Private;
        let mut overridden = Vec::new();
        if is_override {
            overridden = self.callables(name)?;
            overridden
                .retain(|it| it.owner() != Some(class) && self.is_same_member(class, it, &member));
            self.check_work(at)?;
        }
        match overridden.iter().find(|it| !it.is_open) {
            Some(_) if modifiers.has(DERIVED) => {
                return Ok(Rc::new(Callable {
                    visibility: Visibility::Private,
                    receiver: Some(Type::Nothing),
                    ..member
                }));
            }
            None if !is_override || !overridden.is_empty() => {}
            _ => {
                let why = format!(
                    "`{name}` overrides nothing that is declared and open, or that the supported library has"
                );
                return Err(Fault::refused(at, why));
            }
        }
        for above in &overridden {
            member.method = member.method.or(above.method);
            member.defaults = member.defaults.or(above.defaults);
            member
                .slots
                .iter_mut()
                .zip(&above.slots)
                .for_each(|(own, it)| own.optional |= it.optional);
            if above.visibility == Visibility::Protected && !modifiers.has("public") {
                member.visibility = Visibility::Protected;
            }
        }
        let mut fresh = (self.catalogue.methods.roots.len() as u32..).map(Method);
        let mut added = Vec::new();
        if member.method.is_none() && member.is_open {
            member.method = fresh.next();
            added.push(false);
            if let (Some(written), Some(method)) =
                (written.filter(|_| member.slots.iter().any(|it| it.optional)), member.method)
            {
                member.defaults = Some(
                    self.catalogue.add_function(member.home, Source::Defaults(written, method)),
                );
            }
        }
        if let Some(setter) = member.setter.as_mut().map(Rc::make_mut) {
            setter.method = overridden.iter().find_map(|it| it.setter.as_ref()?.method);
            if setter.method.is_none() && member.is_open {
                setter.method = fresh.next();
                added.push(true);
            }
        }
        let member = Rc::new(member);
        self.catalogue.methods.roots.extend(added.into_iter().map(|is_setter| Root {
            name,
            member: member.clone(),
            is_setter,
        }));
        Ok(member)
    }

    /// Whether `class` has both members, which have one name, and they are one for it.
    fn is_same_member(&self, class: Name<'a>, one: &Callable<'a>, other: &Callable<'a>) -> bool {
        let has = |it: &Callable<'a>| {
            it.visibility != Visibility::Private
                && it.owner().is_some_and(|owner| self.hierarchy.inherits(class, owner))
        };
        let form = |it: &Callable| (it.is_property, it.suspend, it.host.is_some(), it.slots.len());
        form(one) == form(other)
            && has(one)
            && has(other)
            && self.erased(class, one) == self.erased(class, other)
    }

    /// The types that a member takes when `class` has it, as far as the JVM tells overloads apart.
    fn erased(&self, class: Name<'a>, member: &Callable<'a>) -> Vec<Type<'a>> {
        let owner = member.owner().expect("it is a member");
        let arguments =
            self.hierarchy.arguments_for(&self.class(class).own_type, owner).unwrap_or_default();
        let inherited = || self.class(owner).bounds.iter().map(|(name, _)| *name).zip(&*arguments);
        let erase = |ty: &Type<'a>| {
            let ty = match ty.non_null() {
                Type::Generic(name) if member.generics.iter().any(|(own, _)| own == name) => {
                    return Type::Unknown;
                }
                Type::Generic(name) => {
                    inherited().find(|(own, _)| own == name).map_or(ty, |(_, it)| it)
                }
                _ => ty,
            };
            match ty.non_null() {
                Type::Named(name, _) => name.raw(),
                Type::Function(function) => {
                    Type::Both(vec![Type::Unknown; function.inputs.len()].into())
                }
                other => other.clone(),
            }
        };
        member
            .host
            .iter()
            .flat_map(|_| &member.receiver)
            .chain(member.slots.iter().map(|it| &it.ty))
            .map(erase)
            .collect()
    }

    /// The function that an instance of `class` runs for a method. `None` if the method is abstract there.
    pub(super) fn implementation(
        &mut self,
        class: Name<'a>,
        method: Method,
    ) -> Lowering<Option<usize>> {
        let Root { name, member: root, is_setter } =
            self.catalogue.methods.roots[method.0 as usize].clone();
        let mut members = self.callables(name)?;
        members.retain(|it| {
            self.is_same_member(class, it, &root) && (!is_setter || it.setter.is_some())
        });
        let accessor =
            |it: &Rc<Callable<'a>>| it.setter.clone().filter(|_| is_setter).unwrap_or(it.clone());
        let interfaces =
            self.hierarchy.ancestors(class).filter(|it| self.class(*it).is("interface"));
        let order = Vec::from_iter(self.superclasses(class).chain(interfaces).chain([Name::ANY]));
        self.work += order.len() * members.len();
        for above in order {
            let own = members.iter().find(|it| it.owner() == Some(above)).map(accessor);
            if let Some(own) = own.filter(|it| !matches!(it.body, Body::Abstract)) {
                return Ok(Some(self.function_for(own)));
            }
            // `Any`'s members are not delegated.
            let is_in = |it: &Callable<'a>, interface| {
                it.owner().is_some_and(|owner| {
                    owner != Name::ANY && self.hierarchy.inherits(interface, owner)
                })
            };
            let delegated = self.class(above).delegates.iter().find_map(|(interface, field)| {
                Some((*field, accessor(members.iter().find(|it| is_in(it, *interface))?)))
            });
            if let Some((field, member)) = delegated
                && let (Some(class), Some(method)) = (self.class(above).runtime, member.method)
            {
                let forward =
                    Source::Forward { class, field, method, operands: operand_count(&member) };
                return Ok(Some(
                    self.catalogue
                        .add_function(Home { in_prelude: true, ..Home::default() }, forward),
                ));
            }
        }
        Ok(None)
    }

    fn function_for(&mut self, member: Rc<Callable<'a>>) -> usize {
        if let Body::Function(index) = member.body {
            return index;
        }
        let is_it =
            |source: &Source<'a>| matches!(source, Source::Member(it) if Rc::ptr_eq(it, &member));
        self.work += self.catalogue.functions.len() / 16;
        let known = self.catalogue.functions.iter().position(|it| is_it(&it.source));
        known.unwrap_or_else(|| {
            self.catalogue
                .add_function(Home { in_prelude: true, ..Home::default() }, Source::Member(member))
        })
    }

    /// Fills in the tables for what is new since the last call, and gives whether there was any.
    pub(super) fn link_methods(&mut self) -> Lowering<bool> {
        let methods = &mut self.catalogue.methods;
        let (called, instantiated) = (methods.called.clone(), methods.instantiated.clone());
        let (old_methods, old_classes) =
            std::mem::replace(&mut methods.linked, (called.len(), instantiated.len()));
        for (index, &method) in called.iter().enumerate() {
            let Root { member, is_setter, .. } =
                self.catalogue.methods.roots[method.0 as usize].clone();
            let (owner, is_new) = (member.owner().expect("it is a member"), index >= old_methods);
            // The body that the prelude gives a method also serves the evaluator's own values.
            if is_new && !is_setter && matches!(member.body, Body::Expanded(_)) {
                let function = self.function_for(member);
                self.implement(None, method, function);
            }
            for &class in &instantiated[if is_new { 0 } else { old_classes }..] {
                self.work += 1;
                if self.hierarchy.inherits(class, owner)
                    && let Some(function) = self.implementation(class, method)?
                {
                    self.implement(self.class(class).runtime, method, function);
                }
            }
            self.check_work(Position::START)?;
        }
        let is_exception = |class: &Name<'a>| self.hierarchy.inherits(*class, Name::THROWABLE);
        if self.classes.to_string.is_none() && instantiated.iter().any(is_exception) {
            self.classes.to_string = self.member_of_any("toString")?.method;
            self.classes.to_string.into_iter().for_each(|it| self.catalogue.methods.need(it));
            return Ok(true);
        }
        Ok((old_methods, old_classes) != (called.len(), instantiated.len()))
    }

    fn implement(&mut self, class: Option<Class>, method: Method, function: usize) {
        self.classes.implement(class, method, function as u32);
        self.catalogue.required.push(function);
    }

    pub(super) fn member_of_any(&mut self, name: &'a str) -> Lowering<Rc<Callable<'a>>> {
        let found = self.callables(name)?.into_iter().find(|it| it.owner() == Some(Name::ANY));
        Ok(found.expect("the prelude declares it"))
    }

    pub(super) fn member_as_function(&mut self, member: &Callable<'a>) -> Lowering<tree::Function> {
        let (at, parameters) = (
            Position::LIBRARY,
            Vec::from_iter((0..operand_count(member)).map(|_| self.variable())),
        );
        let mut operands = parameters.iter().map(|it| (get(at, *it), Known::Anything));
        let (host, receiver) =
            (member.host.as_ref().and_then(|_| operands.next()), operands.next());
        self.scope.place.may_suspend = member.suspend;
        let passed = operands.map(|(term, known)| Passed::Value(term, known)).collect();
        let body =
            self.enter_body(at, member, Inputs { host, receiver, passed, ..Inputs::default() })?;
        Ok(tree::Function { itself: None, parameters, body })
    }

    pub(super) fn forwarder(
        &mut self,
        class: Class,
        field: u32,
        method: Method,
        count: usize,
    ) -> tree::Function {
        let (at, parameters) =
            (Position::LIBRARY, Vec::from_iter((0..count).map(|_| self.variable())));
        let mut operands = Vec::from_iter(parameters.iter().map(|it| get(at, *it)));
        let cell = primitive(at, tree::Primitive::Field(class, field), [get(at, parameters[0])]);
        operands[0] = ask(at, Operation::ReadFinal, [cell, constant(at, Value::Unset)]);
        tree::Function {
            itself: None,
            parameters,
            body: self.catalogue.methods.call(at, method, operands),
        }
    }
}

fn operand_count(member: &Callable) -> usize {
    1 + usize::from(member.host.is_some()) + member.slots.len()
}
