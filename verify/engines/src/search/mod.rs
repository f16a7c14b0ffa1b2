//! The searches that decide, under shuttle, which thread takes each step.

mod bounded;
pub mod exhaustive;
mod order;
mod sampled;

use crate::clock::{MAX_THREADS, Threads};
use crate::schedule::Choice;
use crate::step::{Dependence, Footprint, Step};
use crate::{Coverage, Schedule, Search};

const MISFIT: &str = "the schedule does not fit this scenario";
const NOT_DETERMINISTIC: &str = "the scenario is not deterministic";

/// Where an execution stands.
pub struct Position<'a> {
    pub steps: &'a [Step],
    /// Never empty.
    pub enabled: Threads,
    /// The thread that took the last step, if it can go on.
    pub running: Option<usize>,
    /// Whether a freeze has come and gone.
    pub thawed: bool,
}

impl Position<'_> {
    /// The running thread if it is among `threads`, and else the first of those.
    fn prefer_running(&self, threads: Threads) -> Option<usize> {
        self.running.filter(|&thread| threads.contains(thread)).or(threads.first())
    }

    /// The choice that runs the execution to its end with no preemption.
    pub fn carry_on(&self) -> Choice {
        Choice::of(self.prefer_running(self.enabled).expect("a thread is enabled"))
    }
}

pub trait Strategy: Send {
    /// Picks an enabled thread, or says why the search cannot go on.
    fn choose(&mut self, position: &Position<'_>) -> Result<Choice, &'static str>;

    /// Takes in a finished execution. Returns whether there is another to run.
    fn advance(&mut self, steps: &[Step]) -> bool;
}

/// `None` for loom, which has its own.
pub fn strategy(search: Search) -> Option<Box<dyn Strategy>> {
    let dependence = Dependence::new();
    Some(match search {
        Search::Exhaustive => Box::new(exhaustive::Exhaustive::new(dependence)),
        Search::Bounded { preemptions } => {
            Box::new(bounded::Bounded::new(dependence, preemptions, false))
        }
        Search::ExhaustiveOrBounded { executions, preemptions } => Box::new(Fallback {
            current: strategy(Search::Exhaustive)?,
            executions_left: executions,
            next: strategy(Search::Bounded { preemptions }),
        }),
        Search::Progress { preemptions } => {
            Box::new(bounded::Bounded::new(dependence, preemptions, true))
        }
        Search::Random { executions, seed } => Box::new(sampled::Random::new(executions, seed)),
        Search::Pct { depth, executions, seed } => {
            Box::new(sampled::Pct::new(depth, executions, seed))
        }
        Search::Loom { .. } => return None,
    })
}

pub fn replay(schedule: &Schedule) -> Box<dyn Strategy> {
    Box::new(Replay(schedule.choices.clone()))
}

pub fn replayed() -> Coverage {
    Coverage::Bounded("the replayed execution".to_owned())
}

pub fn misfit() -> Coverage {
    Coverage::CutShort(MISFIT.to_owned())
}

/// Gives up one search for another, if it does not end in time.
struct Fallback {
    current: Box<dyn Strategy>,
    executions_left: u64,
    next: Option<Box<dyn Strategy>>,
}

impl Strategy for Fallback {
    fn choose(&mut self, position: &Position<'_>) -> Result<Choice, &'static str> {
        self.current.choose(position)
    }

    fn advance(&mut self, steps: &[Step]) -> bool {
        let more = self.current.advance(steps);
        self.executions_left = self.executions_left.saturating_sub(1);
        if let Some(next) = self.next.take_if(|_| more && self.executions_left == 0) {
            self.current = next;
        }
        more
    }
}

struct Replay(Vec<Choice>);

impl Strategy for Replay {
    fn choose(&mut self, position: &Position<'_>) -> Result<Choice, &'static str> {
        let Some(&choice) = self.0.get(position.steps.len()) else {
            return Ok(position.carry_on());
        };
        let can_freeze = position.running.is_some_and(|victim| victim != choice.thread);
        let fits = position.enabled.contains(choice.thread) && (can_freeze || !choice.freeze);
        if fits { Ok(choice) } else { Err(MISFIT) }
    }

    fn advance(&mut self, _: &[Step]) -> bool {
        false
    }
}

/// Threads whose next step need not be tried, as an equivalent execution took it earlier.
#[derive(Clone, Copy, Default)]
struct Sleepers {
    threads: Threads,
    next: [Footprint; MAX_THREADS],
}

impl Sleepers {
    fn add(&mut self, step: &Step) {
        self.threads.insert(step.thread);
        self.next[step.thread] = step.footprint;
    }

    /// Those who are still asleep after `step`.
    fn after(mut self, step: &Step, dependence: &Dependence) -> Self {
        for thread in self.threads.iter() {
            if thread == step.thread || dependence.wakes(&step.footprint, &self.next[thread]) {
                self.threads.remove(thread);
            }
        }
        self
    }
}
