//! One pass over a program's states, under one set of the reduction's assumptions.

use std::collections::BTreeSet;

use super::graph::{Ending, Graph, Node, Walk};
use super::limits::Meter;
use super::reduction::Reduction;
use super::walk::Walker;
use super::{Divergence, Expected, Limit};
use crate::coroutine::state::Parts;
use crate::coroutine::{Choice, Log, Model, World};
use crate::search::{self, Edge, Order, StateId};
use jobtree_eval::{Fault, FaultKind, Position};

/// The most examples that are kept of lines that differ from the expected one, and of timers that tie.
pub const MAX_EXAMPLES: usize = 8;

#[derive(PartialEq, Eq, Hash)]
enum State {
    /// A world, and how many bytes of the expected text were printed on the way to it.
    Running(World, usize),
    /// Every world that has the ending with this index.
    Ended(u32),
}

/// A move is the index of one of the model's choices.
type Search = search::Search<State, usize, Walk>;

/// What a pass has found.
#[derive(Default)]
pub(super) struct Pass<'a> {
    /// With this, the pass drops each edge that prints something else, and stops at the first match.
    expected: Option<&'a Expected>,
    pub found: bool,
    pub graph: Graph,
    /// How many states are stored, not counting those that have ended.
    pub states: usize,
    pub cut: Option<Limit>,
    pub divergence: Divergence,
    /// The bytes in the whole lines that `divergence` counts.
    furthest: usize,
    pub ties: BTreeSet<Vec<Position>>,
}

