//! `return`, `break` and `continue`.

use jobtree_eval::tree::{Kind, Label, Primitive, Term, Test};
use jobtree_eval::{Fault, Position, Shape, Value};

use super::scope::{Exit, Target};
use super::types::Type;
use super::{Lowerer, Lowering, Typed, branch, constant, get, passes, primitive};
use crate::syntax::{Expr, Form, Jump};

impl<'a> Lowerer<'a> {
    /// Lowers a body that a jump can leave. If `Unit` is expected, its last value is dropped.
    pub(super) fn returning(
        &mut self,
        exit: Exit,
        name: Option<&'a str>,
        body: &'a Expr<'a>,
        expected: Type<'a>,
    ) -> Lowering<Typed<'a>> {
        let (at, label) = (self.locate(body.at), self.label());
        self.scope.targets.push(Target {
            exit,
            name,
            label,
            place: self.scope.place,
            is_escaped_to: false,
            expected: expected.clone(),
            given: None,
            has_bare_return: false,
        });
        // A lambda passes its expected type on to its last expression. A block of statements does not.
        let is_statement = match exit {
            Exit::Function => matches!(body.form, Form::Block(_)),
            Exit::Lambda => false,
            Exit::Loop(_) => true,
        };
        let mut last =
            self.expecting(body, if is_statement { &Type::Unknown } else { &expected })?;
        let target = self.scope.targets.pop().expect("it was pushed above");
        if expected.is_unit() || target.has_bare_return {
            last = last.dropped();
        }
        if let Some(given) = target.given {
            let ty = self.hierarchy.join(&last.ty, &given);
            // Each `return` was lowered before the common type was known, so its value is widened here.
            let mut body = last.into(&ty);
            if target.is_escaped_to {
                body = self.catching_escape(label, body);
            }
            let left = Typed::new(at, Kind::Labelled(label, body.into()), given);
            last = Typed { term: left.into(&ty), ty };
        }
        if !expected.is("Long") {
            return Ok(last);
        }
        let ty = Type::named("Long").or_null_if(last.ty.is_nullable());
        Ok(Typed { term: last.into(&ty), ty })
    }

    pub(super) fn loop_target(
        &mut self,
        jump: Jump,
        label: Option<&'a str>,
        body: &'a Expr<'a>,
    ) -> Lowering<Typed<'a>> {
        self.returning(Exit::Loop(jump), label, body, Type::named("Unit"))
    }

    pub(super) fn leave_function(
        &mut self,
        at: Position,
        label: Option<&str>,
        value: Option<&'a Expr<'a>>,
    ) -> Lowering<Typed<'a>> {
        let index = self.target(at, "return", label, |target| match target.exit {
            Exit::Function => label.is_none() || target.name == label,
            Exit::Lambda => label.is_some() && target.name == label,
            Exit::Loop(_) => false,
        })?;
        self.scope.targets[index].has_bare_return |= value.is_none();
        let expected = self.scope.targets[index].expected.clone();
        let value = value.map_or(Ok(Typed::unit(at)), |value| self.expecting(value, &expected))?;
        Ok(self.jump(at, index, value))
    }

    pub(super) fn leave_loop(
        &mut self,
        at: Position,
        jump: Jump,
        label: Option<&str>,
    ) -> Lowering<Typed<'a>> {
        let keyword = if jump == Jump::Break { "break" } else { "continue" };
        let leaves = |target: &Target| {
            target.exit == Exit::Loop(jump) && (label.is_none() || target.name == label)
        };
        let index = self.target(at, keyword, label, leaves)?;
        Ok(self.jump(at, index, Typed::unit(at)))
    }

    fn target(
        &self,
        at: Position,
        keyword: &str,
        label: Option<&str>,
        leaves: impl Fn(&Target) -> bool,
    ) -> Lowering<usize> {
        let written = label.map_or(keyword.to_owned(), |label| format!("{keyword}@{label}"));
        match self.scope.targets.iter().rposition(leaves) {
            Some(index) if self.scope.targets[index].place.home == self.scope.place.home => {
                Ok(index)
            }
            Some(_) => Err(Fault::refused(
                at,
                format!(
                    "`{written}` cannot leave this lambda: only an inline function allows that"
                ),
            )),
            None => Err(Fault::refused(at, format!("`{written}` has nothing to leave here"))),
        }
    }

    fn jump(&mut self, at: Position, index: usize, value: Typed<'a>) -> Typed<'a> {
        let target = &mut self.scope.targets[index];
        target.given =
            Some(self.hierarchy.join(target.given.as_ref().unwrap_or(&Type::Nothing), &value.ty));
        let value = value.into(&target.expected);
        if target.place.frame == self.scope.place.frame {
            return Typed::new(at, Kind::Break(target.label, value.into()), Type::Nothing);
        }
        target.is_escaped_to = true;
        let escape =
            primitive(at, Primitive::Make(Shape::Escape), [number_of(at, target.label), value]);
        Typed::new(at, Kind::Throw(escape.into()), Type::Nothing)
    }

    /// Gives the value of `body`, or that of a jump to `label` out of a closure within it.
    fn catching_escape(&mut self, label: Label, body: Term) -> Term {
        let (at, thrown) = (body.at, self.variable());
        let part = |index| {
            primitive(at, Primitive::Part, [get(at, thrown), constant(at, Value::Int(index))])
        };
        let is_escape = passes(Test::Shape(Shape::Escape), get(at, thrown));
        let is_own = primitive(at, Primitive::Equal, [part(0), number_of(at, label)]);
        let rethrow = Term { at, kind: Kind::Throw(get(at, thrown).into()) };
        let handler =
            branch(branch(is_escape, is_own, constant(at, Value::Bool(false))), part(1), rethrow);
        Term { at, kind: Kind::Catch(body.into(), thrown, handler.into()) }
    }
}

fn number_of(at: Position, Label(number): Label) -> Term {
    constant(at, Value::Long(number.into()))
}
