//! Declaring, reading and assigning variables.

use jobtree_eval::tree::{Kind, Operation, Primitive, Term, Test};
use jobtree_eval::{Class, Fault, Position, Shape, Value};

use super::call::{Call, Operand};
use super::catalogue::Body;
use super::class::construct;
use super::scope::{Binding, Local, Scope, Storage};
use super::types::Type;
use super::{Lowerer, Lowering, Statements, Typed, block, branch, constant, passes, primitive};
use crate::syntax::{Expr, Form, Property};
use crate::unsupported;

impl<'a> Lowerer<'a> {
    /// Evaluates a value once, so that it can be read many times.
    pub(super) fn hold(
        &mut self,
        Typed { term, ty }: Typed<'a>,
        statements: &mut Statements,
    ) -> Binding<'a> {
        let storage = match term.kind {
            Kind::Constant(value) => Storage::Constant(value),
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
        let value = self.initial_value(property)?;
        let binding = if property.mutable || property.value.is_none() {
            let (variable, frame) = (self.variable(), self.scope.place.frame);
            self.mutable.insert(variable);
            statements.push((Some(variable), value.term));
            Binding {
                storage: Storage::Mutable { variable, frame, late: property.late },
                ty: value.ty,
            }
        } else {
            self.hold(value, statements)
        };
        self.scope.declare(property.name, Local::Value(binding));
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
        };
        Typed::new(at, kind, self.current_type(binding))
    }

    pub(super) fn read_local(&mut self, at: Position, name: &str) -> Option<Typed<'a>> {
        let binding = self.scope.value(name)?.clone();
        let value = self.read(at, &binding);
        let late = matches!(binding.storage, Storage::Mutable { late: true, .. });
        Some(if late { self.initialised(value, name) } else { value })
    }

    pub(super) fn read_global(&mut self, at: Position, index: usize) -> Lowering<Typed<'a>> {
        let property = self.catalogue.globals[index].0;
        let ty = self.type_of_global(index)?;
        if let (Some(Expr { form: Form::Literal(value), .. }), false) =
            (&property.value, property.mutable)
        {
            let term = Typed { term: constant(at, value.clone()), ty: Type::Unknown }.into(&ty);
            return Ok(Typed { term, ty });
        }
        let mut term = global(at, index);
        if property.mutable {
            term = Term { at, kind: Kind::Ask(Operation::Read, vec![term]) };
        }
        Ok(if property.late {
            self.initialised(Typed { term, ty }, property.name)
        } else {
            Typed { term, ty }
        })
    }

    pub(super) fn type_of_global(&mut self, index: usize) -> Lowering<Type<'a>> {
        let property = self.catalogue.globals[index].0;
        let declared =
            self.within(Scope::default(), |top| top.optional_type(&property.declared))?;
        declared.map_or_else(|| self.global_type(index), Ok)
    }

    /// The value of a `lateinit var`, which holds null until it is set.
    fn initialised(&mut self, value: Typed<'a>, name: &str) -> Typed<'a> {
        let (at, mut statements) = (value.term.at, Vec::new());
        let held = self.hold(value, &mut statements);
        let message = Value::text(&format!("lateinit property {name} has not been initialized"));
        let parts = primitive(
            at,
            Primitive::Make(Shape::Opaque),
            [constant(at, message), constant(at, Value::Null)],
        );
        let throw =
            Term { at, kind: Kind::Throw(construct(Class::UNINITIALIZED, parts).term.into()) };
        let checked =
            branch(passes(Test::Null, self.read(at, &held).term), throw, self.read(at, &held).term);
        Typed { term: block(statements, checked), ty: held.ty }
    }

    pub(super) fn assignment(
        &mut self,
        at: Position,
        operator: &str,
        target: &'a Expr<'a>,
        value: &'a Expr<'a>,
    ) -> Lowering<Typed<'a>> {
        if let Form::Index(list, index) = &target.form {
            return self.assign_element(at, operator, [list, index, value]);
        }
        let old = self.expression(target)?;
        let Some((combine, in_place)) = compound(operator) else {
            let new = self.expecting(value, &old.ty)?;
            self.may_cast(target, &old.ty, &new.ty);
            return self.write(target, new.into(&old.ty));
        };
        let (ty, operand) = (old.ty.clone(), self.operand(value)?);
        if self.has_member(&ty, in_place) {
            return self.call(Call::with(at, old, in_place, [operand]));
        }
        let new = self.call(Call::with(at, old, combine, [operand]))?;
        self.write(target, new.into(&ty))
    }

    fn assign_element(
        &mut self,
        at: Position,
        operator: &str,
        [list, index, value]: [&'a Expr<'a>; 3],
    ) -> Lowering<Typed<'a>> {
        let mut statements = Vec::new();
        let list = self.expression(list).map(|it| self.hold(it, &mut statements))?;
        let index = self.expression(index).map(|it| self.hold(it, &mut statements))?;
        let mut new = self.operand(value)?;
        if let Some((combine, _)) = compound(operator) {
            let get = Call::on(at, self.read(at, &list), "get", [self.read(at, &index)]);
            let old = self.call(get)?;
            new = Operand::of(self.call(Call::with(at, old, combine, [new]))?);
        }
        let index = Operand::of(self.read(at, &index));
        let set = Call::with(at, self.read(at, &list), "set", [index, new]);
        statements.push((None, self.call(set)?.term));
        Ok(Typed::unit(at).after(statements))
    }

    pub(super) fn increment(
        &mut self,
        at: Position,
        target: &'a Expr<'a>,
        by: i32,
        gives_old: bool,
    ) -> Lowering<Typed<'a>> {
        let mut statements = Vec::new();
        let old = self.expression(target).map(|it| self.hold(it, &mut statements))?;
        let new =
            primitive(at, Primitive::Add, [self.read(at, &old).term, constant(at, Value::Int(by))]);
        statements.push((None, self.write(target, new)?.term));
        Ok(if gives_old { self.read(at, &old) } else { self.expression(target)? }.after(statements))
    }

    /// Assigns to a name that has just been read, which marks it as shared if it is.
    fn write(&mut self, target: &'a Expr<'a>, value: Term) -> Lowering<Typed<'a>> {
        let at = self.locate(target.at);
        let name =
            target.as_name().ok_or_else(|| unsupported(at, "changing anything but a variable"))?;
        let kind = match (self.scope.value(name), self.global_named(name)) {
            (Some(Binding { storage: Storage::Mutable { variable, .. }, .. }), _) => {
                Kind::Set(*variable, value.into())
            }
            (None, Some(index)) if self.catalogue.globals[index].0.mutable => {
                Kind::Ask(Operation::Write, vec![global(at, index), value])
            }
            _ => return Err(Fault::refused(at, format!("`{name}` is not a `var`"))),
        };
        Ok(Typed::new(at, kind, Type::named("Unit")))
    }

    pub(super) fn global_named(&self, name: &str) -> Option<usize> {
        let declared = self.catalogue.program.get(name).filter(|_| !self.scope.in_prelude)?;
        declared
            .iter()
            .find_map(|it| if let Body::Global(index) = it.body { Some(index) } else { None })
    }
}

fn global(at: Position, index: usize) -> Term {
    Term { at, kind: Kind::Ask(Operation::Global(index as u32), Vec::new()) }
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
