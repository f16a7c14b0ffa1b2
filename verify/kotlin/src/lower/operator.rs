//! Operators. Most stand for calls.

use jobtree_eval::tree::{Kind, Primitive, Term, Test};
use jobtree_eval::{Position, Value};

use super::call::Call;
use super::native::Known;
use super::types::Type;
use super::{Lowerer, Lowering, Typed, branch, constant, passes, primitive};
use crate::syntax::Expr;

impl<'a> Lowerer<'a> {
    pub(super) fn prefix(
        &mut self,
        at: Position,
        operator: &str,
        operand: &'a Expr<'a>,
    ) -> Lowering<Typed<'a>> {
        let Typed { term, ty } = self.expression(operand)?;
        // The evaluator checks the operand of `!` and `-`, so they can take a value whose type is vague.
        let is_vague = ty.name().is_none() || ty.is("Any");
        let is_number =
            ty.is_literal() || ["Int", "Long", "Double", "Number"].iter().any(|it| ty.is(it));
        let is_built_in = match operator {
            "!" => is_vague || ty.is("Boolean"),
            "-" => is_vague || is_number || ty.is("Duration"),
            _ => is_number,
        };
        if !is_built_in {
            let name = match operator {
                "!" => "not",
                "-" => "unaryMinus",
                _ => "unaryPlus",
            };
            return self.call(Call::on(at, Typed { term, ty }, name, []));
        }
        let ty = if ty == Type::Literal { ty } else { ty.settled() };
        Ok(match operator {
            "!" => Typed::boolean(primitive(at, Primitive::Not, [term])),
            "-" => Typed { term: primitive(at, Primitive::Negate, [term]), ty },
            _ => Typed { term, ty },
        })
    }

    pub(super) fn binary(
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
            "..<" => "rangeUntil",
            _ => {
                for (value, own, other) in [(left, &first, &second), (right, &second, &first)] {
                    self.may_rule_out_null(value, &own.ty);
                    if operator.ends_with("==") || operator == "!=" {
                        self.may_cast(value, &own.ty, &other.ty);
                    }
                }
                return self.comparison(at, operator, first, second).map(Typed::boolean);
            }
        };
        let literals = first.ty == Type::Literal && second.ty == Type::Literal;
        let hint = self.hint(left, &first.ty);
        let result = self.call(Call { hint, ..Call::on(at, first, name, [second]) })?;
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
    ) -> Lowering<Term> {
        // Neither side tells the other's calls what to infer.
        let [left, right] = [left, right].map(|it| match it.ty {
            Type::Literal => it,
            _ => Typed { ty: it.ty.settled(), ..it },
        });
        let order = match operator {
            "<" => Primitive::Less,
            "<=" => Primitive::LessOrEqual,
            ">" => Primitive::Greater,
            ">=" => Primitive::GreaterOrEqual,
            _ if operator.starts_with('!') => {
                return Ok(primitive(
                    at,
                    Primitive::Not,
                    [self.equality(at, operator == "!==", left, right)?],
                ));
            }
            _ => return self.equality(at, operator == "===", left, right),
        };
        let difference = match self.known(&left) {
            Known::Plain => return Ok(primitive(at, order, [left.term, right.term])),
            _ if left.ty.name().is_some() && !left.ty.is("Any") => {
                self.call(Call::on(at, left, "compareTo", [right]))?
            }
            _ => self.library(at, "compare any", [left, right])?,
        };
        Ok(primitive(at, order, [difference.term, constant(at, Value::Int(0))]))
    }

    fn equality(
        &mut self,
        at: Position,
        is_identity: bool,
        left: Typed<'a>,
        right: Typed<'a>,
    ) -> Lowering<Term> {
        // Both operators compare the values of plain numbers. The prelude's operands are always boxed.
        let are_both = |name| {
            !self.scope.in_prelude
                && [&left, &right].iter().all(|it| it.ty.settled() == Type::named(name))
        };
        let is_unboxed = ["Int", "Long", "Char"].into_iter().any(are_both);
        let is_null = |it: &Typed| matches!(it.term.kind, Kind::Constant(Value::Null));
        if are_both("Double") {
            return Ok(self.library(at, "are equal doubles", [left, right])?.term);
        } else if is_null(&left) || is_null(&right) {
            return Ok(passes(Test::Null, if is_null(&left) { right.term } else { left.term }));
        }
        let common = self.hierarchy.join(&left.ty, &right.ty);
        let [left, right] = [left, right].map(|it| (self.known(&it), it.into(&common)));
        match left.0 {
            _ if is_identity && !is_unboxed => {
                Ok(primitive(at, Primitive::Same, [left.1, right.1]))
            }
            Known::Plain => Ok(primitive(at, Primitive::Equal, [left.1, right.1])),
            _ => self.call_on_any(at, "equals", (left.1, left.0), Some((right.1, right.0))),
        }
    }

    pub(super) fn elvis(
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
