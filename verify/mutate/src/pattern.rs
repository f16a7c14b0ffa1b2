//! Matches a pattern such as `$queue.push($_)` against the expressions of a file.
//!
//! A pattern is Rust's tokens and placeholders. A placeholder matches one whole expression, or one
//! whole pattern of Rust's. So a match does not depend on layout, comments or the names of locals.

use std::collections::BTreeMap;
use std::ops::Range;

use anyhow::{Result, anyhow, ensure};
use proc_macro2::{Delimiter, TokenStream, TokenTree};

/// A name, a literal, a placeholder, a bracket, or one character of punctuation.
pub struct Token {
    pub text: String,
    pub span: Range<usize>,
}

impl Token {
    /// The name of the placeholder, if this is one.
    pub fn placeholder(&self) -> Option<&str> {
        self.text.strip_prefix('$')
    }
}

/// Leaves out comments, and a comma before a closing bracket, which comes and goes with the layout.
pub fn tokenize(text: &str) -> Result<Vec<Token>> {
    fn flatten(stream: TokenStream, tokens: &mut Vec<Token>) {
        for tree in stream {
            let TokenTree::Group(group) = tree else {
                let dollar = tokens.pop_if(|last| last.text == "$").map_or("", |_| "$");
                let (text, span) = (format!("{dollar}{tree}"), tree.span().byte_range());
                tokens.push(Token { text, span });
                continue;
            };
            let [open, close] = match group.delimiter() {
                Delimiter::Brace => ["{", "}"],
                Delimiter::Bracket => ["[", "]"],
                Delimiter::Parenthesis | Delimiter::None => ["(", ")"],
            };
            tokens.push(Token { text: open.into(), span: group.span_open().byte_range() });
            flatten(group.stream(), tokens);
            tokens.pop_if(|last| last.text == ",");
            tokens.push(Token { text: close.into(), span: group.span_close().byte_range() });
        }
    }

    let stream = text.parse().map_err(|_| anyhow!("`{text}` has an unclosed bracket or quote"))?;
    let mut tokens = Vec::new();
    flatten(stream, &mut tokens);
    Ok(tokens)
}

/// What matching needs to know of a file. Each range is in bytes.
pub struct Syntax {
    pub tokens: Vec<Token>,
    pub expressions: Vec<Range<usize>>,
    pub patterns: Vec<Range<usize>>,
}

/// The bytes that each named placeholder matched.
pub type Captures = BTreeMap<String, Range<usize>>;

pub struct Pattern(Vec<Token>);

impl Pattern {
    pub fn parse(text: &str) -> Result<Self> {
        let tokens = tokenize(text)?;
        let mut taken = vec!["it"];
        for name in tokens.iter().filter_map(Token::placeholder).filter(|&name| name != "_") {
            ensure!(!taken.contains(&name), "`${name}` has two meanings in `{text}`");
            taken.push(name);
        }
        Ok(Self(tokens))
    }

    /// Every expression inside `within` that the pattern matches as a whole.
    pub fn find(&self, syntax: &Syntax, within: &Range<usize>) -> Vec<(Range<usize>, Captures)> {
        let is_inside = |it: &&Range<usize>| within.start <= it.start && it.end <= within.end;
        let matched = |span: &Range<usize>| {
            let [first, end] = [span.start, span.end]
                .map(|byte| syntax.tokens.partition_point(|token| token.span.start < byte));
            Some((span.clone(), match_all(&self.0, &syntax.tokens[first..end], syntax)?))
        };
        syntax.expressions.iter().filter(is_inside).filter_map(matched).collect()
    }
}

/// Matches all of `pattern` against all of `code`.
fn match_all(pattern: &[Token], code: &[Token], syntax: &Syntax) -> Option<Captures> {
    let Some((wanted, rest)) = pattern.split_first() else {
        return code.is_empty().then(Captures::new);
    };
    let first = code.first()?;
    let Some(name) = wanted.placeholder() else {
        return if first.text == wanted.text { match_all(rest, &code[1..], syntax) } else { None };
    };
    let nodes = syntax.expressions.iter().chain(&syntax.patterns);
    nodes.filter(|node| node.start == first.span.start).find_map(|node| {
        let last = code.iter().position(|token| token.span.end == node.end)?;
        let mut captures = match_all(rest, &code[last + 1..], syntax)?;
        captures.extend((name != "_").then(|| (name.to_owned(), node.clone())));
        Some(captures)
    })
}
