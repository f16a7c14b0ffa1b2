//! A report as one self-contained page.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::Path;

use anyhow::Context;
use jobtree_spec::Law;
use serde::Serialize;
use serde_json::ser::{Formatter, Serializer};

use super::report::{Answer, Listed, Report, Summary};
use super::text;
use jobtree_kotlin::Source;

const TEMPLATE: &str = include_str!("page/page.html");
const STYLE: &str = include_str!("page/page.css");
const SCRIPT: &str = include_str!("page/page.js");

/// What the page's script shows. All of the user's text goes in as JSON, and the script puts it into
/// text nodes only.
#[derive(Serialize)]
struct Data<'a> {
    file: &'a str,
    source: &'a str,
    headline: String,
    complete: bool,
    total: usize,
    summary: &'a Option<Summary>,
    answer: &'a Option<Answer>,
    notes: &'a [String],
    outcomes: &'a [Listed],
    endings: Vec<&'static str>,
    laws: BTreeMap<&'static str, &'static str>,
}

/// JSON with no `<`, so that nothing in it can end its element or open a comment.
struct WithoutTags;

impl Formatter for WithoutTags {
    fn write_string_fragment<W: Write + ?Sized>(
        &mut self,
        out: &mut W,
        text: &str,
    ) -> io::Result<()> {
        let mut parts = text.split('<');
        out.write_all(parts.next().unwrap_or_default().as_bytes())?;
        parts.try_for_each(|part| write!(out, "\\u003c{part}"))
    }
}

/// Writes the page for the first `show` outcomes, without holding it in memory.
pub fn write(path: &Path, report: &Report, source: &Source, show: usize) -> anyhow::Result<()> {
    let shown = &report.outcomes[..show.min(report.outcomes.len())];
    let data = Data {
        file: &source.name,
        source: &source.text,
        headline: text::headline(report),
        complete: report.complete,
        total: report.outcomes.len(),
        summary: &report.summary,
        answer: &report.answer,
        notes: &report.notes,
        outcomes: shown,
        endings: shown.iter().map(|listed| text::ending(&listed.outcome)).collect(),
        laws: Law::ALL.iter().map(|law| (law.id(), law.name())).collect(),
    };
    let page = TEMPLATE.replace("/*STYLE*/", STYLE).replace("/*SCRIPT*/", SCRIPT);
    let (before, after) = page.split_once("/*DATA*/").expect("the template has a place for it");
    let write = || -> io::Result<()> {
        let mut out = BufWriter::new(File::create(path)?);
        out.write_all(before.as_bytes())?;
        data.serialize(&mut Serializer::with_formatter(&mut out, WithoutTags))?;
        out.write_all(after.as_bytes())?;
        out.flush()
    };
    write().with_context(|| format!("cannot write {}", path.display()))
}
