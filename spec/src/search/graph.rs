//! The graph that a search leaves: paths, cycles, and which states can still reach a goal.

/// States are numbered from 0, in the order in which the search reached them.
pub(crate) type StateId = usize;

#[derive(Debug)]
pub(crate) struct Edge<Label> {
    pub label: Label,
    pub to: StateId,
}

/// Labelled edges between numbered states.
#[derive(Debug)]
pub(crate) struct Graph<Label> {
    /// The edges out of each state, oldest first.
    pub edges: Vec<Vec<Edge<Label>>>,
    /// For each state, the one from which the search first reached it. A start is its own.
    pub(super) parents: Vec<StateId>,
}

impl<Label> Default for Graph<Label> {
    fn default() -> Self {
        Self { edges: Vec::new(), parents: Vec::new() }
    }
}

impl<Label> Graph<Label> {
    /// The labels along the path by which the search first reached a state.
    pub fn path_to(&self, mut state: StateId) -> impl Iterator<Item = &Label> {
        let mut backwards = Vec::new();
        while self.parents[state] != state {
            let edge = self.edges[self.parents[state]].iter().find(|edge| edge.to == state);
            backwards.push(&edge.expect("a parent has an edge to its child").label);
            state = self.parents[state];
        }
        backwards.into_iter().rev()
    }
}
