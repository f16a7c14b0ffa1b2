//! Assignments, branches, loops and jumps.

use jobtree_eval::{Position, Value};

use super::expression::lambda_of;
use super::{Gap, Lexeme, Parsed, Parser};
use crate::syntax::*;
use crate::unsupported;

impl<'a> Parser<'a> {
    /// A statement that declares nothing.
    pub(super) fn action(&mut self) -> Parsed<Expr<'a>> {
        let label =
            self.label_ahead().filter(|_| ["for", "while", "do"].contains(&self.spelling(2)));
        self.next += if label.is_some() { 2 } else { 0 };
        let at = self.at();
        let repeated = match self.spelling(0) {
            "for" => self.nested(|parser| parser.for_loop(label))?,
            "while" => self.nested(|parser| parser.while_loop(label))?,
            "do" => self.nested(|parser| parser.do_loop(label))?,
            _ => return self.assignment(),
        };
        Ok(Expr { at, form: Form::Exit(Jump::Break, label, repeated.into()) })
    }

    fn assignment(&mut self) -> Parsed<Expr<'a>> {
        let target = self.expression()?;
        let at = self.at();
        let Lexeme::Symbol(operator @ ("=" | "+=" | "-=" | "*=" | "/=" | "%=")) =
            self.peek(0).lexeme
        else {
            return Ok(target);
        };
        self.next += 1;
        Ok(Expr { at, form: Form::Assign(operator, target.into(), self.expression()?.into()) })
    }

    /// The body of a branch or loop.
    fn body(&mut self) -> Parsed<Expr<'a>> {
        let start = self.next;
        let lambda = self.eat("{") && self.lambda_parameters().is_some();
        self.next = start;
        if self.sees(";") {
            Ok(Expr::block(self.at(), Vec::new()))
        } else if self.sees("{") && !lambda {
            self.block()
        } else {
            self.action()
        }
    }

    fn loop_body(&mut self, label: Option<&'a str>) -> Parsed<Expr<'a>> {
        Ok(Expr { at: self.at(), form: Form::Exit(Jump::Continue, label, self.body()?.into()) })
    }

    /// A call of the prelude's `for`, which is inline.
    fn for_loop(&mut self, label: Option<&'a str>) -> Parsed<Expr<'a>> {
        let at = self.at();
        self.next += 1;
        let (pattern, source) = self.enclosed(["(", ")"], |parser| {
            let pattern = parser.pattern()?;
            parser.expect("in")?;
            Ok((pattern, parser.expression()?))
        })?;
        let body = vec![Statement::Expression(self.loop_body(label)?)];
        Ok(Expr::call(
            at,
            Some(source),
            "for",
            vec![lambda_of(at, None, Some(vec![pattern]), body)],
        ))
    }

    fn while_loop(&mut self, label: Option<&'a str>) -> Parsed<Expr<'a>> {
        let at = self.at();
        self.next += 1;
        let round = or_break(self.parenthesised()?, self.loop_body(label)?);
        Ok(Expr { at, form: Form::Forever(round.into()) })
    }

    fn do_loop(&mut self, label: Option<&'a str>) -> Parsed<Expr<'a>> {
        let (at, start) = (self.at(), self.next);
        self.next += 1;
        let body = self.body()?;
        let continues = self.tokens[start..self.next]
            .iter()
            .any(|token| token.lexeme == Lexeme::Word("continue"));
        self.expect("while")?;
        let check = or_break(self.parenthesised()?, Expr::block(at, Vec::new()));
        // The condition sees the body's variables.
        let mut statements = match body.form {
            Form::Block(statements) if !continues => statements,
            Form::Block(statements)
                if statements
                    .iter()
                    .any(|statement| !matches!(statement, Statement::Expression(_))) =>
            {
                return Err(unsupported(at, "a `do` loop with both declarations and `continue`"));
            }
            form => vec![Statement::Expression(Expr {
                at,
                form: Form::Exit(Jump::Continue, label, Expr { at, form }.into()),
            })],
        };
        statements.push(Statement::Expression(check));
        Ok(Expr { at, form: Form::Forever(Expr::block(at, statements).into()) })
    }

    /// An expression that starts with a keyword.
    pub(super) fn control(&mut self) -> Parsed<Form<'a>> {
        let (at, keyword) = (self.at(), self.spelling(0));
        if !["if", "when", "try", "throw", "return", "break", "continue", "this"].contains(&keyword)
        {
            return Err(self.expected("an expression"));
        }
        self.next += 1;
        Ok(match keyword {
            "if" => {
                let (condition, then) = (self.parenthesised()?, self.body()?);
                let semicolon = usize::from(self.sees(";"));
                let has_else = self.is(semicolon, "else") && !self.is(semicolon + 1, "->");
                self.next += if has_else { semicolon + 1 } else { 0 };
                Form::If(
                    condition.into(),
                    then.into(),
                    has_else.then(|| self.body().map(Box::new)).transpose()?,
                )
            }
            "when" => self.when(at)?,
            "try" => self.try_catch()?,
            "throw" => Form::Throw(self.expression()?.into()),
            "return" => {
                let label = self.label_after()?;
                let ends = [";", "}", ")", "]", ",", "else"].contains(&self.spelling(0))
                    || self.peek(0).lexeme == Lexeme::End;
                let has_value = !ends && self.peek(0).gap != Gap::Newline;
                Form::Return(label, has_value.then(|| self.expression().map(Box::new)).transpose()?)
            }
            "break" => Form::Jump(Jump::Break, self.label_after()?),
            "continue" => Form::Jump(Jump::Continue, self.label_after()?),
            _ => Form::This(self.label_after()?),
        })
    }

    fn try_catch(&mut self) -> Parsed<Form<'a>> {
        let (body, mut catches) = (self.block()?.into(), Vec::new());
        while self.eat("catch") {
            self.chain()?;
            let (name, class) = self.enclosed(["(", ")"], |parser| {
                while parser.sees("@") {
                    parser.annotation()?;
                }
                let name = parser.new_name()?;
                parser.expect(":")?;
                Ok((name, parser.type_name()?))
            })?;
            catches.push(Catch { name, class, body: self.block()? });
        }
        let finally = self.eat("finally").then(|| self.block().map(Box::new)).transpose()?;
        if catches.is_empty() && finally.is_none() {
            return Err(self.expected("`catch` or `finally`"));
        }
        Ok(Form::Try { body, catches, finally })
    }

    /// A chain of `if`s, after a `val` for the subject.
    fn when(&mut self, at: Position) -> Parsed<Form<'a>> {
        let mut statements = Vec::new();
        let subject = self
            .sees("(")
            .then(|| self.enclosed(["(", ")"], |parser| parser.subject(&mut statements)))
            .transpose()?;
        let mut branches = Vec::new();
        let mut rest = self.enclosed(["{", "}"], |parser| {
            while !parser.sees("}") && !parser.sees("else") {
                parser.chain()?;
                branches.push((parser.conditions(subject)?, parser.branch()?));
            }
            parser.eat("else").then(|| parser.branch().map(Box::new)).transpose()
        })?;
        rest = rest.or(subject.map(|name| Box::new(Expr { at, form: Form::Unmatched(name) })));
        for (condition, body) in branches.into_iter().rev() {
            rest = Some(Box::new(Expr {
                at: condition.at,
                form: Form::If(condition.into(), body.into(), rest),
            }));
        }
        statements
            .push(Statement::Expression(rest.map_or(Expr::block(at, Vec::new()), |chain| *chain)));
        Ok(Form::Block(statements))
    }

    fn subject(&mut self, statements: &mut Vec<Statement<'a>>) -> Parsed<&'a str> {
        let (mut name, mut declared) = (generated::SUBJECT, None);
        if self.eat("val") {
            (name, declared) = (self.new_name()?, self.declared_type()?);
            self.expect("=")?;
        }
        statements.push(self.expression()?.bind(name, declared));
        Ok(name)
    }

    fn conditions(&mut self, subject: Option<&'a str>) -> Parsed<Expr<'a>> {
        let at = self.at();
        let first = match subject.map(|name| Expr::name(at, name)) {
            None => self.expression()?,
            Some(subject) if self.sees_test() => self.test(subject, 0)?,
            Some(subject) => {
                Expr { at, form: Form::Binary("==", subject.into(), self.expression()?.into()) }
            }
        };
        let (operator, second) = if self.eat("if") {
            ("&&", self.expression()?)
        } else if self.eat(",") && !self.sees("->") {
            ("||", self.nested(|parser| parser.conditions(subject))?)
        } else {
            return Ok(first);
        };
        Ok(Expr { at, form: Form::Binary(operator, first.into(), second.into()) })
    }

    fn branch(&mut self) -> Parsed<Expr<'a>> {
        self.expect("->")?;
        let body = self.body()?;
        while self.eat(";") {}
        Ok(body)
    }
}

/// `if (condition) then else break`
fn or_break<'a>(condition: Expr<'a>, then: Expr<'a>) -> Expr<'a> {
    let at = condition.at;
    if let Form::Literal(Value::Bool(true)) = condition.form {
        return then;
    }
    Expr {
        at,
        form: Form::If(
            condition.into(),
            then.into(),
            Some(Box::new(Expr { at, form: Form::Jump(Jump::Break, None) })),
        ),
    }
}
