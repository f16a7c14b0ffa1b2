//! Puts one scenario to a runtime, has the spec judge the answer, and shrinks what it forbids.

use std::collections::HashSet;
use std::time::{Duration, Instant};

use jobtree_spec::Law;
use jobtree_spec::explore::Outcome;
use jobtree_spec::job::{self as spec, Attach};
use jobtree_spec::machine::Impossible;
use jobtree_spec::protocol::race::Race;
use jobtree_spec::protocol::{Answer, Level, Task};
use jobtree_spec::scenario::{Feature, Scenario, Strictness};

use super::blame::Laws;
use super::program::{self, Judgement};
use super::race::{self, Recorded};
use super::subject::{Fault, Subject};
use super::{Problem, generate, lines};

/// The most rounds in one request, so that one time limit suits any race.
const ROUNDS_AT_ONCE: u32 = 2_000;
/// The time limit for shrinking one disagreement.
const SHRINKING: Duration = Duration::from_secs(3);

const PORTABLY_FORBIDDEN: &str = "No order of tasks gives these events. Other outcomes than the expected \
    one may be allowed too.\nAn exception stands here for the failures that it leads to.";

/// The result of putting one scenario to the subject.
pub enum Tried {
    /// The spec allows the answer. These are the laws that the scenario applies.
    Agreed(Laws),
    /// The search of the spec reached its limit.
    Undecided,
    Differed(Box<Difference>),
    Failed(Fault),
}

/// A scenario whose answer the spec forbids.
pub struct Difference {
    pub task: Task,
    /// The laws that may be to blame.
    pub laws: Laws,
    evidence: Evidence,
}

/// What the subject was seen to do.
enum Evidence {
    Program(Outcome),
    /// The history `recorded` came in `hits` of `rounds` rounds.
    Race {
        recorded: Recorded,
        impossible: Box<Impossible<spec::Tree>>,
        hits: u32,
        rounds: u32,
    },
}

/// How many rounds of a race ran, and how many distinct histories they gave.
#[derive(Default)]
pub struct RaceTally {
    pub rounds: u32,
    pub histories: usize,
}

/// A subject, and the terms on which it is judged.
pub struct Trial<'a> {
    pub subject: &'a mut dyn Subject,
    strictness: Strictness,
    pub attach: Attach,
    pub last_race: RaceTally,
}

impl<'a> Trial<'a> {
    pub fn new(subject: &'a mut dyn Subject, attach: Option<Attach>) -> Self {
        let hello = subject.hello();
        let strictness = match hello.level {
            Level::Portable => Strictness::Portable,
            Level::Kotlin if hello.features.contains(&Feature::Messages) => Strictness::Exact,
            Level::Kotlin => Strictness::WithoutMessages,
        };
        Trial {
            attach: attach.unwrap_or(hello.attach),
            subject,
            strictness,
            last_race: RaceTally::default(),
        }
    }

    pub fn run(&mut self, task: &Task) -> Tried {
        let tried = match task {
            Task::Program(scenario) => self.run_program(task, scenario),
            Task::Race(race) => self.run_race(race),
            _ => unreachable!("there are two forms"),
        };
        tried.unwrap_or_else(|fault| {
            self.subject.discard();
            Tried::Failed(fault)
        })
    }

    fn run_program(&mut self, task: &Task, scenario: &Scenario) -> Result<Tried, Fault> {
        let run = self.subject.ask(task)?.run.ok_or_else(|| nonsense("its answer has no `run`"))?;
        let seen = lines::outcome(&run, self.strictness);
        Ok(match program::judge(scenario, self.strictness, &seen) {
            Judgement::Allowed(laws) => Tried::Agreed(laws),
            Judgement::Undecided => Tried::Undecided,
            Judgement::Forbidden(laws) => {
                let evidence = Evidence::Program(seen);
                Tried::Differed(Box::new(Difference { task: task.clone(), laws, evidence }))
            }
        })
    }

    fn run_race(&mut self, race: &Race) -> Result<Tried, Fault> {
        let (mut allowed, mut part, mut rounds) = (HashSet::new(), race.clone(), 0_u32);
        for asked_before in (0..race.rounds).step_by(ROUNDS_AT_ONCE as usize) {
            part.rounds = ROUNDS_AT_ONCE.min(race.rounds - asked_before);
            let Answer { histories, exhaustive, .. } =
                self.subject.ask(&Task::Race(part.clone()))?;
            let histories = histories.ok_or_else(|| nonsense("its answer has no `histories`"))?;
            let (seen, asked) =
                (histories.iter().map(|it| u64::from(it.rounds)).sum::<u64>(), part.rounds);
            if exhaustive.map_or(seen != u64::from(asked), |_| seen == 0) {
                return Err(nonsense(format!("its histories cover {seen} rounds, not {asked}")));
            }
            rounds = rounds.saturating_add(seen.try_into().unwrap_or(u32::MAX));
            for history in &histories {
                let recorded = Recorded::new(race, history).map_err(nonsense)?;
                let verdict =
                    if allowed.contains(&recorded) { Ok(()) } else { recorded.judge(self.attach) };
                allowed.insert(recorded.clone());
                self.last_race = RaceTally { rounds, histories: allowed.len() };
                if let Err(impossible) = verdict {
                    let evidence =
                        Evidence::Race { recorded, impossible, hits: history.rounds, rounds };
                    let (task, laws) = (Task::Race(race.clone()), race::laws(race));
                    return Ok(Tried::Differed(Box::new(Difference { task, laws, evidence })));
                }
            }
            if exhaustive == Some(true) {
                break;
            }
        }
        Ok(Tried::Agreed(race::laws(race)))
    }

