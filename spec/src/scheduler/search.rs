//! Visits every state of a machine, nearest first, and tests the laws in each.

use std::collections::{BTreeMap, VecDeque};
use std::fmt::Debug;
use std::hash::Hash;

use rustc_hash::FxHashMap;

use super::{Bounds, Kind, Summary};
use crate::Law;

/// A pool as a state machine.
pub trait Machine: Clone + Eq + Hash {
    /// What one thread does in one step.
    type Step: Copy + Debug;
    /// Whether the machine has a keep-alive.
    const RETIRES: bool = true;

    /// A pool with no worker and no task.
    fn new(bounds: Bounds) -> Self;

    /// Every step that can come next, with the law that it applies.
    ///
    /// # Errors
    /// If a step finds that what it relies on is not so.
    fn successors(&self) -> Result<Vec<(Self::Step, Law, Self)>, Broken>;

    /// What the laws need to know.
    fn summary(&self) -> Summary;
}

/// What a search covered.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Counts {
    /// Distinct states, compared exactly.
    pub states: u64,
    /// The states among them that are at rest with a task queued.
    pub waiting: u64,
    /// How many steps applied each law.
    pub fired: BTreeMap<Law, u64>,
}

/// A law that does not hold.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Broken {
    /// Which.
    pub law: Law,
    /// What is wrong.
    pub message: &'static str,
    /// A shortest sequence of steps that leads there.
    pub trace: Vec<String>,
    /// How many states were visited, the wrong one included.
    pub visited: u64,
}

pub(super) fn require(holds: bool, law: Law, message: &'static str) -> Result<(), Broken> {
    if holds { Ok(()) } else { Err(Broken { law, message, trace: Vec::new(), visited: 1 }) }
}

/// Checks the laws in every state, and that no sequence of steps goes on for ever.
///
/// # Errors
/// The first broken law.
pub fn model_check<M: Machine>(bounds: Bounds) -> Result<Counts, Broken> {
    let mut counts = Counts::default();
    let mut numbers = FxHashMap::from_iter([(M::new(bounds), 0)]);
    let mut open = VecDeque::from([M::new(bounds)]);
    let mut reached_by: Vec<Option<(usize, M::Step)>> = vec![None];
    let mut edges: Vec<Vec<usize>> = Vec::new();
    while let Some(state) = open.pop_front() {
        let (number, summary) = (edges.len(), state.summary());
        let successors = state
            .successors()
            .and_then(|next| summary.check(bounds, M::RETIRES && next.is_empty()).map(|()| next))
            .map_err(|broken| Broken {
                trace: trace(&reached_by, number),
                visited: number as u64 + 1,
                ..broken
            })?;
        counts.waiting += u64::from(summary.active == 0 && summary.queued != [0, 0]);
        let follow = |(step, law, next): (M::Step, Law, M)| {
            *counts.fired.entry(law).or_default() += 1;
            *numbers.entry(next).or_insert_with_key(|next| {
                open.push_back(next.clone());
                reached_by.push(Some((number, step)));
                reached_by.len() - 1
            })
        };
        edges.push(successors.into_iter().map(follow).collect());
    }
    let states = edges.len() as u64;
    require(is_acyclic(&edges), Law::Sched8, "workers can stay busy for ever without a task")
        .map_err(|broken| Broken { visited: states, ..broken })?;
    Ok(Counts { states, ..counts })
}

fn trace<S: Copy + Debug>(reached_by: &[Option<(usize, S)>], end: usize) -> Vec<String> {
    let backwards = std::iter::successors(reached_by[end], |&(before, _)| reached_by[before]);
    let mut steps: Vec<_> = backwards.map(|(_, step)| format!("{step:?}")).collect();
    steps.reverse();
    steps
}

/// Removes states that nothing leads to. Only a cycle leaves any.
fn is_acyclic(edges: &[Vec<usize>]) -> bool {
    let mut incoming = vec![0_u32; edges.len()];
    edges.iter().flatten().for_each(|&to| incoming[to] += 1);
    let mut free: Vec<_> = (0..edges.len()).filter(|&state| incoming[state] == 0).collect();
    while let Some(state) = free.pop() {
        for &to in &edges[state] {
            incoming[to] -= 1;
            free.extend((incoming[to] == 0).then_some(to));
        }
    }
    incoming.iter().all(|&count| count == 0)
}

impl Summary {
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
            return Ok(());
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
