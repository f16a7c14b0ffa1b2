//! Reports for a terminal.

use std::fmt::{self, Display, Formatter, Write};

use jobtree_spec::explore::{NEVER_FINISHES, Outcome};

use super::hang::Chain;
use super::report::{Answer, ImpossibleLine, Report, Summary};
use super::story::{Remark, Story};

/// The most items of one list that are written out.
const MAX_ITEMS: usize = 60;
/// The most characters of one line or exception that are written out.
const MAX_WIDTH: usize = 2_000;
/// The deepest indentation in a chain of waits.
const MAX_DEPTH: usize = 12;

/// A report as text, with the number of its outcomes to write out.
pub struct Text<'a>(pub &'a Report, pub usize);

/// A program's own text. It is shown with control characters escaped, and shortened if it is long.
struct Plain<'a>(&'a str);

impl Display for Plain<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let mut characters = self.0.chars();
        characters.by_ref().take(MAX_WIDTH).try_for_each(|c| match c {
            c if c.is_control() && c != '\t' => write!(f, "{}", c.escape_default()),
            c => f.write_char(c),
        })?;
        match characters.as_str().len() {
            0 => Ok(()),
            more => write!(f, "… and {}, which --json has", counted(more, "more byte")),
        }
    }
}

impl Display for Remark {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let line = self.line.map(|line| format!("line {line}")).unwrap_or_default();
        write!(f, "{line:<9}{}", Plain(&self.text))?;
        self.law.iter().try_for_each(|law| write!(f, "  [{}]", law.id()))
    }
}

fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// Writes a heading and its items, unless there are none.
fn section<T>(
    f: &mut Formatter<'_>,
    heading: &str,
    items: impl IntoIterator<Item = T>,
    mut write: impl FnMut(&mut Formatter<'_>, T) -> fmt::Result,
) -> fmt::Result {
    let mut items = items.into_iter().peekable();
    if items.peek().is_none() {
        return Ok(());
    }
    writeln!(f, "{heading}")?;
    let indent = " ".repeat(heading.len() - heading.trim_start().len() + 2);
    for item in items.by_ref().take(MAX_ITEMS) {
        f.write_str(&indent)?;
        write(f, item)?;
        writeln!(f)?;
    }
    match items.count() {
        0 => Ok(()),
        more => writeln!(f, "{indent}… and {more} more, which --json has"),
    }
}

impl Display for Text<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let &Text(report, show) = self;
        let total = report.outcomes.len();
        writeln!(f, "{}", headline(report))?;
        if let Some(Answer { first_impossible_line: Some(line), .. }) = &report.answer {
            write_impossible(f, line)?;
        }
        if let Some(summary) = report.summary.as_ref().filter(|_| total > 0) {
            write_summary(f, summary, total, report.complete)?;
        }
        report.notes.iter().try_for_each(|note| writeln!(f, "\nNote: {note}"))?;
        for (number, listed) in (1..).zip(report.outcomes.iter().take(show)) {
            match report.answer {
                None => writeln!(f, "\nOutcome {number}: {}", ending(&listed.outcome))?,
                Some(_) => writeln!(f, "\nOne way: {}", ending(&listed.outcome))?,
            }
            write_outcome(f, &listed.outcome)?;
            match &listed.explanation {
                Some(story) => write!(f, "{story}")?,
                None => writeln!(f, "  It is too long to explain within the limits.")?,
            }
            if let Some(schedule) = listed.replay.as_ref().filter(|it| it.len() <= MAX_WIDTH) {
                writeln!(
                    f,
                    "  To see it again, give `jobtree run` the same --kotlin, and --replay {schedule}"
                )?;
            }
        }
        if total > show {
            let rest = counted(total - show, "more outcome");
            writeln!(f, "\n… and {rest}. --show N explains more, and --json lists all.")?;
        }
        Ok(())
    }
}

/// The answer in one sentence.
pub(super) fn headline(report: &Report) -> String {
    let unit = if report.search.is_some() { "execution" } else { "state" };
    let (outcomes, states) =
        (counted(report.outcomes.len(), "outcome"), counted(report.states, unit));
    match (&report.incomplete_because, report.answer.as_ref().map(|answer| answer.possible)) {
        (Some(why), None) if report.search.is_some() => {
            format!("Sampled: {why}. {outcomes} found in {states}; there may be more.")
        }
        (Some(why), None) => {
            format!("Incomplete: {why}. {outcomes} found in {states}; there may be more.")
        }
        (Some(why), Some(_)) => {
            format!(
                "Incomplete: {why}. No way to this output was found in {states}; there may be one."
            )
        }
        (None, None) => format!("{outcomes}, from a complete search of {states}."),
        (None, Some(Some(true))) => "This output is possible.".to_owned(),
        (None, Some(_)) => "This output is impossible.".to_owned(),
    }
}

