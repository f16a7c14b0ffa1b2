//! What `explore` found, ready to be written as text, JSON or a page.

use std::collections::{BTreeSet, HashSet};
use std::sync::Arc;

use indexmap::IndexMap;
use jobtree_eval::{Fault, Position};
use jobtree_spec::coroutine::Freedom;
use jobtree_spec::explore::{
    Divergence, Expected, Explorer, Limit, NEVER_FINISHES, Outcome, Race, Samples, Verdict,
};
use rustc_hash::FxBuildHasher;
use serde::Serialize;

use super::story::Story;
use jobtree_kotlin::Source;

/// The version of the JSON that a [`Report`] is written as.
pub const VERSION: u32 = 1;

/// The steps that go into random schedules, after a search that was cut short with no outcome, or with some.
const EFFORT_FOR_ANY_OUTCOME: u64 = 3_000_000;
const EFFORT_FOR_MORE_OUTCOMES: u64 = 50_000;
/// The most races that the notes name.
const MAX_RACES: usize = 10;

/// The whole answer.
#[derive(Debug, Serialize)]
pub struct Report {
    version: u32,
    /// Whether the question is settled.
    pub complete: bool,
    /// Why the question is not settled.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) incomplete_because: Option<String>,
    /// How many states were stored, or on real Kotlin how many executions were begun.
    pub states: usize,
    /// Which kind of search of real Kotlin it was, if any.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) search: Option<Search>,
    /// The answer to `--output`, if that was the question.
    #[serde(flatten)]
    pub(crate) answer: Option<Answer>,
    /// What the outcomes have in common, unless `--output` was the question.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) summary: Option<Summary>,
    /// Where the model's assumptions matter.
    pub notes: Vec<String>,
    /// The outcomes. Those that are explained come first.
    pub outcomes: Vec<Listed>,
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Search {
    Exhaustive,
    Sampled,
}

/// An outcome in a report.
#[derive(Debug, Serialize)]
pub struct Listed {
    /// The outcome.
    #[serde(flatten)]
    pub outcome: Outcome,
    /// How it comes about, if it is among those shown.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub explanation: Option<Box<Story>>,
    /// On real Kotlin, a schedule that gives it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub replay: Option<String>,
}

impl Listed {
    pub(crate) fn plain(outcome: Outcome) -> Listed {
        Listed { outcome, explanation: None, replay: None }
    }
}

/// Whether a given output is possible.
#[derive(Debug, Serialize)]
pub(crate) struct Answer {
    /// None if the search was cut short.
    pub possible: Option<bool>,
    /// Where it goes wrong, if it is impossible.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub first_impossible_line: Option<ImpossibleLine>,
}

impl Answer {
    pub const POSSIBLE: Answer = Answer { possible: Some(true), first_impossible_line: None };
    pub const UNKNOWN: Answer = Answer { possible: None, first_impossible_line: None };

    pub fn impossible(output: &str, Divergence { line, instead, can_end }: Divergence) -> Answer {
        let text = output.lines().nth(line).map(str::to_owned);
        let line = ImpossibleLine { number: line + 1, text, instead, can_end };
        Answer { possible: Some(false), first_impossible_line: Some(line) }
    }
}

/// The first line of an output that no schedule prints after the lines before it.
#[derive(Debug, Serialize)]
pub(crate) struct ImpossibleLine {
    /// Its number, from 1.
    pub number: usize,
    /// Its text. None if the output has ended there, and the program always prints more.
    pub text: Option<String>,
    /// Some lines that can come there.
    pub instead: BTreeSet<String>,
    /// Whether the program can print no more there.
    pub can_end: bool,
}

/// What holds across the outcomes.
#[derive(Debug, Serialize)]
pub(crate) struct Summary {
    /// The lines that are in every outcome.
    pub always: Vec<Arc<str>>,
    /// The other lines, each with the number of outcomes that have it.
    pub sometimes: Vec<(Arc<str>, usize)>,
    /// In how many outcomes main throws.
    pub crashes: usize,
    /// In how many the program never finishes.
    pub hangs: usize,
    /// In how many something reaches the last resort, which ends an Android app.
    pub uncaught: usize,
}

impl Summary {
    fn of(outcomes: &[Outcome]) -> Summary {
        // For each line: how many outcomes have it, and the index of the last one that does.
        let mut lines = IndexMap::<&Arc<str>, (usize, usize), FxBuildHasher>::default();
        for (index, outcome) in outcomes.iter().enumerate() {
            for line in &outcome.stdout {
                let (count, last) = lines.entry(line).or_insert((0, usize::MAX));
                *count += usize::from(std::mem::replace(last, index) != index);
            }
        }
        let lines = lines.into_iter().map(|(line, (count, _))| (line.clone(), count));
        let (always, sometimes): (Vec<_>, _) =
            lines.partition(|&(_, count)| count == outcomes.len());
        let count =
            |has: fn(&Outcome) -> bool| outcomes.iter().filter(|outcome| has(outcome)).count();
        Summary {
            always: always.into_iter().map(|(line, _)| line).collect(),
            sometimes,
            crashes: count(|outcome| outcome.exit == 1),
            hangs: count(|outcome| outcome.exit == NEVER_FINISHES),
            uncaught: count(|outcome| outcome.uncaught.len() > usize::from(outcome.exit == 1)),
        }
    }
}

impl Report {
    /// Lists every outcome, and explains up to `show` of them.
    pub fn of_all(explorer: &mut Explorer, source: &Source, show: usize) -> Result<Report, Fault> {
        let mut exploration = explorer.explore()?;
        let mut outcomes = std::mem::take(&mut exploration.outcomes);
        let mut samples = Samples::default();
        if let Some(Limit::States | Limit::Steps | Limit::Time | Limit::Memory) = exploration.cut {
            samples = explorer.sample_at_random(if outcomes.is_empty() {
                EFFORT_FOR_ANY_OUTCOME
            } else {
                EFFORT_FOR_MORE_OUTCOMES
            });
            samples.outcomes.retain(|outcome, _| outcomes.binary_search(outcome).is_err());
            outcomes.extend(samples.outcomes.keys().cloned());
            outcomes.sort();
        }
        let mut report = Report::listing(outcomes, show, exploration.cut.map(|it| it.to_string()));
        for listed in report.outcomes.iter_mut().take(show) {
            let schedule = samples
                .outcomes
                .get(&listed.outcome)
                .cloned()
                .or_else(|| explorer.shortest(&exploration, &listed.outcome));
            let story = schedule.and_then(|it| Story::tell(explorer, source, &it).ok()?.1);
            listed.explanation = story.map(Box::new);
        }
        let mut notes = notes(explorer.model().freedom(), &exploration.ties);
        notes.extend(notes_of_sampling(&samples));
        Ok(Report { states: exploration.states, notes, ..report })
    }

