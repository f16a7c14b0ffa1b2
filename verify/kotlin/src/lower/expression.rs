//! Expressions, by their form.

use jobtree_eval::tree::{Kind, Primitive, Test};
use jobtree_eval::{Fault, Position, Value};

use super::call::{Call, Given};
use super::smart_cast::RULE_OUT_NULL;
use super::types::Type;
use super::{Lowerer, Lowering, Typed, branch, constant, passes, primitive};
use crate::MAX_NESTING;
use crate::syntax::{Expr, Form, Use};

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
        } else if self.work > MAX_WORK {
            return Err(Fault::limit(
                at,
                format!("reading the program takes more than the limit of {MAX_WORK} steps"),
            ));
        }
        self.depth += 1;
        let lowered = self.form(at, &expression.form, expected);
        self.depth -= 1;
        Ok(self.with_use_checked(lowered?, &expression.form))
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
                let pieces = pieces.iter().map(|piece| Ok(self.expression(piece)?.term));
                Ok(Typed::new(
                    at,
                    Kind::Text(pieces.collect::<Lowering<_>>()?),
                    Type::named("String"),
                ))
            }
            Form::This(label) => self.this(at, *label),
            Form::Use(used) => self.use_name(at, used, expected),
            Form::Index(list, index) => {
                let get = Call::on(at, self.expression(list)?, "get", [self.expression(index)?]);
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
        let found = self.scope.receivers.iter().rfind(|(own, _)| label.is_none() || *own == label);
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
        let mut call = Call {
            types: &used.types,
            expected: expected.clone(),
            ..Call::new(at, None, used.name)
        };
        let mut statements = Vec::new();
        let mut nullable = None;
        match &used.receiver {
            None => {
                if let Some(builtin) = self.use_builtin(at, used)? {
                    return Ok(builtin);
                } else if let Some(local) = self.use_local(at, used)? {
                    return Ok(local);
                }
            }
            Some(receiver) if self.is_package(receiver) => call.qualified = true,
            Some(receiver) if used.safe => {
                let held = self.expression(receiver).map(|it| self.hold(it, &mut statements))?;
                self.may_rule_out_null(receiver, &held.ty);
                call.receiver =
                    Some(Typed { ty: held.ty.non_null().clone(), ..self.read(at, &held) });
                nullable = Some(self.read(at, &held).term);
            }
            Some(receiver) => call.receiver = Some(self.expression(receiver)?),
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
                let is_root = || {
                    ["kotlin", "kotlinx", "java", "android", "org"].contains(&part.name)
                        && self.scope.value(part.name).is_none()
                };
                // `kotlin.coroutines.coroutineContext` looks like a package, but is a property.
                part.name != "coroutineContext"
                    && part.receiver.as_ref().map_or_else(is_root, |it| self.is_package(it))
            }
            _ => false,
        }
    }

    fn prefix(
        &mut self,
        at: Position,
        operator: &str,
        operand: &'a Expr<'a>,
    ) -> Lowering<Typed<'a>> {
        let Typed { term, ty } = self.expression(operand)?;
        let ty = if ty == Type::Literal { ty } else { ty.settled() };
        Ok(match operator {
            "!" => Typed::boolean(primitive(at, Primitive::Not, [term])),
            "-" => Typed { term: primitive(at, Primitive::Negate, [term]), ty },
            _ => Typed { term, ty },
        })
    }

    fn binary(
        &mut self,
        at: Position,
        operator: &str,
        left: &'a Expr<'a>,
        right: &'a Expr<'a>,
    ) -> Lowering<Typed<'a>> {
        let first = self.expression(left)?;
        if let "&&" | "||" = operator {
            let both = operator == "&&";
            let (second, known) = (
                self.assuming(left, both, right, &Type::Unknown)?.term,
                constant(at, Value::Bool(!both)),
            );
            return Ok(Typed::boolean(if both {
                branch(first.term, second, known)
            } else {
                branch(first.term, known, second)
            }));
        }
        let second = self.expression(right)?;
        let name = match operator {
            "+" => "plus",
            "-" => "minus",
            "*" => "times",
            "/" => "div",
            "%" => "rem",
            ".." => "rangeTo",
            "..<" => "until",
            _ => {
                for (value, own, other) in [(left, &first, &second), (right, &second, &first)] {
                    self.may_rule_out_null(value, &own.ty);
                    if operator.ends_with("==") || operator == "!=" {
                        self.may_cast(value, &own.ty, &other.ty);
                    }
                }
                return Ok(self.comparison(at, operator, first, second));
            }
        };
        let literals = first.ty == Type::Literal && second.ty == Type::Literal;
        let result = self.call(Call::on(at, first, name, [second]))?;
        Ok(if literals && result.ty.is("Int") {
            Typed { ty: Type::Literal, ..result }
        } else {
            result
        })
    }

    fn comparison(
        &mut self,
        at: Position,
        operator: &str,
        left: Typed<'a>,
        right: Typed<'a>,
    ) -> Typed<'a> {
        // `===` compares the values of a plain `Int` or `Long`. The prelude's operands are always boxed.
        let is_unboxed = |it: &Typed| {
            !self.scope.in_prelude && ["Int", "Long"].map(Type::named).contains(&it.ty.settled())
        };
        let compare = match operator {
            "===" | "!==" if is_unboxed(&left) && is_unboxed(&right) => Primitive::Equal,
            "==" | "!=" => Primitive::Equal,
            "===" | "!==" => Primitive::Same,
            "<" => Primitive::Less,
            "<=" => Primitive::LessOrEqual,
            ">" => Primitive::Greater,
            _ => Primitive::GreaterOrEqual,
        };
        // Neither side tells the other's calls what to infer.
        let [left, right] = [left, right].map(|it| match it.ty {
            Type::Literal => it,
            _ => Typed { ty: it.ty.settled(), ..it },
        });
        let common = self.hierarchy.join(&left.ty, &right.ty);
        let term = primitive(at, compare, [left.into(&common), right.into(&common)]);
        Typed::boolean(if operator.starts_with('!') {
            primitive(at, Primitive::Not, [term])
        } else {
            term
        })
    }

    fn elvis(
        &mut self,
        at: Position,
        left: &'a Expr<'a>,
        right: &'a Expr<'a>,
        expected: &Type<'a>,
    ) -> Lowering<Typed<'a>> {
        let mut first = self.expecting(left, &expected.clone().or_null())?;
        let second = self.expecting(right, expected)?;
        let is_long = self.common_type([first.ty.non_null(), &second.ty], expected).is("Long");
        if is_long && *first.ty.non_null() == Type::PassedLiteral && !self.scope.in_prelude {
            first = self.expecting(left, &Type::named("Long").or_null())?;
        }
        self.may_rule_out_null(left, &first.ty);
        let present = match first.ty.non_null() {
            Type::Generic(_)
                if !second.ty.has(&|it| matches!(it, Type::Generic(_) | Type::Nothing)) =>
            {
                Type::named("Any")
            }
            other => other.clone(),
        };
        let ty = self.common_type([&present, &second.ty], expected);
        let mut statements = Vec::new();
        let held = self.hold(first, &mut statements);
        let term = branch(
            passes(Test::Null, self.read(at, &held).term),
            second.into(&ty),
            self.read(at, &held).into(&ty),
        );
        Ok(Typed { term, ty }.after(statements))
    }
}

fn literal<'a>(at: Position, value: &Value) -> Typed<'a> {
    let ty = match value {
        Value::Int(_) => Type::Literal,
        Value::Long(_) => Type::named("Long"),
        Value::Bool(_) => Type::named("Boolean"),
        Value::Text(_) => Type::named("String"),
        _ => Type::Nothing.or_null(),
    };
    Typed { term: constant(at, value.clone()), ty }
}
