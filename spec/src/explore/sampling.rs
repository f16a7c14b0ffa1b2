//! Random schedules, for a program whose search cannot end.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::{Explorer, Outcome, Schedule, ask, outcome_of};
use crate::coroutine::{CodeId, Entry, Event, Log};

/// The most schedules to run.
const RUNS: u32 = 20;
/// For how many steps of each run it looks for races. Keeping events makes a step several times slower.
const WATCHED_STEPS: usize = 20_000;

/// The result of [`Explorer::sample_at_random`].
#[derive(Debug, Default)]
pub struct Samples {
    /// How many schedules ran to their end.
    pub runs: usize,
    /// Their outcomes, each with a schedule that gave it.
    pub outcomes: BTreeMap<Outcome, Schedule>,
    /// The races that were seen, in those schedules or in one that did not end.
    pub races: BTreeSet<Race>,
}

/// The lines at which one coroutine reads a variable and next writes it, and another writes it in between.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Race {
    /// The first one's read.
    pub read: u32,
    /// The other's write.
    pub overtaking_write: u32,
    /// The first one's write.
    pub write: u32,
}

impl Explorer<'_> {
    /// Runs seeded random schedules, with at most this much effort in all. A fault or a limit ends the sampling.
    pub fn sample_at_random(&mut self, effort: u64) -> Samples {
        let (mut samples, mut left) = (Samples::default(), effort.min(self.limits.steps));
        for run in 0..RUNS {
            let Some((outcome, schedule)) = self.run_at_random(run, &mut left, &mut samples.races)
            else {
                break;
            };
            samples.runs += 1;
            samples.outcomes.entry(outcome).or_insert(schedule);
        }
        samples
    }

    fn run_at_random(
        &mut self,
        run: u32,
        effort_left: &mut u64,
        races: &mut BTreeSet<Race>,
    ) -> Option<(Outcome, Schedule)> {
        let (mut world, mut log, mut reads) = (self.model.start(), Log::full(), Reads::default());
        let (mut random, mut choices, mut steps) =
            (fastrand::Rng::with_seed(run.into()), Vec::new(), Vec::new());
        // Short turns show races, and long ones show what real threads mostly do.
        let mean_turn = 1 << (run % 4 * 4);
        loop {
            self.model.choices(&world, &mut choices);
            let goes_on =
                steps.last().filter(|last| random.u32(..mean_turn) > 0 && choices.contains(last));
            let Some(&choice) = goes_on.or_else(|| random.choice(&choices)) else { break };
            ask(&mut self.replay_watchdog).ok()?;
            self.model.step(&mut world, choice, &mut log).ok()?;
            *effort_left = effort_left.checked_sub(std::mem::take(&mut log.effort).max(1))?;
            steps.push(choice);
            log.ties.clear();
            races.extend(
                log.entries
                    .iter_mut()
                    .flat_map(|it| it.drain(..))
                    .filter_map(|it| reads.follow(&it)),
            );
            if steps.len() == WATCHED_STEPS {
                log.entries = None;
            }
        }
        Some((outcome_of(&self.model, &world, &log).ok()?, Schedule(steps)))
    }
}

/// For each variable, who has read it and not written it since: the line of that read, and of a write by another after it.
#[derive(Default)]
struct Reads(HashMap<u32, HashMap<CodeId, (u32, Option<u32>)>>);

impl Reads {
    fn follow(&mut self, entry: &Entry) -> Option<Race> {
        let (&Event::Accessed { cell, writes, .. }, Some((author, at))) =
            (&entry.event, entry.code)
        else {
            return None;
        };
        let readers = self.0.entry(cell).or_default();
        if !writes {
            readers.insert(author, (at.line, None));
            return None;
        }
        let own = readers.remove(&author);
        readers.values_mut().for_each(|(_, overtaken_at)| *overtaken_at = Some(at.line));
        let (read, overtaken_at) = own?;
        Some(Race { read, overtaking_write: overtaken_at?, write: at.line })
    }
}
