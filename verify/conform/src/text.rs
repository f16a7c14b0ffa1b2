//! A report as text.

use std::fmt::{self, Display, Formatter};

use jobtree_spec::protocol::Task;

use super::report::json_name;
use super::{Finding, LawResult, Problem, Report};

impl Display for Report {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        for finding in self.findings.iter().filter(|it| it.deviation.is_none()) {
            writeln!(f, "{finding}")?;
        }
        writeln!(f, "{}, held to the {} laws\n", self.runtime, json_name(self.level))?;
        table(self, f)?;
        writeln!(f, "(fired: the generated scenarios that applied the law, and agreed)\n")?;
        summary(self, f)
    }
}

/// The last column of a law's row: why the law is unsupported, or which deviations cover it.
pub fn note(report: &Report, law: &LawResult) -> String {
    let own = report.findings.iter().filter(|it| it.law == Some(law.id));
    let mut names: Vec<_> = own.filter_map(|it| it.deviation.as_deref()).collect();
    names.dedup();
    match &law.reason {
        Some(reason) => reason.clone(),
        None if names.is_empty() => String::new(),
        None => format!("declared: {}", names.join(", ")),
    }
}

fn table(report: &Report, f: &mut Formatter<'_>) -> fmt::Result {
    let mut rows = vec![["law", "", "verdict", "litmus", "fired", "failed", ""].map(String::from)];
    for law in &report.laws {
        let [litmus, fired, failed] = [law.litmus, law.fired, law.disagreements + law.declared]
            .map(|count| if count > 0 { count.to_string() } else { String::new() });
        let verdict = json_name(law.verdict);
        rows.push([
            law.id.into(),
            law.name.into(),
            verdict,
            litmus,
            fired,
            failed,
            note(report, law),
        ]);
    }
    let aligned = |(column, cell): (usize, &String)| {
        let width = rows.iter().map(|row| row[column].len()).max().unwrap_or(0);
        let is_count = (3..6).contains(&column);
        if is_count { format!("{cell:>width$}  ") } else { format!("{cell:width$}  ") }
    };
    rows.iter().try_for_each(|row| {
        writeln!(f, "{}", String::from_iter(row.iter().enumerate().map(aligned)).trim_end())
    })
}

fn summary(report: &Report, f: &mut Formatter<'_>) -> fmt::Result {
    let Report { litmus, programs, races, rounds, contested, seed, seconds, .. } = report;
    let queues = if report.queues { ", with queues" } else { "" };
    let shard = report.shard.as_ref().map_or(String::new(), |it| format!(", shard {it}"));
    writeln!(
        f,
        "Ran {litmus} litmus scenarios, {programs} programs and {races} races in {seconds:.1} s (seed {seed}{queues}{shard})."
    )?;
    if report.program_seconds > 0.0 && *programs > 0 {
        writeln!(f, "Programs ran at {:.0} a second.", *programs as f64 / report.program_seconds)?;
    }
    if *rounds > 0 {
        let attach = json_name(report.attach);
        writeln!(
            f,
            "Races had {rounds} rounds, held to {attach} attach; {contested} went more than one way."
        )?;
    }
    if report.undecided > 0 {
        writeln!(f, "Undecided, as the spec's search reached its limit: {}.", report.undecided)?;
    }
    if report.declared > 0 {
        writeln!(f, "Failed by a declared deviation: {}.", report.declared)?;
    }
    if !report.unseen_deviations.is_empty() {
        writeln!(f, "Declared, but not seen to differ: {}.", report.unseen_deviations.join(", "))?;
    }
    if let Some(why) = &report.cut_short {
        writeln!(f, "The run was cut short: {why}.")?;
    }
    let shown = report.findings.iter().filter(|it| it.deviation.is_none()).count();
    match report.disagreements {
        0 if report.passed && *litmus > 0 => writeln!(f, "It conforms."),
        0 => writeln!(f, "No disagreement so far."),
        count => writeln!(
            f,
            "Disagreements: {count}, with {shown} shown. `jobtree laws ID` prints a law."
        ),
    }
}

fn title(finding: &Finding) -> String {
    match (finding.problem, finding.law) {
        (Problem::Disagreement, Some(law)) => format!("{law} differs: {}", finding.name),
        (problem, Some(law)) => format!("{}: {} ({law})", json_name(problem), finding.name),
        (problem, None) => format!("{}: {}", json_name(problem), finding.name),
    }
}

impl Display for Finding {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        writeln!(f, "== {}\n{}", title(self), self.message)?;
        if self.problem == Problem::Disagreement {
            writeln!(f, "\n{}", self.kotlin)?;
            let agreed = self.expected.iter().zip(&self.seen).take_while(|(a, b)| a == b).count();
            for (heading, lines) in [("Expected", &self.expected), ("Seen", &self.seen)] {
                writeln!(f, "{heading}:")?;
                for (index, line) in lines.iter().enumerate() {
                    let is_marked = index == agreed && matches!(self.scenario, Task::Program(_));
                    writeln!(f, "{} {line}", if is_marked { "  >" } else { "   " })?;
                }
            }
        }
        self.saved.iter().try_for_each(|path| writeln!(f, "Saved as {}", path.display()))
    }
}
