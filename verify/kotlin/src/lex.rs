//! Splits source text into tokens. It does not recurse, however deeply templates nest.

use jobtree_eval::{Fault, Position, address};

use super::unsupported;

#[derive(Clone, Debug, PartialEq)]
pub enum Lexeme<'a> {
    /// A name or a keyword.
    Word(&'a str),
    /// A name in backticks, which is never a keyword.
    Quoted(&'a str),
    Number {
        value: i64,
        long: bool,
    },
    Double(f64),
    Char(u16),
    /// Punctuation. A string is `"`, then texts and `${` … `}` groups, then `"`.
    Symbol(&'static str),
    Text(String),
    End,
}

#[derive(Clone, Debug)]
pub struct Token<'a> {
    pub lexeme: Lexeme<'a>,
    pub at: Position,
    pub gap: Gap,
}

/// What separates a token from the one before.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Gap {
    None,
    Space,
    Newline,
}

/// Longer symbols come before their prefixes.
const SYMBOLS: &[&str] = &[
    "(", ")", "{", "}", ",", "===", "!==", "..<", "->", "==", "!=", "<=", ">=", "&&", "||", "++",
    "--", "+=", "-=", "*=", "/=", "%=", "?.", "?:", "::", "..", "[", "]", "<", ">", ".", ";", ":",
    "?", "!", "=", "+", "-", "*", "/", "%", "@",
];

/// An open bracket that decides how the text after it is read.
#[derive(Clone, Copy)]
enum Open {
    Brace,
    String { raw: bool, at: Position },
}

struct Lexer<'a> {
    rest: &'a str,
    at: Position,
    gap: Gap,
    open: Vec<Open>,
    tokens: Vec<Token<'a>>,
}

/// The tokens of `source`, whose lines end in `\n` alone. The last is [`Lexeme::End`].
pub fn tokens(source: &str) -> Result<Vec<Token<'_>>, Fault> {
    let tokens = Vec::with_capacity(source.len() / 4);
    let mut lexer =
        Lexer { rest: source, at: Position::START, gap: Gap::Newline, open: Vec::new(), tokens };
    if source.starts_with("#!") {
        lexer.take_while(|c| c != '\n');
    }
    let mut end = Position::START;
    loop {
        if let Some(&Open::String { raw, at }) = lexer.open.last() {
            lexer.string_piece(raw, at)?;
            continue;
        }
        end = if lexer.gap == Gap::None { lexer.at } else { end };
        lexer.skip_blanks()?;
        let Some(first) = lexer.rest.chars().next() else { break };
        lexer.token(first)?;
    }
    lexer.push(end, Lexeme::End);
    Ok(lexer.tokens)
}

fn starts_word(c: char) -> bool {
    c == '_' || c.is_alphabetic()
}

fn continues_word(c: char) -> bool {
    c == '_' || c.is_alphanumeric()
}

