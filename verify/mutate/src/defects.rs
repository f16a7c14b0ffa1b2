//! Reads the defects in `verify/mutate/defects`. `docs/evidence/mutants.md` gives their format.

use std::fs;
use std::ops::Range;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use serde::Deserialize;

use super::checkout::{Checkout, DEFECTS};
use super::mutant::{Edit, Kind, Mutant};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    defect: Vec<Defect>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Defect {
    name: String,
    about: String,
    check: String,
    edit: Vec<Substitution>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Substitution {
    file: PathBuf,
    /// Tells apart an `original` that the file has more than once.
    within: Option<String>,
    original: String,
    replacement: String,
}

/// Every defect, by file name and then as written.
pub fn read(checkout: &Checkout) -> Result<Vec<Mutant>> {
    let names = fs::read_dir(checkout.root.join(DEFECTS))
        .and_then(|entries| entries.map(|entry| Ok(entry?.file_name())).collect());
    let names: Vec<_> = names.with_context(|| format!("cannot read {DEFECTS}"))?;
    let mut paths: Vec<_> = names.iter().map(|name| Path::new(DEFECTS).join(name)).collect();
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "toml"));
    paths.sort();

    let mut mutants = Vec::new();
    for path in paths {
        let file: File =
            toml::from_str(&checkout.read(&path)?).with_context(|| path.display().to_string())?;
        for defect in file.defect {
            let place = format!("{}: defect `{}`", path.display(), defect.name);
            mutants.push(defect.locate(checkout).context(place)?);
        }
    }
    ensure!(!mutants.is_empty(), "{DEFECTS} holds no defect");
    Ok(mutants)
}

impl Defect {
    fn locate(self, checkout: &Checkout) -> Result<Mutant> {
        let Self { name, about, check, edit } = self;
        let is_plain = |byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-');
        ensure!(
            !name.is_empty() && name.bytes().all(is_plain),
            "a name is lower-case words joined by `-`"
        );
        ensure!(!edit.is_empty(), "it has no edit");
        let edits = edit.into_iter().map(|it| it.locate(checkout)).collect::<Result<_>>()?;
        Ok(Mutant { name, kind: Kind::Defect, about, expected: vec![check], argument: None, edits })
    }
}

impl Substitution {
    fn locate(self, checkout: &Checkout) -> Result<Edit> {
        let Self { file, within, original, replacement } = self;
        ensure!(original.trim() != replacement.trim(), "an edit changes nothing");
        let (source, name) = (checkout.read(&file)?, file.display().to_string());
        let span = match within {
            None => only_match(&source, &name, &original)?,
            Some(within) => {
                let outer = only_match(&source, &name, &within)?;
                let inner = only_match(&source[outer.clone()], "`within`", &original)?;
                outer.start + inner.start..outer.start + inner.end
            }
        };
        Ok(Edit { file, span, replacement })
    }
}

/// Where `text` has `wanted`, less the white space around it. The lines may end either way.
fn only_match(text: &str, name: &str, wanted: &str) -> Result<Range<usize>> {
    let line_end = if text.contains("\r\n") { "\r\n" } else { "\n" };
    let wanted = wanted.trim().lines().collect::<Vec<_>>().join(line_end);
    ensure!(!wanted.is_empty(), "an edit has no text to look for");
    match text.find(&wanted).zip(text.rfind(&wanted)) {
        Some((first, last)) if first == last => Ok(first..first + wanted.len()),
        Some(_) => bail!("{name} has this text more than once:\n{wanted}"),
        None => bail!("{name} does not have this text:\n{wanted}"),
    }
}
