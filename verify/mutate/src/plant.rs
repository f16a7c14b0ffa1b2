//! Puts every mutant into the text of the source at once, each behind a switch.
//!
//! The code of an edit becomes `if crate::planted::is_on(7, "name") { crate::planted::edit_7!(..) }
//! else { original }`. The replacement is the body of that macro, which is defined at the root of
//! the crate. Macro hygiene then keeps it from naming or hiding any local of the code around it.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::ops::Range;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use super::checkout::Source;
use super::mutant::{Edit, Mutant};

/// The environment variable that names the mutant which is on.
pub const SWITCH: &str = "JOBTREE_MUTANT";

/// The environment variable that names a file. A process adds a line with a mutant's name when it
/// first comes to that mutant's code, whether or not the mutant is on.
pub const REACHED_LOG: &str = "JOBTREE_MUTANT_REACHED";

/// Each file that changes, by its path in the checkout.
pub type Planted = BTreeMap<PathBuf, PlantedFile>;

#[derive(Default)]
pub struct PlantedFile {
    pub text: String,
    /// The bytes that each mutant added to `text`, with the mutant's name.
    additions: Vec<(Range<usize>, String)>,
}

impl PlantedFile {
    /// The mutant that added this byte, if any did.
    pub fn mutant_at(&self, byte: usize) -> Option<&str> {
        self.additions.iter().find(|(bytes, _)| bytes.contains(&byte)).map(|(_, name)| &**name)
    }

    fn add(&mut self, mutant: &str, code: &str) {
        let start = self.text.len();
        self.text += code;
        self.additions.push((start..self.text.len(), mutant.to_owned()));
    }
}

/// An edit, with the name of its mutant and a number that no other edit has.
#[derive(Clone, Copy)]
struct NumberedEdit<'a> {
    number: usize,
    mutant: &'a str,
    edit: &'a Edit,
}

pub fn plant<'a>(
    sources: &[Source],
    mutants: impl IntoIterator<Item = &'a Mutant>,
) -> Result<Planted> {
    let edits = mutants.into_iter().flat_map(|it| it.edits.iter().map(|edit| (&*it.name, edit)));
    let edits: Vec<_> = edits
        .enumerate()
        .map(|(number, (mutant, edit))| NumberedEdit { number, mutant, edit })
        .collect();

    let mut planted = Planted::new();
    for source in sources {
        let path = &source.path;
        let own: Vec<_> = edits.iter().copied().filter(|it| it.edit.file == *path).collect();
        let of_crate: Vec<_> = edits.iter().filter(|it| is_root_of(path, &it.edit.file)).collect();
        if own.is_empty() && of_crate.is_empty() {
            continue;
        }
        let preamble = if of_crate.is_empty() { "" } else { "#![allow(warnings)] " };
        let mut file = PlantedFile { text: preamble.to_owned(), ..PlantedFile::default() };
        add_source(&mut file, &source.text, own).with_context(|| path.display().to_string())?;
        if !of_crate.is_empty() {
            // The switch is unsafe code. The new text is as long as the old, so no addition moves.
            file.text = file.text.replace("#![forbid(unsafe_code)]", "#![  deny(unsafe_code)]");
            add_module(&mut file, &of_crate);
        }
        planted.insert(path.clone(), file);
    }
    Ok(planted)
}

/// Whether `root` is the `lib.rs` of the crate that holds `file`.
fn is_root_of(root: &Path, file: &Path) -> bool {
    root.ends_with("src/lib.rs") && root.parent().is_some_and(|folder| file.starts_with(folder))
}

