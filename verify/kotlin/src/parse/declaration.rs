//! Declarations.

use jobtree_eval::Position;

use super::{Parsed, Parser};
use crate::syntax::*;
use crate::{other_class, unsupported};

const MODIFIERS: &[&str] = &[
    "abstract",
    "annotation",
    "companion",
    "const",
    "crossinline",
    "data",
    "enum",
    "external",
    "final",
    "infix",
    "inline",
    "inner",
    "internal",
    "lateinit",
    "noinline",
    "open",
    "operator",
    "override",
    "private",
    "protected",
    "public",
    "reified",
    "sealed",
    "suspend",
    "tailrec",
    "value",
    "vararg",
];

/// Modifiers that change what a declaration means in ways that we do not follow.
const REFUSED: &[&str] =
    &["annotation", "companion", "data", "enum", "external", "inner", "sealed", "value"];

const COMPONENTS: &[&str] = &["component1", "component2", "component3", "component4", "component5"];

/// What a parameter or a `val` binds: a name, or the parts of its value.
pub struct Pattern<'a> {
    pub name: &'a str,
    pub declared: Option<TypeName<'a>>,
    /// The `val`s that take the value apart.
    pub parts: Vec<Statement<'a>>,
}

impl<'a> Parser<'a> {
    pub(super) fn statement(&mut self, statements: &mut Vec<Statement<'a>>) -> Parsed<()> {
        let modifiers = self.modifiers()?;
        let statement = match self.spelling(0) {
            "val" if self.is(1, "(") => {
                self.next += 1;
                let Pattern { name, parts, .. } = self.pattern()?;
                self.expect("=")?;
                statements.push(self.expression()?.bind(name, None));
                statements.extend(parts);
                return Ok(());
            }
            "val" | "var" => self.property(modifiers)?,
            "fun" if !self.is(1, "(") => {
                Statement::Function(Box::new(self.nested(|parser| parser.function(modifiers))?))
            }
            "class" | "interface" | "object" => {
                Statement::Class(Box::new(self.nested(Self::class)?))
            }
            "typealias" => {
                self.next += 1;
                let name = self.name()?;
                self.expect("=")?;
                Statement::Alias(name, self.type_name()?)
            }
            _ => Statement::Expression(self.action()?),
        };
        statements.push(statement);
        Ok(())
    }

