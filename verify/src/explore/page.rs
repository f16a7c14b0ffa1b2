//! A report as one self-contained page.

use std::collections::BTreeMap;

use jobtree_spec::Law;
use serde_json::json;

use super::report::Report;
use super::text;
use crate::kotlin::Source;

const TEMPLATE: &str = include_str!("page/page.html");
const STYLE: &str = include_str!("page/page.css");
const SCRIPT: &str = include_str!("page/page.js");

/// The page for the first `show` outcomes.
///
/// All of the user's text goes in as JSON, and the script puts it into text nodes only.
pub(super) fn render(report: &Report, source: &Source, show: usize) -> String {
    let shown = &report.outcomes[..show.min(report.outcomes.len())];
    let laws: BTreeMap<_, _> = Law::ALL.iter().map(|law| (law.id(), law.name())).collect();
    let data = json!({
        "file": source.name,
        "source": source.text,
        "headline": text::headline(report),
        "complete": report.complete,
        "total": report.outcomes.len(),
        "summary": report.summary,
        "answer": report.answer,
        "notes": report.notes,
        "outcomes": shown,
        "endings": shown.iter().map(|listed| text::ending(&listed.outcome)).collect::<Vec<_>>(),
        "laws": laws,
    });
    // With no `<`, nothing in the data can end its element or open a comment.
    let data = data.to_string().replace('<', "\\u003c");
    TEMPLATE.replace("/*STYLE*/", STYLE).replace("/*SCRIPT*/", SCRIPT).replace("/*DATA*/", &data)
}