/// Adds the module `planted`: the switch, and a macro for each edit.
///
/// The switch uses std and not `sys`, so the checkers do not see it. It calls C's `getenv` because
/// it must not allocate: a search of states rewinds the heap, and some tests count allocations.
fn add_module(root: &mut PlantedFile, edits: &[&NumberedEdit<'_>]) {
    let switches = edits.last().map_or(0, |last| last.number + 1);
    root.text += &format!(
        r#"
#[allow(unsafe_code)]
mod planted {{
use std::ffi::{{CStr, c_char}};
use std::io::{{IoSlice, Write}};
use std::sync::atomic::{{AtomicU8, Ordering::Relaxed}};

/// For each edit: 0 until it is first reached, then 1 for off and 2 for on.
static SWITCHES: [AtomicU8; {switches}] = [const {{ AtomicU8::new(0) }}; {switches}];

#[inline]
pub(crate) fn is_on(edit: usize, mutant: &str) -> bool {{
    let switch = SWITCHES[edit].load(Relaxed);
    switch != 1 && (switch == 2 || first_reached(edit, mutant))
}}

#[cold]
#[inline(never)]
fn first_reached(edit: usize, mutant: &str) -> bool {{
    if let Some(path) = variable(c{REACHED_LOG:?}) {{
        let mut log = std::fs::File::options().create(true).append(true).open(path).unwrap();
        log.write_vectored(&[IoSlice::new(mutant.as_bytes()), IoSlice::new(b"\n")]).unwrap();
    }}
    let is_on = variable(c{SWITCH:?}) == Some(mutant);
    SWITCHES[edit].store(1 + u8::from(is_on), Relaxed);
    is_on
}}

fn variable(name: &CStr) -> Option<&'static str> {{
    unsafe extern "C" {{
        fn getenv(name: *const c_char) -> *const c_char;
    }}
    let value = unsafe {{ getenv(name.as_ptr()) }};
    (!value.is_null()).then(|| unsafe {{ CStr::from_ptr(value) }})?.to_str().ok()
}}
"#
    );
    for NumberedEdit { number, mutant, edit: Edit { replacement, arguments, .. } } in edits {
        let parameters: String = arguments.keys().map(|name| format!("${name}:expr, ")).collect();
        let definition = format!(
            "macro_rules! edit_{number} {{ ({parameters}) => {{{{
    use std::sync::atomic::Ordering::{{AcqRel, Acquire, Relaxed, Release, SeqCst}};
    {replacement}
}}}} }}
pub(crate) use edit_{number};
"
        );
        root.add(mutant, &definition);
    }
    root.text += "}\n";
}

/// Adds `source`, with a switch around the code of each edit. An edit that lies inside another goes
/// into the other's unchanged branch.
fn add_source(
    file: &mut PlantedFile,
    source: &str,
    mut edits: Vec<NumberedEdit<'_>>,
) -> Result<()> {
    edits.sort_by_key(|it| (it.edit.span.start, Reverse(it.edit.span.end)));
    // Each has a position in `source`, a mutant and some text.
    let mut insertions = Vec::new();
    // The insertions that will close the switches around the current position, outermost first.
    let mut open: Vec<(usize, &str, String)> = Vec::new();
    for NumberedEdit { number, mutant, edit: Edit { span, arguments, .. } } in edits {
        while let Some(closing) = open.pop_if(|(end, ..)| *end <= span.start) {
            insertions.push(closing);
        }
        let line = source[..span.start].matches('\n').count() + 1;
        let is_hidden = open.iter().any(|&(_, outer, _)| outer == mutant);
        ensure!(!is_hidden, "two edits of `{mutant}` overlap at line {line}");

        let as_expression = |code: &String| match code.ends_with(';') {
            true => format!("{{ {code} }}, "),
            false => format!("{code}, "),
        };
        let arguments: String = arguments.values().map(as_expression).collect();
        // An expression needs brackets: at the start of a statement, a bare `if` would end it.
        let is_statement = source[span.clone()].ends_with([';', '}']);
        let (bracket, closing) = if is_statement { ("", " }") } else { ("(", " })") };
        let opening = format!(
            "{bracket}if crate::planted::is_on({number}, {mutant:?}) \
             {{ crate::planted::edit_{number}!({arguments}) }} else {{ "
        );
        insertions.push((span.start, mutant, opening));
        open.push((span.end, mutant, closing.to_owned()));
    }
    insertions.extend(open.into_iter().rev());

    let mut copied = 0;
    for (position, mutant, insertion) in insertions {
        file.text += &source[copied..position];
        file.add(mutant, &insertion);
        copied = position;
    }
    file.text += &source[copied..];
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Plants an edit for each pair of a mutant's name and some text of `source`.
    fn edited(source: &str, edits: &[(&str, &str)]) -> Result<String> {
        let edit = |original: &str| {
            let start = source.find(original).unwrap();
            let span = start..start + original.len();
            Edit { file: "".into(), span, replacement: "".into(), arguments: BTreeMap::new() }
        };
        let edits: Vec<_> = edits.iter().map(|&(name, original)| (name, edit(original))).collect();
        let numbered = edits.iter().map(|(mutant, edit)| NumberedEdit { number: 0, mutant, edit });
        let mut file = PlantedFile::default();
        add_source(&mut file, source, numbered.collect())?;
        Ok(file
            .text
            .replace("crate::planted::", "")
            .replace("if is_on(0, ", "(")
            .replace(" { edit_0!() } else", ""))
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
    fn an_edit_that_its_own_mutant_would_hide_is_refused() {
        let error = edited("f(x)", &[("a", "f(x)"), ("a", "x")]).unwrap_err();
        assert_eq!(error.to_string(), "two edits of `a` overlap at line 1");
    }
}
