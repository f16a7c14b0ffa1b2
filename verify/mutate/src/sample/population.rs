//! Reads the list of cargo-mutants, and turns each of its changes into an edit that can be switched.
//!
//! cargo-mutants changes text, such as one operator. A switch needs a whole expression. So the edit
//! is the expression around that text, and its replacement is the same expression with the text changed.

use std::collections::{BTreeMap, HashSet};
use std::ops::Range;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use syn::spanned::Spanned;
use syn::visit::{self, Visit};
use syn::{BinOp, Block, Expr, Signature};

use crate::checkout::{Checkout, Source, cargo};
use crate::mutant::{Edit, Kind, Mutant};

/// An entry of `cargo mutants --list --json`.
#[derive(Deserialize)]
pub struct Change {
    pub name: String,
    file: PathBuf,
    genre: Genre,
    span: Span,
    replacement: String,
}

#[derive(Clone, Copy, Deserialize)]
enum Genre {
    /// A function's body becomes a value.
    FnValue,
    BinaryOperator,
    /// A match guard becomes `true` or `false`.
    MatchArmGuard,
    /// An arm, a field or a unary operator is deleted.
    #[serde(other)]
    PartOfExpression,
}

#[derive(Deserialize)]
struct Span {
    start: Position,
    end: Position,
}

/// Both count from 1, and a column is a character.
#[derive(Deserialize)]
struct Position {
    line: usize,
    column: usize,
}

impl Position {
    fn byte_in(&self, text: &str) -> Option<usize> {
        let earlier_lines = text.split_inclusive('\n').take(self.line.checked_sub(1)?);
        let start = earlier_lines.map(str::len).sum();
        let bytes = text[start..].char_indices().map(|(byte, _)| start + byte);
        bytes.chain([text.len()]).nth(self.column.checked_sub(1)?)
    }
}

/// Why a change that was drawn is not judged.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unfit {
    DoesNotCompile,
    /// It may well compile alone, but not beside the original, behind a switch.
    CannotBeSwitched,
}

/// Each distinct change to the runtime. `sources` has no file of tests, so those are left out.
pub fn list(checkout: &Checkout, sources: &[Source]) -> Result<Vec<Change>> {
    let arguments = ["mutants", "--list", "--json", "--no-config", "--package", "jobtree"];
    let output = cargo(&checkout.root, |it| it.args(arguments))?;
    ensure!(
        output.status.success(),
        "`--sample` needs cargo-mutants (`cargo install --locked cargo-mutants`), and \
         `cargo mutants --list` failed:\n{}",
        String::from_utf8_lossy(&output.stderr).trim_end()
    );
    let mut changes: Vec<Change> = serde_json::from_slice(&output.stdout).context(
        "cannot read what `cargo mutants --list --json` printed; version 27 is known to work",
    )?;
    let mut names = HashSet::new();
    changes.retain(|change| {
        sources.iter().any(|it| it.path == change.file) && names.insert(change.name.clone())
    });
    Ok(changes)
}

impl Change {
    /// The mutant that makes this change, unless the syntax alone shows that there is none.
    pub fn mutant(&self, sources: &[Source]) -> Result<Result<Mutant, Unfit>> {
        let Self { name, file, genre, span, replacement } = self;
        let text = &sources.iter().find(|it| it.path == *file).expect("`list` found it").text;
        let changed = span.start.byte_in(text).zip(span.end.byte_in(text));
        let (start, end) = changed.with_context(|| format!("`{name}` lies outside its file"))?;
        let edit = edit(text, *genre, start..end, replacement).context(name.clone())?;
        Ok(edit.map(|edit| Mutant {
            name: name.clone(),
            kind: Kind::Random,
            about: String::new(),
            expected: Vec::new(),
            argument: None,
            edits: vec![Edit { file: file.clone(), ..edit }],
        }))
    }
}