    fn modifiers(&mut self) -> Parsed<Modifiers<'a>> {
        let mut modifiers = Modifiers::default();
        loop {
            let word = self.spelling(0);
            let declares = ["@", "val", "var", "fun", "class", "interface", "object", "typealias"]
                .contains(&self.spelling(1));
            let named = self.name_at(1).is_some()
                && self.peek(1).gap == super::Gap::Space
                && !self.is(2, "\"");
            let infix_operand = word == "value" || word == "data";
            if word == "@" {
                modifiers.0.push(self.annotation()?);
            } else if MODIFIERS.contains(&word)
                && (declares && self.peek(1).gap == super::Gap::Space || named && !infix_operand)
            {
                if REFUSED.contains(&word) {
                    return Err(unsupported(self.at(), &format!("`{word} {}`", self.spelling(1))));
                }
                modifiers.0.push(word);
                self.next += 1;
            } else {
                return Ok(modifiers);
            }
        }
    }

    /// Skips an annotation, and gives its simple name.
    pub(super) fn annotation(&mut self) -> Parsed<&'a str> {
        self.expect("@")?;
        self.next += if self.touches(1, ":") { 2 } else { 0 };
        let name = self.path()?.pop().unwrap_or_default();
        let mut open = usize::from(self.touches(0, "(") && self.eat("("));
        while open > 0 {
            match self.spelling(0) {
                "(" => open += 1,
                ")" => open -= 1,
                "expected" if name == "Test" => {
                    return Err(unsupported(self.at(), "`@Test(expected = …)`"));
                }
                _ if self.next + 1 >= self.tokens.len() => return Err(self.expected("`)`")),
                _ => {}
            }
            self.next += 1;
        }
        Ok(name)
    }

    pub(super) fn pattern(&mut self) -> Parsed<Pattern<'a>> {
        const WHOLE: &str = "(…)";
        if !self.sees("(") {
            return Ok(Pattern {
                name: self.name()?,
                declared: self.declared_type()?,
                parts: Vec::new(),
            });
        }
        let mut components = COMPONENTS.iter();
        let parts = self.list(["(", ")"], |parser| {
            let at = parser.at();
            let component = components
                .next()
                .ok_or_else(|| unsupported(at, "taking a value apart into more than five"))?;
            Ok(Expr::call(at, Some(Expr::name(at, WHOLE)), component, Vec::new())
                .bind(parser.name()?, parser.declared_type()?))
        })?;
        Ok(Pattern { name: WHOLE, declared: self.declared_type()?, parts })
    }

    fn generics(&mut self) -> Parsed<Vec<Generic<'a>>> {
        if !self.sees("<") {
            return Ok(Vec::new());
        }
        self.list(["<", ">"], |parser| {
            let reified = parser.sees("reified");
            parser.next += usize::from(["reified", "in", "out"].contains(&parser.spelling(0)));
            Ok(Generic { name: parser.name()?, reified, bound: parser.declared_type()? })
        })
    }

    /// `Receiver.name` or `name`.
    fn declared_name(&mut self) -> Parsed<(Option<TypeName<'a>>, Position, &'a str)> {
        let extends = [".", "?.", "<"].contains(&self.spelling(1)) || self.sees("(");
        let mut receiver = extends.then(|| self.type_name()).transpose()?;
        match &mut receiver {
            Some(receiver) if self.eat("?.") => receiver.nullable = true,
            Some(_) => self.expect(".")?,
            None => {}
        }
        Ok((receiver, self.at(), self.name()?))
    }

    fn property(&mut self, modifiers: Modifiers<'a>) -> Parsed<Statement<'a>> {
        let mutable = self.sees("var");
        self.next += 1;
        let generics = self.generics()?;
        let (receiver, at, name) = self.declared_name()?;
        let declared = self.declared_type()?;
        if self.sees("by") {
            return Err(unsupported(self.at(), "a delegated property"));
        }
        if self.sees("get") && self.is(1, "(") && self.is(2, ")") && !mutable {
            self.next += 3;
            let (result, body) = self.function_body(declared)?;
            let parameters = Vec::new();
            let getter = Function {
                at,
                name,
                modifiers,
                is_getter: true,
                generics,
                receiver,
                parameters,
                result,
                body,
            };
            return Ok(Statement::Function(Box::new(getter)));
        }
        if receiver.is_some() {
            return Err(unsupported(at, "an extension property other than a `val` with a getter"));
        }
        let value = if declared.is_none() || self.sees("=") {
            Some(self.expect("=").and_then(|()| self.expression())?)
        } else {
            None
        };
        Ok(Statement::Property(Box::new(Property {
            at,
            name,
            mutable,
            late: modifiers.has("lateinit"),
            declared,
            value,
        })))
    }

    fn function(&mut self, modifiers: Modifiers<'a>) -> Parsed<Function<'a>> {
        self.expect("fun")?;
        let generics = self.generics()?;
        let (receiver, at, name) = self.declared_name()?;
        let parameters = self.parameters()?;
        let declared = self.declared_type()?;
        let (result, body) = self.function_body(declared)?;
        Ok(Function {
            at,
            name,
            modifiers,
            is_getter: false,
            generics,
            receiver,
            parameters,
            result,
            body,
        })
    }

    fn function_body(
        &mut self,
        declared: Option<TypeName<'a>>,
    ) -> Parsed<(Option<TypeName<'a>>, Expr<'a>)> {
        if self.eat("=") {
            let body = self.expression()?;
            // A `when` is parsed as a block, and the last value of a function's block is not its result.
            if declared.is_some() && matches!(body.form, Form::Block(_)) {
                let at = body.at;
                return Ok((declared, Expr { at, form: Form::Return(None, Some(body.into())) }));
            }
            Ok((declared, body))
        } else if self.sees("{") {
            Ok((declared.or(Some(TypeName::simple(self.at(), "Unit"))), self.block()?))
        } else {
            Err(self.expected("the function's body"))
        }
    }

    fn parameters(&mut self) -> Parsed<Vec<Parameter<'a>>> {
        self.list(["(", ")"], |parser| {
            let mut modifiers = parser.modifiers()?;
            modifiers.0.extend(["val", "var"].into_iter().filter(|keyword| parser.eat(keyword)));
            let (at, name) = (parser.at(), parser.name()?);
            parser.expect(":")?;
            let declared = parser.type_name()?;
            let default = parser.eat("=").then(|| parser.expression()).transpose()?;
            Ok(Parameter { at, name, modifiers, declared, default })
        })
    }

    fn class(&mut self) -> Parsed<Class<'a>> {
        let (at, keyword) = (self.at(), self.spelling(0));
        self.next += 1;
        let (name, generics) = (self.name()?, self.generics()?);
        let parameters =
            if self.sees("(") && self.same_line() { self.parameters()? } else { Vec::new() };
        let mut parents = Vec::new();
        while self.eat(if parents.is_empty() { ":" } else { "," }) {
            let parent = self.named_type()?;
            parents.push((
                parent,
                (self.sees("(") && self.same_line()).then(|| self.arguments()).transpose()?,
            ));
        }
        let other_class = || other_class(at, keyword, name);
        if self.sees("by") {
            return Err(other_class());
        }
        let members = if self.sees("{") {
            self.enclosed(["{", "}"], Self::statements)
        } else {
            Ok(Vec::new())
        };
        // An interface's members have no bodies, but the message should name the interface, not a member.
        let members =
            members.map_err(|fault| if keyword == "class" { fault } else { other_class() })?;
        Ok(Class { at, keyword, name, generics, parameters, parents, members })
    }
}