impl<'a> Lexer<'a> {
    fn take(&mut self, bytes: usize) -> &'a str {
        let (taken, rest) = self.rest.split_at(bytes);
        for c in taken.chars() {
            let Position { line, column } = self.at;
            self.at = if c == '\n' {
                Position { line: line + 1, column: 1 }
            } else {
                Position { line, column: column + 1 }
            };
        }
        self.rest = rest;
        taken
    }

    fn take_while(&mut self, wanted: impl Fn(char) -> bool) -> &'a str {
        self.take(self.rest.find(|c| !wanted(c)).unwrap_or(self.rest.len()))
    }

    fn eat(&mut self, text: &str) -> bool {
        self.rest.starts_with(text) && !self.take(text.len()).is_empty()
    }

    fn next_char(&mut self) -> Option<char> {
        let c = self.rest.chars().next()?;
        self.take(c.len_utf8());
        Some(c)
    }

    fn push(&mut self, at: Position, lexeme: Lexeme<'a>) {
        self.tokens.push(Token { lexeme, at, gap: std::mem::replace(&mut self.gap, Gap::None) });
    }

    fn skip_blanks(&mut self) -> Result<(), Fault> {
        loop {
            // More than Kotlin allows, as code that is copied from a page has no-break spaces.
            let blanks = self.take_while(char::is_whitespace);
            if blanks.contains('\n') {
                self.gap = Gap::Newline;
            }
            if self.at_markdown_fence() || self.rest.starts_with("//") {
                self.take_while(|c| c != '\n');
            } else if self.rest.starts_with("/*") {
                self.block_comment()?;
            } else if blanks.is_empty() {
                return Ok(());
            }
            self.gap = self.gap.max(Gap::Space);
        }
    }

    fn at_markdown_fence(&self) -> bool {
        let names_only_a_language =
            |rest: &str| rest.lines().take(1).all(|line| line.trim().chars().all(continues_word));
        self.gap == Gap::Newline && self.rest.strip_prefix("```").is_some_and(names_only_a_language)
    }

    fn block_comment(&mut self) -> Result<(), Fault> {
        let (at, mut depth) = (self.at, 0);
        loop {
            if self.eat("/*") {
                depth += 1;
            } else if self.eat("*/") {
                depth -= 1;
            } else if self.next_char().is_none() {
                return Err(Fault::refused(at, "syntax error: this comment is never closed"));
            }
            if depth == 0 {
                return Ok(());
            }
        }
    }

    fn token(&mut self, first: char) -> Result<(), Fault> {
        let at = self.at;
        let lexeme = match first {
            '0'..='9' => self.number()?,
            '.' if self.at_fraction() => self.number()?,
            '`' => self.quoted()?,
            '.' | '…' if first == '…' || self.rest.starts_with("...") => {
                let message =
                    "these dots stand for code that is left out: fill it in, or remove them";
                return Err(Fault::refused(at, message));
            }
            '\'' => self.character()?,
            '$' if self.rest.trim_start_matches('$').starts_with('"') => {
                return Err(unsupported(at, "a multi-dollar string"));
            }
            '"' => {
                let raw = self.eat("\"\"\"") || !self.eat("\"");
                self.open.push(Open::String { raw, at });
                Lexeme::Symbol("\"")
            }
            _ if starts_word(first) => Lexeme::Word(self.take_while(continues_word)),
            _ => {
                let Some(symbol) = SYMBOLS.iter().find(|symbol| self.eat(symbol)) else {
                    let shown = first.escape_debug();
                    return Err(Fault::refused(
                        at,
                        format!(
                            "syntax error: unexpected character `{shown}` (U+{:04X})",
                            first as u32
                        ),
                    ));
                };
                match *symbol {
                    "{" => self.open.push(Open::Brace),
                    "}" => drop(self.open.pop()),
                    _ => {}
                }
                Lexeme::Symbol(symbol)
            }
        };
        self.push(at, lexeme);
        Ok(())
    }

    fn quoted(&mut self) -> Result<Lexeme<'a>, Fault> {
        let at = self.at;
        self.take(1);
        let name = self.take_while(|c| c != '`' && c != '\n');
        if name.is_empty() || !self.eat("`") {
            return Err(Fault::refused(
                at,
                "syntax error: this quoted name is empty or never closed",
            ));
        }
        Ok(Lexeme::Quoted(name))
    }

    fn character(&mut self) -> Result<Lexeme<'a>, Fault> {
        let at = self.at;
        self.take(1);
        let unit = match self.next_char() {
            Some('\\') => self.escape(),
            other => other.filter(|c| !"'\n".contains(*c)).and_then(|c| u16::try_from(c).ok()),
        };
        let unit = unit.filter(|_| self.eat("'"));
        unit.map(Lexeme::Char)
            .ok_or_else(|| Fault::refused(at, "syntax error: this is not one `Char`"))
    }

    fn at_fraction(&self) -> bool {
        self.rest
            .strip_prefix('.')
            .is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_digit()))
    }

    /// Reads the rest of a floating-point number, which begins where `start` does.
    fn double(&mut self, at: Position, start: &'a str) -> Result<Lexeme<'a>, Fault> {
        if self.at_fraction() {
            self.take(1);
            self.take_while(continues_word);
        }
        let read = |lexer: &Self| &start[..start.len() - lexer.rest.len()];
        if read(self).ends_with(['e', 'E']) && (self.eat("-") || self.eat("+")) {
            self.take_while(continues_word);
        }
        if read(self).ends_with(['f', 'F']) {
            return Err(unsupported(at, "a `Float`"));
        }
        let value = read(self).replace('_', "").parse();
        value
            .map(Lexeme::Double)
            .map_err(|_| Fault::refused(at, "syntax error: this is not a number"))
    }

    fn number(&mut self) -> Result<Lexeme<'a>, Fault> {
        let (at, start) = (self.at, self.rest);
        let text = self.take_while(continues_word);
        let (digits, long) = text.strip_suffix('L').map_or((text, false), |digits| (digits, true));
        let (radix, digits) = match digits.get(..2) {
            Some("0x" | "0X") => (16, &digits[2..]),
            Some("0b" | "0B") => (2, &digits[2..]),
            _ => (10, digits),
        };
        if radix == 10 && (self.at_fraction() || digits.contains(['e', 'E', 'f', 'F'])) {
            return self.double(at, start);
        }
        if digits.ends_with(['u', 'U']) {
            return Err(unsupported(at, "an unsigned number"));
        }
        let octal = radix == 10 && digits.len() > 1 && digits.starts_with('0');
        match i64::from_str_radix(&digits.replace('_', ""), radix) {
            Ok(value) if !octal && !digits.ends_with('_') => Ok(Lexeme::Number { value, long }),
            _ => Err(Fault::refused(at, "syntax error: this is not a number that fits a `Long`")),
        }
    }

    /// Reads text up to the string's end or its next template, and that too.
    fn string_piece(&mut self, raw: bool, start: Position) -> Result<(), Fault> {
        let (at, mut units) = (self.at, Vec::new());
        while !self.at_template() && !self.at_closing_quote(raw) {
            let here = self.at;
            match self.next_char() {
                Some('\\') if !raw => units.push(
                    self.escape()
                        .ok_or_else(|| Fault::refused(here, "syntax error: unknown escape"))?,
                ),
                Some(c) if raw || c != '\n' => units.extend_from_slice(c.encode_utf16(&mut [0; 2])),
                _ => {
                    return Err(Fault::refused(start, "syntax error: this string is never closed"));
                }
            }
        }
        if !units.is_empty() {
            let text = String::from_utf16(&units)
                .map_err(|_| unsupported(at, "a string with half of a surrogate pair"))?;
            if text.contains(address::MARKS) {
                return Err(unsupported(at, "a string with the noncharacter U+FDD0 or U+FDD1"));
            }
            self.push(at, Lexeme::Text(text));
        }
        let at = self.at;
        if self.eat("${") {
            self.open.push(Open::Brace);
            self.push(at, Lexeme::Symbol("${"));
        } else if self.eat("$") {
            self.push(at, Lexeme::Symbol("${"));
            self.token(self.rest.chars().next().unwrap_or('_'))?;
            self.push(self.at, Lexeme::Symbol("}"));
        } else {
            self.take(if raw { 3 } else { 1 });
            self.open.pop();
            self.push(at, Lexeme::Symbol("\""));
        }
        Ok(())
    }

    fn at_template(&self) -> bool {
        let Some(rest) = self.rest.strip_prefix('$') else { return false };
        let quoted = |name: &str| {
            name.find(['`', '\n', '"']).is_some_and(|end| end > 0 && name[end..].starts_with('`'))
        };
        rest.starts_with(|c| c == '{' || starts_word(c))
            || rest.strip_prefix('`').is_some_and(quoted)
    }

    fn at_closing_quote(&self, raw: bool) -> bool {
        if raw {
            self.rest.starts_with("\"\"\"") && !self.rest.starts_with("\"\"\"\"")
        } else {
            self.rest.starts_with('"')
        }
    }

    fn escape(&mut self) -> Option<u16> {
        Some(match self.next_char()? {
            'n' => 10,
            't' => 9,
            'r' => 13,
            'b' => 8,
            c @ ('\\' | '"' | '\'' | '$') => c as u16,
            'u' => (0..4)
                .try_fold(0, |unit, _| Some(unit * 16 + self.next_char()?.to_digit(16)? as u16))?,
            _ => return None,
        })
    }
}