    /// Simplifies the scenario for as long as the subject still disagrees. A step that brings in another
    /// of the `broken` laws is not taken, since it may have traded this bug for a known one.
    pub fn shrink(&mut self, mut difference: Box<Difference>, broken: &Laws) -> Box<Difference> {
        let (deadline, mut skipped) = (Instant::now() + SHRINKING, 0);
        let others: Laws = broken.difference(&difference.laws).copied().collect();
        loop {
            // The candidates that were of no use in the last round are tried last.
            let mut candidates: Vec<_> =
                self.simpler(&difference).into_iter().enumerate().collect();
            let skip = skipped.min(candidates.len());
            candidates.rotate_left(skip);
            let mut in_time = candidates.into_iter().take_while(|_| Instant::now() < deadline);
            let smaller = in_time.find_map(|(index, task)| match self.run(&task) {
                Tried::Differed(it) if it.laws.is_disjoint(&others) => Some((index, it)),
                _ => None,
            });
            let Some(smaller) = smaller else { break };
            (skipped, difference) = smaller;
        }
        // The runtime may have taken another order than Kotlin's, and met other laws there.
        if let (Task::Program(scenario), Strictness::Portable) = (&difference.task, self.strictness)
        {
            difference.laws = program::laws_of_any_run(scenario);
        }
        difference
    }

    fn simpler(&self, difference: &Difference) -> Vec<Task> {
        let features = &self.subject.hello().features;
        match (&difference.task, &difference.evidence) {
            (Task::Program(scenario), _) => {
                let is_fit = |it: &Scenario| {
                    self.strictness != Strictness::Portable || generate::is_fit_for_portable(it)
                };
                let is_fair = |it: &Scenario| it.features().is_subset(features) && is_fit(it);
                scenario.simpler().into_iter().filter(is_fair).map(Task::Program).collect()
            }
            (Task::Race(race), Evidence::Race { hits, rounds, .. }) => {
                // Enough rounds for five hits at the rate so far.
                let mut race = race.clone();
                race.rounds = (rounds / hits.max(&1)).saturating_mul(5).max(200);
                race::simpler(&race).into_iter().map(Task::Race).collect()
            }
            _ => unreachable!("the evidence is of the task's form"),
        }
    }

    /// A finding's message, its expected lines and its seen lines.
    pub fn explain(&self, difference: &Difference) -> (String, Vec<String>, Vec<String>) {
        match (&difference.task, &difference.evidence) {
            (Task::Program(scenario), Evidence::Program(seen)) => {
                let expected = program::nearest(scenario, self.strictness, seen);
                let message = match self.strictness {
                    Strictness::Portable => PORTABLY_FORBIDDEN,
                    _ => "No schedule of the spec gives these events.",
                };
                let message = message.to_owned();
                (message, lines::shown(&expected), lines::shown(seen))
            }
            (_, Evidence::Race { recorded, impossible, hits, rounds }) => {
                let message = format!("In {hits} of {rounds} rounds, {impossible}.");
                (
                    message,
                    Vec::from_iter(impossible.mismatch.expected.iter().map(|it| it.to_string())),
                    history_lines(recorded),
                )
            }
            _ => unreachable!("the evidence is of the task's form"),
        }
    }
}

impl Difference {
    /// For a race, the law that the judge names, or `JOB-4` if only strict attach forbids the history.
    pub fn named_law(&self) -> Option<Law> {
        let Evidence::Race { recorded, impossible, .. } = &self.evidence else { return None };
        Some(if recorded.judge(Attach::Kotlin).is_ok() { Law::Job4 } else { impossible.law })
    }
}

fn nonsense(message: impl Into<String>) -> Fault {
    Fault::new(Problem::Nonsense, message)
}

/// One line for each outermost call. The set-up and the finish are thread 0.
fn history_lines(Recorded(parts): &Recorded) -> Vec<String> {
    let mut lines: Vec<String> = Vec::new();
    for (part, events) in parts.iter().enumerate() {
        let (thread, mut depth) = (part % (parts.len() - 1), 0);
        for event in events {
            match (event, lines.last_mut()) {
                (spec::Event::Return(spec::Reply::Unit), _) => {}
                (_, Some(line)) if depth > 0 => *line += &format!(", {event}"),
                _ => lines.push(format!("thread {thread} {event}")),
            }
            depth += i32::from(matches!(event, spec::Event::Call(_)));
            depth -= i32::from(matches!(event, spec::Event::Return(_)));
        }
    }
    lines
}
