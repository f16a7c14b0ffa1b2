//! `is` and `as`.
//!
//! The JVM's message for a failed cast names its class loaders, so such a cast stops the program.

use jobtree_eval::tree::{Primitive, Term, Test};
use jobtree_eval::{Key, Position, Shape, Value};

use super::scope::Binding;
use super::types::{Name, Type};
use super::{Lowerer, Lowering, Typed, block, branch, constant, passes, primitive, refuse};
use crate::syntax::{Expr, Form, TypeForm, TypeName};
use crate::unsupported;

const FAILS: &str = "a cast that fails is not supported: the JVM's message names its class loaders";

/// Tests for the evaluator's own values of a library type, if there are exact ones.
fn native_tests(name: &str) -> Option<Vec<Test>> {
    Some(vec![match name {
        "Result" => return Some([Shape::Success, Shape::Failure].map(Test::Shape).into()),
        "Iterable" => return Some([Shape::List, Shape::Range].map(Test::Shape).into()),
        "Unit" => Test::Unit,
        "Boolean" => Test::Boolean,
        "Int" => Test::Int,
        "Long" => Test::Long,
        "Double" => Test::Double,
        "Char" => Test::Char,
        "Number" => Test::Number,
        "Duration" => Test::Duration,
        "String" | "CharSequence" => Test::String,
        "Job" => Test::Job,
        "CompletableJob" => Test::CompletableJob,
        "Deferred" => Test::Deferred,
        "CompletableDeferred" => Test::CompletableDeferred,
        "CoroutineScope" => Test::CoroutineScope,
        "CoroutineContext" => Test::CoroutineContext,
        "CoroutineName" => Test::Element(Key::Name),
        "Element" => Test::AnyElement,
        "CoroutineDispatcher" | "ContinuationInterceptor" => Test::Element(Key::Dispatcher),
        "CoroutineExceptionHandler" => Test::Element(Key::Handler),
        "List" | "Collection" => Test::Shape(Shape::List),
        "Pair" => Test::Shape(Shape::Pair),
        _ => return None,
    }])
}

/// For other types, tests that show a cast to succeed. It may succeed for more values than pass them.
fn sufficient_tests(ty: &Type) -> Vec<Test> {
    match ty.non_null() {
        Type::Function(_) => vec![Test::Lambda],
        _ if ty.is("MutableList") => vec![Test::MutableList],
        _ if ty.is("Array") => vec![Test::Shape(Shape::Array)],
        _ => Vec::new(),
    }
}

impl<'a> Lowerer<'a> {
    /// Tests for this type, if there are exact ones: a value has the type just if it passes one of them.
    ///
    /// The prelude marks a class `@Inexact` if the JVM has other instances of it than the prelude has.
    fn exact_tests(&self, ty: &Type<'a>) -> Option<Vec<Test>> {
        let name = match ty.non_null() {
            Type::Nothing => return Some(Vec::new()),
            other => other.name()?,
        };
        let class = self.class(name);
        let instance = class
            .runtime
            .filter(|_| !class.has("Inexact") || self.scope.in_prelude)
            .map(Test::Class);
        match (name.serial == 0).then(|| native_tests(name.simple)).flatten() {
            Some(native) => Some(native.into_iter().chain(instance).collect()),
            None => instance.map(|it| vec![it]),
        }
    }

