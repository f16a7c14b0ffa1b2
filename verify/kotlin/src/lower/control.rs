//! Blocks, branches, `try` and jumps.

use jobtree_eval::tree::{Kind, Term, Test};
use jobtree_eval::{Fault, Position, Value};

use super::scope::{Binding, Exit, Local, Storage, Target};
use super::types::Type;
use super::{Lowerer, Lowering, Typed, branch, passes};
use crate::syntax::{Catch, Expr, Form, Jump, Statement};
use crate::unsupported;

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

    /// An `if` with all its `else if`s, or a `when`. Kotlin gives all the branches one type.
    pub(super) fn conditional(
        &mut self,
        at: Position,
        chain: &'a Form<'a>,
        expected: &Type<'a>,
    ) -> Lowering<Typed<'a>> {
        let (mut links, mut rest, mut last) = (Vec::new(), Some(chain), None);
        while let Some(Form::If(condition, then, otherwise)) = rest {
            links.push((&**condition, &**then));
            last = otherwise.as_deref();
            rest = last.map(|it| &it.form);
        }
        let has_value = match rest {
            Some(Form::Unmatched(subject)) => self.is_exhaustive(subject, &links),
            other => other.is_some(),
        };
        let (branches, last) = self.scoped(|lowerer| {
            let mut branches = Vec::new();
            for (condition, then) in links {
                let test = lowerer.expression(condition)?.term;
                branches.push((test, lowerer.assuming(condition, true, then, expected)?));
                lowerer.narrow(condition, false);
            }
            Ok((branches, last.map_or(Ok(Typed::unit(at)), |it| lowerer.expecting(it, expected))?))
        })?;
        let ty = if has_value {
            self.common_type(branches.iter().map(|(_, then)| &then.ty).chain([&last.ty]), expected)
        } else {
            Type::named("Unit")
        };
        // Kotlin types an `else if` on its own first, and a smart cast may make a branch a `Long`.
        let may_be_long = |it: &Type<'a>| {
            it.is("Long") || self.scope.possible_casts.iter().any(|(a, b)| a == it && b.is("Long"))
        };
        let is_open = !ty.is("Long") && !expected.is("Any") && !expected.is("Number");
        let (mut later, mut may_widen) = (Type::Nothing, false);
        let mut give = |value: Typed<'a>| {
            let is_doubtful = is_open && value.ty.is_literal() && may_widen;
            later = self.hierarchy.join(&later, &value.ty);
            may_widen = may_be_long(&later);
            match value {
                _ if !has_value => value.dropped().term,
                _ if is_doubtful => value.of_doubtful_width().term,
                _ => value.into(&ty),
            }
        };
        let last = give(last);
        let term =
            branches.into_iter().rfold(last, |rest, (test, then)| branch(test, give(then), rest));
        Ok(Typed { term, ty })
    }

    /// Whether a `when` with no `else` covers every value of its subject. If not, it gives `Unit`.
    fn is_exhaustive(&self, subject: &str, links: &[(&'a Expr<'a>, &'a Expr<'a>)]) -> bool {
        let subject = self.current_type(self.scope.value(subject).expect("the parser binds it"));
        // Kotlin compiles no `when` that leaves out a Boolean or a member of an enum.
        if subject.is("Boolean") || subject.is("CoroutineStart") || subject == Type::Unknown {
            return true;
        }
        let may_be_cast = self.scope.possible_casts.iter().any(|(known, _)| *known == subject);
        let (mut has_null, mut has_others) = (!subject.is_nullable() || may_be_cast, false);
        let mut conditions: Vec<_> = links.iter().map(|(condition, _)| *condition).collect();
        while let Some(condition) = conditions.pop() {
            match &condition.form {
                Form::Binary("||", left, right) => conditions.extend([&**left, right]),
                Form::Binary("==", _, it) => {
                    has_null |= matches!(it.form, Form::Literal(Value::Null))
                }
                Form::Is(_, tested) => {
                    has_null |= tested.nullable;
                    has_others |= self
                        .type_of(tested)
                        .is_ok_and(|it| self.hierarchy.is_subtype(subject.non_null(), &it));
                }
                _ => {}
            }
        }
        has_null && has_others
    }

    /// The type of an `if`, `when` or `?:` with these branches.
    pub(super) fn common_type<'t>(
        &self,
        branches: impl IntoIterator<Item = &'t Type<'a>>,
        expected: &Type<'a>,
    ) -> Type<'a>
    where
        'a: 't,
    {
        // Where a wider type is declared, a literal stays an `Int` even beside a `Long`.
        let stays = expected.is("Any") || expected.is("Number");
        branches.into_iter().fold(Type::Nothing, |common, own| {
            self.hierarchy.join(&common, &if stays { own.settled() } else { own.clone() })
        })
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

    pub(super) fn try_catch(
        &mut self,
        at: Position,
        body: &'a Expr<'a>,
        catches: &'a [Catch<'a>],
        finally: Option<&'a Expr<'a>>,
        expected: &Type<'a>,
    ) -> Lowering<Typed<'a>> {
        // Unlike an `if`, a `try` does not hand on to its branches that their value will be dropped.
        let expected = if expected.is_unit() { &Type::Unknown } else { expected };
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
        self.scope.targets.push(Target {
            exit,
            name,
            label,
            frame,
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
            let left = Typed::new(at, Kind::Labelled(label, last.into(&ty).into()), given);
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

pub(super) fn last_of<'e, 'a>(code: &'e Expr<'a>) -> Option<&'e Form<'a>> {
    match &code.form {
        Form::Block(statements) => match statements.last()? {
            Statement::Expression(last) => last_of(last),
            _ => None,
        },
        form => Some(form),
    }
}
