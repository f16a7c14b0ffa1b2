//! The report as text: a table, then each failure.

use comfy_table::{CellAlignment, ColumnConstraint, Table, Width, presets};
use indicatif::HumanCount;
use jobtree_engines::{Coverage, Trace};
use jobtree_harness::Memory;
use jobtree_harness::report::{Bound, CutShort, Description, Failed, Met, Report, Row, Verdict};
use jobtree_spec::Law;

/// How many of a row's scenarios that were cut short, or too large, are named.
const MAX_NAMED: usize = 5;

pub fn list(checks: &[Description]) -> String {
    let mut table = table(&["check", "subject", "engine", "memory", "laws", "covers"]);
    for Description { name, subject, engine, memory, laws, about } in checks {
        let memory = memory.map_or(String::new(), Memory::name);
        table.add_row([name, &subject.name(), &engine.name(), &memory, &law_ranges(laws), about]);
    }
    table.trim_fmt() + "\n"
}

pub fn report(report: &Report) -> String {
    let rows = &report.checks;
    let mut sections: Vec<_> =
        rows.iter().filter(|row| !row.each.is_empty()).map(table_of_scenarios).collect();
    sections.push(table_of_checks(rows));
    for row in rows {
        let reasons = row
            .cut_short
            .iter()
            .map(|CutShort { scenario, reason }| format!("{scenario}: {reason}"));
        sections.extend(named("CUT SHORT", row, reasons));
        sections.extend(named("ONLY BOUNDED", row, row.too_large.iter().cloned()));
        sections.extend(row.failure.as_ref().map(|failed| failure(row, failed)));
    }
    sections.push(summary(report));
    escape_controls(&sections.join("\n\n")) + "\n"
}

/// A merged report's text comes from files, and must not send control codes to the terminal.
fn escape_controls(text: &str) -> String {
    let mut escaped = String::new();
    for letter in text.chars() {
        match letter.is_control() && !matches!(letter, '\n' | '\t') {
            true => escaped.extend(letter.escape_default()),
            false => escaped.push(letter),
        }
    }
    escaped
}

fn table(header: &[&str]) -> Table {
    let mut table = Table::new();
    table.load_preset(presets::NOTHING).set_header(header);
    for (column, &name) in table.column_iter_mut().zip(header) {
        column.set_padding((0, 2));
        let wrap_at = |width| ColumnConstraint::UpperBoundary(Width::Fixed(width));
        match name {
            "scenarios" | "states" | "executions" | "time" => {
                column.set_cell_alignment(CellAlignment::Right)
            }
            "laws" => _ = column.set_constraint(wrap_at(26)),
            "covers" => _ = column.set_constraint(wrap_at(60)),
            _ => {}
        }
    }
    table
}

fn table_of_checks(rows: &[Row]) -> String {
    let mut table = table(&[
        "check",
        "result",
        "laws",
        "engine",
        "scenarios",
        "states",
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
            law_ranges(row.applied.as_ref().unwrap_or(&row.check.laws)),
            row.check.engine.name(),
            HumanCount(row.scenarios as u64).to_string(),
            states(row.met),
            HumanCount(row.executions).to_string(),
            format!("{:.1} s", row.seconds),
            [coverage(row)].into_iter().chain(what_it_met(row)).collect::<Vec<_>>().join("\n"),
        ]);
    }
    table.trim_fmt()
}

fn table_of_scenarios(row: &Row) -> String {
    let mut table = table(&["states", "executions", "time", "coverage", &row.check.name]);
    for case in &row.each {
        table.add_row([
            states(case.met),
            HumanCount(case.executions).to_string(),
            format!("{:.3} s", case.seconds),
            case.coverage.as_ref().map_or("FAILED".to_owned(), ToString::to_string),
            case.scenario.clone(),
        ]);
    }
    table.trim_fmt()
}

fn states(met: Met) -> String {
    if met.states == 0 { String::new() } else { HumanCount(met.states).to_string() }
}

/// Lines on how many of a row's scenarios were frozen, and how many count as checks of weak memory.
fn what_it_met(row: &Row) -> impl Iterator<Item = String> {
    let Met { frozen, read_stale, cannot_read_stale, .. } = row.met;
    let rest = (row.scenarios as u64).saturating_sub(read_stale.saturating_add(cannot_read_stale));
    let counts =
        [("read in", read_stale), ("impossible in", cannot_read_stale), ("not met in", rest)];
    let counts = counts.iter().filter(|(_, count)| *count > 0);
    let counts: Vec<_> =
        counts.map(|(how, count)| format!("{how} {}", HumanCount(*count))).collect();
    let is_weak = row.check.memory == Some(Memory::Rc11) && row.failure.is_none();
    let stale = is_weak.then(|| format!("stale values: {}", counts.join(", ")));
    let frozen = (frozen > 0).then(|| format!("threads frozen in {}", HumanCount(frozen)));
    stale.into_iter().chain(frozen)
}

