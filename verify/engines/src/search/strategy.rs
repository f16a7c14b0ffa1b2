//! What a strategy is told, and what it answers.

use crate::clock::ThreadSet;
use crate::schedule::Choice;
use crate::step::Step;

/// Why a search stops if the same choices lead to different steps.
pub const NOT_DETERMINISTIC: &str = "the scenario is not deterministic";

/// Where an execution stands, just before a step.
pub struct Position<'a> {
    /// The steps so far.
    pub steps: &'a [Step],
    /// The threads that can take the step. Never empty.
    pub enabled: ThreadSet,
    /// The thread that took the last step, if it is enabled. To pick any other is a preemption.
    pub running: Option<usize>,
    /// Whether a thread was frozen and has since been thawed.
    pub thawed: bool,
}

impl Position<'_> {
    /// The running thread if it is among `threads`, and else the first of those.
    pub fn prefer_running(&self, threads: ThreadSet) -> Option<usize> {
        self.running.filter(|&thread| threads.contains(thread)).or(threads.first())
    }

    /// The choice for an execution that only has to reach its end.
    pub fn without_preemption(&self) -> Choice {
        Choice::of(self.prefer_running(self.enabled).expect("a thread is enabled"))
    }
}

pub trait Strategy: Send + 'static {
    /// Picks an enabled thread, or says why the search cannot go on.
    fn choose(&mut self, position: &Position<'_>) -> Result<Choice, &'static str>;

    /// Learns from the steps of a finished execution. Returns whether there is another to run.
    fn advance(&mut self, steps: &[Step]) -> bool;
}

/// Gives up one strategy for another, if the first does not end within a number of executions.
pub struct Fallback {
    current: Box<dyn Strategy>,
    executions_left: u64,
    next: Option<Box<dyn Strategy>>,
}

impl Fallback {
    pub fn new(first: impl Strategy, executions: u64, second: impl Strategy) -> Self {
        Self { current: Box::new(first), executions_left: executions, next: Some(Box::new(second)) }
    }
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
