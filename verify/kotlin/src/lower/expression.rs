//! Expressions, by their form.

use jobtree_eval::tree::{Kind, Primitive, Test};
use jobtree_eval::{Fault, Object, Position, Value};

use super::call::{Call, Given, Operand};
use super::scope::{Binding, Local};
use super::smart_cast::RULE_OUT_NULL;
use super::types::{Name, Type};
use super::{Lowerer, Lowering, Typed, branch, constant, passes, primitive};
use crate::syntax::{Expr, Form, PACKAGES, TypeName, Use};
use crate::{MAX_NESTING, unsupported};

/// How deep lowering may recurse. It exceeds [`MAX_NESTING`], since a function whose type must be
/// inferred is lowered from within its caller.
const MAX_DEPTH: usize = 10 * MAX_NESTING;
const MAX_WORK: usize = 3_000_000;

impl<'a> Lowerer<'a> {
    pub(super) fn expression(&mut self, expression: &'a Expr<'a>) -> Lowering<Typed<'a>> {
        self.expecting(expression, &Type::Unknown)
    }

    /// `expected` only guides inference. The result need not fit it.
    pub(super) fn expecting(
        &mut self,
        expression: &'a Expr<'a>,
        expected: &Type<'a>,
    ) -> Lowering<Typed<'a>> {
        let at = self.locate(expression.at);
        self.work += 1;
        if self.depth > MAX_DEPTH {
            return Err(Fault::limit(
                at,
                format!("inferring this type goes deeper than the limit of {MAX_DEPTH}"),
            ));
        }
        self.check_work(at)?;
        self.depth += 1;
        let lowered = self.form(at, &expression.form, expected);
        self.depth -= 1;
        Ok(self.with_use_checked(lowered?, &expression.form))
    }

    pub(super) fn check_work(&self, at: Position) -> Lowering<()> {
        if self.work > MAX_WORK {
            return Err(Fault::limit(
                at,
                format!("reading the program takes more than the limit of {MAX_WORK} steps"),
            ));
        }
        Ok(())
    }

    fn form(
        &mut self,
        at: Position,
        form: &'a Form<'a>,
        expected: &Type<'a>,
    ) -> Lowering<Typed<'a>> {
        match form {
            Form::Literal(value) => Ok(literal(at, value)),
            Form::Template(pieces) => {
                let pieces = pieces
                    .iter()
                    .map(|piece| self.expression(piece).and_then(|it| self.printable(it)));
                Ok(Typed::new(
                    at,
                    Kind::Text(pieces.collect::<Lowering<_>>()?),
                    Type::named("String"),
                ))
            }
            Form::This(label) => self.this(at, *label),
            Form::Use(used) => self.use_name(at, used, expected),
            Form::Super(_) | Form::Library => {
                Err(Fault::refused(at, "syntax error: a member must follow `super`"))
            }
            Form::Reference(subject, name) => {
                let reference = self.reference(at, subject.as_deref(), name)?;
                self.reference_value(reference, expected)
            }
            Form::Object(class) => self.object_expression(at, class),
            Form::Index(list, indices) => {
                let mut get = self.call_on(at, list, "get")?;
                get.operands = Some(
                    indices
                        .iter()
                        .map(|it| self.expression(it).map(Operand::of))
                        .collect::<Lowering<_>>()?,
                );
                self.call(get)
            }
            Form::Lambda(lambda) => self.closure(lambda, expected),
            Form::Prefix(operator, operand) => self.prefix(at, operator, operand),
            Form::NotNull(operand) => {
                let Typed { term, ty } = self.expecting(operand, &expected.clone().or_null())?;
                self.may_rule_out_null(operand, &ty);
                Ok(Typed {
                    term: primitive(at, Primitive::NotNull, [term]),
                    ty: ty.non_null().clone(),
                })
            }
            Form::Binary("?:", left, right) => self.elvis(at, left, right, expected),
            Form::Binary(operator, left, right) => self.binary(at, operator, left, right),
            Form::In(element, range) => {
                let (element, range) = (self.expression(element)?, self.expression(range)?);
                self.call(Call::on(at, range, "contains", [element]))
            }
            Form::Is(value, tested) => {
                let lowered = self.expression(value)?;
                self.may_cast_across(value, &lowered.ty, &self.type_of(tested)?);
                self.is(lowered, tested).map(Typed::boolean)
            }
            Form::Cast { value, target, safe } => self.cast(at, value, target, *safe),
            Form::Assign(operator, target, value) => self.assignment(at, operator, target, value),
            Form::Increment { target, by, gives_old } => {
                self.increment(at, target, *by, *gives_old)
            }
            Form::Block(statements) => {
                self.scoped(|inner| inner.statements(at, statements, expected))
            }
            Form::If(..) => self.conditional(at, form, expected),
            Form::Unmatched(_) => Ok(Typed { ty: Type::Nothing, ..Typed::unit(at) }),
            Form::Try { body, catches, finally } => {
                self.try_catch(at, body, catches, finally.as_deref(), expected)
            }
            Form::Throw(exception) => Ok(Typed::new(
                at,
                Kind::Throw(self.expression(exception)?.term.into()),
                Type::Nothing,
            )),
            Form::Return(label, value) => self.leave_function(at, *label, value.as_deref()),
            Form::Forever(body) => {
                Ok(Typed::new(at, Kind::Loop(self.expression(body)?.term.into()), Type::Nothing))
            }
            Form::Exit(jump, label, body) => self.loop_target(*jump, *label, body),
            Form::Jump(jump, label) => self.leave_loop(at, *jump, *label),
        }
    }

    fn this(&mut self, at: Position, label: Option<&str>) -> Lowering<Typed<'a>> {
        let found = self.scope.receivers.iter().rfind(|(own, it)| match label {
            Some(_) => *own == label && !matches!(it.ty, Type::Static(_)),
            None => it.is_this(),
        });
        let Some((_, receiver)) = found.cloned() else {
            let written = label.map_or("this".to_owned(), |label| format!("this@{label}"));
            return Err(Fault::refused(at, format!("there is no `{written}` here")));
        };
        Ok(self.read(at, &receiver))
    }

    fn use_name(
        &mut self,
        at: Position,
        used: &'a Use<'a>,
        expected: &Type<'a>,
    ) -> Lowering<Typed<'a>> {
        match used.receiver.as_ref().map(|it| (it, &it.form)) {
            None if let Some(builtin) = self.use_builtin(at, used)? => return Ok(builtin),
            None if let Some(local) = self.use_local(at, used)? => return Ok(local),
            Some((_, Form::Reference(subject, name)))
                if used.name == "isInitialized" && used.arguments.is_none() =>
            {
                return self.is_initialised(at, subject.as_deref(), name);
            }
            Some((written, _))
                if used.name == "::class"
                    && let Some(class) = self.class_path(written) =>
            {
                return self.class_literal(at, class);
            }
            _ => {}
        }
        let mut call =
            Call { types: &used.types, expected: expected.clone(), ..self.receiver_of(at, used)? };
        let (mut statements, mut nullable) = (Vec::new(), None);
        if let (Some(written), Some(receiver)) =
            (&used.receiver, call.receiver.take_if(|_| used.safe))
        {
            let held = self.hold(receiver, &mut statements);
            self.may_rule_out_null(written, &held.ty);
            call.receiver = Some(Typed { ty: held.ty.non_null().clone(), ..self.read(at, &held) });
            nullable = Some(self.read(at, &held).term);
        }
        self.check_declared(&call)?;
        call.operands =
            used.arguments.as_deref().map(|it| self.operands_of(&call, it)).transpose()?;
        if RULE_OUT_NULL.contains(&used.name) {
            self.note_null_check(used, &call);
        }
        let Typed { mut term, mut ty } = self.call(call)?;
        if let Some(receiver) = nullable {
            term = branch(passes(Test::Null, receiver), constant(at, Value::Null), term);
            ty = ty.or_null();
        }
        Ok(Typed { term, ty }.after(statements))
    }

    /// The call for a use of a name, with nothing but its receiver lowered.
    pub(super) fn receiver_of(&mut self, at: Position, used: &'a Use<'a>) -> Lowering<Call<'a>> {
        let call = Call::new(at, None, used.name);
        let mut path =
            used.receiver.as_ref().map_or(Some(Vec::new()), Expr::as_path).unwrap_or(vec![""]);
        path.push(used.name);
        self.check_no_lookalike(at, &path)?;
        Ok(match used.receiver.as_ref().map(|it| (it, &it.form)) {
            None => call,
            Some((_, Form::Library)) => Call { qualified: true, is_generated: true, ..call },
            Some((_, Form::Super(parent))) => {
                Call { receiver: Some(self.above(at, parent)?), is_super: true, ..call }
            }
            Some((written, _)) if self.is_package(written) => Call { qualified: true, ..call },
            Some((written, _)) => match self
                .class_path(written)
                .map(|class| self.static_owner(class, used.name))
                .transpose()?
            {
                Some(Some(class)) => {
                    Call::new(at, Some(self.read(at, &Binding::statics(class))), used.name)
                }
                _ => self.call_on(at, written, used.name)?,
            },
        })
    }

    fn call_on(
        &mut self,
        at: Position,
        written: &'a Expr<'a>,
        name: &'a str,
    ) -> Lowering<Call<'a>> {
        let receiver = self.expression(written)?;
        Ok(Call { hint: self.hint(written, &receiver.ty), ..Call::new(at, Some(receiver), name) })
    }

    /// `super`: the innermost class's `this`, with the types of its parents. The superclass comes first.
    fn above(&mut self, at: Position, written: &Option<TypeName<'a>>) -> Lowering<Typed<'a>> {
        let class = self.scope.classes.last().copied();
        let this = self.scope.receivers.iter().rfind(|(label, it)| {
            it.is_this() && it.ty.name() == class && *label == class.map(|it| it.simple)
        });
        let (Some(class), Some((_, this))) = (class, this.cloned()) else {
            return Err(Fault::refused(at, "there is no `super` here"));
        };
        let named = self.optional_type(written)?.and_then(|it| it.name());
        let mut parents = Vec::new();
        for parent in &self.class(class).written().parents {
            parents.extend(
                Some(self.type_of(&parent.ty)?).filter(|it| named.is_none() || it.name() == named),
            );
        }
        parents.sort_by_key(|it| it.name() != self.class(class).superclass);
        parents.push(Name::ANY.raw());
        Ok(Typed { ty: Type::Both(parents.into()), ..self.read(at, &this) })
    }

    /// `Name::class`
    fn class_literal(&mut self, at: Position, class: Name<'a>) -> Lowering<Typed<'a>> {
        let runtime = self.class(class).runtime;
        let runtime =
            runtime.ok_or_else(|| unsupported(at, &format!("`{}::class`", class.simple)))?;
        let term = primitive(at, Primitive::ClassOf, [constant(at, Object::empty(runtime))]);
        Ok(Typed { term, ty: Type::of("KClass", [class.raw()]) })
    }

    fn note_null_check(&mut self, used: &'a Use<'a>, call: &Call<'a>) {
        if let Some((written, receiver)) = used.receiver.as_ref().zip(call.receiver.as_ref()) {
            self.may_rule_out_null(written, &receiver.ty);
        } else if let Some(Given::Value(value, Some(written))) =
            call.operands.iter().flatten().next().map(|it| &it.given)
        {
            self.may_rule_out_null(written, &value.ty);
        }
    }

    fn use_local(&mut self, at: Position, used: &'a Use<'a>) -> Lowering<Option<Typed<'a>>> {
        match &used.arguments {
            None if let Some(&Local::Field(index)) = self.scope.variable(used.name) => {
                self.read_field(at, index).map(Some)
            }
            None => Ok(self.read_local(at, used.name)),
            Some(arguments) => self.splice(used.name, arguments),
        }
    }

    /// Whether this is a path such as `kotlinx.coroutines`.
    fn is_package(&self, path: &Expr<'a>) -> bool {
        match &path.form {
            Form::Use(part)
                if part.arguments.is_none() && part.name.starts_with(char::is_lowercase) =>
            {
                let is_root =
                    || PACKAGES.contains(&part.name) && self.scope.value(part.name).is_none();
                // `kotlin.coroutines.coroutineContext` looks like a package, but is a property.
                part.name != "coroutineContext"
                    && part.receiver.as_ref().map_or_else(is_root, |it| self.is_package(it))
            }
            _ => false,
        }
    }
}

fn literal<'a>(at: Position, value: &Value) -> Typed<'a> {
    let ty = match value {
        Value::Int(_) => Type::Literal,
        Value::Long(_) => Type::named("Long"),
        Value::Double(_) => Type::named("Double"),
        Value::Char(_) => Type::named("Char"),
        Value::Bool(_) => Type::named("Boolean"),
        Value::Text(_) => Type::named("String"),
        _ => Type::Nothing.or_null(),
    };
    Typed { term: constant(at, value.clone()), ty }
}
