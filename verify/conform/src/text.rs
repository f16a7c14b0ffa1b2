//! A report as text.

use std::fmt::{self, Display, Formatter};

use comfy_table::{CellAlignment, Table, presets};
use jobtree_spec::protocol::Task;

use super::report::word;
use super::{Finding, LawResult, Problem, Report};

impl Display for Report {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        for finding in self.findings.iter().filter(|it| it.deviation.is_none()) {
            writeln!(f, "{finding}")?;
        }
        writeln!(f, "{}, held to the {} laws\n", self.runtime, word(self.level))?;
        let mut table = Table::new();
        table.load_preset(presets::NOTHING);
        table.set_header(["law", "", "verdict", "litmus", "fired", "failed", ""]);
        for law in &self.laws {
            let counts = [law.litmus, law.fired, law.disagreements + law.declared];
            let counts = counts.map(|it| if it > 0 { it.to_string() } else { String::new() });
            let words = [law.id.to_owned(), law.name.to_owned(), word(law.verdict)];
            table.add_row(words.into_iter().chain(counts).chain([self.note(law)]));
        }
        for (index, column) in table.column_iter_mut().enumerate() {
            column.set_padding((0, 2));
            if (3..6).contains(&index) {
                column.set_cell_alignment(CellAlignment::Right);
            }
        }
        writeln!(f, "{}", table.trim_fmt())?;
        writeln!(f, "(fired: the generated scenarios that applied the law, and agreed)\n")?;
        self.summary(f)
    }
}

impl Report {
    /// Why a law is unsupported, or the deviations that cover it.
    pub(super) fn note(&self, law: &LawResult) -> String {
        let own = self.findings.iter().filter(|it| it.law == Some(law.id));
        let mut names: Vec<_> = own.filter_map(|it| it.deviation.as_deref()).collect();
        names.dedup();
        match &law.reason {
            Some(reason) => reason.clone(),
            None if names.is_empty() => String::new(),
            None => format!("declared: {}", names.join(", ")),
        }
    }

    fn summary(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Report { litmus, programs, races, rounds, contested, seed, seconds, .. } = self;
        let shard = self.shard.as_ref().map_or(String::new(), |it| format!(", shard {it}"));
        writeln!(
            f,
            "Ran {litmus} litmus scenarios, {programs} programs and {races} races in {seconds:.1} s (seed {seed}{shard})."
        )?;
        if self.program_seconds > 0.0 && *programs > 0 {
            writeln!(
                f,
                "Programs ran at {:.0} a second.",
                *programs as f64 / self.program_seconds
            )?;
        }
        if *rounds > 0 {
            let attach = word(self.attach);
            writeln!(
                f,
                "Races had {rounds} rounds, held to {attach} attach; {contested} went more than one way."
            )?;
        }
        if self.undecided > 0 {
            writeln!(f, "Undecided, as the spec's search reached its limit: {}.", self.undecided)?;
        }
        if self.declared > 0 {
            writeln!(f, "Failed by a declared deviation: {}.", self.declared)?;
        }
        if !self.unseen_deviations.is_empty() {
            writeln!(
                f,
                "Declared, but not seen to differ: {}.",
                self.unseen_deviations.join(", ")
            )?;
        }
        if let Some(why) = &self.cut_short {
            writeln!(f, "The run was cut short: {why}.")?;
        }
        let shown = self.findings.iter().filter(|it| it.deviation.is_none()).count();
        match self.disagreements {
            0 if self.passed && *litmus > 0 => writeln!(f, "It conforms."),
            0 => writeln!(f, "No disagreement so far."),
            count => writeln!(
                f,
                "Disagreements: {count}, with {shown} shown. `jobtree laws ID` prints a law."
            ),
        }
    }
}

impl Finding {
    pub(super) fn title(&self) -> String {
        match (self.problem, self.law) {
            (Problem::Disagreement, Some(law)) => format!("{law} differs: {}", self.name),
            (problem, Some(law)) => format!("{}: {} ({law})", word(problem), self.name),
            (problem, None) => format!("{}: {}", word(problem), self.name),
        }
    }
}

impl Display for Finding {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        writeln!(f, "== {}\n{}", self.title(), self.message)?;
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
