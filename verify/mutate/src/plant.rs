//! Puts every mutant into the text of the source at once, each behind a switch.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result, ensure};

use super::checkout::Checkout;
use super::mutant::{Edit, Mutant};

/// The environment variable that names the mutant which is on.
pub const SWITCH: &str = "JOBTREE_MUTANT";

/// The environment variable that names a file, which is made once that mutant's code has run.
pub const FOOTPRINT: &str = "JOBTREE_MUTANT_REACHED";

/// The new text of each file that changes, by its path in the checkout.
pub type Planted = BTreeMap<PathBuf, String>;

/// An edit, and the name of its mutant.
type Switched<'a> = (&'a str, &'a Edit);

pub fn plant(checkout: &Checkout, mutants: &[Mutant]) -> Result<Planted> {
    let (mut names, mut crate_roots) = (BTreeSet::new(), BTreeSet::new());
    let mut by_file = BTreeMap::<_, Vec<Switched<'_>>>::new();
    for Mutant { name, edits, .. } in mutants {
        ensure!(names.insert(name), "two mutants are named `{name}`");
        for edit in edits {
            crate_roots.insert(crate_root(&edit.file).with_context(|| format!("`{name}`"))?);
            by_file.entry(&edit.file).or_default().push((name, edit));
        }
    }

    let mut planted = Planted::new();
    for (file, edits) in by_file {
        let text = with_edits(&checkout.read(file)?, edits);
        planted.insert(file.clone(), text.with_context(|| file.display().to_string())?);
    }
    for root in crate_roots {
        let text = planted.remove(&root).map_or_else(|| checkout.read(&root), Ok)?;
        planted.insert(root, with_switch(&text));
    }
    Ok(planted)
}

/// The `lib.rs` of the `src` folder that holds `file`.
fn crate_root(file: &Path) -> Result<PathBuf> {
    let is_plain = file.components().all(|part| matches!(part, Component::Normal(_)));
    let folder = file.ancestors().find(|folder| is_plain && folder.ends_with("src"));
    let complaint = || format!("{} is not a plain path into a `src` folder", file.display());
    Ok(folder.with_context(complaint)?.join("lib.rs"))
}

/// The switch uses std and not `sync`, so the checkers do not see it.
fn with_switch(crate_root: &str) -> String {
    format!(
        "#![allow(warnings)] {crate_root}
fn planted(mutant: &str) -> bool {{
    static ON: std::sync::OnceLock<String> = std::sync::OnceLock::new();
    static REACHED: std::sync::Once = std::sync::Once::new();
    let is_on = ON.get_or_init(|| std::env::var({SWITCH:?}).unwrap_or_default()) == mutant;
    if is_on {{
        REACHED.call_once(|| drop(std::env::var_os({FOOTPRINT:?}).map(std::fs::File::create)));
    }}
    is_on
}}
"
    )
}

/// An edit that lies inside another goes into that one's unchanged branch.
fn with_edits(source: &str, mut edits: Vec<Switched<'_>>) -> Result<String> {
    edits.sort_by_key(|(_, edit)| (edit.span.start, Reverse(edit.span.end)));
    let mut insertions = Vec::new();
    // The edits that hold the current position, outermost first, each with its closing text.
    let mut open: Vec<(&str, usize, &str)> = Vec::new();
    for (name, Edit { span, replacement, .. }) in edits {
        while let Some((_, end, closing)) = open.pop_if(|(_, end, _)| *end <= span.start) {
            insertions.push((end, closing.to_owned()));
        }
        for &(outer, end, _) in &open {
            let line = source[..span.start].matches('\n').count() + 1;
            ensure!(outer != name, "two edits of `{name}` overlap at line {line}");
            ensure!(
                span.end <= end,
                "`{outer}` and `{name}` overlap at line {line}, and neither holds the other"
            );
        }
        // Brackets keep an `if` that begins a statement from ending it, and no statement takes them.
        let is_statement = source[span.clone()].ends_with([';', '}']);
        let (bracket, closing) = if is_statement { ("", " }") } else { ("(", " })") };
        let opening = format!("{bracket}if crate::planted({name:?}) {{ {replacement} }} else {{ ");
        insertions.push((span.start, opening));
        open.push((name, span.end, closing));
    }
    insertions.extend(open.into_iter().rev().map(|(_, end, closing)| (end, closing.to_owned())));

    let (mut text, mut copied) = (String::new(), 0);
    for (position, insertion) in insertions {
        text.extend([&source[copied..position], &insertion]);
        copied = position;
    }
    Ok(text + &source[copied..])
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each edit is a name and an original, and its replacement is `0`.
    fn edited(source: &str, edits: &[(&str, &str)]) -> Result<String> {
        let edit = |original: &str| {
            let start = source.find(original).unwrap();
            Edit { file: "".into(), span: start..start + original.len(), replacement: "0".into() }
        };
        let edits: Vec<_> = edits.iter().map(|&(name, original)| (name, edit(original))).collect();
        let text = with_edits(source, edits.iter().map(|(name, edit)| (*name, edit)).collect())?;
        Ok(text.replace("if crate::planted", "").replace(" { 0 } else", ""))
    }

    #[test]
    fn edits_nest_coincide_and_adjoin() {
        let edits = [("c", "x"), ("d", "g();"), ("b", "f(x)"), ("a", "f(x);"), ("e", "x")];
        assert_eq!(
            edited("f(x);g(); h", &edits).unwrap(),
            r#"("a") { (("b") { f((("c") { (("e") { x }) })) }); }("d") { g(); } h"#
        );
    }

    #[test]
    fn edits_that_cross_are_refused() {
        let error = edited("\nx + y + z", &[("a", "x + y"), ("b", "y + z")]).unwrap_err();
        assert_eq!(error.to_string(), "`a` and `b` overlap at line 2, and neither holds the other");
    }

    #[test]
    fn an_edit_that_its_own_mutant_would_hide_is_refused() {
        let error = edited("f(x)", &[("a", "f(x)"), ("a", "x")]).unwrap_err();
        assert_eq!(error.to_string(), "two edits of `a` overlap at line 1");
    }
}
