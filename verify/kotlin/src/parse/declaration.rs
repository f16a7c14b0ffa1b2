//! Statements that declare something, and functions.

use jobtree_eval::Position;

use super::{Parsed, Parser};
use crate::syntax::*;
use crate::unsupported;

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

/// Annotations that change what a program does, in ways that we do not follow.
const REFUSED: &[&str] = &[
    "Synchronized",
    "Rule",
    "ClassRule",
    "BeforeClass",
    "AfterClass",
    "BeforeAll",
    "AfterAll",
    "ExtendWith",
    "RegisterExtension",
    "RunWith",
    "Nested",
    "Ignore",
    "Disabled",
];

pub const COMPONENTS: &[&str] = &[
    "component1",
    "component2",
    "component3",
    "component4",
    "component5",
    "component6",
    "component7",
    "component8",
    "component9",
];

/// What a parameter or a `val` binds: a name, or the parts of its value.
pub struct Pattern<'a> {
    pub name: &'a str,
    pub declared: Option<TypeName<'a>>,
    /// The `val`s that take the value apart.
    pub parts: Vec<Statement<'a>>,
}

impl<'a> Parser<'a> {
    /// `owner` is the keyword of the class that it is a member of.
    pub(super) fn statement(
        &mut self,
        statements: &mut Vec<Statement<'a>>,
        owner: Option<&str>,
    ) -> Parsed<()> {
        let mut modifiers = self.modifiers()?;
        if self.is(1, "interface") && self.eat("fun") {
            modifiers.0.push("fun");
        }
        let statement = match self.spelling(0) {
            "val" if self.is(1, "(") && owner.is_none() => {
                self.next += 1;
                let Pattern { name, parts, .. } = self.pattern()?;
                self.expect("=")?;
                statements.push(self.expression()?.bind(name, None));
                statements.extend(parts);
                return Ok(());
            }
            "val" | "var" => self.nested(|parser| parser.property(modifiers, owner))?,
            "fun" if !self.is(1, "(") => {
                let function = self.nested(|parser| parser.function(modifiers))?;
                if function.body.is_none() && owner.is_none() {
                    return Err(self.expected("the function's body"));
                }
                Statement::Function(Box::new(function))
            }
            "class" | "interface" | "object"
                if self.name_at(1).is_some() || modifiers.has("companion") =>
            {
                Statement::Class(Box::new(self.nested(|parser| parser.class(modifiers))?))
            }
            "typealias" => {
                self.next += 1;
                let (name, generics) = (self.new_name()?, self.generics()?);
                self.expect("=")?;
                Statement::Alias(name, generics, self.type_name()?)
            }
            _ if owner.is_some() => return Err(self.expected("a member of the class")),
            _ => Statement::Expression(self.action()?),
        };
        statements.push(statement);
        Ok(())
    }

