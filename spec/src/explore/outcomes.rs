//! Listing the outcomes of a graph.
//!
//! Many paths print the same. So the list is read off a deterministic automaton, whose states are
//! sets of places in the graph, and in which each path prints something different.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use indexmap::{IndexMap, IndexSet};
use rustc_hash::FxBuildHasher;

use super::graph::Graph;
use super::{Limit, Outcome};

/// A node, or a point within an edge that prints several pieces.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Place {
    Node(u32),
    Within { node: u32, edge: u32, piece: u32 },
}

/// A state of the automaton.
#[derive(Default)]
struct State {
    /// Each piece that may come next, and the state after it.
    next: Vec<(u32, usize)>,
    endings: BTreeSet<u32>,
    is_built: bool,
    is_on_path: bool,
}

struct Automaton<'a> {
    graph: &'a Graph,
    can_end: Vec<bool>,
    /// Each under the places that its last piece led to.
    states: IndexMap<Vec<Place>, State, FxBuildHasher>,
    /// For each node, the last state whose building came by it.
    seen_by: Vec<usize>,
    effort: u64,
}

/// The distinct outcomes, in order. `check` is told how many there are and the effort so far, and may stop the listing.
pub(super) fn list(
    graph: &Graph,
    mut check: impl FnMut(usize, u64) -> Option<Limit>,
) -> (Vec<Outcome>, Option<Limit>) {
    let mut automaton = Automaton {
        graph,
        can_end: graph.leads_to(|_, node| node.ending.is_some()),
        states: IndexMap::default(),
        seen_by: vec![usize::MAX; graph.nodes.len()],
        effort: 0,
    };
    // A part of the graph that was searched in full, and has no end, must be a loop that prints.
    let mut cut = automaton.can_end.contains(&false).then_some(Limit::Endless);
    let lines: Vec<_> = graph.pieces.iter().map(|piece| whole_line(piece)).collect();
    let mut outcomes = IndexSet::<Outcome, FxBuildHasher>::default();
    let mut path: Vec<(usize, usize)> = Vec::new();
    let mut arrived = Some(automaton.state(vec![Place::Node(0)]));
    loop {
        if let Some(state) = arrived.take() {
            automaton.build(state);
            automaton.states[state].is_on_path = true;
            for &ending in &automaton.states[state].endings {
                let piece = |&(state, taken): &(usize, usize)| {
                    automaton.states[state].next[taken - 1].0 as usize
                };
                let stdout =
                    path.iter().map(|step| lines[piece(step)].clone()).collect::<Option<_>>();
                let stdout = stdout.unwrap_or_else(|| {
                    split(&path.iter().map(|step| &*graph.pieces[piece(step)]).collect::<String>())
                });
                let ending = &graph.endings[ending as usize];
                outcomes.insert(Outcome {
                    stdout,
                    uncaught: ending.uncaught.clone(),
                    exit: ending.exit,
                });
            }
            path.push((state, 0));
        }
        let Some((state, taken)) = path.last_mut() else { break };
        let Some(&(_, next)) = automaton.states[*state].next.get(*taken) else {
            automaton.states[*state].is_on_path = false;
            path.pop();
            continue;
        };
        *taken += 1;
        automaton.effort += 1;
        if let Some(limit) = check(outcomes.len(), automaton.effort) {
            cut = Some(limit);
            break;
        }
        if automaton.states[next].is_on_path {
            cut = Some(Limit::Endless);
        } else {
            arrived = Some(next);
        }
    }
    let mut outcomes = Vec::from_iter(outcomes);
    outcomes.sort_unstable();
    (outcomes, cut)
}

fn whole_line(piece: &str) -> Option<Arc<str>> {
    piece.strip_suffix('\n').filter(|line| !line.contains('\n')).map(Arc::from)
}

pub(super) fn split(text: &str) -> Vec<Arc<str>> {
    text.split_terminator('\n').map(Arc::from).collect()
}

impl Automaton<'_> {
    fn state(&mut self, places: Vec<Place>) -> usize {
        let entry = self.states.entry(places);
        let index = entry.index();
        entry.or_default();
        index
    }

    /// Follows all silent edges out of the state's places, and groups the others by their next piece.
    fn build(&mut self, index: usize) {
        let (places, state) = self.states.get_index(index).expect("it has been made");
        if state.is_built {
            return;
        }
        let (mut pending, mut endings) = (places.clone(), BTreeSet::new());
        let mut targets = BTreeMap::<u32, Vec<Place>>::new();
        while let Some(place) = pending.pop() {
            self.effort += 1;
            match place {
                Place::Node(node) if self.seen_by[node as usize] == index => {}
                Place::Node(node) => {
                    self.seen_by[node as usize] = index;
                    let here = &self.graph.nodes[node as usize];
                    endings.extend(here.ending);
                    let useful =
                        (0..).zip(&here.edges).filter(|(_, e)| self.can_end[e.to as usize]);
                    pending.extend(useful.map(|(edge, _)| Place::Within { node, edge, piece: 0 }));
                }
                Place::Within { node, edge, piece } => {
                    let way = &self.graph.nodes[node as usize].edges[edge as usize];
                    match way.printed[piece as usize..] {
                        [] => pending.push(Place::Node(way.to)),
                        [last] => targets.entry(last).or_default().push(Place::Node(way.to)),
                        [first, ..] => {
                            let rest = Place::Within { node, edge, piece: piece + 1 };
                            targets.entry(first).or_default().push(rest);
                        }
                    }
                }
            }
        }
        let mut next = Vec::new();
        for (piece, mut places) in targets {
            places.sort_unstable();
            places.dedup();
            next.push((piece, self.state(places)));
        }
        self.states[index] = State { next, endings, is_built: true, is_on_path: false };
    }
}
