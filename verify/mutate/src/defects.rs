//! Reads the defects in `verify/mutate/defects`, and finds the code that each one changes.
//! `docs/evidence/mutants.md` gives their format.

use std::collections::BTreeMap;
use std::fs;
use std::ops::Range;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use serde::Deserialize;

use super::checkout::{Checkout, DEFECTS, Source};
use super::markers::{Marker, Markers};
use super::mutant::{Edit, Kind, Mutant};
use super::pattern::{Captures, Pattern, Token, tokenize};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    #[serde(rename = "version")]
    _version: u32,
    defect: Vec<Defect>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Defect {
    name: String,
    about: String,
    check: String,
    edit: Vec<Rule>,
}

/// An edit as it is written: which part of the marked code it is for, and what runs in its place.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Rule {
    find: Option<String>,
    replace: Option<String>,
    condition: Option<String>,
    /// How many places the rule is for, if not one.
    times: Option<usize>,
}

/// One place that a rule is for.
struct Match<'a> {
    source: &'a Source,
    span: Range<usize>,
    captures: Captures,
}

/// Every defect, by file name and then as written. An error names each defect that does not apply.
pub fn read(checkout: &Checkout, markers: &mut Markers<'_>) -> Result<Vec<Mutant>> {
    let names = fs::read_dir(checkout.root.join(DEFECTS))
        .and_then(|entries| entries.map(|entry| Ok(entry?.file_name())).collect());
    let names: Vec<_> = names.with_context(|| format!("cannot read {DEFECTS}"))?;
    let mut paths: Vec<_> = names.iter().map(|name| Path::new(DEFECTS).join(name)).collect();
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "toml"));
    paths.sort();

    let (mut mutants, mut errors) = (Vec::<Mutant>::new(), Vec::new());
    for path in paths {
        for defect in checkout.read_toml::<File>(&path)?.defect {
            let name = defect.name.clone();
            ensure!(mutants.iter().all(|it| it.name != name), "two defects are named `{name}`");
            match defect.locate(markers) {
                Ok(mutant) => mutants.push(mutant),
                Err(error) => errors.push(format!("{}: `{name}`: {error:#}", path.display())),
            }
        }
    }
    ensure!(errors.is_empty(), errors.join("\n"));
    ensure!(!mutants.is_empty(), "{DEFECTS} holds no defect");
    Ok(mutants)
}

impl Defect {
    fn locate(self, markers: &mut Markers<'_>) -> Result<Mutant> {
        let Self { name, about, check, edit: rules } = self;
        let is_plain = |byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-');
        ensure!(
            !name.is_empty() && name.bytes().all(is_plain),
            "a name is lower-case words joined by `-`"
        );
        let markers = markers.take(&name)?;
        let mut matches = Vec::new();
        for rule in &rules {
            matches.extend(rule.matches(&markers)?.into_iter().map(|found| (rule, found)));
        }
        for marker in &markers {
            let is_used = matches.iter().any(|(_, it)| marker.covers(it.source, &it.span));
            ensure!(is_used, "no edit is for the code that is marked at {}", marker.place());
        }

        let shared: Vec<_> = matches.iter().map(|(_, found)| found).collect();
        let mut edits = Vec::new();
        for (rule, found) in &matches {
            if let Some(replacement) = rule.replace.as_ref().or(rule.condition.as_ref()) {
                edits.push(found.edit(replacement, &shared)?);
            }
        }
        ensure!(!edits.is_empty(), "it replaces nothing");
        Ok(Mutant { name, kind: Kind::Defect, about, expected: vec![check], argument: None, edits })
    }
}

impl Rule {
    /// The places in the marked code that the rule is for. There must be as many as it says.
    fn matches<'a>(&self, markers: &[Marker<'a>]) -> Result<Vec<Match<'a>>> {
        let target = match (&self.find, &self.replace, &self.condition) {
            (Some(pattern), _, None) => format!("`{pattern}`"),
            (None, Some(_), None) => "a statement or value".to_owned(),
            (None, None, Some(_)) => "a condition".to_owned(),
            _ => bail!("an edit has `find`, `replace`, both, or only `condition`"),
        };
        let pattern = self.find.as_deref().map(Pattern::parse).transpose()?;
        let mut matches = Vec::<Match<'a>>::new();
        for &Marker { source, ref syntax, ref code } in markers {
            let part = if self.condition.is_some() { &code.condition } else { &code.value };
            let found = match &pattern {
                Some(pattern) => pattern.find(syntax, &code.span),
                None => Vec::from_iter(part.clone().map(|span| (span, Captures::new()))),
            };
            for (span, captures) in found {
                // Markers may nest, and then both cover the same match.
                if !matches.iter().any(|it| it.source.path == source.path && it.span == span) {
                    matches.push(Match { source, span, captures });
                }
            }
        }

        let (found, times) = (matches.len(), self.times.unwrap_or(1));
        let marked = markers.iter().map(Marker::place).collect::<Vec<_>>().join(" and ");
        ensure!(found > 0, "the code that is marked at {marked} does not have {target}");
        let places: Vec<_> = matches.iter().map(|it| it.source.place(it.span.start)).collect();
        ensure!(
            found == times,
            "the marked code has {target} {found} times, and not {times}: at {}",
            places.join(" and ")
        );
        Ok(matches)
    }
}

impl Match<'_> {
    /// A placeholder that this match did not capture is taken from another match of the same defect.
    fn edit(&self, replacement: &str, others: &[&Self]) -> Result<Edit> {
        let mut arguments = BTreeMap::new();
        for name in tokenize(replacement)?.iter().filter_map(Token::placeholder) {
            let captured = |it: &Self| Some(it.source.text[it.captures.get(name)?.clone()].into());
            let code = match name {
                "it" => Some(self.source.text[self.span.clone()].to_owned()),
                _ => captured(self).or_else(|| others.iter().copied().find_map(captured)),
            };
            let code = code.with_context(|| format!("no `find` has `${name}`"))?;
            arguments.insert(name.to_owned(), code);
        }
        let (file, span) = (self.source.path.clone(), self.span.clone());
        Ok(Edit { file, span, replacement: replacement.to_owned(), arguments })
    }
}
