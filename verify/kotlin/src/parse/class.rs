//! Classes, interfaces and objects.

use jobtree_eval::{Position, Value};

use super::{Lexeme, Parsed, Parser, generate};
use crate::syntax::generated::OWN_CLASS;
use crate::syntax::*;
use crate::unsupported;

impl<'a> Parser<'a> {
    pub(super) fn class(&mut self, modifiers: Modifiers<'a>) -> Parsed<Class<'a>> {
        let (at, keyword) = (self.at(), self.spelling(0));
        self.next += 1;
        let is_unnamed =
            modifiers.has("companion") && (self.name_at(0).is_none() || !self.same_line());
        let name = if is_unnamed { "Companion" } else { self.new_name()? };
        let mut class =
            Class { modifiers, generics: self.generics()?, ..Class::new(at, keyword, name) };
        let constructor_modifiers = self.attempt(|parser| {
            let modifiers = parser.same_line().then(|| parser.modifiers())?.ok()?;
            (parser.eat("constructor") || parser.sees("(")).then_some(modifiers)
        });
        if let Some(modifiers) = constructor_modifiers {
            class
                .constructors
                .push(Constructor { modifiers, ..Constructor::primary(at, self.parameters()?) });
        }
        self.rest_of_class(class)
    }

    pub(super) fn object_expression(&mut self) -> Parsed<Expr<'a>> {
        let at = self.at();
        self.expect("object")?;
        let class = self.nested(|parser| parser.rest_of_class(Class::new(at, "class", "")))?;
        Ok(Expr { at, form: Form::Object(Box::new(class)) })
    }

    /// Reads the supertypes and the body.
    fn rest_of_class(&mut self, mut class: Class<'a>) -> Parsed<Class<'a>> {
        let mut arguments = Vec::new();
        while self.eat(if class.parents.is_empty() { ":" } else { "," }) {
            if self.sees("(") || self.sees("suspend") {
                return Err(unsupported(self.at(), "a class that implements a function type"));
            }
            let ty = self.named_type()?;
            if self.sees("(") && self.same_line() {
                arguments = self.arguments()?;
            }
            let outer = std::mem::replace(&mut self.in_header, true);
            let delegate = self.eat("by").then(|| self.expression()).transpose();
            self.in_header = outer;
            class.parents.push(Parent { ty, delegate: delegate? });
        }
        if self.sees("where") && self.is(2, ":") {
            return Err(unsupported(self.at(), "a `where` clause"));
        }
        generate::parameter_properties(&mut class);
        if self.sees("{") {
            self.enclosed(["{", "}"], |parser| parser.members(&mut class))?;
        }
        if class.constructors.is_empty() && class.keyword != "interface" {
            class.constructors.push(Constructor::primary(class.at, Vec::new()));
        }
        if let Some(primary) = class.constructors.first_mut().filter(|it| it.is_primary) {
            primary.arguments = arguments;
        }
        generate::members(&mut class, &mut self.mentions.declared);
        Ok(class)
    }

    fn members(&mut self, class: &mut Class<'a>) -> Parsed<()> {
        while class.modifiers.has("enum") && !self.sees(";") && !self.sees("}") {
            self.entry(class)?;
            if !self.eat(",") {
                break;
            }
        }
        loop {
            while self.eat(";") {}
            if self.sees("}") || self.peek(0).lexeme == Lexeme::End {
                return Ok(());
            } else if self.is(1, "{") && self.eat("init") {
                class.members.push(Statement::Expression(self.nested(Self::block)?));
            } else if let Some(modifiers) =
                self.attempt(|it| it.modifiers().ok().filter(|_| it.sees("constructor")))
            {
                class
                    .constructors
                    .push(self.nested(|parser| parser.secondary_constructor(modifiers))?);
            } else {
                self.statement(&mut class.members, Some(class.keyword))?;
            }
        }
    }

    fn secondary_constructor(&mut self, modifiers: Modifiers<'a>) -> Parsed<Constructor<'a>> {
        let at = self.at();
        self.expect("constructor")?;
        let mut constructor = Constructor {
            modifiers,
            is_primary: false,
            ..Constructor::primary(at, self.parameters()?)
        };
        if self.eat(":") {
            constructor.calls_own = self.eat("this");
            if !constructor.calls_own {
                self.expect("super")?;
            }
            constructor.arguments = self.arguments()?;
        }
        constructor.body = self.sees("{").then(|| self.block()).transpose()?;
        Ok(constructor)
    }

    /// An entry of an enum. Its name and ordinal go in front of its arguments. One with a body is the
    /// only instance of a nested class of the same name.
    fn entry(&mut self, class: &mut Class<'a>) -> Parsed<()> {
        self.modifiers()?;
        let (at, name) = (self.at(), self.new_name()?);
        let ordinal = Expr { at, form: Form::Literal(Value::Int(class.entries.len() as i32)) };
        let mut arguments = positional([Expr::text(at, name), ordinal]);
        if self.sees("(") {
            arguments.extend(self.arguments()?);
        }
        if !self.sees("{") {
            class.entries.push((name, construct(at, OWN_CLASS, arguments)));
            return Ok(());
        }
        let mut body = Class::new(at, "class", name);
        body.parents.push(Parent { ty: TypeName::simple(at, class.name), delegate: None });
        let mut body = self.nested(|parser| parser.rest_of_class(body))?;
        body.constructors[0].arguments = arguments;
        class.members.push(Statement::Class(Box::new(body)));
        class.entries.push((name, construct(at, name, Vec::new())));
        Ok(())
    }
}

pub(super) fn positional<'a>(values: impl IntoIterator<Item = Expr<'a>>) -> Vec<Argument<'a>> {
    values.into_iter().map(|value| Argument { passing: Passing::Position, value }).collect()
}

fn construct<'a>(at: Position, name: &'a str, arguments: Vec<Argument<'a>>) -> Expr<'a> {
    let call =
        Use { receiver: None, safe: false, name, types: Vec::new(), arguments: Some(arguments) };
    Expr { at, form: Form::Use(Box::new(call)) }
}
