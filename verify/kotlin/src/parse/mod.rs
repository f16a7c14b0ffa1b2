//! A recursive-descent parser. It stops at the first thing that it cannot read, and names it.

mod class;
mod control;
mod declaration;
mod expression;
mod generate;
mod property;

use jobtree_eval::{Fault, Position};

use super::lex::{self, Gap, Lexeme, Token};
use super::syntax::{Expr, File, Mentions, Statement, TypeForm, TypeName};
use super::{MAX_NESTING, unsupported};

type Parsed<T> = Result<T, Fault>;

/// Words that can never be names.
const KEYWORDS: &[&str] = &[
    "as",
    "break",
    "class",
    "continue",
    "do",
    "else",
    "false",
    "for",
    "fun",
    "if",
    "in",
    "interface",
    "is",
    "null",
    "object",
    "package",
    "return",
    "super",
    "this",
    "throw",
    "true",
    "try",
    "typealias",
    "val",
    "var",
    "when",
    "while",
];

struct Parser<'a> {
    tokens: Vec<Token<'a>>,
    next: usize,
    /// An upper bound on the depth of the node being built.
    depth: usize,
    /// The greatest `depth` within the operand being read. A chain of operators builds on top of it.
    deepest: usize,
    /// Inside round or square brackets, a newline does not end an expression.
    bracketed: bool,
    /// The place of the last name that may be part of a package, such as `kotlinx.coroutines`.
    package_end: Option<Position>,
    /// Whether a type is being read that the name of an extension follows.
    names_function: bool,
    /// After `by` in a class's header, a `{` opens the class's body and not a lambda.
    in_header: bool,
    mentions: Mentions<'a>,
}

pub fn file(source: &str) -> Parsed<File<'_>> {
    let mut parser = Parser {
        tokens: lex::tokens(source)?,
        next: 0,
        depth: 0,
        deepest: 0,
        bracketed: false,
        package_end: None,
        names_function: false,
        in_header: false,
        mentions: Mentions::default(),
    };
    let (mut package, mut imports, mut aliases) = (Vec::new(), Vec::new(), Vec::new());
    while parser.sees("@") && parser.is(1, "file") {
        parser.annotation()?;
    }
    if parser.eat("package") {
        package = parser.path()?;
    }
    while parser.eat(";") || parser.sees("import") {
        if parser.eat("import") {
            imports.push(parser.path()?);
        }
        if parser.eat("as") {
            aliases.push(parser.name()?);
        }
    }
    let statements = parser.statements()?;
    if parser.peek(0).lexeme != Lexeme::End {
        return Err(Fault::refused(parser.at(), "syntax error: this `}` closes nothing"));
    }
    if let Some(at) = aliases
        .iter()
        .filter_map(|alias| {
            parser.mentions.first_uses.get(alias).or(parser.mentions.types.get(alias))
        })
        .min()
    {
        return Err(unsupported(*at, "an import alias"));
    }
    Ok(File { package, imports, statements, mentions: parser.mentions })
}

