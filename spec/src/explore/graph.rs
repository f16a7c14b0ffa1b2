//! What a search has seen: states, and edges that say what is printed between them.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::sync::Arc;

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::expected::Expected;
use super::reduction::Reduction;
use crate::coroutine::World;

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

#[derive(Debug, Default)]
pub(super) struct Node {
    pub edges: Vec<Edge>,
    /// Whether no choice is left to try, and none was dropped for what it printed.
    pub has_all_edges: bool,
    /// The index of the ending, if the program has ended or can only go round in silence.
    pub ending: Option<u32>,
}

#[derive(Debug)]
pub(super) struct Edge {
    pub to: u32,
    /// The index of the choice that it begins with.
    pub choice: u32,
    pub steps: u32,
    pub moves_clock: bool,
    /// Indices of pieces.
    pub printed: Box<[u32]>,
}

/// Node 0 is the start.
#[derive(Debug, Default)]
pub(super) struct Graph {
    pub nodes: Vec<Node>,
    /// The texts of single calls of `print` and `println`.
    pub pieces: IndexSet<Arc<str>, FxBuildHasher>,
    pub endings: IndexSet<Ending, FxBuildHasher>,
    /// The beliefs under which the edges were walked.
    pub reduction: Option<Reduction>,
    /// Whether the model looked for spinning threads meanwhile.
    pub looks_for_spins: bool,
}

impl Graph {
    /// For each node, whether it leads to one for which `is_goal` holds, or is one.
    pub fn leads_to(&self, is_goal: impl Fn(usize, &Node) -> bool) -> Vec<bool> {
        let mut reversed: Vec<(u32, u32)> = Vec::new();
        for (from, node) in (0..).zip(&self.nodes) {
            reversed.extend(node.edges.iter().map(|edge| (edge.to, from)));
        }
        reversed.sort_unstable();
        let mut leads: Vec<_> =
            self.nodes.iter().enumerate().map(|(index, node)| is_goal(index, node)).collect();
        let mut pending: Vec<u32> =
            (0..).zip(&leads).filter_map(|(n, &is)| is.then_some(n)).collect();
        while let Some(node) = pending.pop() {
            let into = &reversed[reversed.partition_point(|&(to, _)| to < node)..];
            for &(_, from) in into.iter().take_while(|&&(to, _)| to == node) {
                if !std::mem::replace(&mut leads[from as usize], true) {
                    pending.push(from);
                }
            }
        }
        leads
    }

    /// Choices that lead on from a node that can only go round in silence, until they do go round.
    fn wander(&self, mut node: u32) -> impl Iterator<Item = u32> {
        let mut taken = FxHashMap::<u32, usize>::default();
        std::iter::from_fn(move || {
            let taken = taken.entry(node).or_default();
            let edge = self.nodes[node as usize].edges.get(*taken)?;
            (*taken, node) = (*taken + 1, edge.to);
            Some(edge.choice)
        })
    }

    /// The choices along a path with the fewest steps that gives what is expected.
    pub fn shortest(&self, expected: &Expected) -> Option<Vec<u32>> {
        // A place is a node, and how much of the expected text has been printed on the way to it.
        type Place = (u32, usize);
        let mut best = FxHashMap::<Place, (u64, Option<(Place, u32)>)>::default();
        best.insert((0, 0), (0, None));
        let mut pending = BinaryHeap::from([Reverse((0, (0, 0)))]);
        while let Some(Reverse((steps, place @ (node, matched)))) = pending.pop() {
            let (index, node) = (node, &self.nodes[node as usize]);
            if steps > best[&place].0 {
                continue;
            }
            if node.ending.is_some_and(|end| expected.ends(matched, &self.endings[end as usize])) {
                let back = std::iter::successors(best[&place].1, |(from, _)| best[from].1);
                let mut choices: Vec<_> = back.map(|(_, choice)| choice).collect();
                choices.reverse();
                choices.extend(self.wander(index));
                return Some(choices);
            }
            for edge in &node.edges {
                let mut pieces = edge.printed.iter().map(|&piece| &self.pieces[piece as usize]);
                let matched = pieces.try_fold(matched, |at, piece| expected.after(at, piece).ok());
                let Some(next) = matched.map(|matched| (edge.to, matched)) else { continue };
                let steps = steps + u64::from(edge.steps);
                if best.get(&next).is_none_or(|&(known, _)| steps < known) {
                    best.insert(next, (steps, Some((place, edge.choice))));
                    pending.push(Reverse((steps, next)));
                }
            }
        }
        None
    }
}
