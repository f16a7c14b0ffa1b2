//! Tests the scheduler's laws in every state of a pool.

use std::fmt::Debug;
use std::hash::Hash;

use super::{Bounds, Kind, Summary};
use crate::Law;
use crate::search::{Broken, Counts, Order, Search};

/// The state of a pool that follows some protocol, and of the threads that use it.
pub trait Protocol: Eq + Hash + Sized {
    /// What one thread does in one step.
    type Step: Debug;
    /// Whether a spare worker ends after a keep-alive time.
    const RETIRES: bool = true;

    /// Its sizes, and what may still be done to it.
    fn bounds(&self) -> Bounds;

    /// Every step that can come next, with the law that it applies.
    ///
    /// # Errors
    /// If a step finds that what it relies on is not so.
    fn successors(&self) -> Result<Vec<(Self::Step, Law, Self)>, Broken>;

    /// Whether a thread has waited for some time before this step, and so may repeat it for ever.
    fn follows_time_out(_: &Self::Step) -> bool {
        false
    }

    /// What the laws need to know.
    fn summary(&self) -> Summary;
}

pub(super) fn require(holds: bool, law: Law, message: &str) -> Result<(), Broken> {
    if holds { Ok(()) } else { Err(Broken::new(law, message)) }
}

/// Checks the laws in each state that `start` leads to, and that no sequence of steps goes on for
/// ever. It visits at most `states` of them, the nearest first.
///
/// # Errors
/// The first broken law, with a shortest sequence of steps that leads there.
pub fn model_check<P: Protocol>(start: P, states: u64) -> Result<Counts, Broken> {
    let (mut search, mut counts) = (Search::new(Order::BreadthFirst), Counts::default());
    let bounds = start.bounds();
    search.start(start, [()]);
    let (state, broken) = loop {
        let Some((state, ())) = search.next_move().filter(|_| counts.states < states) else {
            let on_cycle = search.graph.state_on_cycle(|step| !P::follows_time_out(step));
            let Some(state) = on_cycle else { return Ok(counts) };
            break (
                state,
                Broken::new(Law::Sched8, "workers can stay busy for ever without a task"),
            );
        };
        let summary = search[state].summary();
        counts.states += 1;
        counts.at_rest += u64::from(summary.active == 0 && summary.queued != [0, 0]);
        let check =
            |next: Vec<_>| summary.check(bounds, P::RETIRES && next.is_empty()).and(Ok(next));
        let successors = match search[state].successors().and_then(check) {
            Ok(successors) => successors,
            Err(broken) => break (state, broken),
        };
        for (step, law, next) in successors {
            *counts.fired.entry(law).or_default() += 1;
            search.reach(state, step, next, [()]);
        }
    };
    let trace = search.graph.path_to(state).map(|step| format!("{step:?}")).collect();
    Err(Broken { trace, visited: counts.states, ..broken })
}

impl Summary {
    /// Tests the laws. `is_last` says that no step can follow, not even the end of a keep-alive time.
    pub(super) fn check(
        self,
        Bounds { core, max, .. }: Bounds,
        is_last: bool,
    ) -> Result<(), Broken> {
        let computing = self.running[Kind::Cpu as usize];
        let in_tasks = computing + self.running[Kind::Blocking as usize];
        require(computing <= core, Law::Sched1, "more CPU tasks run than there are permits")?;
        require(in_tasks + self.asleep <= max, Law::Sched7, "there are too many workers")?;
        if self.active > 0 {
            return require(!is_last, Law::Sched8, "a thread has no step to take");
        }
        if self.closed {
            require(self.queued == [0, 0], Law::Sched10, "a task is neither run nor dropped")?;
            return require(self.asleep == 0, Law::Sched10, "a worker sleeps on after shutdown");
        }
        let no_worker_to_spare = match self.refused {
            false => in_tasks == max,
            true => in_tasks > 0 && self.asleep == 0,
        };
        let [cpu, blocking] = self.queued.map(|count| count == 0 || no_worker_to_spare);
        require(
            cpu || computing == core,
            Law::Sched8,
            "a CPU task is queued, a permit is free, and no worker will look",
        )?;
        require(blocking, Law::Sched8, "a blocking task is queued, and no worker will look")?;
        require(!is_last || self.asleep <= core, Law::Sched9, "a spare worker never ends")
    }
}
