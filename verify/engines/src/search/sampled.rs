//! Seeded random schedules.

use fastrand::Rng;

use super::strategy::{Position, Strategy};
use crate::clock::MAX_THREADS;
use crate::schedule::Choice;
use crate::step::Step;

/// Picks uniformly among the enabled threads.
pub struct Random {
    rng: Rng,
    executions_left: u64,
}

impl Random {
    pub fn new(executions: u64, seed: u64) -> Self {
        Self { rng: Rng::with_seed(seed), executions_left: executions }
    }
}

impl Strategy for Random {
    fn choose(&mut self, position: &Position<'_>) -> Result<Choice, &'static str> {
        let nth = self.rng.u8(..position.enabled.len() as u8);
        Ok(Choice::of(position.enabled.iter().nth(nth.into()).expect("it is in range")))
    }

    fn advance(&mut self, _: &[Step]) -> bool {
        self.executions_left = self.executions_left.saturating_sub(1);
        self.executions_left > 0
    }
}

/// Probabilistic concurrency testing (Burckhardt, Kothari, Musuvathi and Nagarakatte, ASPLOS 2010).
pub struct Pct {
    random: Random,
    /// The enabled thread with the highest priority runs.
    priorities: [usize; MAX_THREADS],
    /// At step `changes[n]`, the running thread falls to priority `n`, below all initial ones.
    changes: Vec<Option<u16>>,
    /// The most steps of any execution so far. The changes are drawn from that range.
    longest: u16,
}

impl Pct {
    pub fn new(depth: u8, executions: u64, seed: u64) -> Self {
        let changes = vec![None; depth.saturating_sub(1).into()];
        let priorities = [0; MAX_THREADS];
        let mut pct =
            Self { random: Random::new(executions, seed), priorities, changes, longest: 0 };
        pct.draw();
        pct
    }

    fn draw(&mut self) {
        let rng = &mut self.random.rng;
        self.priorities = std::array::from_fn(|thread| self.changes.len() + thread);
        rng.shuffle(&mut self.priorities);
        self.changes.fill_with(|| (self.longest > 0).then(|| rng.u16(..self.longest)));
    }
}

impl Strategy for Pct {
    fn choose(&mut self, position: &Position<'_>) -> Result<Choice, &'static str> {
        let now = Some(position.steps.len() as u16);
        if let (Some(thread), Some(low)) =
            (position.running, self.changes.iter().position(|&at| at == now))
        {
            self.priorities[thread] = low;
        }
        let highest = position.enabled.iter().max_by_key(|&thread| self.priorities[thread]);
        Ok(Choice::of(highest.expect("a thread is enabled")))
    }

    fn advance(&mut self, steps: &[Step]) -> bool {
        self.longest = self.longest.max(steps.len() as u16);
        self.draw();
        self.random.advance(steps)
    }
}