fn write_impossible(f: &mut Formatter<'_>, line: &ImpossibleLine) -> fmt::Result {
    let before = match line.number - 1 {
        0 => "at the start".to_owned(),
        lines => format!("after its first {}", counted(lines, "line")),
    };
    match &line.text {
        Some(text) => {
            writeln!(f, "\nLine {} cannot come {before}:\n  | {}", line.number, Plain(text))?
        }
        None => writeln!(f, "\nThe program cannot stop printing {before}.")?,
    }
    section(f, "What can come there:", &line.instead, |f, line| write!(f, "| {}", Plain(line)))?;
    if line.can_end {
        writeln!(f, "The output can end there.")?;
    }
    let Some(text) = line.text.as_deref().map(str::trim) else { return Ok(()) };
    if line.instead.iter().any(|other| other.split_whitespace().eq(text.split_whitespace())) {
        writeln!(f, "The line differs from one of these only in its white space.")?;
    } else if text.is_empty() {
        writeln!(f, "The line is blank. A blank line in the file counts as one that is printed.")?;
    }
    Ok(())
}

fn write_summary(
    f: &mut Formatter<'_>,
    summary: &Summary,
    total: usize,
    complete: bool,
) -> fmt::Result {
    writeln!(f)?;
    let always = if complete { "Always printed:" } else { "Printed in every outcome found:" };
    section(f, always, &summary.always, |f, line| write!(f, "| {}", Plain(line)))?;
    section(f, "Sometimes printed:", &summary.sometimes, |f, (line, count)| {
        write!(f, "| {}   (in {count} of {total})", Plain(line))
    })?;
    let can = |count| match count {
        0 if complete => "no".to_owned(),
        0 => "not in the outcomes found".to_owned(),
        _ if count == total && complete => "yes, always".to_owned(),
        _ => format!("yes, in {count} of {total}"),
    };
    writeln!(f, "Can crash: {}", can(summary.crashes))?;
    writeln!(f, "Can hang: {}", can(summary.hangs))?;
    if summary.uncaught > 0 {
        writeln!(
            f,
            "Can leave an exception to the uncaught-exception handler: {}",
            can(summary.uncaught)
        )?;
    }
    Ok(())
}

pub(super) fn ending(outcome: &Outcome) -> &'static str {
    match outcome.exit {
        0 => "main returns",
        NEVER_FINISHES => "it never finishes",
        _ => "main throws",
    }
}

fn write_outcome(f: &mut Formatter<'_>, outcome: &Outcome) -> fmt::Result {
    if outcome.stdout.is_empty() {
        writeln!(f, "  No output.")?;
    }
    section(f, "  Output:", &outcome.stdout, |f, line| write!(f, "| {}", Plain(line)))?;
    section(f, "  Uncaught:", &outcome.uncaught, |f, exception| Plain(exception).fmt(f))
}

fn write_link(f: &mut Formatter<'_>, depth: usize, remark: &Remark) -> fmt::Result {
    Remark { text: "  ".repeat(depth.min(MAX_DEPTH)) + &remark.text, ..*remark }.fmt(f)
}

impl Display for Chain {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "The program never finishes. Nothing can run, and main waits:")?;
        for link in &self.waits {
            write!(f, "\n  ")?;
            write_link(f, link.depth, &link.remark())?;
        }
        if self.omitted > 0 {
            write!(f, "\n  … and {} more", self.omitted)?;
        }
        Ok(())
    }
}

impl Display for Story {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        section(f, "  Warnings:", &self.warnings, |f, warning| warning.remark.fmt(f))?;
        section(f, "  Why it never finishes:", &self.waits, |f, link| {
            write_link(f, link.depth, &link.remark)
        })?;
        for route in self.exceptions.iter().take(MAX_ITEMS) {
            let heading = format!("  {} is {}:", Plain(&route.exception), route.fate.words());
            section(f, &heading, &route.route, |f, remark| remark.fmt(f))?;
        }
        if let Some(more @ 1..) = self.exceptions.len().checked_sub(MAX_ITEMS) {
            writeln!(f, "  … and {}, which --json has", counted(more, "more exception"))?;
        }
        section(f, "  Who cancelled whom:", &self.cancellations, |f, remark| remark.fmt(f))?;
        let moments = self.schedule.iter().filter(|moment| !moment.minor);
        section(f, "  Schedule:", moments, |f, moment| {
            write!(f, "{:<10}{}", moment.thread, moment.remark)
        })
    }
}
