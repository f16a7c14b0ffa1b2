//! Listing the outcomes of a graph.
//!
//! Many paths print the same. So the list is read off a deterministic automaton, whose states are
//! sets of places in the graph, and in which each path prints something different.

use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use indexmap::{IndexMap, IndexSet};
use rustc_hash::FxBuildHasher;

use super::graph::{Ending, Graph};
use super::limits::{MAX_LISTED_TEXT, MAX_OUTCOME_TEXT};
use super::{Limit, Outcome};
use jobtree_eval::Program;

/// About how many bytes of text take as long to list as one step takes.
const BYTES_PER_STEP: usize = 16;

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
    /// Each state, keyed by the places that the last piece printed leads to.
    states: IndexMap<Vec<Place>, State, FxBuildHasher>,
    /// For each node, the last state whose [`build`](Self::build) visited it.
    seen_by: Vec<usize>,
    effort: u64,
}

/// The distinct outcomes, in order. `check` is told how many there are and the effort so far, and may stop the listing.
pub(super) fn list(
    graph: &Graph,
    program: &Program,
    mut check: impl FnMut(usize, u64) -> Option<Limit>,
) -> (Vec<Outcome>, Option<Limit>) {
    let mut automaton = Automaton {
        graph,
        can_end: graph.walks.leads_to(|state| graph.nodes[state].ending.is_some()),
        states: IndexMap::default(),
        seen_by: vec![usize::MAX; graph.nodes.len()],
        effort: 0,
    };
    // A part of the graph that was searched in full, and has no end, must be a loop that prints.
    let mut cut = automaton.can_end.contains(&false).then_some(Limit::Endless);
    let (lines, mut listed_bytes) = (Lines::of(graph, program), 0);
    let mut outcomes = IndexSet::<Outcome, FxBuildHasher>::default();
    // Each state on the way here with how many of its pieces have been tried, and the pieces taken.
    let (mut path, mut printed) = (Vec::<(usize, usize)>::new(), Vec::new());
    let mut bytes = 0;
    let mut arrived = Some(automaton.state(vec![Place::Node(0)]));
    'listing: loop {
        if let Some(state) = arrived.take() {
            automaton.build(state);
            automaton.states[state].is_on_path = true;
            for &ending in &automaton.states[state].endings {
                let Ending { uncaught, exit } = &graph.endings[ending as usize];
                let size = bytes + uncaught.iter().map(|text| text.len()).sum::<usize>();
                if size > MAX_OUTCOME_TEXT {
                    cut = Some(Limit::Output);
                    continue;
                }
                listed_bytes += size;
                automaton.effort += (size / BYTES_PER_STEP) as u64;
                let stdout = if listed_bytes > MAX_LISTED_TEXT {
                    Err(Limit::Output)
                } else {
                    lines.printed(&printed)
                };
                match stdout {
                    Ok(stdout) => {
                        outcomes.insert(Outcome { stdout, uncaught: uncaught.clone(), exit: *exit })
                    }
                    Err(limit) => {
                        cut = Some(limit);
                        break 'listing;
                    }
                };
            }
            path.push((state, 0));
        }
        let Some((state, taken)) = path.last_mut() else { break };
        let Some(&(piece, next)) = automaton.states[*state].next.get(*taken) else {
            automaton.states[*state].is_on_path = false;
            path.pop();
            bytes -= printed.pop().map_or(0, |piece| graph.pieces[piece as usize].len());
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
            printed.push(piece);
            bytes += graph.pieces[piece as usize].len();
        }
    }
    let mut outcomes = Vec::from_iter(outcomes);
    outcomes.sort_unstable();
    (outcomes, cut)
}

/// Turns printed pieces into lines. Where a piece is exactly one line, all outcomes share one copy of it.
struct Lines<'a> {
    graph: &'a Graph,
    program: &'a Program,
    /// For each piece, filled in on first use: its text without the newline, if it is exactly one line.
    whole: Vec<OnceCell<Option<Arc<str>>>>,
}

impl<'a> Lines<'a> {
    fn of(graph: &'a Graph, program: &'a Program) -> Self {
        Lines { graph, program, whole: vec![OnceCell::new(); graph.pieces.len()] }
    }

    fn printed(&self, pieces: &[u32]) -> Result<Vec<Arc<str>>, Limit> {
        let text = |piece: &u32| &*self.graph.pieces[*piece as usize];
        let is_new = |piece: &&u32| self.whole[**piece as usize].get().is_none();
        let copied: usize = pieces.iter().filter(is_new).map(|it| text(it).len()).sum();
        reserve(
            self.program,
            2 * size_of::<Outcome>() + pieces.len() * size_of::<Arc<str>>() + copied,
        )?;
        let line = |piece: &u32| {
            let line = || text(piece).strip_suffix('\n').filter(|it| !it.contains('\n'));
            self.whole[*piece as usize].get_or_init(|| line().map(Arc::from)).clone()
        };
        pieces
            .iter()
            .map(line)
            .collect::<Option<_>>()
            .map_or_else(|| split(pieces.iter().map(text), self.program), Ok)
    }
}

/// The lines of these pieces, joined.
pub(super) fn split<'a>(
    pieces: impl Iterator<Item = &'a str> + Clone,
    program: &Program,
) -> Result<Vec<Arc<str>>, Limit> {
    // A line takes a pointer, and an allocation with its counts.
    let size = |piece: &str| 2 * piece.len() + 48 * piece.bytes().filter(|&it| it == b'\n').count();
    reserve(program, pieces.clone().map(size).sum())?;
    Ok(pieces.collect::<String>().split_terminator('\n').map(Arc::from).collect())
}

pub(super) fn reserve(program: &Program, bytes: usize) -> Result<(), Limit> {
    program.reserve(bytes).map_err(|_| Limit::Memory)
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
                    endings.extend(self.graph.nodes[node as usize].ending);
                    let edges = (0..).zip(&self.graph.walks.edges[node as usize]);
                    let useful = edges.filter(|(_, edge)| self.can_end[edge.to]);
                    pending.extend(useful.map(|(edge, _)| Place::Within { node, edge, piece: 0 }));
                }
                Place::Within { node, edge, piece } => {
                    let way = &self.graph.walks.edges[node as usize][edge as usize];
                    let end = Place::Node(way.to as u32);
                    match way.label.printed[piece as usize..] {
                        [] => pending.push(end),
                        [last] => targets.entry(last).or_default().push(end),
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
