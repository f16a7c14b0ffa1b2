//! The search of a state space, which every model check, the judge and the explorer share.

mod graph;
mod key;
mod report;

use std::collections::VecDeque;
use std::hash::Hash;

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

pub(crate) use graph::{Edge, Graph, StateId};
pub(crate) use key::key_of;
pub use report::{Broken, Counts};

/// Which moves are tried first.
#[derive(Clone, Copy)]
pub(crate) enum Order {
    /// Those of the newest state.
    DepthFirst,
    /// Those of the oldest state, so the path to each state is a shortest one.
    BreadthFirst,
}

/// The states that a search has reached, the graph between them, and the moves that it has yet to try.
///
/// The caller takes the [next move](Self::next_move), makes it on its own machine, and says which state
/// that [reaches](Self::reach). So the caller can stop at any limit, drop a move, or reduce the space by
/// taking many steps in one move. States are compared in full: no hash collision can hide one.
///
/// `State` may be just a key. A move then carries the whole state, which is freed once it is visited.
pub(crate) struct Search<State, Move, Label = ()> {
    order: Order,
    states: IndexSet<State, FxBuildHasher>,
    /// The next move is first.
    untried: VecDeque<(StateId, Move)>,
    pub graph: Graph<Label>,
}

impl<State: Eq + Hash, Move, Label> Search<State, Move, Label> {
    pub fn new(order: Order) -> Self {
        Self {
            order,
            states: IndexSet::default(),
            untried: VecDeque::new(),
            graph: Graph::default(),
        }
    }

    /// Adds a state to search from, with its moves in the order in which to try them.
    pub fn start(&mut self, state: State, moves: impl Moves<Move>) {
        self.add(None, state, moves);
    }

    /// Adds an edge to `state`, and gives that state's number. Its `moves` are tried only if it is new.
    pub fn reach(
        &mut self,
        from: StateId,
        label: Label,
        state: State,
        moves: impl Moves<Move>,
    ) -> StateId {
        let to = self.add(Some(from), state, moves);
        self.graph.edges[from].push(Edge { label, to });
        to
    }

    fn add(&mut self, from: Option<StateId>, state: State, moves: impl Moves<Move>) -> StateId {
        let (id, is_new) = self.states.insert_full(state);
        if is_new {
            let moves = moves.into_iter().map(|it| (id, it));
            self.graph.edges.push(Vec::with_capacity(moves.size_hint().0));
            self.graph.parents.push(from.unwrap_or(id));
            match self.order {
                Order::DepthFirst => moves.rev().for_each(|it| self.untried.push_front(it)),
                Order::BreadthFirst => self.untried.extend(moves),
            }
        }
        id
    }

    /// Takes a move to try, with the state that it leaves. There is none once the search is complete.
    pub fn next_move(&mut self) -> Option<(StateId, Move)> {
        self.untried.pop_front()
    }

    /// The states, by number.
    pub fn states(&self) -> &IndexSet<State, FxBuildHasher> {
        &self.states
    }
}

impl<State, Move, Label> std::ops::Index<StateId> for Search<State, Move, Label> {
    type Output = State;

    fn index(&self, id: StateId) -> &State {
        &self.states[id]
    }
}

/// The moves out of one state.
pub(crate) trait Moves<Move>:
    IntoIterator<Item = Move, IntoIter: DoubleEndedIterator>
{
}

impl<Move, I: IntoIterator<Item = Move, IntoIter: DoubleEndedIterator>> Moves<Move> for I {}
