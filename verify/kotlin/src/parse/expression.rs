//! Operators, calls, lambdas and literals.

use jobtree_eval::{Position, Value};

use super::declaration::Pattern;
use super::{Gap, Lexeme, Parsed, Parser};
use crate::syntax::*;
use crate::unsupported;

/// Binary operators, from the loosest. `name` stands for any infix function.
const LEVELS: &[&[&str]] = &[
    &["||"],
    &["&&"],
    &["==", "!=", "===", "!=="],
    &["<", ">", "<=", ">="],
    &["in", "is", "!"],
    &["?:"],
    &["name"],
    &["..", "..<"],
    &["+", "-"],
    &["*", "/", "%"],
    &["as"],
];

impl<'a> Parser<'a> {
    pub(super) fn expression(&mut self) -> Parsed<Expr<'a>> {
        self.binary(0)
    }

    fn binary(&mut self, loosest: usize) -> Parsed<Expr<'a>> {
        self.nested(|parser| {
            let mut left = parser.prefix()?;
            while let Some((level, operator)) =
                parser.operator().filter(|(level, _)| *level >= loosest)
            {
                parser.chain()?;
                left = parser.operation(left, level, operator)?;
            }
            Ok(left)
        })
    }

    fn operator(&self) -> Option<(usize, &'static str)> {
        let spelling = if self.name_at(0).is_some() { "name" } else { self.spelling(0) };
        let continues = match spelling {
            "||" | "&&" | "?:" | "as" => true,
            "name" => self.peek(0).gap != Gap::Newline,
            "!" => self.same_line() && self.sees_test(),
            _ => self.same_line(),
        };
        let found = |(level, operators): (usize, &&[&'static str])| {
            Some((level, *operators.iter().find(|it| **it == spelling)?))
        };
        continues.then(|| LEVELS.iter().enumerate().find_map(found))?
    }

    fn operation(
        &mut self,
        left: Expr<'a>,
        level: usize,
        operator: &'static str,
    ) -> Parsed<Expr<'a>> {
        let at = self.at();
        let name = match operator {
            "in" | "is" | "!" => return self.test(left, level + 1),
            "name" => self.name()?,
            _ => self.expect(operator).map(|()| operator)?,
        };
        let form = match operator {
            "as" => {
                Form::Cast { value: left.into(), safe: self.eat("?"), target: self.type_name()? }
            }
            "name" => return Ok(Expr::call(at, Some(left), name, vec![self.binary(level + 1)?])),
            _ => Form::Binary(operator, left.into(), self.binary(level + 1)?.into()),
        };
        Ok(Expr { at, form })
    }

    /// Whether `is`, `!is`, `in` or `!in` is next.
    pub(super) fn sees_test(&self) -> bool {
        self.sees("is")
            || self.sees("in")
            || self.sees("!") && (self.touches(1, "is") || self.touches(1, "in"))
    }

    pub(super) fn test(&mut self, subject: Expr<'a>, level: usize) -> Parsed<Expr<'a>> {
        let (at, negated) = (self.at(), self.eat("!"));
        let test = if self.eat("is") {
            Expr { at, form: Form::Is(subject.into(), self.type_name()?) }
        } else {
            self.expect("in")?;
            Expr { at, form: Form::In(subject.into(), self.binary(level)?.into()) }
        };
        Ok(if negated { Expr { at, form: Form::Prefix("!", test.into()) } } else { test })
    }

    fn prefix(&mut self) -> Parsed<Expr<'a>> {
        while self.sees("@") {
            self.annotation()?;
        }
        let at = self.at();
        let Lexeme::Symbol(operator @ ("-" | "+" | "!" | "++" | "--")) = self.peek(0).lexeme else {
            return self.postfix();
        };
        self.next += 1;
        let plain = matches!(self.peek(0).lexeme, Lexeme::Number { long: false, .. });
        let operand = self.nested(Self::prefix)?;
        let form = match (operator, &operand.form) {
            ("-", Form::Literal(Value::Int(value))) if plain => Form::Literal(Value::Int(-value)),
            ("-", Form::Literal(Value::Long(0x8000_0000))) if plain => {
                Form::Literal(Value::Int(i32::MIN))
            }
            ("++", _) => Form::Increment { target: operand.into(), by: 1, gives_old: false },
            ("--", _) => Form::Increment { target: operand.into(), by: -1, gives_old: false },
            _ => Form::Prefix(operator, operand.into()),
        };
        Ok(Expr { at, form })
    }

    fn postfix(&mut self) -> Parsed<Expr<'a>> {
        let mut left = self.primary()?;
        loop {
            let at = self.at();
            left = match self.spelling(0) {
                dot @ ("." | "?.") => {
                    self.next += 1;
                    self.member(Some(left), dot == "?.")?
                }
                _ if !self.same_line() => return Ok(left),
                "(" => {
                    let arguments = self.call_arguments()?;
                    let call = Use {
                        receiver: Some(left),
                        safe: false,
                        name: "invoke",
                        types: Vec::new(),
                        arguments,
                    };
                    Expr { at, form: Form::Use(Box::new(call)) }
                }
                "[" => Expr {
                    at,
                    form: Form::Index(left.into(), self.list(["[", "]"], Self::expression)?),
                },
                "{" if self.sees_lambda()
                    && matches!(&left.form, Form::Index(..) | Form::NotNull(_)) =>
                {
                    Expr::call(at, Some(left), "invoke", vec![self.lambda()?])
                }
                "!" if self.touches(1, "!") => {
                    self.next += 2;
                    Expr { at, form: Form::NotNull(left.into()) }
                }
                operator @ ("++" | "--") => {
                    self.next += 1;
                    Expr {
                        at,
                        form: Form::Increment {
                            target: left.into(),
                            by: if operator == "++" { 1 } else { -1 },
                            gives_old: true,
                        },
                    }
                }
                "::" if self.is(1, "class") => {
                    self.next += 2;
                    Expr::call(at, Some(left), "::class", Vec::new())
                }
                "::" => self.reference(Some(left))?,
                _ => return Ok(left),
            };
            self.chain()?;
        }
    }

    fn reference(&mut self, subject: Option<Expr<'a>>) -> Parsed<Expr<'a>> {
        let at = self.at();
        self.expect("::")?;
        let (name_at, name) = (self.at(), self.name()?);
        self.mentions.first_uses.entry(name).or_insert(name_at);
        Ok(Expr { at, form: Form::Reference(subject.map(Box::new), name) })
    }

    /// A name, with its type arguments and arguments if it is a call.
    fn member(&mut self, receiver: Option<Expr<'a>>, safe: bool) -> Parsed<Expr<'a>> {
        let (at, name) = (self.at(), self.name()?);
        // A package is no use of a name.
        let is_in_package = receiver.as_ref().is_none_or(|it| self.package_end == Some(it.at));
        let may_be_package = name.starts_with(char::is_lowercase) && self.sees(".");
        if may_be_package && is_in_package && (receiver.is_some() || PACKAGES.contains(&name)) {
            self.package_end = Some(at);
        } else {
            self.mentions.first_uses.entry(name).or_insert(at);
        }
        let types = self.attempt(|parser| {
            let types =
                (parser.sees("<") && parser.same_line()).then(|| parser.type_arguments())?.ok()?;
            (parser.sees("(") || parser.sees_lambda()).then_some(types)
        });
        let arguments = self.call_arguments()?;
        Ok(Expr {
            at,
            form: Form::Use(Box::new(Use {
                receiver,
                safe,
                name,
                types: types.unwrap_or_default(),
                arguments,
            })),
        })
    }

    fn call_arguments(&mut self) -> Parsed<Option<Vec<Argument<'a>>>> {
        let mut arguments =
            (self.sees("(") && self.same_line()).then(|| self.arguments()).transpose()?;
        // As in Kotlin, a lambda on the next line still belongs to the call.
        if self.sees_lambda() {
            arguments
                .get_or_insert_default()
                .push(Argument { passing: Passing::Trailing, value: self.lambda()? });
        }
        Ok(arguments)
    }

    pub(super) fn arguments(&mut self) -> Parsed<Vec<Argument<'a>>> {
        self.list(["(", ")"], |parser| {
            let passing = match parser.name_at(0) {
                Some(name) if parser.is(1, "=") => {
                    parser.next += 2;
                    Passing::Name(name)
                }
                _ if parser.eat("*") => Passing::Spread,
                _ => Passing::Position,
            };
            Ok(Argument { passing, value: parser.expression()? })
        })
    }

    /// The `label` of a `label@` that comes next.
    pub(super) fn label_ahead(&self) -> Option<&'a str> {
        self.touches(1, "@").then(|| self.name_at(0))?
    }

    /// Reads the `@label` after a keyword.
    pub(super) fn label_after(&mut self) -> Parsed<Option<&'a str>> {
        (self.touches(0, "@") && self.eat("@")).then(|| self.name()).transpose()
    }

    fn sees_lambda(&self) -> bool {
        self.sees("{") && !self.in_header || self.is(2, "{") && self.label_ahead().is_some()
    }

    fn lambda(&mut self) -> Parsed<Expr<'a>> {
        let label = self.label_ahead();
        self.next += if label.is_some() { 2 } else { 0 };
        let at = self.at();
        self.enclosed(["{", "}"], |parser| {
            let patterns = parser.attempt(Self::lambda_parameters);
            Ok(lambda_of(at, label, patterns, parser.statements()?))
        })
    }

    pub(super) fn lambda_parameters(&mut self) -> Option<Vec<Pattern<'a>>> {
        // Without an arrow, what looked like parameters has declared nothing.
        let earlier = std::mem::take(&mut self.mentions.declared);
        let patterns = self.patterns_before_arrow();
        let own = std::mem::replace(&mut self.mentions.declared, earlier);
        patterns.inspect(|_| self.mentions.declared.extend(own))
    }

    fn patterns_before_arrow(&mut self) -> Option<Vec<Pattern<'a>>> {
        let mut patterns = Vec::new();
        while !self.eat("->") {
            patterns.push(self.pattern().ok()?);
            (self.eat(",") || self.sees("->")).then_some(())?;
        }
        Some(patterns)
    }

    fn primary(&mut self) -> Parsed<Expr<'a>> {
        let at = self.at();
        let value = match self.peek(0).lexeme {
            Lexeme::Number { value, long } => {
                i32::try_from(value).ok().filter(|_| !long).map_or(Value::Long(value), Value::Int)
            }
            Lexeme::Double(value) => Value::double(value),
            Lexeme::Char(unit) => Value::Char(unit),
            Lexeme::Word("true") => Value::Bool(true),
            Lexeme::Word("false") => Value::Bool(false),
            Lexeme::Word("null") => Value::Null,
            Lexeme::Symbol("(") => return self.parenthesised(),
            Lexeme::Symbol("\"") => return self.string(),
            Lexeme::Symbol("::") => return self.reference(None),
            Lexeme::Word("object") => return self.object_expression(),
            Lexeme::Word("fun") => return self.anonymous_function(),
            Lexeme::Word("super") => {
                self.next += 1;
                let parent = self
                    .sees("<")
                    .then(|| self.enclosed(["<", ">"], Self::type_name))
                    .transpose()?;
                if self.touches(0, "@") {
                    return Err(unsupported(at, "`super` with a label"));
                }
                return Ok(Expr { at, form: Form::Super(parent) });
            }
            _ if self.sees_lambda() => return self.lambda(),
            _ if self.name_at(0).is_some() => return self.member(None, false),
            _ => return Ok(Expr { at, form: self.control()? }),
        };
        self.next += 1;
        Ok(Expr { at, form: Form::Literal(value) })
    }

    pub(super) fn parenthesised(&mut self) -> Parsed<Expr<'a>> {
        self.enclosed(["(", ")"], Self::expression)
    }

    fn string(&mut self) -> Parsed<Expr<'a>> {
        let (at, mut pieces, mut plain) = (self.at(), Vec::new(), true);
        self.next += 1;
        while !self.eat("\"") {
            if let Lexeme::Text(text) = &self.peek(0).lexeme {
                pieces.push(Expr { at, form: Form::Literal(Value::text(text)) });
                self.next += 1;
            } else {
                plain = false;
                pieces.push(self.enclosed(["${", "}"], Self::expression)?);
            }
        }
        if plain {
            return Ok(pieces.pop().unwrap_or(Expr { at, form: Form::Literal(Value::text("")) }));
        }
        Ok(Expr { at, form: Form::Template(pieces) })
    }
}

pub fn lambda_of<'a>(
    at: Position,
    label: Option<&'a str>,
    patterns: Option<Vec<Pattern<'a>>>,
    body: Vec<Statement<'a>>,
) -> Expr<'a> {
    let mut statements = Vec::new();
    let mut parameter = |Pattern { name, declared, parts }| {
        statements.extend(parts);
        (name, declared)
    };
    let parameters = patterns.map(|patterns| patterns.into_iter().map(&mut parameter).collect());
    statements.extend(body);
    Expr::lambda(Lambda { at, label, parameters, body: Expr::block(at, statements) })
}