/// An edit, with no file, that does what writing `new` over the bytes `changed` would.
fn edit(text: &str, genre: Genre, changed: Range<usize>, new: &str) -> Result<Result<Edit, Unfit>> {
    let syntax = syn::parse_file(text)?;
    let mut around = Surroundings { changed: changed.clone(), ..Surroundings::default() };
    around.visit_file(&syntax);
    let span = match around.span_to_switch(genre) {
        Ok(span) => span.context("it is in no expression")?,
        Err(unfit) => return Ok(Err(unfit)),
    };
    let (replacement, arguments) = match genre {
        Genre::FnValue => (format!("return {new}"), BTreeMap::new()),
        // As an argument, the code can name the locals around it.
        _ => {
            let code = [&text[span.start..changed.start], new, &text[changed.end..span.end]];
            ("$changed".to_owned(), [("changed".to_owned(), code.join(" "))].into())
        }
    };
    Ok(Ok(Edit { file: PathBuf::new(), span, replacement, arguments }))
}

/// The syntax that holds the changed bytes.
#[derive(Default)]
struct Surroundings<'a> {
    changed: Range<usize>,
    /// The innermost function.
    function: Option<&'a Signature>,
    /// Whether the code runs at run time, as far as the innermost item, type or block says.
    is_run: bool,
    /// From the outermost to the innermost.
    expressions: Vec<&'a Expr>,
}

impl<'a> Surroundings<'a> {
    fn is_in(&self, node: &impl Spanned) -> bool {
        let bytes = node.span().byte_range();
        bytes.start <= self.changed.start && self.changed.end <= bytes.end
    }

    fn enter_function(&mut self, signature: &'a Signature, body: &'a Block) {
        if self.is_in(body) {
            (self.function, self.is_run) = (Some(signature), signature.constness.is_none());
        }
    }

    fn span_to_switch(&self, genre: Genre) -> Result<Option<Range<usize>>, Unfit> {
        let mut outwards = self.expressions.iter().rev().copied();
        let expression = match genre {
            _ if !self.is_run => return Err(Unfit::CannotBeSwitched),
            // The two bodies would have different types.
            Genre::FnValue if self.function.is_some_and(returns_opaque_type) => {
                return Err(Unfit::CannotBeSwitched);
            }
            Genre::FnValue => return Ok(Some(self.changed.clone())),
            // A new operator may bind more or less tightly, and so regroup its whole chain.
            Genre::BinaryOperator => {
                let chain: Vec<_> =
                    outwards.take_while(|it| matches!(it, Expr::Binary(_))).collect();
                let is_and =
                    |it: &&Expr| matches!(it, Expr::Binary(it) if matches!(it.op, BinOp::And(_)));
                if chain.first().is_some_and(is_and) && chain.iter().copied().any(binds) {
                    // Only `&&` may join a `let` to other conditions.
                    return Err(Unfit::DoesNotCompile);
                }
                chain.into_iter().take_while(|it| !binds(it)).last()
            }
            Genre::MatchArmGuard | Genre::PartOfExpression => outwards.next(),
        };
        match expression {
            Some(guard) if binds(guard) => Err(Unfit::CannotBeSwitched),
            _ => Ok(expression.map(|it| it.span().byte_range())),
        }
    }
}

/// Whether this is a condition with a `let`, whose bindings a switch around it would hide.
fn binds(condition: &Expr) -> bool {
    match condition {
        Expr::Binary(chain) => binds(&chain.left) || binds(&chain.right),
        other => matches!(other, Expr::Let(_)),
    }
}

fn returns_opaque_type(function: &Signature) -> bool {
    struct Found(bool);
    impl Visit<'_> for Found {
        fn visit_type_impl_trait(&mut self, _: &syn::TypeImplTrait) {
            self.0 = true;
        }
    }
    let mut found = Found(false);
    found.visit_return_type(&function.output);
    found.0
}

