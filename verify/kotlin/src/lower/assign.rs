//! Assignments, `+=` and `++`, to whatever can stand on their left.

use std::rc::Rc;

use jobtree_eval::tree::{Kind, Primitive, Term, Test};
use jobtree_eval::{Fault, Position, Value};

use super::call::{Call, Operand};
use super::catalogue::Body;
use super::resolve::Choice;
use super::scope::{Binding, Local, Storage};
use super::types::Type;
use super::{Lowerer, Lowering, Statements, Typed, branch, constant, passes, primitive};
use crate::syntax::{Expr, Form};
use crate::unsupported;

/// The left side, with its receiver and indices evaluated once.
enum Assigned<'a> {
    Variable(&'a str),
    /// The `field` of the property with this index.
    Field(usize),
    /// With the receiver, if that is written, and whether that is `super`.
    Property(Box<Choice<'a>>, &'a str, Option<Binding<'a>>, bool),
    Element(Binding<'a>, Vec<Binding<'a>>),
    /// Anything else, for which only `plusAssign` and its like make sense.
    Value(Binding<'a>),
}

impl<'a> Lowerer<'a> {
    pub(super) fn assignment(
        &mut self,
        at: Position,
        operator: &str,
        target: &'a Expr<'a>,
        value: &'a Expr<'a>,
    ) -> Lowering<Typed<'a>> {
        self.changing(target, |lowerer, assigned| {
            let place = lowerer.locate(target.at);
            let Some((combine, in_place)) = compound(operator) else {
                if let Assigned::Element(..) = assigned {
                    let new = lowerer.operand(value)?;
                    return lowerer.write_element(at, assigned, new);
                }
                let ty = lowerer.declared_type_of(place, assigned)?;
                let new = lowerer.expecting(value, &ty)?;
                lowerer.may_cast(target, &ty, &new.ty);
                return lowerer.write(place, assigned, new);
            };
            let (old, operand) = (lowerer.read_assigned(place, assigned)?, lowerer.operand(value)?);
            if lowerer.has_member(&old.ty, in_place)? {
                return lowerer.call(Call::with(at, old, in_place, [operand]));
            }
            let new = lowerer.call(Call::with(at, old, combine, [operand]))?;
            lowerer.write(place, assigned, new)
        })
    }

    pub(super) fn increment(
        &mut self,
        at: Position,
        target: &'a Expr<'a>,
        by: i32,
        gives_old: bool,
    ) -> Lowering<Typed<'a>> {
        self.changing(target, |lowerer, assigned| {
            let (place, mut statements) = (lowerer.locate(target.at), Vec::new());
            let old = lowerer
                .read_assigned(place, assigned)
                .map(|it| lowerer.hold(it, &mut statements))?;
            let Typed { term, ty } = lowerer.read(at, &old);
            let new = match lowerer.has_own_operators(&ty) {
                true => lowerer.call(Call::on(
                    at,
                    Typed { term, ty },
                    if by > 0 { "inc" } else { "dec" },
                    [],
                ))?,
                false => Typed {
                    term: primitive(at, Primitive::Add, [term, constant(at, Value::Int(by))]),
                    ty,
                },
            };
            statements.push((None, lowerer.write(place, assigned, new)?.term));
            Ok(if gives_old {
                lowerer.read(at, &old)
            } else {
                lowerer.read_assigned(place, assigned)?
            }
            .after(statements))
        })
    }

    /// Lowers a change of `target`. After `?.` it happens only if the receiver is not null.
    fn changing(
        &mut self,
        target: &'a Expr<'a>,
        change: impl FnOnce(&mut Self, &Assigned<'a>) -> Lowering<Typed<'a>>,
    ) -> Lowering<Typed<'a>> {
        let (at, mut statements) = (self.locate(target.at), Vec::new());
        let assigned = self.assigned(at, target, &mut statements)?;
        let mut changed = change(self, &assigned)?;
        if let (Form::Use(used), Assigned::Property(_, _, Some(receiver), _)) =
            (&target.form, &assigned)
            && used.safe
        {
            let is_null = passes(Test::Null, self.read(at, receiver).term);
            changed = Typed {
                term: branch(is_null, constant(at, Value::Null), changed.term),
                ty: changed.ty.or_null(),
            };
        }
        target.as_path().inspect(|path| self.scope.forget_hints(path));
        Ok(changed.after(statements))
    }

    fn assigned(
        &mut self,
        at: Position,
        target: &'a Expr<'a>,
        statements: &mut Statements,
    ) -> Lowering<Assigned<'a>> {
        let mut held = |lowerer: &mut Self, code| {
            lowerer.expression(code).map(|it| lowerer.hold(it, statements))
        };
        let used = match &target.form {
            Form::Index(list, indices) => {
                let list = held(self, list)?;
                return Ok(Assigned::Element(
                    list,
                    indices.iter().map(|it| held(self, it)).collect::<Lowering<_>>()?,
                ));
            }
            Form::Use(used) if used.arguments.is_none() => used,
            _ => return held(self, target).map(Assigned::Value),
        };
        match self.scope.variable(used.name).filter(|_| used.receiver.is_none()) {
            Some(Local::Value(_)) => return Ok(Assigned::Variable(used.name)),
            Some(&Local::Field(index)) => return Ok(Assigned::Field(index)),
            _ => {}
        }
        let mut call = self.receiver_of(at, used)?;
        let receiver = call.receiver.take().map(|it| self.hold(it, statements));
        call.receiver = receiver.as_ref().map(|it| Typed {
            ty: if used.safe { it.ty.non_null() } else { &it.ty }.clone(),
            ..self.read(at, it)
        });
        let candidates = self.candidates(&call)?;
        let choice = self.resolve(&candidates, &mut call)?;
        let receiver =
            receiver.zip(call.receiver).map(|(held, resolved)| Binding { ty: resolved.ty, ..held });
        Ok(Assigned::Property(choice.into(), used.name, receiver, call.is_super))
    }

    fn use_of(
        &mut self,
        at: Position,
        name: &'a str,
        receiver: &Option<Binding<'a>>,
        is_super: bool,
    ) -> Call<'a> {
        Call { is_super, ..Call::new(at, receiver.as_ref().map(|it| self.read(at, it)), name) }
    }

    fn declared_type_of(&mut self, at: Position, assigned: &Assigned<'a>) -> Lowering<Type<'a>> {
        match assigned {
            Assigned::Variable(name) => {
                Ok(self.scope.value(name).map_or(Type::Unknown, |it| it.ty.clone()))
            }
            Assigned::Field(index) => self.stored_type(*index),
            Assigned::Property(choice, name, receiver, _) => {
                let call = self.use_of(at, name, receiver, false);
                self.type_of_property(choice, &call)
            }
            Assigned::Element(..) | Assigned::Value(_) => Ok(Type::Unknown),
        }
    }

    fn read_assigned(&mut self, at: Position, assigned: &Assigned<'a>) -> Lowering<Typed<'a>> {
        match assigned {
            Assigned::Variable(name) => Ok(self.read_local(at, name).expect("it is in scope")),
            Assigned::Field(index) => self.read_field(at, *index),
            Assigned::Property(choice, name, receiver, is_super) => {
                let call = self.use_of(at, name, receiver, *is_super);
                self.apply(Choice::clone(choice), call)
            }
            Assigned::Element(list, indices) => {
                let operands =
                    Some(indices.iter().map(|it| Operand::of(self.read(at, it))).collect());
                let call = Call { operands, ..Call::new(at, Some(self.read(at, list)), "get") };
                self.call(call)
            }
            Assigned::Value(value) => Ok(self.read(at, value)),
        }
    }

    fn write_element(
        &mut self,
        at: Position,
        assigned: &Assigned<'a>,
        new: Operand<'a>,
    ) -> Lowering<Typed<'a>> {
        let Assigned::Element(list, indices) = assigned else {
            unreachable!("the caller has looked")
        };
        let mut operands = Vec::from_iter(indices.iter().map(|it| Operand::of(self.read(at, it))));
        operands.push(new);
        let call =
            Call { operands: Some(operands), ..Call::new(at, Some(self.read(at, list)), "set") };
        Ok(self.call(call)?.dropped())
    }

    fn write(
        &mut self,
        at: Position,
        assigned: &Assigned<'a>,
        new: Typed<'a>,
    ) -> Lowering<Typed<'a>> {
        let ty = self.declared_type_of(at, assigned)?;
        let is_no_var = |name| Err(Fault::refused(at, format!("`{name}` is not a `var`")));
        let term = match assigned {
            Assigned::Element(..) => return self.write_element(at, assigned, Operand::of(new)),
            Assigned::Value(_) => {
                return Err(unsupported(
                    at,
                    "changing anything but a variable, property or element",
                ));
            }
            Assigned::Variable(name) => {
                let Some(&Binding { storage: Storage::Mutable { variable, frame, .. }, .. }) =
                    self.scope.value(name)
                else {
                    return is_no_var(name);
                };
                self.shared.extend((frame != self.scope.place.frame).then_some(variable));
                Term { at, kind: Kind::Set(variable, new.into(&ty).into()) }
            }
            Assigned::Field(index) if self.catalogue.properties[*index].syntax.varies() => {
                self.store(*index, self.owner_of_field(at, *index), new.into(&ty))
            }
            Assigned::Field(_) => return is_no_var(&"field"),
            Assigned::Property(choice, name, receiver, is_super) => {
                let setter = match (&choice.callable.setter, &choice.callable.body) {
                    (Some(setter), _) => Some(setter.clone()),
                    // A constructor gives its value to a `val` that has no initialiser.
                    (None, &Body::Load(index)) if self.is_set_later(index) => {
                        let mut direct = choice.callable.setter_with(Body::Store(index));
                        direct.iter_mut().for_each(|it| Rc::make_mut(it).method = None);
                        direct
                    }
                    _ => None,
                };
                let Some(callable) = setter else { return is_no_var(name) };
                let new = Operand::of(Typed { term: new.into(&ty), ty: Type::Unknown });
                let call = Call {
                    operands: Some(vec![new]),
                    ..self.use_of(at, name, receiver, *is_super)
                };
                self.apply(choice.with(callable, vec![0]), call)?.term
            }
        };
        Ok(Typed { term, ty: Type::named("Unit") })
    }

    fn is_set_later(&self, index: usize) -> bool {
        let stored = &self.catalogue.properties[index];
        let is_inside = stored.home.class.is_some_and(|class| self.scope.classes.contains(&class));
        is_inside
            && stored.syntax.value.is_none()
            && stored.syntax.backing == crate::syntax::Backing::Value
    }
}

/// The two functions that `+=` and the like may stand for.
fn compound(operator: &str) -> Option<(&'static str, &'static str)> {
    Some(match operator {
        "+=" => ("plus", "plusAssign"),
        "-=" => ("minus", "minusAssign"),
        "*=" => ("times", "timesAssign"),
        "/=" => ("div", "divAssign"),
        "%=" => ("rem", "remAssign"),
        _ => return None,
    })
}
