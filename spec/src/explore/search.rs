//! The search of a program's states, depth first.

use std::collections::BTreeSet;

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::graph::{Edge, Ending, Graph, Node};
use super::limits::Meter;
use super::reduction::Reduction;
use super::walk::Walker;
use super::{Divergence, Expected, Limit};
use crate::coroutine::state::Parts;
use crate::coroutine::{Choice, Log, Model, World};
use jobtree_eval::{Fault, FaultKind, Position};

/// The most rival lines, and the most ties, that are kept to be shown.
const MAX_EXAMPLES: usize = 8;

/// One pass, under one set of assumptions.
pub(super) struct Search<'a> {
    /// With this, the search drops each edge that prints something else, and stops at the first match.
    expected: Option<&'a Expected>,
    pub graph: Graph,
    /// The node of each world, with how many bytes of the expected text it has printed.
    states: IndexMap<(World, usize), u32, FxBuildHasher>,
    parts: Parts,
    /// The one node of all worlds that have ended alike.
    ends: FxHashMap<u32, u32>,
    /// The states that have choices left to try.
    path: Vec<Frame>,
    found: bool,
    pub cut: Option<Limit>,
    pub divergence: Divergence,
    /// The bytes in the whole lines that `divergence` counts.
    furthest: usize,
    pub ties: BTreeSet<Vec<Position>>,
}

struct Frame {
    state: usize,
    choices: usize,
    tried: usize,
}

