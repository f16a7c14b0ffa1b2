//! Blocks, branches, `try` and jumps.

use jobtree_spec::program::tree::{Kind, Term, Test};
use jobtree_spec::program::{Fault, Position};

use super::scope::{Binding, Exit, Local, Storage, Target};
use super::types::Type;
use super::{Lowerer, Lowering, Typed, branch, passes};
use crate::kotlin::syntax::{Catch, Expr, Form, Jump, Statement};
use crate::kotlin::unsupported;

impl<'a> Lowerer<'a> {
    pub(super) fn statements(
        &mut self,
        at: Position,
        statements: &'a [Statement<'a>],
        expected: &Type<'a>,
    ) -> Lowering<Typed<'a>> {
        let mut lowered = Vec::new();
        for (index, statement) in statements.iter().enumerate() {
            match statement {
                Statement::Expression(last) if index + 1 == statements.len() => {
                    return Ok(self.expecting(last, expected)?.after(lowered));
                }
                Statement::Expression(action) => {
                    lowered.push((None, self.expression(action)?.term));
                    self.narrow_after(action);
                }
                Statement::Property(property) => self.local_property(property, &mut lowered)?,
                Statement::Function(function) => self.local_function(function, &mut lowered)?,
                Statement::Class(_) | Statement::Alias(..) => {
                    return Err(unsupported(
                        statement.at(),
                        "a class or type alias inside a function",
                    ));
                }
            }
        }
        Ok(Typed::unit(at).after(lowered))
    }

    pub(super) fn conditional(
        &mut self,
        condition: &'a Expr<'a>,
        then: &'a Expr<'a>,
        otherwise: Option<&'a Expr<'a>>,
        expected: &Type<'a>,
    ) -> Lowering<Typed<'a>> {
        let test = self.expression(condition)?.term;
        let then = self.assuming(condition, true, then, expected)?;
        let otherwise = match otherwise {
            Some(otherwise) => self.assuming(condition, false, otherwise, expected)?,
            // If the value is used at all, this is the end of an exhaustive `when`.
            None => Typed { ty: Type::Nothing, ..Typed::unit(test.at) },
        };
        let ty = self.hierarchy.join(&then.ty, &otherwise.ty);
        Ok(Typed { term: branch(test, then.into(&ty), otherwise.into(&ty)), ty })
    }

    /// Lowers code that runs only if the condition has this value.
    pub(super) fn assuming(
        &mut self,
        condition: &'a Expr<'a>,
        holds: bool,
        code: &'a Expr<'a>,
        expected: &Type<'a>,
    ) -> Lowering<Typed<'a>> {
        self.scoped(|lowerer| {
            lowerer.narrow(condition, holds);
            lowerer.expecting(code, expected)
        })
    }

    fn narrow(&mut self, condition: &'a Expr<'a>, holds: bool) {
        self.work += 1;
        match (&condition.form, holds) {
            (Form::Prefix("!", inner), _) => self.narrow(inner, !holds),
            (Form::Binary("&&", left, right), true) | (Form::Binary("||", left, right), false) => {
                self.narrow(left, holds);
                self.narrow(right, holds);
            }
            (Form::Is(value, tested), true) => {
                let binding = match value.form {
                    Form::This(None) => self.scope.receivers.last().map(|(_, it)| it),
                    _ => value.as_name().and_then(|name| self.scope.value(name)),
                };
                if let (Some(&Binding { storage: Storage::Fixed(variable), .. }), Ok(ty)) =
                    (binding, self.type_of(tested))
                {
                    self.scope.narrowed.push((variable, ty));
                }
            }
            _ => {}
        }
    }

    /// After `if (x !is T) return`, `x` is a `T`.
    fn narrow_after(&mut self, statement: &'a Expr<'a>) {
        if let Form::If(condition, then, None) = &statement.form
            && matches!(last_of(then), Some(Form::Return(..) | Form::Throw(_) | Form::Jump(..)))
        {
            self.narrow(condition, false);
        }
    }

    pub(super) fn attempt(
        &mut self,
        at: Position,
        body: &'a Expr<'a>,
        catches: &'a [Catch<'a>],
        finally: Option<&'a Expr<'a>>,
        expected: &Type<'a>,
    ) -> Lowering<Typed<'a>> {
        let body = self.expecting(body, expected)?;
        let (thrown, mut ty, mut handlers) = (self.variable(), body.ty.clone(), Vec::new());
        for catch in catches {
            let Type::Exception(class) = self.type_of(&catch.class)? else {
                return Err(Fault::refused(
                    self.locate(catch.class.at),
                    "only an exception class can be caught",
                ));
            };
            let handler = self.scoped(|lowerer| {
                let binding =
                    Binding { storage: Storage::Fixed(thrown), ty: Type::Exception(class) };
                lowerer.scope.declare(catch.name, Local::Value(binding));
                lowerer.expecting(&catch.body, expected)
            })?;
            ty = self.hierarchy.join(&ty, &handler.ty);
            handlers.push((class, handler));
        }
        let mut term = body.into(&ty);
        if !handlers.is_empty() {
            let get = || Term { at, kind: Kind::Get(thrown) };
            let rethrow = Term { at, kind: Kind::Throw(get().into()) };
            let chain = handlers.into_iter().rfold(rethrow, |rest, (class, handler)| {
                branch(passes(Test::Exception(class), get()), handler.into(&ty), rest)
            });
            term = Term { at, kind: Kind::Catch(term.into(), thrown, chain.into()) };
        }
        if let Some(cleanup) = finally {
            term = Term {
                at,
                kind: Kind::Finally(term.into(), self.expression(cleanup)?.term.into()),
            };
        }
        Ok(Typed { term, ty })
    }

    /// Lowers a body that a jump can leave. If `Unit` is expected, its last value is dropped.
    pub(super) fn returning(
        &mut self,
        exit: Exit,
        name: Option<&'a str>,
        body: &'a Expr<'a>,
        expected: Type<'a>,
    ) -> Lowering<Typed<'a>> {
        let (at, label, frame) = (self.locate(body.at), self.label(), self.scope.place.frame);
        let drops = expected.is("Unit") || exit == Exit::Lambda && lacks_value(body);
        self.scope.targets.push(Target {
            exit,
            name,
            label,
            frame,
            expected: expected.clone(),
            given: None,
        });
        let mut last = self.expecting(body, if drops { &Type::Unknown } else { &expected })?;
        if drops && !last.ty.is("Unit") {
            last = Typed::unit(at).after(vec![(None, last.term)]);
        }
        if let Some(given) = self.scope.targets.pop().and_then(|target| target.given) {
            let (mixed, ty) = (given != last.ty, self.hierarchy.join(&last.ty, &given));
            let left = Typed::new(
                at,
                Kind::Labelled(label, last.term.into()),
                if mixed { Type::Unknown } else { given },
            );
            last = Typed { term: left.into(&ty), ty };
        }
        let ty = if expected.is("Long") { expected } else { last.ty.clone().settled() };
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
            Some(index) if self.scope.targets[index].frame == self.scope.place.frame => Ok(index),
            Some(_) => Err(Fault::refused(
                at,
                format!(
                    "`{written}` cannot leave this lambda: only the library's inline functions allow that"
                ),
            )),
            None => Err(Fault::refused(at, format!("`{written}` has nothing to leave here"))),
        }
    }

    fn jump(&mut self, at: Position, index: usize, value: Typed<'a>) -> Typed<'a> {
        let target = &mut self.scope.targets[index];
        target.given =
            Some(self.hierarchy.join(target.given.as_ref().unwrap_or(&Type::Nothing), &value.ty));
        Typed::new(
            at,
            Kind::Break(target.label, value.into(&target.expected).into()),
            Type::Nothing,
        )
    }
}

fn last_of<'e, 'a>(code: &'e Expr<'a>) -> Option<&'e Form<'a>> {
    match &code.form {
        Form::Block(statements) => match statements.last()? {
            Statement::Expression(last) => last_of(last),
            _ => None,
        },
        form => Some(form),
    }
}

/// Whether this ends in an `if` or `when` with no `else`, which makes a lambda give `Unit`.
fn lacks_value(code: &Expr) -> bool {
    match last_of(code) {
        Some(Form::If(_, _, None)) => true,
        Some(Form::If(_, _, Some(otherwise))) => {
            matches!(last_of(otherwise), Some(Form::If(..))) && lacks_value(otherwise)
        }
        _ => false,
    }
}