    /// Decides whether the program can print exactly the lines of `output`.
    pub fn of_output(
        explorer: &mut Explorer,
        source: &Source,
        output: &str,
    ) -> Result<Report, Fault> {
        let judgement = explorer.judge(&Expected::output(output.lines()))?;
        let report = match judgement.verdict {
            Verdict::Possible(schedule) => {
                let told = Story::tell(explorer, source, &schedule);
                let list = |(outcome, story): (_, Option<_>)| Listed {
                    explanation: story.map(Box::new),
                    ..Listed::plain(outcome)
                };
                Report::answering(Answer::POSSIBLE, Vec::from_iter(told.map(list)), None)
            }
            Verdict::Impossible(divergence) => {
                Report::answering(Answer::impossible(output, divergence), Vec::new(), None)
            }
            Verdict::Unknown(limit) => {
                Report::answering(Answer::UNKNOWN, Vec::new(), Some(limit.to_string()))
            }
        };
        let notes = notes(explorer.model().freedom(), &judgement.ties);
        Ok(Report { states: judgement.states, notes, ..report })
    }

    /// The outcomes and their summary, with the `show` that are to be explained first.
    pub(crate) fn listing(mut outcomes: Vec<Outcome>, show: usize, cut: Option<String>) -> Report {
        let summary = Some(Summary::of(&outcomes));
        put_unlike_first(&mut outcomes, show);
        Report { summary, ..Report::new(outcomes.into_iter().map(Listed::plain).collect(), cut) }
    }

    pub(crate) fn answering(answer: Answer, ways: Vec<Listed>, cut: Option<String>) -> Report {
        Report { answer: Some(answer), ..Report::new(ways, cut) }
    }

    fn new(outcomes: Vec<Listed>, cut: Option<String>) -> Report {
        Report {
            version: VERSION,
            complete: cut.is_none(),
            incomplete_because: cut,
            states: 0,
            search: None,
            answer: None,
            summary: None,
            notes: Vec::new(),
            outcomes,
        }
    }

    /// The command's exit status.
    pub fn status(&self) -> u8 {
        match self.answer {
            _ if !self.complete => 4,
            Some(Answer { possible: Some(false), .. }) => 1,
            _ => 0,
        }
    }
}

/// If not all outcomes can be shown, moves a varied choice to the front: one for each ending, and then
/// one for each set of lines.
fn put_unlike_first(outcomes: &mut [Outcome], show: usize) {
    let mut placed = 0;
    for by_lines in [false, true] {
        let mut kinds = HashSet::new();
        for index in 0..outcomes.len() {
            if placed == show || outcomes.len() <= show {
                return;
            }
            let Outcome { stdout, uncaught, exit } = &outcomes[index];
            let mut lines = if by_lines { stdout.clone() } else { Vec::new() };
            lines.sort_unstable();
            if kinds.insert((lines, uncaught.clone(), *exit)) && index >= placed {
                outcomes[placed..=index].rotate_right(1);
                placed += 1;
            }
        }
    }
}

fn notes(freedom: Freedom, ties: &BTreeSet<Vec<Position>>) -> Vec<String> {
    let lines: BTreeSet<_> = ties.iter().flatten().map(|at| at.line).collect();
    let lines: Vec<_> = lines.iter().map(u32::to_string).collect();
    let tie = format!(
        "Timers set at {} {} are due at the same instant. On a real clock they can fire in either \
         order, and a timeout fires from another thread: --any-timing allows that.",
        if lines.len() == 1 { "line" } else { "lines" },
        lines.join(", ")
    );
    Vec::from_iter((!ties.is_empty() && !freedom.any_timing).then_some(tie))
}

fn notes_of_sampling(samples: &Samples) -> impl Iterator<Item = String> {
    let (runs, found) = (samples.runs, samples.outcomes.len());
    let sampled = format!(
        "{found} of the outcomes came from random schedules, of which {runs} ran to their end."
    );
    let races = samples.races.iter().take(MAX_RACES).map(|Race { read, overtaking_write, write }| {
        format!(
            "A race: one coroutine reads a variable at line {read} and writes it at line {write}, and in between \
             another writes it at line {overtaking_write}. That update can be lost."
        )
    });
    (found > 0).then_some(sampled).into_iter().chain(races)
}