impl<'a> Search<'a> {
    /// Searches until a pass breaks no assumption, finds what is expected, or reaches a limit.
    pub fn run(
        model: &mut Model,
        mut reduction: Option<Reduction>,
        expected: Option<&'a Expected>,
        meter: &mut Meter,
        log: &mut Log,
    ) -> Result<Search<'a>, Fault> {
        loop {
            let mut search = Search {
                expected,
                graph: Graph::default(),
                states: IndexMap::default(),
                parts: Parts::default(),
                ends: FxHashMap::default(),
                path: Vec::new(),
                found: false,
                cut: None,
                divergence: Divergence::default(),
                furthest: 0,
                ties: BTreeSet::new(),
            };
            let start = model.start();
            let mut walker =
                Walker { model, reduction: reduction.as_mut(), log, choices: Vec::new() };
            search.add_state(start, 0, 1);
            while !search.path.is_empty() && !search.is_over() && !is_broken(&walker.reduction) {
                match search.try_next_choice(&mut walker, meter) {
                    Err(fault) if fault.kind == FaultKind::OutOfMemory => {
                        search.cut = Some(Limit::Memory);
                    }
                    tried => tried?,
                }
                search.make_room(walker.model);
            }
            if !search.is_over() && is_broken(&walker.reduction) {
                reduction = reduction.map(|reduction| reduction.learned());
                continue;
            }
            let stalls_clock = search.end_silent_loops(model);
            if stalls_clock && !search.is_over() && !model.looks_for_spins {
                model.looks_for_spins = true;
                reduction = reduction.map(|reduction| reduction.learned());
                continue;
            }
            search.cut = search.cut.or(stalls_clock.then_some(Limit::BusyLoop));
            search.graph.reduction = reduction;
            search.graph.looks_for_spins = model.looks_for_spins;
            return Ok(search);
        }
    }

    pub fn states(&self) -> usize {
        self.states.len()
    }

    /// The table of states is copied when it is full, which takes much memory at once.
    fn make_room(&mut self, model: &Model) {
        let bytes = self.states.len() * (size_of::<World>() + 64);
        if self.states.len() == self.states.capacity() && model.program().reserve(bytes).is_err() {
            self.cut = Some(Limit::Memory);
        }
    }

    fn is_over(&self) -> bool {
        self.found || self.cut.is_some()
    }

    fn try_next_choice(&mut self, walker: &mut Walker, meter: &mut Meter) -> Result<(), Fault> {
        let frame = self.path.last_mut().expect("a state has choices left");
        // Taking turns at going first keeps one thread with no end from hiding every outcome.
        let (state, choice) = (frame.state, (frame.state + frame.tried) % frame.choices);
        frame.tried += 1;
        let is_last = frame.tried == frame.choices;
        let (&(ref start, mut matched), &from) =
            self.states.get_index(state).expect("it is stored");

        let (mut steps, mut printed, mut rival) = (0, Vec::new(), None);
        let mut moves_clock = false;
        walker.log.effort += start.threads.len() as u64;
        let world = walker.walk(start, choice, |step, log| {
            steps += 1;
            moves_clock |= !matches!(step, Choice::Thread(..));
            for piece in log.printed.drain(..) {
                match self.expected.map_or(Ok(0), |expected| expected.after(matched, &piece)) {
                    Ok(more) => matched = more,
                    Err(differs) => rival = Some((differs, piece.clone())),
                }
                printed.push(self.graph.pieces.insert_full(piece).0 as u32);
            }
            let room = MAX_EXAMPLES - self.ties.len();
            self.ties.extend(log.ties.drain(..).take(room));
            self.cut = meter.check(self.states.len(), log.effort);
            self.cut.is_none() && rival.is_none()
        })?;

        let has_ended = walker.choices.is_empty();
        if let Some(expected) = self.expected {
            self.reach(expected, rival.as_ref().map_or(matched, |&(differs, _)| differs));
            let is_furthest = |matched| expected.whole_lines(matched).len() == self.furthest;
            let has_room = self.divergence.instead.len() < MAX_EXAMPLES;
            match &rival {
                Some((differs, piece)) if is_furthest(*differs) && has_room => {
                    self.divergence.instead.insert(expected.rival_line(matched, piece, *differs));
                }
                None if has_ended && matched == self.furthest => self.divergence.can_end = true,
                _ => {}
            }
        }
        let to = match (rival, has_ended) {
            (None, true) => self.add_end(&world, matched),
            (None, false) if self.cut.is_none() => {
                Some(self.add_state(world, matched, walker.choices.len()))
            }
            _ => None,
        };
        let node = &mut self.graph.nodes[from as usize];
        let edge =
            |to| Edge { to, choice: choice as u32, steps, moves_clock, printed: printed.into() };
        node.edges.extend(to.map(edge));
        if is_last {
            let frame = self.path.iter().rposition(|frame| frame.state == state);
            let frame = self.path.remove(frame.expect("it is on the path"));
            node.has_all_edges = node.edges.len() == frame.choices;
        }
        Ok(())
    }

    /// Notes that some schedule prints this much of what is expected.
    fn reach(&mut self, expected: &Expected, matched: usize) {
        let lines = expected.whole_lines(matched);
        if lines.len() > self.furthest {
            let line = self.divergence.line + lines[self.furthest..].matches('\n').count();
            (self.furthest, self.divergence) =
                (lines.len(), Divergence { line, ..Default::default() });
        }
    }

    fn add_state(&mut self, mut world: World, matched: usize, choices: usize) -> u32 {
        self.parts.share(&mut world);
        let entry = self.states.entry((world, matched));
        let state = entry.index();
        *entry.or_insert_with(|| {
            self.path.push(Frame { state, choices, tried: 0 });
            self.graph.nodes.push(Node::default());
            self.graph.nodes.len() as u32 - 1
        })
    }

    fn add_end(&mut self, world: &World, matched: usize) -> Option<u32> {
        let ending = Ending::of(world);
        if let Some(expected) = self.expected {
            self.found = expected.ends(matched, &ending);
            if !self.found {
                return None;
            }
        }
        let ending = self.graph.endings.insert_full(ending).0 as u32;
        Some(*self.ends.entry(ending).or_insert_with(|| {
            self.graph.nodes.push(Node { ending: Some(ending), ..Node::default() });
            self.graph.nodes.len() as u32 - 1
        }))
    }

    /// A program that can go on, but can never again end, print or report, never finishes. That is
    /// not known of a loop which keeps the clock still: the result is whether there is such a loop.
    fn end_silent_loops(&mut self, model: &Model) -> bool {
        let mut reported = vec![0; self.graph.nodes.len()];
        let mut holds_up_clock = vec![false; self.graph.nodes.len()];
        for ((world, _), &node) in &self.states {
            reported[node as usize] = world.uncaught().len();
            holds_up_clock[node as usize] = model.holds_up_clock(world);
        }
        let shows_something = |index: usize, node: &Node| {
            let shows = |edge: &Edge| {
                !edge.printed.is_empty() || reported[edge.to as usize] != reported[index]
            };
            !node.has_all_edges || node.edges.iter().any(shows)
        };
        let mut is_alive = self.graph.leads_to(shows_something);
        if !is_alive.contains(&false) {
            return false;
        }
        let frees_clock = self.graph.leads_to(|index, node| {
            is_alive[index] || !holds_up_clock[index] || node.edges.iter().any(|it| it.moves_clock)
        });
        is_alive = self.graph.leads_to(|index, _| is_alive[index] || !frees_clock[index]);
        for ((world, _), &node) in &self.states {
            if !is_alive[node as usize] {
                let ending = self.graph.endings.insert_full(Ending::of(world)).0 as u32;
                self.graph.nodes[node as usize].ending = Some(ending);
            }
        }
        frees_clock.contains(&false)
    }
}

fn is_broken(reduction: &Option<&mut Reduction>) -> bool {
    reduction.as_ref().is_some_and(|reduction| reduction.is_broken)
}
