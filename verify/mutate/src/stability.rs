//! Edits the real source as its maintainers do, and tests that every mutant stays what it was.

use std::collections::BTreeSet;
use std::ops::Range;
use std::path::{Path, PathBuf};

use syn::spanned::Spanned;
use syn::visit::{self, Visit};

use super::checkout::{Checkout, Source};
use super::markers::PREFIX;
use super::mutant::{Edit, Kind, Mutant};
use super::pattern::tokenize;
use super::{mutants, plant};

const RENAMED: &str = "_renamed";

/// The parts of a file that the tests change, in bytes.
#[derive(Default)]
struct Parts {
    functions: Vec<Range<usize>>,
    statements: Vec<Range<usize>>,
    arms: Vec<Range<usize>>,
    /// The names that patterns bind.
    locals: BTreeSet<String>,
    /// Each binding, and each expression that is a single name.
    names: Vec<Range<usize>>,
}

impl Parts {
    fn of(text: &str) -> Self {
        let mut parts = Self::default();
        parts.visit_file(&syn::parse_file(text).unwrap());
        parts
    }
}

impl Visit<'_> for Parts {
    fn visit_item_fn(&mut self, function: &syn::ItemFn) {
        self.functions.push(function.span().byte_range());
        visit::visit_item_fn(self, function);
    }

    fn visit_impl_item_fn(&mut self, function: &syn::ImplItemFn) {
        self.functions.push(function.span().byte_range());
        visit::visit_impl_item_fn(self, function);
    }

    fn visit_stmt(&mut self, statement: &syn::Stmt) {
        self.statements.push(statement.span().byte_range());
        visit::visit_stmt(self, statement);
    }

    fn visit_arm(&mut self, arm: &syn::Arm) {
        self.arms.push(arm.span().byte_range());
        visit::visit_arm(self, arm);
    }

    fn visit_pat_ident(&mut self, pattern: &syn::PatIdent) {
        self.locals.extend(Some(pattern.ident.to_string()).filter(|it| it.to_lowercase() == *it));
        self.names.push(pattern.ident.span().byte_range());
        visit::visit_pat_ident(self, pattern);
    }

    fn visit_expr_path(&mut self, path: &syn::ExprPath) {
        self.names.extend(path.path.get_ident().map(|name| name.span().byte_range()));
    }
}

/// Replaces each of `spans` that is not inside an earlier one.
fn rewrite(
    text: &str,
    mut spans: Vec<Range<usize>>,
    mut new: impl FnMut(&str) -> String,
) -> String {
    spans.sort_by_key(|span| span.start);
    let (mut rewritten, mut copied) = (String::new(), 0);
    for span in spans {
        if span.start >= copied {
            rewritten += &text[copied..span.start];
            rewritten += &new(&text[span.clone()]);
            copied = span.end;
        }
    }
    rewritten + &text[copied..]
}

/// Replaces all white space and comments, but for the markers. It also drops the last comma of a list.
fn reformat_and_reword_comments(text: &str) -> String {
    let (mut reformatted, mut copied) = (String::new(), 0);
    let without_docs: String = text
        .split_inclusive('\n')
        .filter(|line| !["///", "//!"].iter().any(|doc| line.trim().starts_with(doc)))
        .collect();
    for token in tokenize(&without_docs).unwrap() {
        let gap = &without_docs[copied..token.span.start];
        reformatted
            .extend(gap.lines().filter(|it| it.contains(PREFIX)).map(|it| format!("\n{it}")));
        if !gap.is_empty() || [".", ")"].contains(&&*token.text) && !reformatted.ends_with('.') {
            reformatted += "\r\n\t// A new comment about Acquire.\r\n";
        }
        reformatted += &token.text;
        copied = token.span.end;
    }
    reformatted
}

fn rename_locals(text: &str) -> String {
    rewrite(text, Parts::of(text).functions, |function| {
        let Parts { locals, mut names, .. } = Parts::of(function);
        names.retain(|name| locals.contains(&function[name.clone()]));
        rewrite(function, names, |name| format!("{name}{RENAMED}"))
    })
}

