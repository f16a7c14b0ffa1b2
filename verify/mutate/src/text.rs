//! The report as text: a table, then whatever needs a second look.

use std::time::Duration;

use comfy_table::{CellAlignment, ColumnConstraint, Table, Width, presets};
use indicatif::HumanCount;

use super::mutant::{Kind, Mutant};
use super::tester::{Catch, Finding, Outcome};
use super::trial::Failure;

/// How many characters of a fault's message the table shows.
const FAULT_WIDTH: usize = 48;

pub fn list(mutants: &[&Mutant]) -> String {
    let mut table = table(&["mutant", "kind", "expected", "what is wrong"]);
    for Mutant { name, kind, about, expected, .. } in mutants {
        table.add_row([name, kind.name(), &expected.join("\n"), about]);
    }
    table.trim_fmt() + "\n"
}

pub fn report(findings: &[Finding<'_>], elapsed: Duration) -> String {
    let mut table = table(&["mutant", "kind", "caught by", "tier", "executions", "law or fault"]);
    for finding in findings {
        let mut row = vec![finding.mutant.name.clone(), finding.mutant.kind.name().to_owned()];
        match &finding.catch {
            None => row.push(match finding.outcome() {
                Outcome::Argued => "(argued)".to_owned(),
                outcome => outcome.name().to_uppercase(),
            }),
            Some(Catch { check, tier, failure, executions }) => row.extend([
                check.clone(),
                tier.name().to_owned(),
                HumanCount(*executions).to_string(),
                law_or_fault(failure),
            ]),
        }
        table.add_row(row);
    }
    let mut sections = vec![table.trim_fmt()];
    sections.extend(findings.iter().filter_map(remarks));
    let totals = [Kind::Defect, Kind::Ordering].map(|kind| total(findings, kind));
    let totals: String = totals.into_iter().flatten().collect();
    sections.push(format!("{totals}in {:.1} s", elapsed.as_secs_f64()));
    sections.join("\n\n") + "\n"
}

fn total(findings: &[Finding<'_>], kind: Kind) -> Option<String> {
    let of_kind = || findings.iter().filter(|finding| finding.mutant.kind == kind);
    let count = |outcome| of_kind().filter(|finding| finding.outcome() == outcome).count();
    let (all, caught) = (of_kind().count(), count(Outcome::Caught));
    let argued = match count(Outcome::Argued) {
        0 => String::new(),
        argued => format!(" and {argued} argued"),
    };
    (all > 0).then(|| format!("{}s: {caught} of {all} caught{argued}; ", kind.name()))
}

pub fn table(header: &[&str]) -> Table {
    let mut table = Table::new();
    table.load_preset(presets::NOTHING).set_header(header);
    for (column, &name) in table.column_iter_mut().zip(header) {
        column.set_padding((0, 2));
        match name {
            "executions" => column.set_cell_alignment(CellAlignment::Right),
            "what is wrong" => {
                column.set_constraint(ColumnConstraint::UpperBoundary(Width::Fixed(60)));
            }
            _ => {}
        }
    }
    table
}

fn law_or_fault(failure: &Failure) -> String {
    let line = failure.law.as_deref().or(failure.message.lines().next()).unwrap_or_default();
    match line.char_indices().nth(FAULT_WIDTH) {
        Some((cut, _)) => format!("{}…", line[..cut].trim_end()),
        None => line.to_owned(),
    }
}

/// What to say under the table. There is nothing if an expected check caught the mutant, and every
/// check that was tried gave a verdict.
fn remarks(finding: &Finding<'_>) -> Option<String> {
    let Mutant { name, about, expected, argument, .. } = finding.mutant;
    let is_as_expected = finding.catch.as_ref().is_some_and(|it| expected.contains(&it.check));
    let mut lines = Vec::new();
    match (argument, finding.outcome()) {
        (Some(argument), Outcome::Argued) => lines.push(format!("argued: {argument}")),
        (Some(_), Outcome::Caught) => lines.push("caught, so it needs no argument".to_owned()),
        (_, Outcome::Unreached) => lines.push("no check that was tried runs this code".to_owned()),
        _ if is_as_expected => {}
        _ if expected.is_empty() => lines.push("no check is expected to catch it".to_owned()),
        _ => lines.push(format!("not caught by {}", expected.join(" or "))),
    }
    for (check, tier, reason) in &finding.undecided {
        lines.push(format!("the {} tier of {check} {reason}", tier.name()));
    }
    (!lines.is_empty()).then(|| format!("{name}: {about}\n  {}", lines.join("\n  ")))
}