impl<'a> Parser<'a> {
    fn peek(&self, ahead: usize) -> &Token<'a> {
        &self.tokens[(self.next + ahead).min(self.tokens.len() - 1)]
    }

    fn at(&self) -> Position {
        self.peek(0).at
    }

    /// The word or symbol that many tokens ahead, or "".
    fn spelling(&self, ahead: usize) -> &'a str {
        match self.peek(ahead).lexeme {
            Lexeme::Word(text) | Lexeme::Symbol(text) => text,
            _ => "",
        }
    }

    fn is(&self, ahead: usize, text: &str) -> bool {
        self.spelling(ahead) == text
    }

    /// Whether that token is `text` and touches the one before.
    fn touches(&self, ahead: usize, text: &str) -> bool {
        self.is(ahead, text) && self.peek(ahead).gap == Gap::None
    }

    fn sees(&self, text: &str) -> bool {
        self.is(0, text)
    }

    fn eat(&mut self, text: &str) -> bool {
        let seen = self.sees(text);
        self.next += usize::from(seen);
        seen
    }

    fn expect(&mut self, text: &str) -> Parsed<()> {
        if self.eat(text) { Ok(()) } else { Err(self.expected(&format!("`{text}`"))) }
    }

    fn expected(&self, what: &str) -> Fault {
        let found = match &self.peek(0).lexeme {
            Lexeme::Symbol("\"") | Lexeme::Text(_) => "a string".to_owned(),
            Lexeme::Word(text) | Lexeme::Quoted(text) | Lexeme::Symbol(text) => format!("`{text}`"),
            Lexeme::Number { .. } | Lexeme::Double(_) => "a number".to_owned(),
            Lexeme::Char(_) => "a `Char`".to_owned(),
            Lexeme::End => "the end of the file".to_owned(),
        };
        Fault::refused(self.at(), format!("syntax error: expected {what}, found {found}"))
    }

    fn close(&mut self, bracket: &str, opened: Position) -> Parsed<()> {
        if self.eat(bracket) {
            Ok(())
        } else {
            Err(self.expected(&format!("`{bracket}` to close the bracket at {opened}")))
        }
    }

    /// Whether the next token can go on with the expression before it.
    fn same_line(&self) -> bool {
        self.bracketed || self.peek(0).gap != Gap::Newline
    }

    fn name_at(&self, ahead: usize) -> Option<&'a str> {
        match self.peek(ahead).lexeme {
            Lexeme::Word(word) if !KEYWORDS.contains(&word) => Some(word),
            Lexeme::Quoted(name) => Some(name),
            _ => None,
        }
    }

    fn name(&mut self) -> Parsed<&'a str> {
        let name = self.name_at(0).ok_or_else(|| self.expected("a name"))?;
        self.next += 1;
        Ok(name)
    }

    /// The name that a declaration introduces.
    fn new_name(&mut self) -> Parsed<&'a str> {
        self.name().inspect(|name| _ = self.mentions.declared.insert(name))
    }

    /// `a.b.c`, or `a.b.*`.
    fn path(&mut self) -> Parsed<Vec<&'a str>> {
        let mut path = vec![self.name()?];
        while self.eat(".") {
            path.push(if self.eat("*") { "*" } else { self.name()? });
        }
        Ok(path)
    }

    fn check_depth(&self) -> Parsed<()> {
        if self.deepest > MAX_NESTING {
            return Err(Fault::limit(
                self.at(),
                format!("code nests or chains deeper than the limit of {MAX_NESTING}"),
            ));
        }
        Ok(())
    }

    /// Parses one level further down. Every cycle of the grammar passes through here.
    fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        self.depth += 1;
        let outer = std::mem::replace(&mut self.deepest, self.depth);
        let parsed = self.check_depth().and_then(|()| parse(self));
        self.depth -= 1;
        self.deepest = self.deepest.max(outer);
        parsed
    }

    /// Notes that what has been read so far becomes the operand of one more node.
    fn chain(&mut self) -> Parsed<()> {
        self.deepest += 1;
        self.check_depth()
    }

    /// Parses, or goes back and gives `None`.
    fn attempt<T>(&mut self, parse: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        let before = (self.next, self.deepest);
        let parsed = parse(self);
        if parsed.is_none() {
            (self.next, self.deepest) = before;
        }
        parsed
    }

    fn enclosed<T>(
        &mut self,
        [open, close]: [&str; 2],
        parse: impl FnOnce(&mut Self) -> Parsed<T>,
    ) -> Parsed<T> {
        let at = self.at();
        self.expect(open)?;
        let outer = (self.bracketed, self.in_header);
        (self.bracketed, self.in_header) = (open != "{", false);
        let parsed = parse(self);
        (self.bracketed, self.in_header) = outer;
        let parsed = parsed?;
        self.close(close, at).map(|()| parsed)
    }

    /// Items between brackets, separated by commas.
    fn list<T>(
        &mut self,
        brackets: [&str; 2],
        mut item: impl FnMut(&mut Self) -> Parsed<T>,
    ) -> Parsed<Vec<T>> {
        self.enclosed(brackets, |parser| {
            let mut items = Vec::new();
            while !parser.sees(brackets[1]) && (items.is_empty() || parser.eat(",")) {
                if items.is_empty() || !parser.sees(brackets[1]) {
                    items.push(item(parser)?);
                }
            }
            Ok(items)
        })
    }

    fn statements(&mut self) -> Parsed<Vec<Statement<'a>>> {
        let mut statements = Vec::new();
        let mut separated = true;
        loop {
            while self.eat(";") {
                separated = true;
            }
            if self.sees("}") || self.peek(0).lexeme == Lexeme::End {
                return Ok(statements);
            }
            if !separated && self.peek(0).gap != Gap::Newline {
                return Err(self.expected("`;` or a new line"));
            }
            self.statement(&mut statements, None)?;
            separated =
                matches!(statements.last(), Some(Statement::Function(_) | Statement::Class(_)));
        }
    }

    fn block(&mut self) -> Parsed<Expr<'a>> {
        let at = self.at();
        Ok(Expr::block(at, self.enclosed(["{", "}"], Self::statements)?))
    }

    fn declared_type(&mut self) -> Parsed<Option<TypeName<'a>>> {
        self.eat(":").then(|| self.type_name()).transpose()
    }

    fn type_name(&mut self) -> Parsed<TypeName<'a>> {
        self.nested(|parser| {
            while parser.sees("@") {
                parser.annotation()?;
            }
            let (at, suspend) = (parser.at(), parser.eat("suspend"));
            let mut types = Vec::new();
            if !parser.sees("(") {
                types.push(parser.named_type()?);
                types[0].nullable |= parser.sees("?.") && parser.is(1, "(");
                if !(parser.is(1, "(") && (parser.eat(".") || parser.eat("?."))) {
                    return Ok(types.remove(0));
                }
            }
            let receiver = !types.is_empty();
            types.extend(parser.list(["(", ")"], |parser| {
                parser.next += if parser.is(1, ":") { 2 } else { 0 };
                parser.type_name()
            })?);
            if !parser.sees("->") && !receiver && types.len() == 1 {
                return Ok(TypeName { nullable: parser.eat("?"), ..types.remove(0) });
            }
            parser.expect("->")?;
            types.push(parser.type_name()?);
            Ok(TypeName {
                at,
                nullable: false,
                form: TypeForm::Function { suspend, receiver, types },
            })
        })
    }

    fn named_type(&mut self) -> Parsed<TypeName<'a>> {
        let at = self.at();
        let mut name = self.name_at(0).ok_or_else(|| self.expected("a type"))?;
        let mut path = vec![name];
        self.next += 1;
        // A package starts in lower case, and a nested type in upper case. A function's name follows neither.
        while let Some(part) = self.name_at(1).filter(|_| self.sees("."))
            && (name.starts_with(char::is_lowercase)
                || part.starts_with(char::is_uppercase)
                    && !(self.names_function && self.is(2, "(")))
        {
            name = *path.push_mut(part);
            self.next += 2;
        }
        self.mentions.types.entry(name).or_insert(at);
        let arguments = if self.sees("<") { self.type_arguments()? } else { Vec::new() };
        Ok(TypeName { at, nullable: self.eat("?"), form: TypeForm::Named(path, arguments) })
    }

    fn type_arguments(&mut self) -> Parsed<Vec<TypeName<'a>>> {
        self.list(["<", ">"], |parser| {
            let at = parser.at();
            parser.next += usize::from(parser.sees("in") || parser.sees("out"));
            if parser.eat("*") {
                Ok(TypeName { nullable: true, ..TypeName::of_library(at, "Any", Vec::new()) })
            } else {
                parser.type_name()
            }
        })
    }
}
