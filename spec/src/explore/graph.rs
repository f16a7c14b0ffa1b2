//! What a search has seen: states, and edges that say what is printed between them.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::sync::Arc;

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::expected::Expected;
use super::reduction::Reduction;
use crate::coroutine::World;
use crate::search::{self, Edge, StateId};

/// The exit status of a program that never finishes.
pub const NEVER_FINISHES: u8 = 3;

/// The part of an outcome that is not printed.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Ending {
    pub uncaught: Vec<Arc<str>>,
    pub exit: u8,
}

impl Ending {
    /// How a program ends that gets no further than `world`.
    pub fn of(world: &World) -> Ending {
        Ending { uncaught: world.uncaught().to_vec(), exit: world.exit().unwrap_or(NEVER_FINISHES) }
    }
}

/// What is known of a state, besides its edges.
#[derive(Debug)]
pub(super) struct Node {
    /// How many edges the state has, once every choice is tried and if none is dropped.
    pub choices: u32,
    /// The index of the ending, if the program has ended or can only loop without printing.
    pub ending: Option<u32>,
}

/// The label of an edge: one choice, and the steps that follow it until the next state.
#[derive(Debug)]
pub(super) struct Walk {
    /// The index of the choice.
    pub choice: u32,
    pub steps: u32,
    pub moves_clock: bool,
    /// What the steps print, as indices into [`Graph::pieces`].
    pub printed: Box<[u32]>,
}

/// State 0 is the start.
#[derive(Debug, Default)]
pub(super) struct Graph {
    pub walks: search::Graph<Walk>,
    pub nodes: Vec<Node>,
    /// The texts of single calls of `print` and `println`.
    pub pieces: IndexSet<Arc<str>, FxBuildHasher>,
    pub endings: IndexSet<Ending, FxBuildHasher>,
    /// The assumptions under which the edges were walked.
    pub reduction: Option<Reduction>,
    /// Whether the model looked for spinning threads during those walks.
    pub looks_for_spins: bool,
}

impl Graph {
    /// From a state that can only loop without printing, choices that go round that loop.
    fn wander(&self, mut state: StateId) -> impl Iterator<Item = u32> {
        let mut taken = FxHashMap::<StateId, usize>::default();
        std::iter::from_fn(move || {
            let taken = taken.entry(state).or_default();
            let edge = self.walks.edges[state].get(*taken)?;
            (*taken, state) = (*taken + 1, edge.to);
            Some(edge.label.choice)
        })
    }

    /// The choices along a path with the fewest steps that gives what is expected.
    pub fn shortest(&self, expected: &Expected) -> Option<Vec<u32>> {
        // A place is a state, and how much of the expected text has been printed on the way to it.
        type Place = (StateId, usize);
        let mut best = FxHashMap::<Place, (u64, Option<(Place, u32)>)>::default();
        best.insert((0, 0), (0, None));
        let mut pending = BinaryHeap::from([Reverse((0, (0, 0)))]);
        while let Some(Reverse((steps, place @ (state, matched)))) = pending.pop() {
            if steps > best[&place].0 {
                continue;
            }
            let ending = self.nodes[state].ending;
            if ending.is_some_and(|end| expected.ends(matched, &self.endings[end as usize])) {
                let back = std::iter::successors(best[&place].1, |(from, _)| best[from].1);
                let mut choices: Vec<_> = back.map(|(_, choice)| choice).collect();
                choices.reverse();
                choices.extend(self.wander(state));
                return Some(choices);
            }
            for Edge { label: walk, to } in &self.walks.edges[state] {
                let mut pieces = walk.printed.iter().map(|&piece| &self.pieces[piece as usize]);
                let matched = pieces.try_fold(matched, |at, piece| expected.after(at, piece).ok());
                let Some(next) = matched.map(|matched| (*to, matched)) else { continue };
                let steps = steps + u64::from(walk.steps);
                if best.get(&next).is_none_or(|&(known, _)| steps < known) {
                    best.insert(next, (steps, Some((place, walk.choice))));
                    pending.push(Reverse((steps, next)));
                }
            }
        }
        None
    }
}