impl<'a> Pass<'a> {
    /// Makes passes until one breaks no assumption, finds what is expected, or reaches a limit.
    pub fn repeat(
        model: &mut Model,
        mut reduction: Option<Reduction>,
        expected: Option<&'a Expected>,
        meter: &mut Meter,
        log: &mut Log,
    ) -> Result<Pass<'a>, Fault> {
        loop {
            let mut pass = Pass { expected, ..Pass::default() };
            let mut walker =
                Walker { model, reduction: reduction.as_mut(), log, choices: Vec::new() };
            let search = pass.search(&mut walker, meter)?;
            if pass.is_over() || !is_broken(&walker) {
                let stalls_clock = !pass.found && pass.end_silent_loops(&search, model);
                if !stalls_clock || pass.is_over() || model.looks_for_spins {
                    pass.cut = pass.cut.or(stalls_clock.then_some(Limit::BusyLoop));
                    let (walks, looks_for_spins) = (search.graph, model.looks_for_spins);
                    pass.graph = Graph { walks, reduction, looks_for_spins, ..pass.graph };
                    return Ok(pass);
                }
                model.looks_for_spins = true;
            }
            reduction = reduction.map(|reduction| reduction.learned());
        }
    }

    fn search(&mut self, walker: &mut Walker, meter: &mut Meter) -> Result<Search, Fault> {
        let (mut search, mut parts) = (Search::new(Order::DepthFirst), Parts::default());
        let mut start = walker.model.start();
        parts.share(&mut start);
        search.start(State::Running(start, 0), [0]);
        self.graph.nodes.push(Node { choices: 1, ending: None });
        self.states = 1;
        while !self.is_over()
            && !is_broken(walker)
            && let Some((from, choice)) = search.next_move()
        {
            match self.try_choice(&search[from], choice, walker, meter) {
                Ok(Some((walk, mut state))) => {
                    if let State::Running(world, _) = &mut state {
                        parts.share(world);
                    }
                    self.add_edge(&mut search, from, walk, state, walker.choices.len());
                }
                Ok(None) => {}
                Err(fault) if fault.kind == FaultKind::OutOfMemory => {
                    self.cut = Some(Limit::Memory)
                }
                Err(fault) => return Err(fault),
            }
            // The table of states is copied when it is full, which takes much memory at once.
            let (stored, program) = (search.states().len(), walker.model.program());
            let is_full = stored == search.states().capacity();
            if is_full && program.reserve(stored * (size_of::<World>() + 64)).is_err() {
                self.cut = Some(Limit::Memory);
            }
        }
        Ok(search)
    }

    fn is_over(&self) -> bool {
        self.found || self.cut.is_some()
    }

    /// Adds an edge to `state`, which has so many `choices`.
    fn add_edge(
        &mut self,
        search: &mut Search,
        from: StateId,
        walk: Walk,
        state: State,
        choices: usize,
    ) {
        let ending = if let State::Ended(ending) = state { Some(ending) } else { None };
        // The first choice rotates from state to state, so a thread with no end cannot hide every
        // outcome.
        let moves = (0..choices).map(|tried| (self.states + tried) % choices);
        if search.reach(from, walk, state, moves) == self.graph.nodes.len() {
            self.graph.nodes.push(Node { choices: choices as u32, ending });
            self.states += usize::from(ending.is_none());
        }
    }

    /// Walks the edge that begins with a choice. Gives none if it is cut short, or is not as expected.
    fn try_choice(
        &mut self,
        from: &State,
        choice: usize,
        walker: &mut Walker,
        meter: &mut Meter,
    ) -> Result<Option<(Walk, State)>, Fault> {
        let &State::Running(ref start, mut matched) = from else {
            unreachable!("it has not ended")
        };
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
            self.cut = meter.check(self.states, log.effort);
            self.cut.is_none() && rival.is_none()
        })?;

        let has_ended = walker.choices.is_empty();
        if let Some(expected) = self.expected {
            self.note_progress(expected, rival.as_ref().map_or(matched, |&(differs, _)| differs));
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
            (None, true) => self.end(&world, matched),
            (None, false) if self.cut.is_none() => Some(State::Running(world, matched)),
            _ => None,
        };
        let walk = Walk { choice: choice as u32, steps, moves_clock, printed: printed.into() };
        Ok(to.map(|to| (walk, to)))
    }

    /// Notes that some schedule prints this much of what is expected.
    fn note_progress(&mut self, expected: &Expected, matched: usize) {
        let lines = expected.whole_lines(matched);
        if lines.len() > self.furthest {
            let line = self.divergence.line + lines[self.furthest..].matches('\n').count();
            (self.furthest, self.divergence) =
                (lines.len(), Divergence { line, ..Default::default() });
        }
    }

    /// The state of a world that has ended, unless another end is expected.
    fn end(&mut self, world: &World, matched: usize) -> Option<State> {
        let ending = Ending::of(world);
        self.found = self.expected.is_some_and(|expected| expected.ends(matched, &ending));
        let is_wanted = self.found || self.expected.is_none();
        is_wanted.then(|| State::Ended(self.graph.endings.insert_full(ending).0 as u32))
    }

    /// Gives an ending to each state that can go on, but can never again end, print or report: there
    /// the program never finishes. A loop that keeps the clock still gets none, since a timer might end
    /// it in real time. Returns whether there is such a loop.
    fn end_silent_loops(&mut self, search: &Search, model: &Model) -> bool {
        let (walks, Graph { nodes, endings, .. }) = (&search.graph, &mut self.graph);
        let world =
            |state| if let State::Running(world, _) = &search[state] { Some(world) } else { None };
        let reported = |state| world(state).map_or(0, |world| world.uncaught().len());
        let is_alive = walks.leads_to(|state| {
            let shows = |edge: &Edge<Walk>| {
                !edge.label.printed.is_empty() || reported(edge.to) != reported(state)
            };
            let (Node { choices, ending }, edges) = (&nodes[state], &walks.edges[state]);
            ending.is_some() || edges.len() < *choices as usize || edges.iter().any(shows)
        });
        if !is_alive.contains(&false) {
            return false;
        }
        let frees_clock = walks.leads_to(|state| {
            is_alive[state]
                || !world(state).is_some_and(|world| model.holds_up_clock(world))
                || walks.edges[state].iter().any(|edge| edge.label.moves_clock)
        });
        let may_finish = walks.leads_to(|state| is_alive[state] || !frees_clock[state]);
        for (state, node) in nodes.iter_mut().enumerate().filter(|&(state, _)| !may_finish[state]) {
            node.ending = world(state).map(|world| endings.insert_full(Ending::of(world)).0 as u32);
        }
        frees_clock.contains(&false)
    }
}

fn is_broken(walker: &Walker) -> bool {
    walker.reduction.as_ref().is_some_and(|reduction| reduction.is_broken)
}