    /// A receiver whose type does not show that it has this class.
    pub(super) fn checked_as(&mut self, value: Typed<'a>, class: Name<'a>) -> Typed<'a> {
        let (at, ty) = (value.term.at, value.ty.clone());
        let why = format!(
            "cannot tell which member this is, as its receiver is no `{}`: declare its type",
            class.simple
        );
        Typed { ty, ..self.stop_unless(at, value, class.raw(), &why) }
    }

    pub(super) fn is(&mut self, value: Typed<'a>, tested: &TypeName<'a>) -> Lowering<Term> {
        let (at, ty, mut statements) = (self.locate(tested.at), self.type_of(tested)?, Vec::new());
        let tests = self.exact_tests(&ty);
        if self.type_parameter(tested).is_some() || tests.is_none() && !ty.is("Any") {
            return Err(unsupported(at, "a test for this type"));
        }
        let held = self.hold(value, &mut statements);
        Ok(block(statements, self.has_type(at, &held, &ty, tests.unwrap_or_default())))
    }

    pub(super) fn cast(
        &mut self,
        at: Position,
        written: &'a Expr<'a>,
        target: &TypeName<'a>,
        safe: bool,
    ) -> Lowering<Typed<'a>> {
        let (value, ty) = (self.expression(written)?, self.type_of(target)?);
        let is_raw = matches!(ty.non_null(), Type::Named(_, arguments) if arguments.is_empty());
        let ty = if is_raw { self.hierarchy.downcast(&value.ty, &ty) } else { ty };
        self.may_cast_across(written, &value.ty, &ty);
        let is_upcast = self.hierarchy.is_subtype(&value.ty, &ty)
            && !value.ty.has(&|it| *it == Type::Unknown)
            && !value.ty.is_literal()
            && self.type_parameter(target).is_none();
        let has_arguments =
            !is_raw && ty.has(&|it| it != &ty && it != ty.non_null() && !it.is("Any"));
        self.needs.checked_uses |= !is_upcast && has_arguments;
        match self.type_parameter(target) {
            _ if safe => {
                let mut statements = Vec::new();
                let held = self.hold(value, &mut statements);
                let [tested, kept] = [(); 2].map(|()| self.read(at, &held));
                let term = branch(self.is(tested, target)?, kept.term, constant(at, Value::Null));
                Ok(Typed { term, ty: ty.or_null() }.after(statements))
            }
            Some(true) => Err(unsupported(at, "a cast to a `reified` type")),
            Some(false) => {
                self.needs.checked_uses = true;
                Ok(self.stop_unless(at, value, ty, FAILS))
            }
            None if self.exact_tests(&ty).is_some() || ty.is("Any") => {
                Ok(self.stop_unless(at, value, ty, FAILS))
            }
            None if is_upcast => Ok(Typed { term: value.term, ty }),
            None => {
                let why = "a cast that may fail is not supported: this type has no test";
                Ok(self.stop_unless(at, value, ty, why))
            }
        }
    }

    /// An unchecked cast, such as `as T` or `as List<String>`, can give any variable or call a value
    /// of another type. The JVM then throws about where the value is used, so each use is checked.
    pub(super) fn with_use_checked(&mut self, value: Typed<'a>, form: &Form<'a>) -> Typed<'a> {
        let is_use = matches!(form, Form::Use(_) | Form::Index(..)) && !self.scope.in_prelude;
        if !self.extras.checked_uses
            || !is_use
            || self.exact_tests(&value.ty).is_none_or(|it| it.is_empty())
        {
            return value;
        }
        let ty = value.ty.clone();
        self.stop_unless(value.term.at, value, ty, FAILS)
    }

    /// The value as a `ty`. The program stops unless it is sure to be one.
    fn stop_unless(
        &mut self,
        at: Position,
        value: Typed<'a>,
        ty: Type<'a>,
        why: &str,
    ) -> Typed<'a> {
        if matches!(ty.non_null(), Type::Generic(_)) {
            return Typed { term: value.term, ty };
        }
        let mut statements = Vec::new();
        let held = self.hold(value, &mut statements);
        let tests = self.exact_tests(&ty).unwrap_or_else(|| sufficient_tests(&ty));
        let fits = self.has_type(at, &held, &ty, tests);
        Typed { term: branch(fits, self.read(at, &held).term, refuse(at, why)), ty }
            .after(statements)
    }

    /// Whether the value passes one of the tests, or is a null that `ty` allows. `Any` needs no tests.
    fn has_type(
        &mut self,
        at: Position,
        held: &Binding<'a>,
        ty: &Type<'a>,
        tests: Vec<Test>,
    ) -> Term {
        let mut test = |test| passes(test, self.read(at, held).term);
        let is_present = ty.is("Any").then(|| primitive(at, Primitive::Not, [test(Test::Null)]));
        let ways = tests.into_iter().chain(ty.is_nullable().then_some(Test::Null)).map(test);
        let either = |one, other| branch(one, constant(at, Value::Bool(true)), other);
        ways.chain(is_present).reduce(either).unwrap_or(constant(at, Value::Bool(false)))
    }

    /// If this names a type parameter of the program, whether that is `reified`.
    fn type_parameter(&self, written: &TypeName<'a>) -> Option<bool> {
        let TypeForm::Named(path, _) = &written.form else { return None };
        let &[name] = &path[..] else { return None };
        (!self.scope.in_prelude && self.scope.generics.contains_key(name))
            .then(|| self.scope.reified.contains(&name))
    }
}