/// A row's coverages, weakest first, each with its share of the executions. A count of scenarios
/// alone would flatter, as those that can be searched exhaustively are the small ones.
fn coverage(row: &Row) -> String {
    match &row.bounds[..] {
        _ if row.failure.is_some() => "stopped at the failure".to_owned(),
        [only] if row.unrun == 0 => only.coverage.to_string(),
        mixed => {
            let line = |Bound { coverage, scenarios, executions }: &Bound| {
                let share =
                    executions.map(|part| 100.0 * part as f64 / row.executions.max(1) as f64);
                let share = share.map(|share| format!(", with {share:.0}% of the executions"));
                format!("{coverage} ({scenarios}{})", share.unwrap_or_default())
            };
            let unrun = (row.unrun > 0).then(|| format!("not run ({})", row.unrun));
            unrun.into_iter().chain(mixed.iter().rev().map(line)).collect::<Vec<_>>().join("\n")
        }
    }
}

/// Joins consecutive ids, as in `JOB-1..4 JOB-7 CAN-2`.
fn law_ranges(laws: &[String]) -> String {
    fn parts(id: &str) -> Option<(&str, u64)> {
        let (group, number) = id.split_once('-')?;
        Some((group, number.parse::<u32>().ok()?.into()))
    }
    let follows = |a: &String, b: &String| {
        parts(a).is_some_and(|(group, number)| parts(b) == Some((group, number + 1)))
    };
    let range = |run: &[String]| match run {
        [first, .., last] => format!("{first}..{}", parts(last).expect("it follows one").1),
        _ => run[0].clone(),
    };
    laws.chunk_by(follows).map(range).collect::<Vec<_>>().join(" ")
}

/// A section that names the first of some scenarios, if there are any.
fn named(title: &str, row: &Row, lines: impl ExactSizeIterator<Item = String>) -> Option<String> {
    let count = lines.len();
    let mut text = format!("{title} {}", row.check.name);
    text.extend(lines.take(MAX_NAMED).map(|line| format!("\n  {line}")));
    if count > MAX_NAMED {
        text += &format!("\n  and {} more, which --json lists", count - MAX_NAMED);
    }
    (count > 0).then_some(text)
}

fn failure(row: &Row, failure: &Failed) -> String {
    let field = |label: &str, text: &str| {
        format!("\n  {label:10}{}", text.trim_end().replace('\n', "\n            "))
    };
    let mut text = format!("FAILED {}", row.check.name);
    if let Some(id) = &failure.law {
        text += &field("law", &format!("{id} {}", Law::from_id(id).map_or("", Law::name)));
    }
    text += &field("seen", &failure.message);
    text += &field("scenario", &failure.scenario);
    text += &field("replay", &format!("jobtree verify --replay {}", failure.token));
    let trace: Trace = failure.trace.iter().map(|it| (it.thread.into(), it.text.clone())).collect();
    format!("{text}\n\n{trace}").trim_end().to_owned()
}

/// A line on the scenarios that held but were not searched exhaustively, if there are any.
fn not_exhaustive(rows: &[Row]) -> String {
    let scenarios = |is_counted: fn(&Coverage) -> bool| {
        let bounds = rows.iter().flat_map(|row| &row.bounds).filter(|it| is_counted(&it.coverage));
        bounds.map(|bound| bound.scenarios as u64).fold(0, u64::saturating_add)
    };
    let bounded = scenarios(|coverage| matches!(coverage, Coverage::Bounded(_)));
    let sampled = scenarios(|coverage| matches!(coverage, Coverage::Sampled(_)));
    if (bounded, sampled) == (0, 0) {
        return String::new();
    }
    let [bounded, sampled, all] = [bounded, sampled, scenarios(|_| true)].map(HumanCount);
    format!("Not exhaustive: {bounded} bounded and {sampled} sampled, of {all} scenarios\n")
}

fn summary(report: &Report) -> String {
    let rows = &report.checks;
    let count = |verdict| rows.iter().filter(|row| row.verdict() == verdict).count();
    let total =
        |part: fn(&Row) -> u64| HumanCount(rows.iter().map(part).fold(0, u64::saturating_add));
    let states = total(|row| row.met.states);
    let states = if states.0 == 0 { String::new() } else { format!("{states} states and ") };
    let mut text = not_exhaustive(rows);
    text += &format!(
        "{} ok, {} failed, {} cut short; {states}{} executions in {:.1} s ({} tier{})",
        count(Verdict::Holds),
        count(Verdict::Violated),
        count(Verdict::CutShort),
        total(|row| row.executions),
        report.seconds,
        report.tier.name(),
        report.shard.map(|shard| format!(", shard {shard}")).unwrap_or_default(),
    );
    if !report.complete {
        let unrun = total(|row| row.unrun as u64);
        text += &format!("\nINCOMPLETE: interrupted, with {unrun} scenarios still to run");
    }
    text
}
