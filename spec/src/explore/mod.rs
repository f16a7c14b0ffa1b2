//! Every outcome that the laws allow a program.
//!
//! The search stores whole states of the [`coroutine`](crate::coroutine) model and compares them in
//! full, so no hash collision can hide an outcome. States hold no output. That is on the edges of
//! their graph, and the outcomes are read off it afterwards.

mod expected;
mod graph;
mod limits;
mod outcomes;
mod pass;
mod reduction;
mod sampling;
mod walk;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

pub use expected::Expected;
pub use graph::NEVER_FINISHES;
pub use limits::{Limit, Limits, MAX_LISTED_TEXT, MAX_OUTCOME_TEXT, Watchdog};
pub use pass::MAX_EXAMPLES;
pub use sampling::{Race, Samples};

use crate::Law;
use crate::coroutine::{Choice, Entry, Freedom, Log, Model, World};
use graph::{Ending, Graph};
use jobtree_eval::{Fault, FaultKind, Position, Program};
use limits::Meter;
use pass::Pass;
use reduction::Reduction;
use walk::Walker;

/// After a limit of time or memory, the effort that may go into listing what was found.
const SALVAGE: u64 = 2_000_000;
/// About how many bytes the events of one step take.
const EVENTS_PER_STEP: usize = 256;

/// All that can be seen of one run.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Outcome {
    /// The lines that it printed.
    pub stdout: Vec<Arc<str>>,
    /// The exceptions that reached the handler of last resort, and then the one that main threw.
    pub uncaught: Vec<Arc<str>>,
    /// 0 if main returned, 1 if it threw, [`NEVER_FINISHES`] if it does neither.
    pub exit: u8,
}

/// The result of [`Explorer::explore`].
#[derive(Debug)]
pub struct Exploration {
    /// Each outcome that was found, once, in order.
    pub outcomes: Vec<Outcome>,
    /// Why there may be more, if there may.
    pub cut: Option<Limit>,
    /// How many states were stored.
    pub states: usize,
    /// Some groups of places whose timers can be due at the same instant.
    pub ties: BTreeSet<Vec<Position>>,
    graph: Graph,
}

/// The result of [`Explorer::judge`].
#[derive(Debug)]
pub struct Judgement {
    /// The answer.
    pub verdict: Verdict,
    /// How many states were stored.
    pub states: usize,
    /// As [`Exploration::ties`], in the schedules that were tried.
    pub ties: BTreeSet<Vec<Position>>,
}

/// Whether a program can do what is expected.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// It can, in this way.
    Possible(Schedule),
    /// No schedule does.
    Impossible(Divergence),
    /// The search was cut short before it found a way.
    Unknown(Limit),
}

/// The point at which an expected output departs from every possible one.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Divergence {
    /// How many of its lines some schedule begins with. If that is all of them, the program then
    /// prints more, or ends in another way than expected.
    pub line: usize,
    /// Some of the lines that can come next.
    pub instead: BTreeSet<String>,
    /// Whether the program can end there.
    pub can_end: bool,
}

/// Every step of one run. It belongs to the explorer that found it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Schedule(pub Vec<Choice>);

/// What happens under a schedule.
#[derive(Debug)]
pub struct Trace {
    /// The events, in order.
    pub entries: Vec<Entry>,
    /// The last state.
    pub world: World,
    /// What can be seen of it.
    pub outcome: Outcome,
}

/// The result of [`Explorer::sample`].
#[derive(Debug)]
pub struct Sample {
    /// What can be seen of the run.
    pub outcome: Outcome,
    /// Each law that it applied, with how many pieces it had printed before it first did.
    pub applied: BTreeMap<Law, usize>,
    /// Whether there was ever another way to go. If not, the program has no other outcome.
    pub had_choice: bool,
}

/// Searches one program. It learns as it goes, so ask one explorer all questions about that program.
pub struct Explorer<'p> {
    model: Model<'p>,
    reduction: Option<Reduction>,
    limits: Limits,
    watchdog: Option<Watchdog<'p>>,
    replay_watchdog: Option<Watchdog<'p>>,
    log: Log,
}

impl<'p> Explorer<'p> {
    /// An explorer with the default limits.
    pub fn new(program: &'p Program, freedom: Freedom) -> Self {
        let (model, reduction) = (Model::new(program, freedom), Some(Reduction::default()));
        Explorer {
            model,
            reduction,
            limits: Limits::default(),
            watchdog: None,
            replay_watchdog: None,
            log: Log::brief(),
        }
    }

