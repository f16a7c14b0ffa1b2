//! Declaring and reading local variables.

use std::rc::Rc;

use jobtree_eval::tree::{Kind, Term};
use jobtree_eval::{Position, Value};

use super::catalogue::{Body, Callable};
use super::scope::{Binding, Local, Storage};
use super::{Lowerer, Lowering, Statements, Typed, get};
use crate::syntax::generated::{PROPERTY_TYPE, SUBJECT};
use crate::syntax::{Backing, Property};
use crate::unsupported;

impl<'a> Lowerer<'a> {
    /// Evaluates a value once, so that it can be read many times.
    pub(super) fn hold(
        &mut self,
        Typed { term, ty }: Typed<'a>,
        statements: &mut Statements,
    ) -> Binding<'a> {
        let storage = match term.kind {
            // An object gets a variable even so, as only a variable can be smart cast.
            Kind::Constant(value) if !matches!(value, Value::Object(_) | Value::List(_)) => {
                Storage::Constant(value)
            }
            Kind::Get(variable) if !self.mutable.contains(&variable) => Storage::Fixed(variable),
            _ => {
                let variable = self.variable();
                statements.push((Some(variable), term));
                Storage::Fixed(variable)
            }
        };
        Binding { storage, ty }
    }

    pub(super) fn local_property(
        &mut self,
        property: &'a Property<'a>,
        statements: &mut Statements,
    ) -> Lowering<()> {
        if property.backing == Backing::Delegate {
            return self.delegated_local(property, statements);
        } else if property.getter.is_some() || property.setter.is_some() {
            return Err(unsupported(property.at, "a local variable with accessors"));
        }
        let value = self.initial_value(property)?;
        let binding = if property.mutable || property.value.is_none() {
            let (variable, frame) = (self.variable(), self.scope.place.frame);
            self.mutable.insert(variable);
            statements.push((Some(variable), value.term));
            Binding {
                storage: Storage::Mutable { variable, frame, late: property.is_late() },
                ty: value.ty,
            }
        } else if property.declared.is_some() {
            // Even a constant gets a variable, as it may be smart cast from the declared type.
            let variable = self.variable();
            statements.push((Some(variable), value.term));
            Binding { storage: Storage::Fixed(variable), ty: value.ty }
        } else {
            self.hold(value, statements)
        };
        if property.name == SUBJECT {
            let path = property.value.as_ref().and_then(|it| it.as_path());
            self.scope.declare(SUBJECT, Local::Path(path.unwrap_or_default()));
        }
        self.scope.declare(property.name, Local::Value(binding));
        Ok(())
    }

    /// Declares its accessors as local functions, in which `field` is the delegate.
    fn delegated_local(
        &mut self,
        property: &'a Property<'a>,
        statements: &mut Statements,
    ) -> Lowering<()> {
        let delegate = self.initial_value(property).map(|it| self.hold(it, statements))?;
        let callable = self.scoped(|lowerer| {
            lowerer.scope.declare("field", Local::Value(delegate));
            let getter = lowerer.local_function(
                property.getter.as_ref().expect("the parser made it"),
                statements,
            )?;
            let Some(setter) = &property.setter else { return Ok(getter) };
            lowerer.scope.generics.extend(getter.result.clone().map(|ty| (PROPERTY_TYPE, ty)));
            let body: Body = lowerer.local_function(setter, statements)?.body;
            Ok(Callable { setter: getter.setter_with(body), ..getter })
        })?;
        self.scope.declare(property.name, Local::Function(Rc::new(callable)));
        Ok(())
    }

    pub(super) fn read(&mut self, at: Position, binding: &Binding<'a>) -> Typed<'a> {
        let kind = match binding.storage {
            Storage::Constant(ref value) => Kind::Constant(value.clone()),
            Storage::Fixed(variable) => Kind::Get(variable),
            Storage::Mutable { variable, frame, .. } => {
                self.shared.extend((frame != self.scope.place.frame).then_some(variable));
                Kind::Get(variable)
            }
            Storage::Singleton { own: Some((this, frame)) } if frame == self.scope.place.frame => {
                Kind::Get(this)
            }
            Storage::Singleton { .. } => {
                self.singleton(at, binding.ty.name().expect("it is an object")).kind
            }
        };
        Typed::new(at, kind, self.current_type(binding))
    }

    pub(super) fn read_local(&mut self, at: Position, name: &str) -> Option<Typed<'a>> {
        let binding = self.scope.value(name)?.clone();
        let Typed { term, ty } = self.read(at, &binding);
        let late = matches!(binding.storage, Storage::Mutable { late: true, .. });
        Some(Typed { term: if late { self.initialised(term, name) } else { term }, ty })
    }

    /// Reads `field`, in an accessor of the property with this index.
    pub(super) fn read_field(&mut self, at: Position, index: usize) -> Lowering<Typed<'a>> {
        Ok(Typed {
            ty: self.stored_type(index)?,
            term: self.load(at, index, self.owner_of_field(at, index))?,
        })
    }

    pub(super) fn owner_of_field(&self, at: Position, index: usize) -> Option<Term> {
        Some(get(at, self.class(self.catalogue.properties[index].home.class?).variables.this))
    }
}