/// Replaces each statement that has no part in a mutant, with two others.
fn reword_neighbours(text: &str, edits: &[&Edit]) -> String {
    let is_marked = |span: &Range<usize>| {
        text[..span.start].trim_end().lines().last().is_some_and(|line| line.contains(PREFIX))
    };
    let Parts { mut statements, arms, .. } = Parts::of(text);
    let mut kept: Vec<_> =
        statements.iter().chain(&arms).filter(|it| is_marked(it)).cloned().collect();
    kept.extend(edits.iter().map(|edit| edit.span.clone()));
    let apart = |a: &Range<usize>, b: &Range<usize>| a.end <= b.start || b.end <= a.start;
    statements
        .retain(|it| kept.iter().all(|kept| apart(it, kept)) && !text[it.clone()].contains(PREFIX));
    rewrite(text, statements, |_| "reworded(); also_added();".to_owned())
}

/// Moves every function to a new file in the same top-level module.
fn move_functions(source: &Source, number: usize) -> [Source; 2] {
    let mut moved = String::new();
    let text = rewrite(&source.text, Parts::of(&source.text).functions, |function| {
        moved = format!("{function}\n{moved}");
        String::new()
    });
    let depth = if source.path.starts_with("src") { 2 } else { 3 };
    let module: PathBuf = source.path.with_extension("").iter().take(depth).collect();
    let path = module.join(format!("moved_{number}.rs"));
    [Source { path: source.path.clone(), text }, Source { path, text: moved }]
}

/// All that decides how a mutant behaves and is judged, with no trace of layout or renaming.
fn essence(mutant: &Mutant, sources: &[Source]) -> String {
    let plain = |code: &str| {
        let tokens: Vec<_> = tokenize(code).unwrap().into_iter().map(|token| token.text).collect();
        tokens.join(" ").replace(RENAMED, "")
    };
    let describe = |Edit { file, span, replacement, arguments }: &Edit| {
        let source = sources.iter().find(|source| source.path == *file).unwrap();
        let arguments: Vec<_> = arguments.iter().map(|(name, code)| (name, plain(code))).collect();
        format!("{} => {replacement} with {arguments:?}", plain(&source.text[span.clone()]))
    };
    let mut edits: Vec<_> = mutant.edits.iter().map(describe).collect();
    edits.sort();
    // The name of an ordering says which file it is in, and how many like it come first.
    let name = match mutant.kind {
        Kind::Defect | Kind::Random => mutant.name.clone(),
        Kind::Ordering => {
            let [.., function, loss] = mutant.name.split('/').collect::<Vec<_>>()[..] else {
                panic!()
            };
            format!("{function}/{}", loss.trim_end_matches(|it: char| it == '-' || it.is_numeric()))
        }
    };
    format!("{name} {:?} {:?} {edits:?}", mutant.expected, mutant.argument)
}

/// Plants every mutant, and returns each one's essence.
fn plant_all(checkout: &Checkout, sources: &[Source]) -> Vec<String> {
    let mutants = mutants(checkout, sources).unwrap();
    for (path, file) in plant::plant(sources, &mutants).unwrap() {
        syn::parse_file(&file.text).unwrap_or_else(|error| panic!("{}: {error}", path.display()));
    }
    let mut essences: Vec<_> = mutants.iter().map(|mutant| essence(mutant, sources)).collect();
    essences.sort();
    essences
}

#[test]
fn every_mutant_survives_edits_to_the_source() {
    let checkout = Checkout { root: Path::new(env!("CARGO_MANIFEST_DIR")).join("../..") };
    let sources = checkout.sources().unwrap();
    let before = mutants(&checkout, &sources).unwrap();

    let mut edited = Vec::new();
    for (number, Source { path, text }) in sources.iter().enumerate() {
        let edits = before.iter().flat_map(|mutant| &mutant.edits);
        let edits: Vec<_> = edits.filter(|edit| edit.file == *path).collect();
        if edits.is_empty() && !path.ends_with("lib.rs") {
            continue;
        }
        let text = rename_locals(&reword_neighbours(text, &edits));
        let moved = move_functions(&Source { path: path.clone(), text }, number);
        edited
            .extend(moved.map(|it| Source { text: reformat_and_reword_comments(&it.text), ..it }));
    }
    for trace in ["reworded", RENAMED, "A new comment"] {
        let count = edited.iter().filter(|source| source.text.contains(trace)).count();
        assert!(count * 3 > edited.len(), "only {count} files have `{trace}`");
    }

    let (before, after) = (plant_all(&checkout, &sources), plant_all(&checkout, &edited));
    assert_eq!(after.len(), before.len());
    for (after, before) in after.iter().zip(&before) {
        assert_eq!(after, before);
    }
}
