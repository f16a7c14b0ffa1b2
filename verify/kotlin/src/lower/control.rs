//! Blocks, branches and `try`.

use jobtree_eval::tree::{Kind, Term, Test};
use jobtree_eval::{Fault, Position, Value};

use super::scope::{Binding, Local, Storage};
use super::types::{Name, Type};
use super::{Lowerer, Lowering, Statements, Typed, branch, passes};
use crate::syntax::{Catch, Expr, Form, Statement};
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
            if let (Statement::Expression(last), true) = (statement, index + 1 == statements.len())
            {
                let last = self.going_on(|it| it.expecting(last, expected))?;
                return Ok(last
                    .unwrap_or(Typed { ty: Type::Unknown, ..Typed::unit(at) })
                    .after(lowered));
            }
            if let (None, Statement::Property(property)) =
                (self.going_on(|it| it.statement(statement, &mut lowered))?, statement)
            {
                let unknown =
                    Binding { storage: Storage::Constant(Value::Unit), ty: Type::Unknown };
                self.scope.declare(property.name, Local::Value(unknown));
            }
        }
        Ok(Typed::unit(at).after(lowered))
    }

    fn statement(
        &mut self,
        statement: &'a Statement<'a>,
        lowered: &mut Statements,
    ) -> Lowering<()> {
        match statement {
            Statement::Expression(action) => {
                lowered.push((None, self.expression(action)?.term));
                self.narrow_after(action);
            }
            Statement::Property(property) => self.local_property(property, lowered)?,
            Statement::Function(function) => {
                let callable = self.local_function(function, lowered)?;
                self.scope.declare(function.name, Local::Function(callable.into()));
            }
            Statement::Class(class) => _ = self.local_class(class, lowered)?,
            Statement::Alias(..) => {
                return Err(unsupported(statement.at(), "a type alias inside a function"));
            }
        }
        Ok(())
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
                // The prelude's code for instances is left out where the operand is known to be none.
                match test.kind {
                    Kind::Constant(Value::Bool(true)) if lowerer.scope.in_prelude => {
                        return Ok((branches, lowerer.expecting(then, expected)?));
                    }
                    Kind::Constant(Value::Bool(false)) if lowerer.scope.in_prelude => continue,
                    _ => {}
                }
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
        // Kotlin compiles no `when` that leaves out a Boolean, an entry of an enum or a sealed subclass.
        let is_sealed = |ty: &Type<'a>| {
            ty.name()
                .map(|it| self.class(it))
                .is_some_and(|it| it.has("enum") || it.has("sealed") && !it.in_prelude)
        };
        let is_closed = matches!(subject.non_null(), Type::Both(all) if all.iter().any(is_sealed))
            || is_sealed(&subject);
        if is_closed
            || subject.is("Boolean")
            || subject.is("CoroutineStart")
            || subject == Type::Unknown
        {
            return true;
        }
        // A smart cast that was not followed may have given the subject such a type.
        let casts = || self.scope.possible_casts.iter().filter(|(known, _)| *known == subject);
        if casts().any(|(_, cast)| is_sealed(cast)) {
            return true;
        }
        let may_be_cast = casts().next().is_some();
        let (mut has_null, mut has_others) = (!subject.is_nullable() || may_be_cast, false);
        let mut conditions: Vec<_> = links.iter().map(|(condition, _)| *condition).collect();
        while let Some(condition) = conditions.pop() {
            match &condition.form {
                Form::Binary("||", left, right) => conditions.extend([&**left, right]),
                Form::Binary("==", _, it) => {
                    has_null |= matches!(it.form, Form::Literal(Value::Null));
                    has_others |= self.class_path(it).is_some_and(|it| subject.name() == Some(it));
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
            let caught = self.type_of(&catch.class)?;
            let exception =
                caught.name().filter(|it| self.hierarchy.inherits(*it, Name::THROWABLE));
            let Some(class) = exception.and_then(|it| self.class(it).runtime) else {
                return Err(Fault::refused(
                    self.locate(catch.class.at),
                    "only an exception class can be caught",
                ));
            };
            let handler = self.scoped(|lowerer| {
                let binding = Binding { storage: Storage::Fixed(thrown), ty: caught };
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
                branch(passes(Test::Class(class), get()), handler.into(&ty), rest)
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