    pub(super) fn modifiers(&mut self) -> Parsed<Modifiers<'a>> {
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
                modifiers.0.push(word);
                self.next += 1;
            } else {
                return Ok(modifiers);
            }
        }
    }

    /// Skips an annotation, and gives its simple name.
    pub(super) fn annotation(&mut self) -> Parsed<&'a str> {
        let at = self.at();
        self.expect("@")?;
        self.next += if self.touches(1, ":") { 2 } else { 0 };
        let name = self.path()?.pop().unwrap_or_default();
        if REFUSED.contains(&name) {
            return Err(unsupported(at, &format!("`@{name}`")));
        }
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
                name: self.new_name()?,
                declared: self.declared_type()?,
                parts: Vec::new(),
            });
        }
        let mut components = COMPONENTS.iter();
        let parts = self.list(["(", ")"], |parser| {
            let at = parser.at();
            let component = components
                .next()
                .ok_or_else(|| unsupported(at, "taking a value apart into more than nine"))?;
            let (name, declared) = (parser.new_name()?, parser.declared_type()?);
            let part = Expr::call(at, Some(Expr::name(at, WHOLE)), component, Vec::new());
            Ok((name != "_").then(|| part.bind(name, declared)))
        })?;
        let parts = parts.into_iter().flatten().collect();
        Ok(Pattern { name: WHOLE, declared: self.declared_type()?, parts })
    }

    pub(super) fn generics(&mut self) -> Parsed<Vec<Generic<'a>>> {
        if !self.sees("<") {
            return Ok(Vec::new());
        }
        self.list(["<", ">"], |parser| {
            let (reified, is_consumed) = (parser.sees("reified"), parser.sees("in"));
            parser.next += usize::from(["reified", "in", "out"].contains(&parser.spelling(0)));
            Ok(Generic {
                name: parser.new_name()?,
                reified,
                is_consumed,
                bound: parser.declared_type()?,
            })
        })
    }

    /// `Receiver.name` or `name`.
    pub(super) fn declared_name(&mut self) -> Parsed<(Option<TypeName<'a>>, Position, &'a str)> {
        let extends = [".", "?.", "<"].contains(&self.spelling(1)) || self.sees("(");
        self.names_function = true;
        let receiver = extends.then(|| self.type_name()).transpose();
        self.names_function = false;
        let mut receiver = receiver?;
        match &mut receiver {
            Some(receiver) if self.eat("?.") => receiver.nullable = true,
            Some(_) => self.expect(".")?,
            None => {}
        }
        Ok((receiver, self.at(), self.new_name()?))
    }

    fn function(&mut self, modifiers: Modifiers<'a>) -> Parsed<Function<'a>> {
        self.expect("fun")?;
        let generics = self.generics()?;
        let (receiver, at, name) = self.declared_name()?;
        let parameters = self.parameters()?;
        let declared = self.declared_type()?;
        if self.sees("where") && self.is(2, ":") {
            return Err(unsupported(self.at(), "a `where` clause"));
        }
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

    pub(super) fn function_body(
        &mut self,
        declared: Option<TypeName<'a>>,
    ) -> Parsed<(Option<TypeName<'a>>, Option<Expr<'a>>)> {
        if self.eat("=") {
            let body = self.expression()?;
            // A `when` is parsed as a block, and the last value of a function's block is not its result.
            if declared.is_some() && matches!(body.form, Form::Block(_)) {
                let at = body.at;
                return Ok((
                    declared,
                    Some(Expr { at, form: Form::Return(None, Some(body.into())) }),
                ));
            }
            return Ok((declared, Some(body)));
        }
        let result = declared.unwrap_or(TypeName::of_library(self.at(), "Unit", Vec::new()));
        Ok((Some(result), self.sees("{").then(|| self.block()).transpose()?))
    }

    pub(super) fn parameters(&mut self) -> Parsed<Vec<Parameter<'a>>> {
        self.list(["(", ")"], |parser| {
            let mut modifiers = parser.modifiers()?;
            modifiers.0.extend(["val", "var"].into_iter().filter(|keyword| parser.eat(keyword)));
            let (at, name) = (parser.at(), parser.new_name()?);
            parser.expect(":")?;
            let declared = parser.type_name()?;
            let default = parser.eat("=").then(|| parser.expression()).transpose()?;
            Ok(Parameter { at, name, modifiers, declared, default })
        })
    }

    /// `fun(…) { … }`, as a local function and a reference to it.
    pub(super) fn anonymous_function(&mut self) -> Parsed<Expr<'a>> {
        const NAME: &str = "anonymous function";
        let at = self.at();
        self.expect("fun")?;
        let (parameters, declared) = (self.parameters()?, self.declared_type()?);
        let (result, body) = self.function_body(declared)?;
        let body = body.ok_or_else(|| self.expected("the function's body"))?;
        let function = Function { parameters, result, ..Function::new(at, NAME, Some(body)) };
        let reference = Expr { at, form: Form::Reference(None, NAME) };
        Ok(Expr::block(
            at,
            vec![Statement::Function(function.into()), Statement::Expression(reference)],
        ))
    }
}