impl<'a> Visit<'a> for Surroundings<'a> {
    fn visit_item(&mut self, item: &'a syn::Item) {
        if self.is_in(item) {
            // A function's whole body may be one item, and replacing that is no change inside it.
            self.is_run &= item.span().byte_range() == self.changed;
            visit::visit_item(self, item);
        }
    }

    fn visit_item_fn(&mut self, function: &'a syn::ItemFn) {
        self.enter_function(&function.sig, &function.block);
        visit::visit_item_fn(self, function);
    }

    fn visit_impl_item_fn(&mut self, function: &'a syn::ImplItemFn) {
        self.enter_function(&function.sig, &function.block);
        visit::visit_impl_item_fn(self, function);
    }

    fn visit_trait_item_fn(&mut self, function: &'a syn::TraitItemFn) {
        function.default.iter().for_each(|body| self.enter_function(&function.sig, body));
        visit::visit_trait_item_fn(self, function);
    }

    fn visit_type(&mut self, written: &'a syn::Type) {
        self.is_run &= !self.is_in(written);
    }

    fn visit_expr(&mut self, expression: &'a Expr) {
        if self.is_in(expression) {
            self.is_run &= match expression {
                Expr::Const(constant) => !self.is_in(&constant.block),
                Expr::Repeat(array) => !self.is_in(&array.len),
                _ => true,
            };
            self.expressions.push(expression);
            visit::visit_expr(self, expression);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Genre::{BinaryOperator, FnValue, MatchArmGuard, PartOfExpression};
    use super::*;

    /// Changes what `marked` has between `«` and `»`. Gives the switch's two sides, or why not.
    fn switched(genre: Genre, marked: &str, new: &str) -> String {
        let (start, end) = (marked.find('«').unwrap(), marked.find('»').unwrap() - '«'.len_utf8());
        let text = marked.replace(['«', '»'], "");
        match edit(&text, genre, start..end, new).unwrap() {
            Err(unfit) => format!("{unfit:?}"),
            Ok(Edit { span, replacement, arguments, .. }) => {
                let code = arguments.into_values().next().unwrap_or(replacement);
                let words: Vec<_> = code.split_whitespace().collect();
                format!("{} -> {}", &text[span], words.join(" "))
            }
        }
    }

    #[test]
    fn the_switch_holds_all_that_the_changed_text_could_regroup() {
        for (genre, body, new, expected) in [
            (BinaryOperator, "g(a «&&» b && c)", "||", "a && b && c -> a || b && c"),
            (BinaryOperator, "(a «+» b) * c", "-", "a + b -> a - b"),
            (BinaryOperator, "if let A = a && b «<» c + 1 {}", ">", "b < c + 1 -> b > c + 1"),
            (BinaryOperator, "if a «&&» b && let C = c {}", "||", "DoesNotCompile"),
            (PartOfExpression, "a && «!»b.c()", "", "!b.c() -> b.c()"),
            (PartOfExpression, "S { «a: 1,» ..b }", "", "S { a: 1, ..b } -> S { ..b }"),
            (MatchArmGuard, "match a { A if «b > c» => 1, _ => 2 }", "true", "b > c -> true"),
            (FnValue, "«g(); h()»", "0", "g(); h() -> return 0"),
        ] {
            assert_eq!(switched(genre, &format!("fn f() {{ {body} }}"), new), expected);
        }
        let arm = "fn f() { match a { «A => 1,» _ => 2 } }";
        let expected = "match a { A => 1, _ => 2 } -> match a { _ => 2 }";
        assert_eq!(switched(PartOfExpression, arm, ""), expected);
    }

    #[test]
    fn constants_and_opaque_types_cannot_be_switched() {
        for (genre, source) in [
            (BinaryOperator, "const A: u8 = 1 «+» 2;"),
            (BinaryOperator, "impl S { fn f() {} const A: u8 = 1 «+» 2; }"),
            (BinaryOperator, "const fn f() -> u8 { 1 «+» 2 }"),
            (BinaryOperator, "fn f() { static A: u8 = 1 «+» 2; g() }"),
            (BinaryOperator, "fn f() { g(const { 1 «+» 2 }) }"),
            (BinaryOperator, "fn f() { g([0; 1 «+» 2]) }"),
            (BinaryOperator, "fn f() { let a: [u8; 1 «+» 2]; }"),
            (FnValue, "fn f() -> Option<impl Sized> { «g()» }"),
        ] {
            assert_eq!(switched(genre, source, "-"), "CannotBeSwitched", "{source}");
        }
    }

    #[test]
    fn a_column_counts_characters() {
        let byte = |line, column| Position { line, column }.byte_in("a\r\né + b");
        assert_eq!(
            [byte(2, 3), byte(2, 6), byte(2, 7), byte(0, 1)],
            [Some(6), Some(9), None, None]
        );
    }
}
