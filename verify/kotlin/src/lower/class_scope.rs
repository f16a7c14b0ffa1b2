//! What is in scope inside a class, and classes that are declared inside a function.
//!
//! The functions of a local class can use the variables around it. So each is made a closure where the
//! class is declared, and every instance keeps the list of those closures in a hidden field.

use std::rc::Rc;

use jobtree_eval::tree::{self, Kind, Primitive, Term};
use jobtree_eval::{Position, Shape, Value};

use super::call::Call;
use super::catalogue::{Home, Progress, Source};
use super::class::ClassInfo;
use super::scope::{Binding, Local, Place, Scope, Storage};
use super::types::{Name, Type};
use super::{Lowerer, Lowering, Statements, Typed, constant, get, primitive};
use crate::syntax::{self, Statement};
use crate::unsupported;

impl<'a> Lowerer<'a> {
    /// The class and those that it is nested in, outermost first.
    fn nest_of(&self, class: Option<Name<'a>>) -> Vec<Name<'a>> {
        let mut nest = Vec::from_iter(std::iter::successors(class, |it| self.class(*it).outer));
        nest.reverse();
        nest
    }

    /// The scope for the types in a declaration. Type parameters stand for themselves.
    pub(super) fn signature_scope(&mut self, home: Home<'a>) -> Scope<'a> {
        let mut scope = match home.class.and_then(|it| self.class(it).surroundings.as_ref()) {
            Some(surroundings) => surroundings.snapshot(),
            None => Scope::top_level(home.in_prelude),
        };
        self.work += scope.size() / 4;
        for class in self.nest_of(home.class) {
            let generics = self.class(class).syntax.iter().flat_map(|it| &it.generics);
            if !self.class(class).has_hidden_field() {
                scope.generics.clear();
            }
            scope.generics.extend(generics.map(|it| (it.name, Type::Generic(it.name))));
            scope.classes.push(class);
        }
        scope
    }

    /// The scope for the code in a declaration, with every implicit receiver but its own `this`.
    pub(super) fn body_scope(&mut self, home: Home<'a>, place: Place) -> Scope<'a> {
        let mut scope = self.signature_scope(home);
        scope.place = place;
        let nest = self.nest_of(home.class);
        for (index, &class) in nest.iter().enumerate() {
            let bounded = self
                .class(class)
                .bounds
                .iter()
                .filter(|(_, it)| *it != Type::named("Any").or_null());
            for (name, bound) in bounded {
                scope.generics.entry(name).and_modify(|it| *it = bound.clone());
            }
            let above = Vec::from_iter(self.superclasses(class));
            self.work += above.len();
            for class in above.into_iter().rev() {
                if let Some(companion) = self.class(class).companion {
                    scope.receivers.extend(
                        [Binding::statics(companion), Binding::singleton(companion)]
                            .map(|it| (Some(companion.simple), it)),
                    );
                }
                scope.receivers.push((None, Binding::statics(class)));
            }
            let inside = &nest[index + 1..];
            if !inside.is_empty() && self.class(class).is("object") {
                scope.receivers.push((Some(class.simple), Binding::singleton(class)));
            } else if !inside.is_empty() && inside.iter().all(|it| self.class(*it).has("inner")) {
                let ty = self.class(class).own_type.with(&scope.generics);
                let storage = Storage::Fixed(self.class(class).variables.this);
                scope.receivers.push((Some(class.simple), Binding { storage, ty }));
            }
        }
        scope
    }

    /// Makes the class's `this` the innermost receiver.
    pub(super) fn declare_this(&mut self, class: Name<'a>) {
        let (info, frame) = (self.class(class), self.scope.place.frame);
        let storage = match info.variables.this {
            this if info.is("object") => Storage::Singleton { own: Some((this, frame)) },
            this => Storage::Fixed(this),
        };
        let ty = info.own_type.with(&self.scope.generics);
        self.scope.receivers.push((Some(class.simple), Binding { storage, ty }));
    }

    /// Binds what the hidden fields hold, given the class's `this`.
    pub(super) fn unpack_hidden(&self, at: Position, class: Name<'a>) -> Statements {
        let info = self.class(class);
        match info.outer.filter(|_| info.has("inner")) {
            _ if !info.has_hidden_field() => Vec::new(),
            Some(outer) => {
                let own = (Some(self.class(outer).variables.this), self.hidden_field(at, class));
                [own].into_iter().chain(self.unpack_hidden(at, outer)).collect()
            }
            None => vec![(Some(info.variables.hidden), self.hidden_field(at, class))],
        }
    }

    fn hidden_field(&self, at: Position, class: Name<'a>) -> Term {
        self.field(class, self.class(class).first_field, get(at, self.class(class).variables.this))
    }

    pub(super) fn field(&self, class: Name<'a>, index: u32, owner: Term) -> Term {
        let class = self.class(class).runtime.expect("it has fields");
        primitive(owner.at, Primitive::Field(class, index), [owner])
    }

    pub(super) fn local_class(
        &mut self,
        class: &'a syntax::Class<'a>,
        statements: &mut Statements,
    ) -> Lowering<Name<'a>> {
        let (at, in_prelude) = (self.locate(class.at), self.scope.in_prelude);
        let nested = class.members.iter().find(|it| matches!(it, Statement::Class(_)));
        if nested.is_some()
            || class.keyword != "class"
            || ["enum", "inner"].iter().any(|it| class.modifiers.has(it))
        {
            return Err(unsupported(
                nested.map_or(at, Statement::at),
                "inside a function, a nested class, or an interface, enum or named object,",
            ));
        }
        let (name, first) =
            (Name { simple: class.name, serial: self.number() }, self.catalogue.functions.len());
        self.scope.declare(class.name, Local::Class(name));
        self.work += self.scope.size() / 4;
        let mut info = ClassInfo::default();
        (info.in_prelude, info.surroundings) = (in_prelude, Some(Rc::new(self.scope.snapshot())));
        let declared = self
            .register(name, class, info, &mut Vec::new())
            .and_then(|()| self.resolve_class(name));
        declared.inspect_err(|_| self.scope.forget_last())?;
        self.declare_members(name)?;

        let is_own = |index: &usize| self.catalogue.functions[*index].home.class == Some(name);
        let own = Vec::from_iter((first..self.catalogue.functions.len()).filter(is_own));
        own.iter().try_for_each(|index| self.result_type(*index).map(drop))?;
        let mut closures = Vec::new();
        for index in own {
            let defined = &mut self.catalogue.functions[index];
            let Some(function) = defined.progress.take() else { continue };
            let is_constructor = matches!(defined.source, Source::Constructor(_));
            let parameters = function.parameters.clone();
            let list =
                if is_constructor { get(at, parameters[0]) } else { self.hidden_field(at, name) };
            let closure = primitive(
                at,
                Primitive::Part,
                [list, constant(at, Value::Int(closures.len() as i32))],
            );
            let operands =
                [closure].into_iter().chain(parameters.iter().map(|it| get(at, *it))).collect();
            // The stub stands nowhere in the program, since the call of it is where the program is.
            let body = Term { at: Position::LIBRARY, kind: Kind::Invoke(operands) };
            if let Progress::Done(stub, _) = &mut self.catalogue.functions[index].progress {
                *stub = Some(tree::Function { itself: None, parameters, body });
            }
            closures.push(Term { at, kind: Kind::Lambda(function.into()) });
        }
        let hidden = self.class(name).variables.hidden;
        statements.push((Some(hidden), primitive(at, Primitive::Make(Shape::Opaque), closures)));
        Ok(name)
    }

    pub(super) fn object_expression(
        &mut self,
        at: Position,
        class: &'a syntax::Class<'a>,
    ) -> Lowering<Typed<'a>> {
        self.scoped(|lowerer| {
            let mut statements = Vec::new();
            let name = lowerer.local_class(class, &mut statements)?;
            let constructors = lowerer.constructors(name)?;
            let call = Call { operands: Some(Vec::new()), ..Call::new(at, None, "object") };
            let made = lowerer.call_among(constructors, call)?;
            Ok(made.after(statements))
        })
    }

    /// The type of a declaration that is neither local nor private. It cannot name an object expression.
    pub(super) fn without_anonymous(&self, ty: &Type<'a>) -> Type<'a> {
        ty.replacing(&|it| match it {
            Type::Named(name, _) if name.simple.is_empty() => {
                Some(self.hierarchy.first_parent(*name))
            }
            _ => None,
        })
    }
}
