//! The report as text: a table, then each failure.

use comfy_table::{CellAlignment, ColumnConstraint, Table, Width, presets};
use indicatif::HumanCount;
use jobtree_engines::Failure;
use jobtree_spec::Law;

use super::Check;
use super::outcome::{Outcome, Row, Verdict};

/// How many of a row's scenarios that were cut short are named.
const NAMED: usize = 5;

pub fn list(checks: &[&Check]) -> String {
    let mut table = table(&["check", "subject", "engine", "laws", "covers"]);
    for Check { name, subject, engine, laws, about, .. } in checks {
        table.add_row([name, &subject.name(), &engine.name(), &law_ranges(laws), about]);
    }
    table.trim_fmt() + "\n"
}

pub fn report(outcome: &Outcome<'_>, each: bool) -> String {
    let mut sections = Vec::new();
    if each {
        sections.extend(outcome.rows.iter().map(scenarios));
    }
    sections.push(checks(&outcome.rows));
    for row in &outcome.rows {
        sections.extend(cut_short(row));
        sections.extend(
            row.failure().map(|(scenario, failed)| failure(outcome, row, scenario, failed)),
        );
    }
    sections.push(summary(outcome));
    sections.join("\n\n") + "\n"
}

fn table(header: &[&str]) -> Table {
    let mut table = Table::new();
    table.load_preset(presets::NOTHING).set_header(header);
    for (column, &name) in table.column_iter_mut().zip(header) {
        column.set_padding((0, 2));
        let wrap_at = |width| ColumnConstraint::UpperBoundary(Width::Fixed(width));
        match name {
            "scenarios" | "executions" | "time" => column.set_cell_alignment(CellAlignment::Right),
            "laws" => _ = column.set_constraint(wrap_at(26)),
            "covers" => _ = column.set_constraint(wrap_at(60)),
            _ => {}
        }
    }
    table
}

fn checks(rows: &[Row<'_>]) -> String {
    let mut table = table(&[
        "check",
        "result",
        "laws",
        "engine",
        "scenarios",
        "executions",
        "time",
        "coverage",
    ]);
    for row in rows {
        let result = match row.verdict() {
            Verdict::Holds => "ok",
            Verdict::CutShort => "CUT SHORT",
            Verdict::Violated => "FAILED",
        };
        table.add_row([
            row.check.name.clone(),
            result.to_owned(),
            law_ranges(&row.check.laws),
            row.check.engine.name(),
            HumanCount(row.finished.len() as u64).to_string(),
            HumanCount(row.executions()).to_string(),
            format!("{:.1} s", row.time().as_secs_f64()),
            coverage(row),
        ]);
    }
    table.trim_fmt()
}

fn scenarios(row: &Row<'_>) -> String {
    let mut table = table(&["executions", "time", "coverage", &row.check.name]);
    for case in &row.finished {
        table.add_row([
            HumanCount(case.report.executions).to_string(),
            format!("{:.3} s", case.time.as_secs_f64()),
            case.report.result.as_ref().map_or("FAILED".to_owned(), ToString::to_string),
            case.scenario.clone(),
        ]);
    }
    table.trim_fmt()
}

fn coverage(row: &Row<'_>) -> String {
    match &row.coverages()[..] {
        _ if row.verdict() == Verdict::Violated => "stopped at the failure".to_owned(),
        [(only, _)] => only.to_string(),
        mixed => {
            let lines = mixed.iter().map(|(coverage, count)| format!("{coverage} ({count})"));
            lines.collect::<Vec<_>>().join("\n")
        }
    }
}

/// `JOB-1..4 JOB-7 CAN-2`
fn law_ranges(laws: &[Law]) -> String {
    let parts = |law: &Law| {
        let (group, number) = law.id().split_once('-').expect("an id has a dash");
        (group, number.parse::<u32>().expect("an id ends in a number"))
    };
    let follows = |a: &Law, b: &Law| parts(b) == (parts(a).0, parts(a).1 + 1);
    let range = |run: &[Law]| match run {
        [first, .., last] => format!("{first}..{}", parts(last).1),
        _ => run[0].to_string(),
    };
    laws.chunk_by(follows).map(range).collect::<Vec<_>>().join(" ")
}

fn cut_short(row: &Row<'_>) -> Option<String> {
    let count = row.cut_short().count();
    let mut text = format!("CUT SHORT {}", row.check.name);
    for (scenario, reason) in row.cut_short().take(NAMED) {
        text += &format!("\n  {scenario}: {reason}");
    }
    if count > NAMED {
        text += &format!("\n  and {} more", count - NAMED);
    }
    (count > 0).then_some(text)
}

fn failure(outcome: &Outcome<'_>, row: &Row<'_>, scenario: &str, failure: &Failure) -> String {
    let field = |label: &str, text: &str| {
        format!("\n  {label:10}{}", text.trim_end().replace('\n', "\n            "))
    };
    let mut text = format!("FAILED {}", row.check.name);
    if let Some(id) = failure.violation.law {
        text += &field("law", &format!("{id} {}", Law::from_id(id).map_or("", Law::name)));
    }
    text += &field("seen", &failure.violation.message);
    text += &field("scenario", scenario);
    let token = outcome.token(row, scenario, failure);
    text += &field("replay", &format!("jobtree verify --replay {token}"));
    format!("{text}\n\n{}", failure.trace).trim_end().to_owned()
}

fn summary(outcome: &Outcome<'_>) -> String {
    let count = |verdict| outcome.rows.iter().filter(|row| row.verdict() == verdict).count();
    let shard = outcome.shard.map(|shard| format!(", shard {}/{}", shard.index, shard.count));
    format!(
        "{} ok, {} failed, {} cut short; {} executions in {:.1} s ({} tier{})",
        count(Verdict::Holds),
        count(Verdict::Violated),
        count(Verdict::CutShort),
        HumanCount(outcome.rows.iter().map(Row::executions).sum()),
        outcome.elapsed.as_secs_f64(),
        outcome.tier.name(),
        shard.unwrap_or_default(),
    )
}