    /// Follows these semantics. Those of a new explorer are Kotlin's.
    pub fn under(mut self, semantics: crate::job::Semantics) -> Self {
        self.model.semantics = semantics;
        self
    }

    /// Lets every job take several steps to complete, as another runtime than Kotlin may (`JOB-3`).
    pub fn without_one_step_completion(mut self) -> Self {
        self.model.has_one_step_completion = false;
        self
    }

    /// Holds each search to these limits.
    pub fn within(self, limits: Limits) -> Self {
        Explorer { limits, ..self }
    }

    /// Lets `watchdog` stop a search.
    pub fn watched(self, watchdog: Watchdog<'p>) -> Self {
        Explorer { watchdog: Some(watchdog), ..self }
    }

    /// Lets `watchdog` stop the finding and the tracing of a schedule, which take its steps again.
    pub fn watched_in_replays(self, watchdog: Watchdog<'p>) -> Self {
        Explorer { replay_watchdog: Some(watchdog), ..self }
    }

    /// Tries every order of the steps that touch anything shared. It is what the reduction is tested against.
    pub fn unreduced(self) -> Self {
        Explorer { reduction: None, ..self }
    }

    /// The model, which knows what the jobs and exceptions of a [`Trace`] are.
    pub fn model(&self) -> &Model<'p> {
        &self.model
    }

    /// How often each law has applied, in all the steps that this explorer's searches have taken.
    pub fn fired(&self) -> impl Iterator<Item = (Law, u64)> {
        Law::ALL.iter().copied().zip(self.log.fired.iter().copied())
    }

    /// Lists every outcome.
    ///
    /// # Errors
    /// If in some schedule the program leaves the subset, or passes a limit of the evaluator.
    pub fn explore(&mut self) -> Result<Exploration, Fault> {
        let Pass { graph, states, cut, ties, .. } = self.search(None)?;
        let limits = Limits { states: usize::MAX, steps: u64::MAX, ..self.limits };
        let mut meter = Meter { limits, watchdog: self.watchdog.as_mut(), watched_at: 0 };
        let (outcomes, unlisted) =
            outcomes::list(&graph, self.model.program(), |listed, effort| match cut {
                _ if listed >= limits.outcomes => Some(Limit::Outcomes),
                Some(limit) => (listed > 0 && effort > SALVAGE).then_some(limit),
                None => meter.check(states, effort),
            });
        Ok(Exploration { outcomes, cut: cut.or(unlisted), states, ties, graph })
    }

    /// Looks for one schedule that does what is expected. Each is dropped once it prints something else.
    ///
    /// # Errors
    /// As for [`explore`](Self::explore).
    pub fn judge(&mut self, expected: &Expected) -> Result<Judgement, Fault> {
        let search = self.search(Some(expected))?;
        let verdict = self.verdict(&search, expected);
        Ok(Judgement { verdict, states: search.states, ties: search.ties })
    }

    /// As [`judge`](Self::judge), but faster, as it gives no verdict if the search meets what is expected.
    ///
    /// # Errors
    /// As for [`explore`](Self::explore).
    pub fn judge_if_in_doubt(&mut self, expected: &Expected) -> Result<Option<Verdict>, Fault> {
        let search = self.search(Some(expected))?;
        Ok((!search.found).then(|| self.verdict(&search, expected)))
    }

    fn verdict(&mut self, search: &Pass, expected: &Expected) -> Verdict {
        match (self.schedule(&search.graph, expected), search.cut) {
            (Ok(Some(schedule)), _) => Verdict::Possible(schedule),
            (Err(limit), _) | (Ok(None), Some(limit)) => Verdict::Unknown(limit),
            (Ok(None), None) => Verdict::Impossible(search.divergence.clone()),
        }
    }

    /// Runs a program that has no endless loop, and always takes the first choice.
    ///
    /// # Errors
    /// As for [`explore`](Self::explore).
    pub fn sample(&mut self) -> Result<Sample, Fault> {
        let (mut world, mut log, mut choices) = (self.model.start(), Log::brief(), Vec::new());
        let (mut applied, mut had_choice) = (BTreeMap::new(), false);
        loop {
            self.model.choices(&world, &mut choices);
            had_choice |= choices.len() > 1;
            let printed = log.printed.len();
            choices.first().map(|&it| self.model.step(&mut world, it, &mut log)).transpose()?;
            if choices.is_empty() || log.printed.len() > printed {
                for (&law, _) in Law::ALL.iter().zip(&log.fired).filter(|(_, count)| **count > 0) {
                    applied.entry(law).or_insert(printed);
                }
            }
            if choices.is_empty() {
                let outcome = outcome_of(&self.model, &world, &log)
                    .map_err(|limit| Fault::limit(Position::START, limit.to_string()))?;
                return Ok(Sample { outcome, applied, had_choice });
            }
        }
    }

    /// Of the schedules that `exploration` covers, one with the fewest steps that gives `outcome`.
    /// There is none, too, if a limit of time or memory stops the replay.
    pub fn shortest(&mut self, exploration: &Exploration, outcome: &Outcome) -> Option<Schedule> {
        ask(&mut self.replay_watchdog).ok()?;
        let texts = outcome.stdout.iter().map(|line| line.len() + 1);
        self.model.program().reserve(texts.sum()).ok()?;
        self.schedule(&exploration.graph, &Expected::outcome(outcome)).ok()?
    }

    /// Runs a schedule that this explorer has found, with its events or without.
    ///
    /// # Errors
    /// If a limit of time or memory stops it.
    pub fn trace(&mut self, schedule: &Schedule, with_events: bool) -> Result<Trace, Limit> {
        let (mut world, mut log) =
            (self.model.start(), if with_events { Log::full() } else { Log::brief() });
        for &choice in &schedule.0 {
            outcomes::reserve(self.model.program(), if with_events { EVENTS_PER_STEP } else { 0 })?;
            ask(&mut self.replay_watchdog)?;
            self.model.step(&mut world, choice, &mut log).map_err(stopped)?;
        }
        let outcome = outcome_of(&self.model, &world, &log)?;
        Ok(Trace { entries: log.entries.unwrap_or_default(), world, outcome })
    }

    fn search<'a>(&mut self, expected: Option<&'a Expected>) -> Result<Pass<'a>, Fault> {
        let watchdog = self.watchdog.as_mut();
        let mut meter = Meter { limits: self.limits, watchdog, watched_at: 0 };
        self.log.effort = 0;
        let reduction = self.reduction.clone();
        let search = Pass::repeat(&mut self.model, reduction, expected, &mut meter, &mut self.log)?;
        self.reduction = search.graph.reduction.as_ref().map(Reduction::learned);
        Ok(search)
    }

    /// Walks the edges of a shortest path again, for their steps.
    fn schedule(&mut self, graph: &Graph, expected: &Expected) -> Result<Option<Schedule>, Limit> {
        let Some(path) = graph.shortest(expected) else { return Ok(None) };
        self.model.looks_for_spins = graph.looks_for_spins;
        let (mut world, mut steps) = (self.model.start(), Vec::new());
        let (mut reduction, log) = (graph.reduction.clone(), &mut Log::brief());
        let (model, reduction) = (&mut self.model, reduction.as_mut());
        let mut walker = Walker { model, reduction, log, choices: Vec::new() };
        let mut watched = Ok(());
        for choice in path {
            let note = |step, log: &mut Log| {
                steps.push(step);
                log.printed.clear();
                watched = ask(&mut self.replay_watchdog);
                watched.is_ok()
            };
            world = walker.walk(&world, choice as usize, note).map_err(stopped)?;
            watched?;
        }
        Ok(Some(Schedule(steps)))
    }
}

fn ask(watchdog: &mut Option<Watchdog>) -> Result<(), Limit> {
    watchdog.as_mut().and_then(|watchdog| watchdog(0)).map_or(Ok(()), Err)
}

/// Only a lack of memory can stop a step that the search has taken before.
fn stopped(fault: Fault) -> Limit {
    assert_eq!(fault.kind, FaultKind::OutOfMemory, "the search took this step");
    Limit::Memory
}

fn outcome_of(model: &Model, world: &World, log: &Log) -> Result<Outcome, Limit> {
    let Ending { uncaught, exit } = Ending::of(world);
    let stdout = outcomes::split(log.printed.iter().map(|piece| &**piece), model.program())?;
    Ok(Outcome { stdout, uncaught, exit })
}
